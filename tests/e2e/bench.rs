//! `tregua bench`, at sizes too small for its figures to mean much.
#![cfg(target_os = "linux")]

use serde_json::Value;

use crate::process::{finish, tregua};

async fn report(arguments: &str) -> Value {
    let dir = tempfile::tempdir().unwrap();
    let ended =
        finish(tregua(dir.path()).args(["bench", "--json"]).args(arguments.split(' '))).await;
    assert_eq!(ended.code, Some(0), "{}", ended.stderr);
    serde_json::from_str(&ended.stdout).unwrap()
}

fn figure(report: &Value, name: &str) -> f64 {
    report["tregua"][name].as_f64().unwrap_or_else(|| panic!("no {name} in {report}"))
}

/// The three run side by side, as each spends most of its time waiting.
#[tokio::test]
async fn the_benchmark_measures_a_reconnection_a_day_and_the_readers() {
    let (reconnect, day, receipts) = tokio::join!(
        report("--workload reconnect --ended 30 --reconnections 1"),
        report("--workload day --day-disputes 2 --day-idle-secs 1"),
        report("--workload receipts --receipts 2"),
    );

    assert!(figure(&reconnect, "reconnect_among_many_ms") > 0.0, "{reconnect}");
    assert_eq!(reconnect["targets"][0]["at_most"], 2.0);

    for name in ["day_disputes_cpu_secs", "day_peak_mb", "day_data_growth_mb", "day_wal_mb"] {
        assert!(figure(&day, name) > 0.0, "{name} in {day}");
    }
    assert!(figure(&day, "day_data_growth_mb") < figure(&day, "day_data_mb"), "{day}");

    for name in ["receipts_a_second_with_one", "receipts_a_second_with_two"] {
        assert!(figure(&receipts, name) > 0.0, "{name} in {receipts}");
    }
}

#[tokio::test]
async fn the_benchmark_refuses_to_time_readers_that_have_no_tesseract() {
    let dir = tempfile::tempdir().unwrap();
    let mut command = tregua(dir.path());
    command.args(["bench", "--workload", "receipts"]);
    let ended = finish(command.env("PATH", "").env("XDG_DATA_HOME", "/nonexistent")).await;
    assert_eq!(ended.code, Some(2));
    assert!(ended.stderr.contains("need Tesseract"), "{}", ended.stderr);
}
