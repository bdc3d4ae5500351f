//! `tregua doctor`.

use nostr_sdk::prelude::{Keys, ToBech32};
use serde_json::Value;
use tokio::process::Command;
use tregua_model_mock::{KEY, KEY_VARIABLE, Mock, Reply};
use tregua_sim::World;

use crate::import::serbero_db;
use crate::process::{Ended, finish, tregua};
use crate::rig::{Layout, Rig, config};

struct Visit {
    ended: Ended,
    report: Value,
}

impl Visit {
    async fn of(command: &mut Command) -> Visit {
        Visit::with(command, &[]).await
    }

    async fn with(command: &mut Command, flags: &[&str]) -> Visit {
        let ended = finish(command.args(["doctor", "--json"]).args(flags)).await;
        Visit { report: serde_json::from_str(&ended.stdout).expect(&ended.stderr), ended }
    }

    #[track_caller]
    fn says(&self, name: &str, status: &str, text: &str) {
        let found = self.report["checks"].as_array().unwrap().iter().any(|check| {
            (&check["name"], &check["status"]) == (&name.into(), &status.into())
                && check["detail"].as_str().unwrap().contains(text)
        });
        assert!(found, "no {status} {name} with {text:?}: {:#}", self.report["checks"]);
    }
}

#[tokio::test]
async fn a_sound_installation_passes_and_is_left_as_it_was() {
    let rig = Rig::prepare(World::start().await.unwrap(), r#"notify.renotify_after = "90m""#).await;
    drop(serbero_db(&rig, "serbero.db"));
    let published = rig.world.relay.log().len();

    let visit = Visit::of(&mut rig.command()).await;
    visit.says("node", "ok", "Lightning escrow of about 22 h");
    visit.says("registration", "ok", "");
    visit.says("nats", "ok", "with JetStream");
    visit.says("postgresql", "ok", "up to date");
    visit.says("serbero", "ok", "will import 8 of the 8");
    visit.says("roles", "ok", "");
    let npub = rig.world.assistant.public_key().to_bech32().unwrap();
    visit.says("mostrix", "ok", &format!("trusted_dm_senders = [\"{npub}\"]"));
    assert_eq!(visit.ended.code, Some(0));
    assert_eq!(visit.report["settings"]["notify"]["renotify_after"], "1h 30m");

    let nats = url::Url::parse(rig.nats.url()).unwrap();
    for secret in [nats.password().unwrap(), &rig.world.assistant.secret_key().to_secret_hex()] {
        assert!(!visit.ended.stdout.contains(secret));
    }
    let jetstream = async_nats::jetstream::new(rig.nats_client().await);
    assert_eq!(jetstream.query_account().await.unwrap().streams, 0);
    let disputes = sqlx::query("SELECT FROM disputes").fetch_all(&rig.sql).await.unwrap();
    assert_eq!((disputes.len(), rig.world.relay.log().len()), (0, published));

    let beside = config(&rig.world, r#"tregua.data_dir = ".""#);
    std::fs::write(rig.dir.path().join("tregua.toml"), beside).unwrap();
    let joined = Visit::of(&mut tregua(rig.dir.path())).await;
    joined.says("nats", "ok", "the private server runs");
    joined.says("postgresql", "ok", "the private server runs");
}

#[tokio::test]
async fn private_servers_are_tried_without_making_a_data_folder() {
    let (world, dir) = (World::start().await.unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(dir.path().join("tregua.toml"), config(&world, "")).unwrap();
    let key = world.assistant.secret_key().to_secret_hex();
    let ended = finish(tregua(dir.path()).env("TREGUA_PRIVATE_KEY", key).arg("doctor")).await;
    assert_eq!(ended.code, Some(0), "{}", ended.stdout);
    assert_eq!(ended.stdout.matches("a private server can be started").count(), 2);
    assert_eq!(std::fs::read_dir(&dir).unwrap().count(), 1);
}

#[tokio::test]
async fn each_fault_is_named_with_its_fix() {
    let mock = Mock::script([Reply::status(401)]).await.unwrap();
    let rig = Rig::prepare(World::start().await.unwrap(), &mock.judge_table("openai")).await;
    let node = &rig.world.node;
    node.set(|node| (node.registered, node.protocol_version) = (false, 1)).unwrap();
    let newer = "INSERT INTO _sqlx_migrations VALUES (9999, '', now(), true, '', 0)";
    sqlx::query(newer).execute(&rig.sql).await.unwrap();
    std::fs::write(rig.dir.path().join("serbero.db"), "not a database").unwrap();
    let mut nats = url::Url::parse(rig.nats.url()).unwrap();
    nats.set_password(Some("hunter2")).unwrap();

    let visit =
        Visit::of(rig.command().env(KEY_VARIABLE, KEY).env("TREGUA_NATS_URL", nats.as_str())).await;
    let npub = rig.world.assistant.public_key().to_bech32().unwrap();
    visit.says("registration", "failed", &format!("serbero_pubkey = \"{npub}\""));
    visit.says("node", "failed", "Upgrade mostrod");
    visit.says("nats", "failed", "credentials");
    visit.says("postgresql", "failed", "newer Tregua");
    visit.says("model", "failed", "judge.api_key_env");
    visit.says("serbero", "failed", "not a Serbero database");
    assert_eq!((visit.ended.code, &visit.report["ok"]), (Some(1), &false.into()));
    assert!(!visit.ended.stdout.contains("hunter2") && !visit.ended.stdout.contains(KEY));
}

#[tokio::test]
async fn a_wrong_node_key_is_told_from_a_dead_relay() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let (node, other) = (rig.world.node.public_key(), Keys::generate().public_key());
    let mistaken = config(&rig.world, "").replace(&node.to_hex(), &other.to_hex());
    std::fs::write(rig.dir.path().join("tregua.toml"), mistaken).unwrap();
    Visit::of(&mut rig.command()).await.says("node", "failed", "Check `mostro.pubkey`");

    rig.world.relay.go_down().await.unwrap();
    let visit = Visit::of(&mut rig.command()).await;
    visit.says("relay", "failed", "check the URL");
    visit.says("node", "skipped", "no relay answers");
}

#[tokio::test]
async fn a_missing_key_or_a_bad_config_exits_with_2() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let visit = Visit::of(rig.command().env_remove("TREGUA_PRIVATE_KEY")).await;
    visit.says("key", "failed", "TREGUA_PRIVATE_KEY");
    visit.says("node", "ok", "");
    assert_eq!(visit.ended.code, Some(2));

    let misspelt = config(&rig.world, "mediation.max_round = 3");
    std::fs::write(rig.dir.path().join("tregua.toml"), misspelt).unwrap();
    let visit = Visit::of(&mut rig.command()).await;
    visit.says("config", "failed", "max_rounds");
    assert_eq!(visit.ended.code, Some(2));
}

#[tokio::test]
async fn what_run_refuses_doctor_refuses_with_the_same_words_and_code() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let agree = async |settings: &str, variables: &[(&str, &str)], check: &str, words: &str| {
        std::fs::write(rig.dir.path().join("tregua.toml"), config(&rig.world, settings)).unwrap();
        let run = ["run", "--listen", "127.0.0.1:0"];
        let ran = finish(rig.command().envs(variables.to_vec()).args(run)).await;
        assert!(ran.stderr.contains(words), "{}", ran.stderr);
        let visit = Visit::of(rig.command().envs(variables.to_vec())).await;
        visit.says(check, "failed", words);
        assert_eq!(visit.ended.code, ran.code, "{words}");
    };
    agree(r#"mediation.briefs = "drafted""#, &[], "roles", "the judge cannot write").await;
    agree(r#"mediation.questions = "drafted""#, &[], "roles", "the judge cannot write").await;
    agree(r#"evidence.ca_file = "absent.pem""#, &[], "roles", "evidence.ca_file").await;
    agree("", &[("TREGUA_CONSOLE_TOKEN_FILE", "absent")], "roles", "cannot be read").await;
    agree("", &[("TREGUA_LOG_FORMAT", "xml")], "telemetry", "use text or json").await;
    agree("", &[("OTEL_EXPORTER_OTLP_ENDPOINT", "no url")], "telemetry", "not an HTTP URL").await;

    let edit = "UPDATE _sqlx_migrations SET checksum = '' WHERE version = 1";
    sqlx::query(edit).execute(&rig.sql).await.unwrap();
    agree("", &[], "postgresql", "has been modified").await;
}

#[tokio::test]
async fn a_cluster_of_another_version_and_a_taken_address_are_named() {
    let (world, dir) = (World::start().await.unwrap(), tempfile::tempdir().unwrap());
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let listen = format!("tregua.listen = \"{}\"", taken.local_addr().unwrap());
    std::fs::write(dir.path().join("tregua.toml"), config(&world, &listen)).unwrap();
    let cluster = dir.path().join("tregua-data/postgres/data");
    std::fs::create_dir_all(&cluster).unwrap();
    std::fs::write(cluster.join("PG_VERSION"), "9").unwrap();
    let visit = Visit::of(&mut tregua(dir.path())).await;
    visit.says("postgresql", "failed", "made by PostgreSQL 9");
    visit.says("listen", "warning", "is in use");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cashu_node_is_warned_of_by_doctor_and_at_the_start() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    rig.world.node.set(|node| node.cashu = true).unwrap();
    Visit::of(&mut rig.command()).await.says("node", "warning", "refuses every dispute action");
    rig.run(Layout::OneProcess).await;
    rig.processes[0].logs("refuses every dispute action").await;
}

#[tokio::test]
async fn what_an_operators_prompts_and_catalogs_lack_is_named() {
    let (world, dir) = (World::start().await.unwrap(), tempfile::tempdir().unwrap());
    let judge = Mock::script([]).await.unwrap();
    let settings = format!("tregua.prompts_dir = \".\"\n{}", judge.judge_table("openai"));
    let older = include_str!("../../prompts/classify.md").replace("## fraud_signal", "## fraud");
    std::fs::create_dir(dir.path().join("catalogs")).unwrap();
    for (name, text) in [
        ("tregua.toml", config(&world, &settings)),
        (
            "catalogs/es.toml",
            include_str!("../../prompts/catalogs/es.toml")
                .replace("\nreminder =", "\n# reminder ="),
        ),
        ("classify.md", older),
        ("reply-gate.md", "Be brief.\n## decision\n- `reply`: Always.".into()),
    ] {
        std::fs::write(dir.path().join(name), text).unwrap();
    }
    let visit = Visit::of(tregua(dir.path()).env(KEY_VARIABLE, KEY)).await;
    visit.says("prompts", "warning", "reminder");
    visit.says("prompts", "warning", "classify.md lacks `## fraud_signal`");
    visit.says("prompts", "warning", "reply-gate.md lacks the option `no_reply` of `## decision`");
}

#[cfg(not(feature = "containers"))]
#[tokio::test(flavor = "multi_thread")]
async fn each_role_passes_with_only_its_own_secrets_and_nats_rights() {
    use crate::process::Process;
    use crate::rig::ROLES;

    let mock = Mock::script([]).await.unwrap();
    let rig = Rig::prepare(World::start().await.unwrap(), &mock.judge_table("openai")).await;
    let users = include_str!("../../deploy/helm/tregua/files/nats-users.conf")
        .replace("password: $", "password: test # ");
    let address = rig.nats.url().split_once('@').unwrap().1;
    let folder = rig.dir.path().join("nats").canonicalize().unwrap();
    let text = format!("listen: {address:?}\njetstream {{ store_dir: {folder:?} }}\n{users}");
    std::fs::write(folder.join("nats.conf"), text).unwrap();
    let server = nix::unistd::Pid::from_raw(rig.nats.pid().cast_signed());
    nix::sys::signal::kill(server, nix::sys::signal::Signal::SIGHUP).unwrap();
    let url = |user: &str| format!("nats://{user}:test@{address}?role={user}");
    let is_reloaded = async { while tregua_bus::Bus::visit(&url("session")).await.is_err() {} };
    tokio::time::timeout(tregua_sim::PATIENCE, is_reloaded).await.unwrap();

    let in_pod = |role: &str| {
        let mut command = rig.command();
        command.env("TREGUA_NATS_URL", url(role));
        if !["session", "console"].contains(&role) {
            command.env("TREGUA_DATABASE_URL_FILE", "absent").env_remove("TREGUA_DATABASE_URL");
        }
        if !["ingest", "sender"].contains(&role) {
            command.env_remove("TREGUA_PRIVATE_KEY");
        }
        command
    };
    let doctor = async |role, flags: &[&str]| {
        Visit::with(&mut in_pod(role), &[&["--role", role], flags].concat()).await
    };
    let unmade = Visit::with(&mut in_pod("reader"), &[]).await;
    unmade.says("nats", "ok", "with JetStream");
    let keyless = doctor("classifier", &[]).await;
    keyless.says("model", "failed", KEY_VARIABLE);
    keyless.says("roles", "skipped", "");
    doctor("reader", &[]).await.says("queues", "warning", "session");

    rig.edit_config(|_| config(&rig.world, ""));
    let mut running = Vec::new();
    for role in ["session", "sender"] {
        running.push(Process::start(in_pod(role).args(["run", "--role", role])).await);
    }
    let healthy = async {
        for role in ROLES {
            let is_running = ["session", "sender", "console"].contains(&role);
            let visit = doctor(role, if is_running { &["--live"] } else { &[] }).await;
            visit.says("nats", "ok", "with JetStream");
            assert_eq!(visit.ended.code, Some(0), "{role}: {:#}", visit.report["checks"]);
        }
        let log = std::fs::read_dir(&folder).unwrap().flatten().map(|entry| entry.path());
        let log: String = log.filter_map(|path| std::fs::read_to_string(path).ok()).collect();
        assert!(log.contains("Server is ready") && !log.contains("Violation"), "{log}");
    };
    let ((), absent) = tokio::join!(healthy, doctor("writer", &["--live"]));
    absent.says("queues", "failed", "no writer is working");

    let no_inbox = format!("nats://writer:test@{address}");
    let (mut anothers, mut unnamed) = (in_pod("reader"), in_pod("writer"));
    let (anothers, unnamed) = tokio::join!(
        Visit::with(&mut anothers, &["--role", "writer"]),
        Visit::with(unnamed.env("TREGUA_NATS_URL", no_inbox), &["--role", "writer"]),
    );
    anothers.says("queues", "failed", "nats-users.conf");
    unnamed.says("nats", "failed", "?role=");
    assert!(!unnamed.ended.stdout.contains("no JetStream"));
}

#[tokio::test]
async fn a_config_is_checked_alone_with_no_server_and_no_secret() {
    let (world, dir) = (World::start().await.unwrap(), tempfile::tempdir().unwrap());
    world.relay.go_down().await.unwrap();
    let judge = Mock::script([]).await.unwrap().judge_table("openai");
    let secretive = format!(
        r#"tregua.private_key_file = "absent.key"
tregua.prompts_dir = "."
alerts = [{{ kind = "telegram", chat_id = 1 }}, {{ kind = "ntfy", url_env = "ABSENT", token_file = "absent" }}]
{judge}"#
    );
    let check = async |settings: &str| {
        std::fs::write(dir.path().join("tregua.toml"), config(&world, settings)).unwrap();
        finish(tregua(dir.path()).args(["doctor", "--config-only"])).await
    };
    let sound = check(&secretive).await;
    assert_eq!(sound.code, Some(0), "{}{}", sound.stdout, sound.stderr);
    assert_eq!(std::fs::read_dir(&dir).unwrap().count(), 1);

    std::fs::write(dir.path().join("classify.md"), [0xff]).unwrap();
    for (settings, cause) in [
        ("mediation.max_round = 3", "max_rounds"),
        (r#"mediation.briefs = "drafted""#, "the judge cannot write"),
        (r#"evidence.ca_file = "absent.pem""#, "evidence.ca_file"),
        (r#"tregua.prompts_dir = "absent""#, "prompts_dir"),
        (r#"tregua.database_url = "mysql://db""#, "database_url"),
        (&secretive, "classify.md"),
    ] {
        let ended = check(settings).await;
        assert!(ended.code == Some(2) && ended.stderr.contains(cause), "{cause}: {}", ended.stderr);
    }
}

#[cfg(not(feature = "containers"))]
#[tokio::test]
async fn a_running_private_server_that_could_not_start_again_fails() {
    let rig = Rig::prepare(World::start().await.unwrap(), r#"tregua.data_dir = ".""#).await;
    let cluster = rig.dir.path().join("postgres/data");
    let visit = Visit::of(&mut tregua(rig.dir.path())).await;
    visit.says("postgresql", "ok", "the private server runs");
    // As when the system has removed the programs of the version that still runs.
    std::fs::write(cluster.join("PG_VERSION"), "9").unwrap();
    let visit = Visit::of(&mut tregua(rig.dir.path())).await;
    visit.says("postgresql", "failed", "tregua backup");

    // The service's folder is elsewhere, and the operator has left --data-dir out.
    rig.edit_config(|_| config(&rig.world, ""));
    let visit = Visit::of(&mut tregua(rig.dir.path())).await;
    visit.says("postgresql", "ok", "tregua-data holds no database");
}
