//! A trade chat key with no label. It is 64 hex digits, and so is a transaction id: only a key
//! opens the traders' own chat.

use mostro_core::chat::unwrap_chat_message;
use nostr_sdk::prelude::{Event, Filter, Keys, Kind};
use tregua_domain::{PartyMessage, PerParty, PubKey, Words};

use crate::lift::KEY_DIGITS;
use crate::public_key;

/// How many different runs of digits in one message are tried.
const MAX_CANDIDATES: usize = 4;

/// The runs of digits in a text that may be keys.
pub struct BareKeys(Vec<Keys>);

impl BareKeys {
    /// `None` if there are none.
    pub fn find(text: &Words) -> Option<BareKeys> {
        let runs = text.as_str().split(|c: char| !c.is_ascii_hexdigit());
        let runs = runs.filter(|run| run.len() == KEY_DIGITS).map(str::to_ascii_lowercase);
        let mut distinct = Vec::new();
        for run in runs {
            if distinct.len() < MAX_CANDIDATES && !distinct.contains(&run) {
                distinct.push(run);
            }
        }
        let keys: Vec<_> = distinct.iter().filter_map(|run| Keys::parse(run).ok()).collect();
        (!keys.is_empty()).then_some(BareKeys(keys))
    }

    /// The events that these would open. It shows a relay only their public halves.
    pub fn filter(&self) -> Filter {
        Filter::new().kind(Kind::PrivateDirectMessage).pubkeys(self.0.iter().map(Keys::public_key))
    }

    /// The key that opens `event`. Anyone can encrypt to a key that they made up, so the note
    /// inside must be signed by one of the traders.
    pub fn opening(&self, event: &Event, trade_keys: PerParty<PubKey>) -> Option<Words> {
        let traders = [trade_keys.buyer, trade_keys.seller].map(public_key);
        let opens = |key: &&Keys| {
            unwrap_chat_message(key, &event.pubkey, &traders, event, event.created_at).is_ok()
        };
        self.0.iter().find(opens).map(|key| key.secret_key().to_secret_hex().into())
    }

    /// Moves a key that [`BareKeys::opening`] gave out of the message's text.
    pub fn lift(key: Words, message: &mut PartyMessage) {
        let text = message.text.as_str();
        let (mut kept, mut from) = (String::new(), 0);
        for (start, digits) in text.to_ascii_lowercase().match_indices(key.as_str()) {
            kept.push_str(&text[from..start]);
            from = start + digits.len();
        }
        kept.push_str(&text[from..]);
        message.text = kept.trim().into();
        message.shared_key.get_or_insert(key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(text: &str) -> usize {
        BareKeys::find(&text.into()).map_or(0, |found| found.0.len())
    }

    #[test]
    fn only_a_run_of_exactly_64_digits_that_is_a_valid_key_is_tried() {
        let key = "5e".repeat(32);
        assert_eq!(count(&format!("¿{key}? {}", key.to_uppercase())), 1);
        for other in [&key[1..], &format!("{key}0"), &"0".repeat(64), &"f".repeat(64)] {
            assert_eq!(count(other), 0, "{other}");
        }
    }

    #[test]
    fn a_message_has_few_candidates_however_many_it_holds() {
        let many: Vec<_> = (1..500).map(|number| format!("{number:064x}")).collect();
        assert_eq!(count(&many.join(" ")), MAX_CANDIDATES);
    }
}
