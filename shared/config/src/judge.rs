//! `[judge]`: which classifier reads the parties, and how far it is trusted.

use std::fmt;
use std::time::Duration;

use tregua_domain::rules::ModelTime;
use tregua_domain::timings::CLASSIFIER_ATTEMPTS;
use tregua_domain::{Catalogs, Rules};
use url::Url;

use crate::document::Table;
use crate::error::Error;
use crate::rules::INSTANT;
use crate::thresholds::{BUILTIN, Calibration, LanguageThresholds};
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
    "max_calls_per_dispute",
    "max_output_tokens",
    "token_limit_field",
    "temperature",
    "thresholds",
];

const TOKEN_LIMIT_FIELDS: [(&str, &str); 2] =
    [("max_tokens", "max_tokens"), ("max_completion_tokens", "max_completion_tokens")];

#[derive(Debug, Clone)]
pub struct Judge {
    /// `None` is the built-in classifier, which calls no outside service.
    pub model: Option<Model>,
    /// For the built-in classifier, which also checks an outside model and stands in for it.
    pub builtin_thresholds: LanguageThresholds,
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
    pub max_calls_per_dispute: u32,
    pub max_output_tokens: u32,
    /// The name under which `/chat/completions` is given `max_output_tokens`.
    pub token_limit_field: &'static str,
    /// Sent to `/chat/completions` only, and only if set: reasoning models refuse it.
    pub temperature: Option<f32>,
    pub thresholds: LanguageThresholds,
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
        let mut model = match choice {
            Choice::Outside(provider) => Some(Model::read(&table, provider)?),
            Choice::Builtin | Choice::Recorded => None,
        };
        let name = model.as_ref().map_or(BUILTIN.into(), Model::to_string);
        let calibrations = Calibration::read_all(&table, &name, catalogs, notes)?;
        let calibration = calibrations.get(name.as_str());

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

        let validated = calibration.and_then(|found| found.validated_languages.clone());
        rules.validated_languages = match (rules.validated_languages.take(), validated) {
            (Some(ours), Some(its)) => Some(ours.into_iter().filter(|l| its.contains(l)).collect()),
            // To Serbero, no list is an empty list.
            (None, None) if choice == typesafe => Some(Vec::new()),
            (ours, its) => ours.or(its),
        };
        let thresholds =
            |name| calibrations.get(name).map(|found| found.thresholds.clone()).unwrap_or_default();
        if let Some(model) = &mut model {
            model.thresholds = thresholds(name.as_str());
        }
        Ok(Judge { model, builtin_thresholds: thresholds(BUILTIN) })
    }
}

impl Model {
    /// A call waits up to `timeout` for a slot, may start a retry for as long again, and gives its
    /// last request the same.
    pub(crate) fn longest(&self) -> ModelTime {
        let mut longest = ModelTime::default();
        longest.call = self.timeout * if self.max_retries == 0 { 2 } else { 3 };
        longest.turn = longest.call * if self.fallback { 1 } else { CLASSIFIER_ATTEMPTS };
        longest
    }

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
        let token_limit_field = match provider {
            Provider::OpenAi => "max_completion_tokens",
            _ => "max_tokens",
        };
        let temperature = table.get("temperature").map(|field| {
            let number = field.number().filter(|number| (0.0..=2.0).contains(number));
            number.ok_or_else(|| field.error("must be a number from 0 to 2"))
        });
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
            max_calls_per_dispute: table.count("max_calls_per_dispute", 1..=10_000)?.unwrap_or(60),
            max_output_tokens: table.count("max_output_tokens", 16..=128_000)?.unwrap_or(4096),
            token_limit_field: table
                .parse("token_limit_field", one_of(&TOKEN_LIMIT_FIELDS))?
                .unwrap_or(token_limit_field),
            temperature: temperature.transpose()?,
            thresholds: LanguageThresholds::default(),
        })
    }
}

/// `<provider>/<model>`.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.name)
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = CHOICES.iter().find(|(_, choice)| *choice == Choice::Outside(*self));
        f.write_str(named.map_or("", |(name, _)| name))
    }
}
