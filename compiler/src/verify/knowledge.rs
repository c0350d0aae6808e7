//! Builds the gates for "the sender of this message knows that parameter".
//!
//! It knows what is carried by the messages that it has seen and that are related to this one's
//! `in` parameters, or enclose them. Being related is fixed. Enclosing is not, because each
//! enclosing message that has been seen lends its parameters to others' keys.

use std::collections::HashMap;

use super::circuit::{Circuit, Kind};
use super::effort::{Effort, KEPT_ITEM, Undecided};
use crate::model::{Adornment, Message, Protocol};

pub(super) struct Knowledge<'a> {
    protocol: &'a Protocol,
    effort: &'a Effort,
    /// For each parameter, the messages that carry it.
    carriers: Vec<Vec<usize>>,
    is_ever_key: Vec<bool>,
    contexts: HashMap<Viewpoint, Gates>,
    /// Contexts that differ often lead to the same gate.
    by_inputs: HashMap<Vec<usize>, usize>,
}

/// All that decides a message's context. In most protocols a role has only one or two.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Viewpoint {
    role: usize,
    /// The `in` parameters that are a key of any message, in order, each with whether it is a key
    /// of this one.
    given: Vec<(usize, bool)>,
    /// Keys that take a new value, so that whatever carries them is out of context.
    fresh: Vec<usize>,
}

/// The gates made so far for one viewpoint.
#[derive(Default)]
struct Gates {
    /// By parameter: something in context carries it.
    known: HashMap<usize, usize>,
    /// By parameter: something that encloses carries it.
    lent: HashMap<usize, usize>,
    /// By message: it has been seen, and encloses.
    enclosing: HashMap<usize, usize>,
    /// The parameters in `lent` whose gates have no inputs yet.
    unfilled: Vec<usize>,
}

impl Viewpoint {
    /// `None` if the parameter is not given, else whether it is a key of the message in view.
    fn given(&self, parameter: usize) -> Option<bool> {
        let position = self.given.binary_search_by_key(&parameter, |it| it.0);
        position.ok().map(|position| self.given[position].1)
    }

    fn is_related(&self, other: &Message) -> bool {
        (other.carried()).any(|it| self.given(it.parameter).is_some_and(|key| key || it.key))
    }
}

impl<'a> Knowledge<'a> {
    pub(super) fn new(protocol: &'a Protocol, effort: &'a Effort) -> Self {
        let mut carriers = vec![Vec::new(); protocol.parameters.len()];
        let mut is_ever_key = vec![false; protocol.parameters.len()];
        for (index, message) in protocol.messages.iter().enumerate() {
            for mention in message.carried() {
                carriers[mention.parameter].push(index);
                is_ever_key[mention.parameter] |= mention.key;
            }
        }
        Self {
            protocol,
            effort,
            carriers,
            is_ever_key,
            contexts: HashMap::new(),
            by_inputs: HashMap::new(),
        }
    }

    /// For each parameter, a node that holds once the message's sender knows it.
    pub(super) fn gates(
        &mut self,
        circuit: &mut Circuit,
        message: &Message,
        parameters: &[usize],
        fresh: &[usize],
    ) -> Result<Vec<usize>, Undecided> {
        let ins = message.adorned(Adornment::In);
        let keys = ins.filter(|it| self.is_ever_key[it.parameter]);
        let mut view = Viewpoint {
            role: message.sender,
            given: keys.map(|it| (it.parameter, it.key)).collect(),
            fresh: fresh.to_vec(),
        };
        view.given.sort_unstable();
        view.fresh.sort_unstable();

        let mut gates = self.contexts.remove(&view).unwrap_or_default();
        let mut nodes = Vec::new();
        for &parameter in parameters {
            nodes.push(self.known(circuit, &view, &mut gates, parameter));
            self.effort.check()?;
        }
        // A work list, since keys may lend to one another in a long chain or in a circle.
        while let Some(key) = gates.unfilled.pop() {
            let inputs: Vec<_> = (self.sightings(circuit, &view, key).into_iter())
                .map(|(other, seen)| self.enclosing(circuit, &view, &mut gates, other, seen))
                .collect();
            self.effort.spend(inputs.len() * KEPT_ITEM);
            circuit.nodes[gates.lent[&key]].inputs = inputs;
            self.effort.check()?;
        }
        self.contexts.insert(view, gates);
        Ok(nodes)
    }

    /// The messages with a parameter that the role can see, each with the event of seeing it.
    fn sightings(
        &self,
        circuit: &Circuit,
        view: &Viewpoint,
        parameter: usize,
    ) -> Vec<(usize, usize)> {
        let sighting = |&index: &usize| {
            let other = &self.protocol.messages[index];
            self.effort
                .spend(other.parameters.len() + other.recipients.len());
            let seen = circuit.sighting(view.role, index, other)?;
            let is_fresh = |parameter| view.fresh.binary_search(&parameter).is_ok();
            (!other.carried().any(|it| is_fresh(it.parameter))).then_some((index, seen))
        };
        self.carriers[parameter]
            .iter()
            .filter_map(sighting)
            .collect()
    }

    fn known(
        &mut self,
        circuit: &mut Circuit,
        view: &Viewpoint,
        gates: &mut Gates,
        parameter: usize,
    ) -> usize {
        if let Some(&node) = gates.known.get(&parameter) {
            return node;
        }
        let mut inputs = Vec::new();
        for (other, seen) in self.sightings(circuit, view, parameter) {
            inputs.push(if view.is_related(&self.protocol.messages[other]) {
                seen
            } else {
                self.enclosing(circuit, view, gates, other, seen)
            });
        }
        let node = *(self.by_inputs.entry(inputs))
            .or_insert_with_key(|inputs| circuit.add(Kind::Any, inputs.clone(), self.effort));
        gates.known.insert(parameter, node);
        node
    }

    fn enclosing(
        &self,
        circuit: &mut Circuit,
        view: &Viewpoint,
        gates: &mut Gates,
        other: usize,
        seen: usize,
    ) -> usize {
        if let Some(&node) = gates.enclosing.get(&other) {
            return node;
        }
        let mut inputs = vec![seen];
        let keys = self.protocol.messages[other].keys().map(|it| it.parameter);
        for key in keys.filter(|&key| view.given(key).is_none()) {
            inputs.push(*gates.lent.entry(key).or_insert_with(|| {
                gates.unfilled.push(key);
                circuit.add(Kind::Any, Vec::new(), self.effort)
            }));
        }
        if inputs.len() == 1 {
            return seen;
        }
        let node = circuit.add(Kind::All, inputs, self.effort);
        gates.enclosing.insert(other, node);
        node
    }
}
