use std::time::Duration;

use tregua_domain::Line::{self, *};
use tregua_domain::Party::{self, Buyer, Seller};

use super::Breach::{self, *};
use super::check;
use crate::story::{Entry, Sent, Story, To, What};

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
    let mut breaches: Vec<_> = check(story).into_iter().map(|(breach, _)| breach).collect();
    breaches.dedup();
    breaches
}

#[test]
fn sound_stories_pass() {
    let released = then(greeted(), [revised("released"), told("resolved: released\nDone.")]);
    let unseen = story(vec![revised("initiated"), revised("released")]);
    for story in [story(handed_off()), story(taken_over()), released, unseen] {
        assert_eq!(check(&story), []);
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
            assert_ne!(check(&story(cut)), [], "without {what:?}");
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
    assert_eq!(check(&then(retaken.clone(), ending.clone())), []);
    let mistaken = [told("taken\nA solver has it.")].into_iter().chain(ending);
    assert_eq!(breaches(&then(retaken, mistaken)), [Illegal]);
}
