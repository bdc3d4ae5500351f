//! The real Serbero, in a folder with its config and its database.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rusqlite::{Connection, OpenFlags};
use tokio::process::{Child, Command};
use tregua_model_mock::{KEY, KEY_VARIABLE, Mock};
use tregua_sim::{Dispute, PATIENCE, World};

pub(crate) struct Serbero {
    child: Child,
    dir: PathBuf,
}

/// The two variables that the config names.
pub(crate) fn secrets(world: &World) -> [(&'static str, String); 2] {
    [("ASSISTANT_KEY", world.assistant.secret_key().to_secret_hex()), (KEY_VARIABLE, KEY.into())]
}

impl Serbero {
    pub(crate) fn start(dir: &Path, world: &World, judge: &Mock) -> Serbero {
        let program = std::env::var_os("SERBERO_BIN").expect("run scripts/test-serbero.sh");
        std::fs::write(dir.join("config.toml"), config(world, judge)).unwrap();
        let log = File::create(dir.join("serbero.log")).unwrap();
        let mut command = Command::new(program);
        command.current_dir(dir).env_clear().envs(secrets(world)).kill_on_drop(true);
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        Serbero { child, dir: dir.into() }
    }

    /// Waits for a row of `events` whose kind or payload has `text`.
    pub(crate) async fn records(&self, dispute: &Dispute, text: &str) {
        let query =
            "SELECT 1 FROM events WHERE dispute_id = ?1 AND instr(kind || payload_json, ?2)";
        self.stores(query, dispute, text).await;
    }

    /// Waits until `template` has gone to `count` parties.
    pub(crate) async fn sends(&self, dispute: &Dispute, template: &str, count: usize) {
        let query = format!(
            "SELECT count(*) FROM messages JOIN sessions USING (session_id)
             WHERE dispute_id = ?1 AND template_id = ?2 HAVING count(*) = {count}"
        );
        self.stores(&query, dispute, template).await;
    }

    pub(crate) async fn stop(mut self) {
        kill(Pid::from_raw(self.child.id().unwrap().cast_signed()), Signal::SIGTERM).unwrap();
        tokio::time::timeout(PATIENCE, self.child.wait()).await.unwrap().unwrap();
        if let Ok(fixture) = std::env::var("SERBERO_FIXTURE") {
            self.database().unwrap().execute("VACUUM INTO ?1", [fixture]).unwrap();
        }
    }

    /// SQLite tells no other process of a commit, so this polls.
    async fn stores(&self, query: &str, dispute: &Dispute, text: &str) {
        let is_there = || self.database()?.prepare(query)?.exists([&dispute.id.to_string(), text]);
        let mut period = tokio::time::interval(Duration::from_millis(50));
        let polling = async {
            while is_there() != Ok(true) {
                period.tick().await;
            }
        };
        let stored = tokio::time::timeout(PATIENCE, polling).await;
        let log = || std::fs::read_to_string(self.dir.join("serbero.log")).unwrap();
        assert!(stored.is_ok(), "Serbero never stored {text:?} for {}:\n{}", dispute.id, log());
    }

    fn database(&self) -> rusqlite::Result<Connection> {
        Connection::open_with_flags(self.dir.join("state.db"), OpenFlags::SQLITE_OPEN_READ_ONLY)
    }
}

fn config(world: &World, judge: &Mock) -> String {
    format!(
        r#"[serbero]
private_key_env = "ASSISTANT_KEY"
db_path = "state.db"

[mostro]
pubkey = "{node}"
relays = ["{relay}"]

[[solvers]]
pubkey = "{solver}"
permission = "write"

[[observers]]
pubkey = "{observer}"

[mediation]
enabled = true
quiet_period = "1s"

{judge}
[judge.thresholds."typesafe/mock"]
guide = 0.9
fact = 0.8
human_request = 0.8
fraud = 0.6
conflict = 0.75
outside_scope = 0.8
validated_languages = ["en"]
"#,
        node = world.node.public_key(),
        relay = world.relay.url(),
        solver = world.solver.public_key(),
        observer = world.observer.public_key(),
        judge = judge.judge_table("typesafe"),
    )
}
