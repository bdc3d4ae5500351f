//! Who is asking, and in which language to answer.

use std::sync::Arc;
use std::time::SystemTime;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tregua_domain::PubKey;

use crate::problem::{self, Problem};
use crate::token::pass_hash;
use crate::view::Wording;
use crate::{Site, cookies, language};

#[derive(Clone, Copy)]
pub(crate) struct Visitor {
    /// Absent until they log in.
    pub(crate) login: Option<Login>,
    pub(crate) wording: Wording,
}

#[derive(Clone, Copy)]
pub(crate) enum Login {
    Solver(PubKey),
    SharedToken,
}

/// Gives the handler a [`Visitor`], and words any [`Problem`] for them.
pub(crate) async fn identify(
    State(site): State<Arc<Site>>,
    mut request: Request,
    next: Next,
) -> Response {
    match Visitor::of(&site, request.headers()).await {
        Ok(visitor) => {
            request.extensions_mut().insert(visitor);
            problem::as_page(next.run(request).await, visitor.wording)
        }
        Err(problem) => {
            problem::as_page(problem.into_response(), language::of_browser(request.headers()))
        }
    }
}

impl Visitor {
    async fn of(site: &Site, request: &HeaderMap) -> Result<Visitor, Problem> {
        let (console, pass) = (&site.console, cookies::read(request, cookies::PASS));
        if let Some(pass) = pass.filter(|pass| is_personal(pass))
            && let Some(solver) =
                site.views.login_owner(&pass_hash(pass, console.token.as_ref())).await?
            && let Some(language) = (console.solver)(solver)
        {
            let login = Some(Login::Solver(solver));
            return Ok(Visitor { login, wording: Wording::of(&language) });
        }
        let has_token = match (&console.token, bearer(request), pass) {
            (Some(token), Some(given), _) => token.is(&given).await?,
            (Some(token), None, Some(pass)) => token.signed(pass, SystemTime::now().into()).await?,
            _ => false,
        };
        let login = has_token.then_some(Login::SharedToken);
        Ok(Visitor { login, wording: language::of_browser(request) })
    }

    pub(crate) fn solver(&self) -> Option<PubKey> {
        if let Some(Login::Solver(solver)) = self.login { Some(solver) } else { None }
    }

    /// The footer of each page.
    pub(crate) fn note(&self) -> String {
        match self.solver() {
            Some(solver) => self.wording.with("you_are_solver", "key", short(solver)),
            None => self.wording.get("you_have_token").into(),
        }
    }
}

pub(crate) fn short(key: PubKey) -> String {
    hex::encode(&key.0[..4])
}

/// A pass from the shared token has a dot in it.
fn is_personal(pass: &str) -> bool {
    !pass.is_empty() && !pass.contains('.')
}

fn bearer(request: &HeaderMap) -> Option<String> {
    let value = String::from_utf8_lossy(request.get(header::AUTHORIZATION)?.as_bytes());
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.into())
}
