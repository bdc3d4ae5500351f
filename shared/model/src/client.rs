//! A call from start to end: a slot, the breaker, the answer format, retries and its span.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tracing::field::Empty;
use tracing::{Instrument, Span};
use tregua_config::{Config, Model, Provider};
use tregua_domain::DisputeId;
use tregua_domain::time::{backoff, jitter};
use tregua_telemetry::{fail_span, metrics};

use crate::breaker::Breaker;
use crate::http::{Endpoint, Failure};
use crate::wire::{self, Chat, anthropic, openai, systemone};
use crate::{Answers, Error, Questionnaire};

const FIRST_RETRY: Duration = Duration::from_millis(250);

/// If the server asks for a longer wait, the call fails and frees its slot. The circuit breaker
/// then refuses calls until that time.
const LONGEST_RETRY: Duration = Duration::from_secs(10);

/// What a chat model is told of the fields that [`Questionnaire::schema`] adds to each question.
const ANSWER_FIELDS: &str = "For each question give its option; as `_confidence`, the probability \
    from 0 to 1 that the option is right; and as `_message`, the `n` of the trader's newest \
    message that shows it, or 0 if none does.";

pub struct Client {
    model: Model,
    endpoint: Endpoint,
    slots: Semaphore,
    breaker: Mutex<Breaker>,
    /// How many of the provider's formats this endpoint is known to refuse.
    refused_formats: AtomicUsize,
}

/// A request for one JSON object.
pub struct Task<'a> {
    /// Ours alone: never a trader's words.
    pub instructions: &'a str,
    /// What the instructions are about. It is sent between `<data>` tags.
    pub data: &'a Value,
    /// For strict modes: every field required, `additionalProperties` false, no numeric bounds.
    pub schema: &'a Value,
}

impl Client {
    /// It reads the API key from `config`, and makes no request.
    pub fn new(config: &Config, model: &Model) -> Result<Client, tregua_config::Error> {
        Ok(Client {
            model: model.clone(),
            endpoint: Endpoint::new(config, model)?,
            slots: Semaphore::new(model.max_concurrency),
            breaker: Mutex::default(),
            refused_formats: AtomicUsize::new(0),
        })
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Has the model write a `T`. `dispute` labels the call's span, and is not sent.
    pub async fn complete<T: DeserializeOwned>(
        &self,
        dispute: DisputeId,
        task: &Task<'_>,
    ) -> Result<T, Error> {
        let chat = self.chat().ok_or(Error::ClassifiesOnly)?;
        self.call(dispute, async {
            // Serde's own message would quote the answer.
            let misfit = |_| Error::malformed("it does not fit the schema");
            Ok(serde_json::from_value(self.write(chat, task).await?).map_err(misfit)?)
        })
        .await
    }

    /// Has the model answer every question about `data`.
    pub async fn ask(
        &self,
        dispute: DisputeId,
        questions: &Questionnaire,
        data: &Value,
    ) -> Result<Answers, Error> {
        self.call(dispute, async {
            let Some(chat) = self.chat() else {
                let request = systemone::request(&self.model, questions, data);
                let reply = self.send(systemone::PATH, Some(&request)).await?;
                return Ok(systemone::answers(questions, &reply)?);
            };
            let instructions = format!("{}\n\n{ANSWER_FIELDS}", questions.instructions());
            let task = Task { instructions: &instructions, data, schema: &questions.schema() };
            Ok(questions.answers(&self.write(chat, &task).await?)?)
        })
        .await
    }

    /// Checks the address and the key and, by one tiny completion, a chat model's name and format.
    pub async fn probe(&self) -> Result<(), Error> {
        if self.chat().is_none() {
            let health = self.send(systemone::HEALTH_PATH, None);
            return self.call(DisputeId::NONE, health).await.map(drop);
        }
        let schema = json!({
            "type": "object",
            "properties": {"ok": {"type": "boolean"}},
            "required": ["ok"],
            "additionalProperties": false,
        });
        let task = Task { instructions: "Set `ok` to true.", data: &json!({}), schema: &schema };
        self.complete::<serde_json::Map<_, _>>(DisputeId::NONE, &task).await.map(drop)
    }

    fn chat(&self) -> Option<&'static Chat> {
        match self.model.provider {
            Provider::OpenAi | Provider::OpenAiCompatible => Some(&openai::CHAT),
            Provider::Anthropic => Some(&anthropic::CHAT),
            Provider::Typesafe => None,
        }
    }

    async fn call<T>(
        &self,
        dispute: DisputeId,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Error> {
        let slot = tokio::time::timeout(self.model.timeout, self.slots.acquire()).await;
        let _slot = slot.map_err(|_| Error::Busy)?;
        let start = Instant::now();
        if !self.breaker().admits(start, self.model.timeout) {
            return Err(Error::Down);
        }
        let span = tracing::info_span!(
            "model call",
            dispute.id = %dispute,
            model = %self.model,
            latency_ms = Empty,
            input_tokens = Empty,
            output_tokens = Empty,
        );
        let outcome = work.instrument(span.clone()).await;
        span.record("latency_ms", u64::try_from(start.elapsed().as_millis()).ok());
        metrics::model_called(&self.model, outcome.is_ok(), start.elapsed());
        match &outcome {
            Err(failure) if failure.error.is_outage() => {
                self.breaker().failed(Instant::now(), failure.retry_after);
            }
            _ => self.breaker().answered(),
        }
        outcome.map_err(|Failure { error, .. }| {
            span.in_scope(|| fail_span(&error));
            error
        })
    }

    /// A looser format is kept only once it has worked: an error may name a format by chance.
    async fn write(&self, chat: &Chat, task: &Task<'_>) -> Result<Value, Failure> {
        let mut step = self.refused_formats.load(Ordering::Relaxed);
        loop {
            let request = (chat.request)(&self.model, task, chat.formats[step]);
            match self.send(chat.path, Some(&request)).await {
                Err(Failure { error: Error::Format(_), .. }) if step + 1 < chat.formats.len() => {
                    step += 1;
                }
                Err(failure) => return Err(failure),
                Ok(reply) => {
                    if self.refused_formats.fetch_max(step, Ordering::Relaxed) < step {
                        tracing::info!(format = ?chat.formats[step], "using a looser answer format");
                    }
                    return Ok(wire::json_in(&(chat.text)(&reply)?)?);
                }
            }
        }
    }

    /// No retry starts once `timeout` has passed, so a request that hangs is not repeated.
    async fn send(&self, path: &str, body: Option<&Value>) -> Result<Value, Failure> {
        let (deadline, mut retries) = (Instant::now() + self.model.timeout, 0);
        loop {
            let failure = match self.endpoint.send(path, body).await {
                Ok(reply) => {
                    record_tokens(&self.model, &reply["usage"]);
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let wait = failure
                .retry_after
                .unwrap_or(jitter(backoff(FIRST_RETRY, retries, LONGEST_RETRY), fastrand::u64(..)));
            let may_pass = matches!(failure.error, Error::Unreachable(_) | Error::Unavailable(_));
            let has_time = wait <= LONGEST_RETRY && Instant::now() + wait < deadline;
            if !may_pass || !has_time || retries == self.model.max_retries {
                return Err(failure);
            }
            tracing::debug!(cause = %failure.error, ?wait, "the request failed; trying again");
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    fn breaker(&self) -> MutexGuard<'_, Breaker> {
        self.breaker.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn record_tokens(model: &Model, usage: &Value) {
    for (direction, name, openai_name) in [
        ("input", "input_tokens", "prompt_tokens"),
        ("output", "output_tokens", "completion_tokens"),
    ] {
        if let Some(tokens) = usage[name].as_u64().or(usage[openai_name].as_u64()) {
            Span::current().record(name, tokens);
            metrics::model_used_tokens(model, direction, tokens);
        }
    }
}
