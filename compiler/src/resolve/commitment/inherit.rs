//! The commitments that a reference brings in, in the terms of the protocol that has the reference.

use enact_core::schema::{self, Bound, Condition, Event, Moment};

use super::Draft;
use crate::limits;
use crate::model::Protocol;
use crate::resolve::parties::Party;
use crate::resolve::scope::Scope;
use crate::source::Span;

/// It waits until the whole protocol has been read, which may add keys and types.
pub(in crate::resolve) struct Inherited(pub(super) Draft);

/// Where the things of a referenced protocol are in its caller.
struct Positions<'a> {
    first_message: usize,
    first_commitment: usize,
    parameters: &'a [usize],
}

impl Scope<'_, '_> {
    /// It follows the callee's messages. `roles` and `parameters` are what the callee's become.
    pub(in crate::resolve) fn inherit_commitments(
        &mut self,
        callee: &Protocol,
        (prefix, via): (&str, Span),
        roles: &[Party],
        parameters: &[usize],
    ) {
        let positions = Positions {
            first_message: self.protocol.messages.len() - callee.messages.len(),
            first_commitment: self.inherited.len(),
            parameters,
        };
        let party = |it: schema::Party| match it.member {
            Some(member) => (Party::Member(parameters[member]), via),
            None => (roles[it.role], via),
        };
        for commitment in &callee.commitments {
            if self.is_too_large {
                return;
            }
            let table = &commitment.table;
            let draft = Draft {
                name: format!("{prefix}/{}", table.name),
                docs: table.docs.clone(),
                span: commitment.span,
                via: Some(via),
                parties: [table.debtor, table.creditor].map(party),
                create: positions.condition(&table.create),
                detach: table.detach.as_ref().map(|it| positions.condition(it)),
                discharge: positions.condition(&table.discharge),
                places: Vec::new(),
            };
            self.spend(draft.bytes(), via);
            self.inherited.push(Inherited(draft));
            self.limit(
                self.inherited.len(),
                limits::COMMITMENTS,
                "commitments",
                via,
            );
        }
    }
}

impl Positions<'_> {
    fn condition(&self, condition: &Condition) -> Condition {
        match condition {
            Condition::Event { event, from, until } => Condition::Event {
                event: self.event(event),
                from: from.as_ref().map(|it| self.bound(it)),
                until: until.as_ref().map(|it| self.bound(it)),
            },
            Condition::Joined(connective, parts) => {
                let parts = parts.iter().map(|it| self.condition(it));
                Condition::Joined(*connective, parts.collect())
            }
        }
    }

    fn bound(&self, bound: &Bound) -> Bound {
        Bound {
            moment: match &bound.moment {
                Moment::Event(event) => Moment::Event(self.event(event)),
                Moment::Parameter(parameter) => Moment::Parameter(self.parameters[*parameter]),
            },
            seconds: bound.seconds,
        }
    }

    fn event(&self, event: &Event) -> Event {
        match event {
            Event::Message(all) => {
                Event::Message(all.iter().map(|it| self.first_message + it).collect())
            }
            Event::State(state, it) => Event::State(*state, self.first_commitment + it),
        }
    }
}
