/// Why an event was not decoded. It carries no text, so it can quote no secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Rejected {
    #[error("its author is not one that we listen to")]
    Stranger,
    #[error("its id or signature is wrong")]
    Forged,
    #[error("it cannot be opened: it is forged, malformed, misdated or meant for someone else")]
    Unreadable,
    #[error("its {0} is missing or unknown")]
    Lacks(&'static str),
    #[error("it says nothing that Tregua acts on")]
    Irrelevant,
    #[error("it is Tregua's own")]
    Echo,
}

/// Why an event could not be built. Trying again will not help.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum SealError {
    #[error("the recipient's key is not a valid Nostr public key")]
    Key,
    #[error("the message cannot be encrypted: it is over 65,535 bytes, or the key is not valid")]
    Encryption,
    #[error("the event cannot be signed")]
    Signature,
}
