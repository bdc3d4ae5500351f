//! Spans to an OTLP collector, each role as a service of its own.
//!
//! All of it runs on threads of its own, behind a bounded queue: a role never waits for a collector.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{BatchConfigBuilder, BatchSpanProcessor, SpanData, SpanExporter};
use tokio::runtime::Runtime;

use crate::metrics;
use crate::setup::{TelemetryError, variable};
use crate::spans::{ROLE, find};

/// A killed process loses the spans of this long. The SDK's default is five seconds.
const SCHEDULE_DELAY: Duration = Duration::from_secs(1);

/// `None` unless the standard `OTEL_*` variables name a collector.
pub(crate) fn collector() -> Result<Option<opentelemetry_otlp::SpanExporter>, TelemetryError> {
    let is = |name, value: &str| variable(name).is_some_and(|set| set.eq_ignore_ascii_case(value));
    let endpoint = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
        .or_else(|| variable("OTEL_EXPORTER_OTLP_ENDPOINT"));
    let is_off = is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none");
    let Some(endpoint) = endpoint.filter(|_| !is_off) else { return Ok(None) };
    if !endpoint.starts_with("http://") && !endpoint.starts_with("https://") {
        return Err(TelemetryError::Collector("its address is not an HTTP URL".into()));
    }

    let otlp = opentelemetry_otlp::SpanExporter::builder().with_http().build();
    otlp.map(Some).map_err(|cause| TelemetryError::Collector(cause.to_string()))
}

/// `None` if there is no collector.
pub(crate) fn from_environment() -> Result<Option<BatchSpanProcessor>, TelemetryError> {
    let Some(otlp) = collector()? else { return Ok(None) };
    let exporter = Exporter {
        otlp: Mutex::new(otlp),
        runtime: tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?,
        prefix: variable("OTEL_SERVICE_NAME").unwrap_or_else(|| "tregua".into()),
        is_failing: AtomicBool::new(false),
    };
    let mut batches = BatchConfigBuilder::default();
    if variable("OTEL_BSP_SCHEDULE_DELAY").is_none() {
        batches = batches.with_scheduled_delay(SCHEDULE_DELAY);
    }
    Ok(Some(BatchSpanProcessor::new(exporter, batches.build())))
}

#[derive(Debug)]
struct Exporter {
    otlp: Mutex<opentelemetry_otlp::SpanExporter>,
    /// Not the process's runtime, which may end while a hung collector still holds a request.
    runtime: Runtime,
    prefix: String,
    is_failing: AtomicBool,
}

impl SpanExporter for Exporter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let sent = self.send(batch);
        match (&sent, self.is_failing.swap(sent.is_err(), Ordering::Relaxed)) {
            (Err(error), false) => {
                tracing::warn!(%error, "the trace collector takes no spans; dropping them until it does");
            }
            (Ok(()), true) => tracing::info!("the trace collector takes spans again"),
            _ => {}
        }
        sent.inspect_err(|_| metrics::trace_export_failed())
    }
}

impl Exporter {
    /// OTLP names the service once a request, so each role's spans go in one of their own.
    fn send(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let mut by_role = BTreeMap::<_, Vec<_>>::new();
        for span in batch {
            let role = find(&span.attributes, ROLE).map(ToString::to_string);
            by_role.entry(role.unwrap_or_default()).or_default().push(span);
        }
        let mut otlp = self.otlp.lock().unwrap_or_else(PoisonError::into_inner);
        by_role.into_iter().try_for_each(|(role, spans)| {
            let service = Resource::builder()
                .with_service_name(format!("{}-{role}", self.prefix))
                .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
            otlp.set_resource(&service.build());
            self.runtime.block_on(otlp.export(spans))
        })
    }
}
