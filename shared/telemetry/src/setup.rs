//! The process's subscriber.

use std::io::IsTerminal;

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::{ParseError, Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::{SubscriberInitExt, TryInitError};

/// Libraries that log what they send and receive, or every reconnection, say less than Tregua.
const QUIET: &str = "async_nats=warn,sqlx=error,nostr_sdk=off,tungstenite=off,tokio_tungstenite=off,\
                     hyper=warn,hyper_util=warn,reqwest=warn,rustls=warn,opentelemetry=warn";

#[derive(Debug, thiserror::Error)]
pub enum TelemetryError {
    #[error("`{level}` is not a log level ({cause}); use error, warn, info, debug or trace")]
    Level { level: String, cause: ParseError },
    #[error("logging cannot start: {0}")]
    Install(#[from] TryInitError),
}

/// Logs to standard error at `level`, which may also be a list of `target=level` directives.
pub fn init(level: &str) -> Result<(), TelemetryError> {
    let events = format!("{level},{QUIET}").parse::<Targets>();
    let events = events.map_err(|cause| TelemetryError::Level { level: level.into(), cause })?;
    // One filter for all layers. With a filter for each, a library that only asks whether a level
    // is enabled, as sqlx does, makes `tracing-subscriber` drop the thread's next event.
    let filter = filter_fn(move |site: &Metadata| match site.is_span() {
        true => site.target().starts_with("tregua") && *site.level() <= Level::INFO,
        false => events.would_enable(site.target(), site.level()),
    });
    let logs = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .with_ansi(std::io::stderr().is_terminal());
    let tracer = SdkTracerProvider::builder().build().tracer("tregua");
    let traces = tracing_opentelemetry::layer().with_tracer(tracer);
    Ok(tracing_subscriber::registry().with(filter).with(logs).with(traces).try_init()?)
}
