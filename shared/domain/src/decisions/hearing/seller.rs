//! Hearing the seller. Only their plain yes to the confirming question, or their 4, confirms that
//! the money has come.

use super::{Hearing, MOST_SEARCHED, certain};
use crate::decisions::cues::Text;
use crate::stored::{Choice, Message};
use crate::values::{Line, MessageId, Party, Path, Reading, SellerReceipt};

impl Hearing<'_> {
    /// Returns whether they have said something about the payment.
    pub(super) fn hear_seller(
        &mut self,
        choice: Option<(Choice, MessageId)>,
        reading: &Reading,
    ) -> bool {
        let was_confirmed = self.session.is_receipt_confirmed();
        let is_invited =
            self.session.stage().invitation().is_some_and(|it| it.path == Path::PaymentArrived);
        let had_it =
            is_invited || self.side.reading.seller_receipt.value == SellerReceipt::SaysReceived;
        let stated = self.is_stated(reading).then_some(reading.seller_receipt.value);
        let denies = stated.is_some_and(|it| it != SellerReceipt::SaysReceived);

        let is_denied = |four| denies && reading.seller_receipt.support.iter().any(|&id| id > four);
        let choice =
            choice.filter(|&(choice, message)| choice != Choice::AllThere || !is_denied(message));
        // Version 0.1.0 put the confirming question whatever they had said before.
        if self.question == Some(Line::ConfirmReceipt) && !was_confirmed {
            let mut earlier = self
                .case
                .arrivals(Party::Seller)
                .filter(|it| it.id < self.new[0].message.id)
                .take(MOST_SEARCHED);
            self.side.answers.is_doubted |= earlier.any(|message| self.text(message).has_hearsay());
        }

        let has_answered = match choice {
            Some((Choice::Person, _)) => true,
            Some((Choice::AllThere, _)) if was_confirmed => true,
            Some((choice, message)) => self.choose(choice, message),
            None if was_confirmed => self.after_confirming(reading, denies),
            None if self.is_confirming() => self.confirming(reading, denies),
            None if self.is_late_reservation() => self.reserve(reading, denies),
            None => self.open_answer(reading, stated),
        };

        let is = self.side.reading.seller_receipt.value;
        if is_invited && was_confirmed && is != SellerReceipt::SaysReceived {
            self.heard.warnings.push(Line::HoldOn);
        }
        self.side.answers.bars_invitation |= is == SellerReceipt::SaysReceivedWithProblem
            || had_it && is == SellerReceipt::SaysNotReceived;
        if is != SellerReceipt::SaysReceived {
            self.side.answers.confirmed = None;
            self.note_lateness();
        }
        has_answered
    }

    fn choose(&mut self, choice: Choice, message: MessageId) -> bool {
        self.settle(receipt(
            match choice {
                Choice::AllThere => SellerReceipt::SaysReceived,
                Choice::OtherMoney => SellerReceipt::SaysReceivedWithProblem,
                _ => SellerReceipt::SaysNotReceived,
            },
            message,
        ));
        let answers = &mut self.side.answers;
        (answers.chosen, answers.unusable) = (Some(choice), 0);
        answers.confirmed = (choice == Choice::AllThere).then_some(message);
        answers.is_doubted |= choice != Choice::AllThere;
        true
    }

    /// Anything that might be a retraction is treated as one.
    fn after_confirming(&mut self, reading: &Reading, denies: bool) -> bool {
        let is_harmless = |text: &Text| text.is_harmless() || text.number() == Some(4);
        if !denies && self.new.iter().all(is_harmless) {
            return false;
        }
        self.reserve(reading, denies)
    }

    /// Whether the confirming question is the last that reached them, and no handoff notice has since.
    fn is_confirming(&self) -> bool {
        let ours = self.case.conversation().into_iter().filter(|it| it.party == Party::Seller);
        let last =
            ours.flat_map(Message::lines).rfind(|it| it.is_question() || it.ends_questioning());
        self.question == Some(Line::ConfirmReceipt)
            && last.copied() == self.question
            && !self.side.answers.is_doubted
    }

    /// A handoff notice has come between the confirming question and a reply that is no plain yes.
    fn is_late_reservation(&self) -> bool {
        self.question == Some(Line::ConfirmReceipt)
            && !self.side.answers.is_doubted
            && !self.new.iter().all(|it| it.is_yes() || it.is_no() || it.is_courtesy())
    }

    fn confirming(&mut self, reading: &Reading, denies: bool) -> bool {
        let is_yes = self.new.iter().any(Text::is_yes)
            && self.new.iter().all(|it| it.is_yes() || it.is_thanks());
        if !is_yes {
            let no = self.short_answer().filter(|it| it.is_no()).map(|it| it.message.id);
            let Some(no) = no else { return self.reserve(reading, denies) };
            self.settle(receipt(SellerReceipt::SaysNotReceived, no));
            self.side.answers.is_doubted = true;
            return true;
        }
        // A yes from before the question, or before its last attempt, is asked for again.
        let asked_at = self
            .case
            .questions_to(Party::Seller)
            .first()
            .map(|it| it.at)
            .max(self.side.confirms_after);
        let after = self.case.written_after(Party::Seller, asked_at.unwrap_or_default());
        let yes = self.new.iter().rfind(|it| it.is_yes() && after.contains(&it.message));
        if let Some(yes) = yes.map(|it| it.message.id) {
            let earlier = self.side.reading.seller_receipt.support.clone();
            self.settle(receipt(SellerReceipt::SaysReceived, yes));
            self.side.reading.seller_receipt.support.splice(..0, earlier);
            self.side.answers.confirmed = Some(yes);
        } else {
            self.side.answers.needs_question = true;
        }
        true
    }

    /// A reservation: from here on, only a number can confirm. A plain denial needs no question.
    fn reserve(&mut self, reading: &Reading, denies: bool) -> bool {
        // "Yes, as pending" is no denial, whatever the classifier makes of it.
        let agrees = self.searched().find(|it| !it.is_thanks()).is_some_and(Text::has_yes)
            && reading.seller_receipt.value == SellerReceipt::SaysNotReceived;
        if denies && !agrees {
            self.state(reading);
        } else {
            self.settle(Reading::default());
            self.side.retracted.clear();
            self.side.answers.needs_question = true;
        }
        self.doubt(|text| !text.is_yes() && !text.is_thanks());
        self.side.answers.is_doubted = true;
        true
    }

    /// What they write with no confirming question open.
    fn open_answer(&mut self, reading: &Reading, stated: Option<SellerReceipt>) -> bool {
        if self.new.iter().any(Text::has_hearsay) {
            self.doubt(|text| text.has_hearsay() && !text.is_only_a_question());
            self.side.answers.is_doubted = true;
        }
        let short = self.short_answer().map(|it| (it.is_yes(), it.is_no(), it.message.id));
        let is_numbered =
            self.question.is_some_and(Line::is_numbered) && self.side.answers.chosen.is_none();
        let was = self.side.reading.seller_receipt.value;
        match (stated, short) {
            // To the numbered question, only its number says so.
            (Some(SellerReceipt::SaysReceived), _)
                if is_numbered && self.side.awaited.is_some() =>
            {
                return false;
            }
            (Some(_), _) => self.state(reading),
            (None, Some((true, _, message))) => {
                self.settle(receipt(SellerReceipt::SaysReceived, message))
            }
            (None, Some((_, true, message))) => {
                self.settle(receipt(SellerReceipt::SaysNotReceived, message))
            }
            // The 4 of an earlier question: they are asked it again.
            _ if self.side.answers.chosen.is_some()
                && self.new.iter().any(|it| it.number() == Some(4)) =>
            {
                self.settle(Reading::default());
                self.side.answers.needs_question = true;
            }
            _ if was == SellerReceipt::SaysReceived
                && !reading.states_payment()
                && !self.new.iter().all(Text::is_harmless) =>
            {
                self.state(reading);
                self.side.answers.is_doubted = true;
                return false;
            }
            _ => return false,
        }
        let is_received = self.side.reading.seller_receipt.value == SellerReceipt::SaysReceived;
        self.side.answers.needs_question |= is_received;
        self.side.answers.is_doubted |= was == SellerReceipt::SaysReceived && !is_received;
        true
    }
}

fn receipt(value: SellerReceipt, message: MessageId) -> Reading {
    Reading { seller_receipt: certain(value, message), ..Reading::default() }
}
