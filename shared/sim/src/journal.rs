//! An append-only list that can be waited on.

use std::time::Duration;

use tokio::sync::watch;

use crate::{Error, Result};

pub(crate) struct Journal<T>(watch::Sender<Vec<T>>);

impl<T> Default for Journal<T> {
    fn default() -> Self {
        Self(watch::Sender::default())
    }
}

impl<T: Clone> Journal<T> {
    pub(crate) fn push(&self, entry: T) {
        self.0.send_modify(|entries| entries.push(entry));
    }

    /// The entries after the first `seen`.
    pub(crate) fn since(&self, seen: usize) -> Vec<T> {
        self.0.borrow().get(seen..).unwrap_or_default().to_vec()
    }

    /// The first entry, past or future, that is `wanted`. Each entry is tested once.
    pub(crate) async fn find(
        &self,
        awaited: &str,
        patience: Duration,
        mut wanted: impl FnMut(&T) -> bool,
    ) -> Result<T> {
        let mut seen = 0;
        self.poll(awaited, patience, || {
            let fresh = self.since(seen);
            seen += fresh.len();
            fresh.into_iter().find(&mut wanted)
        })
        .await
    }

    /// Runs `check` now and after each push, until it yields.
    pub(crate) async fn poll<R>(
        &self,
        awaited: &str,
        patience: Duration,
        check: impl FnMut() -> Option<R>,
    ) -> Result<R> {
        poll_on_change(self.0.subscribe(), awaited, patience, check).await
    }
}

/// Runs `check` now and after each change, until it yields.
pub(crate) async fn poll_on_change<T, R>(
    mut changes: watch::Receiver<T>,
    awaited: &str,
    patience: Duration,
    mut check: impl FnMut() -> Option<R>,
) -> Result<R> {
    let search = async {
        loop {
            if let Some(found) = check() {
                return Some(found);
            }
            changes.changed().await.ok()?;
        }
    };
    let found = tokio::time::timeout(patience, search).await.ok().flatten();
    found.ok_or_else(|| Error::Timeout { awaited: awaited.to_owned(), waited: patience })
}
