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

        /// Asks whether anybody is there.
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
    let reason = json!(
        "events are kept in a store, and `ben` has none; give it a `store` in its configuration"
    );
    assert_eq!((status, &answer["reason"]), (404, &reason));
    group.shutdown().await;
    assert_eq!(ask(&app, "a", "/v1/events", None).await.0, 503);
}

/// What a browser gets that has no token: the status, the security policy and the text.
async fn open(app: &Router, path: &str) -> (u16, Option<String>, String) {
    let request = Request::get(path).header("host", "localhost");
    let request = request.header("accept", "text/html").body(Body::empty());
    let response = app.clone().oneshot(request.unwrap()).await.unwrap();
    let (head, body) = response.into_parts();
    let policy = head.headers.get("content-security-policy");
    let body = body.collect().await.unwrap().to_bytes();
    (
        head.status.as_u16(),
        policy.map(|it| it.to_str().unwrap().to_owned()),
        String::from_utf8(body.to_vec()).unwrap(),
    )
}

#[tokio::test]
async fn a_nested_console_finds_its_files_and_only_those_need_no_token() {
    let group = group().await;
    let routes = Gateway::new(&group["ann"]).token("a").router().unwrap();
    let app = Router::new().nest("/agents/ann", routes);
    let (status, policy, page) = open(&app, "/agents/ann").await;
    assert_eq!(status, 401);
    assert!(
        policy
            .unwrap()
            .starts_with("default-src 'none'; script-src 'self';")
    );
    let links: Vec<_> = page
        .split('"')
        .filter(|it| it.contains("console/"))
        .collect();
    assert!(links.contains(&"/agents/ann/console/main.js"));
    for link in links {
        assert_eq!(open(&app, link).await.0, 200, "{link}");
    }
    for path in [
        "v1/about",
        "v1/console/protocols",
        "openapi.json",
        "console/other.js",
    ] {
        assert_eq!(open(&app, &format!("/agents/ann/{path}")).await.0, 401);
    }
    let (_, answer) = ask(&app, "a", "/agents/ann/v1/console/protocols", None).await;
    let ping = &answer["protocols"][0]["messages"][0];
    assert_eq!(ping["comment"], "Asks whether anybody is there.");
    group.shutdown().await;
}

#[tokio::test]
async fn a_read_only_gateway_refuses_every_route_that_is_posted_to() {
    let group = group().await;
    let app = (Gateway::new(&group["ann"]).token("a").read_only().router()).unwrap();
    let (_, about) = ask(&app, "a", "/v1/about", None).await;
    assert_eq!(about["read_only"], true);
    // What `enact gen` writes for this protocol, so a client can attach to a Rust agent.
    assert_eq!(about["fingerprints"], json!({"Ping": "5b6d5a0ea4394f94"}));
    let (_, document) = ask(&app, "a", "/openapi.json", None).await;
    let paths = document["paths"].as_object().unwrap().iter();
    let paths = paths
        .filter(|it| it.1.get("post").is_some())
        .map(|it| it.0.as_str());
    let paths: Vec<_> = paths
        .chain(cfg!(feature = "mcp").then_some("/mcp"))
        .collect();
    assert!(paths.contains(&"/v1/send") && paths.contains(&"/v1/erase"));
    for path in paths {
        let (status, answer) = ask(&app, "a", path, Some(json!({}))).await;
        let reason = json!("this gateway is read-only");
        assert_eq!((status, &answer["reason"]), (403, &reason), "{path}");
    }
    group.shutdown().await;
}

#[tokio::test]
async fn a_token_must_be_usable() {
    let group = group().await;
    assert!(Gateway::new(&group["ann"]).token(" ").router().is_err());
    group.shutdown().await;
}
