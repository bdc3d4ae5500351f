//! Each provider's request and reply. Pure.

pub(crate) mod anthropic;
pub(crate) mod openai;
pub(crate) mod systemone;

use serde_json::Value;
use tregua_config::Model;

use crate::{Error, Task};

/// How the answer's shape is enforced.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Format {
    JsonSchema,
    JsonObject,
    PromptOnly,
}

/// A provider that writes text.
pub(crate) struct Chat {
    pub(crate) path: &'static str,
    /// The strictest first.
    pub(crate) formats: &'static [Format],
    pub(crate) request: fn(&Model, &Task, Format) -> Value,
    pub(crate) text: fn(&Value) -> Result<String, Error>,
}

/// The JSON in a model's text, after any think block and inside any code fence. Nothing is mended.
pub(crate) fn json_in(text: &str) -> Result<Value, Error> {
    let mut text = text.trim();
    // Some chat templates write the opening tag themselves, so the closing one may come alone.
    if !text.starts_with(['{', '`'])
        && let Some((_, answer)) = text.split_once("</think>")
    {
        text = answer.trim();
    }
    if let Some(fenced) = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")) {
        text = fenced.trim_start_matches(char::is_alphabetic);
    }
    serde_json::from_str(text).map_err(|_| Error::malformed("it is not JSON"))
}

/// The schema is always spelt out: llama.cpp enforces one without showing it to the model.
fn system(task: &Task) -> String {
    let Task { instructions, schema, .. } = task;
    format!("{instructions}\n\nReply with one JSON object and nothing else. Its schema:\n{schema}")
}
