//! The real `mostro-cli`, as one person's installation.

use std::path::PathBuf;
use std::process::Command;

use nostr_sdk::prelude::{Keys, PublicKey, RelayUrl};

use crate::node::Node;
use crate::process::{finish, program};

pub(crate) struct Client {
    home: PathBuf,
    node: PublicKey,
    relay: RelayUrl,
    pow: u8,
    /// A solver's or the operator's keys. A trader's client makes its own.
    admin: Option<Keys>,
}

impl Client {
    pub(crate) fn new(home: PathBuf, node: &Node, admin: Option<&Keys>) -> Client {
        Client {
            home,
            node: node.keys.public_key(),
            relay: node.relay.url.clone(),
            pow: node.settings.pow.max(node.settings.pow_first_contact),
            admin: admin.cloned(),
        }
    }

    /// Runs a command line whose arguments hold no spaces, and returns what it printed.
    pub(crate) async fn run(&self, line: &str) -> String {
        self.try_run(line).await.unwrap_or_else(|printed| panic!("{line} failed:\n{printed}"))
    }

    pub(crate) async fn try_run(&self, line: &str) -> Result<String, String> {
        finish(self.command(line)).await
    }

    /// As [`Client::run`], with `text` as the last argument.
    pub(crate) async fn run_with(&self, line: &str, text: &str) -> String {
        let mut command = self.command(line);
        command.arg(text);
        finish(command).await.unwrap_or_else(|printed| panic!("{line} failed:\n{printed}"))
    }

    /// The keys of its latest trade.
    pub(crate) async fn trade_keys(&self) -> Keys {
        let printed = self.run("getlasttradeprivkey").await;
        let line = printed.lines().find(|line| line.contains("Private Key (hex)")).unwrap();
        Keys::parse(line.split_whitespace().last().unwrap()).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = program("MOSTRO_CLI_BIN", &self.home);
        command
            .env("MCLI_DIR", &self.home)
            .env("RELAYS", self.relay.as_str())
            .env("MOSTRO_PUBKEY", self.node.to_hex())
            .env("POW", self.pow.to_string())
            .envs(self.admin.iter().map(|keys| ("ADMIN_NSEC", keys.secret_key().to_secret_hex())))
            .args(line.split(' '));
        command
    }
}
