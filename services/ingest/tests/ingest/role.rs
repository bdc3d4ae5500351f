//! The running role on a relay that behaves.

use futures::StreamExt;
use tokio::time::timeout;
use tregua_bus::subjects::{LOOK_UP, TAKE_REPLIED};
use tregua_domain::{DisputeId, Input, LookUpJob, Order, RequestId, Status};
use tregua_sim::{Dispute, PATIENCE, Trade};

use crate::rig::{Rig, take};

async fn answer(rig: &Rig, dispute: &Dispute) -> Order {
    let pick = |input: &Input| match input {
        Input::TakeAnswered { order, request: Some(RequestId(7)), .. } => Some(*order.clone()),
        _ => None,
    };
    rig.input(DisputeId(dispute.id), pick).await
}

#[tokio::test]
async fn a_dispute_is_followed_from_its_opening_to_its_end() {
    let rig = Rig::new().await;
    let (old, role) = (rig.open(), rig.start());
    rig.caught_up().await;
    assert!(*rig.ready.borrow());
    assert!(rig.revision(&old, Status::Initiated).await.backlog);

    let (dispute, mut replied) = (rig.open(), rig.bus.listen(&TAKE_REPLIED).await.unwrap());
    assert!(!rig.revision(&dispute, Status::Initiated).await.backlog);
    take(&rig.world, &dispute);
    let order = answer(&rig, &dispute).await;
    assert!(order.fiat() == "25000 ARS" && order.escrow_ends_at.is_some(), "{order:?}");
    assert_eq!(timeout(PATIENCE, replied.next()).await.unwrap().unwrap().dispute.0, dispute.id);

    dispute.buyer.say("before the watch").unwrap();
    rig.watch(&dispute).await;
    assert!(rig.message(&dispute, "before the watch").await.backlog);
    let key = "ab".repeat(32);
    dispute.seller.say(&format!("here: SHARED KEY: {key}")).unwrap();
    let message = rig.message(&dispute, "here:").await;
    assert_eq!((message.backlog, message.shared_key), (false, Some(key.into())));

    rig.world.solver.send("wrong seller_receipt").unwrap();
    rig.input(DisputeId::NONE, |input| matches!(input, Input::Feedback(_)).then_some(())).await;
    dispute.release().unwrap();
    rig.revision(&dispute, Status::Released).await;

    rig.stop.cancel();
    timeout(PATIENCE, role).await.unwrap().unwrap().unwrap();
    assert!(!*rig.ready.borrow());
}

#[tokio::test]
async fn the_fiat_code_of_an_old_order_is_fetched_for_a_stored_and_a_live_answer() {
    let rig = Rig::new().await;
    let funded_ago = std::time::Duration::from_hours(9);
    let old = |code: &str| Trade { fiat_code: code.into(), funded_ago, ..Trade::default() };
    let [stored, live] = ["BRL", "EUR"].map(|code| rig.world.node.open(old(code)).unwrap());
    // Newer orders fill the one page of them that is read at the start.
    rig.world.relay.set(|relay| relay.max_results = Some(10));
    (0..10).for_each(|_| drop(rig.open()));
    take(&rig.world, &stored);
    stored.wait_for_takes(1).await.unwrap();
    rig.start();
    rig.caught_up().await;
    take(&rig.world, &live);
    assert_eq!(answer(&rig, &stored).await.fiat(), "25000 BRL");
    assert_eq!(answer(&rig, &live).await.fiat(), "25000 EUR");
}

#[tokio::test]
async fn a_look_up_gives_the_newest_revision_or_says_that_there_is_none() {
    let rig = Rig::new().await;
    let dispute = rig.open();
    dispute.settle().unwrap();
    rig.start();
    let unknown = DisputeId(dispute.order_id);
    for (id, expected) in [(DisputeId(dispute.id), Some(Status::Settled)), (unknown, None)] {
        rig.caught_up().await;
        rig.bus.send(&LOOK_UP, id, &LookUpJob {}).await.unwrap();
        let status = rig.input(id, |input| match input {
            Input::LookedUp { revision } => Some(revision.as_ref().map(|it| it.status)),
            _ => None,
        });
        assert_eq!(status.await, expected);
    }
}

#[tokio::test]
async fn another_channel_passes_a_flood_and_the_flood_is_still_heard() {
    let rig = Rig::new().await;
    let (noisy, quiet) = (rig.open(), rig.open());
    rig.start();
    rig.caught_up().await;
    for dispute in [&noisy, &quiet] {
        rig.watch(dispute).await;
        rig.subscribed_to(&dispute.buyer).await;
    }
    let flood: Vec<_> = (0..250).map(|number| number.to_string()).collect();
    flood.iter().for_each(|text| drop(noisy.buyer.say(text).unwrap()));
    quiet.buyer.say("hola").unwrap();
    rig.message(&noisy, "249").await;

    let inputs = rig.inputs.borrow();
    let mut heard: Vec<_> = (inputs.iter())
        .filter_map(|(_, input)| match input {
            Input::PartyWrote(message) => Some(message.text.as_str()),
            _ => None,
        })
        .collect();
    heard.remove(heard.iter().position(|&text| text == "hola").expect("it waited for the flood"));
    assert_eq!(heard, flood);
}
