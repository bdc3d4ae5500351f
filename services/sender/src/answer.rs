//! The answer to a solver's command. It belongs to no case and may hold a login link, so it is
//! stored nowhere: this replica seals it once, and offers it to the relays until one accepts it.

use std::sync::Arc;
use std::time::Duration;

use nostr_sdk::prelude::Event;
use tokio::time::{sleep, timeout};
use tregua_bus::subjects::AnswerJob;
use tregua_bus::{Failure, Outcome};
use tregua_mostro::direct_message;

use crate::Sender;
use crate::publish::Attempt;
use crate::send::give_up;

pub(crate) const ANSWERS_IN_FLIGHT: usize = 64;

/// For a relay to connect, and again for it to accept. Session waits only 5 s for our reply.
const BRIEF_WAIT: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_secs(2);
const GIVE_UP_AFTER: Duration = Duration::from_mins(5);

impl Sender {
    /// After a failure nothing has been published, so session may ask again.
    pub(crate) async fn answer(self: Arc<Self>, job: AnswerJob) -> Outcome {
        let slot = self.answers.clone().try_acquire_owned();
        let slot = slot.map_err(|_| Failure::Retry("too many answers are waiting".into()))?;
        let connected = timeout(BRIEF_WAIT, self.pool.connected()).await;
        connected.map_err(|_| Failure::Retry("the sender has no relay".into()))?;
        let event = direct_message(&self.keys, job.to, job.dispute, &job.text, None);
        let (event, sender) = (event.map_err(give_up)?, self.clone());
        let publishing = self.background.spawn(async move {
            if timeout(GIVE_UP_AFTER, sender.insist(event)).await.is_err() {
                tracing::warn!(solver = %job.to, "no relay accepted the answer to a command");
            }
            drop(slot);
        });
        let _ = timeout(BRIEF_WAIT, publishing).await;
        Ok(())
    }

    async fn insist(&self, event: Event) {
        loop {
            self.pace.turn().await.spend();
            if self.publish(event.clone(), None).await == Attempt::Accepted {
                return;
            }
            sleep(RETRY).await;
        }
    }
}
