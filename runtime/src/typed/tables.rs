//! How generated code hands over its protocol's schema.

use std::sync::{Arc, LazyLock};

use crate::schema::{
    Commitment, Enum, Fits, Message, Parameter, Protocol, Record, RecordField, Shape,
};
use crate::value::Type;

/// A schema that is built at its first use. Its address tells one protocol from another.
pub type LazyTables = LazyLock<Arc<Protocol>>;

/// Stands for a protocol among types.
pub trait Tables: 'static {
    /// What the adapter needs to know of it.
    const TABLES: &'static LazyTables;
}

/// A [`Shape`] as a constant.
#[derive(Debug)]
pub enum ShapeRow {
    /// A built-in type.
    Plain(Type),
    /// The name of a member of this role.
    Member(usize),
    /// The record or enum at this position.
    Declared(usize),
    /// A list of these.
    List(&'static ShapeRow),
}

/// A record or an enum as a constant. It follows those that it holds.
#[derive(Debug)]
pub enum DeclaredRow<'a> {
    /// Its name and its variants.
    Enum(&'a str, &'a [&'a str]),
    /// Its name, and each field's name and type, and whether it is optional.
    Record(&'a str, &'a [(&'a str, ShapeRow, bool)]),
}

/// Its name, its type, whether completion needs it, its default, and the test of a user's type.
type ParameterRow<'a> = (&'a str, ShapeRow, bool, Option<&'a str>, Option<Fits>);

/// Its name and its sender; then its recipients, the parameters that name its sender and its
/// recipients, and its `in`s, `out`s, `nil`s and keys.
type MessageRow<'a> = (&'a str, usize, [&'a [usize]; 7]);

impl ShapeRow {
    fn shape(&self, declared: &[Shape]) -> Shape {
        match *self {
            Self::Plain(ty) => Shape::Plain(ty),
            Self::Member(role) => Shape::Member(role),
            Self::Declared(position) => declared[position].clone(),
            Self::List(item) => Shape::List(Arc::new(item.shape(declared))),
        }
    }
}

impl DeclaredRow<'_> {
    fn shape(&self, earlier: &[Shape]) -> Shape {
        match *self {
            Self::Enum(name, variants) => Shape::Enum(Arc::new(Enum {
                name: name.to_owned(),
                variants: owned(variants),
            })),
            Self::Record(name, fields) => {
                let fields = fields.iter().map(|(name, row, optional)| RecordField {
                    name: (*name).to_owned(),
                    shape: row.shape(earlier),
                    optional: *optional,
                });
                Shape::Record(Arc::new(Record {
                    name: name.to_owned(),
                    fields: fields.collect(),
                }))
            }
        }
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

/// Builds a schema from constants, which compile much faster than code that allocates.
#[must_use]
pub fn tables(
    name: &str,
    (roles, many): (&[&str], &[usize]),
    types: &[DeclaredRow<'_>],
    parameters: &[ParameterRow<'_>],
    messages: &[MessageRow<'_>],
    comments: &[(&str, &str)],
) -> Arc<Protocol> {
    let mut declared = Vec::new();
    for row in types {
        declared.push(row.shape(&declared));
    }
    let parameters = parameters
        .iter()
        .map(|(name, row, required, default, fits)| {
            let mut parameter = Parameter::new(name, row.shape(&declared), *required);
            (parameter.default, parameter.fits) = (default.map(str::to_owned), *fits);
            parameter
        });
    let messages = messages.iter().map(|&(name, sender, lists)| {
        let [recipients, from, to, ins, outs, nils, keys] = lists.map(Vec::from);
        Message {
            name: name.to_owned(),
            sender,
            recipients,
            from: from.first().copied(),
            to,
            ins,
            outs,
            nils,
            keys,
        }
    });
    Arc::new(Protocol {
        commitments: Vec::new(),
        name: name.to_owned(),
        comments: enact_core::comments::Comments::from_rows(comments),
        roles: owned(roles),
        many: many.to_vec(),
        parameters: parameters.collect(),
        messages: messages.collect(),
    })
}

/// Completes a schema that [`tables`] has just built.
#[must_use]
pub fn with_commitments(mut tables: Arc<Protocol>, commitments: Vec<Commitment>) -> Arc<Protocol> {
    if let Some(protocol) = Arc::get_mut(&mut tables) {
        protocol.commitments = commitments;
    }
    tables
}
