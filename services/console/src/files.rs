//! A party's file, served so that it cannot run as a page. What the party calls it decides nothing.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use tregua_domain::MessageId;
use tregua_store::StoreError;
use tregua_store::views::FileState;
use tregua_view::image_type;

use crate::Site;
use crate::problem::Problem;
use crate::visitor::Visitor;

const SANDBOX: &str = "sandbox; default-src 'none'; frame-ancestors 'none'";

pub(crate) async fn serve(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Path((id, message)): Path<(String, String)>,
) -> Result<Response, Problem> {
    let id = id.parse().map_err(|_| Problem::NoDispute)?;
    let message = message.parse().map(MessageId).map_err(|_| Problem::NoFile)?;
    let files = site.views.dossier(id).await?.ok_or(Problem::NoDispute)?.files;
    let file = files.iter().find(|file| file.message == message && file.state == FileState::Stored);
    let file = file.ok_or(Problem::NoFile)?;
    site.visits.record(visitor, id, Some(message));

    let (kind, disposition, extension) = match image_type(&file.head) {
        Some(image) => (format!("image/{image}"), "inline", image),
        None if file.head.starts_with(b"%PDF-") => {
            ("application/octet-stream".into(), "attachment", "pdf")
        }
        None => ("application/octet-stream".into(), "attachment", "bin"),
    };
    let name = format!("{id}-{}.{extension}", message.0);
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_DISPOSITION, format!("{disposition}; filename=\"{name}\"")),
        (header::CONTENT_LENGTH, file.size.unwrap_or(0).to_string()),
        (header::CONTENT_SECURITY_POLICY, SANDBOX.into()),
    ];
    let parts = futures::stream::try_unfold((site, 0), move |(site, start)| async move {
        let part = site.views.file_part(id, message, start).await?;
        Ok::<_, StoreError>(part.map(|part| {
            let next = start + part.len() as u64;
            (part, (site, next))
        }))
    });
    Ok((headers, Body::from_stream(parts)).into_response())
}
