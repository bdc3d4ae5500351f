//! The stored answers of Serbero's judge, as one party's reading.

use tregua_domain::Party;
use tregua_domain::facts::{FACTS, Fact, Reading};

use crate::record::{Evaluation, JudgeAnswer};

/// Each fact comes from the last turn that asked about it. Serbero does not store which message
/// states a fact, nor whose words raised a fraud signal or set the topic.
pub(super) fn reading(turns: &[&Evaluation], party: Party) -> Reading {
    let mut reading = Reading::default();
    for row in FACTS {
        let Some(name) = row.name(party).map(|name| name.to_string()) else { continue };
        let answer = turns.iter().rev().find_map(|turn| turn.answers.get(&name));
        if let Some((value, confidence)) = answer.and_then(likeliest) {
            row.set(&mut reading, Fact::new(value.into(), confidence, Vec::new()));
        }
    }
    reading
}

fn likeliest(answer: &JudgeAnswer) -> Option<(&str, f32)> {
    let probabilities = match answer {
        JudgeAnswer::Noul { p_yes } => return Some(("true", *p_yes)),
        JudgeAnswer::Choice { probabilities } => probabilities,
        JudgeAnswer::Other => return None,
    };
    let (option, probability) = probabilities.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
    Some((option, probability / probabilities.values().sum::<f32>()))
}
