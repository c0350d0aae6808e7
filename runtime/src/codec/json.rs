//! Instances as Python's `bspl` package sends them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::{Envelope, unreadable};
use crate::adapter::{Instance, Reason, Refusal};
use crate::schema::Protocol;
use crate::text::excerpt;
use crate::value::{Value, refuse_huge_integers};

#[derive(Serialize, Deserialize)]
pub(crate) struct Item<P = BTreeMap<String, Json>> {
    schema: String,
    payload: P,
    pub(crate) meta: Meta,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Meta {
    pub(crate) system: String,
}

/// Whether a packet is in this format rather than KQML.
pub(crate) fn recognises(packet: &[u8]) -> bool {
    matches!(packet.trim_ascii_start().first(), Some(b'[' | b'{'))
}

/// One element of a packet's array.
pub(crate) fn item(envelope: &Envelope<'_>) -> String {
    let Envelope {
        protocol, instance, ..
    } = envelope;
    let named = instance.bindings(protocol).named();
    let item = Item {
        schema: schema_name(protocol, instance.message()),
        payload: named
            .map(|(name, value)| (parameter_name(name), value))
            .collect::<BTreeMap<_, _>>(),
        meta: Meta {
            system: envelope.system.to_owned(),
        },
    };
    serde_json::to_string(&item).unwrap_or_default()
}

/// The items of a packet, each read by itself so that a bad one spoils no other.
pub(crate) fn items(packet: &[u8]) -> Vec<Result<Item, Refusal>> {
    let read = |raw: &RawValue| {
        refuse_huge_integers(raw.get()).map_err(unreadable)?;
        serde_json::from_str(raw.get())
            .map_err(|error| unreadable(format!("not a JSON message: {}", excerpt(&error))))
    };
    match serde_json::from_slice::<Vec<&RawValue>>(packet) {
        Ok(items) => items.into_iter().map(read).collect(),
        Err(error) => vec![Err(unreadable(format!(
            "not a JSON array of messages: {error}"
        )))],
    }
}

impl Item {
    pub(crate) fn into_instance(
        self,
        protocol: &Protocol,
        system: usize,
    ) -> Result<Instance, Refusal> {
        // `ask.2` and `ask2` have one name there, so the parameters decide between them.
        let named = (0..protocol.messages.len())
            .filter(|&message| schema_name(protocol, message) == self.schema);
        let lacks = |parameter: usize| {
            !self
                .payload
                .contains_key(parameter_name(protocol.parameters[parameter].name))
        };
        let misfit = |&message: &usize| {
            let schema = &protocol.messages[message];
            schema.width() != self.payload.len() || schema.carried().any(lacks)
        };
        let Some(message) = named.min_by_key(misfit) else {
            let name = excerpt(&self.schema);
            return Err(Refusal::new(
                Reason::Malformed,
                &name,
                format!("`{}` has no schema `{name}`", protocol.name),
            ));
        };
        let ours = || {
            protocol.messages[message]
                .carried()
                .map(|parameter| protocol.parameters[parameter].name)
        };
        let bindings = self.payload.into_iter().map(|(theirs, value)| {
            let name = ours().find(|name| parameter_name(name) == theirs);
            (name.map_or(theirs, str::to_owned), value)
        });
        Instance::from_bindings(protocol, message, system, bindings, Value::from_json)
    }
}

/// Python names a message by its immediate protocol alone, and numbers repeats without a dot.
fn schema_name(protocol: &Protocol, message: usize) -> String {
    let mut path = protocol.messages[message].name.rsplit('/');
    let name = path.next().unwrap_or_default();
    let parent = path.next().unwrap_or(protocol.name);
    format!("{parent}/{name}").replace('.', "")
}

/// Python does not qualify a reference's private parameters.
fn parameter_name(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}
