//! Each provider's request and reply. Pure.

pub(crate) mod anthropic;
pub(crate) mod openai;
pub(crate) mod systemone;

use serde_json::Value;
use tregua_config::Model;

use crate::{Error, Task};

/// How the answer's shape is enforced.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Format {
    JsonSchema,
    JsonObject,
    PromptOnly,
}

/// A provider that writes text.
pub(crate) struct Chat {
    pub(crate) path: &'static str,
    /// The strictest first.
    pub(crate) formats: &'static [Format],
    pub(crate) request: fn(&Model, &Task, Format) -> Value,
    pub(crate) text: fn(&Value) -> Result<String, Error>,
}

/// The JSON in a model's text, after any think block and inside any code fence. Nothing is mended.
pub(crate) fn json_in(text: &str) -> Result<Value, Error> {
    let mut text = text.trim();
    // Some chat templates write the opening tag themselves, so the closing one may come alone. In
    // a text that starts as an answer, that tag may be a party's, quoted.
    if !text.starts_with(['{', '`'])
        && let Some((_, answer)) = text.split_once("</think>")
    {
        text = answer.trim();
    }
    if let Some(fenced) = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")) {
        text = fenced.trim_start_matches(char::is_alphabetic);
    }
    serde_json::from_str(text).map_err(|_| Error::malformed("it is not JSON"))
}

/// The schema is always spelt out: llama.cpp enforces one without showing it to the model.
fn system(task: &Task) -> String {
    let Task { instructions, schema, .. } = task;
    format!("{instructions}\n\nReply with one JSON object and nothing else. Its schema:\n{schema}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use serde_json::json;

    use super::*;
    use crate::Questionnaire;
    use crate::questions::Question;

    /// Any JSON, with the names and values that the readers look for made common.
    fn reply() -> impl Strategy<Value = Value> {
        const WORD: &str =
            "answers|paid|paid_confidence|choice|confidence|probabilities|yes|NO|maybe";
        let leaf = prop_oneof![
            Just(Value::Null),
            (-0.5..1.5f64).prop_map(Value::from),
            WORD.prop_map(Value::from),
        ];
        let object = |value| prop::collection::vec((WORD, value), 0..12).prop_map(Value::from_iter);
        object(prop_oneof![3 => leaf.clone(), 1 => object(leaf.boxed())].boxed())
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_answer_is_found_in_any_wrapping_and_a_cut_one_is_not_mended(
            text in "(</think>|```|(?s:.)){0,12}",
            thought in "((<think>|[a-z])[a-z {}`\n]{0,20}</think>)?[ \n]?",
            fence in prop::option::of("(json|JSON)?\n"),
            cut: Index,
        ) {
            let answer = json!({"text": text});
            let wrapped = |json: &str| match &fence {
                Some(label) => format!("{thought}```{label}{json}\n```"),
                None => format!("{thought}{json}"),
            };
            let json = answer.to_string();
            prop_assert_eq!(json_in(&wrapped(&json)), Ok(answer));
            let cut = json.floor_char_boundary(cut.index(json.len()));
            prop_assert!(json_in(&wrapped(&json[..cut])).is_err());
        }

        #[test]
        fn whatever_a_model_replies_an_answer_is_an_option_with_a_probability(reply in reply()) {
            let options = ["yes", "no"].map(|option| (option.into(), String::new())).into();
            let question = Question { name: "paid".into(), instructions: String::new(), options };
            let asked = Questionnaire { preamble: String::new(), questions: vec![question] };
            let nested = json!({"answers": {"paid": reply}});
            for read in [asked.answers(&reply), systemone::answers(&asked, &nested)] {
                for answer in read.iter().flat_map(|answers| answers.values()) {
                    prop_assert!(["yes", "no"].contains(&answer.option.as_str()));
                    prop_assert!((0.0..=1.0).contains(&answer.confidence));
                }
            }
        }
    }
}
