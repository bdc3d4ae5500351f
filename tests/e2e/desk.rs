//! The solvers' commands, the digest, and changing solvers with no restart.

use std::time::Duration;

use mostro_core::prelude::{Action, Message, Payload, WrapOptions, wrap_message_nip44};
use nix::sys::signal::Signal;
use nostr_sdk::prelude::{FinalizeEvent, Timestamp, UnsignedEvent};
use tregua_sim::{Dm, PATIENCE, Solver, Trade, World};

use crate::process::{Process, tregua};
use crate::rig::{Layout, Rig, config};

fn another_solver(world: &World) -> Solver {
    Solver::new(world.assistant.public_key(), std::slice::from_ref(&world.relay))
}

/// `config`, with one more solver.
fn with_solver(config: &str, solver: &Solver, keys: &str) -> String {
    let entry = format!(r#"solvers = [{{ pubkey = "{}", {keys} }}, "#, solver.public_key());
    config.replace("solvers = [", &entry)
}

/// Sends `text`, and returns the next message whose subject starts with `subject`.
async fn ask(solver: &Solver, text: &str, subject: &str) -> Dm {
    let earlier: Vec<_> = solver.all().iter().map(|dm| dm.id).collect();
    solver.send(text).unwrap();
    let is_answer = |dm: &Dm| dm.subject.starts_with(subject) && !earlier.contains(&dm.id);
    solver.wait_until(text, PATIENCE, is_answer).await.unwrap()
}

fn count(solver: &Solver, subject: &str) -> usize {
    solver.all().iter().filter(|dm| dm.subject.starts_with(subject)).count()
}

fn send_dated(world: &World, text: &str, ago: Duration) {
    let (keys, text) = (world.solver.keys(), Some(Payload::TextMessage(text.into())));
    let message = Message::new_dm(None, None, Action::SendDm, text);
    let to = world.assistant.public_key();
    let now = wrap_message_nip44(&message, keys, keys, to, WrapOptions::default()).unwrap();
    let then =
        UnsignedEvent::new(now.pubkey, Timestamp::now() - ago, now.kind, now.tags, now.content);
    world.relay.publish(then.finalize(keys).unwrap()).unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn each_command_of_a_solver_is_answered_once_and_in_their_language() {
    let settings = r#"console.url = "https://tregua.example.org""#;
    let mut rig = Rig::prepare(World::start().await.unwrap(), settings).await;
    let world = rig.world.clone();
    let (solver, spanish, reader) = (&world.solver, another_solver(&world), another_solver(&world));
    rig.edit_config(|it| with_solver(&it, &spanish, r#"permission = "write", language = "es""#));
    rig.edit_config(|it| with_solver(&it, &reader, r#"permission = "read", language = "pt""#));
    // One is stale, and the other is older than the database.
    send_dated(&world, "login", Duration::from_hours(3));
    send_dated(&world, "login", Duration::from_mins(4));
    let stranger = another_solver(&world);
    rig.run(Layout::OneProcess).await;
    stranger.send("help").unwrap();
    world.observer.send("help").unwrap();

    let help = ask(&spanish, "¿AYUDA?", "help").await;
    assert!(help.text.starts_with(&format!("Dispute {} · help\nPuedes", uuid::Uuid::nil())));

    let funded = |hours| Trade { funded_ago: Duration::from_hours(hours), ..Trade::default() };
    let [urgent, later] = [9, 1].map(|hours| world.node.open(funded(hours)).unwrap());
    for dispute in [&urgent, &later] {
        dispute.buyer.next().await.unwrap();
        dispute.buyer.say("I want to talk to a human").unwrap();
        spanish.wait_for(dispute.id, "handed off").await.unwrap();
    }
    let queue = ask(&reader, "/Fila", "queue (2 waiting)").await;
    let place = |id: uuid::Uuid| queue.body.find(&id.to_string()).unwrap();
    assert!(place(urgent.id) < place(later.id) && queue.dispute == Some(urgent.id), "{queue:?}");
    assert!(ask(&reader, "entrar", "no login").await.body.contains("apenas avisos"));
    assert!(ask(solver, "brief zzz", "no brief").await.body.contains("starts with “zzz”"));

    // `wrong` then means that brief, although the other dispute's came later.
    let start = &urgent.id.to_string()[..8].to_uppercase();
    let brief = ask(&spanish, &format!("resumen {start}"), "brief").await;
    assert!(brief.dispute == Some(urgent.id) && brief.body.contains("talk to a human"));
    let filed = ask(&spanish, "incorrecto pago del comprador", "feedback recorded").await;
    assert_eq!(filed.dispute, Some(urgent.id));

    let login = ask(&spanish, "Entrar.", "login").await;
    let link = login.body.lines().last().unwrap();
    let token = link.strip_prefix("https://tregua.example.org/login/").unwrap();
    let owner = rig.store.views().link_owner(token).await.unwrap();
    assert_eq!(owner, Some(tregua_mostro::pub_key(spanish.public_key())));
    assert!(!rig.tables().await.contains(token) && !rig.processes[0].log().contains(token));

    // The restart reads every command again, and then the one that was sent meanwhile.
    rig.stop().await;
    solver.send("queue").unwrap();
    rig.run(Layout::OneProcess).await;
    solver.wait_for(urgent.id, "queue").await.unwrap();
    ask(solver, "help", "help").await;
    rig.stop().await;
    assert_eq!(["help", "brief", "login"].map(|subject| count(&spanish, subject)), [1, 1, 1]);
    assert_eq!((count(&reader, "queue"), count(solver, "login")), (1, 0));
    assert_eq!((stranger.all().len(), count(&world.observer, "help")), (0, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn sighup_changes_the_solvers_and_the_timings_of_a_waiting_case() {
    let (dir, world) = (tempfile::tempdir().unwrap(), World::start().await.unwrap());
    let write = |text: &str| std::fs::write(dir.path().join("tregua.toml"), text).unwrap();
    write(&config(&world, ""));
    let key = world.assistant.secret_key().to_secret_hex();
    // With private servers, which must outlive each signal.
    let mut process =
        Process::start(tregua(dir.path()).env("TREGUA_PRIVATE_KEY", key).arg("run")).await;
    let (old, new) = (&world.solver, another_solver(&world));
    let dispute = world.node.open(Trade::default()).unwrap();
    old.wait_for(dispute.id, "mediating").await.unwrap();

    write(&config(&world, r#"notify.renotify_after = "soon""#));
    process.signal(Signal::SIGHUP);
    let log = process.logs("refused the new config").await;
    assert!(log.contains("`notify.renotify_after` is not a duration"), "{log}");
    assert!(ask(old, "login", "no login").await.body.contains("`console.url`"));

    let settings = "mediation.response_timeout = \"200ms\"\nnotify.renotify_after = \"200ms\"\n\
                    tregua.concurrency = 2";
    let entry = |solver: &Solver| format!(r#"pubkey = "{}""#, solver.public_key());
    write(&config(&world, settings).replace(&entry(old), &(entry(&new) + r#", digest = "1h""#)));
    process.signal(Signal::SIGHUP);
    let log = process.logs("reloaded the config").await;
    assert!(log.contains("`tregua.concurrency` has changed, and needs a restart"), "{log}");

    new.wait_for(dispute.id, "handed off: unresponsive").await.unwrap();
    let digest = new.wait_for(dispute.id, "handed off: unresponsive (waiting").await.unwrap();
    assert!(digest.body.starts_with("Waiting for a person: 1."), "{digest:?}");
    old.send("help").unwrap();
    ask(&new, "help", "help").await;
    assert!(process.end(Signal::SIGTERM).await.success());
    assert_eq!(count(&new, "handed off: unresponsive (waiting"), 1);
    assert_eq!((count(old, "handed off"), count(old, "help")), (0, 0));
}

#[cfg(not(feature = "containers"))]
#[tokio::test(flavor = "multi_thread")]
async fn commands_need_the_shipped_nats_users_and_disputes_do_not() {
    const USERS: &str = include_str!("../../deploy/helm/tregua/files/nats-users.conf");
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let address = rig.nats.url().split_once('@').unwrap().1.to_owned();
    let run_under = async |rig: &mut Rig, users: String| {
        let users = users.replace("password: $", "password: test # ");
        let folder = rig.dir.path().join("nats").canonicalize().unwrap();
        let text = format!("listen: {address:?}\njetstream {{ store_dir: {folder:?} }}\n{users}");
        std::fs::write(folder.join("nats.conf"), text).unwrap();
        let server = nix::unistd::Pid::from_raw(rig.nats.pid().cast_signed());
        nix::sys::signal::kill(server, Signal::SIGHUP).unwrap();
        let url = |role| format!("nats://{role}:test@{address}?role={role}");
        let is_reloaded = async { while tregua_bus::Bus::visit(&url("session")).await.is_err() {} };
        tokio::time::timeout(PATIENCE, is_reloaded).await.unwrap();
        for role in ["session", "ingest", "sender"] {
            let mut command = rig.run_command(role);
            rig.processes.push(Process::start(command.env("TREGUA_NATS_URL", url(role))).await);
        }
    };

    let older = USERS.replace("ask.command", "ask.other").replace("ask.answer", "ask.another");
    run_under(&mut rig, older).await;
    rig.world.solver.send("help").unwrap();
    let dispute = rig.greeted("USD").await;
    rig.processes[1].logs("Permissions Violation").await;
    rig.stop().await;
    assert_eq!(count(&rig.world.solver, "help"), 0);

    run_under(&mut rig, USERS.into()).await;
    rig.world.solver.wait_for(dispute.id, "help").await.unwrap();
}
