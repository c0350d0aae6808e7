//! The routes that give the whole of an agent, or of a long enactment, in a small answer. Those under
//! `/v1/console` are shaped for the console's page, and change with it.

use axum::Json as Answer;
use axum::extract::State;
use axum::routing::get;
use enact::history::Filter;
use enact::{Json, json};
use serde::Deserialize;
use serde_json::Map;

use super::api::Api;
use super::extract::Parameters;
use super::openapi::{list, object, operation, reference, string, string_or_null, with_query};
use super::operating::{count, listing_parameters, page_of, read_flag, read_listing};
use super::routes::{Outcome, limit_parameter};
use crate::operations::{Lines, Operator, Sieve, read_json};

pub(super) fn add(api: Api<Operator>) -> Api<Operator> {
    enactment_route(summaries_route(backlogs_route(protocols_route(api))))
}

fn flag() -> Json {
    json!({"type": "boolean"})
}

fn values() -> Json {
    json!({"type": "object"})
}

#[allow(clippy::needless_pass_by_value, reason = "callers make it in place")]
fn map_of(item: Json) -> Json {
    json!({"type": "object", "additionalProperties": item})
}

/// The path item of a route that is no promise.
fn for_console(mut operation: Json) -> Json {
    operation["description"] = "It is for the console alone, and changes without notice.".into();
    operation["x-internal"] = true.into();
    json!({"get": operation})
}

/// The length of a list, and its first few.
fn counted(item: Json) -> Json {
    object(&[("count", count()), ("first", list(item))])
}

pub(super) fn add_about<S: Clone + Send + Sync + 'static>(
    api: Api<S>,
    operator: Operator,
    is_read_only: bool,
) -> Api<S> {
    let about = move || {
        let has_store =
            (operator.running()).map(|it| enact::__private::untyped::has_store(it.agent()));
        std::future::ready(Answer(json!({
            "agent": operator.name(),
            "version": env!("CARGO_PKG_VERSION"),
            "hosts_agent": has_store.is_some(),
            "has_store": !matches!(has_store, Some(Ok(false))),
            "read_only": is_read_only,
            "fingerprints": operator.fingerprints(),
        })))
    };
    let answer = object(&[
        ("agent", string()),
        ("version", string()),
        ("hosts_agent", flag()),
        ("has_store", flag()),
        ("read_only", flag()),
        ("fingerprints", map_of(string())),
    ]);
    let item = operation(
        "about",
        "Whose gateway this is, and what it can do",
        None,
        answer,
    );
    api.route("/v1/about", get(about), json!({"get": item}))
}

fn protocols_route(api: Api<Operator>) -> Api<Operator> {
    let named = |rest: &[(&str, Json)]| {
        object(&[&[("name", string()), ("comment", string_or_null())], rest].concat())
    };
    let field = named(&[("shape", reference("Shape")), ("optional", flag())]);
    let shape = object(&[
        ("kind", string()),
        ("name?", string()),
        ("comment?", string_or_null()),
        ("item?", reference("Shape")),
        ("variants?", list(named(&[]))),
        ("fields?", list(field)),
    ]);
    let default = json!({"type": ["string", "null"], "description": "As JSON."});
    let parameter = named(&[
        ("shape", reference("Shape")),
        ("default", default),
        ("can_be_fresh", flag()),
    ]);
    let party = object(&[("role", string()), ("parameter", string_or_null())]);
    let message = named(&[
        ("sender", party.clone()),
        ("recipients", list(party)),
        ("ins", list(string())),
        ("outs", list(string())),
        ("nils", list(string())),
        ("keys", list(string())),
        ("may_send", flag()),
    ]);
    let protocol = named(&[
        (
            "roles",
            list(object(&[("name", string()), ("many", flag())])),
        ),
        ("parameters", list(parameter)),
        ("messages", list(message)),
        ("commitments", list(string())),
    ]);
    let answer = object(&[("protocols", list(protocol))]);
    let item = operation("protocols", "The agent's protocols", None, answer);
    (api.schema("Shape", shape)).route("/v1/console/protocols", get(protocols), for_console(item))
}

async fn protocols(State(operator): State<Operator>) -> Outcome {
    Ok(Answer(json!({"protocols": operator.protocols().await?})))
}

fn backlogs_route(api: Api<Operator>) -> Api<Operator> {
    let backlog = object(&[
        ("peer", string()),
        ("undelivered", count()),
        ("parked", count()),
    ]);
    let summary = "How many messages each peer has not accepted";
    let item = operation(
        "backlogs",
        summary,
        None,
        object(&[("backlogs", list(backlog))]),
    );
    api.route("/v1/backlogs", get(backlogs), json!({"get": item}))
}

async fn backlogs(State(operator): State<Operator>) -> Outcome {
    Ok(Answer(json!({"backlogs": operator.backlogs().await?})))
}

fn summaries_route(api: Api<Operator>) -> Api<Operator> {
    let one_move = object(&[("agent", string_or_null()), ("keys", values())]);
    let moves = object(&[
        ("message", string()),
        ("role", string()),
        ("count", count()),
        ("first", list(one_move)),
    ]);
    let stamp = object(&[("message", string()), ("time", string())]);
    let summary = object(&[
        ("protocol", string()),
        ("role", string()),
        ("system", string()),
        ("keys", values()),
        ("complete", flag()),
        ("abandoned", string_or_null()),
        ("set_aside", string_or_null()),
        ("waiting_on", counted(string())),
        ("moves", list(moves)),
        ("lines", count()),
        ("first", stamp.clone()),
        ("last", stamp),
        ("undelivered", count()),
        ("refused", count()),
    ]);
    let page = page_of("summaries", reference("Summary"));
    let item = operation(
        "summaries",
        "Enactments, with counts in place of their messages",
        None,
        page,
    );
    let sieve = [
        (
            "complete",
            "Only complete ones. A page may end early.",
            flag(),
        ),
        (
            "waiting_for",
            "Only where this message is a move. A page may end early.",
            string(),
        ),
    ];
    let parameters = [&listing_parameters()[..], &sieve].concat();
    let item = for_console(with_query(item, &parameters));
    (api.schema("Summary", summary)).route("/v1/console/summaries", get(summaries), item)
}

async fn summaries(
    State(operator): State<Operator>,
    Parameters(mut pairs): Parameters<Vec<(String, String)>>,
) -> Outcome {
    let mut take = |name: &str| Some(pairs.extract_if(.., |it| it.0 == name).last()?.1);
    let sieve = Sieve {
        complete: read_flag("complete", take("complete").as_deref())?,
        waiting_for: take("waiting_for"),
    };
    let (mut filter, after, limit) = read_listing(pairs)?;
    filter.incomplete |= sieve.waiting_for.is_some();
    operator
        .summaries(&filter, &sieve, after, limit)
        .await
        .map(Answer)
}

fn enactment_route(api: Api<Operator>) -> Api<Operator> {
    let delivery = object(&[("to", string()), ("state", string()), ("reason?", string())]);
    let line = object(&[
        ("line", count()),
        ("sent", flag()),
        ("message", string()),
        ("bindings", values()),
        ("time", string()),
        ("delivery?", list(delivery)),
    ]);
    let detail = object(&[
        ("parties", map_of(string())),
        ("matching", count()),
        ("messages", list(line.clone())),
        ("unaccepted", counted(line)),
        (
            "waits_for",
            counted(object(&[("parameter", string()), ("keys", values())])),
        ),
        ("forms", map_of(count())),
        ("commitments", counted(reference("Commitment"))),
    ]);
    let parameters = [
        ("keys", "The keys that name it, as a JSON object.", string()),
        ("protocol", "Its protocol.", string()),
        ("role", "The agent's role in it.", string()),
        ("system", "Its system.", string()),
        ("find", "Only the messages that have this text.", string()),
        (
            "unaccepted",
            "Only the undelivered and the refused.",
            flag(),
        ),
        ("skip", "How many of those messages to pass over.", count()),
        limit_parameter(),
    ];
    let answer = json!({"allOf": [reference("Summary"), detail]});
    let item = operation(
        "enactment",
        "One enactment, with a page of its messages",
        None,
        answer,
    );
    let mut item = with_query(item, &parameters);
    item["parameters"][0]["required"] = true.into();
    api.route("/v1/console/enactment", get(enactment), for_console(item))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EnactmentQuery {
    keys: String,
    protocol: Option<String>,
    role: Option<String>,
    system: Option<String>,
    #[serde(default)]
    find: String,
    #[serde(default)]
    unaccepted: bool,
    #[serde(default)]
    skip: usize,
    limit: Option<usize>,
}

async fn enactment(
    State(operator): State<Operator>,
    Parameters(query): Parameters<EnactmentQuery>,
) -> Outcome {
    let keys = read_json::<Map<String, Json>>(query.keys.as_bytes())?.into_iter();
    let mut filter = Filter::default();
    filter.keys = keys.collect();
    (filter.protocol, filter.role, filter.system) = (query.protocol, query.role, query.system);
    let lines = Lines {
        find: query.find,
        unaccepted: query.unaccepted,
        skip: query.skip,
        limit: query.limit,
    };
    operator.enactment(&filter, &lines).await.map(Answer)
}
