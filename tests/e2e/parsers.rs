//! The readers of what an operator or a peer writes, on damaged copies of good input. The core's
//! and the wire formats' have property tests in their own crates.

use std::sync::LazyLock;

use futures::StreamExt;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tregua_classifier::{Classifier, offline};
use tregua_config::{Config, Env};
use tregua_model::{Prompt, Questionnaire};
use tregua_store::views::Cursor;

const CONFIG: &str = r#"mostro.pubkey = "79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"
mostro.relays = ["wss://relay.test"]
solvers = [{ pubkey = "c6047f9441ed7d6d3045406e95c07cd85c778e4b8cef3ca7abac09b95c709ee5", permission = "write" }]
tregua = { retention = "30d", listen = "127.0.0.1:1", log_level = "info,sqlx=warn", concurrency = 2 }
evidence = { max_size = "2MiB", allowed_hosts = ["files.test:8443"] }
judge = { provider = "builtin", thresholds.builtin.guide = 0.95 }
"#;
const LINE: &str = r#"{"id":"a","transcript":[{"from":"assistant","to":"seller","ask":"seller_receipt"},{"from":"seller","text":"no me llegó nada, ¿y ahora?"}]}"#;
const MARK: &str = "1767225600000_6f1c2d3e-4a5b-4c6d-8e7f-0a1b2c3d4e5f";
const QUESTIONS: &str = "Read it.\n## paid\nDid they pay?\n- `true`: yes\n- `false`: no\n";

static LOADED: LazyLock<Config> =
    LazyLock::new(|| Config::parse(CONFIG, "tregua.toml".as_ref(), &Env::default()).unwrap());

/// `text`, with up to three short runs replaced by any characters.
fn damaged(text: &'static str) -> impl Strategy<Value = String> {
    let edit = (any::<Index>(), 0..4usize, "([ -~]|[0-9\n\0]|(?s:.)){0,3}");
    prop::collection::vec(edit, 0..=3).prop_map(move |edits| {
        let mut chars: Vec<char> = text.chars().collect();
        for (at, cut, junk) in edits {
            let at = at.index(chars.len());
            chars.splice(at..chars.len().min(at + cut), junk.chars());
        }
        chars.into_iter().collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_config_reads_the_same_in_utf16_and_its_errors_name_the_file(text in damaged(CONFIG)) {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("tregua.toml");
        let load = |bytes: Vec<u8>| {
            std::fs::write(&path, bytes).unwrap();
            let config = Config::load(&path, &Env::default()).map_err(|error| error.to_string());
            config.map(|config| (config.rules.retention, config.service.listen))
        };
        let marked = format!("\u{feff}{text}");
        let outcome = load(marked.encode_utf16().flat_map(u16::to_le_bytes).collect());
        prop_assert_eq!(&outcome, &load(marked.into_bytes()));
        prop_assert!(outcome.is_ok() || text != CONFIG);
        prop_assert!(outcome.err().is_none_or(|error| error.contains("tregua.toml")));
    }

    #[test]
    fn a_damaged_transcript_fails_alone(line in damaged(LINE)) {
        static CLASSIFIER: LazyLock<Classifier> =
            LazyLock::new(|| Classifier::from_config(&LOADED).unwrap());
        let input = format!("{line}\n{LINE}\n");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let read: Vec<_> = runtime.block_on(offline::classify(&CLASSIFIER, input.as_bytes()).collect());
        prop_assert!(read.len() >= 2 && read.last().unwrap().is_ok());
    }

    #[test]
    fn a_damaged_prompt_is_refused_unless_it_has_the_question(text in damaged(QUESTIONS)) {
        let prompt = Prompt::load(&LOADED, "classify.md", &text).unwrap();
        let read = Questionnaire::new(&prompt, &[("paid", vec!["true".into(), "false".into()])]);
        let is_whole = ["paid", "`true`:", "`false`:"].iter().all(|it| text.to_lowercase().contains(it));
        prop_assert!(read.is_err() || is_whole);
        prop_assert!(read.is_ok() || text != QUESTIONS);
    }

    #[test]
    fn a_page_mark_that_is_read_reads_back(text in damaged(MARK)) {
        prop_assert!(text.parse::<Cursor>().is_ok() || text != MARK);
        if let Ok(mark) = text.parse::<Cursor>().map(|it| it.to_string()) {
            prop_assert_eq!(mark.parse::<Cursor>().unwrap().to_string(), mark);
        }
    }
}
