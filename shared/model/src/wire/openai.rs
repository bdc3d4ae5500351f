//! `/chat/completions`, as OpenAI and the servers that copy it speak it.

use serde_json::{Value, json};
use tregua_config::Model;

use super::{Chat, Format, system};
use crate::{Error, Task, data};

pub(crate) const CHAT: Chat = Chat {
    path: "/chat/completions",
    formats: &[Format::JsonSchema, Format::JsonObject, Format::PromptOnly],
    request,
    text,
};

fn request(model: &Model, task: &Task, format: Format) -> Value {
    let mut request = json!({
        "model": model.name,
        "messages": [
            {"role": "system", "content": system(task)},
            {"role": "user", "content": data::fenced(task.data)},
        ],
        model.token_limit_field: model.max_output_tokens,
    });
    if let Some(temperature) = model.temperature {
        request["temperature"] = json!(temperature);
    }
    request["response_format"] = match format {
        Format::JsonSchema => json!({
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": true, "schema": task.schema},
        }),
        Format::JsonObject => json!({"type": "json_object"}),
        Format::PromptOnly => return request,
    };
    request
}

fn text(reply: &Value) -> Result<String, Error> {
    let choice = &reply["choices"][0];
    let message = &choice["message"];
    if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) {
        return Err(Error::Refused);
    }
    match (choice["finish_reason"].as_str(), message["content"].as_str()) {
        (Some("length"), _) => Err(Error::Truncated),
        (Some("content_filter"), _) => Err(Error::Refused),
        (_, Some(content)) => Ok(content.to_owned()),
        (_, None) => Err(Error::malformed("it has no content")),
    }
}
