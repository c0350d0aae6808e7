//! Commitments in `describe`, `diff` and `diagram`.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{enact, enact_with_input, write};

const HAUL: &str = "Haul {
  roles Shipper, many Carrier
  parameters out load key, out carrier: Carrier, out done
  Shipper -> carrier: Award[out load, out carrier]
  carrier -> Shipper: Deliver[in load, in carrier, out done]
  // On time.
  commitment Delivery Carrier to Shipper create Award discharge Deliver[, Award + 48 hours]
  commitment Late carrier to Shipper create violated Delivery detach Award discharge Deliver
}";

fn printed(arguments: &[&str]) -> String {
    enact_with_input(arguments, HAUL.as_bytes())
        .success()
        .stdout
}

#[test]
fn describe_lists_them() {
    let file: Value = printed(&["describe", "-"]).parse().unwrap();
    assert_eq!(
        file["protocols"][0]["commitments"][0],
        json!({
            "name": "Delivery", "comment": "On time.", "keys": ["load"],
            "debtor": {"role": "Carrier", "parameter": "carrier"},
            "creditor": {"role": "Shipper", "parameter": null},
            "create": "Award", "detach": null, "discharge": "Deliver[, Award + 2 days]",
        })
    );
}

#[test]
fn a_change_to_one_is_reported_and_is_compatible() {
    let folder = TempDir::new().unwrap();
    let old = write(&folder.path().join("old.bspl"), HAUL);
    let changes = |from: &str, to: &str| {
        let new = write(&folder.path().join("new.bspl"), HAUL.replace(from, to));
        let report = enact(&["diff", &old, &new, "--format", "json"])
            .success()
            .json_lines();
        let changes = report[0]["changes"].as_array().unwrap().iter();
        changes
            .map(|it| it["what"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert!(changes("48 hours", "2 days").is_empty());
    assert_eq!(
        changes("48 hours", "1 day"),
        [
            "the commitment `Delivery` had `discharge Deliver[, Award + 2 days]`, and now has `discharge Deliver[, Award + 1 day]`"
        ]
    );
    assert_eq!(
        changes("Late", "Tardy"),
        [
            "the commitment `Tardy` is new",
            "the commitment `Late` is removed"
        ]
    );
}

#[test]
fn a_diagram_hangs_them_on_their_events() {
    let mermaid = printed(&["diagram", "-"]);
    for line in [
        "n2[[\"<b>Delivery</b><br>carrier owes Shipper<br>create Award<br>discharge Deliver#91;, Award #43; 2 days#93;\"]]",
        "n0 -.->|\"create\"| n2",
        "n1 -.->|\"discharge\"| n2",
        "n2 -.->|\"violated: create\"| n3",
    ] {
        assert!(
            mermaid.lines().any(|it| it.trim() == line),
            "{line}\n{mermaid}"
        );
    }
    let dot = printed(&["diagram", "-", "--format", "dot"]);
    assert!(dot.contains("Award + 2 days&#93;>, shape=note"), "{dot}");
    assert!(
        dot.contains("n0 -> n3 [label=< detach >, style=dotted]"),
        "{dot}"
    );
}
