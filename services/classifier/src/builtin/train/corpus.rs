//! The training lines, as `corpus/README.md` lays them out.

use std::path::{Path, PathBuf};
use std::{fs, io};

use strum::{EnumCount, IntoEnumIterator, VariantArray};

use crate::builtin::features::{Context, hash};
use crate::builtin::heads::Head;
use crate::builtin::language::Spoken;
use crate::builtin::text;

pub(super) const FOLDS: usize = 5;

pub struct Corpus {
    pub(super) lines: Vec<Line>,
}

#[derive(Debug, thiserror::Error)]
pub enum CorpusError {
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error(
        "{path}, line {line}: expected a heading, `## party | question | labels`, with the names \
         in corpus/README.md"
    )]
    Heading { path: PathBuf, line: usize },
}

#[derive(Debug, Clone)]
pub(super) struct Line {
    pub text: String,
    pub language: Spoken,
    pub context: Context,
    /// For each head, the right output: 0 for none of its labels.
    pub targets: [usize; Head::COUNT],
    pub fold: usize,
}

impl Corpus {
    /// `folder` has a folder of `.txt` files for each language.
    pub fn load(folder: &Path) -> Result<Corpus, CorpusError> {
        let mut lines = Vec::new();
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
                lines.extend(read(path, language)?);
            }
        }
        Ok(Corpus { lines })
    }
}

impl Line {
    /// Foreign lines have no labels: they teach only that they state no payment.
    pub(super) fn target(&self, head: Head) -> Option<usize> {
        let party = self.context.party;
        let known = self.language != Spoken::Other || head == Head::claim(party);
        (known && head.applies_to(party)).then_some(self.targets[head as usize])
    }

    pub(super) fn label(&self, head: Head) -> Option<&'static str> {
        self.targets[head as usize].checked_sub(1).map(|at| head.labels()[at])
    }
}

fn read(path: PathBuf, language: Spoken) -> Result<Vec<Line>, CorpusError> {
    let file = fs::read_to_string(&path)
        .map_err(|cause| CorpusError::Unreadable { path: path.clone(), cause })?;
    let (mut lines, mut current) = (Vec::new(), None);
    for (text, line) in file.lines().map(str::trim).zip(1..) {
        let wrong = || CorpusError::Heading { path: path.clone(), line };
        if let Some(text) = text.strip_prefix("## ") {
            current = Some(heading(text).ok_or_else(wrong)?);
        } else if !text.is_empty() && !text.starts_with("// ") {
            let (context, targets) = current.ok_or_else(wrong)?;
            lines.push(Line { text: text.into(), language, context, targets, fold: fold(text) });
        }
    }
    Ok(lines)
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
