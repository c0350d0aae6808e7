//! `enact diff`, and so the judgement that agents share.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Finished, enact, write};

const OLD: &str = "
enum Mode { Road, Rail }
record Stop { place: string, mode: Mode, dock: int? }
Haul {
  roles Shipper, Carrier, Bank
  parameters out load: key string, out done: bool
  private stops: list<Stop>, price: int, fee: int = 1, paid: bool

  Shipper -> Carrier: Offer[out load, out stops]
  Carrier -> Shipper: Bid[in load, in stops, out price, out fee]
  Shipper -> Carrier: Accept[in load, in price, out done]
  Shipper -> Carrier: Decline[in load, in price, out done]
  Shipper -> Bank: Pay[in load, in price, out paid]
}";

/// Each edit replaces some text wherever it stands.
fn edited(edits: &[(&str, &str)]) -> String {
    let declared = OLD.replace("paid: bool", "paid: bool, weight: int = 0, note: string");
    edits.iter().fold(declared, |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

fn diff(old: &str, new: &str, format: &str) -> Finished {
    let folder = TempDir::new().unwrap();
    let [old, new] = [("old.bspl", old), ("new.bspl", new)]
        .map(|(name, text)| write(&folder.path().join(name), text));
    enact(&["diff", &old, &new, "--format", format])
}

/// The changes from `OLD`. Whether two versions run together does not depend on which is older.
#[track_caller]
fn changes(edits: &[(&str, &str)], is_compatible: bool) -> Vec<Value> {
    let new = edited(edits);
    let [forward, _] = [(OLD, &*new), (&new, OLD)].map(|(old, new)| {
        let run = diff(old, new, "json");
        let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
        assert_eq!(report["compatible"], is_compatible, "{report}");
        assert_eq!(run.status, i32::from(!is_compatible));
        report
    });
    forward["changes"].as_array().unwrap().clone()
}

const WEIGHED: (&str, &str) = ("out stops]", "out stops, out weight]");
const REMARK: (&str, &str) = (
    "paid]\n",
    "paid]\n  Carrier -> Shipper: Remark[in load, out note]\n",
);

#[test]
fn order_layout_and_the_names_of_types_are_no_change() {
    let edits = [
        ("Stop", "Halt"),
        ("Road, Rail", "Rail, Road"),
        ("Shipper, Carrier, Bank", "Bank, Carrier, Shipper"),
        ("in load, in price", "in price,\r\n in load"),
    ];
    assert_eq!(changes(&edits, true), [] as [Value; 0]);
}

#[test]
fn a_compatible_change_names_who_goes_first() {
    for (edits, message, what, first) in [
        (
            &[WEIGHED][..],
            "Offer",
            "`weight` was added",
            json!(["Carrier"]),
        ),
        (
            &[WEIGHED, ("in stops,", "in stops, in weight,")],
            "Bid",
            "`weight` was added",
            json!(["Shipper", "Carrier"]),
        ),
        (
            &[("out done]", "out done, out weight]")],
            "Decline",
            "`weight` was added",
            json!(["Carrier"]),
        ),
        (&[REMARK], "Remark", "it is new", json!(["Shipper"])),
        (
            &[REMARK, ("Accept[", "Accept[nil note, ")],
            "Remark",
            "it is new",
            json!(["Shipper"]),
        ),
        (
            &[("int?", "int?, gate: string?")],
            "Offer",
            "`Stop.gate` is a new optional",
            json!(["Carrier"]),
        ),
        (
            &[("Rail", "Rail, Sea")],
            "Bid",
            "the new value `Sea`",
            json!(["Shipper"]),
        ),
        (
            &[("price: int", "price: int = 0")],
            "Pay",
            "gained a default",
            json!(["Bank"]),
        ),
        (
            &[("Decline[", "Decline[nil paid, ")],
            "Decline",
            "gained `nil paid`",
            json!([]),
        ),
        (
            &[("-> Bank", "-> Bank, Carrier")],
            "Pay",
            "become its recipient",
            json!(["Carrier"]),
        ),
    ] {
        let changes = changes(edits, true);
        let change = changes.iter().find(|it| it["message"] == message).unwrap();
        assert!(change["what"].as_str().unwrap().contains(what), "{change}");
        assert_eq!(change["upgrade_first"], first, "{change}");
    }
}

#[test]
fn an_incompatible_change_is_named_with_what_to_do_instead() {
    for (edits, message, what) in [
        (
            &[("out stops]", "out stops, out note]")][..],
            "Offer",
            "no default",
        ),
        (
            &[("out paid", "in fee, out paid")],
            "Pay",
            "use it elsewhere",
        ),
        (
            &[
                ("out paid", "out paid, out weight"),
                ("Accept[", "Accept[in weight, "),
            ],
            "Accept",
            "before that is bound",
        ),
        (
            &[
                ("out paid", "out paid, out weight"),
                ("Accept[", "Accept[out weight, "),
            ],
            "Accept",
            "`Pay` binds it too",
        ),
        (
            &[("price: int", "price: decimal")],
            "Bid",
            "it was `int`, and is now `decimal`",
        ),
        (&[("int = 1", "int = 2")], "Bid", "another default"),
        (
            &[("place: string", "place: uuid")],
            "Offer",
            "`stops[].place` has another type",
        ),
        (&[("int?", "int?, gate: string")], "Offer", "without `?`"),
        (
            &[("Shipper -> Bank", "Carrier -> Bank")],
            "Pay",
            "it has a different sender",
        ),
        (&[("out paid", "out paid key")], "Pay", "has become a key"),
        (&[("Decline", "Refuse")], "Decline", "it is gone"),
        (
            &[REMARK, ("Decline[", "Decline[nil paid, ")],
            "Decline",
            "gained `nil paid`",
        ),
        (
            &[("paid]\n", "paid]\n  Bank -> Shipper: Rate[out note key]\n")],
            "Rate",
            "no key `load`",
        ),
    ] {
        let changes = changes(edits, false);
        let is_at_fault = |it: &&Value| it["compatible"] == false && it["message"] == message;
        let change = changes.iter().find(is_at_fault).unwrap();
        assert!(change["what"].as_str().unwrap().contains(what), "{change}");
        assert_ne!(change["advice"], "");
        let advises_optional = change["advice"].as_str().unwrap().contains("Write `?`");
        assert_eq!(advises_optional, what == "without `?`", "{change}");
    }
    changes(&[("Haul", "Freight")], false);
}

#[test]
fn the_text_ends_with_the_verdict() {
    let run = diff(OLD, &edited(&[WEIGHED]), "text");
    let expected = "Haul
  ok     Offer: `weight` was added to it, with a default
         Upgrade the agents that play Carrier first. Until then, a message that they cannot read waits with its sender.
The two versions can run together. Upgrade Carrier before what is new is sent.
";
    assert_eq!(run.stdout, expected);
    diff(OLD, "Haul {", "text").assert_fault("new.bspl has errors");
}
