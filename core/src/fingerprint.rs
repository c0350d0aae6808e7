//! Tells whether the classes that were generated for a client fit an agent's protocol.

use crate::schema::{Protocol, Shape};

/// The sum of some facts' hashes, so their order does not count.
#[derive(Default)]
struct Digest<'a> {
    sum: u64,
    /// The records and enums whose members have been added.
    types: Vec<&'a str>,
}

impl Protocol {
    /// A digest of the names and types that a client's classes depend on. Comments, the order of
    /// declarations and the rules do not count. Generated files keep it, so it must never change.
    pub fn fingerprint(&self) -> String {
        let name = |parameter: usize| self.parameters[parameter].name.as_str();
        let mut digest = Digest::default();
        for role in &self.roles {
            digest.add(&["role", role]);
        }
        for it in &self.parameters {
            let ty = digest.spell(&it.shape);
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
        format!("{:016x}", digest.sum)
    }
}

impl<'a> Digest<'a> {
    /// The hash is FNV-1a, with its high half folded in so that small changes do not cancel out.
    fn add(&mut self, words: &[&str]) {
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        for byte in words.join(" ").bytes() {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
        self.sum = self.sum.wrapping_add(hash ^ (hash >> 32));
    }

    /// The name of a type. The members of a record or an enum are added, once.
    fn spell(&mut self, shape: &'a Shape) -> String {
        match shape {
            Shape::Plain(_) | Shape::Member(_) => format!("<{:?}>", shape.travels_as()),
            Shape::List(item) => format!("[{}]", self.spell(item)),
            Shape::Enum(it) => {
                if self.is_new(&it.name) {
                    for variant in &it.variants {
                        self.add(&["variant", &it.name, variant]);
                    }
                }
                it.name.clone()
            }
            Shape::Record(it) => {
                if self.is_new(&it.name) {
                    for field in &it.fields {
                        let ty = self.spell(&field.shape);
                        self.add(&["field", &it.name, &field.name, &ty, mark(field.optional)]);
                    }
                }
                it.name.clone()
            }
        }
    }

    fn is_new(&mut self, name: &'a str) -> bool {
        let is_new = !self.types.contains(&name);
        if is_new {
            self.types.push(name);
        }
        is_new
    }
}

fn mark(may_be_left_out: bool) -> &'static str {
    if may_be_left_out {
        "optional"
    } else {
        "required"
    }
}
