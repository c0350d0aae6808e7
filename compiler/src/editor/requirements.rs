//! What the names in requirements stand for, and what may be typed in one.

use std::collections::{HashMap, HashSet};

use super::{Index, Occurrence, Offer, Sort, Symbol};
use crate::model::{Operator, Protocol};
use crate::syntax::commitment::tree as commitment;
use crate::syntax::query::tree::Event;
use crate::syntax::token::{Kind, Token};
use crate::syntax::tree::{self, Name};

/// Finds the symbols in the requirements and commitments of one source.
pub(super) struct Finder<'a> {
    /// The position of each of the source's protocols.
    positions: HashMap<&'a str, usize>,
    /// The names of each one's own messages.
    messages: Vec<HashSet<&'a str>>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(protocols: &'a [tree::Protocol]) -> Self {
        let names = |it: &'a tree::Protocol| it.messages().map(|it| &*it.name.text).collect();
        let positions = protocols.iter().enumerate().rev();
        Self {
            positions: positions.map(|(at, it)| (&*it.name.text, at)).collect(),
            messages: protocols.iter().map(names).collect(),
        }
    }

    /// A name that is both a message's and a parameter's counts as the message's.
    pub(super) fn occurrences(&self, owner: usize, event: &Event) -> Vec<Occurrence> {
        let role = event.role.iter();
        let mut all: Vec<_> = role
            .map(|it| Occurrence::new(Sort::Role, it, owner))
            .collect();
        let references = event.references.iter();
        all.extend(references.map(|it| Occurrence::new(Sort::Protocol, &it.name, owner)));
        let home = match event.references.last() {
            Some(reference) => self.positions.get(&*reference.name.text).copied(),
            None => Some(owner),
        };
        if let Some(home) = home {
            let Name { text, .. } = &event.name.name;
            let is_message = self.messages[home].contains(text.as_str());
            let sort = if is_message {
                Sort::Message
            } else {
                Sort::Parameter
            };
            all.push(Occurrence {
                number: event.name.number,
                ..Occurrence::new(sort, &event.name.name, home)
            });
        }
        for occurrence in &mut all {
            occurrence.is_in_requirement = true;
        }
        all
    }

    pub(super) fn in_commitment(&self, owner: usize, event: &commitment::Event) -> Vec<Occurrence> {
        let mut all = self.occurrences(owner, &event.path);
        for occurrence in &mut all {
            occurrence.is_in_requirement = false;
            if event.state.is_some() && occurrence.symbol.sort != Sort::Protocol {
                occurrence.symbol.sort = Sort::Commitment;
            }
        }
        all
    }
}

impl Index {
    /// Whether a requirement has this name, and a message and a parameter would both answer to it.
    pub(super) fn is_shared_in_requirement(&self, symbol: &Symbol) -> bool {
        let sort = match symbol.sort {
            Sort::Message => Sort::Parameter,
            Sort::Parameter => Sort::Message,
            _ => return false,
        };
        let other = Symbol {
            sort,
            ..symbol.clone()
        };
        self.uses(&other).any(|it| !it.is_in_requirement)
            && (self.uses(symbol).chain(self.uses(&other))).any(|it| it.is_in_requirement)
    }
}

/// Whether a name must follow the tokens after a quantifier.
pub(super) fn needs_name(query: &[Token]) -> bool {
    (query.iter()).fold(true, |is_open, token| token.leaves_query_open(is_open))
}

/// What may follow the tokens after a quantifier.
pub(super) fn choices<'a>(
    protocol: Option<&'a Protocol>,
    query: &[Token],
) -> Vec<(Offer, &'a str)> {
    if !needs_name(query) {
        return (Operator::ALL.map(|it| (Offer::Keyword, it.keyword()))).to_vec();
    }
    let Some(protocol) = protocol else {
        return Vec::new();
    };
    let messages = protocol
        .messages
        .iter()
        .map(|it| (Sort::Message, &*it.name));
    let parameters = protocol
        .parameters
        .iter()
        .map(|it| (Sort::Parameter, &*it.name));
    let names = messages
        .chain(parameters)
        .map(|(sort, name)| (Offer::Name(sort), name));
    match query {
        [.., reference, slash] if slash.is_slash() => {
            let prefix = format!("{}/", reference.text);
            (names.filter_map(|(offer, name)| Some((offer, name.split_once(&prefix)?.1)))).collect()
        }
        [.., colon] if colon.kind == Kind::Colon => names.collect(),
        _ => {
            let roles = protocol
                .roles
                .iter()
                .map(|it| (Offer::Name(Sort::Role), &*it.name));
            names.chain(roles).chain([(Offer::Keyword, "no")]).collect()
        }
    }
}
