//! Can a message be sent when nothing that its sender has seen links its `in` parameters?
//!
//! That is so if the parameters can be split in two, with `in` parameters on both sides, so that
//! each message seen by then lies on one side.

use std::collections::HashMap;

use batsat::Lit;

use super::effort::Undecided;
use super::runs::Runs;
use crate::model::{Message, Visibility};

pub(super) struct Untied {
    pub(super) message: usize,
    pub(super) parameters: [usize; 2],
}

/// One split of the parameters, which every question shares.
struct Split {
    /// For each parameter, which side it is on.
    sides: Vec<Lit>,
    /// For each message, a literal that keeps what it carries on one side.
    is_whole: Vec<Lit>,
}

/// This only yields warnings, so it stops without a word at the effort limit.
pub(super) fn find_untied(runs: &mut Runs<'_>, dead: &[usize]) -> Vec<Untied> {
    runs.solver.effort.renew();
    let messages = &runs.protocol.messages;
    let mut split = None;
    let mut found = Vec::new();
    for role in 0..runs.protocol.roles.len() {
        let is_alive = |it: &usize| dead.binary_search(it).is_err();
        let own = (0..messages.len()).filter(|&it| messages[it].involves(role));
        let own: Vec<_> = own.filter(is_alive).collect();
        if share_a_parameter(own.iter().map(|&it| &messages[it])) {
            continue;
        }
        for &message in own.iter().filter(|&&it| messages[it].sender == role) {
            if runs.solver.effort.check().is_err() {
                return found;
            }
            let others: Vec<_> = own.iter().copied().filter(|&it| it != message).collect();
            if may_be_untied(runs, message, &others) {
                let split = split.get_or_insert_with(|| Split::new(runs));
                found.extend(split.ask(runs, message, &others).ok().flatten());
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

/// Spares the solver the usual case, where all that could teach the sender shares a key.
fn may_be_untied(runs: &Runs<'_>, message: usize, others: &[usize]) -> bool {
    let needs = &runs.circuit.guards[message].needs;
    let teaches = |other: &&Message| {
        runs.solver
            .effort
            .spend(other.parameters.len() * needs.len());
        (other.carried()).any(|it| needs.iter().any(|need| need.0 == it.parameter))
    };
    let others = others.iter().map(|&it| &runs.protocol.messages[it]);
    needs.len() > 1 && !share_a_parameter(others.filter(teaches))
}

impl Split {
    fn new(runs: &mut Runs<'_>) -> Self {
        let solver = &mut runs.solver;
        // What is supplied from outside comes together, so it shares one side.
        let outside = solver.variable();
        let sides: Vec<_> = (runs.protocol.parameters.iter())
            .map(|parameter| match parameter.visibility {
                Visibility::In => outside,
                _ => solver.variable(),
            })
            .collect();
        let mut is_whole = Vec::new();
        for message in &runs.protocol.messages {
            let whole = solver.variable();
            for (one, next) in message.carried().zip(message.carried().skip(1)) {
                let (one, next) = (sides[one.parameter], sides[next.parameter]);
                solver.implies_any(whole, [one, !next]);
                solver.implies_any(whole, [!one, next]);
            }
            is_whole.push(whole);
        }
        Self { sides, is_whole }
    }

    /// `others` are the messages that the sender of `message` can see.
    fn ask(
        &self,
        runs: &mut Runs<'_>,
        message: usize,
        others: &[usize],
    ) -> Result<Option<Untied>, Undecided> {
        let (messages, solver) = (&runs.protocol.messages, &mut runs.solver);
        let is_asked = solver.variable();
        for &other in others {
            let sender = messages[message].sender;
            if let Some(sighting) = runs.circuit.sighting(sender, other, &messages[other]) {
                let is_later = solver.variable();
                solver.order(is_later, message, sighting);
                solver.implies(is_later, is_asked);
                solver.implies_any(
                    is_asked,
                    [is_later, !runs.holds[other], self.is_whole[other]],
                );
            }
        }
        let ins: Vec<_> = runs.circuit.guards[message]
            .needs
            .iter()
            .map(|it| it.0)
            .collect();
        solver.implies_any(is_asked, ins.iter().map(|&it| !self.sides[it]));
        let answer = solver.solve(&[is_asked, runs.holds[message], self.sides[ins[0]]]);
        solver.clause([!is_asked]);
        let apart = answer?.and_then(|model| ins.iter().find(|&&it| !model.holds(self.sides[it])));
        Ok(apart.map(|&apart| Untied {
            message,
            parameters: [ins[0], apart],
        }))
    }
}
