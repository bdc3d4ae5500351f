//! Finds Tesseract and Poppler. `scripts/setup.sh` looks in the same places.

use std::env;
use std::path::{Path, PathBuf};

use crate::sandbox::Program;

/// Tesseract's name for each language, and what an operator is told if it is missing.
pub(crate) const LANGUAGES: [(&str, &str); 3] = [
    ("spa", "Tesseract's Spanish data"),
    ("eng", "Tesseract's English data"),
    ("por", "Tesseract's Portuguese data"),
];

#[derive(Debug, Clone)]
pub(crate) struct Tools {
    pub(crate) tesseract: Option<Tesseract>,
    pub(crate) poppler: Option<Poppler>,
}

#[derive(Debug, Clone)]
pub(crate) struct Tesseract {
    pub(crate) program: Program,
    /// Those of [`LANGUAGES`] that it has, and at least one.
    pub(crate) languages: Vec<&'static str>,
}

#[derive(Debug, Clone)]
pub(crate) struct Poppler {
    pub(crate) pdfinfo: Program,
    pub(crate) pdftotext: Program,
    pub(crate) pdftoppm: Program,
}

impl Tools {
    pub(crate) async fn find() -> Tools {
        let (tesseract, poppler) = tokio::join!(tesseract(), poppler());
        Tools { tesseract, poppler }
    }

    pub(crate) fn missing(&self) -> Vec<&'static str> {
        let mut missing = match &self.tesseract {
            Some(Tesseract { languages, .. }) => {
                let absent = LANGUAGES.iter().filter(|(code, _)| !languages.contains(code));
                absent.map(|&(_, name)| name).collect()
            }
            None => vec!["Tesseract"],
        };
        missing.extend(self.poppler.is_none().then_some("Poppler"));
        missing
    }
}

/// The first of those with the most languages.
async fn tesseract() -> Option<Tesseract> {
    let mut best: Option<Tesseract> = None;
    for program in installed("tesseract") {
        let Some(listed) = program.probe("--list-langs").await else { continue };
        let languages = LANGUAGES.iter().map(|&(code, _)| code);
        let languages: Vec<_> =
            languages.filter(|&code| listed.lines().any(|it| it == code)).collect();
        if languages.len() > best.as_ref().map_or(0, |it| it.languages.len()) {
            best = Some(Tesseract { program, languages });
        }
    }
    best
}

async fn poppler() -> Option<Poppler> {
    for pdftotext in installed("pdftotext") {
        if let (Some(pdfinfo), Some(pdftoppm)) =
            (pdftotext.beside("pdfinfo"), pdftotext.beside("pdftoppm"))
            && pdftotext.probe("-v").await.is_some_and(|it| it.contains("Poppler"))
        {
            return Some(Poppler { pdfinfo, pdftotext, pdftoppm });
        }
    }
    None
}

/// Each program of that name: on `PATH`, and then in the tree that `scripts/setup.sh` unpacked.
fn installed(name: &str) -> Vec<Program> {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).filter(|folder| folder.is_absolute());
    let data = env::var_os("TESSDATA_PREFIX").map(|data| ("TESSDATA_PREFIX", data.into()));
    let on_path = on_path
        .filter_map(|folder| Program::at(&folder.join(name), data.iter().cloned().collect()));
    let mut programs = Vec::new();
    for program in on_path.chain(unpacked_tree().and_then(|tree| unpacked(&tree, name))) {
        if !programs.contains(&program) {
            programs.push(program);
        }
    }
    programs
}

fn unpacked_tree() -> Option<PathBuf> {
    let data = env::var_os("XDG_DATA_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    let data = data.or_else(|| Some(env::home_dir()?.join(".local/share")))?;
    data.join("tregua/tools/reader").canonicalize().ok()
}

fn unpacked(tree: &Path, name: &str) -> Option<Program> {
    let folders =
        vec![("LD_LIBRARY_PATH", tree.join("libs")), ("TESSDATA_PREFIX", tree.join("tessdata"))];
    Program::at(&tree.join("usr/bin").join(name), folders)
}
