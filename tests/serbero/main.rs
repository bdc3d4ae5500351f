//! The switch from the real Serbero 0.2.5: it is stopped with a dispute in each of its states, and
//! Tregua starts on its config, its variables and its database. Every address is on loopback.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod judge;
mod peer;
#[allow(dead_code, reason = "the end-to-end suite uses the rest")]
#[path = "../e2e/process.rs"]
mod process;

use std::path::Path;
use std::time::Duration;

use nix::sys::signal::Signal;
use tregua_domain::catalog::Blanks;
use tregua_domain::{Catalogs, Line, Time};
use tregua_model_mock::Mock;
use tregua_sim::{Dispute, Solver, Trade, Trader, World};

use crate::judge::{DETAILS, HUMAN, NOTHING, PAID, RECEIVED};
use crate::peer::{Serbero, secrets};
use crate::process::{Process, tregua};

/// Named for how Serbero leaves them. The fixture's tests tell them apart by their fiat amounts.
struct Disputes {
    greeted: Dispute,
    asked: Dispute,
    held: Dispute,
    guided: Dispute,
    handed_off: Dispute,
    released: Dispute,
    taken_over: Dispute,
    untaken: Dispute,
}

#[tokio::test(flavor = "multi_thread")]
async fn tregua_carries_on_from_serbero_with_no_second_greeting_and_no_repeated_alert() {
    let (world, judge) = (World::start().await.unwrap(), judge::start().await);
    let dir = tempfile::tempdir().unwrap();
    let all = mediate_and_stop(dir.path(), &world, &judge).await;
    let Disputes { greeted, asked, held, guided, handed_off, released, taken_over, untaken } = &all;
    let mediated = [greeted, asked, held, guided, handed_off, released, taken_over];
    let (told, observed) = (world.solver.all().len(), world.observer.all().len());
    let heard = |dispute: &Dispute| dispute.buyer.heard().len() + dispute.seller.heard().len();
    let heard_before = mediated.map(heard);

    // While neither runs.
    world.node.set(|node| node.down = false).unwrap();
    greeted.seller.say(RECEIVED).unwrap();
    held.take_over(&world.solver).unwrap();

    let mut run = Process::start(tregua(dir.path()).envs(secrets(&world)).arg("run")).await;
    run.logs("imported from Serbero: 8 (5 resumed, 1 open, 2 as history)").await;

    hears(&greeted.seller, "en", Line::ConfirmReceipt).await;
    greeted.seller.say("yes").unwrap();
    hears(&greeted.buyer, "en", Line::Invitation).await;
    hears(&greeted.seller, "en", Line::Invitation).await;

    asked.buyer.say(DETAILS).unwrap();
    asked.seller.say(NOTHING).unwrap();
    let brief = world.solver.wait_for(asked.id, "handed off").await.unwrap().body;
    assert!(brief.contains("Escrow: about"), "the answer to Serbero's take is read again: {brief}");
    let transcript = world.solver.wait_for(asked.id, "transcript").await.unwrap().body;
    assert_eq!(transcript.matches(PAID).count(), 1, "{transcript}");

    handed_off.seller.say(NOTHING).unwrap();
    let news = world.solver.wait_for(handed_off.id, "new messages").await.unwrap().body;
    assert!(news.contains(NOTHING) && !news.contains(HUMAN), "{news}");

    hears(&untaken.buyer, "es", Line::Greeting).await;
    world.solver.wait_for(held.id, "transcript").await.unwrap();
    // A solver's messages about one dispute go in order, so the last shows that all have come.
    for dispute in [greeted, asked, held, guided, handed_off, taken_over, untaken] {
        dispute.release().unwrap();
        world.solver.wait_for(dispute.id, "resolved").await.unwrap();
    }
    assert!(run.end(Signal::SIGTERM).await.success());

    let resolved = "resolved: released";
    for (dispute, expected) in [
        (greeted, &["guidance sent: payment_arrived", "transcript", resolved][..]),
        (asked, &["handed off: conflicting_claims", "transcript", resolved]),
        (held, &["taken", "transcript", resolved]),
        (guided, &[resolved]),
        (handed_off, &["new messages since handoff", resolved]),
        (released, &[]),
        (taken_over, &[resolved]),
        (untaken, &["mediating", resolved]),
    ] {
        assert_eq!(subjects(&world.solver, told, dispute), expected);
        let repeated = subjects(&world.observer, observed, dispute);
        assert!(
            repeated.iter().all(|subject| expected.contains(&subject.as_str())),
            "{repeated:?}"
        );
    }
    let greeting = words("en", Line::Greeting);
    for dispute in mediated {
        let messages = [dispute.buyer.heard(), dispute.seller.heard()].concat();
        assert!(messages.iter().all(|message| !message.text.contains(&greeting)));
        assert_eq!(dispute.takes(), 1);
    }
    for quiet in [2, 3, 5, 6] {
        assert_eq!(heard(mediated[quiet]), heard_before[quiet]);
    }
}

async fn mediate_and_stop(dir: &Path, world: &World, judge: &Mock) -> Disputes {
    // Serbero mistakes its own take for a solver's on a dispute that is under a second old.
    let opened_ago = Duration::from_secs(5);
    let open = |fiat_amount| world.node.open(Trade { fiat_amount, opened_ago, ..Trade::default() });
    let opened = [1, 2, 3, 4, 5, 6, 7].map(|amount| open(amount).unwrap());
    let serbero = Serbero::start(dir, world, judge);
    for dispute in &opened {
        serbero.records(dispute, "mediation_opened").await;
        serbero.records(dispute, "observer_notified").await;
    }
    let [greeted, asked, held, guided, handed_off, released, taken_over] = opened;

    asked.buyer.say(PAID).unwrap();
    held.buyer.say(DETAILS).unwrap();
    held.seller.say(NOTHING).unwrap();
    guided.seller.say(RECEIVED).unwrap();
    handed_off.buyer.say(HUMAN).unwrap();
    released.release().unwrap();
    serbero.sends(&asked, "ask_buyer_details", 1).await;
    serbero.sends(&held, "hold_notice", 2).await;
    serbero.sends(&guided, "guide_arrived_buyer", 1).await;
    serbero.sends(&handed_off, "handoff_notice", 2).await;
    for (dispute, subject) in [(&guided, "guidance sent"), (&handed_off, "handed off")] {
        let observer = world.observer.public_key();
        let notified =
            format!(r#"observer_notified{{"observer":"{observer}","subject":"{subject}"#);
        serbero.records(dispute, &notified).await;
    }
    serbero.records(&released, "finished").await;
    taken_over.take_over(&world.solver).unwrap();
    serbero.records(&taken_over, "session_superseded").await;

    world.node.set(|node| node.down = true).unwrap();
    let untaken = world.node.open(Trade::default()).unwrap();
    serbero.records(&untaken, "new_dispute").await;
    serbero.stop().await;
    Disputes { greeted, asked, held, guided, handed_off, released, taken_over, untaken }
}

async fn hears(trader: &Trader, language: &str, line: Line) {
    let words = words(language, line);
    while !trader.next().await.unwrap().text.contains(&words) {}
}

/// The line, up to any amount in it.
fn words(language: &str, line: Line) -> String {
    let blanks = Blanks { amount: "\n".into(), time: Time::default() };
    let text = Catalogs::embedded().unwrap().render(&language.into(), &[line], &blanks);
    text.lines().next().unwrap().into()
}

/// Of the messages after the first `skipped`, without any count in brackets.
fn subjects(solver: &Solver, skipped: usize, dispute: &Dispute) -> Vec<String> {
    let later = solver.all().into_iter().skip(skipped);
    let about_it = later.filter(|message| message.dispute == Some(dispute.id));
    about_it.map(|message| message.subject.split(" (").next().unwrap().into()).collect()
}
