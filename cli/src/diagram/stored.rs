//! An enactment in a store, as a sequence.
//!
//! A store has one role's view: it does not say when the others sent or received. A message is
//! drawn as arriving at once, unless the adornments prove that it cannot have.

use std::collections::HashSet;
use std::ffi::OsStr;

use enact::Json;
use enact::history::Report;
use enact_compiler::internal::{Adornment, Message, Protocol};
use miette::{bail, miette};

use super::sequence::{Arrow, Lifelines, Sequence, Step};
use super::text::{clip, visible};
use crate::enactments::{self, Filter};

const MOST_MESSAGES: usize = 1_000;
const MOST_LISTED: usize = 8;

pub(super) fn read(
    store: &OsStr,
    filter: &Filter,
    protocols: &[Protocol],
) -> miette::Result<Sequence> {
    let (mut found, mut count) = (Vec::new(), 0_usize);
    let gather = |enactment: Report| {
        if let Some(protocol) = protocols.iter().find(|it| it.name == enactment.protocol) {
            count += 1;
            found.extend((count <= MOST_LISTED).then_some((protocol, enactment)));
        }
        Ok(())
    };
    crate::network::block_on(async { filter.each(&enactments::open(store).await?, gather).await })?;
    match &found[..] {
        [(protocol, enactment)] => sequence(protocol, enactment),
        [] => bail!(
            help = "`enact history` lists what is there",
            "no enactment of this file's protocols matches"
        ),
        several => {
            let choices: Vec<_> = several.iter().map(|(_, it)| options(it, several)).collect();
            bail!(
                help = format!("choose one, such as:\n{}", choices.join("\n")),
                "{count} enactments match, and a diagram is of one"
            )
        }
    }
}

/// The options that tell an enactment from the others.
fn options(enactment: &Report, all: &[(&Protocol, Report)]) -> String {
    let place = |it: &Report| {
        [
            ("protocol", &it.protocol),
            ("role", &it.role),
            ("system", &it.system),
        ]
        .map(|(option, name)| format!("--{option} {name:?}"))
    };
    let differs = |option: &String| all.iter().any(|(_, it)| !place(it).contains(option));
    let differing = place(enactment).into_iter().filter(differs);
    let keys = bindings(&enactment.keys).map(|(name, value)| format!("--key {name}={value}"));
    differing.chain(keys).collect::<Vec<_>>().join(" ")
}

fn bindings(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}

/// A role, with a member's name if many agents play it.
type Party<'a> = (usize, Option<&'a str>);

/// A stored message, with its schema.
#[derive(Clone, Copy)]
struct Instance<'a> {
    protocol: &'a Protocol,
    message: &'a Message,
    bindings: &'a Json,
}

impl<'a> Instance<'a> {
    fn name(self, parameter: usize) -> &'a str {
        &self.protocol.parameters[parameter].name
    }

    fn value(self, parameter: usize) -> Option<&'a Json> {
        self.bindings.get(self.name(parameter))
    }

    /// A role, with the name of the member that a parameter names there.
    fn party(self, (role, parameter): (usize, Option<usize>)) -> Party<'a> {
        (role, parameter.and_then(|it| self.value(it)?.as_str()))
    }

    fn sender(self) -> Party<'a> {
        self.party((self.message.sender, self.message.from))
    }

    fn recipients(self) -> Vec<Party<'a>> {
        let mut seen = HashSet::new();
        let all = self
            .protocol
            .addressees(self.message)
            .map(|it| self.party(it));
        all.filter(|&it| seen.insert(it)).collect()
    }

    fn is_related(self, other: Self) -> bool {
        let keys = self.message.keys().chain(other.message.keys());
        let mut shared = keys
            .filter_map(|key| self.value(key.parameter).zip(other.value(key.parameter)))
            .peekable();
        shared.peek().is_some() && shared.all(|(one, other)| one == other)
    }

    /// Whether a role that has seen `other` can no longer send this.
    fn is_ruled_out_by(self, other: Self) -> bool {
        let mut unbound =
            (self.message.parameters.iter()).filter(|it| it.adornment != Adornment::In);
        unbound.any(|it| other.value(it.parameter).is_some()) && self.is_related(other)
    }

    /// Whether it carries something that `other` binds.
    fn follows(self, other: Self) -> bool {
        let mut outs = other.message.adorned(Adornment::Out);
        outs.any(|it| self.value(it.parameter).is_some()) && self.is_related(other)
    }

    /// What it binds, what else is new, and the keys that place it in its enactment.
    fn details(self, common_keys: &Json, shown: &mut HashSet<(usize, String)>) -> Vec<String> {
        let details = self.message.carried().filter_map(|mention| {
            let (name, value) = (self.name(mention.parameter), self.value(mention.parameter)?);
            let is_new = shown.insert((mention.parameter, value.to_string()));
            let is_inner_key = mention.key && common_keys.get(name).is_none();
            (is_new || is_inner_key || mention.adornment == Adornment::Out)
                .then(|| format!("{name} = {}", clip(value)))
        });
        details.collect()
    }
}

fn sequence(protocol: &Protocol, enactment: &Report) -> miette::Result<Sequence> {
    let differs = |name: &str| {
        miette!(
            help = "give the version of the file that the agent was built from",
            "the store has `{name}`, which this `{}` lacks or defines otherwise",
            protocol.name
        )
    };
    let role = protocol
        .roles
        .iter()
        .position(|it| it.name == enactment.role);
    let role = role.ok_or_else(|| differs(&enactment.role))?;
    let mut history = Vec::new();
    for stored in enactment.messages.iter().take(MOST_MESSAGES) {
        let message = protocol.messages.iter().find(|it| {
            let carried = it
                .carried()
                .map(|it| &protocol.parameters[it.parameter].name);
            it.name == stored.message
                && it.involves(role)
                && if stored.sent {
                    it.sender == role
                } else {
                    it.recipients.contains(&role)
                }
                && carried.collect::<HashSet<_>>()
                    == bindings(&stored.bindings).map(|it| it.0).collect()
        });
        let instance = Instance {
            protocol,
            message: message.ok_or_else(|| differs(&stored.message))?,
            bindings: &stored.bindings,
        };
        history.push((instance, stored.sent));
    }
    let owners = owners(role, &history);
    let (mut arrows, mut instances, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    let (mut shown, mut lifelines) = (HashSet::new(), Lifelines::default());
    let mut lifeline = |(role, member): Party<'_>| {
        let name = &protocol.roles[role].name;
        lifelines.of(
            role,
            member.map_or_else(
                || name.clone(),
                |it| format!("{name} {}", visible(&clip(&it))),
            ),
        )
    };
    for (instance, is_sent) in history {
        let details = instance.details(&enactment.keys, &mut shown);
        let recipients = instance.recipients().into_iter();
        for to in recipients.filter(|to| is_sent || owners.contains(to)) {
            let arrow = arrows.len();
            arrows.push(Arrow::new(
                instance.message,
                [instance.sender(), to].map(&mut lifeline),
                &details,
            ));
            instances.push(instance);
            if is_sent {
                steps.push(Step::Leaves(arrow));
            } else {
                depart(arrow, &arrows, &instances, &mut steps);
            }
            steps.push(Step::Arrives(arrow));
        }
    }
    let (name, system) = (&protocol.name, clip(&enactment.system));
    let title = format!("{name} in {system}, as {} saw it", enactment.role);
    Ok(Sequence::new(
        title,
        protocol,
        lifelines,
        arrows,
        steps,
        ending(enactment),
    ))
}

/// Those in a role whose history it could be: they sent all that is sent, and got all the rest.
fn owners<'a>(role: usize, history: &[(Instance<'a>, bool)]) -> Vec<Party<'a>> {
    let each = history.iter().map(|&(instance, is_sent)| {
        if is_sent {
            vec![instance.sender()]
        } else {
            instance.recipients()
        }
    });
    let common = each.reduce(|mut common, parties| {
        common.retain(|it| parties.contains(it));
        common
    });
    common
        .into_iter()
        .flatten()
        .filter(|it| it.0 == role)
        .collect()
}

/// Places the sending of a received message: as late as can be, but before whatever follows from
/// it, and before its sender saw anything that rules it out.
fn depart(arrow: usize, arrows: &[Arrow], instances: &[Instance<'_>], steps: &mut Vec<Step>) {
    let sender = arrows[arrow].from;
    let rules_out = |other: usize| instances[arrow].is_ruled_out_by(instances[other]);
    let mut crossed: Vec<usize> = Vec::new();
    let deadline = steps.iter().position(|&step| match step {
        Step::Arrives(other) => {
            crossed.extend((arrows[other].to == sender && rules_out(other)).then_some(other));
            false
        }
        Step::Leaves(other) => {
            let follows = |&earlier: &usize| instances[other].follows(instances[earlier]);
            let is_too_late = || rules_out(other) || crossed.iter().any(follows);
            follows(&arrow) || (arrows[other].from == sender && is_too_late())
        }
    });
    let later = steps.split_off(deadline.unwrap_or(steps.len()));
    steps.retain(|step| !matches!(step, Step::Arrives(other) if crossed.contains(other)));
    steps.push(Step::Leaves(arrow));
    steps.extend(crossed.into_iter().map(Step::Arrives).chain(later));
}

fn ending(enactment: &Report) -> Vec<String> {
    let state = match enactment.abandoned {
        Some(_) => "abandoned",
        None if enactment.complete => "complete",
        None => "incomplete",
    };
    let mut lines = vec![state.to_owned()];
    if let hidden @ 1.. = enactment.messages.len().saturating_sub(MOST_MESSAGES) {
        lines.insert(0, format!("later messages, not shown: {hidden}"));
    }
    let mut listed = HashSet::new();
    let waits = (enactment.waits_for.iter()).filter(|wait| listed.insert(&wait.parameter));
    lines.extend(waits.map(|wait| {
        format!(
            "waits for {}: {}",
            wait.parameter,
            enactments::senders(wait)
        )
    }));
    lines
}
