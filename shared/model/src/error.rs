use reqwest::StatusCode;

/// Why a call gave no answer. None holds what was sent or received: a reply can echo party text.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the model cannot be reached ({0}). Check `judge.api_base`, and that its server runs")]
    Unreachable(String),
    #[error("the model did not answer in time. Check its server, or raise `judge.timeout`")]
    Timeout,
    #[error("the model's server answered {0}. Try again later")]
    Unavailable(StatusCode),
    #[error("the model's server answered {0}. Check the key that `judge.api_key_env` names")]
    Unauthorized(StatusCode),
    #[error("the model's account has no quota left. Add credit, or choose another judge")]
    NoQuota,
    #[error("the model's server answered {0}. Check `judge.api_base` and `judge.model`")]
    Rejected(StatusCode),
    #[error("the model's server answered {0} in every answer format. Check the `[judge]` table")]
    Format(StatusCode),
    #[error("the model refused to answer")]
    Refused,
    #[error("the model's answer was cut off. Raise `judge.max_output_tokens`")]
    Truncated,
    #[error("the model's answer cannot be used: {0}")]
    Malformed(String),
    #[error("the model has been failing, so it was not called. It will be tried again shortly")]
    Down,
    #[error("every request slot stayed taken. Raise `judge.max_concurrency`")]
    Busy,
    #[error("a `typesafe` model only classifies. Choose another provider for this")]
    ClassifiesOnly,
}

impl Error {
    /// The same call may work in a few seconds.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            Error::Unreachable(_)
                | Error::Timeout
                | Error::Unavailable(_)
                | Error::Malformed(_)
                | Error::Down
                | Error::Busy
        )
    }

    /// A request went out, so it may have been paid for.
    pub fn was_sent(&self) -> bool {
        !matches!(self, Error::Down | Error::Busy | Error::ClassifiesOnly)
    }

    /// It is about the endpoint, so the next call would meet it too, whatever that call holds.
    pub(crate) fn is_outage(&self) -> bool {
        matches!(
            self,
            Error::Unreachable(_)
                | Error::Timeout
                | Error::Unavailable(_)
                | Error::Unauthorized(_)
                | Error::NoQuota
        )
    }

    pub(crate) fn malformed(what: impl Into<String>) -> Error {
        Error::Malformed(what.into())
    }
}
