//! The pure core: states, policy, signals, briefs, review rules and catalogs.
//!
//! [`step`] is the only way a case changes. Nothing here does I/O, reads a clock or awaits:
//! time is an argument, and what should happen next is returned as data.

pub mod audit;
pub mod brief;
pub mod case;
pub mod catalog;
mod context;
mod effect;
pub mod facts;
pub mod gate;
mod ids;
mod input;
mod order;
pub mod policy;
pub mod review;
pub mod rules;
mod state;
mod step;
pub mod time;
pub mod turn;
pub mod words;
pub mod writing;

pub use crate::case::{Attachment, Case};
pub use crate::catalog::{Catalogs, Language, Line};
pub use crate::context::{Context, Inquiry};
pub use crate::effect::*;
pub use crate::ids::*;
pub use crate::input::*;
pub use crate::order::*;
pub use crate::rules::Rules;
pub use crate::state::*;
pub use crate::step::{inquiry, step, step_with, wake_at};
pub use crate::time::Time;
pub use crate::words::Words;
