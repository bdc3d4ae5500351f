//! A prompt: embedded, unless the operator's `prompts_dir` has a file of the same name. The
//! questions and options that such a file lacks still come from the embedded one.

use std::fmt;
use std::io::ErrorKind;

use sha2::{Digest, Sha256};
use tregua_config::{Config, Error, SettingSource, text};

use crate::questions::overlay;

#[derive(Debug, Clone)]
pub struct Prompt {
    file: &'static str,
    text: String,
    hash: String,
    setting: SettingSource,
    fallbacks: Vec<String>,
}

impl Prompt {
    pub fn load(config: &Config, file: &'static str, embedded: &str) -> Result<Prompt, Error> {
        let setting = setting(config, "tregua.prompts_dir");
        let own = config.service.prompts_dir.as_ref().map(|dir| text::read(&dir.join(file)));
        let text = match own {
            Some(Ok(text)) => text.replace("\r\n", "\n"),
            Some(Err(cause)) if cause.kind() != ErrorKind::NotFound => {
                return Err(fault(setting, file, format_args!("it cannot be read: {cause}")));
            }
            _ => embedded.to_owned(),
        };
        if text.trim().is_empty() {
            return Err(fault(setting, file, "it is empty"));
        }
        let (text, lacking) = overlay(&text, embedded);
        let sentence = |part| format!("{file} lacks {part}, so the embedded wording is used.");
        let fallbacks = lacking.into_iter().map(sentence).collect();
        let hash = hex::encode(&Sha256::digest(&text)[..8]);
        Ok(Prompt { file, text, hash, setting, fallbacks })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Names this wording, for the record of each decision.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// A sentence for each question or option that the operator's file lacks.
    pub fn fallbacks(&self) -> &[String] {
        &self.fallbacks
    }

    pub(crate) fn fault(&self, problem: impl fmt::Display) -> Error {
        fault(self.setting.clone(), self.file, problem)
    }
}

pub(crate) fn setting(config: &Config, key: &str) -> SettingSource {
    SettingSource::Key { file: config.path.clone(), line: None, key: key.into() }
}

fn fault(place: SettingSource, file: &str, problem: impl fmt::Display) -> Error {
    let problem = format!("has a faulty {file}: {problem}. Correct the file, or remove it");
    Error::Invalid { place, problem }
}
