//! The channels for phone alerts.

use crate::{assert_noted, assert_says, minimal, parse};

#[test]
fn alert_channels_have_defaults_and_read_their_secrets_only_when_asked() {
    let text = minimal(
        r#"[[alerts]]
        kind = "webhook"
        url = "https://hooks.example.org/hush"
        [[alerts]]
        kind = "Telegram"
        chat_id = -1001234567890
        language = "pt-BR"
        subjects = ["new", "Handed off"]
        [[alerts]]
        kind = "webhook"
        url_env = "HOOK""#,
    );
    let config = parse(&text, &[]).unwrap();
    let [hook, bot, second] = &config.alerts[..] else { panic!() };
    assert_eq!([&hook.name, &bot.name, &second.name], ["webhook", "telegram", "webhook-2"]);
    assert_eq!([hook.language.as_str(), bot.language.as_str()], ["en", "pt"]);
    let wanted = config.rules.alerts.iter().map(|it| format!("{:?}", it.subjects));
    assert_eq!(
        Vec::from_iter(wanted)[..2],
        ["[HandedOff, Reminder, CouldNotStart]", "[New, HandedOff]"]
    );
    assert_noted(&config, "`webhook` gets only handoffs");
    assert!(!format!("{config:?}").contains("hush"));

    let secrets = &config.secrets;
    assert!(secrets.alert_token(hook).unwrap().is_none());
    assert_eq!(secrets.alert_url(bot).unwrap().as_str(), "https://api.telegram.org/");
    assert_says(&secrets.alert_token(bot).unwrap_err(), &["TREGUA_TELEGRAM_TOKEN_FILE"]);
    let wrong = [("TREGUA_TELEGRAM_TOKEN", "1:hush/../x"), ("HOOK", "hush.example.org")];
    let secrets = parse(&text, &wrong).unwrap().secrets;
    for error in [secrets.alert_token(bot).unwrap_err(), secrets.alert_url(second).unwrap_err()] {
        assert_says(&error, &["the variable"]);
        assert!(!error.to_string().contains("hush"), "{error}");
    }
}

#[test]
fn a_wrong_alert_table_is_refused_with_its_fix_and_without_its_values() {
    let hook = "kind = 'webhook'\nurl = 'https://example.org/hush'";
    for (table, says) in [
        ("url = 'https://example.org/hush'".into(), "`alerts.kind` is missing"),
        ("kind = 'nfty'".into(), "Did you mean \"ntfy\"?"),
        ("kind = 'webhook'".into(), "`alerts.url` is missing"),
        ("kind = 'webhook'\nurl = 'ftp://hush'".into(), "is not a web address"),
        ("kind = 'ntfy'\nurl = 'https://hush.example.org'".into(), "does not end in a topic"),
        ("kind = 'telegram'".into(), "`alerts.chat_id` is missing"),
        ("kind = 'telegram'\nchat_id = 'hush'".into(), "must be a chat's number"),
        ("kind = 'telegram'\nchat_id = 1\nurl = 'hush'".into(), "set `api_base`"),
        (format!("{hook}\nchat_id = 1"), "only for Telegram"),
        (format!("{hook}\nurl_env = 'HOOK'"), "both set"),
        (format!("{hook}\ntoken = 'hush'"), "token_env"),
        (format!("{hook}\ntoken_env = '1:hush'"), "name of an environment variable"),
        (format!("{hook}\ntoken_file = '1:hush'"), "holds a token"),
        (format!("{hook}\nlanguage = 'fr'"), "must be one of: en, es, pt"),
        (format!("{hook}\nsubjects = []"), "is empty"),
        (format!("{hook}\nsubjects = ['reminders']"), "Did you mean \"reminder\"?"),
        (format!("{hook}\n[[alerts]]\n{hook}\nname = 'webhook'"), "an earlier channel"),
    ] {
        let error = parse(&minimal(&format!("[[alerts]]\n{table}")), &[]).unwrap_err();
        assert_says(&error, &[says]);
        assert!(!error.to_string().contains("hush"), "{error}");
    }
}
