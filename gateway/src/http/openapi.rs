//! The OpenAPI document: the routes' own descriptions, and a schema for each of the agent's messages.

use std::fmt::Write;

use enact::__private::described;
use enact::{Json, json};
use serde_json::Map;

use crate::operations::{MessageInfo, Operations, Operator};

/// Begins the names of the gateway's own schemas, so that none is a message's.
const OWN: &str = "enact.";

/// Each status that any route may answer with a `Failure`.
const FAILURES: [(u16, &str); 10] = [
    (400, "The body was cut short."),
    (401, "The token is missing or wrong."),
    (
        403,
        "It is from another site, for another host, or a change to what is read-only.",
    ),
    (404, "The agent has no such thing."),
    (408, "The body, or an answer, took too long."),
    (409, "It is not allowed now."),
    (413, "The body is too large."),
    (422, "It cannot be read, or is past a limit."),
    (429, "A recipient's backlog is full. Try again later."),
    (503, "The agent cannot say whether it was done."),
];

#[derive(Default)]
pub(super) struct Document {
    paths: Map<String, Json>,
    schemas: Map<String, Json>,
}

/// Describes an operation that takes the schema `request` as its body, and gives `answer` or fails.
#[must_use]
#[allow(clippy::needless_pass_by_value, reason = "callers make them in place")]
pub fn operation(id: &str, summary: &str, request: Option<Json>, answer: Json) -> Json {
    let done = json!({"description": "It is done.", "content": content(&answer)});
    let failures = FAILURES.map(|(status, _)| {
        let path = format!("#/components/responses/{status}");
        (status.to_string(), json!({"$ref": path}))
    });
    let responses: Map<_, _> = failures.into_iter().chain([("200".into(), done)]).collect();
    let mut operation = json!({"operationId": id, "summary": summary, "responses": responses});
    if let Some(request) = request {
        operation["requestBody"] = json!({"required": true, "content": content(&request)});
    }
    operation
}

/// Gives an operation optional parameters in its query, each as a name, a description and a schema.
#[must_use]
pub fn with_query(mut operation: Json, parameters: &[(&str, &str, Json)]) -> Json {
    let parameters = parameters.iter().map(|(name, description, schema)| {
        json!({"in": "query", "name": name, "description": description, "schema": schema})
    });
    operation["parameters"] = parameters.collect();
    operation
}

/// The schema of an object. A property whose name ends with `?` is optional.
#[must_use]
pub fn object(properties: &[(&str, Json)]) -> Json {
    let names = properties.iter().map(|it| it.0);
    let required: Vec<_> = names.filter(|it| !it.ends_with('?')).collect();
    let properties = (properties.iter()).map(|(name, it)| (name.trim_end_matches('?'), it.clone()));
    json!({"type": "object", "properties": properties.collect::<Json>(), "required": required})
}

/// The same for a request, which can have no other properties.
#[must_use]
pub fn closed(properties: &[(&str, Json)]) -> Json {
    let mut schema = object(properties);
    schema["additionalProperties"] = false.into();
    schema
}

#[must_use]
#[allow(clippy::needless_pass_by_value, reason = "callers make it in place")]
pub fn list(item: Json) -> Json {
    json!({"type": "array", "items": item})
}

#[must_use]
pub fn string() -> Json {
    json!({"type": "string"})
}

pub(super) fn string_or_null() -> Json {
    json!({"type": ["string", "null"]})
}

/// Refers to a schema that has been given to [`Api::schema`](super::Api::schema).
#[must_use]
pub fn reference(name: &str) -> Json {
    component(&[OWN, name].concat())
}

fn component(name: &str) -> Json {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn content(schema: &Json) -> Json {
    json!({"application/json": {"schema": schema}})
}

impl Document {
    pub(super) fn add_path(&mut self, path: &str, item: Json) {
        self.paths.insert(path.to_owned(), item);
    }

    pub(super) fn add_schema(&mut self, name: &str, schema: Json) {
        self.schemas.insert([OWN, name].concat(), schema);
    }

    /// It is written afresh for each request, since an invitation may give the agent a new role.
    pub(super) fn write(&self, operator: &Operator, base: Option<&str>, has_token: bool) -> Json {
        let mut schemas = self.schemas.clone();
        let running = operator.running();
        add_messages(
            &mut schemas,
            &running.map(Operations::messages).unwrap_or_default(),
        );
        let responses = FAILURES.map(|(status, description)| {
            let content = content(&reference("Failure"));
            let response = json!({"description": description, "content": content});
            (status.to_string(), response)
        });
        let comments = running.into_iter().flat_map(Operations::protocol_comments);
        let comments: Vec<_> = comments.map(|it| format!("{}: {}", it.0, it.1)).collect();
        let mut document = json!({
            "openapi": "3.1.0",
            "info": {
                "title": format!("The agent {}", operator.name()),
                "description": comments.join("\n\n"),
                "version": env!("CARGO_PKG_VERSION"),
            },
            "servers": [{"url": base.unwrap_or("/")}],
            "paths": self.paths,
            "components": {"schemas": schemas, "responses": Json::from_iter(responses)},
        });
        if has_token {
            let bearer = json!({"token": {"type": "http", "scheme": "bearer"}});
            document["components"]["securitySchemes"] = bearer;
            document["security"] = json!([{"token": []}]);
        }
        document
    }
}

/// Adds `Quote` for a message's bindings and `Quote.send` for those that `send` takes, and the
/// unions `Written` and `Sent` of the messages that the agent may send.
fn add_messages(schemas: &mut Map<String, Json>, messages: &[MessageInfo]) {
    let (mut written, mut sent) = (Vec::new(), Vec::new());
    for message in messages {
        let is_ambiguous = messages.iter().filter(|it| it.name == message.name).count() > 1;
        let mut name = plain(&message.name);
        if is_ambiguous {
            name = format!("{}-{name}", plain(&message.protocol));
        }
        let mut add = |name: String, schema: &Json, system| {
            let mut schema = described(schema.clone(), message.comment.clone());
            schema["title"] = message.name.as_str().into();
            let wrapped = object(&[
                ("message", json!({"const": message.name})),
                ("bindings", component(&name)),
                (system, string()),
            ]);
            schemas.insert(name, schema);
            wrapped
        };
        let whole = add(name.clone(), &message.bindings, "system");
        if message.may_send {
            let mut partial = add(name + ".send", &message.arguments, "system?");
            partial["additionalProperties"] = false.into();
            written.push(partial);
            sent.push(whole);
        }
    }
    for (name, choices) in [("Written", written), ("Sent", sent)] {
        // An agent that only receives has none, and `anyOf` cannot be empty.
        let schema = if choices.is_empty() {
            reference("Instance")
        } else {
            json!({"anyOf": choices})
        };
        schemas.insert([OWN, name].concat(), schema);
    }
}

/// A name in the few characters that OpenAPI allows for a schema's.
fn plain(name: &str) -> String {
    name.chars().fold(String::new(), |mut plain, letter| {
        if letter.is_ascii_alphanumeric() || letter == '_' {
            plain.push(letter);
        } else {
            let _ = write!(plain, ".{:x}.", u32::from(letter));
        }
        plain
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_message_has_a_schema_of_its_own_whatever_it_is_called() {
        let message = |protocol: &str, name: &str, may_send| MessageInfo {
            protocol: protocol.to_owned(),
            name: name.to_owned(),
            comment: None,
            may_send,
            arguments: json!({}),
            bindings: json!({}),
        };
        let mut schemas = Map::new();
        let messages = [
            message("A", "Ask", true),
            message("B", "Ask", false),
            message("B", "Sent", false),
            message("B", "Größe", false),
        ];
        add_messages(&mut schemas, &messages);
        let mut names: Vec<_> = schemas.keys().map(String::as_str).collect();
        names.sort_unstable();
        let expected = "A-Ask A-Ask.send B-Ask Gr.f6..df.e Sent enact.Sent enact.Written";
        assert_eq!(names.join(" "), expected);
    }
}
