//! The `systemone` format: questions about a state, answered with probabilities.

use serde_json::{Map, Value, json};
use tregua_config::Model;

use crate::questions::Question;
use crate::{Answers, Choice, Error, Questionnaire, data};

pub(crate) const PATH: &str = "/v1/systemone";
pub(crate) const HEALTH_PATH: &str = "/v1/models";

pub(crate) fn request(model: &Model, asked: &Questionnaire, data: &Value) -> Value {
    let question = |question: &Question| {
        let criteria: Map<_, _> =
            question.options.iter().map(|(option, text)| (option.clone(), json!(text))).collect();
        let kind = if question.is_yes_or_no() { "noul" } else { "choice" };
        let instructions = &question.instructions;
        (
            question.name.clone(),
            json!({"type": kind, "instructions": instructions, "criteria": criteria}),
        )
    };
    json!({
        "model": model.name,
        "state": {"task": asked.preamble, "data": data::redacted(data)},
        "questions": asked.questions.iter().map(question).collect::<Map<_, _>>(),
    })
}

pub(crate) fn answers(asked: &Questionnaire, reply: &Value) -> Result<Answers, Error> {
    let named = |question: &Question| {
        Ok((question.name.clone(), answer(question, &reply["answers"][&question.name])?))
    };
    asked.questions.iter().map(named).collect()
}

fn answer(question: &Question, given: &Value) -> Result<Choice, Error> {
    if question.is_yes_or_no() {
        return match given["noul"].as_f64() {
            Some(yes) if yes >= 0.5 => question.answer("true", Some(yes)),
            yes => question.answer("false", yes.map(|yes| 1.0 - yes)),
        };
    }
    // Thresholds are set on an option's probability, which the reply's `confidence` need not be.
    let probabilities = given["probabilities"].as_object().into_iter().flatten();
    let likeliest = probabilities
        .filter_map(|(option, probability)| Some((option.as_str(), probability.as_f64()?)))
        .max_by(|a, b| a.1.total_cmp(&b.1));
    match likeliest {
        Some((option, probability)) => question.answer(option, Some(probability)),
        None => question
            .answer(given["choice"].as_str().unwrap_or_default(), given["confidence"].as_f64()),
    }
}
