//! Reads the traders' own chat from the relays, when session asks with its key.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::time::{Instant, timeout_at};
use tregua_bus::subjects::ChatRequest;
use tregua_bus::{Failure, Received};
use tregua_domain::trade_chat::TradeChat;
use tregua_mostro::TradeChatKey;

use crate::Ingest;
use crate::relay::{Most, Reader};

/// For the relays and the decrypting together. It is within the time that session waits.
const TIME_LIMIT: Duration = Duration::from_secs(4);

/// What is read from one relay, the newest first.
const MOST: Most = Most { events: 2000, bytes: 8 << 20 };

impl Ingest {
    /// A key that opens nothing gives an empty chat. It fails if no relay answers.
    pub(crate) async fn read_trade_chat(
        &self,
        asked: Received<ChatRequest>,
    ) -> Result<TradeChat, Failure> {
        let ChatRequest { key, trade_keys, .. } = asked.body;
        let Some(key) = &TradeChatKey::parse(&key) else { return Ok(TradeChat::default()) };
        let read = |reader: Arc<Reader>| async move {
            let (events, is_partial) = reader.newest(key.filter(), MOST).await.ok()?;
            let (mut chat, mut lines) = (TradeChat::default(), Vec::new());
            for event in &events {
                lines.extend(key.open(event, trade_keys));
                tokio::task::consume_budget().await;
            }
            chat.is_partial = is_partial;
            chat.add(lines);
            Some(chat)
        };
        let mut answers: FuturesUnordered<_> =
            self.progress.readers().into_iter().map(read).collect();
        let (deadline, mut whole) = (Instant::now() + TIME_LIMIT, None::<TradeChat>);
        while let Ok(Some(answer)) = timeout_at(deadline, answers.next()).await {
            if let Some(chat) = answer {
                whole.get_or_insert_default().merge(chat);
            }
        }
        whole.ok_or_else(|| Failure::Retry("no relay answered".into()))
    }
}
