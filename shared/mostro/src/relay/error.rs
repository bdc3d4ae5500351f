use tregua_domain::Words;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RelayError {
    #[error("cannot connect ({0}); check the URL, and that the relay is up")]
    Unreachable(String),
    #[error("the connection was lost")]
    Disconnected,
    #[error("the relay does not answer")]
    Silent,
    #[error("the relay limits our rate ({0}); ask its operator to exempt Tregua's key")]
    RateLimited(String),
    #[error(
        "the relay did not accept our NIP-42 login ({0}); ask its operator to admit Tregua's key"
    )]
    AuthRequired(String),
    #[error("the relay allows too few subscriptions ({0}); ask its operator for 12")]
    TooManySubscriptions(String),
    #[error("the relay refused: {0}")]
    Refused(String),
}

impl RelayError {
    /// Reads the text of a `CLOSED` or an `OK false`. NIP-01 has no prefix for a subscription cap.
    pub(super) fn refusal(text: &str) -> RelayError {
        let said = shown(text);
        let text = said.to_ascii_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
        if mentions(&["auth-required"]) {
            RelayError::AuthRequired(said)
        } else if mentions(&["subscriptions", "concurrent"]) {
            RelayError::TooManySubscriptions(said)
        } else if mentions(&["rate-limit"]) {
            RelayError::RateLimited(said)
        } else {
            RelayError::Refused(said)
        }
    }

    /// Reads a `NOTICE`. `None` unless it says that a `REQ` was refused: a greeting that lists the
    /// relay's limits does not.
    pub(super) fn of_notice(text: &str) -> Option<RelayError> {
        let lower = shown(text).to_ascii_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        if mentions(&["subscription", "reqs"]) && mentions(&["too many", "reached", "exceeded"]) {
            return Some(RelayError::TooManySubscriptions(shown(text)));
        }
        let refusals = [
            "bad req",
            "subscription error",
            "subscription rejected",
            "too large",
            "rate-limited:",
            "auth-required:",
        ];
        mentions(&refusals).then(|| RelayError::refusal(text))
    }
}

/// A relay's words, on one short line.
pub(super) fn shown(text: &str) -> String {
    Words::from(text).cut(200).one_line()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::RelayError::{self, *};

    #[test]
    fn a_refusal_is_told_apart_by_its_words() {
        let read = RelayError::refusal;
        assert!(matches!(read("auth-required: log in for subscriptions"), AuthRequired(_)));
        assert!(matches!(read("rate-limited: too many subscriptions"), TooManySubscriptions(_)));
        assert!(matches!(read("ERROR: too many concurrent REQs"), TooManySubscriptions(_)));
        assert!(matches!(read("rate-limited: slow down"), RateLimited(_)));
        assert!(matches!(read("invalid: filter too large"), Refused(_)));
    }

    #[test]
    fn a_notice_is_a_refusal_only_if_it_says_so() {
        let read = RelayError::of_notice;
        for full in [
            "ERROR: too many concurrent REQs",
            "Subscription error: Maximum concurrent subscription count reached",
        ] {
            assert_eq!(read(full), Some(TooManySubscriptions(full.into())));
        }
        assert!(matches!(read("ERROR: bad req: total filter items too large"), Some(Refused(_))));
        for harmless in ["Welcome! Maximum 20 concurrent subscriptions", "ERROR: bad close: no id"]
        {
            assert_eq!(read(harmless), None);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_relays_words_stay_on_one_short_line(text in "(?s).{0,3000}") {
            let shown = RelayError::refusal(&text).to_string();
            prop_assert!(!shown.contains(char::is_control) && shown.len() < 2_000);
        }
    }
}
