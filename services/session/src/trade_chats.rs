//! Asking ingest for the traders' own chat, where a party has handed over its key.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tregua_bus::Bus;
use tregua_bus::subjects::{ChatRequest, TRADE_CHAT};
use tregua_store::{Store, StoreError};

const SWEEP_EVERY: Duration = Duration::from_secs(1);

pub(crate) async fn follow(bus: &Bus, store: &Store, stop: &CancellationToken) {
    let following = async {
        loop {
            tokio::time::sleep(SWEEP_EVERY).await;
            if let Err(error) = sweep(bus, store).await {
                tracing::warn!(%error, "cannot keep the traders' chats up to date");
            }
        }
    };
    // A chat comes due again by itself, so a sweep may stop anywhere.
    stop.run_until_cancelled(following).await;
}

/// One at a time, to leave the relays to the parties' channels.
async fn sweep(bus: &Bus, store: &Store) -> Result<(), StoreError> {
    while let Some(mut wanted) = store.claim_trade_chat().await? {
        let Some(trade_keys) = wanted.trade_keys else { continue };
        let request = ChatRequest::new(wanted.key.clone(), trade_keys);
        match bus.ask(&TRADE_CHAT, wanted.dispute, &request).await {
            Ok(read) => {
                wanted.chat.merge(read);
                store.save_trade_chat(&wanted).await?;
            }
            Err(error) => {
                tracing::warn!(dispute = %wanted.dispute, %error, "the traders' chat was not read");
            }
        }
    }
    Ok(())
}
