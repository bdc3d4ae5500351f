use std::path::PathBuf;
use std::{fmt, io};

/// Wrong usage or config: the operator has to act, so none is worth a retry.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "there is no tregua.toml or config.toml in {0}. Run `tregua init` to write one, or name \
         one with --config or TREGUA_CONFIG"
    )]
    NotFound(PathBuf),

    #[error("cannot read the config file {path}: {cause}. Check the path, or run `tregua init`")]
    Unreadable { path: PathBuf, cause: io::Error },

    #[error(
        "{file}:{line}: this is not valid TOML: {problem}. Write each key once, as `key = value`, \
         with text in straight quotes"
    )]
    Syntax { file: PathBuf, line: usize, problem: String },

    #[error("{place} {problem}")]
    Invalid { place: SettingSource, problem: String },

    /// A secret that this role needs is not set anywhere.
    #[error("{what} is not set. {fix}")]
    MissingSecret { what: &'static str, fix: String },
}

/// Where a setting comes from.
#[derive(Debug, Clone)]
pub enum SettingSource {
    /// A key that is missing has the line of its table, if that is there.
    Key {
        file: PathBuf,
        line: Option<usize>,
        key: String,
    },
    Variable(String),
}

impl SettingSource {
    pub(crate) fn error(&self, problem: impl Into<String>) -> Error {
        Error::Invalid { place: self.clone(), problem: problem.into() }
    }
}

impl fmt::Display for SettingSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SettingSource::Key { file, line: Some(line), key } => {
                write!(f, "{}:{line}: `{key}`", file.display())
            }
            SettingSource::Key { file, line: None, key } => {
                write!(f, "{}: `{key}`", file.display())
            }
            SettingSource::Variable(name) => write!(f, "the variable {name}"),
        }
    }
}
