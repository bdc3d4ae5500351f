//! The worker: turns in, classified turns out.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{CLASSIFY, GATE};
use tregua_bus::{Bus, Received};
use tregua_config::Config;
use tregua_domain::PerParty;
use tregua_domain::facts::Thresholds;
use tregua_domain::turn::{ClassifiedTurn, Provenance, Turn};

use crate::builtin::Builtin;

pub struct Classifier {
    builtin: Builtin,
    thresholds: Thresholds,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] tregua_config::Error),
    #[error("the built-in classifier cannot be loaded: {0}")]
    Builtin(String),
}

/// Works the classifier's queue until `stop`.
pub async fn run(bus: Bus, classifier: Classifier, slots: usize, stop: CancellationToken) {
    let (classifier, out) = (Arc::new(classifier), bus.clone());
    let handler = move |job: Received<Turn>| {
        let (classifier, bus) = (classifier.clone(), out.clone());
        async move { Ok(bus.send(&GATE, job.dispute, &classifier.classify(job.body)).await?) }
    };
    bus.work(&CLASSIFY, slots, &stop, handler).await;
}

impl Classifier {
    pub fn from_config(config: &Config) -> Result<Classifier, Error> {
        let builtin = Builtin::embedded().map_err(|cause| Error::Builtin(cause.to_string()))?;
        Ok(Classifier { builtin, thresholds: config.judge.thresholds })
    }

    fn classify(&self, turn: Turn) -> ClassifiedTurn {
        let readings = PerParty::from_fn(|party| {
            let channel = turn.channels.iter().find(|channel| channel.party == party)?;
            Some(self.builtin.read(channel).thresholded(party, &self.thresholds))
        });
        let provenance = Provenance {
            classifier: "builtin".into(),
            prompts: self.builtin.hash().into(),
            model_calls: 0,
        };
        ClassifiedTurn { turn, readings, provenance }
    }
}

impl Error {
    /// The operator has to act: exit with 2.
    pub fn is_config(&self) -> bool {
        matches!(self, Error::Config(_))
    }
}
