//! What solvers read. Code builds it, from facts and verbatim quotes; a model may rewrite sections.

mod evidence;
mod notices;
mod quotes;
mod reviewed;
mod sections;

use std::fmt;

pub(crate) use self::evidence::key_notice;
pub(crate) use self::notices::{alert, lapsed, mediating, report};
pub(crate) use self::quotes::pages;
use crate::decisions::policy::FLOOD_TURNS;
use crate::stored::{Brief, Case, Choice, Occasion, Section, SectionId, Side};
use crate::values::{BuyerPayment, Party, Path, Reason, Rules, SellerReceipt, Time};

impl Brief {
    pub fn of(case: &Case, occasion: Occasion, now: Time) -> Brief {
        if let Some(at) = case.erased_at {
            let summary = format!(
                "{}\nThe parties' messages and files were deleted at {}.",
                occasion.explained(case),
                at.date_and_clock()
            );
            return Brief { summary, sections: Vec::new(), link: None };
        }
        let facts = case.session.as_ref().map(|session| session.facts()).unwrap_or_default();
        let claims = format!(
            "The buyer {}; the seller {}.",
            claim(case, Party::Buyer),
            claim(case, Party::Seller)
        );
        let summary = [
            Some(occasion.explained(case)),
            Some(claims),
            sections::missing(case, &facts).filter(|_| matches!(occasion, Occasion::HandedOff(_))),
            notices::lateness(case),
            Some(notices::escrow(case, now)),
        ];
        let sections = [
            (SectionId::Case, sections::case(case, &facts, now)),
            (SectionId::Buyer, sections::account(case, &facts, Party::Buyer)),
            (SectionId::Seller, sections::account(case, &facts, Party::Seller)),
            (SectionId::Contradictions, sections::contradictions(case, &facts)),
            (SectionId::Risks, sections::risks(case, &facts)),
            (SectionId::CheckNext, sections::check_next(case, &facts)),
        ];
        let evidence = Some((SectionId::Evidence, evidence::list(case)));
        let sections = sections.into_iter().chain(evidence.filter(|(_, lines)| !lines.is_empty()));
        let section = |(id, lines): (SectionId, Vec<String>)| Section {
            id,
            text: if lines.is_empty() { "None found.".into() } else { lines.join("\n").into() },
        };
        Brief {
            summary: summary.into_iter().flatten().collect::<Vec<_>>().join("\n"),
            sections: sections.map(section).collect(),
            link: None,
        }
    }

    /// As it is sent: checked, and with a link to the console if the solvers can reach one.
    pub(crate) fn for_solvers(case: &Case, occasion: Occasion, now: Time, rules: &Rules) -> Brief {
        let page = |url: &str| format!("{}/disputes/{}", url.trim_end_matches('/'), case.id);
        let brief = Brief::of(case, occasion, now).checked(case, rules);
        Brief { link: rules.console_url.as_deref().map(page), ..brief }
    }
}

impl fmt::Display for Brief {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        for section in &self.sections {
            write!(f, "\n\n{}\n{}", section.id, section.text.as_str())?;
        }
        if let Some(link) = &self.link {
            write!(f, "\n\nTranscript and files: {link}")?;
        }
        f.write_str("\n\nThese are the parties' claims, not findings. If one is misread, reply: wrong <fact>")
    }
}

/// The section's heading.
impl fmt::Display for SectionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            SectionId::Case => "CASE",
            SectionId::Buyer => "BUYER",
            SectionId::Seller => "SELLER",
            SectionId::Contradictions => "CONTRADICTIONS",
            SectionId::Risks => "RISKS",
            SectionId::CheckNext => "CHECK NEXT",
            SectionId::Evidence => "EVIDENCE",
        })
    }
}

impl Occasion {
    fn explained(self, case: &Case) -> String {
        match self {
            Occasion::Invited(Path::PaymentArrived) if case.stage().handoff().is_some() => {
                "It may end by itself: the seller has now confirmed the payment, and both parties are \
                 invited to finish the trade. You will be reminded while it stays open."
                    .into()
            }
            Occasion::Invited(Path::PaymentArrived) => {
                "No action needed yet: both parties are invited to finish the trade.".into()
            }
            Occasion::Invited(Path::PaymentNotSent) => {
                "No action needed yet: the buyer is invited to talk it over with the seller.".into()
            }
            Occasion::HandedOff(reason) => {
                format!("Please take this dispute: {}.", cause(case, reason))
            }
        }
    }
}

fn cause(case: &Case, reason: Reason) -> String {
    let session = case.session.as_ref();
    let who = |did: fn(&Side) -> bool| match Party::BOTH
        .map(|party| session.is_some_and(|session| did(&session.sides[party])))
    {
        [true, true] => "both parties",
        [true, false] => "the buyer",
        [false, true] => "the seller",
        [false, false] => "a party",
    };
    let invited = case.stage().invitation().is_some();
    let (subject, rest) = match reason {
        Reason::HumanRequested => (who(|it| it.reading.wants_human.value), "asked for a person"),
        Reason::FraudSignal => (who(|it| it.raised_fraud), "reported or showed a sign of fraud"),
        Reason::Unresponsive => (who(|it| it.timed_out), "did not answer, even after a reminder"),
        Reason::Flood => (who(|it| it.floods >= FLOOD_TURNS), "sent too many messages"),
        Reason::ConflictingClaims | Reason::Uncertain if invited => {
            ("the story", "changed after the invitation")
        }
        Reason::ConflictingClaims if sellers_choice(case) == Some(Choice::Pending) => {
            ("the seller", "cannot use the payment yet")
        }
        Reason::ConflictingClaims if sellers_choice(case) == Some(Choice::NothingCame) => {
            ("the seller", "has not seen the payment that the buyer says was sent")
        }
        Reason::ConflictingClaims => ("the claims", "about the payment conflict"),
        Reason::OutsideScope => ("it", "is about more than whether the payment came"),
        Reason::FactsGathered => ("both", "have answered, and the trade is still open"),
        Reason::SelfResolutionStalled => ("the invitation", "to finish the trade led nowhere"),
        Reason::RoundLimit => ("repeated questions", "got no clear answer"),
        Reason::Uncertain => ("it", "is not clear what happened to the payment"),
        Reason::JudgeUnavailable => ("the classifier", "could not read the latest messages"),
        Reason::OpeningFailed => ("Tregua", "never got it from the node"),
        Reason::BuyerWithdrew => ("the buyer", "has not paid, and will not"),
        Reason::EscrowExpiring if notices::lateness(case).is_some() => {
            ("the payment", "may arrive after the escrow has ended")
        }
        Reason::EscrowExpiring => ("the escrow", "is running out"),
        Reason::AuthorityBoundaryAttempt => ("a draft", "spoke of the funds, and was not sent"),
        Reason::AuthorizationLost => ("the node", "no longer accepts Tregua as its solver"),
        Reason::DeliveryFailed => {
            ("messages", "are not getting through between Tregua and a party")
        }
        Reason::InternalError => ("Tregua", "failed to handle a message about it"),
    };
    format!("{subject} {rest}")
}

fn sellers_choice(case: &Case) -> Option<Choice> {
    case.session.as_ref()?.sides.seller.answers.chosen
}

/// A party's claim about the payment, to follow "the buyer" or "the seller".
fn claim(case: &Case, party: Party) -> &'static str {
    let Some(session) = &case.session else { return "has not written" };
    let Side { reading, answers, .. } = &session.sides[party];
    match reading.payment() {
        _ if answers.chosen == Some(Choice::Tried) => {
            "says they tried to pay: the money left, or they are not sure"
        }
        _ if answers.chosen == Some(Choice::WillNotPay) => {
            "says the payment was not sent, and will not be"
        }
        _ if answers.chosen == Some(Choice::WillPay) => {
            "says the payment was not sent yet, but will be"
        }
        _ if answers.chosen == Some(Choice::NothingCame) => {
            "has seen nothing arrive, or only a receipt or a message"
        }
        _ if answers.chosen == Some(Choice::Pending) => {
            "says it is pending, held or not yet cashed"
        }
        (_, SellerReceipt::SaysReceived) if !session.is_receipt_confirmed() => {
            "seems to say it arrived, but has not confirmed that"
        }
        (BuyerPayment::SaysSent, _) => "says the payment was sent",
        (BuyerPayment::SaysNotSent, _) => {
            "seems to say the payment was not sent, but has not confirmed that"
        }
        (_, SellerReceipt::SaysReceived) => "says it arrived",
        (_, SellerReceipt::SaysReceivedWithProblem) => "says it arrived with a problem",
        (_, SellerReceipt::SaysNotReceived) => "says it has not arrived",
        _ if case.written_by(party).next().is_none() => "has not written",
        _ if case.unread(party).next().is_some() => "has written, but that is not classified",
        _ if answers.needs_question || !answers.doubts.is_empty() => {
            "has not answered on the payment in a way that Tregua could be sure of"
        }
        _ => "has made no clear statement about the payment",
    }
}
