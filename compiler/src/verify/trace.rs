//! From a model to a short run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use batsat::Lit;

use super::circuit::Kind;
use super::runs::Runs;
use super::solver::Model;
use crate::verdict::{Action, Event};

/// Shortening is a courtesy, so it stops after this many tries.
const SHORTENINGS: usize = 32;

impl Runs<'_> {
    /// A model of the same assumptions that sends only some of the same messages, if there is one.
    pub(super) fn shorten(&mut self, mut model: Model, assumptions: &[Lit]) -> Model {
        for _ in 0..SHORTENINGS {
            let messages = self.holds[..self.circuit.guards.len()].iter();
            let (sent, unsent): (Vec<Lit>, Vec<Lit>) = messages.partition(|&&it| model.holds(it));
            let is_shorter = self.solver.variable();
            self.solver
                .implies_any(is_shorter, sent.iter().map(|&it| !it));
            for message in unsent {
                self.solver.implies(is_shorter, !message);
            }
            let answer = self.solver.solve(&[assumptions, &[is_shorter]].concat());
            self.solver.clause([!is_shorter]);
            let Ok(Some(shorter)) = answer else { break };
            model = shorter;
        }
        model
    }

    /// Every event of the model's run.
    pub(super) fn whole_run(&self, model: &Model) -> Vec<Event> {
        self.events(self.timeline(model))
    }

    /// Only the events that lead to sending these messages. Leaving out the others is safe, since
    /// knowing less forbids less.
    pub(super) fn run_up_to(&self, model: &Model, messages: &[usize]) -> Vec<Event> {
        let nodes = &self.circuit.nodes;
        let timeline = self.timeline(model);
        let mut times = vec![usize::MAX; nodes.len()];
        for (time, &node) in timeline.iter().enumerate() {
            times[node] = time;
        }
        let mut is_kept = vec![false; nodes.len()];
        for &message in messages {
            is_kept[message] = true;
        }
        for &node in timeline.iter().rev() {
            if !is_kept[node] {
                continue;
            }
            // What is learnt last goes first, as its source may well serve for the rest.
            let mut inputs = nodes[node].inputs.clone();
            inputs.sort_by_key(|&input| Reverse(times[input]));
            for input in inputs {
                let sources = nodes[input].inputs.iter().copied();
                let source = match nodes[input].kind {
                    Kind::Any => (sources.filter(|&source| times[source] < times[node]))
                        .min_by_key(|&source| (!is_kept[source], times[source])),
                    Kind::All | Kind::Event(_) => None,
                };
                is_kept[source.unwrap_or(input)] = true;
            }
        }
        self.events(timeline.into_iter().filter(|&node| is_kept[node]))
    }

    /// The nodes that hold, in an order that the model permits. For easy reading, messages are
    /// sent in source order and arrive as soon as they may.
    fn timeline(&self, model: &Model) -> Vec<usize> {
        let nodes = &self.circuit.nodes;
        let holds = |node: usize| model.holds(self.holds[node]);
        let mut later = vec![Vec::new(); nodes.len()];
        let mut waiting = vec![0_usize; nodes.len()];
        for edge in self.solver.edges() {
            if model.holds(edge.condition) && holds(edge.from) && holds(edge.to) {
                later[edge.from].push(edge.to);
                waiting[edge.to] += 1;
            }
        }
        let turn = |node: usize| Reverse((node < self.circuit.guards.len(), node));
        let first = (0..nodes.len()).filter(|&node| holds(node) && waiting[node] == 0);
        let mut ready: BinaryHeap<_> = first.map(turn).collect();
        let mut timeline = Vec::new();
        while let Some(Reverse((_, node))) = ready.pop() {
            timeline.push(node);
            for &next in &later[node] {
                waiting[next] -= 1;
                if waiting[next] == 0 {
                    ready.push(turn(next));
                }
            }
        }
        timeline
    }

    fn events(&self, nodes: impl IntoIterator<Item = usize>) -> Vec<Event> {
        let event = |node: usize| match self.circuit.nodes[node].kind {
            Kind::Event(event) => Some(event),
            Kind::All | Kind::Any => None,
        };
        nodes.into_iter().filter_map(event).collect()
    }
}

/// The messages that a run sends, in order.
pub(super) fn emissions(run: &[Event]) -> impl Iterator<Item = usize> {
    let sends = run.iter().filter(|event| event.action == Action::Sends);
    sends.map(|event| event.message)
}
