//! Is there a run that discharges each commitment?
//!
//! Runs have no clock, so any deadline may be met or missed. Whatever else is left out of the
//! question errs the same way, so that a commitment which can be discharged draws no warning.

use batsat::Lit;
use enact_core::schema::{Commitment, CommitmentState, Condition, Connective, Event, Moment};

use super::circuits::{Solvers, VALUES};
use super::effort::Undecided;
use super::runs::Runs;
use crate::diagnostic::{Diagnostic, Report, Severity, code};
use crate::model::Protocol;

pub(super) fn check(protocol: &Protocol, solvers: &Solvers<'_, '_>, report: &mut Report) {
    let Some(first) = protocol.commitments.first() else {
        return;
    };
    let Ok(never) = never_discharged(protocol, solvers) else {
        let span = first.via.unwrap_or(first.span);
        return report.push(Diagnostic {
            severity: Severity::Warning,
            ..super::query::undecided(protocol, "can discharge its commitments", span)
        });
    };
    for commitment in never.into_iter().map(|it| &protocol.commitments[it]) {
        let message = format!("no run discharges `{}`", commitment.table.name);
        let span = commitment.via.unwrap_or(commitment.span);
        report.push(
            Diagnostic::warning(code::NEVER_DISCHARGED, span, message)
                .note("that takes both `create` and `discharge`, in one run")
                .suggest("look for messages that rule one another out, an empty interval, or an `except`, `expired` or `violated` with no deadline"),
        );
    }
}

fn never_discharged(
    protocol: &Protocol,
    solvers: &Solvers<'_, '_>,
) -> Result<Vec<usize>, Undecided> {
    let all: Vec<_> = (0..protocol.commitments.len()).collect();
    let never = solvers.ask(1, |runs| impossible(runs, &all))?;
    // One value of each key is what joins the events. Where they need not all have the same
    // values, a second one may help.
    let (open, mut never): (Vec<_>, _) = (never.into_iter())
        .partition(|&it| protocol.has_many_role() || has_other_keys(protocol, it));
    if !open.is_empty() {
        never.extend(solvers.ask(VALUES, |runs| impossible(runs, &open))?);
    }
    Ok(never)
}

/// Whether a commitment may depend on a message whose keys are not its own.
fn has_other_keys(protocol: &Protocol, position: usize) -> bool {
    let commitment = &protocol.commitments[position].table;
    let leaves = commitment.clauses().flat_map(|it| it.1.leaves());
    let is_other = |event: &Event| match event {
        Event::Message(all) => (all.iter().flat_map(|&it| protocol.messages[it].keys()))
            .any(|key| !commitment.keys.contains(&key.parameter)),
        Event::State(..) => true,
    };
    leaves.into_iter().any(|(event, [from, _])| {
        is_other(event)
            || from.is_some_and(|it| matches!(&it.moment, Moment::Event(it) if is_other(it)))
    })
}

/// Those of the `suspects` that no run discharges.
fn impossible(runs: &mut Runs<'_>, suspects: &[usize]) -> Result<Vec<usize>, Undecided> {
    runs.solver.effort.renew();
    let (protocol, ground) = (runs.protocol, &runs.circuit.ground);
    let messages = 0..protocol.messages.len();
    let sent = messages.map(|it| runs.solver.any(&runs.holds[ground.instances_of(it)]));
    let mut encoder = Encoder {
        sent: sent.collect(),
        states: Vec::new(),
        runs,
    };
    for commitment in &protocol.commitments {
        encoder.add(&commitment.table);
    }
    let facts = suspects
        .iter()
        .map(|&it| encoder.state(CommitmentState::Discharged, it));
    let facts: Vec<_> = facts.collect();
    let never = super::dead::impossible(runs, &facts)?;
    Ok(never.into_iter().map(|it| suspects[it]).collect())
}

/// Makes a literal for "this may happen in the run".
struct Encoder<'a, 'b> {
    runs: &'a mut Runs<'b>,
    sent: Vec<Lit>,
    /// For each commitment so far, in the order of [`CommitmentState::ALL`].
    states: Vec<[Lit; 5]>,
}

impl Encoder<'_, '_> {
    fn add(&mut self, commitment: &Commitment) {
        let never = self.runs.never;
        let create = self.condition(&commitment.create);
        let detach = (commitment.detach.as_ref()).map_or(create, |it| self.condition(it));
        let discharge = self.condition(&commitment.discharge);
        let may_expire = commitment.detach.as_ref().is_some_and(can_lapse);
        let further = CommitmentState::ALL.map(|state| match state {
            CommitmentState::Created => create,
            CommitmentState::Detached => detach,
            CommitmentState::Discharged => discharge,
            CommitmentState::Expired if may_expire => create,
            CommitmentState::Violated if can_lapse(&commitment.discharge) => detach,
            _ => never,
        });
        let states = further.map(|it| self.runs.solver.all(&[create, it]));
        self.states.push(states);
    }

    fn state(&self, state: CommitmentState, commitment: usize) -> Lit {
        self.states[commitment][state as usize]
    }

    fn condition(&mut self, condition: &Condition) -> Lit {
        match condition {
            Condition::Event {
                from: Some(from),
                until: Some(until),
                ..
            } if from.moment == until.moment && from.seconds >= until.seconds => self.runs.never,
            Condition::Event { event, from, .. } => {
                let mut needs = vec![self.event(event)];
                if let Some(Moment::Event(start)) = from.as_ref().map(|it| &it.moment) {
                    needs.push(self.event(start));
                }
                self.runs.solver.all(&needs)
            }
            Condition::Joined(Connective::Except, parts) => match parts.split_first() {
                Some((first, others)) if others.iter().all(can_lapse) => self.condition(first),
                _ => self.runs.never,
            },
            Condition::Joined(connective, parts) => {
                let parts: Vec<_> = parts.iter().map(|it| self.condition(it)).collect();
                if *connective == Connective::And {
                    self.runs.solver.all(&parts)
                } else {
                    self.runs.solver.any(&parts)
                }
            }
        }
    }

    fn event(&mut self, event: &Event) -> Lit {
        match event {
            Event::Message(all) => {
                let sent: Vec<_> = all.iter().map(|&it| self.sent[it]).collect();
                self.runs.solver.any(&sent)
            }
            Event::State(state, commitment) => self.state(*state, *commitment),
        }
    }
}

/// Whether a time may come after which it can no longer happen.
fn can_lapse(condition: &Condition) -> bool {
    match condition {
        Condition::Event { event, from, until } => {
            from.is_some() || until.is_some() || matches!(event, Event::State(..))
        }
        Condition::Joined(Connective::And, parts) => parts.iter().any(can_lapse),
        Condition::Joined(Connective::Or, parts) => parts.iter().all(can_lapse),
        Condition::Joined(Connective::Except, _) => true,
    }
}
