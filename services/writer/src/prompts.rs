//! A call's instructions: the prompt of its step, then the guide to its kind of document.

use sha2::{Digest, Sha256};
use tregua_config::{Config, Error};
use tregua_domain::review::Request;
use tregua_domain::writing::Document;
use tregua_model::Prompt;

pub(crate) struct Prompts {
    draft: Prompt,
    check: Prompt,
    fix: Prompt,
    add: Prompt,
    brief: Prompt,
    question: Prompt,
    document: Prompt,
}

impl Prompts {
    pub(crate) fn load(config: &Config) -> Result<Prompts, Error> {
        macro_rules! load {
            ($file:literal) => {
                Prompt::load(config, $file, include_str!(concat!("../../../prompts/", $file)))?
            };
        }
        Ok(Prompts {
            draft: load!("writer/draft.md"),
            check: load!("writer/check.md"),
            fix: load!("writer/fix.md"),
            add: load!("writer/add.md"),
            brief: load!("writer/brief.md"),
            question: load!("writer/question.md"),
            document: load!("writer/document.md"),
        })
    }

    pub(crate) fn instructions(&self, request: &Request, document: Option<Document>) -> String {
        let step = match request {
            Request::Draft { .. } => &self.draft,
            Request::Check { .. } => &self.check,
            Request::Fix { .. } => &self.fix,
            Request::Add { .. } => &self.add,
        };
        let guide = match document {
            Some(Document::Brief) => &self.brief,
            Some(Document::Question { .. }) => &self.question,
            None => &self.document,
        };
        format!("{}\n\n{}", step.text().trim(), guide.text().trim())
    }

    pub(crate) fn hash(&self) -> String {
        let Prompts { draft, check, fix, add, brief, question, document } = self;
        let hashes = [draft, check, fix, add, brief, question, document].map(Prompt::hash);
        hex::encode(&Sha256::digest(hashes.concat())[..8])
    }
}
