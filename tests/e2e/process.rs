//! One run of the binary.

use std::path::Path;
use std::process::{ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::watch;
use tregua_sim::PATIENCE;

/// The binary in `dir`, with none of this process's Tregua settings.
pub(crate) fn tregua(dir: &Path) -> Command {
    let mut command = tregua_faults::without_settings(env!("CARGO_BIN_EXE_tregua").as_ref());
    command.current_dir(dir).stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// A command that has ended.
pub(crate) struct Ended {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) async fn finish(command: &mut Command) -> Ended {
    let output = tokio::time::timeout(PATIENCE * 2, command.output())
        .await
        .expect("the command to end")
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ended { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// A `tregua run`. If the test fails, its log is printed.
pub(crate) struct Process {
    child: Child,
    log: watch::Receiver<String>,
    address: String,
}

impl Process {
    /// Returns once it listens.
    pub(crate) async fn start(command: &mut Command) -> Process {
        let mut child =
            command.args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let (written, log) = watch::channel(String::new());
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                written.send_modify(|log| log.extend([&line, "\n"]));
            }
        });
        let mut process = Process { child, log, address: String::new() };
        let log = process.logs("listening on http://").await;
        let after = log.split_once("listening on http://").unwrap().1;
        process.address = after.split([' ', '\n', '"']).next().unwrap().into();
        process
    }

    pub(crate) fn log(&self) -> String {
        self.log.borrow().clone()
    }

    /// Waits for `text` in the log, and returns the log.
    pub(crate) async fn logs(&self, text: &str) -> String {
        let mut log = self.log.clone();
        let found = tokio::time::timeout(PATIENCE, log.wait_for(|log| log.contains(text))).await;
        assert!(matches!(found, Ok(Ok(_))), "the log never said {text:?}");
        drop(found);
        self.log()
    }

    pub(crate) async fn get(&self, path: &str) -> (u16, String) {
        #[expect(deprecated, reason = "ring is the one provider in the tree")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // Loading the system's certificates would be most of a probe's work.
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        let client = client.timeout(PATIENCE).build().unwrap();
        let response = client.get(format!("http://{}{path}", self.address)).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }

    /// Probes `/readyz`, as an orchestrator does, until it answers `status`.
    pub(crate) async fn probes(&self, status: u16) -> String {
        self.probe(|answered, _| answered == status).await
    }

    /// Probes `/readyz` until its body is as `wanted`.
    pub(crate) async fn probes_until(&self, wanted: impl Fn(&str) -> bool) {
        self.probe(|_, body| wanted(body)).await;
    }

    async fn probe(&self, wanted: impl Fn(u16, &str) -> bool) -> String {
        let mut period = tokio::time::interval(std::time::Duration::from_millis(200));
        let give_up_at = tokio::time::Instant::now() + PATIENCE;
        loop {
            let now = period.tick().await;
            let (status, body) = self.get("/readyz").await;
            if wanted(status, &body) {
                return body;
            }
            assert!(now < give_up_at, "/readyz still gives {status}: {body}");
        }
    }

    pub(crate) fn address(&self) -> &str {
        &self.address
    }

    pub(crate) fn pid(&self) -> i32 {
        self.child.id().unwrap().cast_signed()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.pid()), signal).unwrap();
    }

    /// Returns once the process has ended and its log is complete.
    pub(crate) async fn end(&mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        let status = tokio::time::timeout(PATIENCE, self.child.wait())
            .await
            .expect("the process to end")
            .unwrap();
        while self.log.changed().await.is_ok() {}
        status
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- log of the process at {} ---\n{}", self.address, self.log());
        }
    }
}
