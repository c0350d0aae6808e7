//! Things that happen once and then stay true: events, and gates over them.

use enact_core::collections::SharedSort;
use foldhash::HashMap;

use super::choices::{Carrying, Choices};
use crate::verify::effort::{Effort, KEPT_ITEM, KEPT_VARIABLE, Undecided};
use crate::verify::ground::{Ground, Party};

pub(in crate::verify) struct Node {
    pub(in crate::verify) kind: Kind,
    pub(in crate::verify) inputs: Vec<usize>,
    /// Further nodes that always come before it. They are implied, and only shorten proofs.
    pub(in crate::verify) landmarks: Vec<usize>,
}

/// All but the gates may happen once all their inputs have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::verify) enum Kind {
    /// The instance at the node's own position is sent.
    Sends,
    Receives {
        instance: usize,
        party: Party,
    },
    /// The instance is about to be sent with one option of a menu.
    Choice {
        instance: usize,
    },
    /// A gate that holds as soon as all its inputs do.
    All,
    /// A gate that holds as soon as one of its inputs does.
    Any,
}

impl Kind {
    pub(in crate::verify) fn is_gate(self) -> bool {
        matches!(self, Self::All | Self::Any)
    }
}

/// The nodes while they are being made. It starts with every event, and makes each gate once.
pub(super) struct Network<'a> {
    pub(super) ground: &'a Ground<'a>,
    pub(super) choices: &'a Choices,
    pub(super) effort: &'a Effort,
    nodes: Vec<Node>,
    /// For each instance, the node of its first reception.
    receptions: Vec<usize>,
    /// For each instance and each of its menus, the node of the first option.
    options: Vec<Vec<usize>>,
    gates: HashMap<(Kind, Vec<usize>), usize>,
    pub(super) always: usize,
    pub(super) never: usize,
}

impl<'a> Network<'a> {
    pub(super) fn new(
        ground: &'a Ground<'a>,
        choices: &'a Choices,
        effort: &'a Effort,
    ) -> Result<Self, Undecided> {
        let count = ground.instances.len();
        let mut network = Self {
            ground,
            choices,
            effort,
            nodes: Vec::new(),
            receptions: Vec::new(),
            options: vec![Vec::new(); count],
            gates: HashMap::default(),
            always: 0,
            never: 0,
        };
        for _ in 0..count {
            network.add(Kind::Sends, Vec::new());
        }
        for instance in 0..count {
            network.receptions.push(network.nodes.len());
            for &party in &*ground.instances[instance].recipients {
                network.add(Kind::Receives { instance, party }, vec![instance]);
            }
            effort.check()?;
        }
        for instance in 0..count {
            for &menu in &choices.of[instance] {
                network.options[instance].push(network.nodes.len());
                let options = choices.menus[menu].options.len();
                for _ in (0..options).filter(|_| options > 1) {
                    network.add(Kind::Choice { instance }, Vec::new());
                }
                effort.check()?;
            }
        }
        network.always = network.add(Kind::All, Vec::new());
        network.never = network.add(Kind::Any, Vec::new());
        Ok(network)
    }

    /// The nodes, and for each instance the node of its first reception.
    pub(super) fn finish(self) -> (Vec<Node>, Vec<usize>) {
        (self.nodes, self.receptions)
    }

    pub(super) fn add(&mut self, kind: Kind, inputs: Vec<usize>) -> usize {
        (self.effort).spend(2 * KEPT_VARIABLE + inputs.len() * KEPT_ITEM);
        self.nodes.push(Node {
            kind,
            inputs,
            landmarks: Vec::new(),
        });
        self.nodes.len() - 1
    }

    pub(super) fn set_inputs(&mut self, node: usize, mut inputs: Vec<usize>) {
        inputs.sort_unstable();
        inputs.dedup();
        self.effort.spend(inputs.len() * KEPT_ITEM);
        self.nodes[node].inputs = inputs;
    }

    /// Some of the nodes, which all hold just when all of them do.
    pub(super) fn without_implied(&self, mut nodes: Vec<usize>) -> Vec<usize> {
        let inputs = |node: usize| match &self.nodes[node] {
            gate if gate.kind == Kind::Any => gate.inputs.as_slice(),
            _ => &[],
        };
        nodes.shared_sort_by_key(|&it| (inputs(it).len(), it));
        nodes.dedup();
        // A gate is implied by one of its inputs, and by a gate that has only some of them.
        let mut kept: Vec<(usize, usize)> = Vec::new();
        nodes.retain(|&node| {
            let ours = inputs(node);
            let has_first = |&first: &usize| {
                let rest = &kept[kept.partition_point(|it| it.0 < first)..];
                rest.iter().take_while(move |it| it.0 == first)
            };
            self.effort.spend(ours.len());
            let is_implied = ours.iter().flat_map(has_first).any(|&(_, other)| {
                self.effort.spend(inputs(other).len());
                (inputs(other).iter()).all(|it| ours.binary_search(it).is_ok())
            });
            if !is_implied {
                let entry = (inputs(node).first().copied().unwrap_or(node), node);
                kept.insert(kept.partition_point(|it| *it < entry), entry);
            }
            !is_implied
        });
        nodes
    }

    pub(super) fn any(&mut self, inputs: Vec<usize>) -> usize {
        self.gate(Kind::Any, inputs, self.never, self.always)
    }

    pub(super) fn all(&mut self, inputs: Vec<usize>) -> usize {
        self.gate(Kind::All, inputs, self.always, self.never)
    }

    /// Inputs are kept in order, so events come first.
    fn gate(&mut self, kind: Kind, mut inputs: Vec<usize>, idle: usize, decisive: usize) -> usize {
        self.effort.spend(inputs.len());
        if inputs.contains(&decisive) {
            return decisive;
        }
        inputs.retain(|&it| it != idle);
        inputs.sort_unstable();
        inputs.dedup();
        match inputs[..] {
            [] => return idle,
            [only] => return only,
            _ => {}
        }
        let key = (kind, inputs);
        if let Some(&node) = self.gates.get(&key) {
            return node;
        }
        let node = self.add(kind, key.1.clone());
        self.gates.insert(key, node);
        node
    }

    /// The event by which a party sees an instance. With no party, that is its emission.
    pub(super) fn sighting(&self, party: Option<Party>, instance: usize) -> usize {
        let Some(party) = party else { return instance };
        self.effort
            .spend(self.ground.instances[instance].recipients.len());
        sighting(self.ground, &self.receptions, party, instance).unwrap_or(self.never)
    }

    /// The choice of an option, from the menu at this position among the instance's own.
    pub(super) fn option(&self, instance: usize, position: usize, option: usize) -> usize {
        self.options[instance][position] + option
    }

    /// Holds once `seen` does, if the instance has one of the wanted values for each parameter.
    pub(super) fn with_values(
        &mut self,
        seen: usize,
        instance: usize,
        wanted: impl IntoIterator<Item = Carrying>,
    ) -> usize {
        let mut by_menu: Vec<(usize, Vec<usize>)> = Vec::new();
        for carrying in wanted {
            self.effort.spend(1);
            match (carrying, by_menu.last_mut()) {
                (Carrying::Never, _) => return self.never,
                (Carrying::Always, _) => {}
                (Carrying::If(position, options), Some(last)) if last.0 == position => {
                    self.effort.spend(options.len());
                    last.1.retain(|it| options.binary_search(it).is_ok());
                }
                (Carrying::If(position, options), _) => by_menu.push((position, options)),
            }
        }
        if by_menu.is_empty() {
            return seen;
        }
        let mut inputs = vec![seen];
        for (position, options) in by_menu {
            let options = options
                .iter()
                .map(|&it| self.option(instance, position, it));
            inputs.push(self.any(options.collect()));
        }
        self.all(inputs)
    }

    /// Holds once `seen` does, if the instance has this value.
    pub(super) fn with_value(
        &mut self,
        seen: usize,
        instance: usize,
        (parameter, value): (usize, usize),
    ) -> usize {
        let carrying = (self.choices).carrying(self.ground, instance, parameter, |it| it == value);
        self.with_values(seen, instance, [carrying])
    }
}

pub(super) fn sighting(
    ground: &Ground<'_>,
    receptions: &[usize],
    party: Party,
    instance: usize,
) -> Option<usize> {
    let seen = &ground.instances[instance];
    if seen.sender == party {
        return Some(instance);
    }
    let position = seen.recipients.iter().position(|&it| it == party)?;
    Some(receptions[instance] + position)
}
