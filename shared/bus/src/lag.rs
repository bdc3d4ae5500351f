//! How far behind the workers are.

use async_nats::jetstream::consumer::PullConsumer;

use crate::envelope::short_name;
use crate::subjects::{QUEUES, Route};
use crate::{Bus, BusError};

impl Bus {
    /// Each queue's name, and how many of its messages are waiting or being worked on.
    pub async fn lags(&self) -> Result<Vec<(&'static str, i64)>, BusError> {
        let lag = |route: Route| async move {
            let consumer = self.jetstream.get_consumer_from_stream(route.role, route.stream).await;
            let consumer: PullConsumer =
                consumer.map_err(|cause| BusError::unavailable(route.subject, cause))?;
            let info = consumer.cached_info();
            let lag = info.num_pending + info.num_ack_pending as u64;
            Ok((short_name(route.subject), lag.cast_signed()))
        };
        futures::future::try_join_all(QUEUES.map(lag)).await
    }
}
