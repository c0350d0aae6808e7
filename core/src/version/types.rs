//! Types by name, and how two versions of one differ.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::collections::{InsertAll, SortedMap};
use crate::types::{Enum, Record, RecordField, Shape, Type};

/// A type as a protocol writes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum TypeName {
    Plain(Type),
    Member(String),
    Declared(String),
    List(Box<Self>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Declaration {
    Enum(BTreeSet<String>),
    /// Each field, with whether it is optional.
    Record(SortedMap<String, (TypeName, bool)>),
}

/// The enums and records of a protocol. They refer to one another by name, since a tree of them
/// can be exponentially larger.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Declarations(SortedMap<String, Declaration>);

/// One way in which the new version of a type differs from the old.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Difference {
    /// It has more values.
    Wider(String),
    Narrower(String),
    /// Only one version has this field, and it is not optional there.
    Required(String),
    Other(String),
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(ty) => f.write_str(&format!("{ty:?}").to_lowercase()),
            Self::Member(name) | Self::Declared(name) => f.write_str(name),
            Self::List(item) => write!(f, "list<{item}>"),
        }
    }
}

impl Declarations {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds what a shape needs, and returns its name.
    pub(super) fn add(&mut self, shape: &Shape, roles: &[String]) -> TypeName {
        let (name, declaration) = match shape {
            Shape::Plain(ty) => return TypeName::Plain(*ty),
            Shape::Member(role) => return TypeName::Member(roles[*role].clone()),
            Shape::List(item) => return TypeName::List(Box::new(self.add(item, roles))),
            Shape::Record(it) if self.0.contains_key(&it.name) => {
                return TypeName::Declared(it.name.clone());
            }
            Shape::Enum(it) => (
                &it.name,
                Declaration::Enum(it.variants.iter().cloned().insert_all()),
            ),
            Shape::Record(it) => {
                let fields = (it.fields.iter())
                    .map(|it| (it.name.clone(), (self.add(&it.shape, roles), it.optional)));
                (&it.name, Declaration::Record(fields.collect()))
            }
        };
        self.0.insert(name.clone(), declaration);
        TypeName::Declared(name.clone())
    }

    /// The shape that a name stands for. `made` has those of the declarations, once they are known.
    pub(super) fn shape<'a>(
        &'a self,
        name: &'a TypeName,
        roles: &[String],
        made: &mut SortedMap<&'a str, Option<Shape>>,
    ) -> Option<Shape> {
        let name = match name {
            TypeName::Plain(ty) => return Some(Shape::Plain(*ty)),
            TypeName::Member(role) => {
                return roles.iter().position(|it| it == role).map(Shape::Member);
            }
            TypeName::List(item) => {
                return Some(Shape::List(Arc::new(self.shape(item, roles, made)?)));
            }
            TypeName::Declared(name) => name,
        };
        if let Some(shape) = made.get(&**name) {
            return shape.clone();
        }
        // So a record that contains itself has no shape.
        made.insert(name, None);
        let shape = match self.0.get(name)? {
            Declaration::Enum(variants) => Shape::Enum(Arc::new(Enum {
                name: name.clone(),
                variants: variants.iter().cloned().collect(),
            })),
            Declaration::Record(fields) => {
                let fields = fields.iter().map(|(name, (ty, optional))| {
                    Some(RecordField {
                        name: name.clone(),
                        shape: self.shape(ty, roles, made)?,
                        optional: *optional,
                    })
                });
                let (name, fields) = (name.clone(), fields.collect::<Option<_>>()?);
                Shape::Record(Arc::new(Record { name, fields }))
            }
        };
        made.insert(name, Some(shape.clone()));
        Some(shape)
    }
}

/// Compares the types of `place` as they travel, so the names of records and enums do not count.
pub(super) fn differences(
    place: &str,
    (old, old_declarations): (&TypeName, &Declarations),
    (new, new_declarations): (&TypeName, &Declarations),
) -> Vec<Difference> {
    let (mut found, mut seen) = (Vec::new(), HashSet::default());
    let mut unread = vec![(place.to_owned(), old, new)];
    while let Some((place, old, new)) = unread.pop() {
        let retyped = || {
            Difference::Other(format!(
                "`{place}` has another type: it was `{old}`, and is now `{new}`"
            ))
        };
        let (old_name, name) = match (old, new) {
            (TypeName::List(old), TypeName::List(new)) => {
                unread.push((format!("{place}[]"), old, new));
                continue;
            }
            (TypeName::Declared(old), TypeName::Declared(new)) if !seen.insert((old, new)) => {
                continue;
            }
            (TypeName::Declared(old), TypeName::Declared(new)) => (old, new),
            _ => {
                found.extend((old != new).then(retyped));
                continue;
            }
        };
        match (
            old_declarations.0.get(old_name),
            new_declarations.0.get(name),
        ) {
            (Some(Declaration::Enum(old)), Some(Declaration::Enum(new))) => {
                let gained = |it| Difference::Wider(format!("`{name}` has the new value `{it}`"));
                let lost = |it| Difference::Narrower(format!("`{name}` has lost the value `{it}`"));
                found.extend(
                    new.difference(old)
                        .map(gained)
                        .chain(old.difference(new).map(lost)),
                );
            }
            (Some(Declaration::Record(old)), Some(Declaration::Record(new))) => {
                for field in old
                    .keys()
                    .chain(new.keys().filter(|it| !old.contains_key(*it)))
                {
                    let (old, new) = (old.get(field), new.get(field));
                    found.extend(of_field(
                        name,
                        field,
                        old.map(|it| it.1),
                        new.map(|it| it.1),
                    ));
                    let both = old.zip(new);
                    unread.extend(
                        both.map(|(old, new)| (format!("{place}.{field}"), &old.0, &new.0)),
                    );
                }
            }
            _ => found.push(retyped()),
        }
    }
    found
}

/// Each version is given by whether the field is optional there, if it has the field.
fn of_field(record: &str, field: &str, old: Option<bool>, new: Option<bool>) -> Option<Difference> {
    let (kind, what): (fn(_) -> _, _) = match (old, new) {
        (None, Some(true)) => (Difference::Wider, "is a new optional field"),
        (Some(false), Some(true)) => (Difference::Wider, "has become optional"),
        (Some(true), None) => (Difference::Narrower, "is gone"),
        (Some(true), Some(false)) => (Difference::Narrower, "is no longer optional"),
        (None, Some(false)) => (Difference::Required, "is a new field without `?`"),
        (Some(false), None) => (Difference::Required, "is gone, and was not optional"),
        _ => return None,
    };
    Some(kind(format!("`{record}.{field}` {what}")))
}
