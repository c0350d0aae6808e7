//! An agent's protocols as JSON, from its own tables or from its store's.

use std::collections::BTreeMap;

use enact::__private::{Message, Protocol, Shape, Subject, untyped};
use enact::{Json, json};

use super::{Failure, Operator, STORE_PATIENCE, fresh_key, within};

impl Operator {
    /// That of each protocol of a running agent, by name, for a client to check its generated classes.
    #[must_use]
    pub fn fingerprints(&self) -> BTreeMap<String, String> {
        let mut all = BTreeMap::new();
        for (protocol, _) in (self.running().into_iter()).flat_map(|it| untyped::roles(it.agent()))
        {
            (all.entry(protocol.name.clone())).or_insert_with(|| protocol.fingerprint());
        }
        all
    }

    /// Those that the agent has a role in. A store keeps no comments.
    pub async fn protocols(&self) -> Result<Vec<Json>, Failure> {
        if let Some(operations) = self.running() {
            let own = operations.own_roles();
            return Ok(own.iter().map(|it| describe(&it.0, &it.1)).collect());
        }
        let history = self.history(None).await?;
        within(STORE_PATIENCE, async {
            let (mut protocols, used) = (
                history.protocols().await?,
                history.protocols_in_use().await?,
            );
            protocols.dedup_by(|later, first| later.name == first.name);
            protocols.retain(|it| used.is_empty() || used.contains(&it.name));
            Ok(protocols.iter().map(|it| describe(it, &[])).collect())
        })
        .await
    }
}

/// `playing` has the roles whose messages can be sent through this gateway.
fn describe(protocol: &Protocol, playing: &[usize]) -> Json {
    let roles = (protocol.roles.iter().enumerate())
        .map(|(role, name)| json!({"name": name, "many": protocol.is_many(role)}));
    let parameters = protocol.parameters.iter().enumerate().map(|(at, it)| {
        json!({
            "name": it.name,
            "comment": protocol.comments.get(Subject::Parameter(at)),
            "shape": shape(protocol, &it.shape),
            "default": it.default,
            "can_be_fresh": fresh_key(it).is_some(),
        })
    });
    let messages = protocol.messages.iter().enumerate().map(|(at, it)| {
        let mut json = message(protocol, it);
        json["comment"] = protocol.comments.get(Subject::Message(at)).into();
        json["may_send"] = playing.contains(&it.sender).into();
        json
    });
    json!({
        "name": protocol.name,
        "comment": protocol.comments.get(Subject::Protocol),
        "roles": roles.collect::<Json>(),
        "parameters": parameters.collect::<Json>(),
        "messages": messages.collect::<Json>(),
        "commitments": protocol.commitments.iter().map(|it| &*it.name).collect::<Json>(),
    })
}

fn message(protocol: &Protocol, message: &Message) -> Json {
    let name = |it: usize| protocol.parameters[it].name.as_str();
    let names = |all: &[usize]| all.iter().map(|&it| name(it)).collect::<Json>();
    let party = |role: usize, member: Option<usize>| json!({"role": protocol.roles[role], "parameter": member.map(name)});
    let single = (message.recipients.iter()).filter(|&&it| !protocol.is_many(it));
    let members = (message.to.iter())
        .filter_map(|&it| Some(party(protocol.parameters[it].member_of()?, Some(it))));
    json!({
        "name": message.name,
        "sender": party(message.sender, message.from),
        "recipients": single.map(|&it| party(it, None)).chain(members).collect::<Json>(),
        "ins": names(&message.ins),
        "outs": names(&message.outs),
        "nils": names(&message.nils),
        "keys": names(&message.keys),
    })
}

/// Unlike a JSON Schema, this tells a decimal, or a member's name, from any other string.
fn shape(protocol: &Protocol, it: &Shape) -> Json {
    let comment = |name: &str, at| protocol.comments.get(Subject::Type(name, at));
    match it {
        Shape::Plain(ty) => json!({"kind": ty}),
        Shape::Member(role) => json!({"kind": "member", "name": protocol.roles[*role]}),
        Shape::List(item) => json!({"kind": "list", "item": shape(protocol, item)}),
        Shape::Enum(it) => {
            let variants = (it.variants.iter().enumerate())
                .map(|(at, name)| json!({"name": name, "comment": comment(&it.name, Some(at))}));
            let (variants, comment) = (variants.collect::<Json>(), comment(&it.name, None));
            json!({"kind": "enum", "name": it.name, "comment": comment, "variants": variants})
        }
        Shape::Record(it) => {
            let fields = it.fields.iter().enumerate().map(|(at, field)| {
                json!({
                    "name": field.name,
                    "comment": comment(&it.name, Some(at)),
                    "shape": shape(protocol, &field.shape),
                    "optional": field.optional,
                })
            });
            let (fields, comment) = (fields.collect::<Json>(), comment(&it.name, None));
            json!({"kind": "record", "name": it.name, "comment": comment, "fields": fields})
        }
    }
}
