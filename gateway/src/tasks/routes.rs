//! The routes of a client's handlers, each beside its description.

use std::sync::Arc;

use axum::routing::{post, put};
use axum::{Extension, Json as Reply};
use enact::{Json, json};
use serde::Deserialize;

use super::answers::Answer;
use super::dispatcher::{Declare, Dispatcher, MOST_DECLARED, MOST_HELD, Polled};
use super::queries::{self, Query, Wait};
use crate::http::openapi::{closed, list, object, operation, reference, string};
use crate::http::{Api, JsonBody, state_schema};
use crate::operations::{Failure, MAX_WAIT, wait_of};

type Shared = Extension<Arc<Dispatcher>>;
type Outcome<T = Json> = Result<Reply<T>, Failure>;

const DEFAULT_HELD: usize = 256;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Poll {
    client: String,
    #[serde(default)]
    running: Vec<u64>,
    limit: Option<usize>,
    wait: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answers {
    client: String,
    answers: Vec<Answer>,
}

pub(crate) fn routes(api: Api) -> Api {
    let shared = Extension(Dispatcher::new(api.operations()));
    let api = api
        .schema("Found", found_schema())
        .schema("Owed", owed_schema())
        .schema("Draft", draft_schema());
    let routes = [
        (
            "/v1/handlers",
            put(declare),
            json!({"put": describe_declare()}),
        ),
        ("/v1/runs", post(poll), json!({"post": describe_poll()})),
        (
            "/v1/answers",
            post(answer),
            json!({"post": describe_answer()}),
        ),
        ("/v1/query", post(query), json!({"post": describe_query()})),
        ("/v1/wait", post(wait), json!({"post": describe_wait()})),
    ];
    routes.into_iter().fold(api, |api, (path, handler, item)| {
        api.route(path, handler.layer(shared.clone()), item)
    })
}

fn count() -> Json {
    json!({"type": "integer", "minimum": 0})
}

fn flag() -> Json {
    json!({"type": "boolean"})
}

fn values() -> Json {
    json!({"type": "object"})
}

fn seconds() -> Json {
    json!({"type": "number", "minimum": 0, "maximum": MAX_WAIT.as_secs(), "default": 0})
}

fn found_schema() -> Json {
    let names = ["protocol", "role", "system", "message", "form?"].map(|it| (it, string()));
    object(&[&names[..], &[("bindings", values())]].concat())
}

fn owed_schema() -> Json {
    let names = ["protocol", "system", "commitment", "debtor", "creditor"].map(|it| (it, string()));
    let times = json!({"type": "object", "additionalProperties": string()});
    let others = [
        ("keys", values()),
        ("state", state_schema()),
        ("due", json!({"type": ["string", "null"]})),
        ("reached", times),
    ];
    object(&[&names[..], &others].concat())
}

fn draft_schema() -> Json {
    object(&[
        ("message", string()),
        ("bindings", values()),
        ("after?", count()),
        ("system?", string()),
        ("form?", string()),
    ])
}

/// No client has the number 0.
fn number(client: &str) -> u64 {
    client.parse().unwrap_or(0)
}

fn describe_declare() -> Json {
    let some = |item| json!({"type": "array", "items": item, "maxItems": MOST_DECLARED});
    let handler = object(&[
        ("kind", json!({"enum": ["on", "when"]})),
        ("protocol?", string()),
        ("role?", string()),
        ("message", string()),
    ]);
    let trigger = object(&[
        (
            "kind",
            json!({"enum": ["received", "sent", "reached", "change"]}),
        ),
        ("protocol?", string()),
        ("message?", string()),
        ("commitment?", string()),
        ("state?", state_schema()),
        ("name?", string()),
        (
            "delay?",
            json!({"type": "number", "minimum": 0, "description": "In seconds."}),
        ),
        ("after_commit?", flag()),
    ]);
    let topic = object(&["performative?", "language?", "ontology?"].map(|it| (it, string())));
    let request = closed(&[
        ("handlers?", list(handler)),
        ("triggers?", some(trigger)),
        ("topics?", some(topic)),
        ("catch_up?", json!({"type": "boolean", "default": true})),
    ]);
    let summary =
        "Replace the handlers, triggers and KQML topics for which the agent has clients run code";
    operation(
        "declare",
        summary,
        Some(request),
        object(&[("client", string())]),
    )
}

async fn declare(Extension(dispatcher): Shared, JsonBody(declare): JsonBody<Declare>) -> Outcome {
    let client = dispatcher.declare(declare).await?;
    Ok(Reply(json!({"client": client.to_string()})))
}

fn describe_poll() -> Json {
    let request = closed(&[
        ("client", string()),
        ("running?", list(count())),
        (
            "limit?",
            json!({"type": "integer", "minimum": 0, "maximum": MOST_HELD, "default": DEFAULT_HELD}),
        ),
        ("wait?", seconds()),
    ]);
    let names = ["protocol?", "role?", "system?", "message?", "form?"].map(|it| (it, string()));
    let others = [
        ("run", count()),
        (
            "kind",
            json!({"enum": ["on", "when", "received", "sent", "reached", "change", "kqml"], "description": "A run that is `reached` has the fields of `Owed` too."}),
        ),
        ("index", count()),
        ("bindings?", values()),
        ("request?", reference("Kqml")),
    ];
    let answer = object(&[
        ("runs", list(object(&[&names[..], &others].concat()))),
        (
            "failures",
            list(object(&[("run", count()), ("error", string())])),
        ),
    ]);
    let summary = "Wait for runs, and keep those that are `running`, up to `limit` in all";
    operation("runs", summary, Some(request), answer)
}

async fn poll(Extension(dispatcher): Shared, JsonBody(poll): JsonBody<Poll>) -> Outcome<Polled> {
    let (limit, wait) = (
        poll.limit.unwrap_or(DEFAULT_HELD),
        wait_of(poll.wait.unwrap_or(0.0))?,
    );
    if limit > MOST_HELD {
        return Err(Failure::Unreadable(format!(
            "`limit` must be from 0 to {MOST_HELD}"
        )));
    }
    let polled = dispatcher.poll(number(&poll.client), &poll.running, limit, wait);
    polled.await.map(Reply)
}

fn describe_answer() -> Json {
    let answer = closed(&[
        ("run", count()),
        ("messages?", list(reference("Draft"))),
        ("replies?", list(reference("Kqml"))),
        ("error?", string()),
        ("permanent?", flag()),
    ]);
    let request = closed(&[("client", string()), ("answers", list(answer))]);
    let summary = "End runs, each with the messages that it sends or with an error";
    operation("answers", summary, Some(request), values())
}

async fn answer(Extension(dispatcher): Shared, JsonBody(body): JsonBody<Answers>) -> Reply<Json> {
    dispatcher.answer(number(&body.client), body.answers);
    Reply(json!({}))
}

fn describe_query() -> Json {
    let sources = [
        "forms",
        "sent",
        "received",
        "seen",
        "added",
        "removed",
        "members",
        "commitments",
    ];
    let request = closed(&[
        ("source", json!({"enum": sources})),
        ("message?", string()),
        ("role?", string()),
        ("commitment?", string()),
        ("state?", state_schema()),
        ("reached?", state_schema()),
        ("debtor?", string()),
        ("creditor?", string()),
        ("protocol?", string()),
        ("system?", string()),
        ("with?", values()),
        ("limit?", count()),
        ("run?", count()),
        ("messages?", list(reference("Draft"))),
        ("after?", count()),
    ]);
    let answer = object(&[
        (
            "found?",
            list(json!({"anyOf": [reference("Found"), reference("Owed")]})),
        ),
        ("members?", list(string())),
    ]);
    let summary = "Find forms, messages or commitments as a decision maker does or, within a handler's run, as that does";
    operation("query", summary, Some(request), answer)
}

async fn query(Extension(dispatcher): Shared, JsonBody(query): JsonBody<Query>) -> Outcome {
    queries::query(&dispatcher, query).await.map(Reply)
}

fn describe_wait() -> Json {
    let request = closed(&[
        ("until", json!({"enum": ["seen", "complete", "idle"]})),
        ("ticket?", reference("Instance")),
        ("message?", string()),
        ("wait?", seconds()),
    ]);
    let answer = object(&[("done", flag()), ("found?", reference("Found"))]);
    let summary = "Wait for a message that follows from another, for its enactment to be complete, or for the agent to be idle";
    operation("wait", summary, Some(request), answer)
}

async fn wait(Extension(dispatcher): Shared, JsonBody(wait): JsonBody<Wait>) -> Outcome {
    let patience = wait_of(wait.seconds.unwrap_or(0.0))?;
    (queries::wait(&dispatcher.operations, wait, patience).await).map(Reply)
}
