//! A trace's way from the message that brings it to those that follow. In an agent that is not
//! traced, each of these does nothing.

use std::time::Instant;

use foldhash::HashMap;

use super::Engine;
use super::histories::EnactmentKey;
use super::ids::{RoleId, SystemId};
use super::inbox::Waiting;
use super::traces::{Lineage, Traces};
use crate::adapter::{Change, Instance, Query};
use crate::wire::TraceContext;

impl Engine {
    #[inline]
    pub(crate) fn is_traced(&self) -> bool {
        self.traces.is_some()
    }

    /// Takes the context of the next message from a peer.
    pub(crate) fn handle_trace(&mut self, now: Instant, it: Instance, context: TraceContext) {
        if self.is_traced() {
            self.line_up(now, Waiting::Trace(Box::new((it, context))));
        }
    }

    pub(super) fn expect_trace(&mut self, (instance, context): (Instance, TraceContext)) {
        if let Some(traces) = &mut self.traces {
            traces.set_arriving(instance, context);
        }
    }

    /// Gives a message that is about to be emitted its context or, afterwards, takes that away.
    pub(crate) fn set_trace(&mut self, instance: &Instance, context: Option<TraceContext>) {
        if let Some(traces) = &mut self.traces {
            traces.set_leaving(instance, context);
        }
    }

    /// Where a span about a message or a form belongs, if its enactment has a trace.
    #[inline]
    pub(crate) fn lineage(&self, role: RoleId, instance: &Instance) -> Option<Lineage> {
        let traces = self.traces.as_ref()?;
        traces.lineage(&self.enactment_key(role, instance)?, instance)
    }

    pub(crate) fn enactment_key(&self, role: RoleId, it: &Instance) -> Option<EnactmentKey> {
        (self.adapter(role).names_enactment(it)).then(|| self.histories.key(role, it))
    }

    /// Makes a span the root for an enactment that has no trace. A replica may do so only while
    /// it has the enactment's lock.
    pub(crate) fn adopt_trace(&mut self, role: RoleId, instance: &Instance, root: TraceContext) {
        if self.adapter(role).enactment_of(instance).is_some()
            && self.histories.is_current(role, instance)
            && let Some(traces) = &mut self.traces
        {
            traces.record(self.histories.key(role, instance), instance, root);
            self.journal.touch();
        }
    }

    /// Takes stored traces, each with a message of its enactment.
    pub(crate) fn restore_traces(&mut self, stored: Vec<(RoleId, Instance, TraceContext)>) {
        if let Some(traces) = &mut self.traces {
            for (role, sample, first) in stored {
                traces.restore(self.histories.key(role, &sample), sample, first);
            }
        }
    }

    /// Every message in memory.
    pub(crate) fn resident_messages(&self) -> impl Iterator<Item = (RoleId, &Instance)> {
        self.directory.roles().flat_map(move |(role, played)| {
            let of_message = move |message| {
                self.adapter(role).instances(Query {
                    message,
                    system: None,
                    values: smallvec::SmallVec::new(),
                })
            };
            let messages = played.protocol.messages.iter().enumerate();
            let seen = messages.filter(|it| it.1.involves(played.position));
            (seen.flat_map(move |it| of_message(it.0))).map(move |it| (role, it))
        })
    }

    /// Notes the spans of the messages that a role's history has gained.
    pub(super) fn record_traces(&mut self, role: RoleId, change: &Change) {
        let Some(mut traces) = self.traces.take() else {
            return;
        };
        let mut gained = HashMap::<_, usize>::default();
        for (enactment, _) in &change.instances {
            *gained.entry(enactment).or_default() += 1;
        }
        for (enactment, instance) in &change.instances {
            let key = self.histories.key(role, instance);
            // An enactment with these keys may have been forgotten, or lost with its commit.
            if gained.remove(enactment) == Some(self.adapter(role).size(*enactment)) {
                traces.remove(&key);
            }
            let context = traces.context(&key, instance).cloned();
            if let Some(context) = context.or_else(|| self.own_context(&traces, role, instance)) {
                traces.record(key, instance, context);
            }
        }
        self.traces = Some(traces);
    }

    /// That of a message from another of the agent's roles.
    fn own_context(&self, traces: &Traces, to: RoleId, it: &Instance) -> Option<TraceContext> {
        let mut played = self.directory[SystemId::of(it)].played.iter().copied();
        let from = played.find(|&role| role != to && self.directory[role].is_sender(it))?;
        Some(traces.lineage(&self.histories.key(from, it), it)?.parent)
    }

    pub(super) fn unsaved_traces(&mut self) -> Vec<(EnactmentKey, TraceContext)> {
        let histories = &self.histories;
        self.traces.as_mut().map_or_else(Vec::new, |traces| {
            traces.begin_commit(|key, it| histories.adapter(key.role).enactment_of(it).is_some())
        })
    }
}
