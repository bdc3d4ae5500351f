//! Why a page cannot be shown, as a page.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use tregua_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error(
        "To turn it on, set TREGUA_CONSOLE_TOKEN to a long random secret, such as the output of \
         “openssl rand -hex 32”, and restart Tregua."
    )]
    Off,
    #[error("There is nothing at this address.")]
    NoPage,
    #[error("No dispute has this id. Check it, or search by its first few characters.")]
    NoDispute,
    #[error("This file is not stored. The dispute's page says why.")]
    NoFile,
    #[error("This address is not valid: {0}.")]
    Address(String),
    #[error("The database did not answer. Try again; Tregua's log has the cause.")]
    Store(#[from] StoreError),
    #[error("This page could not be drawn. Please report it.")]
    Template(#[from] askama::Error),
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Page<'a> {
    title: &'a str,
    problem: &'a Problem,
}

pub(crate) fn html(page: &impl Template) -> Result<Response, Problem> {
    Ok(Html(page.render()?).into_response())
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let (status, title) = match &self {
            Problem::Off => (StatusCode::FORBIDDEN, "The console is off"),
            Problem::NoPage | Problem::NoDispute | Problem::NoFile => {
                (StatusCode::NOT_FOUND, "Not found")
            }
            Problem::Address(_) => (StatusCode::BAD_REQUEST, "Wrong address"),
            Problem::Store(error) => {
                tracing::warn!(%error, "the console cannot read the database");
                (StatusCode::SERVICE_UNAVAILABLE, "Not available")
            }
            Problem::Template(error) => {
                tracing::error!(%error, "the console cannot draw a page");
                (StatusCode::INTERNAL_SERVER_ERROR, "Not available")
            }
        };
        match (Page { title, problem: &self }).render() {
            Ok(page) => (status, Html(page)).into_response(),
            Err(_) => (status, self.to_string()).into_response(),
        }
    }
}
