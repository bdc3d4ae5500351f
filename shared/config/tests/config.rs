//! Configs as operators write them, right and wrong.
#![cfg(test)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use nostr_sdk::prelude::{Keys, ToBech32};
use secrecy::ExposeSecret;
use tregua_config::{Config, ConfigFile, Env, Error, KEY_FILE, Provider, parse_relay, template};
use tregua_domain::rules::Solver;
use tregua_domain::{Language, PubKey};

const NODE: u8 = 1;
const SOLVER: u8 = 2;
const OWN: u8 = 3;
const ON: &str = "[mediation]\nenabled = true\n";
const CALIBRATED: &str = "[judge.thresholds.\"typesafe/jev-1.13.0\"]\n";

fn keys(seed: u8) -> Keys {
    Keys::parse(&format!("{:02x}", 0xa0 + seed).repeat(32)).unwrap()
}

fn pubkey(seed: u8) -> PubKey {
    PubKey(keys(seed).public_key().to_bytes())
}

fn nsec(seed: u8) -> String {
    keys(seed).secret_key().to_bech32().unwrap()
}

/// Six lines that load, then `rest` from line 7.
fn minimal(rest: &str) -> String {
    let (node, solver) = (pubkey(NODE), pubkey(SOLVER));
    format!(
        "[mostro]\npubkey = \"{node}\"\nrelays = [\"wss://relay.example.org\"]\n\
         [[solvers]]\npubkey = \"{solver}\"\npermission = \"write\"\n{rest}"
    )
}

fn parse(text: &str, env: &[(&str, &str)]) -> Result<Config, Error> {
    Config::parse(text, Path::new("/etc/tregua/tregua.toml"), &env.iter().copied().collect())
}

fn with(rest: &str) -> Config {
    parse(&minimal(rest), &[]).unwrap()
}

#[track_caller]
fn assert_says(error: &Error, parts: &[&str]) {
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}\nlacks one of {parts:?}");
}

#[track_caller]
fn assert_noted(config: &Config, part: &str) {
    assert!(config.notes.iter().any(|note| note.contains(part)), "{:?}", config.notes);
}

#[test]
fn a_minimal_config_only_alerts_and_needs_no_secret_to_load() {
    let config = with("");
    assert!(!config.rules.mediate && config.judge.model.is_none());
    assert_noted(&config, "Mediation is off");
    assert_eq!(config.rules.solvers, [Solver { key: pubkey(SOLVER), can_write: true }]);
    assert_eq!(config.service.data_dir, Path::new("/etc/tregua/tregua-data"));
    assert_eq!(config.service.serbero_db, Path::new("serbero.db"));
    assert!(config.secrets.nats_url().unwrap().is_none());
    assert_says(&config.secrets.private_key().unwrap_err(), &["TREGUA_PRIVATE_KEY_FILE"]);
}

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
fn every_mediation_key_reaches_the_rules() {
    let rules = with(
        r#"[notify]
        renotify_after = "1d"
        [mediation]
        enabled = true
        default_language = " ES "
        languages = ["es", "pt"]
        quiet_period = "500ms"
        response_timeout = "1h 30m"
        self_resolution_timeout = "3h"
        handoff_grace = "0s"
        delivery_timeout = "2m"
        take_timeout = "7s"
        max_rounds = 2
        max_message_chars = 1_500
        max_messages_per_turn = 5
        invitations = false
        validated_languages = ["pt"]
        explicit_guidance = true"#,
    )
    .rules;
    let durations = [
        rules.renotify_after,
        rules.quiet_period,
        rules.response_timeout,
        rules.self_resolution_timeout,
        rules.handoff_grace,
        rules.delivery_timeout,
        rules.take_timeout,
    ];
    assert_eq!(durations.map(|d| d.as_secs_f32()), [86400., 0.5, 5400., 10800., 0., 120., 7.]);
    assert_eq!(
        (rules.max_rounds, rules.max_message_chars, rules.max_messages_per_turn),
        (2, 1500, 5)
    );
    assert!(rules.mediate && !rules.invitations && rules.explicit_guidance);
    assert_eq!(rules.default_language, Language::from("es"));
    assert_eq!(rules.validated_languages, Some(vec![Language::from("pt")]));
    assert!(!rules.catalogs.speaks(&Language::from("en")));
}

#[test]
fn a_mistake_is_named_with_its_line_key_and_fix() {
    let observer = |seed| format!("[[observers]]\npubkey = \"{}\"", pubkey(seed));
    let cases: &[(&str, &[&str])] = &[
        ("[mediation]\nenabeld = true", &[":8: `mediation.enabeld`", "Did you mean `enabled`?"]),
        ("[mediaton]", &[":7: `mediaton`", "Did you mean `mediation`?"]),
        ("[notify]\nquiet_period = \"1s\"", &[":8:", "belongs in the `mediation` table"]),
        ("[mediation]\nenabled = \"yes\"", &[":8:", "true or false"]),
        (
            "[mediation]\nquiet_period = \"0s\"",
            &[":8: `mediation.quiet_period`", "\"10ms\" to \"1h\""],
        ),
        ("[notify]\nrenotify_after = \"15M\"", &[":8:", "to \"7days\""]),
        ("[notify]\nrenotify_after = 15", &[":8:", "in quotes", "a unit"]),
        ("[mediation]\nmax_rounds = -1", &[":8:", "from 1 to 100"]),
        ("[mediation]\nlanguages = [\n\"en\",\n\"sv\"]", &[":10:", "en, es, fr"]),
        ("[mediation]\nlanguages = [\"es\"]", &[":7: `mediation.default_language`"]),
        ("[mediation]\nlanguages = []", &[":8:", "is empty"]),
        ("[mediation]\nenabled = true\nenabled = true", &[":9:", "duplicate"]),
        ("[tregua]\nlog_level = \"inof\"", &[":8:", "Did you mean \"info\"?"]),
        ("[tregua]\nlisten = \"8480\"", &[":8:", "127.0.0.1:8480"]),
        ("[tregua]\nprompts_dir = \"nowhere\"", &[":8:", "/etc/tregua/nowhere"]),
        ("[judge]\nprovider = \"open-ai\"", &[":8:", "Did you mean \"openai\"?"]),
        ("[judge]\nprovider = \"openai\"", &[":7: `judge.model` is missing"]),
        ("[judge.thresholds.builtin]\nfraud = 60", &[":8:", "at most 1"]),
        ("[judge.thresholds.builtin]\nfraud = nan", &[":8:", "at most 1"]),
        (
            "[judge.thresholds.\"a/b\"]\nfact = 0.5",
            &["`judge.thresholds.\"a/b\".fact`", "above 0.5"],
        ),
        ("[judge.thresholds.builtin.language.br]", &[":7:", "language.br"]),
        ("[judge]\ntemperature = 3", &[":8:", "from 0 to 2"]),
        ("[judge.thresholds]\nfact = 0.8", &[":8:", "belongs under"]),
        ("[observers]\npubkey = \"x\"", &[":7:", "[[observers]]"]),
        ("[[observers]]\npubkey = \"abc\"", &[":8:", "not a public key"]),
        (&observer(SOLVER), &[":8: `observers.pubkey`", "line 5"]),
        (&observer(NODE), &[":8:", "the node's key"]),
    ];
    for (rest, parts) in cases {
        let error = parse(&minimal(rest), &[]).unwrap_err();
        assert_says(&error, parts);
        assert_says(&error, &["/etc/tregua/tregua.toml:"]);
    }
}

#[test]
fn a_config_needs_a_node_a_relay_and_a_solver() {
    let whole = minimal("");
    let (no_solvers, _) = whole.split_once("[[solvers]]").unwrap();
    assert_says(&parse(no_solvers, &[]).unwrap_err(), &["`solvers` names nobody"]);
    assert_says(&parse("", &[]).unwrap_err(), &["`mostro.pubkey` is missing"]);
    assert_says(&parse(&whole.replace("wss", "https"), &[]).unwrap_err(), &[":3:", "wss://"]);
}

#[test]
fn keys_and_encodings_that_people_use_load_alike() {
    let npub = keys(NODE).public_key().to_bech32().unwrap();
    let solver = pubkey(SOLVER).to_string();
    let text = minimal("# señal\n")
        .replace(&pubkey(NODE).to_string(), &format!(" {npub}\t"))
        .replace(&solver, &solver.to_uppercase())
        .replace('\n', "\r\n");
    let marked = format!("\u{feff}{text}");
    let file = tempfile::NamedTempFile::new().unwrap();
    for bytes in [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        fs::write(&file, bytes).unwrap();
        let config = Config::load(file.path(), &Env::default()).unwrap();
        assert_eq!(
            (config.mostro.pubkey, config.rules.solvers[0].key),
            (pubkey(NODE), pubkey(SOLVER))
        );
    }
}

#[test]
fn a_misplaced_secret_is_never_repeated() {
    for secret in [nsec(OWN), keys(OWN).secret_key().to_secret_hex()] {
        for rest in [
            "[[observers]]\npubkey = \"SECRET0\"",
            "[[observers]]\npubkey = SECRET",
            "[tregua]\nprivate_key = \"SECRET\"",
            "[tregua]\nprivate_key_env = \"SECRET\"",
            "[tregua]\nprivate_key_file = \"SECRET\"",
            "[tregua]\nSECRET = 1",
            "[judge]\napi_key_env = \"SECRET\"",
            "[judge]\nmax_retries = \"SECRET\"",
            "SECRET",
        ] {
            let error = parse(&minimal(&rest.replace("SECRET", &secret)), &[]).unwrap_err();
            assert!(!format!("{error} {error:?}").contains(&secret), "{rest}");
        }
        let env = [("TREGUA_PRIVATE_KEY_FILE", &*secret), ("TREGUA_DATABASE_URL", &secret)];
        let config = parse(&minimal(&format!("[tregua]\nnats_url = \"{secret}\"")), &env).unwrap();
        let errors =
            [config.secrets.private_key().unwrap_err(), config.secrets.database_url().unwrap_err()];
        assert!(!format!("{errors:?} {config:?}").contains(&secret));
    }
}

#[test]
fn treguas_names_come_before_serberos() {
    let text = minimal("[serbero]\nprivate_key_env = \"OLD_KEY\"\nlog_level = \"warn\"");
    let (old, new) = (nsec(4), format!(" {}\n", nsec(OWN)));
    let seen = |env: &[(&str, &str)]| {
        let config = parse(&text, env).unwrap();
        (config.secrets.private_key().unwrap(), config.service.log_filter)
    };
    let mut env = vec![("OLD_KEY", &*old), ("TREGUA_PRIVATE_KEY", "")];
    assert_eq!(seen(&env), (keys(4), "warn".into()));
    env.push(("SERBERO_LOG", "serbero=debug"));
    assert_eq!(seen(&env), (keys(4), "info,serbero=debug".into()));
    env.extend([("TREGUA_PRIVATE_KEY", &*new), ("TREGUA_LOG", "trace")]);
    assert_eq!(seen(&env), (keys(OWN), "trace".into()));
}

#[test]
fn the_file_is_found_under_treguas_names_then_serberos() {
    let dir = tempfile::tempdir().unwrap();
    let found = |env: &[(&str, &str)]| Config::locate(dir.path(), &env.iter().copied().collect());
    assert_says(&found(&[]).unwrap_err(), &["tregua init"]);
    fs::write(dir.path().join("config.toml"), "").unwrap();
    assert!(found(&[]).unwrap().ends_with("config.toml"));
    assert!(found(&[("SERBERO_CONFIG", "old")]).unwrap().ends_with("old"));
    fs::write(dir.path().join("tregua.toml"), "").unwrap();
    assert!(found(&[("SERBERO_CONFIG", "old")]).unwrap().ends_with("tregua.toml"));
    assert!(found(&[("TREGUA_CONFIG", "new")]).unwrap().ends_with("new"));
}

#[test]
fn a_secret_comes_from_its_variable_or_its_file_but_not_both() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "postgres://from-file\n").unwrap();
    let from_file = ("TREGUA_DATABASE_URL_FILE", file.path().to_str().unwrap());
    let text = minimal("[tregua]\ndatabase_url = \"postgres://from-key\"");
    let url = |env: &[(&str, &str)]| parse(&text, env).unwrap().secrets.database_url();

    assert_eq!(url(&[]).unwrap().unwrap().expose_secret(), "postgres://from-key");
    assert_eq!(url(&[from_file]).unwrap().unwrap().expose_secret(), "postgres://from-file");
    assert_says(&url(&[from_file, ("TREGUA_DATABASE_URL", "x")]).unwrap_err(), &["both set"]);

    let notes = || parse(&text, &[from_file]).unwrap().notes.concat();
    assert!(!notes().contains("chmod"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    assert!(notes().contains("chmod"));
}

#[test]
fn our_own_key_cannot_be_a_solver() {
    let config = parse(&minimal(""), &[("SERBERO_PRIVATE_KEY", &nsec(SOLVER))]).unwrap();
    assert_says(&config.secrets.private_key().unwrap_err(), &[":5: `solvers.pubkey`", "own key"]);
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

#[test]
fn a_catalog_in_the_prompts_folder_adds_a_language_once_it_passes_the_audit() {
    let dir = tempfile::tempdir().unwrap();
    let catalog = dir.path().join("prompts/catalogs/sv.toml");
    fs::create_dir_all(catalog.parent().unwrap()).unwrap();
    let text =
        minimal("[tregua]\nprompts_dir = \"prompts\"\n[mediation]\ndefault_language = \"sv\"");
    let load = || Config::parse(&text, &dir.path().join("tregua.toml"), &Env::default());

    let english = include_str!("../../../prompts/catalogs/en.toml");
    fs::write(&catalog, english).unwrap();
    assert_eq!(load().unwrap().rules.catalogs.languages().count(), 8);
    fs::write(&catalog, english.replace("greeting = \"", "greeting = \"Release it. ")).unwrap();
    assert_says(&load().unwrap_err(), &[":8: `tregua.prompts_dir`", "`sv`", "greeting"]);
}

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

#[test]
fn the_template_loads_once_it_is_filled_in() {
    let relays = [parse_relay("wss://relay.example.org").unwrap()];
    let solvers = [SOLVER, 4].map(|seed| Solver { key: pubkey(seed), can_write: seed == SOLVER });
    for (text, key) in [
        (template(None, &relays, &solvers), "`mostro.pubkey`"),
        (template(Some(pubkey(NODE)), &[], &solvers), "`mostro.relays`"),
        (template(Some(pubkey(NODE)), &relays, &[]), "`solvers.pubkey`"),
    ] {
        assert_says(&parse(&text, &[]).unwrap_err(), &[key, "Fill this in"]);
    }

    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join(KEY_FILE), nsec(OWN)).unwrap();
    let load =
        |text: &str| Config::parse(text, &dir.path().join("t.toml"), &Env::default()).unwrap();
    let text = template(Some(pubkey(NODE)), &relays, &solvers);
    let config = load(&text);
    assert!(config.rules.mediate && config.judge.model.is_none());
    assert_eq!((&*config.rules.solvers, &*config.mostro.relays), (&solvers[..], &relays[..]));
    assert_eq!(config.secrets.private_key().unwrap(), keys(OWN));

    let uncomment =
        |line| str::strip_prefix(line, "# ").filter(|rest| rest.contains(" = ")).unwrap_or(line);
    let spelt_out = load(&text.lines().map(uncomment).collect::<Vec<_>>().join("\n"));
    assert_eq!(
        format!("{:?}", (spelt_out.rules, spelt_out.service)),
        format!("{:?}", (config.rules, config.service))
    );
}

#[test]
fn what_a_paste_left_behind_is_named() {
    for (text, cause) in [
        ("```toml\n[mostro]\n```\n", ":1: this is not valid TOML: the line is a Markdown"),
        ("[mostro]\rrelays = []\r", "bare carriage return"),
        ("[mostro]\r\nrelays\u{a0}= []\r\n", ":2: this is not valid TOML: the line has a no-break"),
    ] {
        let error = Config::parse(text, "tregua.toml".as_ref(), &Env::default()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_reload_takes_people_and_timings_and_names_the_other_changes() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("tregua.toml");
    fs::write(&path, minimal("[tregua]\nconcurrency = 8\n[mediation]\nmax_rounds = 3\n")).unwrap();
    let (file, running) = ConfigFile::load(&path, &Env::default()).unwrap();

    let (solver, observer) = (pubkey(4), pubkey(5));
    let reloadable = format!(
        r#"[[solvers]]
        pubkey = "{solver}"
        permission = "read"
        language = "es"
        digest = "1h"
        [[observers]]
        pubkey = "{observer}"
        [notify]
        renotify_after = "1m"
        [tregua]
        concurrency = 8
        retention = "1d"
        [mediation]
        max_rounds = 3
        quiet_period = "1s"
        response_timeout = "2s"
        self_resolution_timeout = "3s"
        handoff_grace = "4s"
        delivery_timeout = "5s"
        take_timeout = "6s"
        take_delay = "7s"
        "#
    );
    fs::write(&path, minimal(&reloadable)).unwrap();
    let reloaded = file.reload(&running).unwrap();
    let as_after_a_restart = format!("{:?}", with(&reloadable).rules);
    assert_eq!(format!("{:?}", reloaded.config.rules), as_after_a_restart);
    assert_eq!(reloaded.needs_restart, [""; 0]);

    // One key changed, one removed and one added. Each reload names them, until the restart.
    let text = minimal(&reloadable.replace("max_rounds = 3", "enabled = true"));
    fs::write(&path, text.replace("relay.example", "other.example")).unwrap();
    let again = file.reload(&file.reload(&reloaded.config).unwrap().config).unwrap();
    assert_eq!(again.needs_restart, ["mediation.enabled", "mediation.max_rounds", "mostro.relays"]);
    assert_eq!(format!("{:?}", again.config.rules), as_after_a_restart);
    assert_eq!(again.config.mostro.relays, running.mostro.relays);

    fs::write(&path, minimal("[notify]\nrenotify_after = \"soon\"\n")).unwrap();
    assert_says(&file.reload(&running).unwrap_err(), &[":8: `notify.renotify_after`"]);
}
