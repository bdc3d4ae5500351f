//! Solvers' commands on their way to session. They wait apart from the inputs, so that no dispute
//! is held up by a session that cannot take one: an older release, or one under older NATS users.

use std::time::{Duration, SystemTime};

use futures::StreamExt;
use nostr_sdk::prelude::Event;
use tokio::sync::mpsc;
use tregua_bus::subjects::COMMAND;
use tregua_domain::DisputeId;
use tregua_domain::desk::Command;
use tregua_domain::time::{backoff, jitter};

use crate::{Ingest, lock};

/// Past this many, a command is left on the relay for the next read.
pub(crate) const QUEUED: usize = 256;
const IN_FLIGHT: usize = 16;
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(10);

impl Ingest {
    /// Queues `event` if it is a solver's recent command. It never waits.
    pub(crate) fn offer_command(&self, event: &Event) {
        let Ok(command) = lock(&self.decoder).command(event) else { return };
        if !command.is_stale(SystemTime::now().into()) && self.commands.try_send(command).is_err() {
            tracing::warn!(event = %event.id, "too many commands are waiting; skipped one");
        }
    }

    pub(crate) async fn forward_commands(&self, mut queued: mpsc::Receiver<Command>) {
        let queued = futures::stream::poll_fn(|context| queued.poll_recv(context));
        queued.for_each_concurrent(IN_FLIGHT, |command| self.forward_command(command)).await;
    }

    async fn forward_command(&self, command: Command) {
        let mut attempts = 0;
        while !command.is_stale(SystemTime::now().into()) {
            match self.bus.ask(&COMMAND, DisputeId::NONE, &command).await {
                Ok(true) => return,
                Err(error) if attempts == 0 => tracing::warn!(
                    %error,
                    "a solver's command is not answered yet; trying again. If this lasts, check \
                     that the NATS users allow tregua.ask.command and tregua.ask.answer"
                ),
                Ok(false) | Err(_) => {}
            }
            let pause = backoff(FIRST_RETRY, attempts, LONGEST_RETRY);
            tokio::time::sleep(jitter(pause, fastrand::u64(..))).await;
            attempts += 1;
        }
    }
}
