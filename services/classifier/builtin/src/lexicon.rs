//! Word classes. They let what is learnt in one language carry over to the others.

use std::sync::LazyLock;

use fnv::FnvHashMap;

use super::language::Spoken;
use super::text::{self, Token};

pub(super) type Class = &'static str;

struct Entry {
    class: Class,
    any_ending: bool,
    /// Empty if the word has this class in every language.
    languages: Vec<&'static str>,
}

static ENTRIES: LazyLock<FnvHashMap<String, Vec<Entry>>> = LazyLock::new(|| {
    let mut entries = FnvHashMap::<String, Vec<Entry>>::default();
    let mut class = "";
    let lines = include_str!("lexicon.txt").lines().filter(|line| !line.starts_with('#'));
    for item in lines.flat_map(str::split_whitespace) {
        if let Some(name) = item.strip_suffix(':') {
            class = name;
            continue;
        }
        let mut parts = item.split('/');
        let word = parts.next().unwrap_or_default();
        let entry = Entry { class, any_ending: word.ends_with('*'), languages: parts.collect() };
        entries.entry(text::plain(word.trim_end_matches('*'))).or_default().push(entry);
    }
    entries
});

/// No stem is longer than this.
const LONGEST: usize = 16;

pub(super) fn classes(token: &Token, language: Spoken) -> Vec<Class> {
    let word = token.plain.as_str();
    // Only its accent tells the Spanish "yes" from "if".
    if token.written.starts_with("sí") && word == "si" {
        return vec!["yes"];
    }
    let mut classes = Vec::new();
    for end in word.char_indices().map(|(at, c)| at + c.len_utf8()).take(LONGEST) {
        for entry in ENTRIES.get(&word[..end]).into_iter().flatten() {
            let applies = entry.languages.is_empty() || entry.languages.contains(&language.into());
            if applies && (entry.any_ending || end == word.len()) && !classes.contains(&entry.class)
            {
                classes.push(entry.class);
            }
        }
    }
    classes
}
