//! The node's queue of "dispute opened" notices, which all its disputes share.
//!
//! News of a take skips the queue, so a quick take reaches a trader before the notice does.

use std::time::Duration;

use mostro_core::prelude::Message;
use nostr_sdk::prelude::PublicKey;
use tokio::sync::{mpsc, watch};

use super::wire::Voice;
use crate::Result;

/// The time between notices in `mostrod` 0.20.2.
pub const NOTICE_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub(super) struct Notices {
    queue: mpsc::UnboundedSender<Notice>,
    interval: watch::Sender<Duration>,
}

pub(super) struct Notice {
    pub(super) voice: Voice,
    pub(super) recipient: PublicKey,
    pub(super) message: Message,
}

impl Notices {
    pub(super) fn start() -> Self {
        let (queue, waiting) = mpsc::unbounded_channel();
        let interval = watch::Sender::new(NOTICE_INTERVAL);
        tokio::spawn(drain(waiting, interval.subscribe()));
        Self { queue, interval }
    }

    pub(super) fn set_interval(&self, interval: Duration) {
        self.interval.send_replace(interval);
    }

    pub(super) fn push(&self, notice: Notice) -> Result<()> {
        if self.interval.borrow().is_zero() {
            return notice.send();
        }
        // This fails only while the runtime shuts down.
        let _ = self.queue.send(notice);
        Ok(())
    }
}

impl Notice {
    pub(super) fn send(&self) -> Result<()> {
        self.voice.tell(self.recipient, &self.message)
    }
}

/// Returns once the node has gone.
async fn drain(
    mut waiting: mpsc::UnboundedReceiver<Notice>,
    mut interval: watch::Receiver<Duration>,
) {
    while let Some(notice) = waiting.recv().await {
        // A new interval starts the wait again.
        loop {
            let wait = *interval.borrow_and_update();
            match tokio::time::timeout(wait, interval.changed()).await {
                Ok(Ok(())) => {}
                Ok(Err(_)) => return,
                Err(_) => break,
            }
        }
        if let Err(error) = notice.send() {
            tracing::error!(%error, "the simulated node could not send a notice");
        }
    }
}
