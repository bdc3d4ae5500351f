//! What must hold after every step of every test.

use tregua_domain::audit::Audit;
use tregua_domain::case::{Delivery, Purpose};
use tregua_domain::facts::SellerReceipt;
use tregua_domain::writing::Document;
use tregua_domain::*;

pub(crate) fn check(before: &Case, input: &Input, case: &Case, effects: &Effects, rules: &Rules) {
    states_follow_the_tables(before, case, effects);
    only_a_sure_hold_talks(input, before, case, effects);
    a_channel_has_one_message_under_way(case);
    an_invitation_rests_on_the_seller(case, effects);
    a_question_is_drafted_only_while_it_may_be_asked(case);

    let wake = wake_at(case, rules);
    if case.live_session().is_some()
        || !case.deliveries.is_empty()
        || !case.writing.drafts.is_empty()
    {
        assert!(wake.is_some(), "no deadline: {case:#?}");
    }
    if *input == (Input::Tick { catching_up: false }) {
        assert!(wake.is_none_or(|at| at > case.clock), "a tick left a timer due: {case:#?}");
    }
    if !effects.audit.contains(&Audit::Erased) && case.clock >= before.clock {
        assert!(case.transcript.starts_with(&before.transcript), "the transcript only grows");
    }
}

/// At most one greeting and one invitation a party a session, counting all that may yet land.
pub(crate) fn nothing_is_said_twice(case: &Case) {
    let Some(session) = &case.session else { return };
    for party in Party::BOTH {
        let here = |it: &&Delivery| {
            it.to.party() == Some(party)
                && matches!(it.purpose, Purpose::Chat { session: n, .. } if n == session.number)
        };
        let out = case.deliveries.iter().chain(&case.withdrawn).filter(here).map(Delivery::lines);
        let landed = case.conversation().into_iter().filter(|it| it.party == party);
        let lines: Vec<Line> = landed.map(|it| it.lines()).chain(out).flatten().copied().collect();
        assert!(lines.iter().filter(|&&line| line == Line::Greeting).count() <= 1, "{lines:?}");
        assert!(lines.iter().filter(|&&line| line == Line::Invitation).count() <= 1, "{lines:?}");
    }
}

fn states_follow_the_tables(before: &Case, case: &Case, effects: &Effects) {
    let (from, to) = (before.lifecycle, case.lifecycle);
    assert!(from == to || from.can_become(to), "{from} → {to}");

    let mut state = before.session.as_ref().map(|session| session.state);
    for audit in &effects.audit {
        match *audit {
            Audit::TransitionRefused { from, to } => panic!("refused: {from} → {to}"),
            Audit::SessionOpened { .. } => {
                assert!(matches!(state, None | Some(SessionState::Closed)), "two sessions");
                state = Some(SessionState::Opening);
            }
            Audit::Transition { from, to, .. } => {
                assert!(state == Some(from) && from.can_become(to), "{state:?}: {from} → {to}");
                state = Some(to);
            }
            _ => {}
        }
    }
    assert_eq!(state, case.session.as_ref().map(|session| session.state));
}

fn only_a_sure_hold_talks(input: &Input, before: &Case, case: &Case, effects: &Effects) {
    let to_party = |it: &Delivery| it.to.party().is_some();
    if case.holder == Some(Holder::Human) || case.lifecycle == Lifecycle::Resolved {
        assert!(case.live_session().is_none() && !case.deliveries.iter().any(to_party));
    }
    if case.live_session().is_some_and(|session| session.take.is_ours()) {
        return;
    }
    let talks = |job: &Job| matches!(job, Job::Send(job) if job.to.party().is_some());
    assert!(!effects.jobs.iter().any(talks), "a party job without the dispute");
    if let Input::Sealed { delivery, .. } = input
        && before.deliveries.iter().any(|it| it.id == *delivery && to_party(it))
    {
        assert_eq!(effects.permit, Permit::Cancelled);
    }
}

fn a_channel_has_one_message_under_way(case: &Case) {
    let mut channels = std::collections::BTreeSet::new();
    for delivery in case.deliveries.iter().chain(&case.withdrawn) {
        let is_under_way = delivery.under_way_until > Some(case.clock);
        assert!(!is_under_way || channels.insert(delivery.to.key()), "two under way: {case:#?}");
    }
}

fn a_question_is_drafted_only_while_it_may_be_asked(case: &Case) {
    let mut asked = Vec::new();
    for draft in &case.writing.drafts {
        assert_ne!(case.lifecycle, Lifecycle::Resolved);
        let Document::Question { party, line } = draft.document else { continue };
        let session = case.live_session().unwrap();
        assert!(session.handoff.is_none() && session.invitation.is_none());
        assert!(Party::BOTH.iter().all(|&party| case.unread(party).next().is_none()));
        assert!(line != Line::ConfirmReceipt && !asked.contains(&party));
        asked.push(party);
    }
}

fn an_invitation_rests_on_the_seller(case: &Case, effects: &Effects) {
    let invites_seller = |audit: &Audit| {
        matches!(audit, Audit::Said { party: Party::Seller, lines, .. }
            if lines.iter().any(|line| line.is_invitation()))
    };
    if !effects.audit.iter().any(invites_seller) {
        return;
    }
    let receipt = &case.session.as_ref().unwrap().sides.seller.reading.seller_receipt;
    let is_closed = |line| matches!(line, Line::ConfirmReceipt | Line::ChooseReceipt);
    let mut since_asked = (case.conversation().into_iter())
        .filter(|it| it.party == Party::Seller)
        .skip_while(|it| !it.question().is_some_and(is_closed));
    assert_eq!(receipt.value, SellerReceipt::SaysReceived);
    assert!(since_asked.any(|it| !it.is_ours() && receipt.support.contains(&it.id)));
    assert_eq!(case.unread(Party::Seller).count(), 0, "invited over an unread message");
}
