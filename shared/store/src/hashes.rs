//! Keyed hashes of files and payment references, by which one that is sent in two disputes is found.
//!
//! A hash is committed before its twins are looked for. So of two that are stored at the same moment,
//! at least one finds the other, and it marks both.

use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use sqlx::types::Json;
use tregua_domain::case::Message;
use tregua_domain::proof::{Reference, Reuse, Reused};
use tregua_domain::{DisputeId, MessageId};
use uuid::Uuid;

use crate::cases::FORMAT;
use crate::pool::Pool;
use crate::{FileId, Store, StoreError, readable};

/// How long a replica has to hash what it has claimed, before any other may.
const LEASE: Duration = Duration::from_secs(15);

/// A message whose file, or whose typed references, are still to be hashed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unhashed {
    pub dispute: DisputeId,
    pub message: Message,
    pub what: Reused,
}

/// This installation's key.
pub(crate) struct HashKey(Hmac<Sha256>);

impl HashKey {
    pub(crate) async fn load(pool: &Pool) -> Result<HashKey, StoreError> {
        let key: Vec<u8> = sqlx::query_scalar("SELECT key FROM proof_key").fetch_one(pool).await?;
        Hmac::new_from_slice(&key).map(HashKey).map_err(|_| StoreError::Unreadable("key".into()))
    }

    pub(crate) fn reference(&self, reference: &Reference) -> Vec<u8> {
        self.hash("reference:", reference.as_str().as_bytes())
    }

    fn hash(&self, label: &str, bytes: &[u8]) -> Vec<u8> {
        self.0.clone().chain_update(label).chain_update(bytes).finalize().into_bytes().to_vec()
    }
}

impl Store {
    /// Leases up to `limit`, the newest first, so that live disputes do not wait behind an import.
    pub async fn claim_unhashed(&self, limit: u16) -> Result<Vec<Unhashed>, StoreError> {
        let claimed = sqlx::query(
            "UPDATE proof_to_hash SET due_at = now() + $2
             WHERE (dispute_id, message_id, kind) IN (
                 SELECT dispute_id, message_id, kind FROM proof_to_hash WHERE due_at <= now()
                 ORDER BY due_at DESC LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED)
             RETURNING dispute_id, to_jsonb(kind),
                       (SELECT message FROM messages WHERE (messages.dispute_id, id) = (proof_to_hash.dispute_id, message_id))",
        );
        let rows = claimed.bind(i64::from(limit)).bind(LEASE).fetch_all(&self.pool).await?;
        let unhashed = |(dispute, Json(what), Json(message))| Unhashed {
            dispute: DisputeId(dispute),
            message,
            what,
        };
        Ok(readable(rows).map(unhashed).collect())
    }

    pub async fn mark_hashed(&self, done: &Unhashed) -> Result<(), StoreError> {
        sqlx::query(
            "DELETE FROM proof_to_hash WHERE (dispute_id, message_id, to_jsonb(kind)) = ($1, $2, $3)",
        )
        .bind(done.dispute.0)
        .bind(done.message.id.0.cast_signed())
        .bind(Json(done.what))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Keeps a stored file's hash, and marks its twins.
    pub async fn hash_file(&self, FileId(dispute, message): FileId) -> Result<(), StoreError> {
        let digest = sqlx::query_scalar(
            "SELECT sha256(string_agg(bytes, ''::bytea ORDER BY start)) FROM evidence_parts
             WHERE (dispute_id, message_id) = ($1, $2)",
        );
        let digest: Option<Vec<u8>> =
            digest.bind(dispute.0).bind(message.0.cast_signed()).fetch_one(&self.pool).await?;
        // An empty file has no parts, and is a copy of nothing.
        let Some(digest) = digest else { return Ok(()) };
        let hash = HashKey::load(&self.pool).await?.hash("file:", &digest);
        self.keep_hashes(dispute, message, "file", vec![hash], vec![true]).await
    }

    /// Keeps the hashes of a message's references. It marks the twins of each that `is_compared`.
    pub async fn hash_references(
        &self,
        dispute: DisputeId,
        message: MessageId,
        references: &[Reference],
        is_compared: impl Fn(&Reference) -> bool,
    ) -> Result<(), StoreError> {
        if references.is_empty() {
            return Ok(());
        }
        let key = HashKey::load(&self.pool).await?;
        let (hashes, compared) =
            references.iter().map(|it| (key.reference(it), is_compared(it))).unzip();
        self.keep_hashes(dispute, message, "reference", hashes, compared).await
    }

    async fn keep_hashes(
        &self,
        dispute: DisputeId,
        message: MessageId,
        kind: &str,
        hashes: Vec<Vec<u8>>,
        compared: Vec<bool>,
    ) -> Result<(), StoreError> {
        sqlx::query(
            "INSERT INTO proof_hashes (dispute_id, message_id, kind, hash, is_compared, order_id, sent_at)
             SELECT $1, $2, $3, hash, is_compared, (state #>> '{session,order,id}')::uuid,
                    to_timestamp((message ->> 'at')::bigint / 1000.0)
             FROM messages JOIN disputes ON disputes.id = dispute_id, unnest($4::bytea[], $5::boolean[]) AS new (hash, is_compared)
             WHERE (dispute_id, messages.id) = ($1, $2)
             ON CONFLICT DO NOTHING",
        )
        .bind(dispute.0)
        .bind(message.0.cast_signed())
        .bind(kind)
        .bind(&hashes)
        .bind(compared)
        .execute(&self.pool)
        .await?;
        sqlx::query(include_str!("mark_twins.sql")).bind(hashes).execute(&self.pool).await?;
        Ok(())
    }

    /// Up to `limit` reuses of which the case has not been told: of one dispute, or of any. A case of
    /// a newer format is left to a newer replica.
    pub async fn untold_reuses(
        &self,
        of: Option<DisputeId>,
        limit: u16,
    ) -> Result<Vec<(DisputeId, Reuse)>, StoreError> {
        let untold = sqlx::query_as(
            "SELECT dispute_id, message_id, to_jsonb(kind), other_id FROM proof_hashes
             WHERE other_id IS NOT NULL AND NOT told AND dispute_id = coalesce($1, dispute_id)
               AND (SELECT case_format(state) FROM disputes WHERE id = dispute_id) <= $3
             LIMIT $2",
        );
        let untold = untold.bind(of.map(|id| id.0)).bind(i64::from(limit)).bind(FORMAT);
        let rows: Vec<(Uuid, i32, Json<Reused>, Uuid)> = untold.fetch_all(&self.pool).await?;
        let reuse = |(dispute, message, Json(what), other): (_, i32, _, _)| {
            let message = MessageId(message.cast_unsigned());
            (DisputeId(dispute), Reuse::new(message, what, DisputeId(other)))
        };
        Ok(rows.into_iter().map(reuse).collect())
    }

    pub async fn mark_reuse_told(&self, dispute: DisputeId, told: Reuse) -> Result<(), StoreError> {
        sqlx::query(
            "UPDATE proof_hashes SET told = true
             WHERE (dispute_id, message_id, to_jsonb(kind), other_id) = ($1, $2, $3, $4)",
        )
        .bind(dispute.0)
        .bind(told.message.0.cast_signed())
        .bind(Json(told.what))
        .bind(told.other.0)
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
