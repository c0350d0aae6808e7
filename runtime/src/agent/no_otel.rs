//! Stands in for `otel.rs` without the feature `opentelemetry`. No span then has a context.

use tracing::Span;

use super::spans::Operation;
use crate::adapter::Instance;
use crate::engine::{Lineage, PlayedRole};
use crate::wire::TraceContext;

pub(super) fn has_layer() -> bool {
    false
}

pub(super) fn current() -> Option<TraceContext> {
    None
}

pub(super) fn start(
    _: &Span,
    _: Option<&Lineage>,
    _: Operation,
    _: &PlayedRole,
    _: &Instance,
) -> Option<TraceContext> {
    None
}

pub(super) fn fail(_: &Span, _: &crate::Error) {}
