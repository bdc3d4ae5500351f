//! A dispute as a test case for `tregua eval`.
//!
//! If a solver reported a fact as wrong, the case is the conversation as it had been read when the
//! latest report came: what was said afterwards must not mend the mistake.

use std::collections::BTreeMap;
use std::str::FromStr;

use anstream::eprintln;
use anyhow::Context;
use serde::Deserialize;
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use tregua_domain::audit::Audit;
use tregua_domain::case::Message;
use tregua_domain::facts::{BuyerPayment, FactName, Facts, MessageKind, SellerReceipt, Topic};
use tregua_domain::{Line, MessageId, Party};
use tregua_store::views::Dossier;
use tregua_view as view;

/// Expected to stay as they were read, unless a solver or `--expect` says otherwise.
const BASELINE: [FactName; 3] =
    [FactName::BuyerPayment, FactName::SellerReceipt, FactName::FraudSignal];

/// A word with this many letters and digits is a key or an id. A UUID is the shortest.
const ID_LENGTH: usize = 32;

#[derive(Clone)]
pub(super) struct Expectation(FactName, Value);

/// What had been read of the latest session at some point.
#[derive(Clone, Default)]
struct Read {
    facts: Facts,
    upto: MessageId,
}

pub(super) fn line(dossier: &Dossier, given: Vec<Expectation>) -> anyhow::Result<Value> {
    let case = &dossier.case;
    let session =
        case.session.as_ref().filter(|_| case.conversation().iter().any(|it| !it.is_ours()));
    let session = session
        .context("neither party has written in this dispute, so there is nothing to classify")?;
    let (wrong, read) = reported(dossier).unwrap_or_else(|| {
        let upto = session.sides.buyer.read_to.max(session.sides.seller.read_to);
        (BTreeMap::new(), Read { facts: session.facts(), upto })
    });
    let mut expect: BTreeMap<_, _> = values(&read.facts);
    expect.retain(|name, _| BASELINE.contains(name) && !wrong.contains_key(name));
    expect.extend(wrong.iter().filter_map(|(&name, was)| Some((name, json!(!was.as_bool()?)))));
    expect.extend(given.into_iter().map(|Expectation(name, value)| (name, value)));
    for (name, was) in wrong.iter().filter(|(name, _)| !expect.contains_key(name)) {
        eprintln!(
            "A solver reported {name} = {was} as wrong. To test it, add --expect {name}=VALUE with the right value."
        );
    }

    let is_read = |message: &&Message| message.id <= read.upto || read.upto == MessageId::default();
    let messages: Vec<_> = case.conversation().into_iter().filter(is_read).collect();
    let last = messages.iter().rfind(|it| !it.is_ours()).map_or(Party::Buyer, |it| it.party);
    Ok(json!({
        "id": case.id,
        "lang": session.sides[last].language,
        "transcript": messages.into_iter().map(entry).collect::<Vec<_>>(),
        "expect": expect,
        "wrong": wrong,
    }))
}

/// The facts reported wrong of the last reading that had any, each with the value that was read.
fn reported(dossier: &Dossier) -> Option<(BTreeMap<FactName, Value>, Read)> {
    let (mut written, mut sent, mut read) = <(MessageId, MessageId, Read)>::default();
    let mut report: Option<(BTreeMap<FactName, Value>, Read)> = None;
    for audit in dossier.audit.iter().filter_map(|row| Audit::deserialize(&row.entry).ok()) {
        match audit {
            Audit::SessionOpened { .. } => (read, report) = Default::default(),
            Audit::PartyWrote { message, .. } => written = message,
            Audit::TurnStarted { attempt: 1, .. } => sent = written,
            Audit::TurnRead { mut result, .. } => {
                read.upto = sent;
                for party in Party::BOTH {
                    if let Some(reading) = result.readings[party].take() {
                        read.facts[party] = reading;
                    }
                }
            }
            Audit::Feedback { fact, .. } => {
                let earlier = report.take().filter(|(_, then)| then.upto == read.upto);
                let mut wrong = earlier.unwrap_or_default().0;
                wrong.extend(values(&read.facts).remove_entry(&fact));
                report = Some((wrong, read.clone()));
            }
            _ => {}
        }
    }
    report
}

fn values(facts: &Facts) -> BTreeMap<FactName, Value> {
    view::facts(facts).into_iter().map(|fact| (fact.name, fact.value)).collect()
}

fn entry(message: &Message) -> Value {
    let text = without_ids(message.text.as_str());
    if !message.is_ours() {
        let attachments = u32::from(message.attachment().is_some());
        return json!({ "from": message.party, "text": text, "attachments": attachments });
    }
    let mut entry = json!({ "from": "assistant", "to": message.party, "text": text });
    if let Some(ask) = message.question().and_then(Line::ask) {
        entry["ask"] = json!(ask);
    }
    if message.lines().iter().any(|&line| line.is_invitation() || line == Line::Handoff) {
        entry["closes"] = json!(true);
    }
    entry
}

fn without_ids(text: &str) -> String {
    let ends_word = |c: char| !c.is_ascii_alphanumeric() && c != '-';
    let clean = |piece: &str| {
        let word = piece.trim_end_matches(ends_word);
        let is_id = word.bytes().filter(u8::is_ascii_alphanumeric).count() >= ID_LENGTH;
        [if is_id { "[id]" } else { word }, &piece[word.len()..]].concat()
    };
    text.split_inclusive(ends_word).map(clean).collect()
}

impl FromStr for Expectation {
    type Err = String;

    fn from_str(text: &str) -> Result<Expectation, String> {
        fn names<T: IntoEnumIterator + ToString>() -> Vec<String> {
            T::iter().map(|name| name.to_string()).collect()
        }
        let (name, value) = text.split_once('=').ok_or("write it as FACT=VALUE")?;
        let fact = name
            .parse()
            .map_err(|_| format!("the facts are {}", names::<FactName>().join(", ")))?;
        let choices = match fact {
            FactName::BuyerPayment => names::<BuyerPayment>(),
            FactName::SellerReceipt => names::<SellerReceipt>(),
            FactName::DisputeTopic => names::<Topic>(),
            FactName::BuyerMessageKind | FactName::SellerMessageKind => names::<MessageKind>(),
            FactName::BuyerLanguage | FactName::SellerLanguage => {
                return Ok(Expectation(fact, value.into()));
            }
            _ => {
                let value =
                    value.parse::<bool>().map_err(|_| format!("{fact} is true or false"))?;
                return Ok(Expectation(fact, value.into()));
            }
        };
        match choices.iter().any(|choice| choice == value) {
            true => Ok(Expectation(fact, value.into())),
            false => Err(format!("{fact} is one of {}", choices.join(", "))),
        }
    }
}
