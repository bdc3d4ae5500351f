//! The streams and consumers. Whoever may makes what is missing, so a wiped server needs no set-up.

use std::time::Duration;

use async_nats::jetstream::Context;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::{Config, DiscardPolicy, RetentionPolicy, StorageType, Stream};

use crate::BusError;
use crate::subjects::{NOTICES, QUEUES, Route};

/// How long a silent worker keeps a message. A live one reports progress well within it.
pub(crate) const ACK_WAIT: Duration = Duration::from_secs(15);

/// A full queue refuses new messages, and its publishers wait.
const QUEUE_BYTES: i64 = 128 << 20;

/// Creates the streams and consumers that are missing.
#[derive(Clone, Copy)]
pub(crate) struct StreamProvisioner {
    /// For new streams. One that exists is left as the operator has it.
    pub(crate) replicas: usize,
}

pub(crate) async fn consumer(jetstream: &Context, route: Route) -> Result<PullConsumer, BusError> {
    jetstream.get_consumer_from_stream(route.role, route.stream).await.map_err(|cause| {
        let cause = format!("{cause}; the session role makes a queue that is missing");
        BusError::unavailable(route.subject, cause)
    })
}

impl StreamProvisioner {
    pub(crate) async fn ensure_all(self, jetstream: &Context) -> Result<(), BusError> {
        for route in QUEUES {
            self.queue(jetstream, route).await?;
        }
        let notices = Config {
            name: "TREGUA_NOTICES".into(),
            subjects: vec![NOTICES.into()],
            storage: StorageType::Memory,
            max_messages: 100,
            max_bytes: 1 << 20,
            ..Config::default()
        };
        self.stream(jetstream, notices).await.map(drop)
    }

    async fn queue(self, jetstream: &Context, route: Route) -> Result<(), BusError> {
        let queue = Config {
            name: route.stream.into(),
            subjects: vec![route.subject.into()],
            retention: RetentionPolicy::WorkQueue,
            discard: DiscardPolicy::New,
            max_bytes: QUEUE_BYTES,
            ..Config::default()
        };
        let workers = pull::Config {
            durable_name: Some(route.role.into()),
            ack_wait: ACK_WAIT,
            // At a finite limit JetStream strands the message in silence; the worker loop gives up itself.
            max_deliver: -1,
            max_ack_pending: 10_000,
            ..pull::Config::default()
        };
        let stream = self.stream(jetstream, queue).await?;
        stream.get_or_create_consumer(route.role, workers).await.map(drop).map_err(|cause| {
            BusError::Stream { stream: route.stream.into(), cause: cause.to_string() }
        })
    }

    async fn stream(self, jetstream: &Context, config: Config) -> Result<Stream, BusError> {
        let stream = config.name.clone();
        jetstream
            .get_or_create_stream(Config { num_replicas: self.replicas, ..config })
            .await
            .map_err(|cause| BusError::Stream { stream, cause: cause.to_string() })
    }
}
