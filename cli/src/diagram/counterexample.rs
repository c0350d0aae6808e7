//! A run that the verifier found, as a sequence.

use std::collections::HashMap;

use enact_compiler::internal::{
    Action, Adornment, Analysis, Event, Fault, Harm, Participant, Protocol,
};

use super::flow::adorned;
use super::sequence::{Arrow, Lifelines, Sequence, Step};
use crate::counterexample::Run;

/// What is wrong at the end of an unsafe run, in two lines.
fn why_unsafe(protocol: &Protocol, run: &[Event], fault: &Fault) -> Vec<String> {
    let name = |parameter: usize| protocol.parameters[parameter].name.as_str();
    let [first, second] = fault.steps.map(|step| {
        let event = &run[step];
        format!(
            "{} in {}",
            event.actor().name(protocol),
            event.title(protocol)
        )
    });
    let at_stake = name(fault.parameter);
    match &fault.harm {
        Harm::BoundTwice => vec![
            format!("{at_stake} is bound twice, and may have two values:"),
            format!("by {first}, and by {second}"),
        ],
        Harm::Inconsistent { keys } => {
            let keys: Vec<_> = keys.iter().map(|&it| name(it)).collect();
            vec![
                format!("{at_stake} has two values for one {}:", keys.join(" and ")),
                format!("from {first}, and from {second}"),
            ]
        }
        Harm::Mixed { with, .. } => vec![
            format!("{at_stake} comes back beside another {}:", name(*with)),
            format!("bound by {first}, and sent by {second}"),
        ],
    }
}

pub(super) fn sequence(kind: Run, analysis: &Analysis, chosen: usize) -> miette::Result<Sequence> {
    let (protocol, verdict) = (&analysis.protocols[chosen], &analysis.verdicts[chosen]);
    let run = kind.find(protocol, verdict)?;
    let (failure, at_fault, ending) = match (kind, &verdict.fault) {
        (Run::Unsafe, Some(fault)) => (
            "is unsafe",
            &fault.steps[..],
            why_unsafe(protocol, run, fault),
        ),
        _ => ("is not live", &[][..], why_stuck(analysis, protocol)),
    };
    let (mut arrows, mut steps, mut sent) = (Vec::new(), Vec::new(), HashMap::new());
    let mut lifelines = Lifelines::default();
    let mut lifeline = |it: Participant| lifelines.of(it.role, it.name(protocol));
    for (position, event) in run.iter().enumerate() {
        if event.action == Action::Receives {
            let arrow = sent.get(&(event.message, &event.values, event.actor()));
            steps.extend(arrow.copied().map(Step::Arrives));
            continue;
        }
        let message = &protocol.messages[event.message];
        let [outs, nils] =
            [Adornment::Out, Adornment::Nil].map(|it| adorned(protocol, message, it));
        let details = [event.particulars(protocol), outs, nils];
        for to in event.recipients(protocol) {
            sent.insert((event.message, &event.values, to), arrows.len());
            steps.push(Step::Leaves(arrows.len()));
            arrows.push(Arrow {
                is_at_fault: at_fault.contains(&position),
                ..Arrow::new(
                    &message.name,
                    [event.actor(), to].map(&mut lifeline),
                    &details,
                )
            });
        }
    }
    let roles = protocol.roles.iter().map(|it| it.name.clone()).collect();
    let title = format!("{} {failure}", protocol.name);
    Ok(Sequence {
        is_fault: true,
        ..Sequence::new(title, roles, lifelines, arrows, steps, ending)
    })
}

/// In the words of the verifier's diagnostic, which alone knows what stops each message.
fn why_stuck(analysis: &Analysis, protocol: &Protocol) -> Vec<String> {
    let opening = format!("`{}` is not live: it can stop with ", protocol.name);
    let explained = analysis.diagnostics.iter().find_map(|diagnostic| {
        let unbound = diagnostic.message.strip_prefix(&opening)?;
        let obstacles = diagnostic
            .related
            .iter()
            .map(|(_, label)| format!("• {label}"));
        Some(
            [format!("stuck with {unbound}")]
                .into_iter()
                .chain(obstacles),
        )
    });
    match explained {
        Some(lines) => lines.map(|line| line.replace('`', "")).collect(),
        None => vec!["stuck: nothing more can be sent".to_owned()],
    }
}
