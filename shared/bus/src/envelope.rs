//! A message on the wire: `{"v": 1, "dispute": "<uuid>", "body": …}`, with `traceparent` in a header.

use async_nats::HeaderMap;
use async_nats::header::NATS_MESSAGE_ID;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tracing::Span;
use tregua_domain::{DisputeId, Job};

use crate::subjects::{self, Notice, Queue};
use crate::{BusError, Failure};

/// Adding a field with a default keeps the version. Whatever raises it must still read the old, and
/// must keep `v` and `dispute`, by which an older worker tells it from garbage.
const VERSION: u32 = 1;

const TRACEPARENT: &str = "traceparent";

/// A message ready to publish, now or from the outbox.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outgoing {
    pub subject: String,
    /// JetStream drops a second message with the same id for two minutes.
    pub id: Option<String>,
    pub traceparent: String,
    pub payload: String,
}

/// A message as its handler gets it.
#[derive(Debug)]
pub struct Received<T> {
    pub dispute: DisputeId,
    pub body: T,
    /// From 1.
    pub attempt: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    v: u32,
    dispute: DisputeId,
    body: T,
}

/// What every version of the envelope has.
#[derive(Deserialize)]
struct Heading {
    v: u32,
    #[serde(rename = "dispute")]
    _dispute: DisputeId,
}

impl<T: Serialize> Queue<T> {
    pub fn message(&self, dispute: DisputeId, body: &T) -> Result<Outgoing, BusError> {
        Outgoing::new(self.route.subject, dispute, body)
    }
}

impl<T: Serialize> Notice<T> {
    pub fn message(&self, dispute: DisputeId, body: &T) -> Result<Outgoing, BusError> {
        Outgoing::new(self.subject, dispute, body)
    }
}

impl Outgoing {
    pub fn job(dispute: DisputeId, job: &Job) -> Result<Outgoing, BusError> {
        match job {
            Job::Take(job) => subjects::TAKE.message(dispute, job),
            Job::Send(job) => subjects::SEND.message(dispute, job),
            Job::Classify(turn) => subjects::CLASSIFY.message(dispute, turn),
            Job::Write(job) => subjects::WRITE.message(dispute, job),
            Job::LookUp(job) => subjects::LOOK_UP.message(dispute, job),
            Job::Watch(watch) => subjects::WATCH.message(dispute, watch),
        }
    }

    pub fn with_id(self, id: String) -> Outgoing {
        Outgoing { id: Some(id), ..self }
    }

    pub(crate) fn new(
        subject: &str,
        dispute: DisputeId,
        body: &impl Serialize,
    ) -> Result<Outgoing, BusError> {
        let payload = serde_json::to_string(&Envelope { v: VERSION, dispute, body })?;
        Ok(Outgoing {
            subject: subject.into(),
            id: None,
            traceparent: tregua_telemetry::traceparent(dispute),
            payload,
        })
    }

    pub(crate) fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if !self.traceparent.is_empty() {
            headers.insert(TRACEPARENT, self.traceparent.as_str());
        }
        if let Some(id) = &self.id {
            headers.insert(NATS_MESSAGE_ID, id.as_str());
        }
        headers
    }
}

impl<T: DeserializeOwned> Queue<T> {
    /// The body of a payload that was made for this queue.
    pub fn open(&self, payload: &str) -> Result<T, BusError> {
        Ok(Received::open(payload.as_bytes(), 1)?.body)
    }
}

impl<T: DeserializeOwned> Received<T> {
    pub(crate) fn open(payload: &[u8], attempt: u32) -> Result<Received<T>, BusError> {
        #[derive(Deserialize)]
        struct Versioned {
            v: u32,
        }
        match serde_json::from_slice(payload)? {
            Versioned { v: VERSION } => {}
            Versioned { v } => return Err(BusError::Version(v)),
        }
        let Envelope { dispute, body, .. } = serde_json::from_slice(payload)?;
        Ok(Received { dispute, body, attempt })
    }

    /// As [`Received::open`], but it tells a newer release's message from one that is damaged.
    pub(crate) fn open_queued(payload: &[u8], attempt: u32) -> Result<Received<T>, Failure> {
        Received::open(payload, attempt).map_err(|error| {
            let body = serde_json::from_slice::<Envelope<T>>(payload);
            // Serde has no error code for this. Its text is not passed on: it quotes the payload.
            let is_unknown = body.is_err_and(|it| it.to_string().starts_with("unknown variant"));
            match serde_json::from_slice(payload) {
                Ok(Heading { v, .. }) if v > VERSION => {
                    Failure::needs_newer(format_args!("the message has format version {v}"))
                }
                Ok(Heading { v: VERSION, .. }) if is_unknown => {
                    Failure::needs_newer("the message has a type or a value that is unknown here")
                }
                _ => error.into(),
            }
        })
    }
}

/// The dispute that a message is about, if even that much can be read.
pub(crate) fn dispute_of(payload: &[u8]) -> DisputeId {
    #[derive(Deserialize)]
    struct Addressed {
        dispute: DisputeId,
    }
    serde_json::from_slice(payload).map_or(DisputeId::NONE, |Addressed { dispute }| dispute)
}

/// The span in which `role` handles `message`, under the span that sent it.
pub(crate) fn span(role: &'static str, dispute: DisputeId, message: &async_nats::Message) -> Span {
    if dispute == DisputeId::NONE {
        return Span::none();
    }
    let parent = message.headers.as_ref().and_then(|headers| headers.get(TRACEPARENT));
    tregua_telemetry::dispute_span(
        role,
        short_name(&message.subject),
        dispute,
        parent.map(|value| value.as_str()),
    )
}

/// What spans and metrics call a subject: `classify` for `tregua.jobs.classify`.
pub(crate) fn short_name(subject: &str) -> &str {
    subject.rsplit('.').next().unwrap_or(subject)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use tregua_domain::{Input, RequestId};

    use super::*;

    #[test]
    fn only_a_higher_version_or_an_unknown_variant_needs_a_newer_release() {
        let dispute = r#""dispute":"6f1c2d3e-4a5b-4c6d-8e7f-0a1b2c3d4e5f""#;
        let event = "0".repeat(64);
        for (rest, is_newer) in [
            (r#""v":2,"cargo":[]"#, true),
            (r#""v":1,"body":{"type":"XYZZY"}"#, true),
            (
                &format!(
                    r#""v":1,"body":{{"type":"ended","event":"{event}","status":"XYZZY","at":1}}"#
                ),
                true,
            ),
            (r#""v":0,"body":{"type":"XYZZY"}"#, false),
            (r#""v":1,"body":{"type":"XYZZY""#, false),
            (r#""v":1,"body":{"type":"tick"}"#, false),
            (r#""v":1,"body":{"type":"tick","catching_up":"unknown variant"}"#, false),
        ] {
            let payload = format!("{{{dispute},{rest}}}");
            let failure = Received::<Input>::open_queued(payload.as_bytes(), 1).unwrap_err();
            assert_eq!(failure.is_for_newer(), is_newer, "{rest}");
            assert!(!failure.to_string().contains("XYZZY"), "{failure}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_message_reads_back_and_the_error_for_a_damaged_one_quotes_nothing(
            text in "(?s:.){0,12}", at: Index, cut in 0..4usize, junk: [u8; 2],
        ) {
            let dispute: DisputeId = "6f1c2d3e-4a5b-4c6d-8e7f-0a1b2c3d4e5f".parse().unwrap();
            let input = Input::TakeImpossible { request: RequestId(7), reason: format!("XYZZY{text}") };
            let mut payload = subjects::INPUTS.message(dispute, &input).unwrap().payload.into_bytes();
            let read = Received::<Input>::open(&payload, 1).unwrap();
            prop_assert_eq!((read.dispute, read.body, dispute_of(&payload)), (dispute, input, dispute));

            let at = at.index(payload.len());
            payload.splice(at..payload.len().min(at + cut), junk);
            match Received::<Input>::open(&payload, 1) {
                Ok(read) => prop_assert_eq!(read.dispute, dispute_of(&payload)),
                Err(error) => prop_assert!(!error.is_transient() && !error.to_string().contains("XYZZY")),
            }
        }
    }
}
