//! The reader role: says what a party's receipt shows. It holds no secret and decides nothing.
//!
//! A file is hostile, so only child processes open it (`sandbox`). They turn it into lines of text
//! (`ocr`, `pdf`), in which `parser` finds the amount, the time, the references and the status.

mod ocr;
mod page;
mod parser;
mod pdf;
mod reader;
mod role;
mod sandbox;
mod spelling;
mod tools;
mod vote;

pub use crate::reader::Reader;
pub use crate::role::run;
pub use crate::sandbox::run_if_child;
