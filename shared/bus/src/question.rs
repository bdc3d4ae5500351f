//! Request and reply.

use std::time::{Duration, Instant};

use async_nats::Request;
use futures::{StreamExt, TryFutureExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use tregua_domain::DisputeId;
use tregua_domain::timings::ASK_TIMEOUT;

use crate::subjects::Question;
use crate::{Bus, BusError, Failure, Outgoing, Received, envelope};

/// How many questions one replica considers at once.
const CONCURRENCY: usize = 64;

/// A question that has waited this long for its turn is refused. Working off a backlog whose
/// askers have given up would only make their next questions late too.
const LONGEST_WAIT_FOR_A_SLOT: Duration = Duration::from_secs(2);

impl Bus {
    pub async fn ask<Q: Serialize, A: DeserializeOwned>(
        &self,
        question: &Question<Q, A>,
        dispute: DisputeId,
        body: &Q,
    ) -> Result<A, BusError> {
        let message = Outgoing::new(question.subject, dispute, body)?;
        let request = Request::new().headers(message.headers()).payload(message.payload.into());
        let asked = Instant::now();
        let reply = self.client.send_request(question.subject, request);
        let reply = tokio::time::timeout(ASK_TIMEOUT, reply).await;
        let reply =
            reply.map_err(|_| BusError::unavailable(question.subject, "request timed out"))?;
        let reply = reply.map_err(|cause| BusError::unavailable(question.subject, cause))?;
        // A process that was paused finds the answer waiting, before it sees the time-out.
        if asked.elapsed() > ASK_TIMEOUT {
            return Err(BusError::unavailable(question.subject, "the answer is too old"));
        }
        let answer: Result<A, String> = Received::open(&reply.payload, 1)?.body;
        answer.map_err(|cause| BusError::unavailable(question.subject, cause))
    }

    /// Answers `question`, as one of a group of replicas, until `stop`.
    pub async fn answer<Q, A, F>(
        &self,
        question: &Question<Q, A>,
        stop: &CancellationToken,
        handler: impl Fn(Received<Q>) -> F,
    ) -> Result<(), BusError>
    where
        Q: DeserializeOwned,
        A: Serialize,
        F: Future<Output = Result<A, Failure>>,
    {
        let requests = self.client.queue_subscribe(question.subject, question.role.into()).await;
        let requests = requests.map_err(|cause| BusError::unavailable(question.subject, cause))?;
        let (handler, slots) = (&handler, &Semaphore::new(CONCURRENCY));
        let answer = |request: async_nats::Message| async move {
            let dispute = envelope::dispute_of(&request.payload);
            let answer = async {
                let slot = tokio::time::timeout(LONGEST_WAIT_FOR_A_SLOT, slots.acquire()).await;
                let _slot = slot.map_err(|_| Failure::Retry("too many questions".into()))?;
                handler(Received::open(&request.payload, 1)?).await
            };
            let answer = answer.inspect_err(|failure| tregua_telemetry::fail_span(failure));
            let answer = answer.instrument(envelope::span(question.role, dispute, &request)).await;
            let answer = answer.map_err(|failure| failure.to_string());
            // The asker chooses where the reply goes, and must not reach a queue with our rights.
            let inbox = request.reply.filter(|subject| subject.starts_with("_INBOX."));
            // If the reply is lost, the asker times out and asks again.
            if let (Some(inbox), Ok(reply)) =
                (inbox, Outgoing::new(question.subject, dispute, &answer))
            {
                let _ = self.client.publish(inbox, reply.payload.into()).await;
            }
        };
        requests.take_until(stop.cancelled()).for_each_concurrent(None, answer).await;
        Ok(())
    }
}
