//! Tells whether the classes that were generated for a client fit an agent's protocol.

use std::collections::HashMap;

use crate::schema::{Protocol, Shape};

/// The sum of some facts' hashes, so their order does not count.
#[derive(Default)]
struct Digest(u64);

/// The digest of each record and enum that has been met, by name.
#[derive(Default)]
struct Types<'a>(HashMap<&'a str, u64>);

impl Protocol {
    /// A digest of the names and types that a client's classes depend on. Comments, the order of
    /// declarations, the names of types and the rules do not count. Generated files keep it, so it
    /// must never change.
    pub fn fingerprint(&self) -> String {
        let name = |parameter: usize| self.parameters[parameter].name.as_str();
        let (mut digest, mut types) = (Digest::default(), Types::default());
        for role in &self.roles {
            digest.add(&["role", role]);
        }
        for it in &self.parameters {
            let ty = types.spell(&it.shape);
            digest.add(&["parameter", &it.name, &ty, mark(it.default.is_some())]);
        }
        for message in &self.messages {
            digest.add(&["sender", &message.name, &self.roles[message.sender]]);
            for &role in &message.recipients {
                digest.add(&["to", &message.name, &self.roles[role]]);
            }
            let (from, ins, outs) = (message.from.as_slice(), &*message.ins, &*message.outs);
            for (part, parameters) in [("from", from), ("in", ins), ("out", outs)] {
                for &parameter in parameters {
                    digest.add(&[part, &message.name, name(parameter)]);
                }
            }
        }
        for commitment in &self.commitments {
            for &key in &commitment.keys {
                digest.add(&["commitment", &commitment.name, name(key)]);
            }
        }
        format!("{:016x}", digest.0)
    }
}

impl Digest {
    /// The hash is FNV-1a, with its high half folded in so that small changes do not cancel out.
    fn add(&mut self, words: &[&str]) {
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        for byte in words.join(" ").bytes() {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
        self.0 = self.0.wrapping_add(hash ^ (hash >> 32));
    }
}

impl<'a> Types<'a> {
    fn spell(&mut self, shape: &'a Shape) -> String {
        match shape {
            Shape::Plain(_) | Shape::Member(_) => format!("<{:?}>", shape.travels_as()),
            Shape::List(item) => format!("[{}]", self.spell(item)),
            Shape::Enum(it) => self.once(&it.name, |_, digest| {
                for variant in &it.variants {
                    digest.add(&["variant", variant]);
                }
            }),
            Shape::Record(it) => self.once(&it.name, |types, digest| {
                for field in &it.fields {
                    let ty = types.spell(&field.shape);
                    digest.add(&["field", &field.name, &ty, mark(field.optional)]);
                }
            }),
        }
    }

    fn once(&mut self, name: &'a str, describe: impl FnOnce(&mut Self, &mut Digest)) -> String {
        if !self.0.contains_key(name) {
            let mut digest = Digest::default();
            describe(self, &mut digest);
            self.0.insert(name, digest.0);
        }
        self.0[name].to_string()
    }
}

fn mark(may_be_left_out: bool) -> &'static str {
    if may_be_left_out {
        "optional"
    } else {
        "required"
    }
}
