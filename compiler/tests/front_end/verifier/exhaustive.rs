//! The definitions of `docs/verification.md`, applied to every reachable state.

use std::collections::HashSet;

use enact_compiler::internal::{Action, Event};

use super::random::{Flat, Schema, Set, members};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct State {
    sent: Set,
    /// By recipient.
    delivered: [Set; 3],
}

#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub(crate) struct Findings {
    pub(crate) is_unsafe: bool,
    pub(crate) gets_stuck: bool,
    /// Even if keys could take second values.
    pub(crate) gets_stuck_for_good: bool,
    pub(crate) ever_sent: Set,
    /// The messages that can be sent with `in` parameters that nothing ties together.
    pub(crate) untied: Set,
    /// Whether knowledge through enclosure alone ever decided a step.
    pub(crate) needs_enclosure: bool,
}

/// The least set that holds `start` and that `grow` adds nothing to.
fn closure(start: Set, seen: &[Schema], grow: impl Fn(Set, &Schema) -> bool) -> Set {
    let mut set = start;
    while let Some(more) = (seen.iter()).find(|it| grow(set, it) && it.carried() & !set != 0) {
        set |= more.carried();
    }
    set
}

impl Flat {
    fn schemas(&self, set: Set) -> Vec<Schema> {
        members(set).map(|message| self.messages[message]).collect()
    }

    fn seen(&self, state: State, role: usize) -> Vec<Schema> {
        let mut seen = self.schemas(state.sent);
        seen.retain(|it| it.sender == role);
        seen.extend(self.schemas(state.delivered[role]));
        seen
    }

    fn bound(&self, state: State) -> Set {
        members(state.sent).fold(0, |bound, it| bound | self.messages[it].outs)
    }

    fn known(&self, seen: &[Schema], values: Set, keys: Set, enclosure: bool) -> Set {
        let among = closure(values, seen, |among, it| it.keys & !among == 0);
        let is_related = |it: &Schema| it.carried() & values & (it.keys | keys) != 0;
        let context =
            (seen.iter()).filter(|it| is_related(it) || (enclosure && it.keys & !among == 0));
        context.fold(self.supplied, |known, it| known | it.carried())
    }

    fn can_send(&self, state: State, index: usize, enclosure: bool) -> bool {
        let message = self.messages[index];
        let seen = self.seen(state, message.sender);
        let known = self.known(&seen, message.ins | message.keys, message.keys, enclosure);
        state.sent & (1 << index) == 0
            && message.ins & !known == 0
            && (message.outs | message.nils) & known == 0
            && message.outs & message.keys & self.bound(state) == 0
    }

    /// Whether an unsent message with an `in` key could be sent with new values for its `out` keys.
    fn could_start_a_round(&self, state: State, index: usize) -> bool {
        let message = self.messages[index];
        let fresh = message.outs & message.keys;
        let mut seen = self.seen(state, message.sender);
        let known = self.known(&seen, message.ins, message.keys, true);
        seen.retain(|it| it.carried() & fresh == 0);
        let known_anew = self.known(&seen, message.ins, message.keys, true);
        state.sent & (1 << index) == 0
            && message.ins & message.keys != 0
            && message.ins & !known == 0
            && (message.outs | message.nils) & known_anew == 0
    }

    fn is_untied(&self, state: State, index: usize) -> bool {
        let message = self.messages[index];
        let learnt = message.ins & !self.supplied;
        let mut seen = self.seen(state, message.sender);
        seen.push(Schema {
            ins: self.supplied,
            ..Schema::default()
        });
        let first = learnt & learnt.wrapping_neg();
        learnt & !closure(first, &seen, |tied, it| it.carried() & tied != 0) != 0
    }

    pub(crate) fn steps(&self, state: State) -> Vec<(Event, State)> {
        let mut steps = Vec::new();
        for (message, schema) in self.messages.iter().enumerate() {
            let event = |role, action| Event {
                role,
                action,
                message,
            };
            if self.can_send(state, message, true) {
                let mut next = state;
                next.sent |= 1 << message;
                steps.push((event(schema.sender, Action::Sends), next));
            }
            for role in members(schema.recipients) {
                if state.sent & !state.delivered[role] & (1 << message) != 0 {
                    let mut next = state;
                    next.delivered[role] |= 1 << message;
                    steps.push((event(role, Action::Receives), next));
                }
            }
        }
        steps
    }

    pub(crate) fn is_unsafe(&self, state: State) -> bool {
        let sent = self.schemas(state.sent);
        let clash = |a: &Schema, b: &Schema| {
            a.outs & b.outs != 0 && a.carried() & b.carried() & (a.keys | b.keys) != 0
        };
        (sent.iter().enumerate()).any(|(at, a)| sent[..at].iter().any(|b| clash(a, b)))
    }

    pub(crate) fn is_stuck(&self, state: State) -> bool {
        self.required & !self.bound(state) != 0 && self.steps(state).is_empty()
    }

    /// Where a run ends, or `None` if one of its steps cannot be taken.
    pub(crate) fn replay(&self, run: &[Event]) -> Option<State> {
        run.iter().try_fold(State::default(), |state, event| {
            let step = self.steps(state).into_iter().find(|it| it.0 == *event);
            step.map(|(_, next)| next)
        })
    }

    pub(crate) fn search(&self) -> Findings {
        let mut findings = Findings::default();
        let mut visited = HashSet::new();
        let mut pending = vec![State::default()];
        while let Some(state) = pending.pop() {
            let mut messages = 0..self.messages.len();
            findings.ever_sent |= state.sent;
            findings.is_unsafe |= self.is_unsafe(state);
            findings.needs_enclosure |= (messages.clone())
                .any(|it| self.can_send(state, it, true) != self.can_send(state, it, false));
            if self.is_stuck(state) {
                findings.gets_stuck = true;
                findings.gets_stuck_for_good |=
                    !messages.any(|it| self.could_start_a_round(state, it));
            }
            for (event, next) in self.steps(state) {
                if event.action == Action::Sends && self.is_untied(state, event.message) {
                    findings.untied |= 1 << event.message;
                }
                if visited.insert(next) {
                    pending.push(next);
                }
            }
        }
        findings
    }
}
