//! Multiple-choice questions about some data: the one kind of call that every provider can answer.
//!
//! Their wording is a Markdown prompt: a preamble, then a `## name` section for each question,
//! with a ``- `option`: description`` line for each option.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Map, Value, json};
use tregua_domain::MessageId;

use crate::{Error, Prompt};

#[derive(Debug, Clone)]
pub struct Questionnaire {
    pub(crate) preamble: String,
    pub(crate) questions: Vec<Question>,
}

/// One for each question, by its name.
pub type Answers = BTreeMap<String, Choice>;

/// The option that a model chose for one question.
#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    /// One of the question's options.
    pub option: String,
    pub confidence: f32,
    /// The message that the model says it rests on. It may be one that does not exist.
    pub message: Option<MessageId>,
}

#[derive(Debug, Clone)]
pub(crate) struct Question {
    pub(crate) name: String,
    pub(crate) instructions: String,
    /// Each with its description.
    pub(crate) options: Vec<(String, String)>,
}

impl Questionnaire {
    /// The `wanted` questions of `prompt`. Each must list the given options and no other; one that
    /// is given none may list any.
    pub fn new(
        prompt: &Prompt,
        wanted: &[(&str, Vec<String>)],
    ) -> Result<Questionnaire, tregua_config::Error> {
        let sections = sections(prompt.text());
        let preamble = sections[0].trim().to_owned();
        let written: Vec<_> = sections[1..].iter().map(|it| Question::parse(it)).collect();
        let find = |(name, options): &(&str, Vec<String>)| {
            let question = written.iter().find(|question| question.name == *name);
            let question = question
                .filter(|question| !question.options.is_empty())
                .ok_or_else(|| prompt.fault(format!("it has no `## {name}` with options")))?;
            let same = question.options.len() == options.len()
                && options.iter().all(|option| question.option(option).is_some());
            if !same && !options.is_empty() {
                let options = options.join(", ");
                return Err(prompt.fault(format!("the options of `## {name}` must be {options}")));
            }
            Ok(question.clone())
        };
        Ok(Questionnaire {
            preamble,
            questions: wanted.iter().map(find).collect::<Result<_, _>>()?,
        })
    }

    /// The questions as a chat model reads them.
    pub(crate) fn instructions(&self) -> String {
        let mut text = self.preamble.clone();
        for question in &self.questions {
            let _ = write!(text, "\n\n## {}\n{}", question.name, question.instructions);
            for (option, description) in &question.options {
                let _ = write!(text, "\n- {option}: {description}");
            }
        }
        text
    }

    /// Flat, with every field required and no numeric bounds: what all strict modes accept.
    pub(crate) fn schema(&self) -> Value {
        let mut fields = Map::new();
        for question in &self.questions {
            let name = &question.name;
            let options: Vec<_> = question.options.iter().map(|(option, _)| option).collect();
            let option = match question.is_yes_or_no() {
                true => json!({"type": "boolean"}),
                false => json!({"type": "string", "enum": options}),
            };
            fields.insert(name.clone(), option);
            fields.insert(format!("{name}_confidence"), json!({"type": "number"}));
            fields.insert(format!("{name}_message"), json!({"type": "integer"}));
        }
        let required: Vec<_> = fields.keys().cloned().collect();
        json!({"type": "object", "properties": fields, "required": required, "additionalProperties": false})
    }

    /// Reads an object that should fit [`Self::schema`].
    pub(crate) fn answers(&self, reply: &Value) -> Result<Answers, Error> {
        let answer = |question: &Question| {
            let field = |suffix| &reply[format!("{}{suffix}", question.name)];
            let option = field("").as_str().map_or_else(|| field("").to_string(), str::to_owned);
            let message = field("_message").as_u64().and_then(|number| number.try_into().ok());
            let answer = question.answer(&option, field("_confidence").as_f64())?;
            Ok((question.name.clone(), Choice { message: message.map(MessageId), ..answer }))
        };
        self.questions.iter().map(answer).collect()
    }
}

/// The preamble, which may be empty, and then each section without its `## `.
fn sections(text: &str) -> Vec<String> {
    let text = if text.starts_with("## ") { format!("\n{text}") } else { text.to_owned() };
    text.split("\n## ").map(str::to_owned).collect()
}

/// `own` with the questions and options that only `embedded` has, and a phrase that names each.
pub(crate) fn overlay(own: &str, embedded: &str) -> (String, Vec<String>) {
    let (mut merged, mut lacking) = (sections(own), Vec::new());
    for section in sections(embedded).into_iter().skip(1) {
        let Question { name, options, .. } = Question::parse(&section);
        match merged[1..].iter_mut().find(|own| Question::parse(own).name == name) {
            Some(own) => {
                let written = Question::parse(own);
                for (option, description) in options {
                    if written.option(&option).is_none() {
                        let _ = write!(own, "\n- `{option}`: {description}");
                        lacking.push(format!("the option `{option}` of `## {name}`"));
                    }
                }
            }
            None if options.is_empty() => {}
            None => {
                merged.push(section);
                lacking.push(format!("`## {name}`"));
            }
        }
    }
    (merged.join("\n## "), lacking)
}

impl Question {
    pub(crate) fn is_yes_or_no(&self) -> bool {
        self.options.len() == 2 && self.option("true").and(self.option("false")).is_some()
    }

    pub(crate) fn answer(&self, option: &str, confidence: Option<f64>) -> Result<Choice, Error> {
        let lacks = |what| Error::malformed(format!("`{}` has no {what}", self.name));
        let option = self.option(option).ok_or_else(|| lacks("valid option"))?.to_owned();
        let confidence = confidence.filter(|figure| (0.0..=1.0).contains(figure));
        let confidence = confidence.ok_or_else(|| lacks("confidence from 0 to 1"))? as f32;
        Ok(Choice { option, confidence, message: None })
    }

    /// Even a strict mode may change an option's letter case.
    fn option(&self, text: &str) -> Option<&str> {
        let mut options = self.options.iter().map(|(option, _)| option.as_str());
        options.find(|option| option.eq_ignore_ascii_case(text))
    }

    fn parse(section: &str) -> Question {
        let mut lines = section.lines().map(str::trim).filter(|line| !line.is_empty());
        let name = lines.next().unwrap_or_default().to_owned();
        let (mut instructions, mut options) = (String::new(), Vec::<(String, String)>::new());
        for line in lines {
            let option = line.strip_prefix("- `").and_then(|rest| rest.split_once("`:"));
            if let Some((option, description)) = option {
                options.push((option.to_owned(), description.trim().to_owned()));
                continue;
            }
            let text = options.last_mut().map_or(&mut instructions, |(_, description)| description);
            text.extend([if text.is_empty() { "" } else { " " }, line]);
        }
        Question { name, instructions, options }
    }
}
