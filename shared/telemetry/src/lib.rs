//! Logs, traces and metrics.
//!
//! A dispute's UUID is its trace id, so every span of a dispute joins one trace, in whatever
//! process and however much later it runs. No party text may be given to anything here.

mod context;
mod export;
mod logs;
pub mod metrics;
mod setup;
mod spans;

pub use crate::context::{
    begin_trace, discard_span, dispute_span, fail_span, rename_span, traceparent,
};
pub use crate::setup::{TelemetryError, check, flush, init};
