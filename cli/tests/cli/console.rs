//! `enact console`, and the routes that the page uses.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::history::fixture;
use crate::serve::gateway::{Gateway, assert_refused, each, serve};
use crate::support::{Finished, command, enact, root, text, write};

fn console(store: &str, options: &[&str]) -> Gateway {
    Gateway::start(
        command(&["console", store])
            .args(options)
            .env_remove("ENACT_TOKEN"),
    )
}

fn path_of(keys: &Value) -> String {
    let keys: String = url::form_urlencoded::byte_serialize(keys.to_string().as_bytes()).collect();
    format!("/v1/console/enactment?keys={keys}")
}

/// The store is a copy of the fixture, and no agent has it.
pub(crate) fn shows_and_mends_the_fixture(store: &str) {
    let gateway = console(store, &[]);
    let client = gateway.client();
    let about = client.get("/v1/about");
    assert_eq!(
        (&about["agent"], &about["hosts_agent"]),
        (&json!("sally"), &json!(false))
    );
    let protocols = client.get("/v1/console/protocols");
    let messages = each(&protocols["protocols"][0]["messages"], "/name");
    assert_eq!(
        messages,
        json!(["RFQ", "Quote", "Rescind", "Buy", "Reject"])
    );
    let backlogs = json!([{"peer": "bob", "undelivered": 1, "parked": 0}]);
    assert_eq!(client.get("/v1/backlogs")["backlogs"], backlogs);
    let paths = client.get("/openapi.json")["paths"].take();
    assert!(paths.get("/v1/erase").is_some() && paths.get("/v1/send").is_none());

    let parked = client.get("/v1/parked")["parked"][0].take();
    let (ids, path) = (json!({"ids": [parked["id"]]}), path_of(&parked["keys"]));
    assert_eq!(
        client.get(&path)["parties"],
        json!({"Buyer": "bob", "Seller": "sally"})
    );
    assert_eq!(client.post("/v1/retry", &ids).0, 200);
    assert_eq!(client.post("/v1/discard", &ids).0, 200);
    assert_eq!(client.get("/v1/parked")["count"], 0);
    let abandon = json!({"keys": parked["keys"], "reason": "no figs"});
    assert_eq!(
        client.post("/v1/abandon", &abandon).1,
        json!({"abandoned": 1})
    );
    assert_eq!(client.get(&path)["abandoned"], "no figs");
    let erase = json!({"keys": parked["keys"]});
    assert_eq!(client.post("/v1/erase", &erase).1, json!({"erased": 1}));
    assert_refused(client.request("GET", &path, ""), 404, "no enactment");
}

#[test]
fn it_works_on_a_store_of_the_first_release_with_no_agent_and_no_file() {
    let folder = TempDir::new().unwrap();
    let store = fixture(&folder);
    let looking = console(&store, &["--read-only"]);
    let erasing = looking
        .client()
        .post("/v1/erase", &json!({"keys": {"item": "fig"}}));
    assert_refused(erasing, 403, "read-only");
    let all = looking.client().get("/v1/console/summaries")["summaries"].take();
    let complete = looking.client().get("/v1/console/summaries?complete")["summaries"].take();
    let expected = all
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["complete"] == true);
    assert_eq!(complete, expected.cloned().collect::<Value>());
    assert!(complete != all && complete != json!([]));
    for (query, is_found) in [
        ("Buy", true),
        ("Buy&waiting_on=sally", false),
        ("RFQ", false),
    ] {
        let found = looking
            .client()
            .get(&format!("/v1/console/summaries?waiting_for={query}"));
        assert_eq!(found["summaries"] != json!([]), is_found, "{query}");
    }
    shows_and_mends_the_fixture(&store);

    let missing = text(&folder.path().join("missing.db"));
    enact(&["console", &missing, "--listen", "127.0.0.1:0"]).assert_fault("missing.db");
    assert!(!Path::new(&missing).exists());
}

fn notes(folder: &TempDir) -> Gateway {
    let source = "Notes { roles Me  parameters out id key, out done  private line: int
        Me -> Me: Begin[out id]
        Me -> Me: Add[in id, nil done, out line key]
        Me -> Me: End[in id, out done] }";
    let file = write(&folder.path().join("notes.bspl"), source);
    let config = "name = 'me'\nagents.me = 'udp://127.0.0.1:0'\n\
                  systems.main = { protocol = 'Notes', roles = { Me = 'me' } }";
    Gateway::start(&mut serve(folder, &file, &[config]))
}

#[test]
fn a_long_enactment_comes_a_page_at_a_time() {
    let folder = TempDir::new().unwrap();
    let gateway = notes(&folder);
    let (me, path) = (gateway.client(), path_of(&json!({"id": 1})));
    me.send("Begin", &json!({"id": 1}));
    let lines = (100..130).map(|it| json!({"message": "Add", "bindings": {"id": 1, "line": it}}));
    let set = json!({"messages": lines.collect::<Value>()});
    assert_eq!(me.post("/v1/send", &set).0, 200);
    for (query, matching, lines) in [
        ("skip=29&limit=5", 31, json!([30, 31])),
        ("find=bEGIN", 1, json!([1])),
        ("find=line+%3D+11&skip=8", 10, json!([20, 21])),
        ("unaccepted=true", 0, json!([])),
        ("skip=99", 31, json!([])),
    ] {
        let answer = me.get(&format!("{path}&{query}"));
        assert_eq!(
            (&answer["lines"], &answer["matching"]),
            (&json!(31), &json!(matching))
        );
        assert_eq!(each(&answer["messages"], "/line"), lines, "{query}");
    }
    let unnamed = path_of(&json!({"line": 100}));
    assert_refused(me.request("GET", &unnamed, ""), 404, "no enactment");
    assert_refused(
        me.request("GET", "/v1/console/enactment?keys=7", ""),
        422,
        "JSON",
    );
}

#[test]
fn keys_that_are_spelled_alike_are_never_taken_for_one_another() {
    let folder = TempDir::new().unwrap();
    let gateway = notes(&folder);
    let keys = [json!("\"7\""), json!("7"), json!(7)].map(|id| json!({"id": id}));
    let me = gateway.client();
    for keys in &keys {
        me.send("Begin", keys);
    }
    for keys in keys.iter().rev() {
        assert_eq!(me.get(&path_of(keys))["keys"], *keys);
        assert_eq!(
            me.post("/v1/erase", &json!({"keys": keys})).1,
            json!({"erased": 1})
        );
    }
}

#[test]
#[ignore = "needs Node, Chromium and the built `tender` example"]
fn a_person_can_use_it_in_a_browser() {
    let mut node = Command::new("node");
    node.args(["--test", &root("cli/tests/console/console.test.js")]);
    node.env("ENACT_COMMAND", env!("CARGO_BIN_EXE_enact"));
    Finished::from(node.output().unwrap()).success();
}
