//! The training lines, as `corpus/README.md` lays them out.

use std::path::{Path, PathBuf};
use std::{fs, io};

use fastrand::Rng;
use strum::{EnumCount, IntoEnumIterator, VariantArray};

use super::patterns::Choices;
use crate::features::{Context, hash};
use crate::heads::Head;
use crate::language::Spoken;
use crate::text;

pub(super) const FOLDS: usize = 5;

/// How many lines are drawn from each pattern.
const DRAWS: usize = 150;

pub struct Corpus {
    pub(super) lines: Vec<Line>,
    /// Drawn from the patterns. Every network learns from them, and none is scored on them.
    pub(super) drawn: Vec<Line>,
}

#[derive(Debug, thiserror::Error)]
pub enum CorpusError {
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error(
        "{path}, line {line}: it needs a heading above it, `## party | question | labels`, with \
         the names in corpus/README.md"
    )]
    Heading { path: PathBuf, line: usize },
    #[error("{path}, line {line}: match each brace, and define each `$name` above its use")]
    Pattern { path: PathBuf, line: usize },
}

#[derive(Debug, Clone)]
pub(super) struct Line {
    pub text: String,
    pub language: Spoken,
    pub context: Context,
    /// For each head, the right output: 0 for none of its labels.
    pub targets: [usize; Head::COUNT],
    /// `FOLDS` for a drawn line, which is never held out.
    pub fold: usize,
    pub source: Source,
}

/// The file that a line is in, where that changes how it is used.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Source {
    Patterns,
    Stories,
    /// Its lines leave any statement of the payment standing.
    Background,
    Other,
}

impl Corpus {
    /// `folder` has a folder of `.txt` files for each language.
    pub fn load(folder: &Path) -> Result<Corpus, CorpusError> {
        let mut corpus = Corpus { lines: Vec::new(), drawn: Vec::new() };
        for &language in Spoken::VARIANTS {
            let folder = folder.join(<&str>::from(language));
            let mut paths = fs::read_dir(&folder)
                .and_then(|files| {
                    files.map(|file| Ok(file?.path())).collect::<io::Result<Vec<_>>>()
                })
                .map_err(|cause| CorpusError::Unreadable { path: folder, cause })?;
            paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
            paths.sort();
            for path in paths {
                corpus.read(&path, language)?;
            }
        }
        Ok(corpus)
    }

    fn read(&mut self, path: &Path, language: Spoken) -> Result<(), CorpusError> {
        let file = fs::read_to_string(path)
            .map_err(|cause| CorpusError::Unreadable { path: path.into(), cause })?;
        let source = match path.file_stem().and_then(|name| name.to_str()) {
            Some("patterns") => Source::Patterns,
            Some("stories") => Source::Stories,
            Some("background") => Source::Background,
            _ => Source::Other,
        };
        let (mut choices, mut above) = (Choices::default(), "");
        for (text, line) in file.lines().map(str::trim).zip(1..) {
            let labelled = |above: &str, text: String, fold| {
                let (context, targets) = heading(above)
                    .ok_or_else(|| CorpusError::Heading { path: path.into(), line })?;
                Ok(Line { text, language, context, targets, fold, source })
            };
            if let Some(text) = text.strip_prefix("## ") {
                above = text;
            } else if text.is_empty() || text.starts_with("// ") {
                continue;
            } else if source != Source::Patterns {
                self.lines.push(labelled(above, text.into(), fold(text))?);
            } else if !choices.define(text) {
                let mut rng = Rng::with_seed(hash(text.bytes()).into());
                let mut draw = |pattern| {
                    choices
                        .draw(pattern, &mut rng)
                        .ok_or_else(|| CorpusError::Pattern { path: path.into(), line })
                };
                for _ in 0..DRAWS {
                    self.drawn.push(labelled(&draw(above)?, draw(text)?, FOLDS)?);
                }
            }
        }
        Ok(())
    }
}

impl Line {
    /// Foreign lines teach only that they state no payment and, in a language that the model can
    /// name, their kind.
    pub(super) fn target(&self, head: Head) -> Option<usize> {
        let party = self.context.party;
        let known = self.language.is_readable()
            || head == Head::claim(party)
            || (head == Head::Kind && self.language != Spoken::Other);
        (known && head.applies_to(party)).then_some(self.targets[head as usize])
    }

    pub(super) fn label(&self, head: Head) -> Option<&'static str> {
        self.targets[head as usize].checked_sub(1).map(|at| head.labels()[at])
    }
}

fn heading(text: &str) -> Option<(Context, [usize; Head::COUNT])> {
    let [party, ask, labels] = Vec::from_iter(text.split('|').map(str::trim)).try_into().ok()?;
    let ask = if ask == "none" { None } else { Some(ask.parse().ok()?) };
    let context = Context { party: party.parse().ok()?, ask };
    let mut targets = [0; Head::COUNT];
    for label in labels.split_whitespace().filter(|label| *label != "-") {
        let (head, at) =
            Head::iter().filter(|head| head.applies_to(context.party)).find_map(|head| {
                Some((head, head.labels().iter().position(|known| *known == label)?))
            })?;
        if targets[head as usize] == 0 {
            targets[head as usize] = at + 1;
        }
    }
    Some((context, targets))
}

/// Lines that differ only in short words, endings, numbers or order share a fold, so that a near
/// twin in training does not flatter a held-out line.
fn fold(text: &str) -> usize {
    let tokens = text::tokens(text);
    let words = || tokens.iter().filter(|token| token.kind == text::Kind::Word);
    let least = if words().any(|word| word.plain.len() >= 4) { 4 } else { 0 };
    let mut stems: Vec<String> = words()
        .filter(|word| word.plain.len() >= least)
        .map(|word| word.plain.chars().take(5).collect())
        .collect();
    stems.sort();
    stems.dedup();
    hash(stems.concat().bytes()) as usize % FOLDS
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn words(text: &str) -> Vec<u32> {
        let words = text::tokens(text).into_iter().filter(|token| token.kind != text::Kind::Stop);
        Vec::from_iter(BTreeSet::from_iter(words.map(|word| hash(word.plain.bytes()))))
    }

    /// Anyone may write a short reply, so only those of six words or more count. Two lines are near
    /// copies if they share four fifths of their words.
    #[test]
    fn no_longer_hard_reply_nor_a_near_copy_is_trained_on() {
        let replies = include_str!("../../../../../tests/fixtures/replies.txt").lines();
        let replies = replies.filter(|line| !line.starts_with('#'));
        let replies = replies.filter_map(|line| line.splitn(3, " | ").nth(2)).map(words);
        let replies = Vec::from_iter(replies.filter(|reply| reply.len() >= 6));
        assert!(!replies.is_empty());

        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus/train");
        let Corpus { lines, drawn } = Corpus::load(&folder).unwrap();
        let is_copy = |text: &&String| {
            let own = words(text);
            replies.iter().filter(|reply| reply.len().abs_diff(own.len()) <= reply.len() / 4).any(
                |reply| {
                    let shared = reply.iter().filter(|word| own.contains(word)).count();
                    5 * shared >= 4 * (own.len() + reply.len() - shared)
                },
            )
        };
        let texts = BTreeSet::from_iter(lines.iter().chain(&drawn).map(|line| &line.text));
        assert_eq!(Vec::from_iter(texts.into_iter().filter(is_copy)), Vec::<&String>::new());
    }
}
