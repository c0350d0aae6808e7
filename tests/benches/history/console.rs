//! The requests that each screen of the console makes, through the gateway's routes.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::Request;
use enact::history::History;
use enact::store::{Entry, Store, Write};
use enact::{Json, Result, Uuid, json};
use enact_gateway::internal::{Api, Operations, Operator};
use futures_util::future::try_join_all;
use tower::ServiceExt;

use crate::{purchase, start, time};

async fn get(routes: &Router, path: &str) -> Result<Json> {
    let request = Request::get(format!("/v1/{}", path.replace('"', "%22")));
    let answer = routes.clone().oneshot(request.body(Body::empty())?).await?;
    assert!(answer.status().is_success(), "{path}: {answer:?}");
    let body = to_bytes(answer.into_body(), usize::MAX).await?;
    Ok(serde_json::from_slice(&body)?)
}

/// As when the page is first opened there.
async fn screen(routes: &Router, name: &str, paths: &[&str]) -> Result<()> {
    time(&format!("the console: {name}"), async || {
        for paths in [&["about", "console/protocols"], paths] {
            try_join_all(paths.iter().map(|it| get(routes, it))).await?;
        }
        Ok(())
    })
    .await
}

pub(crate) async fn screens(history: History) -> Result<()> {
    let routes = &Api::operating(Operator::visiting(history).await?).into_router(false);
    let first = get(routes, "console/summaries?limit=1").await?["summaries"][0].take();
    let (key, value) = first["keys"].as_object().unwrap().iter().next().unwrap();
    let protocols = get(routes, "console/protocols").await?;
    let has_commitments = protocols["protocols"][0]["commitments"] != json!([]);

    let mut overview = vec!["waiting", "parked?limit=3", "backlogs"];
    overview.extend(has_commitments.then_some("commitments?state=violated&limit=5"));
    screen(routes, "overview", &overview).await?;
    for (name, query) in [
        ("enactments", ""),
        ("a search by key", &format!("key={key}={value}")),
        ("those that wait on zoe", "waiting_on=zoe"),
        ("those that are idle", "idle=4h"),
        ("those that are complete", "complete=true"),
    ] {
        screen(
            routes,
            name,
            &[&format!("console/summaries?limit=50&{query}")],
        )
        .await?;
    }
    let one = format!("console/enactment?limit=100&keys={}", first["keys"]);
    screen(routes, "one enactment", &[&one, "parked?limit=1000"]).await?;
    if has_commitments {
        screen(routes, "commitments", &["commitments?limit=50"]).await?;
    }
    screen(routes, "parked work", &["parked?limit=50"]).await
}

/// Gives each of a store's open purchases the form that its seller would have there.
pub(crate) async fn play(store: &Arc<dyn Store>, count: u128) -> Result<()> {
    let rescind = |number| {
        let Some(Write::AddMessage(first)) = purchase(number, "bob", false).next() else {
            unreachable!("a purchase begins with a message");
        };
        let entry = Entry {
            message: "Rescind".to_owned(),
            bindings: json!({"ID": Uuid::from_u128(number), "price": 4}).to_string(),
            ..first
        };
        Write::AddForm(entry, "Rescind".to_owned())
    };
    let bobs = count - crate::PAGE as u128;
    for first in (0..bobs).step_by(10_000) {
        let numbers = first..bobs.min(first + 10_000);
        store.commit(numbers.map(rescind).collect()).await?;
    }
    // Without its tally, an agent takes a role to have no history.
    let tally = Write::Put(
        "tally/Purchase/Seller".into(),
        json!({"open": count}).to_string(),
    );
    store.commit([tally].into()).await?;
    let agent = start(store).await?;
    let routes = &Api::new(&Operations::new(&agent)).into_router(false);
    let forms = get(routes, "forms?limit=24").await?;
    assert_eq!(forms["forms"].as_array().unwrap().len(), 24);
    screen(routes, "play", &["forms?limit=24", "systems"]).await?;
    agent.shutdown().await;
    Ok(())
}
