//! The keys that this database belongs to.

use sqlx::types::Json;
use tregua_domain::identity::{Identity, KeyRecords};
use tregua_domain::{DisputeId, EventId, PubKey, Recipient};
use uuid::Uuid;

use crate::{Store, StoreError};

impl Store {
    /// It also reads a database that has not been migrated since version 0.1.0.
    pub async fn key_records(&self) -> Result<KeyRecords, StoreError> {
        let mut records = KeyRecords::default();
        if self.has_table("identity").await? {
            let stored = sqlx::query_as("SELECT node, own FROM identity");
            let stored = stored.fetch_optional(&self.pool).await?;
            records.stored = stored.map(|(node, own)| Identity::new(PubKey(node), PubKey(own)));
        }
        if records.stored.is_some() || !self.has_table("disputes").await? {
            return Ok(records);
        }
        // Only the node's answer to a take shows our own key, so some mediated disputes are included.
        let events = sqlx::query_scalar(
            "WITH recent AS (
                 (SELECT id, updated_at FROM disputes ORDER BY updated_at DESC LIMIT 10)
                 UNION
                 (SELECT id, updated_at FROM disputes WHERE state #>> '{session,take,answers,0}' IS NOT NULL
                  ORDER BY updated_at DESC LIMIT 10))
             SELECT event_id FROM inbox JOIN recent ON id = dispute_id
             WHERE NOT EXISTS (SELECT FROM messages WHERE messages.dispute_id = recent.id
                                                      AND message #>> '{author,event}' = encode(event_id, 'hex'))
             ORDER BY updated_at DESC LIMIT 200",
        );
        records.node_events =
            events.fetch_all(&self.pool).await?.into_iter().map(EventId).collect();
        let sealed = sqlx::query_as(
            r#"SELECT delivery -> 'to', decode(signer, 'hex')
               FROM disputes,
                    jsonb_array_elements((state -> 'deliveries') || (state -> 'withdrawn')) AS delivery,
                    substring(delivery #>> '{seal,json}' FROM '"pubkey":"([0-9a-f]+)"') AS signer
               WHERE length(signer) = 64
               ORDER BY delivery #> '{seal,created_at}' DESC LIMIT 1"#,
        );
        let sealed: Option<(Json<Recipient>, _)> = sealed.fetch_optional(&self.pool).await?;
        records.sealed = sealed.map(|(Json(to), signer)| (to, PubKey(signer)));
        Ok(records)
    }

    /// Does nothing if the database has its keys already.
    pub async fn adopt_identity(&self, identity: Identity) -> Result<(), StoreError> {
        let adopt = sqlx::query("INSERT INTO identity VALUES ($1, $2) ON CONFLICT DO NOTHING");
        adopt.bind(identity.node.0).bind(identity.own.0).execute(&self.pool).await?;
        Ok(())
    }

    /// A twin is forgotten, as it has the old key.
    pub async fn replace_identity(&self, identity: Identity) -> Result<(), StoreError> {
        let replace = sqlx::query(
            "WITH forgotten AS (DELETE FROM twin)
             INSERT INTO identity VALUES ($1, $2)
             ON CONFLICT (is_only_row) DO UPDATE SET (node, own) = (excluded.node, excluded.own)",
        );
        replace.bind(identity.node.0).bind(identity.own.0).execute(&self.pool).await?;
        Ok(())
    }

    /// The open disputes for which Tregua still has something to do.
    pub async fn disputes_at_work(&self) -> Result<Vec<DisputeId>, StoreError> {
        let ids = sqlx::query_scalar::<_, Uuid>(
            "SELECT id FROM disputes WHERE wake_at IS NOT NULL AND lifecycle <> 'resolved' ORDER BY id",
        );
        Ok(ids.fetch_all(&self.pool).await?.into_iter().map(DisputeId).collect())
    }

    pub(crate) async fn has_table(&self, name: &str) -> Result<bool, StoreError> {
        let exists = sqlx::query_scalar("SELECT to_regclass($1) IS NOT NULL");
        Ok(exists.bind(name).fetch_one(&self.pool).await?)
    }
}
