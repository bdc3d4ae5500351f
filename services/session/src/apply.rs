//! Inputs, applied: load, step, commit if nobody else has, else start again.
//!
//! The inputs that arrive during one commit share the next. So a lone input waits for nothing, and
//! under load a read and a flush serve many.

mod isolate;
mod observe;
mod steps;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::{Mutex, Notify, mpsc, oneshot, watch};
use tracing::Span;
use tregua_bus::{Bus, Failure, crash_point};
use tregua_domain::{Context, DisputeId, Input, Inquiry, Permit, Rules, Time};
use tregua_store::{InboxKey, Store, StoreError, Wanted};
use tregua_telemetry::{dispute_span, metrics, rename_span};

use self::isolate::BackedOff;
use self::steps::{Steps, Verdict};
use crate::alarm::Alarm;
use crate::clock::LatestCommit;
use crate::context::{NoticeQueue, Report, inquire};
use crate::failure;
use crate::outbox::Outbox;
use crate::stuck::{self, PASSING_FAULT, StuckCases};

/// The most inputs in one commit.
const BATCH: usize = 128;

/// Each conflict means that another replica made progress, so this many is a very busy case.
const MAX_CONFLICTS: u32 = 16;

pub(crate) struct Cases {
    pub(crate) bus: Bus,
    pub(crate) store: Store,
    pub(crate) alarm: Alarm,
    pub(crate) latest_commit: LatestCommit,
    /// Signals that a dispute was recorded as lapsed.
    pub(crate) found_lapsed: Notify,
    /// Signals that a file or a typed reference was stored.
    pub(crate) has_unhashed: Notify,
    /// Signals that a file may be ready for a reader.
    pub(crate) has_unread: Notify,
    notices: NoticeQueue,
    pub(crate) rules: watch::Sender<Arc<Rules>>,
    /// Held while a batch is stepped and stored.
    committing: Mutex<()>,
    backed_off: BackedOff,
    pub(crate) stuck: StuckCases,
    outbox: Outbox,
    /// Each caller waits for its answer, and the callers are bounded.
    queue: mpsc::UnboundedSender<Waiting>,
}

/// An input, and the caller who waits for its commit.
pub(crate) struct Waiting {
    dispute: DisputeId,
    input: Input,
    span: Span,
    conflicts: u32,
    /// What the caller has found out.
    context: Context,
    /// Ingest's answer, once the core has asked for one.
    report: Option<Report>,
    reply: oneshot::Sender<Result<Reply, Failure>>,
}

enum Reply {
    Applied(Permit),
    /// The input comes back, to be offered again with ingest's answer.
    Inquire(Inquiry, Option<Time>, Box<Input>),
}

/// Why nothing of a batch was committed.
enum Failed {
    /// PostgreSQL answers, and one case may be the cause. If so, its solvers hear after `patience`.
    OnACase {
        cause: String,
        patience: Duration,
    },
    Otherwise(Failure),
}

impl From<StoreError> for Failed {
    fn from(error: StoreError) -> Failed {
        let cause = error.to_string();
        match error {
            StoreError::Unreadable(_) => Failed::OnACase { cause, patience: Duration::ZERO },
            _ if error.is_failed_statement() => Failed::OnACase { cause, patience: PASSING_FAULT },
            _ => Failed::Otherwise(failure(error)),
        }
    }
}

impl From<Failed> for Failure {
    fn from(failed: Failed) -> Failure {
        match failed {
            Failed::OnACase { cause, .. } => Failure::Retry(cause),
            Failed::Otherwise(failure) => failure,
        }
    }
}

impl Cases {
    /// Nothing is applied unless [`Cases::commit_all`] runs with the receiver.
    pub(crate) fn new(
        bus: Bus,
        store: Store,
        rules: Arc<Rules>,
        outbox: Outbox,
    ) -> (Cases, mpsc::UnboundedReceiver<Waiting>) {
        let (queue, queued) = mpsc::unbounded_channel();
        let (alarm, found_lapsed, notices) = (Alarm::new(), Notify::new(), NoticeQueue::default());
        let (has_unhashed, has_unread) = (Notify::new(), Notify::new());
        let (rules, committing) = (watch::Sender::new(rules), Mutex::default());
        (
            Cases {
                bus,
                store,
                alarm,
                latest_commit: LatestCommit::default(),
                found_lapsed,
                has_unhashed,
                has_unread,
                notices,
                rules,
                committing,
                backed_off: BackedOff::default(),
                stuck: StuckCases::default(),
                outbox,
                queue,
            },
            queued,
        )
    }

    pub(crate) fn rules(&self) -> Arc<Rules> {
        self.rules.borrow().clone()
    }

    /// Returns once no step under the old rules can still be stored.
    pub(crate) async fn adopt(&self, rules: Arc<Rules>) {
        let _between_commits = self.committing.lock().await;
        self.rules.send_replace(rules);
    }

    /// Returns once the input's step is committed.
    pub(crate) async fn apply(&self, dispute: DisputeId, input: Input) -> Result<Permit, Failure> {
        self.apply_with(dispute, input, Context::default()).await
    }

    pub(crate) async fn apply_with(
        &self,
        dispute: DisputeId,
        input: Input,
        context: Context,
    ) -> Result<Permit, Failure> {
        let span = match input {
            // These come under no dispute, so the bus has made no span for them.
            Input::Feedback(_) | Input::Desk(_) => {
                dispute_span("session", input.name(), dispute, None)
            }
            _ => Span::current(),
        };
        span.in_scope(|| rename_span(input.name()));
        // Any other input that fails for good becomes a dead letter, of which its case is told.
        let is_last_resort = matches!(input, Input::Tick { .. } | Input::DeadLettered);
        let (mut input, mut report) = (input, None);
        loop {
            let (reply, answer) = oneshot::channel();
            let span = span.clone();
            let _ = self.queue.send(Waiting {
                dispute,
                input,
                span,
                conflicts: 0,
                context,
                report,
                reply,
            });
            let answer = answer.await.map_err(|_| Failure::Retry("session is stopping".into()))?;
            if is_last_resort && let Err(Failure::GiveUp(cause)) = &answer {
                stuck::mark(self, dispute, cause, Duration::ZERO).await;
            }
            match answer? {
                Reply::Applied(permit) => return Ok(permit),
                // Here, and not in the commit, so that no other input waits for ingest.
                Reply::Inquire(inquiry, after, again) => {
                    (input, report) =
                        (*again, Some(inquire(&self.bus, dispute, inquiry, after).await));
                }
            }
        }
    }

    /// Commits one batch after another, for as long as it is polled.
    pub(crate) async fn commit_all(&self, mut queued: mpsc::UnboundedReceiver<Waiting>) {
        let mut batch = Vec::new();
        while !batch.is_empty() || queued.recv_many(&mut batch, BATCH).await > 0 {
            let room = BATCH - batch.len();
            batch.extend(std::iter::from_fn(|| queued.try_recv().ok()).take(room));
            let _committing = self.committing.lock().await;
            batch = self.commit(batch).await;
        }
    }

    /// Returns the inputs that need another round.
    async fn commit(&self, batch: Vec<Waiting>) -> Vec<Waiting> {
        let mut batch = self.admit(batch).await;
        if batch.is_empty() {
            return batch;
        }
        batch.sort_by_key(|waiting| (waiting.dispute, precedence(&waiting.input)));
        match self.attempt(&batch).await {
            Err(Failed::OnACase { cause, .. }) => self.isolate(batch, cause).await,
            verdicts => self.settle(batch, verdicts.map_err(Failure::from)).await,
        }
    }

    /// Answers the callers whose inputs are settled, and returns the rest.
    async fn settle(
        &self,
        batch: Vec<Waiting>,
        verdicts: Result<Vec<Verdict>, Failure>,
    ) -> Vec<Waiting> {
        if batch.len() == 1 || !matches!(verdicts, Err(Failure::GiveUp(_))) {
            return answer(batch, verdicts);
        }
        // One input is at fault, and must fail alone.
        let mut again = Vec::new();
        for waiting in batch {
            let alone = vec![waiting];
            let verdicts = self.attempt(&alone).await;
            again.extend(answer(alone, verdicts.map_err(Failure::from)));
        }
        again
    }

    /// A verdict for each input, in order.
    async fn attempt(&self, batch: &[Waiting]) -> Result<Vec<Verdict>, Failed> {
        let attempt = AssertUnwindSafe(self.load_step_and_save(batch)).catch_unwind().await;
        attempt
            .unwrap_or_else(|_| Err(Failed::Otherwise(Failure::GiveUp("the step panicked".into()))))
    }

    async fn load_step_and_save(&self, batch: &[Waiting]) -> Result<Vec<Verdict>, Failed> {
        let by_dispute = || batch.chunk_by(|one, next| one.dispute == next.dispute);
        let wanted = |inputs: &[Waiting]| Wanted {
            id: inputs[0].dispute,
            keys: inputs
                .iter()
                .flat_map(|it| it.inbox_keys().into_iter().chain(it.heard()))
                .collect(),
        };
        let wanted: Vec<_> = by_dispute().map(wanted).collect();
        let loaded = self.store.load_each(&wanted).await?;
        let mut stepped = Vec::new();
        for (loaded, inputs) in loaded.into_iter().zip(by_dispute()) {
            stepped.push(match loaded {
                Ok(loaded) => {
                    Ok(Steps::take(loaded, inputs, self)
                        .map_err(|it| Failed::Otherwise(it.into()))?)
                }
                Err(newer) => Err(vec![Verdict::Newer(newer); inputs.len()]),
            });
        }

        let changes: Vec<_> = stepped.iter().flatten().filter_map(Steps::change).collect();
        let mut saved = Vec::new();
        if !changes.is_empty() {
            crash_point("before-commit");
            let alerts: Vec<_> = stepped.iter().flatten().flat_map(|it| &it.alerts).collect();
            saved = self.store.save_all_with_alerts(&changes, &alerts).await?;
            crash_point("after-commit");
        }
        let verdicts = stepped.into_iter().flat_map(|steps| match steps {
            Ok(steps) => steps.conclude(&saved, self),
            Err(verdicts) => verdicts,
        });
        Ok(verdicts.collect())
    }
}

impl Waiting {
    /// The input is applied only if the inbox has none of these, and it adds them all.
    fn inbox_keys(&self) -> Vec<InboxKey> {
        match &self.input {
            Input::Lapsed { disputes } => {
                disputes.iter().map(|it| InboxKey::lapsed(it.id)).collect()
            }
            Input::Feedback(feedback) => vec![InboxKey(DisputeId::NONE, feedback.event)],
            input => Vec::from_iter(input.event().map(|event| InboxKey(self.dispute, event))),
        }
    }

    /// The parties' messages that ingest has seen.
    fn heard(&self) -> impl Iterator<Item = InboxKey> {
        let messages = self.report.iter().flat_map(|report| &report.messages);
        messages.map(|&event| InboxKey(self.dispute, event))
    }
}

/// The order of one dispute's inputs in a commit: events first, then timers and turns, then
/// requests for a permit. For example, a takeover must be applied before a message to a party is
/// permitted.
fn precedence(input: &Input) -> u8 {
    match input {
        Input::Sealed { .. } | Input::TakeReady { .. } => 2,
        Input::Tick { .. } | Input::TurnRead(_) => 1,
        _ => 0,
    }
}

/// Gives each input its verdict, and returns those that need another round.
fn answer(batch: Vec<Waiting>, verdicts: Result<Vec<Verdict>, Failure>) -> Vec<Waiting> {
    let verdicts = match verdicts {
        Ok(verdicts) => verdicts,
        Err(failure) => {
            batch.into_iter().for_each(|waiting| drop(waiting.reply.send(Err(failure.clone()))));
            return Vec::new();
        }
    };
    let mut again = Vec::new();
    for (mut waiting, verdict) in batch.into_iter().zip(verdicts) {
        match verdict {
            Verdict::Applied(permit) => drop(waiting.reply.send(Ok(Reply::Applied(permit)))),
            Verdict::Inquire(inquiry, after) => {
                drop(waiting.reply.send(Ok(Reply::Inquire(inquiry, after, waiting.input.into()))))
            }
            Verdict::Early => {
                let early =
                    Failure::Retry("ingest has not caught up on the parties' channels".into());
                let _ = waiting.reply.send(Err(early));
            }
            Verdict::Newer(case) => drop(waiting.reply.send(Err(Failure::needs_newer(case)))),
            Verdict::Deferred => again.push(waiting),
            Verdict::Conflict => {
                metrics::version_conflict();
                let input = waiting.input.name();
                waiting
                    .span
                    .in_scope(|| tracing::debug!(input, "version conflict; stepping again"));
                waiting.conflicts += 1;
                if waiting.conflicts < MAX_CONFLICTS {
                    again.push(waiting);
                } else {
                    let busy = Failure::Retry("the case keeps changing under this step".into());
                    let _ = waiting.reply.send(Err(busy));
                }
            }
        }
    }
    again
}
