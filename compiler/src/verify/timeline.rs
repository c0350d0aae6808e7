//! The run that a model stands for: when each node comes to hold, and because of what.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use enact_core::collections::SharedSort;
use foldhash::HashSet;

use super::circuit::{Circuit, Kind};
use super::runs::Runs;
use super::solver::Model;

pub(super) struct Timeline<'a> {
    circuit: &'a Circuit<'a>,
    /// The emissions and receptions, in order.
    pub(super) events: Vec<usize>,
    /// For each node that holds, the position in `events` of the one that made it hold.
    times: Vec<Option<usize>>,
    /// For each gate that holds, the input that made it.
    triggers: Vec<Option<usize>>,
}

impl<'a> Timeline<'a> {
    pub(super) fn new(runs: &Runs<'a>, model: &Model) -> Self {
        let circuit = runs.circuit;
        let mut timeline = Self {
            circuit,
            events: events_in_order(runs, model),
            times: vec![None; circuit.nodes.len()],
            triggers: vec![None; circuit.nodes.len()],
        };
        let gates = circuit.gates_over();
        let mut missing: Vec<_> = (circuit.nodes.iter())
            .map(|it| {
                if it.kind == Kind::Any {
                    1
                } else {
                    it.inputs.len()
                }
            })
            .collect();
        let is_given = |&it: &usize| circuit.nodes[it].kind == Kind::All && missing[it] == 0;
        let mut new: Vec<_> = (0..circuit.nodes.len()).filter(is_given).collect();
        for (time, &event) in timeline.events.iter().enumerate() {
            let menus = circuit
                .guards
                .get(event)
                .into_iter()
                .flat_map(|it| &it.menus);
            new.extend(
                menus
                    .flatten()
                    .map(|it| it.node)
                    .filter(|&it| model.holds(runs.holds[it])),
            );
            new.push(event);
            while let Some(node) = new.pop() {
                timeline.times[node] = Some(time);
                for &gate in &gates[node] {
                    if missing[gate] == 1 {
                        timeline.triggers[gate] = Some(node);
                        new.push(gate);
                    }
                    missing[gate] = missing[gate].saturating_sub(1);
                }
            }
        }
        timeline
    }

    /// The position in `events` of the one with which a node comes to hold.
    pub(super) fn time(&self, node: usize) -> Option<usize> {
        self.times[node]
    }

    /// The instance whose sighting a node rests on. That is the first input of an `All`.
    pub(super) fn instance_behind(&self, node: usize) -> Option<usize> {
        let nodes = &self.circuit.nodes;
        let behind = |&node: &usize| match nodes[node].kind {
            Kind::All => nodes[node].inputs.first().copied(),
            _ => self.triggers[node],
        };
        std::iter::successors(Some(node), behind).find_map(|it| self.circuit.instance(it))
    }

    /// Only the events, from the time `start` on, that lead to these nodes. Leaving out the others
    /// is safe, since knowing less forbids less.
    ///
    /// With `keeps_numbers`, a value also counts as leading to the next one of its key.
    pub(super) fn leading_to(
        &self,
        nodes: &[usize],
        start: usize,
        keeps_numbers: bool,
    ) -> Vec<usize> {
        let mut is_kept = vec![false; self.events.len()];
        self.keep(nodes.to_vec(), self.events.len(), &mut is_kept);
        for time in (start..self.events.len()).rev() {
            let event = self.events[time];
            if !is_kept[time] {
                continue;
            }
            let needs = match self.circuit.guards.get(event) {
                None => self.circuit.nodes[event].inputs.clone(),
                Some(guard) => {
                    let chosen = guard
                        .menus
                        .iter()
                        .flatten()
                        .filter(|it| self.time(it.node).is_some());
                    let previous = guard.previous.iter().copied().filter(|_| keeps_numbers);
                    let needs = guard.required.iter().copied();
                    needs
                        .chain(chosen.map(|it| it.need))
                        .chain(previous)
                        .collect()
                }
            };
            self.keep(needs, time, &mut is_kept);
        }
        let kept = (start..self.events.len()).filter(|&it| is_kept[it]);
        kept.map(|it| self.events[it]).collect()
    }

    /// Marks enough events to make these nodes hold before `deadline`.
    fn keep(&self, mut pending: Vec<usize>, deadline: usize, is_kept: &mut [bool]) {
        // What is learnt last goes first, as its source may well serve for the rest.
        pending.shared_sort_by_key(|&it| self.times[it]);
        let mut visited = HashSet::default();
        while let Some(index) = pending.pop() {
            let node = &self.circuit.nodes[index];
            let is_kept_event = |&input: &usize| {
                !self.circuit.nodes[input].kind.is_gate()
                    && self.times[input].is_some_and(|it| it < deadline && is_kept[it])
            };
            match (node.kind, self.times[index]) {
                _ if !visited.insert(index) => {}
                (Kind::Any, _) if node.inputs.iter().any(is_kept_event) => {}
                (Kind::Any, _) => pending.extend(self.triggers[index]),
                (Kind::All, _) => pending.extend(&node.inputs),
                (_, Some(time)) => is_kept[time] = true,
                (_, None) => {}
            }
        }
    }
}

/// The model's events, in an order that it permits. For easy reading, messages are sent in source
/// order and arrive as soon as they may.
fn events_in_order(runs: &Runs<'_>, model: &Model) -> Vec<usize> {
    let nodes = &runs.circuit.nodes;
    let holds = |node: usize| runs.holds.get(node).is_none_or(|&it| model.holds(it));
    let mut later = vec![Vec::new(); runs.solver.nodes()];
    let mut waiting = vec![0_usize; runs.solver.nodes()];
    runs.solver
        .effort
        .spend(runs.solver.edges().len() + nodes.len());
    for edge in runs.solver.edges() {
        if model.holds(edge.condition) && holds(edge.from) && holds(edge.to) {
            later[edge.from].push(edge.to);
            waiting[edge.to] += 1;
        }
    }
    let turn = |node: usize| Reverse((node < runs.circuit.guards.len(), node));
    let first = (0..waiting.len()).filter(|&node| holds(node) && waiting[node] == 0);
    let mut ready: BinaryHeap<_> = first.map(turn).collect();
    let mut events = Vec::new();
    while let Some(Reverse((_, node))) = ready.pop() {
        let kind = nodes.get(node).map(|it| it.kind);
        events.extend(matches!(kind, Some(Kind::Sends | Kind::Receives { .. })).then_some(node));
        for &next in &later[node] {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                ready.push(turn(next));
            }
        }
    }
    events
}
