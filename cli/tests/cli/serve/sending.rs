//! What a set may leave out, and how it is refused.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::gateway::{Gateway, assert_refused, beside_a_socket, each, serve};
use crate::support::{purchase, write};

fn id(number: u8) -> String {
    format!("01930000-0000-7000-8000-{number:012}")
}

fn rfq(number: u8) -> String {
    let id = id(number);
    format!(
        r#"(tell :sender bob :language bspl :system main :content (RFQ :ID "{id}" :item "fig"))"#
    )
}

#[test]
fn in_values_come_from_the_one_form_that_fits() {
    let (folder, (config, bob)) = (TempDir::new().unwrap(), beside_a_socket("sally", ""));
    let gateway = Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
    let sally = gateway.client();
    assert_refused(
        sally.try_send("Quote", &json!({"price": 4})),
        409,
        "`Quote` is not enabled. Either its `in` values are not known yet",
    );
    gateway.hear(&bob, &(rfq(1) + &rfq(2)));
    sally.wait_for(2, "received", "RFQ");

    let quote = json!({"message": "Quote", "bindings": {"ID": id(1), "price": 4}});
    let rescind = json!({"message": "Rescind", "bindings": {"ID": id(1), "rescinded": true}});
    let set = json!({"messages": [quote, rescind]}).to_string();
    let dependent = sally.request("POST", "/v1/send", &set);
    assert_refused(dependent, 409, "this `Quote`, send that first");

    let several = sally.try_send("Quote", &json!({"item": "fig", "price": 4}));
    assert_eq!(
        each(&several.1["enabled"], "/bindings/ID"),
        json!([id(1), id(2)])
    );
    assert_refused(several, 409, "choose one by giving `ID`");
    let (quote, whole) = (
        json!({"ID": id(1), "price": 4}),
        json!({"ID": id(1), "item": "fig", "price": 4}),
    );
    let messages = json!([{"system": "main", "message": "Quote", "bindings": whole}]);
    for result in ["accepted", "duplicate"] {
        let answer = json!({"result": result, "messages": messages});
        assert_eq!(sally.try_send("Quote", &quote), (200, answer));
    }

    let changed = sally.try_send("Quote", &json!({"ID": id(1), "price": 5}));
    let rescind =
        json!({"system": "main", "message": "Rescind", "bindings": {"ID": id(1), "price": 4}});
    assert_eq!(changed.1["enabled"], json!([rescind]));
    assert_refused(changed, 409, "`price`");
    let others = sally.try_send("Buy", &json!({"ID": id(2), "done": true}));
    assert_eq!(each(&others.1["enabled"], "/message"), json!(["Quote"]));
    assert_refused(others, 409, "only the `Buyer` sends `Buy`");

    let set = json!({"messages": [
        {"message": "Quote", "bindings": {"price": 6}},
        {"message": "Rescind", "bindings": {"ID": id(1), "price": 9, "rescinded": true}},
    ]});
    assert_eq!(sally.post("/v1/send", &set).0, 409);
    assert_eq!(sally.send("Quote", &json!({"price": 7}))["ID"], id(2));
}

#[test]
fn what_cannot_be_read_is_refused_and_changes_nothing() {
    let (folder, (config, _sally)) = (TempDir::new().unwrap(), beside_a_socket("bob", ""));
    let gateway = Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
    let bob = gateway.client();
    let good = r#"{"message": "RFQ", "bindings": {"item": "fig"}}"#;
    for (bad, says) in [
        (
            r#"{"message": "RQF", "bindings": {}}"#,
            "did you mean `RFQ`?",
        ),
        (
            r#"{"message": "RFQ", "bindings": {}}"#,
            "no value for `item`",
        ),
        (
            r#"{"message": "RFQ", "bindings": {"item": 4}}"#,
            "expected a string",
        ),
        (
            r#"{"message": "RFQ", "bindings": {"itme": ""}}"#,
            "did you mean `item`?",
        ),
        (
            r#"{"message": "RFQ", "bindings": {"item": "", "item": ""}}"#,
            "twice",
        ),
        (
            r#"{"message": "RFQ", "bindings": {}, "system": "mian"}"#,
            "no system `mian`",
        ),
        (
            r#"{"message": "RFQ", "binding": {}}"#,
            "unknown field `binding`",
        ),
        (
            r#"{"message": "Buy", "bindings": {"price": 18446744073709551616}}"#,
            "64 bits",
        ),
        ("{", "cannot be read"),
    ] {
        let body = format!(r#"{{"messages": [{good}, {bad}]}}"#);
        assert_refused(bob.request("POST", "/v1/send", &body), 422, says);
    }
    let many = format!(r#"{{"messages": [{}]}}"#, vec![good; 10_001].join(","));
    let large = format!(r#"{{"messages": [{good}]}}{}"#, " ".repeat(32 << 20));
    for (method, path, body, status, says) in [
        ("POST", "/v1/send", &*many, 422, "from 1 to 10000"),
        ("POST", "/v1/send", &large, 413, "4 MiB"),
        ("POST", "/v1/send", "", 422, "a JSON object"),
        ("GET", "/v1/send", "", 405, "does not take GET"),
        ("GET", "/v1/from", "", 404, "/openapi.json"),
        ("GET", "/v2/forms", "", 404, "/openapi.json"),
        ("GET", "/v1/events?wait=301", "", 422, "from 0 to 300"),
        ("GET", "/v1/events?wait=NaN", "", 422, "from 0 to 300"),
        ("GET", "/v1/events?after=-1", "", 422, "after"),
        ("GET", "/v1/events?limit=0", "", 422, "from 1 to 1000"),
        ("GET", "/v1/forms?limit=1001", "", 422, "from 1 to 1000"),
        ("GET", "/v1/forms?after=7", "", 422, "`next`"),
        (
            "GET",
            "/v1/forms?message=Qoute",
            "",
            422,
            "did you mean `Quote`?",
        ),
        ("GET", "/v1/forms?id=7", "", 422, "did you mean `ID`?"),
        ("GET", "/v1/forms?ID=7", "", 422, "expected a UUID"),
    ] {
        assert_refused(bob.request(method, path, body), status, says);
    }
    assert_eq!(bob.get("/v1/events?after=0"), json!({"events": []}));
}

#[test]
fn values_pass_through_exactly_and_keys_are_made_fresh() {
    let folder = TempDir::new().unwrap();
    let file = write(
        &folder.path().join("ledger.bspl"),
        "Ledger { roles Clerk
           parameters out id: key int, out count: int, out sum: decimal, out at: timestamp, out rate: float
           Clerk -> Clerk: Enter[out id, out count, out sum, out at, out rate] }",
    );
    let config = "name = 'cy'\nstore = 'cy.db'\nagents.cy = 'udp://127.0.0.1:0'\n\
                  systems.main = { protocol = 'Ledger', roles = { Clerk = 'cy' } }";
    let gateway = Gateway::start(&mut serve(&folder, &file, &[config]));
    let clerk = gateway.client();
    let mut entry = json!({
        "count": i64::MAX,
        "sum": "12345678901234567890.12345670",
        "at": "2026-01-31T09:30:00.123456789+01:00",
        "rate": 4,
    });
    let [first, second] = [(); 2].map(|()| clerk.send("Enter", &entry));
    assert_ne!(first["id"], second["id"]);
    (entry["id"], entry["rate"]) = (first["id"].clone(), json!(4.0));
    assert_eq!(first, entry);
    for kind in ["sent", "complete"] {
        assert_eq!(clerk.wait_for(1, kind, "Enter")["bindings"], entry);
    }
}

#[test]
fn a_full_backlog_refuses_a_set_and_a_peers_refusal_is_an_event() {
    let (config, sally) = beside_a_socket("bob", "limits.backlog = 1");
    let folder = TempDir::new().unwrap();
    let gateway = Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
    let (bob, fig) = (gateway.client(), json!({"item": "fig"}));
    let first = bob.send("RFQ", &fig);
    assert_refused(
        bob.try_send("RFQ", &fig),
        429,
        "the backlog for `sally` is full",
    );

    gateway.hear(&sally, &crate::support::refusal_of_next(&sally, "no figs"));
    let refused = bob.wait_for(1, "refused", "RFQ");
    assert_eq!(refused["bindings"], first);
    assert!(refused["reason"].as_str().unwrap().contains("no figs"));
    let events: Value = each(&bob.get("/v1/events")["events"], "/kind");
    assert_eq!(events, json!(["sent", "refused"]));
    bob.send("RFQ", &fig);
}
