//! Who sends and receives each message: a role, or the member that a parameter names.

use super::scope::Scope;
use crate::diagnostic::{Diagnostic, code, wording};
use crate::model::{Mention, Message, Protocol};
use crate::source::Span;
use crate::syntax::tree::{self, Name};
use crate::type_names;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Party {
    Role(usize),
    /// The member that this parameter names.
    Member(usize),
}

/// A message's parties, each with the text that names it. They wait here until the whole protocol
/// has been read, because a parameter's type may be written after its use.
pub(super) struct Route {
    pub(super) sender: (Party, Span),
    pub(super) recipients: Vec<(Party, Span)>,
}

impl Party {
    pub(super) fn sender_of(message: &Message) -> Self {
        (message.from).map_or(Self::Role(message.sender), Self::Member)
    }

    pub(super) fn recipients_of(protocol: &Protocol, message: &Message) -> Vec<Self> {
        let party = |(role, parameter): (usize, Option<usize>)| {
            parameter.map_or(Self::Role(role), Self::Member)
        };
        protocol.addressees(message).map(party).collect()
    }
}

impl Scope<'_, '_> {
    /// What a name before or after a message's arrow stands for. A fault is reported.
    pub(super) fn party(&mut self, name: &Name, message: &tree::Message) -> Option<Party> {
        let role = self.roles.get(name.text.as_str()).copied();
        if role.is_some_and(|it| !self.protocol.roles[it].many) {
            return self.role(name).map(Party::Role);
        }
        let is_carried = (message.parameters.iter()).any(|it| it.name.text == name.text);
        match (role, self.member_parameter(name)) {
            (None, Some(parameter)) => Some(Party::Member(parameter)),
            (Some(_), Some(parameter)) if is_carried => Some(Party::Member(parameter)),
            (Some(role), _) => {
                self.report_many_role_as_party(role, name, message);
                None
            }
            (None, None) => self.role(name).map(Party::Role),
        }
    }

    /// The parameter of that name, if it may be meant to name a member.
    pub(super) fn member_parameter(&self, name: &Name) -> Option<usize> {
        let parameter = *self.parameters.get(name.text.as_str())?;
        let has_role_tag = self.usages[parameter].tagged_role.is_some();
        (has_role_tag || self.protocol.has_many_role()).then_some(parameter)
    }

    fn report_many_role_as_party(&mut self, role: usize, name: &Name, message: &tree::Message) {
        self.used_roles[role] = true;
        let is_member = |it: &&tree::Parameter| {
            let parameter = self.parameters.get(it.name.text.as_str());
            parameter.is_some_and(|&it| self.protocol.parameters[it].member_of() == Some(role))
        };
        let suggestion = if let Some(carried) = message.parameters.iter().find(is_member) {
            format!("write `{}` here", carried.name)
        } else {
            let parameter = name.text.to_lowercase();
            format!(
                "give the message a parameter `{parameter}: {name}`, and write `{parameter}` here"
            )
        };
        let text = format!("many agents play `{name}`, so a parameter must say which one");
        self.report.push(
            Diagnostic::error(code::WRONG_PARTY, name.span, text)
                .related(self.protocol.roles[role].span, "declared `many` here")
                .suggest(suggestion),
        );
    }

    /// Gives each message its parties, and drops those that have a faulty one.
    pub(super) fn settle_routes(&mut self) {
        let messages = std::mem::take(&mut self.protocol.messages);
        for (mut message, route) in messages.into_iter().zip(std::mem::take(&mut self.routes)) {
            let sender = self.role_of(route.sender, &message);
            let recipients = route
                .recipients
                .iter()
                .map(|&it| self.role_of(it, &message));
            let recipients: Vec<_> = recipients.collect();
            let recipients = recipients.into_iter().collect::<Option<Vec<_>>>();
            let (Some(sender), Some(mut recipients)) = (sender, recipients) else {
                self.is_whole = false;
                continue;
            };
            let parameter = |&(party, _): &(Party, Span)| match party {
                Party::Member(parameter) => Some(parameter),
                Party::Role(_) => None,
            };
            message.sender = sender;
            message.from = parameter(&route.sender);
            message.to = route.recipients.iter().filter_map(parameter).collect();
            keep_firsts(&mut message.to);
            keep_firsts(&mut recipients);
            message.recipients = recipients;
            self.protocol.messages.push(message);
        }
    }

    fn role_of(&mut self, (party, span): (Party, Span), message: &Message) -> Option<usize> {
        let parameter = match party {
            Party::Role(role) => return Some(role),
            Party::Member(parameter) => parameter,
        };
        let Some(role) = self.protocol.parameters[parameter].member_of() else {
            let error = self.names_no_member(parameter, span);
            self.report.push_once(error);
            return None;
        };
        self.used_roles[role] = true;
        if message.carried().any(|it| it.parameter == parameter) {
            return Some(role);
        }
        let error = self.not_carried(parameter, span, message);
        self.report.push(error);
        None
    }

    pub(super) fn names_no_member(&self, index: usize, span: Span) -> Diagnostic {
        let (parameter, usage) = (&self.protocol.parameters[index], self.usages[index]);
        let (name, roles) = (&parameter.name, &self.protocol.roles);
        let text = format!("`{name}` is not a role, and its type is not a `many` role");
        let mut error = Diagnostic::error(code::WRONG_PARTY, span, text);
        if let (Some(shape), Some(typed_at)) = (&parameter.shape, usage.typed_at) {
            let ty = type_names::spell(shape, roles);
            error = error.related(typed_at, format!("its type is `{ty}`"));
        }
        if let Some(role) = usage.tagged_role.map(|it| &roles[it]) {
            return (error.related(role.span, "one agent plays this role")).suggest(format!(
                "declare it `many {0}`, or write `{0}` here",
                role.name
            ));
        }
        let many = || roles.iter().filter(|it| it.many).map(|it| it.name.as_str());
        let meant = wording::nearest(name, many()).or(many().next());
        error.suggest(format!(
            "give it the type of a `many` role, as in `{name}: {}`",
            meant.unwrap_or_default()
        ))
    }

    fn not_carried(&self, parameter: usize, span: Span, message: &Message) -> Diagnostic {
        let name = &self.protocol.parameters[parameter].name;
        let text = format!(
            "`{}` must carry `{name}`, which says whose message it is",
            message.name
        );
        let error = Diagnostic::error(code::WRONG_PARTY, span, text);
        let is_it = |it: &&Mention| it.parameter == parameter;
        if let Some(nil) = message.parameters.iter().find(is_it) {
            (error.related(nil.span, "a `nil` parameter is not carried"))
                .suggest(format!("make it `in {name}` or `out {name}`"))
        } else if message.via.is_some() {
            (error.related(message.span, "the referenced message")).suggest(format!(
                "pass `{name}` as a parameter too, for one that this message carries"
            ))
        } else {
            error.suggest(format!(
                "add `in {name}`, or `out {name}` if this message chooses the member"
            ))
        }
    }
}

fn keep_firsts(positions: &mut Vec<usize>) {
    if positions.len() > 1 {
        let mut seen = foldhash::HashSet::default();
        positions.retain(|&it| seen.insert(it));
    }
}
