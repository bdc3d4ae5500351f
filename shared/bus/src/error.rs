use std::fmt::Display;

#[derive(Debug, thiserror::Error)]
pub enum BusError {
    #[error("the NATS URL is not valid ({0}); write it as nats://[user:password@]host:4222")]
    Url(String),
    #[error(
        "cannot connect to NATS at {address}: {cause}; check that it runs there, and the credentials"
    )]
    Connect { address: String, cause: async_nats::ConnectError },
    #[error("nats-server {0} can lose a stream in a crash; upgrade it to 2.10.23 or newer")]
    TooOld(String),
    #[error(
        "cannot set up the stream {stream}: {cause}; nats-server needs JetStream (-js) and 2 GB of storage for it"
    )]
    Stream { stream: String, cause: String },
    #[error("NATS did not carry a message on {subject}: {cause}")]
    Unavailable { subject: String, cause: String },
    #[error("a message of {size} bytes on {subject} is over the server's limit of {limit}")]
    TooLarge { subject: String, size: usize, limit: usize },
    #[error("a message has format version {0}, which only a newer Tregua reads")]
    Version(u32),
    /// The parser's own message is left out: it can quote the payload.
    #[error("a message is not valid: {kind:?} error at byte {column}")]
    Malformed { kind: serde_json::error::Category, column: usize },
}

impl BusError {
    /// Whether the same call may work later.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            BusError::Connect { .. } | BusError::Stream { .. } | BusError::Unavailable { .. }
        )
    }

    /// Whether NATS is not up or cannot be reached. Wrong credentials are not an outage.
    pub fn is_outage(&self) -> bool {
        use async_nats::ConnectErrorKind::{Dns, Io, MaxReconnects, TimedOut};
        match self {
            BusError::Connect { cause, .. } => {
                matches!(cause.kind(), Dns | Io | MaxReconnects | TimedOut)
            }
            // JetStream answers some time after its server does, as when a cluster has no leader yet.
            other => other.is_transient(),
        }
    }

    pub(crate) fn unavailable(subject: &str, cause: impl Display) -> BusError {
        BusError::Unavailable { subject: subject.into(), cause: cause.to_string() }
    }
}

impl From<serde_json::Error> for BusError {
    fn from(error: serde_json::Error) -> Self {
        BusError::Malformed { kind: error.classify(), column: error.column() }
    }
}
