//! Which messages an advertisement or a subscription is about.

use std::cell::OnceCell;

use crate::kqml::envelope::OF_DELIVERY;
use crate::kqml::pattern::{Dialect, Match};
use crate::kqml::verb::Verb;
use crate::kqml::{Expr, Message, Query, Refusal};
use crate::transport::Address;

pub(super) enum Interest {
    /// Messages that match a TRIPS pattern.
    Pattern(Expr),
    /// Messages that have this one's performative and match its parameters.
    Template(Message),
    /// A `tell` or `untell` of any answer to this query.
    Answers(Box<Query>),
}

/// A message, and the same as a list, which is made only if a pattern needs it.
pub(super) struct Candidate<'a> {
    message: &'a Message,
    as_list: OnceCell<Expr>,
}

impl<'a> Candidate<'a> {
    pub(super) fn new(message: &'a Message) -> Self {
        let as_list = OnceCell::new();
        Self { message, as_list }
    }
}

impl Interest {
    pub(super) fn of(declaration: &Message, client: &Address) -> Result<Self, Refusal> {
        let (verb, content) = (declaration.verb(), declaration.needed("content")?);
        let inner = match verb {
            Verb::Monitor => declaration.query(),
            _ => declaration.embedded(),
        };
        match inner {
            Ok(query) if verb != Verb::Advertise && query.verb().is_query() => {
                Ok(Self::Answers(Box::new(Query::new(query, client)?)))
            }
            Ok(template) => Ok(Self::Template(template)),
            Err(_) if is_pattern(content) => Ok(Self::Pattern(content.clone())),
            Err(refusal) => Err(refusal),
        }
    }

    /// Whether a subscriber wants the message.
    pub(super) fn wants(&self, candidate: &Candidate<'_>) -> bool {
        let message = candidate.message;
        match self {
            Self::Pattern(pattern) => {
                let as_list = candidate.as_list.get_or_init(|| message.clone().into());
                Match::new(Dialect::Trips).extend(pattern, as_list)
            }
            Self::Template(template) => fits(template, message, |name| {
                name.eq_ignore_ascii_case("reply-with")
                    || message.get(name).is_none() && is_topic(name)
            }),
            Self::Answers(query) => {
                matches!(message.verb(), Verb::Tell | Verb::Untell)
                    && ["language", "ontology"].into_iter().all(|name| {
                        let both = query.message().given(name).zip(message.given(name));
                        both.is_none_or(|(wanted, given)| wanted.key() == given.key())
                    })
                    && message.content().is_some_and(|it| query.matches(it))
            }
        }
    }

    /// Whether an advertiser can take the message. What either side leaves out matches anything.
    pub(super) fn suits(&self, candidate: &Candidate<'_>) -> bool {
        let message = candidate.message;
        match self {
            Self::Template(template) => fits(template, message, |name| {
                message.get(name).is_none()
                    || OF_DELIVERY.iter().any(|it| it.eq_ignore_ascii_case(name))
            }),
            _ => self.wants(candidate),
        }
    }
}

/// Whether it can match a message at all, which a mistaken `(price ?x)` cannot.
fn is_pattern(content: &Expr) -> bool {
    let is_mark = |it: &Expr| it.is("&key") || it.is(".") || it.is("*");
    content.is("*")
        || content
            .as_list()
            .is_some_and(|items| items.iter().any(is_mark))
}

fn is_topic(name: &str) -> bool {
    name.eq_ignore_ascii_case("language") || name.eq_ignore_ascii_case("ontology")
}

fn fits(template: &Message, message: &Message, is_waived: impl Fn(&str) -> bool) -> bool {
    let mut found = Match::new(Dialect::Template);
    (template.is("*") || template.has_verb_of(message))
        && template.parameters().all(|(name, pattern)| {
            is_waived(&name)
                || message.get(&name).is_some_and(|value| {
                    found.extend(pattern, value) || is_topic(&name) && pattern.key() == value.key()
                })
        })
}
