//! Messages that no worker could handle.

use chrono::{DateTime, Utc};
use tregua_domain::{DisputeId, Words};
use uuid::Uuid;

use crate::{Store, StoreError};

/// A dead letter, without its payload.
#[derive(Debug, sqlx::FromRow)]
pub struct KeptLetter {
    pub id: i64,
    /// Nil if the message named none.
    pub dispute_id: Uuid,
    pub subject: String,
    pub cause: String,
    /// Of the payload, in bytes.
    pub size: i32,
    /// When it last failed.
    pub at: DateTime<Utc>,
}

impl Store {
    /// The same message is kept once, with its latest cause.
    pub async fn keep_dead_letter(
        &self,
        dispute: DisputeId,
        subject: &str,
        cause: &str,
        payload: &Words,
    ) -> Result<(), StoreError> {
        self.keep_letter(dispute, subject, cause, payload, false).await
    }

    /// As [`Store::keep_dead_letter`], for a letter that may go back on the queue that it names.
    pub async fn keep_trusted_letter(
        &self,
        dispute: DisputeId,
        subject: &str,
        cause: &str,
        payload: &Words,
    ) -> Result<(), StoreError> {
        self.keep_letter(dispute, subject, cause, payload, true).await
    }

    async fn keep_letter(
        &self,
        dispute: DisputeId,
        subject: &str,
        cause: &str,
        payload: &Words,
        is_trusted: bool,
    ) -> Result<(), StoreError> {
        sqlx::query(
            "INSERT INTO dead_letters AS kept (dispute_id, subject, cause, payload, is_trusted)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT (subject, md5(payload))
             DO UPDATE SET cause = $3, at = now(), is_trusted = kept.is_trusted OR $5",
        )
        .bind(dispute.0)
        .bind(subject)
        .bind(cause)
        .bind(payload.as_str())
        .bind(is_trusted)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The ids of the letters that were kept as trusted.
    pub async fn trusted_letters(&self) -> Result<Vec<i64>, StoreError> {
        let ids = sqlx::query_scalar("SELECT id FROM dead_letters WHERE is_trusted");
        Ok(ids.fetch_all(&self.pool).await?)
    }

    /// In the order in which they first failed.
    pub async fn dead_letters(&self) -> Result<Vec<KeptLetter>, StoreError> {
        let all = sqlx::query_as(
            "SELECT id, dispute_id, subject, cause, octet_length(payload) AS size, at FROM dead_letters ORDER BY id",
        );
        Ok(all.fetch_all(&self.pool).await?)
    }

    /// `None` if the letter has gone since it was listed.
    pub async fn dead_payload(&self, letter: &KeptLetter) -> Result<Option<Words>, StoreError> {
        let payload = sqlx::query_scalar("SELECT payload FROM dead_letters WHERE id = $1");
        let payload: Option<String> = payload.bind(letter.id).fetch_optional(&self.pool).await?;
        Ok(payload.map(Words::from))
    }

    /// It stays if it has failed again since it was listed.
    pub async fn drop_dead_letter(&self, letter: &KeptLetter) -> Result<(), StoreError> {
        let dropped = sqlx::query("DELETE FROM dead_letters WHERE (id, at) = ($1, $2)");
        dropped.bind(letter.id).bind(letter.at).execute(&self.pool).await?;
        Ok(())
    }
}
