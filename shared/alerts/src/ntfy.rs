//! ntfy: <https://docs.ntfy.sh/publish/>.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::CONTENT_TYPE;
use tregua_domain::alert::AlertText;
use tregua_store::WaitingAlert;

use crate::{Channel, Failure};

/// Past its limit a server allows one request in this time. It sends no `Retry-After`.
const REFILL: Duration = Duration::from_secs(5);

/// The options go in the query: not every proxy passes an accent in a header.
pub(crate) async fn send(
    channel: &Channel,
    alert: Option<&WaitingAlert>,
    text: &AlertText,
) -> Result<(), Failure> {
    // A test should ring as a handoff does.
    let is_urgent = alert.is_none_or(|alert| alert.subject.needs_a_solver());
    let mut url = channel.url.clone();
    url.query_pairs_mut()
        .append_pair("title", &text.title)
        .append_pair("priority", if is_urgent { "high" } else { "default" })
        .extend_pairs(text.link.iter().map(|link| ("click", link)));
    let request = channel.post(url).header(CONTENT_TYPE, "text/plain; charset=utf-8");
    let response = channel.call(request.body(text.body.clone())).await?;
    if response.status().is_success() {
        return Ok(());
    }
    let mut failure = Failure::refused(response.status(), response.headers(), None);
    if response.status() == StatusCode::TOO_MANY_REQUESTS {
        failure.retry_after.get_or_insert(REFILL);
    }
    Err(failure)
}
