//! The alert channels: whether each answers now, and how the service has fared with it.

use futures::future::join_all;
use tregua_alerts::Channel;
use tregua_config::{AlertChannel, Config};
use tregua_domain::Time;
use tregua_store::{ChannelState, Store};

use super::report::{Check, Status};

/// A check for each channel. `store` is absent if the database cannot be read.
pub(super) async fn examine(config: &Config, store: Option<&Store>, sends: bool) -> Vec<Check> {
    if sends && config.alerts.is_empty() {
        let fix = "there is no channel to send a test alert to. Add an [[alerts]] table";
        return vec![Check::failed("alerts", fix)];
    }
    join_all(config.alerts.iter().map(|channel| check(config, channel, store, sends))).await
}

async fn check(config: &Config, of: &AlertChannel, store: Option<&Store>, sends: bool) -> Check {
    let channel = match Channel::new(config, of) {
        Ok(channel) => channel,
        Err(error) => return Check::of_error("alerts", &error.into()),
    };
    let tried = match sends {
        true => channel.send_test(&config.rules).await.map(|()| "it took a test alert"),
        false => channel.probe().await,
    };
    // Before the migration there is no record. The `postgresql` check names any other fault.
    let state = match store {
        Some(store) => store.alert_channel(&of.name, &of.subjects).await.unwrap_or_default(),
        None => ChannelState::default(),
    };
    let waiting = state.waiting;
    let since = state.failing_since.map(|since| Time::from(since).date_and_clock());
    let (status, finding) = match (tried, since.zip(state.cause)) {
        (Err(failure), _) => (Status::Failed, format!("{failure}")),
        (Ok(finding), None) => (Status::Ok, finding.to_owned()),
        (Ok(finding), Some((since, cause))) => {
            // With nothing to send, the service cannot have noticed that it works again.
            let status = if waiting > 0 && !sends { Status::Failed } else { Status::Warning };
            (
                status,
                format!("{finding}, but the service's alerts have failed since {since}: {cause}"),
            )
        }
    };
    let backlog = if waiting > 0 { format!(" ({waiting} waiting)") } else { String::new() };
    Check::new("alerts", status, format!("{}{backlog}: {finding}", of.name))
}
