//! Runs the `tregua` binary through seeded faults, and judges it from the relays' logs.
//!
//! It links no role: Tregua is a set of processes here. Its verdict on the disputes may rest only
//! on what the relays and the alerts' receiver saw, never on Tregua's database or logs.

mod check;
mod fleet;
mod plan;
mod process;
mod receipt;
mod recovery;
mod report;
mod run;
mod scene;
mod script;
mod story;
mod webhook;
mod wording;

pub use crate::plan::Plan;
pub use crate::process::{Programs, without_settings};
pub use crate::recovery::recover;
pub use crate::report::Report;
pub use crate::run::run;
