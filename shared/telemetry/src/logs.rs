//! A log line, as text or as JSON.

use std::fmt;

use opentelemetry::Context;
use opentelemetry::trace::TraceContextExt;
use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::context::Work;
use crate::spans::is_ours;

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Text,
    Json,
}

pub(crate) struct Lines {
    pub(crate) format: Format,
    pub(crate) wanted: Targets,
}

impl<S, N> FormatEvent<S, N> for Lines
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        fields: &FmtContext<'_, S, N>,
        mut line: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let (target, level) = (event.metadata().target(), event.metadata().level());
        // It passed the subscriber's filter for the trace's sake.
        if is_ours(target) && !self.wanted.would_enable(target, level) {
            return Ok(());
        }
        match self.format {
            Format::Text => {
                heading(&mut line, *level)?;
                fields.format_fields(line.by_ref(), event)?;
            }
            Format::Json => write!(line, "{}", json(event)?)?,
        }
        writeln!(line)
    }
}

/// `<time> <level> <role> <dispute>: `, the last two only in a dispute's span.
fn heading(line: &mut Writer<'_>, level: Level) -> fmt::Result {
    SystemTime.format_time(line)?;
    match level {
        Level::ERROR if line.has_ansi_escapes() => write!(line, " \x1b[31m{level:>5}\x1b[0m ")?,
        Level::WARN if line.has_ansi_escapes() => write!(line, " \x1b[33m{level:>5}\x1b[0m ")?,
        _ => write!(line, " {level:>5} ")?,
    }
    match Context::current().get() {
        Some(Work { role, dispute }) => write!(line, "{role} {dispute}: "),
        None => Ok(()),
    }
}

fn json(event: &Event<'_>) -> Result<Value, fmt::Error> {
    let (mut object, mut time) = (Object::default(), String::new());
    event.record(&mut object);
    SystemTime.format_time(&mut Writer::new(&mut time))?;
    object.set("timestamp", time);
    object.set("level", event.metadata().level().as_str());
    let context = Context::current();
    if let Some(Work { role, dispute }) = context.get() {
        let span = context.span();
        object.set("role", *role);
        object.set("dispute_id", dispute.to_string());
        object.set("trace_id", span.span_context().trace_id().to_string());
        object.set("span_id", span.span_context().span_id().to_string());
    }
    Ok(object.0.into())
}

#[derive(Default)]
struct Object(Map<String, Value>);

impl Object {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.into(), value.into());
    }
}

impl Visit for Object {
    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field.name(), value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field.name(), value);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field.name(), value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field.name(), format!("{value:?}"));
    }
}
