//! The trade under dispute, as the node describes it to a solver.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::say;
use crate::values::{Amount, PerParty, Phrases, PubKey, Time, Words, english};

/// An order in one of these coins gives its `fiat_amount` in sats.
const COUNTED_IN_SATS: [&str; 3] = ["BTC", "LBTC", "RBTC"];

/// It has no field for the escrow preimage or the buyer's invoice, so neither can leave ingest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub id: Option<Uuid>,
    pub trade_keys: PerParty<PubKey>,
    pub sats: Option<i64>,
    pub fiat_amount: i64,
    pub currency: Option<Currency>,
    /// A trader's free text.
    pub payment_method: Words,
    /// The order's status before the dispute, such as `active` or `fiat-sent`.
    pub previous_status: Option<Words>,
    pub reputation: PerParty<Reputation>,
    /// When Lightning should refund the seller by itself. An estimate; absent on a Cashu node.
    pub escrow_ends_at: Option<Time>,
    /// When the order was made. Version 0.1.0 did not keep it.
    pub created_at: Option<Time>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reputation {
    #[default]
    Unknown,
    /// The trader uses full privacy, which says nothing of their experience.
    Private,
    Rated {
        rating: f64,
        reviews: i64,
        days: u64,
    },
}

/// A code of three to five capital letters, safe to show to a party.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Currency(String);

impl Order {
    /// `25000 ARS`, or `20000 sats (LBTC)`. No separators: they mean different things in different
    /// countries.
    pub fn fiat(&self) -> String {
        match &self.currency {
            Some(Currency(code)) if self.is_paid_in_sats() => {
                format!("{} sats ({code})", self.fiat_amount)
            }
            Some(Currency(code)) => format!("{} {code}", self.fiat_amount),
            None => self.fiat_amount.to_string(),
        }
    }

    /// The payment, and what it buys: `25000 ARS for 19500 sats`.
    pub(crate) fn terms(&self) -> String {
        self.terms_in(english())
    }

    pub(crate) fn terms_in(&self, phrases: Phrases) -> String {
        let Some(sats) = self.sats else { return self.fiat() };
        let network = if self.is_paid_in_sats() { " (Lightning)" } else { "" };
        say!(phrases, "terms", payment = self.fiat(), sats = format!("{sats} sats{network}"))
    }

    /// Whether `amount` is what the buyer has to pay. A wallet may show an order in sats as bitcoin.
    pub(crate) fn is_for(&self, amount: Amount) -> bool {
        let due = self.fiat_amount.unsigned_abs();
        amount == Amount::whole(due) || self.is_paid_in_sats() && amount == Amount::of_sats(due)
    }

    fn is_paid_in_sats(&self) -> bool {
        self.currency.as_ref().is_some_and(|code| COUNTED_IN_SATS.contains(&code.as_str()))
    }

    pub fn was_marked_paid(&self) -> Option<bool> {
        self.previous_status.as_ref().map(|status| status.as_str() == "fiat-sent")
    }
}

impl Currency {
    pub fn parse(code: &str) -> Option<Currency> {
        let valid = (3..=5).contains(&code.len()) && code.bytes().all(|b| b.is_ascii_alphabetic());
        valid.then(|| Currency(code.to_ascii_uppercase()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Finds in `text` an amount in sats, as [`Order::fiat`] writes it.
pub(crate) fn amount_in_sats(text: &str) -> Option<&str> {
    COUNTED_IN_SATS.iter().find_map(|code| {
        let unit = format!(" sats ({code})");
        let (before, _) = text.split_once(&unit)?;
        let start = before.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        text.get(start..before.len() + unit.len())
    })
}
