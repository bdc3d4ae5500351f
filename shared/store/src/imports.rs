//! What an import needs to know beforehand.

use std::collections::HashSet;

use tregua_domain::DisputeId;
use uuid::Uuid;

use crate::{Store, StoreError};

impl Store {
    /// Those of `ids` that are stored.
    pub async fn known(
        &self,
        ids: impl IntoIterator<Item = DisputeId>,
    ) -> Result<HashSet<DisputeId>, StoreError> {
        let ids: Vec<Uuid> = ids.into_iter().map(|id| id.0).collect();
        let known = sqlx::query_scalar("SELECT id FROM disputes WHERE id = ANY ($1)").bind(ids);
        Ok(known.fetch_all(&self.pool).await?.into_iter().map(DisputeId).collect())
    }
}
