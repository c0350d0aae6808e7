//! `enact play`, against a peer that is only a socket.

use std::io::{BufRead, BufReader, Write};
use std::net::UdpSocket;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{command, enact, purchase, read_until, root, socket, write};

const ID: &str = "01930000-0000-7000-8000-000000000001";

struct Game {
    child: Child,
    output: BufReader<ChildStdout>,
    sally: UdpSocket,
    _folder: TempDir,
}

fn config(sally: &UdpSocket, systems: &[&str]) -> String {
    let sally = format!(
        r#"{{ address = "udp://{}", codec = "json" }}"#,
        sally.local_addr().unwrap()
    );
    let systems = systems.iter().map(|name| format!("[systems.{name}]\nprotocol = \"Purchase\"\nroles = {{ Buyer = \"bob\", Seller = \"sally\" }}\n"));
    format!(
        "name = \"bob\"\n[agents]\nbob = \"udp://:0\"\nsally = {sally}\n{}",
        systems.collect::<Vec<_>>().concat()
    )
}

impl Game {
    /// Bob is played, and Sally is the socket.
    fn start(systems: &[&str], run: impl FnOnce(&[&str]) -> Command) -> Self {
        let sally = socket();
        Self::of(&purchase(), &config(&sally, systems), sally, run)
    }

    fn of(
        file: &str,
        config: &str,
        sally: UdpSocket,
        run: impl FnOnce(&[&str]) -> Command,
    ) -> Self {
        let folder = TempDir::new().unwrap();
        let config = write(&folder.path().join("bob.toml"), config);
        let mut child = run(&["play", file, "--config", &config]).spawn().unwrap();
        Self {
            output: BufReader::new(child.stdout.take().unwrap()),
            child,
            sally,
            _folder: folder,
        }
    }

    fn say(&mut self, line: impl std::fmt::Display) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn line(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.parse().unwrap()
    }

    fn expect(&mut self, text: &str) -> String {
        read_until(&mut self.output, text)
    }

    fn say_bytes(&mut self, bytes: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    /// Receives an RFQ, and answers it with a quote and then a rescind in one datagram.
    fn quote_and_rescind(&self) -> Value {
        let mut packet = [0; 2000];
        let (size, bob) = self.sally.recv_from(&mut packet).unwrap();
        let rfq = serde_json::from_slice::<Value>(&packet[..size]).unwrap()[0].take();
        let (id, meta) = (&rfq["payload"]["ID"], &rfq["meta"]);
        let answers = json!([
            {"schema": "Purchase/Quote", "payload": {"ID": id, "item": rfq["payload"]["item"], "price": 4}, "meta": meta},
            {"schema": "Purchase/Rescind", "payload": {"ID": id, "price": 4, "rescinded": true}, "meta": meta},
        ]);
        self.sally
            .send_to(answers.to_string().as_bytes(), bob)
            .unwrap();
        rfq
    }

    fn finish(mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

fn enabled(line: &Value) -> Vec<&str> {
    line["enabled"]
        .as_array()
        .unwrap()
        .iter()
        .map(|form| form["message"].as_str().unwrap())
        .collect()
}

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

fn at_a_terminal(arguments: &[&str]) -> Command {
    let mut python =
        Command::new(std::env::var("ENACT_PYTHON").unwrap_or_else(|_| "python3".into()));
    python
        .args([
            "-c",
            "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]))",
            env!("CARGO_BIN_EXE_enact"),
        ])
        .args(arguments);
    python.stdin(Stdio::piped()).stdout(Stdio::piped());
    python
}

#[test]
#[ignore = "needs Python"]
fn a_person_is_prompted_at_a_terminal() {
    let mut game = Game::start(&["main"], at_a_terminal);
    let mut answer = |prompt: &str, line: &str| {
        game.expect(prompt);
        game.say(line);
    };
    answer("1. RFQ() binds ID, item", "rfq");
    answer("ID (uuid, or nothing for a new key): ", "");
    answer("item (string): ", "ripe figs");
    assert_eq!(game.quote_and_rescind()["payload"]["item"], "ripe figs");
    for (prompt, line) in [
        ("no longer enabled: 2\r\n", "2"),
        ("2 is no longer enabled", "3"),
        ("done (bool): ", "yes"),
        ("expected true or false", "true"),
        ("sent Reject(", "\u{4}"),
    ] {
        game.expect(prompt);
        game.say(line);
    }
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
#[ignore = "needs Python"]
fn a_typed_line_that_is_not_utf_8_is_asked_for_again() {
    let mut game = Game::start(&["main"], at_a_terminal);
    for (prompt, line) in [
        ("send which? ", "1"),
        ("key): ", ""),
        ("(string): ", "café"),
    ] {
        game.expect(prompt);
        game.say_bytes(b"caf\xe9\n");
        game.expect("not UTF-8");
        game.expect(prompt);
        game.say(line);
    }
    assert_eq!(game.quote_and_rescind()["payload"]["item"], "café");
    game.say("\u{4}");
    game.finish();
}

#[test]
#[ignore = "needs Python"]
fn a_terminal_shows_what_changed_and_a_page_on_request() {
    let mut game = Game::start(&["main"], at_a_terminal);
    game.expect("send which? ");
    let numbers = |shown: String| -> Vec<usize> {
        let number = |line: &str| line.trim().split_once(". ")?.0.parse().ok();
        shown.lines().filter_map(number).collect()
    };
    for quote in 1..=25 {
        let id = format!("{}{quote:02}", &ID[..34]);
        game.say(format!("rfq\n{id}\n\"\\u009b2J\\u202e\""));
        let bob = game.sally.recv_from(&mut [0; 2000]).unwrap().1;
        game.expect("send which? ");
        let payload = json!({"ID": id, "item": "\u{9b}2J\u{202e}", "price": 4});
        let message =
            json!([{"schema": "Purchase/Quote", "payload": payload, "meta": {"system": "main"}}]);
        game.sally
            .send_to(message.to_string().as_bytes(), bob)
            .unwrap();
        let shown = game.expect("send which? ");
        assert!(shown.contains(r#"item = "\u009b2J\u202e""#), "{shown}");
        assert_eq!(numbers(shown), [2 * quote, 2 * quote + 1]);
    }
    for page in [1..=20, 21..=40, 41..=51, 1..=20] {
        game.say("");
        assert_eq!(
            numbers(game.expect("send which? ")),
            page.collect::<Vec<_>>()
        );
    }
    game.say("\u{4}");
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
    assert!(reason(ask(json!({"join": {"agent": "ann"}}))).contains("no address is given"));
    assert!(
        reason(ask(json!({"join": {"agent": "ann", "role": "Editor"}}))).contains("no `many` role")
    );
    assert_eq!(
        ask(json!({"join": {"agent": "ann", "address": address}}))["members"],
        json!(["ann"])
    );
    let joined = ask(json!({"join": {"agent": "bob", "role": "Scholar", "system": "main"}}));
    assert_eq!(
        (&joined["members"], enabled(&joined)),
        (&json!(["ann", "bob"]), vec!["Submit"])
    );

    let left = ask(json!({"leave": {"agent": "bob"}}));
    assert_eq!(
        left,
        json!({"result": "accepted", "members": ["ann"], "enabled": []})
    );
    let submit =
        json!({"message": "Submit", "bindings": {"paper": "P", "author": "bob", "text": ""}});
    assert!(reason(ask(json!({"emit": [submit]}))).contains("`bob` is no longer a member"));
    assert_eq!(
        ask(json!({"leave": {"agent": "ann", "discard": true}}))["members"],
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
        ("send which? ", format!("join acme {address}").as_str()),
        ("members: acme", &format!("join bolt {address}")),
        ("members: acme, bolt", "leave"),
        ("`leave AGENT [discard]`", "open"),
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
        (r#"carrier = "acme"), and 1 more"#, "leave acme discard"),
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
    let (_, bob) = game.sally.recv_from(&mut [0; 2000]).unwrap();
    let ask = r#"(tell :sender ann :language bspl :system main :content (Ask :id 2 :asker "ann" :asked "bob"))"#;
    game.sally.send_to(ask.as_bytes(), bob).unwrap();
    assert_eq!(enabled(&game.line()), ["Ask", "Answer"]);
    game.say(json!({"leave": {"agent": "ann"}}));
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
    let (size, bob) = game.sally.recv_from(&mut packet).unwrap();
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

/// What Sally would say to refuse the next message that her socket receives.
pub(crate) fn refusal_of_next(sally: &UdpSocket, comment: &str) -> String {
    let mut packet = [0; 2000];
    let size = sally.recv(&mut packet).unwrap();
    let text = String::from_utf8_lossy(&packet[..size]).into_owned();
    let label = text
        .split_once(":reply-with ")
        .unwrap()
        .1
        .split([' ', ')'])
        .next();
    format!(
        r#"(error :sender sally :in-reply-to {} :comment "{comment}")"#,
        label.unwrap()
    )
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

    let (_, bob) = game.sally.peek_from(&mut [0; 2000]).unwrap();
    let refusal = refusal_of_next(&game.sally, "no figs");
    game.sally.send_to(refusal.as_bytes(), bob).unwrap();
    let refused = game.line();
    assert_eq!(
        (&refused["refused"], &refused["by"]),
        (&first, &json!("sally"))
    );
    assert!(refused["reason"].as_str().unwrap().contains("no figs"));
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
