//! The relays, what they hold of the node's settings, and our registration there.

use futures::future::join_all;
use nostr_sdk::prelude::{Keys, PublicKey, RelayUrl, ToBech32};
use tregua_config::Config;
use tregua_domain::Time;
use tregua_domain::time::spoken;
use tregua_mostro::relay::{Probe, RelayError, probe};
use tregua_mostro::{NodeInfo, public_key};

use super::TIME_LIMIT;
use super::report::{Check, Status};

pub(super) async fn examine(config: &Config, ours: Option<&Keys>) -> Vec<Check> {
    // A relay may ask for a login, and most take any key.
    let keys = ours.cloned().unwrap_or_else(Keys::generate);
    let look = async |url| {
        let probe = probe(url, &keys, public_key(config.mostro.pubkey));
        tokio::time::timeout(TIME_LIMIT, probe).await.unwrap_or(Err(RelayError::Silent))
    };
    let probes = join_all(config.mostro.relays.iter().map(look)).await;
    let mut checks: Vec<_> = config.mostro.relays.iter().zip(&probes).map(relay).collect();

    let info = probes.iter().flatten().filter_map(|probe| probe.node_info.as_ref());
    let info = info.max_by_key(|info| info.at);
    checks.push(match info {
        Some(info) => node(info),
        None if probes.iter().all(Result::is_err) => {
            Check::new("node", Status::Skipped, "no relay answers")
        }
        None => Check::failed(
            "node",
            "no relay holds its info. Check `mostro.pubkey`, that `mostro.relays` are the node's, \
             and that mostrod runs",
        ),
    });
    checks.push(match info.zip(ours) {
        Some((info, ours)) => registration(info, ours.public_key()),
        None => Check::new("registration", Status::Skipped, "it needs our key and the node's info"),
    });
    // With mediation off Tregua takes nothing, so it needs no more of the node than its disputes.
    if !config.rules.mediate && info.is_some() {
        let of_the_node = checks.iter_mut().skip(probes.len());
        of_the_node
            .filter(|it| it.status == Status::Failed)
            .for_each(|it| it.status = Status::Warning);
    }
    checks
}

fn relay((url, probe): (&RelayUrl, &Result<Probe, RelayError>)) -> Check {
    let url = super::settings::without_secrets(url.as_str());
    match probe {
        Ok(Probe { node_info: Some(_), round_trip, .. }) => {
            Check::ok("relay", format!("{url} answers in {} ms", round_trip.as_millis()))
        }
        Ok(_) => Check::warning(
            "relay",
            format!("{url} holds no info from the node. Check that the node publishes there"),
        ),
        Err(error @ (RelayError::Silent | RelayError::Disconnected | RelayError::Refused(_))) => {
            Check::failed(
                "relay",
                format!("{url}: {error}. Try again, or take it out of `mostro.relays`"),
            )
        }
        Err(error) => Check::failed("relay", format!("{url}: {error}")),
    }
}

fn node(&NodeInfo { protocol_version, pow, escrow, .. }: &NodeInfo) -> Check {
    let supported = NodeInfo::SUPPORTED_PROTOCOL;
    if protocol_version != supported {
        let behind = if protocol_version < supported { "mostrod" } else { "Tregua" };
        let detail = format!(
            "it speaks protocol version {protocol_version}, and mediation needs {supported}. Upgrade {behind}"
        );
        return Check::failed("node", detail);
    }
    let basics = format!("protocol version {protocol_version}, proof of work {pow}");
    match (escrow.warning(), escrow.ends_at(Time::default())) {
        (Some(warning), _) => Check::warning("node", format!("{basics}; {warning}")),
        (_, Some(end)) => {
            let lasts = spoken(end.since(Time::default()));
            Check::ok("node", format!("{basics}, Lightning escrow of about {lasts}"))
        }
        _ => Check::warning(
            "node",
            format!(
                "{basics}. It does not say how long an escrow lasts, so briefs will give no time \
                 left. Check `hold_invoice_cltv_delta` in mostrod's settings"
            ),
        ),
    }
}

fn registration(info: &NodeInfo, ours: PublicKey) -> Check {
    let Ok(npub) = ours.to_bech32();
    let line =
        format!("this line under [mostro] in its settings.toml: serbero_pubkey = \"{npub}\"");
    let problem = match info.serbero {
        Some(key) if key == ours => return Check::ok("registration", "the node names our key"),
        Some(other) => {
            let Ok(other) = other.to_bech32();
            format!(
                "the node names another assistant, {other}. If that key is yours, give it to Tregua \
                 in place of this one, and run `tregua rekey`. If not, restart mostrod with {line}"
            )
        }
        None => format!("the node names no assistant. Restart mostrod with {line}"),
    };
    Check::failed("registration", problem)
}
