//! Telegram's Bot API: <https://core.telegram.org/bots/api>.

use std::time::Duration;

use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tregua_domain::alert::AlertText;

use crate::{Channel, Failure};

/// Far more than the API's answer to either method.
const LARGEST_REPLY: usize = 64 * 1024;

/// With no `parse_mode` the text is plain, and nothing needs escaping.
pub(crate) async fn send(
    channel: &Channel,
    chat_id: &str,
    thread_id: Option<u32>,
    text: &AlertText,
) -> Result<(), Failure> {
    let mut message = json!({
        "chat_id": chat_id,
        "text": format!("{}\n{}", text.title, text.body),
        // Telegram's servers would fetch the console's page.
        "link_preview_options": { "is_disabled": true },
    });
    if let Some(thread_id) = thread_id {
        message["message_thread_id"] = thread_id.into();
    }
    call(channel, "sendMessage", &message).await
}

/// Tries the token and the chat, and sends no message.
pub(crate) async fn find_chat(channel: &Channel, chat_id: &str) -> Result<(), Failure> {
    call(channel, "getChat", &json!({ "chat_id": chat_id })).await
}

/// A bot may send one message a second to a person, whose id is positive, and 20 a minute to a group.
pub(crate) fn pace(chat_id: &str) -> Duration {
    Duration::from_secs(if chat_id.starts_with(['-', '@']) { 3 } else { 1 })
}

async fn call(channel: &Channel, method: &str, parameters: &Value) -> Result<(), Failure> {
    let token = channel.token.as_ref().map_or("", ExposeSecret::expose_secret);
    let mut url = channel.url.clone();
    url.set_path(&format!("{}/bot{token}/{method}", channel.url.path().trim_end_matches('/')));
    let mut response = channel.call(channel.http.post(url).json(parameters)).await?;
    let mut reply = Vec::new();
    while reply.len() <= LARGEST_REPLY
        && let Some(chunk) = response.chunk().await.map_err(|error| channel.lost(error))?
    {
        reply.extend_from_slice(&chunk);
    }
    let reply: Value = serde_json::from_slice(&reply).unwrap_or_default();
    if reply["ok"] == true {
        return Ok(());
    }
    let moved = reply["parameters"]["migrate_to_chat_id"].as_i64();
    let moved = moved.map(|id| format!("The group has moved: set `chat_id = {id}`"));
    let fix = match response.status().as_u16() {
        200..300 => Some("That was no answer of the Bot API. Check `api_base`"),
        400 => Some("Check `chat_id` and `thread_id`, and that the bot is in the chat"),
        401 | 404 => Some("Check the bot's token"),
        403 => Some("The bot may not write there. Start a chat with it, or add it to the group"),
        _ => None,
    };
    let fix = moved.as_deref().or(fix);
    let mut failure = Failure::refused(response.status(), response.headers(), fix);
    let wish = reply["parameters"]["retry_after"].as_u64().map(Duration::from_secs);
    failure.retry_after = failure.retry_after.max(wish);
    Err(failure)
}
