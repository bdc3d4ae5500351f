//! W3C trace context, tied to a dispute.

use std::collections::HashMap;

use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanContext, SpanId, TraceContextExt, TraceFlags, TraceId, TraceState};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tregua_domain::DisputeId;

const HEADER: &str = "traceparent";

/// A span in the dispute's trace: under `parent` if that belongs to it, else under its root.
pub fn dispute_span(role: &str, name: &str, dispute: DisputeId, parent: Option<&str>) -> Span {
    let span =
        tracing::info_span!(parent: None, "work", otel.name = name, role, dispute.id = %dispute);
    let carrier: HashMap<_, _> =
        parent.map(|parent| (HEADER.to_owned(), parent.to_owned())).into_iter().collect();
    let parent = TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier);
    // It fails only where no subscriber traces, and then there is nothing to link.
    let _ = span.set_parent(within(dispute, parent));
    span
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
