//! Which messages does no run send, and why?

use batsat::Lit;

use super::effort::Undecided;
use super::runs::Runs;

#[derive(Clone, Copy)]
pub(super) enum Cause {
    /// Its sender never knows this `in` parameter.
    NeverKnown(usize),
    /// Its sender never knows all its `in` parameters in one run.
    NeverTogether,
    /// By the time that it does, an `out` or `nil` parameter stands in the way.
    TooLate,
    /// The effort limit was reached while looking for the cause.
    Unexplained,
}

/// The dead messages in order, each with its cause.
pub(super) fn find_dead(runs: &mut Runs<'_>) -> Result<Vec<(usize, Cause)>, Undecided> {
    runs.solver.effort.renew();
    let ground = &runs.circuit.ground;
    let messages = 0..runs.protocol.messages.len();
    let sent = messages.map(|it| runs.solver.any(&runs.holds[ground.instances_of(it)]));
    let sent: Vec<_> = sent.collect();
    let dead = impossible(runs, &sent)?;
    runs.solver.effort.renew();
    let causes = causes(runs, &dead).unwrap_or_else(|_| vec![Cause::Unexplained; dead.len()]);
    Ok(dead.into_iter().zip(causes).collect())
}

/// The positions of the facts that hold in no run. They must be facts that stay true.
///
/// It asks for runs that have one of the suspects until there are none. Runs that have no next
/// step clear many at once.
pub(super) fn impossible(runs: &mut Runs<'_>, facts: &[Lit]) -> Result<Vec<usize>, Undecided> {
    let mut suspects = Vec::new();
    for (position, &fact) in facts.iter().enumerate() {
        let wish = runs.solver.wish();
        runs.solver.implies(wish, fact);
        suspects.push((position, wish));
    }
    let has_one = runs.solver.variable();
    runs.solver
        .implies_any(has_one, suspects.iter().map(|it| it.1));
    while !suspects.is_empty()
        && let Some(model) = runs.solver.solve(&[runs.is_over, has_one])?
    {
        let is_cleared = |it: &mut (usize, Lit)| model.holds(facts[it.0]);
        for (_, wish) in suspects.extract_if(.., is_cleared) {
            runs.solver.clause([!wish]);
        }
    }
    runs.solver.clause([!has_one]);
    Ok(suspects.into_iter().map(|it| it.0).collect())
}

fn causes(runs: &mut Runs<'_>, dead: &[usize]) -> Result<Vec<Cause>, Undecided> {
    let (ground, guards) = (&runs.circuit.ground, &runs.circuit.guards);
    // For each message: that some instance has each of its needs, and then that one has them all.
    let (mut facts, mut starts) = (Vec::new(), Vec::new());
    for &message in dead {
        let guards = &guards[ground.instances_of(message)];
        let known: Vec<Vec<_>> = (guards.iter())
            .map(|guard| guard.needs.iter().map(|it| runs.holds[it.1]).collect())
            .collect();
        let parameters = guards.first().map_or(&[][..], |it| &it.needs);
        starts.push((facts.len(), parameters));
        for need in 0..parameters.len() {
            let known: Vec<_> = known
                .iter()
                .filter_map(|it| it.get(need).copied())
                .collect();
            facts.push(runs.solver.any(&known));
        }
        let ready: Vec<_> = known.iter().map(|it| runs.solver.all(it)).collect();
        facts.push(runs.solver.any(&ready));
        runs.solver.effort.check()?;
    }
    let never = impossible(runs, &facts)?;
    let cause = |&(start, needs): &(usize, &[(usize, usize)])| {
        let first = never
            .get(never.partition_point(|&it| it < start))
            .map(|it| it - start);
        match first
            .filter(|&it| it <= needs.len())
            .map(|it| needs.get(it))
        {
            None => Cause::TooLate,
            Some(None) => Cause::NeverTogether,
            Some(Some(&(parameter, _))) => Cause::NeverKnown(parameter),
        }
    };
    Ok(starts.iter().map(cause).collect())
}
