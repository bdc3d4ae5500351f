//! A single look at a relay, for diagnosis.

use std::time::{Duration, Instant};

use nostr_sdk::prelude::{Filter, Keys, Kind, PublicKey, RelayUrl};

use super::{Connection, RelayError};
use crate::{NODE_INFO, NodeInfo};

#[derive(Debug, Clone)]
pub struct Probe {
    /// How long one query took.
    pub round_trip: Duration,
    /// Absent if the relay holds no settings signed by the node.
    pub node_info: Option<NodeInfo>,
}

/// Connects, logs in if asked to, and reads what the node says of itself. It publishes nothing.
pub async fn probe(url: &RelayUrl, keys: &Keys, node: PublicKey) -> Result<Probe, RelayError> {
    const QUERY_TIMEOUT: Duration = Duration::from_secs(10);
    let connection = Connection::open(url, keys).await?;
    let asked = Instant::now();
    let events = tokio::time::timeout(QUERY_TIMEOUT, connection.fetch(about(node))).await;
    let events = events.map_err(|_| RelayError::Silent)??;
    let info = |event| NodeInfo::decode(event, node).ok();
    Ok(Probe {
        round_trip: asked.elapsed(),
        node_info: events.iter().filter_map(info).max_by_key(|info| info.at),
    })
}

/// The node's settings and its relay list.
pub(super) fn about(node: PublicKey) -> Filter {
    Filter::new().author(node).kinds([NODE_INFO, Kind::RelayList])
}
