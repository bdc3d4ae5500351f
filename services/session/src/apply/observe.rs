//! What a committed step tells the logs, the dispute's trace and the metrics.

use tracing::{debug, error, info, warn};
use tregua_domain::audit::Audit;
use tregua_domain::case::Message;
use tregua_domain::{Case, Effects, Input, Lifecycle};
use tregua_store::{Loaded, Version};
use tregua_telemetry::{begin_trace, discard_span, metrics, rename_span};

/// What must be noted before the step, which consumes the case and the input.
pub(crate) struct Before {
    input: &'static str,
    has_root: bool,
    /// Such steps come again and again, and are worth a span only if something came of them.
    is_routine: bool,
    messages: usize,
}

impl Before {
    pub(crate) fn of(Loaded { case, version, .. }: &Loaded, input: &Input) -> Before {
        // The step that detects a dispute leaves the two times equal.
        let is_just_imported = *version == Version::FIRST && case.seen_at != case.clock;
        Before {
            input: input.name(),
            has_root: case.is_known() && !is_history(case) && !is_just_imported,
            is_routine: case.lifecycle == Lifecycle::Resolved
                || matches!(input, Input::Tick { .. }),
            messages: case.transcript.len(),
        }
    }

    pub(crate) fn report(self, case: &Case, effects: &Effects) {
        effects.audit.iter().for_each(log);
        effects.audit.iter().for_each(|entry| count(case, entry));
        self.time_first_contact(case);

        let is_idle = effects.jobs.is_empty()
            && effects.audit.iter().all(|entry| matches!(entry, Audit::Ignored { .. }));
        let has_ended = case.lifecycle == Lifecycle::Resolved;
        if is_history(case) || (is_idle && self.is_routine && (self.has_root || has_ended)) {
            return discard_span();
        }
        if !self.has_root {
            begin_trace("session", case.id);
        }
        let moved = effects.audit.iter().rev().find_map(|entry| match entry {
            Audit::Transition { to, .. } => Some(to),
            _ => None,
        });
        if let Some(state) = moved {
            rename_span(format_args!("{} → {state}", self.input));
        }
    }

    fn time_first_contact(&self, case: &Case) {
        let Some(session) = &case.session else { return };
        let is_contact = |message: &Message| message.is_ours() && message.session == session.number;
        if case.transcript.iter().position(is_contact).is_some_and(|first| first >= self.messages) {
            metrics::first_contact(case.clock.since(case.initiated_at));
        }
    }
}

/// It had ended when it was first seen. A node may have thousands of these.
fn is_history(case: &Case) -> bool {
    case.lifecycle == Lifecycle::Resolved && !case.alerted && case.holder.is_none()
}

fn count(case: &Case, entry: &Audit) {
    match *entry {
        Audit::Detected { status } if !status.is_ended() => metrics::dispute_opened(),
        Audit::Reopened => metrics::dispute_opened(),
        Audit::Invited { .. } => metrics::invited(),
        Audit::HandedOff { reason } => metrics::handed_off(reason),
        Audit::Resolved { status } => metrics::dispute_resolved(status, case.holder),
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
