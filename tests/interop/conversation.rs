//! People who use nothing but `mostro-cli`.

use crate::rig::Rig;
use crate::trade::Trade;

#[tokio::test(flavor = "multi_thread")]
async fn client_chats_as_a_party_and_reads_the_brief_as_a_solver() {
    let rig = Rig::start().await;
    let trade = Trade::paid(&rig).await;
    let dispute = trade.mediated(&rig, &trade.buyer).await;
    let (paid, nothing) = (
        "I sent it at 14:05 with Zelle, reference 8841",
        "I just checked my account and nothing has arrived",
    );

    for (party, claim) in [(&trade.buyer, paid), (&trade.seller, nothing)] {
        // This is how the client learns Tregua's key.
        party.client.run("getdm").await;
        let chat =
            party.client.run_with(&format!("disputechat -o {} -m", trade.order), claim).await;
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
}
