//! One line of input: a transcript and, for `eval`, what should be read from it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use strum::IntoEnumIterator;
use tregua_domain::facts::FactName;
use tregua_domain::turn::{Ask, Channel, Turn, Utterance};
use tregua_domain::{MessageId, Party, TurnId, Words};

use super::sheet;

/// Other keys, such as `order`, are allowed and not read.
#[derive(Deserialize)]
#[serde(expecting = "an object with a `transcript`")]
pub(super) struct Case {
    pub(super) id: Option<Value>,
    transcript: Vec<Entry>,
    lang: Option<String>,
    expect: Option<Map<String, Value>>,
}

pub(super) struct Labels {
    pub(super) language: String,
    pub(super) expected: BTreeMap<FactName, Value>,
}

#[derive(Deserialize)]
#[serde(expecting = "a message, as an object with `from`")]
struct Entry {
    from: Speaker,
    to: Option<Party>,
    ask: Option<Ask>,
    closes: Option<bool>,
    text: Option<Words>,
    attachments: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Speaker {
    Assistant,
    Buyer,
    Seller,
}

impl Case {
    pub(super) fn parse(line: &str) -> Result<Case, String> {
        serde_json::from_str(line).map_err(|cause| {
            let problem = cause.to_string().replace(" at line 1 column", " at column");
            match cause.is_data() {
                true => problem,
                false => format!("it is not JSON ({problem}). Put one whole case on each line"),
            }
        })
    }

    /// With a channel for each party who wrote.
    pub(super) fn turn(&self) -> Result<Turn, String> {
        let says_nothing = |entry: &Entry| {
            entry.from != Speaker::Assistant && entry.text.is_none() && entry.attachments.is_none()
        };
        if let Some(at) = self.transcript.iter().position(says_nothing) {
            return Err(format!("message {} has no `text` and no `attachments`", at + 1));
        }
        let channels = Party::BOTH.into_iter().filter_map(|party| self.channel(party)).collect();
        Ok(Turn { id: TurnId(1), channels, model_calls: 0 })
    }

    pub(super) fn labels(&self) -> Result<Labels, String> {
        let expect = self.expect.as_ref().filter(|expect| !expect.is_empty());
        let expect = expect.ok_or("it has no `expect`. Add one, as {\"fact\": value}")?;
        let language = self.lang.as_deref().unwrap_or_default().trim().to_lowercase();
        if language.is_empty() || !language.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return Err("it needs a `lang`, a code such as \"es\"".into());
        }
        let expectation = |(name, value): (&String, &Value)| {
            let fact = name.parse().map_err(|_| {
                let names: Vec<_> = FactName::iter().map(|name| name.to_string()).collect();
                format!("`{name}` is not a fact. Use one of {}", names.join(", "))
            })?;
            Ok((fact, sheet::checked(fact, value)?))
        };
        Ok(Labels {
            language,
            expected: expect.iter().map(expectation).collect::<Result<_, String>>()?,
        })
    }

    /// The party's last run of messages is unread, even if we have written since.
    fn channel(&self, party: Party) -> Option<Channel> {
        let own = self.transcript.iter().zip(1..).filter(|(entry, _)| entry.concerns(party));
        let mut messages: Vec<_> = own.map(|(entry, number)| entry.utterance(number)).collect();
        let last = messages.iter().rposition(|message| !message.ours)?;
        for message in messages[..=last].iter_mut().rev().take_while(|message| !message.ours) {
            message.unread = true;
        }
        Some(Channel { party, messages, asked: None })
    }
}

impl Entry {
    /// Ours with no `to` is for whoever can answer it, or for both if it asks nothing.
    fn concerns(&self, party: Party) -> bool {
        let answerer = self.ask.map(Ask::party);
        match self.from {
            Speaker::Assistant => self.to.or(answerer).is_none_or(|to| to == party),
            Speaker::Buyer => party == Party::Buyer,
            Speaker::Seller => party == Party::Seller,
        }
    }

    fn utterance(&self, number: u32) -> Utterance {
        let ours = self.from == Speaker::Assistant;
        Utterance {
            id: MessageId(number),
            ours,
            text: self.text.clone().unwrap_or_default(),
            ask: self.ask.filter(|_| ours),
            closes: ours && self.closes == Some(true),
            attachments: self.attachments.unwrap_or_default(),
            ..Utterance::default()
        }
    }
}
