//! Instances as Python's `bspl` package sends them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::format::{
    Answer, Codec, Envelope, Format, Item, Origin, Recipient, ReturnPath, unreadable,
};
use crate::adapter::{Instance, Reason, Refusal};
use crate::collections::SortedMap;
use crate::schema::{Parameter, Protocol};
use crate::text::{excerpt, one_line};
use crate::transport::Packet;
use crate::value::{Value, refuse_huge_integers};

/// A packet is an array of messages, which name no sender. Only an HTTP request is told of refusals.
pub(super) struct JsonArray;

#[derive(Serialize, Deserialize)]
struct Element<P = BTreeMap<String, Json>> {
    schema: String,
    payload: P,
    meta: Meta,
}

#[derive(Serialize, Deserialize)]
struct Meta {
    system: String,
}

impl Format for JsonArray {
    fn recognises(&self, packet: &[u8]) -> bool {
        matches!(packet.trim_ascii_start().first(), Some(b'[' | b'{'))
    }

    fn decode(&self, packet: &Arc<Packet>, to: &dyn Recipient, items: &mut Vec<Item>) {
        let origin = Arc::new(Origin {
            packet: packet.clone(),
            codec: Codec::Json,
            sender: None,
            takes_answers: packet.is_request(),
        });
        let item = |instance| {
            let (origin, label) = (origin.clone(), None);
            Item::message(ReturnPath { origin, label }, instance)
        };
        let read = |bytes| {
            let element = Element::parse(bytes).map_err(unreadable)?;
            let (system, protocol) = to.find_system(&element.meta.system)?;
            element.into_instance(protocol, system)
        };
        match elements(&packet.bytes) {
            Ok(elements) => items.extend(elements.into_iter().map(read).map(item)),
            Err(error) => items.push(item(Err(unreadable(format!(
                "not a JSON array of messages: {error}"
            ))))),
        }
    }

    fn encode(&mut self, envelope: &Envelope<'_>, out: &mut String) {
        let (protocol, instance) = (envelope.protocol, envelope.instance);
        let named = instance.bindings(protocol).travelling();
        let element = Element {
            schema: schema_name(protocol, instance.message()),
            payload: named
                .map(|(name, value)| (parameter_name(name), value))
                .collect::<SortedMap<_, _>>(),
            meta: Meta {
                system: envelope.system.to_owned(),
            },
        };
        out.push_str(&serde_json::to_string(&element).unwrap_or_default());
    }

    fn punctuation(&self) -> [&'static str; 3] {
        ["[", ",", "]"]
    }

    fn encode_answers(&self, _sender: &str, answers: &[Answer], out: &mut String) -> usize {
        if let Some(refusal) = answers.first().and_then(|it| it.refusal.as_ref()) {
            out.push_str(&serde_json::json!({ "error": one_line(refusal) }).to_string());
        }
        1
    }
}

/// Cuts an array into its elements without reading them, so that one that is not JSON spoils no other.
fn elements(packet: &[u8]) -> Result<Vec<&[u8]>, &'static str> {
    let inside = packet
        .trim_ascii()
        .strip_prefix(b"[")
        .ok_or("it does not begin with `[`")?;
    let inside = inside
        .strip_suffix(b"]")
        .ok_or("it does not end with `]`")?;
    let (mut depth, mut in_string, mut is_escaped) = (0_isize, false, false);
    let separates = |&byte: &u8| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'"' => in_string = !in_string,
            _ if in_string => is_escaped = byte == b'\\',
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => return byte == b',' && depth == 0,
        }
        false
    };
    let is_empty = inside.trim_ascii().is_empty();
    Ok(inside.split(separates).filter(|_| !is_empty).collect())
}

impl Element {
    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(bytes).map_err(|_| "not a JSON message: it is not UTF-8")?;
        refuse_huge_integers(text)?;
        serde_json::from_str(text).map_err(|error| {
            // Python writes these for floats that JSON cannot hold.
            let is_infinite = error.is_syntax() && (text.contains("NaN") || text.contains("Inf"));
            let hint = if is_infinite {
                "; no value may be NaN or infinite"
            } else {
                ""
            };
            format!("not a JSON message: {}{hint}", excerpt(&error))
        })
    }

    fn into_instance(self, protocol: &Protocol, system: usize) -> Result<Instance, Refusal> {
        // `ask.2` and `ask2` have one name there, so the parameters decide between them.
        let named = (0..protocol.messages.len())
            .filter(|&message| schema_name(protocol, message) == self.schema);
        let is_given = |it: &&Parameter| self.payload.contains_key(parameter_name(&it.name));
        let misfit = |&message: &usize| {
            let mut carried =
                (protocol.messages[message].carried()).map(|it| &protocol.parameters[it]);
            carried.clone().filter(is_given).count() < self.payload.len()
                || carried.any(|it| !is_given(&it) && it.default.is_none())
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
                .map(|parameter| protocol.parameters[parameter].name.as_str())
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
    let parent = path.next().unwrap_or(&protocol.name);
    format!("{parent}/{name}").replace('.', "")
}

/// Python does not qualify a reference's private parameters.
fn parameter_name(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}
