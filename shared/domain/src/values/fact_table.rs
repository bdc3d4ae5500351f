//! The table of facts. The policy, the classifier, the brief, the console and the importer all read
//! it, so a fact is described here and nowhere else.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoEnumIterator};

use crate::values::{
    Ask, BuyerPayment, Fact, Language, Line, MessageKind, Party, SellerReceipt, Thresholds, Topic,
    english,
};

/// Makes [`Reading`], with a field for each row, and [`FACTS`].
macro_rules! facts {
    ($($key:ident: $value:ty { $($column:ident: $cell:expr),* $(,)? })*) => {
        /// What one party has stated, read from that party's channel alone.
        ///
        /// `wants_human`, `rejects_path` and `message_kind` are about the unread messages; the rest
        /// is about the whole channel, where the latest statement wins.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Reading {
            $(pub $key: Fact<$value>,)*
            /// The party's payment fact is sure enough to invite on.
            pub can_guide: bool,
            /// The party's payment fact is sure enough to set against the other's.
            pub can_conflict: bool,
        }

        pub const FACTS: &[FactRow] = &[$(FactRow {
            key: stringify!($key),
            options: <$value>::options,
            get: |reading| {
                let Fact { value, confidence, support } = &reading.$key;
                Fact::new(value.to_string(), *confidence, support.clone())
            },
            set: |reading, Fact { value, confidence, support }| {
                let value = Some(value).filter(|it| !it.is_empty()).and_then(|it| <$value>::spelt(&it));
                reading.$key = value.map(|it| Fact::new(it, confidence, support)).unwrap_or_default();
            },
            is_stated: |reading| reading.$key.value != <$value>::default(),
            columns: Columns { $($column: $cell,)* ..Columns::USUAL },
        },)*];
    };
}

facts! {
    buyer_payment: BuyerPayment { buyer: Some(FactName::BuyerPayment) }
    buyer_details: bool {
        buyer: Some(FactName::BuyerDetails),
        follow_up: Some((Line::AskDetails, |it| it.buyer_payment.value == BuyerPayment::SaysSent)),
    }
    seller_receipt: SellerReceipt { seller: Some(FactName::SellerReceipt) }
    seller_checked: bool {
        seller: Some(FactName::SellerChecked),
        follow_up: Some((Line::AskChecked, |it| it.seller_receipt.value == SellerReceipt::SaysNotReceived)),
    }
    fraud_signal: bool {
        buyer: Some(FactName::FraudSignal),
        seller: Some(FactName::FraudSignal),
        threshold: |_, at| at.fraud,
    }
    dispute_topic: Topic {
        buyer: Some(FactName::DisputeTopic),
        seller: Some(FactName::DisputeTopic),
        threshold: |it, at| if it.dispute_topic.value.is_outside_scope() { at.outside_scope } else { at.fact },
    }
    wants_human: bool {
        buyer: Some(FactName::BuyerWantsHuman),
        seller: Some(FactName::SellerWantsHuman),
        threshold: |_, at| at.human_request,
    }
    rejects_path: bool {
        buyer: Some(FactName::BuyerRejectsPath),
        seller: Some(FactName::SellerRejectsPath),
    }
    language: Language {
        buyer: Some(FactName::BuyerLanguage),
        seller: Some(FactName::SellerLanguage),
        is_manner: true,
    }
    message_kind: MessageKind {
        buyer: Some(FactName::BuyerMessageKind),
        seller: Some(FactName::SellerMessageKind),
        is_manner: true,
    }
}

/// The name of each fact of a dispute, as solvers and `tregua eval` spell it.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum FactName {
    BuyerPayment,
    BuyerDetails,
    SellerReceipt,
    SellerChecked,
    /// It has no row: code works it out from the two payment facts.
    ClaimsConflict,
    FraudSignal,
    DisputeTopic,
    BuyerWantsHuman,
    SellerWantsHuman,
    BuyerRejectsPath,
    SellerRejectsPath,
    BuyerLanguage,
    SellerLanguage,
    BuyerMessageKind,
    SellerMessageKind,
}

/// One fact of a [`Reading`]. Its value goes in and out as it is spelt, such as `says_sent`.
#[non_exhaustive]
pub struct FactRow {
    /// Its field in a reading, and its section in `classify.md`.
    pub key: &'static str,
    options: fn() -> Vec<String>,
    get: fn(&Reading) -> Fact<String>,
    set: fn(&mut Reading, Fact<String>),
    is_stated: fn(&Reading) -> bool,
    columns: Columns,
}

/// A question to put once if its fact is not stated, and when it is worth putting.
type FollowUp = (Line, fn(&Reading) -> bool);

struct Columns {
    /// Its name when the buyer states it. With none, only the seller can.
    buyer: Option<FactName>,
    seller: Option<FactName>,
    /// The least confidence at which it counts.
    threshold: fn(&Reading, &Thresholds) -> f32,
    follow_up: Option<FollowUp>,
    /// It is about how the party writes, and not about the dispute.
    is_manner: bool,
}

impl Columns {
    const USUAL: Columns = Columns {
        buyer: None,
        seller: None,
        threshold: |_, at| at.fact,
        follow_up: None,
        is_manner: false,
    };
}

impl FactRow {
    /// `None` if this party cannot state it.
    pub fn name(&self, party: Party) -> Option<FactName> {
        match party {
            Party::Buyer => self.columns.buyer,
            Party::Seller => self.columns.seller,
        }
    }

    /// The values that it can have. None are listed for the language, which may be any code.
    pub fn options(&self) -> Vec<String> {
        (self.options)()
    }

    pub fn get(&self, reading: &Reading) -> Fact<String> {
        (self.get)(reading)
    }

    /// A value that it cannot have leaves it not stated.
    pub fn set(&self, reading: &mut Reading, fact: Fact<String>) {
        (self.set)(reading, fact);
    }

    pub fn is_stated(&self, reading: &Reading) -> bool {
        (self.is_stated)(reading)
    }

    pub(crate) fn threshold(&self, reading: &Reading, at: &Thresholds) -> f32 {
        (self.columns.threshold)(reading, at)
    }

    /// Whether a party's account in a brief lists it, which the solvers' phrases decide.
    pub(crate) fn has_clause(&self) -> bool {
        english().find(&format!("clause_{}", self.key)).is_some()
    }

    /// The question that would fill it in, if that is worth asking now.
    pub(crate) fn follow_up(&self, reading: &Reading) -> Option<Line> {
        let (question, applies) = self.columns.follow_up?;
        (applies(reading) && !self.is_stated(reading)).then_some(question)
    }
}

impl FactName {
    pub fn row(self) -> Option<&'static FactRow> {
        FACTS.iter().find(|row| Party::BOTH.iter().any(|&party| row.name(party) == Some(self)))
    }

    /// Whether it is true or false, and not a word.
    pub fn is_flag(self) -> bool {
        self.row().is_none_or(|row| row.options() == bool::options())
    }

    pub fn is_manner(self) -> bool {
        self.row().is_some_and(|row| row.columns.is_manner)
    }
}

impl Ask {
    /// Who can answer it.
    pub fn party(self) -> Party {
        let row = FACTS.iter().find(|row| row.key == self.to_string());
        if row.is_some_and(|row| row.name(Party::Buyer).is_some()) {
            Party::Buyer
        } else {
            Party::Seller
        }
    }
}

/// The type of a fact's value.
trait Value: Sized {
    fn options() -> Vec<String>;
    fn spelt(text: &str) -> Option<Self>;
}

impl Value for bool {
    fn options() -> Vec<String> {
        vec!["true".into(), "false".into()]
    }

    fn spelt(text: &str) -> Option<bool> {
        text.to_lowercase().parse().ok()
    }
}

impl Value for Language {
    fn options() -> Vec<String> {
        Vec::new()
    }

    fn spelt(text: &str) -> Option<Language> {
        Some(text.into())
    }
}

macro_rules! listed {
    ($($name:ty),*) => {$(
        impl Value for $name {
            fn options() -> Vec<String> {
                <$name>::iter().map(|option| option.to_string()).collect()
            }

            fn spelt(text: &str) -> Option<Self> {
                text.to_lowercase().parse().ok()
            }
        }
    )*};
}

listed!(BuyerPayment, SellerReceipt, Topic, MessageKind);
