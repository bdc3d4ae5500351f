//! Why a channel took no alert, in words that are safe to log and to store.

use std::error::Error;
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
#[non_exhaustive]
pub struct Failure {
    cause: String,
    /// How long the service wants to be left alone.
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub(crate) fn new(cause: impl Into<String>) -> Failure {
        Failure { cause: cause.into(), retry_after: None }
    }

    /// `fix` is what the service means by `status`, if that is more than HTTP does.
    pub(crate) fn refused(status: StatusCode, headers: &HeaderMap, fix: Option<&str>) -> Failure {
        let fix = fix.unwrap_or(match status.as_u16() {
            300..=399 => "Tregua follows no redirect, so give it the final address",
            401 | 403 => "Check the token",
            429 => "It is over the service's rate limit",
            500.. => "The fault is the server's",
            _ => "Check the address",
        });
        let cause = format!("it answered {status}. {fix}");
        Failure { cause, retry_after: retry_after(headers, SystemTime::now()) }
    }

    /// A certificate's error names the host, which can be the secret part of a webhook's address.
    pub(crate) fn unreachable(error: &dyn Error, host: &str) -> Failure {
        let root = std::iter::successors(Some(error), |&error| error.source()).last();
        let cause = root.unwrap_or(error).to_string().replace(&format!("{host:?}"), "of its host");
        Failure::new(format!("it cannot be reached: {cause}. Check its address, and any firewall"))
    }

    pub(crate) fn silent(waited: Duration) -> Failure {
        let secs = waited.as_secs();
        Failure::new(format!("no answer in {secs} s. Check its address, and any firewall"))
    }
}

/// The header holds seconds or a date.
fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let secs = text.parse().ok().and_then(|secs| Duration::try_from_secs_f64(secs).ok());
    secs.or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(now).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_nonsense_is_no_wish() {
        let now = httpdate::parse_http_date("Wed, 21 Oct 2026 07:28:00 GMT").unwrap();
        for (header, millis) in [
            ("9", Some(9000)),
            ("0.5", Some(500)),
            ("Wed, 21 Oct 2026 07:28:07 GMT", Some(7000)),
            ("Wed, 21 Oct 2026 07:00:00 GMT", None),
            ("-1", None),
            ("NaN", None),
            ("soon", None),
        ] {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, header.parse().unwrap())]);
            assert_eq!(retry_after(&headers, now), millis.map(Duration::from_millis), "{header}");
        }
    }
}
