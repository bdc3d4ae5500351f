//! The reply-gate role: speak or stay silent.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{GATE, INPUTS};
use tregua_bus::{Bus, Received};
use tregua_config::Config;
use tregua_domain::turn::{ClassifiedTurn, TurnResult};
use tregua_domain::{Catalogs, Input, PerParty, gate};

pub struct Gate {
    catalogs: Catalogs,
}

/// Works the gate's queue until `stop`.
pub async fn run(bus: Bus, gate: Gate, slots: usize, stop: CancellationToken) {
    let (gate, out) = (Arc::new(gate), bus.clone());
    let handler = move |job: Received<ClassifiedTurn>| {
        let (gate, bus) = (gate.clone(), out.clone());
        async move {
            let input = Input::TurnRead(Box::new(gate.decide(job.body)));
            Ok(bus.send(&INPUTS, job.dispute, &input).await?)
        }
    };
    bus.work(&GATE, slots, &stop, handler).await;
}

impl Gate {
    pub fn from_config(config: &Config) -> Result<Gate, tregua_config::Error> {
        Ok(Gate { catalogs: config.rules.catalogs.clone() })
    }

    fn decide(&self, job: ClassifiedTurn) -> TurnResult {
        let ClassifiedTurn { turn, readings, provenance } = job;
        let verdicts = PerParty::from_fn(|party| {
            let channel = turn.channels.iter().find(|channel| channel.party == party)?;
            gate::judge(channel, readings[party].as_ref()?, &self.catalogs)
        });
        TurnResult { turn: turn.id, readings, verdicts, provenance }
    }
}
