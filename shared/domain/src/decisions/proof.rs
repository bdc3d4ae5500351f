//! Whom to ask for proof, and how long a handoff waits for it.

use crate::decisions::policy;
use crate::stored::{Case, Choice, Decision, FileOutcome, Message, Session, Stage};
use crate::values::{
    BuyerPayment, Line, MessageId, Methods, PROOF_WAIT, Party, READING_WAIT, Reason, Rules,
    SellerReceipt, Time, Topic, Tracing,
};

/// Whether `party` may be asked for anything now.
pub(crate) fn may_ask(case: &Case, session: &Session, party: Party) -> bool {
    let side = &session.sides[party];
    let is_open = match session.stage() {
        Stage::Questioning { .. } => true,
        Stage::HandedOff { handoff, .. } => {
            !matches!(handoff.reason, Reason::AuthorizationLost | Reason::DeliveryFailed)
        }
        _ => false,
    };
    is_open
        && case.clock < case.escrow_lapses_at()
        && !session.is_receipt_confirmed()
        && !side.reading.wants_human.value
        && side.floods == 0
}

/// The buyer's proof is wanted when the seller denies the payment or says nothing of it, and the
/// seller's when they deny it.
pub(crate) fn is_wanted(session: &Session, party: Party) -> bool {
    let (buyer, seller) = (&session.sides.buyer, &session.sides.seller);
    let has_paid = buyer.reading.buyer_payment.value == BuyerPayment::SaysSent
        || buyer.answers.chosen == Some(Choice::Tried);
    let is_silent = seller.timed_out
        || seller.awaited.is_some_and(|it| it.reminded)
        || session.stage().handoff().is_some();
    has_paid
        && !buyer.answers.seems_unpaid
        && match seller.reading.seller_receipt.value {
            SellerReceipt::SaysNotReceived | SellerReceipt::SaysReceivedWithProblem => true,
            SellerReceipt::NotStated => party == Party::Buyer && is_silent,
            SellerReceipt::SaysReceived => false,
        }
}

/// The lines that ask for what `party` has not sent. Cash leaves nothing to send.
pub(crate) fn request(case: &Case, party: Party, rules: &Rules) -> Vec<Line> {
    let (has_file, has_reference) = (case.has_file(party), case.has_reference(party));
    // The reference may be in a file that is about to be read.
    let is_being_read = case.stage().is_mediating()
        && case.reading_due(MessageId::default()).is_some_and(|due| case.clock < due);
    let (is_in, what) = match (party, tracing(case, rules)) {
        (_, Tracing::Cash) => return Vec::new(),
        (Party::Seller, _) => (has_file, Line::AboutSellersProof),
        (Party::Buyer, Tracing::Coins) => (has_reference, Line::AboutBuyersProof),
        (Party::Buyer, Tracing::Atm) => (has_file, Line::AboutBuyersProof),
        (Party::Buyer, _) => (has_file && (has_reference || is_being_read), Line::AboutBuyersProof),
    };
    if is_in { Vec::new() } else { vec![Line::AskProof, what, Line::AboutCovering] }
}

/// Whether the dispute turns on what was agreed, by `party`'s own account, and no key is in. The
/// chat of an ATM trade holds the code, so its key is never asked for.
pub(crate) fn wants_chat_key(case: &Case, party: Party, methods: &Methods) -> bool {
    let Some((session, order)) = case.session.as_ref().zip(case.order()) else { return false };
    let side = &session.sides[party];
    let is_urged_to_cancel =
        side.raised_fraud && side.answers.given.contains_key(&Line::AboutCancel);
    let turns_on_it = is_urged_to_cancel
        || side.reading.seller_receipt.value == SellerReceipt::SaysReceivedWithProblem
        || matches!(
            side.reading.dispute_topic.value,
            Topic::WrongAmount | Topic::WrongAccountOrMethod
        )
        || methods.tracing(order) == Tracing::Cash && is_wanted(session, party);
    turns_on_it && !methods.may_be_an_atm_code(order) && !case.has_chat_key()
}

fn tracing(case: &Case, rules: &Rules) -> Tracing {
    case.order().map_or(Tracing::Account, |order| rules.catalogs.methods().tracing(order))
}

/// The policy's decision, with the one handoff that waits for proof put off or brought forward.
pub(crate) fn decide(case: &Case, session: &Session, rules: &Rules) -> Decision {
    let conflict = Decision::HandOff(Reason::ConflictingClaims);
    match (policy::decide(session, rules, case.clock), conflict_due(case, rules)) {
        (decision, Some(due)) if decision == conflict && case.clock < due => Decision::Wait,
        (Decision::Ask(_) | Decision::Wait, Some(due)) if case.clock >= due => conflict,
        (decision, _) => decision,
    }
}

/// When "I paid" against "it has not come" goes to a person: once the facts and the buyer's proof
/// are in, or when the wait for them is over.
pub(crate) fn conflict_due(case: &Case, rules: &Rules) -> Option<Time> {
    let session = case.live_session().filter(|it| it.stage().is_questioning())?;
    let (facts, buyer) = (session.facts(), &session.sides.buyer.answers);
    if !facts.claims_conflict() || !is_wanted(session, Party::Buyer) {
        return None;
    }
    let wanted_at = buyer.proof_wanted_at?;
    let latest = wanted_at + PROOF_WAIT.min(rules.response_timeout);
    let has_facts =
        policy::decide(session, rules, case.clock) == Decision::HandOff(Reason::ConflictingClaims);
    let has_proof = case.has_file(Party::Buyer)
        || case.has_reference(Party::Buyer)
        || tracing(case, rules) == Tracing::Cash;
    let read_at = case.reading_due(MessageId::default()).unwrap_or(wanted_at);
    Some(if has_facts && has_proof { latest.min(read_at) } else { latest })
}

impl Case {
    /// The files of `party` that have not failed to download, in the order written.
    pub(crate) fn files_of(&self, party: Party) -> impl DoubleEndedIterator<Item = &Message> {
        self.written_by(party).filter(|message| {
            message.attachment().is_some()
                && self.files.get(&message.id) != Some(&FileOutcome::Failed)
        })
    }

    pub(crate) fn has_file(&self, party: Party) -> bool {
        self.files_of(party).next().is_some()
    }

    pub(crate) fn has_reference(&self, party: Party) -> bool {
        self.arrivals(party).any(|message| !self.references_in(message).is_empty())
    }

    pub(crate) fn has_chat_key(&self) -> bool {
        Party::BOTH.iter().any(|&it| self.arrivals(it).any(|it| it.shared_key().is_some()))
    }

    /// Until when to wait for the first file past `message` that no reader has looked at.
    pub(crate) fn reading_due(&self, message: MessageId) -> Option<Time> {
        let files = Party::BOTH.into_iter().flat_map(|party| self.files_of(party));
        let unread = files.filter(|it| it.id > message && self.reading_of(it.id).is_none());
        unread.map(|it| it.at + READING_WAIT).min()
    }
}
