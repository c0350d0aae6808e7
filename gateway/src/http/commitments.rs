//! The route for commitments, beside its description.

use axum::Json as Answer;
use axum::extract::State;
use axum::routing::get;
use enact::__private::{excerpt, suggestion};
use enact::{CommitmentState, Json, json};

use super::api::Api;
use super::extract::Parameters;
use super::openapi::{list, object, operation, reference, string, with_query};
use super::operating::{count, listing_parameters, read_flag, read_listing};
use super::routes::Outcome;
use crate::operations::{Failure, Operator};

pub(crate) fn state_schema() -> Json {
    json!({"enum": CommitmentState::ALL})
}

pub(super) fn read_state(text: &str) -> Result<CommitmentState, Failure> {
    CommitmentState::from_keyword(&text.to_lowercase()).ok_or_else(|| {
        let hint = suggestion(text, CommitmentState::ALL.map(CommitmentState::keyword));
        Failure::Unreadable(format!(
            "no commitment has the state `{}`: {hint}",
            excerpt(&text)
        ))
    })
}

pub(super) fn add(api: Api<Operator>) -> Api<Operator> {
    let (values, optional) = (json!({"type": "object"}), json!(["string", "null"]));
    let commitment = object(&[
        ("commitment", string()),
        ("keys", values.clone()),
        ("debtor", string()),
        ("creditor", string()),
        ("state", state_schema()),
        ("due", json!({"type": optional, "format": "date-time"})),
        ("since", json!({"type": "string", "format": "date-time"})),
        ("awaits", json!({"type": optional})),
        ("protocol", string()),
        ("role", string()),
        ("system", string()),
        ("enactment", values),
    ]);
    let page = object(&[
        ("commitments", list(reference("Commitment"))),
        ("next", json!({"type": optional})),
        ("count?", count()),
        ("hint?", string()),
    ]);
    let mut parameters = listing_parameters().to_vec();
    for after in parameters.iter_mut().filter(|it| it.0 == "after") {
        after.2 = string();
    }
    let flag = json!({"type": "boolean"});
    parameters.push(("count", "Also count those of all pages.", flag));
    let summary = "The commitments as they stand now, with what is due next";
    let item = with_query(operation("commitments", summary, None, page), &parameters);
    let api = api.schema("Commitment", commitment);
    api.route("/v1/commitments", get(commitments), json!({"get": item}))
}

async fn commitments(
    State(operator): State<Operator>,
    Parameters(mut pairs): Parameters<Vec<(String, String)>>,
) -> Outcome {
    let place = pairs.iter().position(|it| it.0 == "count");
    let is_counted = read_flag("count", place.map(|it| pairs.remove(it).1).as_deref())?;
    let (filter, after, limit) = read_listing(pairs)?;
    let found = operator.commitments(&filter, after, limit).await?;
    let mut page = json!(found);
    if found.commitments.is_empty() {
        page = operator.hinted(page, &filter).await?;
    }
    if is_counted {
        page["count"] = operator.count_commitments(&filter).await?.into();
    }
    Ok(Answer(page))
}
