//! The sections of a brief that give the parties' accounts, each as its lines.

use super::{Telling, capitalised};
use crate::say;
use crate::stored::{Answers, Choice};
use crate::values::{
    BuyerPayment, FACTS, FactName, Language, MessageId, Party, Reputation, SellerReceipt, Topic,
};

impl Telling<'_> {
    pub(super) fn trade_and_dispute(&self) -> Vec<String> {
        let phrases = self.phrases;
        let marked = self.case.order().and_then(|order| order.was_marked_paid());
        let topic = Some(self.facts.dispute_topic().value)
            .filter(|topic| !matches!(topic, Topic::NotYetClear | Topic::PaymentNotConfirmed));
        let lines = [
            self.trade(),
            Some(self.opening()),
            marked.map(|paid| say!(phrases, if paid { "marked_paid" } else { "not_marked_paid" })),
            self.guidance(),
            topic.map(|topic| {
                let topic = say!(phrases, format!("topic_{topic}"));
                say!(phrases, "topic", topic = topic, fact = phrases.fact(FactName::DisputeTopic))
            }),
        ];
        lines.into_iter().flatten().collect()
    }

    /// Each claim is followed by its fact's name, which a solver needs to report it as wrong.
    pub(super) fn account(&self, party: Party) -> Vec<String> {
        let (case, phrases, reading) = (self.case, self.phrases, &self.facts[party]);
        if case.arrivals(party).next().is_none() {
            return vec![self.background(party)];
        }
        let payment = phrases.fact(match party {
            Party::Buyer => FactName::BuyerPayment,
            Party::Seller => FactName::SellerReceipt,
        });
        let stated = FACTS.iter().filter(|row| row.has_clause() && row.is_stated(reading));
        let stated: Vec<_> = stated.filter_map(|row| Some((row, row.name(party)?))).collect();
        let mut claims = vec![format!("{} ({payment})", capitalised(&self.claim(party)))];
        claims.extend(stated.iter().map(|&(row, name)| {
            format!("{} ({})", say!(phrases, format!("clause_{}", row.key)), phrases.fact(name))
        }));
        let mut lines = vec![claims.join(", ") + "."];

        let supporting = [reading.fraud_signal.support.clone(), reading.payment_support()]
            .into_iter()
            .chain(stated.iter().map(|(row, _)| row.get(reading).support))
            .chain([reading.dispute_topic.support.clone()])
            .flat_map(|support| support.into_iter().rev().take(2));
        // A file or a key with no words beside it is under EVIDENCE.
        let newest_first =
            || case.written_by(party).rev().filter(|it| !it.text.as_str().trim().is_empty());
        let enclosing = newest_first().filter(|message| message.attachment().is_some());
        let answers = self.side(party).map(|side| &side.answers).into_iter();
        let doubts = answers
            .flat_map(|it| it.doubts.iter().copied().chain(it.late_payment.map(|late| late.0)));
        let worth_quoting = (newest_first().take(1).map(|message| message.id))
            .chain(doubts)
            .chain(supporting)
            .chain(enclosing.map(|message| message.id));
        lines.extend(self.quoted(party, worth_quoting));
        lines.push(self.background(party));
        lines
    }

    /// Their reputation, their language if it is not the reader's, and when they last wrote.
    pub(super) fn background(&self, party: Party) -> String {
        let phrases = self.phrases;
        let reputation = match self.case.order().map(|it| it.reputation[party]).unwrap_or_default()
        {
            Reputation::Rated { rating, reviews, days } => {
                let key = match reviews {
                    0 => "reputation_new",
                    1 => "reputation_one",
                    _ => "reputation_many",
                };
                say!(phrases, key, rating = format!("{rating:.1}"), reviews = reviews, days = days)
            }
            Reputation::Private => say!(phrases, "reputation_private"),
            Reputation::Unknown => say!(phrases, "reputation_unknown"),
        };
        let language = Some(&self.facts[party].language.value)
            .filter(|&it| *it != Language::default() && it.as_str() != phrases.language());
        let last = self.case.arrivals(party).map(|message| message.shown_at()).max();
        let sentences = [
            Some(say!(phrases, "reputation", reputation = reputation)),
            language.map(|language| say!(phrases, "language", language = language)),
            last.map(|at| say!(phrases, "last_wrote", ago = phrases.ago(at, self.now))),
        ];
        Vec::from_iter(sentences.into_iter().flatten()).join(" ")
    }

    pub(super) fn contradictions(&self) -> Vec<String> {
        let (case, phrases, facts) = (self.case, self.phrases, &self.facts);
        let (payment, receipt) = facts.payment();
        let marked_paid = case.order().and_then(|order| order.was_marked_paid()) == Some(true);
        let is_pending = self.choice(Party::Seller) == Some(Choice::Pending);
        let (sent, unsent) =
            (payment == BuyerPayment::SaysSent, payment == BuyerPayment::SaysNotSent);
        let denied = receipt == SellerReceipt::SaysNotReceived;
        let found = [
            (facts.claims_conflict() && sent && !is_pending, "sent_but_not_arrived"),
            (facts.claims_conflict() && unsent, "unsent_but_arrived"),
            (marked_paid && unsent, "marked_but_unsent"),
            (marked_paid && !sent && !unsent && denied, "marked_but_not_arrived"),
        ];
        let statements = Party::BOTH.into_iter().filter_map(|party| {
            let support = facts[party].payment_support();
            Some(case.written_by(party).rfind(|it| support.contains(&it.id))?.id.to_string())
        });
        let see = match Vec::from_iter(statements).join(&format!(" {} ", say!(phrases, "and"))) {
            none if none.is_empty() => none,
            messages => format!(" {}", say!(phrases, "see", messages = messages)),
        };
        let fact = phrases.fact(FactName::ClaimsConflict);
        let found = found.into_iter().filter(|&(applies, _)| applies);
        let mut lines: Vec<_> =
            found.map(|(_, key)| say!(phrases, key, fact = fact) + &see).collect();
        for party in Party::BOTH {
            let retracted = self.side(party).and_then(|side| side.retracted.last().copied());
            let earlier = self.quoted(party, retracted.into_iter());
            if !earlier.is_empty() {
                lines.push(say!(phrases, "said_otherwise", party = phrases.party(party)));
                lines.extend(earlier);
            }
        }
        lines
    }

    pub(super) fn risks(&self) -> Vec<String> {
        let (phrases, mut lines) = (self.phrases, Vec::new());
        for party in Party::BOTH {
            if self.side(party).is_some_and(|side| side.raised_fraud) {
                let latest = self.facts[party].fraud_signal.support.last();
                let place =
                    latest.map(|id| format!(" {}", say!(phrases, "risk_place", message = id)));
                let (party, place) = (phrases.party(party), place.unwrap_or_default());
                let fact = phrases.fact(FactName::FraudSignal);
                lines.push(say!(phrases, "risk_fraud", party = party, place = place, fact = fact));
            }
        }
        if self.facts.seller.seller_receipt.value == SellerReceipt::SaysReceivedWithProblem {
            lines.push(say!(phrases, "risk_problem"));
        }
        lines
    }

    /// A seller who trusts an email is about to be robbed, so this risk is on the first screen.
    pub(super) fn hearsay(&self) -> Option<String> {
        let Answers { is_doubted, doubts, .. } = &self.side(Party::Seller)?.answers;
        let may_believe_it = matches!(
            self.facts.seller.seller_receipt.value,
            SellerReceipt::SaysReceived | SellerReceipt::NotStated
        );
        let messages = Vec::from_iter(doubts.iter().map(MessageId::to_string)).join(", ");
        (*is_doubted && !doubts.is_empty() && may_believe_it)
            .then(|| say!(self.phrases, "risk_hearsay", messages = messages))
    }
}
