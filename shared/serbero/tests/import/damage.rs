//! Any value in any column.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rusqlite::types::Value;
use tregua_domain::audit::Audit;
use tregua_domain::facts::Thresholds;
use tregua_domain::{Input, step};
use tregua_serbero::Database;

use crate::Switch;

const TABLES: &[&str] = &["disputes", "sessions", "events", "messages", "evaluations"];

fn value() -> impl Strategy<Value = Value> {
    prop_oneof![
        select(&[i64::MIN, -1, 0, u32::MAX as i64, i64::MAX][..]).prop_map(Value::Integer),
        r#"\{\}|\[\]|null|"wait"|(?s:.){0,8}"#.prop_map(Value::Text),
        any::<Vec<u8>>().prop_map(Value::Blob),
        Just(Value::Null),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_row_costs_at_most_its_own_dispute_and_is_named_if_it_does(
        table in select(TABLES), column: Index, row: Index, value in value(),
    ) {
        let switch = Switch::new();
        let (sql, whole) = (&switch.fixture.0, Database::read(&switch.path).unwrap().disputes.len());
        let all = sql.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let column = all.column_name(column.index(all.column_count())).unwrap();
        let rows: u32 = sql.query_one(&format!("SELECT count(*) FROM {table}"), [], |it| it.get(0)).unwrap();
        let row = row.index(rows as usize);
        let damage = format!(
            "UPDATE {table} SET {column} = ?1 WHERE rowid = (SELECT rowid FROM {table} LIMIT 1 OFFSET {row})"
        );
        // SQLite itself refuses some values.
        prop_assume!(sql.execute(&damage, [value]).is_ok());

        let database = Database::read(&switch.path).unwrap();
        prop_assert!(database.disputes.len() + database.bad_rows.len().min(1) >= whole);
        for record in &database.disputes {
            let case = record.convert(&switch.rules, &Thresholds::default(), switch.now).case;
            let (_, effects) = step(case, Input::Tick { catching_up: false }, switch.now, &switch.rules);
            let is_refusal = |entry: &Audit| matches!(entry, Audit::TransitionRefused { .. });
            prop_assert!(!effects.audit.iter().any(is_refusal));
        }
    }
}
