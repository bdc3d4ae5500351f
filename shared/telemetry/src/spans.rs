//! Which spans leave the process, and in what shape.

use std::time::Duration;

use opentelemetry::trace::{Span as _, SpanContext, SpanId, TraceState};
use opentelemetry::{Context, KeyValue, Value};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{BatchSpanProcessor, Span, SpanData, SpanProcessor};

use crate::context::Work;

/// The name of a trace's root span.
pub(crate) const ROOT: &str = "dispute";
pub(crate) const ROLE: &str = "role";
pub(crate) const DISCARDED: &str = "discarded";

/// Passes on the spans that belong in a dispute's trace.
#[derive(Debug)]
pub(crate) struct DisputeSpans(pub(crate) BatchSpanProcessor);

impl SpanProcessor for DisputeSpans {
    fn on_start(&self, span: &mut Span, context: &Context) {
        if let Some(work) = context.get::<Work>() {
            span.set_attribute(KeyValue::new(ROLE, work.role));
        }
    }

    fn on_end(&self, mut span: SpanData) {
        if find(&span.attributes, ROLE).is_none() || find(&span.attributes, DISCARDED).is_some() {
            return;
        }
        if span.name == ROOT {
            // The SDK lets nobody choose a span's id. This one was made as the root's child, and
            // now takes its place.
            let id = std::mem::replace(&mut span.parent_span_id, SpanId::INVALID);
            let (trace, flags) = (span.span_context.trace_id(), span.span_context.trace_flags());
            span.span_context = SpanContext::new(trace, id, flags, false, TraceState::NONE);
            span.parent_span_is_remote = false;
        }
        // Only Tregua's own events are known to hold no party text.
        span.events.events.retain(|event| {
            find(&event.attributes, "target").is_some_and(|target| is_ours(&target.as_str()))
        });
        self.0.on_end(span);
    }

    fn force_flush(&self) -> OTelSdkResult {
        self.0.force_flush()
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.0.shutdown_with_timeout(timeout)
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.0.set_resource(resource);
    }
}

/// Whether a span's or an event's target is one of Tregua's crates.
pub(crate) fn is_ours(target: &str) -> bool {
    target.starts_with("tregua")
}

pub(crate) fn find<'a>(attributes: &'a [KeyValue], key: &str) -> Option<&'a Value> {
    attributes.iter().find(|pair| pair.key.as_str() == key).map(|pair| &pair.value)
}
