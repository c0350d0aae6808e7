//! A script that plays by JSON lines.

use std::io::BufReader;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Game, ID, config, enabled};
use crate::support::{
    command, enact, purchase, read_until, refusal_of_next, socket, uninterrupted, write,
};

#[test]
fn a_script_plays_a_role_and_cannot_break_the_protocol() {
    let mut game = Game::start(&["main"], command);
    assert_eq!(
        game.line(),
        json!({"ready": true, "enabled": [{"message": "RFQ", "bindings": {}}]})
    );

    let rfq = json!({"emit": [{"message": "RFQ", "bindings": {"ID": ID, "item": "fig"}}]});
    for result in ["accepted", "duplicate"] {
        game.say(&rfq);
        assert_eq!(
            game.line(),
            json!({"result": result, "enabled": [{"message": "RFQ", "bindings": {}}]})
        );
    }
    game.quote_and_rescind();
    let (quoted, rescinded) = (game.line(), game.line());
    assert_eq!(
        quoted["received"],
        json!({"message": "Quote", "bindings": {"ID": ID, "item": "fig", "price": 4}})
    );
    assert_eq!(
        (enabled(&quoted), enabled(&rescinded)),
        (vec!["RFQ", "Buy", "Reject"], vec!["RFQ", "Reject"])
    );

    for bad in [
        "nonsense",
        r#"{"receive": {"message": "RFQ", "bindings": {}}}"#,
    ] {
        game.say(bad);
        assert!(game.line()["error"].is_string());
    }
    game.say(json!({"emit": [{"message": "Buy", "bindings": {"ID": ID, "item": "fig", "price": 4, "done": true}}]}));
    assert_eq!(
        game.line()["reason"],
        "`Buy` cannot be sent: `rescinded` is already bound, in `Rescind`"
    );
    game.say(
        json!({"emit": [{"message": "Quote", "bindings": {"ID": ID, "item": "fig", "price": 1}}]}),
    );
    assert_eq!(
        game.line()["reason"],
        "only the `Seller` sends `Quote`, and that is `sally`"
    );
    game.say(
        json!({"emit": [{"message": "Reject", "bindings": {"ID": ID, "price": 4, "done": true}}]}),
    );
    assert_eq!(enabled(&game.line()), ["RFQ"]);
    game.finish();
}

#[test]
fn with_several_systems_instances_and_forms_name_theirs() {
    let mut game = Game::start(&["east", "west"], command);
    assert_eq!(
        game.line()["enabled"][1],
        json!({"message": "RFQ", "bindings": {}, "system": "west"})
    );
    game.say(json!({"emit": [{"message": "RFQ", "bindings": {"ID": ID, "item": "fig"}}]}));
    assert_eq!(
        game.line()["reason"],
        "an instance needs a `system`: expected one of `east`, `west`"
    );
    game.say(json!({"emit": [{"message": "RFQ", "bindings": {"ID": ID, "item": "fig"}, "system": "west"}]}));
    assert_eq!(game.line()["result"], "accepted");
    assert_eq!(game.quote_and_rescind()["meta"]["system"], "west");
    assert_eq!(game.line()["received"]["system"], "west");
    game.finish();
}

#[test]
fn a_mistake_in_the_configuration_is_shown_at_its_line() {
    let (folder, sally) = (TempDir::new().unwrap(), socket());
    let play = |text: String| {
        enact(&[
            "play",
            &purchase(),
            "--config",
            &write(&folder.path().join("bob.toml"), text),
        ])
    };
    let finished = play(config(&sally, &["main"]).replace("Buyer", "Byer"));
    finished.assert_fault("bob.toml:7:");
    finished.assert_fault("roles = { Byer");
    finished.assert_fault("did you mean `Buyer`?");
    play(config(&sally, &[])).assert_fault("`bob` has a role in no system");
}

#[test]
fn a_piped_line_that_is_not_utf_8_is_refused_and_the_next_is_read() {
    let mut game = Game::start(&["main"], command);
    game.line();
    game.say_bytes(b"caf\xe9\r\n\xef\xbb\xbf");
    assert_eq!(game.line()["error"], "line 1: it is not UTF-8");
    game.say(json!({"emit": [{"message": "RFQ", "bindings": {"ID": ID, "item": "fig"}}]}));
    assert_eq!(game.line()["result"], "accepted");
    game.finish();
}

#[test]
#[cfg(unix)]
fn a_signal_shuts_the_agent_down_though_its_input_is_open() {
    for name in ["TERM", "INT"] {
        let mut game = Game::start(&["main"], command);
        let _open = game.child.stdin.take();
        game.line();
        crate::support::signal(&game.child, name);
        game.finish();
    }
}

#[test]
fn a_default_and_an_absent_field_are_left_out_of_json_both_ways() {
    let carrier = socket();
    let config = config(&carrier, &["main"]).replace("Purchase", "Freight");
    let config = config
        .replace("Buyer", "Shipper")
        .replace("Seller", "Carrier");
    let file = crate::support::root("tests/logs/freight.bspl");
    let mut game = Game::of(&file, &config, carrier, command);
    let ask = json!({"load": "L1", "stops": [{"place": "Ulm", "note": null}], "weight": 0});
    game.say(json!({"emit": [{"message": "Ask", "bindings": ask}]}));
    let mut packet = [0; 2000];
    let (size, bob) = uninterrupted(|| game.sally.recv_from(&mut packet));
    let sent: Value = serde_json::from_slice(&packet[..size]).unwrap();
    assert_eq!(
        sent[0]["payload"],
        json!({"load": "L1", "stops": [{"place": "Ulm"}]})
    );

    let payload = json!({"load": "L1", "price": {"amount": "4.50", "currency": "EUR"}});
    let quote =
        json!([{"schema": "Freight/Quote", "payload": payload, "meta": {"system": "main"}}]);
    game.sally
        .send_to(quote.to_string().as_bytes(), bob)
        .unwrap();
    let received = std::iter::repeat_with(|| game.line()).find(|it| enabled(it).contains(&"Take"));
    assert!(received.unwrap().to_string().contains(r#""weight":0"#));
    game.finish();
}

#[test]
fn a_script_is_told_why_it_waits_and_what_a_peer_has_refused() {
    let (config, sally) = crate::serve::gateway::beside_a_socket("bob", "limits.backlog = 1");
    let mut game = Game::of(&purchase(), &config, sally, command);
    game.line();
    let rfq = json!({"send": [{"message": "RFQ", "bindings": {"item": "fig"}}]});
    game.say(&rfq);
    let first = game.line()["messages"][0].take();
    assert!(first["bindings"]["ID"].is_string());
    game.say(&rfq);
    let mut log = BufReader::new(game.child.stderr.take().unwrap());
    read_until(&mut log, "waiting: the backlog for `sally` is full");

    let (_, bob) = uninterrupted(|| game.sally.peek_from(&mut [0; 2000]));
    let refusal = refusal_of_next(&game.sally, "no figs");
    game.sally.send_to(refusal.as_bytes(), bob).unwrap();
    let refused = game.line();
    assert_eq!(
        (&refused["refused"], &refused["by"]),
        (&first, &json!("sally"))
    );
    assert!(refused["reason"].as_str().unwrap().contains("no figs"));
    // A script for the first release finds this in every line.
    assert_eq!(enabled(&refused), ["RFQ"]);
    assert_eq!(game.line()["result"], "accepted");
    game.finish();
}

#[test]
fn a_script_may_be_told_only_the_forms_that_changed() {
    let mut game = Game::start(&["main"], |it| command(&[it, &["--changes"]].concat()));
    let changes = |line: Value| {
        assert!(line["enabled"].is_null());
        json!(["added", "removed"].map(|it| crate::serve::gateway::each(&line[it], "/message")))
    };
    assert_eq!(changes(game.line()), json!([["RFQ"], []]));
    game.say(json!({"emit": [{"message": "RFQ", "bindings": {"ID": ID, "item": "fig"}}]}));
    assert_eq!(changes(game.line()), json!([[], []]));
    game.quote_and_rescind();
    assert_eq!(changes(game.line()), json!([["Buy", "Reject"], []]));
    assert_eq!(changes(game.line()), json!([[], ["Buy"]]));
    game.say(json!({"send": [{"message": "Reject", "bindings": {"done": true}}]}));
    assert_eq!(changes(game.line()), json!([[], ["Reject"]]));
    game.finish();
}

#[test]
fn a_script_accepts_an_invitation_and_plays_in_the_new_system() {
    use crate::serve::gateway::{Gateway, serve};

    let (folder, hub) = (
        TempDir::new().unwrap(),
        crate::facilitator::Running::start(),
    );
    let config = |name| format!("name = '{name}'\nfacilitator = 'tcp://{}'", hub.socket);
    let accepting = |it: &[&str]| command(&[it, &["--accept", "Buyer"]].concat());
    let mut game = Game::of(&purchase(), &config("bob"), socket(), accepting);
    assert_eq!(game.line(), json!({"ready": true, "enabled": []}));
    let seller = Gateway::start(&mut serve(&folder, &purchase(), &[&config("sally")]));
    let invite = |system, roles| {
        let invitation = json!({"system": system, "protocol": "Purchase", "roles": roles});
        seller.client().post("/v1/invite", &invitation).0
    };
    assert_eq!(
        invite("back", json!({"Buyer": "sally", "Seller": "bob"})),
        409
    );
    assert_eq!(
        invite("shop", json!({"Buyer": "bob", "Seller": "sally"})),
        200
    );
    let form = json!({"message": "RFQ", "bindings": {}, "system": "shop"});
    assert_eq!(game.line(), json!({"joined": "shop", "enabled": [form]}));
    game.say(json!({"emit": [{"message": "RFQ", "bindings": {"ID": ID, "item": "fig"}}]}));
    assert_eq!(game.line()["result"], "accepted");
    seller.client().wait_for(1, "received", "RFQ");
    game.finish();
}
