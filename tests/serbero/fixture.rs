//! `fixture.db` is what the real Serbero 0.2.5 left in this folder's test. To make it again, delete
//! it and run `SERBERO_FIXTURE=$PWD/tests/serbero/fixture.db scripts/test-serbero.sh`.

use std::path::Path;

use rusqlite::Connection;
use tregua_domain::{DisputeId, Time};

/// Each is the fiat amount of its dispute's order.
#[derive(Clone, Copy)]
pub(crate) enum Left {
    Greeted = 1,
    Asked,
    Held,
    Guided,
    HandedOff,
    Released,
    TakenOver,
    /// It has no session, and so no order.
    Untaken,
}

pub(crate) struct Fixture(pub(crate) Connection);

impl Fixture {
    /// A copy at `path`, as if Serbero had stopped at `stopped`.
    pub(crate) fn at(path: &Path, stopped: Time) -> Fixture {
        std::fs::write(path, include_bytes!("fixture.db")).unwrap();
        let sql = Connection::open(path).unwrap();
        let last: i64 =
            sql.query_one("SELECT max(created_at) FROM events", [], |row| row.get(0)).unwrap();
        let by = stopped.millis() / 1000 - last;
        sql.execute_batch(&format!(
            "PRAGMA journal_mode = WAL;
             PRAGMA synchronous = OFF;
             PRAGMA ignore_check_constraints = ON;
             PRAGMA foreign_keys = OFF;
             UPDATE disputes SET status_at = status_at + {by}, first_seen_at = first_seen_at + {by},
                 last_notified_at = last_notified_at + {by}, updated_at = updated_at + {by};
             UPDATE sessions SET opened_at = opened_at + {by}, updated_at = updated_at + {by};
             UPDATE messages SET created_at = created_at + {by};
             UPDATE events SET created_at = created_at + {by}"
        ))
        .unwrap();
        Fixture(sql)
    }

    pub(crate) fn id(&self, left: Left) -> DisputeId {
        let query = "SELECT dispute_id FROM disputes LEFT JOIN sessions USING (dispute_id)
                     WHERE CAST(coalesce(fiat_amount, 8) AS INTEGER) = ?1";
        let id: String = self.0.query_one(query, [left as u8], |row| row.get(0)).unwrap();
        id.parse().unwrap()
    }

    /// In `sql`, `$dispute` and `$session` each stand for a condition that picks that one's rows.
    pub(crate) fn edit(&self, left: Left, sql: &str) {
        let dispute = format!("dispute_id = '{}'", self.id(left));
        let session = format!("session_id = (SELECT session_id FROM sessions WHERE {dispute})");
        let sql = sql.replace("$dispute", &dispute).replace("$session", &session);
        self.0.execute_batch(&sql).unwrap();
    }
}
