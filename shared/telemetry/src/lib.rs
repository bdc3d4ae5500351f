//! Logs and trace context.
//!
//! A dispute's UUID is its trace id, so every span of a dispute joins one trace, in whatever
//! process and however much later it runs. No party text may be given to anything here.

mod context;
mod setup;

pub use crate::context::{dispute_span, traceparent};
pub use crate::setup::{TelemetryError, init};
