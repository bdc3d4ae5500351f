//! Taking disputes from the real node.

use crate::node::Settings;
use crate::rig::{QUICK_TURNS, Rig};
use crate::trade::Trade;

/// On a relay with no delay, the revision that our own take causes races the node's reply.
#[tokio::test(flavor = "multi_thread")]
async fn ten_disputes_in_a_row_are_all_mediated() {
    let rig = Rig::start(QUICK_TURNS).await;
    let mut disputes = Vec::new();
    for _ in 0..10 {
        let trade = Trade::open(&rig).await;
        disputes.push((trade.mediated(&rig, &trade.buyer).await, trade));
    }
    for (dispute, trade) in &disputes {
        // Only a mediation that is still live answers.
        trade.seller.says(&rig, "yes, the full amount is in my account").await;
        trade.seller.hears("do you see the full 250 USD").await;
        assert_eq!(rig.subjects(*dispute), ["new", "mediating"]);
    }
    assert_eq!(rig.requests().len(), 10);
}

#[tokio::test(flavor = "multi_thread")]
async fn take_carries_the_proof_of_work_that_the_node_asks_for() {
    let settings = |key| Settings { assistant: Some(key), pow: 4, pow_first_contact: 10 };
    let rig = Rig::start_with(QUICK_TURNS, settings).await;
    let trade = Trade::open(&rig).await;
    trade.mediated(&rig, &trade.buyer).await;
    let mined: Vec<_> = rig.requests().iter().map(|take| take.id.check_pow(10)).collect();
    assert_eq!(mined, [true]);
}

#[tokio::test(flavor = "multi_thread")]
async fn unregistered_key_alerts_solvers_and_mediates_once_registered() {
    let mut rig = Rig::start_with(QUICK_TURNS, |_| Settings::default()).await;
    let trade = Trade::open(&rig).await;
    let dispute = trade.dispute(&rig, &trade.buyer).await;
    let alert = rig.inbox.wait_for(dispute, "mediation could not start").await.unwrap();
    assert!(alert.body.contains("registered"), "{}", alert.body);
    assert_eq!(trade.heard(), [0, 0]);

    rig.node.settings.assistant = Some(rig.keys.public_key());
    rig.node.restart().await;
    trade.greeted(&rig, dispute).await;
    assert_eq!(rig.subjects(dispute), ["new", "mediation could not start", "mediating"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn second_take_before_a_reminder_is_not_mistaken_for_a_takeover() {
    let rig = Rig::start(&format!("{QUICK_TURNS}\nmediation.response_timeout = \"10s\"")).await;
    let trade = Trade::open(&rig).await;
    let dispute = trade.mediated(&rig, &trade.buyer).await;
    trade.seller.chat.next().await.unwrap();
    assert_eq!(rig.requests().len(), 2);
    trade.seller.says(&rig, "yes, the full amount is in my account").await;
    trade.seller.hears("do you see the full 250 USD").await;
    assert_eq!(rig.subjects(dispute), ["new", "mediating"]);
}
