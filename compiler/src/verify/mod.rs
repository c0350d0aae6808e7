//! Decides safety, liveness, dead messages, requirements and whether commitments can be discharged.
//!
//! `ground` gives each key its values and each `many` role its members, and lists the instances of each message. Every instance is
//! sent at most once, so a run is a set of events in an order with no cycle. `circuit` says what
//! each emission needs and forbids, and `runs` turns that into a formula whose models are the runs.
//! Each property is then a question to the solver, and `explain` words the answers.

mod bits;
mod circuit;
mod circuits;
mod dead;
mod discharge;
mod effort;
mod explain;
mod finding;
mod ground;
mod liveness;
mod numbering;
mod ordering;
pub(crate) mod query;
mod runs;
mod safety;
mod solver;
mod ties;
mod timeline;

use self::circuits::{Circuits, Solvers, VALUES};
use self::effort::{Effort, Undecided};
use self::finding::{Answer, Finding, Shows};
use self::liveness::{Ending, Stuck};
use crate::diagnostic::{Diagnostic, Report, Severity};
use crate::model::Protocol;
use crate::policy::Policy;
use crate::verdict::{Cancel, Verdict};

pub(crate) fn verify(
    protocol: &Protocol,
    policy: Policy,
    cancel: &Cancel,
    report: &mut Report,
) -> Verdict {
    let weigh = |error, shows| weigh(error, shows, protocol, policy);
    let circuits = Circuits::new(protocol, cancel);
    let (solvers, has_several_values) = (Solvers::new(&circuits), circuits.has_several_values);
    let safe = Finding::new(has_several_values, |limit| {
        solvers.ask(limit, safety::find_unsafe).into()
    });
    let live = Finding::new(has_several_values, |limit| find_stuck(&solvers, limit));
    let mut dead = solvers.ask(VALUES, dead::find_dead);
    let is_dead_undecided = dead.is_err();
    if is_dead_undecided && has_several_values {
        dead = solvers.ask(1, dead::find_dead);
    }
    let mut verdict = Verdict {
        safe: safe.holds,
        live: live.holds,
        dead: (dead.as_ref().ok()).map(|dead| dead.iter().map(|it| it.0).collect()),
        requirements: query::judge_requirements(protocol, &circuits, policy.allow, report),
        ..Verdict::default()
    };

    if let Some((found, shows)) = safe.failure {
        report.push(weigh(explain::fault(protocol, &found), shows));
        (verdict.unsafe_run, verdict.fault) = (Some(found.run), Some(found.fault));
    }
    if let Some((stuck, shows)) = live.failure {
        report.push(weigh(explain::stuck(protocol, &stuck), shows));
        verdict.stuck_run = Some(stuck.run);
    }
    for (message, cause) in dead.unwrap_or_default() {
        report.push(explain::dead(protocol, message, cause));
    }
    let dead = verdict.dead.as_deref().unwrap_or_default();
    let suspects = ties::suspects(protocol, dead, &Effort::new(cancel));
    if !suspects.is_empty() {
        let untied = solvers.ask(1, |runs| Ok(ties::find_untied(runs, &suspects)));
        for untied in untied.unwrap_or_default() {
            report.push(explain::untied(protocol, &untied));
        }
    }
    discharge::check(protocol, &solvers, report);
    let open = [
        safe.undecided.is_some(),
        live.undecided.is_some(),
        is_dead_undecided,
    ];
    if let Some(undecided) = explain::undecided(protocol, &verdict, open) {
        // Dead messages are only warnings, and so is not knowing them.
        report.push(
            match safe.undecided.into_iter().chain(live.undecided).min() {
                Some(shows) => weigh(undecided, shows),
                None => Diagnostic {
                    severity: Severity::Warning,
                    ..undecided
                },
            },
        );
    }
    verdict
}

fn find_stuck(solvers: &Solvers<'_, '_>, limit: usize) -> Answer<Stuck> {
    match solvers.ask(limit, liveness::endings) {
        Ok(Ending::Complete) => Answer::Holds,
        Ok(Ending::Stuck(stuck)) => Answer::Fails(stuck),
        Err(Undecided) => Answer::Undecided,
        Ok(Ending::AtLimit) => (solvers.circuits.get(limit + 1))
            .and_then(|wider| liveness::find_beyond_mending(wider, limit))
            .map_or(Answer::UndecidedWithMore, |stuck| Ok(stuck).into()),
    }
}

/// Gives an error the severity that the user asks for. A second value is what a `many` role is for.
fn weigh(mut error: Diagnostic, shows: Shows, protocol: &Protocol, policy: Policy) -> Diagnostic {
    if shows == Shows::WithSecond && !protocol.has_many_role() {
        let mut note = "this shows only when some key has a second value".to_owned();
        if !policy.strict {
            error.severity = Severity::Warning;
            note += ", so it is a warning; under `strict` it is an error";
        }
        error = error.note(note);
    }
    policy.allow.soften(error)
}
