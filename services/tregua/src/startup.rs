//! Waiting at the start for a server that is not up yet.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;
use tregua_bus::BusError;
use tregua_store::StoreError;

const RETRY: Duration = Duration::from_secs(1);

/// A step that takes longer than this is reported as a wait.
const LONG: Duration = Duration::from_secs(20);

/// What the process is waiting for. It is empty until the first wait.
#[derive(Clone, Default)]
pub(crate) struct Waiting(pub(crate) watch::Sender<String>);

impl Waiting {
    fn say(&self, cause: String) {
        if self.0.send_replace(cause.clone()) != cause {
            tracing::warn!("waiting: {cause}");
        }
    }

    /// Says `what` if `step` takes long.
    pub(crate) async fn during<T>(&self, what: &str, step: impl Future<Output = T>) -> T {
        let mut step = std::pin::pin!(step);
        if let Ok(done) = tokio::time::timeout(LONG, &mut step).await {
            return done;
        }
        self.say(what.into());
        step.await
    }
}

/// Repeats `attempt` for as long as it fails on an outage. With no `waiting` it tries once.
pub(crate) async fn when_up<T>(
    waiting: Option<&Waiting>,
    mut attempt: impl AsyncFnMut() -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    loop {
        match (attempt().await, waiting) {
            (Err(error), Some(waiting)) if is_outage(&error) => waiting.say(error.to_string()),
            (outcome, _) => return outcome,
        }
        sleep(RETRY).await;
    }
}

fn is_outage(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(BusError::is_outage)
        || error.downcast_ref().is_some_and(StoreError::is_outage)
}
