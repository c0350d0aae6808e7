//! What the names in a commitment's clauses stand for.

use enact_core::schema::{Bound, Condition, Event, Moment};
use foldhash::HashMap;

use crate::diagnostic::{Diagnostic, Report, code, wording};
use crate::model::{Message, Protocol, Type};
use crate::resolve::query::messages_by_name;
use crate::syntax::commitment::tree;
use crate::syntax::tree::Protocol as Syntax;
use crate::type_names;

pub(super) struct Names<'a> {
    syntax: &'a Syntax,
    messages: HashMap<String, Vec<usize>>,
    parameters: HashMap<String, usize>,
    /// Those so far. One that is faulty has no position.
    commitments: HashMap<String, Option<usize>>,
}

impl<'a> Names<'a> {
    pub(super) fn new(protocol: &Protocol, syntax: &'a Syntax) -> Self {
        let parameters = protocol.parameters.iter().map(|it| it.name.clone());
        let commitments = protocol.commitments.iter().map(|it| it.table.name.clone());
        Self {
            syntax,
            messages: messages_by_name(protocol),
            parameters: parameters.zip(0..).collect(),
            commitments: commitments.zip((0..).map(Some)).collect(),
        }
    }

    pub(super) fn declare(&mut self, name: &str, position: Option<usize>) {
        self.commitments.insert(name.to_owned(), position);
    }

    /// `None` if it has errors, all of which are reported.
    pub(super) fn condition(
        &self,
        written: &tree::Condition,
        protocol: &Protocol,
        report: &mut Report,
    ) -> Option<Condition> {
        match written {
            tree::Condition::Event(event, bounds) => {
                let event = self.event(event, false, protocol, report);
                let [from, until] = bounds.each_ref().map(|bound| match bound {
                    Some(bound) => self.bound(bound, protocol, report).map(Some),
                    None => Some(None),
                });
                Some(Condition::Event {
                    event: event?,
                    from: from?,
                    until: until?,
                })
            }
            tree::Condition::Joined(connective, parts) => {
                let parts = parts.iter().map(|it| self.condition(it, protocol, report));
                let parts: Vec<_> = parts.collect();
                let parts = parts.into_iter().collect::<Option<_>>()?;
                Some(Condition::Joined(*connective, parts))
            }
        }
    }

    fn bound(
        &self,
        written: &tree::Bound,
        protocol: &Protocol,
        report: &mut Report,
    ) -> Option<Bound> {
        let tree::Bound { event, seconds } = written;
        let bound = |moment| Bound {
            moment,
            seconds: *seconds,
        };
        let name = event.path.path();
        let is_time = |it: usize| protocol.parameters[it].ty == Some(Type::Timestamp);
        let parameter = self.parameters.get(&name).filter(|_| event.state.is_none());
        let error = |message| Diagnostic::error(code::WRONG_BOUND, event.span, message);
        let fault = match (parameter, self.messages.contains_key(&name)) {
            (Some(&it), false) if is_time(it) => return Some(bound(Moment::Parameter(it))),
            (Some(&it), true) if is_time(it) => error(format!(
                "`{name}` is both a message and a `timestamp` parameter"
            ))
            .suggest("rename one of them"),
            (Some(&it), false) => {
                let parameter = &protocol.parameters[it];
                let label = parameter
                    .shape
                    .as_ref()
                    .map_or("it has no type".to_owned(), |it| {
                        format!("its type is `{}`", type_names::spell(it, &protocol.roles))
                    });
                error(format!(
                    "`{name}` is not a `timestamp`, so it cannot bound an interval"
                ))
                .related(parameter.span, label)
                .suggest(format!("declare it `{name}: timestamp`, or name a message"))
            }
            _ => {
                return (self.event(event, true, protocol, report))
                    .map(|it| bound(Moment::Event(it)));
            }
        };
        report.push(fault);
        None
    }

    fn event(
        &self,
        written: &tree::Event,
        is_bound: bool,
        protocol: &Protocol,
        report: &mut Report,
    ) -> Option<Event> {
        let (name, span) = (written.path.path(), written.path.path_span());
        let Some(state) = written.state else {
            let found = self.messages.get(&name);
            if found.is_none() {
                let noun = if is_bound {
                    "message or parameter"
                } else {
                    "message"
                };
                let message = format!("`{}` has no {noun} `{name}`", protocol.name);
                let mut error = Diagnostic::error(code::UNKNOWN_NAME, span, message);
                if report.has_room() {
                    error = error.suggest(self.advice(&name, is_bound, protocol));
                }
                report.push(error);
            }
            return found.cloned().map(Event::Message);
        };
        if let Some(position) = self.commitments.get(&name) {
            return position.map(|it| Event::State(state, it));
        }
        let error = |message| Diagnostic::error(code::UNKNOWN_COMMITMENT, span, message);
        let written = || self.syntax.commitments();
        report.push(match written().find(|it| it.name.text == name) {
            Some(own) if own.span.start < span.start => {
                error(format!("`{name}` cannot depend on its own state"))
                    .suggest("name a message, or a state of a commitment above this one")
            }
            Some(later) => error(format!(
                "`{name}` is declared after the commitment that names it"
            ))
            .related(later.name.span, "declared here")
            .suggest(format!("move `{name}` above this commitment")),
            None => {
                let inherited = protocol.commitments.iter().filter(|it| it.via.is_some());
                let inherited = inherited.map(|it| &*it.table.name);
                let all: Vec<_> = inherited
                    .chain(written().map(|it| &*it.name.text))
                    .collect();
                let meant = report.nearest(&name, all.iter().copied());
                let meant = meant.or_else(|| referenced(&name, all.iter().copied()));
                error(format!("`{}` has no commitment `{name}`", protocol.name)).suggest(
                    match meant {
                        Some(meant) => format!("did you mean `{meant}`?"),
                        None => format!("its commitments are {}", wording::names(all)),
                    },
                )
            }
        });
        None
    }

    fn advice(&self, unknown: &str, is_bound: bool, protocol: &Protocol) -> String {
        let messages = || protocol.messages.iter().map(|it| it.name.as_str());
        let times = protocol.parameters.iter();
        let times = times.filter(|it| is_bound && it.ty == Some(Type::Timestamp));
        let all = || messages().chain(times.clone().map(|it| it.name.as_str()));
        let binder = self.parameters.get(unknown).and_then(|&parameter| {
            let mut messages = protocol.messages.iter();
            messages.find(|it| it.carried().any(|it| it.parameter == parameter))
        });
        if self.commitments.contains_key(unknown) {
            format!("name one of its states, as in `violated {unknown}`")
        } else if let Some(Message { name, .. }) = binder {
            format!("name a message that carries this parameter, such as `{name}`")
        } else if let Some(meant) = wording::nearest(unknown, all()).or(referenced(unknown, all()))
        {
            format!("did you mean `{meant}`?")
        } else if is_bound && unknown.contains(|c: char| c.is_ascii_digit()) {
            "a bound counts from an event or a parameter, as in `Buy + 5 days`".to_owned()
        } else {
            format!("its messages are {}", wording::names(messages()))
        }
    }
}

/// The name that is `unknown` but for the references that lead to it.
fn referenced<'n>(unknown: &str, mut names: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    names.find(|it| it.rsplit('/').next() == unknown.rsplit('/').next())
}
