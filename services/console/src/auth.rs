//! The token, as a bearer header or exchanged for a cookie.
//!
//! The cookie is its own expiry time, signed with the token. So every replica accepts it with no
//! shared state, it is not the token, and a new token ends every login.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use askama::Template;
use axum::Form;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use sha2::{Digest, Sha256, Sha512};
use tregua_domain::Time;

use crate::Site;
use crate::problem::{Problem, html};

const COOKIE: &str = "tregua_console";
const LOGIN_LASTS: Duration = Duration::from_hours(12);

pub(crate) struct Authenticator {
    keyed: Hmac<Sha256>,
    is_https: bool,
}

#[derive(Deserialize)]
pub(crate) struct Login {
    token: String,
    #[serde(default)]
    next: String,
}

#[derive(Template)]
#[template(path = "login.html")]
struct LoginPage<'a> {
    next: &'a str,
    refused: bool,
}

/// A visitor who has not logged in gets the form in place of the page, and the page after it.
pub(crate) async fn guard(
    State(site): State<Arc<Site>>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if site.authenticator()?.admits(request.headers(), SystemTime::now().into()) {
        return Ok(next.run(request).await);
    }
    challenge(request.uri().path_and_query().map_or("/", |wanted| wanted.as_str()), false)
}

pub(crate) async fn form(State(site): State<Arc<Site>>) -> Result<Response, Problem> {
    site.authenticator()?;
    html(&LoginPage { next: "/", refused: false })
}

pub(crate) async fn log_in(
    State(site): State<Arc<Site>>,
    headers: HeaderMap,
    Form(login): Form<Login>,
) -> Result<Response, Problem> {
    let authenticator = site.authenticator()?;
    if !authenticator.is_token(&login.token) {
        tracing::warn!("a login to the console gave the wrong token");
        return challenge(&login.next, true);
    }
    let pass = authenticator.pass(Time::from(SystemTime::now()) + LOGIN_LASTS);
    Ok((authenticator.cookie(&pass, LOGIN_LASTS, &headers), Redirect::to(local(&login.next)))
        .into_response())
}

pub(crate) async fn log_out(
    State(site): State<Arc<Site>>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    Ok((site.authenticator()?.cookie("", Duration::ZERO, &headers), Redirect::to("/login"))
        .into_response())
}

impl Authenticator {
    pub(crate) fn new(token: &SecretString, is_https: bool) -> Authenticator {
        Authenticator { keyed: keyed(token.expose_secret()), is_https }
    }

    fn admits(&self, headers: &HeaderMap, now: Time) -> bool {
        let values =
            |name| headers.get_all(name).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
        let is_bearer = |value: &str| {
            let (scheme, token) = value.split_once(' ').unwrap_or_default();
            scheme.eq_ignore_ascii_case("bearer") && self.is_token(token)
        };
        let is_login = |cookie: &str| {
            let (name, pass) = cookie.trim().split_once('=').unwrap_or_default();
            name == COOKIE && self.is_pass(pass, now)
        };
        values(header::AUTHORIZATION).any(|value| is_bearer(&value))
            || values(header::COOKIE).any(|cookies| cookies.split(';').any(is_login))
    }

    /// In constant time, whatever the lengths.
    fn is_token(&self, given: &str) -> bool {
        self.keyed.clone().finalize() == keyed(given.trim()).finalize()
    }

    fn pass(&self, until: Time) -> String {
        let until = until.secs();
        format!("{until}.{}", hex::encode(self.signature(until).finalize().into_bytes()))
    }

    fn is_pass(&self, pass: &str, now: Time) -> bool {
        let (until, signature) = pass.split_once('.').unwrap_or_default();
        let (Ok(until), Ok(signature)) = (until.parse(), hex::decode(signature)) else {
            return false;
        };
        self.signature(until).verify_slice(&signature).is_ok() && now.secs() < until
    }

    fn signature(&self, until: u64) -> Hmac<Sha256> {
        self.keyed.clone().chain_update(format!("console login until {until}"))
    }

    /// `Lax`, so that a link in a brief opens without a new login.
    fn cookie(
        &self,
        pass: &str,
        lasts: Duration,
        request: &HeaderMap,
    ) -> [(header::HeaderName, String); 1] {
        let behind_tls = request.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        let secure = if self.is_https || behind_tls { "; Secure" } else { "" };
        let age = lasts.as_secs();
        [(
            header::SET_COOKIE,
            format!("{COOKIE}={pass}; Max-Age={age}; Path=/; HttpOnly; SameSite=Lax{secure}"),
        )]
    }
}

impl Site {
    fn authenticator(&self) -> Result<&Authenticator, Problem> {
        self.console.authenticator.as_ref().ok_or(Problem::Off)
    }
}

/// SHA-512 gives any token the length of this HMAC's key.
fn keyed(token: &str) -> Hmac<Sha256> {
    Hmac::new(&Sha512::digest(token))
}

fn challenge(next: &str, refused: bool) -> Result<Response, Problem> {
    let form = html(&LoginPage { next: local(next), refused })?;
    Ok((StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], form).into_response())
}

/// `next` if it is plainly a path on this site, else the first page.
fn local(next: &str) -> &str {
    let is_plain = next.bytes().all(|b| b.is_ascii_alphanumeric() || b"/-_?=&".contains(&b));
    if is_plain && next.starts_with('/') && !next.contains("//") { next } else { "/" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_holds_until_its_time_and_under_its_own_token_only() {
        let authenticator = |token: &str| Authenticator::new(&token.into(), false);
        let (pass, at) = (authenticator("one").pass(Time::from_secs(100)), Time::from_secs);
        assert!(authenticator("one").is_pass(&pass, at(99)));
        assert!(!authenticator("one").is_pass(&pass, at(100)));
        assert!(!authenticator("two").is_pass(&pass, at(99)));
        assert!(!authenticator("one").is_pass(&pass.replacen("100", "200", 1), at(99)));
        assert!(!authenticator("one").is_pass(&pass[..pass.len() - 2], at(99)));
    }

    #[test]
    fn a_login_leads_only_to_this_site() {
        assert_eq!(local("/disputes/3f-a?after=1_b"), "/disputes/3f-a?after=1_b");
        for elsewhere in ["", "//host", "/\\host", "https://host", "/\t/host", "host", "/%2fhost"] {
            assert_eq!(local(elsewhere), "/", "{elsewhere:?}");
        }
    }
}
