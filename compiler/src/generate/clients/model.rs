//! The protocols of one module, with an identifier for each name and a type for each field.

use std::collections::HashMap;

use super::language::{Language, Sort};
use super::text::quoted;
use crate::generate::docs::declaration;
use crate::generate::{GenerateError, adorned, chosen, refuse_too_large};
use crate::lower::lower;
use crate::model::{Adornment, Declared, Message, Protocol, Shape, Type};

/// The names of each [`Group`], of the group of commitments, and of what describes the protocol.
const GROUPS: [&str; 5] = ["msg", "form", "out", "commitment", "protocol"];

/// A module of Python or TypeScript.
pub struct ClientModule<'a> {
    pub(super) language: Language,
    /// The records and enums, which the protocols share. Each comes after those that it holds.
    pub(super) types: Vec<Definition<'a>>,
    pub(super) protocols: Vec<Interface<'a>>,
}

/// A record or an enum.
pub(super) struct Definition<'a> {
    pub(super) name: String,
    pub(super) docs: &'a [String],
    pub(super) members: Members<'a>,
}

pub(super) enum Members<'a> {
    Fields(Vec<Field<'a>>),
    Variants(Vec<Variant<'a>>),
}

pub(super) struct Variant<'a> {
    pub(super) name: String,
    pub(super) spelling: &'a str,
    pub(super) docs: &'a [String],
}

/// A parameter, or a field of a record.
pub(super) struct Field<'a> {
    pub(super) name: String,
    pub(super) spelling: &'a str,
    pub(super) docs: &'a [String],
    pub(super) ty: FieldType,
    /// Whether a record may lack it.
    pub(super) optional: bool,
    /// The JSON text of a parameter's default.
    pub(super) default: Option<&'a str>,
}

pub(super) enum FieldType {
    Plain(Type),
    /// A position in the module's `types`.
    Defined(usize),
    List(Box<FieldType>),
}

/// One protocol. Its lists are in the protocol's order.
pub(super) struct Interface<'a> {
    pub(super) protocol: &'a Protocol,
    /// In the order of [`GROUPS`].
    groups: Vec<String>,
    pub(super) roles: Vec<String>,
    pub(super) messages: Vec<String>,
    pub(super) commitments: Vec<String>,
    /// The names of the `on` handlers, and of the `when` handlers.
    methods: [Vec<String>; 2],
    pub(super) fields: Vec<Field<'a>>,
}

/// Each message has a class in each of these.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Group {
    Msg,
    Form,
    Out,
}

/// One method of a role's class.
#[derive(Clone, Copy)]
pub(super) struct Handler<'a> {
    pub(super) name: &'a str,
    pub(super) message: usize,
    /// What it is given: a message if it is an `on` handler, and a form if it is a `when` handler.
    pub(super) takes: Group,
}

impl<'a> ClientModule<'a> {
    /// With several protocols, the names of each one's roles and groups begin with its own.
    ///
    /// # Errors
    ///
    /// If the code for one of them would be too large.
    pub fn new(protocols: &[&'a Protocol], language: Language) -> Result<Self, GenerateError> {
        protocols.iter().copied().try_for_each(refuse_too_large)?;
        let (types, scopes) = definitions(protocols, language);
        let qualified = |protocol: &Protocol, name: &str| match protocols {
            [_] => name.to_owned(),
            _ => format!("{} {name}", protocol.name),
        };
        let groups =
            (protocols.iter()).flat_map(|protocol| GROUPS.map(|it| qualified(protocol, it)));
        let groups = language.identifiers(Sort::Member, groups, &[]);
        let taken: Vec<&str> = groups.iter().map(String::as_str).collect();
        let roles = (protocols.iter()).flat_map(|protocol| {
            protocol
                .roles
                .iter()
                .map(|it| qualified(protocol, &it.name))
        });
        let mut roles = language.identifiers(Sort::Class, roles, &taken).into_iter();

        let each = protocols
            .iter()
            .zip(scopes)
            .zip(groups.chunks(GROUPS.len()));
        let protocols = each.map(|((&protocol, scope), groups)| {
            let messages = || protocol.messages.iter().map(|it| &it.name);
            let methods = |occasion| {
                let names = messages().map(|name| format!("{occasion}_{name}"));
                language.identifiers(Sort::Member, names, &[])
            };
            let commitments = protocol.commitments.iter().map(|it| &it.table.name);
            Interface {
                protocol,
                groups: groups.to_vec(),
                roles: roles.by_ref().take(protocol.roles.len()).collect(),
                messages: language.identifiers(Sort::Class, messages(), &taken),
                commitments: language.identifiers(Sort::Class, commitments, &taken),
                methods: ["on", "when"].map(methods),
                fields: parameters(protocol, &scope, language),
            }
        });
        Ok(Self {
            language,
            types,
            protocols: protocols.collect(),
        })
    }
}

/// The positions in the module of the types that one protocol has, by name.
type Scope<'a> = HashMap<&'a str, usize>;

fn definitions<'a>(
    protocols: &[&'a Protocol],
    language: Language,
) -> (Vec<Definition<'a>>, Vec<Scope<'a>>) {
    let (mut positions, mut found, mut scopes) = (HashMap::new(), Vec::new(), Vec::new());
    for protocol in protocols {
        let mut scope = Scope::new();
        for declared in &protocol.types {
            let position = *positions.entry(declared.span).or_insert(found.len());
            if position == found.len() {
                found.push((&**declared, members(declared, &scope, language)));
            }
            scope.insert(&declared.name, position);
        }
        scopes.push(scope);
    }
    let names = language.identifiers(Sort::Class, found.iter().map(|it| &it.0.name), &[]);
    let definitions =
        (found.into_iter().zip(names)).map(|((declared, members), name)| Definition {
            name,
            docs: &declared.docs,
            members,
        });
    (definitions.collect(), scopes)
}

fn members<'a>(declared: &'a Declared, scope: &Scope<'_>, language: Language) -> Members<'a> {
    match &declared.shape {
        Shape::Record(record) => {
            let names =
                language.identifiers(Sort::Member, record.fields.iter().map(|it| &it.name), &[]);
            let each = record.fields.iter().zip(names).zip(&declared.member_docs);
            let fields = each.map(|((field, name), docs)| Field {
                name,
                spelling: &field.name,
                docs,
                ty: FieldType::of(&field.shape, scope),
                optional: field.optional,
                default: None,
            });
            Members::Fields(fields.collect())
        }
        Shape::Enum(it) => {
            let names = language.identifiers(Sort::Variant, it.variants.iter(), &[]);
            let each = it.variants.iter().zip(names).zip(&declared.member_docs);
            let variants = each.map(|((spelling, name), docs)| Variant {
                name,
                spelling,
                docs,
            });
            Members::Variants(variants.collect())
        }
        _ => Members::Fields(Vec::new()),
    }
}

fn parameters<'a>(protocol: &'a Protocol, scope: &Scope<'_>, language: Language) -> Vec<Field<'a>> {
    let names = language.identifiers(
        Sort::Member,
        protocol.parameters.iter().map(|it| &it.name),
        &[],
    );
    let fields = (protocol.parameters.iter().zip(names)).map(|(parameter, name)| Field {
        name,
        spelling: &parameter.name,
        docs: &parameter.docs,
        ty: FieldType::of(
            parameter.shape.as_ref().unwrap_or(&Type::Json.into()),
            scope,
        ),
        optional: false,
        default: parameter.default.as_deref(),
    });
    fields.collect()
}

impl FieldType {
    fn of(shape: &Shape, scope: &Scope<'_>) -> Self {
        match shape {
            Shape::Plain(_) | Shape::Member(_) => Self::Plain(shape.travels_as()),
            Shape::Enum(it) => Self::Defined(scope[&*it.name]),
            Shape::Record(it) => Self::Defined(scope[&*it.name]),
            Shape::List(item) => Self::List(Box::new(Self::of(item, scope))),
        }
    }
}

impl Field<'_> {
    /// Its comment. Where a sender may leave it out, that is said too.
    pub(super) fn docs_in(&self, group: Group) -> Vec<String> {
        match self.default.filter(|_| group == Group::Out) {
            Some(default) => followed_by(self.docs, format!("If it is left out, it is {default}.")),
            None => self.docs.to_vec(),
        }
    }
}

impl Group {
    pub(super) const ALL: [Self; 3] = [Self::Msg, Self::Form, Self::Out];

    pub(super) fn summary(self) -> &'static str {
        match self {
            Self::Msg => "Each message, with all the parameters that it carries.",
            Self::Form => "The `in` parameters of each message: what is known before it is sent.",
            Self::Out => "The `out` parameters of each message: all that its sender gives.",
        }
    }
}

impl<'a> Interface<'a> {
    pub(super) fn group(&self, group: Group) -> &str {
        &self.groups[group as usize]
    }

    pub(super) fn commitment_group(&self) -> &str {
        &self.groups[Group::ALL.len()]
    }

    /// What describes the protocol to the library. Each printer puts a private mark before it.
    pub(super) fn table(&self) -> &str {
        &self.groups[Group::ALL.len() + 1]
    }

    /// The protocol's name and its fingerprint, as the arguments of a call.
    pub(super) fn identity(&self) -> String {
        let fingerprint = lower(self.protocol).fingerprint();
        format!("{}, {}", quoted(&self.protocol.name), quoted(&fingerprint))
    }

    pub(super) fn commitment_group_docs() -> [String; 1] {
        ["Each commitment, with the keys that tell its instances apart.".to_owned()]
    }

    pub(super) fn commitment_keys(&self, commitment: usize) -> Vec<&Field<'a>> {
        let keys = &self.protocol.commitments[commitment].table.keys;
        keys.iter().map(|&it| &self.fields[it]).collect()
    }

    pub(super) fn commitment_docs(&self, commitment: usize) -> Vec<String> {
        let table = &self.protocol.commitments[commitment].table;
        let [debtor, creditor] =
            [table.debtor, table.creditor].map(|it| &self.protocol.roles[it.role].name);
        followed_by(&table.docs, format!("What `{debtor}` owes `{creditor}`."))
    }

    /// A class with its group, such as `msg.Quote`.
    pub(super) fn path(&self, group: Group, message: usize) -> String {
        format!("{}.{}", self.group(group), self.messages[message])
    }

    pub(super) fn fields_in(&self, group: Group, message: &Message) -> Vec<&Field<'a>> {
        let parameters = match group {
            Group::Msg => message.carried().map(|it| it.parameter).collect(),
            Group::Form => adorned(message, Adornment::In),
            Group::Out => chosen(message),
        };
        parameters.into_iter().map(|it| &self.fields[it]).collect()
    }

    /// A role's handlers, in the order of their messages.
    pub(super) fn handlers(&self, role: usize) -> Vec<Handler<'_>> {
        let mut handlers = Vec::new();
        for (id, message) in self.protocol.messages.iter().enumerate() {
            let handler = |takes: Group| Handler {
                name: &self.methods[takes as usize][id],
                message: id,
                takes,
            };
            handlers.extend((message.sender == role).then(|| handler(Group::Form)));
            handlers.extend(
                message
                    .recipients
                    .contains(&role)
                    .then(|| handler(Group::Msg)),
            );
        }
        handlers
    }

    /// The protocol's own comment, and then what the group holds.
    pub(super) fn group_docs(&self, group: Group) -> Vec<String> {
        let comment = if group == Group::Msg {
            &self.protocol.docs[..]
        } else {
            &[]
        };
        followed_by(comment, group.summary().to_owned())
    }

    pub(super) fn declaration(&self, message: usize) -> String {
        declaration(self.protocol, &self.protocol.messages[message])
    }

    pub(super) fn message_docs(&self, message: usize) -> Vec<String> {
        followed_by(
            &self.protocol.messages[message].docs,
            self.declaration(message),
        )
    }

    pub(super) fn role_docs(&self, role: usize) -> Vec<String> {
        let role = &self.protocol.roles[role];
        let players = if role.many {
            ", which many agents play"
        } else {
            ""
        };
        let own = format!(
            "The role `{}` of `{}`{players}. Extend it with the handlers that you need.",
            role.name, self.protocol.name
        );
        followed_by(&role.docs, own)
    }

    pub(super) fn handler_docs(&self, handler: Handler<'_>) -> Vec<String> {
        let occasion = match handler.takes {
            Group::Msg => "Called for each",
            _ => "Called once for each form that becomes enabled of",
        };
        let own = format!("{occasion} {}.", self.declaration(handler.message));
        followed_by(&self.protocol.messages[handler.message].docs, own)
    }
}

/// The author's comment if there is one, then a paragraph of the generator's own.
fn followed_by(comment: &[String], own: String) -> Vec<String> {
    let gap = (!comment.is_empty()).then(String::new);
    comment.iter().cloned().chain(gap).chain([own]).collect()
}
