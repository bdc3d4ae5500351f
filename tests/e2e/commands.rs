//! The command line, as a new user meets it.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use nix::sys::signal::Signal;
use nostr_sdk::prelude::Keys;
use tregua_sim::{Permission, Trade, World};

use crate::process::{Process, finish, tregua};
use crate::rig::{Layout, Rig, config};

#[tokio::test(flavor = "multi_thread")]
async fn demo_shows_its_three_endings_and_catches_a_wrong_amount() {
    let dir = tempfile::tempdir().unwrap();
    let demo = finish(tregua(dir.path()).arg("demo")).await;
    assert_eq!((demo.code, demo.stderr.as_str()), (Some(0), ""), "{}", demo.stdout);
    let mut rest = demo.stdout.as_str();
    for shown in [
        "guidance sent: payment_arrived",
        "resolved: released",
        "handed off: conflicting_claims",
        "não caiu nada”",
        "4. All of it is in my account",
        "I am waiting for your answer",
        "handed off: human_requested",
        "in my inbox”",
        "handed off: conflicting_claims",
        // Only the reading of the picture gives the amount in this form.
        "180000.00",
    ] {
        rest = rest
            .split_once(shown)
            .unwrap_or_else(|| panic!("no {shown:?} in its place:\n{}", demo.stdout))
            .1;
    }
    assert_eq!(dir.path().read_dir().unwrap().count(), 0, "the demo leaves nothing behind");
}

#[tokio::test(flavor = "multi_thread")]
async fn demo_lets_the_user_play_a_side() {
    let dir = tempfile::tempdir().unwrap();
    let mut command = tregua(dir.path());
    let mut demo = command
        .args(["demo", "--play", "seller"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut keyboard, screen) = (demo.stdin.take().unwrap(), demo.stdout.take().unwrap());
    let mut screen = tokio::io::AsyncBufReadExt::lines(tokio::io::BufReader::new(screen));
    let exchange = [
        ("Tregua → seller", "ya me llegó completo\n"),
        ("Para confirmar", "sí\n"),
        ("guidance sent", "/release\n"),
        ("resolved: released", ""),
    ];
    for (shown, typed) in exchange {
        while !screen
            .next_line()
            .await
            .unwrap()
            .unwrap_or_else(|| panic!("it never showed {shown:?}"))
            .contains(shown)
        {}
        tokio::io::AsyncWriteExt::write_all(&mut keyboard, typed.as_bytes()).await.unwrap();
    }
    assert!(demo.wait().await.unwrap().success());
}

#[tokio::test(flavor = "multi_thread")]
async fn demo_keeps_off_a_running_installation() {
    let rig = Rig::start(Layout::OneProcess).await;
    rig.greeted("USD").await;
    let demo = finish(rig.command().arg("demo")).await;
    assert_eq!(demo.code, Some(2));
    assert!(demo.stderr.contains("Unset TREGUA_NATS_URL"), "{}", demo.stderr);
}

#[tokio::test(flavor = "multi_thread")]
async fn init_then_run_serves_a_node_with_private_servers_and_survives_kill_9() {
    let (dir, world) = (tempfile::tempdir().unwrap(), World::start().await.unwrap());
    let flags = format!(
        "init --json --node {} --relay {} --solver {}",
        world.node.public_key(),
        world.relay.url(),
        world.solver.public_key()
    );
    let written: serde_json::Value =
        serde_json::from_str(&finish(tregua(dir.path()).args(flags.split(' '))).await.stdout)
            .unwrap();
    assert_eq!(
        dir.path().join("tregua.key").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    let key = written["pubkey"].as_str().unwrap().parse().unwrap();
    world.node.add_solver(key, Permission::Read);

    let mut first = Process::start(tregua(dir.path()).arg("run")).await;
    first.probes(200).await;
    assert_eq!(first.get("/healthz").await, (200, "ok\n".into()));
    let doctor = finish(tregua(dir.path()).args(["doctor", "--listen", first.address()])).await;
    assert!(doctor.stdout.contains("Tregua is running on"), "{}", doctor.stdout);
    let second = finish(tregua(dir.path()).arg("run")).await;
    assert!(
        second.code == Some(1) && second.stderr.contains("another Tregua is using"),
        "{}",
        second.stderr
    );
    first.end(Signal::SIGKILL).await;

    let mut again = Process::start(tregua(dir.path()).arg("run")).await;
    let dispute = world.node.open(Trade::default()).unwrap();
    let in_progress = |event: &nostr_sdk::prelude::Event| {
        event.tags.iter().any(|tag| tag.as_slice() == ["s", "in-progress"])
            && event.kind.as_u16() == 38386
    };
    let taken = world.relay.wait_for("the take", in_progress).await;
    assert!(again.end(Signal::SIGTERM).await.success());
    assert_eq!((taken.is_ok(), dispute.holder()), (true, Some(key)));
    let left = tregua_servers::running_urls(dir.path().join("tregua-data")).unwrap();
    assert_eq!((left.nats, left.postgres), (None, None));
}

#[tokio::test]
async fn init_copies_the_key_that_it_is_given_and_replaces_no_other() {
    let (dir, keys) = (tempfile::tempdir().unwrap(), Keys::generate());
    let secret = keys.secret_key().to_secret_hex();
    std::fs::write(dir.path().join("mine"), format!("{secret}\r\n")).unwrap();
    std::fs::write(dir.path().join("other"), Keys::generate().secret_key().to_secret_hex())
        .unwrap();
    let init = async |file: &str| {
        let _ = std::fs::remove_file(dir.path().join("tregua.toml"));
        finish(tregua(dir.path()).args(["init", "--key-file", file])).await
    };
    let stored = || std::fs::read_to_string(dir.path().join("tregua.key")).unwrap();

    assert!(init("mine").await.stdout.contains("copied your key"));
    for (wrong, advice) in [("other", "holds another key"), (&secret, "names no file")] {
        let ended = init(wrong).await;
        assert!(ended.code == Some(2) && ended.stderr.contains(advice), "{}", ended.stderr);
        assert!(!ended.stderr.contains(&secret));
    }
    assert_eq!(Keys::parse(stored().trim()).unwrap(), keys);
}

#[tokio::test(flavor = "multi_thread")]
async fn wrong_usage_exits_2_and_names_the_fix() {
    let (dir, world) = (tempfile::tempdir().unwrap(), World::start().await.unwrap());
    let refused = async |arguments: &str, advice: &str| {
        let ended = finish(tregua(dir.path()).args(arguments.split(' '))).await;
        assert!(
            ended.code == Some(2) && ended.stderr.contains(advice),
            "{arguments}: {:?} {}",
            ended.code,
            ended.stderr
        );
    };
    refused("run", "tregua init").await;
    refused("run --role judge", "reply-gate").await;
    let printed = finish(tregua(dir.path()).arg("init")).await.stdout;
    let npub = printed.lines().find_map(|line| line.strip_prefix("serbero_pubkey = ")).unwrap();
    assert!(npub.starts_with("\"npub1"));
    assert!(printed.contains(&format!("\ntrusted_dm_senders = [{npub}]\n")), "{printed}");
    refused("init", "left as it is").await;
    refused("run", "mostro.pubkey").await;
    std::fs::write(dir.path().join("other.toml"), config(&world, "")).unwrap();
    refused("run --config other.toml", "TREGUA_PRIVATE_KEY").await;
    assert!(
        !dir.path().join("tregua-data").exists(),
        "no server starts before the config is whole"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_by_notice_is_logged_in_the_relays_words_and_the_parties_are_heard() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    rig.world.relay.refuse_with(tregua_sim::Refusal::Notice);
    rig.world.relay.set(|relay| relay.max_subscriptions = Some(5));
    rig.run(Layout::OneProcess).await;
    let mut disputes = Vec::new();
    for _ in 0..4 {
        disputes.push(rig.greeted("USD").await);
    }
    for dispute in disputes {
        dispute.buyer.say("I'd rather talk to a real person, please").unwrap();
        rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
    }
    rig.processes[0].logs("Maximum concurrent subscription count reached").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn readyz_names_what_is_down() {
    let rig = Rig::start(Layout::OneProcess).await;
    let process = &rig.processes[0];
    process.probes(200).await;
    rig.world.relay.go_down().await.unwrap();
    let body = process.probes(503).await;
    assert!(body.contains("postgresql: ok") && body.contains("not connected"), "{body}");
    assert_eq!(process.get("/healthz").await.0, 200);
    rig.world.relay.come_back().await.unwrap();
    process.probes(200).await;
}
