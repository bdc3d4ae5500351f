//! People who use nothing but `mostro-cli`, and a Tregua with default settings.

use mostro_core::prelude::Action;

use crate::endings::ends;
use crate::rig::Rig;
use crate::trade::Trade;
use crate::wire::InvoiceState;

const DEFAULTS: &str = "";
const PAID: &str = "I sent it at 14:05 with Zelle, reference 8841";

#[tokio::test(flavor = "multi_thread")]
async fn by_default_both_are_heard_and_invited_and_the_seller_releases() {
    let rig = Rig::start(DEFAULTS).await;
    let trade = Trade::paid(&rig).await;
    let dispute = trade.mediated(&rig, &trade.buyer).await;

    let received = "yes, the full amount is in my account";
    tokio::join!(trade.types(&trade.buyer, PAID), trade.types(&trade.seller, received));
    trade.seller.hears("do you see the full 250 USD").await;
    trade.types(&trade.seller, "yes").await;
    let invitation = "finish this trade between the two of you";
    trade.seller.hears(invitation).await;
    while !trade.buyer.chat.next().await.unwrap().text.contains(invitation) {}
    for party in [&trade.buyer, &trade.seller] {
        let chat = trade.act(party, "disputechat").await;
        assert!(chat.contains(invitation), "{chat}");
    }
    let transcript = rig.inbox.wait_for(dispute, "transcript").await.unwrap().body;
    assert!(transcript.contains(PAID) && transcript.contains(received), "{transcript}");
    assert_eq!(rig.node.lnd.escrow(trade.escrow).state(), InvoiceState::Accepted);

    trade.act(&trade.seller, "release").await;
    let subjects =
        ["new", "mediating", "guidance sent: payment_arrived", "transcript", "resolved: released"];
    ends(&rig, &trade, dispute, &subjects, InvoiceState::Settled).await;
    rig.node.tells(trade.buyer.chat.keys(), Action::PurchaseCompleted).await;
    assert_eq!(trade.seller.chat.heard().len(), 3);

    // The node gave Tregua both of these with the dispute.
    let preimage = hex::encode(rig.node.lnd.escrow(trade.escrow).r_preimage);
    let written = rig.inbox.all().into_iter().map(|dm| dm.text).chain([rig.tregua.log()]);
    for text in written {
        assert!(!text.contains(&preimage) && !text.contains(&trade.buyer_invoice), "{text}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn by_default_a_conflict_is_handed_off_and_a_solver_reads_the_brief_and_takes_over() {
    let rig = Rig::start(DEFAULTS).await;
    let trade = Trade::paid(&rig).await;
    let dispute = trade.mediated(&rig, &trade.buyer).await;
    let (paid, nothing) = (PAID, "I just checked my account and nothing has arrived");

    let chats = tokio::join!(trade.types(&trade.buyer, paid), trade.types(&trade.seller, nothing));
    for chat in [chats.0, chats.1] {
        assert!(chat.contains("I am an automated assistant"), "{chat}");
    }
    rig.inbox.wait_for(dispute, "transcript").await.unwrap();
    while !trade.seller.chat.next().await.unwrap().text.contains("I am passing this dispute") {}
    let chat = trade.act(&trade.seller, "disputechat").await;
    assert!(chat.contains("I am passing this dispute") && !chat.contains("8841"), "{chat}");

    let tregua = rig.keys.public_key();
    let brief = rig.inbox.wait_for(dispute, "handed off: conflicting_claims").await.unwrap();
    for fact in [paid, nothing, &trade.order.to_string(), "250 USD", "Zelle", "fiat-sent"] {
        assert!(brief.text.contains(fact), "{fact:?} is not in:\n{}", brief.text);
    }
    let shown = rig.solver.run(&format!("-m {tregua} getadmindm")).await;
    for line in brief.text.lines() {
        assert!(shown.contains(line), "{line:?} is not in:\n{shown}");
    }

    rig.solver.run(&format!("admtakedispute -d {dispute}")).await;
    rig.inbox.wait_for(dispute, "taken").await.unwrap();
    rig.solver.run(&format!("admsettle -o {}", trade.order)).await;
    let handoff = "handed off: conflicting_claims";
    let subjects = ["new", "mediating", handoff, "transcript", "taken", "resolved: settled"];
    ends(&rig, &trade, dispute, &subjects, InvoiceState::Settled).await;
}
