//! Phone alerts, against stand-ins for each service.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, LOCATION, RETRY_AFTER};
use axum::response::IntoResponse;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::process::Command;
use tregua_alerts::Channel;
use tregua_config::Config;
use tregua_domain::alert::{AlertSubject, Subscription};
use tregua_domain::{
    Case, Catalogs, DisputeId, EventId, Input, Lifecycle, Reason, Revision, Rules, Status, Time,
};
use tregua_sim::{Dispute, PATIENCE, Trade, World};
use tregua_store::{Change, Version};
use uuid::Uuid;

use crate::phone::{Call, Phone};
use crate::process::{Process, finish};
use crate::rig::{Layout, ROLES, Rig, config};

const BOT_TOKEN: &str = "4242:hush-bot";
const NTFY_TOKEN: &str = "tk_hush";
const CONSOLE: &str = "https://console.example.org";

/// HTML, Markdown, a mention, a Slack broadcast, a header and an ntfy action.
const HOSTILE: &str = "<a href=\"https://evil.test\">evil</a> [evil](https://evil.test) @evil \
                       <!channel>\r\nX-Evil: 1\r\nActions: view, evil, https://evil.test";

/// Every secret of these tests has this in it.
const SECRET: &str = "hush";

fn with_tokens(mut command: Command) -> Command {
    command.env("TREGUA_TELEGRAM_TOKEN", BOT_TOKEN).env("NTFY", NTFY_TOKEN);
    command
}

async fn handed_off(rig: &Rig) -> Dispute {
    let trade = Trade { payment_method: HOSTILE.into(), ..Trade::default() };
    let dispute = rig.world.node.open(trade).unwrap();
    dispute.buyer.next().await.unwrap();
    dispute.buyer.say("prefiero que lo vea una persona").unwrap();
    rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
    dispute
}

/// Scrapes until the page has `line`, and returns the page.
async fn measures(process: &Process, line: &str) -> String {
    let mut period = tokio::time::interval(Duration::from_millis(100));
    let scraping = async {
        loop {
            period.tick().await;
            let (_, page) = process.get("/metrics").await;
            if page.lines().any(|it| it == line) {
                return page;
            }
        }
    };
    tokio::time::timeout(PATIENCE, scraping).await.unwrap_or_else(|_| panic!("never {line}"))
}

#[tokio::test(flavor = "multi_thread")]
async fn each_service_gets_a_handoff_with_no_traders_text_while_another_hangs() {
    let slow_down = json!({ "ok": false, "error_code": 429, "parameters": { "retry_after": 2 } });
    let telegram = Phone::start(move |_, earlier| match earlier {
        0 => (StatusCode::TOO_MANY_REQUESTS, Json(slow_down.clone())),
        _ => (StatusCode::OK, Json(json!({ "ok": true }))),
    })
    .await;
    let (ntfy, webhook) = (Phone::start(|_, _| ()).await, Phone::start(|_, _| ()).await);
    let hung = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let dead = format!("http://{}", hung.local_addr().unwrap());
    let settings = format!(
        r#"console.url = "{CONSOLE}"
        alerts = [
            {{ kind = "webhook", url = "{dead}/hush" }},
            {{ kind = "webhook", url = "{}/hush" }},
            {{ kind = "ntfy", url = "{}/hush-topic", token_env = "NTFY", language = "pt" }},
            {{ kind = "telegram", api_base = "{}", chat_id = 77, thread_id = 5, language = "es" }},
        ]"#,
        webhook.url, ntfy.url, telegram.url
    );
    let rig = Rig::prepare(World::start().await.unwrap(), &settings).await;
    let process = Process::start(&mut with_tokens(rig.run_command(&ROLES.join(",")))).await;
    let dispute = handed_off(&rig).await;
    let link = format!("{CONSOLE}/disputes/{}", dispute.id);
    let held = hung.accept().await.unwrap();

    let posted = webhook.call(1).await.json();
    for (key, value) in [
        ("subject", "handed_off"),
        ("dispute_id", &dispute.id.to_string()),
        ("reason", "human_requested"),
        ("amount", "25000 ARS"),
        ("link", &link),
    ] {
        assert_eq!(posted[key], value, "{key}");
    }
    assert!(Time::parse(posted["escrow_ends_at"].as_str().unwrap()).is_some());
    assert!(posted["text"].as_str().unwrap().contains("\nEscrow: about 21 h"), "{posted}");

    let pushed = ntfy.call(1).await;
    assert_eq!(pushed.uri.path(), "/hush-topic");
    assert_eq!(pushed.headers[AUTHORIZATION], format!("Bearer {NTFY_TOKEN}"));
    assert_eq!(
        ["title", "priority", "click"].map(|name| pushed.parameter(name).unwrap()),
        ["Uma disputa precisa de um mediador", "high", &link]
    );
    assert!(pushed.body.contains("Valor: 25000 ARS por 20000 sats"), "{}", pushed.body);
    assert!(!process.log().contains("no answer in"), "they waited for the hung channel");

    let (refused, sent) = (telegram.call(1).await, telegram.call(2).await);
    assert!(sent.at - refused.at >= Duration::from_secs(2));
    assert_eq!(sent.uri.path(), format!("/bot{BOT_TOKEN}/sendMessage"));
    let mut message = sent.json();
    let text = message["text"].take();
    let options = json!({ "is_disabled": true });
    assert_eq!(
        message,
        json!({ "chat_id": "77", "message_thread_id": 5, "text": null, "link_preview_options": options })
    );
    let reason = Reason::HumanRequested.in_words(&"es".into());
    assert!(text.as_str().unwrap().contains(&format!("Motivo: {reason}\n")), "{text}");

    for call in [&webhook, &ntfy, &telegram].into_iter().flat_map(Phone::calls) {
        let whole = format!("{call:?}").to_lowercase();
        assert!(!whole.contains("evil") && !whole.contains("prefiero"), "{whole}");
    }
    assert!(rig.tables().await.contains("X-Evil"), "the method never reached Tregua");

    drop((held, hung));
    measures(&process, r#"tregua_alerts_total{channel="telegram",outcome="delivered"} 1"#).await;
    let page = measures(&process, r#"tregua_alert_channel_up{channel="webhook"} 0"#).await;
    assert!(page.contains(r#"tregua_alerts_waiting{channel="webhook"} 1"#), "{page}");
    assert!(page.contains(r#"tregua_alert_channel_up{channel="webhook-2"} 1"#), "{page}");

    let looked = finish(with_tokens(rig.command()).args(["doctor", "--json"])).await;
    let report: Value = serde_json::from_str(&looked.stdout).unwrap();
    let checks = report["checks"].as_array().unwrap().iter().filter(|it| it["name"] == "alerts");
    let statuses: Vec<_> = checks.map(|check| check["status"].as_str().unwrap()).collect();
    assert_eq!((statuses, looked.code), (vec!["failed", "ok", "ok", "ok"], Some(1)));
    assert!(looked.stdout.contains("webhook (1 waiting): it cannot be reached"));
    assert!(telegram.call(3).await.uri.path().ends_with("/getChat"));
    assert_eq!([&webhook, &ntfy, &telegram].map(|phone| phone.calls().len()), [1, 1, 3]);

    let tested = finish(with_tokens(rig.command()).args(["doctor", "--test-alert"])).await;
    assert_eq!(tested.stdout.matches("it took a test alert").count(), 3, "{}", tested.stdout);
    assert_eq!(webhook.call(2).await.json()["subject"], "test");
    assert!(telegram.call(4).await.body.contains("Alerta de prueba"));

    // The operator mends the address, and need not wait out the back-off.
    let rest =
        "UPDATE alert_channels SET free_at = now() + interval '1 hour' WHERE name = 'webhook'";
    sqlx::query(rest).execute(&rig.sql).await.unwrap();
    rig.edit_config(|text| {
        text.replace(&format!("{dead}/hush"), &format!("{}/mended", webhook.url))
    });
    process.signal(Signal::SIGHUP);
    let mended = webhook.call(3).await;
    assert_eq!((mended.uri.path(), &mended.json()["link"]), ("/mended", &posted["link"]));

    for text in [process.log(), page, rig.tables().await, looked.stdout, tested.stdout] {
        assert!(!text.contains(SECRET), "{text}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn after_an_outage_and_a_crash_a_channel_hears_once_of_what_still_waits() {
    let is_up = Arc::new(AtomicBool::new(false));
    let phone = Phone::start({
        let is_up = is_up.clone();
        // Its error repeats the secret path.
        move |call, _| match is_up.load(Ordering::SeqCst) {
            true => ().into_response(),
            false => (StatusCode::BAD_GATEWAY, call.uri.to_string()).into_response(),
        }
    })
    .await;
    let alerts = format!(r#"alerts = [{{ kind = "webhook", url = "{}/hush" }}]"#, phone.url);
    let settings = format!("{alerts}\nnotify.renotify_after = \"200ms\"");
    let mut rig = Rig::prepare(World::start().await.unwrap(), &settings).await;
    rig.run(Layout::OneProcess).await;
    let (ended, waiting) = tokio::join!(handed_off(&rig), handed_off(&rig));
    let reminded = "handed off: human_requested (waiting";
    rig.world.solver.wait_for(waiting.id, reminded).await.unwrap();
    ended.release().unwrap();
    rig.at_rest(ended.id, |case| case.lifecycle == Lifecycle::Resolved).await;
    let log = rig.processes[0].logs("502 Bad Gateway").await;
    assert!(!log.contains(SECRET) && !rig.tables().await.contains(SECRET));

    rig.processes.remove(0).end(Signal::SIGKILL).await;
    let rows = sqlx::query_scalar("SELECT subject FROM alerts WHERE dispute_id = $1");
    let rows: Vec<String> = rows.bind(waiting.id).fetch_all(&rig.sql).await.unwrap();
    assert_eq!(rows, ["handed_off"]);
    // As if the outage had lasted an hour, and no later reminder were due.
    let rested = "UPDATE alerts SET raised_at = now() - interval '1 hour';
                  UPDATE alert_channels SET free_at = now();
                  UPDATE disputes SET wake_at = NULL";
    sqlx::raw_sql(rested).execute(&rig.sql).await.unwrap();
    rig.edit_config(|_| config(&rig.world, &alerts));
    is_up.store(true, Ordering::SeqCst);
    let refused = phone.calls().len();
    rig.run_roles("session").await;
    rig.run_roles("session").await;

    let heard = phone.call(refused + 1).await.json();
    assert_eq!(
        [&heard["subject"], &heard["dispute_id"]],
        [&json!("handed_off"), &json!(waiting.id)]
    );
    measures(&rig.processes[0], r#"tregua_alerts_waiting{channel="webhook"} 0"#).await;
    measures(&rig.processes[1], r#"tregua_alert_channel_up{channel="webhook"} 1"#).await;
    let about: Vec<_> = phone.calls()[refused..].iter().map(Call::json).collect();
    assert_eq!(about, [heard]);

    // A handoff is not dropped if the dispute has ended only a moment after it.
    let raise =
        "INSERT INTO alerts (channel, dispute_id, subject) VALUES ('webhook', $1, 'handed_off')";
    sqlx::query(raise).bind(ended.id).execute(&rig.sql).await.unwrap();
    assert_eq!(phone.call(refused + 2).await.json()["dispute_id"], json!(ended.id));
}

#[tokio::test]
async fn an_alert_is_stored_with_its_step_takes_turns_with_others_and_expires() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let (store, new) = (&rig.store, [AlertSubject::New]);
    let alerts = vec![Subscription::new("phone", new)];
    let rules = Rules { alerts, ..Rules::new(Catalogs::embedded().unwrap()) };
    let open = async |number: u128| {
        let (at, id) = (Time::from_secs(1_798_166_666), DisputeId(Uuid::from_u128(number)));
        let (event, status) = (EventId([1; 32]), Status::Initiated);
        let revision =
            Revision { event, status, at, opened_at: at, initiator: None, backlog: false };
        let (case, effects) =
            tregua_domain::step(Case::new(id), Input::Revision(revision), at, &rules);
        let change = Change::<Value> {
            case: &case,
            from: Version::default(),
            inbox: &[],
            new_messages: &[],
            audit: Vec::new(),
            outbox: &[],
            wake_at: None,
        };
        store.save_all_with_alerts(&[change], &Vec::from_iter(&effects.alerts)).await.unwrap()
    };
    let next = async || store.next_alert("phone", &new).await.unwrap();
    let (first, second) = (open(9).await[0], open(2).await[0]);
    let tried = [next().await.unwrap(), next().await.unwrap(), next().await.unwrap()];
    assert_eq!(tried.map(|alert| alert.dispute), [first, second, first]);
    assert!(store.next_alert("phone", &[AlertSubject::Taken]).await.unwrap().is_none());

    store.alert_delivered(tried[0].id).await.unwrap();
    assert_eq!(open(9).await, [], "the change is stale, so its alert must not come again");
    assert_eq!(store.expire_alerts(Duration::from_hours(1)).await.unwrap(), []);
    assert_eq!(store.expire_alerts(Duration::ZERO).await.unwrap(), [("phone".into(), second)]);

    let lease = async || store.lease_channel("phone", PATIENCE).await.unwrap();
    assert_eq!([lease().await, lease().await], [true, false]);
    store.release_channel("phone", Duration::ZERO).await.unwrap();
    assert!(lease().await);
}

#[tokio::test]
async fn each_refusal_is_named_with_its_fix_and_its_wait() {
    let (world, elsewhere) = (World::start().await.unwrap(), Phone::start(|_, _| ()).await);
    let moved = r#"{"ok":false,"description":"hush","parameters":{"migrate_to_chat_id":-100777}}"#;
    for (kind, status, header, body, says, wait) in [
        ("telegram", 400, None, moved, "set `chat_id = -100777`", None),
        ("telegram", 401, None, r#"{"ok":false}"#, "Check the bot's token", None),
        ("telegram", 200, None, "<html>", "Check `api_base`", None),
        ("ntfy", 429, None, "", "rate limit", Some(5)),
        ("ntfy", 403, None, "hush", "Check the token", None),
        ("webhook", 503, Some((RETRY_AFTER, "90".into())), "", "the server's", Some(90)),
        ("webhook", 307, Some((LOCATION, elsewhere.url.clone())), "", "no redirect", None),
    ] {
        let status = StatusCode::from_u16(status).unwrap();
        let headers = axum::response::AppendHeaders(header);
        let phone = Phone::start(move |_, _| (status, headers.clone(), body)).await;
        let address = if kind == "telegram" { "chat_id = 1, api_base" } else { "url" };
        let table =
            format!(r#"alerts = [{{ kind = "{kind}", {address} = "{}/hush" }}]"#, phone.url);
        let env = [("TREGUA_TELEGRAM_TOKEN", BOT_TOKEN)].into_iter().collect();
        let config = Config::parse(&config(&world, &table), "tregua.toml".as_ref(), &env).unwrap();
        let failure = Channel::all(&config).unwrap()[0].send_test(&config.rules).await.unwrap_err();
        let cause = failure.to_string();
        assert!(cause.contains(says) && !cause.contains(SECRET), "{cause}");
        assert_eq!(failure.retry_after, wait.map(Duration::from_secs), "{cause}");
    }
    assert!(elsewhere.calls().is_empty());
}
