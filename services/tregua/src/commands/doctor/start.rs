//! What `tregua run` does before it serves, by the same calls, so that the two cannot disagree.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use reqwest::redirect::Policy;
use tregua_classifier::Classifier;
use tregua_config::Config;
use tregua_reply_gate::Gate;

use super::report::{Check, Status};
use crate::exit::Usage;
use crate::roles::Role;

const ANSWER_WAIT: Duration = Duration::from_secs(3);

/// All that can be checked with no server and no secret.
pub(super) fn config_alone(config: &Config, roles: &[Role]) -> Vec<Check> {
    let mut config = config.clone();
    config.secrets = config.secrets.stand_ins();
    let urls = [config.secrets.nats_url(), config.secrets.database_url()];
    let faults = urls.into_iter().filter_map(Result::err).map(anyhow::Error::from);
    let faults = faults.chain(roles.iter().filter_map(|role| role.prepare(&config).err()));
    let mut checks: Vec<_> = faults.map(|fault| Check::of_error("roles", &fault)).collect();
    checks.dedup_by(|one, other| one.detail == other.detail);
    if checks.is_empty() {
        checks.push(Check::ok("roles", "each has its settings; no secret was read"));
    }
    checks.extend(fallbacks(&config));
    checks.push(telemetry(&config));
    checks
}

/// A fault that one of the `earlier` checks names is not repeated.
pub(super) fn roles(config: &Config, roles: &[Role], earlier: &[Check]) -> Vec<Check> {
    let prepared = roles.iter().map(|role| role.prepare(config));
    let faults: Vec<_> = prepared.filter_map(Result::err).collect();
    let mut checks: Vec<Check> = Vec::new();
    for check in faults.iter().map(|fault| Check::of_error("roles", fault)) {
        if !earlier.iter().chain(&checks).any(|known| known.detail == check.detail) {
            checks.push(check);
        }
    }
    if faults.is_empty() {
        checks.push(Check::ok("roles", "each has its settings and secrets"));
    } else if checks.is_empty() {
        checks.push(Check::new("roles", Status::Skipped, "some need what has failed above"));
    }
    checks
}

/// What the operator's own catalogs and prompts lack. [`roles`] reports a file that cannot be used at all.
pub(super) fn fallbacks(config: &Config) -> Vec<Check> {
    let (classifier, gate) = (Classifier::from_config(config), Gate::from_config(config));
    let of_classifier = classifier.iter().flat_map(Classifier::fallbacks);
    let sentences = of_classifier.chain(gate.iter().flat_map(Gate::fallbacks));
    let sentences = config.rules.catalogs.fallbacks().iter().chain(sentences);
    sentences.map(|sentence| Check::warning("prompts", sentence)).collect()
}

pub(super) fn telemetry(config: &Config) -> Check {
    match tregua_telemetry::check(&config.service.log_filter) {
        Ok(()) => Check::ok("telemetry", "the settings of logs and traces are valid"),
        Err(error) => Check::of_error("telemetry", &Usage(error.to_string()).into()),
    }
}

pub(super) async fn listen(address: SocketAddr) -> Check {
    let is_in_use = |cause: &io::Error| cause.kind() == io::ErrorKind::AddrInUse;
    match crate::listen::bind(address) {
        Ok(_) => Check::ok("listen", format!("{address} is free: Tregua is not running there")),
        Err(error) if !error.downcast_ref().is_some_and(is_in_use) => {
            Check::of_error("listen", &error)
        }
        Err(_) if is_tregua(address).await.unwrap_or(false) => {
            Check::ok("listen", format!("Tregua is running on {address}"))
        }
        Err(_) => Check::warning(
            "listen",
            format!(
                "{address} is in use. Unless that is a Tregua which is still starting, choose \
                 another with `tregua.listen` or --listen"
            ),
        ),
    }
}

/// Only for an address of this machine.
async fn is_tregua(address: SocketAddr) -> reqwest::Result<bool> {
    let client = reqwest::Client::builder().no_proxy().redirect(Policy::none());
    let request = client.timeout(ANSWER_WAIT).build()?.get(format!("http://{address}/metrics"));
    Ok(request.send().await?.text().await?.contains("# TYPE tregua_"))
}
