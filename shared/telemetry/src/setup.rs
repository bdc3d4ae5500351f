//! The process's subscriber.

use std::io::IsTerminal;
use std::sync::OnceLock;
use std::time::Duration;

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::{Sampler, SdkTracerProvider};
use tracing::{Level, Metadata};
use tracing_subscriber::filter::{ParseError, Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::{SubscriberInitExt, TryInitError};

use crate::export;
use crate::logs::{Format, Lines};
use crate::spans::{DisputeSpans, is_ours};

/// Libraries that log what they send and receive, or every reconnection, say less than Tregua.
const QUIET: &str = "async_nats=warn,sqlx=error,nostr_sdk=off,tungstenite=off,tokio_tungstenite=off,\
                     hyper=warn,hyper_util=warn,reqwest=warn,rustls=warn,opentelemetry=off";

/// The most that a collector can delay the process's exit.
const FLUSH_LIMIT: Duration = Duration::from_secs(2);

static PROVIDER: OnceLock<SdkTracerProvider> = OnceLock::new();

#[derive(Debug, thiserror::Error)]
pub enum TelemetryError {
    #[error("`{level}` is not a log level ({cause}); use error, warn, info, debug or trace")]
    Level { level: String, cause: ParseError },
    #[error("TREGUA_LOG_FORMAT is `{0}`; use text or json")]
    Format(String),
    #[error(
        "cannot use the trace collector: {0}; check the OTEL_EXPORTER_OTLP_* variables. \
         The endpoint is written as http://host:4318"
    )]
    Collector(String),
    #[error("tracing cannot start: {0}")]
    Threads(#[from] std::io::Error),
    #[error("logging cannot start: {0}")]
    Install(#[from] TryInitError),
}

/// Logs to standard error at `level`, which may also be a list of `target=level` directives, and
/// exports spans if the environment names a collector.
pub fn init(level: &str) -> Result<(), TelemetryError> {
    let (wanted, format) = log_settings(level)?;
    let logs = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .event_format(Lines { format, wanted: wanted.clone() });

    // Without a collector spans still get their ids, for the logs and for other processes.
    let mut provider = SdkTracerProvider::builder().with_sampler(Sampler::AlwaysOn);
    let batches = export::from_environment()?;
    let exports = batches.is_some();
    if let Some(batches) = batches {
        provider = provider.with_span_processor(DisputeSpans(batches));
    }
    let traces = tracing_opentelemetry::layer()
        .with_tracer(PROVIDER.get_or_init(|| provider.build()).tracer("tregua"))
        .with_location(false)
        .with_target(false)
        .with_threads(false)
        .with_tracked_inactivity(false);

    // One filter for all layers. With a filter for each, a library that only asks whether a level
    // is enabled, as sqlx does, makes `tracing-subscriber` drop the thread's next event.
    let filter = filter_fn(move |site: &Metadata| {
        let (target, level) = (site.target(), site.level());
        if site.is_span() {
            return is_ours(target) && *level <= Level::INFO;
        }
        wanted.would_enable(target, level) || (exports && is_ours(target) && *level <= Level::DEBUG)
    });
    Ok(tracing_subscriber::registry().with(filter).with(logs).with(traces).try_init()?)
}

/// Fails if [`init`] would refuse `level` or the environment. It starts nothing.
pub fn check(level: &str) -> Result<(), TelemetryError> {
    log_settings(level)?;
    export::collector().map(drop)
}

fn log_settings(level: &str) -> Result<(Targets, Format), TelemetryError> {
    let wanted = format!("{level},{QUIET}").parse::<Targets>();
    let wanted = wanted.map_err(|cause| TelemetryError::Level { level: level.into(), cause })?;
    let format = match variable("TREGUA_LOG_FORMAT").as_deref() {
        None | Some("text") => Format::Text,
        Some("json") => Format::Json,
        Some(other) => return Err(TelemetryError::Format(other.into())),
    };
    Ok((wanted, format))
}

/// Exports the spans in hand, and no more after that. It blocks, for two seconds at most.
pub fn flush() {
    if let Some(provider) = PROVIDER.get() {
        let _ = provider.shutdown_with_timeout(FLUSH_LIMIT);
    }
}

/// An empty variable counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
