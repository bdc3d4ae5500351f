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
        sqlx::query(
            "INSERT INTO dead_letters (dispute_id, subject, cause, payload) VALUES ($1, $2, $3, $4)
             ON CONFLICT (subject, md5(payload)) DO UPDATE SET cause = $3, at = now()",
        )
        .bind(dispute.0)
        .bind(subject)
        .bind(cause)
        .bind(payload.as_str())
        .execute(&self.pool)
        .await?;
        Ok(())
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
