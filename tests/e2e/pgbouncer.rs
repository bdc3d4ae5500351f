//! PostgreSQL behind a real PgBouncer.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tregua_sim::{PATIENCE, World};
use url::Url;

use crate::cable::Cable;
use crate::process::{Process, finish};
use crate::rig::{ROLES, Rig};

#[tokio::test(flavor = "multi_thread")]
async fn its_session_mode_works_and_the_other_modes_are_refused_with_the_cause() {
    let Some(program) = installed() else { return };
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let cable = Cable::to(rig.postgres.url()).await;
    for settings in [
        "pool_mode = transaction",
        "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 3",
        "pool_mode = statement",
    ] {
        let bouncer = Bouncer::start(program, &cable, settings).await;
        let ended =
            finish(rig.run_command("session").env("TREGUA_DATABASE_URL", &bouncer.url)).await;
        assert_eq!(ended.code, Some(1), "{}", ended.stderr);
        assert!(ended.stderr.contains("pool_mode = session"), "{}", ended.stderr);
    }

    let bouncer = Bouncer::start(program, &cable, "").await;
    let mut command = rig.run_command(&ROLES.join(","));
    rig.processes.push(Process::start(command.env("TREGUA_DATABASE_URL", &bouncer.url)).await);
    let dispute = rig.greeted("USD").await;
    dispute.buyer.say("I want to talk to a human").unwrap();
    rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
    rig.processes[0].probes(200).await;
    let doctor = finish(rig.command().env("TREGUA_DATABASE_URL", &bouncer.url).arg("doctor")).await;
    assert!(doctor.stdout.contains("the schema is up to date"), "{}", doctor.stdout);
}

fn installed() -> Option<&'static str> {
    let runs = |program: &&str| std::process::Command::new(program).arg("-V").output().is_ok();
    let program = ["pgbouncer", "/usr/sbin/pgbouncer"].into_iter().find(runs);
    if program.is_none() {
        assert!(std::env::var_os("CI").is_none(), "pgbouncer is not installed");
        // Past the harness, which hides what a passing test prints.
        std::io::stderr().write_all(b"SKIPPED: pgbouncer is not installed\n").unwrap();
    }
    program
}

struct Bouncer {
    url: String,
    _child: Child,
    _dir: TempDir,
}

impl Bouncer {
    /// With its default settings, but for where it listens, whom it lets in, and `settings`.
    async fn start(program: &str, server: &Cable, settings: &str) -> Bouncer {
        let dir = tempfile::tempdir().unwrap();
        std::fs::set_permissions(&dir, PermissionsExt::from_mode(0o777)).unwrap();
        let (url, folder) = (Url::parse(&server.url).unwrap(), dir.path().display());
        let password = url.password().map(|it| format!("password={it}")).unwrap_or_default();
        let config = format!(
            "[databases]\n* = host=127.0.0.1 port={} user={} {password}\n\
             [pgbouncer]\nunix_socket_dir = {folder}\nauth_type = any\n{settings}\n",
            server.port,
            url.username()
        );
        let file = dir.path().join("pgbouncer.ini");
        std::fs::write(&file, config).unwrap();
        let mut command = Command::new(program);
        if nix::unistd::geteuid().is_root() {
            command.args(["-u", "nobody"]);
        }
        let mut child =
            command.arg(file).stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        let is_up =
            async { while !log.next_line().await.unwrap().unwrap().contains("process up") {} };
        tokio::time::timeout(PATIENCE, is_up).await.unwrap();
        tokio::spawn(async move { while let Ok(Some(_)) = log.next_line().await {} });
        let url =
            format!("postgres://{}@localhost:6432{}?host={folder}", url.username(), url.path());
        Bouncer { url, _child: child, _dir: dir }
    }
}
