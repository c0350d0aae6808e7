//! An enactment in a store, as a sequence.
//!
//! A store has one role's view: it does not say when the others sent or received. A message is
//! drawn as arriving at once, unless the adornments prove that it cannot have.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::sync::Arc;

use enact::__private::{Message, Protocol};
use enact::Json;
use enact::history::Report;
use miette::{bail, miette};

use super::sequence::{Arrow, Lifelines, Sequence, Step};
use super::text::{clip, visible};
use crate::enactments::{self, Filter};

const MOST_MESSAGES: usize = 1_000;
const MOST_LISTED: usize = 8;

/// It goes by the protocols of a file, if it is given any, and otherwise by the store's own.
pub(super) fn read(
    store: &OsStr,
    filter: &Filter,
    from_file: Option<Vec<Arc<Protocol>>>,
) -> miette::Result<Sequence> {
    let (mut found, mut count, has_file) = (Vec::new(), 0_usize, from_file.is_some());
    let protocols = crate::network::block_on(async {
        let history = enactments::open(store).await?;
        let protocols = match from_file {
            Some(protocols) => protocols,
            None => history.protocols().await.map_err(enactments::report)?,
        };
        let gather = |enactment: Report| {
            if protocols.iter().any(|it| it.name == enactment.protocol) {
                count += 1;
                found.extend((count <= MOST_LISTED).then_some(enactment));
            }
            Ok(())
        };
        filter.each(&history, gather).await?;
        if found.is_empty()
            && let Some(hint) = filter.unknown_name(&history).await?
        {
            bail!(help = hint, "no enactment matches");
        }
        Ok(protocols)
    })?;
    match &found[..] {
        [enactment] => {
            // A store may have several versions, of which one wrote it.
            let versions = protocols.iter().filter(|it| it.name == enactment.protocol);
            let drawn = versions.map(|it| sequence(it, enactment, has_file));
            (drawn.reduce(|first, other| first.or_else(|error| other.or(Err(error)))))
                .unwrap_or_else(|| bail!("no enactment matches"))
        }
        [] => bail!(
            help = "`enact history` lists what is there",
            "no enactment{} matches",
            if has_file {
                " of this file's protocols"
            } else {
                ""
            }
        ),
        several => {
            let choices: Vec<_> = several.iter().map(|it| options(it, several)).collect();
            bail!(
                help = format!("choose one, such as:\n{}", choices.join("\n")),
                "{count} enactments match, and a diagram is of one"
            )
        }
    }
}

/// The options that tell an enactment from the others.
fn options(enactment: &Report, all: &[Report]) -> String {
    let place = |it: &Report| {
        [
            ("protocol", &it.protocol),
            ("role", &it.role),
            ("system", &it.system),
        ]
        .map(|(option, name)| format!("--{option} {name:?}"))
    };
    let differs = |option: &String| all.iter().any(|it| !place(it).contains(option));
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
        let Self {
            protocol, message, ..
        } = self;
        let all = message.recipients.iter().flat_map(|&role| {
            let is_member = move |it: &usize| protocol.parameters[*it].member_of() == Some(role);
            let members = message.to.iter().copied().filter(is_member).map(Some);
            let single = (!protocol.is_many(role)).then_some(None);
            members.chain(single).map(move |it| self.party((role, it)))
        });
        all.filter(|&it| seen.insert(it)).collect()
    }

    fn is_related(self, other: Self) -> bool {
        let keys = self.message.keys.iter().chain(&other.message.keys);
        let mut shared = keys
            .filter_map(|&key| self.value(key).zip(other.value(key)))
            .peekable();
        shared.peek().is_some() && shared.all(|(one, other)| one == other)
    }

    /// Whether a role that has seen `other` can no longer send this.
    fn is_ruled_out_by(self, other: Self) -> bool {
        self.message.unbound().any(|it| other.value(it).is_some()) && self.is_related(other)
    }

    /// Whether it carries something that `other` binds.
    fn follows(self, other: Self) -> bool {
        other
            .message
            .outs
            .iter()
            .any(|&it| self.value(it).is_some())
            && self.is_related(other)
    }

    /// What it binds, what else is new, and the keys that place it in its enactment.
    fn details(self, common_keys: &Json, shown: &mut HashSet<(usize, String)>) -> Vec<String> {
        let details = self.message.carried().filter_map(|parameter| {
            let (name, value) = (self.name(parameter), self.value(parameter)?);
            let is_new = shown.insert((parameter, value.to_string()));
            let is_inner_key =
                self.message.keys.contains(&parameter) && common_keys.get(name).is_none();
            (is_new || is_inner_key || self.message.outs.contains(&parameter))
                .then(|| format!("{name} = {}", clip(value)))
        });
        details.collect()
    }
}

fn sequence(protocol: &Protocol, enactment: &Report, has_file: bool) -> miette::Result<Sequence> {
    let differs = |name: &str| {
        miette!(
            help = "leave the file out, or give the version that the agent was built from",
            "the store has `{name}`, which this `{}` lacks or defines otherwise",
            protocol.name
        )
    };
    let role = protocol.role(&enactment.role);
    let role = role.ok_or_else(|| differs(&enactment.role))?;
    let mut history = Vec::new();
    for stored in enactment.messages.iter().take(MOST_MESSAGES) {
        let message = protocol.messages.iter().find(|it| {
            let carried = it.carried().map(|it| &protocol.parameters[it].name);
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
        let name = &protocol.roles[role];
        // A store has the roles in the order of their names, and not in that of the file.
        let first_message = || protocol.messages.iter().position(|it| it.involves(role));
        let column = match first_message().filter(|_| !has_file) {
            Some(first) => 2 * first + usize::from(protocol.messages[first].sender != role),
            None => role,
        };
        lifelines.of(
            column,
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
                &instance.message.name,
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
        protocol.roles.clone(),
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
