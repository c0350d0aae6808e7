//! Can a message be sent when nothing that its sender has seen links its `in` parameters?
//!
//! That is so if the parameters can be split in two, with `in` parameters on both sides, so that
//! each message seen by then lies on one side.

use std::collections::HashMap;

use super::effort::Undecided;
use super::runs::Runs;
use super::solver::Solver;
use crate::model::{Message, Visibility};

pub(super) struct Untied {
    pub(super) message: usize,
    pub(super) parameters: [usize; 2],
}

/// This only yields warnings, so it stops without a word at the effort limit.
pub(super) fn find_untied(runs: &mut Runs<'_>) -> Vec<Untied> {
    runs.solver.effort.renew();
    let messages = &runs.protocol.messages;
    let mut found = Vec::new();
    for role in 0..runs.protocol.roles.len() {
        if share_a_parameter(messages.iter().filter(|it| it.involves(role))) {
            continue;
        }
        for message in (0..messages.len()).filter(|&it| messages[it].sender == role) {
            match untied_pair(runs, message) {
                Ok(Some(parameters)) => found.push(Untied {
                    message,
                    parameters,
                }),
                Ok(None) => {}
                Err(Undecided) => return found,
            }
        }
    }
    found
}

fn share_a_parameter<'a>(messages: impl Iterator<Item = &'a Message>) -> bool {
    let mut counts: HashMap<usize, usize> = HashMap::new();
    let mut total = 0;
    for message in messages {
        total += 1;
        for mention in message.carried() {
            *counts.entry(mention.parameter).or_default() += 1;
        }
    }
    total == 0 || counts.values().any(|&count| count == total)
}

fn untied_pair(runs: &mut Runs<'_>, index: usize) -> Result<Option<[usize; 2]>, Undecided> {
    let (protocol, circuit) = (runs.protocol, runs.circuit);
    let ins: Vec<_> = circuit.guards[index].needs.iter().map(|it| it.0).collect();
    let &[first, _, ..] = ins.as_slice() else {
        return Ok(None);
    };
    let sender = protocol.messages[index].sender;
    let others = protocol
        .messages
        .iter()
        .enumerate()
        .filter(|it| it.0 != index);
    let visible: Vec<_> = others
        .filter_map(|(at, other)| Some((other, circuit.sighting(sender, at, other)?)))
        .collect();
    let mentions: usize = visible.iter().map(|it| it.0.parameters.len()).sum();
    runs.solver.effort.spend(mentions * ins.len());
    runs.solver.effort.check()?;
    let teaches = |other: &&Message| other.carried().any(|it| ins.contains(&it.parameter));
    if share_a_parameter(visible.iter().map(|it| it.0).filter(teaches)) {
        return Ok(None);
    }

    // What is supplied from outside comes together, so it shares one side.
    let mut sides = HashMap::new();
    let mut side = |parameter: usize, solver: &mut Solver| {
        let is_learnt = protocol.parameters[parameter].visibility != Visibility::In;
        *(sides.entry(is_learnt.then_some(parameter))).or_insert_with(|| solver.variable())
    };
    let solver = &mut runs.solver;
    for (other, sighting) in visible {
        let (is_later, own_side) = (solver.variable(), solver.variable());
        solver.order(is_later, index, sighting);
        for mention in other.carried() {
            let side = side(mention.parameter, solver);
            solver.clause([is_later, !runs.holds[sighting], !own_side, side]);
            solver.clause([is_later, !runs.holds[sighting], own_side, !side]);
        }
    }
    let in_sides: Vec<_> = ins.iter().map(|&it| side(it, solver)).collect();
    let is_split = solver.variable();
    solver.implies_any(is_split, in_sides.iter().map(|&it| !it));
    let model = solver.solve(&[is_split, runs.holds[index], in_sides[0]])?;
    let apart = model.and_then(|model| in_sides.iter().position(|&it| !model.holds(it)));
    Ok(apart.map(|position| [first, ins[position]]))
}
