//! A dispute with its proof: what was read in each file, what code found, and the traders' own chat.

use serde::Serialize;
use tregua_domain::proof::{self, FileReading, FindingKind, Receipt, Unreadable};
use tregua_domain::{Case, DisputeId, MessageId, Party, Time, Words};
use tregua_store::views::{Dossier, FileState, Views};
use tregua_store::{StoreError, StoredChat};

use crate::{Dispute, Wording, paragraphs, rfc3339};

/// All that a dispute's page shows, and that `disputes show` prints.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct CaseFile {
    #[serde(flatten)]
    pub dispute: Dispute,
    /// The node gives it with a take.
    pub order_id: Option<String>,
    /// Only what was found. That there is none proves nothing.
    pub findings: Vec<Finding>,
    /// One for each stored file.
    pub readings: Vec<Reading>,
    pub typed_references: Vec<Typed>,
    /// Absent unless a party has handed over its key.
    pub trade_chat: Option<TradersChat>,
    #[serde(skip)]
    pub now: Time,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Such as `amount_differs`.
    pub name: &'static str,
    pub message: MessageId,
    pub party: Party,
    pub text: String,
    /// Where else the file or the reference was sent.
    pub other_dispute: Option<DisputeId>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Reading {
    pub message: MessageId,
    /// `read`, `unreadable` or `not_checked`.
    pub state: &'static str,
    /// Why it is unreadable.
    pub cause: Option<Unreadable>,
    /// Empty unless it was read.
    #[serde(flatten)]
    pub receipt: Receipt,
    pub text: String,
}

/// The payment references that a party typed in one message.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Typed {
    pub message: MessageId,
    pub party: Party,
    pub references: Vec<Words>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TradersChat {
    /// By their own dates.
    pub lines: Vec<TradersLine>,
    /// A limit was reached, so something may be left out.
    pub is_partial: bool,
    /// When it was last read from the relays, and what else a reader should know of it.
    pub note: String,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TradersLine {
    pub party: Party,
    #[serde(serialize_with = "rfc3339")]
    pub at: Time,
    pub text: Words,
    pub filename: Option<Words>,
}

impl CaseFile {
    pub async fn read(
        views: &Views,
        dossier: &Dossier,
        wording: Wording,
    ) -> Result<CaseFile, StoreError> {
        let Dossier { case, now, .. } = dossier;
        let dispute = Dispute::worded(dossier, wording);
        let stored = dispute.evidence.iter().filter(|file| file.state == FileState::Stored);
        let typed = case.history().into_iter().map(|message| Typed {
            message: message.id,
            party: message.party,
            references: case.typed_references(message),
        });
        let chat = views.trade_chat(case.id).await?;
        Ok(CaseFile {
            order_id: case.order().and_then(|order| order.id).map(|id| id.to_string()),
            findings: case.findings().iter().map(|it| Finding::of(it, wording)).collect(),
            readings: stored.map(|file| Reading::of(case, file.message, wording)).collect(),
            typed_references: typed.filter(|it| !it.references.is_empty()).collect(),
            trade_chat: chat.map(|chat| TradersChat::of(chat, *now, wording)),
            now: *now,
            dispute,
        })
    }

    pub fn findings_in(&self, message: &MessageId) -> Vec<&Finding> {
        self.findings.iter().filter(|it| it.message == *message).collect()
    }

    pub fn reading_of(&self, message: &MessageId) -> Option<&Reading> {
        self.readings.iter().find(|it| it.message == *message)
    }

    pub fn has_file_in(&self, message: &MessageId) -> bool {
        self.dispute.evidence.iter().any(|file| file.message == *message)
    }
}

impl Finding {
    fn of(finding: &proof::Finding, wording: Wording) -> Finding {
        Finding {
            name: finding.name(),
            message: finding.message,
            party: finding.party,
            text: finding.describe(&wording.language()),
            other_dispute: match finding.kind {
                FindingKind::FileReused(other) | FindingKind::ReferenceReused(other) => Some(other),
                _ => None,
            },
        }
    }
}

impl Reading {
    fn of(case: &Case, message: MessageId, wording: Wording) -> Reading {
        let (state, cause, receipt) = match case.reading_of(message) {
            Some(FileReading::Read(receipt)) => ("read", None, receipt.clone()),
            Some(FileReading::Unreadable(cause)) => {
                ("unreadable", Some(*cause), Receipt::default())
            }
            _ => ("not_checked", None, Receipt::default()),
        };
        let text = Words::from(case.describe_file(message, &wording.language())).one_line();
        Reading { message, state, cause, receipt, text }
    }
}

impl TradersChat {
    fn of(stored: StoredChat, now: Time, wording: Wording) -> TradersChat {
        let StoredChat { chat, read_at, is_followed, .. } = stored;
        let state = match read_at {
            Some(_) if !chat.lines.is_empty() => "trade_chat_read",
            Some(_) => "trade_chat_empty",
            None if is_followed => "trade_chat_pending",
            None => "trade_chat_failed",
        };
        let mut note = wording.with(state, "ago", wording.ago(&read_at.unwrap_or(now), &now));
        if chat.is_partial {
            note = format!("{note} {}", wording.get("trade_chat_partial"));
        }
        let lines = chat.lines.into_iter().map(|line| TradersLine {
            party: line.party,
            at: line.written_at,
            text: line.text,
            filename: line.filename,
        });
        TradersChat { lines: lines.collect(), is_partial: chat.is_partial, note }
    }
}

impl TradersLine {
    /// As [`Said::paragraphs`](crate::Said::paragraphs).
    pub fn paragraphs(&self) -> String {
        paragraphs(&self.text)
    }
}
