//! The chat between the buyer and the seller, which a party can open to the solvers with its key.
//! It is kept beside the case, and no decision or model reads it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::values::{EventId, MAX_PARTY_BYTES, MAX_PARTY_MESSAGES, Party, PerParty, Time, Words};

const MAX_LINE_CHARS: usize = 2000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TradeChat {
    /// By their own dates.
    pub lines: Vec<TradeLine>,
    /// A limit was reached, so something may be left out.
    pub is_partial: bool,
}

/// A note that one of the two trade keys has signed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TradeLine {
    /// The note's id, which stays the same however often it is wrapped and posted.
    pub event: EventId,
    pub party: Party,
    pub written_at: Time,
    pub text: Words,
    pub filename: Option<Words>,
}

impl TradeLine {
    pub fn new(event: EventId, party: Party, written_at: Time, text: Words) -> TradeLine {
        TradeLine { event, party, written_at, text, filename: None }
    }
}

impl TradeChat {
    /// Adds the lines that are new. Each party has their own share, which their earliest lines
    /// fill, so that neither can push out what the other wrote.
    pub fn add(&mut self, lines: impl IntoIterator<Item = TradeLine>) {
        self.lines.extend(lines);
        let mut seen = BTreeSet::new();
        self.lines.retain(|line| seen.insert(line.event));
        self.lines.sort_by_key(|line| line.written_at);

        let mut used = PerParty::<(usize, usize)>::default();
        self.lines.retain_mut(|line| {
            let whole = std::mem::take(&mut line.text);
            line.text = whole.cut(MAX_LINE_CHARS);
            let (count, bytes) = &mut used[line.party];
            *count += 1;
            *bytes +=
                line.text.escaped_len() + line.filename.as_ref().map_or(0, Words::escaped_len);
            let fits = *count <= MAX_PARTY_MESSAGES && *bytes <= MAX_PARTY_BYTES;
            self.is_partial |= !fits || line.text != whole;
            fits
        });
    }

    pub fn merge(&mut self, other: TradeChat) {
        self.is_partial |= other.is_partial;
        self.add(other.lines);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(number: u16, party: Party, text: &str) -> TradeLine {
        let mut event = [0; 32];
        event[..2].copy_from_slice(&number.to_be_bytes());
        TradeLine::new(EventId(event), party, Time::from_secs(number.into()), text.into())
    }

    #[test]
    fn lines_count_once_and_by_their_dates() {
        let [first, second] = [line(1, Party::Seller, "a"), line(2, Party::Buyer, "b")];
        let mut chat = TradeChat::default();
        chat.add([second.clone(), first.clone(), second.clone()]);
        assert_eq!(chat, TradeChat { lines: vec![first, second], is_partial: false });
    }

    #[test]
    fn one_partys_flood_pushes_out_nothing_of_the_others_and_fits_a_nats_message() {
        for flood in ["a".into(), "\u{1}".repeat(5000)] {
            let (mut chat, last) = (TradeChat::default(), line(999, Party::Seller, "last"));
            chat.add(
                (0..900).map(|number| line(number, Party::Buyer, &flood)).chain([last.clone()]),
            );
            assert!(chat.is_partial && chat.lines.last() == Some(&last));
            assert!(chat.lines.len() <= MAX_PARTY_MESSAGES + 1);
            assert!(serde_json::to_vec(&chat).unwrap().len() < 300_000);
        }
    }
}
