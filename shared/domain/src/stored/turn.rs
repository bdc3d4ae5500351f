//! A turn on its way through the workers: session → classifier → reply gate → session.

use serde::{Deserialize, Serialize};

use crate::stored::{Asked, Verdict};
use crate::values::{Ask, MessageId, Party, PerParty, Reading, Time, TurnId, Words};

/// The classifier's job: the channel of each party who has written since the last turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub id: TurnId,
    pub channels: Vec<Channel>,
    /// How many model calls this dispute has cost so far.
    pub model_calls: u32,
}

/// One party's conversation with us, in the order written. It holds no key, and no word of the other party.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    pub party: Party,
    pub messages: Vec<Utterance>,
    /// The questions put so far. Absent once the questioning is over.
    pub asked: Option<Asked>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Utterance {
    pub id: MessageId,
    /// Written by Tregua, and not by the party.
    pub ours: bool,
    pub text: Words,
    /// The fact that we asked about. It stays the open question until we ask another or invite.
    pub ask: Option<Ask>,
    /// Ours, and it ends the questioning: an invitation or a handoff notice.
    pub closes: bool,
    pub attachments: u32,
    /// When it arrived, in RFC 3339.
    #[serde(with = "crate::values::lenient")]
    pub at: Option<Time>,
    /// The party's, and new in this turn.
    pub unread: bool,
    pub backlog: bool,
    /// The party's, and dated in the same second as their message before it. Either may be the later.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tied: bool,
    /// Ours, and it answers a question of the party's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_answer: bool,
}

/// The reply gate's job.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClassifiedTurn {
    pub turn: Turn,
    /// For each party with a channel in the turn, with the thresholds applied.
    pub readings: PerParty<Option<Reading>>,
    pub provenance: Provenance,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TurnResult {
    pub turn: TurnId,
    pub readings: PerParty<Option<Reading>>,
    pub verdicts: PerParty<Option<Verdict>>,
    pub provenance: Provenance,
}

/// What produced a turn's result. It is stored with the decision.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// `builtin`, or `<provider>/<model>`.
    pub classifier: String,
    /// A hash of the prompts, or of the built-in classifier's weights.
    pub prompts: String,
    /// The calls that this turn cost, in the classifier and the gate.
    pub model_calls: u32,
}

impl Channel {
    /// The party's messages, each with the question that was open when it came.
    pub fn answers(&self) -> impl Iterator<Item = (Option<Ask>, &Utterance)> {
        let mut open = None;
        self.messages.iter().filter_map(move |message| {
            if !message.ours {
                return Some((open, message));
            }
            open = if message.closes { None } else { message.ask.or(open) };
            None
        })
    }
}
