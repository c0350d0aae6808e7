//! What an editor is told. `^` in a text marks the cursor.

use enact_compiler::internal::Index;

use crate::sources;

const PAY: &str = "// Settles a bill.
Pay { roles Payer, Payee parameters in bill key, out receipt: string
  Payer -> Payee: Transfer[in bill, out receipt] }";

const SHOP: &str = "Shop {
  roles Buyer, Seller, Bank
  parameters out id: key uuid, out paid,
    out price: int // In cents.
  private no
  Buyer -> Seller: Ask[out id]
  // Names a price.
  Seller -> Buyer: Quote[in id, nil no, out price]
  Buyer -> Seller: Refuse[in id, in price, out no]
  Pay(Buyer, Bank, in id, out paid)
}";

pub(crate) fn index(text: &str) -> (Index, usize) {
    let mut sources = sources(&[&text.replace('^', ""), PAY]);
    (
        Index::new(sources.remove(0), sources),
        text.find('^').expect("a cursor"),
    )
}

/// `SHOP`, with the cursor where it is in a part of that.
fn shop(part: &str) -> String {
    SHOP.replacen(&part.replace('^', ""), part, 1)
}

#[test]
fn hovers() {
    let parts = [
        "in ^price",
        "out ^no",
        "^id",
        "id, out ^paid",
        "^Seller",
        "^Quote",
        "^Pay",
        "^Shop",
    ];
    let all = parts.map(|part| {
        let (index, offset) = index(&shop(part));
        format!(
            "{part}\n{}",
            index.hover(index.at(offset).unwrap()).unwrap()
        )
    });
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("hovers", all.join("\n\n-----\n"));
    });
}

#[test]
fn completions_in_half_typed_text() {
    const HEAD: &str = "P {\n roles A, B-1\n parameters out id key, out x: int\n private y\n";
    const START: &str = "A B-1 roles parameters private Pay always never sometimes commitment";
    for (rest, expected) in [
        (" ^", START),
        (" B-^\n}", START),
        (" A -> B-1: m[out id]\n ^\n A -> A: n[in id] }", START),
        (" A -> B-1: m[out id\n A^", START),
        (" A -> A: m[out id]\n A ^", "->"),
        (" A -> ^\n}", "A B-1"),
        (" A -> A, B^: m[in id] }", "A B-1"),
        (" A -> A: ^", ""),
        (" A -> A: m[^", "in out nil id x y"),
        (
            " A -> A: m[in id, out ^\n A -> A: n[in id, out z] }",
            "x y z",
        ),
        (" A -> A: m[\n in id,\n out i^] }", "x y"),
        (" A -> A: m[in id ^] }", "key"),
        (
            " private z: ^",
            "string int float bool decimal uuid timestamp bytes json list key",
        ),
        (" private ^\n A -> A: n[in id, out z] }", "z"),
        (" Pay(A, ^", "A B-1"),
        (" Pay(A, B-1, ^", "in out nil opt any id x y"),
        (" Other(^) }", "A B-1 in out nil opt any id x y"),
        (" parameters out [ z\n A -> A: m[in ^", "id x y"),
        (" // A -> ^", ""),
        (" /* ^ */ }", ""),
        ("} ^", ""),
    ] {
        let (index, offset) = index(&format!("{HEAD}{rest}"));
        let choices = index.complete(offset).choices;
        let texts: Vec<_> = choices.iter().map(|it| it.text.as_str()).collect();
        assert_eq!(texts.join(" "), expected, "{rest}");
    }
}

pub(crate) fn rename(text: &str, name: &str) -> Result<String, String> {
    let (index, offset) = index(text);
    let old = &index.at(offset).expect("a name").symbol;
    let mut text = text.replace('^', "");
    for span in index.rename(old, &old.renamed(name)?)?.iter().rev() {
        text.replace_range(span.range(), name);
    }
    Ok(text)
}

#[test]
fn a_rename_reaches_one_symbol() {
    let text =
        "P { roles x parameters out x key x -> x: x[out x] x -> x: x[in x] Pay(x, x, x, y) } // x";
    let renamed =
        |part: &str| rename(&text.replacen(&part.replace('^', ""), part, 1), "n").unwrap();
    assert_eq!(
        renamed("roles ^x"),
        "P { roles n parameters out x key n -> n: x[out x] n -> n: x[in x] Pay(n, n, x, y) } // x"
    );
    assert_eq!(
        renamed("in x^"),
        "P { roles x parameters out n key x -> x: x[out n] x -> x: x[in n] Pay(x, x, n, y) } // x"
    );
    assert_eq!(renamed(": ^x"), text.replace(": x", ": n"));
    let two = format!("{}\n{}", shop("^price"), SHOP.replace("Shop", "Other"));
    assert_eq!(rename(&two, "größe").unwrap().matches("größe").count(), 3);
}

#[test]
fn a_rename_replaces_the_whole_of_a_typeset_name() {
    let text = "P { roles A, B parameters out ^bid$_1$ key A -> B: m[out bid_{1}] }";
    assert_eq!(
        rename(text, "z").unwrap(),
        "P { roles A, B parameters out z key A -> B: m[out z] }"
    );
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    for name in ["", "a,b", "a.b", "a // b", "a\nb", "x->y", "$x$", "-"] {
        assert!(
            rename(&shop("^price"), name)
                .unwrap_err()
                .contains("not a name"),
            "{name}"
        );
    }
    for (text, name, why) in [
        (shop("^price"), "unit price", "one word"),
        (shop("^price"), &"x".repeat(201), "at most 200"),
        (shop("^price"), "paid", "already a parameter"),
        (shop("^Bank"), "Buyer", "already a role"),
        (shop("^Ask"), "Quote", "already a message"),
        (shop("^Shop"), "Pay", "already a protocol"),
        (shop("^Bank").replace("no]", "no"), "B", "mend the syntax"),
        (
            "P { roles A,\n^B\n A -> A: m[] }".to_owned(),
            "private",
            "would not be read",
        ),
    ] {
        assert!(rename(&text, name).unwrap_err().contains(why), "{name}");
    }
    assert!(
        rename(&shop("^Shop"), "Corner Shop")
            .unwrap()
            .starts_with("Corner Shop {")
    );
}

#[test]
fn an_undeclared_parameter_is_defined_where_it_is_bound() {
    let text = "P { roles A parameters out k key A -> A: n[in k, in ^z] A -> A: m[out k, out z] }";
    let (index, offset) = index(text);
    let span = index.definition(index.at(offset).unwrap()).unwrap();
    assert_eq!(&text.replace('^', "")[span.start..], "z] }");
}

const RULED: &str = "Tip { roles A, B  parameters in k key, out t  A -> B: give[in k, out t] }
Deal {
  roles Buyer, Seller
  parameters out id key, out done, out t
  Buyer -> Seller: offer[out id]
  Seller -> Buyer: offer[in id, out done]
  Tip(Buyer, Seller, in id, out t)
  always Buyer:offer.2 and offer.done and Tip/give
}";

fn ruled(part: &str) -> String {
    RULED.replacen(&part.replace('^', ""), part, 1)
}

#[test]
fn a_rename_reaches_requirements() {
    for (part, old) in [
        ("^Buyer:", "Buyer"),
        ("^offer.2", "offer"),
        (": ^offer", "offer"),
        ("offer.^done", "done"),
        ("^Tip/", "Tip"),
        ("^give[", "give"),
    ] {
        assert_eq!(rename(&ruled(part), "z"), Ok(RULED.replace(old, "z")));
    }
    let refusal = rename(&ruled("out ^done"), "offer").unwrap_err();
    assert!(refusal.contains("both a message and a parameter"));
    assert!(rename(&ruled("out ^id"), "t2").is_ok());
}

#[test]
fn a_name_in_a_requirement_has_its_hover_and_definition() {
    for (part, code, defined) in [
        ("^offer.2", "Seller -> Buyer: offer.2", "offer[in"),
        ("^offer.done", "Buyer -> Seller: offer", "offer[out"),
        ("offer.^done", "out done", "done, out t"),
        ("Tip/^give", "A -> B: give", "give["),
    ] {
        let (index, offset) = index(&ruled(part));
        let occurrence = index.at(offset).unwrap();
        assert_eq!(index.hover(occurrence).unwrap().lines().nth(1), Some(code));
        assert!(RULED[index.definition(occurrence).unwrap().start..].starts_with(defined));
    }
}

#[test]
fn completions_in_a_requirement() {
    const NAMES: &str = "offer offer.2 Tip/give id done t";
    let head = RULED.split("always").next().unwrap();
    for (rest, expected) in [
        ("never ^", format!("{NAMES} Buyer Seller no")),
        (
            "never done and (no of^\n}",
            format!("{NAMES} Buyer Seller no"),
        ),
        ("never Buyer:^", NAMES.to_owned()),
        ("never Tip/^", "give".to_owned()),
        ("never (done) ^", "before and or".to_owned()),
    ] {
        let (index, offset) = index(&format!("{head}{rest}"));
        let choices = index.complete(offset).choices;
        let texts: Vec<_> = choices.iter().map(|it| it.text.as_str()).collect();
        assert_eq!(texts.join(" "), expected, "{rest}");
    }
}

const TENDER: &str = "// A sum.
record Money {
  amount: decimal // Never negative.
}
Tender {
  roles Shipper, many Carrier
  parameters out load: key tagged, out bids: list<Money> = [], out carrier: Carrier
  Shipper -> carrier: Ask[out load, out carrier]
  carrier -> Shipper: Bid[in load, in carrier, out bids]
  Pay(Shipper, carrier, in carrier, out paid)
}
record Total { of: list<Money>? }";

fn tender(part: &str) -> String {
    TENDER.replacen(&part.replace('^', ""), part, 1)
}

#[test]
fn types_and_members_have_hovers_and_definitions() {
    for (part, shown, defined) in [
        (
            "list<^Money>",
            "  amount: decimal, // Never negative.\n}\n```\n\nA sum.",
            "Money {",
        ),
        ("<^Money>?", "record Money {", "Money {"),
        (
            "carrier: ^Carrier",
            "Its members are named by `carrier`",
            "Carrier\n  parameters",
        ),
        (
            "-> ^carrier",
            "out carrier: key Carrier",
            "carrier: Carrier",
        ),
        (
            "Shipper, ^carrier",
            "stands for `Payee`",
            "carrier: Carrier",
        ),
        ("out ^bids]", "out bids: list<Money> = []", "bids: list"),
        ("^Bid[", "carrier -> Shipper: Bid", "Bid["),
    ] {
        let (index, offset) = index(&tender(part));
        let occurrence = index.at(offset).expect(part);
        let hover = index.hover(occurrence).expect(part);
        assert!(hover.contains(shown), "{hover}");
        assert!(
            TENDER[index.definition(occurrence).unwrap().start..].starts_with(defined),
            "{part}"
        );
    }
    let (index, offset) = index(&tender("^tagged"));
    assert!(index.at(offset).is_none());
    let outline = index.outline();
    let entries = outline
        .iter()
        .flat_map(|it| [it, &it.children[it.children.len() - 1]]);
    let entries: Vec<_> = entries
        .map(|it| format!("{} {}", it.name, it.detail))
        .collect();
    assert_eq!(
        entries,
        [
            "Money record",
            "amount decimal",
            "Tender ",
            "Pay reference",
            "Total record",
            "of list<Money>?"
        ]
    );
}

#[test]
fn a_rename_reaches_types_and_parties_and_captures_nothing() {
    for (part, old) in [
        ("<^Money", "Money"),
        ("many ^Carrier", "Carrier"),
        ("^carrier ->", "carrier"),
    ] {
        assert_eq!(rename(&tender(part), "z"), Ok(TENDER.replace(old, "z")));
    }
    for (part, name, why) in [
        ("^Money", "Total", "already a type"),
        ("^Money", "tagged", "already a type"),
        ("^Money", "Int", "already has a meaning"),
        ("many ^Carrier", "tagged", "would not be read"),
        ("^carrier ->", "Shipper", "would not be read"),
    ] {
        assert!(
            rename(&tender(part), name).unwrap_err().contains(why),
            "{name}"
        );
    }
}

#[test]
fn completions_of_types_and_members() {
    const BUILT_IN: &str = "string int float bool decimal uuid timestamp bytes json list";
    const HEAD: &str = "enum E { X } P {\n roles A, many B\n parameters out id key, out b: B\n";
    for (rest, expected) in [
        (" private z: ^", format!("E {BUILT_IN} B key")),
        (" private z: list<^", format!("E {BUILT_IN}")),
        (" private z: int = ^", String::new()),
        (" roles ^", "many".to_owned()),
        (" A -> ^", "A b".to_owned()),
        (" Pay(A, ^", "A B b".to_owned()),
        ("} record R { x: ^ }", format!("E {BUILT_IN}")),
        ("} record R { x: list<E^", format!("E {BUILT_IN}")),
        ("} record R { x: int, ^ }", String::new()),
    ] {
        let (index, offset) = index(&format!("{HEAD}{rest}"));
        let choices = index.complete(offset).choices;
        let texts: Vec<_> = choices.iter().map(|it| it.text.as_str()).collect();
        assert_eq!(texts.join(" "), expected, "{rest}");
    }
}
