//! One HTTP exchange, bounded in time and size, and what its status means.

use std::time::{Duration, SystemTime};

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{StatusCode, redirect};
use secrecy::ExposeSecret;
use serde_json::Value;
use tregua_config::{Config, Model, Provider, SettingSource};
use url::{Host, Url};

use crate::Error;
use crate::prompt::setting;

const LARGEST_REPLY: usize = 1 << 20;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);

/// An error body that has one of these is about the answer format.
const FORMAT_WORDS: [&str; 6] = [
    "response_format",
    "json_schema",
    "json_object",
    "output_config",
    "output format",
    "structured output",
];

pub(crate) struct Endpoint {
    http: reqwest::Client,
    base: Url,
}

pub(crate) struct Failure {
    pub(crate) error: Error,
    /// How long the server asked us to wait, capped.
    pub(crate) retry_after: Option<Duration>,
}

impl Endpoint {
    pub(crate) fn new(config: &Config, model: &Model) -> Result<Endpoint, tregua_config::Error> {
        // It fails only if a provider is installed already.
        #[expect(deprecated, reason = "ring is the one provider in the tree")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would carry the key and the transcript to a host that nobody chose.
        let builder = reqwest::Client::builder()
            .default_headers(headers(config, model)?)
            .user_agent(concat!("tregua/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .timeout(model.timeout);
        let builder = if is_loopback(&model.api_base) { builder.no_proxy() } else { builder };
        let http = builder.build().map_err(|cause| tregua_config::Error::Invalid {
            place: setting(config, "judge.api_base"),
            problem: format!(
                "cannot be used: {}. Install the system's CA certificates",
                root_cause(&cause)
            ),
        })?;
        Ok(Endpoint { http, base: model.api_base.clone() })
    }

    /// A POST if there is a `body`, else a GET.
    pub(crate) async fn send(&self, path: &str, body: Option<&Value>) -> Result<Value, Failure> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        let request = match body {
            Some(body) => self.http.post(url).json(body),
            None => self.http.get(url),
        };
        let mut response = request.send().await.map_err(lost)?;
        let mut reply = Vec::new();
        while reply.len() <= LARGEST_REPLY
            && let Some(chunk) = response.chunk().await.map_err(lost)?
        {
            reply.extend_from_slice(&chunk);
        }
        if !response.status().is_success() {
            let error = refusal(response.status(), &String::from_utf8_lossy(&reply).to_lowercase());
            let retry_after = retry_after(response.headers(), SystemTime::now());
            return Err(Failure { error, retry_after });
        }
        if reply.len() > LARGEST_REPLY {
            return Err(Error::malformed("the reply is over 1 MiB").into());
        }
        serde_json::from_slice(&reply).map_err(|_| Error::malformed("the reply is not JSON").into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure { error, retry_after: None }
    }
}

fn headers(config: &Config, model: &Model) -> Result<HeaderMap, tregua_config::Error> {
    let mut headers = HeaderMap::new();
    let Some(key) = config.secrets.judge_api_key()? else { return Ok(headers) };
    let secret = |text: &str| {
        let mut value = HeaderValue::from_str(text).map_err(|_| tregua_config::Error::Invalid {
            place: SettingSource::Variable(model.api_key_env.clone()),
            problem: "holds a line break or a control character. Set it to the key alone".into(),
        })?;
        value.set_sensitive(true);
        Ok::<_, tregua_config::Error>(value)
    };
    if model.provider == Provider::Anthropic {
        headers.insert("x-api-key", secret(key.expose_secret())?);
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    } else {
        headers.insert(AUTHORIZATION, secret(&format!("Bearer {}", key.expose_secret()))?);
    }
    Ok(headers)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

fn refusal(status: StatusCode, body: &str) -> Error {
    match status.as_u16() {
        401 | 403 => Error::Unauthorized(status),
        402 => Error::NoQuota,
        429 if body.contains("insufficient_quota") => Error::NoQuota,
        400 | 422 | 501 if FORMAT_WORDS.iter().any(|word| body.contains(word)) => {
            Error::Format(status)
        }
        408 | 409 | 429 | 500..=599 => Error::Unavailable(status),
        _ => Error::Rejected(status),
    }
}

fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name| text(name)?.parse().ok().filter(|number: &f64| *number >= 0.0);
    let until_date = || {
        let date = httpdate::parse_http_date(text("retry-after")?).ok()?;
        Some(date.duration_since(now).unwrap_or_default().as_secs_f64())
    };
    let milliseconds = number("retry-after-ms").map(|milliseconds| milliseconds / 1000.0);
    let seconds = milliseconds.or_else(|| number("retry-after")).or_else(until_date)?;
    Some(Duration::from_secs_f64(seconds.min(LONGEST_RETRY_AFTER.as_secs_f64())))
}

fn lost(error: reqwest::Error) -> Error {
    match error.is_timeout() {
        true => Error::Timeout,
        // The URL may hold a key.
        false => Error::Unreachable(root_cause(&error.without_url())),
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_takes_milliseconds_then_seconds_or_a_date_and_is_capped() {
        let now = httpdate::parse_http_date("Wed, 21 Oct 2026 07:28:00 GMT").unwrap();
        for (headers, milliseconds) in [
            (&[("retry-after-ms", "250"), ("retry-after", "9")][..], Some(250)),
            (&[("retry-after-ms", "NaN"), ("retry-after", "9")], Some(9_000)),
            (&[("retry-after", "Wed, 21 Oct 2026 07:28:07 GMT")], Some(7_000)),
            (&[("retry-after", "Wed, 21 Oct 2026 07:00:00 GMT")], Some(0)),
            (&[("retry-after", "1e300")], Some(60_000)),
            (&[("retry-after", "-1")], None),
            (&[("retry-after", "soon")], None),
        ] {
            let pair =
                |&(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
            let wait = retry_after(&headers.iter().map(pair).collect(), now);
            assert_eq!(wait, milliseconds.map(Duration::from_millis), "{headers:?}");
        }
    }
}
