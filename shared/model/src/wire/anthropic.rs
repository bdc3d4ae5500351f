//! Anthropic's Messages API.

use serde_json::{Value, json};
use tregua_config::Model;

use super::{Chat, Format, system};
use crate::{Error, Task, data};

pub(crate) const CHAT: Chat = Chat {
    path: "/v1/messages",
    formats: &[Format::JsonSchema, Format::PromptOnly],
    request,
    text,
};

fn request(model: &Model, task: &Task, format: Format) -> Value {
    let mut request = json!({
        "model": model.name,
        "max_tokens": model.max_output_tokens,
        "system": system(task),
        "messages": [{"role": "user", "content": data::fenced(task.data)}],
    });
    if format == Format::JsonSchema {
        request["output_config"] =
            json!({"format": {"type": "json_schema", "schema": task.schema}});
    }
    request
}

fn text(reply: &Value) -> Result<String, Error> {
    let blocks = reply["content"].as_array().into_iter().flatten();
    let texts = blocks.filter(|block| block["type"] == "text");
    match reply["stop_reason"].as_str() {
        Some("end_turn") => Ok(texts.filter_map(|block| block["text"].as_str()).collect()),
        Some("refusal") => Err(Error::Refused),
        Some("max_tokens" | "model_context_window_exceeded") => Err(Error::Truncated),
        _ => Err(Error::malformed("the model did not end its turn")),
    }
}
