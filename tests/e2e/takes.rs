//! When Tregua takes a dispute, and which disputes it leaves alone.

use std::time::{Duration, Instant};

use tregua_domain::{Holder, Line, Party, SessionState};
use tregua_sim::{Dispute, Dm, PATIENCE, Solver, Trade, World};

use crate::conversation::text;
use crate::rig::{Layout, Rig};
use crate::written_order::hears;

async fn ready(mut rig: Rig) -> Rig {
    rig.run(Layout::OneProcess).await;
    rig.processes[0].probes(200).await;
    rig
}

/// When each of Tregua's requests to the node reached the relay.
fn requests(world: &World) -> Vec<Instant> {
    let (tregua, node) = (world.assistant.public_key(), world.node.public_key());
    (world.relay.log().into_iter())
        .filter(|it| it.event.pubkey == tregua && it.event.tags.public_keys().any(|to| to == node))
        .map(|it| it.at)
        .collect()
}

async fn both_answer(rig: &Rig, dispute: &Dispute) {
    for (party, trader) in [(Party::Buyer, &dispute.buyer), (Party::Seller, &dispute.seller)] {
        trader.next().await.unwrap();
        trader.say("hola").unwrap();
        rig.has_from(dispute.id, party, 1).await;
    }
}

fn opened(world: &World, hours_ago: u64) -> Dispute {
    let opened_ago = Duration::from_hours(hours_ago);
    world.node.open(Trade { opened_ago, ..Trade::default() }).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn by_default_a_dispute_is_alerted_then_taken_after_3_s_and_both_can_answer() {
    let rig = ready(Rig::prepare_with_defaults(World::start().await.unwrap()).await).await;
    let began = Instant::now();
    let dispute = rig.world.node.open(Trade::default()).unwrap();
    let alert = rig.world.solver.wait_for(dispute.id, "new").await.unwrap();
    both_answer(&rig, &dispute).await;
    let [take] = requests(&rig.world)[..] else { panic!("expected one take") };
    assert!(take >= began + Duration::from_secs(3), "taken after {:?}", take - began);
    assert!(alert.arrived < take);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_alert_does_not_wait_for_the_take() {
    let rig = Rig::prepare(World::start().await.unwrap(), r#"mediation.take_delay = "1m""#).await;
    let rig = ready(rig).await;
    let dispute = rig.world.node.open(Trade::default()).unwrap();
    rig.rests_in(dispute.id, SessionState::Opening).await;
    assert_eq!((rig.subjects(dispute.id), dispute.takes()), (vec!["new".into()], 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn by_default_every_party_in_a_burst_of_25_can_answer() {
    let rig = ready(Rig::prepare_with_defaults(World::start().await.unwrap()).await).await;
    let disputes = [(); 25].map(|()| rig.world.node.open(Trade::default()).unwrap());
    let mut mute = 0;
    for trader in disputes.iter().flat_map(|it| [&it.buyer, &it.seller]) {
        trader.next().await.unwrap();
        mute += usize::from(trader.say("hola").is_err());
    }
    assert_eq!(mute, 0, "so many of the 50 parties have no text box");
    for dispute in &disputes {
        for party in Party::BOTH {
            rig.has_from(dispute.id, party, 1).await;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_party_with_no_text_box_gets_one_from_a_second_take_before_the_reminder() {
    let settings = r#"mediation.response_timeout = "8s""#;
    let rig = ready(Rig::prepare(World::start().await.unwrap(), settings).await).await;
    rig.world.node.set_notice_interval(Duration::from_hours(1));
    let dispute = rig.world.node.open(Trade::default()).unwrap();
    dispute.wait_for_takes(1).await.unwrap();
    rig.world.node.set_notice_interval(Duration::ZERO);
    let Dispute { buyer, seller, .. } = &dispute;
    assert!(seller.say("ya me llegó completo").is_err());

    for trader in [buyer, seller] {
        trader.next().await.unwrap();
        let reminder = trader.next().await.unwrap();
        assert!(reminder.text.contains(&text("es", "ARS", &[Line::Reminder])), "{}", reminder.text);
        let takes = requests(&rig.world).into_iter().filter(|&at| at < reminder.arrived).count();
        assert_eq!((takes, trader.has_text_box()), (2, true));
    }
    buyer.say("ya pagué, transferí a las 14:05 por CBU, operación 88412907").unwrap();
    seller.say("ya me llegó completo").unwrap();
    hears(seller, Line::ConfirmReceipt).await;
    seller.say("sí").unwrap();
    let case = rig.rests_in(dispute.id, SessionState::SummaryDelivered).await;
    assert_eq!((case.holder, dispute.takes()), (Some(Holder::Tregua), 2));
    assert_eq!(
        rig.subjects(dispute.id),
        ["new", "mediating", "guidance sent: payment_arrived", "transcript"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn first_start_leaves_40_lapsed_disputes_alone_and_names_them_in_one_message() {
    let world = World::start().await.unwrap();
    let reader = Solver::new(world.assistant.public_key(), std::slice::from_ref(&world.relay));
    let mut rig = Rig::prepare_with_defaults(world.clone()).await;
    let second =
        format!(r#"solvers = [{{ pubkey = "{}", permission = "read" }}, "#, reader.public_key());
    rig.edit_config(|config| config.replace("solvers = [", &second));
    // From 23 hours old, an hour past the escrow's end, to 214 days.
    let lapsed: Vec<_> = (0..40).map(|n| opened(&world, 23 + n * (214 * 24 - 23) / 39)).collect();
    let about_lapsed = |solver: &Solver| -> Vec<Dm> {
        let is_lapsed = |dm: &Dm| lapsed.iter().any(|it| dm.text.contains(&it.id.to_string()));
        solver.all().into_iter().filter(is_lapsed).collect()
    };

    for _start in ["first", "second"] {
        let live = opened(&world, 1);
        rig.run(Layout::OneProcess).await;
        both_answer(&rig, &live).await;
        assert_eq!(lapsed.iter().map(Dispute::takes).sum::<usize>(), 0);
        for solver in [&world.solver, &reader] {
            let is_summary = |dm: &Dm| dm.subject.starts_with("lapsed");
            solver.wait_until("the lapsed disputes", PATIENCE, is_summary).await.unwrap();
        }
        for dispute in &lapsed {
            rig.at_rest(dispute.id, |_| true).await;
        }
        rig.stop().await;

        for solver in [&world.solver, &reader] {
            let told = about_lapsed(solver);
            let subjects: Vec<_> = told.iter().map(|dm| &dm.subject).collect();
            assert_eq!(subjects, ["lapsed (40 disputes)"]);
            assert_eq!(told[0].dispute, Some(lapsed[0].id));
            for dispute in &lapsed {
                assert!(told[0].body.contains(&dispute.id.to_string()), "{}", told[0].body);
            }
        }
    }
    assert_eq!(requests(&world).len(), 2, "one take for each live dispute");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dispute_30_hours_old_is_taken_on_a_node_whose_escrows_last_longer() {
    let world = World::start().await.unwrap();
    world.node.set(|node| node.cltv_delta = 288).unwrap();
    let dispute = opened(&world, 30);
    let rig = ready(Rig::prepare_with_defaults(world).await).await;
    both_answer(&rig, &dispute).await;
    assert!(rig.subjects(dispute.id).iter().all(|subject| subject != "lapsed"));
}
