//! A rig whose private NATS server has a user for each role.
#![cfg(not(feature = "containers"))]

use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tregua_bus::Bus;
use tregua_sim::PATIENCE;

use crate::process::Process;
use crate::rig::Rig;

pub(crate) const SHIPPED: &str = include_str!("../../deploy/helm/tregua/files/nats-users.conf");
pub(crate) const OF_0_1_0: &str = include_str!("../fixtures/0.1.0/nats-users.conf");

impl Rig {
    /// Has NATS admit `users` and no other, and returns once `newcomer` can connect.
    pub(crate) async fn admit(&self, users: &str, newcomer: &str) {
        let variables = users.split_whitespace().filter_map(|word| word.strip_prefix('$'));
        let passwords: String = variables.map(|name| format!("{name}: test\n")).collect();
        let (host, port) = self.nats_address().split_once(':').unwrap();
        let users = users.replace("authorization {", "authorization {\ntimeout: 30");
        let folder = self.dir.path().join("nats");
        let config = format!(
            "host: {host}\nport: {port}\njetstream {{ store_dir: {folder:?} }}\n{passwords}{users}"
        );
        std::fs::write(folder.join("nats.conf"), config).unwrap();
        kill(Pid::from_raw(self.nats.pid().cast_signed()), Signal::SIGHUP).unwrap();
        let admitted = async {
            while Bus::visit(&self.nats_url_of(newcomer)).await.is_err() {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        tokio::time::timeout(PATIENCE, admitted).await.expect("NATS to reload");
    }

    pub(crate) fn nats_url_of(&self, role: &str) -> String {
        format!("nats://{role}:test@{}?role={role}", self.nats_address())
    }

    /// Runs `role` as its own NATS user.
    pub(crate) async fn run_as(&mut self, role: &str) {
        let mut command = self.run_command(role);
        command.env("TREGUA_NATS_URL", self.nats_url_of(role));
        self.processes.push(Process::start(&mut command).await);
    }

    fn nats_address(&self) -> &str {
        self.nats.url().rsplit('@').next().unwrap()
    }
}
