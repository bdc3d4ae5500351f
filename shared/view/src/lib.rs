//! Disputes and reports as plain data for display. The console's pages and the terminal commands
//! draw these, and `--json` prints them. It only reads the store, and knows nothing of HTTP.

mod case_file;
mod dispute;
mod facts;
mod report;
mod row;
mod timeline;
mod wording;

use serde::Serializer;
use tregua_domain::{Time, Words};

pub use self::case_file::{CaseFile, Finding, Reading, TradersChat, TradersLine, Typed};
pub use self::dispute::{Brief, Chat, Dispute, Evidence, Part, Reviewed, Said};
pub use self::facts::{Fact, facts};
pub use self::report::{Bar, Period, Report, Waits};
pub use self::row::Row;
pub use self::timeline::Event;
pub use self::wording::Wording;

fn rfc3339<S: Serializer>(time: &Time, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(time)
}

/// `human_requested` as `Human requested`.
fn sentence(name: impl ToString) -> String {
    capitalised(&name.to_string().replace(['_', '-'], " ").to_lowercase())
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// With its line breaks, and with control and direction marks spelt out.
fn paragraphs(text: &Words) -> String {
    let lines: Vec<_> = text.as_str().lines().map(|it| Words::from(it).one_line()).collect();
    lines.join("\n")
}

/// A file's image format, by its first bytes, if browsers draw it and it can hold no script. SVG can.
pub fn image_type(head: &[u8]) -> Option<&'static str> {
    match head {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Some("png"),
        [0xff, 0xd8, 0xff, ..] => Some("jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("webp"),
        _ => None,
    }
}
