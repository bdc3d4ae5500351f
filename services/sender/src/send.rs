//! A message to a party, a solver or an observer.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use nostr_sdk::prelude::Event;
use tokio::time::{Instant, sleep, timeout};
use tregua_bus::subjects::{INPUTS, PERMIT};
use tregua_bus::{Failure, Outcome, Received, crash_point};
use tregua_domain::timings::RATE_LIMIT_WAIT;
use tregua_domain::{DisputeId, Input, Permit, Recipient, Seal, SendJob, Time};
use tregua_mostro::{Channel, SealError, dated, direct_message};

use crate::Sender;
use crate::publish::Attempt;

/// How long a job waits for a relay to connect.
const CONNECT_WAIT: Duration = Duration::from_secs(2);

/// Each chat message must be dated a second after the one before. It waits this long for the clock
/// to get there, and is otherwise dated in the future.
/// The wait can be long, if a replica whose clock is ahead of ours dated the message before.
const CLOCK_WAIT: Duration = Duration::from_secs(10);

impl Sender {
    pub(crate) async fn send(self: Arc<Self>, job: Received<SendJob>) -> Outcome {
        let Received { dispute, body: job, .. } = job;
        tregua_telemetry::rename_span(match job.to {
            Recipient::Party { party, .. } => format!("send to {party}"),
            Recipient::Solver { .. } => "send to solver".into(),
            Recipient::Observer { .. } => "send to observer".into(),
        });
        let (delivery, began) = (job.delivery, Instant::now());
        let attempt = loop {
            if timeout(CONNECT_WAIT, self.pool.connected()).await.is_err() {
                break Attempt::Failed;
            }
            wait_for_the_clock(&job).await;
            let turn = self.pace.turn().await;
            let slot = self.window.enter().await;
            let offered = self.seal(dispute, &job).await.map_err(give_up)?;
            let seal = Seal { json: offered.as_json(), created_at: dated(&offered) };
            let permit = self.bus.ask(&PERMIT, dispute, &Input::Sealed { delivery, seal }).await?;
            let Permit::Publish(seal) = permit else { return Ok(()) };
            crash_point("after-seal");
            turn.spend();
            let event = Event::from_json(&seal.json)
                .map_err(|_| Failure::GiveUp("the stored event is not valid JSON".into()))?;
            match self.publish(event, Some(slot)).await {
                Attempt::RateLimited if began.elapsed() < RATE_LIMIT_WAIT => {}
                attempt => break attempt,
            }
        };
        crash_point("after-relay-publish");
        if attempt != Attempt::Accepted {
            tregua_telemetry::fail_span("no relay accepted the message");
            return Ok(self.bus.send(&INPUTS, dispute, &Input::Undelivered { delivery }).await?);
        }
        if let (Some(push), Recipient::Party { key, .. }) = (&self.push, job.to) {
            self.background.spawn(push.wake(key));
        }
        Ok(self.bus.send(&INPUTS, dispute, &Input::Delivered { delivery }).await?)
    }

    async fn seal(&self, dispute: DisputeId, job: &SendJob) -> Result<Event, SealError> {
        match job.to {
            Recipient::Party { key, .. } => {
                Channel::derive(&self.keys, key)?.seal(&self.keys, &job.text, job.after).await
            }
            Recipient::Solver { key } | Recipient::Observer { key } => {
                direct_message(&self.keys, key, dispute, &job.text, job.after)
            }
        }
    }
}

/// A party's client sorts by the date of the note inside the event, which is always now.
async fn wait_for_the_clock(job: &SendJob) {
    let (Recipient::Party { .. }, Some(after)) = (job.to, job.after) else { return };
    let wait = Time::from_secs(after.secs() + 1).since(SystemTime::now().into());
    if !wait.is_zero() && wait <= CLOCK_WAIT {
        sleep(wait).await;
    }
}

pub(crate) fn give_up(error: SealError) -> Failure {
    Failure::GiveUp(error.to_string())
}
