//! What is queued for a solver who is then removed from the config.

use nix::sys::signal::Signal;
use tregua_domain::{DisputeId, SessionState};
use tregua_sim::{EventRule, Solver};

use crate::rig::{Layout, Rig};

#[tokio::test(flavor = "multi_thread")]
async fn brief_and_transcript_go_to_the_successor_after_a_reload_or_a_restart() {
    let mut rig = Rig::start(Layout::OneProcess).await;
    let world = rig.world.clone();
    let mut solver = world.solver.clone();
    for restarts in [false, true] {
        let dispute = rig.greeted("USD").await;
        rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
        let key = solver.public_key();
        let theirs = EventRule::new(move |event| event.tags.public_keys().any(|it| it == key));
        world.relay.set(|options| options.refuse = Some(theirs));
        dispute.buyer.say("I want to talk to a human").unwrap();
        let sealed = rig.after_a_commit(async || {
            let case = rig.store.load(DisputeId(dispute.id)).await.unwrap().case;
            let mut waiting = case.deliveries.iter().filter(|it| it.to.key().0 == key.to_bytes());
            waiting.any(|it| it.seal.is_some()).then_some(())
        });
        sealed.await.expect("the brief to be sealed");

        let successor =
            Solver::new(world.assistant.public_key(), std::slice::from_ref(&world.relay));
        rig.edit_config(|it| it.replace(&key.to_string(), &successor.public_key().to_string()));
        if restarts {
            rig.stop().await;
            world.relay.set(|options| options.refuse = None);
            rig.run(Layout::OneProcess).await;
        } else {
            rig.processes[0].signal(Signal::SIGHUP);
        }

        let transcript = successor.wait_for(dispute.id, "transcript").await.unwrap();
        assert!(transcript.body.contains("talk to a human"), "{}", transcript.body);
        world.relay.set(|options| options.refuse = None);
        rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
        let subjects = |solver: &Solver| {
            Vec::from_iter(solver.received(dispute.id).into_iter().map(|it| it.subject))
        };
        assert_eq!(subjects(&solver), ["new", "mediating"]);
        assert_eq!(subjects(&successor), ["handed off: human_requested", &transcript.subject]);
        solver = successor;
    }
}
