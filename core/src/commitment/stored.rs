//! A protocol's commitments as a store holds them, for those who read it without the protocol's file.

use serde::{Deserialize, Serialize};

use crate::schema::{Commitment, Condition, Event, Moment, Protocol};

/// The tables, with the names that their positions stand for. They are no part of the protocol's
/// version, so they can change while that stays the same.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredCommitments {
    roles: Vec<String>,
    parameters: Vec<String>,
    messages: Vec<String>,
    commitments: Vec<Commitment>,
}

impl StoredCommitments {
    /// `None` if it has no commitments.
    pub fn of(protocol: &Protocol) -> Option<Self> {
        (!protocol.commitments.is_empty()).then(|| Self {
            roles: protocol.roles.clone(),
            parameters: (protocol.parameters.iter().map(|it| it.name.clone())).collect(),
            messages: protocol.messages.iter().map(|it| it.name.clone()).collect(),
            commitments: protocol.commitments.clone(),
        })
    }

    /// The commitments for a version of the protocol, unless they name something that it lacks.
    pub fn tables(&self, protocol: &Protocol) -> Option<Vec<Commitment>> {
        let mut commitments = self.commitments.clone();
        for (position, it) in commitments.iter_mut().enumerate() {
            let mover = Mover {
                from: self,
                to: protocol,
                earlier: position,
            };
            for party in [&mut it.debtor, &mut it.creditor] {
                party.role = protocol.role(self.roles.get(party.role)?)?;
                (party.member.iter_mut()).try_for_each(|it| mover.parameter(it))?;
            }
            it.keys.iter_mut().try_for_each(|it| mover.parameter(it))?;
            it.keys.sort_unstable();
            let mut clauses = it
                .detach
                .iter_mut()
                .chain([&mut it.create, &mut it.discharge]);
            clauses.try_for_each(|it| mover.condition(it))?;
        }
        Some(commitments)
    }
}

/// Changes positions in one set of tables to those in another.
struct Mover<'a> {
    from: &'a StoredCommitments,
    to: &'a Protocol,
    /// How many commitments may be referred to.
    earlier: usize,
}

impl Mover<'_> {
    fn parameter(&self, parameter: &mut usize) -> Option<()> {
        let name = self.from.parameters.get(*parameter)?;
        *parameter = self.to.parameters.iter().position(|it| it.name == *name)?;
        Some(())
    }

    fn event(&self, event: &mut Event) -> Option<()> {
        match event {
            Event::State(_, commitment) => (*commitment < self.earlier).then_some(()),
            Event::Message(messages) => messages.iter_mut().try_for_each(|it| {
                *it = self.to.message(self.from.messages.get(*it)?)?;
                Some(())
            }),
        }
    }

    fn condition(&self, condition: &mut Condition) -> Option<()> {
        match condition {
            Condition::Joined(_, parts) => parts.iter_mut().try_for_each(|it| self.condition(it)),
            Condition::Event { event, from, until } => {
                self.event(event)?;
                (from.iter_mut().chain(until)).try_for_each(|it| match &mut it.moment {
                    Moment::Event(event) => self.event(event),
                    Moment::Parameter(parameter) => self.parameter(parameter),
                })
            }
        }
    }
}
