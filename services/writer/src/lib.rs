//! The writer role: it puts one request of a review to the model, and returns the answer.
//!
//! It keeps nothing between jobs and decides nothing: the review and its rules are in the core.

mod author;
mod prompts;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{INPUTS, WRITE};
use tregua_bus::{Bus, Received};
use tregua_config::{Config, Error, SettingSource};
use tregua_domain::review::Answer;
use tregua_domain::writing::{WriteJob, Written};
use tregua_domain::{DisputeId, Input};

pub use crate::author::{Assignment, Author};

pub struct Writer {
    /// Absent unless the operator asked for drafts, so that nothing else can send text to a model.
    author: Option<Author>,
}

/// Works the writer's queue until `stop`.
pub async fn run(bus: Bus, writer: Writer, slots: usize, stop: CancellationToken) {
    let (writer, out) = (Arc::new(writer), bus.clone());
    let handler = move |job: Received<WriteJob>| {
        let (writer, bus) = (writer.clone(), out.clone());
        async move {
            let written = Written {
                draft: job.body.draft,
                step: job.body.step,
                answer: writer.answer(job.dispute, &job.body).await,
                writer: writer.author.as_ref().map(Author::authorship),
            };
            Ok(bus.send(&INPUTS, job.dispute, &Input::Written(written)).await?)
        }
    };
    bus.work(&WRITE, slots, &stop, handler).await;
}

impl Writer {
    pub fn from_config(config: &Config) -> Result<Writer, Error> {
        let key = match (config.rules.drafted_briefs, config.rules.drafted_questions) {
            (true, _) => "mediation.briefs",
            (_, true) => "mediation.questions",
            _ => return Ok(Writer { author: None }),
        };
        let author = Author::from_config(config)?.ok_or_else(|| Error::Invalid {
            place: SettingSource::Key { file: config.path.clone(), line: None, key: key.into() },
            problem: "is \"drafted\", and the judge cannot write. Set `judge.provider` to openai, \
                      openai-compatible or anthropic, or remove the key"
                .into(),
        })?;
        Ok(Writer { author: Some(author) })
    }

    async fn answer(&self, dispute: DisputeId, job: &WriteJob) -> Answer {
        let Some(author) = self.author.as_ref().filter(|it| job.model_calls < it.budget()) else {
            return Answer::Unavailable;
        };
        let assignment = Assignment {
            dispute,
            document: Some(job.document),
            language: Some(&job.language),
            source: &job.source,
        };
        author.answer(&assignment, &job.request).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "a step of a draft failed");
            Answer::Failed
        })
    }
}
