//! A Rust agent that mounts the gateway.

use axum::Router;
use axum::body::Body;
use axum::http::Request;
use axum::routing::get;
use enact::store::MemoryStore;
use enact::{After, Agent, Config, Enactment, Group, Json, System, json};
use http_body_util::BodyExt;
use ping::{msg, out, role};
use tower::ServiceExt;

use crate::Gateway;

enact::protocol! {
    Ping {
        roles Caller, Echo
        parameters out id: key int, out answer: string

        Caller -> Echo: Ping[out id]
        Echo -> Caller: Pong[in id, out answer]
    }
}

struct Polite;

impl ping::Echo for Polite {
    async fn on_ping(
        &self,
        _: &msg::Ping,
        e: Enactment<'_, role::Echo, After<msg::Ping>>,
    ) -> enact::Result<()> {
        let answer = "hello".into();
        e.send(out::Pong { answer })?;
        Ok(())
    }
}

/// Ann has a store, and Ben has none.
async fn group() -> Group {
    let system = System::new("Ping", [("Caller", "ann"), ("Echo", "ben")]);
    let agent = |name| Agent::builder(Config::new(name).system("main", system.clone()));
    let ann = (agent("ann").role(role::Caller, ())).store(MemoryStore::default());
    let ben = agent("ben").role(role::Echo, Polite);
    Group::start([ann, ben]).await.unwrap()
}

async fn ask(app: &Router, token: &str, path: &str, body: Option<Json>) -> (u16, Json) {
    let request = Request::builder()
        .method(if body.is_some() { "POST" } else { "GET" })
        .uri(path)
        .header("host", "localhost")
        .header("authorization", format!("Bearer {token}"))
        .body(Body::from(body.unwrap_or_default().to_string()));
    let response = app.clone().oneshot(request.unwrap()).await.unwrap();
    let (status, body) = (response.status(), response.into_body().collect().await);
    let answer = serde_json::from_slice(&body.unwrap().to_bytes());
    (status.as_u16(), answer.unwrap_or_default())
}

#[tokio::test]
async fn its_routes_go_beside_a_programs_own_and_guard_only_themselves() {
    let group = group().await;
    let routes = |name, token| Gateway::new(&group[name]).token(token).router().unwrap();
    let app = (Router::new().route("/health", get(async || "true")))
        .merge(routes("ann", "a"))
        .nest("/ben", routes("ben", "b"));
    assert_eq!(ask(&app, "", "/health", None).await, (200, json!(true)));
    assert_eq!(ask(&app, "", "/other", None).await.0, 404);
    assert_eq!(ask(&app, "b", "/v1/forms", None).await.0, 401);

    let ping = json!({"messages": [{"message": "Ping", "bindings": {"id": 7}}]});
    assert_eq!(ask(&app, "a", "/v1/send", Some(ping)).await.0, 200);
    let (_, events) = ask(&app, "a", "/v1/events?after=1&wait=60", None).await;
    let answer = json!({"id": 7, "answer": "hello"});
    assert_eq!(events["events"][0]["bindings"], answer);

    let (_, document) = ask(&app, "b", "/ben/openapi.json", None).await;
    assert_eq!(document["servers"][0]["url"], "/ben");
    let (status, answer) = ask(&app, "b", "/ben/v1/events", None).await;
    let reason = json!("events are kept in a store, and `ben` has none");
    assert_eq!((status, &answer["reason"]), (404, &reason));
    group.shutdown().await;
    assert_eq!(ask(&app, "a", "/v1/events", None).await.0, 503);
}

#[tokio::test]
async fn a_token_must_be_usable() {
    let group = group().await;
    assert!(Gateway::new(&group["ann"]).token(" ").router().is_err());
    group.shutdown().await;
}
