//! The console: a web view of the disputes for solvers and operators, rendered on the server.
//!
//! It holds only the store's read-only views, serves no script, and gives nothing without its
//! token. The terminal commands print the same [`view`]s.

mod auth;
mod files;
mod pages;
mod problem;

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::Response;
use axum::routing::{get, post};
use tregua_config::Config;
use tregua_store::Store;
use tregua_store::views::Views;
pub use tregua_view as view;

use crate::auth::Authenticator;
use crate::problem::Problem;

/// On every response that does not set its own.
const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub struct Console {
    /// Absent when no token is set. The console is then off.
    authenticator: Option<Authenticator>,
    jaeger_url: Option<String>,
}

/// What every handler is given.
struct Site {
    console: Console,
    views: Views,
}

impl Console {
    pub fn from_config(config: &Config) -> Result<Console, tregua_config::Error> {
        let is_https = config.console.url.as_ref().is_some_and(|url| url.starts_with("https:"));
        Ok(Console {
            authenticator: config
                .secrets
                .console_token()?
                .map(|token| Authenticator::new(&token, is_https)),
            jaeger_url: config.console.jaeger_url.clone(),
        })
    }

    pub fn routes(self, store: Store) -> Router {
        if self.authenticator.is_none() {
            tracing::info!("the console is off; set TREGUA_CONSOLE_TOKEN to turn it on");
        }
        let site = Arc::new(Site { console: self, views: store.views() });
        let asset = |kind, body: &'static str| get(([(header::CONTENT_TYPE, kind)], body));
        Router::new()
            .route("/", get(pages::queue))
            .route("/disputes", get(pages::all))
            .route("/disputes/{id}", get(pages::dispute))
            .route("/disputes/{id}/files/{message}", get(files::serve))
            .route("/report", get(pages::report))
            .route_layer(from_fn_with_state(site.clone(), auth::guard))
            .route("/login", get(auth::form).post(auth::log_in))
            .route("/logout", post(auth::log_out))
            .route("/console.css", asset("text/css", include_str!("../assets/console.css")))
            .route("/icon.svg", asset("image/svg+xml", include_str!("../assets/icon.svg")))
            .fallback(async || Problem::NoPage)
            .layer(map_response(harden))
            .with_state(site)
    }
}

async fn harden(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
