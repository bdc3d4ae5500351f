//! A real trade between two `mostro-cli` installations.

use mostro_core::prelude::Action;
use nostr_sdk::prelude::{Event, Kind, Timestamp};
use tregua_sim::{Side, Trader};
use uuid::Uuid;

use crate::client::Client;
use crate::lnd::{self, PaymentHash};
use crate::node::{DISPUTE, ORDER};
use crate::rig::Rig;

const SATS: u64 = 20_000;

/// A trade for 250 USD whose escrow is funded.
pub(crate) struct Trade {
    pub(crate) order: Uuid,
    pub(crate) escrow: PaymentHash,
    pub(crate) buyer_invoice: String,
    pub(crate) buyer: Party,
    pub(crate) seller: Party,
}

pub(crate) struct Party {
    pub(crate) client: Client,
    /// The same person's chat with Tregua, which unlike the client can be waited on.
    pub(crate) chat: Trader,
}

impl Trade {
    /// The client takes the node's next message for its answer, so each step waits for the last
    /// message of the one before. A rig opens one trade at a time.
    pub(crate) async fn open(rig: &Rig) -> Trade {
        let (node, seller, buyer) = (&rig.node, rig.client(), rig.client());
        // With no amount in sats, the client would ask an outside host for a price.
        let offer = format!("neworder -k sell -a {SATS} -c USD -f 250 -m Zelle");
        let order = published(rig, ORDER, "pending", seller.run(&offer)).await;
        buyer.run(&format!("takesell -o {order}")).await;
        let seller = Party::new(rig, Side::Seller, seller).await;
        let buyer = Party::new(rig, Side::Buyer, buyer).await;

        let buyer_invoice = lnd::invoice(rand::random(), SATS);
        buyer.client.run(&format!("addinvoice -o {order} -i {buyer_invoice}")).await;
        node.tells(seller.chat.keys(), Action::PayInvoice).await;
        let escrow = node.lnd.fund_escrow();
        node.tells(seller.chat.keys(), Action::BuyerTookOrder).await;
        node.tells(buyer.chat.keys(), Action::HoldInvoicePaymentAccepted).await;
        Trade { order, escrow, buyer_invoice, buyer, seller }
    }

    /// As [`Trade::open`], and the buyer has marked the fiat as sent.
    pub(crate) async fn paid(rig: &Rig) -> Trade {
        let trade = Trade::open(rig).await;
        trade.act(&trade.buyer, "fiatsent").await;
        rig.node.tells(trade.seller.chat.keys(), Action::FiatSentOk).await;
        trade
    }

    /// Opens a dispute, and returns its id.
    pub(crate) async fn dispute(&self, rig: &Rig, party: &Party) -> Uuid {
        let opening = async {
            // This is what the client says when news of a take overtakes the node's answer.
            let printed = self.act(party, "dispute").await;
            assert!(!printed.contains("mismatched request_id"), "{printed}");
            rig.node.tells(party.chat.keys(), Action::DisputeInitiatedByYou).await;
        };
        published(rig, DISPUTE, "initiated", opening).await
    }

    /// As [`Trade::dispute`], and Tregua has taken it and greeted both parties.
    pub(crate) async fn mediated(&self, rig: &Rig, party: &Party) -> Uuid {
        let dispute = self.dispute(rig, party).await;
        self.greeted(rig, dispute).await;
        dispute
    }

    pub(crate) async fn greeted(&self, rig: &Rig, dispute: Uuid) {
        rig.inbox.wait_for(dispute, "mediating").await.unwrap();
        self.buyer.hears("Have you sent the payment of 250 USD?").await;
        self.seller.hears("Has the payment of 250 USD arrived").await;
        for party in [&self.buyer, &self.seller] {
            // The mobile app would show one, given the node's messages in this order.
            party.chat.wait_for_text_box().await.unwrap();
        }
    }

    /// Writes to Tregua with the client, and returns the chat as the client shows it.
    pub(crate) async fn types(&self, party: &Party, text: &str) -> String {
        // This is how the client learns Tregua's key.
        party.client.run("getdm").await;
        party.client.run_with(&format!("disputechat -o {} -m", self.order), text).await
    }

    /// Asks for, or agrees to, a cooperative cancel.
    pub(crate) async fn cancel(&self, party: &Party) {
        // The client sends the request, but cannot show the node's answer.
        if let Err(printed) = party.client.try_run(&format!("cancel -o {}", self.order)).await {
            assert!(printed.contains("Unknown action: CooperativeCancel"), "{printed}");
        }
    }

    /// Runs one of the client's commands on this order.
    pub(crate) async fn act(&self, party: &Party, command: &str) -> String {
        party.client.run(&format!("{command} -o {}", self.order)).await
    }

    /// How many messages the buyer and the seller have had from Tregua.
    pub(crate) fn heard(&self) -> [usize; 2] {
        [&self.buyer, &self.seller].map(|party| party.chat.heard().len())
    }
}

impl Party {
    async fn new(rig: &Rig, side: Side, client: Client) -> Party {
        let (keys, relays) = (client.trade_keys().await, [rig.node.relay.record.clone()]);
        Party { client, chat: Trader::new(side, keys, rig.keys.public_key(), &relays).unwrap() }
    }

    /// Writes to Tregua without the client, which is quicker.
    pub(crate) async fn says(&self, rig: &Rig, text: &str) {
        rig.node.relay.publish(self.chat.seal(text, Timestamp::now()).unwrap()).await;
    }

    /// Tregua's next message to this party must contain `words`.
    pub(crate) async fn hears(&self, words: &str) {
        let text = self.chat.next().await.unwrap().text;
        assert!(text.contains(words), "expected {words:?}, and heard {text:?}");
    }
}

/// The id of the order or dispute that `cause` makes the node publish.
async fn published(rig: &Rig, kind: Kind, status: &str, cause: impl Future) -> Uuid {
    let mut earlier = 0..rig.node.relay.record.log().len();
    cause.await;
    let is_wanted = |event: &Event| {
        earlier.next().is_none()
            && event.kind == kind
            && event.tags.iter().any(|tag| tag.as_slice() == ["s", status])
    };
    let arrival = rig.node.relay.record.wait_for(status, is_wanted).await.unwrap();
    arrival.event.tags.identifier().unwrap().parse().unwrap()
}
