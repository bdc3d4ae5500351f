//! Questions put to every relay at once: a dispute's status, and an order's fiat code.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use nostr_sdk::prelude::{Event, Filter};
use tokio::time::{Instant, timeout_at};
use tregua_bus::subjects::INPUTS;
use tregua_bus::{Failure, Outcome, Received};
use tregua_domain::{Input, LookUpJob};
use tregua_mostro::relay::RelayError;
use tregua_mostro::{DISPUTE, ORDER};

use crate::relay::Reader;
use crate::{Ingest, lock};

const DISPUTE_WAIT: Duration = Duration::from_secs(4);
const ORDER_WAIT: Duration = Duration::from_secs(2);

/// How long the other relays have, once one has answered.
pub(crate) const STRAGGLERS: Duration = Duration::from_secs(1);

/// After this many tries session has stopped waiting.
const ATTEMPTS: u32 = 6;

impl Ingest {
    pub(crate) async fn look_up(self: Arc<Self>, job: Received<LookUpJob>) -> Outcome {
        let mut answers = self.ask_all(self.of_node(DISPUTE).identifier(job.dispute.to_string()));
        let (mut deadline, mut answered) = (Instant::now() + DISPUTE_WAIT, false);
        while let Ok(Some(answer)) = timeout_at(deadline, answers.next()).await {
            let Ok(events) = answer else { continue };
            answered = true;
            for event in &events {
                if let Ok(Some(_)) = self.decode(event, true).await {
                    deadline = deadline.min(Instant::now() + STRAGGLERS);
                }
            }
        }
        drop(answers);
        if answered {
            let revision = self.newest(job.dispute);
            Ok(self.bus.send(&INPUTS, job.dispute, &Input::LookedUp { revision }).await?)
        } else if job.attempt < ATTEMPTS {
            Err(Failure::Retry("no relay answered".into()))
        } else {
            Ok(())
        }
    }

    /// Gives a take's answer its fiat code, if a relay supplies the order in time.
    pub(crate) async fn find_currency(&self, input: &mut Input) {
        let Some(order) = lock(&self.decoder).complete(input) else { return };
        let mut answers = self.ask_all(self.of_node(ORDER).identifier(order.to_string()));
        let deadline = Instant::now() + ORDER_WAIT;
        while let Ok(Some(answer)) = timeout_at(deadline, answers.next()).await {
            for event in answer.iter().flatten() {
                let _ = self.decode(event, true).await;
            }
            if lock(&self.decoder).complete(input).is_none() {
                return;
            }
        }
    }

    pub(crate) fn ask_all(
        &self,
        filter: Filter,
    ) -> FuturesUnordered<impl Future<Output = Result<Vec<Event>, RelayError>> + use<>> {
        let ask = |reader: Arc<Reader>| {
            let filter = filter.clone();
            async move { reader.page(filter).await }
        };
        self.progress.readers().into_iter().map(ask).collect()
    }
}
