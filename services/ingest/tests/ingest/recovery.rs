//! What a relay still holds is never lost.

use tregua_bus::subjects::{BACKLOG, Backlog};
use tregua_domain::{DisputeId, Status};

use crate::rig::Rig;

#[tokio::test]
async fn what_was_missed_while_a_relay_was_down_is_read() {
    let rig = Rig::new().await;
    let talking = rig.open();
    rig.start();
    rig.caught_up().await;
    rig.world.relay.go_down().await.unwrap();
    rig.becomes_ready(false).await;
    assert_eq!(rig.bus.ask(&BACKLOG, DisputeId::NONE, &()).await.unwrap(), Backlog::Reading);

    rig.list(&talking);
    talking.buyer.say("anyone?").unwrap();
    let missed = rig.open();
    rig.world.relay.come_back().await.unwrap();
    assert!(rig.revision(&missed, Status::Initiated).await.backlog);
    assert!(rig.message(&talking, "anyone?").await.backlog);
    rig.becomes_ready(true).await;
}

#[tokio::test]
async fn everything_is_published_again_when_nats_has_lost_it() {
    let mut rig = Rig::new().await;
    let dispute = rig.open();
    rig.list(&dispute);
    dispute.buyer.say("before").unwrap();
    rig.start();
    rig.caught_up().await;
    rig.message(&dispute, "before").await;

    rig.stop_nats().await;
    rig.inputs.send_modify(Vec::clear);
    dispute.seller.say("meanwhile").unwrap();
    rig.start_empty_nats().await;
    rig.revision(&dispute, Status::Initiated).await;
    rig.message(&dispute, "before").await;
    rig.message(&dispute, "meanwhile").await;
    rig.caught_up().await;
}

#[tokio::test]
async fn subscriptions_that_the_relay_closes_are_made_again() {
    let rig = Rig::new().await;
    let dispute = rig.open();
    rig.list(&dispute);
    rig.start();
    rig.caught_up().await;
    rig.subscribed_to(&dispute.buyer).await;

    let author = dispute.buyer.channel();
    rig.world.relay.close_subscriptions("error: idle", |filter| {
        filter.authors.as_ref().is_some_and(|authors| authors.contains(&author))
    });
    dispute.buyer.say("in the gap").unwrap();
    rig.message(&dispute, "in the gap").await;

    rig.world.relay.close_subscriptions("error: restarting", |_| true);
    rig.revision(&rig.open(), Status::Initiated).await;
}
