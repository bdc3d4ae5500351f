//! The console: a web view of the disputes for solvers and operators, rendered on the server.
//!
//! It holds only the store's read-only views, serves no script, and gives nothing to a visitor who
//! has not logged in. The session role stores its logins and visits. The terminal commands print
//! the same [`view`]s.

mod cookies;
mod files;
mod guesses;
mod language;
mod login;
mod pages;
mod problem;
mod token;
mod visitor;
mod visits;

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::Response;
use axum::routing::{get, post};
use tokio::sync::watch;
use tregua_bus::Bus;
use tregua_config::Config;
use tregua_domain::{Language, PubKey, Rules};
use tregua_store::Store;
use tregua_store::views::Views;
pub use tregua_view as view;

use crate::problem::Problem;
use crate::token::SharedToken;
use crate::visits::Visits;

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
    token: Option<SharedToken>,
    /// Where solvers reach it. Without it they get no personal link.
    url: Option<String>,
    jaeger_url: Option<String>,
    /// The language of a solver who may log in now.
    solver: Box<dyn Fn(PubKey) -> Option<Language> + Send + Sync>,
    /// The way to the session role.
    bus: Option<Bus>,
}

/// What every handler is given.
struct Site {
    console: Console,
    views: Views,
    visits: Visits,
}

impl Console {
    pub fn from_config(config: &Config) -> Result<Console, tregua_config::Error> {
        let rules = config.rules.clone();
        Ok(Console {
            token: config.secrets.console_token()?.map(|token| SharedToken::new(&token)),
            url: config.console.url.clone(),
            jaeger_url: config.console.jaeger_url.clone(),
            solver: Box::new(move |key| language_of(key, &rules)),
            bus: None,
        })
    }

    /// Without a bus, no personal link can be used, and visits are only logged.
    pub fn with_bus(self, bus: Bus) -> Console {
        Console { bus: Some(bus), ..self }
    }

    /// Takes the solvers from the config as it is at each request.
    pub fn following(self, config: watch::Receiver<Arc<Config>>) -> Console {
        Console { solver: Box::new(move |key| language_of(key, &config.borrow().rules)), ..self }
    }

    pub fn routes(self, store: Store) -> Router {
        if self.is_off() {
            tracing::info!("the console is off; set TREGUA_CONSOLE_TOKEN to turn it on");
        }
        let visits = Visits::start(self.bus.clone());
        let site = Arc::new(Site { console: self, views: store.views(), visits });
        let asset = |kind, body: &'static str| get(([(header::CONTENT_TYPE, kind)], body));
        Router::new()
            .route("/", get(pages::queue))
            .route("/disputes", get(pages::all))
            .route("/disputes/{id}", get(pages::dispute))
            .route("/disputes/{id}/files/{message}", get(files::serve))
            .route("/report", get(pages::report))
            .route_layer(from_fn_with_state(site.clone(), login::guard))
            .route("/login", get(login::form).post(login::with_token))
            .route("/login/{link}", get(login::offer).post(login::with_link))
            .route("/logout", post(login::log_out))
            .fallback(async || Problem::NoPage)
            .layer(from_fn_with_state(site.clone(), visitor::identify))
            .route("/console.css", asset("text/css", include_str!("../assets/console.css")))
            .route("/icon.svg", asset("image/svg+xml", include_str!("../assets/icon.svg")))
            .layer(map_response(harden))
            .with_state(site)
    }

    /// There is no way to log in.
    fn is_off(&self) -> bool {
        self.token.is_none() && self.url.is_none()
    }
}

/// Only the solvers who get briefs may log in.
fn language_of(solver: PubKey, rules: &Rules) -> Option<Language> {
    let language = || rules.solver_languages.get(&solver).cloned().unwrap_or_default();
    rules.deciders().any(|it| it.key == solver).then(language)
}

async fn harden(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
