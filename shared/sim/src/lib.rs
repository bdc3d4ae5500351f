//! A simulated relay, Mostro node, traders and solvers, for the demo, the tests and the benchmark.
//!
//! It is an independent peer that speaks the real wire. It may depend on no other Tregua crate,
//! so that a mistake in Tregua's encoding cannot cancel itself out. It is linked into the product,
//! so it returns errors and never panics.
//!
//! Start with [`World`]. Only the assistant uses a socket: the other actors attach to a [`Relay`]
//! in-process, so what they do is on the relay by the time the call returns. The exception is the
//! node's "dispute opened" notices, which wait in a queue: see [`Node::set_notice_interval`].

mod app;
mod blossom;
mod error;
mod inbox;
mod journal;
mod node;
mod relay;
mod solver;
mod trade_chat;
mod trader;
mod world;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use WAIT_TIMEOUT as PATIENCE;
pub use blossom::{BlobResponse, BlobResponse as Answer, Blossom};
pub use error::{Error, Result};
pub use mostro_core::prelude::{DisputeStatus, Status as OrderStatus};
pub use node::{
    Dispute, Ending, NOTICE_INTERVAL, Node, NodeOptions, Permission, Reputation, Trade,
};
pub use relay::{Arrival, EventRule, RateLimit, Refusal, Relay, RelayOptions};
pub use solver::{Dm, Solver};
pub use trade_chat::TradeChat;
pub use trader::{Heard, Side, Trader};
pub use world::World;

/// How long a wait lasts before it fails with [`Error::Timeout`].
pub const WAIT_TIMEOUT: Duration = Duration::from_secs(60);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
