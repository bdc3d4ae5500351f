//! Noticing that the database's clock has gone back. Whatever was due at a time that it showed
//! before would otherwise wait until it shows that time again.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tregua_domain::Time;
use tregua_domain::time::spoken;

use crate::apply::Cases;

const POLL: Duration = Duration::from_secs(1);

/// The latest time of a commit since the last look. It reveals a jump that was over between two.
#[derive(Default)]
pub(crate) struct LatestCommit(AtomicI64);

impl LatestCommit {
    pub(crate) fn note(&self, at: Time) {
        self.0.fetch_max(at.millis(), Relaxed);
    }

    fn take(&self) -> Time {
        Time::from_millis(self.0.swap(0, Relaxed))
    }
}

pub(crate) async fn run(cases: &Cases, stop: &CancellationToken) {
    let watching = async {
        loop {
            let latest = cases.latest_commit.take();
            match cases.store.follow_the_clock(latest).await {
                Ok(None) => {}
                Ok(Some(by)) => {
                    tracing::warn!(by = %spoken(by), "the database's clock has gone back");
                    cases.alarm.ring_within(Duration::ZERO);
                }
                Err(error) => {
                    tracing::debug!(%error, "cannot read the database's clock");
                    cases.latest_commit.note(latest);
                }
            }
            tokio::time::sleep(POLL).await;
        }
    };
    stop.run_until_cancelled(watching).await;
}
