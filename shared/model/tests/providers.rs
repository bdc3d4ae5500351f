//! Every provider against a loopback mock.
#![cfg(test)]

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use reqwest::StatusCode;
use serde_json::{Value, json};
use tracing_subscriber::fmt::format::FmtSpan;
use tregua_config::Config;
use tregua_domain::DisputeId;
use tregua_model::{Answers, Client, Error, Prompt, Questionnaire, Task};
use tregua_model_mock::{KEY, Mock, PROVIDERS, Reply, config};

const CHAT_PROVIDERS: &[&str] = PROVIDERS.split_at(3).0;
const PROMPT: &str = "Read the note.\n\n## colour\nWhich\ncolour?\n- `red`: Like\n  blood.\n\
    - `other`: Any other.\n\n## loud\nIs it loud?\n- `true`: Yes.\n- `false`: No.\n";
const WORDS: &str = "my private words";

struct Rig {
    mock: Mock,
    client: Client,
    questions: Questionnaire,
}

impl Rig {
    async fn new(provider: &str, replies: impl Into<Vec<Reply>>) -> Rig {
        Rig::with(provider, "", replies).await
    }

    async fn with(provider: &str, keys: &str, replies: impl Into<Vec<Reply>>) -> Rig {
        let mock = Mock::script(replies).await.unwrap();
        let timeout = if keys.contains("timeout") { "" } else { "timeout = \"2m\"\n" };
        let config = mock.config(provider, &format!("{timeout}{keys}")).unwrap();
        let client = Client::new(&config, config.judge.model.as_ref().unwrap()).unwrap();
        Rig { mock, client, questions: questions(&config).unwrap().1 }
    }

    async fn ask(&self) -> Result<Answers, Error> {
        let data = json!({"note": format!("{WORDS} {}", "ab".repeat(32))});
        self.client.ask(DisputeId::NONE, &self.questions, &data).await
    }

    fn bodies(&self) -> Vec<Value> {
        self.mock.requests().into_iter().map(|request| request.body).collect()
    }
}

fn questions(config: &Config) -> Result<(Prompt, Questionnaire), tregua_config::Error> {
    let prompt = Prompt::load(config, "note.md", PROMPT)?;
    let wanted = [("colour", vec!["red".into(), "other".into()]), ("loud", Vec::new())];
    Questionnaire::new(&prompt, &wanted).map(|questions| (prompt, questions))
}

fn red() -> Reply {
    Reply::answers(json!({"colour": "red", "colour_confidence": 0.75, "loud_confidence": 0.875}))
}

fn assert_red(answers: Result<Answers, Error>) {
    let answers = answers.unwrap();
    let given = ["colour", "loud"].map(|name| (&*answers[name].option, answers[name].confidence));
    assert_eq!(given, [("red", 0.75), ("false", 0.875)]);
}

#[tokio::test]
async fn each_provider_answers_and_gets_the_words_but_no_key_in_them() {
    for provider in PROVIDERS {
        let rig = Rig::new(provider, [red()]).await;
        assert_red(rig.ask().await);
        assert_eq!(rig.mock.requests()[0].data(), json!({"note": format!("{WORDS} [id]")}));
    }
}

#[tokio::test]
async fn chat_completions_get_a_strict_schema_and_their_own_token_limit() {
    for (provider, keys, settings) in [
        ("openai", "", json!([4096, null, null])),
        ("openai-compatible", "temperature = 0", json!([null, 4096, 0.0])),
        (
            "openai-compatible",
            "token_limit_field = \"max_completion_tokens\"",
            json!([4096, null, null]),
        ),
    ] {
        let rig = Rig::with(provider, keys, [red()]).await;
        rig.ask().await.unwrap();
        let request = &rig.mock.requests()[0];
        let body = &request.body;
        assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
        assert_eq!(
            json!([body["max_completion_tokens"], body["max_tokens"], body["temperature"]]),
            settings
        );
        let format = &body["response_format"]["json_schema"];
        assert_eq!(format["strict"], true);
        assert_eq!(format["schema"]["additionalProperties"], false);
        assert_eq!(format["schema"]["required"].as_array().unwrap().len(), 6);
        assert!(request.instructions().ends_with(&format["schema"].to_string()));
    }
}

#[tokio::test]
async fn anthropic_gets_its_headers_and_output_config_and_never_a_temperature() {
    let rig = Rig::with("anthropic", "temperature = 0", [red()]).await;
    rig.ask().await.unwrap();
    let request = &rig.mock.requests()[0];
    assert_eq!(request.headers["x-api-key"], KEY);
    assert_eq!(request.headers["anthropic-version"], "2023-06-01");
    assert_eq!(request.body["output_config"]["format"]["type"], "json_schema");
    let mut fields: Vec<_> = request.body.as_object().unwrap().keys().collect();
    fields.sort();
    assert_eq!(fields, ["max_tokens", "messages", "model", "output_config", "system"]);
}

#[tokio::test]
async fn typesafe_gets_its_questions_by_name() {
    let rig = Rig::new("typesafe", [red()]).await;
    rig.ask().await.unwrap();
    let questions = json!({
        "colour": {"type": "choice", "instructions": "Which colour?", "criteria": {"red": "Like blood.", "other": "Any other."}},
        "loud": {"type": "noul", "instructions": "Is it loud?", "criteria": {"true": "Yes.", "false": "No."}},
    });
    assert_eq!(rig.bodies()[0]["questions"], questions);
}

#[tokio::test]
async fn a_refusal_or_a_truncated_answer_is_not_used_even_if_its_json_is_whole() {
    for (reply, error) in
        [(Reply::refusal(), Error::Refused), (red().truncated(), Error::Truncated)]
    {
        for provider in CHAT_PROVIDERS {
            assert_eq!(Rig::new(provider, [reply.clone()]).await.ask().await, Err(error.clone()));
        }
        assert!(matches!(
            Rig::new("typesafe", [reply]).await.ask().await,
            Err(Error::Malformed(_))
        ));
    }
}

#[tokio::test]
async fn a_think_block_or_a_fence_is_accepted_around_a_chat_answer_only() {
    for (before, after) in [
        ("<think>{\"colour\": \"other\"}?</think>\n", ""),
        ("hmm</think>```json\n", "\n```"),
        ("```\n", "\n```\n"),
    ] {
        for provider in CHAT_PROVIDERS {
            assert_red(Rig::new(provider, [red().between(before, after)]).await.ask().await);
        }
        let answers = Rig::new("typesafe", [red().between(before, after)]).await.ask().await;
        assert!(matches!(answers, Err(Error::Malformed(_))));
    }
}

#[tokio::test]
async fn garbage_is_an_error_that_does_not_repeat_it() {
    for provider in PROVIDERS {
        for reply in [
            Reply::text(WORDS),
            Reply::text("{\"colour\": \"red\", \"colour_confidence\": 0.9"),
            Reply::text("[]"),
            Reply::raw(200, format!("<html>{WORDS}")),
            Reply::raw(200, r#"{"choices": [{"message": {"content": null}}]}"#),
            Reply::answers(json!({"colour": WORDS})),
            Reply::answers(json!({"loud_confidence": 95})),
            red().between("<think>", ""),
        ] {
            let error = Rig::new(provider, [reply.clone()]).await.ask().await.unwrap_err();
            assert!(matches!(error, Error::Malformed(_)), "{provider} {reply:?}");
            assert!(!error.to_string().contains(WORDS));
        }
    }
}

#[tokio::test]
async fn a_reply_over_the_size_limit_is_refused() {
    let rig = Rig::new("openai", [Reply::text("x".repeat(3 << 20))]).await;
    assert!(rig.ask().await.unwrap_err().to_string().contains("over 1 MiB"));
}

#[tokio::test]
async fn a_429_is_retried_no_sooner_than_it_asks() {
    join_all(PROVIDERS.map(async |provider| {
        let rig = Rig::new(provider, [Reply::status(429).header("retry-after", "1"), red()]).await;
        let start = Instant::now();
        assert_red(rig.ask().await);
        assert!(start.elapsed() >= Duration::from_secs(1));
    }))
    .await;
}

#[tokio::test]
async fn a_long_retry_after_fails_the_call_and_keeps_others_away() {
    for provider in PROVIDERS {
        let rig = Rig::new(provider, [Reply::status(429).header("retry-after", "3600")]).await;
        assert_eq!(rig.ask().await, Err(Error::Unavailable(StatusCode::TOO_MANY_REQUESTS)));
        assert_eq!(rig.ask().await, Err(Error::Down));
        assert_eq!(rig.bodies().len(), 1);
    }
}

#[tokio::test]
async fn passing_failures_are_retried_up_to_the_limit() {
    let fail = |status| Reply::status(status).header("retry-after-ms", "1");
    for provider in PROVIDERS {
        assert_red(Rig::new(provider, [fail(408), fail(409), fail(529), red()]).await.ask().await);

        let rig = Rig::with(provider, "max_retries = 2", [fail(500)]).await;
        assert_eq!(rig.ask().await, Err(Error::Unavailable(StatusCode::INTERNAL_SERVER_ERROR)));
        assert_eq!(rig.bodies().len(), 3);
    }
}

#[tokio::test]
async fn lasting_failures_and_redirects_get_one_request() {
    for provider in PROVIDERS {
        for (reply, error) in [
            (Reply::raw(429, r#"{"error": {"code": "insufficient_quota"}}"#), Error::NoQuota),
            (Reply::raw(401, WORDS), Error::Unauthorized(StatusCode::UNAUTHORIZED)),
            (Reply::raw(400, WORDS), Error::Rejected(StatusCode::BAD_REQUEST)),
            (
                Reply::status(307).header("location", "/moved"),
                Error::Rejected(StatusCode::TEMPORARY_REDIRECT),
            ),
        ] {
            let rig = Rig::new(provider, [reply, red()]).await;
            assert_eq!((rig.ask().await, rig.bodies().len()), (Err(error), 1));
        }
    }
}

#[tokio::test]
async fn a_hang_times_out_and_is_not_repeated() {
    join_all(PROVIDERS.map(async |provider| {
        let rig = Rig::with(provider, "timeout = \"1s\"", [Reply::hang()]).await;
        assert_eq!(rig.ask().await, Err(Error::Timeout));
        assert!(rig.bodies().len() <= 1);
    }))
    .await;
}

#[tokio::test]
async fn a_model_that_was_down_is_used_again_once_it_is_back() {
    let down = Reply::status(503).header("retry-after-ms", "200");
    let rig = Rig::with("openai", "max_retries = 0", [down, red()]).await;
    rig.ask().await.unwrap_err();
    tokio::time::sleep(Duration::from_millis(200)).await;
    assert_red(rig.ask().await);
    assert_red(rig.ask().await);
}

#[tokio::test]
async fn the_format_steps_down_on_a_clear_refusal_and_stays_once_it_has_worked() {
    let no = || Reply::raw(400, r#"{"error": {"message": "response_format is unavailable"}}"#);
    let rig = Rig::new("openai-compatible", [no(), no(), no(), no(), red()]).await;
    assert_eq!(rig.ask().await, Err(Error::Format(StatusCode::BAD_REQUEST)));
    assert_red(rig.ask().await);
    assert_red(rig.ask().await);
    let formats: Value =
        rig.bodies().iter().map(|body| body["response_format"]["type"].clone()).collect();
    let (schema, object) = ("json_schema", "json_object");
    assert_eq!(formats, json!([schema, object, null, schema, object, object]));

    let rig = Rig::new("anthropic", [Reply::raw(400, "output_config: not permitted"), red()]).await;
    assert_red(rig.ask().await);
    assert!(rig.bodies()[1].get("output_config").is_none());
}

#[tokio::test]
async fn no_more_requests_are_open_than_max_concurrency() {
    let rig =
        Rig::with("openai", "max_concurrency = 2", [red().after(Duration::from_millis(50))]).await;
    join_all((0..8).map(|_| rig.ask())).await.into_iter().for_each(assert_red);
    assert!(rig.mock.most_at_once() <= 2);
}

#[tokio::test]
async fn complete_gives_the_type_asked_for_or_an_error() {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Count {
        count: u8,
    }
    let task = Task { instructions: "Count.", data: &json!([1]), schema: &json!({}) };
    for provider in CHAT_PROVIDERS {
        let replies =
            [json!({"count": 1}), json!({"count": WORDS})].map(|v| Reply::text(v.to_string()));
        let Rig { client, mock: _mock, .. } = Rig::new(provider, replies).await;
        assert_eq!(client.complete(DisputeId::NONE, &task).await, Ok(Count { count: 1 }));
        let misfit = client.complete::<Count>(DisputeId::NONE, &task).await;
        assert_eq!(misfit, Err(Error::Malformed("it does not fit the schema".into())));
    }
    let client = Rig::new("typesafe", [red()]).await.client;
    assert_eq!(client.complete::<Count>(DisputeId::NONE, &task).await, Err(Error::ClassifiesOnly));
}

#[tokio::test]
async fn a_probe_tells_a_bad_key_from_a_working_model() {
    for provider in PROVIDERS {
        let rig = Rig::new(provider, [Reply::status(401), red()]).await;
        assert!(rig.client.probe().await.unwrap_err().to_string().contains("api_key_env"));
        assert_eq!(rig.client.probe().await, Ok(()));
    }
}

#[tokio::test]
async fn a_call_has_a_span_with_figures_and_no_text() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt()
        .with_span_events(FmtSpan::CLOSE)
        .with_ansi(false)
        .with_writer(Arc::new(log.reopen().unwrap()));
    subscriber.init();
    let rig = Rig::new("anthropic", [red(), Reply::raw(400, WORDS)]).await;
    rig.ask().await.unwrap();
    rig.ask().await.unwrap_err();

    let mut text = String::new();
    log.as_file().read_to_string(&mut text).unwrap();
    for field in ["model=anthropic/mock", "latency_ms=", "input_tokens=700", "output_tokens=90"] {
        assert!(text.contains(field), "{field}");
    }
    assert!(!text.contains(WORDS) && !text.contains(KEY));
}

#[test]
fn a_prompt_in_the_folder_replaces_the_embedded_one_if_its_options_are_right() {
    let folder = tempfile::tempdir().unwrap();
    let config = config(&format!("[tregua]\nprompts_dir = {:?}", folder.path())).unwrap();
    let hash_with = |text: String| {
        std::fs::write(folder.path().join("note.md"), text).unwrap();
        questions(&config).map(|(prompt, _)| prompt.hash().to_owned())
    };
    let embedded = questions(&config).unwrap().0.hash().to_owned();
    assert_eq!(hash_with(format!("\u{feff}{}", PROMPT.replace('\n', "\r\n"))).unwrap(), embedded);
    assert_ne!(hash_with(PROMPT.replace("blood", "a rose")).unwrap(), embedded);
    let error = hash_with(PROMPT.replace("`red`", "`rojo`")).unwrap_err().to_string();
    assert!(error.contains("note.md: the options of `## colour` must be red, other"), "{error}");
}

#[tokio::test]
async fn a_question_or_an_option_that_the_operators_prompt_lacks_is_the_embedded_one() {
    let (folder, mock) = (tempfile::tempdir().unwrap(), Mock::script([]).await.unwrap());
    let config = mock.config("openai", &format!("[tregua]\nprompts_dir = {:?}", folder.path()));
    let config = config.unwrap();
    let own = "\u{feff}## colour\r\n¿Qué color?\r\n- `other`: Otro.";
    let bytes: Vec<_> = own.encode_utf16().flat_map(u16::to_be_bytes).collect();
    std::fs::write(folder.path().join("note.md"), bytes).unwrap();

    let (prompt, questions) = questions(&config).unwrap();
    assert_eq!(
        prompt.fallbacks(),
        [
            "note.md lacks the option `red` of `## colour`, so the embedded wording is used.",
            "note.md lacks `## loud`, so the embedded wording is used.",
        ]
    );
    let client = Client::new(&config, config.judge.model.as_ref().unwrap()).unwrap();
    let _ = client.ask(DisputeId::NONE, &questions, &json!({})).await;
    let sent = mock.requests()[0].body.to_string();
    for part in ["¿Qué color?", "- other: Otro.", "blood", "## loud"] {
        assert!(sent.contains(part), "no {part} in {sent}");
    }

    std::fs::write(folder.path().join("note.md"), b"caf\xe9").unwrap();
    let error = self::questions(&config).unwrap_err().to_string();
    assert!(error.contains("note.md: it cannot be read: it is not UTF-8"), "{error}");
}
