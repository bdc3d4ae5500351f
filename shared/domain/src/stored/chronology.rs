//! The order in which messages were written, which is not the order in which relays deliver them.
//!
//! A party's messages go by their own dates. To place one among ours, we allow for the party's
//! clock: if a message dated 12:00:00 came live at 12:01:00, their clock is a minute slow.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::stored::{Author, Case, Message};
use crate::values::{Party, Time};

/// A date has whole seconds, so its message may have been written this much later.
const REST_OF_THE_SECOND: Duration = Duration::from_millis(999);

impl Case {
    /// The latest session's messages, in the order written.
    pub fn conversation(&self) -> Vec<&Message> {
        self.messages_of(self.latest_sessions())
    }

    /// The messages of every session, in the order written.
    pub fn history(&self) -> Vec<&Message> {
        let sessions = self.session.as_ref().map_or(0, |session| session.number);
        (1..=sessions).flat_map(|session| self.messages_of(session..=session)).collect()
    }

    /// What `party` wrote in the latest session, in the order written.
    pub fn written_by(&self, party: Party) -> impl DoubleEndedIterator<Item = &Message> {
        let mut theirs: Vec<_> = self.arrivals(party).collect();
        theirs.sort_by_key(|message| message.dated());
        theirs.into_iter()
    }

    /// The same, in order of arrival.
    pub(crate) fn arrivals(&self, party: Party) -> impl Iterator<Item = &Message> {
        let sessions = self.latest_sessions();
        self.transcript.iter().filter(move |message| {
            sessions.contains(&message.session) && message.party == party && !message.is_ours()
        })
    }

    /// What `party` wrote later than `moment`, which is on our clock.
    pub(crate) fn written_after(&self, party: Party, moment: Time) -> Vec<&Message> {
        let placed = placed(self.arrivals(party)).into_iter();
        placed.filter(|&(at, _)| at > moment).map(|(_, message)| message).collect()
    }

    /// The latest session, with any that it carries on. Numbers start at 1.
    fn latest_sessions(&self) -> RangeInclusive<u32> {
        self.session.as_ref().map_or(0..=0, |session| session.first_session()..=session.number)
    }

    fn messages_of(&self, sessions: RangeInclusive<u32>) -> Vec<&Message> {
        let all = || self.transcript.iter().filter(|message| sessions.contains(&message.session));
        let mut timed: Vec<_> = all().filter(|it| it.is_ours()).map(|it| (it.at, it)).collect();
        for party in Party::BOTH {
            let channel = || all().filter(move |message| message.party == party);
            let greeted_at = channel().filter(|it| it.is_ours()).map(|it| it.at).min();
            let mut theirs = placed(channel().filter(|message| !message.is_ours()));
            // However slow their clock, what came after the greeting is a reply to it.
            let mut earliest = Time::default();
            for (at, message) in &mut theirs {
                earliest = earliest.max(greeted_at.filter(|&it| it < message.at).unwrap_or(*at));
                *at = earliest.max(*at);
            }
            timed.extend(theirs);
        }
        timed.sort_by_key(|&(at, _)| at);
        timed.into_iter().map(|(_, message)| message).collect()
    }
}

/// Puts one party's `arrivals` in the order written, each with the latest moment on our clock at
/// which it can have been written.
fn placed<'a>(arrivals: impl Iterator<Item = &'a Message>) -> Vec<(Time, &'a Message)> {
    // How many seconds their clock is behind ours, as the messages so far show. One from a relay's
    // store may have lain there for long, so it can only show that the clock is ahead.
    let (mut live_lag, mut stored_lag) = (None::<i64>, None::<i64>);
    let mut placed = Vec::new();
    for message in arrivals {
        let lag = (message.at.millis() - message.dated().millis()).div_euclid(1000);
        let known = match (live_lag, stored_lag) {
            (Some(live), stored) => live.min(stored.unwrap_or(live)),
            (None, Some(stored)) => stored.min(0),
            (None, None) if message.is_backlog() => 0,
            (None, None) => lag,
        };
        let at = Time::from_millis(message.dated().millis() + known * 1000) + REST_OF_THE_SECOND;
        placed.push((at.min(message.at), message));
        let least = if message.is_backlog() { &mut stored_lag } else { &mut live_lag };
        *least = Some(least.map_or(lag, |least| least.min(lag)));
    }
    placed.sort_by_key(|(_, message)| message.dated());
    let mut latest = Time::from_millis(i64::MAX);
    for (at, _) in placed.iter_mut().rev() {
        latest = latest.min(*at);
        *at = latest;
    }
    placed
}

impl Message {
    /// The time to show with it: for one that lay on a relay, when it was written.
    pub fn shown_at(&self) -> Time {
        if self.is_backlog() { self.dated().min(self.at) } else { self.at }
    }

    pub(crate) fn is_backlog(&self) -> bool {
        matches!(self.author, Author::Party { backlog: true, .. })
    }

    /// On its author's clock.
    pub(crate) fn dated(&self) -> Time {
        match self.author {
            Author::Party { written_at, .. } => written_at,
            Author::Tregua { .. } => self.at,
        }
    }
}
