//! The traders' own chats. A trigger adds a row with each message that holds a key.

use chrono::{DateTime, Utc};
use sqlx::types::Json;
use tregua_domain::trade_chat::TradeChat;
use tregua_domain::{DisputeId, MessageId, PerParty, PubKey, Time, Words};
use uuid::Uuid;

use crate::views::{Views, if_granted};
use crate::{Store, StoreError};

/// A chat that is due to be read from the relays.
#[derive(Debug)]
#[non_exhaustive]
pub struct WantedChat {
    pub dispute: DisputeId,
    /// The one with the key.
    pub message: MessageId,
    pub key: Words,
    /// Absent while the dispute is reopened and not yet taken again.
    pub trade_keys: Option<PerParty<PubKey>>,
    /// What earlier reads found. A relay may have dropped some of it since.
    pub chat: TradeChat,
}

/// What all of a dispute's keys have opened.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct StoredChat {
    pub chat: TradeChat,
    /// When a relay last answered.
    pub read_at: Option<Time>,
    /// Whether it will be read again.
    pub is_followed: bool,
}

impl Store {
    /// Takes the next chat that is due, a new one first, and sets its next read: after 5 s, and then
    /// at twice the wait, up to 5 minutes. That stops once the dispute has ended or its escrow has
    /// lapsed, if the chat has been read or has had 20 attempts.
    pub async fn claim_trade_chat(&self) -> Result<Option<WantedChat>, StoreError> {
        type Row = (Uuid, i32, String, Option<Json<PerParty<PubKey>>>, Json<TradeChat>);
        let row: Option<Row> = sqlx::query_as(
            "UPDATE trade_chats AS it SET attempts = attempts + 1, due_at = CASE
                 WHEN standing <> 'ended' AND lapses_at > extract(epoch FROM now()) * 1000 OR read_at IS NULL AND attempts < 20
                 THEN now() + least(interval '5 seconds' * 2 ^ least(attempts, 6), interval '5 minutes') END
             FROM disputes, messages
             WHERE (it.dispute_id, it.message_id) = (SELECT dispute_id, message_id FROM trade_chats WHERE due_at <= now()
                                                     ORDER BY attempts > 0, due_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
               AND disputes.id = it.dispute_id AND (messages.dispute_id, messages.id) = (it.dispute_id, it.message_id)
             RETURNING it.dispute_id, it.message_id, message #>> '{author,shared_key}', state #> '{session,order,trade_keys}', chat",
        )
        .fetch_optional(&self.pool)
        .await?;
        Ok(row.map(|(dispute, message, key, trade_keys, Json(chat))| WantedChat {
            dispute: DisputeId(dispute),
            message: MessageId(message.cast_unsigned()),
            key: key.into(),
            trade_keys: trade_keys.map(|Json(keys)| keys),
            chat,
        }))
    }

    /// Stores `wanted.chat`, unless its message has been erased meanwhile.
    pub async fn save_trade_chat(&self, wanted: &WantedChat) -> Result<(), StoreError> {
        sqlx::query(
            "UPDATE trade_chats SET chat = $3, read_at = now() WHERE (dispute_id, message_id) = ($1, $2)",
        )
        .bind(wanted.dispute.0)
        .bind(wanted.message.0.cast_signed())
        .bind(Json(&wanted.chat))
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}

impl Views {
    /// `None` if no party has handed over a key.
    pub async fn trade_chat(&self, dispute: DisputeId) -> Result<Option<StoredChat>, StoreError> {
        let rows = sqlx::query_as(
            "SELECT chat, read_at, due_at IS NOT NULL FROM trade_chats WHERE dispute_id = $1 ORDER BY message_id",
        );
        let rows: Vec<(Json<TradeChat>, Option<DateTime<Utc>>, bool)> =
            if_granted(rows.bind(dispute.0).fetch_all(&self.pool).await)?;
        let mut whole = None::<StoredChat>;
        for (Json(chat), read_at, is_followed) in rows {
            let whole = whole.get_or_insert_default();
            whole.chat.merge(chat);
            whole.read_at = whole.read_at.max(read_at.map(Time::from));
            whole.is_followed |= is_followed;
        }
        Ok(whole)
    }
}
