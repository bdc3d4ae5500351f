//! The ways in which a mediated dispute can end, other than a release.

use mostro_core::prelude::Action;
use uuid::Uuid;

use crate::rig::{QUICK_TURNS, Rig};
use crate::trade::Trade;
use crate::wire::InvoiceState;

#[tokio::test(flavor = "multi_thread")]
async fn buyer_who_has_not_paid_is_guided_and_both_cancel() {
    let rig = Rig::start(QUICK_TURNS).await;
    let trade = Trade::open(&rig).await;
    let dispute = trade.mediated(&rig, &trade.seller).await;

    trade.buyer.says(&rig, "I have not paid yet").await;
    trade.buyer.hears("Reply with just the number").await;
    trade.buyer.says(&rig, "4").await;
    trade.buyer.hears("I understand that you have not paid").await;

    trade.cancel(&trade.buyer).await;
    rig.node.tells(trade.seller.chat.keys(), Action::CooperativeCancelInitiatedByPeer).await;
    trade.cancel(&trade.seller).await;
    let subjects = [
        "new",
        "mediating",
        "guidance sent: payment_not_sent",
        "transcript",
        "resolved: cooperatively-canceled",
    ];
    ends(&rig, &trade, dispute, &subjects, InvoiceState::Canceled).await;
    assert_eq!(trade.heard(), [3, 1]);
}

#[tokio::test(flavor = "multi_thread")]
async fn solver_takes_over_and_settles() {
    takeover_then("admsettle", "resolved: settled", InvoiceState::Settled).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn solver_takes_over_and_cancels() {
    takeover_then("admcancel", "resolved: seller-refunded", InvoiceState::Canceled).await;
}

async fn takeover_then(command: &str, subject: &str, escrow: InvoiceState) {
    let rig = Rig::start(QUICK_TURNS).await;
    let trade = Trade::paid(&rig).await;
    let dispute = trade.mediated(&rig, &trade.buyer).await;

    rig.solver.run(&format!("admtakedispute -d {dispute}")).await;
    rig.inbox.wait_for(dispute, "taken").await.unwrap();
    trade.seller.says(&rig, "yes, the full amount is in my account").await;
    rig.inbox.wait_for(dispute, "new messages since takeover").await.unwrap();

    rig.solver.run(&format!("{command} -o {}", trade.order)).await;
    ends(
        &rig,
        &trade,
        dispute,
        &["new", "mediating", "taken", "new messages since takeover", subject],
        escrow,
    )
    .await;
    assert_eq!(trade.heard(), [1, 1], "Tregua spoke after the takeover");
}

/// The solver is told exactly `subjects`, and Tregua's one request to the node was its take.
pub(crate) async fn ends(
    rig: &Rig,
    trade: &Trade,
    dispute: Uuid,
    subjects: &[&str],
    escrow: InvoiceState,
) {
    rig.inbox.wait_for(dispute, "resolved").await.unwrap();
    assert_eq!(rig.subjects(dispute), subjects);
    assert_eq!(rig.node.lnd.outcome(trade.escrow).await, escrow);
    assert_eq!(rig.requests().len(), 1);
}
