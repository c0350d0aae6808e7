//! The trace that each enactment in memory belongs to, and the spans of its latest messages.
//!
//! A trace goes with its enactment and not with a task, so that whoever sends the next message
//! continues it. Only an agent that is traced has this component.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

use super::histories::EnactmentKey;
use crate::adapter::Instance;
use crate::value::Value;
use crate::wire::TraceContext;

/// How many messages of an enactment keep their own spans. What follows from an older one is shown
/// after the latest.
const RECENT: usize = 64;

/// Where a new span belongs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Lineage {
    pub(crate) parent: TraceContext,
    /// A cause that lies in another trace than the enactment's.
    pub(crate) link: Option<TraceContext>,
}

#[derive(Default)]
pub(super) struct Traces {
    enactments: HashMap<EnactmentKey, Trace>,
    /// The next message to be judged, unless it has been turned away.
    arriving: Option<(Instance, TraceContext)>,
    /// The messages that their authors are about to emit.
    leaving: HashMap<Identity, TraceContext>,
    /// The enactments whose first context the store lacks.
    unsaved: Vec<EnactmentKey>,
    /// How many enactments the last sweep left.
    swept: usize,
}

type Identity = (usize, usize, Arc<[Value]>);

fn identity(instance: &Instance) -> Identity {
    let values = instance.values.clone();
    (instance.system(), instance.message(), values)
}

struct Trace {
    /// Any instance of the enactment.
    sample: Instance,
    /// The one that is stored.
    first: TraceContext,
    recent: VecDeque<(Instance, TraceContext)>,
}

impl Trace {
    fn new(sample: Instance, first: TraceContext) -> Self {
        Self {
            sample,
            first,
            recent: VecDeque::new(),
        }
    }

    fn has(&self, context: &TraceContext) -> bool {
        context.trace == self.first.trace
    }

    fn latest(&self) -> &TraceContext {
        let mut recent = self.recent.iter().map(|it| &it.1);
        recent.rfind(|it| self.has(it)).unwrap_or(&self.first)
    }
}

impl Traces {
    pub(super) fn set_arriving(&mut self, instance: Instance, context: TraceContext) {
        self.arriving = Some((instance, context));
    }

    pub(super) fn set_leaving(&mut self, instance: &Instance, context: Option<TraceContext>) {
        match context {
            Some(context) => self.leaving.insert(identity(instance), context),
            None => self.leaving.remove(&identity(instance)),
        };
    }

    /// The span in which a message was sent, in whichever trace.
    pub(super) fn context(&self, key: &EnactmentKey, instance: &Instance) -> Option<&TraceContext> {
        let recent = self.enactments.get(key).into_iter();
        let mut known = recent.flat_map(|it| &it.recent).chain(&self.arriving);
        (known.find(|it| it.0 == *instance).map(|it| &it.1))
            .or_else(|| self.leaving.get(&identity(instance)))
    }

    /// For a span about a message or a form. It is `None` if the enactment has no trace yet.
    pub(super) fn lineage(&self, key: &EnactmentKey, instance: &Instance) -> Option<Lineage> {
        let (parent, link) = match (self.enactments.get(key), self.context(key, instance)) {
            (Some(trace), own) if !own.is_some_and(|it| trace.has(it)) => (trace.latest(), own),
            (_, own) => (own?, None),
        };
        Some(Lineage {
            parent: parent.clone(),
            link: link.cloned(),
        })
    }

    /// Notes a message's span. The first of an enactment decides its trace.
    pub(super) fn record(&mut self, key: EnactmentKey, instance: &Instance, context: TraceContext) {
        let trace = self.enactments.entry(key).or_insert_with_key(|key| {
            self.unsaved.push(key.clone());
            Trace::new(instance.clone(), context.clone())
        });
        if trace.recent.len() == RECENT {
            trace.recent.pop_front();
        }
        trace.recent.push_back((instance.clone(), context));
    }

    /// Takes up what the store has.
    pub(super) fn restore(&mut self, key: EnactmentKey, sample: Instance, first: TraceContext) {
        if !self.enactments.get(&key).is_some_and(|it| it.has(&first)) {
            self.enactments.insert(key, Trace::new(sample, first));
        }
    }

    pub(super) fn remove(&mut self, key: &EnactmentKey) {
        self.enactments.remove(key);
    }

    /// Returns what the next commit must store. An enactment that has left the history takes its
    /// trace with it, so that nothing is written of one that has been erased.
    pub(super) fn begin_commit(
        &mut self,
        is_resident: impl Fn(&EnactmentKey, &Instance) -> bool,
    ) -> Vec<(EnactmentKey, TraceContext)> {
        if self.enactments.len() > 2 * self.swept {
            (self.enactments).retain(|key, it| is_resident(key, &it.sample));
            self.swept = self.enactments.len();
        }
        let unsaved = self.unsaved.drain(..).filter_map(|key| {
            let trace = self.enactments.get(&key)?;
            is_resident(&key, &trace.sample).then(|| (key, trace.first.clone()))
        });
        unsaved.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::ids::SystemId;
    use super::super::testing::{ROLE, rfq};
    use super::*;

    fn key(id: u64) -> EnactmentKey {
        EnactmentKey {
            role: ROLE,
            system: SystemId::default(),
            values: [Value::Int(id.cast_signed())].into(),
        }
    }

    fn context(trace: u8, span: u8) -> TraceContext {
        TraceContext {
            trace: [trace; 16],
            span: [span; 8],
            flags: 1,
            state: None,
        }
    }

    #[test]
    fn the_first_span_decides_the_trace_and_one_of_another_is_only_linked() {
        let mut traces = Traces::default();
        assert_eq!(traces.lineage(&key(0), &rfq(0, 0)), None);
        for (id, context) in (0..).zip([context(1, 1), context(1, 2), context(9, 3)]) {
            traces.record(key(0), &rfq(0, id), context);
        }
        let spans = [0, 1, 2, 3].map(|id| {
            let Lineage { parent, link } = traces.lineage(&key(0), &rfq(0, id)).unwrap();
            (parent.span[0], link.map(|it| it.span[0]))
        });
        assert_eq!(spans, [(1, None), (2, None), (2, Some(3)), (2, None)]);
        assert_eq!(traces.begin_commit(|_, _| true), [(key(0), context(1, 1))]);
        assert_eq!(traces.begin_commit(|_, _| true), []);
    }

    #[test]
    fn what_has_left_the_history_is_neither_stored_nor_kept() {
        let mut traces = Traces::default();
        for id in 0..1000 {
            traces.record(key(id), &rfq(0, id), context(1, 1));
            let stored = traces.begin_commit(|it, _| *it == key(0));
            assert_eq!(stored.len(), usize::from(id == 0));
            assert!(traces.enactments.len() <= 2);
        }
    }
}
