//! The steps of one case that go into one commit.

use std::time::Duration;

use tregua_bus::{BusError, Outgoing};
use tregua_domain::alert::Alert;
use tregua_domain::{Case, DisputeId, Input, Inquiry, Lifecycle, Permit, Revision, Status, Time};
use tregua_store::{Change, InboxKey, Loaded, NewerCase, Version};
use tregua_telemetry::discard_span;

use super::observe::{Before, Report};
use super::{Cases, Waiting};

/// How soon to look again at a timer that waits for a backlog.
const HELD_TIMER: Duration = Duration::from_millis(500);

/// What became of an input.
#[derive(Clone)]
pub(super) enum Verdict {
    Applied(Permit),
    /// Ingest must be asked first, for a read that began after this moment.
    Inquire(Inquiry, Option<Time>),
    /// A turn's result that must be offered again, once ingest has caught up.
    Early,
    /// It cannot share a commit with the inputs before it.
    Deferred,
    /// Another replica committed first.
    Conflict,
    /// It is left to a replica of the release that stored the case.
    Newer(NewerCase),
}

pub(super) struct Steps<'a> {
    inputs: &'a [Waiting],
    /// One for each input that was not deferred. It has no report if it left nothing to store.
    taken: Vec<(Option<Report>, Verdict)>,
    case: Case,
    from: Version,
    now: Time,
    stored_messages: usize,
    inbox: Vec<InboxKey>,
    jobs: Vec<Outgoing>,
    pub(super) alerts: Vec<Alert>,
    wake_at: Option<Time>,
}

impl<'a> Steps<'a> {
    /// Applies as many of one case's `inputs` as may share a commit.
    pub(super) fn take(
        Loaded { mut case, version: from, seen, now }: Loaded,
        inputs: &'a [Waiting],
        cases: &Cases,
    ) -> Result<Steps<'a>, BusError> {
        let rules = &*cases.rules();
        let mut stored_messages = case.transcript.len();
        let (mut taken, mut inbox, mut jobs) = (Vec::new(), Vec::new(), Vec::new());
        let (mut alerts, mut earliest_wake) = (Vec::new(), now);
        for waiting @ Waiting { dispute, input, span, .. } in inputs {
            let (keys, is_in) =
                (waiting.inbox_keys(), |key| seen.contains(&key) || inbox.contains(&key));
            if keys.iter().copied().any(is_in) {
                taken.push((None, Verdict::Applied(Permit::Cancelled)));
                continue;
            }
            let inquiry = tregua_domain::inquiry(&case, input, now).or_else(|| {
                let fires_all = matches!(input, Input::Tick { catching_up: false });
                fires_all.then(|| tregua_domain::tick_inquiry(&case, now, rules))?
            });
            if let Some(inquiry) = inquiry {
                let after = tregua_domain::reread_after(&case, input, now, rules);
                // Another timer may have come due since ingest was asked.
                if waiting.report.as_ref().is_none_or(|report| report.after < after) {
                    taken.push((None, Verdict::Inquire(inquiry, after)));
                    continue;
                }
            }
            let mut context = waiting.context;
            if let Some(report) = &waiting.report {
                context.behind = !report.is_complete || !waiting.heard().all(is_in);
                context.escrow = report.escrow;
            }
            let is_first = taken.iter().all(|(report, _)| Option::is_none(report));
            let stands_alone = stands_alone(&case, input);
            if stands_alone && !is_first {
                break;
            }

            let _in_its_span = span.enter();
            // The step that detects a dispute leaves the two times equal.
            let is_just_imported = is_first && from == Version::FIRST && case.seen_at != case.clock;
            let (before, last_step) = (Before::of(&case, input, is_just_imported), case.clock);
            context.burst_ends_at = cases.notices.burst_ends_at(input, now);
            let effects;
            (case, effects) = tregua_domain::step_with(case, input.clone(), now, rules, context);
            if !case.is_known() || case.clock == last_step {
                taken.push((None, Verdict::Applied(Permit::Cancelled)));
                continue;
            }
            if case.clock < last_step {
                // The clock has gone back, and the messages' times with it.
                stored_messages = 0;
            }
            inbox.extend(keys);
            alerts.extend(effects.alerts);
            for job in &effects.jobs {
                // A job that the core issues again comes from a later version, so JetStream sees
                // a new id.
                let id = format!("{dispute}/{from}/{}", jobs.len());
                jobs.push(Outgoing::job(*dispute, job)?.with_id(id));
            }
            if matches!(input, Input::Tick { catching_up: true }) {
                earliest_wake = now + HELD_TIMER;
            }
            let report = before.after(&case, effects.audit, !effects.jobs.is_empty());
            let turn = case.live_session().and_then(|session| session.turn);
            let verdict = match input {
                Input::TurnRead(result) if turn.is_some_and(|turn| turn.id == result.turn) => {
                    Verdict::Early
                }
                _ => Verdict::Applied(effects.permit),
            };
            taken.push((Some(report), verdict));
            if stands_alone {
                break;
            }
        }
        let wake_at = tregua_domain::wake_at(&case, rules).map(|at| at.max(earliest_wake));
        Ok(Steps { inputs, taken, case, from, now, stored_messages, inbox, jobs, alerts, wake_at })
    }

    /// `None` if there is nothing to store.
    pub(super) fn change(&self) -> Option<Change<'_, Outgoing>> {
        self.has_changed().then(|| Change {
            case: &self.case,
            from: self.from,
            inbox: &self.inbox,
            new_messages: self.case.transcript.get(self.stored_messages..).unwrap_or_default(),
            audit: self
                .taken
                .iter()
                .flat_map(|(report, _)| report)
                .flat_map(Report::audit)
                .collect(),
            outbox: &self.jobs,
            wake_at: self.wake_at,
        })
    }

    /// Sets the steps' effects going, if their case is among the `saved`.
    pub(super) fn conclude(self, saved: &[DisputeId], cases: &Cases) -> Vec<Verdict> {
        if self.has_changed() {
            if !saved.contains(&self.case.id) {
                return vec![Verdict::Conflict; self.inputs.len()];
            }
            cases.latest_commit.note(self.now);
            self.wake_at.inspect(|at| cases.alarm.ring_within(at.since(self.now)));
            if self.case.lifecycle == Lifecycle::New && !self.case.alerted {
                cases.found_lapsed.notify_one();
            }
            let mut new_messages = self.case.transcript.iter().skip(self.stored_messages);
            if new_messages.any(|message| !message.references().is_empty()) {
                cases.has_unhashed.notify_one();
            }
        }
        cases.outbox.hand_over(self.jobs);
        let mut taken = self.taken.into_iter();
        let verdict = |waiting: &Waiting| match taken.next() {
            Some((Some(report), verdict)) => {
                waiting.span.in_scope(|| report.publish());
                verdict
            }
            Some((None, verdict @ Verdict::Inquire(..))) => verdict,
            Some((None, verdict)) => {
                waiting.span.in_scope(discard_span);
                verdict
            }
            None => Verdict::Deferred,
        };
        self.inputs.iter().map(verdict).collect()
    }

    fn has_changed(&self) -> bool {
        self.taken.iter().any(|(report, _)| report.is_some())
    }
}

/// Whether the input may begin, reopen or erase the case. PostgreSQL checks a commit's lifecycle and
/// files its evidence by the case at its end, so it must see the case on both sides of such a step.
fn stands_alone(case: &Case, input: &Input) -> bool {
    !case.is_known()
        || matches!(
            input,
            Input::Revision(Revision { status: Status::Initiated, .. })
                | Input::LookedUp { .. }
                | Input::Expired
        )
}
