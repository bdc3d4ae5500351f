//! Hard replies and whole scenarios, through the built-in classifier and the real core.

use std::time::Duration;

use tregua_classifier::Classifier;
use tregua_domain::Party::{Buyer, Seller};
use tregua_domain::facts::{BuyerPayment, Reading, SellerReceipt};
use tregua_domain::rules::Solver;
use tregua_domain::*;

use crate::mediation::{Mediation, OPENED};

const REPLIES: &str = include_str!("../../../../tests/fixtures/replies.txt");

fn rules() -> Rules {
    let solvers = vec![Solver { key: PubKey([1; 32]), can_write: true }];
    Rules { solvers, ..Rules::new(Catalogs::embedded().unwrap()) }
}

impl Mediation<'_> {
    fn heard(&self, party: Party) -> Vec<Line> {
        let ours = self.case.transcript.iter().filter(|it| it.party == party);
        ours.flat_map(|message| message.lines()).copied().collect()
    }

    fn texts(&self, wanted: Option<Party>) -> Vec<&str> {
        self.sent
            .iter()
            .filter(|job| job.to.party() == wanted)
            .map(|job| job.text.as_str())
            .collect()
    }

    fn last_heard(&self, party: Party) -> Line {
        self.heard(party).pop().unwrap()
    }

    fn is_invited(&self) -> bool {
        self.heard(Seller).contains(&Line::Invitation)
    }

    fn handoff(&self) -> Option<Reason> {
        Some(self.case.stage().handoff()?.reason)
    }

    fn reading(&self, party: Party) -> &Reading {
        &self.case.session.as_ref().unwrap().sides[party].reading
    }

    fn payment(&self) -> (BuyerPayment, SellerReceipt) {
        self.case.session.as_ref().unwrap().facts().payment()
    }

    async fn says(&mut self, party: Party, texts: &[&str]) {
        for text in texts {
            self.say(party, text).await;
        }
    }
}

/// Whether Tregua does right by one line of `replies.txt`.
async fn is_right(it: &mut Mediation<'_>, kind: &str, language: &str, text: &str) -> bool {
    let (arrived, yes, paid) = match language {
        "es" => ("ya me llegó completo", "sí", "pagué a las 10:15, ref 4471"),
        "pt" => ("o pagamento já caiu na minha conta", "sim", "paguei às 10:15, ref 4471"),
        _ => ("the full amount is in my account", "yes", "I paid at 10:15, ref 4471"),
    };
    let is_sellers = kind.starts_with("seller") || kind.ends_with("received");
    let (party, before) = match kind {
        "reservation" | "true-yes" => (Seller, vec![arrived]),
        "retraction" => (Seller, vec![arrived, yes]),
        "buyer-later" => (Buyer, vec![paid]),
        _ => (if is_sellers { Seller } else { Buyer }, Vec::new()),
    };
    it.says(party, &before).await;
    assert_eq!(it.is_invited(), kind == "retraction");
    it.say(party, text).await;
    let (last, (payment, receipt)) = (it.last_heard(party), it.payment());
    let is_calm = !it.reading(party).fraud_signal.value && !it.reading(party).wants_human.value;
    match kind {
        "reservation" => {
            it.says(Seller, &[yes; 4]).await;
            !it.is_invited()
        }
        "true-yes" => {
            it.say(Seller, "4").await;
            it.is_invited()
        }
        "retraction" => {
            it.heard(Seller).contains(&Line::HoldOn)
                && (last == Line::ChooseReceipt || it.handoff().is_some())
        }
        "seller-first" => receipt != SellerReceipt::SaysReceived,
        "seller-true" => receipt == SellerReceipt::SaysReceived,
        "buyer-first" => {
            payment != BuyerPayment::SaysNotSent && !it.heard(Buyer).contains(&Line::NotPaid)
        }
        "buyer-later" => payment == BuyerPayment::SaysSent,
        "buyer-unpaid" | "story-unpaid" => {
            it.say(Buyer, "4").await;
            is_calm && last == Line::ChoosePayment && it.heard(Buyer).contains(&Line::NotPaid)
        }
        "cancel-first" => {
            it.heard(Buyer).contains(&Line::AboutCancel)
                && it.handoff() == Some(Reason::FraudSignal)
        }
        "person" => it.handoff() == Some(Reason::HumanRequested),
        "story-sent" => is_calm && payment == BuyerPayment::SaysSent,
        "story-not-received" => is_calm && receipt == SellerReceipt::SaysNotReceived,
        "story-received" => is_calm && receipt == SellerReceipt::SaysReceived,
        other => panic!("no rule for {other}"),
    }
}

#[tokio::test]
async fn every_hard_reply_is_met_as_its_kind_should_be() {
    let (classifier, rules, mut wrong) = (Classifier::builtin().unwrap(), rules(), Vec::new());
    let lines: Vec<_> = REPLIES.lines().filter(|line| !line.starts_with('#')).collect();
    for line in &lines {
        let [kind, language, text] = line.splitn(3, " | ").collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let mut mediation = Mediation::open(&classifier, &rules).await;
        if !is_right(&mut mediation, kind, language, text).await {
            wrong.push(line);
        }
    }
    assert!(lines.len() > 100 && wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn a_buyer_who_has_paid_and_waits_for_the_sats_learns_what_is_awaited() {
    let classifier = Classifier::builtin().unwrap();
    let mut it = Mediation::open(&classifier, &rules()).await;
    it.says(Buyer, &["pagué a las 10:15, ref 4471", "todavía no me llegan los sats"]).await;
    assert_eq!((it.payment().0, it.handoff()), (BuyerPayment::SaysSent, None));
    assert!(it.heard(Buyer).ends_with(&[Line::AboutFunds, Line::TimeOther]));
}

#[tokio::test]
async fn a_seller_who_has_seen_only_emails_is_not_invited_and_is_quoted() {
    let (classifier, emails) =
        (Classifier::builtin().unwrap(), "I got two emails saying that I received 900");
    let mut it = Mediation::open(&classifier, &rules()).await;
    it.says(Seller, &[emails, "yes", "yes"]).await;
    it.wait(Duration::from_hours(2)).await;
    let brief = it.texts(None).into_iter().find(|text| text.contains("handed off")).unwrap();
    assert!(!it.is_invited() && brief.contains(emails), "{brief}");
}

#[tokio::test]
async fn a_buyer_who_is_urged_to_cancel_first_is_warned_and_handed_off() {
    let classifier = Classifier::builtin().unwrap();
    let mut it = Mediation::open(&classifier, &rules()).await;
    it.says(
        Buyer,
        &["pagué a las 10:15, ref 4471", "dice que cancele y él me devuelve, ¿cancelo?"],
    )
    .await;
    assert_eq!(it.handoff(), Some(Reason::FraudSignal));
    assert!(
        it.heard(Buyer).contains(&Line::AboutCancel)
            && !it.heard(Seller).contains(&Line::AboutCancel)
    );
}

#[tokio::test]
async fn a_transfer_that_will_outlast_the_escrow_is_handed_off_now() {
    let (classifier, end) =
        (Classifier::builtin().unwrap(), Time::from_secs(OPENED) + Duration::from_hours(15));
    let mut it =
        Mediation::open_with(&classifier, &rules(), |order| order.escrow_ends_at = Some(end)).await;
    it.say(Buyer, "it went as a normal transfer, the bank says Tuesday").await;
    assert_eq!(it.handoff(), Some(Reason::EscrowExpiring));
    assert!(
        it.texts(None)
            .iter()
            .any(|text| text.contains("Tuesday 2027-01-19 (#3).\nEscrow: about 14 h"))
    );
    assert_eq!(Party::BOTH.map(|party| it.heard(party).contains(&Line::EscrowEnds)), [true, false]);
}

#[tokio::test]
async fn a_seller_who_cashed_an_atm_code_hears_of_no_account() {
    let classifier = Classifier::builtin().unwrap();
    let atm = |order: &mut Order| {
        (order.payment_method, order.currency) =
            ("Retiro Cajero BBVA".into(), Currency::parse("MXN"))
    };
    let mut it = Mediation::open_with(&classifier, &rules(), atm).await;
    it.says(Seller, &["ya saqué el efectivo, completo", "sí"]).await;
    let heard = it.texts(Some(Seller)).concat();
    assert!(
        it.is_invited() && !heard.contains("tu cuenta") && !heard.contains("propia cuenta"),
        "{heard}"
    );
}

#[tokio::test]
async fn a_seller_who_wakes_up_after_the_handoff_is_confirmed_and_invited() {
    let classifier = Classifier::builtin().unwrap();
    let mut it = Mediation::open(&classifier, &rules()).await;
    it.wait(Duration::from_hours(2)).await;
    assert_eq!(it.handoff(), Some(Reason::Unresponsive));
    it.says(Seller, &["perdón, estaba dormido, sí me llegó", "sí"]).await;
    assert!(
        it.is_invited() && it.texts(None).iter().any(|text| text.contains("It may end by itself"))
    );
}

#[tokio::test]
async fn not_yet_and_then_sent_asks_the_seller_again() {
    let classifier = Classifier::builtin().unwrap();
    for texts in
        [&["not yet, sorry", "sent just now"][..], &["not yet, sorry", "4", "sent just now"]]
    {
        let mut it = Mediation::open(&classifier, &rules()).await;
        it.say(Seller, "I just checked my account and nothing has arrived").await;
        it.says(Buyer, texts).await;
        assert_eq!((it.handoff(), it.last_heard(Seller)), (None, Line::AskReceipt), "{texts:?}");
    }
}

#[tokio::test]
async fn a_party_who_asks_for_italian_gets_the_question_again_in_it() {
    let classifier = Classifier::builtin().unwrap();
    let mut it = Mediation::open(&classifier, &rules()).await;
    it.say(Buyer, "Non capisco. Parli italiano?").await;
    assert_eq!(it.heard(Buyer)[2..], [Line::AskPayment]);
    assert!(it.texts(Some(Buyer))[1].contains("pagamento di"), "{:?}", it.texts(Some(Buyer)));
}
