//! The answers to a solver's commands, and the digest.

use std::collections::BTreeSet;

use tregua_domain::desk::{Answer, CommandKind, Desk, DeskInput, MOST_LISTED, Queue, phrase_book};
use tregua_domain::words::folded_words;

use crate::world::*;

fn handed_off(set_up: impl FnOnce(&mut World)) -> World {
    let mut world = World::mediating_with(set_up);
    world.say(Buyer, "quiero hablar con una persona", &[WantsHuman]);
    assert_eq!(world.handoff(), Some(Reason::HumanRequested));
    world
}

fn queue_of(cases: &[&Case]) -> Queue {
    let mut queue = Queue::default();
    queue.listed = cases.iter().copied().cloned().collect();
    queue
}

fn asks_for_the_brief(world: &mut World) -> String {
    world.input(Input::Desk(DeskInput::Brief { solver: SOLVER }));
    world.told("brief").pop().unwrap().to_owned()
}

fn with_a_digest(world: &mut World) {
    world.rules.digests.insert(SOLVER, hours(1));
}

#[test]
fn a_brief_on_request_says_where_the_dispute_stands_now() {
    let mut world = World::opened();
    assert_has(&asks_for_the_brief(&mut world), "nobody has taken it.\nTregua has not heard");
    world.take();
    let mediating = asks_for_the_brief(&mut world);
    assert_has(&mediating, "Tregua is mediating");
    world.say(Buyer, "quiero hablar con una persona", &[WantsHuman]);
    let waiting = asks_for_the_brief(&mut world);
    assert_has(&waiting, "Please take this dispute");
    assert_has(&waiting, "quiero hablar con una persona");
    world.later(Status::InProgress);
    let taken = asks_for_the_brief(&mut world);
    assert_has(&taken, "A solver has taken it.");
    world.later(Status::Settled);
    let ended = asks_for_the_brief(&mut world);
    assert_has(&ended, "It has ended.");
    assert!([mediating, taken, ended].iter().all(|brief| !brief.contains("Please take")));

    let is_brief =
        |it: &&Audit| matches!(it, Audit::Told { subject, brief: true, .. } if subject == "brief");
    assert_eq!(world.audit.iter().filter(is_brief).count(), 5, "`wrong` may follow each");
}

#[test]
fn a_solver_who_gets_no_briefs_is_refused_them_and_the_console() {
    let mut world = handed_off(|world| world.rules.console_url = Some("https://t.example".into()));
    let desk = |solver| Desk::new(&world.rules, solver, world.now);
    for command in [CommandKind::Brief("6f".into()), CommandKind::Login] {
        assert_has(desk(READER).refusal(&command).unwrap().body.as_str(), "you get only alerts");
        assert_eq!(desk(SOLVER).refusal(&command), None);
    }
    assert_eq!(desk(READER).refusal(&CommandKind::Queue), None);
    assert!(!desk(READER).help().body.as_str().contains("login"));

    let before = world.texts(READER).len();
    world.input(Input::Desk(DeskInput::Brief { solver: READER }));
    assert_eq!(world.texts(READER).len(), before);
    world.rules.solvers.retain(|solver| !solver.can_write);
    world.input(Input::Desk(DeskInput::Brief { solver: READER }));
    assert_eq!(world.subjects(READER)[before..], ["brief"], "with no writer, all get briefs");
}

#[test]
fn the_queue_gives_each_dispute_three_lines_and_counts_the_rest() {
    let mut world = handed_off(|_| {});
    world.wait(mins(12));
    let mut untaken = World::opened().case;
    untaken.id = "aaaaaaaa-4a5b-4c6d-8e7f-0a1b2c3d4e5f".parse().unwrap();
    let mut queue = queue_of(&[&world.case, &untaken]);
    (queue.unlisted, queue.held) = (5, 3);
    let text = Desk::new(&world.rules, SOLVER, world.now).queue(&queue).under(world.case.id);
    let reason = Reason::HumanRequested.in_words(&"en".into());
    let expected = format!(
        "Dispute {DISPUTE} · queue (7 waiting)\nWaiting for a person: 7. The most urgent first:\n\n\
         {DISPUTE}\n25000 ARS · about 19 h 47 min of escrow left\nHanded off 12 min ago: {reason}.\n\n\
         {}\nup to 21 h 47 min of escrow left\nOpened 12 min ago, and nobody has taken it.\n\n\
         And 5 more, with more time left.\nWith Tregua or a solver: 3.\nTo see one, send: brief 6f1c2d3e",
        untaken.id
    );
    assert_eq!(text.as_str(), expected);
}

#[test]
fn a_digest_is_due_when_a_reminder_would_be_and_has_its_first_line() {
    let mut world = handed_off(with_a_digest);
    let digest = |world: &World, solver| {
        Desk::new(&world.rules, solver, world.now).digest(&queue_of(&[&world.case]))
    };
    assert_eq!(digest(&world, SOLVER), None);
    world.wait(world.rules.renotify_after);
    assert_eq!(digest(&world, READER), None, "a handoff is not theirs to take");
    let (_, due) = digest(&world, SOLVER).unwrap();
    world.input(Input::Desk(due.clone()));
    let reminders = world.told("handed off: human_requested (waiting 15 min)");
    assert!(matches!(reminders[..], [one] if one.contains("Waiting for a person: 1.")));

    world.later(Status::InProgress);
    let before = world.sent.len();
    world.input(Input::Desk(due));
    assert_eq!(world.sent.len(), before, "a solver has taken it meanwhile");
}

#[test]
fn a_digest_leaves_only_the_reminders_that_mostrix_and_the_escrow_need() {
    let reminded_at = |set_up: fn(&mut World)| {
        let mut world = handed_off(set_up);
        let mut times = vec![world.now];
        while world.now < world.case.escrow_lapses_at() - mins(1) {
            let before = world.told("handed off").len();
            world.wait(mins(1));
            times.extend((world.told("handed off").len() > before).then_some(world.now));
        }
        (times, world.case.escrow_lapses_at())
    };
    let ((usual, _), (few, lapse)) = (reminded_at(|_| {}), reminded_at(with_a_digest));
    assert!(few.len() + 3 < usual.len(), "{few:?} against {usual:?}");
    assert!(few[1].since(few[0]) > hours(3), "{few:?}");
    assert!(few.windows(2).all(|pair| pair[1].since(pair[0]) < hours(12)), "{few:?}");
    assert!(lapse.since(*few.last().unwrap()) < hours(1), "{few:?}");
}

/// Every answer, and so every phrase.
fn all_answers(language: &str) -> Vec<Answer> {
    let mut world = handed_off(|_| {});
    world.rules.solver_languages = [SOLVER, READER].map(|key| (key, language.into())).into();
    let (mut taken, mut ended) = (World::mediating(), World::mediating());
    taken.later(Status::InProgress);
    ended.later(Status::Settled);
    let (untaken, mediating) = (World::opened().case, World::mediating().case);
    let mut queue = queue_of(&[&world.case, &untaken]);
    (queue.unlisted, queue.held, queue.lapsed) = (1, 2, 3);
    let found = [mediating, taken.case, ended.case].into_iter().cycle();
    let found: Vec<_> = found.take(usize::from(MOST_LISTED) + 1).collect();
    let desk = Desk::new(&world.rules, SOLVER, world.now);
    vec![
        desk.help(),
        desk.queue(&queue),
        desk.queue(&Queue::default()),
        desk.login("0123", mins(5)),
        desk.no_single_match(&"6f".into(), &found),
        desk.no_single_match(&"6f".into(), &[]),
        desk.refusal(&CommandKind::Brief("".into())).unwrap(),
        desk.refusal(&CommandKind::Login).unwrap(),
        Desk::new(&world.rules, READER, world.now).refusal(&CommandKind::Login).unwrap(),
    ]
}

#[test]
fn spanish_and_portuguese_answers_have_no_english_past_the_first_line() {
    assert_eq!(phrase_book().faults(), [""; 0]);
    // The link's path and the setting's name are the same in every language.
    let prose = |answers: &[Answer]| {
        let text: Vec<_> = answers.iter().map(|answer| answer.body.as_str()).collect();
        text.join("\n").replace("/login/0123", "").replace("`console.url`", "")
    };
    let words = |text: &str| -> BTreeSet<String> {
        let is_word = |word: &String| word.len() > 2 && word.chars().all(char::is_alphabetic);
        folded_words(text).into_iter().filter(is_word).collect()
    };
    let english = all_answers("en");
    for (language, shared) in [("es", "ars min tregua"), ("pt", "ars console min tregua")] {
        let answers = all_answers(language);
        assert_eq!(&words(&prose(&answers)) & &words(&prose(&english)), words(shared));
        assert!(!prose(&answers).contains('_'), "an internal name in {language}");
        assert!(answers.iter().zip(&english).all(|(one, other)| one.subject == other.subject));
    }
    let subjects: BTreeSet<_> = english.iter().map(|it| it.subject.as_str()).collect();
    let neutral =
        ["help", "login", "no brief", "no login", "queue (0 waiting)", "queue (3 waiting)"];
    assert_eq!(subjects, neutral.into());
}

/// No database has sealed it, so it would otherwise look like the work of a second installation.
#[test]
fn the_notice_of_a_stuck_case_is_known_to_go_out_through_no_case() {
    let world = handed_off(|_| {});
    let notice = Desk::new(&world.rules, SOLVER, world.case.clock).stuck().under(world.case.id);
    assert!(Answer::has_no_case(notice.as_str()));
    assert!(!Answer::has_no_case(world.told("handed off").pop().unwrap()));
}
