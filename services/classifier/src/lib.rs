//! The classifier role: a turn in, facts out.
//!
//! Each party is read from their own channel alone, by the built-in classifier or an outside model.
//! It keeps no state and decides nothing: the policy in `tregua-domain` does.

mod classifier;
pub mod offline;
mod outside;
mod role;

pub use tregua_builtin_classifier as builtin;

pub use crate::classifier::{Classifier, Error, Unavailable};
pub use crate::role::run;
