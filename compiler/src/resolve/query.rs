//! What the names in a requirement or a query stand for.

use std::sync::Arc;

use foldhash::HashMap;

use super::scope::Scope;
use crate::diagnostic::{Diagnostic, Report, code, wording};
use crate::limits;
use crate::model::{Operator, Protocol, Query, Requirement};
use crate::syntax::query::tree::{self, Event};
use crate::syntax::tree::Name;

impl Scope<'_, '_> {
    /// A reference brings in messages, but no requirements: those are claims about its own runs.
    pub(super) fn add_requirements(&mut self) {
        let syntax = self.syntax;
        if let Some(extra) = syntax.requirements().nth(limits::REQUIREMENTS) {
            return self.limit(usize::MAX, limits::REQUIREMENTS, "requirements", extra.span);
        }
        if !self.has_every_name() || syntax.requirements().next().is_none() {
            return;
        }
        let names = Names::new(&self.protocol);
        let resolved = syntax.requirements().filter_map(|written| {
            Some(Requirement {
                quantifier: written.quantifier,
                query: names.resolve(&written.query, self.report)?,
                text: written.text(),
                span: written.span,
            })
        });
        self.protocol.requirements = resolved.collect();
    }
}

/// `offer` stands for all the messages that share the name, and `offer.1` for the first.
pub(super) fn messages_by_name(protocol: &Protocol) -> HashMap<String, Vec<usize>> {
    let mut named: HashMap<_, Vec<_>> = HashMap::default();
    for (index, message) in protocol.messages.iter().enumerate() {
        let name = &message.name;
        let (shared, single) = match name.rsplit_once('.') {
            Some((shared, number)) if !number.contains('/') => (shared, name.clone()),
            _ => (name.as_str(), format!("{name}.1")),
        };
        named.entry(shared.to_owned()).or_default().push(index);
        named.insert(single, vec![index]);
    }
    named
}

/// All that a query about one protocol may name.
pub(crate) struct Names<'a> {
    protocol: &'a Protocol,
    /// The messages that have the name or carry it, in order.
    messages: HashMap<String, Arc<[usize]>>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(protocol: &'a Protocol) -> Self {
        let mut carriers = vec![Vec::new(); protocol.parameters.len()];
        let mut named = messages_by_name(protocol);
        for (index, message) in protocol.messages.iter().enumerate() {
            for mention in message.carried() {
                carriers[mention.parameter].push(index);
            }
        }
        for (parameter, carriers) in protocol.parameters.iter().zip(carriers) {
            let messages = named.entry(parameter.name.clone()).or_default();
            messages.extend(carriers);
            messages.sort_unstable();
            messages.dedup();
        }
        let messages = named.into_iter().map(|(name, all)| (name, all.into()));
        Self {
            protocol,
            messages: messages.collect(),
        }
    }

    /// `None` if it has errors, all of which are reported.
    pub(crate) fn resolve(&self, query: &tree::Query, report: &mut Report) -> Option<Query> {
        self.query(query, false, report)
    }

    fn query(&self, query: &tree::Query, is_timed: bool, report: &mut Report) -> Option<Query> {
        match query {
            tree::Query::Event(event) => {
                let role = event.role.as_ref().map(|it| self.role(it, report));
                let messages = self.messages(event, report)?;
                let role = role.map_or(Some(None), |known| known.map(Some))?;
                Some(Query::Seen { role, messages })
            }
            tree::Query::No(word, absent) => {
                let absent = self.query(absent, false, report);
                if is_timed {
                    let message =
                        "what does not happen has no time, so it cannot be inside `before`";
                    report.push(
                        Diagnostic::error(code::NO_INSIDE_BEFORE, *word, message)
                            .suggest("to rule an order out, write `no (a before b)`"),
                    );
                    return None;
                }
                Some(Query::No(Box::new(absent?)))
            }
            tree::Query::Joined(operator, queries) => {
                let is_timed = is_timed || *operator == Operator::Before;
                let each = queries.iter().map(|it| self.query(it, is_timed, report));
                let each: Vec<_> = each.collect();
                Some(Query::Joined(
                    *operator,
                    each.into_iter().collect::<Option<_>>()?,
                ))
            }
        }
    }

    fn role(&self, name: &Name, report: &mut Report) -> Option<usize> {
        let roles = || self.protocol.roles.iter().map(|it| it.name.as_str());
        let found = roles().position(|it| it == name.text);
        if found.is_none() {
            let message = format!("`{name}` is not a role of `{}`", self.protocol.name);
            let suggestion = match report.nearest(&name.text, roles()) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => format!("its roles are {}", wording::names(roles())),
            };
            report.push(
                Diagnostic::error(code::UNKNOWN_ROLE, name.span, message).suggest(suggestion),
            );
        }
        found
    }

    fn messages(&self, event: &Event, report: &mut Report) -> Option<Arc<[usize]>> {
        let name = event.path();
        let found = self.messages.get(&name).cloned();
        if found.is_none() {
            let protocol = &self.protocol.name;
            let message = format!("`{protocol}` has no message or parameter `{name}`");
            let mut error = Diagnostic::error(code::UNKNOWN_NAME, event.path_span(), message);
            if report.has_room() {
                error = error.suggest(self.advice(&name));
            }
            report.push(error);
        }
        found
    }

    fn advice(&self, unknown: &str) -> String {
        let protocol = self.protocol;
        let messages = || protocol.messages.iter().map(|it| it.name.as_str());
        let all = || messages().chain(protocol.parameters.iter().map(|it| it.name.as_str()));
        let last_step = |name: &str| name.rsplit('/').next().unwrap_or(name).to_owned();
        let referenced = || all().find(|it| last_step(it) == last_step(unknown));
        let role = protocol.roles.iter().position(|it| it.name == unknown);
        let seen = role.and_then(|role| protocol.messages.iter().find(|it| it.involves(role)));
        if let Some(message) = seen {
            format!(
                "a role goes before a name, as in `{unknown}:{}`",
                message.name
            )
        } else if protocol.references.iter().any(|it| it == unknown) {
            let is_its = |it: &&str| it.split('/').next() == Some(unknown);
            format!(
                "name one of its messages: {}",
                wording::names(messages().filter(is_its))
            )
        } else if let Some(meant) = wording::nearest(unknown, all()).or_else(referenced) {
            format!("did you mean `{meant}`?")
        } else {
            format!("its messages are {}", wording::names(messages()))
        }
    }
}
