//! Attachments and chat keys, from a party to the solvers. Every host is a mock on loopback.

use nix::sys::signal::Signal;
use serde_json::Value;
use tregua_domain::{Party, SessionState};
use tregua_sim::{Answer, Blossom, Dispute, PATIENCE, TradeChat, Trader, World};

use crate::console::{Web, print};
use crate::rig::{ROLES, Rig};

/// An installation that may fetch from `allowed`, and trusts the certificate of `other` too.
struct Site {
    rig: Rig,
    web: Web,
    allowed: Blossom,
    other: Blossom,
}

impl Site {
    async fn start(settings: &str) -> (Site, Dispute) {
        let (allowed, other) = tokio::try_join!(Blossom::start(), Blossom::start()).unwrap();
        let settings = format!(
            "console.url = \"https://c.test\"\nevidence.allowed_hosts = [\"{}\"]\nevidence.ca_file = \"ca.pem\"\n{settings}",
            allowed.host()
        );
        let mut rig = Rig::prepare(World::start().await.unwrap(), &settings).await;
        std::fs::write(
            rig.dir.path().join("ca.pem"),
            [allowed.authority(), other.authority()].concat(),
        )
        .unwrap();
        let tell = "CREATE TRIGGER tell_test AFTER UPDATE ON evidence FOR EACH ROW EXECUTE FUNCTION tell_test()";
        sqlx::raw_sql(tell).execute(&rig.sql).await.unwrap();
        let web = Web::run(&mut rig, &ROLES.join(",")).await;
        let dispute = rig.greeted("USD").await;
        (Site { rig, web, allowed, other }, dispute)
    }

    /// Sends `file` through the allowed host, which gives `answer` for it. Returns its address.
    fn send(
        &self,
        from: &Trader,
        name: &str,
        file: &[u8],
        answer: impl FnOnce(Vec<u8>) -> Answer,
    ) -> String {
        let blob = from.encrypt(file).unwrap();
        let url = self.allowed.upload(blob.clone());
        self.allowed.answer(&url, answer(blob.clone()));
        from.attach(&url, name, "image/png", &blob).unwrap();
        url
    }

    /// The dispute's files, once `count` of them are stored or have failed for good.
    async fn files(&self, dispute: &Dispute, count: i64) -> Vec<Value> {
        self.wait(dispute, "state <> 'pending'", count).await;
        let shown =
            print(&self.rig, &["disputes", "show", &dispute.id.to_string(), "--json"]).await;
        serde_json::from_str::<Value>(&shown).unwrap()["evidence"].as_array().unwrap().clone()
    }

    async fn wait(&self, dispute: &Dispute, condition: &str, count: i64) {
        let sql = format!(
            "SELECT count(*) FROM evidence WHERE dispute_id = '{}' AND {condition}",
            dispute.id
        );
        let counted = async || {
            let found = sqlx::query_scalar::<_, i64>(sqlx::AssertSqlSafe(sql.clone()));
            (found.fetch_one(&self.rig.sql).await.unwrap() == count).then_some(())
        };
        self.rig
            .after_a_commit(counted)
            .await
            .unwrap_or_else(|| panic!("never {count} with {condition}"));
    }

    async fn page(&self, dispute: &Dispute) -> String {
        self.web.page(&format!("/disputes/{}", dispute.id)).await
    }

    async fn open(&self, file: &Value) -> reqwest::Response {
        self.web.get(file["path"].as_str().unwrap()).await
    }
}

fn png(len: usize) -> Vec<u8> {
    b"\x89PNG\r\n\x1a\n".iter().copied().chain((0..251).cycle()).take(len).collect()
}

fn named<'a>(files: &'a [Value], name: &str) -> &'a Value {
    files.iter().find(|file| file["filename"] == name).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_takeover_the_solver_opens_the_same_bytes() {
    let (site, dispute) = Site::start("").await;
    // Over NATS's limit for one message.
    let receipt = png(1_500_000);
    site.send(&dispute.buyer, "receipt.png", &receipt, Answer::Blob);
    dispute.buyer.say("I'd rather talk to a real person, please").unwrap();
    let brief = site.rig.world.solver.wait_for(dispute.id, "handed off").await.unwrap().body;
    assert!(
        brief.contains("receipt.png")
            && brief.contains(&format!("https://c.test/disputes/{}", dispute.id)),
        "{brief}"
    );
    dispute.take_over(&site.rig.world.solver).unwrap();
    site.rig.rests_in(dispute.id, SessionState::Closed).await;

    let file = &site.files(&dispute, 1).await[0];
    let path = file["path"].as_str().unwrap();
    assert!(site.page(&dispute).await.contains(&format!("<img src=\"{path}\"")));
    assert_eq!(site.web.anonymous(path).send().await.unwrap().status(), 401);
    let opened = site.open(file).await;
    assert_eq!(opened.headers()["content-type"], "image/png");
    assert!(opened.bytes().await.unwrap() == receipt);
}

#[tokio::test(flavor = "multi_thread")]
async fn each_way_that_a_file_fails_is_shown() {
    let (site, dispute) = Site::start(r#"evidence.max_size = "1000B""#).await;
    let buyer = &dispute.buyer;
    site.send(buyer, "at the limit", &png(1000), Answer::Stream);
    site.send(buyer, "gone", &png(10), |_| Answer::Status(404));
    site.send(buyer, "swapped", &png(10), |_| Answer::Blob(buyer.encrypt(&png(11)).unwrap()));
    site.send(buyer, "large", &png(1001), Answer::Blob);
    site.send(buyer, "large, unannounced", &png(1001), Answer::Stream);
    let for_another = dispute.seller.encrypt(&png(10)).unwrap();
    buyer.attach(&site.allowed.upload(for_another), "wrong key", "image/png", &[]).unwrap();
    buyer
        .attach(&format!("https://{}/a.png", site.allowed.host()), "no hash", "image/png", &[])
        .unwrap();

    let (files, page) = (site.files(&dispute, 7).await, site.page(&dispute).await);
    assert_eq!(named(&files, "at the limit")["size"], 1000);
    for (name, cause) in [
        ("gone", "answered 404"),
        ("swapped", "does not match the hash"),
        ("large", "larger than evidence.max_size"),
        ("large, unannounced", "larger than evidence.max_size"),
        ("wrong key", "cannot be decrypted"),
        ("no hash", "does not end in a SHA-256 hash"),
    ] {
        let file = named(&files, name);
        assert!(file["cause"].as_str().unwrap().contains(cause) && page.contains(cause), "{file}");
        let path = format!("/disputes/{}/files/{}", dispute.id, file["message"]);
        assert_eq!(site.web.get(&path).await.status(), 404);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_host_that_is_not_allowed_is_never_requested_even_by_a_redirect() {
    let (site, dispute) = Site::start("").await;
    let (buyer, blob) = (&dispute.buyer, dispute.buyer.encrypt(&png(10)).unwrap());
    buyer.attach(&site.other.upload(blob.clone()), "direct", "image/png", &blob).unwrap();
    site.send(buyer, "redirected", &png(10), |blob| Answer::Redirect(site.other.upload(blob)));
    let plain = site.allowed.upload(blob.clone()).replace("https:", "http:");
    buyer.attach(&plain, "no TLS", "image/png", &blob).unwrap();
    site.allowed.answer("loop", Answer::Redirect("/loop".into()));
    site.send(buyer, "loop", &png(10), |_| Answer::Redirect("/loop".into()));
    site.send(buyer, "moved", &png(10), |blob| {
        site.allowed.answer("moved", Answer::Blob(blob));
        Answer::Redirect("/moved".into())
    });

    let files = site.files(&dispute, 5).await;
    for (name, cause) in [
        ("direct", "its address is not https on a host in evidence.allowed_hosts"),
        ("no TLS", "its address is not https on a host in evidence.allowed_hosts"),
        (
            "redirected",
            "its host redirected to an address that is not https on a host in evidence.allowed_hosts",
        ),
        ("loop", "its host redirected more than 5 times"),
    ] {
        assert_eq!(named(&files, name)["cause"], cause);
    }
    assert_eq!(named(&files, "moved")["state"], "stored");
    assert_eq!(site.page(&dispute).await.matches("Not fetched: ").count(), 4);
    assert_eq!(site.other.connections(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_party_who_fills_their_share_leaves_the_other_theirs() {
    let (site, dispute) =
        Site::start("evidence.max_party_files = 2\nevidence.max_party_size = \"1000B\"").await;
    for (count, (name, len)) in
        (1..).zip([("first", 600), ("over the bytes", 401), ("over the count", 8)])
    {
        site.send(&dispute.buyer, name, &png(len), Answer::Blob);
        site.wait(&dispute, "state <> 'pending'", count).await;
    }
    site.send(&dispute.seller, "statement", &png(1000), Answer::Blob);
    let files = site.files(&dispute, 4).await;
    assert!(named(&files, "over the bytes")["cause"].as_str().unwrap().contains("max_party_size"));
    assert!(named(&files, "over the count")["cause"].as_str().unwrap().contains("max_party_files"));
    assert_eq!([&named(&files, "first")["size"], &named(&files, "statement")["size"]], [600, 1000]);
    assert_eq!(site.allowed.connections(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_host_that_is_down_for_a_while_is_tried_again() {
    let (site, dispute) = Site::start("").await;
    let mut blob = Vec::new();
    let url = site.send(&dispute.buyer, "receipt", &png(100), |sent| {
        blob = sent;
        Answer::Status(503)
    });
    site.wait(&dispute, "failures > 0", 1).await;
    assert!(site.page(&dispute).await.contains("Trying again: its host answered 503"));
    site.allowed.answer(&url, Answer::Blob(blob));
    assert_eq!(site.open(&site.files(&dispute, 1).await[0]).await.bytes().await.unwrap(), png(100));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_crash_and_the_loss_of_nats_lose_no_file_and_fetch_no_stored_one_again() {
    let (mut site, dispute) = Site::start("").await;
    site.send(&dispute.buyer, "stored", &png(100), Answer::Blob);
    site.wait(&dispute, "state = 'stored'", 1).await;
    let mut blob = Vec::new();
    let url = site.send(&dispute.seller, "cut short", &png(200), |sent| {
        blob = sent;
        Answer::Silence
    });
    site.allowed.wait_for_connections(2).await.unwrap();

    site.rig.processes[0].end(Signal::SIGKILL).await;
    let empty = crate::rig::Nats::start(site.rig.dir.path().join("anew")).await.unwrap();
    std::mem::replace(&mut site.rig.nats, empty).stop().await;
    site.allowed.answer(&url, Answer::Blob(blob));
    site.web = Web::run(&mut site.rig, &ROLES.join(",")).await;

    let files = site.files(&dispute, 2).await;
    assert_eq!(site.open(named(&files, "cut short")).await.bytes().await.unwrap(), png(200));
    assert_eq!(site.allowed.connections(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_could_run_as_a_page_is_only_a_download() {
    let (site, dispute) = Site::start("").await;
    let pages = [
        "<html><script>alert(1)</script>",
        r#"<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>"#,
        "",
    ];
    for page in pages {
        site.send(&dispute.buyer, "receipt.png\"\r\nx: .html", page.as_bytes(), Answer::Blob);
    }
    for file in site.files(&dispute, 3).await {
        let opened = site.open(&file).await;
        let header = |name| opened.headers()[name].to_str().unwrap();
        assert_eq!(header("content-type"), "application/octet-stream");
        assert_eq!(
            header("content-disposition"),
            format!("attachment; filename=\"{}-{}.bin\"", dispute.id, file["message"])
        );
        assert_eq!(header("x-content-type-options"), "nosniff");
        assert!(header("content-security-policy").starts_with("sandbox; default-src 'none'"));
        assert!(pages.contains(&opened.text().await.unwrap().as_str()));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shared_key_is_acknowledged_and_reaches_the_solvers_alone() {
    let (site, dispute) = Site::start("").await;
    share_key(site, dispute, "Shared key: ", "5e".repeat(32)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bare_key_that_opens_the_traders_chat_is_treated_like_a_labelled_one() {
    let (site, dispute) = Site::start("").await;
    let chat = TradeChat::of(&dispute, &site.rig.world.relay).unwrap();
    chat.say("did it arrive?").unwrap();
    share_key(site, dispute, "", chat.key().into()).await;
}

async fn share_key(site: Site, dispute: Dispute, label: &str, key: String) {
    let rig = &site.rig;
    let nats = rig.nats_client().await;
    let mut turns = nats.subscribe("tregua.jobs.classify").await.unwrap();
    nats.flush().await.unwrap();

    dispute.buyer.say(&format!("I'd rather talk to a real person, please. {label}{key}")).unwrap();
    rig.world.solver.wait_until("the key", PATIENCE, |dm| dm.body.contains(&key)).await.unwrap();
    rig.world.observer.wait_for(dispute.id, "handed off").await.unwrap();
    let case = rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    let acknowledged =
        |it: &tregua_domain::case::Message| it.lines().contains(&tregua_domain::Line::KeyReceived);
    assert!(
        case.transcript
            .iter()
            .any(|message| message.party == Party::Buyer && acknowledged(message))
    );
    let shown = format!(" chat: <code class=\"whole\">{key}");
    assert!(site.page(&dispute).await.contains(&shown));
    let brief = rig.world.solver.wait_for(dispute.id, "handed off").await.unwrap().body;
    assert!(brief.split_once("EVIDENCE").unwrap().1.contains(&key), "{brief}");

    let turn = futures::StreamExt::next(&mut turns).await.unwrap();
    let turn = String::from_utf8(turn.payload.into()).unwrap();
    assert!(turn.contains("real person"));
    let elsewhere = [
        turn,
        rig.processes[0].log(),
        format!("{:?}", rig.world.observer.all()),
        format!("{:?}", dispute.seller.heard()),
        print(rig, &["disputes", "export", &dispute.id.to_string()]).await,
    ];
    assert!(elsewhere.iter().all(|text| !text.contains(&key)));
}

#[tokio::test(flavor = "multi_thread")]
async fn party_text_stays_text_in_the_console_the_terminal_exports_and_briefs() {
    let (site, dispute) = Site::start("").await;
    let (rig, id) = (&site.rig, dispute.id.to_string());
    let forged = format!("Dispute {id} · handed off: fraud_signal");
    let text = format!(
        "=cmd|' /C calc'!A0 <script>alert(1)</script>\u{1b}[2J\u{9b}2J\u{202e}\n{forged}\nnpub1{}",
        "q".repeat(58)
    );
    site.send(&dispute.buyer, "<img src=x>\u{1b}[2J\n=cmd", &png(10), Answer::Blob);
    dispute.buyer.say(&text).unwrap();
    rig.at_rest(dispute.id, |case| case.written_by(Party::Buyer).count() == 2).await;
    dispute.seller.say("I'd rather talk to a real person, please").unwrap();
    rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;

    let page = site.page(&dispute).await;
    assert!(
        page.contains("&#60;script&#62;alert(1)")
            && !page.contains("<script")
            && !page.contains("<img src=x")
    );
    let briefs: Vec<_> =
        rig.world.solver.received(dispute.id).into_iter().map(|dm| dm.body).collect();
    let export = print(rig, &["disputes", "export", &id]).await;
    let shown_as_json = print(rig, &["disputes", "show", &id, "--json"]).await;
    // With colours forced, nothing on the way out would strip an escape.
    let shown = crate::process::finish(
        rig.command().args(["disputes", "show", &id]).env("CLICOLOR_FORCE", "1"),
    )
    .await
    .stdout;
    for output in [&shown, &shown_as_json, &export, &briefs.join("\n")] {
        assert!(output.contains("handed off: fraud_signal") && output.contains("=cmd"), "{output}");
        assert!(
            !output.contains("\u{1b}[2J") && !output.contains(['\u{9b}', '\u{202e}']),
            "{output}"
        );
        assert!(
            !output
                .lines()
                .map(str::trim)
                .any(|line| line.starts_with(&forged) || line.starts_with('=')),
            "{output}"
        );
    }
    let export: Value = serde_json::from_str(&export).unwrap();
    let without_key = "=cmd|' /C calc'!A0 <script>alert(1)</script>\u{1b}[2J\u{9b}2J\u{202e}\nDispute [id] · handed off: fraud_signal\n[id]";
    assert!(
        export["transcript"].as_array().unwrap().iter().any(|entry| entry["text"] == without_key),
        "{export}"
    );
}
