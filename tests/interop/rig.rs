//! A relay, a node, a human solver and Tregua, in a temporary folder.

use std::sync::Arc;

use mostro_core::prelude::Action;
use nostr_sdk::prelude::{Event, Keys, PublicKey, ToBech32};
use tempfile::TempDir;
use tregua_sim::Solver;
use uuid::Uuid;

use crate::client::Client;
use crate::node::{Node, Settings};
use crate::process::{Daemon, program};
use crate::relay::Relay;

/// For tests that need not sit out the default 20 s at each turn.
pub(crate) const QUICK_TURNS: &str = r#"mediation.quiet_period = "200ms""#;

pub(crate) struct Rig {
    pub(crate) tregua: Daemon,
    /// Tregua's keys.
    pub(crate) keys: Keys,
    pub(crate) node: Node,
    /// The client of a human solver with write permission.
    pub(crate) solver: Client,
    /// What that solver has had from Tregua.
    pub(crate) inbox: Solver,
    dir: TempDir,
}

impl Rig {
    /// The node has registered Tregua's key, and asks for no proof of work.
    pub(crate) async fn start(tregua: &str) -> Rig {
        Rig::start_with(tregua, |key| Settings { assistant: Some(key), ..Settings::default() })
            .await
    }

    /// `tregua` is added to Tregua's config. The node's `settings` are given Tregua's key.
    pub(crate) async fn start_with(
        tregua: &str,
        settings: impl FnOnce(PublicKey) -> Settings,
    ) -> Rig {
        let (dir, keys) = (tempfile::tempdir().unwrap(), Keys::generate());
        let relay = Relay::start(&dir.path().join("relay")).await;
        let inbox = Solver::new(keys.public_key(), std::slice::from_ref(&relay.record));
        let node = Node::start(&dir.path().join("node"), relay, settings(keys.public_key())).await;

        let operator = Client::new(dir.path().join("operator"), &node, Some(&node.keys));
        let npub = inbox.public_key().to_bech32().unwrap();
        operator.run(&format!("admaddsolver -n {npub}:write")).await;
        node.tells(&node.keys, Action::AdminAddSolver).await;
        let solver = Client::new(dir.path().join("solver"), &node, Some(inbox.keys()));

        let mut command = program("TREGUA_BIN", dir.path());
        // It looks for nats-server and PostgreSQL by these.
        for name in ["PATH", "HOME", "XDG_DATA_HOME"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command.env("TREGUA_PRIVATE_KEY", keys.secret_key().to_secret_hex());
        command.env("TREGUA_LOG", "debug").args(["run", "--listen", "127.0.0.1:0"]);
        std::fs::write(dir.path().join("tregua.toml"), config(&node, &inbox) + tregua).unwrap();
        let mut tregua = Daemon::start(command);
        tregua.logs("listening on http://").await;
        Rig { tregua, keys, node, solver, inbox, dir }
    }

    /// A new trader's client.
    pub(crate) fn client(&self) -> Client {
        Client::new(tempfile::tempdir_in(&self.dir).unwrap().keep(), &self.node, None)
    }

    /// The subjects that the solver has had, in order, without any count in brackets.
    pub(crate) fn subjects(&self, dispute: Uuid) -> Vec<String> {
        let received = self.inbox.received(dispute);
        received.iter().map(|dm| dm.subject.split(" (").next().unwrap().to_owned()).collect()
    }

    /// Everything that Tregua has sent to the node.
    pub(crate) fn requests(&self) -> Vec<Arc<Event>> {
        let events = self.node.relay.record.log().into_iter().map(|arrival| arrival.event);
        events
            .filter(|event| event.pubkey == self.keys.public_key())
            .filter(|event| event.tags.public_keys().any(|key| key == self.node.keys.public_key()))
            .collect()
    }
}

fn config(node: &Node, solver: &Solver) -> String {
    format!(
        r#"mostro.pubkey = "{node}"
mostro.relays = ["{relay}"]
solvers = [{{ pubkey = "{solver}", permission = "write" }}]
mediation.enabled = true
"#,
        node = node.keys.public_key(),
        relay = node.relay.url,
        solver = solver.public_key(),
    )
}
