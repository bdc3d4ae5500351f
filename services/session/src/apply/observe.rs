//! What a committed step tells the logs, the dispute's trace and the metrics.

use std::time::Duration;

use tracing::{debug, error, info, warn};
use tregua_domain::audit::Audit;
use tregua_domain::case::Message;
use tregua_domain::{Case, DisputeId, Holder, Input, Lifecycle, Time};
use tregua_telemetry::{begin_trace, discard_span, metrics, rename_span};

/// What must be noted before the step, which consumes the case and the input.
pub(super) struct Before {
    input: &'static str,
    has_root: bool,
    /// A timer, or an input to an ended dispute. These recur, so they get a span only if they had
    /// an effect.
    is_routine: bool,
    messages: usize,
}

/// What there is to tell of a step, once it is committed.
pub(super) struct Report {
    before: Before,
    dispute: DisputeId,
    at: Time,
    audit: Vec<Audit>,
    holder: Option<Holder>,
    first_contact: Option<Duration>,
    is_traced: bool,
}

impl Before {
    pub(super) fn of(case: &Case, input: &Input, is_just_imported: bool) -> Before {
        Before {
            input: input.name(),
            has_root: case.is_known() && !is_history(case) && !is_just_imported,
            is_routine: case.lifecycle == Lifecycle::Resolved
                || matches!(input, Input::Tick { .. }),
            messages: case.transcript.len(),
        }
    }

    pub(super) fn after(self, case: &Case, audit: Vec<Audit>, has_jobs: bool) -> Report {
        let is_idle = !has_jobs && audit.iter().all(|entry| matches!(entry, Audit::Ignored { .. }));
        let has_ended = case.lifecycle == Lifecycle::Resolved;
        let is_noise = is_idle && self.is_routine && (self.has_root || has_ended);
        Report {
            dispute: case.id,
            at: case.clock,
            audit,
            holder: case.holder,
            first_contact: self.first_contact(case),
            is_traced: !is_history(case) && !is_noise,
            before: self,
        }
    }

    /// How long it took, if this step recorded the session's first message to a party.
    fn first_contact(&self, case: &Case) -> Option<Duration> {
        let session = case.session.as_ref()?;
        let is_contact = |message: &Message| message.is_ours() && message.session == session.number;
        let first = case.transcript.iter().position(is_contact)?;
        (first >= self.messages).then(|| case.clock.since(case.initiated_at))
    }
}

impl Report {
    pub(super) fn audit(&self) -> impl Iterator<Item = (Time, &Audit)> {
        self.audit.iter().map(|entry| (self.at, entry))
    }

    /// Call it in the step's span.
    pub(super) fn publish(self) {
        self.audit.iter().for_each(log);
        self.audit.iter().for_each(|entry| count(self.holder, entry));
        self.first_contact.into_iter().for_each(metrics::first_contact);
        if !self.is_traced {
            return discard_span();
        }
        if !self.before.has_root {
            begin_trace("session", self.dispute);
        }
        let moved = self.audit.iter().rev().find_map(|entry| match entry {
            Audit::Transition { to, .. } => Some(to),
            _ => None,
        });
        if let Some(state) = moved {
            rename_span(format_args!("{} → {state}", self.before.input));
        }
    }
}

/// Whether the dispute had ended when we first saw it. A node may have thousands of these, and they
/// get no trace.
fn is_history(case: &Case) -> bool {
    case.lifecycle == Lifecycle::Resolved && !case.alerted && case.holder.is_none()
}

fn count(holder: Option<Holder>, entry: &Audit) {
    match *entry {
        Audit::Detected { status } if !status.is_ended() => metrics::dispute_opened(),
        Audit::Reopened => metrics::dispute_opened(),
        Audit::Invited { .. } => metrics::invited(),
        Audit::HandedOff { reason } => metrics::handed_off(reason),
        Audit::Resolved { status } => metrics::dispute_resolved(status, holder),
        _ => {}
    }
}

/// Each of these is also an event on the step's span, whatever the log level.
fn log(entry: &Audit) {
    match entry {
        Audit::Detected { status } if status.is_ended() => {}
        Audit::Detected { status } => info!(%status, "dispute seen"),
        Audit::Taken { by } => info!(%by, "dispute taken"),
        Audit::Invited { path } => info!(%path, "invited to settle it"),
        Audit::HandedOff { reason } => info!(%reason, "handed off"),
        Audit::Resolved { status } => info!(%status, "dispute resolved"),
        Audit::Erased => info!("messages and files deleted"),
        Audit::TakeFailed { because } => warn!(because, "the take failed"),
        Audit::Abandoned => warn!("nobody took the dispute; no more reminders"),
        Audit::TransitionRefused { from, to } => {
            error!(%from, %to, "illegal transition refused; please report this");
        }
        Audit::Transition { from, to, .. } => debug!(%from, %to, "session moved"),
        Audit::Ignored { input, because } => debug!(input, because, "input ignored"),
        Audit::PartyWrote { party, .. } => debug!(%party, "a party wrote"),
        Audit::Decided { decision, .. } => debug!(?decision, "decided"),
        Audit::Said { party, lines, .. } => debug!(%party, ?lines, "message queued"),
        Audit::Told { subject, .. } => debug!(subject, "notice queued"),
        Audit::Silent { party, because } => debug!(%party, because, "no reply"),
        Audit::TimedOut { party } => debug!(%party, "a party stayed silent"),
        other => debug!("{}", other.kind().replace('_', " ")),
    }
}
