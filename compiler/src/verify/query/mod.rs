//! Is there a run with no next step, and with one value of each key, that matches a query?

mod encoding;

use super::circuit::Circuit;
use super::circuits::Circuits;
use super::effort::Undecided;
use super::numbering::Numbering;
use super::runs::Runs;
use super::timeline::Timeline;
use crate::diagnostic::{Diagnostic, Report, code};
use crate::limits;
use crate::model::{Protocol, Quantifier, Query, Requirement};
use crate::policy::Allow;
use crate::run::{Event, steps};
use crate::source::Span;
use crate::verdict::{Cancel, Judgement};

/// A run that matches, if there is one. The error points at `span`.
pub(crate) fn find_match(
    protocol: &Protocol,
    query: &Query,
    span: Span,
) -> Result<Option<Vec<Event>>, Box<Diagnostic>> {
    let cancel = Cancel::default();
    let circuits = Circuits::new(protocol, &cancel);
    let found = circuits.get(1).and_then(|it| find(it, query, true));
    found.map_err(|Undecided| Box::new(undecided(protocol, "has such a run", span)))
}

pub(super) fn judge_requirements(
    protocol: &Protocol,
    circuits: &Circuits<'_>,
    allow: Allow,
    report: &mut Report,
) -> Vec<Judgement> {
    let judge = |requirement: &Requirement| {
        let Requirement {
            quantifier,
            query,
            text,
            span,
        } = requirement;
        let must_match = *quantifier != Quantifier::Always;
        let Ok(run) = circuits.get(1).and_then(|it| find(it, query, must_match)) else {
            report.push(allow.soften(undecided(protocol, &format!("meets `{text}`"), *span)));
            return Judgement::default();
        };
        let holds = run.is_some() == (*quantifier == Quantifier::Sometimes);
        if !holds {
            report.push(allow.soften(unmet(protocol, requirement, run.as_deref())));
        }
        Judgement {
            holds: Some(holds),
            run,
        }
    };
    protocol.requirements.iter().map(judge).collect()
}

/// A run on which the query holds or, if `holds` is false, one on which it does not. Each question
/// has a solver of its own, so that none is slowed by the clauses of those before it.
fn find(
    circuit: &Circuit<'_>,
    query: &Query,
    holds: bool,
) -> Result<Option<Vec<Event>>, Undecided> {
    let mut runs = Runs::new(circuit)?;
    runs.solver.effort.renew();
    let assumptions = [runs.is_over, encoding::encode(&mut runs, query, holds)?];
    let Some(model) = runs.solver.solve(&assumptions)? else {
        return Ok(None);
    };
    let model = runs.shorten(model, &assumptions);
    let timeline = Timeline::new(&runs, &model);
    Ok(Some(
        Numbering::new(circuit, &timeline, &timeline.events).run,
    ))
}

fn unmet(protocol: &Protocol, requirement: &Requirement, run: Option<&[Event]>) -> Diagnostic {
    let message = format!("`{}` does not meet `{}`", protocol.name, requirement.text);
    let error = Diagnostic::error(code::UNMET_REQUIREMENT, requirement.span, message);
    let Some(run) = run else {
        return error
            .note("with one value of each key, no run matches this")
            .suggest("try its parts with `enact query`, to find the one that cannot happen");
    };
    let verb = match requirement.quantifier {
        Quantifier::Always => "does not match it",
        Quantifier::Never | Quantifier::Sometimes => "matches it",
    };
    let note = match run {
        [] => format!("no message can be sent first, and the empty run {verb}"),
        _ => format!("this run {verb}:{}", steps(protocol, run)),
    };
    error.note(note).suggest(
        "make a message wait for another with `in`, or rule it out with `nil` or a shared `out`",
    )
}

pub(super) fn undecided(protocol: &Protocol, question: &str, span: Span) -> Diagnostic {
    let message = format!("cannot decide whether `{}` {question}", protocol.name);
    let limit = limits::VERIFIER_STEPS / 1_000_000;
    Diagnostic::error(code::UNDECIDED, span, message)
        .note(format!(
            "the verifier stopped at its limit of {limit} million steps"
        ))
        .suggest("ask about less at once, or split the protocol into smaller ones")
}
