//! The keys of a commitment, and whether its events can be joined on them.

use std::collections::BTreeSet;

use enact_core::schema::{Condition, Connective, Event, Moment};

use super::Draft;
use crate::diagnostic::{Diagnostic, code, wording};
use crate::model::Protocol;
use crate::source::Span;

/// The parameters that have a value in every match of a condition.
#[derive(Clone, Default)]
pub(super) struct Bound {
    pub(super) keys: BTreeSet<usize>,
    /// Only those that name members.
    pub(super) carried: BTreeSet<usize>,
}

pub(super) struct Bindings {
    messages: Vec<Bound>,
    /// What each commitment so far has from `create`.
    commitments: Vec<Bound>,
    /// For each parameter, the messages that carry it.
    carriers: Vec<Vec<usize>>,
}

impl Bound {
    fn shared_with(mut self, other: &Self) -> Self {
        self.keys.retain(|it| other.keys.contains(it));
        self.carried.retain(|it| other.carried.contains(it));
        self
    }
}

impl Bindings {
    pub(super) fn new(protocol: &Protocol) -> Self {
        let mut carriers = vec![Vec::new(); protocol.parameters.len()];
        let is_member = |it: &usize| protocol.parameters[*it].member_of().is_some();
        let messages = protocol.messages.iter().enumerate().map(|(at, message)| {
            let carried = || message.carried().map(|it| it.parameter);
            carried().for_each(|it| carriers[it].push(at));
            Bound {
                keys: message.keys().map(|it| it.parameter).collect(),
                carried: carried().filter(is_member).collect(),
            }
        });
        Self {
            messages: messages.collect(),
            commitments: Vec::new(),
            carriers,
        }
    }

    pub(super) fn push(&mut self, created: Bound) {
        self.commitments.push(created);
    }

    pub(super) fn carriers(&self, parameter: usize) -> &[usize] {
        &self.carriers[parameter]
    }

    /// What `create` binds, if every event has a key in common with that.
    pub(super) fn join(
        &self,
        draft: &Draft,
        protocol: &Protocol,
    ) -> Result<Bound, Box<Diagnostic>> {
        let (name, moments) = (&draft.name, draft.moments());
        let Some(created) = self.condition(&draft.create) else {
            let message = format!("the events that create `{name}` have no key in common");
            return Err(unjoined(moments[0].1, message, None));
        };
        let keys = created
            .keys
            .iter()
            .map(|&it| &*protocol.parameters[it].name);
        let is_apart = |it: &Bound| it.keys.is_disjoint(&created.keys);
        for (moment, span) in moments {
            let apart = match &moment {
                Moment::Event(event) if !is_apart(&self.event(event)) => continue,
                Moment::Event(Event::Message(all)) => &protocol.messages[all[0]].name,
                Moment::Event(Event::State(_, it)) => &protocol.commitments[*it].table.name,
                Moment::Parameter(parameter) => {
                    let carriers = self.carriers(*parameter);
                    if carriers.is_empty() {
                        return Err(uncarried(&protocol.parameters[*parameter].name, span));
                    }
                    match carriers.iter().find(|&&it| is_apart(&self.messages[it])) {
                        Some(&carrier) => &protocol.messages[carrier].name,
                        None => continue,
                    }
                }
            };
            let message = format!("`{apart}` has no key in common with the commitment `{name}`");
            return Err(unjoined(span, message, Some(wording::names(keys))));
        }
        Ok(created)
    }

    /// `None` if two of its parts have no key in common.
    fn condition(&self, condition: &Condition) -> Option<Bound> {
        let (connective, parts) = match condition {
            Condition::Event { event, .. } => {
                return Some(self.event(event)).filter(|it| !it.keys.is_empty());
            }
            Condition::Joined(connective, parts) => (connective, parts),
        };
        let mut whole = self.condition(parts.first()?)?;
        for part in &parts[1..] {
            let part = self.condition(part)?;
            if part.keys.is_disjoint(&whole.keys) {
                return None;
            }
            match connective {
                Connective::And => {
                    whole.keys.extend(part.keys);
                    whole.carried.extend(part.carried);
                }
                Connective::Or => whole = whole.shared_with(&part),
                Connective::Except => {}
            }
        }
        Some(whole)
    }

    fn event(&self, event: &Event) -> Bound {
        match event {
            Event::Message(all) => {
                let mut each = all.iter().map(|&it| &self.messages[it]);
                let first = each.next().cloned().unwrap_or_default();
                each.fold(first, Bound::shared_with)
            }
            Event::State(_, commitment) => self.commitments[*commitment].clone(),
        }
    }
}

fn unjoined(span: Span, message: String, keys: Option<String>) -> Box<Diagnostic> {
    let error = Diagnostic::error(code::UNJOINED_EVENTS, span, message)
        .note("keys say which instance of a commitment an event belongs to");
    Box::new(error.suggest(match keys {
        Some(keys) => format!("make it carry a key of `create`, which has {keys}"),
        None => "make their messages carry one key".to_owned(),
    }))
}

fn uncarried(parameter: &str, span: Span) -> Box<Diagnostic> {
    let message = format!("no message carries `{parameter}`, so no agent knows this time");
    let error = Diagnostic::error(code::WRONG_BOUND, span, message);
    Box::new(error.suggest(format!("add `{parameter}` to a message")))
}
