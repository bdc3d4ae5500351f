//! Readiness, liveness, systemd's watchdog and the heartbeat.

use std::time::{Duration, Instant};

use axum::http::StatusCode;
use tokio::net::UnixDatagram;
use tokio::time::timeout;
use tregua_sim::{PATIENCE, Trade, World};

use crate::cable::Cable;
use crate::phone::Phone;
use crate::process::{Process, finish};
use crate::rig::{ROLES, Rig};

const PROMISED: Duration = Duration::from_secs(30);

#[tokio::test(flavor = "multi_thread")]
async fn readiness_says_what_has_stalled_and_the_heartbeat_waits_for_progress() {
    let watcher = Phone::start(|_, _| StatusCode::OK).await;
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    // An alert to the solvers waits for a sender, and its timer is due.
    rig.run_roles("ingest,session").await;
    let dispute = rig.world.node.open(Trade::default()).unwrap();
    rig.after_a_commit(async || rig.audit(dispute.id).await.pop()).await.unwrap();
    rig.stop().await;
    sqlx::query("UPDATE disputes SET wake_at = now()").execute(&rig.sql).await.unwrap();
    // As on a full disk: reads work, and every write to a case fails.
    let refuse = "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
                  CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON disputes EXECUTE FUNCTION refuse()";
    sqlx::raw_sql(refuse).execute(&rig.sql).await.unwrap();

    let mut command = rig.run_command("session");
    command.env("TREGUA_HEARTBEAT_URL", format!("{}/ping/s3cret", watcher.url));
    let session = Process::start(&mut command).await;
    let began = Instant::now();
    let reasons = ["writes: ", "disk_full", "timers: ", "queues: ", "send", "ingest: "];
    session.probes_until(|body| reasons.iter().all(|reason| body.contains(reason))).await;
    assert!(began.elapsed() < PROMISED, "{:?}", began.elapsed());
    assert_eq!(session.get("/readyz").await.0, 503);
    assert_eq!(session.get("/healthz").await.0, 200);
    assert!(session.get("/metrics").await.1.contains(r#"tregua_stalled{check="writes"} 1"#));
    assert_eq!(watcher.calls().len(), 0);

    sqlx::raw_sql("DROP TRIGGER refuse ON disputes").execute(&rig.sql).await.unwrap();
    rig.run_roles("ingest,sender").await;
    session.probes(200).await;
    assert_eq!(watcher.call(1).await.uri, "/ping/s3cret");
    assert!(!session.log().contains("s3cret"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_role_that_is_stuck_fails_liveness_and_starves_the_watchdog() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let path = rig.dir.path().join("notify");
    let systemd = UnixDatagram::bind(&path).unwrap();
    let mut command = rig.run_command("ingest,session");
    command.env("TREGUA_HANG_AT", "before-commit").env("NOTIFY_SOCKET", &path);
    // systemd gives the pid of the process that it starts, which a shell can tell before `exec`.
    let mut shell = tokio::process::Command::new("sh");
    let tregua = command.as_std();
    shell.args(["-c", r#"WATCHDOG_PID=$$ WATCHDOG_USEC=400000 exec "$@""#, "sh"]);
    shell.arg(tregua.get_program()).args(tregua.get_args()).current_dir(rig.dir.path());
    shell.envs(tregua.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let process = Process::start(shell.kill_on_drop(true)).await;
    let mut heard = [0; 64];
    let size = timeout(PATIENCE, systemd.recv(&mut heard)).await.unwrap().unwrap();
    assert_eq!(heard[..size].trim_ascii(), b"WATCHDOG=1");
    assert_eq!(process.get("/healthz").await.0, 200);

    rig.world.node.open(Trade::default()).unwrap();
    let starved = async {
        loop {
            let is_fed = timeout(Duration::from_secs(2), systemd.recv(&mut heard)).await.is_ok();
            if !is_fed && let (503, body) = process.get("/healthz").await {
                return body;
            }
        }
    };
    assert_eq!(timeout(PATIENCE, starved).await.unwrap(), "session: stuck\n");
    assert_eq!(process.get("/readyz").await.0, 503);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_role_waits_for_its_servers_and_says_for_which() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let (postgres, nats) = tokio::join!(Cable::to(rig.postgres.url()), Cable::to(rig.nats.url()));
    postgres.plug(false);
    nats.plug(false);
    let start = async || {
        let mut command = rig.run_command(&ROLES.join(","));
        command.env("TREGUA_DATABASE_URL", &postgres.url).env("TREGUA_NATS_URL", &nats.url);
        Process::start(&mut command).await
    };
    assert!(start().await.end(nix::sys::signal::Signal::SIGTERM).await.success());

    let process = start().await;
    for (cable, server) in [(&nats, "NATS"), (&postgres, "PostgreSQL")] {
        let cause = format!("cannot connect to {server} at 127.0.0.1:{}", cable.port);
        process.probes_until(|body| body.starts_with("waiting: ") && body.contains(&cause)).await;
        process.logs(&cause).await;
        assert_eq!(process.get("/readyz").await.0, 503);
        assert_eq!(process.get("/healthz").await.0, 200);
        cable.plug(true);
    }
    process.probes(200).await;
    rig.processes.push(process);
    rig.greeted("USD").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn waiting_mends_no_wrong_user_or_heartbeat_url_so_they_end_the_start() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let mut url = url::Url::parse(rig.postgres.url()).unwrap();
    url.set_username("nobody").unwrap();
    let ended = finish(rig.run_command("session").env("TREGUA_DATABASE_URL", url.as_str())).await;
    assert!(ended.code == Some(1) && ended.stderr.contains("nobody"), "{}", ended.stderr);

    let ended = finish(rig.run_command("session").env("TREGUA_HEARTBEAT_URL", "s3cret")).await;
    assert_eq!(ended.code, Some(2), "{}", ended.stderr);
    assert!(ended.stderr.contains("TREGUA_HEARTBEAT_URL") && !ended.stderr.contains("s3cret"));
}
