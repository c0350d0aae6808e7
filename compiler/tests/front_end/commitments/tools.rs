//! Commitments in the formatter and in editors.

use fastrand::Rng;

use super::{PURCHASE, TENDER, read, with};
use crate::editor::{index, rename};
use crate::formatter::{GAPS, formatted};
use crate::robustness::{SCRAPS, assert_answered, assert_edited};

const TWO: &str = "// What was bought is sent.
  commitment Delivery Seller to Buyer
    create Quote
    detach Buy[, due]
    discharge Ship[, Buy + 5 days]
  commitment Refund Seller to Buyer
    create violated Delivery
    discharge Refund";

#[test]
fn formatting_gives_each_clause_a_line() {
    let long = "Ship[Quote + 1 hour, Buy + 5 days] and Buy";
    let written = format!(
        "COMMITMENT D: Seller TO Buyer create Quote; detach(Buy[ ,due-1 DAYS]|Reject [Quote ,]) // Either.
        discharge {long} or {long} or {long}"
    );
    let expected = format!(
        "commitment D Seller to Buyer
    create Quote
    detach (Buy[, due - 1 day] or Reject[Quote,]) // Either.
    discharge {long}
      or {long}
      or {long}"
    );
    assert!(formatted(&with(PURCHASE, &written)).ends_with(&format!("  {expected}\n}}\n")));
}

#[test]
fn each_comment_and_break_at_each_position() {
    let head = "P { roles A, B parameters out k key A -> B: m[out k]\n";
    let tokens = "commitment D A to B create m discharge ( m [ , m - 1 day ] or m ) \
        commitment E B to A create violated D detach m [ expired D , ] discharge m";
    let tokens: Vec<_> = tokens.split(' ').collect();
    for gap in GAPS {
        for at in 0..=tokens.len() {
            let halves = [tokens[..at].join(" "), tokens[at..].join(" ")];
            assert_eq!(read(&formatted(&with(head, &halves.join(gap)))).len(), 2);
        }
    }
}

#[test]
fn damaged_commitments() {
    const MORE: &[&str] = &[
        " commitment ",
        " create ",
        " to ",
        " except ",
        " violated ",
        "-",
        "+",
        "-2",
        " 1 day",
        ".2",
        "/",
        "−",
        "é-1 ",
    ];
    let whole = "commitment Haul Carrier to Shipper create Award
        detach (Report.2 or Pay Up/Bill[, Award+2days]) except Report[Pay Up/by -1 hour,]
        discharge Report[, violated Pay Up/Late + 3 minutes] // Soon.
      commitment Fine carrier to Shipper create expired Haul discharge Report";
    assert_eq!(read(&with(TENDER, whole)).len(), 4);
    let cases = std::env::var("ENACT_CASES").map_or(200, |it| it.parse().unwrap());
    for seed in 0..cases {
        let (mut rng, mut text) = (Rng::with_seed(seed), whole.to_owned());
        for _ in 0..rng.usize(1..3) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..3));
            let scraps = if rng.bool() { SCRAPS } else { MORE };
            text.replace_range(start..end, scraps[rng.usize(..scraps.len())]);
        }
        let text = with(TENDER, &text);
        assert_answered(&text);
        assert_edited(&text, &mut rng);
    }
}

#[test]
fn an_editor_knows_their_names() {
    let text = with(PURCHASE, TWO);
    let at = |part: &str| text.replacen(&part.replace('^', ""), part, 1);
    let (index, offset) = index(&at("violated ^Delivery"));
    let name = index.at(offset).unwrap();
    assert_eq!(
        index.definition(name).unwrap().start,
        text.find("Delivery").unwrap()
    );
    assert_eq!(
        index.hover(name).unwrap(),
        "```bspl\ncommitment Delivery Seller to Buyer\n  create Quote\n  detach Buy[, due]\n  \
         discharge Ship[, Buy + 5 days]\n```\n\nWhat was bought is sent.\n\n- Keyed by `id`"
    );
    let last = index.outline().remove(0).children.pop().unwrap();
    assert_eq!((&*last.name, &*last.detail), ("Refund", "Seller to Buyer"));

    for (part, old) in [
        ("violated ^Delivery", "Delivery"),
        ("[, ^due", "due"),
        ("^Seller to", "Seller"),
        ("create ^Quote", "Quote"),
    ] {
        assert_eq!(rename(&at(part), "New").unwrap(), text.replace(old, "New"));
    }
    // The message of that name is another symbol.
    let renamed = rename(&at("commitment ^Refund"), "New").unwrap();
    assert_eq!(renamed, text.replace("commitment Refund", "commitment New"));
    assert!(
        rename(&at("^Delivery"), "Refund")
            .unwrap_err()
            .contains("already a commitment")
    );
    assert!(rename(&at("^due"), "Buy").is_err());
}

#[test]
fn completion_follows_the_clauses() {
    const EVENTS: &str = "Quote Buy Reject Ship Refund";
    const STATES: &str = "created detached discharged expired violated";
    for (typed, expected) in [
        ("", String::new()),
        ("C ", "Buyer Seller".to_owned()),
        ("C Buyer ", "to".to_owned()),
        ("C Buyer to Seller\n", "create".to_owned()),
        ("C Buyer to Seller create ", format!("{EVENTS} {STATES}")),
        (
            "C Buyer to Seller create violated ",
            "Delivery Refund".to_owned(),
        ),
        (
            "C Buyer to Seller create violated De",
            "Delivery Refund".to_owned(),
        ),
        (
            "C Buyer to Seller create Buy\n de",
            "detach discharge and or except".to_owned(),
        ),
        (
            "C Buyer to Seller create Buy[, ",
            format!("{EVENTS} due {STATES}"),
        ),
        (
            "C Buyer to Seller create Buy[, due + 2 ",
            "days hours minutes seconds".to_owned(),
        ),
        (
            "C Buyer to Seller create Buy discharge Ship ",
            "and or except".to_owned(),
        ),
    ] {
        let (index, offset) = index(&with(PURCHASE, &format!("{TWO}\n commitment {typed}^")));
        let choices = index.complete(offset).choices;
        let texts: Vec<_> = choices.iter().map(|it| it.text.as_str()).collect();
        assert_eq!(texts.join(" "), expected, "{typed}");
    }
}
