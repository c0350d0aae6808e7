//! `enact replay`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{enact, enact_with_input, files, purchase, root, text};

const RFQ: &str = r#"{"receive": {"message": "RFQ", "bindings": {"ID": "01930000-0000-7000-8000-000000000001", "item": "fig"}}}"#;

fn comparable(line: &Value) -> (Value, Vec<String>) {
    let mut enabled: Vec<String> = line["enabled"]
        .as_array()
        .unwrap()
        .iter()
        .map(Value::to_string)
        .collect();
    enabled.sort();
    (line["result"].clone(), enabled)
}

#[test]
fn every_worked_log_gives_its_expected_lines() {
    let logs = files("tests/logs", ".events.jsonl");
    assert!(logs.len() >= 13);
    for events in logs {
        let path = text(&events);
        let (protocol, role) = path
            .trim_end_matches(".events.jsonl")
            .rsplit_once('.')
            .unwrap();
        // A member's log is `tender.Carrier-acme.events.jsonl`.
        let (role, agent) = role.split_once('-').unwrap_or((role, ""));
        let file = format!("{protocol}.bspl");
        let arguments = ["replay", &file, "--role", role, "--agent", agent];
        let replayed = enact_with_input(
            &arguments[..if agent.is_empty() { 4 } else { 6 }],
            &fs::read(&events).unwrap(),
        );
        let expected = fs::read_to_string(path.replace(".events.", ".expected.")).unwrap();
        let expected: Vec<_> = expected
            .lines()
            .map(|line| comparable(&line.parse().unwrap()))
            .collect();
        let lines = replayed.json_lines();
        assert_eq!(
            lines.iter().map(comparable).collect::<Vec<_>>(),
            expected,
            "{path}"
        );
        assert!(
            lines
                .iter()
                .all(|line| line["reason"].is_string() == (line["result"] == "rejected"))
        );
        assert_eq!(
            replayed.status,
            i32::from(expected.iter().any(|(result, _)| result == "rejected"))
        );
    }
}

#[test]
fn a_log_as_windows_saves_it_reads_like_a_clean_one() {
    let replay = |input: String| {
        enact_with_input(
            &["replay", &purchase(), "--role", "Seller"],
            input.as_bytes(),
        )
        .success()
        .json_lines()
    };
    let lines = replay(format!("{RFQ}\n{RFQ}\n"));
    let form = json!({"message": "Quote", "bindings": {"ID": "01930000-0000-7000-8000-000000000001", "item": "fig"}});
    assert_eq!(
        lines,
        [
            json!({"result": "accepted", "enabled": [form]}),
            json!({"result": "duplicate", "enabled": [form]})
        ]
    );
    assert_eq!(replay(format!("\u{feff}{RFQ}\r\n\r\n  {RFQ}")), lines);
}

#[test]
fn a_bad_line_is_rejected_with_its_cause_and_the_rest_are_judged() {
    let bad: [(Vec<u8>, &str); 8] = [
        (b"{\"emit\": [".to_vec(), "line 1: EOF"),
        (b"\xff".to_vec(), "line 2: it is not UTF-8"),
        (b"{}".to_vec(), "line 3: expected exactly one of"),
        (
            RFQ.replace("receive", "recieve").into(),
            "unknown field `recieve`",
        ),
        (RFQ.replace("RFQ", "RFP").into(), "did you mean `RFQ`?"),
        (
            RFQ.replace(r#""fig""#, r#""fig", "item": "jam""#).into(),
            "`item` twice",
        ),
        (
            RFQ.replace(r#""fig""#, "123456789012345678901234567890")
                .into(),
            "does not fit in 64 bits",
        ),
        (RFQ.replace("0001", "").into(), "expected a UUID"),
    ];
    let input: Vec<&[u8]> = bad
        .iter()
        .map(|(line, _)| &line[..])
        .chain([RFQ.as_bytes()])
        .collect();
    let replayed = enact_with_input(
        &["replay", &purchase(), "--role", "Seller"],
        &input.join(&b'\n'),
    );
    let lines = replayed.json_lines();
    for (line, (_, cause)) in lines.iter().zip(&bad) {
        assert!(
            line["result"] == "rejected" && line["reason"].as_str().unwrap().contains(cause),
            "{line}"
        );
    }
    assert_eq!(
        (replayed.status, &lines[bad.len()]["result"]),
        (1, &json!("accepted"))
    );
}

#[test]
fn an_emission_is_rejected_when_its_first_in_value_is_known_and_its_second_is_not() {
    let quote = RFQ
        .replace(r#""receive": "#, r#""emit": ["#)
        .replace("RFQ", "Quote")
        .replace(r#""fig"}}"#, r#""jam", "price": 4}}]"#);
    let lines = enact_with_input(
        &["replay", &purchase(), "--role", "Seller"],
        format!("{RFQ}\n{quote}").as_bytes(),
    )
    .json_lines();
    assert_eq!(
        lines[1]["reason"],
        r#"`Quote` cannot be sent: `item` is not known to be "jam" here"#
    );
}

#[test]
fn a_refusal_names_the_values_that_do_not_belong_together() {
    for (protocol, role, reason) in [
        (
            "mix-and-match",
            "Buyer",
            "`Accept` cannot be sent: `qty` = 100 and `total` = 10 do not belong together: no one message here has them",
        ),
        (
            "mix-and-match",
            "Seller",
            "`Accept` cannot be accepted: `qty` = 100 and `total` = 10 do not belong together: only the recipient binds them, and it sent no one message that has them",
        ),
        (
            "line-price-leaks",
            "Buyer",
            r#"`Buy` cannot be sent: `price` is not known to be 2 here for `line` = "car""#,
        ),
        (
            "borrowed-price",
            "Seller",
            r#"`Buy` cannot be accepted: `price` is 2, but only the recipient binds it, and it sent no such value for `line` = "car""#,
        ),
    ] {
        let path = root(&format!("tests/logs/{protocol}"));
        let events = fs::read(format!("{path}.{role}.events.jsonl")).unwrap();
        let replayed = enact_with_input(
            &["replay", &format!("{path}.bspl"), "--role", role],
            &events,
        );
        assert_eq!(replayed.json_lines().last().unwrap()["reason"], reason);
    }
}

#[test]
fn the_role_and_protocol_must_be_clear() {
    enact(&["replay", &purchase(), "--role", "Seler"]).assert_fault("did you mean `Seller`?");
    let (meal, awkward) = (
        root("tests/protocols/meal.bspl"),
        root("tests/protocols/awkward.bspl"),
    );
    enact(&["replay", &meal, "--role", "Payer"]).assert_fault("`Pay` is a fragment");
    enact(&["replay", &awkward, "--role", "A"]).assert_fault("choose with --protocol: std, Std");
    enact(&["replay", &awkward, "--role", "A", "--protocol", "Std"]).success();
    assert_eq!(enact(&["replay", &meal]).status, 2);
}

#[test]
fn a_role_that_many_agents_play_needs_a_name() {
    let file = root("tests/logs/tender.bspl");
    enact(&["replay", &file, "--role", "Carrier"]).assert_fault("--agent NAME");
}

#[test]
fn a_refusal_says_what_differs_and_what_must_go_first() {
    let folder = tempfile::TempDir::new().unwrap();
    let file = crate::support::write(
        &folder.path().join("order.bspl"),
        "Order { roles A, B  parameters out id key, out item, out paid
           A -> B: Ask[out id, out item]  A -> B: Pay[in id, out paid] }",
    );
    let ask = |id: u8, item| json!({"message": "Ask", "bindings": {"id": id, "item": item}});
    let pay = |id: u8, paid: u8| json!({"message": "Pay", "bindings": {"id": id, "paid": paid}});
    let reasons = |role, events: &[serde_json::Value]| {
        let lines: Vec<_> = events.iter().map(ToString::to_string).collect();
        let input = lines.join("\n");
        let lines = enact_with_input(&["replay", &file, "--role", role], input.as_bytes());
        let reason = |it: &serde_json::Value| it["reason"].as_str().map(str::to_owned);
        lines
            .json_lines()
            .iter()
            .filter_map(reason)
            .collect::<Vec<_>>()
    };
    let sets = [
        vec![ask(1, "fig")],
        vec![ask(1, "jam")],
        vec![pay(1, 4)],
        vec![pay(1, 5)],
        vec![ask(2, "fig"), pay(2, 4)],
    ];
    assert_eq!(
        reasons("A", &sets.map(|it| json!({"emit": it}))),
        [
            r#"`Ask` cannot be sent: `id` is already bound, in `Ask`. The one with `id` = 1 has `item` = "fig", not "jam". Give `id` a new value, or repeat the message as it was"#,
            "`Pay` cannot be sent: `paid` is already bound, in `Pay`. The one with `id` = 1 has `paid` = 4, not 5. A message can be repeated only with the same values",
            "`Pay` cannot be sent: `id` is not known to be 2 here. `Ask` binds it in the same set, and the messages of a set cannot depend on one another. Send `Ask` first",
        ]
    );
    let misshapen = reasons("A", &[json!({"emit": ask(1, "fig")}), json!({"emti": []})]);
    assert!(misshapen[0].contains("an object, expected a list"));
    assert!(misshapen[1].ends_with("did you mean `emit`?"));
}
