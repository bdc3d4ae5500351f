//! A review's request as one call to the model.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tregua_config::{Config, Provider};
use tregua_domain::review::{Answer, Finding, Location, Request};
use tregua_domain::writing::{Authorship, Document};
use tregua_domain::{DisputeId, Language, Words};
use tregua_model::{Client, Task};

use crate::prompts::Prompts;

/// A model that can write, with its prompts.
pub struct Author {
    client: Client,
    prompts: Prompts,
}

/// What all the requests of one review are about.
pub struct Assignment<'a> {
    /// It labels the call's span, and is not sent.
    pub dispute: DisputeId,
    /// Absent for a document that is not about a dispute.
    pub document: Option<Document>,
    pub language: Option<&'a Language>,
    pub source: &'a Words,
}

#[derive(Deserialize)]
struct Checked {
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Repaired {
    text: Words,
}

impl Author {
    /// There is none with the built-in classifier, or with a model that only classifies.
    pub fn from_config(config: &Config) -> Result<Option<Author>, tregua_config::Error> {
        let model = config.judge.model.as_ref().filter(|it| it.provider != Provider::Typesafe);
        let Some(model) = model else { return Ok(None) };
        Ok(Some(Author { client: Client::new(config, model)?, prompts: Prompts::load(config)? }))
    }

    pub async fn answer(
        &self,
        assignment: &Assignment<'_>,
        request: &Request,
    ) -> Result<Answer, tregua_model::Error> {
        let mut data = json!(request);
        data["source"] = json!(assignment.source);
        data["language"] = json!(assignment.language);
        let instructions = self.prompts.instructions(request, assignment.document);
        let task = Task { instructions: &instructions, data: &data, schema: &schema(request) };
        let (client, dispute) = (&self.client, assignment.dispute);
        Ok(match request {
            Request::Draft { .. } => {
                // One section that is not text is missing; it does not spoil the others.
                let drafted: BTreeMap<Location, Value> = client.complete(dispute, &task).await?;
                let text = |(id, text): (Location, Value)| Some((id, text.as_str()?.into()));
                Answer::Sections(drafted.into_iter().filter_map(text).collect())
            }
            Request::Check { .. } => {
                Answer::Findings(client.complete::<Checked>(dispute, &task).await?.findings)
            }
            Request::Fix { .. } | Request::Add { .. } => {
                Answer::Section(client.complete::<Repaired>(dispute, &task).await?.text)
            }
        })
    }

    pub(crate) fn authorship(&self) -> Authorship {
        Authorship { model: self.client.model().to_string(), prompts: self.prompts.hash() }
    }

    /// The calls that one dispute may cost, in all roles together.
    pub(crate) fn budget(&self) -> u32 {
        self.client.model().max_calls_per_dispute
    }
}

fn schema(request: &Request) -> Value {
    let text = || json!({"type": "string"});
    let one_of = |options: &[&str]| json!({"type": "string", "enum": options});
    match request {
        Request::Draft { outline } => object(outline.iter().map(|id| (id.as_str(), text()))),
        Request::Check { .. } => {
            let finding = object([
                ("section", text()),
                ("note", text()),
                ("category", one_of(&["omission", "fabrication", "distortion", "missing"])),
                ("severity", one_of(&["critical", "major", "minor"])),
            ]);
            object([("findings", json!({"type": "array", "items": finding}))])
        }
        Request::Fix { .. } | Request::Add { .. } => object([("text", text())]),
    }
}

fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let fields: Map<_, _> = fields.into_iter().map(|(name, it)| (name.to_owned(), it)).collect();
    let required: Vec<_> = fields.keys().collect();
    json!({"type": "object", "properties": fields, "required": required, "additionalProperties": false})
}
