//! The worker: a turn goes on to the reply gate, or back to session as failed.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{CLASSIFY, GATE, INPUTS};
use tregua_bus::{Bus, Failure, Outcome, Received};
use tregua_domain::Input;
use tregua_domain::timings::CLASSIFIER_ATTEMPTS;
use tregua_domain::turn::Turn;

use crate::{Classifier, Unavailable};

/// Works the classifier's queue until `stop`.
pub async fn run(bus: Bus, classifier: Classifier, slots: usize, stop: CancellationToken) {
    let (classifier, out) = (Arc::new(classifier), bus.clone());
    let handler = move |job| {
        let (classifier, bus) = (classifier.clone(), out.clone());
        async move { handle(&bus, &classifier, job).await }
    };
    bus.work(&CLASSIFY, slots, &stop, handler).await;
}

async fn handle(bus: &Bus, classifier: &Classifier, job: Received<Turn>) -> Outcome {
    let turn = job.body.id;
    match classifier.classify(job.dispute, job.body).await {
        Ok(classified) => Ok(bus.send(&GATE, job.dispute, &classified).await?),
        Err(Unavailable::Model(cause))
            if cause.is_transient() && job.attempt < CLASSIFIER_ATTEMPTS =>
        {
            Err(Failure::Retry(cause.to_string()))
        }
        Err(cause) => {
            tracing::warn!(%cause, "a turn cannot be read, so a person gets the case");
            Ok(bus.send(&INPUTS, job.dispute, &Input::TurnFailed { turn }).await?)
        }
    }
}
