//! Lets a client send and ask KQML under its agent's name. Its handlers are run as its tasks are.

mod json;

use std::time::Duration;

use axum::Json as Reply;
use axum::extract::State;
use axum::routing::post;
use enact::kqml::{Error, Expr, Message, Refusal, Topic};
use enact::{Json, json};
use serde::Deserialize;

pub(crate) use self::json::{read_message, write_message};
use crate::http::openapi::{object, operation, reference, string};
use crate::http::{Api, JsonBody};
use crate::operations::{Failure, MAX_WAIT, Operations, wait_of};

const DEFAULT_WAIT: Duration = Duration::from_secs(30);

/// The messages that one of a client's handlers is for.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TopicEntry {
    performative: Option<String>,
    language: Option<String>,
    ontology: Option<String>,
}

impl TopicEntry {
    pub(crate) fn topic(&self) -> Topic {
        let topic = (self.performative.as_deref()).map_or_else(Topic::any, Topic::performative);
        let topic = self
            .language
            .iter()
            .fold(topic, |topic, it| topic.language(it));
        self.ontology
            .iter()
            .fold(topic, |topic, it| topic.ontology(it))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Outgoing {
    message: Json,
    wait: Option<f64>,
}

impl Outgoing {
    fn read(&self) -> Result<(Message, Duration), Failure> {
        let message = read_message(&self.message).map_err(Failure::Unreadable)?;
        Ok((message, self.wait.map_or(Ok(DEFAULT_WAIT), wait_of)?))
    }
}

pub(crate) fn routes(api: Api) -> Api {
    let expression =
        "A string, a number, a list, {\"word\": …}, {\"text\": KQML} or another message.";
    let parameters = json!({"type": "object", "additionalProperties": {"description": expression}});
    let parts = object(&[("performative", string()), ("parameters?", parameters)]);
    let wait = json!({"type": "number", "minimum": 0, "maximum": MAX_WAIT.as_secs(), "default": DEFAULT_WAIT.as_secs()});
    let request = object(&[("message", reference("Kqml")), ("wait?", wait)]);
    let answer = object(&[(
        "answer",
        json!({"anyOf": [reference("Kqml"), {"type": "null"}]}),
    )]);
    let summary = "Send a KQML message, of which the agent keeps no record";
    let sending = operation(
        "kqml_send",
        summary,
        Some(request.clone()),
        json!({"type": "object"}),
    );
    let summary = "Send a KQML message, and wait for its first answer, which is null if none comes";
    let asking = operation("kqml_ask", summary, Some(request), answer);
    api.schema("Kqml", json!({"anyOf": [string(), parts]}))
        .route("/v1/kqml/send", post(send), json!({"post": sending}))
        .route("/v1/kqml/ask", post(ask), json!({"post": asking}))
}

async fn send(
    State(operations): State<Operations>,
    JsonBody(body): JsonBody<Outgoing>,
) -> Result<Reply<Json>, Failure> {
    let (message, wait) = body.read()?;
    let sent = operations
        .agent()
        .router()
        .with_timeout(wait)
        .send(message)
        .await;
    sent.map(|()| Reply(json!({}))).map_err(unsent)
}

async fn ask(
    State(operations): State<Operations>,
    JsonBody(body): JsonBody<Outgoing>,
) -> Result<Reply<Json>, Failure> {
    let (message, wait) = body.read()?;
    let refusal =
        |performative, comment| Message::new(performative).with("comment", Expr::string(comment));
    let answer = match operations
        .agent()
        .router()
        .with_timeout(wait)
        .ask(message)
        .await
    {
        Ok(answer) => Some(answer),
        Err(Error::Refused(Refusal::Sorry(comment))) => Some(refusal("sorry", comment)),
        Err(Error::Refused(Refusal::Error(comment))) => Some(refusal("error", comment)),
        Err(Error::Timeout(_)) => None,
        Err(error) => return Err(unsent(error)),
    };
    Ok(Reply(json!({"answer": answer.as_ref().map(write_message)})))
}

fn unsent(error: Error) -> Failure {
    Failure::rejected(enact::Error::from(error))
}
