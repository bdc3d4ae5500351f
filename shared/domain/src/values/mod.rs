//! Layer 1: plain values, the settings, and the tables of facts and lines. None knows of a case.

mod catalog;
mod catalog_files;
mod cues;
mod fact_table;
mod facts;
mod ids;
mod language;
mod line;
mod methods;
mod order;
mod rules;
mod state;
mod time;
pub mod timings;
mod vocabulary;
mod words;

pub use self::catalog::*;
pub use self::catalog_files::*;
pub(crate) use self::cues::*;
pub use self::fact_table::*;
pub use self::facts::*;
pub use self::ids::*;
pub use self::language::*;
pub use self::line::*;
pub(crate) use self::methods::*;
pub use self::order::*;
pub use self::rules::*;
pub use self::state::*;
pub use self::time::*;
pub use self::timings::*;
pub use self::vocabulary::*;
pub use self::words::*;
