//! Instances to and from a store's text.

use std::fmt::Display;

use serde_json::{Map, Value as Json};
use smallvec::SmallVec;

use crate::adapter::{Instance, checked, lacking};
use crate::schema::Protocol;
use crate::store::Entry;
use crate::text::excerpt;
use crate::value::Value;
use crate::{Error, Result, Uuid};

/// A JSON object of some values, in which equal values have equal text.
pub(super) fn canonical<'a>(
    protocol: &Protocol,
    values: impl Iterator<Item = (usize, &'a Value)>,
) -> String {
    let mut text = String::with_capacity(128);
    write_canonical(&mut text, protocol, values);
    text
}

pub(super) fn write_canonical<'a>(
    out: &mut String,
    protocol: &Protocol,
    values: impl Iterator<Item = (usize, &'a Value)>,
) {
    let mut members = SmallVec::<[(&str, &Value); 4]>::new();
    for (parameter, value) in values {
        members.push((&protocol.parameters[parameter].name, value));
    }
    write_sorted(out, &mut members);
}

fn write_sorted(out: &mut String, members: &mut [(&str, &Value)]) {
    members.sort_unstable_by_key(|&(name, _)| name);
    write_object(out, members.iter().copied(), |value| {
        let mut json = value.canonical();
        json.sort_all_objects();
        json.to_string()
    });
}

/// As on the wire, defaults are left out, so that a version without their parameters can read it.
pub(super) fn bindings(protocol: &Protocol, instance: &Instance) -> String {
    let mut text = String::with_capacity(128);
    write_bindings(&mut text, protocol, instance);
    text
}

pub(super) fn write_bindings(out: &mut String, protocol: &Protocol, instance: &Instance) {
    write_object(out, instance.bindings(protocol).travelling(), |value| {
        serde_json::to_string(value).unwrap_or_default()
    });
}

/// What tells a form from the others in its enactment.
pub(super) fn identity(protocol: &Protocol, form: &Instance) -> String {
    let mut text = String::with_capacity(128);
    write_identity(&mut text, protocol, form);
    text
}

pub(super) fn write_identity(out: &mut String, protocol: &Protocol, form: &Instance) {
    let is_stored =
        |(it, value): &(usize, &Value)| protocol.parameters[*it].default_value() != Some(value);
    out.push_str(&protocol.messages[form.message()].name);
    out.push(' ');
    write_canonical(out, protocol, form.pairs(protocol).filter(is_stored));
}

/// The usual kinds of value have only one spelling, and are written in line. `spell` has the others.
fn write_object<'a>(
    out: &mut String,
    members: impl Iterator<Item = (&'a str, &'a Value)>,
    spell: impl Fn(&Value) -> String,
) {
    out.push('{');
    for (place, (name, value)) in members.enumerate() {
        if place > 0 {
            out.push(',');
        }
        write_string(out, name);
        out.push(':');
        match value {
            Value::Bool(truth) => out.push_str(if *truth { "true" } else { "false" }),
            Value::Int(number) => out.push_str(itoa::Buffer::new().format(*number)),
            Value::Text(text) => write_string(out, text),
            Value::Uuid(uuid) => {
                out.push('"');
                out.push_str(uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()));
                out.push('"');
            }
            _ => out.push_str(&spell(value)),
        }
    }
    out.push('}');
}

#[inline]
pub(super) fn write_string(out: &mut String, text: &str) {
    if text.bytes().any(|it| matches!(it, ..0x20 | b'"' | b'\\')) {
        write_escaped(out, text);
    } else {
        out.push('"');
        out.push_str(text);
        out.push('"');
    }
}

#[cold]
fn write_escaped(out: &mut String, text: &str) {
    out.push_str(&Json::from(text).to_string());
}

/// A stored message that is whole, but is of another version of its protocol.
#[derive(Debug, thiserror::Error)]
#[error("a stored message of `{protocol}` cannot be read by this version: {why}")]
pub(super) struct OtherVersion {
    protocol: String,
    why: String,
}

impl OtherVersion {
    pub(super) fn error(protocol: &Protocol, why: impl Display) -> Error {
        let (protocol, why) = (protocol.name.clone(), why.to_string());
        Self { protocol, why }.into()
    }

    pub(super) fn is_cause_of(error: &Error) -> bool {
        error.downcast_ref::<Self>().is_some()
    }
}

/// `None` if what was read is of another version.
pub(super) fn unless_set_aside<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if OtherVersion::is_cause_of(&error) => Ok(None),
        read => read.map(Some),
    }
}

/// Reads an instance or, if `is_form`, a form.
pub(super) fn instance(
    protocol: &Protocol,
    system: usize,
    message: &str,
    bindings: &str,
    is_form: bool,
) -> Result<Instance> {
    let mut values = serde_json::from_str::<Map<String, Json>>(bindings).map_err(|error| {
        let name = &protocol.name;
        Error::new(format!(
            "a stored message of `{name}` cannot be read: {error}"
        ))
    })?;
    let lacks = |what: String| OtherVersion::error(protocol, format_args!("it has no {what}"));
    let id = (protocol.message(message))
        .ok_or_else(|| lacks(format!("message `{}`", excerpt(&message))))?;
    let schema = &protocol.messages[id];
    let width = if is_form {
        schema.ins.len()
    } else {
        schema.width()
    };
    let read = schema.carried().take(width).map(|parameter| {
        let parameter = &protocol.parameters[parameter];
        match values.remove(&parameter.name) {
            Some(value) => checked(schema, parameter, Value::from_json(value, parameter.ty)),
            None => lacking(schema, parameter),
        }
    });
    let read = read
        .collect::<Result<_, _>>()
        .map_err(|why| OtherVersion::error(protocol, why))?;
    match values.keys().next() {
        Some(extra) => Err(lacks(format!("`{}` in `{message}`", excerpt(extra)))),
        None => Ok(Instance::new(id, system, read)),
    }
}

/// Reads an entry of the role at this position.
pub(super) fn seen_by(
    protocol: &Protocol,
    role: usize,
    system: usize,
    entry: &Entry,
    is_form: bool,
) -> Result<Instance> {
    let instance = instance(protocol, system, &entry.message, &entry.bindings, is_form)?;
    if !protocol.messages[instance.message()].involves(role) {
        let why = format!(
            "`{}` does not go to `{}`",
            entry.message, protocol.roles[role]
        );
        return Err(OtherVersion::error(protocol, why));
    }
    Ok(instance)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stored keys are compared as text, so a spelling may never change.
    #[test]
    fn values_are_spelled_as_serde_json_spells_them() {
        let texts = (0..=0xff_u8).map(|it| Value::text(&format!("a{}", char::from(it))));
        let others = [
            Value::Bool(true),
            Value::Bool(false),
            Value::Int(i64::MIN),
            Value::Uuid(Uuid::max()),
        ];
        for value in texts.chain(others) {
            let (mut text, members) = (String::new(), [("a\"", &value), ("b", &value)]);
            write_object(&mut text, members.into_iter(), |_| String::new());
            assert_eq!(text, crate::json!({"a\"": value, "b": value}).to_string());
        }
    }
}
