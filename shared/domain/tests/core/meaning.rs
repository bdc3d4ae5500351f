//! The classifier's stand-in: a test says what each message means.

use tregua_domain::MessageId;
use tregua_domain::facts::*;
use tregua_domain::turn::Channel;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Means {
    Paid,
    NotPaid,
    Details,
    Received,
    /// Over the `fact` threshold, and under `guide`.
    ProbablyReceived,
    ReceivedWithProblem,
    NotReceived,
    /// Takes a statement back, and makes no other.
    Unsure,
    Checked,
    Fraud,
    WantsHuman,
    Objects,
    About(Topic),
    Kind(MessageKind),
    In(&'static str),
}

/// Reads a channel as a classifier must: the latest statement wins, and thresholds apply.
pub(crate) fn read(channel: &Channel, meaning: impl Fn(MessageId) -> Vec<Means>) -> Reading {
    let mut it = Reading::default();
    for (_, message) in channel.answers() {
        let id = message.id;
        for means in meaning(id) {
            match means {
                Means::Paid => it.buyer_payment = sure(BuyerPayment::SaysSent, id),
                Means::NotPaid => it.buyer_payment = sure(BuyerPayment::SaysNotSent, id),
                Means::Details => it.buyer_details = sure(true, id),
                Means::Received => it.seller_receipt = sure(SellerReceipt::SaysReceived, id),
                Means::ProbablyReceived => {
                    it.seller_receipt = Fact::new(SellerReceipt::SaysReceived, 0.85, vec![id])
                }
                Means::ReceivedWithProblem => {
                    it.seller_receipt = sure(SellerReceipt::SaysReceivedWithProblem, id)
                }
                Means::NotReceived => it.seller_receipt = sure(SellerReceipt::SaysNotReceived, id),
                Means::Unsure => (it.buyer_payment, it.seller_receipt) = Default::default(),
                Means::Checked => it.seller_checked = sure(true, id),
                Means::Fraud => {
                    it.fraud_signal =
                        Fact::new(true, 0.99, [it.fraud_signal.support, vec![id]].concat())
                }
                Means::About(topic) => it.dispute_topic = sure(topic, id),
                Means::In(language) => it.language = sure(language.into(), id),
                _ if !message.unread => {}
                Means::WantsHuman => it.wants_human = sure(true, id),
                Means::Objects => it.rejects_path = sure(true, id),
                Means::Kind(kind) => it.message_kind = sure(kind, id),
            }
        }
    }
    it.thresholded(channel.party, &Thresholds::default())
}

fn sure<T: Default + PartialEq>(value: T, id: MessageId) -> Fact<T> {
    Fact::new(value, 0.99, vec![id])
}
