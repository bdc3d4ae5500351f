//! Why a page cannot be shown, as a page.

use askama::Template;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use tregua_store::StoreError;

use crate::guesses::LONGEST_WAIT;
use crate::view::Wording;

#[derive(Debug, thiserror::Error)]
#[error("{self:?}")]
pub(crate) enum Problem {
    Off,
    NoPage,
    NoDispute,
    NoFile,
    /// With the key of the phrase that says what is wrong.
    Address(&'static str),
    DeadLink,
    TooManyGuesses,
    NoSession,
    Store(#[from] StoreError),
    Template(#[from] askama::Error),
}

/// The keys of a problem's phrases. They travel with the response to where the language is known.
#[derive(Clone, Copy)]
struct Keys {
    title: &'static str,
    text: &'static str,
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Page {
    t: Wording,
    keys: Keys,
}

pub(crate) fn html(page: &impl Template) -> Result<Response, Problem> {
    Ok(Html(page.render()?).into_response())
}

/// Draws the page of a problem, or of a request that axum refused in plain text.
pub(crate) fn as_page(response: Response, t: Wording) -> Response {
    let kind = response.headers().get(header::CONTENT_TYPE);
    let is_refusal = response.status().is_client_error()
        && kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/plain"));
    let refusal = is_refusal.then_some(Keys { title: "wrong_address", text: "problem_request" });
    let Some(keys) = response.extensions().get().copied().or(refusal) else { return response };
    let (mut parts, _) = response.into_parts();
    parts.headers.remove(header::CONTENT_TYPE);
    parts.headers.remove(header::CONTENT_LENGTH);
    (parts, Html(Page { t, keys }.render().unwrap_or_default())).into_response()
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let (status, title, text) = match &self {
            Problem::Off => (StatusCode::FORBIDDEN, "console_is_off", "problem_off"),
            Problem::NoPage => (StatusCode::NOT_FOUND, "not_found", "problem_no_page"),
            Problem::NoDispute => (StatusCode::NOT_FOUND, "not_found", "problem_no_dispute"),
            Problem::NoFile => (StatusCode::NOT_FOUND, "not_found", "problem_no_file"),
            Problem::Address(text) => (StatusCode::BAD_REQUEST, "wrong_address", *text),
            Problem::DeadLink => (StatusCode::FORBIDDEN, "dead_link", "problem_dead_link"),
            Problem::TooManyGuesses => {
                (StatusCode::TOO_MANY_REQUESTS, "not_available", "problem_guesses")
            }
            Problem::NoSession => {
                (StatusCode::SERVICE_UNAVAILABLE, "not_available", "problem_no_session")
            }
            Problem::Store(error) => {
                tracing::warn!(%error, "the console cannot read the database");
                (StatusCode::SERVICE_UNAVAILABLE, "not_available", "problem_database")
            }
            Problem::Template(error) => {
                tracing::error!(%error, "the console cannot draw a page");
                (StatusCode::INTERNAL_SERVER_ERROR, "not_available", "problem_drawing")
            }
        };
        let mut response = status.into_response();
        response.extensions_mut().insert(Keys { title, text });
        if matches!(self, Problem::TooManyGuesses) {
            response.headers_mut().insert(header::RETRY_AFTER, LONGEST_WAIT.as_secs().into());
        }
        response
    }
}
