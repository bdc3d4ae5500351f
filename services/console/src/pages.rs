//! One handler a page. In a template, `t` is the visitor's [`Wording`].

use std::collections::HashSet;
use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use strum::IntoEnumIterator;
use tregua_domain::{Case, Time};
use tregua_store::views::{Counts, Cursor, List, Responsibility};

use crate::Site;
use crate::problem::{Problem, html};
use crate::view::{CaseFile, Period, Report, Row, Wording};
use crate::visitor::Visitor;

const PAGE: u16 = 50;
const REFRESH_SECS: u16 = 30;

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
    t: Wording,
    visitor: Visitor,
    now: Time,
    show: String,
    counts: Counts,
    /// Those that need a person, where they are set above the others.
    first: Vec<Row>,
    more_waiting: Option<Cursor>,
    rows: Vec<Row>,
    next: Option<Cursor>,
}

#[derive(Template)]
#[template(path = "all.html")]
struct AllPage {
    t: Wording,
    visitor: Visitor,
    sought: String,
    rows: Vec<Row>,
    next: Option<Cursor>,
}

#[derive(Template)]
#[template(path = "dispute.html")]
struct DisputePage {
    t: Wording,
    visitor: Visitor,
    case: CaseFile,
    trace_url: Option<String>,
}

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage {
    t: Wording,
    visitor: Visitor,
    report: Report,
    periods: Vec<Period>,
}

pub(crate) async fn queue(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Query(choices): Query<Choices>,
) -> Result<Response, Problem> {
    let (t, after) = (visitor.wording, choices.after()?);
    let show = choices.show.unwrap_or_else(|| "open".into());
    let list = match show.as_str() {
        "open" => List::Queue,
        "waiting" => List::Waiting,
        "lapsed" => List::Lapsed,
        _ => return Err(Problem::Address("problem_show")),
    };
    let now = site.views.now().await?;
    let mut page = site.views.page(list, after, PAGE, now).await?;
    let (mut first, mut more_waiting) = (Vec::new(), None);
    if list == List::Queue {
        page.cases.retain(|(_, standing)| !standing.needs_a_person());
        if after.is_none() {
            let waiting = site.views.page(List::Waiting, None, PAGE, now).await?;
            (first, more_waiting) = (rows(&waiting.cases, now, t), waiting.next);
        }
    }
    let (counts, rows) = (site.views.counts(now).await?, rows(&page.cases, now, t));
    html(&QueuePage { t, visitor, now, show, counts, first, more_waiting, rows, next: page.next })
}

pub(crate) async fn all(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Query(choices): Query<Choices>,
) -> Result<Response, Problem> {
    let (t, views) = (visitor.wording, &site.views);
    let now = views.now().await?;
    let sought = choices.id.as_deref().unwrap_or_default().trim().to_owned();
    if sought.is_empty() {
        let page = views.page(List::All, choices.after()?, PAGE, now).await?;
        let rows = rows(&page.cases, now, t);
        return html(&AllPage { t, visitor, sought, rows, next: page.next });
    }
    // Digits alone can be any of the three.
    let mut found = views.find_by_reference(&sought, PAGE).await?;
    found.extend(views.find(&sought, PAGE).await?);
    found.extend(views.find_by_order(&sought, PAGE).await?);
    let mut seen = HashSet::new();
    found.retain(|(case, _)| seen.insert(case.id));
    found.truncate(PAGE.into());
    match &found[..] {
        [(only, _)] => Ok(Redirect::to(&format!("/disputes/{}", only.id)).into_response()),
        found => html(&AllPage { t, visitor, sought, rows: rows(found, now, t), next: None }),
    }
}

pub(crate) async fn dispute(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
) -> Result<Response, Problem> {
    let (t, id) = (visitor.wording, id.parse().map_err(|_| Problem::NoDispute)?);
    let dossier = site.views.dossier(id).await?.ok_or(Problem::NoDispute)?;
    let case = CaseFile::read(&site.views, &dossier, t).await?;
    site.visits.record(visitor, id, None);
    let trace = |url| format!("{url}/trace/{}", case.dispute.trace_id);
    html(&DisputePage { t, visitor, trace_url: site.console.jaeger_url.as_ref().map(trace), case })
}

pub(crate) async fn report(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Query(choices): Query<Choices>,
) -> Result<Response, Problem> {
    let period = choices.period.as_deref().map(str::parse).transpose();
    let period = period.map_err(|_| Problem::Address("problem_period"))?.unwrap_or_default();
    let report = Report::read_in(&site.views, period, visitor.wording).await?;
    html(&ReportPage { t: visitor.wording, visitor, report, periods: Period::iter().collect() })
}

fn rows(cases: &[(Case, Responsibility)], now: Time, t: Wording) -> Vec<Row> {
    Row::all(cases, now).into_iter().map(|row| row.worded(t)).collect()
}

impl Choices {
    fn after(&self) -> Result<Option<Cursor>, Problem> {
        let after = self.after.as_deref().map(str::parse).transpose();
        after.map_err(|_| Problem::Address("problem_after"))
    }
}
