use std::time::Duration;

use tregua_domain::Line::{self, *};
use tregua_domain::Party::{self, Buyer, Seller};

use super::Breach::{self, *};
use super::{check, messages};
use crate::receipt::Receipt;
use crate::story::{Alert, Entry, Sent, Story, To, What};

const TRANSCRIPT: &str = "transcript (3 messages)\n#3 14:05 buyer: a human, please";

fn sent(to: To, text: &str) -> What {
    What::Sent(Sent { to, text: text.into(), lines: Vec::new() })
}

fn told(text: &str) -> What {
    sent(To::Solver, text)
}

fn said(party: Party, lines: &[Line]) -> What {
    What::Sent(Sent { to: To::Party(party), text: format!("{lines:?}"), lines: lines.into() })
}

fn revised(status: &str) -> What {
    What::Revised(status.into())
}

fn greeted() -> Vec<What> {
    vec![
        revised("initiated"),
        told("new\nThe buyer opened it."),
        What::Took,
        told("mediating\nTregua is asking."),
        sent(To::Observer, "mediating"),
        said(Buyer, &[Greeting, AskPayment]),
        said(Seller, &[Greeting, AskReceipt]),
    ]
}

fn handed_off() -> Vec<What> {
    let handoff = vec![
        What::Wrote(Buyer, "a human, please".into()),
        told("handed off: human_requested\nThe brief."),
        sent(To::Observer, "handed off: human_requested"),
        told(TRANSCRIPT),
        said(Buyer, &[Handoff]),
        said(Seller, &[Handoff]),
    ];
    [greeted(), handoff].concat()
}

fn taken_over() -> Vec<What> {
    [greeted(), vec![What::TakenOver, told("taken\nA solver has it.")]].concat()
}

/// One event a second.
fn story(events: Vec<What>) -> Story {
    let entry = |(what, dated)| Entry { at: Duration::from_secs(dated), dated, what };
    events.into_iter().zip(0..).map(entry).collect()
}

fn then(events: Vec<What>, more: impl IntoIterator<Item = What>) -> Story {
    story(events.into_iter().chain(more).collect())
}

fn breaches(story: &[Entry]) -> Vec<Breach> {
    let mut breaches: Vec<_> = messages(story).into_iter().map(|(breach, _)| breach).collect();
    breaches.dedup();
    breaches
}

#[test]
fn sound_stories_pass() {
    let released = then(greeted(), [revised("released"), told("resolved: released\nDone.")]);
    let unseen = story(vec![revised("initiated"), revised("released")]);
    for story in [story(handed_off()), story(taken_over()), released, unseen] {
        assert_eq!(messages(&story), []);
    }
}

#[test]
fn a_dispute_that_goes_no_further_is_lost() {
    assert_eq!(breaches(&story(vec![revised("initiated")])), [Lost]);
    assert_eq!(breaches(&story(greeted())), [Lost]);
    assert_eq!(breaches(&then(handed_off(), [revised("released")])), [Lost]);
    assert_eq!(breaches(&then(handed_off(), [What::TakenOver])), [Lost]);
    assert_eq!(breaches(&then(handed_off(), [What::Wrote(Seller, "unheard".into())])), [Lost]);
    assert_eq!(
        breaches(&story(vec![revised("initiated"), What::Took, revised("released")])),
        [Lost]
    );
}

#[test]
fn any_missing_message_to_a_solver_or_about_the_handoff_is_found() {
    let whole = handed_off();
    let is_greeting = |sent: &Sent| sent.lines.contains(&Greeting);
    for (index, what) in whole.iter().enumerate() {
        if matches!(what, What::Sent(sent) if !is_greeting(sent)) {
            let mut cut = whole.clone();
            cut.remove(index);
            assert_ne!(messages(&story(cut)), [], "without {what:?}");
        }
    }
}

#[test]
fn guidance_that_never_reaches_a_party_is_lost() {
    for subject in ["guidance sent: payment_arrived", "guidance sent: payment_not_sent"] {
        let guided = [told(subject), sent(To::Observer, subject), said(Seller, &[Invitation])];
        assert_eq!(breaches(&then(greeted(), guided)), [Lost]);
    }
}

#[test]
fn any_message_sent_again_is_doubled() {
    for what in handed_off().into_iter().filter(|what| matches!(what, What::Sent(_))) {
        assert!(breaches(&then(handed_off(), [what.clone()])).contains(&Doubled), "{what:?}");
    }
}

#[test]
fn a_yes_or_no_question_may_recur_only_after_an_answer() {
    let (question, answer) = (said(Seller, &[ConfirmReceipt]), What::Wrote(Seller, "eh?".into()));
    let is_doubled = |more: Vec<What>| breaches(&then(greeted(), more)).contains(&Doubled);
    assert!(!is_doubled(vec![question.clone(), answer.clone(), question.clone()]));
    assert!(is_doubled(vec![answer.clone(), question.clone(), question]));
    assert!(is_doubled(vec![answer, said(Seller, &[Greeting, AskReceipt])]));
}

#[test]
fn a_party_message_forwarded_twice_is_doubled() {
    let again = told("new messages since handoff (1)\n#6 14:06 buyer: a human, please");
    assert_eq!(breaches(&then(handed_off(), [again])), [Doubled]);
}

#[test]
fn a_message_dated_no_later_than_the_last_is_out_of_order() {
    let mut story = story(handed_off());
    story.last_mut().unwrap().dated = story[greeted().len() - 1].dated;
    assert_eq!(breaches(&story), [OutOfOrder]);
}

#[test]
fn a_subject_out_of_turn_or_untrue_is_illegal() {
    let illegal = [
        told("new\nOnce more."),
        told("taken\nNobody took it."),
        told("resolved: released\nIt is open."),
        said(Seller, &[AskChecked]),
    ];
    for what in illegal {
        assert_eq!(breaches(&then(handed_off(), [what.clone()])), [Illegal], "{what:?}");
    }
    assert_eq!(breaches(&then(handed_off(), [said(Seller, &[ConfirmReceipt])])), []);
    let mut misinformed = handed_off();
    misinformed[4] = sent(To::Observer, "guidance sent: payment_arrived");
    assert_eq!(breaches(&story(misinformed)), [Illegal]);
}

#[test]
fn after_a_takeover_only_an_attempt_under_way_may_land() {
    let mut story = then(taken_over(), [said(Seller, &[ConfirmReceipt])]);
    assert_eq!(breaches(&story), [TalkAfterTheEnd]);
    story.last_mut().unwrap().dated -= 2;
    assert_eq!(breaches(&story), []);
    story.last_mut().unwrap().at += Duration::from_secs(20);
    assert_eq!(breaches(&story), [TalkAfterTheEnd]);
}

#[test]
fn a_second_take_before_a_reminder_passes_unless_it_is_reported_as_a_takeover() {
    let retaken =
        [greeted(), vec![What::Took, revised("in-progress"), said(Seller, &[Reminder])]].concat();
    let ending = [revised("released"), told("resolved: released\nDone.")];
    assert_eq!(messages(&then(retaken.clone(), ending.clone())), []);
    let mistaken = [told("taken\nA solver has it.")].into_iter().chain(ending);
    assert_eq!(breaches(&then(retaken, mistaken)), [Illegal]);
}

fn alert(id: &str, subject: &str, reason: Option<&str>, text: &str) -> What {
    let (id, subject, text) = (id.into(), subject.into(), text.into());
    What::Alerted(Alert { id, subject, reason: reason.map(Into::into), text })
}

fn call(id: &str) -> What {
    alert(id, "handed_off", Some("human_requested"), "A dispute needs a solver")
}

/// The whole checker's verdict on a handoff, with the first alert and then `more`.
fn verdict(more: &[What]) -> Vec<Breach> {
    let events = [&handed_off()[..], &[alert("1", "new", None, "A new dispute")], more].concat();
    check(&story(events)).into_iter().map(|(breach, _)| breach).collect()
}

#[test]
fn an_alert_is_lost_unless_the_dispute_has_moved_on() {
    assert_eq!(verdict(&[call("2")]), []);
    assert_eq!(verdict(&[]), [Lost]);
    let mut ended = vec![revised("released"), told("resolved: released\nDone.")];
    assert_eq!(verdict(&ended), [Lost]);
    ended.push(alert("3", "resolved", None, "It has ended"));
    assert_eq!(verdict(&ended), []);
}

#[test]
fn an_alert_may_come_again_only_under_its_id_and_only_a_few_times() {
    assert_eq!(verdict(&[call("2"), call("2")]), []);
    assert_eq!(verdict(&[call("2"), call("3")]), [Doubled]);
    assert_eq!(verdict(&["2"; 4].map(call)), [Doubled]);
}

#[test]
fn an_alert_that_is_untrue_or_quotes_a_party_is_wrong() {
    assert_eq!(verdict(&[call("2"), alert("3", "taken", None, "A solver has it")]), [Wrong]);
    assert_eq!(verdict(&[alert("2", "handed_off", Some("flood"), "Come")]), [Wrong]);
    assert_eq!(verdict(&[alert("2", "handed_off", None, "“a human, please”")]), [Wrong]);
}

/// The verdict when the buyer sends a receipt for `amount`, and the solver then reads `lines`.
fn with_receipt(amount: i64, lines: &[&str]) -> Vec<Breach> {
    let receipt = What::Attached(Receipt { amount, reference: "ZL1".into() });
    verdict(&[call("2"), receipt, told(&format!("proof update\n{}", lines.join("\n")))])
}

const WHOLE: &str = "The buyer's file #7: shows 25000.00, completed, ref. “ZL1”.";
const SHORT: &str = "The buyer's file #7: shows 2500.00, completed, ref. “ZL1”.";
const LEAD: &str = "Look into #7: The receipt's amount, 2500.00, is not the order's.";
const UNREAD: &str = "The buyer's file #7: not checked.";

#[test]
fn a_receipt_is_lost_until_the_solver_has_its_reading_and_its_finding() {
    assert_eq!(with_receipt(25_000, &[UNREAD, WHOLE]), []);
    assert_eq!(with_receipt(2_500, &[SHORT, LEAD]), []);
    assert_eq!(with_receipt(25_000, &[]), [Lost]);
    assert_eq!(with_receipt(25_000, &[UNREAD]), [Lost]);
    assert_eq!(with_receipt(2_500, &[SHORT]), [Lost]);
}

#[test]
fn a_reading_or_a_finding_that_is_not_the_receipts_is_wrong() {
    let reused = "Look into #7: The same file was sent in another dispute, 6f1c2d3e.";
    let failed = "The buyer's file #7: could not be downloaded.";
    for line in [SHORT, &WHOLE.replace("ZL1", "ZL2"), LEAD, reused, failed] {
        assert_eq!(with_receipt(25_000, &[WHOLE, line]), [Wrong], "{line}");
    }
    assert_eq!(verdict(&[call("2"), told(&format!("proof update\n{WHOLE}"))]), [Wrong]);
    assert_eq!(with_receipt(25_000, &[WHOLE, &WHOLE.replace("#7", "#8")]), [Doubled]);
}
