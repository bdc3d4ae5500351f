//! The description of a trade that is about to be disputed.

use std::time::Duration;

use crate::{OrderStatus, Relay, Side};

/// The default is a sell order for 25,000 ARS, marked as paid and just disputed by the buyer.
#[derive(Clone)]
pub struct Trade {
    pub fiat_code: String,
    pub fiat_amount: i64,
    pub sats: i64,
    /// Several methods are separated by commas.
    pub payment_method: String,
    pub initiator: Side,
    /// The order's status before the dispute: `Active` or `FiatSent`.
    pub previous_status: OrderStatus,
    /// Raised to `opened_ago` if less, as no dispute is older than its escrow.
    pub funded_ago: Duration,
    pub opened_ago: Duration,
    /// `None` is a party in full privacy mode.
    pub buyer: Option<Reputation>,
    /// `None` is a party in full privacy mode.
    pub seller: Option<Reputation>,
    /// The only relay to carry this trade's events and chats. `None` is all the node's relays.
    pub relay: Option<Relay>,
    /// For history: the dispute ended so, one second after it was opened.
    pub ended: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reputation {
    pub rating: f64,
    pub reviews: i64,
    pub operating_days: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Released,
    CooperativelyCanceled,
    Settled,
    SellerRefunded,
}

impl Default for Trade {
    fn default() -> Self {
        Self {
            fiat_code: "ARS".to_owned(),
            fiat_amount: 25_000,
            sats: 20_000,
            payment_method: "Mercado Pago,CBU".to_owned(),
            initiator: Side::Buyer,
            previous_status: OrderStatus::FiatSent,
            funded_ago: Duration::from_mins(30),
            opened_ago: Duration::ZERO,
            buyer: Some(Reputation { rating: 4.8, reviews: 12, operating_days: 90 }),
            seller: Some(Reputation { rating: 4.6, reviews: 47, operating_days: 400 }),
            relay: None,
            ended: None,
        }
    }
}
