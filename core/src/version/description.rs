//! A protocol by names and not positions, as stores and invitations hold it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::types::{Declarations, TypeName};
use crate::collections::{InsertAll, SortedMap};
use crate::schema::{self, Protocol};
use crate::types::{Shape, Type};
use crate::value::Value;

/// Marks the description of a protocol whose stored forms follow the rules of telling, which the
/// first release lacked. It stands among the `required` names, where no parameter can be spelled
/// so, because that release ignores a new field. This way each release sees the other's
/// description as another version of the protocol: it works the forms out again, and it does not
/// start beside the other's replicas.
const RULES: &str = "(rules 2)";

/// What the first release lacked is left out when it is empty, so that release can read the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub(super) roles: BTreeSet<String>,
    /// What each parameter travels as.
    pub(super) types: SortedMap<String, Type>,
    /// The public `out`s, and perhaps [`RULES`].
    required: BTreeSet<String>,
    pub(super) messages: Vec<Message>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    many: BTreeSet<String>,
    /// The types of the parameters that have no built-in one.
    #[serde(default, skip_serializing_if = "SortedMap::is_empty")]
    shapes: SortedMap<String, TypeName>,
    #[serde(default, skip_serializing_if = "Declarations::is_empty")]
    pub(super) declarations: Declarations,
    /// As JSON, in which equal values have equal text.
    #[serde(default, skip_serializing_if = "SortedMap::is_empty")]
    pub(super) defaults: SortedMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Message {
    pub(super) name: String,
    pub(super) sender: String,
    pub(super) recipients: Vec<String>,
    pub(super) ins: Vec<String>,
    pub(super) outs: Vec<String>,
    pub(super) nils: Vec<String>,
    pub(super) keys: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) from: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) to: Vec<String>,
}

impl Message {
    pub(super) fn involves(&self, role: &str) -> bool {
        self.sender == role || self.recipients.iter().any(|recipient| recipient == role)
    }

    pub(super) fn carried(&self) -> impl Iterator<Item = &String> {
        self.ins.iter().chain(&self.outs)
    }
}

/// Whether a parameter can have several values in one enactment, or be carried into another.
/// If not, the rules of every release give the same forms.
fn has_several_values(protocol: &Protocol) -> bool {
    let set = |parameters: &[usize]| parameters.iter().copied().collect::<BTreeSet<_>>();
    let keys = set(protocol.messages.first().map_or(&[], |first| &first.keys));
    protocol.messages.iter().any(|message| {
        set(&message.keys) != keys
            || !(message.ins.is_empty() || keys.is_subset(&set(&message.ins)))
    })
}

fn canonical_text(value: &Value) -> String {
    let mut json = value.canonical();
    json.sort_all_objects();
    json.to_string()
}

impl Description {
    pub fn of(protocol: &Protocol) -> Self {
        let name = |&parameter: &usize| protocol.parameters[parameter].name.clone();
        let names = |parameters: &[usize]| parameters.iter().map(name).collect();
        let role = |&role: &usize| protocol.roles[role].clone();
        let messages = protocol.messages.iter().map(|message| Message {
            name: message.name.clone(),
            sender: role(&message.sender),
            recipients: message.recipients.iter().map(role).collect(),
            ins: names(&message.ins),
            outs: names(&message.outs),
            nils: names(&message.nils),
            keys: names(&message.keys),
            from: message.from.as_ref().map(name),
            to: names(&message.to),
        });
        let mut it = Self {
            roles: protocol.roles.iter().cloned().insert_all(),
            many: protocol.many.iter().map(role).insert_all(),
            messages: messages.collect(),
            ..Self::default()
        };
        (it.required).extend(has_several_values(protocol).then(|| RULES.to_owned()));
        for parameter in &protocol.parameters {
            let name = || parameter.name.clone();
            it.types.insert(name(), parameter.ty);
            it.required.extend(parameter.required.then(name));
            if let Some(default) = parameter.default_value() {
                it.defaults.insert(name(), canonical_text(default));
            }
            if !matches!(parameter.shape, Shape::Plain(_)) {
                let shape = it.declarations.add(&parameter.shape, &protocol.roles);
                it.shapes.insert(name(), shape);
            }
        }
        it
    }

    /// The protocol again, unless the description refers to something that it lacks.
    pub fn tables(&self, name: &str) -> Option<Protocol> {
        let roles: Vec<_> = self.roles.iter().cloned().collect();
        let names: Vec<_> = self.types.keys().cloned().collect();
        let find = |wanted: &[String], among: &[String]| -> Option<Vec<usize>> {
            (wanted.iter().map(|it| among.binary_search(it).ok())).collect()
        };
        let messages = self.messages.iter().map(|message| {
            Some(schema::Message {
                name: message.name.clone(),
                sender: roles.binary_search(&message.sender).ok()?,
                recipients: find(&message.recipients, &roles)?,
                from: find(message.from.as_slice(), &names)?.pop(),
                to: find(&message.to, &names)?,
                ins: find(&message.ins, &names)?,
                outs: find(&message.outs, &names)?,
                nils: find(&message.nils, &names)?,
                keys: find(&message.keys, &names)?,
            })
        });
        let mut made = SortedMap::new();
        let parameters = self.types.iter().map(|&(ref name, ty)| {
            let shape = match self.shapes.get(name) {
                Some(shape) => self.declarations.shape(shape, &roles, &mut made)?,
                None => ty.into(),
            };
            let mut parameter = schema::Parameter::new(name, shape, self.required.contains(name));
            parameter.default = self.defaults.get(name).cloned();
            Some(parameter)
        });
        Some(Protocol {
            name: name.to_owned(),
            comments: crate::comments::Comments::default(),
            many: find(&Vec::from_iter(self.many.clone()), &roles)?,
            parameters: parameters.collect::<Option<_>>()?,
            messages: messages.collect::<Option<_>>()?,
            commitments: Vec::new(),
            roles,
        })
    }

    pub(super) fn message(&self, name: &str) -> Option<&Message> {
        self.messages.iter().find(|it| it.name == name)
    }

    pub fn roles(&self) -> &BTreeSet<String> {
        &self.roles
    }

    pub fn has_message(&self, name: &str) -> bool {
        self.message(name).is_some()
    }

    /// Whether a role sends or receives the message of this name.
    pub fn involves(&self, message: &str, role: &str) -> bool {
        self.message(message).is_some_and(|it| it.involves(role))
    }

    /// The parameters that completion needs.
    pub(super) fn required(&self) -> BTreeSet<String> {
        let all = self.required.iter().filter(|it| *it != RULES);
        all.cloned().insert_all()
    }

    pub(super) fn type_of(&self, parameter: &str) -> TypeName {
        let plain = || TypeName::Plain(self.types.get(parameter).copied().unwrap_or(Type::Json));
        self.shapes.get(parameter).cloned().unwrap_or_else(plain)
    }
}
