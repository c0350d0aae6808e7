//! Turns a protocol into the schema that the adapter runs on, for generated code and the command line.

use enact_core::comments::{Comments, Subject};
use enact_core::schema;

use crate::model::{Adornment, Protocol, Type, Visibility};

fn comments(protocol: &Protocol) -> Comments {
    let mut comments = Comments::default();
    comments.add(Subject::Protocol, &protocol.docs);
    for (position, parameter) in protocol.parameters.iter().enumerate() {
        comments.add(Subject::Parameter(position), &parameter.docs);
    }
    for (position, message) in protocol.messages.iter().enumerate() {
        comments.add(Subject::Message(position), &message.docs);
    }
    for declared in &protocol.types {
        comments.add(Subject::Type(&declared.name, None), &declared.docs);
        for (position, lines) in declared.member_docs.iter().enumerate() {
            comments.add(Subject::Type(&declared.name, Some(position)), lines);
        }
    }
    comments
}

/// Positions of roles, parameters and messages stay as they are.
#[must_use]
pub fn lower(protocol: &Protocol) -> schema::Protocol {
    let parameters = protocol.parameters.iter().map(|it| {
        let shape = it.shape.clone().unwrap_or(Type::Json.into());
        let required = it.visibility == Visibility::Out;
        let mut parameter = schema::Parameter::new(&it.name, shape, required);
        parameter.default.clone_from(&it.default);
        parameter
    });
    let messages = protocol.messages.iter().map(|message| {
        let adorned = |adornment| message.adorned(adornment).map(|it| it.parameter).collect();
        schema::Message {
            name: message.name.clone(),
            sender: message.sender,
            recipients: message.recipients.clone(),
            from: message.from,
            to: message.to.clone(),
            ins: adorned(Adornment::In),
            outs: adorned(Adornment::Out),
            nils: adorned(Adornment::Nil),
            keys: message.keys().map(|key| key.parameter).collect(),
        }
    });
    let roles = &protocol.roles;
    schema::Protocol {
        name: protocol.name.clone(),
        comments: comments(protocol),
        roles: roles.iter().map(|it| it.name.clone()).collect(),
        many: (0..roles.len()).filter(|&it| roles[it].many).collect(),
        parameters: parameters.collect(),
        messages: messages.collect(),
        commitments: (protocol.commitments.iter().map(|it| it.table.clone())).collect(),
    }
}
