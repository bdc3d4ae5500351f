//! NATS and PostgreSQL: the ones that the operator names, or private ones under the data folder.

use futures::future::OptionFuture;
use secrecy::{ExposeSecret, SecretString};
use tregua_bus::Bus;
use tregua_config::Config;
use tregua_servers::{Nats, Postgres, running_urls};
use tregua_store::Store;

/// The most connections that one process opens to PostgreSQL.
const MAX_CONNECTIONS: u32 = 10;

/// The private servers that this process has started. They stop when it is dropped.
pub(crate) struct Backing<'a> {
    config: &'a Config,
    /// Use the private servers of another process, if one has the data folder.
    may_join: bool,
    nats: Option<Nats>,
    postgres: Option<Postgres>,
}

impl<'a> Backing<'a> {
    /// For a process that must be the only one on its data folder.
    pub(crate) fn sole(config: &'a Config) -> Self {
        Backing { config, may_join: false, nats: None, postgres: None }
    }

    /// For a command, or some of the roles, that may run beside another process.
    pub(crate) fn shared(config: &'a Config) -> Self {
        Backing { may_join: true, ..Backing::sole(config) }
    }

    pub(crate) async fn bus(&mut self) -> anyhow::Result<Bus> {
        Ok(Bus::connect(self.nats_url().await?.expose_secret()).await?)
    }

    /// As [`Backing::bus`], for a process that can start while NATS is down.
    pub(crate) async fn optional_bus(&mut self) -> anyhow::Result<Bus> {
        Ok(Bus::connect_in_background(self.nats_url().await?.expose_secret()).await?)
    }

    async fn nats_url(&mut self) -> anyhow::Result<SecretString> {
        let dir = &self.config.service.data_dir;
        let url =
            match self.known(self.config.secrets.nats_url()?, || Ok(running_urls(dir)?.nats))? {
                Some(url) => url,
                None => self.nats.insert(Nats::start(dir).await?).url().into(),
            };
        Ok(url)
    }

    pub(crate) async fn store(&mut self) -> anyhow::Result<Store> {
        let dir = &self.config.service.data_dir;
        let url = match self
            .known(self.config.secrets.database_url()?, || Ok(running_urls(dir)?.postgres))?
        {
            Some(url) => url,
            None => self.postgres.insert(Postgres::start(dir).await?).url().into(),
        };
        Ok(Store::connect(url.expose_secret(), MAX_CONNECTIONS).await?)
    }

    /// For a command that needs only the database. It stops what it had to start.
    pub(crate) async fn with_store<T>(
        mut self,
        work: impl AsyncFnOnce(&Store) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let store = self.store().await?;
        let outcome = work(&store).await;
        store.close().await;
        self.stop().await;
        outcome
    }

    /// Returns when a private server ends by itself; never, if there is none.
    pub(crate) async fn failed(&mut self) -> tregua_servers::Error {
        tokio::select! {
            Some(error) = OptionFuture::from(self.nats.as_mut().map(Nats::exited)) => error,
            Some(error) = OptionFuture::from(self.postgres.as_mut().map(Postgres::exited)) => error,
            else => std::future::pending().await,
        }
    }

    pub(crate) async fn stop(self) {
        tokio::join!(
            OptionFuture::from(self.nats.map(Nats::stop)),
            OptionFuture::from(self.postgres.map(Postgres::stop))
        );
    }

    fn known(
        &self,
        named: Option<SecretString>,
        running: impl FnOnce() -> anyhow::Result<Option<String>>,
    ) -> anyhow::Result<Option<SecretString>> {
        if named.is_some() || !self.may_join { Ok(named) } else { Ok(running()?.map(Into::into)) }
    }
}
