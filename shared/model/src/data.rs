//! Traders' words on their way to a model: as data, and without keys or ids.

use serde_json::{Value, json};
use tregua_domain::turn::{Channel, Utterance};

/// A transcript keeps its newest messages, up to this many characters.
const TRANSCRIPT_CHARS: usize = 24_000;

const REDACTED: &str = "[id]";
const BECH32_PREFIXES: [&str; 9] =
    ["npub1", "nsec1", "note1", "nprofile1", "nevent1", "naddr1", "ncryptsec1", "lnbc", "lnurl1"];

/// A UUID has this many hex digits; keys, hashes and their bech32 forms are longer.
const ID_LENGTH: usize = 32;

/// One party's conversation with us, oldest first.
pub fn transcript(channel: &Channel) -> Value {
    let mut room = TRANSCRIPT_CHARS;
    let fits = |message: &&Utterance| {
        let had_room = room > 0;
        room = room.saturating_sub(message.text.as_str().chars().count());
        had_room
    };
    let kept = channel.messages.iter().rev().take_while(fits).count();
    let entry = |message: &Utterance| {
        let from = if message.ours { "assistant".into() } else { channel.party.to_string() };
        let mut entry = json!({"n": message.id, "from": from, "text": message.text});
        if let Some(ask) = message.ask {
            entry["asks_about"] = json!(ask);
        }
        if message.attachments > 0 {
            entry["attachments"] = json!(message.attachments);
        }
        if message.unread {
            entry["new"] = json!(true);
        }
        entry
    };
    channel.messages[channel.messages.len() - kept..].iter().map(entry).collect()
}

/// JSON with no angle bracket inside, so that no text can close the fence or spell one of a chat
/// template's control tokens.
pub(crate) fn fenced(data: &Value) -> String {
    let json = source_first(&redacted(data)).replace('<', "\\u003c").replace('>', "\\u003e");
    format!("<data>\n{json}\n</data>")
}

/// The calls of one review share their `source`, and a server caches only the start of a prompt.
fn source_first(data: &Value) -> String {
    let Some(fields) = data.as_object() else { return data.to_string() };
    let mut fields: Vec<_> = fields.iter().collect();
    fields.sort_by_key(|(name, _)| *name != "source");
    let fields: Vec<_> = fields.iter().map(|(name, it)| format!("{}:{it}", json!(name))).collect();
    format!("{{{}}}", fields.join(","))
}

pub(crate) fn redacted(data: &Value) -> Value {
    match data {
        Value::String(text) => redact(text).into(),
        Value::Array(items) => items.iter().map(redacted).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| (name.clone(), redacted(value))).collect()
        }
        other => other.clone(),
    }
}

fn redact(text: &str) -> String {
    let ends_word = |c: char| !c.is_ascii_alphanumeric() && c != '-';
    let mut clean = String::with_capacity(text.len());
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        clean.push_str(if is_id(word) { REDACTED } else { word });
        clean.push_str(&piece[word.len()..]);
    }
    clean
}

fn is_id(word: &str) -> bool {
    let word = word.replace('-', "").to_ascii_lowercase();
    let is_hex = word.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() >= ID_LENGTH);
    let starts_id = |prefix| word.find(prefix).is_some_and(|at| word.len() - at >= ID_LENGTH);
    is_hex || BECH32_PREFIXES.into_iter().any(starts_id)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tregua_domain::{MessageId, Party};

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn text_cannot_close_its_fence_and_still_reads_the_same(
            text in r#"(</data>|<\|im_start\|>|["}\\\n]|(?s:.)){0,12}"#,
        ) {
            let data = json!({"text": text});
            let fenced = fenced(&data);
            let inside = fenced.strip_prefix("<data>\n").unwrap().strip_suffix("\n</data>").unwrap();
            prop_assert!(!inside.contains(['<', '>', '\n']));
            prop_assert_eq!(serde_json::from_str::<Value>(inside).unwrap(), data);
        }

        #[test]
        fn no_text_around_a_key_lets_it_through(
            before in "([ -~]|(?s:.)){0,8}",
            key in "[0-9a-fA-F]{64}|(npub1|nsec1|lnbc)[a-z0-9]{58}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
            after in "([ -~]|(?s:.)){0,8}",
        ) {
            let clean = redact(&format!("{before}{key}{after}"));
            prop_assert!(!clean.contains(&key[key.len() - 12..]), "{}", clean);
        }
    }

    #[test]
    fn a_source_comes_before_what_changes_from_call_to_call() {
        let fenced = fenced(&json!({"findings": [], "source": "a", "text": "b"}));
        assert_eq!(fenced.lines().nth(1), Some(r#"{"source":"a","findings":[],"text":"b"}"#));
    }

    #[test]
    fn keys_and_ids_are_removed_and_bank_references_stay() {
        let (hex, tail) = ("aB".repeat(32), "q".repeat(58));
        let text = format!(
            "key:{hex}, nostr:npub1{tail} ¿NSEC1{tail}? 0b6f1c1e-5d0a-4c59-9a5e-3f1f0f6a7b11 \
             CBU 0170099220000067797370 note1 ref 88-12"
        );
        let clean = "key:[id], nostr:[id] ¿[id]? [id] CBU 0170099220000067797370 note1 ref 88-12";
        assert_eq!(redact(&text), clean);
    }

    #[test]
    fn a_long_transcript_keeps_its_newest_messages() {
        let message =
            |n| Utterance {
                id: MessageId(n), text: "ñ".repeat(2000).into(), ..Default::default()
            };
        let messages = (1..=50).map(message).collect();
        let kept = transcript(&Channel { party: Party::Buyer, messages, asked: None });
        let numbers: Vec<_> = kept.as_array().unwrap().iter().map(|m| m["n"].clone()).collect();
        assert_eq!(numbers, (39..=50).collect::<Vec<_>>());
    }
}
