//! `[judge]`: which classifier reads the parties, and how far it is trusted.

use std::fmt;
use std::time::Duration;

use tregua_domain::facts::Thresholds;
use tregua_domain::{Catalogs, Language, Rules};
use url::Url;

use crate::document::Table;
use crate::error::Error;
use crate::rules::{INSTANT, languages};
use crate::values::{duration, http_url, one_of, variable_name};

pub(crate) const KEYS: &[&str] = &[
    "provider",
    "model",
    "api_base",
    "api_key_env",
    "timeout",
    "max_retries",
    "fallback",
    "max_concurrency",
    "thresholds",
];
pub(crate) const THRESHOLD_KEYS: &[&str] = &[
    "guide",
    "fact",
    "human_request",
    "fraud",
    "conflict",
    "outside_scope",
    "validated_languages",
];

#[derive(Debug, Clone)]
pub struct Judge {
    /// `None` is the built-in classifier, which calls no outside service.
    pub model: Option<Model>,
    pub thresholds: Thresholds,
}

/// An outside model.
#[derive(Debug, Clone)]
pub struct Model {
    pub provider: Provider,
    pub name: String,
    pub api_base: Url,
    pub api_key_env: String,
    pub timeout: Duration,
    pub max_retries: u32,
    /// While it is down, use the built-in classifier; else hand off.
    pub fallback: bool,
    pub max_concurrency: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    Typesafe,
    OpenAi,
    OpenAiCompatible,
    Anthropic,
}

#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Builtin,
    /// Serbero's replay of stored answers.
    Recorded,
    Outside(Provider),
}

const CHOICES: [(&str, Choice); 6] = [
    ("builtin", Choice::Builtin),
    ("typesafe", Choice::Outside(Provider::Typesafe)),
    ("openai", Choice::Outside(Provider::OpenAi)),
    ("openai-compatible", Choice::Outside(Provider::OpenAiCompatible)),
    ("anthropic", Choice::Outside(Provider::Anthropic)),
    ("recorded", Choice::Recorded),
];

/// One table under `judge.thresholds`.
struct Calibration {
    thresholds: Thresholds,
    validated_languages: Option<Vec<Language>>,
}

impl Judge {
    /// Also narrows `rules`, so that a config from Serbero allows no more than it did there.
    pub(crate) fn read(
        root: &Table,
        catalogs: &Catalogs,
        rules: &mut Rules,
        notes: &mut Vec<String>,
    ) -> Result<Judge, Error> {
        let table = root.section("judge")?;
        let typesafe = Choice::Outside(Provider::Typesafe);
        let implied = if table.is_present() { typesafe } else { Choice::Builtin };
        let choice = table.parse("provider", one_of(&CHOICES))?.unwrap_or(implied);
        let model = match choice {
            Choice::Outside(provider) => Some(Model::read(&table, provider)?),
            Choice::Builtin | Choice::Recorded => None,
        };
        let name =
            model.as_ref().map_or("builtin".into(), |m| format!("{}/{}", m.provider, m.name));
        let calibration = Calibration::find(&table, &name, catalogs, notes)?;

        let obstacle = match choice {
            Choice::Recorded => Some(
                "the \"recorded\" judge cannot mediate. Set `judge.provider = \"builtin\"`".into(),
            ),
            _ if choice == typesafe && calibration.is_none() => Some(format!(
                "there is no [judge.thresholds.{name:?}] table. Add one, or set \
                 `judge.provider = \"builtin\"`"
            )),
            _ => None,
        };
        if rules.mediate
            && let Some(obstacle) = obstacle
        {
            rules.mediate = false;
            notes.push(format!("Mediation is off although it is enabled: {obstacle}."));
        }
        if rules.mediate && !table.is_present() && root.get("serbero").is_some() {
            notes.push(
                "There is no [judge] table, so Tregua mediates with its built-in classifier, where \
                 Serbero only alerts. To keep to alerts, set `mediation.enabled = false`."
                    .into(),
            );
        }

        let thresholds = calibration.as_ref().map(|found| found.thresholds).unwrap_or_default();
        let validated = calibration.and_then(|found| found.validated_languages);
        rules.validated_languages = match (rules.validated_languages.take(), validated) {
            (Some(ours), Some(its)) => Some(ours.into_iter().filter(|l| its.contains(l)).collect()),
            // To Serbero, no list is an empty list.
            (None, None) if choice == typesafe => Some(Vec::new()),
            (ours, its) => ours.or(its),
        };
        Ok(Judge { model, thresholds })
    }
}

impl Model {
    fn read(table: &Table, provider: Provider) -> Result<Model, Error> {
        let (name, api_base, api_key_env, timeout_secs) = match provider {
            Provider::Typesafe => {
                (Some("jev-1.13.0"), Some("https://api.typesafe.ai"), "TYPESAFE_API_KEY", 10)
            }
            Provider::OpenAi => (None, Some("https://api.openai.com/v1"), "OPENAI_API_KEY", 60),
            Provider::OpenAiCompatible => (None, None, "TREGUA_JUDGE_API_KEY", 60),
            Provider::Anthropic => {
                (None, Some("https://api.anthropic.com"), "ANTHROPIC_API_KEY", 60)
            }
        };
        let missing = |key, what| {
            table.error(key, format!("is missing, and {provider} has no default. Set it to {what}"))
        };
        let timeout = table.parse("timeout", duration(INSTANT..=Duration::from_mins(10)))?;
        Ok(Model {
            provider,
            name: table
                .parse("model", |name| Ok(name.to_owned()))?
                .or(name.map(str::to_owned))
                .ok_or_else(|| missing("model", "the model's name"))?,
            api_base: table
                .parse("api_base", http_url)?
                .or_else(|| api_base?.parse().ok())
                .ok_or_else(|| missing("api_base", "the URL that /chat/completions follows"))?,
            api_key_env: table.parse("api_key_env", variable_name)?.unwrap_or(api_key_env.into()),
            timeout: timeout.unwrap_or(Duration::from_secs(timeout_secs)),
            max_retries: table.count("max_retries", 0..=100)?.unwrap_or(3),
            fallback: table.flag("fallback")?.unwrap_or(true),
            max_concurrency: table.count("max_concurrency", 1..=1024)?.unwrap_or(8),
        })
    }
}

impl Calibration {
    /// Checks every table, and returns the one for the judge called `name`.
    fn find(
        judge: &Table,
        name: &str,
        catalogs: &Catalogs,
        notes: &mut Vec<String>,
    ) -> Result<Option<Calibration>, Error> {
        let Some(tables) = judge.get("thresholds") else { return Ok(None) };
        let mut found = None;
        for (key, field) in tables.table()?.fields() {
            if THRESHOLD_KEYS.contains(&key) {
                return Err(field.error(format!("belongs under [judge.thresholds.{name:?}]")));
            }
            let calibration =
                Calibration::read(&field.table()?.allow_only(THRESHOLD_KEYS)?, catalogs)?;
            if key == name {
                found = Some(calibration);
            } else {
                let place = field.place();
                notes.push(format!("{place} is not used, because the judge is {name:?}."));
            }
        }
        Ok(found)
    }

    fn read(table: &Table, catalogs: &Catalogs) -> Result<Calibration, Error> {
        let mut thresholds = Thresholds::default();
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
            *slot = field.number().filter(|value| *value > floor && *value <= 1.0).ok_or_else(
                || field.error(format!("must be a number above {floor} and at most 1, like 0.8")),
            )?;
        }
        let list = table.get("validated_languages");
        let validated_languages = list.map(|list| languages(&list, catalogs)).transpose()?;
        Ok(Calibration { thresholds, validated_languages })
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = CHOICES.iter().find(|(_, choice)| *choice == Choice::Outside(*self));
        f.write_str(named.map_or("", |(name, _)| name))
    }
}
