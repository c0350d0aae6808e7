//! The routes for an operator, beside their descriptions.

use std::collections::BTreeMap;

use axum::Json as Answer;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use enact::__private::{parse_duration, select_by_text};
use enact::history::{Cursor, Filter};
use enact::{CommitmentState, Json, json};
use serde::Deserialize;

use super::api::Api;
use super::commitments::{read_state, state_schema};
use super::extract::{JsonBody, Parameters};
use super::openapi::{
    closed, list, object, operation, reference, string, string_or_null, with_query,
};
use super::routes::{Outcome, key_parameter, limit_parameter, read_limit, sort_out};
use crate::operations::{Failure, Operator, ParkedPage};

pub(super) fn add(api: Api<Operator>) -> Api<Operator> {
    ending_routes(parked_routes(enactments_routes(api)))
}

pub(super) fn count() -> Json {
    json!({"type": "integer", "minimum": 0})
}

pub(super) fn page_of(name: &str, item: Json) -> Json {
    let next = json!({"type": ["integer", "null"]});
    object(&[(name, list(item)), ("next", next)])
}

fn after_parameter() -> (&'static str, &'static str, Json) {
    ("after", "The `next` of the page before.", count())
}

/// What [`read_listing`] reads.
pub(super) fn listing_parameters() -> [(&'static str, &'static str, Json); 16] {
    let flag = json!({"type": "boolean"});
    [
        ("protocol", "Only of this protocol.", string()),
        ("role", "Only where the agent has this role.", string()),
        ("system", "Only in this system.", string()),
        key_parameter(),
        (
            "waiting_on",
            "Only where it is this agent's move.",
            string(),
        ),
        ("idle", "Only open ones, idle so long: `4h`.", string()),
        ("incomplete", "Only the open ones.", flag.clone()),
        ("abandoned", "Only the abandoned ones.", flag.clone()),
        ("set_aside", "Only those of another version.", flag),
        ("commitment", "Only commitments of this name.", string()),
        ("state", "Only commitments in this state.", state_schema()),
        ("debtor", "Only commitments that this agent owes.", string()),
        ("creditor", "Only those owed to this agent.", string()),
        ("party", "Only those where it is either.", string()),
        after_parameter(),
        limit_parameter(),
    ]
}

/// As a line of `enact history --format json`.
fn enactment_schema() -> Json {
    let (values, flag) = (|| json!({"type": "object"}), || json!({"type": "boolean"}));
    let state = json!({"enum": ["undelivered", "refused"]});
    let delivery = object(&[("to", string()), ("state", state), ("reason?", string())]);
    let step = object(&[
        ("sent", flag()),
        ("message", string()),
        ("bindings", values()),
        ("time", json!({"type": "string", "format": "date-time"})),
        ("delivery?", list(delivery)),
    ]);
    let next = object(&[
        ("message", string()),
        ("role", string()),
        ("agent", string_or_null()),
        ("keys", values()),
    ]);
    let source = object(&[("message", string()), ("sender", string())]);
    let wait = object(&[
        ("parameter", string()),
        ("keys", values()),
        ("from", list(source)),
    ]);
    let form = object(&[("message", string()), ("bindings", values())]);
    object(&[
        ("protocol", string()),
        ("role", string()),
        ("system", string()),
        ("keys", values()),
        ("complete", flag()),
        ("abandoned?", string()),
        ("set_aside?", string()),
        ("waiting_on", list(string())),
        ("next", list(next)),
        ("messages", list(step)),
        ("commitments?", list(reference("Commitment"))),
        ("waits_for", list(wait)),
        ("enabled", list(form)),
    ])
}

fn enactments_routes(api: Api<Operator>) -> Api<Operator> {
    let mut page = page_of("enactments", reference("Enactment"));
    page["properties"]["hint"] = string();
    let listing = operation("enactments", "What `enact history` shows", None, page);
    let listing = json!({"get": with_query(listing, &listing_parameters())});

    let names = ["agent", "protocol", "message", "since"].map(|it| (it, string()));
    let counts = object(&[&names[..], &[("count", count())]].concat());
    let summary = "How many open enactments wait on each agent, for each message";
    let counts = operation(
        "waiting",
        summary,
        None,
        object(&[
            ("waiting", list(counts)),
            ("open", count()),
            ("overdue", count()),
        ]),
    );
    api.schema("Enactment", enactment_schema())
        .route("/v1/enactments", get(enactments), listing)
        .route("/v1/waiting", get(waiting), json!({"get": counts}))
}

async fn enactments(
    State(operator): State<Operator>,
    Parameters(pairs): Parameters<Vec<(String, String)>>,
) -> Result<Response, Failure> {
    let (filter, after, limit) = read_listing(pairs)?;
    let page = operator.enactments(&filter, after, limit).await?;
    if page.enactments.is_empty() {
        return Ok(Answer(operator.hinted(json!(page), &filter).await?).into_response());
    }
    Ok(Answer(page).into_response())
}

/// The filter that a query has, with its `after` and its `limit`.
pub(super) fn read_listing(
    pairs: Vec<(String, String)>,
) -> Result<(Filter, Cursor, Option<usize>), Failure> {
    let mut filter = Filter::default();
    let [
        mut idle,
        mut incomplete,
        mut abandoned,
        mut set_aside,
        mut state,
        mut after,
        mut limit,
    ] = Default::default();
    let settings = &mut [
        ("protocol", &mut filter.protocol),
        ("role", &mut filter.role),
        ("system", &mut filter.system),
        ("waiting_on", &mut filter.waiting_on),
        ("idle", &mut idle),
        ("incomplete", &mut incomplete),
        ("abandoned", &mut abandoned),
        ("set_aside", &mut set_aside),
        ("commitment", &mut filter.commitment),
        ("state", &mut state),
        ("debtor", &mut filter.debtor),
        ("creditor", &mut filter.creditor),
        ("party", &mut filter.party),
        ("after", &mut after),
        ("limit", &mut limit),
    ];
    let keys = sort_out(pairs, settings)?;
    select_by_text(&mut filter, keys);
    filter.idle = (idle.map(|it| parse_duration(&it)).transpose())
        .map_err(|why| Failure::Unreadable(format!("`idle` cannot be read: {why}")))?;
    filter.incomplete = read_flag("incomplete", incomplete.as_deref())?;
    filter.abandoned = read_flag("abandoned", abandoned.as_deref())?;
    filter.set_aside = read_flag("set_aside", set_aside.as_deref())?;
    filter.state = state.as_deref().map(read_state).transpose()?;
    let after = (after.map_or_else(|| Ok(Cursor::default()), |it| it.parse()))
        .map_err(|_| Failure::unreadable("`after` must be the `next` of the page before"))?;
    Ok((filter, after, read_limit(limit)))
}

pub(super) fn read_flag(name: &str, text: Option<&str>) -> Result<bool, Failure> {
    match text.map(str::to_ascii_lowercase).as_deref() {
        Some("" | "true" | "1") => Ok(true),
        None | Some("false" | "0") => Ok(false),
        Some(_) => Err(Failure::Unreadable(format!(
            "`{name}` must be true or false"
        ))),
    }
}

async fn waiting(State(operator): State<Operator>) -> Outcome {
    let mut late = Filter::default();
    late.state = Some(CommitmentState::Violated);
    Ok(Answer(json!({
        "waiting": operator.waiting().await?,
        "open": operator.count_open().await?,
        "overdue": operator.count_commitments(&late).await?,
    })))
}

fn parked_routes(api: Api<Operator>) -> Api<Operator> {
    let work = object(&[
        ("id", count()),
        ("what", string()),
        ("error", string()),
        ("protocol", string()),
        ("role", string()),
        ("system", string_or_null()),
        ("message", string_or_null()),
        ("keys", json!({"type": "object"})),
    ]);
    let summary = "The work that has failed too often, and the messages that peers have refused";
    let mut page = page_of("parked", work);
    page["properties"]["count"] = count();
    let listing = operation("parked", summary, None, page);
    let listing = with_query(listing, &[after_parameter(), limit_parameter()]);
    let order = |id, summary| {
        let request = closed(&[("ids", list(count()))]);
        json!({"post": operation(id, summary, Some(request), object(&[]))})
    };
    let retry_item = order("retry", "Tries parked work again");
    let discard_item = order("discard", "Drops parked work for good");
    api.route("/v1/parked", get(parked), json!({"get": listing}))
        .route("/v1/retry", post(retry), retry_item)
        .route("/v1/discard", post(discard), discard_item)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PageQuery {
    #[serde(default)]
    after: u64,
    limit: Option<usize>,
}

async fn parked(
    State(operator): State<Operator>,
    Parameters(page): Parameters<PageQuery>,
) -> Outcome<ParkedPage> {
    operator.parked(page.after, page.limit).await.map(Answer)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `ids`")]
struct Ids {
    ids: Vec<u64>,
}

async fn retry(State(operator): State<Operator>, JsonBody(work): JsonBody<Ids>) -> Outcome {
    operator.retry(&work.ids).await?;
    Ok(Answer(json!({})))
}

async fn discard(State(operator): State<Operator>, JsonBody(work): JsonBody<Ids>) -> Outcome {
    operator.discard(&work.ids).await?;
    Ok(Answer(json!({})))
}

fn ending_routes(api: Api<Operator>) -> Api<Operator> {
    let order = |id, summary, done, extra: Option<(&str, Json)>| {
        let mut properties = vec![("keys", json!({"type": "object", "minProperties": 1}))];
        properties.extend(["protocol?", "role?", "system?"].map(|it| (it, string())));
        properties.extend(extra);
        let answer = object(&[(done, count())]);
        json!({"post": operation(id, summary, Some(closed(&properties)), answer)})
    };
    let summary = "Gives up the enactments that have these values";
    let abandon_item = order("abandon", summary, "abandoned", Some(("reason", string())));
    let summary = "Removes the enactments that have these values, for good";
    let erase_item = order("erase", summary, "erased", None);
    api.route("/v1/abandon", post(abandon), abandon_item).route(
        "/v1/erase",
        post(erase),
        erase_item,
    )
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `keys`")]
struct Ending {
    keys: BTreeMap<String, Json>,
    protocol: Option<String>,
    role: Option<String>,
    system: Option<String>,
    reason: Option<String>,
}

impl Ending {
    fn filter(self) -> Filter {
        let mut filter = Filter::default();
        filter.keys = self.keys.into_iter().collect();
        (filter.protocol, filter.role, filter.system) = (self.protocol, self.role, self.system);
        filter
    }
}

async fn abandon(
    State(operator): State<Operator>,
    JsonBody(mut ending): JsonBody<Ending>,
) -> Outcome {
    let lacking = || Failure::unreadable("abandoning needs a `reason`, which the history keeps");
    let reason = ending.reason.take().ok_or_else(lacking)?;
    let count = operator.abandon(&ending.filter(), &reason).await?;
    Ok(Answer(json!({"abandoned": count})))
}

async fn erase(State(operator): State<Operator>, JsonBody(ending): JsonBody<Ending>) -> Outcome {
    if ending.reason.is_some() {
        return Err(Failure::unreadable(
            "erasing keeps nothing, so it takes no `reason`",
        ));
    }
    let count = operator.erase(&ending.filter()).await?;
    Ok(Answer(json!({"erased": count})))
}
