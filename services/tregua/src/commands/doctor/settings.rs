//! The settings in effect, under the config file's names, so that a misread shows.

use std::time::Duration;

use serde_json::{Value, json};
use tregua_config::{AlertChannel, AlertKind, Config, LanguageThresholds, Model};
use tregua_domain::{Language, Rules};
use url::{Origin, Url};

pub(super) fn of(config: &Config) -> Value {
    let Config { service, mostro, rules, judge, console, evidence, .. } = config;
    let solvers = rules.solvers.iter().map(|solver| {
        json!({
            "pubkey": solver.key,
            "permission": if solver.can_write { "write" } else { "read" },
            "language": rules.solver_languages.get(&solver.key),
        })
    });
    let observers = rules.observers.iter().map(|key| json!({ "pubkey": key }));
    json!({
        "tregua": {
            "data_dir": service.data_dir.to_string_lossy(),
            "listen": service.listen,
            "log_level": service.log_filter,
            "prompts_dir": service.prompts_dir.as_ref().map(|dir| dir.to_string_lossy()),
            "concurrency": service.concurrency,
            "db_path": service.serbero_db.to_string_lossy(),
        },
        "mostro": {
            "pubkey": mostro.pubkey,
            "relays": Value::from_iter(mostro.relays.iter().map(|url| without_secrets(url.as_str()))),
            "push_server_url": mostro.push_server_url.as_ref().map(|url| without_secrets(url.as_str())),
        },
        "solvers": Value::from_iter(solvers),
        "observers": Value::from_iter(observers),
        "alerts": Value::from_iter(config.alerts.iter().map(alert_channel)),
        "notify": { "renotify_after": written(rules.renotify_after) },
        "mediation": mediation(rules),
        "console": {
            "url": console.url.as_deref().map(without_secrets),
            "jaeger_url": console.jaeger_url.as_deref().map(without_secrets),
        },
        "evidence": {
            "allowed_hosts": Value::from_iter(evidence.allowed_hosts.iter().map(Origin::ascii_serialization)),
            "max_size": evidence.max_size,
            "max_party_files": evidence.max_party_files,
            "max_party_size": evidence.max_party_size,
            "ca_file": evidence.ca_file.as_ref().map(|file| file.to_string_lossy()),
        },
        "judge": match &judge.model {
            Some(model) => outside(model, rules),
            None => json!({
                "provider": "builtin",
                "thresholds": thresholds(&judge.builtin_thresholds, rules),
            }),
        },
    })
}

/// A URL's user, password and query may each be a credential.
pub(super) fn without_secrets(url: &str) -> String {
    let Ok(url) = Url::parse(url) else { return String::new() };
    format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
}

/// Without its URL, of which any part may be secret.
fn alert_channel(channel: &AlertChannel) -> Value {
    let AlertChannel { name, kind, language, subjects, .. } = channel;
    let mut table =
        json!({ "name": name, "kind": kind.name(), "language": language, "subjects": subjects });
    if let AlertKind::Telegram { chat_id, thread_id } = kind {
        (table["chat_id"], table["thread_id"]) = (json!(chat_id), json!(thread_id));
    }
    table
}

fn mediation(rules: &Rules) -> Value {
    json!({
        "enabled": rules.mediate,
        "default_language": rules.default_language,
        "languages": Vec::from_iter(rules.catalogs.languages()),
        "take_delay": written(rules.take_delay),
    "quiet_period": written(rules.quiet_period),
        "response_timeout": written(rules.response_timeout),
        "max_rounds": rules.max_rounds,
        "max_message_chars": rules.max_message_chars,
        "max_messages_per_turn": rules.max_messages_per_turn,
        "self_resolution_timeout": written(rules.self_resolution_timeout),
        "handoff_grace": written(rules.handoff_grace),
        "delivery_timeout": written(rules.delivery_timeout),
        "take_timeout": written(rules.take_timeout),
        "invitations": rules.invitations,
        "explicit_guidance": rules.explicit_guidance,
        "questions": if rules.drafted_questions { "drafted" } else { "catalog" },
        "briefs": if rules.drafted_briefs { "drafted" } else { "code" },
        "validated_languages": rules.validated_languages,
    })
}

fn outside(model: &Model, rules: &Rules) -> Value {
    json!({
        "provider": model.provider.to_string(),
        "model": model.name,
        "api_base": without_secrets(model.api_base.as_str()),
        "api_key_env": model.api_key_env,
        "timeout": written(model.timeout),
        "max_retries": model.max_retries,
        "fallback": model.fallback,
        "max_concurrency": model.max_concurrency,
        "max_calls_per_dispute": model.max_calls_per_dispute,
        "max_output_tokens": model.max_output_tokens,
        "token_limit_field": model.token_limit_field,
        "temperature": model.temperature.map(decimal),
        "thresholds": thresholds(&model.thresholds, rules),
    })
}

/// By language.
fn thresholds(thresholds: &LanguageThresholds, rules: &Rules) -> Value {
    let of = |language: &Language| {
        let at = thresholds.of(language);
        let table = json!({
            "guide": decimal(at.guide),
            "fact": decimal(at.fact),
            "human_request": decimal(at.human_request),
            "fraud": decimal(at.fraud),
            "conflict": decimal(at.conflict),
            "outside_scope": decimal(at.outside_scope),
        });
        (language.to_string(), table)
    };
    rules.catalogs.languages().map(of).collect()
}

fn written(duration: Duration) -> String {
    humantime::format_duration(duration).to_string()
}

/// 0.9, and not the 0.8999999761581421 that widening would give.
fn decimal(number: f32) -> Value {
    number.to_string().parse().unwrap_or_default()
}
