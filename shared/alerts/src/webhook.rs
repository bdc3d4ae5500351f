//! A POST of JSON, whose keys `docs/alerts.md` promises.

use serde_json::json;
use tregua_domain::alert::AlertText;
use tregua_store::WaitingAlert;

use crate::{Channel, Failure};

pub(crate) async fn send(
    channel: &Channel,
    alert: Option<&WaitingAlert>,
    text: &AlertText,
) -> Result<(), Failure> {
    let body = json!({
        // The time keeps it unique when a database is restored, or a receiver serves two.
        "id": alert.map(|alert| format!("{}-{}", alert.raised_at.millis(), alert.id)),
        "subject": alert.map_or("test", |alert| alert.subject.into()),
        "dispute_id": alert.map(|alert| alert.dispute),
        "reason": text.reason,
        "amount": text.amount,
        "escrow_ends_at": text.escrow_ends_at.map(|end| end.to_string()),
        "link": text.link,
        "language": channel.settings.language,
        "text": format!("{}\n{}", text.title, text.body),
    });
    let response = channel.call(channel.post(channel.url.clone()).json(&body)).await?;
    match response.status().is_success() {
        true => Ok(()),
        false => Err(Failure::refused(response.status(), response.headers(), None)),
    }
}
