//! Spans and W3C trace context, tied to a dispute.

use std::collections::HashMap;
use std::fmt::Display;

use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{
    SpanContext, SpanId, Status, TraceContextExt, TraceFlags, TraceId, TraceState,
};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing::field::Empty;
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tregua_domain::DisputeId;

use crate::spans::{DISCARDED, ROOT};

const HEADER: &str = "traceparent";

/// Whose work this is. It travels in the context, down to every inner span and log line.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub(crate) role: &'static str,
    pub(crate) dispute: DisputeId,
}

/// A span in the dispute's trace: under `parent` if that belongs to it, else under its root.
/// `attempt` and `queue.wait_ms` may be recorded on it.
pub fn dispute_span(
    role: &'static str,
    name: &str,
    dispute: DisputeId,
    parent: Option<&str>,
) -> Span {
    let span = tracing::info_span!(
        parent: None,
        "work",
        otel.name = name,
        dispute.id = %dispute,
        attempt = Empty,
        queue.wait_ms = Empty,
    );
    let carrier: HashMap<_, _> =
        parent.map(|parent| (HEADER.to_owned(), parent.to_owned())).into_iter().collect();
    let parent = TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier);
    // It fails only where no subscriber traces, and then there is nothing to link.
    let _ = span.set_parent(within(dispute, parent).with_value(Work { role, dispute }));
    span
}

/// Emits the root of the dispute's trace. Call it once in a dispute's life.
///
/// The root ends at once: a span is exported when it ends, and no process lasts as a dispute may.
pub fn begin_trace(role: &'static str, dispute: DisputeId) {
    drop(dispute_span(role, ROOT, dispute, None));
}

/// Names the current span for what it turned out to do.
pub fn rename_span(name: impl Display) {
    Context::map_current(|context| context.span().update_name(name.to_string()));
}

/// Marks the current span as failed.
pub fn fail_span(cause: impl Display) {
    Span::current().set_status(Status::error(cause.to_string()));
}

/// Keeps the current span out of the trace. It must have sent no message, or it leaves orphans.
pub fn discard_span() {
    Span::current().set_attribute(DISCARDED, true);
}

/// The `traceparent` for a message that the current span sends about `dispute`.
pub fn traceparent(dispute: DisputeId) -> String {
    let mut carrier = HashMap::new();
    TraceContextPropagator::new()
        .inject_context(&within(dispute, Span::current().context()), &mut carrier);
    carrier.remove(HEADER).unwrap_or_default()
}

fn within(dispute: DisputeId, context: Context) -> Context {
    let trace = TraceId::from_bytes(dispute.0.into_bytes());
    if context.span().span_context().trace_id() == trace {
        return context;
    }
    // The root's id follows from the dispute's too, so any process can name it.
    let root = SpanId::from(dispute.0.as_u64_pair().1);
    Context::new().with_remote_span_context(SpanContext::new(
        trace,
        root,
        TraceFlags::SAMPLED,
        true,
        TraceState::NONE,
    ))
}
