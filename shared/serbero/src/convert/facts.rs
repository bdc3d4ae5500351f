//! The stored answers of Serbero's judge, as one party's reading.

use std::str::FromStr;

use tregua_domain::facts::{Fact, Reading};
use tregua_domain::{Language, Party};

use crate::record::{Answer, Evaluation};

/// Each fact comes from the last turn that asked about it. Serbero does not store which message
/// states a fact, nor whose words raised a fraud signal or set the topic.
pub(super) fn reading(turns: &[&Evaluation], party: Party) -> Reading {
    let answer = |name: &str| turns.iter().rev().find_map(|turn| turn.answers.get(name));
    let own = |name: &str| answer(&format!("{party}_{name}"));
    let language = likeliest(own("language"))
        .map(|(code, confidence)| Fact::new(Language::from(code), confidence, Vec::new()));
    Reading {
        buyer_payment: choice(answer("buyer_payment")),
        buyer_details: yes(answer("buyer_details")),
        seller_receipt: choice(answer("seller_receipt")),
        seller_checked: yes(answer("seller_checked")),
        fraud_signal: yes(answer("fraud_signal")),
        dispute_topic: choice(answer("dispute_topic")),
        wants_human: yes(own("wants_human")),
        rejects_path: yes(own("rejects_path")),
        language: language.unwrap_or_default(),
        message_kind: choice(own("message_kind")),
        ..Reading::default()
    }
}

fn yes(answer: Option<&Answer>) -> Fact<bool> {
    match answer {
        Some(&Answer::Noul { p_yes }) => Fact::new(true, p_yes, Vec::new()),
        _ => Fact::default(),
    }
}

fn choice<T: FromStr + Default + PartialEq>(answer: Option<&Answer>) -> Fact<T> {
    likeliest(answer)
        .and_then(|(option, share)| Some(Fact::new(option.parse().ok()?, share, Vec::new())))
        .unwrap_or_default()
}

fn likeliest(answer: Option<&Answer>) -> Option<(&str, f32)> {
    let Some(Answer::Choice { probabilities }) = answer else { return None };
    let (option, probability) = probabilities.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
    Some((option, probability / probabilities.values().sum::<f32>()))
}
