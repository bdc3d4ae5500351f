//! Nobody is taken to be silent until the relays have just shown their channel. A socket can die
//! without a word, as when the machine sleeps, and an answer may be waiting behind it.

use super::Step;
use super::context::Inquiry;
use super::timers::{self, Timer};
use crate::stored::{Case, Outage};
use crate::values::{FIRST_RECHECK, LAST_CHANCE, LONGEST_RECHECK, Reason, Rules, Time};

/// What the caller must ask ingest before it applies a tick at `now`, if anything.
pub fn tick_inquiry(case: &Case, now: Time, rules: &Rules) -> Option<Inquiry> {
    needs_the_relays(case, case.next_instant(now), rules).then_some(Inquiry::Reread)
}

/// When the last of the timers that wait for the relays came due.
pub(super) fn waiting_since(case: &Case, now: Time, rules: &Rules) -> Option<Time> {
    let outage = case.live_session().and_then(|session| session.outage);
    last_due(case, timers::without_an_outage(case, rules), now).or(outage.map(|it| it.since))
}

fn needs_the_relays(case: &Case, now: Time, rules: &Rules) -> bool {
    case.order().is_some() && last_due(case, timers::all(case, rules), now).is_some()
}

/// Of the timers that tell a party or a solver what the parties have not done.
fn last_due(case: &Case, timers: Vec<(Time, Timer)>, now: Time) -> Option<Time> {
    let rests_on_the_parties = |timer| match timer {
        Timer::Silence(_) | Timer::HandOff(_) | Timer::Recheck => true,
        Timer::GiveUp(id) => {
            case.deliveries.iter().any(|it| it.id == id && it.to.party().is_some())
        }
        _ => false,
    };
    let due = timers.into_iter().filter(|&(at, timer)| at <= now && rests_on_the_parties(timer));
    due.map(|(at, _)| at).max()
}

impl Step<'_> {
    /// Begins, prolongs or ends an outage, by the answer to [`tick_inquiry`].
    pub(super) fn check_the_relays(&mut self) {
        if !needs_the_relays(&self.case, self.now, self.rules) {
            return;
        }
        if self.context.behind { self.note_outage() } else { self.end_outage() }
    }

    pub(super) fn note_outage(&mut self) {
        let now = self.now;
        let Ok(session) = self.live() else { return };
        let since = session.outage.map_or(now, |outage| outage.since);
        let check_at = now + (now.since(since) / 4).clamp(FIRST_RECHECK, LONGEST_RECHECK);
        session.outage = Some(Outage { since, check_at });
    }

    pub(super) fn end_outage(&mut self) {
        self.case.session.iter_mut().for_each(|session| session.outage = None);
    }
}

/// A live session's timers during an outage. Those that rest on silence give way to one handoff,
/// which says that the relays stayed away. The escrow's end cannot wait that long.
pub(super) fn hold(timers: &mut Vec<(Time, Timer)>, outage: Outage, rules: &Rules) {
    let patience_ends = outage.since + rules.delivery_timeout;
    for (at, timer) in timers.iter_mut() {
        match timer {
            Timer::HandOff(Reason::EscrowExpiring) => {
                *at = patience_ends.min(outage.since + LAST_CHANCE).max(*at);
            }
            Timer::Silence(_) | Timer::HandOff(_) => {
                (*at, *timer) = (patience_ends.max(*at), Timer::HandOff(Reason::DeliveryFailed));
            }
            _ => {}
        }
    }
    timers.push((outage.check_at, Timer::Recheck));
}
