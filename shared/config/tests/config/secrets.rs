//! Secrets, and the keys that must differ.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use secrecy::ExposeSecret;

use crate::{OWN, SOLVER, assert_says, keys, minimal, nsec, parse};

#[test]
fn a_misplaced_secret_is_never_repeated() {
    for secret in [nsec(OWN), keys(OWN).secret_key().to_secret_hex()] {
        for rest in [
            "[[observers]]\npubkey = \"SECRET0\"",
            "[[observers]]\npubkey = SECRET",
            "[tregua]\nprivate_key = \"SECRET\"",
            "[tregua]\nprivate_key_env = \"SECRET\"",
            "[tregua]\nprivate_key_file = \"SECRET\"",
            "[tregua]\nSECRET = 1",
            "[judge]\napi_key_env = \"SECRET\"",
            "[judge]\nmax_retries = \"SECRET\"",
            "SECRET",
        ] {
            let error = parse(&minimal(&rest.replace("SECRET", &secret)), &[]).unwrap_err();
            assert!(!format!("{error} {error:?}").contains(&secret), "{rest}");
        }
        let env = [("TREGUA_PRIVATE_KEY_FILE", &*secret), ("TREGUA_DATABASE_URL", &secret)];
        let config = parse(&minimal(&format!("[tregua]\nnats_url = \"{secret}\"")), &env).unwrap();
        let errors =
            [config.secrets.private_key().unwrap_err(), config.secrets.database_url().unwrap_err()];
        assert!(!format!("{errors:?} {config:?}").contains(&secret));
    }
}

#[test]
fn a_secret_comes_from_its_variable_or_its_file_but_not_both() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "postgres://from-file\n").unwrap();
    let from_file = ("TREGUA_DATABASE_URL_FILE", file.path().to_str().unwrap());
    let text = minimal("[tregua]\ndatabase_url = \"postgres://from-key\"");
    let url = |env: &[(&str, &str)]| parse(&text, env).unwrap().secrets.database_url();

    assert_eq!(url(&[]).unwrap().unwrap().expose_secret(), "postgres://from-key");
    assert_eq!(url(&[from_file]).unwrap().unwrap().expose_secret(), "postgres://from-file");
    assert_says(&url(&[from_file, ("TREGUA_DATABASE_URL", "x")]).unwrap_err(), &["both set"]);

    let notes = || parse(&text, &[from_file]).unwrap().notes.concat();
    assert!(!notes().contains("chmod"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    assert!(notes().contains("chmod"));
}

#[test]
fn our_own_key_cannot_be_a_solver() {
    let config = parse(&minimal(""), &[("SERBERO_PRIVATE_KEY", &nsec(SOLVER))]).unwrap();
    assert_says(&config.secrets.private_key().unwrap_err(), &[":5: `solvers.pubkey`", "own key"]);
}
