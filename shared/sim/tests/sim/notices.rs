//! The race between the node's "dispute opened" notices and its news of a take.

use std::time::{Duration, Instant};

use tregua_sim::{Dispute, NOTICE_INTERVAL, Trade, Trader, World};

use crate::support::{read, take};

const NEVER: Duration = Duration::from_hours(1);

/// When the node's notice of the dispute reached the relay.
async fn notified(world: &World, trader: &Trader) -> Instant {
    let is_notice = |event: &_| {
        let action =
            read(event, trader.keys()).map(|it| it.get_inner_message_kind().action.clone());
        action.is_some_and(|action| format!("{action:?}").starts_with("DisputeInitiated"))
    };
    world.relay.wait_for("a notice", is_notice).await.unwrap().at
}

fn text_boxes(dispute: &Dispute) -> [bool; 2] {
    [&dispute.buyer, &dispute.seller].map(Trader::has_text_box)
}

#[tokio::test]
async fn notices_of_all_disputes_leave_one_queue_an_interval_apart() {
    let world = World::start().await.unwrap();
    let mut last = Instant::now();
    for dispute in [(); 2].map(|()| world.node.open(Trade::default()).unwrap()) {
        for trader in [&dispute.seller, &dispute.buyer] {
            let at = notified(&world, trader).await;
            assert!(at >= last + NOTICE_INTERVAL);
            last = at;
        }
    }
}

#[tokio::test]
async fn a_take_before_the_notice_leaves_no_text_box_until_a_second_take() {
    let world = World::start().await.unwrap();
    world.node.set_notice_interval(NEVER);
    let dispute = world.node.open(Trade::default()).unwrap();
    take(&world, &world.assistant, dispute.id, 0).await;
    world.node.set_notice_interval(Duration::ZERO);
    notified(&world, &dispute.buyer).await;
    assert_eq!(text_boxes(&dispute), [false, false]);
    let error = dispute.seller.say("hola").unwrap_err().to_string();
    assert!(error.contains("text box"), "{error}");
    assert!(world.relay.log().iter().all(|it| it.event.pubkey != dispute.seller.channel()));

    let again = take(&world, &world.assistant, dispute.id, 0);
    tokio::join!(dispute.seller.wait_for_text_box(), again).0.unwrap();
    assert_eq!(text_boxes(&dispute), [true, true]);
    dispute.seller.say("hola").unwrap();
}

#[tokio::test]
async fn no_take_is_too_quick_with_the_queue_off_or_for_an_old_dispute() {
    for (interval, opened_ago) in [(Duration::ZERO, Duration::ZERO), (NEVER, NEVER)] {
        let world = World::start().await.unwrap();
        world.node.set_notice_interval(interval);
        let dispute = world.node.open(Trade { opened_ago, ..Trade::default() }).unwrap();
        assert_eq!(text_boxes(&dispute), [false, false]);
        dispute.take_over(&world.solver).unwrap();
        assert_eq!(text_boxes(&dispute), [true, true]);
    }
}
