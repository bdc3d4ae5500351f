//! The process's subscriber.

use std::io::IsTerminal;

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::Level;
use tracing_subscriber::filter::{ParseError, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::{SubscriberInitExt, TryInitError};
use tracing_subscriber::{EnvFilter, Layer};

/// Libraries that log what they send and receive, or every reconnection, say less than Tregua.
const QUIET: &str = "async_nats=warn,sqlx=error,nostr_sdk=off,tungstenite=off,tokio_tungstenite=off,hyper=warn,hyper_util=warn,reqwest=warn,rustls=warn";

#[derive(Debug, thiserror::Error)]
pub enum TelemetryError {
    #[error("`{level}` is not a log level ({cause}); use error, warn, info, debug or trace")]
    Level { level: String, cause: ParseError },
    #[error("logging cannot start: {0}")]
    Install(#[from] TryInitError),
}

/// Logs to standard error at `level`, which may also be a list of `tracing` directives.
pub fn init(level: &str) -> Result<(), TelemetryError> {
    let filter = EnvFilter::try_new(format!("{level},{QUIET}"));
    let filter = filter.map_err(|cause| TelemetryError::Level { level: level.into(), cause })?;
    let stderr = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let logs = stderr.with_ansi(std::io::stderr().is_terminal()).with_filter(filter);

    let tracer = SdkTracerProvider::builder().build().tracer("tregua");
    let traces = tracing_opentelemetry::layer()
        .with_tracer(tracer)
        .with_filter(Targets::new().with_target("tregua", Level::INFO));
    Ok(tracing_subscriber::registry().with(logs).with(traces).try_init()?)
}
