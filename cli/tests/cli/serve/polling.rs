//! A party that polls, across restarts.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::gateway::{Gateway, PURCHASE, beside_a_socket, each, serve};
use crate::facilitator::Running;
use crate::support::{Finished, enact_with_input, purchase, write};

pub(super) fn curl(flags: &[&str], gateway: &Gateway, path: &str) -> Value {
    let mut curl = Command::new("curl");
    curl.args([
        "--silent",
        "--show-error",
        "--noproxy",
        "*",
        "--max-time",
        "120",
    ]);
    let output = curl
        .args(flags)
        .arg(format!("{}{path}", gateway.url))
        .output();
    Finished::from(output.unwrap())
        .success()
        .stdout
        .parse()
        .unwrap()
}

#[test]
#[ignore = "needs curl"]
fn curl_plays_a_durable_seller_by_polling_across_a_kill() {
    let (folder, hub) = (TempDir::new().unwrap(), Running::start());
    let start = |name: &str| {
        let config = format!(
            "name = '{name}'\nstore = '{name}.db'\nfacilitator = 'tcp://{}'\n{PURCHASE}",
            hub.socket
        );
        Gateway::start(&mut serve(&folder, &purchase(), &[&config]))
    };
    let poll = |seller: &Gateway, after: &Value| {
        let path = format!("/v1/events?after={after}&wait=60&limit=1");
        curl(&[], seller, &path)["events"][0].take()
    };
    let quote = |seller: &Gateway, rfq: &Value| {
        let bindings = json!({"ID": rfq["bindings"]["ID"], "price": 4});
        let body = json!({"messages": [{"message": "Quote", "bindings": bindings}]}).to_string();
        let key = format!("Idempotency-Key: event-{}", rfq["cursor"]);
        curl(&["--header", &key, "--data", &body], seller, "/v1/send")
    };
    let (buyer, seller) = (start("bob"), start("sally"));
    let bob = buyer.client();
    let fig = bob.send("RFQ", &json!({"item": "fig"}));
    let rfq = poll(&seller, &json!(0));
    assert_eq!((&rfq["kind"], &rfq["bindings"]), (&json!("received"), &fig));
    let first = quote(&seller, &rfq);

    drop(seller);
    bob.send("RFQ", &json!({"item": "pear"}));
    let seller = start("sally");
    // The script has not saved its cursor, and so deals with the first event again.
    assert_eq!(poll(&seller, &json!(0)), rfq);
    assert_eq!(quote(&seller, &rfq), first);
    let (mut event, mut completed) = (rfq, Vec::new());
    while completed.len() < 2 {
        event = poll(&seller, &event["cursor"]);
        match (
            event["kind"].as_str().unwrap(),
            event["message"].as_str().unwrap(),
        ) {
            ("received", "RFQ") => assert_eq!(quote(&seller, &event)["result"], "accepted"),
            ("sent", "Quote") => {
                bob.wait_for(
                    1 + usize::from(event["bindings"]["item"] == "pear"),
                    "received",
                    "Quote",
                );
                bob.send("Buy", &json!({"ID": event["bindings"]["ID"], "done": true}));
            }
            ("complete", _) => completed.push(event.clone()),
            other => assert_eq!(other, ("received", "Buy")),
        }
    }
    assert_eq!(
        each(&completed.into(), "/bindings/item"),
        json!(["fig", "pear"])
    );
    assert_eq!(
        curl(&[], &seller, "/v1/forms"),
        json!({"forms": [], "next": null})
    );
}

#[test]
fn with_no_store_a_cursor_from_before_a_restart_misses_nothing_since() {
    let (folder, (config, _sally)) = (TempDir::new().unwrap(), beside_a_socket("bob", ""));
    let mut cursor = json!(0);
    for item in ["fig", "pear"] {
        let gateway = Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
        gateway.client().send("RFQ", &json!({"item": item}));
        let events = &gateway.client().get(&format!("/v1/events?after={cursor}"))["events"];
        assert_eq!(each(events, "/bindings/item"), json!([item]));
        cursor = events[0]["cursor"].clone();
    }
}

#[test]
fn it_takes_up_a_store_that_play_has_left_and_shares_it_with_nobody() {
    let (config, _sally) = beside_a_socket("bob", "store = 'bob.db'");
    let folder = TempDir::new().unwrap();
    let config = format!("\u{feff}{}", config.replace('\n', "\r\n"));
    let file = write(&folder.path().join("bob.toml"), &config);
    let rfq = json!({"send": [{"message": "RFQ", "bindings": {"item": "fig"}}]}).to_string();
    let play = || enact_with_input(&["play", &purchase(), "--config", &file], rfq.as_bytes());
    let sent = play().success().json_lines()[1]["messages"][0]["bindings"].take();
    let gateway = Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
    assert_eq!(
        gateway.client().wait_for(1, "sent", "RFQ")["bindings"],
        sent
    );
    play().assert_fault("bob.db");
}
