//! The pure core: states, policy, signals, briefs, review rules and catalogs.
//!
//! [`step`] is the only way a case changes. Nothing here does I/O, reads a clock or awaits:
//! time is an argument, and what should happen next is returned as data.
//!
//! The source is five layers, and each imports only from those before it: `values`, `stored`,
//! `decisions`, `wording`, `step`. The modules below are the public names, by topic.

mod decisions;
mod step;
mod stored;
mod values;
mod wording;

pub use crate::step::{
    Context, Inquiry, inquiry, reread_after, step, step_with, tick_inquiry, wake_at,
};
pub use crate::stored::{
    Attachment, Case, Effects, Feedback, FileOutcome, Input, Job, LapsedDispute, LookUpJob,
    PartyMessage, Permit, Recipient, Revision, Seal, SendJob, Stage, TakeJob, Watch,
};
pub use crate::values::{
    Catalogs, Currency, DeliveryId, DisputeId, EventId, Holder, Language, Lifecycle, Line,
    MessageId, Order, Party, Path, PerParty, PubKey, Reason, Reputation, RequestId, Rules,
    SessionState, Status, Time, TurnId, Words, timings,
};

/// What rings a solver's phone.
pub mod alert {
    pub use crate::values::{Alert, AlertSubject, Subscription};
    pub use crate::wording::alert::AlertText;
}

/// The audit trail: what happened to a case, and why.
pub mod audit {
    pub use crate::stored::Audit;
}

/// A case in twenty seconds, for a solver.
pub mod brief {
    pub use crate::stored::{Brief, Occasion, Section, SectionId};
}

/// All that is known of one dispute.
pub mod case {
    pub use crate::stored::{
        Answers, Asked, Attachment, Author, Awaited, Case, Delivery, Explanation, Handoff,
        Invitation, Message, Outage, Overtime, Phase, Purpose, Seen, Session, Side, Take,
        TakeAnswer, TakeAnswer as Answer, TurnInFlight,
    };
}

/// Everything that Tregua says to a party.
pub mod catalog {
    pub use crate::values::{
        Blanks, CatalogError, Catalogs, Language, Line, Vocabulary, WordLists,
    };
}

/// What a solver can ask of Tregua, its answers, and the digest of all that waits.
pub mod desk {
    pub use crate::stored::{Command, CommandKind, DeskInput};
    pub use crate::wording::desk::{Answer, Desk, MOST_LISTED, Queue, phrase_book};
}

/// What a classifier may say about a party's messages.
pub mod facts {
    pub use crate::values::{
        BuyerPayment, FACTS, Fact, FactName, FactRow, Facts, Label, MessageKind, Reading,
        SellerReceipt, Thresholds, Topic,
    };
}

/// Whether to speak to a party who wrote.
pub mod gate {
    pub use crate::decisions::gate::judge;
    pub use crate::stored::{
        GateCategory as Category, Relationship, Signals, Verdict, VerdictSource as Source,
    };
}

/// The keys that an installation's records belong to.
pub mod identity {
    pub use crate::stored::{Gap, GapCause, Identity, IdentityNews, KeyRecords, OwnEvent};
}

/// What solvers and observers are told.
pub mod notice {
    pub use crate::wording::notice::{Correction, Medium, Notice, Reader, Rendered, TakeFailure};
}

/// Fixed text for solvers, by language.
pub mod phrases {
    pub use crate::values::{PhraseBook, Phrases, solver, solver_book};
}

/// Receipts and payment references: what they say, and what code finds in them.
pub mod proof {
    pub use crate::decisions::findings::{Finding, FindingKind};
    pub use crate::stored::{Proof, ProofNews, Reuse, Reused};
    pub use crate::values::{
        Amount, FileReading, NotAnAmount, PaymentStatus, PrintedTime, Receipt, Reference,
        Unreadable,
    };
}

/// What to do about the facts.
pub mod policy {
    pub use crate::stored::Decision;
}

/// Rounds of check and fix that bring a document into line with its source.
pub mod review {
    pub use crate::decisions::review::{
        Checker, Fault, Grounding, MAX_SECTION_BYTES, MAX_SECTIONS, Passage, Source,
    };
    pub use crate::stored::{
        Category, Finding, Limits, Location, ModelAnswer, ModelAnswer as Answer, Request, Review,
        ReviewSection as Section, ReviewStatus as Status, Round, Severity, Texts,
    };
}

/// The operator's settings, and the limits that no setting moves.
pub mod rules {
    pub use crate::values::{
        ABANDON_AFTER, ASSUMED_ESCROW, ESCROW_MARGIN, MAX_PARTY_BYTES, MAX_PARTY_MESSAGES,
        MAX_REMEMBERED, MAX_WAITING_REPLIES, ModelTime, Rules, Solver,
    };
}

/// Time as a value.
pub mod time {
    pub use crate::values::{Time, backoff, jitter, spoken};
}

/// The chat between the buyer and the seller.
pub mod trade_chat {
    pub use crate::stored::{TradeChat, TradeLine};
}

/// A turn on its way through the workers: session → classifier → reply gate → session.
pub mod turn {
    pub use crate::stored::{Channel, ClassifiedTurn, Provenance, Turn, TurnResult, Utterance};
    pub use crate::values::Ask;
}

/// Text that a trader wrote, or that quotes one.
pub mod words {
    pub use crate::values::{Words, folded_words};
}

/// What a model writes for a case: a brief, or a question to a party.
pub mod writing {
    pub use crate::stored::{
        Authorship, Document, Draft, DraftId, ReviewedBrief, WriteJob, Writing, Written,
    };
    pub use crate::wording::drafts::QuestionChecks;
}
