//! Messages that no worker could handle.

use tregua_domain::{DisputeId, Words};

use crate::{Store, StoreError};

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
}
