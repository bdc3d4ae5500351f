//! What the mock answers, put in the format of the request.

use std::time::Duration;

use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value, json};

use crate::Request;

#[derive(Debug, Clone)]
pub struct Reply {
    content: Content,
    latency: Duration,
    headers: Vec<(&'static str, &'static str)>,
    around: (&'static str, &'static str),
    stop: Stop,
}

#[derive(Debug, Clone)]
enum Content {
    Answers(Value),
    Text(String),
    Raw(u16, String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stop {
    Done,
    Refused,
    OutOfTokens,
}

impl Reply {
    /// Answers to a questionnaire, as `{"<question>": option}`, with `<question>_confidence`
    /// (0.99 if absent) and `<question>_message`. Any other question gets false or its last option.
    pub fn answers(answers: Value) -> Reply {
        Reply::of(Content::Answers(answers))
    }

    /// The model's whole text. For `systemone`, which has none, the whole body.
    pub fn text(text: impl Into<String>) -> Reply {
        Reply::of(Content::Text(text.into()))
    }

    pub fn raw(status: u16, body: impl Into<String>) -> Reply {
        Reply::of(Content::Raw(status, body.into()))
    }

    pub fn status(status: u16) -> Reply {
        Reply::raw(status, "{}")
    }

    pub fn refusal() -> Reply {
        Reply { stop: Stop::Refused, ..Reply::answers(json!({})) }
    }

    pub fn hang() -> Reply {
        Reply::status(500).after(Duration::MAX)
    }

    pub fn after(self, latency: Duration) -> Reply {
        Reply { latency, ..self }
    }

    pub fn header(mut self, name: &'static str, value: &'static str) -> Reply {
        self.headers.push((name, value));
        self
    }

    /// With something before and after the model's text, such as a think block or a code fence.
    pub fn between(self, before: &'static str, after: &'static str) -> Reply {
        Reply { around: (before, after), ..self }
    }

    /// Whole as far as JSON goes, but marked as stopped by the token limit. `systemone` has no such
    /// mark, so its body is cut.
    pub fn truncated(self) -> Reply {
        Reply { stop: Stop::OutOfTokens, ..self }
    }

    pub(crate) async fn respond(self, request: &Request) -> Response {
        tokio::time::sleep(self.latency).await;
        let (status, body) = match (&self.content, request.path.as_str()) {
            (Content::Raw(status, body), _) => (*status, body.clone()),
            (_, "/v1/chat/completions") => (200, self.openai(request).to_string()),
            (_, "/v1/messages") => (200, self.anthropic(request).to_string()),
            (Content::Answers(given), "/v1/systemone") => (200, self.systemone(given, request)),
            (Content::Text(text), "/v1/systemone") => (200, text.clone()),
            (_, "/v1/models") => (200, json!({"models": [{"name": "mock"}]}).to_string()),
            _ => (404, String::new()),
        };
        let mut response = (StatusCode::from_u16(status).unwrap_or_default(), body).into_response();
        for (name, value) in [("content-type", "application/json")].into_iter().chain(self.headers)
        {
            response
                .headers_mut()
                .insert(HeaderName::from_static(name), HeaderValue::from_static(value));
        }
        response
    }

    fn of(content: Content) -> Reply {
        let (latency, headers) = (Duration::ZERO, Vec::new());
        Reply { content, latency, headers, around: ("", ""), stop: Stop::Done }
    }

    fn openai(&self, request: &Request) -> Value {
        let message = match self.stop {
            Stop::Refused => json!({"role": "assistant", "content": null, "refusal": "I cannot."}),
            _ => json!({"role": "assistant", "content": self.written(request), "refusal": null}),
        };
        let reason = if self.stop == Stop::OutOfTokens { "length" } else { "stop" };
        json!({
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {"prompt_tokens": 700, "completion_tokens": 90},
        })
    }

    fn anthropic(&self, request: &Request) -> Value {
        json!({
            "content": [
                {"type": "thinking", "thinking": "Let me see.", "signature": ""},
                {"type": "text", "text": self.written(request)},
            ],
            "stop_reason": match self.stop {
                Stop::Done => "end_turn",
                Stop::Refused => "refusal",
                Stop::OutOfTokens => "max_tokens",
            },
            "usage": {"input_tokens": 700, "output_tokens": 90},
        })
    }

    fn written(&self, request: &Request) -> String {
        let text = match &self.content {
            Content::Answers(given) => filled(given, request).to_string(),
            Content::Text(text) | Content::Raw(_, text) => text.clone(),
        };
        [self.around.0, &text, self.around.1].concat()
    }

    fn systemone(&self, given: &Value, request: &Request) -> String {
        let questions = request.body["questions"].as_object().into_iter().flatten();
        let answers = questions.filter(|_| self.stop != Stop::Refused).map(|(name, question)| {
            let sure = given[format!("{name}_confidence")].as_f64().unwrap_or(0.99);
            let answer = if question["type"] == "noul" {
                json!({"type": "noul", "noul": if given[name] == true { sure } else { 1.0 - sure }})
            } else {
                let choice = given[name].as_str().unwrap_or_else(|| neutral(&question["criteria"]));
                json!({"type": "choice", "choice": choice, "probabilities": {choice: sure}, "confidence": sure / 2.0})
            };
            (name.clone(), answer)
        });
        let mut body = json!({
            "model": request.body["model"],
            "answers": answers.collect::<Map<_, _>>(),
            "usage": {"input_tokens": 700, "output_tokens": 90},
        })
        .to_string();
        if self.stop == Stop::OutOfTokens {
            body.pop();
        }
        [self.around.0, &body, self.around.1].concat()
    }
}

/// `given`, with every other field of the schema that ends the system prompt.
fn filled(given: &Value, request: &Request) -> Value {
    let schema = request.instructions().lines().last().unwrap_or_default();
    let schema: Value = serde_json::from_str(schema).unwrap_or_default();
    let value = |(name, field): (&String, &Value)| {
        let default = match field["type"].as_str() {
            Some("boolean") => json!(false),
            Some("number") => json!(0.99),
            Some("integer") => json!(0),
            _ => json!(field["enum"].as_array().and_then(|options| options.last())),
        };
        (name.clone(), given.get(name).cloned().unwrap_or(default))
    };
    schema["properties"].as_object().into_iter().flatten().map(value).collect()
}

/// A JSON object has no last option, so the one that says least is known by its name.
fn neutral(criteria: &Value) -> &'static str {
    let names = ["not_stated", "not_yet_clear", "unknown", "other", "no_reply"];
    names.into_iter().find(|name| criteria.get(name).is_some()).unwrap_or_default()
}
