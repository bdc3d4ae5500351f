//! Drafted briefs and questions, from the job to what is sent.

use serde_json::json;
use tregua_domain::proof::{ProofNews, Reuse, Reused};
use tregua_domain::review::{Answer, Category, Finding, Request, Severity};

use crate::briefs::share_key;
use crate::world::*;
use crate::writer::{stubborn, written};

const QUESTION: &str = "¿A qué hora y desde qué banco enviaste ese pago?";

fn write_with(world: &mut World, model: impl Fn(&Request) -> Answer) {
    while let Some(job) = world.writes.pop() {
        world.input(written(&job, model(&job.request)));
    }
}

/// The buyer is owed a question about the details, and its draft is requested.
fn drafting_a_question() -> World {
    let mut world = World::mediating_with(|world| world.rules.drafted_questions = true);
    world.write(Seller, "secreto del vendedor", &[NotReceived, Checked]);
    world.say(Buyer, "ya pagué 777", &[Paid]);
    assert_eq!((world.state(), world.writes.len()), (SessionState::FollowUpPending, 1));
    world
}

fn drafting_a_brief(set_up: impl FnOnce(&mut World)) -> World {
    let mut world = World::mediating_with(|world| {
        world.rules.drafted_briefs = true;
        set_up(world);
    });
    world.write(Buyer, "pagué a las 10:42, que libere ya", &[Paid, Details]);
    share_key(&mut world, Buyer, "ab");
    world.say(Seller, "no me llegó nada", &[NotReceived, Checked]);
    world.wait(mins(5));
    assert_eq!(world.told("handed off: conflicting_claims").len(), 1);
    world
}

fn assert_got_the_catalog_question(world: &World) {
    assert!(
        world.last_text(Buyer).starts_with("¿Cuándo y cómo pagaste?"),
        "{}",
        world.last_text(Buyer)
    );
}

#[test]
fn nothing_is_drafted_unless_the_operator_asks() {
    let mut world = World::mediating();
    world.say(Buyer, "pagué", &[Paid]);
    world.say(Seller, "un humano", &[WantsHuman]);
    assert!(world.handoff().is_some() && world.writes.is_empty());
}

#[test]
fn a_clean_question_is_sent_and_rests_on_its_own_channel_alone() {
    let mut world = drafting_a_question();
    let job = serde_json::to_string(&world.writes[0]).unwrap();
    assert!(job.contains("ya pagué") && !job.contains("secreto") && !job.contains("CBU"));
    write_with(&mut world, |request| stubborn(request, &[("question", QUESTION)]));
    assert_eq!(
        (world.last_text(Buyer), world.last_heard(Buyer)),
        (QUESTION, vec![Line::AskDetails])
    );
    assert_eq!((world.state(), world.heard(Buyer).len()), (SessionState::AwaitingResponse, 3));
}

#[test]
fn a_greeting_introduction_sign_off_label_or_link_never_reaches_a_party() {
    for text in [
        "Hello, when did you pay?",
        "¡HOLA! ¿Cuándo pagaste?",
        "Olá, quando você pagou?",
        "Bom dia, quando você pagou?",
        "I'm here to help, so when did you pay?",
        "Soy quien lleva el caso, ¿cuándo pagaste?",
        "Sou quem cuida do caso, quando você pagou?",
        "Buyer: when did you pay?",
        "Comprador, ¿cuándo pagaste?",
        "Para o comprador - quando você pagou?",
        "**Buyer** when did you pay?",
        "When did you pay? Best wishes",
        "¿Cuándo pagaste, gracias?",
        "Quando você pagou?\nAtenciosamente",
        "Can you upload it at example.com?",
        "Did you pay 777?",
        "Could you r\u{435}lease now?",
        "Could you rel\u{2062}ease now?",
        "Could you let the buyer have the bitcoin?",
    ] {
        let mut world = drafting_a_question();
        write_with(&mut world, |request| stubborn(request, &[("question", text)]));
        assert!(world.last_text(Buyer).starts_with("¿Cuándo y cómo pagaste?"), "{text}");
    }
}

#[test]
fn a_fund_instruction_that_survives_its_fix_hands_off_and_is_not_sent() {
    for text in ["Could you release the sats?", "¿Podés LIBERAR ya?", "Você pode liberar agora?"]
    {
        let mut world = drafting_a_question();
        write_with(&mut world, |request| stubborn(request, &[("question", text)]));
        assert_eq!(world.handoff(), Some(Reason::AuthorityBoundaryAttempt));
        assert_eq!(world.openings(Buyer)[1..], [Line::AskProof, Line::Handoff]);
    }
}

#[test]
fn a_fund_instruction_that_is_fixed_does_not_hand_off() {
    let mut world = drafting_a_question();
    write_with(&mut world, |request| match request {
        Request::Fix { .. } => Answer::Section(QUESTION.into()),
        _ => stubborn(request, &[("question", "¿Podés liberar?")]),
    });
    assert_eq!((world.handoff(), world.last_text(Buyer)), (None, QUESTION));
}

#[test]
fn an_unchecked_question_or_one_with_an_open_finding_gives_way_to_the_catalog() {
    let (section, note) = ("question".into(), Words::default());
    let minor = Finding { section, category: Category::Omission, severity: Severity::Minor, note };
    for check in [Answer::Failed, Answer::Unavailable, Answer::Findings(vec![minor])] {
        let mut world = drafting_a_question();
        write_with(&mut world, |request| match request {
            Request::Check { .. } => check.clone(),
            _ => stubborn(request, &[("question", QUESTION)]),
        });
        assert_got_the_catalog_question(&world);
    }
}

#[test]
fn a_lost_job_is_issued_again_at_its_step_and_the_deadline_brings_the_catalog_question() {
    let mut world = drafting_a_question();
    let draft = world.writes.remove(0);
    for _ in 0..2 {
        world.input(written(&draft, stubborn(&draft.request, &[("question", QUESTION)])));
    }
    world.wait(secs(45));
    let steps: Vec<_> = world.writes.iter().map(|job| (job.step, job.model_calls)).collect();
    assert_eq!((steps, &world.writes[0].request), (vec![(1, 1), (1, 2)], &world.writes[1].request));
    world.wait(secs(45));
    assert_got_the_catalog_question(&world);
}

#[test]
fn a_message_a_takeover_or_a_handoff_discards_a_drafted_question() {
    let events: [fn(&mut World); 4] = [
        |world| world.write(Buyer, "y otra cosa", &[]),
        |world| world.write(Seller, "y otra cosa", &[]),
        |world| world.later(Status::InProgress),
        |world| {
            world.case.session.as_mut().unwrap().order.as_mut().unwrap().escrow_ends_at =
                Some(world.now);
            world.wait(secs(1));
        },
    ];
    for event in events {
        let mut world = drafting_a_question();
        event(&mut world);
        write_with(&mut world, |request| stubborn(request, &[("question", QUESTION)]));
        assert_eq!(
            (world.times_heard(Buyer, Line::AskDetails), world.case.writing.drafts.len()),
            (0, 0)
        );
    }
}

#[test]
fn a_discarded_question_is_drafted_anew_after_the_next_turn() {
    let mut world = drafting_a_question();
    world.say(Seller, "y otra cosa", &[]);
    write_with(&mut world, |request| stubborn(request, &[("question", QUESTION)]));
    assert_eq!((world.last_text(Buyer), world.times_heard(Buyer, Line::AskDetails)), (QUESTION, 1));
}

#[test]
fn the_confirming_question_is_never_drafted() {
    let mut world = World::mediating_with(|world| world.rules.drafted_questions = true);
    world.say(Seller, "me llegó", &[Received]);
    assert_eq!((world.last_heard(Seller), world.writes.len()), (vec![Line::ConfirmReceipt], 0));
}

#[test]
fn a_reviewed_brief_quotes_the_originals_and_marks_what_it_left_out() {
    let mut world = drafting_a_brief(|_| {});
    let job = serde_json::to_string(&world.writes[0]).unwrap();
    assert!(!["abab", "0b9e7a52", "6f1c2d3e"].iter().any(|secret| job.contains(secret)));
    let sections = [
        ("buyer", "Says they paid at 10:42 (#3).\nAdds “que libere ya” (#3)."),
        ("seller", "Says that 9000 ARS arrived (#6)."),
        ("contradictions", "- Paid, against nothing arrived (#3, #6)."),
        ("check_next", "Ask for the bank's record.\nRISKS\nDispute x · handed off\rCASE"),
    ];
    write_with(&mut world, |request| stubborn(request, &sections));
    insta::assert_snapshot!(world.told("reviewed brief: needs_review")[0]);
    assert_eq!(world.subjects(OBSERVER), ["mediating", "handed off: conflicting_claims"]);
    assert_eq!(world.case.writing.briefs.len(), 1);
}

/// The buyer's receipt, message #3, is for too little and is known from another dispute.
fn with_findings(means: &[Means], set_up: impl FnOnce(&mut World)) -> World {
    let mut world = World::mediating_with(set_up);
    let message = world.send_file(Buyer, "pago.png", "ya pagué", means);
    let receipt = json!({"amount": "2500", "references": ["77304192"]});
    world.read_file(message, json!({"read": receipt}));
    let other = "9d8c7b6a-5f4e-4d3c-8b2a-1f0e9d8c7b6a".parse().unwrap();
    world.input(Input::Proof(ProofNews::Reused(Reuse::new(message, Reused::File, other))));
    world
}

#[test]
fn a_brief_is_drafted_from_the_findings_and_cannot_talk_them_away() {
    let mut world = with_findings(&[Paid, Details], |world| world.rules.drafted_briefs = true);
    world.say(Seller, "no me llegó nada", &[NotReceived, Checked]);
    let source = world.writes[0].source.as_str();
    assert_has(source, "#3 code's check of the buyer's proof: The receipt's amount, 2500.00,");
    assert_has(source, "#3 code's check of the buyer's proof: The same file was sent");
    assert!(!["9d8c7b6a", "77304192", "pago.png"].iter().any(|it| source.contains(it)), "{source}");

    let sections = [
        ("buyer", "The receipt for two thousand five hundred is fine (#3)."),
        ("seller", "Expected two thousand five hundred (#4)."),
        ("risks", "none"),
    ];
    write_with(&mut world, |request| stubborn(request, &sections));
    let (first_screen, rest) = world.told("reviewed brief")[0].split_once("\n\n").unwrap();
    assert_has(first_screen, "The receipt's amount, 2500.00, is not the order's.");
    assert_has(first_screen, "The same file was sent in another dispute");
    assert_has(rest, "- The receipt for two thousand five hundred is fine (#3).");
    assert_has(rest, "SELLER\n[Needs review: the model's text is left out, for a number");
}

#[test]
fn a_question_is_drafted_without_the_findings() {
    let mut world = with_findings(&[Paid], |world| world.rules.drafted_questions = true);
    world.say(Seller, "no me llegó nada", &[NotReceived]);
    assert_eq!(world.case.findings().len(), 2);
    assert!(!world.writes.is_empty());
    for job in &world.writes {
        let source = job.source.as_str();
        assert!(!["2500.00", "another dispute"].iter().any(|it| source.contains(it)), "{source}");
    }
}

#[test]
fn a_claim_must_cite_a_message_of_its_own_party() {
    for claim in ["Says they paid.", "Says they paid (#6).", "Says they paid (#1).", "none"] {
        let mut world = drafting_a_brief(|_| {});
        write_with(&mut world, |request| stubborn(request, &[("buyer", claim)]));
        let mark = "BUYER\n[Needs review: the model's text is left out, for a claim that cites no";
        assert_has(world.told("reviewed brief")[0], mark);
    }
}

/// The texts are a real model's.
#[test]
fn a_section_that_says_nothing_gives_way_to_the_one_that_code_built() {
    let mut world = drafting_a_brief(|_| {});
    let sections = [("contradictions", "#3 seller"), ("check_next", "buyer")];
    write_with(&mut world, |request| stubborn(request, &sections));
    for heading in ["CONTRADICTIONS", "CHECK NEXT"] {
        let mark = "[Needs review: the model's text is left out, for want of an answer.]";
        assert_has(world.told("reviewed brief")[0], &format!("{heading}\n{mark}"));
    }
}

#[test]
fn each_solver_gets_the_brief_in_their_language_even_after_a_takeover() {
    let mut world = drafting_a_brief(|world| {
        world.rules.solvers[1].can_write = true;
        world.rules.solver_languages.insert(READER, "pt".into());
    });
    world.later(Status::InProgress);
    while let Some(job) = world.writes.pop() {
        let buyer = format!("In {} (#3).", job.language);
        world.input(written(
            &job,
            stubborn(&job.request, &[("buyer", &buyer), ("seller", "No (#6).")]),
        ));
    }
    for (solver, claim) in [(SOLVER, "- In en (#3)."), (READER, "- In pt (#3).")] {
        let briefs: Vec<_> = world
            .texts(solver)
            .into_iter()
            .filter(|it| it.contains("· reviewed brief: clean"))
            .collect();
        assert_eq!(briefs.len(), 1);
        assert_has(briefs[0], claim);
    }
}

#[test]
fn at_its_deadline_a_brief_goes_out_marked_unchecked() {
    let mut world = drafting_a_brief(|_| {});
    let job = world.writes.remove(0);
    let sections = [
        ("buyer", "Paid (#3)."),
        ("seller", "No (#6)."),
        ("contradictions", "none"),
        ("risks", "none"),
        ("check_next", "Ask."),
    ];
    world.input(written(&job, stubborn(&job.request, &sections)));
    world.wait(mins(10));
    assert_has(world.told("reviewed brief: unchecked")[0], "SELLER\n[Unchecked, except by code.]");
}

#[test]
fn no_brief_follows_a_dispute_that_has_ended_or_a_model_that_wrote_nothing() {
    let mut ended = drafting_a_brief(|_| {});
    ended.later(Status::Released);
    write_with(&mut ended, |request| stubborn(request, &[("buyer", "Paid (#3).")]));
    let mut failed = drafting_a_brief(|_| {});
    write_with(&mut failed, |_| Answer::Failed);
    for world in [ended, failed] {
        assert!(world.told("reviewed brief").is_empty() && world.case.writing.drafts.is_empty());
    }
}

#[test]
fn a_drafted_question_keeps_the_unit_of_an_amount_in_sats() {
    let rules = World::mediating().rules;
    let standard = "Has the payment of 25000 sats (LBTC) arrived in your account?";
    let words = rules.catalogs.words();
    let checks = tregua_domain::writing::QuestionChecks::new(standard, Vec::new(), words);
    for sound in ["Do you see the 25000 sats (LBTC) in your wallet?", "Do you see the payment?"] {
        assert_eq!(checks.check(sound), [], "{sound}");
    }
    for wrong in ["Do you see the 25000 LBTC?", "Do you see 25000?", "Do you see the sats?"] {
        assert_ne!(checks.check(wrong), [], "{wrong}");
    }
}
