//! Phone alerts between the commit that raised them and the service that takes them.
//!
//! A replica leases a whole channel to send one alert. So all replicas together keep to its order,
//! its pace and its back-off.

use std::time::Duration;

use chrono::{DateTime, Utc};
use tregua_domain::alert::AlertSubject;
use tregua_domain::{DisputeId, Time};
use uuid::Uuid;

use crate::{Store, StoreError};

#[derive(Debug, Clone, Default, sqlx::FromRow)]
#[non_exhaustive]
pub struct ChannelState {
    pub waiting: i64,
    /// The attempts that have failed since the last one that worked.
    pub failures: i32,
    pub failing_since: Option<DateTime<Utc>>,
    /// Why the last of them failed.
    pub cause: Option<String>,
}

#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct WaitingAlert {
    pub id: i64,
    pub dispute: DisputeId,
    pub subject: AlertSubject,
    pub raised_at: Time,
}

impl Store {
    /// Only alerts about `subjects` count, here and in [`Store::next_alert`]. Any other was raised
    /// under other settings, or by a newer release.
    pub async fn alert_channel(
        &self,
        channel: &str,
        subjects: &[AlertSubject],
    ) -> Result<ChannelState, StoreError> {
        let state = sqlx::query_as(
            "SELECT waiting, coalesce(failures, 0) AS failures, failing_since, cause
             FROM (SELECT count(*) AS waiting FROM alerts WHERE channel = $1 AND subject = ANY ($2)) AS queue
             LEFT JOIN alert_channels ON name = $1",
        );
        Ok(state.bind(channel).bind(names(subjects)).fetch_one(&self.pool).await?)
    }

    /// `false` if another replica has it, or it is paused.
    pub async fn lease_channel(&self, channel: &str, lease: Duration) -> Result<bool, StoreError> {
        let leased = sqlx::query(
            "INSERT INTO alert_channels (name, free_at) VALUES ($1, now() + $2)
             ON CONFLICT (name) DO UPDATE SET free_at = excluded.free_at WHERE alert_channels.free_at <= now()",
        );
        Ok(leased.bind(channel).bind(lease).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Ends the lease. No replica gets the channel during `pause`.
    pub async fn release_channel(&self, channel: &str, pause: Duration) -> Result<(), StoreError> {
        let release = sqlx::query(
            "UPDATE alert_channels SET free_at = now() + $2 * interval '1 second' WHERE name = $1",
        );
        release.bind(channel).bind(pause.as_secs_f64()).execute(&self.pool).await?;
        Ok(())
    }

    /// Clears its lease, pause and failures. Its alerts stay.
    pub async fn forget_channel(&self, channel: &str) -> Result<(), StoreError> {
        let forget = sqlx::query("DELETE FROM alert_channels WHERE name = $1");
        forget.bind(channel).execute(&self.pool).await?;
        Ok(())
    }

    /// Picks the alert to try, and counts the attempt. A dispute's alerts keep their order, and the
    /// least tried goes first, so one that is always refused holds up no other dispute's.
    pub async fn next_alert(
        &self,
        channel: &str,
        subjects: &[AlertSubject],
    ) -> Result<Option<WaitingAlert>, StoreError> {
        let next = sqlx::query_as(
            "WITH firsts AS (SELECT DISTINCT ON (dispute_id) id, attempts FROM alerts
                             WHERE channel = $1 AND subject = ANY ($2) ORDER BY dispute_id, id)
             UPDATE alerts SET attempts = attempts + 1
             WHERE id = (SELECT id FROM firsts ORDER BY attempts, id LIMIT 1)
             RETURNING id, dispute_id, subject, raised_at",
        );
        let next: Option<(i64, Uuid, String, DateTime<Utc>)> =
            next.bind(channel).bind(names(subjects)).fetch_optional(&self.pool).await?;
        Ok(next.and_then(|(id, dispute, subject, raised_at)| {
            let (dispute, raised_at) = (DisputeId(dispute), raised_at.into());
            Some(WaitingAlert { id, dispute, subject: subject.parse().ok()?, raised_at })
        }))
    }

    /// Deletes the alert, and notes that its channel works.
    pub async fn alert_delivered(&self, id: i64) -> Result<(), StoreError> {
        let delivered = sqlx::query(
            "WITH done AS (DELETE FROM alerts WHERE id = $1 RETURNING channel)
             UPDATE alert_channels SET (failures, failing_since, cause) = (0, NULL, NULL)
             FROM done WHERE name = channel",
        );
        delivered.bind(id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn alert_failed(&self, channel: &str, cause: &str) -> Result<(), StoreError> {
        let failed = sqlx::query(
            "UPDATE alert_channels
             SET (failures, failing_since, cause) = (failures + 1, coalesce(failing_since, now()), $2)
             WHERE name = $1",
        );
        failed.bind(channel).bind(cause).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn discard_alert(&self, id: i64) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM alerts WHERE id = $1").bind(id).execute(&self.pool).await?;
        Ok(())
    }

    /// Deletes the alerts that have waited for `age`, and returns the channel and dispute of each.
    pub async fn expire_alerts(
        &self,
        age: Duration,
    ) -> Result<Vec<(String, DisputeId)>, StoreError> {
        let expired = sqlx::query_as(
            "DELETE FROM alerts WHERE raised_at <= now() - $1 RETURNING channel, dispute_id",
        );
        let expired: Vec<(String, Uuid)> = expired.bind(age).fetch_all(&self.pool).await?;
        Ok(expired.into_iter().map(|(channel, id)| (channel, DisputeId(id))).collect())
    }
}

fn names(subjects: &[AlertSubject]) -> Vec<&'static str> {
    subjects.iter().map(Into::into).collect()
}
