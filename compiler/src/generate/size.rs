//! Estimates the memory of a module's tokens, so that one too large is refused before it is made.
//!
//! References multiply messages and lengthen names, and each message has code for every role and
//! for every parameter under its keys. So a small file can stand for a very large module.

use super::checkers::afresh;
use crate::limits;
use crate::model::Protocol;

/// The bytes of the tokens for one thing, and how many times they spell its name. Both are measured.
struct Cost(usize, usize);

const MESSAGE: Cost = Cost(48_000, 32);
const MENTION: Cost = Cost(9_000, 18);
const ROLE_IN_MESSAGE: Cost = Cost(3_000, 3);
const RECIPIENT: Cost = Cost(9_000, 5);
/// A field or a variant costs less than a mention, whatever its name.
const MEMBER: usize = MENTION.0;
const AFRESH: Cost = Cost(350, 1);

impl Cost {
    fn of(&self, name: usize) -> usize {
        self.0 + self.1 * name
    }
}

pub(super) fn is_too_large(protocol: &Protocol) -> bool {
    let length = |docs: &[String]| docs.iter().map(|line| 300 + line.len()).sum::<usize>();
    let members = protocol.types.iter().flat_map(|it| &it.member_docs);
    let mut bytes: usize = members.map(|docs| MEMBER + length(docs)).sum();
    for it in protocol.commitments.iter().map(|it| &it.table) {
        let events: usize = it.clauses().map(|(_, it)| it.leaves().len()).sum();
        bytes += MENTION.of(it.name.len()) * (1 + it.keys.len() + events) + 2 * length(&it.docs);
    }
    bytes > limits::MODULE_BYTES
        || protocol.messages.iter().any(|message| {
            let (name, docs) = (message.name.len(), length(&message.docs));
            bytes += MESSAGE.of(name) + 4 * docs;
            bytes += protocol.roles.len() * ROLE_IN_MESSAGE.of(name);
            bytes += message.recipients.len() * (RECIPIENT.of(name) + docs);
            for mention in &message.parameters {
                let parameter = &protocol.parameters[mention.parameter];
                bytes += 2 * parameter.default.as_ref().map_or(0, String::len);
                bytes += MENTION.of(parameter.name.len()) + name + 2 * length(&parameter.docs);
            }
            for parameter in afresh(protocol, message) {
                bytes += AFRESH.of(protocol.parameters[parameter].name.len());
            }
            bytes > limits::MODULE_BYTES
        })
}
