//! Passing session a message that its worker cannot handle, to be parked or kept as a dead letter.
//!
//! Session may later put the message back on its queue, with session's own rights. NATS does not say
//! who sent a letter, so each role hands in its jobs on a subject that only it may use.

use async_nats::Message;

use crate::subjects::{DeadLetter, Route, UNHANDLED, UNHANDLED_BY, Unhandled, queues_of};
use crate::{Bus, BusError, Failure, Outcome, envelope};

/// Room for the headers of a letter.
const HEADERS: usize = 1024;

impl DeadLetter {
    /// Whether it names a queue that `role` works.
    pub fn is_work_of(&self, role: &str) -> bool {
        queues_of(role).iter().any(|route| route.subject == self.subject)
    }
}

impl Bus {
    pub(crate) async fn pass_to_session(
        &self,
        route: Route,
        message: &Message,
        cause: Failure,
    ) -> Outcome {
        let dispute = envelope::dispute_of(&message.payload);
        let unhandled = self.letter(route, message, &cause)?;
        if let Some((_, question)) = UNHANDLED_BY.iter().find(|(role, _)| *role == route.role) {
            match self.ask(question, dispute, &unhandled).await {
                Ok(()) => return Ok(()),
                // It stays on its queue, where a newer worker can find it too.
                Err(error) if unhandled.needs_newer => {
                    return Err(Failure::Retry(error.to_string()));
                }
                // Session is away or of 0.1.0, or the NATS users are.
                Err(error) => tracing::warn!(%error, "this dead letter cannot be retried later"),
            }
        }
        Ok(self.send(&UNHANDLED, dispute, &unhandled).await?)
    }

    /// One that NATS could not carry is cut, and so is never parked.
    fn letter(
        &self,
        route: Route,
        message: &Message,
        cause: &Failure,
    ) -> Result<Unhandled, BusError> {
        let payload = String::from_utf8_lossy(&message.payload).into_owned().into();
        let letter =
            DeadLetter { subject: route.subject.into(), cause: cause.to_string(), payload };
        let mut unhandled = Unhandled { letter, needs_newer: cause.is_for_newer() };
        let limit = self.client.max_payload();
        if serde_json::to_string(&unhandled)?.len() + HEADERS > limit {
            unhandled.letter.payload = unhandled.letter.payload.cut(limit / 8);
            unhandled.letter.cause.push_str(" (too large to keep whole)");
            unhandled.needs_newer = false;
        }
        Ok(unhandled)
    }
}
