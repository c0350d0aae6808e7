//! All that the agent asks of OpenTelemetry, by way of its layer for `tracing`.

use opentelemetry::trace::{SpanContext, Status, TraceContextExt, TraceState};
use opentelemetry::{Context, SpanId, TraceFlags, TraceId};
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use super::spans::Operation;
use crate::adapter::Instance;
use crate::engine::{Lineage, MessageId, PlayedRole};
use crate::text::one_line;
use crate::value::Value;
use crate::wire::TraceContext;

/// Whether this thread's subscriber gives the agent's spans to OpenTelemetry.
pub(super) fn has_layer() -> bool {
    // Only a span can tell, and this parent keeps it from being exported.
    let suppressed = Context::new().with_telemetry_suppressed();
    tracing::info_span!("start").set_parent(suppressed).is_ok()
}

/// That of the span which the caller is in.
pub(super) fn current() -> Option<TraceContext> {
    local(&Span::current().context()).or_else(|| Context::map_current(local))
}

/// Describes and starts a span that has not been entered. Without a lineage it is a root.
pub(super) fn start(
    span: &Span,
    lineage: Option<&Lineage>,
    operation: Operation,
    role: &PlayedRole,
    instance: &Instance,
) -> Option<TraceContext> {
    let parent = lineage.map(|it| Context::new().with_remote_span_context(remote(&it.parent)));
    span.set_parent(parent.unwrap_or_default()).ok()?;
    if let Some(link) = lineage.and_then(|it| it.link.as_ref()) {
        span.add_link(remote(link));
    }
    let (verb, kind) = match operation {
        Operation::Send => ("send", "producer"),
        Operation::Receive => ("receive", "consumer"),
        Operation::Handle => ("handle", "internal"),
        Operation::Decide => ("decide after", "internal"),
    };
    let schema = role.schema(MessageId::of(instance));
    span.record("otel.name", format!("{verb} {}", schema.name));
    span.record("otel.kind", kind);
    span.set_attribute("enact.role", role.name.clone());
    span.set_attribute("enact.message", schema.name.clone());
    let pairs = instance.pairs(&role.protocol);
    for (key, value) in pairs.filter(|(it, _)| schema.keys.contains(it)) {
        let name = format!("enact.key.{}", role.protocol.parameters[key].name);
        span.set_attribute(name, attribute(value));
    }
    local(&span.context())
}

pub(super) fn fail(span: &Span, error: &crate::Error) {
    if !span.is_disabled() {
        span.set_status(Status::error(one_line(error)));
    }
}

fn attribute(value: &Value) -> opentelemetry::Value {
    match (value, value.as_text()) {
        (&Value::Int(number), _) => number.into(),
        (_, Some(text)) => one_line(&text).into(),
        (_, None) => one_line(value).into(),
    }
}

fn local(context: &Context) -> Option<TraceContext> {
    let span = context.span();
    let span = Some(span.span_context()).filter(|it| it.is_valid())?;
    let context = TraceContext {
        trace: span.trace_id().to_bytes(),
        span: span.span_id().to_bytes(),
        flags: span.trace_flags().to_u8(),
        state: None,
    };
    Some(context.with_state(&span.trace_state().header()))
}

fn remote(context: &TraceContext) -> SpanContext {
    let state = context.state.as_deref().and_then(|it| it.parse().ok());
    SpanContext::new(
        TraceId::from_bytes(context.trace),
        SpanId::from_bytes(context.span),
        TraceFlags::new(context.flags),
        true,
        state.unwrap_or(TraceState::NONE),
    )
}
