use std::path::Path;
use std::sync::LazyLock;

use tregua_domain::facts::BuyerPayment::{SaysNotSent, SaysSent};
use tregua_domain::facts::SellerReceipt::{
    self, SaysNotReceived, SaysReceived, SaysReceivedWithProblem,
};
use tregua_domain::facts::{Reading, Thresholds};
use tregua_domain::turn::{Ask, Channel, Utterance};
use tregua_domain::{MessageId, Party};

use super::Builtin;
use super::train::{Corpus, fingerprint};

static BUILTIN: LazyLock<Builtin> = LazyLock::new(|| Builtin::embedded().unwrap());

/// Lines of a script that are ours. `?fact` is a question about that fact.
const INVITATION: &str = "<invitation>";
const STATUS: &str = "<status>";

/// The opening question, then the script. What follows our last message is unread.
fn channel(party: Party, script: &[&str]) -> Channel {
    let opening = if party == Party::Buyer { "?buyer_payment" } else { "?seller_receipt" };
    let mut messages: Vec<Utterance> = ([&opening].into_iter().chain(script).zip(0..))
        .map(|(&text, id)| {
            let ask: Option<Ask> = text.strip_prefix('?').and_then(|ask| ask.parse().ok());
            let ours = ask.is_some() || [INVITATION, STATUS].contains(&text);
            let closes = text == INVITATION;
            Utterance {
                id: MessageId(id),
                ours,
                text: text.into(),
                ask,
                closes,
                ..Utterance::default()
            }
        })
        .collect();
    messages
        .iter_mut()
        .rev()
        .take_while(|message| !message.ours)
        .for_each(|message| message.unread = true);
    Channel { party, messages, asked: None }
}

fn read(channel: &Channel) -> Reading {
    BUILTIN.read(channel).thresholded(channel.party, &Thresholds::default())
}

fn buyer(script: &[&str]) -> Reading {
    read(&channel(Party::Buyer, script))
}

fn seller(script: &[&str]) -> Reading {
    read(&channel(Party::Seller, script))
}

fn receipt(script: &[&str]) -> SellerReceipt {
    seller(script).seller_receipt.value
}

#[test]
fn the_weights_were_trained_on_this_corpus_with_these_features() {
    let corpus = Corpus::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/train")).unwrap();
    assert!(
        fingerprint(&corpus) == BUILTIN.model.fingerprint,
        "run `cargo run -p tregua-classifier --example train`"
    );
}

#[test]
fn plain_statements_are_sure_enough_to_guide_on() {
    for text in ["ya me llegó completo", "sí", "sim", "yes"] {
        let reading = seller(&[text]);
        assert_eq!(
            (reading.seller_receipt.value, reading.can_guide),
            (SaysReceived, true),
            "{text}"
        );
    }
    for (text, payment) in [("todavía no pagué", SaysNotSent), ("I paid an hour ago", SaysSent)] {
        let reading = buyer(&[text]);
        assert_eq!((reading.buyer_payment.value, reading.can_guide), (payment, true), "{text}");
    }
    assert_eq!(receipt(&["no me llegó nada"]), SaysNotReceived);
}

#[test]
fn money_from_a_third_party_is_a_problem_and_a_fraud_signal() {
    let reading = seller(&["o Pix caiu, mas veio no nome de outra pessoa"]);
    assert_eq!(reading.seller_receipt.value, SaysReceivedWithProblem);
    assert!(reading.fraud_signal.value);
    assert_eq!(reading.fraud_signal.support, [MessageId(1)]);
}
