//! Which language a message is in: naive Bayes over each word's letters.

use serde::{Deserialize, Serialize};
use strum::{EnumCount, EnumString, IntoStaticStr, VariantArray};

use super::features::{self, grams, hash};
use super::heads::{best, softmax};
use super::matrix::{Matrix, Packed, Rows, add};
use super::text::{Kind, Token};

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumCount, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Spoken {
    En,
    Es,
    Pt,
    // The model names the rest, and reads no facts in them.
    It,
    Fr,
    De,
    Nl,
    Other,
}

/// How many languages the model reads. They come first in [`Spoken`].
const READABLE: usize = 3;

impl Spoken {
    pub(super) fn is_readable(self) -> bool {
        (self as usize) < READABLE
    }
}

/// The probability of each language.
#[derive(Debug, Clone, Copy)]
pub(super) struct Guess([f32; Spoken::COUNT]);

/// For each bucket of features, its log-likelihood in each language.
#[derive(Serialize, Deserialize)]
pub(super) struct Identifier<Buckets = Matrix<{ Spoken::COUNT }>>(Buckets);

const BUCKETS: usize = 1 << 16;

/// The chance that a word is borrowed or a name. It caps what any one word can prove.
const BORROWED: f32 = 0.08;

/// A word's features overlap, so together they count as this many independent ones.
const INDEPENDENT: f32 = 3.0;

/// Few traders write in a language that the model does not read.
const LOG_PRIOR: [f32; Spoken::COUNT] = [0.0, 0.0, 0.0, -2.0, -2.0, -2.0, -2.0, -1.5];

impl Identifier {
    pub(super) fn fit(lines: impl Iterator<Item = (Spoken, Vec<Token>)>) -> Identifier {
        let mut counts = vec![[0.0_f32; Spoken::COUNT]; BUCKETS];
        let mut totals = [0.0_f32; Spoken::COUNT];
        for (language, tokens) in lines {
            for bucket in words(&tokens).flat_map(buckets) {
                counts[bucket][language as usize] += 1.0;
                totals[language as usize] += 1.0;
            }
        }
        // Of a language that was seen briefly, more is yet unseen.
        let unseen = [0.2, 0.2, 0.2, 0.4, 0.4, 0.4, 0.4, 0.6].map(|share| share * 1e-5);
        let row = |counts: [f32; Spoken::COUNT]| {
            let logs: [f32; Spoken::COUNT] =
                std::array::from_fn(|at| libm::logf(counts[at] / totals[at].max(1.0) + unseen[at]));
            logs.map(|log| log - best(&logs).1)
        };
        Identifier(Matrix(counts.into_iter().map(row).collect()))
    }

    pub(super) fn packed(self) -> Identifier<Packed> {
        Identifier(self.0.into())
    }
}

impl<Buckets: Rows<{ Spoken::COUNT }>> Identifier<Buckets> {
    pub(super) fn guess(&self, tokens: &[Token]) -> Guess {
        let mut message = LOG_PRIOR;
        for word in words(tokens) {
            let (buckets, mut scores) = (buckets(word), [0.0; Spoken::COUNT]);
            for &bucket in &buckets {
                add(&mut scores, &self.0.row(bucket), INDEPENDENT / buckets.len() as f32);
            }
            softmax(&mut scores);
            add(&mut message, &scores.map(|p| libm::logf(p + BORROWED / 3.0)), 1.0);
        }
        softmax(&mut message);
        Guess(message)
    }
}

impl Guess {
    pub(super) fn best(self) -> (Spoken, f32) {
        let (at, probability) = best(&self.0);
        (Spoken::VARIANTS[at], probability)
    }

    /// The likeliest of the languages that the model reads.
    pub(super) fn readable(self) -> Spoken {
        Spoken::VARIANTS[best(&self.0[..READABLE]).0]
    }

    /// That it is in none of them.
    pub(super) fn foreign(self) -> f32 {
        self.0[READABLE..].iter().sum()
    }
}

/// The language that a request names, leaving out one that it refuses or complains of.
pub(super) fn requested(tokens: &[Token], written_in: Spoken) -> Option<Spoken> {
    let parsed = features::parse(tokens, written_in);
    let complains = |clause: &[features::Parsed]| {
        clause.len() > 4 && clause.first().is_some_and(|word| word.classes.contains(&"why"))
    };
    parsed
        .split(|word| word.token.kind == Kind::Stop)
        .filter(|clause| !complains(clause))
        .flatten()
        .filter(|word| !word.scopes.contains(&"not"))
        .flat_map(|word| &word.classes)
        .filter_map(
            |&class| if class == "foreign" { Some(Spoken::Other) } else { class.parse().ok() },
        )
        .next_back()
}

fn words(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    tokens.iter().filter(|token| token.kind == Kind::Word)
}

/// The whole word counts as much as all its pieces of one length.
fn buckets(word: &Token) -> Vec<usize> {
    let whole = std::iter::repeat_n(hash(word.plain.bytes()), word.plain.len().min(8));
    let pieces = (2..=4).flat_map(|length| grams(&word.written, length));
    whole.chain(pieces).map(|hash| hash as usize % BUCKETS).collect()
}
