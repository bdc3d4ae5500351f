//! What a backup or a restore needs of the schema.

use crate::{MIGRATIONS, Store, StoreError};

impl Store {
    /// The server's major version.
    pub async fn server_version(&self) -> Result<u32, StoreError> {
        let major = sqlx::query_scalar("SELECT current_setting('server_version_num')::int / 10000");
        Ok(i32::cast_unsigned(major.fetch_one(&self.pool).await?))
    }

    /// `None` if the database has no schema yet.
    pub async fn count_disputes(&self) -> Result<Option<i64>, StoreError> {
        if !self.has_table("disputes").await? {
            return Ok(None);
        }
        Ok(sqlx::query_scalar("SELECT count(*) FROM disputes").fetch_one(&self.pool).await?)
    }

    /// Opens the transaction in which a backup is loaded, and clears the way for it. Unless
    /// `replace`, it fails if the database holds disputes.
    pub fn sql_before_restore(replace: bool) -> String {
        format!(
            "SET client_min_messages = error; BEGIN; SET LOCAL lock_timeout = '30s';
             DO $$ BEGIN IF NOT {replace} AND to_regclass('disputes') IS NOT NULL THEN
                 LOCK disputes;
                 IF EXISTS (TABLE disputes) THEN RAISE 'a dispute has just been stored; stop Tregua'; END IF;
             END IF; END $$;
             {}\n",
            drop_schema()
        )
    }

    /// Fails that transaction unless it has loaded a database that this release can open.
    pub fn sql_after_restore() -> String {
        let known: Vec<_> = MIGRATIONS.iter().map(|migration| migration.version).collect();
        format!(
            "RESET search_path;
             DO $$ BEGIN
                 IF to_regclass('legal_transitions') IS NULL THEN
                     RAISE 'the backup is not Tregua''s; name one that `tregua backup` wrote';
                 END IF;
                 IF EXISTS (SELECT FROM _sqlx_migrations WHERE version <> ALL (ARRAY{known:?})) THEN
                     RAISE 'the backup is from a newer Tregua; restore it with that version';
                 END IF;
             END $$;\n"
        )
    }
}

/// Drops each table and function that a migration makes, and no other. `pg_restore` drops only
/// those that its backup has, and an older release's backup lacks some.
fn drop_schema() -> String {
    let lines = MIGRATIONS.iter().flat_map(|migration| migration.sql.as_str().lines());
    let drops = lines.filter_map(|line| {
        let mut words = line.strip_prefix("CREATE ")?.split([' ', '(']);
        let kind = words.next().filter(|kind| ["TABLE", "FUNCTION"].contains(kind))?;
        Some(format!("DROP {kind} IF EXISTS {} CASCADE;", words.next()?))
    });
    drops.collect::<String>() + "DROP TABLE IF EXISTS _sqlx_migrations;"
}
