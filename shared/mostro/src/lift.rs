//! Takes out of a party's text what is not words: attachment JSON, and the key to the traders' chat.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use tregua_domain::{Attachment, Words};

const KEY_LABELS: [&str; 3] = ["shared key", "clave compartida", "chave compartilhada"];

/// The apps put one of these before the label, as in `Tu clave compartida`.
const POSSESSIVES: [&str; 3] = ["your ", "tu ", "sua "];

pub(crate) const KEY_DIGITS: usize = 64;
const ATTACHMENT_TYPES: [&str; 2] = ["image_encrypted", "file_encrypted"];

const MAX_URL_CHARS: usize = 512;
const MAX_FIELD_CHARS: usize = 128;

/// No client puts more in one message. Past it the text is dropped, as it may hold another key.
const MAX_LIFTS: usize = 8;

pub struct Lifted {
    pub text: Words,
    pub attachment: Option<Attachment>,
    pub shared_key: Option<Words>,
}

/// Removes every labelled key and every attachment, and keeps the first of each. For a key with no
/// label, see [`BareKeys`](crate::BareKeys).
pub fn lift(mut text: String) -> Lifted {
    let (mut attachment, mut shared_key) = (None, None);
    for lifts in 0..=MAX_LIFTS {
        // Each search starts afresh: a removal can join the two halves of another match.
        let found = if let Some((found, key)) = find_key(&text) {
            shared_key.get_or_insert(key);
            found
        } else if let Some((found, file)) = find_attachment(&text) {
            attachment.get_or_insert(file);
            found
        } else {
            let text = if lifts == 0 { text.into() } else { text.trim().into() };
            return Lifted { text, attachment, shared_key };
        };
        text.replace_range(found, "");
    }
    Lifted { text: Words::default(), attachment, shared_key }
}

fn find_key(text: &str) -> Option<(Range<usize>, Words)> {
    let text = text.to_ascii_lowercase();
    let labels = KEY_LABELS.iter().flat_map(|label| text.match_indices(label));
    let keys = labels.filter_map(|(start, label)| {
        let rest =
            text[start + label.len()..].trim_start_matches(|c: char| c == ':' || c.is_whitespace());
        let key =
            rest.get(..KEY_DIGITS).filter(|key| key.bytes().all(|b| b.is_ascii_hexdigit()))?;
        let before = POSSESSIVES.iter().find_map(|word| text[..start].strip_suffix(word));
        let before = before.filter(|before| !before.ends_with(char::is_alphanumeric));
        Some((before.map_or(start, str::len)..text.len() - rest.len() + KEY_DIGITS, key))
    });
    keys.min_by_key(|(found, _)| found.start).map(|(found, key)| (found, key.into()))
}

fn find_attachment(text: &str) -> Option<(Range<usize>, Attachment)> {
    #[derive(Deserialize)]
    struct Described {
        r#type: String,
        blossom_url: String,
        #[serde(default)]
        nonce: Value,
        #[serde(default)]
        mime_type: Value,
        #[serde(default)]
        filename: Value,
        #[serde(default)]
        original_size: Value,
    }
    if !text.contains("blossom_url") {
        return None;
    }
    // Each try may read to the end of the text, so their number is bounded.
    text.match_indices('{').take(64).find_map(|(start, _)| {
        let mut objects = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        let file: Described = objects.next()?.ok()?;
        let field = |value: &Value| Words::from(value.as_str().unwrap_or("")).cut(MAX_FIELD_CHARS);
        let attachment = Attachment {
            url: Words::from(file.blossom_url).cut(MAX_URL_CHARS),
            nonce: field(&file.nonce),
            mime_type: field(&file.mime_type),
            filename: field(&file.filename),
            size: file.original_size.as_u64().unwrap_or(0),
        };
        let is_attachment = ATTACHMENT_TYPES.contains(&file.r#type.as_str());
        is_attachment.then(|| (start..start + objects.byte_offset(), attachment))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::seeded;

    fn described(url: &str, filename: &str) -> String {
        let file = json!({
            "type": "image_encrypted", "blossom_url": url, "nonce": "00".repeat(12),
            "mime_type": "image/png", "filename": filename, "original_size": 7, "encrypted_size": 35,
        });
        file.to_string()
    }

    #[test]
    fn an_attachment_leaves_no_text() {
        let lifted = lift(described("https://files.example/ab", "receipt.png"));
        let file = lifted.attachment.unwrap();
        assert_eq!(lifted.text.as_str(), "");
        assert_eq!(file.url.as_str(), "https://files.example/ab");
        assert_eq!((file.filename.as_str(), file.size), ("receipt.png", 7));
    }

    #[test]
    fn other_json_and_a_short_key_stay_text() {
        for text in [r#"{"type":"note","blossom_url":"x"}"#, "Shared key: abc123", "{blossom_url"] {
            let lifted = lift(text.into());
            assert_eq!(lifted.text.as_str(), text);
            assert!(lifted.attachment.is_none() && lifted.shared_key.is_none());
        }
    }

    #[test]
    fn a_key_is_lifted_with_the_whole_of_each_apps_label() {
        let key = "5e".repeat(32);
        for label in ["Your Shared Key", "Tu clave compartida", "Sua Chave Compartilhada"] {
            for (label, gap) in [(label, ": "), (label, "\n"), (&label.to_uppercase(), "")] {
                let lifted = lift(format!("ok {label}{gap}{key}"));
                assert_eq!(lifted.text.as_str(), "ok");
                assert_eq!(lifted.shared_key.unwrap().as_str(), key);
            }
        }
        assert_eq!(lift(format!("espíritu clave compartida {key}")).text.as_str(), "espíritu");
    }

    #[test]
    fn no_key_survives_by_nesting_or_by_number() {
        let (outer, inner) = ("a".repeat(64), "b".repeat(64));
        let nested = format!("Shared key: Shared key: {inner}{outer}");
        let many = format!("Shared key: {inner} ").repeat(MAX_LIFTS * 2);
        for text in [nested, many] {
            let lifted = lift(text);
            assert_eq!(lifted.text.as_str(), "");
            assert_eq!(lifted.shared_key.unwrap().as_str(), inner);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn plain_text_is_untouched(text in "\\PC{0,200}") {
            let lifted = lift(text.clone());
            prop_assert_eq!(lifted.text.as_str(), text);
        }

        #[test]
        fn a_key_is_lifted_from_anywhere_in_any_case(
            before in "\\PC{0,40}",
            label in "([sS][hH]ared [kK][eE][yY]|[cC]lave compartida|Chave [cC]ompartilhada):?[ \n]{0,2}",
            key in "[0-9a-fA-F]{64}",
            after in "\\PC{0,40}",
        ) {
            let lifted = lift(format!("{before}{label}{key}{after}"));
            prop_assert_eq!(lifted.shared_key, Some(key.to_lowercase().into()));
            prop_assert_eq!(lifted.text, Words::from(format!("{before}{after}").trim()));
        }

        #[test]
        fn an_attachment_is_lifted_from_anywhere_with_bounded_fields(
            before in "\\PC{0,40}",
            url in "\\PC{0,700}",
            filename in "\\PC{0,300}",
            after in "\\PC{0,40}",
        ) {
            let lifted = lift(format!("{before}{}{after}", described(&url, &filename)));
            let file = lifted.attachment.unwrap();
            prop_assert_eq!(file.url, Words::from(url).cut(MAX_URL_CHARS));
            prop_assert_eq!(file.filename, Words::from(filename).cut(MAX_FIELD_CHARS));
            prop_assert_eq!(lifted.text, Words::from(format!("{before}{after}").trim()));
        }
    }
}
