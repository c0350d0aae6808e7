//! Which messages an advertisement or a subscription is about.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::kqml::envelope::OF_DELIVERY;
use crate::kqml::index::{Found, Probe, Subject, clues, digest};
use crate::kqml::pattern::{Dialect, Match, is_variable};
use crate::kqml::verb::Verb;
use crate::kqml::{Expr, Message, Query, Refusal};
use crate::transport::Address;

const TOPICS: [&str; 2] = ["language", "ontology"];
/// Bounds the memory of one interest in an index.
const MAX_CLUES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Advertisement,
    Subscription,
}

pub(super) enum Interest {
    /// Messages that match a TRIPS pattern.
    Pattern(Expr),
    /// Messages that have this one's performative and match its parameters.
    Template(Message),
    /// A `tell` or `untell` of any answer to this query.
    Answers(Box<Query>),
}

/// What is asked of a message, to find the interests that it may meet.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Question {
    Performative,
    /// Its `:language` or `:ontology`.
    Topic(&'static str),
    /// About the message as a list.
    Whole(Probe),
    /// About the parameter with this name, in lower case.
    Parameter(Arc<str>, Probe),
    /// About the sentence that it tells or untells.
    Sentence(Probe),
}

/// A message that is looking for those who are interested in it.
pub(super) struct Candidate<'a> {
    message: &'a Message,
    /// Made only if a pattern needs it.
    as_list: OnceCell<Expr>,
    sentence: Option<Subject<'a>>,
}

impl<'a> Candidate<'a> {
    pub(super) fn new(message: &'a Message) -> Self {
        let is_told = matches!(message.verb(), Verb::Tell | Verb::Untell);
        let sentence = message.content().filter(|_| is_told);
        Self {
            message,
            as_list: OnceCell::new(),
            sentence: sentence.map(|it| Subject::new(it, Dialect::Facts)),
        }
    }

    fn as_list(&self) -> &Expr {
        self.as_list.get_or_init(|| self.message.clone().into())
    }

    pub(super) fn answer(&self, question: &Question, kind: Kind) -> Found<'_> {
        match question {
            Question::Performative => Found::One(digest_of_performative(self.message)),
            Question::Topic(name) => match self.message.given(name) {
                Some(topic) if !is_variable(topic) => Found::One(digest(topic.key())),
                _ => Found::Anything,
            },
            Question::Whole(probe) => probe.at_its_place(self.as_list(), Dialect::Trips),
            Question::Parameter(name, probe) => match (self.message.get(name), kind) {
                (Some(value), _) => probe.at_its_place(value, Dialect::Template),
                (None, Kind::Advertisement) => Found::Anything,
                (None, Kind::Subscription) => Found::Nothing,
            },
            Question::Sentence(probe) => {
                (self.sentence.as_ref()).map_or(Found::Nothing, |it| it.look(probe))
            }
        }
    }
}

fn digest_of_performative(message: &Message) -> u64 {
    match message.verb() {
        Verb::Other => digest(message.performative_text().to_ascii_lowercase()),
        verb => digest(verb),
    }
}

impl Interest {
    pub(super) fn of(declaration: &Message) -> Result<Self, Refusal> {
        let (verb, content) = (declaration.verb(), declaration.needed("content")?);
        let inner = match verb {
            Verb::Monitor => declaration.query(),
            _ => declaration.embedded(),
        };
        match inner {
            Ok(query) if verb != Verb::Advertise && query.verb().is_query() => {
                // Only a knowledge base asks where a query came from.
                let query = Query::new(query, &Address::local(""))?;
                Ok(Self::Answers(Box::new(query)))
            }
            Ok(template) => Ok(Self::Template(template)),
            Err(_) if is_pattern(content) => Ok(Self::Pattern(content.clone())),
            Err(refusal) => Err(refusal),
        }
    }

    /// Answers that a message gives if it meets this interest.
    pub(super) fn clues(&self, kind: Kind) -> Vec<(Question, u64)> {
        let mut all = Vec::new();
        match self {
            Self::Pattern(pattern) => {
                let clues = clues(pattern, Dialect::Trips).into_iter();
                all.extend(clues.map(|(probe, value)| (Question::Whole(probe), value)));
            }
            Self::Answers(query) => {
                let present = (Probe::Presence(Box::default()), 0);
                let clues = std::iter::once(present).chain(query.clues());
                all.extend(clues.map(|(probe, value)| (Question::Sentence(probe), value)));
                all.extend(topic_clues(query.message()));
            }
            Self::Template(template) => {
                if !template.is("*") {
                    all.push((Question::Performative, digest_of_performative(template)));
                }
                all.extend(topic_clues(template));
                let parameters = template.parameters();
                let wanted = parameters.filter(|(name, _)| !is_topic(name) && !kind.ignores(name));
                let clues = wanted.flat_map(|(name, pattern)| {
                    let name: Arc<str> = name.to_ascii_lowercase().into();
                    let mut clues = clues(pattern, Dialect::Template);
                    if clues.is_empty() {
                        clues.push((Probe::Presence(Box::default()), 0));
                    }
                    let asked = move |probe| Question::Parameter(Arc::clone(&name), probe);
                    clues.into_iter().map(move |it| (asked(it.0), it.1))
                });
                all.extend(clues.take(MAX_CLUES));
            }
        }
        all
    }

    pub(super) fn is_met_by(&self, candidate: &Candidate<'_>, kind: Kind) -> bool {
        let message = candidate.message;
        match self {
            Self::Pattern(pattern) => {
                Match::new(Dialect::Trips).extend(pattern, candidate.as_list())
            }
            // What an advertiser's client leaves out matches anything.
            Self::Template(template) => fits(template, message, |name| {
                let is_optional = kind == Kind::Advertisement || is_topic(name);
                kind.ignores(name) || is_optional && message.get(name).is_none()
            }),
            Self::Answers(query) => {
                candidate.sentence.is_some()
                    && TOPICS.into_iter().all(|name| {
                        let both = query.message().given(name).zip(message.given(name));
                        both.is_none_or(|(wanted, given)| wanted.key() == given.key())
                    })
                    && message.content().is_some_and(|it| query.matches(it))
            }
        }
    }
}

impl Kind {
    pub(super) fn of(declaration: &Message) -> Self {
        match declaration.verb() {
            Verb::Advertise => Self::Advertisement,
            _ => Self::Subscription,
        }
    }

    fn ignores(self, parameter: &str) -> bool {
        let ignored: &[&str] = match self {
            Self::Advertisement => &OF_DELIVERY,
            Self::Subscription => &["reply-with"],
        };
        ignored.iter().any(|it| it.eq_ignore_ascii_case(parameter))
    }
}

fn topic_clues(wanted: &Message) -> impl Iterator<Item = (Question, u64)> {
    TOPICS.into_iter().filter_map(|name| {
        let is_name = |it: &&Expr| it.as_text().is_some() && !is_variable(it) && !it.is("*");
        let topic = wanted.given(name).filter(is_name)?;
        Some((Question::Topic(name), digest(topic.key())))
    })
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
    TOPICS.iter().any(|it| it.eq_ignore_ascii_case(name))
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
