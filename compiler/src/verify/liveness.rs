//! Can a run end with a public `out` unbound?

use std::collections::VecDeque;

use super::circuit::Kind;
use super::effort::Undecided;
use super::runs::Runs;
use super::solver::Model;
use crate::model::Visibility;
use crate::verdict::Event;

pub(super) struct Stuck {
    pub(super) run: Vec<Event>,
    /// The public `out` parameters that the run leaves unbound.
    pub(super) unbound: Vec<usize>,
    /// What stops each message that could bind them, then each that those wait for, and so on.
    pub(super) obstacles: Vec<(usize, Obstacle)>,
    /// If every such run might go on with a second value of a key: a message that would take one.
    pub(super) later_round: Option<usize>,
}

/// Why a message cannot be sent.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    /// It needs a parameter that nothing has bound.
    Unbound(usize),
    /// It needs a parameter that is bound, but not known to its sender.
    Unknown(usize),
    /// Its sender knows one of its `out` or `nil` parameters, from a message or from the start.
    Known {
        parameter: usize,
        from: Option<usize>,
    },
    /// Another message has bound one of its `out` keys.
    KeyTaken { by: usize },
}

pub(super) fn find_stuck(runs: &mut Runs<'_>) -> Result<Option<Stuck>, Undecided> {
    runs.solver.effort.renew();
    let parameters = &runs.protocol.parameters;
    let outs = (0..parameters.len()).filter(|&it| parameters[it].visibility == Visibility::Out);
    let mut gaps = Vec::new();
    for parameter in outs.clone() {
        let is_unbound = runs.solver.variable();
        for &binder in &runs.circuit.binders[parameter] {
            runs.solver.implies(is_unbound, !runs.holds[binder]);
        }
        gaps.push(is_unbound);
    }
    let is_incomplete = runs.solver.variable();
    runs.solver.implies_any(is_incomplete, gaps);
    let mut assumptions = vec![runs.is_over, is_incomplete];
    let Some(mut model) = runs.solver.solve(&assumptions)? else {
        return Ok(None);
    };

    // Prefer a run that is stuck for good: one where no message waits only for a new key.
    let later_rounds = runs.circuit.later_rounds(runs.protocol);
    let is_for_good = runs.solver.variable();
    for &message in &later_rounds {
        let excuses: Vec<_> = runs.local_excuses(message).collect();
        runs.solver.implies_any(is_for_good, excuses);
    }
    let for_good = runs
        .solver
        .solve(&[runs.is_over, is_incomplete, is_for_good]);
    let may_be_the_model = matches!(for_good, Ok(None));
    if let Ok(Some(better)) = for_good {
        model = better;
        assumptions.push(is_for_good);
    }

    let model = runs.shorten(model, &assumptions);
    let unbound: Vec<_> = outs.filter(|&it| !is_bound(runs, &model, it)).collect();
    let is_held_back = |&message: &usize| !runs.local_excuses(message).any(|it| model.holds(it));
    let later_round = later_rounds.into_iter().find(is_held_back);
    Ok(Some(Stuck {
        run: runs.whole_run(&model),
        obstacles: obstacles(runs, &model, &unbound),
        unbound,
        later_round: later_round.filter(|_| may_be_the_model),
    }))
}

fn is_bound(runs: &Runs<'_>, model: &Model, parameter: usize) -> bool {
    (runs.circuit.binders[parameter].iter()).any(|&binder| model.holds(runs.holds[binder]))
}

fn obstacles(runs: &Runs<'_>, model: &Model, unbound: &[usize]) -> Vec<(usize, Obstacle)> {
    let mut obstacles = Vec::new();
    let mut is_explained = vec![false; runs.protocol.messages.len()];
    let mut wanted: VecDeque<_> = unbound.iter().copied().collect();
    while let Some(parameter) = wanted.pop_front() {
        for &binder in &runs.circuit.binders[parameter] {
            if !std::mem::replace(&mut is_explained[binder], true)
                && let Some(obstacle) = obstacle(runs, model, binder)
            {
                if let Obstacle::Unbound(needed) = obstacle {
                    wanted.push_back(needed);
                }
                obstacles.push((binder, obstacle));
            }
        }
    }
    obstacles
}

/// What rules a message out for good is preferred to what it merely lacks.
fn obstacle(runs: &Runs<'_>, model: &Model, message: usize) -> Option<Obstacle> {
    let holds = |node: usize| model.holds(runs.holds[node]);
    let guard = &runs.circuit.guards[message];
    if let Some(&(parameter, node)) = guard.forbids.iter().find(|it| holds(it.1)) {
        // A gate's first input is the sighting that it rests on.
        let nodes = &runs.circuit.nodes;
        let first = |&node: &usize| nodes[node].inputs.iter().copied().find(|&it| holds(it));
        let from = std::iter::successors(Some(node), first).find_map(|it| match nodes[it].kind {
            Kind::Event(event) => Some(event.message),
            Kind::All | Kind::Any => None,
        });
        return Some(Obstacle::Known { parameter, from });
    }
    let mut missing = guard.needs.iter().filter(|it| !holds(it.1)).map(|it| it.0);
    let unbound = missing.clone().find(|&it| !is_bound(runs, model, it));
    let rival = guard.rivals.iter().find(|&&it| holds(it));
    (unbound.map(Obstacle::Unbound))
        .or(missing.next().map(Obstacle::Unknown))
        .or(rival.map(|&by| Obstacle::KeyTaken { by }))
}
