//! Reading the file.

use std::fs;

use tregua_serbero::{Database, Error};

use crate::Switch;
use crate::fixture::Left;

#[test]
fn the_log_is_read_and_no_file_changes() {
    let switch =
        Switch::edited(Left::Greeted, "UPDATE disputes SET status = 'settled' WHERE $dispute");
    let files = || {
        let paths = fs::read_dir(&switch.dir).unwrap().map(|entry| entry.unwrap().path());
        Vec::from_iter(paths.map(|path| (fs::read(&path).unwrap(), path)))
    };
    let before = files();
    Database::read(&switch.path).unwrap();
    assert!(files() == before);
    assert!(switch.case(Left::Greeted).status.is_ended());

    let mut without_log = switch;
    without_log.path = without_log.dir.path().join("alone.db");
    fs::copy(without_log.dir.path().join("serbero.db"), &without_log.path).unwrap();
    assert!(!without_log.case(Left::Greeted).status.is_ended());
}

#[test]
fn other_schema_versions_are_refused() {
    let older = Switch::edited(Left::Greeted, "DELETE FROM schema_version WHERE version = 5");
    assert!(matches!(Database::read(&older.path), Err(Error::Older { found: 4, .. })));
    let newer = Switch::edited(Left::Greeted, "INSERT INTO schema_version VALUES (6, '', 0)");
    assert!(matches!(Database::read(&newer.path), Err(Error::Newer { found: 6, .. })));
}

#[test]
fn what_is_not_a_whole_serbero_database_is_refused() {
    let switch = Switch::edited(Left::Greeted, "DROP TABLE schema_version");
    assert!(matches!(Database::read(&switch.path), Err(Error::Foreign(_))));
    assert!(matches!(Database::read(switch.dir.path()), Err(Error::Foreign(_))));

    let other = switch.dir.path().join("other");
    assert!(matches!(Database::read(&other), Err(Error::Unreadable { .. })));
    for text in ["", "[mostro]\npubkey = \"a config, named by mistake\"\n"] {
        fs::write(&other, text).unwrap();
        assert!(matches!(Database::read(&other), Err(Error::Foreign(_))), "{text}");
    }
    fs::write(&other, &fs::read(&switch.path).unwrap()[..30_000]).unwrap();
    assert!(matches!(Database::read(&other), Err(Error::Damaged { .. })));
}

#[test]
fn a_bad_row_is_named_and_fails_only_itself() {
    let switch = Switch::new();
    let fixture = &switch.fixture;
    fixture.edit(Left::Released, "UPDATE disputes SET status = 'lost' WHERE $dispute");
    fixture.edit(Left::Held, "UPDATE sessions SET buyer_trade_pubkey = 'abc' WHERE $dispute");
    fixture.edit(
        Left::Untaken,
        "UPDATE events SET payload_json = '{' WHERE $dispute AND kind = 'detected'",
    );
    fixture.edit(
        Left::Asked,
        "UPDATE messages SET content = x'ff' WHERE $session AND direction = 'in'",
    );

    let database = Database::read(&switch.path).unwrap();
    let named =
        Vec::from_iter(database.bad_rows.iter().map(|it| (it.table, it.column, it.dispute)));
    let expected = [
        ("disputes", "status", Some(fixture.id(Left::Released))),
        ("sessions", "buyer_trade_pubkey", Some(fixture.id(Left::Held))),
        ("events", "payload_json", Some(fixture.id(Left::Untaken))),
        ("messages", "content", Some(fixture.id(Left::Asked))),
    ];
    assert_eq!(named, expected);
    assert_eq!(database.disputes.len(), 6);
    assert_eq!(switch.case(Left::Asked).transcript.len(), 3);
}
