//! Can two related messages both bind one parameter?

use super::bits::Bits;
use super::effort::Undecided;
use super::runs::Runs;
use super::trace::emissions;
use crate::model::{Adornment, Message};
use crate::verdict::Event;

pub(super) struct Race {
    pub(super) parameter: usize,
    /// In the order in which the run sends them.
    pub(super) messages: [usize; 2],
    pub(super) run: Vec<Event>,
}

pub(super) fn find_race(runs: &mut Runs<'_>) -> Result<Option<Race>, Undecided> {
    runs.solver.effort.renew();
    let pairs = rival_pairs(runs)?;
    let is_unsafe = runs.solver.variable();
    let mut races = Vec::new();
    // One variable for all the pairs that begin with a message keeps the formula small.
    for pairs in pairs.chunk_by(|a, b| a.1[0] == b.1[0]) {
        let race = runs.solver.variable();
        runs.solver.implies(race, runs.holds[pairs[0].1[0]]);
        let others = pairs.iter().map(|&(_, [_, other])| runs.holds[other]);
        runs.solver.implies_any(race, others);
        races.push(race);
    }
    runs.solver.implies_any(is_unsafe, races);
    let Some(model) = runs.solver.solve(&[is_unsafe])? else {
        return Ok(None);
    };
    let model = runs.shorten(model, &[is_unsafe]);
    let is_sent = |&message: &usize| model.holds(runs.holds[message]);
    let found = pairs.into_iter().find(|(_, pair)| pair.iter().all(is_sent));
    let (parameter, mut messages) = found.ok_or(Undecided)?;
    let run = runs.run_up_to(&model, &messages);
    messages.sort_by_key(|&message| emissions(&run).position(|it| it == message));
    Ok(Some(Race {
        parameter,
        messages,
        run,
    }))
}

/// Each pair of messages that must not both be sent and might be, with a parameter at stake.
fn rival_pairs(runs: &Runs<'_>) -> Result<Vec<(usize, [usize; 2])>, Undecided> {
    let (messages, effort) = (&runs.protocol.messages, &runs.solver.effort);
    let mut pairs = Vec::new();
    // For each parameter: if the message in hand carries it, whether as a key.
    let mut carried = vec![None; runs.protocol.parameters.len()];
    for (index, message) in messages.iter().enumerate() {
        message
            .carried()
            .for_each(|it| carried[it.parameter] = Some(it.key));
        let is_related = |other: &Message| {
            effort.spend(other.parameters.len());
            (other.carried()).any(|it| carried[it.parameter].is_some_and(|key| key || it.key))
        };
        let mut tried = Bits::new(messages.len());
        for out in message.adorned(Adornment::Out) {
            let binders = &runs.circuit.binders[out.parameter];
            effort.spend(binders.len());
            for &other in binders.iter().filter(|&&other| other > index) {
                if !tried.contains(other)
                    && !runs.are_exclusive(index, other)
                    && is_related(&messages[other])
                {
                    pairs.push((out.parameter, [index, other]));
                }
                tried.insert(other);
            }
        }
        message
            .carried()
            .for_each(|it| carried[it.parameter] = None);
        effort.check()?;
    }
    Ok(pairs)
}
