//! What a backup or a restore needs to know beforehand.

use sqlx::AssertSqlSafe;

use crate::{MIGRATIONS, Store, StoreError};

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

    /// Drops each table and function that a migration makes, and no other. `pg_restore` drops only
    /// those that its backup has, and an older release's backup lacks some.
    pub async fn drop_schema(&self) -> Result<(), StoreError> {
        let lines = MIGRATIONS.iter().flat_map(|migration| migration.sql.as_str().lines());
        let drops = lines.filter_map(|line| {
            let mut words = line.strip_prefix("CREATE ")?.split([' ', '(']);
            let kind = words.next().filter(|kind| ["TABLE", "FUNCTION"].contains(kind))?;
            Some(format!("DROP {kind} IF EXISTS {} CASCADE;", words.next()?))
        });
        let drops = drops.collect::<String>() + "DROP TABLE IF EXISTS _sqlx_migrations";
        sqlx::raw_sql(AssertSqlSafe(drops)).execute(&self.pool).await?;
        Ok(())
    }
}
