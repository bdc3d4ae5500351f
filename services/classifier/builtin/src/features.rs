//! What the network sees of each token: its spelling, its classes, and the clause around it.

use std::hash::Hasher;

use fnv::FnvHasher;
use tregua_domain::Party;
use tregua_domain::turn::Ask;

use super::language::Spoken;
use super::lexicon::{self, Class};
use super::text::{Kind, Token};

/// The hash of a feature's name, and how strongly it is present.
pub(super) type Feature = (u32, f32);

/// Those of one token.
pub(super) struct Features {
    pub spelling: Vec<Feature>,
    pub grammar: Vec<Feature>,
}

impl Features {
    pub(super) fn all(self) -> impl Iterator<Item = Feature> {
        self.spelling.into_iter().chain(self.grammar)
    }
}

/// Who writes, and the question that is open.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Context {
    pub party: Party,
    pub ask: Option<Ask>,
}

/// A token in its clause.
pub(super) struct Parsed<'a> {
    pub token: &'a Token,
    pub classes: Vec<Class>,
    /// The [`SCOPES`] that are open here.
    pub scopes: Vec<Class>,
}

/// Classes that colour the rest of their clause: negation, condition, hedge, report and tense.
const SCOPES: [Class; 8] = ["not", "if", "si", "hedge", "says", "will", "would", "want"];

/// Classes that colour their whole clause, such as what it is that arrived.
const THEMES: [Class; 10] =
    ["money", "proof", "account", "pending", "hedge", "will", "them", "sats", "again", "before"];

/// Classes that tell of a payment. What they mean turns on who acts, and on what.
const EVENTS: [Class; 8] = ["came", "come", "paid", "pay", "debited", "drew", "have", "see"];

/// Classes that colour the rest of their sentence, past any comma or "and", as far as a "but".
const FRAMES: [Class; 5] = ["says", "before", "if", "proof", "sats"];

/// A "not" this many tokens back, or fewer, is likely to be about this word.
const NEAR: usize = 3;

/// How many earlier classes each class is paired with.
const PAIRED: usize = 3;

/// The features of each token, between those of a start mark and an end mark.
pub(super) fn features(tokens: &[Token], context: Context, language: Spoken) -> Vec<Features> {
    let party = context.party.to_string();
    let ask = context.ask.map(|ask| ask.to_string()).unwrap_or_default();
    let words = tokens.iter().filter(|token| token.kind != Kind::Stop).count();
    let length = (words + 1).ilog2().min(4).to_string();
    let edge = |side| Features {
        spelling: Vec::new(),
        grammar: vec![
            named(&[side]),
            named(&[side, &party, &ask]),
            named(&[side, "length", &length]),
        ],
    };
    let parsed = parse(tokens, language);
    let contrast = parsed.iter().rposition(|word| word.classes.contains(&"but"));

    let mut all = vec![edge("start")];
    for clause in parsed.chunk_by(|word, next| !is_boundary(word, next)) {
        let has = |class: &&Class| clause.iter().any(|word| word.classes.contains(class));
        let mut shared = vec![named(&["party", &party]), named(&["ask", &ask])];
        shared.extend(THEMES.iter().filter(has).map(|theme| named(&["theme", theme])));
        let is_question = clause.last().is_some_and(|word| word.token.plain == "?");
        shared.extend(is_question.then(|| named(&["question"])));
        if let Some(contrast) = contrast {
            shared.push(named(&["but", if all.len() > contrast { "after" } else { "before" }]));
        }
        all.extend(clause.iter().map(|word| Features {
            spelling: spelling(word.token),
            grammar: grammar(word, is_question, shared.clone()),
        }));
        // "It arrived", with nothing to say that what arrived is something else.
        if let Some(last) = clause.iter().rposition(|word| word.token.kind != Kind::Stop) {
            let at = all.len() - clause.len() + last;
            all[at]
                .grammar
                .extend(clause[last].classes.iter().map(|class| named(&["last", class])));
        }
    }
    for (token, pairs) in all[1..].iter_mut().zip(pairs(&parsed)) {
        token.grammar.extend(pairs);
    }
    for (token, setting) in all[1..].iter_mut().zip(settings(&parsed, &party)) {
        token.grammar.extend(setting);
    }
    // A few words take their meaning from the question.
    if words <= 3 {
        for (token, word) in all[1..].iter_mut().zip(&parsed) {
            token.spelling.push(named(&["bare", &ask, &word.token.plain]));
            token
                .grammar
                .extend(word.classes.iter().map(|class| named(&["bare class", &ask, class])));
        }
    }
    all.push(edge("end"));
    all
}

pub(super) fn parse(tokens: &[Token], language: Spoken) -> Vec<Parsed<'_>> {
    let mut parsed: Vec<Parsed> = Vec::with_capacity(tokens.len());
    for token in tokens {
        let mut word = Parsed { token, classes: lexicon::classes(token, language), scopes: vec![] };
        if let Some(last) = parsed.last().filter(|last| !is_boundary(last, &word)) {
            let open = |scope: &Class| last.scopes.contains(scope) || last.classes.contains(scope);
            word.scopes = SCOPES.into_iter().filter(open).collect();
        }
        parsed.push(word);
    }
    parsed
}

/// Every run of `length` letters in a word, with its two ends marked.
pub(super) fn grams(word: &str, length: usize) -> impl Iterator<Item = u32> {
    let letters: Vec<char> = ['<'].into_iter().chain(word.chars()).chain(['>']).collect();
    (length..=letters.len()).map(move |end| {
        hash(letters[end - length..end].iter().flat_map(|&c| u32::from(c).to_le_bytes()))
    })
}

pub(super) fn hash(bytes: impl IntoIterator<Item = u8>) -> u32 {
    let mut hasher = FnvHasher::default();
    bytes.into_iter().for_each(|byte| hasher.write_u8(byte));
    let hash = hasher.finish();
    (hash ^ (hash >> 32)) as u32
}

/// Each word's classes, paired with the last few before it: "arrived … receipt", "but … half".
fn pairs(parsed: &[Parsed]) -> impl Iterator<Item = Vec<Feature>> {
    let mut before: Vec<Class> = Vec::new();
    parsed.iter().map(move |word| {
        let pair =
            |first| word.classes.iter().map(move |second| (named(&["pair", first, second]).0, 0.5));
        let pairs = before.iter().copied().rev().take(PAIRED).flat_map(pair).collect();
        before.extend(&word.classes);
        pairs
    })
}

/// Where in a story each event stands: who was last named, in what frame, and what the clause is
/// about. It tells "I have not paid" from "he says I have not paid" and "I have not paid twice".
fn settings(parsed: &[Parsed], party: &str) -> Vec<Vec<Feature>> {
    let mut all = Vec::with_capacity(parsed.len());
    let (mut actor, mut frames) = ("", Vec::<Class>::new());
    for clause in parsed.chunk_by(|word, next| !is_boundary(word, next)) {
        let has = |class: &Class| clause.iter().any(|word| word.classes.contains(class));
        let themes: Vec<Class> = THEMES.into_iter().filter(has).collect();
        for (at, word) in clause.iter().enumerate() {
            if word.classes.contains(&"but") || matches!(word.token.plain.as_str(), "." | "?") {
                (actor, frames) = ("", Vec::new());
            }
            let near = &clause[at.saturating_sub(NEAR)..at];
            let denied = near.iter().any(|word| word.classes.contains(&"not"));
            let sign = if denied { "denied" } else { "affirmed" };
            let mut features = Vec::from_iter(frames.iter().map(|frame| named(&["frame", frame])));
            for event in word.classes.iter().filter(|class| EVENTS.contains(class)) {
                let around = themes.iter().map(|theme| ["theme", theme]);
                let around = around.chain(frames.iter().map(|frame| ["frame", frame]));
                features.extend(
                    (around.chain([["actor", actor]]))
                        .map(|[kind, class]| named(&[party, sign, event, kind, class])),
                );
            }
            all.push(features);
            for &class in &word.classes {
                if matches!(class, "me" | "them" | "kin") {
                    actor = class;
                } else if FRAMES.contains(&class) && !frames.contains(&class) {
                    frames.push(class);
                }
            }
        }
    }
    all
}

fn is_boundary(word: &Parsed, next: &Parsed) -> bool {
    word.token.kind == Kind::Stop
        || next.classes.iter().any(|class| matches!(*class, "but" | "because" | "and"))
}

fn spelling(Token { kind, written, plain }: &Token) -> Vec<Feature> {
    let mut features = vec![named(&["word", plain])];
    if written != plain {
        features.push(named(&["written", written]));
    }
    if *kind == Kind::Word {
        // Together, the pieces weigh about as much as the word.
        let strength = 0.7 / (plain.len() as f32).sqrt();
        features.extend(grams(plain, 3).chain(grams(plain, 4)).map(|gram| (gram, strength)));
    }
    features
}

fn grammar(word: &Parsed, is_question: bool, mut features: Vec<Feature>) -> Vec<Feature> {
    if word.token.kind != Kind::Word {
        features.push(named(&["mark", &word.token.plain]));
    }
    features.extend(word.scopes.iter().map(|scope| named(&["scope", scope])));
    for class in &word.classes {
        features.push(named(&["class", class]));
        features.extend(word.scopes.iter().map(|scope| named(&["scope", scope, class])));
        features.extend(is_question.then(|| named(&["question", class])));
    }
    features
}

fn named(parts: &[&str]) -> Feature {
    (hash(parts.iter().flat_map(|part| part.bytes().chain([0]))), 1.0)
}
