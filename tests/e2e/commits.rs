//! Inputs that wait together share a commit.

use std::time::SystemTime;

use nix::sys::signal::Signal;
use tregua_bus::Bus;
use tregua_bus::subjects::INPUTS;
use tregua_domain::{
    Case, DisputeId, EventId, Input, Lifecycle, Party, PartyMessage, Revision, Status, Time,
};
use tregua_sim::{PATIENCE, World};

use crate::rig::{Layout, Rig};

#[tokio::test(flavor = "multi_thread")]
async fn waiting_inputs_share_a_commit_and_each_counts_once() {
    let (mut rig, id) = greeted_and_stopped().await;
    let messages = (1..=20).flat_map(|number| [wrote(number, "hola"), wrote(number, "hola")]);
    queue_and_start(&mut rig, id, messages).await;

    stored(&rig, id, |case| case.written_by(Party::Buyer).count() == 20).await;
    let heard = "SELECT count(*), count(DISTINCT at), count(DISTINCT version)
                 FROM audit WHERE entry ->> 'kind' = 'party_wrote'";
    let (steps, times, commits): (i64, i64, i64) =
        sqlx::query_as(heard).fetch_one(&rig.sql).await.unwrap();
    assert_eq!((steps, times), (20, 20));
    assert!(commits < steps, "{commits} commits");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_input_that_postgresql_refuses_spoils_no_other_in_its_commit() {
    let (mut rig, id) = greeted_and_stopped().await;
    let fault = "ALTER TABLE messages ADD CHECK (message::text NOT LIKE '%XYZZY%')";
    sqlx::raw_sql(fault).execute(&rig.sql).await.unwrap();
    let text = |number| if number == 10 { "XYZZY" } else { "hola" };
    queue_and_start(&mut rig, id, (1..=20).map(|number| wrote(number, text(number)))).await;

    stored(&rig, id, |case| case.fault_announced && case.written_by(Party::Buyer).count() == 19)
        .await;
    assert_eq!(rig.store.dead_letters().await.unwrap().len(), 1);
}

/// Shared with the steps around it, a reopening would look to PostgreSQL like an illegal move.
#[tokio::test(flavor = "multi_thread")]
async fn a_reopening_has_a_commit_to_itself() {
    let (mut rig, id) = greeted_and_stopped().await;
    let revised = |number: u8, status| {
        let at = Time::from(SystemTime::now()) + PATIENCE * u32::from(number);
        let event = EventId([number; 32]);
        Input::Revision(Revision {
            event,
            status,
            at,
            opened_at: at,
            initiator: None,
            backlog: false,
        })
    };
    let statuses = [Status::Released, Status::Initiated, Status::Settled];
    let revisions = (2..).zip(statuses).map(|(number, status)| revised(number, status));
    queue_and_start(&mut rig, id, [wrote(1, "hola")].into_iter().chain(revisions)).await;

    stored(&rig, id, |case| {
        (case.lifecycle, case.status) == (Lifecycle::Resolved, Status::Settled)
    })
    .await;
    let with_it = "SELECT count(*) FROM audit WHERE entry ->> 'kind' IN ('resolved', 'party_wrote')
                   AND version = (SELECT version FROM audit WHERE entry ->> 'kind' = 'reopened')";
    let counted = sqlx::query_scalar::<_, i64>(with_it).fetch_one(&rig.sql);
    assert_eq!(counted.await.unwrap(), 0);
}

async fn greeted_and_stopped() -> (Rig, DisputeId) {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    rig.run(Layout::OneProcess).await;
    let dispute = rig.greeted("USD").await;
    rig.at_rest(dispute.id, |case| case.status == Status::InProgress).await;
    rig.processes[0].end(Signal::SIGTERM).await;
    (rig, DisputeId(dispute.id))
}

async fn queue_and_start(rig: &mut Rig, id: DisputeId, inputs: impl Iterator<Item = Input>) {
    let bus = Bus::connect(rig.nats.url()).await.unwrap();
    for input in inputs {
        bus.send(&INPUTS, id, &input).await.unwrap();
    }
    rig.run_roles("session").await;
}

async fn stored(rig: &Rig, id: DisputeId, wanted: impl Fn(&Case) -> bool) {
    let look = async || wanted(&rig.store.load(id).await.unwrap().case).then_some(());
    rig.after_a_commit(look).await.expect("the case to be stored as wanted");
}

fn wrote(number: u8, text: &str) -> Input {
    Input::PartyWrote(PartyMessage {
        event: EventId([number; 32]),
        party: Party::Buyer,
        text: text.into(),
        attachment: None,
        shared_key: None,
        written_at: SystemTime::now().into(),
        backlog: true,
    })
}
