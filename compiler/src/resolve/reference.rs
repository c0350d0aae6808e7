//! Expands a reference in place.

use foldhash::HashMap;

use super::parties::{Party, Route};
use super::scope::{Resolved, Scope, Usage, numbered};
use crate::diagnostic::{Diagnostic, code, wording};
use crate::limits;
use crate::model::{Adornment, Mention, Message, Parameter, Role, Shape};
use crate::source::Span;
use crate::syntax::tree::{self, Reference};

/// What a parameter of the referenced protocol becomes.
#[derive(Clone, Copy)]
struct Image {
    parameter: usize,
    /// Whether the reference or the calling protocol makes it a key.
    key: bool,
    /// The argument, or for a private parameter the whole reference.
    span: Span,
}

/// The type of a referenced protocol's parameter, in the terms of a caller that passes `roles`.
fn shape_in(parameter: &Parameter, roles: &[Option<Party>]) -> Option<Shape> {
    match parameter.member_of().map(|it| roles[it]) {
        Some(Some(Party::Role(role))) => Some(Shape::Member(role)),
        Some(_) => None,
        None => parameter.shape.clone(),
    }
}

impl<'a> Scope<'a, '_> {
    /// `callee` is `None` if it is unknown or faulty, which has been reported.
    pub(super) fn add_reference(&mut self, written: &'a Reference, callee: Option<&Resolved>) {
        let prefix = numbered(&mut self.reference_counts, &written.protocol.text);
        if prefix == written.protocol.text {
            self.protocol.references.push(prefix.clone());
        }
        let Some(callee) = callee.filter(|callee| self.has_right_arity(written, callee)) else {
            self.is_whole = false;
            return;
        };
        self.is_whole &= callee.is_whole;
        self.depth = self.depth.max(callee.depth + 1);
        let levels = "levels of references";
        self.limit(self.depth, limits::REFERENCE_DEPTH, levels, written.span);

        let (roles, arguments) = written.arguments.split_at(callee.protocol.roles.len());
        let roles = roles.iter().zip(&callee.protocol.roles);
        let roles: Vec<_> = roles
            .map(|(argument, formal)| self.role_argument(argument, formal, arguments))
            .collect();
        let mut images = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            images.push(self.parameter_argument(argument, callee, position, &roles));
        }
        for position in arguments.len()..callee.protocol.parameters.len() {
            images.push(self.private_copy(written.span, &prefix, callee, position, &roles));
        }
        let Some(roles) = roles.into_iter().collect::<Option<Vec<_>>>() else {
            self.is_whole = false;
            return;
        };
        for message in &callee.protocol.messages {
            if self.is_too_large {
                return;
            }
            let party = |party| match party {
                Party::Role(role) => (roles[role], written.arguments[role].span),
                Party::Member(it) => (Party::Member(images[it].parameter), images[it].span),
            };
            let recipients = Party::recipients_of(&callee.protocol, message);
            let route = Route {
                sender: party(Party::sender_of(message)),
                recipients: recipients.into_iter().map(party).collect(),
            };
            let copy = Message {
                name: format!("{prefix}/{}", message.name),
                docs: message.docs.clone(),
                span: message.span,
                via: Some(written.span),
                parameters: self.substitute(message, &images),
                ..Message::default()
            };
            // Merged mentions cost time even though they take no room.
            let merged = message.parameters.len() - copy.parameters.len();
            self.spend(merged * size_of::<Mention>(), written.span);
            self.push_message(copy, route, written.span);
        }
        let parameters: Vec<_> = images.iter().map(|it| it.parameter).collect();
        self.inherit_commitments(
            &callee.protocol,
            (&prefix, written.span),
            &roles,
            &parameters,
        );
    }

    fn has_right_arity(&mut self, written: &Reference, callee: &Resolved) -> bool {
        let protocol = &callee.protocol;
        let (roles, public) = (protocol.roles.len(), callee.interface.len());
        let given = written.arguments.len();
        if given == roles + public && written.bar.is_none_or(|bar| bar == roles) {
            return true;
        }
        let pair = |roles, parameters| {
            let roles = wording::count(roles, "role");
            format!("{roles} and {}", wording::count(parameters, "parameter"))
        };
        let given = match written.bar {
            Some(bar) => pair(bar, given - bar),
            None => wording::count(given, "argument"),
        };
        let name = &protocol.name;
        let message = format!(
            "`{name}` takes {}, but is given {given}",
            pair(roles, public)
        );
        let role_names = wording::names(protocol.roles.iter().map(|it| it.name.as_str()));
        let public = protocol.parameters[..public].iter();
        let parameter_names = wording::names(public.map(|it| it.name.as_str()));
        self.report.push(
            Diagnostic::error(code::WRONG_ARGUMENTS, written.span, message)
                .related(protocol.span, "defined here")
                .suggest(format!(
                    "pass roles for {role_names}, then parameters for {parameter_names}"
                )),
        );
        false
    }

    /// A `many` role stands for a `many` role. For any other stands a role that one agent plays,
    /// or a parameter that names a member, which may be first written among `parameters`.
    fn role_argument(
        &mut self,
        argument: &tree::Parameter,
        formal: &Role,
        parameters: &'a [tree::Parameter],
    ) -> Option<Party> {
        let name = &argument.name;
        if argument.span != name.span {
            let message = format!("expected a role, but `{name}` is written as a parameter");
            self.report.push(
                Diagnostic::error(code::WRONG_ARGUMENTS, argument.span, message)
                    .suggest("pass the roles first, each as a bare name"),
            );
            return None;
        }
        let is_role = self.roles.contains_key(name.text.as_str());
        if !is_role && let Some(passed) = parameters.iter().find(|it| it.name.text == name.text) {
            self.parameter_named(&passed.name);
        }
        let party = match self.member_parameter(name).filter(|_| !is_role) {
            Some(parameter) => Party::Member(parameter),
            None => Party::Role(self.role(name)?),
        };
        let is_many = matches!(party, Party::Role(it) if self.protocol.roles[it].many);
        if is_many == formal.many {
            return Some(party);
        }
        let wanted = &formal.name;
        let (message, suggestion) = if is_many {
            (
                format!("many agents play `{name}`, but one plays `{wanted}`"),
                format!("pass a parameter of type `{name}`, or declare `many {wanted}`"),
            )
        } else {
            (
                format!("many agents play `{wanted}`, but `{name}` is one agent"),
                "pass a `many` role".to_owned(),
            )
        };
        self.report.push(
            Diagnostic::error(code::WRONG_ARGUMENTS, argument.span, message)
                .related(formal.span, "it stands for this")
                .suggest(suggestion),
        );
        None
    }

    fn parameter_argument(
        &mut self,
        argument: &'a tree::Parameter,
        callee: &Resolved,
        position: usize,
        roles: &[Option<Party>],
    ) -> Image {
        use tree::Adornment::{In, Nil, Out};
        let formal = &callee.protocol.parameters[position];
        if let (Some(given @ (In | Out | Nil)), Some(declared @ (In | Out | Nil))) =
            (argument.adornment, callee.interface[position])
            && given != declared
        {
            let (name, callee) = (&argument.name, &callee.protocol.name);
            let message =
                format!("`{name}` is passed as `{given}` where `{callee}` has `{declared}`");
            self.report.push(
                Diagnostic::warning(code::ADORNMENT_MISMATCH, argument.span, message)
                    .related(
                        formal.span,
                        format!("`{declared}` here, which is what counts"),
                    )
                    .suggest(format!(
                        "write `{declared} {name}`, or check the arguments' order"
                    )),
            );
        }
        let parameter = self.parameter(argument);
        self.usages[parameter].is_passed = true;
        if let (Some(shape), Some(origin)) = (shape_in(formal, roles), callee.typed_at[position]) {
            self.set_type(parameter, shape, origin, argument.span);
        }
        if let Some(default) = callee.defaults.get(&position) {
            self.set_default(parameter, default, argument.span);
        }
        Image {
            parameter,
            key: argument.key || self.usages[parameter].is_key,
            span: argument.span,
        }
    }

    fn private_copy(
        &mut self,
        span: Span,
        prefix: &str,
        callee: &Resolved,
        index: usize,
        roles: &[Option<Party>],
    ) -> Image {
        let original = &callee.protocol.parameters[index];
        let copy = Parameter {
            name: format!("{prefix}/{}", original.name),
            shape: shape_in(original, roles),
            ..original.clone()
        };
        // The referenced protocol answers for it, so no check here is to find fault with it.
        let usage = Usage {
            is_declared: true,
            is_passed: true,
            typed_at: callee.typed_at[index],
            ..Usage::default()
        };
        Image {
            parameter: self.push_parameter(copy, usage, span),
            key: false,
            span,
        }
    }

    /// The message's mentions in the caller's terms. Two that become the same parameter merge.
    fn substitute(&mut self, message: &Message, images: &[Image]) -> Vec<Mention> {
        let mut mentions: Vec<Mention> = Vec::new();
        let mut positions = HashMap::default();
        for original in &message.parameters {
            let image = images[original.parameter];
            let mention = Mention {
                parameter: image.parameter,
                key: original.key || (image.key && original.adornment != Adornment::Nil),
                ..*original
            };
            if mention.adornment == Adornment::Out {
                let usage = &mut self.usages[image.parameter];
                usage.bound_at.get_or_insert(image.span);
            }
            let position = *positions.entry(image.parameter).or_insert(mentions.len());
            let Some(first) = mentions.get_mut(position) else {
                mentions.push(mention);
                continue;
            };
            if (first.adornment == Adornment::In) != (mention.adornment == Adornment::In) {
                let name = &self.protocol.parameters[image.parameter].name;
                let text = format!(
                    "`{name}` is passed twice, so `{}` needs it both known and unknown",
                    message.name
                );
                self.report.push(
                    Diagnostic::error(code::WRONG_ARGUMENTS, image.span, text)
                        .related(first.span, "it stands for this")
                        .related(mention.span, "and for this")
                        .suggest("pass two different parameters"),
                );
            } else if mention.adornment == Adornment::Out {
                first.adornment = Adornment::Out;
            }
            first.key |= mention.key;
        }
        mentions
    }
}
