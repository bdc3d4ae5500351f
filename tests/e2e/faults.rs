//! A short seeded run of the fault suite. `make test-faults` runs all of it.

use tregua_faults::{Plan, Programs, run};

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_lost_or_doubled_through_crashes_and_a_wiped_queue() {
    let programs = Programs { tregua: env!("CARGO_BIN_EXE_tregua").into(), libfaketime: None };
    let report = run(&programs, &Plan::short(1, 18)).await.unwrap();
    assert!(report.findings.is_empty(), "{report}");
}
