//! One input, applied: load, step, commit if nobody else has, else start again.

mod observe;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tracing::Instrument;
use tregua_bus::{BusError, Failure, Outgoing, crash_point};
use tregua_domain::{DisputeId, Input, Job, Permit, Rules};
use tregua_store::{Change, InboxKey, Saved, Store, Version};
use tregua_telemetry::{discard_span, dispute_span, metrics, rename_span};

use self::observe::Before;
use crate::alarm::Alarm;
use crate::failure;
use crate::outbox::Outbox;

/// Each conflict means that another replica made progress, so this many is a very busy case.
const MAX_CONFLICTS: u32 = 16;

/// How soon to look again at a timer that waits for a backlog.
const HELD_TIMER: Duration = Duration::from_millis(500);

pub(crate) struct Cases {
    pub(crate) store: Store,
    pub(crate) alarm: Alarm,
    rules: Arc<Rules>,
    outbox: Outbox,
    /// They spare this replica conflicts with itself. Correctness rests on the version alone.
    locks: [Mutex<()>; 256],
    hasher: RandomState,
}

impl Cases {
    pub(crate) fn new(store: Store, rules: Arc<Rules>, outbox: Outbox) -> Cases {
        let locks = std::array::from_fn(|_| Mutex::new(()));
        Cases { store, alarm: Alarm::new(), rules, outbox, locks, hasher: RandomState::new() }
    }

    pub(crate) async fn apply(&self, dispute: DisputeId, input: Input) -> Result<Permit, Failure> {
        // Feedback travels under no dispute, so the bus has made no span for it.
        if matches!(input, Input::Feedback(_)) {
            let span = dispute_span("session", input.name(), dispute, None);
            return self.until_committed(dispute, input).instrument(span).await;
        }
        self.until_committed(dispute, input).await
    }

    async fn until_committed(&self, dispute: DisputeId, input: Input) -> Result<Permit, Failure> {
        rename_span(input.name());
        let _one_at_a_time =
            self.locks[usize::from(self.hasher.hash_one(dispute).to_le_bytes()[0])].lock().await;
        for _ in 0..MAX_CONFLICTS {
            if let Some(permit) = self.attempt(dispute, input.clone()).await? {
                return Ok(permit);
            }
            metrics::version_conflict();
            tracing::debug!(input = input.name(), "version conflict; stepping again");
        }
        Err(Failure::Retry("the case keeps changing under this step".into()))
    }

    /// `None` if another replica committed first.
    async fn attempt(&self, dispute: DisputeId, input: Input) -> Result<Option<Permit>, Failure> {
        // Replayed feedback must not be filed again under a later brief.
        let scope = if matches!(input, Input::Feedback(_)) { DisputeId::NONE } else { dispute };
        let inbox = input.event().map(|event| InboxKey(scope, event));
        let loaded = self.store.load(dispute, inbox).await.map_err(failure)?;
        if loaded.is_duplicate {
            discard_span();
            return Ok(Some(Permit::Cancelled));
        }

        let before = Before::of(&loaded, &input);
        let (stored, held) =
            (loaded.case.transcript.len(), input == Input::Tick { catching_up: true });
        let last_step = loaded.case.clock;
        let (case, effects) = tregua_domain::step(loaded.case, input, loaded.now, &self.rules);
        if !case.is_known() || case.clock == last_step {
            discard_span();
            return Ok(Some(Permit::Cancelled));
        }
        let earliest = if held { loaded.now + HELD_TIMER } else { loaded.now };
        let wake_at = tregua_domain::wake_at(&case, &self.rules).map(|at| at.max(earliest));
        let jobs = messages(dispute, loaded.version, &effects.jobs)?;
        let new_messages = case.transcript.get(stored..).unwrap_or_default();
        let change = Change {
            case: &case,
            from: loaded.version,
            inbox,
            new_messages,
            audit: &effects.audit,
            outbox: &jobs,
            wake_at,
        };
        crash_point("before-commit");
        if self.store.save(change).await.map_err(failure)? == Saved::Stale {
            return Ok(None);
        }

        crash_point("after-commit");
        before.report(&case, &effects);
        self.outbox.hand_over(jobs);
        if let Some(at) = wake_at {
            self.alarm.ring_within(at.since(loaded.now));
        }
        Ok(Some(effects.permit))
    }
}

/// A job that the core issues again comes from a later step, so JetStream sees a new id.
fn messages(dispute: DisputeId, step: Version, jobs: &[Job]) -> Result<Vec<Outgoing>, BusError> {
    let message = |(index, job)| {
        Ok(Outgoing::job(dispute, job)?.with_id(format!("{dispute}/{step}/{index}")))
    };
    jobs.iter().enumerate().map(message).collect()
}
