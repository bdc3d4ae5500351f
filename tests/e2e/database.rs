//! What PostgreSQL guarantees by itself.

use futures::FutureExt;
use futures::future::{select_all, try_join_all};
use strum::IntoEnumIterator;
use tregua_domain::audit::Audit;
use tregua_domain::{
    Case, Catalogs, DisputeId, EventId, Input, Lifecycle, Revision, Rules, SessionState, Status,
    Time,
};
use tregua_sim::World;
use tregua_store::{Change, InboxKey, Saved, Store, StoreError, Version, Wanted};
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
async fn quick_queries_share_a_connection_and_a_blocked_one_holds_up_no_other() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let store = Store::connect(rig.postgres.url(), 10).await.unwrap();
    let count = async |condition| -> i64 {
        let sql = format!(
            "SELECT count(*) FROM pg_stat_activity
             WHERE datname = current_database() AND application_name = 'tregua' AND {condition}"
        );
        sqlx::query_scalar(sqlx::AssertSqlSafe(sql)).fetch_one(&rig.sql).await.unwrap()
    };
    store.ping().await.unwrap();
    try_join_all((0..10).map(|_| store.ping())).await.unwrap();
    // A busy machine can make a query slow enough for another connection.
    let connections = count("query = 'SELECT'").await;
    assert!((1..5).contains(&connections), "{connections}");

    let mut lock = rig.sql.begin().await.unwrap();
    sqlx::query("LOCK write_check").execute(&mut *lock).await.unwrap();
    let others = async {
        while count("wait_event_type = 'Lock'").await < connections {}
        store.ping().await.unwrap();
    };
    tokio::select! {
        _ = select_all((0..connections).map(|_| store.check_writes().boxed())) => panic!("the ping waited for the lock"),
        () = others => {}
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
    let wanted = [Wanted { id: ID, keys: vec![InboxKey(ID, EventId([2; 32])), KEY] }];
    let (stored, before) = (rig.store.load_all(&wanted).await.unwrap().remove(0), rows().await);
    assert_eq!((&stored.case, stored.seen), (&case, vec![KEY]));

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
    assert_eq!((rows().await, rig.store.load(ID).await.unwrap().version), (before, stored.version));
}

#[tokio::test]
async fn a_stale_change_is_left_out_of_a_commit_and_the_others_are_stored() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let (stale, audit) = opened();
    assert_eq!(rig.store.save(change(&stale, &audit, &[])).await.unwrap(), Saved::Committed);

    let fresh = Case { id: DisputeId(Uuid::from_u128(3)), ..stale.clone() };
    let jobs = ["stale", "fresh"].map(|id| serde_json::json!({ "id": id }));
    let changes = [change(&stale, &audit, &jobs[..1]), change(&fresh, &audit, &jobs[1..])];
    assert_eq!(rig.store.save_all(&changes).await.unwrap(), [fresh.id]);

    let outbox = sqlx::query_scalar::<_, String>("SELECT id FROM outbox").fetch_all(&rig.sql);
    assert_eq!(outbox.await.unwrap(), ["fresh"]);
    let absent = DisputeId(Uuid::from_u128(5));
    let wanted = [ID, absent, fresh.id].map(|id| Wanted { id, keys: Vec::new() });
    let loaded = rig.store.load_all(&wanted).await.unwrap();
    let loaded: Vec<_> = loaded.into_iter().map(|it| (it.case, it.version)).collect();
    let absent = (Case::new(absent), Version::default());
    assert_eq!(loaded, [(stale, Version::FIRST), absent, (fresh, Version::FIRST)]);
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
        inbox: &[KEY],
        new_messages: &[],
        audit: audit.iter().map(|entry| (case.clock, entry)).collect(),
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
