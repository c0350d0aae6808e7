//! A person who plays from prompts.

use serde_json::json;

use super::{Game, ID, at_a_terminal};
use crate::support::uninterrupted;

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
    ] {
        game.expect(prompt);
        game.say(line);
    }
    game.expect("sent Reject(");
    // Its own step comes before the next prompt.
    let shown = game.expect("send which? ");
    assert!(shown.contains("no longer enabled: 3"), "{shown}");
    game.say("\u{4}");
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
        let bob = uninterrupted(|| game.sally.recv_from(&mut [0; 2000])).1;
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
