//! The reply-gate role: speak or stay silent.
//!
//! The rules are in `tregua-domain`; this asks the model, if there is one, about the cases that they
//! leave unclear. It passes the facts on as they came, whatever the verdict.

mod gate;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{GATE, INPUTS};
use tregua_bus::{Bus, Failure, Outcome, Received};
use tregua_domain::gate::Verdict;
use tregua_domain::turn::ClassifiedTurn;
use tregua_domain::{Input, Party};

pub use crate::gate::Gate;

/// Works the gate's queue until `stop`.
pub async fn run(bus: Bus, gate: Gate, slots: usize, stop: CancellationToken) {
    let (gate, out) = (Arc::new(gate), bus.clone());
    let handler = move |job| {
        let (gate, bus) = (gate.clone(), out.clone());
        async move { handle(&bus, &gate, job).await }
    };
    bus.work(&GATE, slots, &stop, handler).await;
}

async fn handle(bus: &Bus, gate: &Gate, job: Received<ClassifiedTurn>) -> Outcome {
    let result = gate.decide(job.dispute, job.body, job.attempt).await;
    let result = result.map_err(|cause| Failure::Retry(cause.to_string()))?;
    for party in Party::BOTH {
        if let Some(Verdict { reply, category, reason, source, .. }) = &result.verdicts[party] {
            tracing::debug!(%party, reply, %category, reason, ?source, "verdict");
        }
    }
    Ok(bus.send(&INPUTS, job.dispute, &Input::TurnRead(Box::new(result))).await?)
}
