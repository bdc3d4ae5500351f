//! All that is stored of one dispute.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::types::{Json, JsonValue};
use tregua_domain::case::Message;
use tregua_domain::{Case, DisputeId, MessageId, Time};

use super::{Responsibility, Views};
use crate::StoreError;

#[derive(Debug)]
pub struct Dossier {
    pub case: Case,
    pub standing: Responsibility,
    pub audit: Vec<Entry>,
    pub files: Vec<File>,
    pub now: Time,
}

/// A row of the audit trail. It is left as JSON, since a newer replica may have written it.
#[derive(Debug, Deserialize)]
pub struct Entry {
    pub at: Time,
    pub entry: JsonValue,
}

/// What became of a message's attachment.
#[derive(Debug, Deserialize)]
pub struct File {
    pub message: MessageId,
    pub state: FileState,
    /// Why the last attempt failed.
    pub cause: Option<String>,
    pub size: Option<u64>,
    /// Its first bytes, which tell its type.
    #[serde(with = "hex")]
    pub head: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileState {
    Pending,
    Stored,
    Failed,
}

impl Views {
    /// One statement, so that the parts agree with each other.
    pub async fn dossier(&self, id: DisputeId) -> Result<Option<Dossier>, StoreError> {
        type Rows<T> = Option<Json<Vec<T>>>;
        type Row = (
            Json<Case>,
            Json<Responsibility>,
            Rows<Message>,
            Rows<Entry>,
            Rows<File>,
            DateTime<Utc>,
        );
        fn all<T>(rows: Rows<T>) -> Vec<T> {
            rows.map(|Json(rows)| rows).unwrap_or_default()
        }
        let row: Option<Row> = sqlx::query_as(include_str!("dossier.sql"))
            .bind(id.0)
            .fetch_optional(&self.pool)
            .await?;
        Ok(row.map(|(Json(case), Json(standing), transcript, audit, files, now)| Dossier {
            case: Case { transcript: all(transcript), ..case },
            standing,
            audit: all(audit),
            files: all(files),
            now: now.into(),
        }))
    }

    /// The part of a file that starts at byte `start`. There is none past its end.
    pub async fn file_part(
        &self,
        id: DisputeId,
        message: MessageId,
        start: u64,
    ) -> Result<Option<Vec<u8>>, StoreError> {
        let part = sqlx::query_scalar(
            "SELECT bytes FROM evidence_parts WHERE (dispute_id, message_id, start) = ($1, $2, $3)",
        );
        let part = part.bind(id.0).bind(message.0.cast_signed()).bind(start.cast_signed());
        Ok(part.fetch_optional(&self.pool).await?)
    }
}
