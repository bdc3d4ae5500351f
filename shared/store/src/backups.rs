//! What a backup or a restore needs to know beforehand.

use crate::{Store, StoreError};

impl Store {
    /// The server's major version.
    pub async fn server_version(&self) -> Result<u32, StoreError> {
        let major = sqlx::query_scalar("SELECT current_setting('server_version_num')::int / 10000");
        Ok(i32::cast_unsigned(major.fetch_one(&self.pool).await?))
    }

    /// `None` if the database has no schema yet.
    pub async fn count_disputes(&self) -> Result<Option<i64>, StoreError> {
        let exist = sqlx::query_scalar::<_, bool>("SELECT to_regclass('disputes') IS NOT NULL");
        if !exist.fetch_one(&self.pool).await? {
            return Ok(None);
        }
        Ok(sqlx::query_scalar("SELECT count(*) FROM disputes").fetch_one(&self.pool).await?)
    }
}
