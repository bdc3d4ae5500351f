//! A solver's personal link to the console, the record of visits, and the console without NATS.

use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use reqwest::Response;
use reqwest::header::{COOKIE, LOCATION, SET_COOKIE};
use serde_json::{Value, json};
use tregua_domain::PubKey;
use tregua_mostro::pub_key;
use tregua_sim::World;
use tregua_store::LOGIN_LINK_LASTS;

use crate::console::{TOKEN, Web, print};
use crate::process::Process;
use crate::rig::{Nats, ROLES, Rig};

/// Every role but the console, with one solver, who reads Spanish.
async fn start() -> (Rig, PubKey) {
    let mut rig =
        Rig::prepare(World::start().await.unwrap(), r#"console.url = "http://c.test""#).await;
    rig.edit_config(|text| text.replace(r#""write""#, r#""write", language = "es""#));
    let setup = "CREATE ROLE reads; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reads;
                 CREATE TRIGGER tell_test AFTER INSERT ON visits FOR EACH ROW EXECUTE FUNCTION tell_test();
                 CREATE TRIGGER tell_test AFTER DELETE ON logins FOR EACH ROW EXECUTE FUNCTION tell_test()";
    sqlx::raw_sql(setup).execute(&rig.sql).await.unwrap();
    let others: Vec<_> = ROLES.into_iter().filter(|&role| role != "console").collect();
    rig.run_roles(&others.join(",")).await;
    let solver = pub_key(rig.world.solver.public_key());
    (rig, solver)
}

/// A console whose database user has only `SELECT`.
async fn console(rig: &Rig) -> (Process, Web) {
    let mut url = url::Url::parse(rig.postgres.url()).unwrap();
    url.query_pairs_mut().append_pair("options[role]", "reads");
    let mut command = rig.run_command("console");
    command.env("TREGUA_CONSOLE_TOKEN", TOKEN).env("TREGUA_DATABASE_URL", url.as_str());
    let process = Process::start(&mut command).await;
    let web = Web::of(&process);
    (process, web)
}

/// The path of a link that was issued `age` ago.
async fn link(rig: &Rig, solver: PubKey, age: Duration) -> String {
    let issued = rig.store.views().now().await.unwrap() - age;
    format!("/login/{}", rig.store.issue_login(solver, issued).await.unwrap())
}

/// The first cookie that a response sets, as a request would send it.
fn cookie(response: &Response) -> String {
    response.headers()[SET_COOKIE].to_str().unwrap().split(';').next().unwrap().into()
}

async fn status(web: &Web, path: &str, cookie: &str) -> u16 {
    web.anonymous(path).header(COOKIE, cookie).send().await.unwrap().status().as_u16()
}

async fn assert_lets_nobody_in(web: &Web, link: &str) {
    for request in [web.anonymous(link), web.post(link)] {
        let response = request.send().await.unwrap();
        assert!(response.status() == 403 && !response.headers().contains_key(SET_COOKIE));
        assert!(response.text().await.unwrap().contains("This link does not work"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_link_lets_in_once_and_a_used_expired_forged_or_removed_solvers_lets_nobody_in() {
    let (rig, solver) = start().await;
    let (process, web) = console(&rig).await;
    let page = format!("/disputes/{}", rig.greeted("USD").await.id);

    let wanted = cookie(&web.anonymous(&page).send().await.unwrap());
    let good = link(&rig, solver, Duration::ZERO).await;
    for _ in 0..2 {
        let preview = web.anonymous(&good).send().await.unwrap();
        assert!(preview.status() == 200 && !preview.headers().contains_key(SET_COOKIE));
    }
    let press = || web.post(&good).header(COOKIE, &wanted).send();
    let mut racers = <[_; 2]>::from(tokio::try_join!(press(), press()).unwrap());
    racers.sort_by_key(Response::status);
    assert_eq!(racers.each_ref().map(|it| it.status().as_u16()), [303, 403]);
    assert_eq!(racers[0].headers()[LOCATION], page);
    let pass = cookie(&racers[0]);
    let shown = web.anonymous(&page).header(COOKIE, &pass).header("accept-language", "pt");
    assert!(shown.send().await.unwrap().text().await.unwrap().contains("<html lang=\"es\">"));
    let tables = rig.tables().await;
    assert!(!tables.contains(&good[7..]) && !tables.contains(pass.split_once('=').unwrap().1));

    assert_lets_nobody_in(&web, &good).await;
    assert_lets_nobody_in(&web, &link(&rig, solver, LOGIN_LINK_LASTS).await).await;
    assert_lets_nobody_in(&web, &format!("/login/{}", "0".repeat(32))).await;
    assert_lets_nobody_in(&web, "/login/%00'").await;
    for forged in ["0".repeat(64), good[7..].into()] {
        assert_eq!(status(&web, &page, &format!("tregua_console={forged}")).await, 401);
    }

    let other = cookie(&web.post(&link(&rig, solver, Duration::ZERO).await).send().await.unwrap());
    web.post("/logout").header(COOKIE, &other).send().await.unwrap();
    assert_eq!([status(&web, &page, &other).await, status(&web, &page, &pass).await], [401, 200]);

    let began = Instant::now();
    let guess = |token| web.anonymous("/").bearer_auth(token).send();
    let (one, two) = tokio::try_join!(guess("one"), guess("two")).unwrap();
    assert!(one.status() == 401 && two.status() == 401);
    assert!(began.elapsed() >= Duration::from_millis(300), "wrong guesses are slowed");
    web.page("/").await;

    let unused = link(&rig, solver, Duration::ZERO).await;
    let successor = nostr_sdk::prelude::Keys::generate().public_key().to_hex();
    rig.edit_config(|text| text.replace(&solver.to_string(), &successor));
    process.signal(Signal::SIGHUP);
    process.logs("reloaded").await;
    assert_lets_nobody_in(&web, &unused).await;
    assert_eq!(status(&web, &page, &pass).await, 401);
    assert!(!process.log().contains(&good[7..]));

    // Nothing is left that would work if the solver came back.
    rig.processes[0].signal(Signal::SIGHUP);
    let deleted = async || (!rig.tables().await.contains("link_hash")).then_some(());
    rig.after_a_commit(deleted).await.expect("the solver's logins to be deleted");
}

#[tokio::test(flavor = "multi_thread")]
async fn cases_are_read_while_nats_is_down_and_the_visits_are_stored_once_it_is_back() {
    let (mut rig, solver) = start().await;
    let (_first, web) = console(&rig).await;
    let id = rig.greeted("USD").await.id;
    let page = format!("/disputes/{id}");
    let pass = cookie(&web.post(&link(&rig, solver, Duration::ZERO).await).send().await.unwrap());
    let unused = link(&rig, solver, Duration::ZERO).await;

    let mut command = rig.run_command("console");
    rig.nats.stop().await;
    assert_eq!(status(&web, &page, &pass).await, 200);
    let late = Process::start(command.env("TREGUA_CONSOLE_TOKEN", TOKEN)).await;
    let web = Web::of(&late);
    assert!(late.probes(200).await.contains("nats: not connected"));
    web.page(&page).await;
    assert_eq!(web.post(&unused).send().await.unwrap().status(), 503);

    rig.nats = Nats::start(rig.dir.path()).await.unwrap();
    let views = rig.store.views();
    let stored = async || (views.visits(None, 9).await.unwrap().len() == 2).then_some(());
    rig.after_a_commit(stored).await.expect("both visits to be stored");
    let visits = print(&rig, &["disputes", "visits", &id.to_string(), "--json"]).await;
    let visits: Value = serde_json::from_str(&visits).unwrap();
    let by: Vec<_> = visits["visits"].as_array().unwrap().iter().map(|it| &it["solver"]).collect();
    assert_eq!(by, [&Value::Null, &json!(solver)]);
    assert!(print(&rig, &["disputes", "visits"]).await.contains("the shared token"));
    assert_eq!(web.post(&unused).send().await.unwrap().status(), 303, "the outage used nothing up");
}
