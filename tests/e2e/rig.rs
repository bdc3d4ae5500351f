//! A whole installation in a temporary folder.
//!
//! Its NATS and PostgreSQL are private servers, or containers with `TREGUA_TEST_SERVERS=containers`.

#[cfg(feature = "containers")]
#[path = "../deploy/containers.rs"]
pub(crate) mod containers;

use std::time::Duration;

use nix::sys::signal::Signal;
use sqlx::PgPool;
use sqlx::postgres::PgListener;
use tempfile::TempDir;
use tokio::process::Command;
use tregua_bus::Bus;
use tregua_domain::{Case, DisputeId, Party, SessionState};
#[cfg(not(feature = "containers"))]
pub(crate) use tregua_servers::{Nats, Postgres};
use tregua_sim::{Dispute, NOTICE_INTERVAL, PATIENCE, Trade, World};
use tregua_store::Store;
use uuid::Uuid;

#[cfg(feature = "containers")]
pub(crate) use self::containers::{Nats, Postgres};
use crate::process::{Process, tregua};

pub(crate) const ROLES: [&str; 8] =
    ["ingest", "session", "classifier", "reply-gate", "writer", "reader", "sender", "console"];

/// They are still a whole installation, in which no file is read.
pub(crate) const ROLES_OF_0_1_0: [&str; 7] =
    ["ingest", "session", "classifier", "reply-gate", "writer", "sender", "console"];

#[derive(Clone, Copy)]
pub(crate) enum Layout {
    OneProcess,
    /// Each role in a process of its own, with only its own secrets.
    Separate,
}

pub(crate) struct Rig {
    pub(crate) processes: Vec<Process>,
    pub(crate) world: World,
    pub(crate) store: Store,
    pub(crate) sql: PgPool,
    pub(crate) nats: Nats,
    pub(crate) postgres: Postgres,
    pub(crate) dir: TempDir,
}

impl Rig {
    /// A running installation, as [`Rig::prepare`] sets it up.
    pub(crate) async fn start(layout: Layout) -> Rig {
        let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
        rig.run(layout).await;
        rig
    }

    /// Servers and a config, and no Tregua yet. `settings` is TOML with dotted keys.
    ///
    /// To be quick, the quiet period is short, the take does not wait and the node queues no notice.
    pub(crate) async fn prepare(world: World, settings: &str) -> Rig {
        assert!(cfg!(feature = "containers") || !wants_containers(), "add --features containers");
        world.node.set_notice_interval(Duration::ZERO);
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("tregua.toml"), config(&world, settings)).unwrap();
        let (nats, postgres) =
            tokio::try_join!(Nats::start(dir.path()), Postgres::start(dir.path())).unwrap();
        let store = Store::connect(postgres.url(), 2).await.unwrap();
        store.migrate().await.unwrap();
        let sql = PgPool::connect(postgres.url()).await.unwrap();
        // So that a test can wait for a commit, and need not poll.
        sqlx::raw_sql(
            "CREATE FUNCTION tell_test() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NOTIFY committed; RETURN NULL; END $$;
             CREATE TRIGGER tell_test AFTER INSERT OR UPDATE ON disputes FOR EACH ROW EXECUTE FUNCTION tell_test();
             CREATE TRIGGER tell_test AFTER INSERT ON dead_letters FOR EACH ROW EXECUTE FUNCTION tell_test()",
        )
        .execute(&sql)
        .await
        .unwrap();
        Rig { processes: Vec::new(), world, store, sql, nats, postgres, dir }
    }

    /// As [`Rig::prepare`], with every default setting and a node that queues its notices.
    pub(crate) async fn prepare_with_defaults(world: World) -> Rig {
        let rig = Rig::prepare(world, "").await;
        rig.world.node.set_notice_interval(NOTICE_INTERVAL);
        rig.edit_config(|_| least_config(&rig.world, "mediation.enabled = true"));
        rig
    }

    pub(crate) fn edit_config(&self, edit: impl FnOnce(String) -> String) {
        let path = self.dir.path().join("tregua.toml");
        std::fs::write(&path, edit(std::fs::read_to_string(&path).unwrap())).unwrap();
    }

    /// Ends every process, and leaves the servers running.
    pub(crate) async fn stop(&mut self) {
        for mut process in self.processes.drain(..) {
            assert!(process.end(Signal::SIGTERM).await.success());
        }
    }

    pub(crate) async fn run(&mut self, layout: Layout) {
        match layout {
            Layout::OneProcess => self.run_roles(&ROLES.join(",")).await,
            Layout::Separate => {
                for role in ROLES {
                    self.run_roles(role).await;
                }
            }
        }
    }

    pub(crate) async fn run_roles(&mut self, roles: &str) {
        self.processes.push(Process::start(&mut self.run_command(roles)).await);
    }

    /// `tregua run` for `roles`, with the secrets that they hold and no other.
    pub(crate) fn run_command(&self, roles: &str) -> Command {
        let mut command = self.command();
        if !roles.contains("session") && !roles.contains("console") {
            command.env_remove("TREGUA_DATABASE_URL");
        }
        if !roles.contains("ingest") && !roles.contains("sender") {
            command.env_remove("TREGUA_PRIVATE_KEY");
        }
        command.args(["run", "--role", roles]);
        command
    }

    /// The binary, with this installation's config and all its secrets.
    pub(crate) fn command(&self) -> Command {
        let mut command = tregua(self.dir.path());
        command
            .env("TREGUA_NATS_URL", self.nats.url())
            .env("TREGUA_DATABASE_URL", self.postgres.url());
        command.env("TREGUA_PRIVATE_KEY", self.world.assistant.secret_key().to_secret_hex());
        command.env("TREGUA_LOG", "debug");
        command
    }

    /// A client that makes no streams.
    pub(crate) async fn nats_client(&self) -> async_nats::Client {
        Bus::visit(self.nats.url()).await.unwrap().0
    }

    /// Every row of every table.
    pub(crate) async fn tables(&self) -> String {
        let dump = sqlx::query_scalar("SELECT schema_to_xml('public', false, false, '')::text");
        dump.fetch_one(&self.sql).await.unwrap()
    }

    /// Opens a dispute in `currency`, and returns once both parties have read their greeting.
    pub(crate) async fn greeted(&self, currency: &str) -> Dispute {
        let dispute =
            self.world.node.open(Trade { fiat_code: currency.into(), ..Trade::default() }).unwrap();
        tokio::try_join!(dispute.buyer.next(), dispute.seller.next()).unwrap();
        dispute
    }

    /// Waits until `look` finds something, looking again after each commit.
    pub(crate) async fn after_a_commit<T>(&self, look: impl AsyncFn() -> Option<T>) -> Option<T> {
        let mut commits = PgListener::connect_with(&self.sql).await.unwrap();
        commits.listen("committed").await.unwrap();
        let looking = async {
            loop {
                if let Some(found) = look().await {
                    return found;
                }
                commits.recv().await.unwrap();
            }
        };
        tokio::time::timeout(PATIENCE, looking).await.ok()
    }

    /// Waits until `count` messages from `party` are stored, whether or not they have been read.
    pub(crate) async fn has_from(&self, dispute: Uuid, party: Party, count: usize) {
        let stored = self.after_a_commit(async || {
            let case = self.store.load(DisputeId(dispute)).await.unwrap().case;
            (case.written_by(party).count() >= count).then_some(())
        });
        assert!(stored.await.is_some(), "the {party}'s message number {count} was never stored");
    }

    /// Waits until the stored case is as `wanted`, with every message delivered and every turn
    /// read. Whatever has not been sent by then is not coming.
    pub(crate) async fn at_rest(&self, dispute: Uuid, wanted: impl Fn(&Case) -> bool) -> Case {
        let load = async || self.store.load(DisputeId(dispute)).await.unwrap().case;
        let is_idle = |case: &Case| {
            let unread = Party::BOTH.iter().any(|&party| case.unread(party).next().is_some());
            case.is_known()
                && case.deliveries.is_empty()
                && !(unread && case.live_session().is_some())
        };
        match self
            .after_a_commit(async || {
                Some(load().await).filter(|case| is_idle(case) && wanted(case))
            })
            .await
        {
            Some(case) => case,
            None => panic!("the case never came to rest as wanted: {:#?}", load().await),
        }
    }

    pub(crate) async fn rests_in(&self, dispute: Uuid, state: SessionState) -> Case {
        self.at_rest(dispute, |case| {
            case.session.as_ref().is_some_and(|session| session.state == state)
        })
        .await
    }

    /// The subjects that the solver has had, in order, without any count in brackets.
    pub(crate) fn subjects(&self, dispute: Uuid) -> Vec<String> {
        let received = self.world.solver.received(dispute);
        received
            .iter()
            .map(|message| message.subject.split(" (").next().unwrap().to_owned())
            .collect()
    }

    /// The kinds of the dispute's audit entries, in order.
    pub(crate) async fn audit(&self, dispute: Uuid) -> Vec<String> {
        let kinds = sqlx::query_scalar(
            "SELECT entry ->> 'kind' FROM audit WHERE dispute_id = $1 ORDER BY version, position",
        );
        kinds.bind(dispute).fetch_all(&self.sql).await.unwrap()
    }
}

fn wants_containers() -> bool {
    match std::env::var("TREGUA_TEST_SERVERS").as_deref() {
        Ok("containers") => true,
        Ok("private") | Err(_) => false,
        Ok(other) => panic!("TREGUA_TEST_SERVERS is {other:?}; set it to containers or private"),
    }
}

pub(crate) fn config(world: &World, settings: &str) -> String {
    let usual = [
        ("mediation.enabled", "true"),
        ("mediation.quiet_period", r#""200ms""#),
        ("mediation.take_delay", r#""0s""#),
    ];
    let unset = usual.into_iter().filter(|(key, _)| !settings.contains(key));
    let usual: String = unset.map(|(key, value)| format!("{key} = {value}\n")).collect();
    least_config(world, &format!("{usual}{settings}"))
}

fn least_config(world: &World, settings: &str) -> String {
    format!(
        r#"mostro.pubkey = "{node}"
mostro.relays = ["{relay}"]
solvers = [{{ pubkey = "{solver}", permission = "write" }}]
observers = [{{ pubkey = "{observer}" }}]
{settings}
"#,
        node = world.node.public_key(),
        relay = world.relay.url(),
        solver = world.solver.public_key(),
        observer = world.observer.public_key(),
    )
}
