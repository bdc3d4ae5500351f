//! The streams and consumers. Any role makes what is missing, so a wiped server needs no set-up.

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

pub(crate) async fn ensure_all(jetstream: &Context) -> Result<(), BusError> {
    for route in QUEUES {
        consumer(jetstream, route).await?;
    }
    let notices = Config {
        name: "TREGUA_NOTICES".into(),
        subjects: vec![NOTICES.into()],
        storage: StorageType::Memory,
        max_messages: 100,
        max_bytes: 1 << 20,
        ..Config::default()
    };
    stream(jetstream, notices).await.map(drop)
}

pub(crate) async fn consumer(jetstream: &Context, route: Route) -> Result<PullConsumer, BusError> {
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
    let consumer =
        stream(jetstream, queue).await?.get_or_create_consumer(route.role, workers).await;
    consumer
        .map_err(|cause| BusError::Stream { stream: route.stream.into(), cause: cause.to_string() })
}

async fn stream(jetstream: &Context, config: Config) -> Result<Stream, BusError> {
    let stream = config.name.clone();
    jetstream
        .get_or_create_stream(config)
        .await
        .map_err(|cause| BusError::Stream { stream, cause: cause.to_string() })
}
