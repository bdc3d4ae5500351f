use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::path::Path;

use crate::error::Error;
use crate::folder::{Folder, check_owner, read_if_present};
use crate::orphan::ServerLock;
use crate::process::{self, Process};
use crate::programs::Search;

pub(crate) const FOLDER: &str = "nats";
const CONFIG: &str = "nats.conf";
const USER: &str = "tregua";
/// Below the ports that systems hand out by themselves, so that ours is still free at a restart.
const PORTS: Range<u16> = 20_000..32_000;
const PORT_ATTEMPTS: usize = 20;

/// A nats-server with JetStream on files, on loopback and behind a random password.
pub struct Nats {
    // Fields drop in order: the server stops before its folder is free for another owner.
    process: Process,
    _folder: Folder,
    url: String,
}

impl Nats {
    /// Fails if [`Nats::start`] would refuse what is in `data_dir`. It changes nothing.
    pub fn check_folder(data_dir: impl AsRef<Path>) -> Result<(), Error> {
        check_owner(&data_dir.as_ref().join(FOLDER))
    }

    /// Starts it in `<data_dir>/nats`, at its previous URL unless that port has been taken.
    pub async fn start(data_dir: impl AsRef<Path>) -> Result<Self, Error> {
        let program = Search::of_this_user().nats().await?;
        let folder = Folder::claim(&data_dir.as_ref().join(FOLDER)).await?;
        let previous = read_if_present(&folder.path().join(CONFIG))?.unwrap_or_default();
        let mut endpoint = Endpoint::from_config(&previous).unwrap_or_else(Endpoint::random);

        let mut attempts = 1;
        let process = loop {
            match launch(&program, &folder, &endpoint).await {
                Err(Error::Exited { .. }) if attempts < PORT_ATTEMPTS && endpoint.is_taken() => {
                    attempts += 1;
                    endpoint = Endpoint::random();
                }
                launched => break launched?,
            }
        };
        let url = format!("nats://{USER}:{}@127.0.0.1:{}", endpoint.password, endpoint.port);
        folder.publish_url(&url)?;
        Ok(Self { process, _folder: folder, url })
    }

    /// It holds the user and password, which `async-nats` wants as connect options. Do not log it.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// Resolves if the server ends by itself. Safe to cancel.
    pub async fn exited(&mut self) -> Error {
        self.process.exited().await
    }

    /// Dropping it does the same, but blocks the thread.
    pub async fn stop(mut self) {
        self.process.stop().await;
    }
}

async fn launch(program: &Path, folder: &Folder, endpoint: &Endpoint) -> Result<Process, Error> {
    let server_lock = ServerLock::acquire(folder).await?;
    folder.write(CONFIG, &endpoint.config())?;
    let mut command = process::command(program);
    command.arg("--config").arg(folder.path().join(CONFIG));
    command.args(["--jetstream", "--store_dir"]).arg(folder.path());
    let mut process = Process::spawn("nats-server", command, folder, server_lock)?;
    process.until_ready(|process| process.log().contains("Server is ready")).await?;
    Ok(process)
}

struct Endpoint {
    port: u16,
    password: String,
}

impl Endpoint {
    fn random() -> Self {
        Self { port: rand::random_range(PORTS), password: hex::encode(rand::random::<[u8; 24]>()) }
    }

    fn from_config(config: &str) -> Option<Self> {
        let value = |key| config.lines().find_map(|line| line.trim().strip_prefix(key));
        Some(Self {
            port: value("port: ")?.parse().ok()?,
            password: value("password: ")?.trim_matches('"').to_owned(),
        })
    }

    /// JetStream is named here too: at a SIGHUP the server turns off what its file does not name.
    fn config(&self) -> String {
        let Self { port, password } = self;
        format!(
            "# Tregua writes this file at each start.\nhost: 127.0.0.1\nport: {port}\n\
             jetstream: enabled\n\
             authorization {{\n  user: {USER}\n  password: \"{password}\"\n  timeout: 30\n}}\n"
        )
    }

    fn is_taken(&self) -> bool {
        TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).is_err()
    }
}
