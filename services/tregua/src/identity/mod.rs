//! A database belongs to one node and to one key of Tregua's. This compares them with the config.
//!
//! Session has the database and no key. Ingest and sender have the key and no database, so they ask.

mod guard;
mod traces;

use nostr_sdk::prelude::{Keys, RelayUrl, ToBech32};
use tregua_config::Config;
use tregua_domain::PubKey;
use tregua_domain::identity::{Identity, KeyRecords};
use tregua_mostro::{pub_key, public_key};
use tregua_store::Store;

pub(crate) use self::guard::{answer, ask, guard};
use crate::exit::Usage;
use crate::roles::Role;

/// The keys that a process was started with.
pub(crate) struct Claim {
    node: PubKey,
    /// Absent if none of its roles holds the key.
    keys: Option<Keys>,
    relays: Vec<RelayUrl>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comparison {
    /// As far as the database shows its keys, they are the config's.
    Same,
    /// It holds nothing that could show a key.
    Empty,
    /// It has no stored keys, and no relay has the events that would show them.
    Unproven,
    /// It has no stored keys, and no relay answers.
    Undecided,
    OtherNode(PubKey),
    /// With the right key, if that shows.
    OtherKey(Option<PubKey>),
}

impl Claim {
    pub(crate) fn new(config: &Config, keys: Option<Keys>) -> Claim {
        Claim { node: config.mostro.pubkey, keys, relays: config.mostro.relays.clone() }
    }

    pub(crate) fn identity(&self) -> Option<Identity> {
        Some(Identity::new(self.node, self.own()?))
    }

    pub(crate) async fn compare(&self, records: &KeyRecords) -> Comparison {
        match records.stored {
            Some(stored) => self.compare_keys(stored.node, Some(stored.own)),
            None => self.compare_traces(records).await,
        }
    }

    /// Fails, as a config error, if the database is known to belong to other keys.
    pub(crate) async fn verify(&self, records: &KeyRecords) -> Result<Comparison, Usage> {
        let cause = match self.compare(records).await {
            Comparison::OtherNode(node) => format!(
                "the database belongs to another node, {}, and `mostro.pubkey` is {}",
                npub(node),
                npub(self.node)
            ),
            Comparison::OtherKey(right) => format!(
                "the database belongs to another key of Tregua's{}, and this process has {}",
                right.map(|key| format!(", {}", npub(key))).unwrap_or_default(),
                self.own().map(npub).unwrap_or_default()
            ),
            comparison => return Ok(comparison),
        };
        Err(Usage(format!(
            "{cause}. Put the earlier key back, or use another database. To change the key on \
             purpose, run `tregua rekey`, which hands the live disputes to the solvers"
        )))
    }

    /// Returns whether the keys are stored, and these. If none are, `adopt` offers these.
    async fn settle<F>(
        &self,
        records: KeyRecords,
        adopt: impl FnOnce(Identity) -> F,
    ) -> Result<bool, Usage>
    where
        F: Future<Output = Option<KeyRecords>>,
    {
        let comparison = self.verify(&records).await?;
        let may_adopt = records.stored.is_none() && comparison != Comparison::Undecided;
        let Some(identity) = self.identity().filter(|_| may_adopt) else {
            return Ok(records.stored.is_some());
        };
        if comparison == Comparison::Unproven {
            tracing::warn!("nothing shows which keys the database has had; storing the config's");
        }
        // Another process may have been first.
        let Some(records) = adopt(identity).await.filter(|it| it.stored.is_some()) else {
            return Ok(false);
        };
        self.verify(&records).await.map(|_| true)
    }

    fn compare_keys(&self, node: PubKey, own: Option<PubKey>) -> Comparison {
        match own.zip(self.own()) {
            _ if node != self.node => Comparison::OtherNode(node),
            Some((right, ours)) if right != ours => Comparison::OtherKey(Some(right)),
            _ => Comparison::Same,
        }
    }

    fn own(&self) -> Option<PubKey> {
        self.keys.as_ref().map(|keys| pub_key(keys.public_key()))
    }
}

/// For a process with the session role, before any timer can fire.
pub(crate) async fn check(config: &Config, roles: &[Role], store: &Store) -> anyhow::Result<()> {
    let has_key = roles.iter().any(|role| role.uses_relays());
    let claim = Claim::new(config, has_key.then(|| config.secrets.private_key()).transpose()?);
    let adopt = |identity| async move { records(store, Some(identity)).await.ok() };
    claim.settle(store.key_records().await?, adopt).await?;
    Ok(())
}

/// If the database has no keys yet, it stores those that are `offered`.
async fn records(store: &Store, offered: Option<Identity>) -> anyhow::Result<KeyRecords> {
    if let Some(identity) = offered {
        store.adopt_identity(identity).await?;
    }
    Ok(store.key_records().await?)
}

fn npub(key: PubKey) -> String {
    let Ok(npub) = public_key(key).to_bech32();
    npub
}
