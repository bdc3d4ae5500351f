//! What can go wrong in a simulation.

use std::time::Duration;

use mostro_core::prelude::{DisputeStatus, MostroError};
use uuid::Uuid;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("waited {waited:?} in vain for {awaited}")]
    Timeout { awaited: String, waited: Duration },
    #[error("cannot {action} dispute {dispute}: it is {status}")]
    WrongStatus { action: &'static str, dispute: Uuid, status: DisputeStatus },
    #[error(
        "the node refused the takeover of dispute {0}: the dispute must be open and not held by \
         another write solver, and `Node::add_solver` must have given this one write permission"
    )]
    TakeoverRefused(Uuid),
    #[error("the simulated relay cannot listen on loopback: {0}")]
    Listen(#[from] std::io::Error),
    #[error("cannot make the simulated relay's certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error("cannot set up TLS for the simulated relay: {0}")]
    Tls(#[from] rustls::Error),
    #[error("invalid Nostr event: {0}")]
    Nostr(String),
    #[error("invalid Mostro message: {0}")]
    Mostro(#[from] MostroError),
}

impl Error {
    pub(crate) fn nostr(cause: impl std::fmt::Display) -> Self {
        Self::Nostr(cause.to_string())
    }
}
