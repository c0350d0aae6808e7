//! Playing with the members of a `many` role.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Game, at_a_terminal, enabled};
use crate::support::{command, enact, root, socket, uninterrupted, write};

/// Bob is the sole agent of a role, and the `many` role has no members yet.
fn with_members(
    file: &str,
    protocol: &str,
    role: &str,
    run: fn(&[&str]) -> Command,
) -> (Game, String) {
    let config = format!(
        "name = 'bob'\nagents.bob = 'udp://:0'\n\
         systems.main = {{ protocol = '{protocol}', roles = {{ {role} = 'bob' }} }}"
    );
    let game = Game::of(&root(file), &config, socket(), run);
    let address = format!("udp://{}", game.sally.local_addr().unwrap());
    (game, address)
}

#[test]
fn a_script_has_members_join_and_leave() {
    let (mut game, address) = with_members(
        "tests/protocols/peer-review.bspl",
        "Review",
        "Editor",
        command,
    );
    assert!(enabled(&game.line()).is_empty());
    let mut ask = |line: Value| {
        game.say(line);
        game.line()
    };
    let reason = |line: Value| line["reason"].as_str().unwrap().to_owned();
    assert!(reason(ask(json!({"add_member": {"agent": "ann"}}))).contains("no address is given"));
    assert!(
        reason(ask(
            json!({"add_member": {"agent": "ann", "role": "Editor"}})
        ))
        .contains("no `many` role")
    );
    assert_eq!(
        ask(json!({"add_member": {"agent": "ann", "address": address}}))["members"],
        json!(["ann"])
    );
    let joined = ask(json!({"add_member": {"agent": "bob", "role": "Scholar", "system": "main"}}));
    assert_eq!(
        (&joined["members"], enabled(&joined)),
        (&json!(["ann", "bob"]), vec!["Submit"])
    );

    let left = ask(json!({"remove_member": {"agent": "bob"}}));
    assert_eq!(
        left,
        json!({"result": "accepted", "members": ["ann"], "enabled": []})
    );
    let submit =
        json!({"message": "Submit", "bindings": {"paper": "P", "author": "bob", "text": ""}});
    assert!(reason(ask(json!({"emit": [submit]}))).contains("`bob` is no longer a member"));
    assert_eq!(
        ask(json!({"remove_member": {"agent": "ann", "discard": true}}))["members"],
        json!([])
    );
    game.finish();
}

#[test]
#[ignore = "needs Python"]
fn a_person_has_members_join_types_records_and_sends_to_all() {
    let (mut game, address) = with_members(
        "examples/protocols/tender.bspl",
        "Tender",
        "Shipper",
        at_a_terminal,
    );
    for (prompt, line) in [
        (
            "send which? ",
            format!("add_member acme {address}").as_str(),
        ),
        ("members: acme", &format!("add_member bolt {address}")),
        ("members: acme, bolt", "remove_member"),
        ("`remove_member AGENT [discard]`", "open"),
        ("load (string, or nothing for a new key): ", "L1"),
        (
            r#"stops ([{"place": …, "note": …}, …]): "#,
            r#"[{"plaice": "Oslo"}]"#,
        ),
        ("stops[0]", r#"[{"place": "Oslo"}]"#),
        ("sent Open", "round"),
        ("round (int, or nothing for a new key): ", "1"),
        ("ceiling (int): ", "900"),
        ("sent Round", "invite"),
        ("carrier (a member; or * for all): ", "*"),
        (
            r#"carrier = "acme"), and 1 more"#,
            "remove_member acme discard",
        ),
    ] {
        game.expect(prompt);
        game.say(line);
    }
    game.expect("members: bolt");
}

#[test]
fn a_members_history_tells_what_it_sent_from_what_its_fellows_did() {
    let (folder, ann) = (TempDir::new().unwrap(), socket());
    let file = write(
        &folder.path().join("chat.bspl"),
        "Chat { roles many Friend parameters out id: key int, out answer: string
           private asker: Friend, asked: Friend
           asker -> asked: Ask[out id, out asker, out asked]
           asked -> asker: Answer[in id, in asker, in asked, out answer] }",
    );
    let store = crate::support::text(&folder.path().join("bob.db"));
    let config = format!(
        "name = 'bob'\nstore = '{store}'\nagents = {{ bob = 'udp://:0', ann = 'udp://{}' }}\n\
         systems.main = {{ protocol = 'Chat', roles = {{ Friend = ['ann', 'bob'] }} }}",
        ann.local_addr().unwrap()
    );
    let mut game = Game::of(&file, &config, ann, command);
    game.line();
    game.say(json!({"emit": [{"message": "Ask", "bindings": {"id": 1, "asker": "bob", "asked": "ann"}}]}));
    assert_eq!(game.line()["result"], "accepted");
    let (_, bob) = uninterrupted(|| game.sally.recv_from(&mut [0; 2000]));
    let ask = r#"(tell :sender ann :language bspl :system main :content (Ask :id 2 :asker "ann" :asked "bob"))"#;
    game.sally.send_to(ask.as_bytes(), bob).unwrap();
    assert_eq!(enabled(&game.line()), ["Ask", "Answer"]);
    game.say(json!({"remove_member": {"agent": "ann"}}));
    game.line();

    let history = enact(&["history", &store, "--format", "json"])
        .success()
        .json_lines();
    let views: Vec<_> = history
        .iter()
        .map(|it| (&it["messages"][0]["sent"], enabled(it)))
        .collect();
    assert_eq!(
        views,
        [(&json!(true), vec![]), (&json!(false), vec!["Answer"])]
    );
    assert_eq!(
        enact(&["history", &store, "--members"]).success().stdout,
        "ann, Friend in main: finishing, 1 unanswered\nbob, Friend in main: present, 0 unanswered\n"
    );
}

#[test]
fn a_load_waits_for_one_award_however_many_are_invited() {
    let (folder, sink) = (TempDir::new().unwrap(), socket());
    let store = crate::support::text(&folder.path().join("bob.db"));
    let config = format!(
        "name = 'bob'\nstore = '{store}'\nagents = {{ bob = 'udp://:0', a = 'udp://{0}', b = 'udp://{0}' }}\n\
         systems.main = {{ protocol = 'Tender', roles = {{ Shipper = 'bob', Carrier = ['a', 'b'] }} }}",
        sink.local_addr().unwrap()
    );
    let mut game = Game::of(&root("tests/protocols/tender.bspl"), &config, sink, command);
    game.line();
    let invite =
        |to| json!({"message": "Invite", "bindings": {"load": "L", "stops": 1, "carrier": to}});
    let open = json!({"message": "Open", "bindings": {"load": "L", "stops": 1}});
    for set in [vec![open], vec![invite("a"), invite("b")]] {
        game.say(json!({"emit": set}));
        assert_eq!(game.line()["result"], "accepted");
    }
    let history = enact(&["history", &store]).success().stdout;
    let waits: Vec<_> = history
        .lines()
        .filter(|it| it.contains("waits for `contract`"))
        .collect();
    assert_eq!(
        waits,
        [r#"  waits for `contract` where load = "L": Award from Shipper"#]
    );
}
