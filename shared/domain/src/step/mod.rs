//! Layer 5: the transition function. Each kind of input has its own file.

mod alerts;
mod answers;
mod clock;
mod context;
mod dead_letter;
mod delivery;
mod desk;
mod drafts;
mod ending;
mod feedback;
mod former_solvers;
mod handoff;
mod identity;
mod inquiry;
mod invitation;
mod outage;
mod outgoing;
mod party;
mod proof;
mod recovery;
mod reply;
mod retention;
mod revision;
mod solvers;
mod take;
mod timers;
mod turn;

use std::time::Duration;

pub use self::context::{Context, Inquiry};
pub use self::inquiry::{inquiry, reread_after};
pub use self::outage::tick_inquiry;
pub use self::timers::wake_at;
use crate::stored::{Audit, Case, Delivery, Effects, Input, Job, Session};
use crate::values::{
    MAX_REMEMBERED, MOST_JITTER, Party, PerParty, Rules, SessionState, Time, jitter,
};
use crate::wording::notice::Notice;

/// Applies one input to a case. It is pure and total: a late or odd input changes nothing, and is
/// noted in the audit trail with the reason.
///
/// A flood is not even noted. The case's clock then stands still, and there is nothing to store.
pub fn step(case: Case, input: Input, now: Time, rules: &Rules) -> (Case, Effects) {
    step_with(case, input, now, rules, Context::default())
}

/// [`step`], at a moment that may not be an ordinary one.
pub fn step_with(
    mut case: Case,
    input: Input,
    now: Time,
    rules: &Rules,
    context: Context,
) -> (Case, Effects) {
    if matches!(&input, Input::PartyWrote(message) if party::leaves_no_trace(&case, message)) {
        return (case, Effects::default());
    }
    case.resolved_at = case.resolution();
    case.follow_the_clock(now);
    let now = case.next_instant(now);
    let watched = case.watch().trade_keys;
    let mut step = Step {
        case,
        now,
        rules,
        context,
        effects: Effects::default(),
        spoken_to: PerParty::default(),
    };
    step.case.clock = now;
    step.readdress();

    let name = input.name();
    if let Err(Ignored(because)) = step.apply(input) {
        step.note(Audit::Ignored { input: name.into(), because: because.into() });
    }
    step.discard_stale_drafts();
    step.leave_pending_state();
    step.dispatch();
    step.forget_the_oldest();
    let watch = step.case.watch();
    if watch.trade_keys != watched {
        step.effects.jobs.insert(0, Job::Watch(watch));
    }
    (step.case, step.effects)
}

struct Step<'a> {
    case: Case,
    now: Time,
    rules: &'a Rules,
    context: Context,
    effects: Effects,
    /// Whether this step has queued a message to the party.
    spoken_to: PerParty<bool>,
}

/// Why an input changed nothing.
struct Ignored(&'static str);

type Applied = Result<(), Ignored>;

impl Step<'_> {
    fn apply(&mut self, input: Input) -> Applied {
        match input {
            Input::Revision(revision) => self.revised(&revision),
            _ if !self.case.is_known() => Err(Ignored("no revision of this dispute has been seen")),
            Input::Ended { status, at, .. } => self.ended_by_parties(status, at),
            Input::TakeReady { request } => self.take_ready(request),
            Input::TakeAnswered { event, request, at, order } => {
                self.take_answered(event, request, at, *order)
            }
            Input::TakeRefused { request, reason, .. } => self.take_refused(request, reason),
            Input::TakeImpossible { request, reason } => self.take_impossible(request, reason),
            Input::LookedUp { revision } => self.looked_up(revision),
            Input::PartyWrote(message) => self.party_wrote(message),
            Input::Feedback(feedback) => self.feedback(&feedback),
            Input::TurnRead(result) => self.turn_read(result),
            Input::TurnFailed { turn } => self.turn_failed(turn),
            Input::Written(written) => self.written(written),
            Input::Sealed { delivery, seal } => self.sealed(delivery, seal),
            Input::Delivered { delivery } => self.delivered(delivery),
            Input::Undelivered { delivery } => self.undelivered(delivery),
            Input::Tick { catching_up } => self.tick(catching_up),
            Input::DeadLettered => self.dead_lettered(),
            Input::Expired => self.expired(),
            Input::FileSettled { message, outcome } => self.file_settled(message, outcome),
            Input::Proof(news) => self.proof_news(news),
            Input::Desk(input) => self.desk(input),
            Input::Identity(news) => self.identity_news(news),
            Input::Lapsed { disputes } => {
                self.tell(&Notice::Lapsed(disputes));
                Ok(())
            }
        }
    }

    fn note(&mut self, audit: Audit) {
        self.effects.audit.push(audit);
    }

    fn live(&mut self) -> Result<&mut Session, Ignored> {
        self.case
            .session
            .as_mut()
            .filter(|session| session.state.is_live())
            .ok_or(Ignored("no session is live"))
    }

    fn state(&self) -> Option<SessionState> {
        self.case.session.as_ref().map(|session| session.state)
    }

    /// When to try again after `wait`, with jitter that the case and the moment decide.
    fn retry_at(&self, wait: Duration) -> Time {
        let seed = self.case.id.0.as_u64_pair().1 ^ self.now.millis().cast_unsigned();
        self.now + jitter(wait, seed).max(wait.saturating_sub(MOST_JITTER))
    }

    /// The only place where a session's state changes.
    fn move_to(&mut self, to: SessionState) {
        let Some(session) = self.case.session.as_mut().filter(|session| session.state != to) else {
            return;
        };
        let from = session.state;
        if !from.can_become(to) {
            return self.note(Audit::TransitionRefused { from, to });
        }
        session.state = to;
        let session = session.number;
        self.note(Audit::Transition { session, from, to });
    }

    /// Only the newest entries of these lists can still matter.
    fn forget_the_oldest(&mut self) {
        fn trim<T>(list: &mut Vec<T>) {
            list.drain(..list.len().saturating_sub(MAX_REMEMBERED));
        }
        trim(&mut self.case.withdrawn);
        if let Some(Session { take, .. }) = &mut self.case.session {
            trim(&mut take.unanswered);
            trim(&mut take.answers);
            trim(&mut take.revisions);
        }
    }

    /// The two pending states last as long as the message that they wait for.
    fn leave_pending_state(&mut self) {
        let asking = Party::BOTH.iter().any(|&party| self.case.is_asking(party));
        let inviting = self.case.deliveries.iter().any(Delivery::invites);
        match self.state() {
            Some(SessionState::FollowUpPending) if !asking => {
                self.move_to(SessionState::AwaitingResponse)
            }
            Some(SessionState::SummaryPending) if !inviting => {
                self.move_to(SessionState::SummaryDelivered)
            }
            _ => {}
        }
    }
}
