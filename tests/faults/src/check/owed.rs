//! What Tregua still owes a dispute whose traders answer every question.

use tregua_domain::{Line, Party};

use super::{Said, channel, ending, for_observers};
use crate::story::{Entry, To, What};

pub(super) fn owed(story: &[Entry]) -> Vec<String> {
    let happened = |what| story.iter().any(|entry| entry.what == what);
    let told = |start: &str| channel(story, To::Solver).any(|(_, it)| it.text.starts_with(start));
    let (ending, taken_over) = (ending(story), happened(What::TakenOver));
    // A dispute that is over or in a human's hands when Tregua first sees it is no news.
    let untouched = !happened(What::Took) && story.iter().all(|entry| entry.sent().is_none());
    if untouched && (ending.is_some() || taken_over) {
        return Vec::new();
    }

    let mut owed = Vec::new();
    let mut owe = |is_met: bool, what: String| owed.extend((!is_met).then_some(what));
    let heard =
        |party, line| channel(story, To::Party(party)).any(|(_, it)| it.lines.contains(&line));
    owe(told("new\n"), "the solver was never alerted".into());
    let observed = channel(story, To::Observer).count();
    owe(observed >= for_observers(story).count(), "the observer missed an update".into());
    if let Some(status) = ending {
        owe(told("resolved"), format!("the solver never heard that it is {status}"));
    } else if taken_over {
        owe(told("taken"), "the takeover was never noticed".into());
    } else if told("handed off") {
        for party in Party::BOTH {
            owe(heard(party, Line::Handoff), format!("the {party} never heard of the handoff"));
        }
        for said in Said::all(story) {
            owe(said.shown(story) >= said.written(story), format!("{said} was never forwarded"));
        }
    } else if told("guidance sent: payment_not_sent") {
        owe(heard(Party::Buyer, Line::NotPaid), "the buyer never got the guidance".into());
    } else if told("guidance sent") {
        for party in Party::BOTH {
            owe(heard(party, Line::Invitation), format!("the {party} was never invited"));
        }
    } else {
        owe(false, "it is stuck before any guidance or handoff".into());
    }
    owed
}
