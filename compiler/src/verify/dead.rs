//! Which messages does no run send, and why?

use super::effort::Undecided;
use super::runs::Runs;

#[derive(Clone, Copy)]
pub(super) enum Cause {
    /// Some run would send it if a key could take a second value.
    LaterRound,
    /// Its sender never knows this `in` parameter.
    NeverKnown(usize),
    /// Its sender never knows all its `in` parameters in one run.
    NeverTogether,
    /// By the time that it does, an `out` or `nil` parameter stands in the way.
    TooLate,
    /// The effort limit was reached while looking for the cause.
    Unexplained,
}

pub(super) fn find_dead(runs: &mut Runs<'_>) -> Result<Vec<usize>, Undecided> {
    runs.solver.effort.renew();
    never_sent(runs, (0..runs.protocol.messages.len()).collect())
}

/// Asks for runs that send one of the suspects until there are none. Runs that have no next step
/// clear many at once.
fn never_sent(runs: &mut Runs<'_>, suspects: Vec<usize>) -> Result<Vec<usize>, Undecided> {
    let mut wishes = Vec::new();
    for message in suspects {
        let wish = runs.solver.wish();
        runs.solver.implies(wish, runs.holds[message]);
        wishes.push((message, wish));
    }
    let sends_one = runs.solver.variable();
    runs.solver
        .implies_any(sends_one, wishes.iter().map(|it| it.1));
    while !wishes.is_empty()
        && let Some(model) = runs.solver.solve(&[runs.is_over, sends_one])?
    {
        for (_, wish) in wishes.extract_if(.., |it| model.holds(runs.holds[it.0])) {
            runs.solver.clause([!wish]);
        }
    }
    Ok(wishes.into_iter().map(|(message, _)| message).collect())
}

pub(super) fn causes(runs: &mut Runs<'_>, dead: &[usize]) -> Vec<(usize, Cause)> {
    runs.solver.effort.renew();
    let surely_dead = dead_in_any_round(runs, dead).unwrap_or_else(|_| dead.to_vec());
    let with_cause = |&message: &usize| match surely_dead.binary_search(&message) {
        Ok(_) => (message, cause(runs, message).unwrap_or(Cause::Unexplained)),
        Err(_) => (message, Cause::LaterRound),
    };
    dead.iter().map(with_cause).collect()
}

/// Those that stay dead when a message with an `in` key may bind its `out` keys anew.
fn dead_in_any_round(runs: &Runs<'_>, dead: &[usize]) -> Result<Vec<usize>, Undecided> {
    let later_rounds = runs.circuit.later_rounds(runs.protocol);
    if dead.is_empty() || later_rounds.is_empty() {
        return Ok(dead.to_vec());
    }
    let mut lenient = runs.circuit.clone();
    for message in later_rounds {
        lenient.guards[message].rivals.clear();
    }
    never_sent(&mut Runs::new(runs.protocol, &lenient)?, dead.to_vec())
}

fn cause(runs: &mut Runs<'_>, message: usize) -> Result<Cause, Undecided> {
    let needs = &runs.circuit.guards[message].needs;
    let known: Vec<_> = needs.iter().map(|&(_, node)| runs.holds[node]).collect();
    if runs.solver.solve(&known)?.is_some() {
        return Ok(Cause::TooLate);
    }
    for (&(parameter, _), &is_known) in needs.iter().zip(&known) {
        if runs.solver.solve(&[is_known])?.is_none() {
            return Ok(Cause::NeverKnown(parameter));
        }
    }
    Ok(Cause::NeverTogether)
}
