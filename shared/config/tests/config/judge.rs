//! The outside model and its thresholds.

use std::time::Duration;

use tregua_config::Provider;
use tregua_domain::Language;

use crate::{CALIBRATED, ON, assert_noted, assert_says, with};

#[test]
fn a_models_time_counts_its_slot_its_retries_and_the_queues() {
    let seconds = |keys: &str| {
        let judge = format!("[judge]\nprovider = \"openai\"\nmodel = \"m\"\n{keys}");
        let time = with(&judge).rules.model_time;
        (time.call.as_secs(), time.turn.as_secs())
    };
    assert_eq!(seconds(""), (180, 180));
    assert_eq!(seconds("timeout = \"10s\"\nmax_retries = 0\nfallback = false"), (20, 120));
    assert!(with("").rules.model_time.turn.is_zero());
}

#[test]
fn a_judge_that_could_not_mediate_for_serbero_does_not_here() {
    for (judge, why) in [
        ("[judge]", "no [judge.thresholds.\"typesafe/jev-1.13.0\"]"),
        (&format!("[judge]\nmodel = \"jev-2\"\n{CALIBRATED}"), "typesafe/jev-2"),
        ("[judge]\nprovider = \"recorded\"", "cannot mediate"),
    ] {
        let config = with(&format!("{ON}{judge}"));
        assert!(!config.rules.mediate);
        assert_noted(&config, why);
    }
}

#[test]
fn validated_languages_only_ever_narrow_invitations() {
    let validated = |rest: &str| with(&format!("{ON}{rest}")).rules.validated_languages;
    assert_eq!(validated(""), None);
    assert_eq!(validated("[judge]\nprovider = \"builtin\"\n[judge.thresholds.builtin]"), None);
    assert_eq!(validated(CALIBRATED), Some(vec![]));
    let both = format!(
        "validated_languages = [\"en\", \"es\"]\n{CALIBRATED}validated_languages = [\"es\", \"pt\"]"
    );
    assert_eq!(validated(&both), Some(vec![Language::from("es")]));

    let config = with(&format!("{ON}{CALIBRATED}guide = 1\nvalidated_languages = []"));
    assert!(config.rules.mediate);
    assert_noted(&config, "No party is invited");
}

#[test]
fn thresholds_go_by_judge_and_then_by_language() {
    let config = with(&format!(
        "{CALIBRATED}guide = 1\nlanguage.pt.fact = 0.95\n[judge.thresholds.builtin]\nfact = 0.7"
    ));
    let model = config.judge.model.unwrap().thresholds;
    let builtin = config.judge.builtin_thresholds;
    let found = [(&model, "en"), (&model, "pt"), (&builtin, "pt")]
        .map(|(thresholds, language)| *thresholds.of(&language.into()))
        .map(|thresholds| (thresholds.guide, thresholds.fact));
    assert_eq!(found, [(1.0, 0.8), (1.0, 0.95), (0.9, 0.7)]);
}

#[test]
fn each_provider_has_its_own_address_and_key() {
    let config = with("[judge]\nprovider = \"anthropic\"\nmodel = \"m\"");
    let model = config.judge.model.unwrap();
    assert_eq!(
        (model.provider, model.api_base.host_str()),
        (Provider::Anthropic, Some("api.anthropic.com"))
    );
    assert!(model.fallback);
    assert_says(&config.secrets.judge_api_key().unwrap_err(), &["ANTHROPIC_API_KEY"]);

    assert_eq!(with("[judge]").judge.model.unwrap().timeout, Duration::from_secs(10));
    let local = with(
        "[judge]\nprovider = \"openai-compatible\"\nmodel = \"m\"\napi_base = \"http://llm/v1\"",
    );
    assert!(local.secrets.judge_api_key().unwrap().is_none());
}
