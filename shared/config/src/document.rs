//! A TOML document whose values know their key and line.
//!
//! It is walked by hand because serde's errors quote the value, and cannot point at a line for a
//! problem that involves two keys.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, SettingSource};
use crate::template::PLACEHOLDER;
use crate::values::{closest, looks_secret};
use crate::{alerts, console, judge, rules, service};

/// Every table, with its keys.
const SECTIONS: [(&str, &[&str]); 11] = [
    ("tregua", service::TREGUA_KEYS),
    ("serbero", service::SERBERO_KEYS),
    ("mostro", &["pubkey", "relays", "push_server_url"]),
    ("solvers", &["pubkey", "permission", "language", "digest"]),
    ("observers", &["pubkey"]),
    ("alerts", alerts::KEYS),
    ("notify", &["renotify_after"]),
    ("mediation", rules::MEDIATION_KEYS),
    ("judge", judge::KEYS),
    ("console", console::CONSOLE_KEYS),
    ("evidence", console::EVIDENCE_KEYS),
];

pub(crate) struct Document<'a> {
    text: &'a str,
    path: &'a Path,
    root: DeTable<'a>,
}

/// A table, which may be absent from the file.
pub(crate) struct Table<'a> {
    document: &'a Document<'a>,
    key: String,
    line: Option<usize>,
    entries: Option<&'a DeTable<'a>>,
}

pub(crate) struct Field<'a> {
    document: &'a Document<'a>,
    key: String,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Document<'a> {
    pub(crate) fn parse(text: &'a str, path: &'a Path) -> Result<Self, Error> {
        let root = DeTable::parse(text).map_err(|error| {
            let line = line_at(text, error.span().map_or(0, |span| span.start));
            let residue = text.lines().nth(line - 1).and_then(crate::text::residue);
            let problem = residue.unwrap_or(error.message()).to_owned();
            Error::Syntax { file: path.to_owned(), line, problem }
        })?;
        Ok(Document { text, path, root: root.into_inner() })
    }

    pub(crate) fn root(&'a self) -> Result<Table<'a>, Error> {
        let root =
            Table { document: self, key: String::new(), line: None, entries: Some(&self.root) };
        root.allow_only(&SECTIONS.map(|(name, _)| name))
    }
}

impl<'a> Table<'a> {
    pub(crate) fn is_present(&self) -> bool {
        self.entries.is_some()
    }

    /// `[name]`
    pub(crate) fn section(&self, name: &str) -> Result<Table<'a>, Error> {
        match self.get(name) {
            Some(field) => field.table()?.allow_only(keys_of(name)),
            None => Ok(Table { key: name.to_owned(), line: None, entries: None, ..*self }),
        }
    }

    /// Each `[[name]]`
    pub(crate) fn sections(&self, name: &str) -> Result<Vec<Table<'a>>, Error> {
        let Some(field) = self.get(name) else { return Ok(Vec::new()) };
        let items = field
            .items()
            .map_err(|_| field.error(format!("is a list. Head each entry with [[{name}]]")))?;
        items.iter().map(|item| item.table()?.allow_only(keys_of(name))).collect()
    }

    pub(crate) fn allow_only(self, known: &[&str]) -> Result<Self, Error> {
        let Some((name, field)) = self.fields().find(|(name, _)| !known.contains(name)) else {
            return Ok(self);
        };
        let home = SECTIONS.iter().find(|(_, keys)| keys.contains(&name));
        let fix = match (home, closest(name, known)) {
            (_, Some(meant)) => format!("Did you mean `{meant}`?"),
            (Some((section, _)), None) => format!("It belongs in the `{section}` table"),
            (None, None) => format!("The keys here are {}", known.join(", ")),
        };
        Err(field.error(format!("is not a known key. {fix}")))
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'a str, Field<'a>)> {
        self.entries.into_iter().flatten().map(|(name, value)| {
            let name: &str = name.get_ref();
            (name, Field { document: self.document, key: self.key_of(name), value })
        })
    }

    pub(crate) fn get(&self, name: &str) -> Option<Field<'a>> {
        self.fields().find(|(found, _)| *found == name).map(|(_, field)| field)
    }

    pub(crate) fn require(&self, name: &str, what: &str) -> Result<Field<'a>, Error> {
        self.get(name).ok_or_else(|| self.error(name, format!("is missing. Set it to {what}")))
    }

    /// An error about a key that may be absent.
    pub(crate) fn error(&self, name: &str, problem: impl Into<String>) -> Error {
        self.place(name).error(problem)
    }

    pub(crate) fn place(&self, name: &str) -> SettingSource {
        let (file, key) = (self.document.path.to_owned(), self.key_of(name));
        let absent = SettingSource::Key { file, line: self.line, key };
        self.get(name).map_or(absent, |field| field.place())
    }

    pub(crate) fn parse<T>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>, Error> {
        self.get(name).map(|field| field.parse(parse)).transpose()
    }

    pub(crate) fn flag(&self, name: &str) -> Result<Option<bool>, Error> {
        let Some(field) = self.get(name) else { return Ok(None) };
        let flag = field.value.get_ref().as_bool();
        flag.map(Some).ok_or_else(|| field.error("must be true or false, without quotes"))
    }

    pub(crate) fn count<T>(&self, name: &str, range: RangeInclusive<T>) -> Result<Option<T>, Error>
    where
        T: TryFrom<u64> + PartialOrd + std::fmt::Display,
    {
        let Some(field) = self.get(name) else { return Ok(None) };
        let number = field.integer().and_then(|it| T::try_from(u64::try_from(it).ok()?).ok());
        number.filter(|number| range.contains(number)).map(Some).ok_or_else(|| {
            let (least, most) = (range.start(), range.end());
            field.error(format!("must be a whole number from {least} to {most}, without quotes"))
        })
    }

    /// `path`, taken from the config file's folder.
    pub(crate) fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.document.path.parent().unwrap_or(Path::new("")).join(path)
    }

    fn key_of(&self, name: &str) -> String {
        let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let name = match name {
            _ if looks_secret(name) => "…".to_owned(),
            _ if is_bare => name.to_owned(),
            _ => format!("{name:?}"),
        };
        if self.key.is_empty() { name } else { format!("{}.{name}", self.key) }
    }
}

impl<'a> Field<'a> {
    pub(crate) fn place(&self) -> SettingSource {
        let file = self.document.path.to_owned();
        SettingSource::Key { file, line: Some(self.line()), key: self.key.clone() }
    }

    pub(crate) fn error(&self, problem: impl Into<String>) -> Error {
        self.place().error(problem)
    }

    /// Gives `parse` the trimmed text. Its error continues a sentence that starts with the key.
    pub(crate) fn parse<T>(&self, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Error> {
        let text = self.value.get_ref().as_str().map(str::trim);
        match text {
            Some(PLACEHOLDER) => {
                Err("is a placeholder. Fill this in, as the comment above it says".into())
            }
            Some("") => Err("is empty. Give it a value".into()),
            Some(text) => parse(text),
            None => {
                // A bare 15 for a duration is better told of the unit than of the quotes alone.
                let written = self.document.text.get(self.value.span()).unwrap_or_default();
                let hint = parse(written).err().map(|problem| format!(", and it {problem}"));
                Err(format!("must be text in quotes{}", hint.unwrap_or_default()))
            }
        }
        .map_err(|problem: String| self.error(problem))
    }

    pub(crate) fn integer(&self) -> Option<i64> {
        let number = self.value.get_ref().as_integer()?;
        i64::from_str_radix(number.as_str(), number.radix()).ok()
    }

    pub(crate) fn number(&self) -> Option<f32> {
        match self.value.get_ref() {
            DeValue::Float(number) => number.as_str().parse().ok(),
            DeValue::Integer(number) => number.as_str().parse().ok(),
            _ => None,
        }
    }

    pub(crate) fn items(&self) -> Result<Vec<Field<'a>>, Error> {
        let list = self.value.get_ref().as_array();
        let list = list.ok_or_else(|| self.error("must be a list, in square brackets"))?;
        Ok(list.iter().map(|value| Field { key: self.key.clone(), value, ..*self }).collect())
    }

    pub(crate) fn table(&self) -> Result<Table<'a>, Error> {
        let entries = self.value.get_ref().as_table();
        let entries = entries.ok_or_else(|| self.error("must be a table, with keys under it"))?;
        let (key, line) = (self.key.clone(), Some(self.line()));
        Ok(Table { document: self.document, key, line, entries: Some(entries) })
    }

    pub(crate) fn line(&self) -> usize {
        line_at(self.document.text, self.value.span().start)
    }
}

fn keys_of(section: &str) -> &'static [&'static str] {
    SECTIONS.iter().find(|(name, _)| *name == section).map_or(&[], |(_, keys)| keys)
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_is_in_the_manual() {
        let manual = include_str!("../../../docs/configuration.md");
        let keys = SECTIONS.iter().flat_map(|(_, keys)| *keys).chain(crate::thresholds::KEYS);
        let missing: Vec<_> =
            keys.filter(|key| !manual.contains(&format!("| `{key}` |"))).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
