//! Nothing in a case grows without bound, and the largest jobs fit a NATS message.

use tregua_domain::review::{Answer, MAX_SECTION_BYTES, Request};
use tregua_domain::rules::{
    MAX_PARTY_BYTES, MAX_PARTY_MESSAGES, MAX_REMEMBERED, MAX_WAITING_REPLIES,
};

use crate::world::*;
use crate::writer::written;

/// NATS's default, less room for an envelope, headers and a turn's readings.
const PAYLOAD: usize = (1 << 20) - (32 << 10);

#[test]
fn only_the_first_message_past_a_limit_is_recorded() {
    let mut world = World::mediating();
    let too_long = "x".repeat(MAX_PARTY_BYTES + 1);
    world.write(Buyer, &too_long, &[]);
    assert_eq!(world.handoff(), Some(Reason::Flood));

    let (before, message) = (world.case.clone(), world.message(Buyer, &too_long, &[]));
    assert_eq!(world.input(Input::PartyWrote(message)), Effects::default());
    assert_eq!(world.case, before);
}

#[test]
fn takes_that_the_node_never_answers_are_forgotten() {
    let mut world = World::opened();
    for _ in 0..MAX_REMEMBERED + 5 {
        world.send_take();
        world.wait(mins(5));
    }
    assert_eq!(world.case.session.as_ref().unwrap().take.unanswered.len(), MAX_REMEMBERED);
    world.take();
    assert_eq!(world.state(), SessionState::AwaitingResponse);
}

#[test]
fn a_dispute_that_is_reopened_for_ever_keeps_only_its_last_withdrawn_messages() {
    let mut world = World::new();
    world.rules.solvers.clear();
    world.relay_up = false;
    for _ in 0..MAX_REMEMBERED {
        world.now = world.now + mins(1);
        world.open();
        world.take();
        for job in std::mem::take(&mut world.sends) {
            world.seal(&job);
        }
    }
    assert_eq!(world.case.withdrawn.len(), MAX_REMEMBERED);
}

#[test]
fn feedback_is_still_filed_when_too_many_replies_are_waiting() {
    let mut world = World::mediating();
    world.relay_up = false;
    for _ in 0..50 {
        let (event, fact, written_at) = (world.event(), "fraud_signal".into(), world.now);
        let feedback = Feedback { event, solver: SOLVER, fact, dispute: None, written_at };
        world.input(Input::Feedback(feedback));
    }
    assert_eq!(world.case.deliveries.len(), MAX_WAITING_REPLIES);
    assert_eq!(world.audit.iter().filter(|it| it.kind() == "feedback").count(), 50);
}

/// Both parties fill their share, and each message has had a reply.
#[test]
fn the_largest_turn_fits_a_nats_message() {
    let mut world = World::mediating_with(|world| {
        world.rules.max_message_chars = 65_535;
        world.rules.solvers.clear();
    });
    let text = "x".repeat(MAX_PARTY_BYTES / MAX_PARTY_MESSAGES);
    world.classifier_up = false;
    let status = world.rules.catalogs.render(
        &"es".into(),
        &[Line::StatusHandedOff],
        &catalog::Blanks { amount: String::new(), time: world.now },
    );
    // Six hundred real turns would take minutes, so the transcript is written directly.
    world.write(Buyer, &text, &[]);
    let theirs = world.case.transcript.pop().unwrap();
    let author = case::Author::Tregua { lines: vec![Line::StatusHandedOff] };
    let ours = case::Message { text: status.into(), author, ..theirs.clone() };
    for party in Party::BOTH {
        for message in [&theirs, &ours].into_iter().cycle().take(2 * MAX_PARTY_MESSAGES) {
            let id = MessageId(world.case.transcript.last().unwrap().id.0 + 1);
            world.case.transcript.push(case::Message { id, party, ..message.clone() });
        }
    }
    world.wait(world.rules.quiet_period);
    let size = serde_json::to_string(&world.turns[0]).unwrap().len();
    assert!((2 * MAX_PARTY_BYTES..PAYLOAD).contains(&size), "{size}");
}

/// The parties and the model all write the characters that grow most when escaped.
#[test]
fn the_largest_writer_job_fits_a_nats_message() {
    let mut world = World::mediating_with(|world| {
        world.rules.drafted_briefs = true;
        world.rules.max_message_chars = 65_535;
    });
    for party in Party::BOTH {
        world.write(party, &"😀".repeat(11_999), &[]);
        world.write(party, &"\u{202e}".repeat(12_000), &[]);
        world.write(party, &"😀".repeat(11_999), &[WantsHuman]);
    }
    world.wait(world.rules.quiet_period);
    let section = Words::from("\u{1}".repeat(MAX_SECTION_BYTES));
    let mut largest = 0;
    while let Some(job) = world.writes.pop() {
        largest = largest.max(serde_json::to_string(&job).unwrap().len());
        let answer = match &job.request {
            Request::Draft { outline } => {
                Answer::Sections(outline.iter().map(|id| (id.clone(), section.clone())).collect())
            }
            Request::Check { .. } => Answer::Findings(Vec::new()),
            Request::Fix { .. } | Request::Add { .. } => Answer::Section(section.clone()),
        };
        world.input(written(&job, answer));
    }
    assert!((PAYLOAD / 2..PAYLOAD).contains(&largest), "{largest}");
}
