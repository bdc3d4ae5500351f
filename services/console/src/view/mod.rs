//! What is shown, apart from how. The pages and the terminal draw these, and `--json` prints them.

mod dispute;
mod facts;
mod report;
mod row;
mod timeline;

use serde::Serializer;
use tregua_domain::Time;

pub use self::dispute::{Brief, Chat, Dispute, Evidence, Part, Reviewed, Said};
pub use self::facts::{Fact, facts};
pub use self::report::{Bar, Period, Report, Waits};
pub use self::row::Row;
pub use self::timeline::Event;

fn rfc3339<S: Serializer>(time: &Time, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(time)
}

/// `human_requested` as `Human requested`.
fn sentence(name: impl ToString) -> String {
    let name = name.to_string().replace(['_', '-'], " ").to_lowercase();
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
