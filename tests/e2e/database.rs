//! What PostgreSQL guarantees by itself.

use strum::IntoEnumIterator;
use tregua_domain::audit::Audit;
use tregua_domain::{
    Case, Catalogs, DisputeId, EventId, Input, Lifecycle, Revision, Rules, SessionState, Status,
    Time,
};
use tregua_sim::World;
use tregua_store::{Change, InboxKey, Saved, StoreError, Version};
use uuid::Uuid;

use crate::rig::Rig;

const ID: DisputeId = DisputeId(Uuid::from_u128(7));
const KEY: InboxKey = InboxKey(ID, EventId([1; 32]));

#[tokio::test]
async fn the_database_allows_exactly_the_moves_that_the_core_does() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let (case, audit) = opened();
    assert_eq!(rig.store.save(change(&case, &audit, &[])).await.unwrap(), Saved::Committed);

    for (from, to) in pairs::<SessionState>() {
        let allowed =
            moves(&rig, "UPDATE sessions SET state = $1", from.to_string(), to.to_string()).await;
        assert_eq!(allowed, from.can_become(to), "session {from} → {to}");
    }
    for (from, to) in pairs::<Lifecycle>() {
        let allowed =
            moves(&rig, "UPDATE disputes SET lifecycle = $1", from.to_string(), to.to_string())
                .await;
        assert_eq!(allowed, from.can_become(to), "dispute {from} → {to}");
    }
    for (state, refusal) in
        [("closed", "illegal session transition"), ("opening", "sessions_one_open")]
    {
        let second = sqlx::query("INSERT INTO sessions VALUES ($1, 2, $2)")
            .bind(ID.0)
            .bind(state)
            .execute(&rig.sql)
            .await;
        assert!(second.unwrap_err().to_string().contains(refusal));
    }
}

#[tokio::test]
async fn a_step_is_stored_whole_or_not_at_all() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let (mut case, audit) = opened();
    let job = |id: &str| [serde_json::json!({ "id": id })];
    let rows = async || -> i64 {
        let all = "SELECT (SELECT count(*) FROM inbox) + (SELECT count(*) FROM outbox) + (SELECT count(*) FROM audit)";
        sqlx::query_scalar(all).fetch_one(&rig.sql).await.unwrap()
    };
    assert_eq!(
        rig.store.save(change(&case, &audit, &job("first"))).await.unwrap(),
        Saved::Committed
    );
    let (stored, before) = (rig.store.load(ID, Some(KEY)).await.unwrap(), rows().await);
    assert_eq!((&stored.case, stored.is_duplicate), (&case, true));

    assert_eq!(rig.store.save(change(&case, &audit, &job("stale"))).await.unwrap(), Saved::Stale);

    let (from, to) = (SessionState::Opening, SessionState::SummaryDelivered);
    case.session.as_mut().unwrap().state = to;
    for audit in [&[Audit::Transition { session: 1, from, to }][..], &[]] {
        let outbox = job("illegal");
        let refused =
            rig.store.save(Change { from: stored.version, ..change(&case, audit, &outbox) }).await;
        assert!(
            matches!(&refused, Err(StoreError::Refused(why)) if why.contains("illegal session transition")),
            "{refused:?}"
        );
    }
    assert_eq!(
        (rows().await, rig.store.load(ID, None).await.unwrap().version),
        (before, stored.version)
    );
}

fn opened() -> (Case, Vec<Audit>) {
    let at = Time::from_secs(1_798_166_666);
    let revision = Revision {
        event: KEY.1,
        status: Status::Initiated,
        at,
        opened_at: at,
        initiator: None,
        backlog: false,
    };
    let rules = Rules { mediate: true, ..Rules::new(Catalogs::embedded().unwrap()) };
    let (case, effects) = tregua_domain::step(Case::new(ID), Input::Revision(revision), at, &rules);
    (case, effects.audit)
}

fn change<'a>(
    case: &'a Case,
    audit: &'a [Audit],
    outbox: &'a [serde_json::Value],
) -> Change<'a, serde_json::Value> {
    Change {
        case,
        from: Version::default(),
        inbox: Some(KEY),
        new_messages: &[],
        audit,
        outbox,
        wake_at: None,
    }
}

fn pairs<S: IntoEnumIterator + Copy + PartialEq>() -> impl Iterator<Item = (S, S)> {
    S::iter().flat_map(|from| S::iter().map(move |to| (from, to))).filter(|(from, to)| from != to)
}

/// Puts the row in state `from` with the triggers off, and tries `to` with them on.
async fn moves(rig: &Rig, update: &'static str, from: String, to: String) -> bool {
    let mut trial = rig.sql.begin().await.unwrap();
    sqlx::query("SET LOCAL session_replication_role = replica").execute(&mut *trial).await.unwrap();
    sqlx::query(update).bind(from).execute(&mut *trial).await.unwrap();
    sqlx::query("SET LOCAL session_replication_role = origin").execute(&mut *trial).await.unwrap();
    let moved = sqlx::query(update).bind(to).execute(&mut *trial).await;
    trial.rollback().await.unwrap();
    moved
        .inspect_err(|refusal| assert!(refusal.to_string().contains("illegal"), "{refusal}"))
        .is_ok()
}
