//! What each dispute becomes, and what the core then does with it.

use std::time::Duration;

use tregua_domain::case::Session;
use tregua_domain::facts::{BuyerPayment, SellerReceipt};
use tregua_domain::rules::Solver;
use tregua_domain::{
    Case, EventId, Holder, Input, Job, Lifecycle, Line, Party, PartyMessage, PubKey, Reason,
    Revision, SessionState, Status, Time, step, wake_at,
};

use crate::Switch;
use crate::fixture::Left;

const TICK: Input = Input::Tick { catching_up: false };

#[test]
fn each_dispute_keeps_its_state_and_nobody_is_told_again() {
    use SessionState::*;
    let mut switch = Switch::new();
    switch.rules.handoff_grace = Duration::from_mins(30);
    for (left, lifecycle, holder, state) in [
        (Left::Greeted, Lifecycle::Taken, Some(Holder::Tregua), AwaitingResponse),
        (Left::Asked, Lifecycle::Taken, Some(Holder::Tregua), AwaitingResponse),
        (Left::Held, Lifecycle::Taken, Some(Holder::Tregua), AwaitingResponse),
        (Left::Guided, Lifecycle::Taken, Some(Holder::Tregua), SummaryDelivered),
        (Left::HandedOff, Lifecycle::Taken, Some(Holder::Tregua), EscalationRecommended),
        (Left::Released, Lifecycle::Resolved, Some(Holder::Tregua), Closed),
        (Left::TakenOver, Lifecycle::Taken, Some(Holder::Human), Closed),
        (Left::Untaken, Lifecycle::Notified, None, Opening),
    ] {
        let (case, effects) = step(switch.case(left), TICK, switch.now, &switch.rules);
        assert_eq!((case.lifecycle, case.holder, session(&case).state), (lifecycle, holder, state));
        assert_eq!(case.deliveries, []);
        assert_eq!(effects.jobs.len(), usize::from(state == Opening), "only a take: {effects:?}");
    }
}

#[test]
fn a_session_keeps_its_facts_rounds_languages_and_open_questions() {
    let switch = Switch::new();
    let asked = switch.case(Left::Asked);
    let (buyer, seller) = (&session(&asked).sides.buyer, &session(&asked).sides.seller);
    assert_eq!(buyer.reading.buyer_payment.value, BuyerPayment::SaysSent);
    assert_eq!((buyer.asked.rounds, seller.asked.rounds), (1, 0));
    assert_eq!(buyer.awaited.unwrap().question, Line::AskDetails);
    assert_eq!(seller.awaited.unwrap().question, Line::AskReceipt);
    assert_eq!(asked.order().unwrap().fiat(), "2 ARS");

    let held = session(&switch.case(Left::Held)).facts();
    assert_eq!(held.payment(), (BuyerPayment::SaysSent, SellerReceipt::SaysNotReceived));
    assert!(held.buyer.buyer_details.value && held.seller.seller_checked.value);

    let handed_off = switch.case(Left::HandedOff);
    let sides = &session(&handed_off).sides;
    assert_eq!([sides.buyer.language.as_str(), sides.seller.language.as_str()], ["es", "en"]);
}

#[test]
fn timers_run_from_when_serbero_set_them() {
    let mut switch = Switch::new();
    switch.rules.handoff_grace = Duration::from_mins(30);
    let fired = |left, minutes: u64| {
        let case = switch.case(left);
        let due = wake_at(&case, &switch.rules).unwrap();
        // Two of the minutes passed before the import.
        assert_eq!(due.since(switch.now).as_secs().div_ceil(60), minutes - 2);
        step(case, TICK, due + Duration::from_secs(30), &switch.rules).0
    };
    let reason = |case: Case| session(&case).handoff.unwrap().reason;
    assert_eq!(fired(Left::Greeted, 5).deliveries[0].lines()[0], Line::Reminder);
    assert_eq!(reason(fired(Left::Held, 30)), Reason::FactsGathered);
    assert_eq!(reason(fired(Left::Guided, 15)), Reason::SelfResolutionStalled);
    assert!(
        subjects(&fired(Left::HandedOff, 15))[0]
            .starts_with("handed off: human_requested (waiting")
    );
}

#[test]
fn a_party_who_had_a_reminder_gets_no_second() {
    let switch = Switch::edited(
        Left::Greeted,
        "INSERT INTO messages (session_id, direction, party, template_id, content, inner_event_id, created_at)
         SELECT session_id, direction, party, 'reminder', '', hex(randomblob(32)), created_at FROM messages WHERE $session",
    );
    let later = switch.now + switch.rules.response_timeout;
    let (case, _) = step(switch.case(Left::Greeted), TICK, later, &switch.rules);
    assert_eq!(session(&case).handoff.unwrap().reason, Reason::Unresponsive);
}

#[test]
fn a_message_that_a_relay_replays_is_not_read_twice() {
    let switch = Switch::new();
    let case = switch.case(Left::Asked);
    let known = case.written_by(Party::Buyer).next().unwrap();
    let replay = PartyMessage {
        event: known.event().unwrap(),
        party: Party::Buyer,
        text: known.text.clone(),
        attachment: None,
        shared_key: None,
        written_at: known.at,
        backlog: true,
    };
    let (after, _) = step(case.clone(), Input::PartyWrote(replay), switch.now, &switch.rules);
    assert_eq!(after.transcript, case.transcript);
}

#[test]
fn a_message_that_serbero_did_not_judge_or_act_on_gets_a_turn() {
    let unanswered = "DELETE FROM messages WHERE $session AND template_id = 'ask_buyer_details';";
    for unjudged in ["", "DELETE FROM evaluations WHERE $session"] {
        let switch = Switch::edited(Left::Asked, &format!("{unanswered}{unjudged}"));
        let (_, effects) = step(switch.case(Left::Asked), TICK, switch.now, &switch.rules);
        assert!(matches!(&effects.jobs[..], [Job::Classify(turn)] if turn.channels.len() == 1));
    }
}

#[test]
fn serberos_take_is_ours_and_a_later_one_is_a_takeover() {
    let switch = Switch::new();
    let case = switch.case(Left::Greeted);
    let own = case.revised_at.unwrap();
    let (case, _) = step(case, in_progress(own), switch.now, &switch.rules);
    assert_eq!((case.holder, subjects(&case)), (Some(Holder::Tregua), vec![]));
    let (case, _) =
        step(case, in_progress(own + Duration::from_secs(1)), switch.now, &switch.rules);
    assert_eq!((case.holder, subjects(&case)), (Some(Holder::Human), vec!["taken"]));
}

#[test]
fn the_node_is_asked_when_serbero_did_not_record_how_its_take_went() {
    let unseen =
        "UPDATE disputes SET status = 'initiated', status_at = status_at - 5 WHERE $dispute";
    let unstored = "UPDATE disputes SET status = 'in-progress' WHERE $dispute";
    for (left, sql) in [(Left::Greeted, unseen), (Left::Untaken, unstored), (Left::Untaken, "")] {
        let switch = Switch::edited(left, sql);
        let (case, _) = step(switch.case(left), in_progress(switch.now), switch.now, &switch.rules);
        let (case, effects) = step(case, TICK, switch.now, &switch.rules);
        assert!(matches!(effects.jobs[..], [Job::Take(_)]), "{sql}: {effects:?}");
        assert_eq!(case.deliveries, []);
    }
}

#[test]
fn a_dispute_that_a_solver_took_later_is_left_alone() {
    let sql =
        "UPDATE disputes SET status = 'in-progress', status_at = status_at + 90 WHERE $dispute";
    let case = Switch::edited(Left::Untaken, sql).case(Left::Untaken);
    assert_eq!((case.holder, case.session, case.chase_at), (Some(Holder::Human), None, None));
}

#[test]
fn a_session_that_serbero_dropped_over_its_own_take_is_resumed() {
    let sql = "UPDATE sessions SET state = 'superseded' WHERE $dispute;
               UPDATE disputes SET status_at = status_at + 1 WHERE $dispute";
    let case = Switch::edited(Left::Greeted, sql).case(Left::Greeted);
    assert_eq!(case.holder, Some(Holder::Tregua));
    assert!(case.live_session().unwrap().take.is_ours());
}

#[test]
fn an_interrupted_opening_greets_only_the_party_who_missed_it() {
    let switch = Switch::edited(
        Left::Greeted,
        "UPDATE sessions SET state = 'opening' WHERE $dispute;
         DELETE FROM messages WHERE $session AND party = 'seller';
         DELETE FROM events WHERE $dispute AND (payload_json LIKE '%mediati%')",
    );
    let case = switch.case(Left::Greeted);
    assert_eq!(case.deliveries[0].to.party(), Some(Party::Seller));
    assert_eq!(case.deliveries[0].lines(), [Line::Greeting, Line::AskReceipt]);
    assert_eq!((case.deliveries.len(), subjects(&case)), (3, vec!["mediating"; 2]));
}

#[test]
fn an_unsent_brief_and_notice_go_out_dated_after_serberos_last() {
    let switch = Switch::edited(
        Left::HandedOff,
        "DELETE FROM messages WHERE $session AND party = 'seller' AND template_id = 'handoff_notice';
         DELETE FROM events WHERE $dispute
             AND (kind = 'brief_sent' OR payload_json ->> 'notification' IN ('brief', 'transcript'))",
    );
    let (case, effects) = step(switch.case(Left::HandedOff), TICK, switch.now, &switch.rules);
    assert_eq!(case.deliveries[0].lines(), [Line::Handoff]);
    assert_eq!(subjects(&case), ["handed off: human_requested", "new messages since handoff (1)"]);
    assert!(case.deliveries[1].text.as_str().contains("the buyer asked for a person"));
    let is_dated = |job: &&Job| matches!(job, Job::Send(job) if job.after.is_some());
    assert_eq!(effects.jobs.iter().filter(is_dated).count(), 2);
}

#[test]
fn only_a_solver_who_was_not_told_is_told() {
    let mut switch = Switch::new();
    let key = PubKey([7; 32]);
    switch.rules.solvers.push(Solver { key, can_write: true });
    for (left, subject) in [
        (Left::Untaken, "new"),
        (Left::Greeted, "mediating"),
        (Left::Guided, "guidance sent: payment_arrived"),
        (Left::HandedOff, "handed off: human_requested"),
    ] {
        let case = switch.case(left);
        assert_eq!((subjects(&case), case.deliveries[0].to.key()), (vec![subject], key));
    }
    assert_eq!(switch.case(Left::Released).deliveries, []);
}

#[test]
fn with_mediation_off_an_open_dispute_is_chased_and_not_taken() {
    let mut switch = Switch::new();
    switch.rules.mediate = false;
    let case = switch.case(Left::Untaken);
    let due = wake_at(&case, &switch.rules).unwrap();
    let (case, _) = step(case, TICK, due, &switch.rules);
    assert_eq!((subjects(&case), &case.session), (vec!["unattended (15 min)"], &None));
}

#[test]
fn a_dispute_that_is_weeks_old_is_only_history() {
    let mut switch = Switch::new();
    switch.now = switch.now + Duration::from_hours(30 * 24);
    for left in [Left::Greeted, Left::HandedOff, Left::Untaken] {
        let case = switch.case(left);
        assert_eq!((wake_at(&case, &switch.rules), case.live_session()), (None, None));
    }
}

fn session(case: &Case) -> &Session {
    case.session.as_ref().unwrap()
}

/// Of the messages queued for solvers and observers.
fn subjects(case: &Case) -> Vec<&str> {
    let notices = case.deliveries.iter().filter(|delivery| delivery.to.party().is_none());
    notices.filter_map(|it| Some(it.text.as_str().lines().next()?.split_once(" · ")?.1)).collect()
}

fn in_progress(at: Time) -> Input {
    Input::Revision(Revision {
        event: EventId([1; 32]),
        status: Status::InProgress,
        at,
        opened_at: at,
        initiator: None,
        backlog: true,
    })
}
