//! The real servers, started, crashed and started again.
#![cfg(test)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use async_nats::{ConnectOptions, ServerAddr, jetstream};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpgid};
use sqlx::{Connection, PgConnection};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use tregua_servers::{Error, Nats, Postgres, running_urls};

/// Closed to other users, like root's home.
fn private_dir() -> tempfile::TempDir {
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir().unwrap()
}

fn pid(raw: u32) -> Pid {
    Pid::from_raw(raw.try_into().unwrap())
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

/// Stores one more message, and returns how many there are.
async fn add_message(url: &str) -> u64 {
    let address: ServerAddr = url.parse().unwrap();
    let (user, password) = (address.username().unwrap(), address.password().unwrap());
    let options = ConnectOptions::with_user_and_password(user.into(), password.into());
    let mut context = jetstream::new(options.connect(url).await.unwrap());
    context.set_timeout(std::time::Duration::from_secs(60));
    context.get_or_create_stream("notes").await.unwrap();
    context.publish("notes", "x".into()).await.unwrap().await.unwrap().sequence
}

/// Stores one more row, and returns how many there are.
async fn add_row(url: &str) -> i64 {
    let mut db = PgConnection::connect(url).await.unwrap();
    let insert = "CREATE TABLE IF NOT EXISTS notes (); INSERT INTO notes DEFAULT VALUES";
    sqlx::raw_sql(insert).execute(&mut db).await.unwrap();
    sqlx::query_scalar("SELECT count(*) FROM notes").fetch_one(&mut db).await.unwrap()
}

#[tokio::test]
async fn nats_keeps_its_url_and_messages_through_a_stop_and_a_crash() {
    let dir = private_dir();
    let nats = Nats::start(&dir).await.unwrap();
    let url = nats.url().to_owned();
    assert_eq!(add_message(&url).await, 1);
    nats.stop().await;

    let mut nats = Nats::start(&dir).await.unwrap();
    kill(pid(nats.pid()), Signal::SIGKILL).unwrap();
    assert!(nats.exited().await.to_string().contains("SIGKILL"));
    drop(nats);

    let _nats = Nats::start(&dir).await.unwrap();
    assert_eq!(add_message(&url).await, 2);
}

/// `systemctl kill` sends it to every process of the unit.
#[tokio::test]
async fn nats_goes_on_storing_after_a_sighup() {
    let dir = private_dir();
    let nats = Nats::start(&dir).await.unwrap();
    kill(pid(nats.pid()), Signal::SIGHUP).unwrap();
    let log = || fs::read_to_string(dir.path().join("nats/nats-server.log")).unwrap();
    let has_reacted = async {
        while !log().contains("server configuration") {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(60), has_reacted).await.unwrap();
    assert_eq!(add_message(nats.url()).await, 1);
}

#[tokio::test]
async fn nats_refuses_a_client_without_the_password() {
    let dir = private_dir();
    let nats = Nats::start(&dir).await.unwrap();
    let refusal = async_nats::connect(nats.url().split_once('@').unwrap().1).await.unwrap_err();
    assert_eq!(refusal.kind(), async_nats::ConnectErrorKind::AuthorizationViolation);
    assert_eq!(mode(&dir.path().join("nats/nats.conf")), 0o600);
    assert_eq!(mode(&dir.path().join("nats")), 0o700);
}

#[tokio::test]
async fn nats_moves_when_its_port_is_taken() {
    let dir = private_dir();
    let old = Nats::start(&dir).await.unwrap().url().to_owned();
    let _taken = std::net::TcpListener::bind(old.split_once('@').unwrap().1).unwrap();
    let nats = Nats::start(&dir).await.unwrap();
    assert_ne!(nats.url(), old);
    assert_eq!(add_message(nats.url()).await, 1);
}

#[tokio::test]
async fn a_folder_has_one_owner_whose_url_others_can_read() {
    let dir = private_dir();
    assert!(running_urls(&dir).unwrap().nats.is_none());
    let nats = Nats::start(&dir).await.unwrap();
    assert!(matches!(Nats::start(&dir).await, Err(Error::InUse(_))));
    assert_eq!(running_urls(&dir).unwrap().nats.as_deref(), Some(nats.url()));

    let server = pid(nats.pid());
    assert_eq!(getpgid(Some(server)), Ok(server));
    drop(nats);
    assert!(kill(server, None).is_err());
    assert!(running_urls(&dir).unwrap().nats.is_none());
}

#[tokio::test]
async fn a_process_with_a_dead_servers_pid_is_left_alone() {
    let dir = private_dir();
    Nats::start(&dir).await.unwrap().stop().await;
    let mut bystander = std::process::Command::new("sleep");
    let mut bystander = bystander.arg("600").process_group(0).spawn().unwrap();
    fs::write(dir.path().join("nats/server.lock"), format!("{} 1", bystander.id())).unwrap();

    let _nats = Nats::start(&dir).await.unwrap();
    assert!(bystander.try_wait().unwrap().is_none());
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
}

#[tokio::test]
async fn postgres_survives_a_half_made_cluster_an_awkward_path_and_a_crash() {
    let dir = private_dir();
    let data = dir.path().join("it's a long, año+100% \"odd\" name ".repeat(4));
    fs::create_dir_all(data.join("postgres/data.new/base")).unwrap();

    let mut postgres = Postgres::start(&data).await.unwrap();
    let url = postgres.url().to_owned();
    assert_eq!(add_row(&url).await, 1);
    kill(pid(postgres.pid()), Signal::SIGKILL).unwrap();
    assert!(matches!(postgres.exited().await, Error::Exited { .. }));
    drop(postgres);

    let _postgres = Postgres::start(&data).await.unwrap();
    assert_eq!(add_row(&url).await, 2);
    let mut db = PgConnection::connect(&url).await.unwrap();
    let settings =
        sqlx::query_as("SELECT current_setting('fsync'), current_setting('listen_addresses')");
    let settings: (String, String) = settings.fetch_one(&mut db).await.unwrap();
    assert_eq!(settings, ("on".into(), String::new()));
    assert_eq!((mode(dir.path()), mode(&data.join("postgres"))), (0o700, 0o700));
}

#[tokio::test]
async fn a_cluster_of_another_major_version_is_refused() {
    let dir = private_dir();
    fs::create_dir_all(dir.path().join("postgres/data")).unwrap();
    fs::write(dir.path().join("postgres/data/PG_VERSION"), "9.6\n").unwrap();
    let error = Postgres::start(&dir).await.err().unwrap().to_string();
    assert!(error.contains("made by PostgreSQL 9.6"), "{error}");
}

/// The owner is this same test, run again in a child process.
#[tokio::test]
async fn servers_orphaned_by_a_killed_owner_are_replaced_with_their_data() {
    const OWNER: &str = "TREGUA_TEST_IS_OWNER";
    if std::env::var_os(OWNER).is_some() {
        let _servers = tokio::try_join!(Nats::start("a b+c"), Postgres::start("a b+c")).unwrap();
        println!("owner ready");
        tokio::io::stdin().read_to_end(&mut Vec::new()).await.unwrap();
        return;
    }
    let dir = private_dir();
    let mut owner = Command::new(std::env::current_exe().unwrap())
        .args(["servers_orphaned_by_a_killed_owner", "--nocapture"])
        .env(OWNER, "1")
        .current_dir(&dir)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(owner.stdout.take().unwrap()).lines();
    while !lines.next_line().await.unwrap().unwrap().contains("owner ready") {}

    let data = dir.path().join("a b+c");
    let urls = running_urls(&data).unwrap();
    let (nats_url, postgres_url) = (urls.nats.unwrap(), urls.postgres.unwrap());
    owner.kill().await.unwrap();
    assert_eq!((add_message(&nats_url).await, add_row(&postgres_url).await), (1, 1));
    assert!(running_urls(&data).unwrap().postgres.is_none());

    let (nats, postgres) = tokio::try_join!(Nats::start(&data), Postgres::start(&data)).unwrap();
    assert_eq!((nats.url(), postgres.url()), (&*nats_url, &*postgres_url));
    assert_eq!((add_message(&nats_url).await, add_row(&postgres_url).await), (2, 2));
}
