//! Connections to relays: one [`Connection`] for each socket, and a [`Pool`] that keeps them up.

mod connection;
mod error;
mod page;
mod pool;
mod probe;
mod routes;
mod screen;
mod socket;

pub use self::connection::{Connection, Subscription};
pub use self::error::RelayError;
pub use self::page::Page;
pub use self::pool::Pool;
pub use self::probe::{Probe, probe};
pub use self::screen::{footprint, is_emptied};
