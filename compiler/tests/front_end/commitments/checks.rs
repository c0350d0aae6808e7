//! The errors and warnings of commitments.

use super::{PURCHASE, TENDER, read, with};
use crate::{check, codes, rendered};

const LINES: &str = "Order {
  roles Buyer, Seller, Bank
  parameters out order key, out paid, opt unsent: timestamp
  private line key, ad key, at: timestamp, verdict
  Buyer -> Seller: Open[out order]
  Buyer -> Seller: Add[in order, out line]
  Seller -> Buyer: Take[in order, in line, out verdict]
  Seller -> Buyer: Drop[in order, in line, out verdict]
  Seller -> Buyer: Advert[out ad]
  Buyer -> Bank: Pay[in order, out paid, out at]
";

/// The message and the suggestion of each diagnostic.
fn advice(head: &str, commitments: &str) -> String {
    let plain = check(&with(head, "")).diagnostics;
    let analysis = check(&with(head, commitments));
    let new = analysis.diagnostics.iter();
    let new = new.filter(|it| plain.iter().all(|old| old.message != it.message));
    let lines = new.map(|it| {
        let (text, help) = (
            &analysis.sources[0].text,
            it.suggestion.as_deref().unwrap_or_default(),
        );
        format!(
            "  {} at `{}`: {}\n    {help}\n",
            it.code,
            &text[it.span.range()],
            it.message
        )
    });
    format!("{commitments}\n{}", lines.collect::<Vec<_>>().concat())
}

#[test]
fn each_mistake_says_what_to_write() {
    let clauses = [
        "create Quote",
        "create Quote\n  dischrage Ship",
        "detach Buy create Quote discharge Ship",
        "create Quote discharge Ship\n  detach Buy",
        "create Quote discharge (Ship or Refund",
        "create Quote discharge (Ship or Refund)[, due]",
        "create Quote discharge Buyer:Ship",
        "create Quote discharge Ship + 2 days",
        "create Quote discharge Ship[due]",
        "create Quote discharge Ship[, due\n  Buyer -> Seller: More[in id]",
        "create Quote discharge Ship[, 5 days]",
        "create Quote discharge Ship[, Buy + days]",
        "create Quote discharge Ship[, Buy + 2]",
        "create Quote discharge Ship[, Buy + 1.5 days]",
        "create Quote discharge Ship[, Buy + 2 weeks]",
        "create Quote discharge Ship[, Buy + 30 mins]",
        "create Qoute discharge sent or Ship[, dux] or Ship[price, done]",
        "create violated D discharge violated Dx",
        "create violated E discharge Ship\n  commitment E Seller to Buyer create Quote discharge Ship",
        "create Quote discharge Ship\n  commitment D Seller to Buyer create Quote discharge Ship",
        "create Quote discharge Ship\n  commitment E Seller to Buyer create D discharge Ship",
    ];
    let mut all = Vec::from(
        clauses.map(|it| advice(PURCHASE, &format!("commitment D Seller to Buyer {it}"))),
    );
    for head in [
        "commitment D Seller -> Buyer",
        "commitment Seller to Buyer",
        "commitment D Seler to Buyer",
        "commitment D Buyer to Buyer",
    ] {
        all.push(advice(
            PURCHASE,
            &format!("{head} create Quote discharge Ship"),
        ));
    }
    for clauses in [
        "create Open and Advert discharge Take",
        "create Open discharge Advert",
        "create Open discharge Take[, unsent]",
        "create Open detach Pay discharge Take[, at]\n  commitment E Seller to Buyer create expired D discharge Take",
    ] {
        all.push(advice(
            LINES,
            &format!("commitment D Seller to Buyer {clauses}"),
        ));
    }
    let reviewed =
        "Review { roles Editor, many Person parameters out paper key, out a: Person, out b: Person
        Editor -> Editor: Open[out paper]  Editor -> a, b: Pair[in paper, out a, out b]\n";
    for rest in [
        "Person to Editor create Open",
        "Person to Editor create Pair",
        "a to paper create Open or Pair",
    ] {
        all.push(advice(
            reviewed,
            &format!("commitment D {rest} discharge Pair"),
        ));
    }
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("faults_in_commitments", all.join("\n"));
    });
    let pair = read(&with(
        reviewed,
        "commitment D a to Person create Pair discharge Pair",
    ));
    assert!(pair[0].starts_with("D(paper) a to b"));
}

#[test]
fn the_keys_are_those_of_every_match_of_create() {
    for (create, keys) in [
        ("Open", "order"),
        ("Open and Add", "order, line"),
        ("Open or Add", "order"),
        ("Open except Add[, at]", "order"),
        ("Add[Open,] except Open", "order, line"),
    ] {
        let text = with(
            LINES,
            &format!("commitment D Seller to Buyer create {create} discharge Take"),
        );
        assert!(
            read(&text)[0].starts_with(&format!("D({keys})")),
            "{create}"
        );
    }
}

#[test]
fn a_commitment_that_no_run_discharges_draws_a_warning() {
    let earlier = "commitment Lax Seller to Buyer create Buy discharge Ship
        commitment Firm Seller to Buyer create Buy discharge Ship[, due]";
    for (head, clauses, is_possible) in [
        (PURCHASE, "create Buy discharge Ship", true),
        (PURCHASE, "create Buy discharge Reject", false),
        (PURCHASE, "create Buy discharge Reject or Ship", true),
        (PURCHASE, "create Buy discharge Ship and Refund", false),
        (PURCHASE, "create Buy discharge Ship[Reject,]", false),
        (PURCHASE, "create Buy discharge Ship[, Reject]", true),
        (
            PURCHASE,
            "create Buy discharge Ship[due + 1 day, due]",
            false,
        ),
        (PURCHASE, "create Buy discharge Ship except Refund", false),
        (
            PURCHASE,
            "create Buy discharge Ship except Refund[, due]",
            true,
        ),
        (PURCHASE, "create violated Firm discharge Refund", true),
        (PURCHASE, "create violated Lax discharge Refund", false),
        (PURCHASE, "create expired Firm discharge Refund", false),
        (PURCHASE, "create discharged Firm discharge Refund", false),
        (LINES, "create Take discharge Drop", false),
        (LINES, "create Add discharge Drop", true),
    ] {
        let earlier = if head == PURCHASE { earlier } else { "" };
        let analysis = check(&with(
            head,
            &format!("{earlier}\ncommitment D Seller to Buyer {clauses}"),
        ));
        assert!(!analysis.has_errors(), "{}", rendered(&analysis));
        assert_eq!(
            codes(&analysis).contains(&"never-discharged"),
            !is_possible,
            "{clauses}"
        );
    }
    let haul = "commitment Haul Carrier to Shipper create Award discharge Report";
    assert_eq!(rendered(&check(&with(TENDER, haul))), "");
}
