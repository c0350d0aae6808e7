//! A broken rule, and its wording.

use super::instance::Instance;
use super::plan::Plan;
use super::refusal::{Reason, Refusal};
use crate::text::excerpt;

/// How many values a refusal names.
const LISTED: usize = 12;

/// What cannot be done with a message of our own.
pub(super) const SENT: &str = "sent";

/// A broken rule, with the parameters at fault. It costs nothing until it is put into words.
#[derive(Clone, Copy)]
pub(super) enum Fault<'h> {
    Untold(usize),
    /// They are bound together, and no one instance carries them.
    Apart(&'h [usize]),
    /// The recipient has sent no one instance that binds them, under these keys.
    Unvouched(&'h [usize], &'h [usize]),
    Bound(usize, &'h Instance),
    Inconsistent(usize, &'h Instance),
}

impl Fault<'_> {
    /// `verb` is what cannot be done with the instance or form: "sent" or "accepted".
    pub(super) fn refusal(self, plan: &Plan, instance: &Instance, verb: &str) -> Refusal {
        let parameter = match self {
            Self::Untold(it) | Self::Bound(it, _) | Self::Inconsistent(it, _) => it,
            Self::Apart(parameters) | Self::Unvouched(parameters, _) => parameters[0],
        };
        let name = &plan.protocol.parameters[parameter].name;
        let value = value_in(plan, instance, parameter);
        // The keys that tell one line or round from another.
        let inner = |keys: &[usize], parameters: &[usize]| {
            let mut keys = keys.to_vec();
            keys.retain(|key| !plan.common_keys.contains(key) && !parameters.contains(key));
            match keys[..] {
                [] => String::new(),
                _ => format!(" for {}", listed(plan, instance, &keys)),
            }
        };
        let place = |other: &Instance| {
            let is_drafted = other.sequence == Instance::UNRECORDED;
            let remark = if is_drafted {
                ", which is being sent with it"
            } else {
                ""
            };
            format!("in `{}`{remark}", plan.schema(other).name)
        };
        let (reason, why) = match self {
            Self::Untold(_) => {
                let keys = inner(
                    &plan.keys_above(instance.message(), parameter),
                    &[parameter],
                );
                let why = format!("`{name}` is not known to be {value} here{keys}");
                (Reason::Unknown, why)
            }
            Self::Apart(parameters) => {
                let values = listed(plan, instance, parameters);
                let why = format!("{values} do not belong together: no one message here has them");
                (Reason::Unknown, why)
            }
            Self::Unvouched(parameters @ [_], keys) => {
                let keys = inner(keys, parameters);
                let why = format!(
                    "`{name}` is {value}, but only the recipient binds it, and it sent no such value{keys}"
                );
                (Reason::Unknown, why)
            }
            Self::Unvouched(parameters, keys) => {
                let (values, keys) = (listed(plan, instance, parameters), inner(keys, parameters));
                let why = format!(
                    "{values} do not belong together: only the recipient binds them, and it sent no one message that has them{keys}"
                );
                (Reason::Unknown, why)
            }
            Self::Bound(_, other) => {
                // A peer is not shown the values of the other message, which may be a rival's.
                let detail = (verb == SENT).then(|| reuse(plan, instance, other, parameter));
                let detail = detail.flatten().unwrap_or_default();
                let why = format!("`{name}` is already bound, {}{detail}", place(other));
                (Reason::Bound, why)
            }
            Self::Inconsistent(_, other) => {
                let theirs = value_in(plan, other, parameter);
                let why = format!("`{name}` is {value}, but it is {theirs} {}", place(other));
                (Reason::Inconsistent, why)
            }
        };
        let message = &plan.schema(instance).name;
        let text = format!("`{message}` cannot be {verb}: {why}");
        let refusal = Refusal::new(reason, message, text).about(name);
        match self {
            Self::Bound(_, other) | Self::Inconsistent(_, other) => {
                refusal.against(&plan.schema(other).name, other.sequence)
            }
            Self::Untold(_) | Self::Apart(_) | Self::Unvouched(..) => refusal,
        }
    }
}

/// Says what differs, if a message is being sent again with other values, or a key is being reused.
fn reuse(plan: &Plan, instance: &Instance, other: &Instance, bound: usize) -> Option<String> {
    let schema = plan.schema(instance);
    let is_key = schema.keys.contains(&bound);
    let name = |parameter: usize| &plan.protocol.parameters[parameter].name;
    let value = excerpt(plan.value(instance, bound)?);
    let differs = |&it: &usize| {
        (plan.value(instance, it)).is_some_and(|ours| Some(ours) != plan.value(other, it))
    };
    if instance.message() != other.message() || schema.keys.iter().any(differs) {
        return is_key.then(|| format!(". Give it a new value in place of {value}"));
    }
    let parameter = schema.carried().find(differs)?;
    let advice = if is_key {
        format!(
            "Give `{}` a new value, or repeat the message as it was",
            name(bound)
        )
    } else {
        "A message can be repeated only with the same values".to_owned()
    };
    Some(format!(
        ". The one with {} has `{}` = {}, not {}. {advice}",
        listed(plan, other, &schema.keys),
        name(parameter),
        value_in(plan, other, parameter),
        value_in(plan, instance, parameter),
    ))
}

/// The refusal of a member of a set, which says so if it needs a value from another member.
#[cold]
pub(super) fn in_set(
    fault: Fault<'_>,
    plan: &Plan,
    member: &Instance,
    set: &[Instance],
) -> Refusal {
    let refusal = fault.refusal(plan, member, SENT);
    let Fault::Untold(parameter) = fault else {
        return refusal;
    };
    let binder = set.iter().find(|it| {
        it.system() == member.system()
            && plan.schema(it).outs.contains(&parameter)
            && plan.value(it, parameter) == plan.value(member, parameter)
    });
    match binder.map(|it| &plan.schema(it).name) {
        Some(name) => refusal.adding(&format!(
            ". `{name}` binds it in the same set, and the messages of a set cannot depend on one another. Send `{name}` first"
        )),
        None => refusal,
    }
}

fn value_in(plan: &Plan, instance: &Instance, parameter: usize) -> String {
    let value = plan.value(instance, parameter);
    value.map_or_else(|| "a new value".to_owned(), excerpt)
}

/// As in "`qty` = 1, `unit` = "kg" and `total` = 10".
fn listed(plan: &Plan, instance: &Instance, parameters: &[usize]) -> String {
    let show = |&parameter: &usize| {
        let name = &plan.protocol.parameters[parameter].name;
        format!("`{name}` = {}", value_in(plan, instance, parameter))
    };
    let mut shown: Vec<String> = parameters.iter().take(LISTED).map(show).collect();
    if parameters.len() > LISTED {
        shown.push(format!("{} more", parameters.len() - LISTED));
    }
    match shown.pop() {
        Some(last) if !shown.is_empty() => format!("{} and {last}", shown.join(", ")),
        last => last.unwrap_or_default(),
    }
}
