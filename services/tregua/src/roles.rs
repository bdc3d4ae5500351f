//! The roles, and what each needs in order to start.

use std::sync::Arc;

use anyhow::Context;
use clap::ValueEnum;
use futures::FutureExt;
use futures::future::BoxFuture;
use nostr_sdk::prelude::PublicKey;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tregua_bus::Bus;
use tregua_classifier::Classifier;
use tregua_config::Config;
use tregua_domain::PubKey;
use tregua_reader::Reader;
use tregua_reply_gate::Gate;
use tregua_store::Store;
use tregua_writer::Writer;

use crate::identity;
use crate::reload::{LiveConfig, changes};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    clap::ValueEnum,
    strum::Display,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Role {
    /// Follows the relays (needs the Nostr key)
    Ingest,
    /// Applies inputs and runs timers, and sends phone alerts (needs PostgreSQL, and their tokens)
    Session,
    /// Reads the parties' messages (needs the model's key, if any)
    Classifier,
    /// Decides whether to reply (needs the model's key, if any)
    ReplyGate,
    /// Drafts and reviews briefs and questions (needs the model's key, if any)
    Writer,
    /// Reads the parties' receipts (needs Tesseract and Poppler, and no secret)
    Reader,
    /// Signs and publishes (needs the Nostr key)
    Sender,
    /// Serves the web view (needs PostgreSQL, to read, and TREGUA_CONSOLE_TOKEN or console.url)
    Console,
}

/// What a role is given when it starts.
pub(crate) struct Wiring {
    pub(crate) bus: Bus,
    pub(crate) store: Option<Store>,
    pub(crate) config: LiveConfig,
    /// Whether the role has a relay, for the roles that use one.
    pub(crate) has_relay: watch::Sender<bool>,
    pub(crate) stop: CancellationToken,
}

/// A role that has read its settings and secrets, and waits only for its servers.
pub(crate) type Prepared = Box<dyn FnOnce(Wiring) -> BoxFuture<'static, anyhow::Result<()>>>;

impl Role {
    /// Each role that `--role` names, once and in order; or all, if it names none.
    pub(crate) fn chosen(named: &[Role]) -> Vec<Role> {
        let is_chosen = |role: &Role| named.is_empty() || named.contains(role);
        Role::value_variants().iter().copied().filter(is_chosen).collect()
    }

    /// Whether `roles` are all that an installation must have. It can do without a reader.
    pub(crate) fn are_whole(roles: &[Role]) -> bool {
        Role::value_variants().iter().all(|role| *role == Role::Reader || roles.contains(role))
    }

    pub(crate) fn uses_database(self) -> bool {
        matches!(self, Role::Session | Role::Console)
    }

    pub(crate) fn uses_relays(self) -> bool {
        matches!(self, Role::Ingest | Role::Sender)
    }

    /// Reads only the secrets that this role holds. Whatever the role can refuse in a config, it
    /// refuses here: `doctor` calls this too.
    pub(crate) fn prepare(self, config: &Config) -> anyhow::Result<Prepared> {
        let slots = config.service.concurrency;
        // A job that would wait here for the model is better left to another replica.
        let model = config.judge.model.as_ref();
        let model_slots = model.map_or(slots, |model| slots.min(model.max_concurrency));
        let (node, relays) =
            (PublicKey::from_byte_array(config.mostro.pubkey.0), config.mostro.relays.clone());
        let start = match self {
            Role::Ingest => {
                let solvers = solver_keys(config);
                let keys = config.secrets.private_key()?;
                let settings = tregua_ingest::Settings { keys, node, relays, solvers };
                let fetcher = tregua_ingest::Fetcher::new(settings.keys.clone(), &config.evidence)?;
                prepared(async |w| {
                    let fetching = fetcher.run(w.bus.clone(), w.stop.clone()).map(Ok);
                    let reloads = changes(w.config, solver_keys);
                    let following =
                        tregua_ingest::run_reloading(w.bus, settings, reloads, w.has_relay, w.stop);
                    Ok(tokio::try_join!(following, fetching).map(drop)?)
                })
            }
            Role::Session => {
                let rules = Arc::new(config.rules.clone());
                tregua_alerts::Channel::all(config)?;
                config.secrets.heartbeat_url()?;
                prepared(async move |w| {
                    let store = w.store.context("the session role has no database")?;
                    let reloads = changes(w.config.clone(), |new| Arc::new(new.rules.clone()));
                    let keys = identity::answer(w.bus.clone(), store.clone(), w.stop.clone());
                    let alerting = tregua_alerts::run(store.clone(), w.config, w.stop.clone());
                    let stepping =
                        tregua_session::run_reloading(w.bus, store, rules, reloads, slots, w.stop);
                    Ok(tokio::try_join!(keys.boxed(), stepping.boxed(), alerting.map(Ok))
                        .map(drop)?)
                })
            }
            Role::Classifier => {
                let classifier = Classifier::from_config(config)?;
                prepared(async move |w| {
                    tregua_classifier::run(w.bus, classifier, model_slots, w.stop).await;
                    Ok(())
                })
            }
            Role::ReplyGate => {
                let gate = Gate::from_config(config)?;
                prepared(async move |w| {
                    tregua_reply_gate::run(w.bus, gate, slots, w.stop).await;
                    Ok(())
                })
            }
            Role::Writer => {
                let writer = Writer::from_config(config)?;
                prepared(async move |w| {
                    tregua_writer::run(w.bus, writer, model_slots, w.stop).await;
                    Ok(())
                })
            }
            Role::Reader => prepared(async move |w| {
                tregua_reader::run(w.bus, Reader::find().await, slots, w.stop).await;
                Ok(())
            }),
            // Its routes are served with the health checks, by whoever listens.
            Role::Console => {
                tregua_console::Console::from_config(config)?;
                prepared(async |w| {
                    w.stop.cancelled().await;
                    Ok(())
                })
            }
            Role::Sender => {
                let push_server_url = config.mostro.push_server_url.clone();
                let keys = config.secrets.private_key()?;
                let settings = tregua_sender::Settings { keys, node, relays, push_server_url };
                settings.check()?;
                prepared(async |w| {
                    Ok(tregua_sender::run(w.bus, settings, w.has_relay, w.stop).await?)
                })
            }
        };
        if self.uses_relays() { identity::guard(self, config, start) } else { Ok(start) }
    }
}

fn solver_keys(config: &Config) -> Vec<PubKey> {
    config.rules.solvers.iter().map(|solver| solver.key).collect()
}

fn prepared<F>(run: impl FnOnce(Wiring) -> F + 'static) -> Prepared
where
    F: Future<Output = anyhow::Result<()>> + Send + 'static,
{
    Box::new(|wiring| run(wiring).boxed())
}
