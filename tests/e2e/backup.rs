//! `tregua backup` and `tregua restore`, and PostgreSQL over TLS.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use nix::sys::signal::Signal;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use sqlx::{Connection, PgConnection};
use tokio::process::Command;
use tregua_domain::SessionState;
use tregua_servers::{Postgres, postgres_client};
use tregua_sim::World;

use crate::console::print;
use crate::process::{Ended, Process, finish, tregua};
use crate::rig::{Layout, Rig, config};

#[tokio::test(flavor = "multi_thread")]
async fn a_conversation_carries_on_from_a_backup_with_an_empty_nats() {
    let mut rig = Rig::start(Layout::OneProcess).await;
    let dispute = rig.greeted("ARS").await;
    dispute.seller.say("ya me llegó completo").unwrap();
    dispute.seller.next().await.unwrap();
    rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    print(&rig, &["backup", "tregua.dump"]).await;
    assert_eq!(rig.dir.path().join("tregua.dump").metadata().unwrap().mode() & 0o777, 0o600);
    assert_fails(finish(rig.command().args(["restore", "tregua.dump"])).await, "already holds");
    rig.processes.pop().unwrap().end(Signal::SIGKILL).await;
    dispute.seller.say("sí").unwrap();

    let elsewhere = |args: &[&str]| {
        let mut command = rig.command();
        command.env_remove("TREGUA_NATS_URL").env_remove("TREGUA_DATABASE_URL");
        command.args(args).args(["--data-dir", "fresh"]);
        command
    };
    let whole = fs::read(rig.dir.path().join("tregua.dump")).unwrap();
    fs::write(rig.dir.path().join("cut.dump"), &whole[..whole.len() - 500]).unwrap();
    assert_fails(finish(&mut elsewhere(&["restore", "cut.dump"])).await, "nothing was restored");
    assert_fails(finish(&mut elsewhere(&["restore", "tregua.toml"])).await, "is not a backup");
    assert_fails(finish(&mut elsewhere(&["backup", "tregua.dump"])).await, "never used");
    let restored = finish(&mut elsewhere(&["restore", "tregua.dump", "--json"])).await;
    assert_eq!(restored.stdout, "{\"disputes\":1}\n", "{}", restored.stderr);

    let mut process = Process::start(&mut elsewhere(&["run"])).await;
    let carried_on = async {
        rig.world.solver.wait_for(dispute.id, "guidance sent: payment_arrived").await?;
        tokio::try_join!(dispute.buyer.next(), dispute.seller.next())
    };
    let carried_on = carried_on.await;
    let again = finish(&mut elsewhere(&["backup", "again.dump"])).await;
    // Only this stops its private servers.
    process.end(Signal::SIGTERM).await;
    let (to_buyer, _) = carried_on.unwrap();
    assert_eq!(again.code, Some(0), "{}", again.stderr);
    assert_ne!(to_buyer.text, dispute.buyer.heard()[0].text);
    assert_eq!(
        (dispute.buyer.heard().len(), dispute.seller.heard().len(), dispute.takes()),
        (2, 3, 1)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_of_0_1_0_replaces_a_newer_empty_schema_and_spares_other_tables() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let mut admin = PgConnection::connect(rig.postgres.url()).await.unwrap();
    let wipe = "DROP SCHEMA public CASCADE; CREATE SCHEMA public";
    for sql in [wipe, include_str!("../fixtures/0.1.0/database.sql")] {
        sqlx::raw_sql(sql).execute(&mut admin).await.unwrap();
    }
    let disputes = rig.store.count_disputes().await.unwrap().unwrap();
    print(&rig, &["backup", "old.dump"]).await;
    for sql in [wipe, "CREATE TABLE public.theirs ()"] {
        sqlx::raw_sql(sql).execute(&mut admin).await.unwrap();
    }
    print(&rig, &["migrate"]).await;

    let restored = print(&rig, &["restore", "old.dump", "--json"]).await;
    assert_eq!(restored, format!("{{\"disputes\":{disputes}}}\n"));
    sqlx::raw_sql("TABLE public.theirs; TABLE public.proof_key").execute(&mut admin).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn postgresql_over_tls_works_only_with_a_trusted_certificate() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    fs::write(dir.join("tregua.toml"), config(&World::start().await.unwrap(), "")).unwrap();
    let (_server, port) = tls_server(dir).await;
    fs::write(dir.join("other.pem"), authority("Another").pem()).unwrap();
    let url = |query: &str| format!("postgres://app:s3cret%2F@127.0.0.1:{port}/app?{query}");
    let with = |query: &str, args: &[&str]| -> Command {
        let mut command = tregua(dir);
        command.env("TREGUA_DATABASE_URL", url(query)).args(args);
        command
    };

    let trusted = "sslmode=verify-full&sslrootcert=ca.pem";
    // The last one replaces a schema that has no disputes.
    for args in [&["migrate"][..], &["backup", "tls.dump"], &["restore", "tls.dump"]] {
        let ended = finish(&mut with(trusted, args)).await;
        assert_eq!(ended.code, Some(0), "{args:?}: {}", ended.stderr);
    }
    let untrusted = "sslmode=verify-full&sslrootcert=other.pem";
    assert_fails(finish(&mut with(untrusted, &["migrate"])).await, "certificate");
    assert_fails(finish(&mut with("sslmode=disable", &["migrate"])).await, "no pg_hba.conf entry");

    let major = fs::read_to_string(dir.join("postgres/data/PG_VERSION")).unwrap();
    let dump =
        postgres_client("pg_dump", major.trim().parse().unwrap(), &url(trusted)).await.unwrap();
    assert!(dump.as_std().get_args().all(|arg| !arg.to_string_lossy().contains("s3cret")));
}

/// A server on loopback that takes only TLS, with a certificate that `ca.pem` vouches for.
async fn tls_server(dir: &Path) -> (Postgres, u16) {
    let plain = Postgres::start(dir).await.unwrap();
    let mut admin = PgConnection::connect(plain.url()).await.unwrap();
    for sql in ["CREATE ROLE app LOGIN PASSWORD 's3cret/'", "CREATE DATABASE app OWNER app"] {
        sqlx::raw_sql(sql).execute(&mut admin).await.unwrap();
    }
    plain.stop().await;

    let (issuer, key) = (authority("Trusted"), KeyPair::generate().unwrap());
    let names = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    let certificate = names.signed_by(&key, &issuer).unwrap();
    fs::write(dir.join("ca.pem"), issuer.pem()).unwrap();
    let cluster = dir.join("postgres/data");
    let owner = cluster.metadata().unwrap();
    for (name, text) in [
        ("server.crt", certificate.pem()),
        ("server.key", key.serialize_pem()),
        ("pg_hba.conf", "hostssl app app 127.0.0.1/32 md5\n".into()),
    ] {
        let path = cluster.join(name);
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        chown(&path, Some(owner.uid()), Some(owner.gid())).unwrap();
    }
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let settings = ["listen_addresses=127.0.0.1", &format!("port={port}"), "ssl=on"];
    (Postgres::start_with(dir, &settings).await.unwrap(), port)
}

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

#[track_caller]
fn assert_fails(ended: Ended, cause: &str) {
    assert!(ended.code == Some(1) && ended.stderr.contains(cause), "{}", ended.stderr);
}
