//! One client for every outside model: `openai`, `openai-compatible`, `anthropic` and `typesafe`.
//!
//! It returns validated JSON or an error, and decides nothing. What it is given as data goes out
//! fenced and without keys or ids. No error, log or span holds a request's or a reply's text.

mod breaker;
mod client;
mod data;
mod error;
mod http;
mod prompt;
mod questions;
mod wire;

pub use crate::client::{Client, Task};
pub use crate::data::transcript;
pub use crate::error::Error;
pub use crate::prompt::Prompt;
pub use crate::questions::{Answers, Choice, Choice as Answer, Questionnaire};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
