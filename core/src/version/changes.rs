//! The differences between two versions, and what each means for agents that run them side by side.
//!
//! An agent refuses a message that its version cannot read, and is sent it again until it can. To
//! the protocol that is only a late message. So if one version allows every run of the other, each
//! run of mixed agents is a run of that version, which has been verified.

use std::fmt;

use foldhash::HashSet;

use super::description::{Description, Message};
use super::types::{Difference, differences};
use crate::collections::SortedMap;

/// One difference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The message that it is about, which `what` calls "it".
    pub message: Option<String>,
    pub what: String,
    pub effect: Effect,
    /// Whether the versions can run together in spite of it.
    pub is_compatible: bool,
    /// The roles whose agents should have the new version before the others.
    pub first: Vec<String>,
    /// What happens if they do not or, if it is not compatible, what to do instead.
    pub advice: &'static str,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(message) = &self.message {
            write!(f, "the message `{message}` has changed: ")?;
        }
        write!(f, "{}. {}", self.what, self.advice)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The same runs, though one version may have values that the other cannot read.
    Neutral,
    /// Runs that the old version lacks.
    Allows,
    /// Fewer runs.
    Forbids,
    /// Each version would misread the other's instances of the message.
    Breaks,
    /// This role's enactments go by other keys.
    Regroups(String),
}

const WAITS: &str = "Until then, a message that they cannot read waits with its sender.";
const STRANDS: &str = "The new version refuses what it cannot read, and sets aside the stored enactments that hold such a message.";
const SECOND_MESSAGE: &str =
    "Leave the message as it was, and add a second one; it may share the name.";
const OPTIONAL_FIELD: &str = "Only an optional field can come or go. Write `?` after its type, \
     and if it is to go, remove it in a later release.";
const NEW_PARAMETER: &str = "Leave the parameter as it was, and add a new one that has a default.";
const GIVE_DEFAULT: &str = "Only a new parameter with a default, such as `weight: int = 0`, can be added or removed. Otherwise add a second message.";
const TWO_STEPS: &str = "Another change allows new runs. Release what you add first, and what you take away once every agent has that.";

/// All the differences, in the order of the new version's messages.
pub fn changes(old: &Description, new: &Description) -> Vec<Change> {
    let mut it = Comparison {
        old: Version::new(old, new),
        new: Version::new(new, old),
        found: Vec::new(),
    };
    for message in &new.messages {
        match it.old.messages.get(&*message.name) {
            Some(old) => it.compare_messages(old, message),
            None => it.note(
                message,
                "it is new",
                Effect::Allows,
                &message.recipients,
                WAITS,
            ),
        }
    }
    for message in &old.messages {
        if !it.new.messages.contains_key(&*message.name) {
            let first = std::slice::from_ref(&message.sender);
            it.note(message, "it is gone", Effect::Forbids, first, STRANDS);
        }
    }
    it.compare_protocols();
    // Versions that share no message are two protocols.
    if it.old.shared.is_empty() || it.found.iter().any(|it| it.effect == Effect::Allows) {
        for change in it
            .found
            .iter_mut()
            .filter(|it| it.effect == Effect::Forbids)
        {
            (change.is_compatible, change.first, change.advice) = (false, Vec::new(), TWO_STEPS);
        }
    }
    it.found
}

struct Comparison<'a> {
    old: Version<'a>,
    new: Version<'a>,
    found: Vec<Change>,
}

struct Version<'a> {
    description: &'a Description,
    messages: SortedMap<&'a str, &'a Message>,
    /// Its form of the messages that both versions have.
    shared: Vec<&'a Message>,
    /// What any message carries, and what those that are shared do.
    carried: HashSet<&'a String>,
    carried_by_shared: HashSet<&'a String>,
}

impl<'a> Version<'a> {
    fn new(description: &'a Description, other: &Description) -> Self {
        let (all, theirs) = (description.messages.iter(), other.messages.iter());
        let theirs: HashSet<_> = theirs.map(|it| &it.name).collect();
        let shared: Vec<_> = all.clone().filter(|it| theirs.contains(&it.name)).collect();
        Self {
            description,
            messages: all.clone().map(|it| (&*it.name, it)).collect(),
            carried: all.flat_map(Message::carried).collect(),
            carried_by_shared: shared.iter().flat_map(|it| it.carried()).collect(),
            shared,
        }
    }

    /// Why an agent of the `other` version, whose form of `message` lacks the parameter, could not
    /// be taken to mean its default.
    fn why_needed(&self, message: &Message, parameter: &String, other: &Self) -> Option<String> {
        if !self.description.defaults.contains_key(parameter) {
            return Some("it has no default".to_owned());
        }
        if other.carried.contains(parameter) {
            return Some("both versions use it elsewhere".to_owned());
        }
        if message.ins.contains(parameter) {
            let why = "one version can send the message before that is bound";
            return (!self.follows(message, parameter)).then(|| why.to_owned());
        }
        let is_rival = |it: &Message| {
            (it.outs.iter()).any(|it| message.outs.contains(it) && other.carried.contains(it))
        };
        let binders = self.shared.iter().filter(|it| it.outs.contains(parameter));
        let mut new_rivals = binders.filter(|it| it.name != message.name && !is_rival(it));
        Some(format!("`{}` binds it too", new_rivals.next()?.name))
    }

    /// Whether a message's other `in`s can be bound only once this parameter is.
    fn follows(&self, message: &Message, parameter: &String) -> bool {
        let (all, mut later) = (&self.description.messages, HashSet::default());
        loop {
            let is_later = |it: &&Message| {
                it.outs.contains(parameter) || it.ins.iter().any(|it| later.contains(it))
            };
            let earlier: HashSet<_> = all
                .iter()
                .filter(|it| !is_later(it))
                .flat_map(|it| &it.outs)
                .collect();
            let bound = all.iter().flat_map(|it| &it.outs);
            let grown: HashSet<_> = bound
                .filter(|it| *it != parameter && !earlier.contains(it))
                .collect();
            if message.ins.iter().any(|it| grown.contains(it)) || grown.len() == later.len() {
                return grown.len() > later.len();
            }
            later = grown;
        }
    }

    /// A key of all the role's messages here, and a message of the `other` version that lacks it.
    fn key_lacking_in(&self, other: &Self, role: &str) -> Option<(&'a Message, &'a String)> {
        let seen = |it: &Self| {
            it.description
                .messages
                .iter()
                .filter(|it| it.involves(role))
        };
        let keys = seen(self).next()?.keys.iter();
        let mut common = keys.filter(|key| seen(self).all(|it| it.keys.contains(key)));
        common.find_map(|key| Some((seen(other).find(|it| !it.keys.contains(key))?, key)))
    }
}

/// What the first list has and the second lacks.
fn only<'a>(these: &'a [String], others: &'a [String]) -> impl Iterator<Item = &'a String> {
    let others: HashSet<_> = others.iter().collect();
    these.iter().filter(move |it| !others.contains(it))
}

impl Comparison<'_> {
    fn note<'m>(
        &mut self,
        message: impl Into<Option<&'m Message>>,
        what: impl Into<String>,
        effect: Effect,
        first: &[String],
        advice: &'static str,
    ) {
        self.found.push(Change {
            message: message.into().map(|it| it.name.clone()),
            what: what.into(),
            is_compatible: !matches!(effect, Effect::Breaks | Effect::Regroups(_)),
            effect,
            first: first.to_vec(),
            advice,
        });
    }

    fn breaks(&mut self, message: &Message, what: impl Into<String>, advice: &'static str) {
        self.note(message, what, Effect::Breaks, &[], advice);
    }

    fn compare_messages(&mut self, old: &Message, new: &Message) {
        self.compare_parties(old, new);
        let [had, has] = [old, new].map(|it| it.carried().cloned().collect::<Vec<_>>());
        let (were_out, are_out): (HashSet<_>, HashSet<_>) =
            (old.outs.iter().collect(), new.outs.iter().collect());
        for parameter in only(&has, &had) {
            let what = format!("`{parameter}` was added to it");
            // An old sender would repeat the default, whatever the value.
            let sender = new.ins.contains(parameter).then_some(&new.sender);
            let first: Vec<_> = new.recipients.iter().chain(sender).cloned().collect();
            match self.new.why_needed(new, parameter, &self.old) {
                Some(why) => self.breaks(new, format!("{what}, but {why}"), GIVE_DEFAULT),
                None => self.note(
                    new,
                    what + ", with a default",
                    Effect::Neutral,
                    &first,
                    WAITS,
                ),
            }
        }
        let (sender, gone): (_, HashSet<_>) = (
            std::slice::from_ref(&new.sender),
            only(&had, &has).collect(),
        );
        for parameter in &had {
            let what = format!("`{parameter}` was removed from it");
            if gone.contains(parameter) {
                match self.old.why_needed(old, parameter, &self.new) {
                    Some(why) => self.breaks(new, format!("{what}, but {why}"), GIVE_DEFAULT),
                    None => self.note(new, what, Effect::Neutral, sender, STRANDS),
                }
            } else if were_out.contains(parameter) != are_out.contains(parameter) {
                let change = if are_out.contains(parameter) {
                    "`in` to `out`"
                } else {
                    "`out` to `in`"
                };
                let what = format!("`{parameter}` has changed from {change}");
                self.breaks(new, what, SECOND_MESSAGE);
            } else {
                self.compare_values(new, parameter);
            }
        }
        for key in only(&new.keys, &old.keys).filter(|it| had.contains(it)) {
            self.breaks(new, format!("`{key}` has become a key"), SECOND_MESSAGE);
        }
        for key in only(&old.keys, &new.keys).filter(|it| has.contains(it)) {
            self.breaks(new, format!("`{key}` is no longer a key"), SECOND_MESSAGE);
        }
        self.compare_nils(old, new);
    }

    fn compare_parties(&mut self, old: &Message, new: &Message) {
        if (&old.sender, &old.from) != (&new.sender, &new.from) {
            self.breaks(new, "it has a different sender", SECOND_MESSAGE);
        }
        if only(&old.to, &new.to).chain(only(&new.to, &old.to)).count() > 0 {
            return self.breaks(new, "it goes to other members", SECOND_MESSAGE);
        }
        for role in only(&new.recipients, &old.recipients) {
            let advice = "Upgrade its sender next: what an old one sends never reaches that role.";
            let what = format!("`{role}` has become its recipient");
            self.note(
                new,
                what,
                Effect::Allows,
                std::slice::from_ref(role),
                advice,
            );
        }
        for role in only(&old.recipients, &new.recipients) {
            let what = format!("`{role}` no longer receives it");
            self.note(
                new,
                what,
                Effect::Forbids,
                std::slice::from_ref(&new.sender),
                STRANDS,
            );
        }
    }

    /// A `nil` for what only one version's messages carry is no change to an agent of the other.
    fn compare_nils(&mut self, old: &Message, new: &Message) {
        let advice = "Each sender follows the rule of its own version.";
        for nil in only(&new.nils, &old.nils) {
            if self.new.carried_by_shared.contains(nil) {
                self.note(
                    new,
                    format!("it has gained `nil {nil}`"),
                    Effect::Forbids,
                    &[],
                    advice,
                );
            }
        }
        for nil in only(&old.nils, &new.nils) {
            if self.old.carried_by_shared.contains(nil) {
                self.note(
                    new,
                    format!("it has lost `nil {nil}`"),
                    Effect::Allows,
                    &[],
                    advice,
                );
            }
        }
    }

    fn compare_values(&mut self, message: &Message, parameter: &str) {
        let (old, new) = (self.old.description, self.new.description);
        let (old_type, new_type) = (old.type_of(parameter), new.type_of(parameter));
        let mut found = differences(
            parameter,
            (&old_type, &old.declarations),
            (&new_type, &new.declarations),
        );
        found.extend(
            match (old.defaults.get(parameter), new.defaults.get(parameter)) {
                (None, Some(_)) => Some(Difference::Wider(format!(
                    "`{parameter}` has gained a default"
                ))),
                (Some(_), None) => Some(Difference::Narrower(format!(
                    "`{parameter}` has lost its default"
                ))),
                (old, new) => (old != new)
                    .then(|| Difference::Other(format!("`{parameter}` has another default"))),
            },
        );
        let sender = std::slice::from_ref(&message.sender);
        for difference in found {
            match difference {
                Difference::Wider(what) => {
                    self.note(message, what, Effect::Neutral, &message.recipients, WAITS);
                }
                Difference::Narrower(what) => {
                    self.note(message, what, Effect::Neutral, sender, STRANDS);
                }
                Difference::Required(what) => self.breaks(message, what, OPTIONAL_FIELD),
                Difference::Other(what) => self.breaks(message, what, NEW_PARAMETER),
            }
        }
    }

    fn compare_protocols(&mut self) {
        let (old, new) = (self.old.description, self.new.description);
        for role in old.roles.intersection(&new.roles) {
            let lacking = self.old.key_lacking_in(&self.new, role);
            if let Some((message, key)) =
                lacking.or_else(|| self.new.key_lacking_in(&self.old, role))
            {
                let what = format!(
                    "it has no key `{key}` in one version, which changes the keys that name the `{role}`'s enactments"
                );
                let advice = "Give the message that key, or put it in a protocol of its own.";
                self.note(message, what, Effect::Regroups(role.clone()), &[], advice);
            }
        }
        for role in new.roles.difference(&old.roles) {
            let advice = "Give it an agent in each system as you upgrade, unless it is `many`.";
            self.note(
                None,
                format!("the role `{role}` is new"),
                Effect::Neutral,
                &[],
                advice,
            );
        }
        for role in old.roles.difference(&new.roles) {
            let advice = "A stored system keeps its agent, in case the role returns.";
            self.note(
                None,
                format!("the role `{role}` is gone"),
                Effect::Neutral,
                &[],
                advice,
            );
        }
        let advice = "Each agent judges by its own version whether an enactment is complete.";
        let required = new.required();
        for parameter in old.required().symmetric_difference(&required) {
            let when = if required.contains(parameter) {
                "now"
            } else {
                "no longer"
            };
            self.note(
                None,
                format!("completion {when} needs `{parameter}`"),
                Effect::Neutral,
                &[],
                advice,
            );
        }
    }
}
