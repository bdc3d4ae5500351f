//! One handler a page.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use strum::IntoEnumIterator;
use tregua_store::views::{Counts, Cursor, List};

use crate::Site;
use crate::problem::{Problem, html};
use crate::view::{Dispute, Period, Report, Row};

const PAGE: u16 = 50;

#[derive(Deserialize)]
pub(crate) struct Choices {
    show: Option<String>,
    after: Option<String>,
    id: Option<String>,
    period: Option<String>,
}

#[derive(Template)]
#[template(path = "queue.html")]
struct QueuePage {
    show: String,
    counts: Counts,
    rows: Vec<Row>,
    next: Option<Cursor>,
}

#[derive(Template)]
#[template(path = "all.html")]
struct AllPage {
    sought: String,
    rows: Vec<Row>,
    next: Option<Cursor>,
}

#[derive(Template)]
#[template(path = "dispute.html")]
struct DisputePage {
    it: Dispute,
    trace_url: Option<String>,
}

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage {
    report: Report,
    periods: Vec<Period>,
}

pub(crate) async fn queue(
    State(site): State<Arc<Site>>,
    Query(choices): Query<Choices>,
) -> Result<Response, Problem> {
    let show = choices.show.clone().unwrap_or_else(|| "open".into());
    let list = match show.as_str() {
        "open" => List::Queue,
        "waiting" => List::Waiting,
        "lapsed" => List::Lapsed,
        _ => return Err(Problem::Address("“show” is one of open, waiting and lapsed".into())),
    };
    let now = site.views.now().await?;
    let page = site.views.page(list, choices.after()?, PAGE, now).await?;
    let counts = site.views.counts(now).await?;
    html(&QueuePage { show, counts, rows: Row::all(&page.cases, now), next: page.next })
}

pub(crate) async fn all(
    State(site): State<Arc<Site>>,
    Query(choices): Query<Choices>,
) -> Result<Response, Problem> {
    let now = site.views.now().await?;
    let sought = choices.id.as_deref().unwrap_or_default().trim().to_owned();
    if sought.is_empty() {
        let page = site.views.page(List::All, choices.after()?, PAGE, now).await?;
        return html(&AllPage { sought, rows: Row::all(&page.cases, now), next: page.next });
    }
    match &site.views.find(&sought, PAGE).await?[..] {
        [(only, _)] => Ok(Redirect::to(&format!("/disputes/{}", only.id)).into_response()),
        found => html(&AllPage { sought, rows: Row::all(found, now), next: None }),
    }
}

pub(crate) async fn dispute(
    State(site): State<Arc<Site>>,
    Path(id): Path<String>,
) -> Result<Response, Problem> {
    let id = id.parse().map_err(|_| Problem::NoDispute)?;
    let it = Dispute::of(&site.views.dossier(id).await?.ok_or(Problem::NoDispute)?);
    let jaeger = site.console.jaeger_url.as_ref();
    html(&DisputePage { trace_url: jaeger.map(|url| format!("{url}/trace/{}", it.trace_id)), it })
}

pub(crate) async fn report(
    State(site): State<Arc<Site>>,
    Query(choices): Query<Choices>,
) -> Result<Response, Problem> {
    let period = choices.period.as_deref().map(str::parse).transpose().map_err(Problem::Address)?;
    let report = Report::read(&site.views, period.unwrap_or_default()).await?;
    html(&ReportPage { report, periods: Period::iter().collect() })
}

impl Choices {
    fn after(&self) -> Result<Option<Cursor>, Problem> {
        let after = self.after.as_deref().map(str::parse).transpose();
        after.map_err(|problem: &str| Problem::Address(problem.into()))
    }
}
