//! Who reads each party: the outside model while it answers and the budget lasts, else the
//! built-in classifier.

use futures::future::join_all;
use tregua_config::{Config, LanguageThresholds};
use tregua_domain::facts::Reading;
use tregua_domain::turn::{Channel, ClassifiedTurn, Provenance, Turn};
use tregua_domain::{DisputeId, PerParty};

use crate::builtin::{Builtin, WeightsError};
use crate::outside::ModelClassifier;

const BUILTIN: &str = "builtin";

pub struct Classifier {
    builtin: Builtin,
    thresholds: LanguageThresholds,
    outside: Option<ModelClassifier>,
    falls_back: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Config(#[from] tregua_config::Error),
    #[error(transparent)]
    Weights(#[from] WeightsError),
}

/// Why the outside model gave no reading.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unavailable {
    #[error(transparent)]
    Model(#[from] tregua_model::Error),
    #[error("the dispute has used up `judge.max_calls_per_dispute`")]
    BudgetSpent,
}

impl Classifier {
    /// The built-in classifier, with the default thresholds.
    pub fn builtin() -> Result<Classifier, Error> {
        let (builtin, thresholds) = (Builtin::embedded()?, LanguageThresholds::default());
        Ok(Classifier { builtin, thresholds, outside: None, falls_back: false })
    }

    pub fn from_config(config: &Config) -> Result<Classifier, Error> {
        let model = config.judge.model.as_ref();
        Ok(Classifier {
            builtin: Builtin::embedded()?,
            thresholds: config.judge.builtin_thresholds.clone(),
            outside: model.map(|model| ModelClassifier::new(config, model)).transpose()?,
            falls_back: model.is_some_and(|model| model.fallback),
        })
    }

    /// For measuring a model, where another's answers must not pass for its own.
    pub fn without_fallback(self) -> Classifier {
        Classifier { falls_back: false, ..self }
    }

    /// A sentence for each part that the operator's `classify.md` lacks.
    pub fn fallbacks(&self) -> &[String] {
        self.outside.as_ref().map_or(&[], ModelClassifier::fallbacks)
    }

    /// `builtin`, or `<provider>/<model>`.
    pub fn name(&self) -> String {
        self.outside.as_ref().map_or(BUILTIN.into(), |outside| outside.model().to_string())
    }

    pub async fn classify(
        &self,
        dispute: DisputeId,
        turn: Turn,
    ) -> Result<ClassifiedTurn, Unavailable> {
        let read = async |(channel, spent): (&Channel, u32)| {
            let builtin = self.builtin.read(channel);
            let builtin = thresholded(builtin, channel, &self.thresholds);
            let outside = match &self.outside {
                Some(outside) if has_words(channel) => {
                    Some(outside.read(dispute, channel, &builtin, spent).await)
                }
                _ => None,
            };
            (channel.party, builtin, outside)
        };
        let spent = (0..).map(|earlier| turn.model_calls.saturating_add(earlier));
        let reads: Vec<_> = turn.channels.iter().zip(spent).map(read).collect();

        let (mut readings, mut readers, mut model_calls) = (PerParty::default(), Vec::new(), 0);
        for (party, builtin, outside) in join_all(reads).await {
            model_calls += u32::from(outside.as_ref().is_some_and(cost_a_call));
            let (reader, reading) = match outside {
                Some(Ok(reading)) => (self.name(), reading),
                Some(Err(cause)) if !self.falls_back => return Err(cause),
                Some(Err(cause)) => {
                    tracing::warn!(%cause, "the built-in classifier stands in for the model");
                    (BUILTIN.into(), builtin)
                }
                None => (BUILTIN.into(), builtin),
            };
            readings[party] = Some(reading);
            readers.push(reader);
        }
        readers.dedup();
        let hashes = self.outside.iter().map(ModelClassifier::hash).chain([self.builtin.hash()]);
        let provenance = Provenance {
            classifier: if readers.is_empty() { BUILTIN.into() } else { readers.join("+") },
            prompts: hashes.collect::<Vec<_>>().join("+"),
            model_calls,
        };
        Ok(ClassifiedTurn { turn, readings, provenance })
    }

    /// How many turns can be read at once without waiting for a request slot.
    pub(crate) fn turns_at_once(&self) -> usize {
        self.outside.as_ref().map_or(1, |outside| (outside.model().max_concurrency / 2).max(1))
    }
}

pub(crate) fn thresholded(reading: Reading, channel: &Channel, at: &LanguageThresholds) -> Reading {
    let thresholds = at.of(&reading.language.value);
    reading.thresholded(channel.party, thresholds)
}

fn has_words(channel: &Channel) -> bool {
    channel.answers().any(|(_, message)| !message.text.as_str().trim().is_empty())
}

fn cost_a_call(outcome: &Result<Reading, Unavailable>) -> bool {
    match outcome {
        Ok(_) => true,
        Err(Unavailable::Model(error)) => error.was_sent(),
        Err(Unavailable::BudgetSpent) => false,
    }
}
