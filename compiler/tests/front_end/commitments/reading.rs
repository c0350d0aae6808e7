//! The syntax of commitments.

use enact_compiler::internal::{lower, resolve};

use super::{PURCHASE, TENDER, read, with};
use crate::formatter::formatted;
use crate::{check, codes, messages, protocol, rendered, sources};

fn discharge(condition: &str) -> String {
    let commitment = format!("commitment D Seller to Buyer create Quote discharge {condition}");
    let text = with(PURCHASE, &commitment);
    formatted(&text);
    let spelled = read(&text).remove(0);
    spelled
        .split_once("discharge ")
        .expect("a clause")
        .1
        .to_owned()
}

#[test]
fn every_layout_gives_the_same_commitment() {
    let usual = "commitment Delivery Seller to Buyer create Quote detach Buy [ , Quote + 2 days ] \
        discharge ( Ship [ due , Buy + 5 days ] or Refund )";
    let expected = "Delivery(id) Seller to Buyer create Quote detach Buy[, Quote + 2 days] \
        discharge Ship[due, Buy + 5 days] or Refund";
    let with_signs = usual
        .replace("Delivery", "Delivery:")
        .replace(" detach", "; DETACH:");
    for written in [
        usual.to_owned(),
        usual.replace(' ', "\n"),
        usual.replace(" d", "\r\n\td"),
        with_signs.replace(" discharge", ",\n Discharge") + ",",
    ] {
        for (before, after) in [
            ("  Seller -> Buyer: Quote", "\n"),
            ("  private", "\n"),
            ("  Buyer -> Seller: Buy", " "),
            ("  Buyer -> Seller: Buy", "; "),
        ] {
            let placed = PURCHASE.replace(before, &format!("{written}{after}{before}"));
            let text = with(&placed, "sometimes Buy");
            assert_eq!(read(&text), [expected], "{text}");
            assert_eq!(read(&formatted(&text)), [expected]);
        }
    }
    let one_line = with(
        PURCHASE,
        &format!("always Quote {usual} never Buy and Reject"),
    );
    let one_line = one_line.replace('\n', " ");
    assert_eq!(read(&one_line), [expected]);
    assert_eq!(protocol(&one_line).requirements.len(), 2);
}

#[test]
fn connectives_bind_in_order() {
    for (written, usual) in [
        (
            "((Ship and Buy) or Refund) except Reject",
            "Ship and Buy or Refund except Reject",
        ),
        (
            "Ship except (Buy or (Refund & Reject))",
            "Ship except Buy or Refund and Reject",
        ),
        ("(Ship | Buy) AND Refund", "(Ship or Buy) and Refund"),
        (
            "Ship except (Buy except Refund)",
            "Ship except (Buy except Refund)",
        ),
    ] {
        assert_eq!(discharge(written), usual);
    }
}

#[test]
fn offsets_are_read_however_they_are_spaced() {
    for (interval, usual) in [
        ("[,]", ""),
        ("[Buy,]", "[Buy,]"),
        ("[, due]", "[, due]"),
        ("[Buy+1 day,Buy+2days]", "[Buy + 1 day, Buy + 2 days]"),
        (
            "[due - 90 minutes, due -1 Hour]",
            "[due - 90 minutes, due - 1 hour]",
        ),
        ("[due-2 days, due- 1 days]", "[due - 2 days, due - 1 day]"),
        (
            "[due -2days, due − 1 second]",
            "[due - 2 days, due - 1 second]",
        ),
        ("[due + 0 days, Buy.1-48 hours]", "[due, Buy - 2 days]"),
        ("[, Buy + 36525 days]", "[, Buy + 36525 days]"),
    ] {
        assert_eq!(
            discharge(&format!("Ship{interval}")),
            format!("Ship{usual}")
        );
    }
    let text =
        "commitment D Seller to Buyer create Quote discharge Ship[due - 2 minutes, Buy + 1 day]";
    let schema = lower(&protocol(&with(PURCHASE, text)));
    let bounds = schema.commitments[0].discharge.leaves()[0].1;
    assert_eq!(bounds.map(|it| it.unwrap().seconds), [-120, 86_400]);
}

#[test]
fn keywords_are_names_too() {
    let text = "W again { roles W, A parameters in W key W -> A: W[in W] }
        P {
          roles A,
            W
          parameters out W key,
            t: timestamp
          private
            x
          W -> A: W[out W, out t]
          W again(W, A, in W)
          commitment First W to A
            create W
            detach W[W, t] or W
            discharge W
          W -> A: last[in W, out x]
          commitment W A to W create W discharge W[W + 1 day,]
          commitment Last A to W create violated W discharge expired W and W
          never W
        }";
    let words = "commitment to create detach discharge and or except days violated Expired";
    let spelt = |name: &str| {
        let text = text.replace('W', name);
        let all = [read(&formatted(&text)), messages(&protocol(&text))];
        all.concat().join("\n")
    };
    for word in words.split(' ') {
        assert_eq!(spelt(word), spelt("W").replace('W', word), "{word}");
    }
}

#[test]
fn what_was_a_list_or_a_reference_still_is() {
    let pay = "commitment a b to c { roles A, B parameters in k key A -> B: m[in k] }";
    let text = "P {
        roles A, many
          commitment, B
        parameters out k key, x:
          commitment, out
          commitment key
        commitment a b to c(A, B, in k)
        A -> B: m[out k, out commitment, out x]
        never
          commitment
        never m }";
    let analysis = resolve(sources(&[text, pay]));
    assert!(!analysis.has_errors(), "{}", rendered(&analysis));
    let protocol = &analysis.protocols[0];
    assert_eq!(
        (protocol.messages.len(), protocol.commitments.len()),
        (2, 0)
    );
}

#[test]
fn references_bring_their_commitments_and_members_are_found() {
    let own = "// Reports.
      commitment Haul Carrier to Shipper create Award discharge Report[, Report.2 + 1 day]
      commitment Fine Shipper to carrier
        create violated Pay Up/Late discharge Pay Up/Transfer[Report.1, Pay Up/by]";
    assert_eq!(
        read(&formatted(&with(TENDER, own))),
        [
            "Pay Up/Payment(load) Shipper to carrier create Pay Up/Bill discharge Pay Up/Transfer[, Pay Up/by]",
            "Pay Up/Late(load) Shipper to carrier create violated Pay Up/Payment discharge Pay Up/Transfer",
            "Haul(load) carrier to Shipper create Award discharge Report[, Report.2 + 1 day] // Reports.",
            "Fine(load) Shipper to carrier create violated Pay Up/Late discharge Pay Up/Transfer[Report.1, Pay Up/by]",
        ]
    );
    let twice = read(&with(
        TENDER,
        "Pay Up(Shipper, carrier, in load, in carrier key, out again)",
    ));
    assert_eq!(
        twice[3],
        "Pay Up.2/Late(load, carrier) Shipper to carrier create violated Pay Up.2/Payment discharge Pay Up.2/Transfer"
    );
}

#[test]
fn size_has_limits() {
    let faults = |condition: &str| {
        let text = format!("commitment D Seller to Buyer create Quote discharge {condition}");
        codes(&check(&with(PURCHASE, &text)))
    };
    let nested = |depth| format!("{}Ship{}", "(Buy and ".repeat(depth), ")".repeat(depth));
    let long = |events: usize| vec!["Ship"; events - 1].join(" or ");
    for (fits, too_large) in [
        (nested(32), nested(33)),
        (long(100), long(101)),
        ("Ship".to_owned(), "(".repeat(100_000)),
        ("Ship".to_owned(), "Ship[, Buy + 36526 days]".to_owned()),
        (
            "Ship".to_owned(),
            format!("Ship[, Buy - {} days]", "9".repeat(30)),
        ),
    ] {
        assert_eq!((faults(&fits), faults(&too_large)), (vec![], vec!["limit"]));
    }
    // Each names the one before it twice, which must not double the work.
    let chain = |count: usize| {
        let links = (1..count).map(|it| {
            let earlier = it - 1;
            format!("commitment C{it} Seller to Buyer create created C{earlier} discharge discharged C{earlier}")
        });
        let first = "commitment C0 Seller to Buyer create Quote discharge Ship".to_owned();
        let all: Vec<_> = [first].into_iter().chain(links).collect();
        codes(&check(&with(PURCHASE, &all.join("\n"))))
    };
    assert_eq!((chain(100), chain(101)), (vec![], vec!["limit"]));
}
