//! Subjects, versioned envelopes and the one worker loop, on NATS JetStream.
//!
//! Roles reach each other through this crate only. It knows what a message looks like, never
//! what it means, and it promises little: NATS may lose everything, and PostgreSQL is the truth.

mod connection;
mod crash;
mod envelope;
mod error;
mod lag;
mod question;
mod streams;
pub mod subjects;
mod unhandled;
mod watchdog;
mod worker;

pub use crate::connection::Bus;
pub use crate::crash::crash_point;
pub use crate::envelope::{Outgoing, Received};
pub use crate::error::BusError;
pub use crate::lag::QueueState;
pub use crate::watchdog::Watchdog;
pub use crate::worker::{Failure, Outcome};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
