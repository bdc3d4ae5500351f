//! Takes out of a party's text what is not words: attachment JSON, and the key to the traders' chat.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use tregua_domain::{Attachment, Words};

const KEY_LABEL: &str = "shared key";
const KEY_DIGITS: usize = 64;
const ATTACHMENT_TYPES: [&str; 2] = ["image_encrypted", "file_encrypted"];

const MAX_URL_CHARS: usize = 512;
const MAX_FIELD_CHARS: usize = 128;

/// No client puts more in one message. Past it the text is dropped, as it may hold another key.
const MAX_LIFTS: usize = 8;

pub(crate) struct Lifted {
    pub(crate) text: Words,
    pub(crate) attachment: Option<Attachment>,
    pub(crate) shared_key: Option<Words>,
}

/// Removes every key and attachment, and keeps the first of each.
pub(crate) fn lift(mut text: String) -> Lifted {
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
    text.match_indices(KEY_LABEL).find_map(|(start, label)| {
        let rest =
            text[start + label.len()..].trim_start_matches(|c: char| c == ':' || c.is_whitespace());
        let key =
            rest.get(..KEY_DIGITS).filter(|key| key.bytes().all(|b| b.is_ascii_hexdigit()))?;
        Some((start..text.len() - rest.len() + KEY_DIGITS, key.into()))
    })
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
