//! The language of a party, a solver or a catalog.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A catalog's name, such as `es`. A classifier may also say `other` or `unknown`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Language(String);

impl Language {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for Language {
    fn default() -> Self {
        Language::from("unknown")
    }
}

impl From<&str> for Language {
    fn from(code: &str) -> Self {
        Language(code.trim().to_lowercase())
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
