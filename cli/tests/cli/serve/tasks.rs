//! The routes of a client's handlers. The Python library's own tests go further.

use std::process::Command;

use enact_tests::postgres::Postgres;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::gateway::{Client, Gateway, assert_refused, each, serve};
use crate::support::{Finished, root};

/// One agent has both roles.
fn start(folder: &TempDir, store: &str) -> Gateway {
    let config = format!(
        "name = 'me'\nstore = '{store}'\nagents.me = 'udp://127.0.0.1:0'\n\
         systems.main = {{ protocol = 'Purchase', roles = {{ Buyer = 'me', Seller = 'me' }} }}"
    );
    let file = root("examples/protocols/purchase.bspl");
    Gateway::start(&mut serve(folder, &file, &[&config]))
}

fn declare(http: &Client, declaration: &Value) -> (u16, Value) {
    http.request("PUT", "/v1/handlers", &declaration.to_string())
}

fn quoting(http: &Client) -> Value {
    let handlers = json!({"handlers": [{"kind": "on", "message": "RFQ"}]});
    declare(http, &handlers).1["client"].take()
}

fn poll(http: &Client, client: &Value, running: &[&Value]) -> Value {
    let poll = json!({"client": client, "running": running, "limit": 1, "wait": 60});
    let (status, answer) = http.post("/v1/runs", &poll);
    assert_eq!(status, 200, "{answer}");
    answer
}

fn quote(http: &Client, client: &Value, run: &Value, bindings: &Value) {
    let answer = json!({"run": run, "messages": [{"message": "Quote", "bindings": bindings}]});
    let answers = json!({"client": client, "answers": [answer]});
    assert_eq!(http.post("/v1/answers", &answers).0, 200);
}

#[test]
fn a_run_is_handed_out_until_it_is_answered_and_the_first_answer_counts() {
    let folder = TempDir::new().unwrap();
    let gateway = start(&folder, "me.db");
    let (http, item) = (gateway.client(), json!({"item": "fig"}));
    let (client, rfq) = (quoting(&http), http.send("RFQ", &item));
    let run = &poll(&http, &client, &[])["runs"][0];
    assert_eq!((&run["role"], &run["bindings"]), (&json!("Seller"), &rfq));
    // The client does not say that it has the run, so the poll's answer has been lost.
    assert_eq!(&poll(&http, &client, &[])["runs"][0], run);

    for price in [4, 5] {
        quote(&http, &client, &run["run"], &json!({"price": price}));
    }
    http.post("/v1/wait", &json!({"until": "idle", "wait": 60}));
    let sent = json!({"source": "sent", "message": "Quote"});
    let found = &http.post("/v1/query", &sent).1["found"];
    assert_eq!(each(found, "/bindings/price"), json!([4]));
}

#[test]
fn a_declaration_outlives_its_agents_process_and_a_client_does_not() {
    let folder = TempDir::new().unwrap();
    let former = quoting(&start(&folder, "me.db").client());
    let gateway = start(&folder, "me.db");
    let http = gateway.client();
    http.send("RFQ", &json!({"item": "fig"}));
    assert_refused(
        http.post("/v1/runs", &json!({"client": former})),
        404,
        "declare",
    );
    let idle = |wait| {
        http.post("/v1/wait", &json!({"until": "idle", "wait": wait}))
            .1
    };
    assert_eq!(idle(0), json!({"done": false}));

    let client = quoting(&http);
    let run = &poll(&http, &client, &[])["runs"][0]["run"];
    quote(&http, &client, run, &json!({"price": "four"}));
    let failures = &poll(&http, &client, &[run])["failures"];
    assert!(failures[0]["error"].as_str().unwrap().contains("`price`"));

    // Withdrawing it drops the work that waits, although no client polls.
    assert_eq!(declare(&http, &json!({})).0, 200);
    assert_eq!(idle(60), json!({"done": true}));
    assert_refused(
        http.post("/v1/runs", &json!({"client": client})),
        409,
        "other handlers",
    );
}

#[test]
fn the_run_of_a_handler_that_another_program_lacks_is_parked_until_it_is_retried() {
    let folder = TempDir::new().unwrap();
    let gateway = start(&folder, "me.db");
    let http = gateway.client();
    for other in [
        json!({"handlers": [{"kind": "on", "message": "Reject"}]}),
        json!({"topics": [{"performative": "ask-one"}]}),
    ] {
        quoting(&http);
        let rfq = http.send("RFQ", &json!({"item": "fig"}));
        // The other program takes over while the first has the run.
        let first = quoting(&http);
        assert_eq!(poll(&http, &first, &[])["runs"][0]["bindings"], rfq);
        assert_eq!(declare(&http, &other).0, 200);
        http.post("/v1/wait", &json!({"until": "idle", "wait": 60}));
        let parked = &http.get("/v1/parked")["parked"][0];
        assert!(parked["error"].as_str().unwrap().contains("no handler"));

        let client = quoting(&http);
        assert_eq!(
            http.post("/v1/retry", &json!({"ids": [parked["id"]]})).0,
            200
        );
        let run = &poll(&http, &client, &[])["runs"][0];
        assert_eq!(run["bindings"], rfq);
        quote(&http, &client, &run["run"], &json!({"price": 4}));
        http.post("/v1/wait", &json!({"until": "idle", "wait": 60}));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_replica_takes_over_the_run_of_one_that_is_killed() {
    let (postgres, folder) = (Postgres::start().await, TempDir::new().unwrap());
    let first = start(&folder, &postgres.url());
    let http = first.client();
    http.send("RFQ", &json!({"item": "fig"}));
    http.wait_for(1, "received", "RFQ");
    let rfq = poll(&http, &quoting(&http), &[])["runs"][0]["bindings"].take();

    let second = start(&folder, &postgres.url());
    let http = second.client();
    let client = quoting(&http);
    assert_eq!(
        http.post("/v1/runs", &json!({"client": client})).1["runs"],
        json!([])
    );
    drop(first);
    let run = &poll(&http, &client, &[])["runs"][0];
    assert_eq!(run["bindings"], rfq);
    quote(&http, &client, &run["run"], &json!({"price": 4}));
    assert_eq!(
        http.wait_for(1, "received", "Quote")["bindings"]["ID"],
        rfq["ID"]
    );
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let folder = TempDir::new().unwrap();
    let gateway = start(&folder, "me.db");
    let http = gateway.client();
    let (client, on) = (quoting(&http), json!({"kind": "on", "message": "RFQ"}));
    let named = json!({"kind": "change", "name": "a"});
    for (declaration, says) in [
        (json!({"handlers": [on, on]}), "two handlers"),
        (
            json!({"handlers": [{"kind": "on", "message": "RFQ", "role": "Buyer"}]}),
            "no role `Buyer` that receives",
        ),
        (
            json!({"handlers": [{"kind": "when", "message": "Qoute"}]}),
            "`Quote`",
        ),
        (json!({"triggers": [named, named]}), "two triggers"),
        (json!({"triggers": [{"kind": "sent"}]}), "`message`"),
        (
            json!({"triggers": [{"kind": "change", "delay": -1}]}),
            "delay",
        ),
    ] {
        assert_refused(declare(&http, &declaration), 422, says);
    }
    let ticket = json!({"system": "main", "message": "RFQ", "bindings": {"item": "fig"}});
    for (path, body, says) in [
        ("runs", json!({"client": client, "wait": 301}), "`wait`"),
        (
            "runs",
            json!({"client": client, "limit": 10_001}),
            "`limit`",
        ),
        (
            "query",
            json!({"source": "forms", "message": "Quote", "with": {"price": 4}}),
            "no value for `price`",
        ),
        (
            "query",
            json!({"source": "seen", "message": "RFQ", "system": "mian"}),
            "no system",
        ),
        (
            "query",
            json!({"source": "members", "message": "RFQ"}),
            "every member",
        ),
        (
            "wait",
            json!({"until": "complete", "ticket": ticket}),
            "every value",
        ),
        (
            "kqml/send",
            json!({"message": "(tell"}),
            "not a KQML message",
        ),
    ] {
        assert_refused(http.post(&format!("/v1/{path}"), &body), 422, says);
    }
    assert_eq!(http.post("/v1/runs", &json!({"client": client})).0, 200);
}

#[test]
#[ignore = "needs Python"]
fn the_python_library_passes_its_tests() {
    let mut python = Command::new(std::env::var("ENACT_PYTHON").unwrap_or("python3".into()));
    let (tests, source) = (root("clients/python/tests"), root("clients/python/src"));
    python
        .args([
            "-m",
            "pytest",
            "--quiet",
            "-Werror",
            "-p",
            "no:cacheprovider",
            &tests,
        ])
        .env("ENACT_COMMAND", env!("CARGO_BIN_EXE_enact"))
        .env("PYTHONPATH", source);
    Finished::from(python.output().unwrap()).success();
}
