//! Attachments, from the message that names one to the stored file.
//!
//! A trigger adds the pending row with the message, so no crash can come between the two. Every
//! write here may be repeated, and none changes a file that is no longer pending.

use std::time::Duration;

use sqlx::types::Json;
use tregua_domain::{Attachment, DisputeId, FileOutcome, MessageId, PubKey};
use uuid::Uuid;

use crate::{Store, StoreError, readable};

/// How long ingest has to take up a job. It doubles each time that none does, up to 64 times this.
const JOB_LEASE: Duration = Duration::from_secs(15);

#[derive(Debug, Clone, Copy)]
pub struct FileId(pub DisputeId, pub MessageId);

#[derive(Debug)]
pub struct WantedFile {
    pub id: FileId,
    pub trade_key: PubKey,
    pub attachment: Attachment,
}

/// A file that is still to be fetched.
#[derive(Debug, Clone, Copy)]
pub struct PendingFile {
    /// How many files the same party sent before it.
    pub earlier: i64,
    pub failures: u32,
}

impl Store {
    /// Leases up to `limit` files that ingest should be asked for.
    pub async fn claim_files(&self, limit: u16) -> Result<Vec<WantedFile>, StoreError> {
        let rows = sqlx::query(
            "UPDATE evidence SET due_at = now() + $2 * 2 ^ least(unanswered, 6), unanswered = unanswered + 1
             WHERE (dispute_id, message_id) IN (SELECT dispute_id, message_id FROM evidence WHERE due_at <= now()
                                                ORDER BY due_at LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED)
             RETURNING dispute_id, message_id, trade_key,
                       (SELECT message #> '{author,attachment}' FROM messages
                        WHERE (messages.dispute_id, id) = (evidence.dispute_id, message_id))",
        )
        .bind(i64::from(limit))
        .bind(JOB_LEASE)
        .fetch_all(&self.pool)
        .await?;
        let wanted = |(dispute, message, Json(trade_key), Json(attachment)): (_, i32, _, _)| {
            let id = FileId(DisputeId(dispute), MessageId(message.cast_unsigned()));
            WantedFile { id, trade_key, attachment }
        };
        Ok(readable(rows).map(wanted).collect())
    }

    /// Up to `limit` files that are stored or have failed, and whose case has not been told.
    pub async fn untold_files(&self, limit: u16) -> Result<Vec<(FileId, FileOutcome)>, StoreError> {
        let untold = sqlx::query_as(
            "SELECT dispute_id, message_id, to_jsonb(state) FROM evidence
             WHERE state <> 'pending' AND NOT told LIMIT $1",
        );
        let rows: Vec<(Uuid, i32, Json<FileOutcome>)> =
            untold.bind(i64::from(limit)).fetch_all(&self.pool).await?;
        let file = |(dispute, message, Json(outcome)): (_, i32, _)| {
            (FileId(DisputeId(dispute), MessageId(message.cast_unsigned())), outcome)
        };
        Ok(rows.into_iter().map(file).collect())
    }

    pub async fn mark_file_told(&self, FileId(dispute, message): FileId) -> Result<(), StoreError> {
        let marked = sqlx::query(
            "UPDATE evidence SET told = true WHERE (dispute_id, message_id) = ($1, $2)",
        );
        marked.bind(dispute.0).bind(message.0.cast_signed()).execute(&self.pool).await?;
        Ok(())
    }

    /// Puts off asking for the file again by `lease`. `None` if it is not pending.
    pub async fn hold_file(
        &self,
        FileId(dispute, message): FileId,
        lease: Duration,
    ) -> Result<Option<PendingFile>, StoreError> {
        let row: Option<(i64, i32)> = sqlx::query_as(
            "UPDATE evidence AS file SET due_at = now() + $3, unanswered = 0
             WHERE (dispute_id, message_id, state) = ($1, $2, 'pending')
             RETURNING (SELECT count(*) FROM evidence WHERE (dispute_id, party) = ($1, file.party) AND message_id < $2),
                       failures",
        )
        .bind(dispute.0)
        .bind(message.0.cast_signed())
        .bind(lease)
        .fetch_optional(&self.pool)
        .await?;
        Ok(row
            .map(|(earlier, failures)| PendingFile { earlier, failures: failures.cast_unsigned() }))
    }

    /// Sets the file's size, unless that would take its party over `share` bytes in this dispute.
    pub async fn reserve_file(
        &self,
        FileId(dispute, message): FileId,
        size: u64,
        share: u64,
    ) -> Result<bool, StoreError> {
        // The lock keeps two files from being given the same room.
        let reserved = sqlx::query(
            "WITH files AS (SELECT message_id, party, size FROM evidence WHERE dispute_id = $1
                            ORDER BY message_id FOR NO KEY UPDATE)
             UPDATE evidence AS file SET size = $3
             WHERE (dispute_id, message_id, state) = ($1, $2, 'pending')
               AND $3 + (SELECT coalesce(sum(size), 0) FROM files WHERE party = file.party AND message_id <> $2) <= $4",
        )
        .bind(dispute.0)
        .bind(message.0.cast_signed())
        .bind(size.cast_signed())
        .bind(share.cast_signed())
        .execute(&self.pool)
        .await?;
        Ok(reserved.rows_affected() == 1)
    }

    /// Returns whether the file was pending, with room reserved for this part.
    pub async fn add_file_part(
        &self,
        FileId(dispute, message): FileId,
        start: u64,
        bytes: &[u8],
    ) -> Result<bool, StoreError> {
        let added = sqlx::query(
            "INSERT INTO evidence_parts
             SELECT $1, $2, $3, $4 FROM evidence
             WHERE (dispute_id, message_id, state) = ($1, $2, 'pending') AND $3 + length($4) <= size FOR SHARE
             ON CONFLICT (dispute_id, message_id, start) DO UPDATE SET bytes = excluded.bytes",
        )
        .bind(dispute.0)
        .bind(message.0.cast_signed())
        .bind(start.cast_signed())
        .bind(bytes)
        .execute(&self.pool)
        .await?;
        Ok(added.rows_affected() == 1)
    }

    /// Marks the file stored, if it was pending and every byte is there.
    pub async fn finish_file(&self, FileId(dispute, message): FileId) -> Result<bool, StoreError> {
        let finished = sqlx::query(
            "UPDATE evidence SET state = 'stored', due_at = NULL, cause = NULL
             WHERE (dispute_id, message_id, state) = ($1, $2, 'pending')
               AND size = (SELECT coalesce(sum(length(bytes)), 0) FROM evidence_parts
                           WHERE (dispute_id, message_id) = ($1, $2))",
        )
        .bind(dispute.0)
        .bind(message.0.cast_signed())
        .execute(&self.pool)
        .await?;
        Ok(finished.rows_affected() == 1)
    }

    /// Records why an attempt failed. With no `retry_in` that is final, and frees the file's room.
    pub async fn fail_file(
        &self,
        FileId(dispute, message): FileId,
        cause: &str,
        retry_in: Option<Duration>,
    ) -> Result<(), StoreError> {
        sqlx::query(
            "WITH failed AS (
                 UPDATE evidence
                 SET cause = $3, failures = failures + 1, due_at = now() + $4,
                     state = CASE WHEN $4 IS NULL THEN 'failed' ELSE state END,
                     size = CASE WHEN $4 IS NULL THEN NULL ELSE size END
                 WHERE (dispute_id, message_id, state) = ($1, $2, 'pending') RETURNING state)
             DELETE FROM evidence_parts USING failed WHERE (dispute_id, message_id, state) = ($1, $2, 'failed')",
        )
        .bind(dispute.0)
        .bind(message.0.cast_signed())
        .bind(cause)
        .bind(retry_in)
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
