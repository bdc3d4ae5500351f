//! What a running Tregua takes from a changed file.

use std::fs;

use tregua_config::{ConfigFile, Env};

use crate::{assert_says, minimal, pubkey, with};

#[test]
fn a_reload_takes_people_and_timings_and_names_the_other_changes() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("tregua.toml");
    fs::write(&path, minimal("[tregua]\nconcurrency = 8\n[mediation]\nmax_rounds = 3\n")).unwrap();
    let (file, running) = ConfigFile::load(&path, &Env::default()).unwrap();

    let (solver, observer) = (pubkey(4), pubkey(5));
    let reloadable = format!(
        r#"[[solvers]]
        pubkey = "{solver}"
        permission = "read"
        language = "es"
        digest = "1h"
        [[observers]]
        pubkey = "{observer}"
        [notify]
        renotify_after = "1m"
        [tregua]
        concurrency = 8
        retention = "1d"
        [mediation]
        max_rounds = 3
        quiet_period = "1s"
        response_timeout = "2s"
        self_resolution_timeout = "3s"
        handoff_grace = "4s"
        delivery_timeout = "5s"
        take_timeout = "6s"
        take_delay = "7s"
        "#
    );
    fs::write(&path, minimal(&reloadable)).unwrap();
    let reloaded = file.reload(&running).unwrap();
    let as_after_a_restart = format!("{:?}", with(&reloadable).rules);
    assert_eq!(format!("{:?}", reloaded.config.rules), as_after_a_restart);
    assert_eq!(reloaded.needs_restart, [""; 0]);

    // One key changed, one removed and one added. Each reload names them, until the restart.
    let text = minimal(&reloadable.replace("max_rounds = 3", "enabled = true"));
    fs::write(&path, text.replace("relay.example", "other.example")).unwrap();
    let again = file.reload(&file.reload(&reloaded.config).unwrap().config).unwrap();
    assert_eq!(again.needs_restart, ["mediation.enabled", "mediation.max_rounds", "mostro.relays"]);
    assert_eq!(format!("{:?}", again.config.rules), as_after_a_restart);
    assert_eq!(again.config.mostro.relays, running.mostro.relays);

    fs::write(&path, minimal("[notify]\nrenotify_after = \"soon\"\n")).unwrap();
    assert_says(&file.reload(&running).unwrap_err(), &[":8: `notify.renotify_after`"]);
}
