//! Finding and reading the file, and naming its mistakes.

use std::fs;
use std::path::Path;

use nostr_sdk::prelude::ToBech32;
use tregua_config::{Config, Env, KEY_FILE, parse_relay, template};
use tregua_domain::Language;
use tregua_domain::rules::Solver;

use crate::{
    NODE, OWN, SOLVER, assert_noted, assert_says, keys, minimal, nsec, parse, pubkey, with,
};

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
fn a_catalog_in_the_prompts_folder_adds_a_language_once_it_passes_the_audit() {
    let dir = tempfile::tempdir().unwrap();
    let catalog = dir.path().join("prompts/catalogs/sv.toml");
    fs::create_dir_all(catalog.parent().unwrap()).unwrap();
    let text =
        minimal("[tregua]\nprompts_dir = \"prompts\"\n[mediation]\ndefault_language = \"sv\"");
    let load = || Config::parse(&text, &dir.path().join("tregua.toml"), &Env::default());

    let english = include_str!("../../../../prompts/catalogs/en.toml");
    fs::write(&catalog, english).unwrap();
    assert_eq!(load().unwrap().rules.catalogs.languages().count(), 8);
    fs::write(&catalog, english.replace("greeting = \"", "greeting = \"Release it. ")).unwrap();
    assert_says(&load().unwrap_err(), &[":8: `tregua.prompts_dir`", "`sv`", "greeting"]);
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
