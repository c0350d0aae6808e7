//! What each name in a source stands for.

use std::collections::{HashMap, HashSet};

use super::Index;
use super::requirements::Finder;
use crate::source::Span;
use crate::syntax::tree::{Adornment, Name, Parameter, Protocol, Reference, Statement, Tag};
use crate::type_names;

/// Each sort of thing has names of its own, so a role and a parameter may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Protocol,
    Role,
    Parameter,
    Message,
    Commitment,
    /// A record or an enum.
    Type,
    Field,
    Variant,
}

/// The messages of a protocol that share a name are one symbol.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symbol {
    pub sort: Sort,
    pub name: String,
    /// The position in the source of the protocol that it belongs to; `None` for a protocol or a type.
    pub(super) owner: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Occurrence {
    pub symbol: Symbol,
    pub span: Span,
    pub is_declaration: bool,
    /// Whether a message or a reference has it as `out`.
    pub binds: bool,
    pub(super) is_in_requirement: bool,
    /// The `2` of `offer.2`, which is no part of the span.
    pub(super) number: Option<usize>,
}

impl Occurrence {
    /// A plain use, in the source's protocol at the position `owner`.
    pub(super) fn new(sort: Sort, name: &Name, owner: usize) -> Self {
        Self {
            symbol: Symbol {
                sort,
                name: name.text.clone(),
                owner: (!sort.is_shared()).then_some(owner),
            },
            span: name.span,
            is_declaration: false,
            binds: false,
            is_in_requirement: false,
            number: None,
        }
    }
}

impl Sort {
    /// Whether other files can name such a thing.
    #[must_use]
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Protocol | Self::Type)
    }

    #[must_use]
    pub fn noun(self) -> &'static str {
        match self {
            Self::Protocol => "protocol",
            Self::Role => "role",
            Self::Parameter => "parameter",
            Self::Message => "message",
            Self::Commitment => "commitment",
            Self::Type => "type",
            Self::Field => "field",
            Self::Variant => "variant",
        }
    }
}

pub(super) fn gather(index: &Index) -> Vec<Occurrence> {
    let mut role_counts = HashMap::new();
    for callee in index.callees() {
        let name = callee.name.text.as_str();
        role_counts
            .entry(name)
            .or_insert_with(|| callee.roles().count());
    }
    let (mut all, finder) = (Vec::new(), Finder::new(index.own()));
    for (owner, protocol) in index.own().iter().enumerate() {
        Gatherer {
            owner,
            finder: &finder,
            roles: protocol
                .roles()
                .map(|it| (&*it.name.text, it.many))
                .collect(),
            members: if protocol.many_roles().next().is_some() {
                protocol.parameters().map(|it| &*it.name.text).collect()
            } else {
                HashSet::new()
            },
            all: &mut all,
        }
        .protocol(protocol, &role_counts);
    }
    for declared in &index.trees[0].types {
        all.push_mut(Occurrence::new(Sort::Type, &declared.name, 0))
            .is_declaration = true;
        all.extend(declared.tags().filter_map(as_type));
    }
    all.sort_by_key(|it| it.span.start);
    all
}

/// Any tag but a built-in type counts, whether or not some file declares it.
fn as_type(tag: &Tag) -> Option<Occurrence> {
    let is_built_in = type_names::find(&tag.name.text).is_some();
    (!is_built_in).then(|| Occurrence::new(Sort::Type, &tag.name, 0))
}

struct Gatherer<'a> {
    owner: usize,
    finder: &'a Finder<'a>,
    /// Whether each is a `many` role.
    roles: HashMap<&'a str, bool>,
    /// The parameters, if there is a `many` role whose members they may name.
    members: HashSet<&'a str>,
    all: &'a mut Vec<Occurrence>,
}

impl Gatherer<'_> {
    fn add(&mut self, sort: Sort, name: &Name) -> &mut Occurrence {
        self.all.push_mut(Occurrence::new(sort, name, self.owner))
    }

    fn declare(&mut self, sort: Sort, name: &Name) {
        self.add(sort, name).is_declaration = true;
    }

    fn mention(&mut self, parameter: &Parameter) {
        self.add(Sort::Parameter, &parameter.name).binds =
            parameter.adornment == Some(Adornment::Out);
        self.tags(parameter);
    }

    fn tags(&mut self, parameter: &Parameter) {
        for tag in &parameter.tags {
            if self.roles.get(&*tag.name.text) == Some(&true) {
                self.add(Sort::Role, &tag.name);
            } else {
                self.all.extend(as_type(tag));
            }
        }
    }

    /// A name where a role may stand. A `many` role gives way to a parameter that is `carried`.
    fn party(&mut self, name: &Name, carried: &[Parameter]) {
        let is_parameter = match self.roles.get(&*name.text) {
            Some(&many) => many && carried.iter().any(|it| it.name.text == name.text),
            None => self.members.contains(&*name.text),
        };
        self.add(
            if is_parameter {
                Sort::Parameter
            } else {
                Sort::Role
            },
            name,
        );
    }

    fn protocol(&mut self, protocol: &Protocol, role_counts: &HashMap<&str, usize>) {
        self.declare(Sort::Protocol, &protocol.name);
        for statement in &protocol.statements {
            match statement {
                Statement::Roles(list) => {
                    for role in &list.items {
                        self.declare(Sort::Role, &role.name);
                    }
                }
                Statement::Parameters(list) | Statement::Private(list) => {
                    for parameter in &list.items {
                        self.declare(Sort::Parameter, &parameter.name);
                        self.tags(parameter);
                    }
                }
                Statement::Message(message) => {
                    for name in [&message.sender].into_iter().chain(&message.recipients) {
                        self.party(name, &message.parameters);
                    }
                    self.declare(Sort::Message, &message.name);
                    message.parameters.iter().for_each(|it| self.mention(it));
                }
                Statement::Reference(reference) => {
                    let taken = role_counts.get(reference.protocol.text.as_str());
                    self.reference(reference, taken.copied());
                }
                Statement::Requirement(requirement) => {
                    for event in requirement.query.events() {
                        self.all.extend(self.finder.occurrences(self.owner, event));
                    }
                }
                Statement::Commitment(commitment) => {
                    self.declare(Sort::Commitment, &commitment.name);
                    self.party(&commitment.debtor, &[]);
                    self.party(&commitment.creditor, &[]);
                    for event in commitment.events() {
                        self.all
                            .extend(self.finder.in_commitment(self.owner, event));
                    }
                }
                Statement::BrokenDeclaration | Statement::BrokenStep => {}
            }
        }
    }

    /// The referenced protocol takes `taken` roles, if it is known.
    fn reference(&mut self, reference: &Reference, taken: Option<usize>) {
        self.add(Sort::Protocol, &reference.protocol);
        let count = reference.bar.or(taken);
        for (at, argument) in reference.arguments.iter().enumerate() {
            let name = &argument.name;
            let is_role = count.map_or_else(|| self.roles.contains_key(&*name.text), |it| at < it);
            if is_role && argument.span == name.span {
                self.party(name, &[]);
            } else {
                self.mention(argument);
            }
        }
    }
}
