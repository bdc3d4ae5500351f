//! The messages of the two party channels.

use serde::{Deserialize, Serialize};

use crate::values::{EventId, Line, MessageId, Party, Time, Words};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub session: u32,
    /// Whose channel it is in.
    pub party: Party,
    /// When it arrived; for one of ours, when the attempt that a relay accepted began.
    pub at: Time,
    pub text: Words,
    pub author: Author,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum Author {
    /// Ours enter the transcript once a relay has accepted them.
    Tregua {
        #[serde(flatten, with = "crate::stored::format_1::lines")]
        lines: Vec<Line>,
    },
    Party {
        event: EventId,
        written_at: Time,
        backlog: bool,
        attachment: Option<Attachment>,
        shared_key: Option<Words>,
    },
}

/// An encrypted file, as the party's client describes it. Ingest bounds the size of each field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    pub url: Words,
    pub nonce: Words,
    pub mime_type: Words,
    pub filename: Words,
    pub size: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileOutcome {
    Stored,
    Failed,
}

impl Message {
    pub fn is_ours(&self) -> bool {
        matches!(self.author, Author::Tregua { .. })
    }

    pub fn lines(&self) -> &[Line] {
        match &self.author {
            Author::Tregua { lines } => lines,
            Author::Party { .. } => &[],
        }
    }

    pub fn question(&self) -> Option<Line> {
        self.lines().iter().copied().find(|line| line.is_question())
    }

    pub fn event(&self) -> Option<EventId> {
        match self.author {
            Author::Party { event, .. } => Some(event),
            Author::Tregua { .. } => None,
        }
    }

    pub fn attachment(&self) -> Option<&Attachment> {
        match &self.author {
            Author::Party { attachment, .. } => attachment.as_ref(),
            Author::Tregua { .. } => None,
        }
    }

    pub fn shared_key(&self) -> Option<&Words> {
        match &self.author {
            Author::Party { shared_key, .. } => shared_key.as_ref(),
            Author::Tregua { .. } => None,
        }
    }
}
