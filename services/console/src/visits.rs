//! Records who opened which dispute and file. A page never waits for that.
//!
//! Each visit is logged at once, and then kept in memory until the session role has stored it.

use std::time::{Duration, SystemTime};

use tokio::sync::mpsc;
use tregua_bus::Bus;
use tregua_bus::subjects::{CONSOLE, ConsoleWrite};
use tregua_domain::time::backoff;
use tregua_domain::{DisputeId, MessageId};

use crate::visitor::Visitor;

const MOST_WAITING: usize = 10_000;
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_mins(5);

pub(crate) struct Visits(mpsc::Sender<(DisputeId, ConsoleWrite)>);

impl Visits {
    pub(crate) fn start(bus: Option<Bus>) -> Visits {
        let (visits, waiting) = mpsc::channel(MOST_WAITING);
        if let Some(bus) = bus {
            tokio::spawn(report(bus, waiting));
        }
        Visits(visits)
    }

    pub(crate) fn record(&self, visitor: Visitor, dispute: DisputeId, file: Option<MessageId>) {
        let solver = visitor.solver();
        let by = solver.map_or("the shared token".into(), |solver| solver.to_string());
        tracing::info!(%dispute, file = file.map(|it| it.0), by, "opened in the console");
        let (id, at) = (rand::random(), SystemTime::now().into());
        if self.0.try_send((dispute, ConsoleWrite::Visit { id, at, solver, file })).is_err() {
            tracing::warn!("a visit to the console cannot be stored, and is only in this log");
        }
    }
}

async fn report(bus: Bus, mut waiting: mpsc::Receiver<(DisputeId, ConsoleWrite)>) {
    let mut reconnections = bus.resets();
    while let Some((dispute, visit)) = waiting.recv().await {
        let mut failures = 0;
        while let Err(error) = bus.ask(&CONSOLE, dispute, &visit).await {
            if failures == 0 {
                tracing::warn!(%error, "visits to the console wait for the session role");
            }
            let pause = backoff(FIRST_RETRY, failures, LONGEST_RETRY);
            let has_reconnected =
                tokio::time::timeout(pause, reconnections.changed()).await.is_ok();
            failures = if has_reconnected { 1 } else { failures + 1 };
        }
    }
}
