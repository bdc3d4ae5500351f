//! The clock has gone back, so the case holds times that lie in the future.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::stored::{Case, Session};
use crate::values::{CLOCK_SLACK, HEARD_AFTER_CLOSE, LOST_CLOCK, Time};

const TICK: Duration = Duration::from_millis(1);

impl Case {
    /// The time of a step at `now`. No two steps share an instant, so arrival times give the
    /// transcript a strict order.
    pub(super) fn next_instant(&self, now: Time) -> Time {
        now.max(self.clock + TICK)
    }

    /// If the clock has gone back to `now`, brings the case back with it. What is dated later
    /// than that counts as just past, in its order, and each deadline keeps the wait that it had left.
    pub(super) fn follow_the_clock(&mut self, now: Time) {
        self.clock_reached = self.clock_reached.filter(|&at| at >= now).map(|at| at + TICK);
        let lead = self.clock.since(now);
        if lead <= CLOCK_SLACK || now + LOST_CLOCK < self.opened_at {
            return;
        }
        self.clock_reached = self.clock_reached.max(Some(self.clock + TICK));

        let Times { moments, deadlines } = self.times();
        let in_order: BTreeSet<Time> = moments.iter().map(|at| **at).collect();
        let in_order = Vec::from_iter(in_order);
        for at in moments {
            let from_the_end = in_order.len() - in_order.partition_point(|it| it < at);
            *at = (now - TICK * u32::try_from(from_the_end).unwrap_or(u32::MAX)).min(*at);
        }
        for at in deadlines {
            *at = (*at - lead).max(now).min(*at);
        }
        // It is so far off that it was most likely set before the jump, and must not be cut short.
        if let Some(Session { heard_until: Some(until), .. }) = &mut self.session {
            *until = (now + HEARD_AFTER_CLOSE).min(*until);
        }
    }

    /// The times that were read from our clock. Those of the node, the parties and the senders
    /// are not among them.
    fn times(&mut self) -> Times<'_> {
        let (mut moments, mut deadlines) = (vec![&mut self.clock, &mut self.seen_at], Vec::new());
        moments.extend(self.resolved_at.iter_mut().chain(&mut self.erased_at));
        moments.extend(&mut self.proof.untold_since);
        moments.extend(self.transcript.iter_mut().map(|message| &mut message.at));
        moments.extend(self.writing.briefs.iter_mut().map(|brief| &mut brief.at));
        deadlines.extend(&mut self.chase_at);
        for draft in &mut self.writing.drafts {
            deadlines.extend([&mut draft.retry_at, &mut draft.deadline]);
        }
        for delivery in self.deliveries.iter_mut().chain(&mut self.withdrawn) {
            moments.push(&mut delivery.queued_at);
            moments.extend(&mut delivery.attempted_at);
            deadlines.extend(delivery.retry_at.iter_mut().chain(&mut delivery.under_way_until));
        }
        if let Some(session) = &mut self.session {
            moments.push(&mut session.started_at);
            moments.extend(&mut session.held_since);
            moments.extend(session.invitation.as_mut().map(|it| &mut it.at));
            moments.extend(session.handoff.as_mut().map(|it| &mut it.at));
            deadlines.extend(&mut session.take.deadline);
            deadlines.extend(session.turn.as_mut().map(|it| &mut it.retry_at));
            if let Some(outage) = &mut session.outage {
                moments.push(&mut outage.since);
                deadlines.push(&mut outage.check_at);
            }
            if let Some(gap) = &mut session.gap {
                moments.push(&mut gap.at);
                deadlines.push(&mut gap.next_look);
            }
            for side in [&mut session.sides.buyer, &mut session.sides.seller] {
                moments.extend(side.awaited.as_mut().map(|it| &mut it.since));
                moments.extend(side.confirms_after.iter_mut().chain(&mut side.status_at));
                moments.extend(&mut side.answers.proof_wanted_at);
            }
        }
        Times { moments, deadlines }
    }
}

struct Times<'a> {
    /// When something happened.
    moments: Vec<&'a mut Time>,
    /// When something is due.
    deadlines: Vec<&'a mut Time>,
}
