//! What the skeleton of one role does, before it is put in a language.

use super::model::{ClientModule, FieldType, Group, Handler, Interface, Members, Variant};
use crate::generate::plan::Plan;
use crate::generate::{chosen, chosen_member, out_keys};
use crate::model::Type;

pub(super) struct Outline<'a> {
    pub(super) interface: &'a Interface<'a>,
    /// The identifier of the role's class.
    pub(super) role: &'a str,
    pub(super) implementor: String,
    pub(super) summary: String,
    pub(super) methods: Vec<Method<'a>>,
}

pub(super) struct Method<'a> {
    pub(super) handler: Handler<'a>,
    /// What a `when` handler sends.
    pub(super) sending: Option<Sending<'a>>,
}

pub(super) struct Sending<'a> {
    pub(super) call: Call,
    pub(super) fields: Vec<(&'a str, Value<'a>)>,
    /// The name under which the handler notes that it has run, if it must run only once.
    pub(super) counted_as: Option<&'a str>,
    /// Why it is commented out.
    pub(super) disabled: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Call {
    Send,
    Open,
    OpenToAll,
}

pub(super) enum Value<'a> {
    /// The member that a message goes to, among all.
    Member,
    /// For this field, a member of the role with this class.
    SomeMember(&'a str, &'a str),
    /// A new key.
    Fresh(Type),
    Text(String),
    /// Some value of a type that is not text.
    Any(Type),
    EmptyList,
    Variant(&'a str, &'a Variant<'a>),
    Record(&'a str, Vec<(&'a str, Value<'a>)>),
}

pub(super) const REACT: &str = "TODO: react to it, or remove this handler.";
pub(super) const ONCE: &str =
    "TODO: replace this placeholder. Some messages could be sent many times; each is sent once.";

impl<'a> Outline<'a> {
    pub(super) fn new(module: &'a ClientModule<'a>, protocol: usize, role: usize) -> Self {
        let interface = &module.protocols[protocol];
        let plan = Plan::of(interface.protocol);
        let sending = |id: usize| {
            let message = &interface.protocol.messages[id];
            let to_all = chosen_member(message);
            let fields = chosen(message).into_iter().map(|parameter| {
                let field = &interface.fields[parameter];
                let many_role = interface.protocol.parameters[parameter].member_of();
                let value = match (plan.fresh_key(parameter), many_role) {
                    _ if to_all == Some(parameter) => Value::Member,
                    (Some(ty), _) => Value::Fresh(ty),
                    (_, Some(role)) => Value::SomeMember(&field.name, &interface.roles[role]),
                    _ => placeholder(module, &field.ty, field.spelling),
                };
                (field.name.as_str(), value)
            });
            Sending {
                call: match to_all {
                    Some(_) => Call::OpenToAll,
                    None if out_keys(message).next().is_some() => Call::Open,
                    None => Call::Send,
                },
                fields: fields.collect(),
                counted_as: plan.is_counted(id).then_some(&message.name),
                disabled: plan.rival(id).map(|rival| {
                    format!("TODO: `{rival}` begins the enactment for now. This is another way to begin one:")
                }),
            }
        };
        let methods = interface.handlers(role).into_iter().map(|handler| Method {
            handler,
            sending: (handler.takes == Group::Form).then(|| sending(handler.message)),
        });
        Self {
            interface,
            role: &interface.roles[role],
            implementor: module.implementor(protocol, role),
            summary: format!(
                "Plays `{}`. Give it whatever its handlers need.",
                interface.protocol.roles[role].name
            ),
            methods: methods.collect(),
        }
    }

    /// Whether some handler notes that it has run.
    pub(super) fn counts(&self) -> bool {
        let mut sendings = self.methods.iter().filter_map(|it| it.sending.as_ref());
        sendings.any(|it| it.counted_as.is_some())
    }
}

impl<'a> Sending<'a> {
    /// Each field for which a member must be found first, with the class of its role.
    pub(super) fn choices(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.fields.iter().filter_map(|(_, value)| match *value {
            Value::SomeMember(field, role) => Some((field, role)),
            _ => None,
        })
    }
}

impl Value<'_> {
    /// What is said beside a parameter that has this value.
    pub(super) fn remark(&self) -> Option<&'static str> {
        match self {
            Self::Member => Some("Each present one. `open` sends to one of your choice."),
            Self::Fresh(_) => None,
            _ => Some("TODO: replace this placeholder"),
        }
    }
}

fn placeholder<'a>(module: &'a ClientModule<'a>, ty: &FieldType, spelling: &str) -> Value<'a> {
    match *ty {
        FieldType::Plain(Type::String | Type::Json) => Value::Text(format!("some {spelling}")),
        FieldType::Plain(Type::Uuid) => Value::Fresh(Type::Uuid),
        FieldType::Plain(ty) => Value::Any(ty),
        FieldType::List(_) => Value::EmptyList,
        FieldType::Defined(position) => {
            let definition = &module.types[position];
            match &definition.members {
                Members::Variants(variants) => Value::Variant(&definition.name, &variants[0]),
                Members::Fields(fields) => {
                    let needed = fields.iter().filter(|it| !it.optional);
                    let values = needed
                        .map(|it| (it.name.as_str(), placeholder(module, &it.ty, it.spelling)));
                    Value::Record(&definition.name, values.collect())
                }
            }
        }
    }
}
