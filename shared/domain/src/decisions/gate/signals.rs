//! The shape of a conversation, from the messages already in the job.

use std::fmt;
use std::time::Duration;

use crate::stored::{Relationship, Signals, Utterance};
use crate::values::{PACE_WINDOW, spoken};

/// This many messages in the window are a rapid back-and-forth.
const RAPID: u32 = 4;

impl Signals {
    /// `earlier` is all that came before `trigger`, the party's newest message. Pace goes by
    /// arrival, so it leaves out a backlog and any message with no readable time.
    pub fn of(earlier: &[Utterance], trigger: &Utterance) -> Signals {
        let relationship = match earlier.iter().rposition(|message| !message.ours) {
            None => Relationship::FirstContact,
            Some(theirs) if theirs + 1 == earlier.len() => Relationship::NotYetReplied,
            Some(_) => Relationship::Established,
        };
        let arrival = |message: &Utterance| message.at.filter(|_| !message.backlog);
        let ages = || {
            earlier.iter().filter_map(|message| Some(arrival(trigger)?.since(arrival(message)?)))
        };
        let recent = ages().filter(|&age| age <= PACE_WINDOW).count();
        Signals {
            relationship,
            in_window: u32::try_from(recent).unwrap_or(u32::MAX).saturating_add(1),
            gap_secs: ages().min().map(|gap| gap.as_secs()),
        }
    }

    pub fn is_rapid(&self) -> bool {
        self.in_window >= RAPID
    }
}

/// The two phrases that a model is shown.
impl fmt::Display for Signals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let relationship = match self.relationship {
            Relationship::FirstContact => "first contact",
            Relationship::NotYetReplied => "not yet replied to their last message",
            Relationship::Established => "established conversation",
        };
        write!(f, "Relationship: {relationship}\nPace: ")?;
        match self.in_window {
            0 | 1 => f.write_str("unhurried")?,
            count if self.is_rapid() => {
                write!(f, "rapid back-and-forth, {count} messages in the last minute")?
            }
            count => write!(f, "{count} messages in the last minute")?,
        }
        match self.gap_secs {
            Some(gap) => write!(f, ", {} since the previous one", spoken(Duration::from_secs(gap))),
            None => Ok(()),
        }
    }
}
