//! The classifier role: a turn in, facts out.

pub mod builtin;
