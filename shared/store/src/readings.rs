//! Stored files, on their way to a reader. One reader at a time holds a file, and if it falls silent
//! the file comes due again.

use std::time::Duration;

use sqlx::types::Json;
use tregua_domain::{Currency, DisputeId, MessageId, Party};
use uuid::Uuid;

use crate::cases::FORMAT;
use crate::{FileId, Store, StoreError, readable};

/// How long a reader has to take up a job. It doubles each time that none does, up to 16 times this.
const JOB_LEASE: Duration = Duration::from_secs(15);

/// How long a reader that has fallen silent keeps a file. From the file's fourth attempt on, it
/// doubles with each.
const HOLD: Duration = Duration::from_secs(8);

/// So many of one party's files are read at once. A party with many slow files cannot fill a reader.
const PARTY_FILES_AT_ONCE: i64 = 2;

#[derive(Debug)]
#[non_exhaustive]
pub struct UnreadFile {
    pub id: FileId,
    pub size: u64,
    /// The order's.
    pub currency: Option<Currency>,
    /// How many readers have had the whole file, and have not answered.
    pub attempts: u32,
}

impl Store {
    /// Leases up to `limit` files that a reader should be asked for. A file's case has by then been
    /// told that it is stored, and of any reuse of it.
    pub async fn claim_unread(&self, limit: u16) -> Result<Vec<UnreadFile>, StoreError> {
        type Row = (Uuid, i32, i64, Json<Option<Currency>>, i32);
        let rows = sqlx::query(
            "UPDATE evidence SET read_due_at = now() + $2 * 2 ^ least(read_jobs, 4), read_jobs = read_jobs + 1
             WHERE (dispute_id, message_id) IN (
                 SELECT dispute_id, message_id FROM evidence AS file
                 WHERE state = 'stored' AND read_due_at <= now() AND told
                   AND NOT EXISTS (SELECT FROM proof_to_hash
                                   WHERE (dispute_id, message_id, kind) = (file.dispute_id, file.message_id, 'file'))
                   AND (SELECT count(*) FROM evidence
                        WHERE (dispute_id, party, state) = (file.dispute_id, file.party, 'stored')
                          AND message_id < file.message_id
                          -- Those that a reader has or is about to get, and not those that are put off.
                          AND read_due_at IS NOT NULL AND (read_jobs + read_attempts > 0 OR read_due_at < now() + $2)) < $3
                   AND (SELECT case_format(state) FROM disputes WHERE id = file.dispute_id) <= $4
                 ORDER BY read_due_at LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED)
             RETURNING dispute_id, message_id, size,
                       (SELECT coalesce(state #> '{session,order,currency}', 'null') FROM disputes WHERE id = dispute_id),
                       read_attempts",
        )
        .bind(i64::from(limit))
        .bind(JOB_LEASE)
        .bind(PARTY_FILES_AT_ONCE)
        .bind(FORMAT)
        .fetch_all(&self.pool)
        .await?;
        let unread = |(dispute, message, size, Json(currency), attempts): Row| UnreadFile {
            id: FileId(DisputeId(dispute), MessageId(message.cast_unsigned())),
            size: size.cast_unsigned(),
            currency,
            attempts: attempts.cast_unsigned(),
        };
        Ok(readable(rows).map(unread).collect())
    }

    /// Gives the file to a reader, unless it has been read or another reader holds it.
    pub async fn begin_reading(&self, file: FileId) -> Result<bool, StoreError> {
        let begin = "UPDATE evidence SET read_due_at = now() + $3 * 2 ^ greatest(read_attempts - 2, 0), read_jobs = 0
                     WHERE (dispute_id, message_id) = ($1, $2) AND read_due_at IS NOT NULL AND read_jobs > 0";
        self.hold(begin, file).await
    }

    /// Lets the reader keep the file for longer. Returns whether it is still unread.
    pub async fn hold_reading(&self, file: FileId) -> Result<bool, StoreError> {
        let hold =
            "UPDATE evidence SET read_due_at = greatest(read_due_at, now() + $3), read_jobs = 0
                    WHERE (dispute_id, message_id) = ($1, $2) AND read_due_at IS NOT NULL";
        self.hold(hold, file).await
    }

    async fn hold(&self, sql: &'static str, file: FileId) -> Result<bool, StoreError> {
        let FileId(dispute, message) = file;
        let held = sqlx::query(sql).bind(dispute.0).bind(message.0.cast_signed()).bind(HOLD);
        Ok(held.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// The part of an unread file that starts at byte `start`. The last part counts as an attempt.
    pub async fn part_to_read(
        &self,
        FileId(dispute, message): FileId,
        start: u64,
    ) -> Result<Option<Vec<u8>>, StoreError> {
        let part = sqlx::query_scalar(
            "WITH part AS (SELECT bytes, start + length(bytes) = size AS is_last
                           FROM evidence_parts JOIN evidence USING (dispute_id, message_id)
                           WHERE (dispute_id, message_id, start, state) = ($1, $2, $3, 'stored') AND read_due_at IS NOT NULL),
                  counted AS (UPDATE evidence SET read_attempts = read_attempts + 1
                              WHERE (dispute_id, message_id) = ($1, $2) AND (SELECT is_last FROM part))
             SELECT bytes FROM part",
        );
        let part = part.bind(dispute.0).bind(message.0.cast_signed()).bind(start.cast_signed());
        Ok(part.fetch_optional(&self.pool).await?)
    }

    /// Who sent the file, if it is stored and unread.
    pub async fn sender_of_unread(
        &self,
        FileId(dispute, message): FileId,
    ) -> Result<Option<Party>, StoreError> {
        let party = sqlx::query_scalar(
            "SELECT to_jsonb(party) FROM evidence
             WHERE (dispute_id, message_id, state) = ($1, $2, 'stored') AND read_due_at IS NOT NULL",
        );
        let party = party.bind(dispute.0).bind(message.0.cast_signed());
        Ok(party.fetch_optional(&self.pool).await?.map(|Json(party)| party))
    }

    /// Asks for the file again after `wait`, unless its dispute has ended.
    pub async fn put_off_reading(
        &self,
        FileId(dispute, message): FileId,
        wait: Duration,
    ) -> Result<(), StoreError> {
        let put_off = sqlx::query(
            "UPDATE evidence SET read_jobs = 0, read_attempts = 0,
                 read_due_at = (SELECT now() + $3 FROM disputes WHERE id = $1 AND lifecycle <> 'resolved')
             WHERE (dispute_id, message_id) = ($1, $2) AND read_due_at IS NOT NULL",
        );
        let put_off = put_off.bind(dispute.0).bind(message.0.cast_signed()).bind(wait);
        put_off.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn mark_file_read(&self, FileId(dispute, message): FileId) -> Result<(), StoreError> {
        let marked = sqlx::query(
            "UPDATE evidence SET read_due_at = NULL WHERE (dispute_id, message_id) = ($1, $2)",
        );
        marked.bind(dispute.0).bind(message.0.cast_signed()).execute(&self.pool).await?;
        Ok(())
    }
}
