//! NATS and PostgreSQL in containers, with their ports on loopback.
//!
//! `NATS_IMAGE` and `POSTGRES_IMAGE` name other images, as they do for Compose.

use std::collections::HashMap;
use std::path::Path;

use testcontainers::bollard::models::PortBinding;
use testcontainers::core::{ContainerRequest, WaitFor};
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, ImageExt};
use tregua_sim::PATIENCE;

const NATS_PORT: u16 = 4222;
const POSTGRES_PORT: u16 = 5432;

pub(crate) type Container = ContainerAsync<GenericImage>;

/// What the rig uses in place of the private servers of the same names.
pub(crate) type Nats = Server<tregua_servers::Nats>;
pub(crate) type Postgres = Server<tregua_servers::Postgres>;

pub(crate) struct Server<Private> {
    url: String,
    private: Option<Private>,
    _container: Option<Container>,
}

impl Nats {
    pub(crate) async fn start(dir: impl AsRef<Path>) -> anyhow::Result<Nats> {
        if !crate::rig::wants_containers() {
            let private = tregua_servers::Nats::start(dir).await?;
            return Ok(Server::private(private.url().into(), private));
        }
        let container = nats("authorization { user: tregua, password: test }").start().await?;
        let url = format!("nats://tregua:test@{}", nats_address(&container).await);
        Ok(Server::contained(url, container))
    }

    pub(crate) async fn stop(self) {
        if let Some(private) = self.private {
            private.stop().await;
        }
    }
}

impl Postgres {
    pub(crate) async fn start(dir: impl AsRef<Path>) -> anyhow::Result<Postgres> {
        if !crate::rig::wants_containers() {
            let private = tregua_servers::Postgres::start(dir).await?;
            return Ok(Server::private(private.url().into(), private));
        }
        // The server that sets up the data folder logs to standard output instead.
        let ready = "database system is ready to accept connections";
        let container = request("POSTGRES_IMAGE", "postgres:17-bookworm", POSTGRES_PORT, ready)
            .with_env_var("POSTGRES_PASSWORD", "test")
            .with_cmd(["postgres", "-c", "fsync=off"])
            .start()
            .await?;
        let port = container.get_host_port_ipv4(POSTGRES_PORT).await?;
        Ok(Server::contained(
            format!("postgres://postgres:test@127.0.0.1:{port}/postgres"),
            container,
        ))
    }
}

impl<Private> Server<Private> {
    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    fn private(url: String, private: Private) -> Self {
        Server { url, private: Some(private), _container: None }
    }

    fn contained(url: String, container: Container) -> Self {
        Server { url, private: None, _container: Some(container) }
    }
}

/// A server with JetStream and these further settings.
pub(crate) fn nats(settings: &str) -> ContainerRequest<GenericImage> {
    request("NATS_IMAGE", "nats:2.11-alpine", NATS_PORT, "Server is ready")
        .with_copy_to(
            "/nats.conf",
            format!("jetstream {{ store_dir: /data }}\n{settings}").into_bytes(),
        )
        .with_cmd(["nats-server", "--config", "/nats.conf"])
}

pub(crate) async fn nats_address(container: &Container) -> String {
    format!("127.0.0.1:{}", container.get_host_port_ipv4(NATS_PORT).await.unwrap())
}

fn request(
    variable: &str,
    default: &str,
    port: u16,
    ready: &str,
) -> ContainerRequest<GenericImage> {
    let image = std::env::var(variable).unwrap_or(default.into());
    let (name, tag) = image.rsplit_once(':').expect("an image's name to end in a tag");
    GenericImage::new(name, tag)
        .with_exposed_port(port.into())
        .with_wait_for(WaitFor::message_on_stderr(ready))
        .with_startup_timeout(PATIENCE * 2)
        .with_host_config_modifier(move |host| {
            let loopback = PortBinding { host_ip: Some("127.0.0.1".into()), host_port: None };
            host.publish_all_ports = Some(false);
            host.port_bindings =
                Some(HashMap::from([(format!("{port}/tcp"), Some(vec![loopback]))]));
        })
}
