//! Finding disputes by a payment reference.

use tregua_domain::Case;
use tregua_domain::proof::Reference;

use super::lists::listed;
use super::{Responsibility, Views, if_granted};
use crate::StoreError;
use crate::hashes::HashKey;

impl Views {
    /// Up to `limit` disputes in which the reference was typed or read from a file, the newest first.
    pub async fn find_by_reference(
        &self,
        text: &str,
        limit: u16,
    ) -> Result<Vec<(Case, Responsibility)>, StoreError> {
        let Some(reference) = Reference::parse(text) else { return Ok(Vec::new()) };
        let Some(key) = if_granted(HashKey::load(&self.pool).await.map(Some))? else {
            return Ok(Vec::new());
        };
        let hash = key.reference(&reference);
        let rows = sqlx::query(
            "SELECT state, to_jsonb(standing), id, opened_at, lapses_at, to_jsonb(status) FROM disputes
             WHERE id = ANY (ARRAY (SELECT dispute_id FROM proof_hashes WHERE hash = $1))
             ORDER BY opened_at DESC, id LIMIT $2",
        )
        .bind(hash)
        .bind(i64::from(limit))
        .fetch_all(&self.pool)
        .await?;
        rows.iter().map(listed).collect()
    }
}
