//! The classifier role: a turn in, facts out.

pub mod builtin;
mod role;

pub use crate::role::{Classifier, Error, run};
