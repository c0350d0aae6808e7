//! The messages that an agent deals in, with their comments and JSON Schemas.

use std::sync::Arc;

use enact::__private::{Message, Protocol, Subject, described, untyped};
use enact::{Json, json};
use serde_json::Map;

use super::Operations;
use super::reading::fresh_key;

#[derive(Clone, Debug)]
pub struct MessageInfo {
    pub protocol: String,
    pub name: String,
    pub comment: Option<String>,
    pub may_send: bool,
    /// The schema of its `bindings` in `send`, where some may be left out.
    pub arguments: Json,
    /// The schema of the `bindings` of a whole instance.
    pub bindings: Json,
}

/// The schema of a message's bindings, with the parameters that are not `required` left optional.
fn object(protocol: &Protocol, message: &Message, required: impl Fn(usize) -> bool) -> Json {
    let types = |name: &str, at| protocol.comments.get(Subject::Type(name, at));
    let name = |position: usize| protocol.parameters[position].name.clone();
    let properties = message.carried().map(|position| {
        let schema = protocol.parameters[position].json_schema(&types);
        let comment = protocol.comments.get(Subject::Parameter(position));
        (name(position), described(schema, comment))
    });
    let required = message.carried().filter(|&it| required(it));
    json!({
        "type": "object",
        "properties": properties.collect::<Map<_, _>>(),
        "required": required.map(name).collect::<Vec<_>>(),
        "additionalProperties": false,
    })
}

impl Operations {
    /// The messages that the agent's roles send or receive, in the order of their protocols.
    #[must_use]
    pub fn messages(&self) -> Vec<MessageInfo> {
        let mut messages = Vec::new();
        for (protocol, roles) in self.own_roles() {
            for (index, message) in protocol.messages.iter().enumerate() {
                if !roles.iter().any(|&it| message.involves(it)) {
                    continue;
                }
                let is_needed = |position: usize| {
                    let parameter = &protocol.parameters[position];
                    message.outs.contains(&position)
                        && message.from != Some(position)
                        && parameter.default.is_none()
                        && !(message.keys.contains(&position) && fresh_key(parameter).is_some())
                };
                messages.push(MessageInfo {
                    protocol: protocol.name.clone(),
                    name: message.name.clone(),
                    comment: protocol.comments.get(Subject::Message(index)),
                    may_send: roles.contains(&message.sender),
                    arguments: object(&protocol, message, is_needed),
                    bindings: object(&protocol, message, |_| true),
                });
            }
        }
        messages
    }

    /// The name and comment of each of the agent's protocols that has a comment.
    #[must_use]
    pub fn protocol_comments(&self) -> Vec<(String, String)> {
        let protocols = self.own_roles().into_iter();
        let commented = protocols.filter_map(|(protocol, _)| {
            let comment = protocol.comments.get(Subject::Protocol)?;
            Some((protocol.name.clone(), comment))
        });
        commented.collect()
    }

    /// By protocol, the roles that it plays or expects. With none, they are all that it could play.
    pub(crate) fn own_roles(&self) -> Vec<(Arc<Protocol>, Vec<usize>)> {
        let mut own = self.expected.to_vec();
        for system in untyped::systems(&self.agent) {
            own.extend(system.played().map(|it| (system.protocol().clone(), it.0)));
        }
        let mut protocols: Vec<(Arc<Protocol>, Vec<usize>)> = Vec::new();
        for (protocol, role) in untyped::roles(&self.agent) {
            let is_same = |it: &Arc<Protocol>| Arc::ptr_eq(it, &protocol);
            if own.is_empty() || own.iter().any(|it| is_same(&it.0) && it.1 == role) {
                match protocols.iter_mut().find(|it| is_same(&it.0)) {
                    Some((_, roles)) => roles.push(role),
                    None => protocols.push((protocol, vec![role])),
                }
            }
        }
        protocols
    }
}
