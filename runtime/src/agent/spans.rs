//! Puts an agent's spans into the traces of their enactments.
//!
//! Spans are made outside the engine's lock, since a subscriber is the user's code.

use std::sync::Mutex;

use foldhash::HashMap;
use tracing::Span;
use tracing::field::Empty;

use super::otel;
use super::shared::Shared;
use crate::Result;
use crate::adapter::Instance;
use crate::engine::{Emission, EnactmentKey, Engine, HistoryEvent, Job, Lineage, RoleId, SystemId};
use crate::sync::lock;
use crate::wire::TraceContext;

tokio::task_local! {
    /// The span of a caller in another process.
    static CALLER: Option<TraceContext>;
}

/// Does some work for a caller in another process, which has sent this W3C trace context.
pub fn in_trace<F: Future>(
    traceparent: Option<&str>,
    tracestate: Option<&str>,
    work: F,
) -> impl Future<Output = F::Output> + use<F> {
    let caller = traceparent.and_then(|it| TraceContext::parse(it, tracestate));
    CALLER.scope(caller, work)
}

/// What a span is of.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    Send,
    Receive,
    Handle,
    Decide,
}

impl Shared {
    /// Places a new span about a message or a form. If its enactment has no trace, it begins one.
    #[inline]
    pub(super) fn place(&self, span: &Span, what: Operation, role: RoleId, instance: &Instance) {
        if self.is_traced {
            self.place_in_trace(span, what, role, instance);
        }
    }

    fn place_in_trace(&self, span: &Span, what: Operation, role: RoleId, instance: &Instance) {
        let (lineage, directory) = {
            let engine = self.engine.lock();
            (engine.lineage(role, instance), engine.directory().clone())
        };
        let context = otel::start(span, lineage.as_ref(), what, &directory[role], instance);
        if let (None, Some(root)) = (lineage, context) {
            self.engine.update().adopt_trace(role, instance, root);
        }
    }

    /// The span of a triggered decision maker, which follows from its message or its event.
    pub(super) fn decision_span(&self, job: &Job, cause: Option<&HistoryEvent>) -> Span {
        let changed = || Some(&cause?.change.instances.first()?.1);
        let subject = job.task().subject().or_else(changed);
        let Some(instance) = subject.filter(|_| self.is_traced) else {
            return Span::none();
        };
        let span = self.span_about(instance);
        self.place(&span, Operation::Decide, job.task().role, instance);
        span
    }

    fn span_about(&self, instance: &Instance) -> Span {
        let system = self.engine.directory()[SystemId::of(instance)].clone();
        tracing::info_span!(
            parent: None,
            "enactment",
            agent = &*self.name,
            protocol = system.protocol.name,
            system = &*system.name,
            otel.name = Empty,
            otel.kind = Empty,
        )
    }
}

/// The spans of the messages that are being emitted. They end when this is dropped.
pub(super) struct Sends<'a> {
    shared: &'a Shared,
    spans: Vec<(Instance, Span)>,
}

/// A message that is new, with its enactment and the latest span there.
type Placed = (RoleId, Instance, Option<EnactmentKey>, Option<TraceContext>);

fn look_up<'a>(
    engine: &Engine,
    messages: impl Iterator<Item = (RoleId, &'a Instance)>,
) -> Vec<Placed> {
    let new = messages.filter(|&(role, it)| !engine.holds(role, it));
    let placed = new.map(|(role, it)| {
        let latest = engine.lineage(role, it).map(|it| it.parent);
        (role, it.clone(), engine.enactment_key(role, it), latest)
    });
    placed.collect()
}

impl<'a> Sends<'a> {
    pub(super) async fn of_emissions(
        shared: &'a Shared,
        emissions: &Mutex<impl AsMut<[Emission]>>,
    ) -> Result<Self> {
        let messages: Vec<_> = (lock(emissions)
            .as_mut()
            .iter()
            .flat_map(Emission::instances))
        .map(|(role, it)| (role, it.clone()))
        .collect();
        let all = || messages.iter().map(|(role, it)| (*role, it));
        let found = shared.engine.with_loaded(all, |it| look_up(it, all()));
        Ok(Self::start(shared, found.await?))
    }

    /// A replica can load nothing while its transaction is lent, so this reads the traces alone.
    pub(super) async fn of_sql(
        shared: &'a Shared,
        messages: Vec<(RoleId, Instance)>,
    ) -> Result<Self> {
        let all = || messages.iter().map(|(role, it)| (*role, it));
        let mut unknown = look_up(&shared.engine.lock(), all());
        unknown.retain(|(.., latest)| latest.is_none());
        let traces = match shared.persistence()?.stored() {
            Some(stored) => stored.recall(unknown.iter().map(|it| (it.0, &it.1))).await,
            None => Vec::new(),
        };
        let found = {
            let mut engine = shared.engine.lock();
            engine.restore_traces(traces);
            look_up(&engine, all())
        };
        Ok(Self::start(shared, found))
    }

    /// Starts a span for each message, and tells the engine what that is to carry.
    fn start(shared: &'a Shared, found: Vec<Placed>) -> Self {
        let caller = (CALLER.try_with(Clone::clone).ok().flatten()).or_else(otel::current);
        let (directory, mut roots) = (shared.engine.directory(), HashMap::default());
        let spans = Vec::with_capacity(found.len());
        let mut sends = Self { shared, spans };
        for (role, instance, key, latest) in found {
            let lineage = lineage(latest.or_else(|| roots.get(&key).cloned()), caller.clone());
            let (span, role) = (shared.span_about(&instance), &directory[role]);
            let context = otel::start(&span, lineage.as_ref(), Operation::Send, role, &instance);
            // An agent that has no spans of its own passes its parent's on.
            if let Some(context) = context.or(lineage.map(|it| it.parent)) {
                roots.entry(key).or_insert_with(|| context.clone());
                shared.engine.lock().set_trace(&instance, Some(context));
            }
            sends.spans.push((instance, span));
        }
        sends
    }

    pub(super) fn fail(&self, error: &crate::Error) {
        (self.spans.iter()).for_each(|(_, span)| otel::fail(span, error));
    }
}

impl Drop for Sends<'_> {
    fn drop(&mut self) {
        let mut engine = self.shared.engine.lock();
        (self.spans.iter()).for_each(|(instance, _)| engine.set_trace(instance, None));
    }
}

/// A message follows its caller's span, unless its enactment is in another trace.
fn lineage(latest: Option<TraceContext>, caller: Option<TraceContext>) -> Option<Lineage> {
    let (parent, link) = match (latest, caller) {
        (Some(latest), link) if link.as_ref().is_none_or(|it| it.trace != latest.trace) => {
            (latest, link)
        }
        (_, caller) => (caller?, None),
    };
    Some(Lineage { parent, link })
}
