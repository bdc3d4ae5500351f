//! The real `mostrod`, with every address in its settings on loopback.

use std::path::{Path, PathBuf};

use mostro_core::prelude::{Action, unwrap_message_nip44};
use nostr_sdk::prelude::{Event, Keys, Kind, PublicKey, ToBech32};

use crate::lnd::Lnd;
use crate::process::{Daemon, program};
use crate::relay::Relay;

pub(crate) const ORDER: Kind = Kind::Custom(38383);
pub(crate) const DISPUTE: Kind = Kind::Custom(38386);

/// What the tests vary in the node's settings.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings {
    /// The key that it registers as a read-only solver.
    pub(crate) assistant: Option<PublicKey>,
    pub(crate) pow: u8,
    pub(crate) pow_first_contact: u8,
}

pub(crate) struct Node {
    daemon: Option<Daemon>,
    pub(crate) keys: Keys,
    pub(crate) settings: Settings,
    pub(crate) relay: Relay,
    pub(crate) lnd: Lnd,
    home: PathBuf,
}

impl Node {
    pub(crate) async fn start(home: &Path, relay: Relay, settings: Settings) -> Node {
        std::fs::create_dir_all(home).unwrap();
        let (keys, lnd) = (Keys::generate(), Lnd::start(home).await);
        let mut node = Node { daemon: None, keys, settings, relay, lnd, home: home.into() };
        node.restart().await;
        node
    }

    /// Starts the daemon anew, with the same database and the current `settings`.
    pub(crate) async fn restart(&mut self) {
        self.daemon = None;
        std::fs::write(self.home.join("settings.toml"), self.settings_file()).unwrap();
        let mut command = program("MOSTROD_BIN", &self.home);
        // It clears the screen as it starts, and gives up if it cannot tell how.
        command.env("TERM", "xterm").arg("-d").arg(&self.home);
        self.daemon.insert(Daemon::start(command)).logs("Scheduler Started").await;
    }

    /// Waits until the node has sent `action` to the holder of `keys`.
    pub(crate) async fn tells(&self, keys: &Keys, action: Action) {
        let is_wanted = |event: &Event| {
            event.pubkey == self.keys.public_key()
                && event.tags.public_keys().any(|key| key == keys.public_key())
                && matches!(unwrap_message_nip44(event, keys), Ok(Some(opened))
                    if opened.message.get_inner_message_kind().action == action)
        };
        self.relay.record.wait_for(&format!("the node's {action}"), is_wanted).await.unwrap();
    }

    fn settings_file(&self) -> String {
        let Settings { assistant, pow, pow_first_contact } = self.settings;
        let assistant = assistant.map(|key| format!(r#"serbero_pubkey = "{key}""#));
        format!(
            include_str!("settings.toml.in"),
            home = self.home.display(),
            lnd = self.lnd.address,
            nsec = self.keys.secret_key().to_bech32().unwrap(),
            relay = self.relay.url,
            assistant = assistant.unwrap_or_default(),
            pow = pow,
            pow_first_contact = pow_first_contact,
        )
    }
}
