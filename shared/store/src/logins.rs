//! A solver's personal link to the console, and the login that it is exchanged for.

use std::time::Duration;

use sha2::{Digest, Sha256};
use sqlx::types::Json;
use tregua_domain::{PubKey, Time};

use crate::views::Views;
use crate::{Store, StoreError};

/// How long a link from [`Store::issue_login`] works.
pub const LOGIN_LINK_LASTS: Duration = Duration::from_mins(5);

impl Store {
    /// Returns the token of a new link, `<console.url>/login/<token>`. Only its hash is stored.
    /// Links and logins that have ended are deleted meanwhile.
    pub async fn issue_login(&self, solver: PubKey, now: Time) -> Result<String, StoreError> {
        let token = hex::encode(rand::random::<[u8; 16]>());
        sqlx::query(
            "WITH ended AS (DELETE FROM logins WHERE expires_at <= now())
             INSERT INTO logins (link_hash, solver, expires_at) VALUES ($1, $2, $3)",
        )
        .bind(hash(&token))
        .bind(Json(solver))
        .bind((now + LOGIN_LINK_LASTS).utc())
        .execute(&self.pool)
        .await?;
        Ok(token)
    }

    /// Uses up a link, for a login that `lasts`. Returns whether the link was good. Of two browsers
    /// that race, one wins.
    pub async fn redeem_login(
        &self,
        token: &str,
        pass_hash: &[u8],
        lasts: Duration,
    ) -> Result<bool, StoreError> {
        let redeemed = sqlx::query(
            "UPDATE logins SET pass_hash = $2, expires_at = now() + $3 * interval '1 second'
             WHERE link_hash = $1 AND pass_hash IS NULL AND expires_at > now()",
        );
        let redeemed = redeemed.bind(hash(token)).bind(pass_hash).bind(lasts.as_secs_f64());
        Ok(redeemed.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Ends the links and logins of everyone but these solvers.
    pub async fn keep_logins_of(&self, solvers: &[PubKey]) -> Result<(), StoreError> {
        let ended = sqlx::query("DELETE FROM logins WHERE NOT $1 @> solver").bind(Json(solvers));
        ended.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn end_login(&self, pass_hash: &[u8]) -> Result<(), StoreError> {
        let ended = sqlx::query("DELETE FROM logins WHERE pass_hash = $1").bind(pass_hash);
        ended.execute(&self.pool).await?;
        Ok(())
    }
}

impl Views {
    /// Whose link this is, if it can still be used.
    pub async fn link_owner(&self, token: &str) -> Result<Option<PubKey>, StoreError> {
        let owner = sqlx::query_scalar(
            "SELECT solver FROM logins WHERE link_hash = $1 AND pass_hash IS NULL AND expires_at > now()",
        );
        let owner: Option<Json<PubKey>> =
            owner.bind(hash(token)).fetch_optional(&self.pool).await?;
        Ok(owner.map(|Json(solver)| solver))
    }

    /// Whose login this is, if it has not ended.
    pub async fn login_owner(&self, pass_hash: &[u8]) -> Result<Option<PubKey>, StoreError> {
        let owner = sqlx::query_scalar(
            "SELECT solver FROM logins WHERE pass_hash = $1 AND expires_at > now()",
        );
        let owner: Option<Json<PubKey>> = owner.bind(pass_hash).fetch_optional(&self.pool).await?;
        Ok(owner.map(|Json(solver)| solver))
    }
}

fn hash(token: &str) -> Vec<u8> {
    Sha256::digest(token).to_vec()
}
