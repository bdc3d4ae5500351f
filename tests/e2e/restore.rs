//! Backups as a container makes them: through pipes, into a dated folder, and under limited users.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Output, Stdio};

use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tregua_servers::{Postgres, postgres_client};
use tregua_sim::World;

use crate::process::{finish, tregua};
use crate::rig::config;

const USERS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/helm/tregua/files/postgres-users.sql");

/// A server whose `postgres` database is as version 0.1.0 left it.
struct Site {
    server: Postgres,
    dir: TempDir,
}

impl Site {
    async fn new() -> Site {
        let dir = tempfile::tempdir().unwrap();
        let settings = config(&World::start().await.unwrap(), "");
        fs::write(dir.path().join("tregua.toml"), settings).unwrap();
        let site = Site { server: Postgres::start(dir.path()).await.unwrap(), dir };
        let old = sqlx::raw_sql(include_str!("../fixtures/0.1.0/database.sql"));
        old.execute(&mut site.connect("tregua", "postgres").await).await.unwrap();
        site
    }

    fn url(&self, user: &str, database: &str) -> String {
        let place = format!("{user}@localhost:5432/{database}");
        self.server.url().replacen("tregua@localhost:5432/postgres", &place, 1)
    }

    async fn connect(&self, user: &str, database: &str) -> PgConnection {
        PgConnection::connect(&self.url(user, database)).await.unwrap()
    }

    async fn ask(&self, user: &str, database: &str, sql: &'static str) -> String {
        sqlx::query_scalar(sql).fetch_one(&mut self.connect(user, database).await).await.unwrap()
    }

    /// The binary, with no folder for temporary files.
    fn tregua(&self, user: &str, database: &str, args: &[&str]) -> Command {
        let mut command = tregua(self.dir.path());
        command.env("TREGUA_DATABASE_URL", self.url(user, database));
        command.env("TMPDIR", self.dir.path().join("absent")).args(args);
        command
    }

    async fn client(&self, program: &'static str) -> Command {
        let major = fs::read_to_string(self.dir.path().join("postgres/data/PG_VERSION")).unwrap();
        postgres_client(program, major.trim().parse().unwrap(), self.server.url()).await.unwrap()
    }

    async fn make_users(&self, passwords: &[(&str, &str)]) -> Output {
        let mut psql = self.client("psql").await;
        psql.env("PATH", "/usr/bin:/bin").envs(passwords.to_vec()).args(["--file", USERS]);
        psql.output().await.unwrap()
    }
}

const PASSWORDS: [(&str, &str); 2] = [
    ("TREGUA_POSTGRES_SESSION_PASSWORD", "it's $(a) \\ `b`"),
    ("TREGUA_POSTGRES_CONSOLE_PASSWORD", "-n"),
];

const ALL_ROWS: &str = "SELECT schema_to_xml('public', false, false, '')::text";

/// Runs `command` with `input` in a pipe, and returns its exit code and all that it printed.
async fn feed(command: &mut Command, input: &[u8]) -> (Option<i32>, String) {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // It may refuse before it has read everything.
    let _ = child.stdin.take().unwrap().write_all(input).await;
    let Output { status, stdout, stderr } = child.wait_with_output().await.unwrap();
    (status.code(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

#[tokio::test]
async fn a_piped_backup_restores_under_limited_users_and_a_damaged_one_changes_nothing() {
    let site = Site::new().await;
    let dumped = site.tregua("tregua", "postgres", &["backup", "-"]).output().await.unwrap();
    let whole = dumped.stdout;
    assert!(dumped.status.success() && whole.starts_with(b"PGDMP"), "{}", whole.len());
    let of_0_1_0 = site.client("pg_dump").await.args(["-Fc", "-Ox"]).output().await.unwrap().stdout;

    assert!(site.make_users(&PASSWORDS).await.status.success());
    let owner = |args: &[&str]| site.tregua("tregua_session", "tregua", args);
    assert_eq!(finish(&mut owner(&["migrate"])).await.code, Some(0));
    let rows = async || site.ask("tregua_console", "tregua", ALL_ROWS).await;
    let refuses_damage = async |args: &[&str], damaged: &[&[u8]]| {
        let before = rows().await;
        for (number, input) in damaged.iter().enumerate() {
            let (code, said) = feed(&mut owner(args), input).await;
            assert!(code == Some(1) && said.contains("nothing was restored"), "{number}: {said}");
            assert!(rows().await == before, "input {number} changed the database");
        }
    };
    let changed_at = |at: usize| {
        let mut bytes = whole.clone();
        bytes[at] ^= 1;
        bytes
    };
    // Nothing in pg_dump's own format guards the text of a function.
    let in_a_function = whole.windows(10).position(|it| it == b"unrecorded").unwrap();
    let (size, old_size) = (whole.len(), of_0_1_0.len());
    let damaged: [&[u8]; 9] = [
        b"",
        &whole[..3],
        &whole[..size / 2],
        &whole[..size - 1],
        &changed_at(in_a_function),
        &changed_at(size - 5),
        &[&whole[..], b"pod \"backup\" deleted\n"].concat(),
        &of_0_1_0[..old_size - 1],
        &of_0_1_0[..old_size - 2000],
    ];
    refuses_damage(&["restore", "-"], &damaged).await;

    let kept = "SELECT concat((SELECT string_agg(state::text, '' ORDER BY id) FROM disputes),
                              (SELECT string_agg(bytes::text, '') FROM evidence_parts))";
    let original = site.ask("tregua", "postgres", kept).await;
    assert!(original.ends_with("\\x89504e470d0a1a0a"));
    let (code, said) = feed(&mut owner(&["restore", "-"]), &whole).await;
    assert_eq!(code, Some(0), "{said}");
    assert!(site.ask("tregua_console", "tregua", kept).await == original);
    let schema = async || {
        site.ask("tregua_console", "tregua", "SELECT max(version)::text FROM _sqlx_migrations")
            .await
    };
    assert_ne!(schema().await, "5");

    let (code, said) = feed(&mut owner(&["restore", "-"]), &whole).await;
    assert!(code == Some(1) && said.contains("--replace"), "{said}");
    let newer = "INSERT INTO _sqlx_migrations VALUES (9999, '', now(), true, '', 0) RETURNING ''";
    site.ask("tregua", "postgres", newer).await;
    let too_new =
        site.tregua("tregua", "postgres", &["backup", "-"]).output().await.unwrap().stdout;
    let foreign =
        site.client("pg_dump").await.args(["-Fc", "-t", "outbox"]).output().await.unwrap();
    refuses_damage(&["restore", "-", "--replace"], &[&too_new, &foreign.stdout, damaged[4]]).await;

    let (code, said) =
        feed(&mut owner(&["restore", "-", "--replace", "--no-migrate"]), &of_0_1_0).await;
    assert_eq!((code, schema().await.as_str()), (Some(0), "5"), "{said}");
    assert!(site.ask("tregua_console", "tregua", kept).await == original);
}

#[tokio::test]
async fn a_folder_keeps_the_newest_backups_and_a_failure_costs_none() {
    let site = Site::new().await;
    let folder = site.dir.path().join("backups");
    fs::create_dir(&folder).unwrap();
    let old = ["tregua-20200101T000000Z.dump", "tregua-20200102T000000Z.dump"];
    for name in [old[0], old[1], "tregua-before-upgrade.dump"] {
        fs::write(folder.join(name), "earlier").unwrap();
    }
    let before = names(&folder);
    let scheduled = ["backup", "--dir", "backups", "--keep", "2", "--json"];

    // This user can count the disputes, so the failure is pg_dump's own.
    let limited = sqlx::raw_sql("CREATE ROLE half LOGIN; GRANT SELECT ON disputes TO half");
    limited.execute(&mut site.connect("tregua", "postgres").await).await.unwrap();
    for args in
        [&scheduled[..], &["backup", "backups/tregua-before-upgrade.dump"], &["backup", "-"]]
    {
        let failed = finish(&mut site.tregua("half", "postgres", args)).await;
        assert!(failed.code == Some(1) && failed.stderr.contains("denied"), "{}", failed.stderr);
    }
    assert_eq!(names(&folder), before);
    assert_eq!(fs::read(folder.join("tregua-before-upgrade.dump")).unwrap(), b"earlier");

    let made = finish(&mut site.tregua("tregua", "postgres", &scheduled)).await;
    let made: serde_json::Value = serde_json::from_str(&made.stdout).expect(&made.stderr);
    let newest = made["file"].as_str().unwrap().strip_prefix("backups/").unwrap();
    assert_eq!(names(&folder), [old[1], newest, "tregua-before-upgrade.dump"]);

    let none = ["backup", "--dir", "backups", "--keep", "0"];
    assert_eq!(finish(&mut site.tregua("tregua", "postgres", &none)).await.code, Some(2));
    #[cfg(target_os = "linux")]
    {
        let mut to_full_disk = site.tregua("tregua", "postgres", &["backup", "-"]);
        to_full_disk.stdout(File::create("/dev/full").unwrap()).stderr(Stdio::null());
        assert_eq!(to_full_disk.status().await.unwrap().code(), Some(1));
    }
}

fn names(folder: &Path) -> Vec<String> {
    let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
    let mut names: Vec<_> = folder.read_dir().unwrap().flatten().map(name).collect();
    names.sort();
    names
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_terminal_is_neither_given_a_backup_nor_asked_for_one() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("tregua.toml"), config(&World::start().await.unwrap(), "")).unwrap();
    for command in ["backup", "restore"] {
        let line = format!("'{}' {command} -", env!("CARGO_BIN_EXE_tregua"));
        let mut terminal = tregua_faults::without_settings("script".as_ref());
        terminal.args(["--quiet", "--return", "--command", &line, "/dev/null"]);
        let ended = finish(terminal.current_dir(&dir).stdin(Stdio::null())).await;
        assert!(ended.code == Some(2) && ended.stdout.contains("terminal"), "{}", ended.stdout);
    }
}

#[tokio::test]
async fn the_users_script_makes_both_users_with_passwords_or_fails_and_makes_none() {
    let site = Site::new().await;
    let users = "SELECT coalesce(string_agg((rolpassword IS NOT NULL)::text, ' '), '')
                 FROM pg_authid WHERE rolname LIKE 'tregua\\_%'";
    let fails = async |passwords: &[(&str, &str)], cause: &str| {
        let ended = site.make_users(passwords).await;
        let said = String::from_utf8(ended.stderr).unwrap();
        assert!(!ended.status.success() && said.contains(cause), "{}: {said}", ended.status);
        assert_eq!(site.ask("tregua", "postgres", users).await, "");
    };
    fails(&[], "TREGUA_POSTGRES_SESSION_PASSWORD").await;
    fails(&[PASSWORDS[0], (PASSWORDS[1].0, " ")], "TREGUA_POSTGRES_CONSOLE_PASSWORD").await;
    let mut admin = site.connect("tregua", "postgres").await;
    sqlx::raw_sql("CREATE DATABASE tregua").execute(&mut admin).await.unwrap();
    fails(&PASSWORDS, "already exists").await;
    sqlx::raw_sql("DROP DATABASE tregua").execute(&mut admin).await.unwrap();

    assert!(site.make_users(&PASSWORDS).await.status.success());
    assert_eq!(site.ask("tregua", "postgres", users).await, "true true");
}
