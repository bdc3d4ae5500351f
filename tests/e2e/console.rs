//! The console and its terminal commands.

use reqwest::header::{COOKIE, LOCATION, SET_COOKIE};
use reqwest::{Client, RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tregua_domain::SessionState;
use tregua_domain::review::{Limits, Review};
use tregua_sim::{Dispute, PATIENCE, Trade, World};
use tregua_store::views::List;
use uuid::Uuid;

use crate::process::{Process, finish, tregua};
use crate::rig::{Layout, ROLES, Rig};

pub(crate) const TOKEN: &str = "a token for the tests";

/// A console, as an HTTP client sees it.
pub(crate) struct Web {
    pub(crate) url: String,
    client: Client,
}

impl Web {
    /// Runs `roles` in one more process, with the token.
    pub(crate) async fn run(rig: &mut Rig, roles: &str) -> Web {
        let process =
            Process::start(rig.run_command(roles).env("TREGUA_CONSOLE_TOKEN", TOKEN)).await;
        let web = Web::of(&process);
        rig.processes.push(process);
        web
    }

    pub(crate) fn of(process: &Process) -> Web {
        let log = process.log();
        let after = log.split_once("listening on ").unwrap().1;
        Web::at(after.split([' ', '\n', '"']).next().unwrap())
    }

    fn at(url: &str) -> Web {
        #[expect(deprecated, reason = "ring is the one provider in the tree")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        Web { url: url.into(), client: client.build().unwrap() }
    }

    pub(crate) fn anonymous(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("{}{path}", self.url))
    }

    pub(crate) fn post(&self, path: &str) -> RequestBuilder {
        self.client.post(format!("{}{path}", self.url))
    }

    pub(crate) async fn get(&self, path: &str) -> Response {
        self.anonymous(path).bearer_auth(TOKEN).send().await.unwrap()
    }

    pub(crate) async fn page(&self, path: &str) -> String {
        let response = self.get(path).await;
        assert_eq!(response.status(), 200, "{path}");
        response.text().await.unwrap()
    }

    async fn log_in(&self, form: &str) -> Response {
        let request = self.post("/login").body(form.to_owned());
        request.header("content-type", "application/x-www-form-urlencoded").send().await.unwrap()
    }
}

/// What a command prints, if it succeeds.
pub(crate) async fn print(rig: &Rig, args: &[&str]) -> String {
    let ended = finish(rig.command().args(args)).await;
    assert_eq!(ended.code, Some(0), "{args:?}: {}", ended.stderr);
    ended.stdout
}

async fn json(rig: &Rig, args: &[&str]) -> Value {
    serde_json::from_str(&print(rig, args).await).unwrap()
}

async fn start(settings: &str) -> (Rig, Web) {
    let mut rig = Rig::prepare(World::start().await.unwrap(), settings).await;
    let web = Web::run(&mut rig, &ROLES.join(",")).await;
    (rig, web)
}

async fn conflict(rig: &Rig) -> Dispute {
    let dispute = rig.greeted("USD").await;
    dispute.buyer.say("I paid at 14:05 with Zelle, reference 88412907").unwrap();
    dispute.seller.say("I just checked my account and nothing has arrived").unwrap();
    rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    dispute
}

/// The disputes that a page links to, in order.
fn listed(page: &str) -> Vec<Uuid> {
    page.split("<a href=\"/disputes/").skip(1).map(|rest| rest[..36].parse().unwrap()).collect()
}

fn next_page(page: &str) -> Option<String> {
    Some(page.split_once("rel=\"next\" href=\"")?.1.split_once('"')?.0.replace("&amp;", "&"))
}

#[tokio::test(flavor = "multi_thread")]
async fn no_route_gives_data_without_the_token_or_with_none_set() {
    let (mut rig, web) = start("").await;
    let id = conflict(&rig).await.id.to_string();
    rig.run_roles("console").await;
    let off = Web::of(rig.processes.last().unwrap());
    let (page, search) = (format!("/disputes/{id}"), format!("/disputes?id={}", &id[..4]));
    for path in
        ["/", "/?show=waiting", "/disputes", &search, &page, &format!("{page}/files/3"), "/report"]
    {
        let forged = format!("tregua_console=99999999999.{}", "0".repeat(64));
        // Each guess slows the next, so only one page gets them.
        let guesses =
            [web.anonymous(path).bearer_auth("wrong"), web.anonymous(path).header(COOKIE, forged)];
        let guesses =
            guesses.into_iter().filter(|_| path == page).map(|it| (it, 401, "Console token"));
        for (request, status, says) in guesses.chain([
            (web.anonymous(path), 401, "Console token"),
            (off.anonymous(path), 403, "set TREGUA_CONSOLE_TOKEN"),
            (off.anonymous(path).bearer_auth(""), 403, "set TREGUA_CONSOLE_TOKEN"),
        ]) {
            let response = request.send().await.unwrap();
            assert_eq!(response.status(), status, "{path}");
            assert!(
                response.headers()["content-security-policy"]
                    .as_bytes()
                    .starts_with(b"default-src 'none'")
            );
            let body = response.text().await.unwrap().replace(path, "");
            assert!(
                body.contains(says) && !body.contains(&id[..8]) && !body.contains("Zelle"),
                "{body}"
            );
        }
    }
    assert_eq!(off.log_in("token=").await.status(), 403);
    assert!(web.page(&page).await.contains("Zelle"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_login_returns_to_the_link_and_holds_on_another_replica() {
    let mut rig =
        Rig::prepare(World::start().await.unwrap(), r#"console.url = "https://c.test""#).await;
    let (one, other) = (Web::run(&mut rig, "console").await, Web::run(&mut rig, "console").await);
    let link = format!("/disputes/{}", Uuid::max());
    rig.run_roles("console").await;
    let tokenless = Web::of(rig.processes.last().unwrap());
    for refusal in [tokenless.get(&link).await, tokenless.log_in("token=").await] {
        assert_eq!(refusal.status(), 403);
        assert!(refusal.text().await.unwrap().contains("send “login” to Tregua"));
    }
    let form = one.anonymous(&link).send().await.unwrap().text().await.unwrap();
    assert!(form.contains(&format!("name=\"next\" type=\"hidden\" value=\"{link}\"")), "{form}");

    let refused = one.log_in(&format!("token=wrong&next={link}")).await;
    assert!(refused.status() == 401 && !refused.headers().contains_key(SET_COOKIE));
    let token = TOKEN.replace(' ', "+");
    assert_eq!(one.log_in(&format!("token={token}&next=//c.test")).await.headers()[LOCATION], "/");
    let admitted = one.log_in(&format!("token={token}&next={link}")).await;
    assert_eq!(admitted.headers()[LOCATION], link);
    let (cookie, flags) = admitted.headers()[SET_COOKIE].to_str().unwrap().split_once(';').unwrap();
    assert!(flags.ends_with("HttpOnly; SameSite=Lax; Secure") && !cookie.contains("token"));
    assert_eq!(other.anonymous("/").header(COOKIE, cookie).send().await.unwrap().status(), 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_queue_leads_with_what_needs_a_person_and_then_the_least_escrow_time() {
    let (rig, web) = start("").await;
    let funded = async |hours, state| {
        let funded_ago = std::time::Duration::from_hours(hours);
        let dispute = rig.world.node.open(Trade { funded_ago, ..Trade::default() }).unwrap();
        rig.rests_in(dispute.id, state).await;
        dispute
    };
    let later = funded(2, SessionState::AwaitingResponse).await.id;
    let urgent = funded(20, SessionState::EscalationRecommended).await.id;
    let lapsed = funded(30, SessionState::EscalationRecommended).await.id;
    let soon = funded(10, SessionState::AwaitingResponse).await.id;
    let asked = funded(1, SessionState::AwaitingResponse).await;
    asked.buyer.say("I want to talk to a human").unwrap();
    let asked = rig.rests_in(asked.id, SessionState::EscalationRecommended).await.id.0;
    let ended = funded(15, SessionState::AwaitingResponse).await;
    ended.release().unwrap();
    rig.rests_in(ended.id, SessionState::Closed).await;

    let queue = web.page("/").await;
    assert_eq!(listed(&queue), [urgent, asked, soon, later]);
    assert!(queue.contains("http-equiv=\"refresh\""));
    assert!(queue.contains("Needs a person</span> <span>Escrow expiring, waiting"), "{queue}");
    assert_eq!(listed(&web.page("/?show=waiting").await), [urgent, asked]);
    assert_eq!(listed(&web.page("/?show=lapsed").await), [lapsed]);
    assert_eq!(listed(&web.page("/disputes").await).len(), 6);
    let found = web.get(&format!("/disputes?id={}", &soon.to_string()[..13].to_uppercase())).await;
    assert_eq!(found.headers()[LOCATION], format!("/disputes/{soon}"));
    for (wrong, status) in [
        ("/disputes/x", 404),
        ("/?after=x", 400),
        ("/report?period=x", 400),
        ("/disputes?id=%00'", 200),
    ] {
        assert_eq!(web.get(wrong).await.status(), status, "{wrong}");
    }

    let first = json(&rig, &["disputes", "list", "--queue", "--limit", "2", "--json"]).await;
    assert_eq!(
        [&first["disputes"][0]["id"], &first["disputes"][1]["id"]],
        [&json!(urgent), &json!(soon)]
    );
    let rest =
        print(&rig, &["disputes", "list", "--queue", "--after", first["next"].as_str().unwrap()])
            .await;
    assert!(rest.lines().count() == 3 && rest.contains(&later.to_string()), "{rest}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dispute_and_the_report_say_what_happened_and_why_with_select_alone() {
    let (mut rig, _) = start(r#"console.jaeger_url = "http://jaeger.test/""#).await;
    let dispute = conflict(&rig).await;
    dispute.buyer.say("thanks").unwrap();
    rig.at_rest(dispute.id, |case| case.written_by(tregua_domain::Party::Buyer).count() == 2).await;
    dispute.take_over(&rig.world.solver).unwrap();
    rig.rests_in(dispute.id, SessionState::Closed).await;
    let released = rig.greeted("USD").await;
    rig.rests_in(released.id, SessionState::AwaitingResponse).await;
    released.release().unwrap();
    rig.rests_in(released.id, SessionState::Closed).await;

    let read_only = "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = on', current_database()); END $$";
    sqlx::raw_sql(read_only).execute(&rig.sql).await.unwrap();
    let web = Web::run(&mut rig, "console").await;
    let id = dispute.id.to_string();
    let (page, shown) = (
        web.page(&format!("/disputes/{id}")).await,
        print(&rig, &["disputes", "show", &id[..13]]).await,
    );
    for told in [
        "The buyer says the payment was sent; the seller says it has not arrived.",
        "says_not_received",
        "Handed off to the solvers, because the claims about the payment conflict.",
        "No reply to the buyer: thanks or a goodbye.",
        "A solver took the dispute.",
    ] {
        assert!(page.contains(told) && shown.contains(told), "{told}\n{shown}");
    }
    assert!(!page.contains("Please take this dispute"), "a solver has it");
    assert!(page.contains(&format!("href=\"http://jaeger.test/trace/{}\"", dispute.id.simple())));
    let payment = &json(&rig, &["disputes", "show", &id, "--json"]).await["facts"][0];
    let support = &payment["support"][0];
    assert!(payment["value"] == "says_sent" && payment["confidence"].as_f64() >= Some(0.8));
    assert!(
        page.contains(&format!("href=\"#m{support}\""))
            && page.contains(&format!("id=\"m{support}\""))
    );

    let report = json(&rig, &["report", "--period", "day", "--json"]).await;
    let totals =
        ["disputes", "mediated", "ended_without_a_solver", "handed_off"].map(|name| &report[name]);
    assert_eq!(totals, [2, 2, 1, 1]);
    assert_eq!(report["outcomes"][0], json!({"name": "released", "count": 1}));
    assert_eq!(report["handoff_reasons"], json!([{"name": "conflicting_claims", "count": 1}]));
    let waits: Vec<_> =
        report["waits"].as_array().unwrap().iter().map(|wait| &wait["count"]).collect();
    assert_eq!(waits, [2, 1, 1, 1]);
    assert!(web.page("/report").await.contains("Conflicting claims"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reviewed_brief_is_shown_with_its_marks_beside_the_one_by_code() {
    let (rig, web) = start("").await;
    let id = conflict(&rig).await.id;
    let text = "[Needs review: an omission.]\n- Paid by <b>Zelle</b> (#3)";
    let reviewed = json!([{
        "language": "es",
        "at": 0,
        "brief": { "summary": "A model's account.", "sections": [{ "id": "buyer", "text": text }] },
        "review": Review::of([], Limits { rounds: 1, calls: 1 }),
    }]);
    let store = sqlx::query(
        "UPDATE disputes SET state = jsonb_set(state, '{writing,briefs}', $1), version = version + 1",
    );
    store.bind(reviewed).execute(&rig.sql).await.unwrap();

    let page = web.page(&format!("/disputes/{id}")).await;
    let (by_code, by_model) = page.split_once("Model-written brief").unwrap();
    assert!(by_code.contains("Please take this dispute"));
    assert!(
        by_model.contains("class=\"urgent\">[Needs review: an omission.]")
            && by_model.contains("Paid by &#60;b")
    );
    assert!(
        print(&rig, &["disputes", "show", &id.to_string()])
            .await
            .contains("Model-written brief (es)")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_export_turns_a_solvers_wrong_into_a_case_that_eval_fails() {
    let rig = Rig::start(Layout::OneProcess).await;
    let dispute = conflict(&rig).await;
    for fact in ["seller_checked", "seller_receipt"] {
        rig.world.solver.send(&format!("wrong {fact}")).unwrap();
        let is_filed = |dm: &tregua_sim::Dm| dm.body.contains(&format!("{fact} was wrong"));
        rig.world.solver.wait_until(fact, PATIENCE, is_filed).await.unwrap();
    }
    dispute.seller.say("sorry, it has arrived now").unwrap();
    rig.at_rest(dispute.id, |case| case.written_by(tregua_domain::Party::Seller).count() == 2)
        .await;

    let id = dispute.id.to_string();
    let bare = finish(rig.command().args(["disputes", "export", &id])).await;
    assert!(bare.stderr.contains("add --expect seller_receipt=VALUE"), "{}", bare.stderr);
    let misspelt =
        finish(rig.command().args(["disputes", "export", &id, "--expect", "seller_receipt=yes"]))
            .await;
    assert!(misspelt.code == Some(2) && misspelt.stderr.contains("says_not_received"));
    let line =
        print(&rig, &["disputes", "export", &id, "--expect", "seller_receipt=not_stated"]).await;
    assert!(!line.contains("arrived now"), "what was said after the report is left out");
    std::fs::write(rig.dir.path().join("case.jsonl"), line).unwrap();
    let eval = finish(rig.command().args(["eval", "case.jsonl", "--json"])).await;
    let eval: Value = serde_json::from_str(&eval.stdout).unwrap();
    let missed: Vec<_> =
        eval["misses"].as_array().unwrap().iter().map(|miss| &miss["fact"]).collect();
    assert_eq!(missed, ["seller_receipt", "seller_checked"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn with_100_000_disputes_each_page_is_a_short_walk_along_an_index() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let views = rig.store.views();
    let now = views.now().await.unwrap();
    // They open seventy at a time, so that keys tie across pages. One in ten has not ended.
    sqlx::raw_sql("DROP TRIGGER tell_test ON disputes").execute(&rig.sql).await.unwrap();
    sqlx::query(
        "INSERT INTO disputes (id, version, lifecycle, holder, status, opened_at, updated_at, state)
         SELECT id, 1, CASE WHEN n % 10 = 0 THEN 'taken' ELSE 'resolved' END, CASE WHEN n % 30 > 0 THEN 'human' END,
                'initiated', to_timestamp(0) + at * interval '1 ms', now(),
                $1::jsonb || jsonb_build_object('id', id, 'opened_at', at, 'seen_at', at)
         FROM generate_series(1, 100000) AS n, LATERAL (SELECT md5(n::text)::uuid, $2 - n / 70 * 420000) AS it (id, at)",
    )
    .bind(json!(tregua_domain::Case::new(tregua_domain::DisputeId::NONE)))
    .bind(now.millis())
    .execute(&rig.sql)
    .await
    .unwrap();
    sqlx::raw_sql("ANALYZE disputes").execute(&rig.sql).await.unwrap();

    for (list, index) in [
        (List::Queue, "disputes_by_urgency"),
        (List::Waiting, "disputes_waiting"),
        (List::Lapsed, "disputes_by_urgency"),
        (List::All, "disputes_by_age"),
    ] {
        let explain = sqlx::query_scalar(sqlx::AssertSqlSafe(format!(
            "EXPLAIN (ANALYZE, FORMAT JSON) {}",
            list.sql()
        )));
        let deep = now - std::time::Duration::from_hours(100);
        let explain =
            if list == List::All { explain.bind(deep.utc()) } else { explain.bind(now.millis()) };
        let plan: Value = explain.bind(Uuid::max()).bind(51_i64).fetch_one(&rig.sql).await.unwrap();
        let scan = &plan[0]["Plan"]["Plans"][0];
        assert!(
            scan["Index Name"] == index && scan["Actual Rows"].as_f64() == Some(51.0),
            "{plan:#}"
        );
        assert!(scan.get("Filter").is_none(), "{plan:#}");
    }

    let explain = format!("EXPLAIN {}", tregua_store::views::BY_ORDER);
    let explain =
        sqlx::query_scalar(sqlx::AssertSqlSafe(explain)).bind(Uuid::max()).bind(Uuid::max());
    let plan: Vec<String> = explain.bind(50_i64).fetch_all(&rig.sql).await.unwrap();
    assert!(plan.concat().contains("disputes_by_order"), "{plan:#?}");

    let web = Web::run(&mut rig, "console").await;
    let orders = [
        ("/?show=waiting", "standing = 'untaken' AND lapses_at > $1 ORDER BY lapses_at, id"),
        (
            "/?show=lapsed",
            "standing <> 'ended' AND lapses_at <= $1 ORDER BY lapses_at DESC, id DESC",
        ),
        ("/disputes", "$1 > 0 ORDER BY opened_at DESC, id DESC"),
    ];
    for (first, order) in orders {
        let (mut path, mut seen) = (first.to_owned(), Vec::new());
        for _ in 0..3 {
            let page = web.page(&path).await;
            seen.extend(listed(&page));
            path = next_page(&page).unwrap();
        }
        let expected = sqlx::query_scalar(sqlx::AssertSqlSafe(format!(
            "SELECT id FROM disputes WHERE {order} LIMIT 150"
        )));
        let expected: Vec<Uuid> = expected.bind(now.millis()).fetch_all(&rig.sql).await.unwrap();
        assert_eq!(seen, expected, "{first}");
    }
    let (mut path, mut seen) = (Some("/".to_owned()), Vec::new());
    while let Some(next) = path {
        let page = web.page(&next).await;
        seen.extend(listed(&page));
        path = next_page(&page);
    }
    let queue = sqlx::query_scalar(
        "SELECT id FROM disputes WHERE standing <> 'ended' AND lapses_at > $1
         ORDER BY standing <> 'untaken', lapses_at, id",
    );
    let mut queue: Vec<Uuid> = queue.bind(now.millis()).fetch_all(&rig.sql).await.unwrap();
    // Past the first fifty, those that need a person are on pages of their own.
    queue.drain(50..views.counts(now).await.unwrap().waiting.try_into().unwrap());
    assert_eq!(seen, queue);
    assert_eq!(json(&rig, &["report", "--period", "all", "--json"]).await["disputes"], 100_000);
    let several = finish(rig.command().args(["disputes", "show", "ab"])).await;
    assert!(several.code == Some(2) && several.stderr.contains("several ids start with"));
}

#[tokio::test(flavor = "multi_thread")]
async fn demo_keep_prints_an_address_and_a_token_that_open_its_queue() {
    let dir = tempfile::tempdir().unwrap();
    let mut command = tregua(dir.path());
    command
        .args(["demo", "--keep", "--listen", "127.0.0.1:0"])
        .stdout(std::process::Stdio::piped());
    let mut demo = command.spawn().unwrap();
    let mut screen = BufReader::new(demo.stdout.take().unwrap()).lines();
    let mut after = async |label| loop {
        if let Some(value) = screen.next_line().await.unwrap().unwrap().strip_prefix(label) {
            return value.trim().to_owned();
        }
    };
    let (web, token) = (Web::at(&after("Console:").await), after("Token:").await);
    let queue = web.anonymous("/").bearer_auth(token).send().await.unwrap().text().await.unwrap();
    assert_eq!(listed(&queue).len(), 4);
    let pid = nix::unistd::Pid::from_raw(demo.id().unwrap().cast_signed());
    nix::sys::signal::kill(pid, nix::sys::signal::Signal::SIGINT).unwrap();
    assert!(demo.wait().await.unwrap().success());
}

#[tokio::test(flavor = "multi_thread")]
async fn completions_name_the_commands() {
    let dir = tempfile::tempdir().unwrap();
    for shell in ["bash", "zsh", "fish"] {
        let script = finish(tregua(dir.path()).args(["completions", shell])).await;
        assert!(script.code == Some(0) && script.stdout.contains("every-step"), "{shell}");
    }
}
