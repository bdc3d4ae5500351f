//! A database that the real Serbero made, as it is and with the edits that a crash would leave.
#![allow(clippy::unwrap_used, clippy::panic)]

mod cases;
mod damage;
mod files;
#[path = "../../../../tests/serbero/fixture.rs"]
mod fixture;

use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;
use tregua_domain::facts::Thresholds;
use tregua_domain::rules::Solver;
use tregua_domain::{Case, Catalogs, PubKey, Rules, Time};
use tregua_serbero::Database;

use crate::fixture::{Fixture, Left};

struct Switch {
    fixture: Fixture,
    path: PathBuf,
    /// With the solver and the observer that Serbero had.
    rules: Rules,
    /// Two minutes after Serbero stopped.
    now: Time,
    dir: TempDir,
}

impl Switch {
    fn new() -> Switch {
        let (dir, stopped) = (tempfile::tempdir().unwrap(), Time::from_secs(1_800_000_000));
        let path = dir.path().join("serbero.db");
        let fixture = Fixture::at(&path, stopped);
        let key = |role| {
            let query = "SELECT unhex(max(payload_json ->> ?1)) FROM events";
            PubKey(fixture.0.query_one(query, [role], |row| row.get(0)).unwrap())
        };
        let rules = Rules {
            solvers: vec![Solver { key: key("solver"), can_write: true }],
            observers: vec![key("observer")],
            mediate: true,
            ..Rules::new(Catalogs::embedded().unwrap())
        };
        Switch { fixture, path, rules, now: stopped + Duration::from_mins(2), dir }
    }

    fn edited(left: Left, sql: &str) -> Switch {
        let switch = Switch::new();
        switch.fixture.edit(left, sql);
        switch
    }

    fn case(&self, left: Left) -> Case {
        let (database, id) = (Database::read(&self.path).unwrap(), self.fixture.id(left));
        let record = database.disputes.iter().find(|record| record.id == id).unwrap();
        record.convert(&self.rules, &Thresholds::default(), self.now).case
    }
}
