//! The last release's binary, replaced by this one amid live disputes. `make test-upgrade` runs
//! these tests, and names that binary in `TREGUA_RELEASE_BIN`.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::Signal;
use tempfile::TempDir;
use tokio::process::Command;
use tregua_servers::{Nats, Postgres, running_urls};
use tregua_sim::World;

use super::scene::Scene;
use crate::process::{Process, finish};
use crate::rig::{ROLES_OF_0_1_0, config};

const WORKERS: &str = "ingest,classifier,reply-gate,writer,sender,console";

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it needs the release's binary"]
async fn this_build_carries_on_in_the_folder_of_a_killed_release() {
    let site = Site::new().await;
    let mut old = site.run(Build::Release, &ROLES_OF_0_1_0.join(",")).await;
    let scene = Scene::set(&site.world, &site.database()).await;
    old.end(Signal::SIGKILL).await;

    let scene = scene.move_on();
    let mut new = site.run(Build::This, &ROLES_OF_0_1_0.join(",")).await;
    scene.finish(&site.database()).await;
    assert!(new.end(Signal::SIGTERM).await.success());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it needs the release's binary"]
async fn session_can_be_upgraded_first() {
    mix("session", [false, true]).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it needs the release's binary"]
async fn session_can_be_upgraded_last() {
    mix(WORKERS, [true, false]).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it needs the release's binary"]
async fn old_and_new_replicas_of_every_role_work_side_by_side() {
    mix(&ROLES_OF_0_1_0.join(","), [true, true]).await;
}

/// Migrates under the running release, as Helm does, and starts this build's `roles`. `stay` says
/// whether the release's session, and its other roles, go on running. The mix then has to finish
/// the release's disputes, and to mediate new ones from their start.
async fn mix(roles: &str, stay: [bool; 2]) {
    let site = Site::new().await;
    let data = site.data_dir();
    let _servers = tokio::try_join!(Nats::start(&data), Postgres::start(&data)).unwrap();
    let mut old =
        [site.run(Build::Release, "session").await, site.run(Build::Release, WORKERS).await];
    let scene = Scene::set(&site.world, &site.database()).await;

    let migrated = finish(site.command(Build::This).arg("migrate")).await;
    assert_eq!(migrated.code, Some(0), "{}", migrated.stderr);
    // A process with every role wants the data folder to itself, unless it is given its servers.
    let mut command = site.command(Build::This);
    command.env("TREGUA_NATS_URL", running_urls(&data).unwrap().nats.unwrap());
    command.env("TREGUA_DATABASE_URL", site.database());
    let _new = Process::start(command.args(["run", "--role", roles])).await;
    let scene = scene.move_on();
    for (process, _) in old.iter_mut().zip(stay).filter(|(_, stays)| !stays) {
        assert!(process.end(Signal::SIGTERM).await.success());
    }
    scene.finish(&site.database()).await;
    Scene::set(&site.world, &site.database()).await.move_on().finish(&site.database()).await;
}

#[derive(Clone, Copy)]
enum Build {
    Release,
    This,
}

/// A folder with a config that the release accepts.
struct Site {
    world: World,
    dir: TempDir,
}

impl Site {
    async fn new() -> Site {
        let (world, dir) = (World::start().await.unwrap(), tempfile::tempdir().unwrap());
        // The release takes at once, which would beat a queued notice to the traders' apps.
        world.node.set_notice_interval(Duration::ZERO);
        let config = config(&world, r#"tregua.data_dir = "data""#);
        let known = config.lines().filter(|line| !line.contains("take_delay"));
        std::fs::write(dir.path().join("tregua.toml"), Vec::from_iter(known).join("\n")).unwrap();
        Site { world, dir }
    }

    fn data_dir(&self) -> PathBuf {
        self.dir.path().join("data")
    }

    fn database(&self) -> String {
        running_urls(self.data_dir()).unwrap().postgres.unwrap()
    }

    fn command(&self, build: Build) -> Command {
        let program = match build {
            Build::Release => std::env::var("TREGUA_RELEASE_BIN").expect("run `make test-upgrade`"),
            Build::This => env!("CARGO_BIN_EXE_tregua").into(),
        };
        let mut command = tregua_faults::without_settings(program.as_ref());
        command.current_dir(self.dir.path()).stdin(Stdio::null()).kill_on_drop(true);
        command.env("TREGUA_PRIVATE_KEY", self.world.assistant.secret_key().to_secret_hex());
        command
    }

    async fn run(&self, build: Build, roles: &str) -> Process {
        Process::start(self.command(build).args(["run", "--role", roles])).await
    }
}
