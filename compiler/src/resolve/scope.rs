//! One protocol while it is being resolved: its names, and the limits on its growth.

use std::sync::Arc;

use foldhash::HashMap;

use super::Unit;
use super::commitment::Inherited;
use super::declared::Types;
use super::parties::Route;
use crate::diagnostic::{Diagnostic, Report, code, wording};
use crate::limits;
use crate::model::{Mention, Message, Parameter, Protocol, Visibility};
use crate::source::Span;
use crate::syntax::literal::Literal;
use crate::syntax::tree::{self, Name};

/// A protocol as a reference to it needs it.
pub(super) struct Resolved {
    /// Its public parameters come first.
    pub(super) protocol: Protocol,
    /// The adornment of each public parameter.
    pub(super) interface: Vec<Option<tree::Adornment>>,
    /// Where each parameter got its type.
    pub(super) typed_at: Vec<Option<Span>>,
    pub(super) defaults: HashMap<usize, Arc<Literal>>,
    pub(super) depth: usize,
    pub(super) is_whole: bool,
}

/// What the source says of a parameter, beyond what the model keeps.
#[derive(Clone, Copy, Default)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub(super) struct Usage {
    pub(super) is_declared: bool,
    /// Marked `key` in its declaration.
    pub(super) is_key: bool,
    /// Named by one of the protocol's own messages.
    pub(super) is_mentioned: bool,
    pub(super) is_passed: bool,
    /// The first `out` mention, or the argument that leads to it.
    pub(super) bound_at: Option<Span>,
    /// Whether a message that may bind it was too faulty to tell.
    pub(super) may_be_bound: bool,
    pub(super) typed_at: Option<Span>,
    /// A role that one agent plays, whose name it has as a tag.
    pub(super) tagged_role: Option<usize>,
}

pub(super) struct Scope<'a, 'u> {
    unit: &'a Unit<'a>,
    bytes_left: &'a mut Option<usize>,
    pub(super) syntax: &'a tree::Protocol,
    pub(super) types: &'a mut Types<'u>,
    pub(super) report: &'a mut Report,
    pub(super) protocol: Protocol,
    pub(super) interface: Vec<Option<tree::Adornment>>,
    pub(super) roles: HashMap<&'a str, usize>,
    pub(super) parameters: HashMap<&'a str, usize>,
    /// Parallel to the protocol's parameters.
    pub(super) usages: Vec<Usage>,
    /// By parameter.
    pub(super) defaults: HashMap<usize, Arc<Literal>>,
    /// Parallel to the protocol's roles.
    pub(super) used_roles: Vec<bool>,
    /// Parallel to the protocol's messages, until those are given their parties.
    pub(super) routes: Vec<Route>,
    /// The commitments of its references, until those are added to the protocol.
    pub(super) inherited: Vec<Inherited>,
    pub(super) message_counts: HashMap<&'a str, usize>,
    pub(super) reference_counts: HashMap<&'a str, usize>,
    pub(super) depth: usize,
    /// Whether every message and reference could be read. If not, nothing is called missing.
    pub(super) is_whole: bool,
    pub(super) is_too_large: bool,
}

impl<'a, 'u> Scope<'a, 'u> {
    pub(super) fn new(
        unit: &'a Unit<'a>,
        syntax: &'a tree::Protocol,
        types: &'a mut Types<'u>,
        bytes_left: &'a mut Option<usize>,
        report: &'a mut Report,
    ) -> Self {
        let mut scope = Self {
            unit,
            is_too_large: bytes_left.is_none(),
            bytes_left,
            syntax,
            types,
            report,
            protocol: Protocol {
                name: syntax.name.text.clone(),
                docs: Vec::new(),
                span: syntax.name.span,
                roles: Vec::new(),
                parameters: Vec::new(),
                messages: Vec::new(),
                types: Vec::new(),
                references: Vec::new(),
                requirements: Vec::new(),
                commitments: Vec::new(),
            },
            interface: Vec::new(),
            roles: HashMap::default(),
            parameters: HashMap::default(),
            usages: Vec::new(),
            defaults: HashMap::default(),
            used_roles: Vec::new(),
            routes: Vec::new(),
            inherited: Vec::new(),
            message_counts: HashMap::default(),
            reference_counts: HashMap::default(),
            depth: 0,
            is_whole: true,
        };
        if !scope.is_too_large {
            scope.protocol.docs = syntax.docs(&unit.tree.comments, unit.lines);
        }
        scope
    }

    /// `None` if the protocol went past a limit.
    pub(super) fn finish(mut self) -> Option<Resolved> {
        self.gather_types();
        if self.is_too_large {
            return None;
        }
        self.check();
        let has_every_binder = self.usages.iter().all(|usage| !usage.may_be_bound);
        Some(Resolved {
            protocol: self.protocol,
            interface: self.interface,
            typed_at: self.usages.iter().map(|usage| usage.typed_at).collect(),
            defaults: self.defaults,
            depth: self.depth,
            is_whole: self.is_whole && has_every_binder,
        })
    }

    /// Whether every message is there, so that a name which is not found is unknown.
    pub(super) fn has_every_name(&self) -> bool {
        let own = self.protocol.messages.iter().filter(|it| it.via.is_none());
        self.is_whole && !self.is_too_large && own.count() == self.syntax.messages().count()
    }

    pub(super) fn docs(&self, statement: Span, item: Span) -> Vec<String> {
        if self.is_too_large {
            return Vec::new();
        }
        let unit = self.unit;
        (unit.tree.comments).docs(unit.lines, statement, item)
    }

    /// The role of that name; an unknown one is reported.
    pub(super) fn role(&mut self, name: &Name) -> Option<usize> {
        if let Some(&role) = self.roles.get(name.text.as_str()) {
            self.used_roles[role] = true;
            return Some(role);
        }
        let known = || self.protocol.roles.iter().map(|role| role.name.as_str());
        let message = format!("`{name}` is not a role of `{}`", self.protocol.name);
        let mut error = Diagnostic::error(code::UNKNOWN_ROLE, name.span, message);
        let parameters = self.protocol.parameters.iter();
        let members = parameters.filter(|it| it.member_of().is_some());
        if let Some(nearest) = (self.report).nearest(&name.text, members.map(|it| &*it.name)) {
            self.is_whole = false;
            error = error.suggest(format!("did you mean `{nearest}`?"));
        } else if let Some(nearest) = self.report.nearest(&name.text, known()) {
            let role = self.roles[nearest];
            self.used_roles[role] = true;
            error = error
                .related(self.protocol.roles[role].span, "a role with a similar name")
                .suggest(format!("did you mean `{nearest}`?"));
        } else if self.roles.is_empty() {
            // The missing `roles` line is reported once, not at every use.
            return None;
        } else {
            error = error
                .note(format!("its roles are {}", wording::names(known())))
                .suggest(format!("use one of them, or add `{name}` to `roles`"));
        }
        self.report.push(error);
        None
    }

    /// The parameter that is written here, with what this place says of its type.
    pub(super) fn parameter(&mut self, written: &'a tree::Parameter) -> usize {
        let index = self.parameter_named(&written.name);
        self.apply_tags(index, written);
        index
    }

    /// The parameter of that name. An undeclared one becomes private, and is judged at the end.
    pub(super) fn parameter_named(&mut self, name: &'a Name) -> usize {
        let known = self.parameters.get(name.text.as_str()).copied();
        let index = known.unwrap_or_else(|| {
            let parameter = Parameter {
                name: name.text.clone(),
                docs: Vec::new(),
                span: name.span,
                visibility: Visibility::Private,
                shape: None,
                ty: None,
                default: None,
            };
            self.push_parameter(parameter, Usage::default(), name.span)
        });
        self.parameters.insert(&name.text, index);
        index
    }

    /// Adds a parameter for the sake of the text at `cause`, and returns its index.
    pub(super) fn push_parameter(&mut self, new: Parameter, usage: Usage, cause: Span) -> usize {
        let text = text_bytes(&new.name, &new.docs) + new.default.as_ref().map_or(0, String::len);
        self.spend(size_of::<Parameter>() + text, cause);
        self.protocol.parameters.push(new);
        self.usages.push(usage);
        self.limit(self.usages.len(), limits::PARAMETERS, "parameters", cause);
        self.usages.len() - 1
    }

    /// Adds a message for the sake of the text at `cause`.
    pub(super) fn push_message(&mut self, new: Message, route: Route, cause: Span) {
        let recipients = size_of::<usize>() * route.recipients.len();
        let lists = size_of::<Mention>() * new.parameters.len() + recipients;
        let text = text_bytes(&new.name, &new.docs);
        self.spend(size_of::<Message>() + lists + text, cause);
        self.protocol.messages.push(new);
        self.routes.push(route);
        let count = self.protocol.messages.len();
        self.limit(count, limits::MESSAGES, "messages", cause);
    }

    pub(super) fn limit(&mut self, count: usize, limit: usize, things: &str, cause: Span) {
        if count > limit {
            let name = &self.protocol.name;
            let message = format!("`{name}` has more than the limit of {limit} {things}");
            self.refuse(message, cause);
        }
    }

    pub(super) fn spend(&mut self, bytes: usize, cause: Span) {
        *self.bytes_left = self.bytes_left.and_then(|left| left.checked_sub(bytes));
        if self.bytes_left.is_none() {
            let limit = limits::EXPANDED_BYTES >> 20;
            let message = format!("these protocols expand to more than the limit of {limit} MiB");
            self.refuse(message, cause);
        }
    }

    /// Nothing more is resolved after this, as what references the protocol would only repeat it.
    fn refuse(&mut self, message: String, cause: Span) {
        *self.bytes_left = None;
        if !std::mem::replace(&mut self.is_too_large, true) {
            self.report.push(
                Diagnostic::error(code::LIMIT, cause, message)
                    .label("the limit is passed here")
                    .note("each reference counts as a copy of the protocol that it names")
                    .suggest("split it into protocols that are enacted apart"),
            );
        }
    }
}

pub(super) fn text_bytes(name: &str, docs: &[String]) -> usize {
    name.len() + size_of_val(docs) + docs.iter().map(String::len).sum::<usize>()
}

/// `name` for its first use, then `name.2`, `name.3` and so on.
pub(super) fn numbered<'a>(counts: &mut HashMap<&'a str, usize>, name: &'a str) -> String {
    let count = counts.entry(name).or_default();
    *count += 1;
    match *count {
        1 => name.to_owned(),
        count => format!("{name}.{count}"),
    }
}

/// The items whose names are new in the list. Each of the others is reported.
pub(super) fn distinct<'t, T>(
    items: impl IntoIterator<Item = T>,
    name: impl Fn(&T) -> &'t Name,
    list: &str,
    report: &mut Report,
) -> Vec<T> {
    let mut firsts = HashMap::default();
    let is_new = |item: &T| {
        let name = name(item);
        let first = *firsts.entry(name.text.as_str()).or_insert(name.span);
        if first != name.span {
            let message = format!("`{name}` appears twice in {list}");
            report.push(
                Diagnostic::error(code::DUPLICATE_NAME, name.span, message)
                    .related(first, "first here")
                    .suggest("rename or delete one of them"),
            );
        }
        first == name.span
    };
    items.into_iter().filter(is_new).collect()
}
