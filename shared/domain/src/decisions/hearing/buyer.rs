//! Hearing the buyer. Only their 3 or 4 makes them one who has not paid.

use super::{Hearing, certain};
use crate::decisions::cues::Text;
use crate::stored::Choice;
use crate::values::{BuyerPayment, Fact, Line, MessageId, Party, Reading};

impl Hearing<'_> {
    /// Returns whether they have said something about the payment.
    pub(super) fn hear_buyer(
        &mut self,
        choice: Option<(Choice, MessageId)>,
        reading: &Reading,
    ) -> bool {
        // Version 0.1.0 took the classifier's word for it.
        let is_a_guess =
            self.side.answers.chosen.is_none() && self.session.stage().invitation().is_none();
        if is_a_guess && self.side.reading.buyer_payment.value == BuyerPayment::SaysNotSent {
            self.side.reading.buyer_payment = Fact::default();
            self.side.answers.seems_unpaid = true;
        }
        let was = self.side.reading.buyer_payment.value;
        let was_unpaid = was == BuyerPayment::SaysNotSent
            || was == BuyerPayment::NotStated && self.side.answers.seems_unpaid;
        let has_answered = self.note_payment(choice, reading);
        let is = self.side.reading.buyer_payment.value;
        if was_unpaid && is == BuyerPayment::SaysSent {
            self.heard.has_paid_since = true;
            self.side.retracted.clear();
        }
        let may_have_paid = is == BuyerPayment::SaysSent
            || is == BuyerPayment::NotStated && !self.side.answers.seems_unpaid;
        let count = self.new.len();
        if was_unpaid && may_have_paid && choice.is_some() {
            // What we mistook for "not paid" may have told of a delay, or of pressure.
            let doubts = self
                .case
                .written_by(Party::Buyer)
                .filter(|it| self.side.answers.doubts.contains(&it.id));
            let doubts: Vec<_> = doubts.map(|message| self.text(message)).collect();
            self.new.extend(doubts);
        }
        self.note_pressure(may_have_paid);
        if may_have_paid {
            self.note_lateness();
        }
        self.new.truncate(count);
        if is == BuyerPayment::SaysSent && was == is {
            let waits: Vec<_> = self.searched().flat_map(Text::waits_for).collect();
            self.heard.questions.extend(waits);
        }
        has_answered
    }

    fn note_payment(&mut self, choice: Option<(Choice, MessageId)>, reading: &Reading) -> bool {
        let paid = |value, message| Reading {
            buyer_payment: certain(value, message),
            ..Reading::default()
        };
        let stated = self.is_stated(reading).then_some(reading.buyer_payment.value);
        let yes = self.short_answer().filter(|it| it.is_yes()).map(|it| it.message.id);
        match (choice, yes) {
            (Some((Choice::Person, _)), _) => return true,
            (Some((choice, message)), _) => {
                self.settle(match choice {
                    Choice::Paid => paid(BuyerPayment::SaysSent, message),
                    Choice::Tried => Reading::default(),
                    _ => paid(BuyerPayment::SaysNotSent, message),
                });
                self.side.answers.chosen = Some(choice);
            }
            _ if stated == Some(BuyerPayment::SaysSent) => self.state(reading),
            (None, Some(message)) => self.settle(paid(BuyerPayment::SaysSent, message)),
            _ if self.side.reading.buyer_payment.value == BuyerPayment::SaysNotSent => {
                return stated.is_some();
            }
            _ if stated.is_some() || self.short_answer().is_some_and(Text::is_no) => {
                self.doubt(|text| !text.is_courtesy());
                self.side.answers.needs_question = true;
                // To the numbered question, only a number says it.
                return !std::mem::replace(&mut self.side.answers.seems_unpaid, true);
            }
            _ => return false,
        }
        (self.side.answers.seems_unpaid, self.side.answers.unusable) = (false, 0);
        true
    }

    /// "Cancel first, and I will pay you back" takes a buyer's money and their claim to the bitcoin.
    fn note_pressure(&mut self, may_have_paid: bool) {
        let fraud = &self.side.reading.fraud_signal;
        let is_urged = |text: &&Text| {
            text.is_urged_to_cancel()
                || text.mentions_cancelling()
                    && fraud.value
                    && fraud.support.contains(&text.message.id)
        };
        let Some(message) = self.searched().find(is_urged).map(|text| text.message.id) else {
            return;
        };
        self.heard.warnings.push(Line::AboutCancel);
        if may_have_paid && !fraud.value {
            self.side.reading.fraud_signal = certain(true, message);
        }
    }
}
