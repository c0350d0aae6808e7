//! An operator's requests.

use serde_json::json;
use tempfile::TempDir;

use super::gateway::{Gateway, assert_refused, beside_a_socket, each, serve};
use crate::support::{enact, purchase, refusal_of_next, text};

#[test]
fn enactments_are_what_history_shows_with_its_filters_a_page_at_a_time() {
    let (config, _sally) = beside_a_socket("bob", "store = 'bob.db'");
    let folder = TempDir::new().unwrap();
    let gateway = Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
    let bob = gateway.client();
    let [fig, ..] = ["fig", "pear", "plum"].map(|it| bob.send("RFQ", &json!({"item": it})));
    let store = text(&folder.path().join("bob.db"));
    let history = enact(&["history", &store, "--format", "json"]).success();
    assert_eq!(
        bob.get("/v1/enactments")["enactments"],
        json!(history.json_lines())
    );

    let reason = json!({"keys": {"item": "plum"}, "reason": "too late"});
    assert_eq!(
        bob.post("/v1/abandon", &reason),
        (200, json!({"abandoned": 1}))
    );
    let next = &bob.get("/v1/enactments?limit=1")["next"];
    for (query, items) in [
        (format!("limit=1&after={next}").as_str(), json!(["pear"])),
        (
            &format!("ID={}", fig["ID"].as_str().unwrap()),
            json!(["fig"]),
        ),
        ("key=item=pear&system=main", json!(["pear"])),
        ("waiting_on=sally&incomplete", json!(["fig", "pear"])),
        ("waiting-on=bob", json!([])),
        ("idle=4h", json!([])),
        ("abandoned=true", json!(["plum"])),
    ] {
        let found = &bob.get(&format!("/v1/enactments?{query}"))["enactments"];
        assert_eq!(each(found, "/messages/0/bindings/item"), items, "{query}");
    }
    assert_eq!(
        each(&bob.get("/v1/waiting")["waiting"], "/count"),
        json!([2])
    );
    assert_eq!(
        bob.get("/v1/enactments?waiting_on=Seller")["hint"],
        "`Seller` is a role, and this needs the name of an agent: expected `sally`"
    );
    assert_eq!(
        bob.get("/v1/commitments?system=mian")["hint"],
        "there is no system `mian`: did you mean `main`?"
    );
    assert_eq!(
        bob.get("/v1/enactments?waiting_on=bob"),
        json!({"enactments": [], "next": null})
    );
    for (query, says) in [
        ("idle=4", "`idle`"),
        ("incomplte=1", "did you mean `incomplete`?"),
        ("after=x", "`next`"),
    ] {
        assert_refused(
            bob.request("GET", &format!("/v1/enactments?{query}"), ""),
            422,
            says,
        );
    }
}

#[test]
fn a_refused_message_is_retried_and_then_discarded() {
    let (folder, (config, sally)) = (TempDir::new().unwrap(), beside_a_socket("bob", ""));
    let gateway = Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
    let bob = gateway.client();
    bob.send("RFQ", &json!({"item": "fig"}));
    let later = format!(
        "/v1/events?after={}&wait=0.1",
        bob.wait_for(1, "sent", "RFQ")["cursor"]
    );
    for (count, path) in [(1, "/v1/retry"), (2, "/v1/discard")] {
        // A copy that was sent before the first refusal may still be in the socket.
        let refusals = || each(&bob.get(&later)["events"], "/kind");
        while refusals().as_array().unwrap().len() < count {
            sally.set_nonblocking(true).unwrap();
            if sally.peek(&mut [0; 2000]).is_ok() {
                gateway.hear(&sally, &refusal_of_next(&sally, "no figs"));
            }
        }
        let ids = each(&bob.get("/v1/parked")["parked"], "/id");
        assert_eq!(bob.post(path, &json!({"ids": ids})), (200, json!({})));
    }
    assert_eq!(
        bob.get("/v1/parked"),
        json!({"parked": [], "next": null, "count": 0})
    );
    assert_refused(
        bob.post("/v1/retry", &json!({"ids": [7]})),
        409,
        "nothing is parked",
    );
}

#[test]
fn erasing_reaches_the_answers_that_are_kept_for_repeats() {
    let (config, _sally) = beside_a_socket("bob", "store = 'bob.db'");
    let folder = TempDir::new().unwrap();
    let gateway = Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
    let bob = |key| gateway.client().with("Idempotency-Key", key);
    let (secret, pear) = (json!({"item": "a private matter"}), json!({"item": "pear"}));
    let (first, other) = (bob("1").send("RFQ", &secret), bob("2").send("RFQ", &pear));
    let conflict = bob("3").try_send("RFQ", &json!({"ID": first["ID"], "item": "fig"}));
    assert_refused(conflict, 409, "");

    assert_refused(
        bob("").post("/v1/erase", &json!({"keys": {}})),
        422,
        "`keys`",
    );
    let erased = bob("").post("/v1/erase", &json!({"keys": {"ID": first["ID"]}}));
    assert_eq!(erased, (200, json!({"erased": 1})));
    assert_refused(
        bob("1").try_send("RFQ", &secret),
        409,
        "has since been erased",
    );
    assert_eq!(bob("2").send("RFQ", &pear), other);
    for file in std::fs::read_dir(&folder).unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains("private") && !text.contains(first["ID"].as_str().unwrap()));
    }
}
