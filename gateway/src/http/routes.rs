//! The route for each operation, beside its description.

use axum::Json as Answer;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::routing::{get, post};
use enact::__private::{excerpt, untyped};
use enact::{Json, json};
use serde::Deserialize;

use super::api::Api;
use super::extract::{JsonBody, Parameters};
use super::openapi::{closed, list, object, operation, reference, string, with_query};
use crate::operations::{
    AddMember, DEFAULT_PAGE, Failure, FormsPage, FormsQuery, Invite, Key, MAX_KEY, MAX_PAGE,
    MAX_SET, MAX_WAIT, Operations, RemoveMember, Sent, SystemInfo, Written, wait_of,
};

pub(super) type Outcome<T = Json> = Result<Answer<T>, Failure>;

pub(super) fn add(api: Api) -> Api {
    let routes = [forms_route, send_route, events_route, system_routes];
    routes.iter().fold(api, |api, add| add(api))
}

pub(super) fn limit_parameter() -> (&'static str, &'static str, Json) {
    let schema =
        json!({"type": "integer", "minimum": 1, "maximum": MAX_PAGE, "default": DEFAULT_PAGE});
    ("limit", "The most that one page has.", schema)
}

pub(super) fn key_parameter() -> (&'static str, &'static str, Json) {
    let description = "Only with this value, as `ID=7`. `?ID=7` is short for `?key=ID=7`.";
    let schema = list(json!({"type": "string", "pattern": "="}));
    ("key", description, schema)
}

/// What is no number is refused as any other that is out of range.
pub(super) fn read_limit(text: Option<String>) -> Option<usize> {
    text.map(|it| it.parse().unwrap_or(0))
}

fn forms_route(api: Api) -> Api {
    let page = object(&[
        ("forms", list(reference("Instance"))),
        ("next", json!({"type": ["string", "null"]})),
    ]);
    let summary = "The messages that can be sent now, each with its `in` values";
    let parameters = [
        ("message", "Only the forms of this message.", string()),
        ("system", "Only the forms in this system.", string()),
        key_parameter(),
        ("after", "The `next` of the page before.", string()),
        limit_parameter(),
    ];
    let item = with_query(operation("forms", summary, None, page), &parameters);
    api.route("/v1/forms", get(forms), json!({"get": item}))
}

async fn forms(
    State(operations): State<Operations>,
    Parameters(pairs): Parameters<Vec<(String, String)>>,
) -> Outcome<FormsPage> {
    let (mut query, mut limit) = (FormsQuery::default(), None);
    let settings = &mut [
        ("message", &mut query.message),
        ("system", &mut query.system),
        ("after", &mut query.after),
        ("limit", &mut limit),
    ];
    let keys = sort_out(pairs, settings)?.into_iter();
    query.keys = keys.map(|(name, it)| (name, Key::Text(it))).collect();
    query.limit = read_limit(limit);
    operations.forms(&query).await.map(Answer)
}

/// Fills in the settings that a query has. All else in it is a parameter's name and value.
pub(super) fn sort_out(
    pairs: Vec<(String, String)>,
    settings: &mut [(&str, &mut Option<String>)],
) -> Result<Vec<(String, String)>, Failure> {
    let mut keys = Vec::new();
    for (name, value) in pairs {
        // `enact history` spells its flags with hyphens.
        let spelling = name.replace('-', "_");
        if let Some((_, setting)) = settings.iter_mut().find(|it| it.0 == spelling) {
            if setting.replace(value).is_some() {
                return Err(Failure::Unreadable(format!("`{name}` is given twice")));
            }
        } else if name != "key" {
            keys.push((name, value));
        } else if let Some((name, value)) = value.split_once('=') {
            keys.push((name.to_owned(), value.to_owned()));
        } else {
            let reason = format!("write `key=NAME=VALUE`, not `key={}`", excerpt(&value));
            return Err(Failure::Unreadable(reason));
        }
    }
    Ok(keys)
}

fn send_route(api: Api) -> Api {
    let mut messages = list(reference("Written"));
    (messages["minItems"], messages["maxItems"]) = (1.into(), MAX_SET.into());
    let answer = object(&[
        ("result", json!({"enum": ["accepted", "duplicate"]})),
        ("messages", list(reference("Sent"))),
    ]);
    let summary = "Sends a set of messages, whole or not at all, and answers after the commit";
    let request = closed(&[("messages", messages)]);
    let mut item = operation("send", summary, Some(request), answer);
    item["parameters"] = json!([{
        "in": "header",
        "name": "Idempotency-Key",
        "description": "A request that is repeated with the same key gets the first answer.",
        "schema": {"type": "string", "minLength": 1, "maxLength": MAX_KEY},
    }]);
    api.route("/v1/send", post(send), json!({"post": item}))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `messages`")]
struct Set {
    messages: Vec<Written>,
}

async fn send(
    State(operations): State<Operations>,
    headers: HeaderMap,
    JsonBody(set): JsonBody<Set>,
) -> Outcome<Sent> {
    let key = headers.get("idempotency-key");
    let key = key.map(|it| str::from_utf8(it.as_bytes())).transpose();
    let key = key.map_err(|_| Failure::unreadable("the `Idempotency-Key` is not UTF-8"))?;
    let text = |name| headers.get(name)?.to_str().ok();
    let sending = operations.send(set.messages, key);
    (untyped::in_trace(text("traceparent"), text("tracestate"), sending).await).map(Answer)
}

fn events_route(api: Api) -> Api {
    let (cursor, values) = (
        json!({"type": "integer", "minimum": 0}),
        json!({"type": "object"}),
    );
    let kind = json!({"enum": ["received", "sent", "refused", "complete"]});
    let event = object(&[
        ("cursor", cursor.clone()),
        ("kind", kind),
        ("protocol", string()),
        ("role", string()),
        ("system", string()),
        ("message", string()),
        ("bindings", values.clone()),
        ("keys", values),
        ("time", json!({"type": "string", "format": "date-time"})),
        ("reason?", string()),
    ]);
    let wait = json!({"type": "number", "minimum": 0, "maximum": MAX_WAIT.as_secs(), "default": 0});
    let parameters = [
        ("after", "The last cursor seen. 0 is the start.", cursor),
        ("wait", "How many seconds to wait for an event.", wait),
        limit_parameter(),
    ];
    let answer = object(&[("events", list(reference("Event")))]);
    let item = operation("events", "What has been committed, in order", None, answer);
    let item = json!({"get": with_query(item, &parameters)});
    (api.schema("Event", event)).route("/v1/events", get(events), item)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EventsQuery {
    #[serde(default)]
    after: u64,
    #[serde(default)]
    wait: f64,
    limit: Option<usize>,
}

async fn events(
    State(operations): State<Operations>,
    Parameters(query): Parameters<EventsQuery>,
) -> Outcome {
    let wait = wait_of(query.wait)?;
    let events = operations.events(query.after, query.limit, wait).await?;
    Ok(Answer(json!({"events": events})))
}

fn system_routes(api: Api) -> Api {
    let players = json!({"anyOf": [string(), list(string())]});
    let roles = json!({"type": "object", "additionalProperties": players});
    let system = object(&[
        ("name", string()),
        ("protocol", string()),
        ("playing", list(string())),
        ("roles", roles.clone()),
    ]);
    let all = object(&[("agent", string()), ("systems", list(reference("System")))]);
    let systems_item = operation("systems", "The agent's name and systems", None, all);

    let members = |id, summary, extra: (&str, Json)| {
        let (agent, role) = (("agent", string()), ("role?", string()));
        let request = closed(&[agent, role, ("system?", string()), extra]);
        let answer = object(&[("members", list(string()))]);
        json!({"post": operation(id, summary, Some(request), answer)})
    };
    let (address, discard) = (("address?", string()), json!({"type": "boolean"}));
    let add_item = members("add_member", "Adds a member to a `many` role", address);
    let remove_item = members("remove_member", "Removes a member", ("discard?", discard));

    let proposal = closed(&[
        ("system", string()),
        ("protocol", string()),
        ("roles", roles),
    ]);
    let summary = "Proposes a system through the facilitator, or asks to join one";
    let invite_item = operation("invite", summary, Some(proposal), reference("System"));

    let summary = "The other agents that offer to play a role";
    let names = object(&[("agents", list(string()))]);
    let parameters = [
        ("role", "The role.", string()),
        ("protocol", "Its protocol, if several have it.", string()),
    ];
    let mut discover_item = with_query(operation("discover", summary, None, names), &parameters);
    discover_item["parameters"][0]["required"] = true.into();

    api.schema("System", system)
        .route("/v1/systems", get(systems), json!({"get": systems_item}))
        .route("/v1/add_member", post(add_member), add_item)
        .route("/v1/remove_member", post(remove_member), remove_item)
        .route("/v1/invite", post(invite), json!({"post": invite_item}))
        .route("/v1/discover", get(discover), json!({"get": discover_item}))
}

async fn systems(State(operations): State<Operations>) -> Answer<Json> {
    Answer(json!({"agent": operations.agent().name(), "systems": operations.systems()}))
}

async fn add_member(
    State(operations): State<Operations>,
    JsonBody(member): JsonBody<AddMember>,
) -> Outcome {
    let members = operations.add_member(member).await?;
    Ok(Answer(json!({"members": members})))
}

async fn remove_member(
    State(operations): State<Operations>,
    JsonBody(member): JsonBody<RemoveMember>,
) -> Outcome {
    let members = operations.remove_member(member).await?;
    Ok(Answer(json!({"members": members})))
}

async fn invite(
    State(operations): State<Operations>,
    JsonBody(invite): JsonBody<Invite>,
) -> Outcome<SystemInfo> {
    operations.invite(invite).await.map(Answer)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RoleQuery {
    role: String,
    protocol: Option<String>,
}

async fn discover(
    State(operations): State<Operations>,
    Parameters(query): Parameters<RoleQuery>,
) -> Outcome {
    let agents = operations.advertisers(query.protocol.as_deref(), &query.role);
    Ok(Answer(json!({"agents": agents.await?})))
}
