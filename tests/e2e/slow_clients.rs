//! HTTP requests that never finish.
#![cfg(target_os = "linux")]

use futures::future::join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Duration, timeout};
use tregua_sim::{PATIENCE, World};

use crate::process::Process;
use crate::rig::{ROLES, Rig};

/// Each stops at another point: before the head, in it, in the body, and before the next request.
const UNFINISHED: [&str; 4] = [
    "",
    "GET / HTTP/1.1\r\nHost: tregua\r\n",
    "POST /login HTTP/1.1\r\nHost: tregua\r\nContent-Length: 99\r\n\
     Content-Type: application/x-www-form-urlencoded\r\n\r\ntoken=",
    "GET /healthz HTTP/1.1\r\nHost: tregua\r\n\r\n",
];

#[tokio::test(flavor = "multi_thread")]
async fn eleven_hundred_unfinished_requests_stop_neither_probes_nor_mediation() {
    rlimit::increase_nofile_limit(8192).unwrap();
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let mut command = rig.run_command(&ROLES.join(","));
    let process = Process::start(command.env("TREGUA_CONSOLE_TOKEN", "t".repeat(32))).await;
    rlimit::prlimit(process.pid(), rlimit::Resource::NOFILE, Some((1024, 1024)), None).unwrap();
    process.probes(200).await;

    let mut clients = Vec::new();
    for request in UNFINISHED.iter().cycle().take(1100) {
        let mut client = TcpStream::connect(process.address()).await.unwrap();
        // The server may have hung up already.
        let _ = client.write_all(request.as_bytes()).await;
        clients.push(client);
    }
    // Sooner than any of them times out.
    let probe = timeout(Duration::from_secs(8), process.get("/healthz")).await;
    assert_eq!(probe.expect("/healthz to answer").0, 200);
    let open = std::fs::read_dir(format!("/proc/{}/fd", process.pid())).unwrap().count();
    assert!(open < 512, "{open} file descriptors are in use");

    // New sockets are needed for this.
    rig.world.relay.go_down().await.unwrap();
    rig.world.relay.come_back().await.unwrap();
    rig.greeted("USD").await;

    let ended = async |mut client: TcpStream| drop(client.read_to_end(&mut Vec::new()).await);
    timeout(PATIENCE, join_all(clients.into_iter().map(ended))).await.expect("each to be closed");
    println!("{open} file descriptors were in use");
}
