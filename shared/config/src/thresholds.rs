//! `[judge.thresholds]`: how sure each judge must be, in each language.

use std::collections::BTreeMap;

use tregua_domain::facts::Thresholds;
use tregua_domain::{Catalogs, Language};

use crate::document::Table;
use crate::error::Error;
use crate::rules::languages;

pub(crate) const BUILTIN: &str = "builtin";

pub(crate) const KEYS: &[&str] = &[
    "guide",
    "fact",
    "human_request",
    "fraud",
    "conflict",
    "outside_scope",
    "validated_languages",
    "language",
];
const NUMBER_KEYS: &[&str] = KEYS.split_at(6).0;

/// One judge's thresholds.
#[derive(Debug, Clone, Default)]
pub struct LanguageThresholds {
    general: Thresholds,
    by_language: BTreeMap<Language, Thresholds>,
}

/// One table under `judge.thresholds`.
pub(crate) struct Calibration {
    pub(crate) thresholds: LanguageThresholds,
    pub(crate) validated_languages: Option<Vec<Language>>,
}

impl LanguageThresholds {
    pub fn of(&self, language: &Language) -> &Thresholds {
        self.by_language.get(language).unwrap_or(&self.general)
    }
}

impl Calibration {
    /// Every table, by its judge. `name` is the judge in use.
    pub(crate) fn read_all<'a>(
        judge: &Table<'a>,
        name: &str,
        catalogs: &Catalogs,
        notes: &mut Vec<String>,
    ) -> Result<BTreeMap<&'a str, Calibration>, Error> {
        let mut all = BTreeMap::new();
        let Some(tables) = judge.get("thresholds") else { return Ok(all) };
        for (key, field) in tables.table()?.fields() {
            if KEYS.contains(&key) {
                return Err(field.error(format!("belongs under [judge.thresholds.{name:?}]")));
            }
            all.insert(key, Calibration::read(&field.table()?.allow_only(KEYS)?, catalogs)?);
            if key != name && key != BUILTIN {
                let place = field.place();
                notes.push(format!("{place} is not used, because the judge is {name:?}."));
            }
        }
        Ok(all)
    }

    fn read(table: &Table, catalogs: &Catalogs) -> Result<Calibration, Error> {
        let general = numbers(table, Thresholds::default())?;
        let mut by_language = BTreeMap::new();
        if let Some(tables) = table.get("language") {
            let known: Vec<_> =
                catalogs.languages().map(Language::as_str).chain(["other"]).collect();
            for (code, field) in tables.table()?.allow_only(&known)?.fields() {
                let table = field.table()?.allow_only(NUMBER_KEYS)?;
                by_language.insert(Language::from(code), numbers(&table, general)?);
            }
        }
        let list = table.get("validated_languages");
        Ok(Calibration {
            thresholds: LanguageThresholds { general, by_language },
            validated_languages: list.map(|list| languages(&list, catalogs)).transpose()?,
        })
    }
}

/// `thresholds`, with those that `table` sets.
fn numbers(table: &Table, mut thresholds: Thresholds) -> Result<Thresholds, Error> {
    // `guide` and `fact` choose between answers: at one half or less, two could both pass.
    for (key, slot, floor) in [
        ("guide", &mut thresholds.guide, 0.5),
        ("fact", &mut thresholds.fact, 0.5),
        ("human_request", &mut thresholds.human_request, 0.0),
        ("fraud", &mut thresholds.fraud, 0.0),
        ("conflict", &mut thresholds.conflict, 0.0),
        ("outside_scope", &mut thresholds.outside_scope, 0.0),
    ] {
        let Some(field) = table.get(key) else { continue };
        *slot =
            field.number().filter(|value| *value > floor && *value <= 1.0).ok_or_else(|| {
                field.error(format!("must be a number above {floor} and at most 1, like 0.8"))
            })?;
    }
    Ok(thresholds)
}
