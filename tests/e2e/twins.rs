//! Two installations on one key.

use nostr_sdk::prelude::{Event, Keys};
use tregua_domain::{DisputeId, SessionState};
use tregua_mostro::{direct_message, pub_key};
use tregua_sim::{Dm, PATIENCE, World};

use crate::console::print;
use crate::rig::{Layout, Rig};

const WARNING: &str = "another installation";

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_that_runs_on_the_same_key_is_noticed_and_nothing_else_is() {
    let world = World::start().await.unwrap();
    let mut first = Rig::prepare(world.clone(), "").await;
    first.run(Layout::OneProcess).await;
    first.run_roles("ingest,session,sender").await;
    let dispute = first.greeted("USD").await;
    first.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    let own_brief = format!("brief {}", dispute.id);
    let commands =
        [("help", "help"), ("queue", "queue"), ("login", "no login"), (&own_brief, "brief")];
    for (command, answer) in commands {
        world.solver.send(command).unwrap();
        world.solver.wait_for(dispute.id, answer).await.unwrap();
    }
    // A stranger can repeat our events, and can put our key on one of their own.
    let (us, solver) = (world.assistant.public_key(), pub_key(world.solver.public_key()));
    let forged =
        direct_message(&Keys::generate(), solver, DisputeId(dispute.id), &"x".into(), None);
    let Event { id, created_at, kind, tags, content, sig, .. } = forged.unwrap();
    world.relay.inject(Event::new(id, us, created_at, kind, tags.to_vec(), content, sig));
    for seen in world.relay.log().iter().filter(|it| it.event.pubkey == us) {
        world.relay.inject((*seen.event).clone());
    }
    first.at_rest(dispute.id, |_| true).await;

    let backup = first.dir.path().join("move.dump").display().to_string();
    print(&first, &["backup", &backup]).await;
    let mut second = Rig::prepare(world.clone(), "").await;
    print(&second, &["restore", &backup]).await;
    second.run(Layout::OneProcess).await;
    second.processes[0].probes(200).await;
    let (innocent, is_warning) = (world.relay.log(), |dm: &Dm| dm.subject == WARNING);
    assert!(!world.solver.all().iter().any(is_warning));

    first.greeted("USD").await;
    second.processes[0].logs(WARNING).await;
    let mut warnings = 0;
    let is_second = |dm: &Dm| {
        warnings += usize::from(is_warning(dm));
        warnings == 2
    };
    world.solver.wait_until("a warning from each", PATIENCE, is_second).await.unwrap();
    let doctor = print(&first, &["doctor"]).await;
    assert!(doctor.contains(WARNING), "{doctor}");

    // Each sees more of the other, and has nothing to add.
    let seen = second.processes[0].log().matches(WARNING).count();
    let last = first.greeted("USD").await;
    let again = first.after_a_commit(async || {
        let case = first.store.load(DisputeId(last.id)).await.unwrap().case;
        case.deliveries.is_empty().then_some(())
    });
    again.await.unwrap();
    let more = async {
        while second.processes[0].log().matches(WARNING).count() == seen {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
    };
    tokio::time::timeout(PATIENCE, more).await.unwrap();
    for rig in [&first, &second] {
        let told = sqlx::query_scalar("SELECT count(*) FROM audit WHERE entry ->> 'subject' = $1");
        assert_eq!(told.bind(WARNING).fetch_one(&rig.sql).await.ok(), Some(1_i64));
        let log: String = rig.processes.iter().map(|process| process.log()).collect();
        for line in log.lines().filter(|line| line.contains("WARN") && line.contains(WARNING)) {
            assert!(innocent.iter().all(|it| !line.contains(&it.event.id.to_hex())), "{line}");
        }
    }
}
