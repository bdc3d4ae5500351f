//! Logging in, with a solver's personal link or with the shared token, and logging out.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use askama::Template;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;
use tregua_bus::subjects::{CONSOLE, ConsoleWrite};
use tregua_domain::{DisputeId, PubKey, Time};

use crate::cookies::{self, PASS, WANTED};
use crate::problem::{Problem, html};
use crate::token::pass_hash;
use crate::view::Wording;
use crate::visitor::{Visitor, short};
use crate::{Console, Site};

const LOGIN_LASTS: Duration = Duration::from_hours(12);

/// Long enough to ask for a link, and to ask again if the first has expired.
const WANTED_LASTS: Duration = Duration::from_mins(15);

#[derive(Deserialize)]
pub(crate) struct TokenForm {
    token: String,
    #[serde(default)]
    next: String,
}

#[derive(Template)]
#[template(path = "login.html")]
struct LoginPage<'a> {
    t: Wording,
    takes_links: bool,
    takes_token: bool,
    next: &'a str,
    refused: bool,
}

#[derive(Template)]
#[template(path = "link.html")]
struct LinkPage {
    t: Wording,
    link: String,
    solver: String,
}

/// A visitor who has not logged in gets the form in place of the page, and the page after it.
pub(crate) async fn guard(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if visitor.login.is_some() {
        return Ok(next.run(request).await);
    }
    let wanted = local(request.uri().path_and_query().map_or("/", |wanted| wanted.as_str()));
    let cookie = site.console.cookie(WANTED, wanted, WANTED_LASTS, request.headers());
    Ok(([cookie], challenge(&site.console, visitor, wanted, false)?).into_response())
}

pub(crate) async fn form(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
) -> Result<Response, Problem> {
    page(&site.console, visitor, "/", false)
}

pub(crate) async fn with_token(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    headers: HeaderMap,
    Form(form): Form<TokenForm>,
) -> Result<Response, Problem> {
    match &site.console.token {
        Some(token) if token.is(&form.token).await? => {
            let pass = token.pass(Time::from(SystemTime::now()) + LOGIN_LASTS);
            Ok(admit(&site.console, &pass, &form.next, &headers))
        }
        _ => challenge(&site.console, visitor, &form.next, true),
    }
}

/// Only shows a button, so that a link preview uses nothing up.
pub(crate) async fn offer(
    State(site): State<Arc<Site>>,
    Path(link): Path<String>,
) -> Result<Response, Problem> {
    let (solver, t) = owner(&site, &link).await?;
    html(&LinkPage { t, link, solver: short(solver) })
}

pub(crate) async fn with_link(
    State(site): State<Arc<Site>>,
    Path(link): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let (console, (solver, _)) = (&site.console, owner(&site, &link).await?);
    let pass = hex::encode(rand::random::<[u8; 32]>());
    let pass_hash = pass_hash(&pass, console.token.as_ref());
    let log_in = ConsoleWrite::LogIn { link: link.into(), pass_hash, lasts: LOGIN_LASTS };
    if !ask_session(console, &log_in).await? {
        return Err(Problem::DeadLink);
    }
    tracing::info!(%solver, "a solver logged in to the console");
    Ok(admit(console, &pass, cookies::read(&headers, WANTED).unwrap_or("/"), &headers))
}

pub(crate) async fn log_out(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    headers: HeaderMap,
) -> Response {
    let console = &site.console;
    if let Some(pass) = visitor.solver().and(cookies::read(&headers, PASS)) {
        let pass_hash = pass_hash(pass, console.token.as_ref());
        // If session is out of reach, the browser still forgets the only copy of the pass.
        let _ = ask_session(console, &ConsoleWrite::LogOut { pass_hash }).await;
    }
    ([console.cookie(PASS, "", Duration::ZERO, &headers)], Redirect::to("/login")).into_response()
}

/// The solver whose link this is, if it can be used and they are still in the config.
async fn owner(site: &Site, link: &str) -> Result<(PubKey, Wording), Problem> {
    if site.console.is_off() {
        return Err(Problem::Off);
    }
    let solver = site.views.link_owner(link).await?.ok_or(Problem::DeadLink)?;
    let language = (site.console.solver)(solver).ok_or(Problem::DeadLink)?;
    Ok((solver, Wording::of(&language)))
}

/// Nothing is asked while NATS is down: the request would wait there, and use up the link later.
async fn ask_session(console: &Console, write: &ConsoleWrite) -> Result<bool, Problem> {
    let answer = match console.bus.as_ref().filter(|bus| bus.is_connected()) {
        Some(bus) => bus.ask(&CONSOLE, DisputeId::NONE, write).await.map_err(|it| it.to_string()),
        None => Err("NATS is not connected".into()),
    };
    answer.map_err(|cause| {
        tracing::warn!(%cause, "the console cannot have a login stored or ended");
        Problem::NoSession
    })
}

fn admit(console: &Console, pass: &str, next: &str, request: &HeaderMap) -> Response {
    let mut set = vec![console.cookie(PASS, pass, LOGIN_LASTS, request)];
    if cookies::read(request, WANTED).is_some() {
        set.push(console.cookie(WANTED, "", Duration::ZERO, request));
    }
    (AppendHeaders(set), Redirect::to(local(next))).into_response()
}

fn page(
    console: &Console,
    visitor: Visitor,
    next: &str,
    refused: bool,
) -> Result<Response, Problem> {
    if console.is_off() {
        return Err(Problem::Off);
    }
    let (takes_links, takes_token) = (console.url.is_some(), console.token.is_some());
    html(&LoginPage { t: visitor.wording, takes_links, takes_token, next: local(next), refused })
}

fn challenge(
    console: &Console,
    visitor: Visitor,
    next: &str,
    refused: bool,
) -> Result<Response, Problem> {
    let form = page(console, visitor, next, refused)?;
    Ok(match console.token {
        Some(_) => {
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], form).into_response()
        }
        None => (StatusCode::FORBIDDEN, form).into_response(),
    })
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
    fn a_login_leads_only_to_this_site() {
        assert_eq!(local("/disputes/3f-a?after=1_b"), "/disputes/3f-a?after=1_b");
        for elsewhere in ["", "//host", "/\\host", "https://host", "/\t/host", "host", "/%2fhost"] {
            assert_eq!(local(elsewhere), "/", "{elsewhere:?}");
        }
    }
}
