//! Keeping a dispute whose case cannot be read or stored, as when its row is locked, out of the way of
//! the others.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;
use tregua_bus::Failure;
use tregua_domain::DisputeId;

use super::{Cases, Failed, Waiting, answer};
use crate::stuck::{self, LOCKED, PASSING_FAULT};

/// How long such a dispute's inputs are refused without trying them.
const BACK_OFF: Duration = Duration::from_secs(5);

/// The disputes that are backed off, each until when.
#[derive(Default)]
pub(super) struct BackedOff(Mutex<HashMap<DisputeId, Instant>>);

impl BackedOff {
    fn all(&self) -> MutexGuard<'_, HashMap<DisputeId, Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cases {
    pub(crate) fn is_backed_off(&self, dispute: DisputeId) -> bool {
        self.backed_off.all().contains_key(&dispute)
    }

    /// Refuses the inputs of the disputes that are backed off, and returns the rest. A back-off ends
    /// only once the row is free, so that no commit waits for the same lock twice.
    pub(super) async fn admit(&self, batch: Vec<Waiting>) -> Vec<Waiting> {
        let is_over = |_: &DisputeId, until: &mut Instant| *until <= Instant::now();
        let over: Vec<_> = self.backed_off.all().extract_if(is_over).map(|(id, _)| id).collect();
        if !over.is_empty() {
            self.back_off_the_locked(&over).await;
        }
        let (refused, admitted) = batch.into_iter().partition(|it| self.is_backed_off(it.dispute));
        answer(refused, Err(Failure::Retry("the case is stuck".into())));
        admitted
    }

    /// Finds the disputes on which the commit of `batch` failed. Returns the inputs for another round.
    pub(super) async fn isolate(&self, mut batch: Vec<Waiting>, cause: String) -> Vec<Waiting> {
        if self.store.check_writes().await.is_err() {
            return answer(batch, Err(Failure::Retry(cause)));
        }
        let disputes: Vec<_> = batch.iter().map(|waiting| waiting.dispute).collect();
        if self.back_off_the_locked(&disputes).await {
            return batch;
        }
        let mut again = Vec::new();
        while let Some(dispute) = batch.first().map(|waiting| waiting.dispute) {
            let own: Vec<_> = batch.extract_if(.., |waiting| waiting.dispute == dispute).collect();
            match self.attempt(&own).await {
                Err(Failed::OnACase { cause, patience }) => {
                    self.back_off(dispute, &cause, patience).await;
                    again.extend(own);
                }
                verdicts => again.extend(self.settle(own, verdicts.map_err(Failure::from)).await),
            }
        }
        again
    }

    /// Returns whether there were any.
    async fn back_off_the_locked(&self, disputes: &[DisputeId]) -> bool {
        let locked = self.store.locked(disputes).await.unwrap_or_default();
        for &dispute in &locked {
            self.back_off(dispute, LOCKED, PASSING_FAULT).await;
        }
        !locked.is_empty()
    }

    async fn back_off(&self, dispute: DisputeId, cause: &str, patience: Duration) {
        self.backed_off.all().insert(dispute, Instant::now() + BACK_OFF);
        stuck::mark(self, dispute, cause, patience).await;
    }
}
