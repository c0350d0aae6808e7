//! Formatting gives the style, and changes nothing else.

use std::fmt::Write;

use enact_compiler::internal::{format_source, resolve};
use fastrand::Rng;

use crate::spellings::NAMES;
use crate::{codes, messages, rendered, sources};

/// All that is compiled from a text, documentation included, and the codes of its faults.
fn meaning(text: &str) -> String {
    let analysis = resolve(sources(&[text]));
    let mut all = format!("{:?}\n", codes(&analysis));
    for protocol in &analysis.protocols {
        let roles = protocol
            .roles
            .iter()
            .map(|it| format!("{} {} {:?}", it.name, it.many, it.docs));
        let parameters = (protocol.parameters.iter())
            .map(|it| format!("{} {:?} {:?} {:?}", it.name, it.visibility, it.ty, it.docs));
        let docs = protocol
            .messages
            .iter()
            .map(|it| format!("{} {:?}", it.name, it.docs));
        let lines: Vec<_> = roles
            .chain(parameters)
            .chain(messages(protocol))
            .chain(docs)
            .chain(crate::records::types(protocol))
            .chain(crate::requirements::shapes(protocol))
            .chain(crate::commitments::spelled(protocol))
            .collect();
        let _ = writeln!(
            all,
            "{} {:?}\n{}",
            protocol.name,
            protocol.docs,
            lines.join("\n")
        );
    }
    all
}

/// The words of each comment, found apart from the lexer.
fn comments(mut text: &str) -> Vec<Vec<&str>> {
    let mut all = Vec::new();
    while let Some(start) = ["//", "#", "/*"]
        .iter()
        .filter_map(|it| text.find(it))
        .min()
    {
        text = &text[start..];
        let end = match text.strip_prefix("/*") {
            Some(rest) => rest.find("*/").map(|it| it + 4),
            None => text.find(['\n', '\r']),
        };
        let (comment, rest) = text.split_at(end.unwrap_or(text.len()));
        all.push(comment.split_whitespace().collect());
        text = rest;
    }
    all.sort();
    all
}

fn format(text: &str) -> String {
    format_source(&sources(&[text])[0]).unwrap_or_else(|it| panic!("{text}\n{}", rendered(&it)))
}

/// Asserts that the result is stable, and has the same comments and meaning.
pub(crate) fn formatted(text: &str) -> String {
    let once = format(text);
    let both = format!("{text}\n-----\n{once}");
    let twice = format(&once);
    assert!(twice == once, "{both}\n-----\n{twice}");
    assert_eq!(comments(&once), comments(text), "{both}");
    assert_eq!(meaning(&once), meaning(text), "{both}");
    assert!(!once.contains(" \n") && !once.contains("\t\n"), "{both}");
    once
}

fn snapshot(name: &str, text: &str) {
    let both = format!("{text}\n-----\n{}", formatted(text));
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, both);
    });
}

#[test]
fn spellings_become_plain() {
    snapshot(
        "formatted_spellings",
        r"\begin{lstlisting}[caption={Paying}]
Pay{Role: S,R, public IN k KEY,out v:Int; S $\mapsto$ R Give [in k,out $\msf{v}$,]}
\end{lstlisting}
protocol   Big   Shop
{

roles A
    , B
	private parameters note
parameters out key id, out paid : decimal
A→B,A:Order[out id]



Pay (B,A|in id,out paid);
Unknown()
B -> A : Bare

}",
    );
}

#[test]
fn long_lists_wrap() {
    snapshot(
        "formatted_lists",
        "P {
roles Merchant, Wrapper, Labeler, Packer, Courier, Customer, Insurer, Customs, Warehouse, Auditor, Bank
parameters out orderID: key string, out itemID: key int, out item: string, out status: string, out fee: int
private
  address, label
Merchant -> Labeler: RequestLabel[out orderID, out itemID, out item, out address, out status, out fee]
Labeler -> Packer: Short[in orderID,
  out label]
Labeler -> Packer: Tall[
  in orderID, in label]
Deliver(Merchant, Wrapper, Labeler, Packer, Courier | in orderID key, in itemID key, in item, in address)
}",
    );
}

#[test]
fn comments_stay_with_what_they_describe() {
    snapshot(
        "formatted_comments",
        "// A licence.


/**
    * Buys.
    */
P {   # Quickly.
roles A, B,   // Both pay.
C, D
// This describes the whole line, and so it is not wrapped.
parameters out id: key string, out itemID: key int, out item: string, out status: string, out fee: int
    // Opens.
A -> B: Open[out id /* new */, /* chosen */ out item, out itemID];   // Once.

  // A heading.

B -> C, D: Close[in id, // The order.
// What it costs.
out fee,

out status]
// B -> A: Later[in id]

}
Q { roles A parameters out id key A -> A: m[out id] } // Describes Q.
// The end.",
    );
}

#[test]
fn the_mark_and_the_first_line_ending_are_kept() {
    let plain = "/* a\n   b */\nP {\n  roles A // c\n}\n";
    for ending in ["\r\n", "\r", "\n"] {
        let expected = format!("\u{feff}{}", plain.replace('\n', ending));
        assert_eq!(formatted(&expected.replace("  roles", "\troles")), expected);
        assert_eq!(
            formatted(&expected.replace(&format!("c{ending}"), "c\r\n")),
            expected
        );
    }
}

#[test]
fn syntax_errors_are_all_that_stop_it() {
    let faulty = format_source(&sources(&["P { roles A B  A -> X: m[in y] }"])[0]);
    assert_eq!(codes(&faulty.unwrap_err()), ["syntax"]);
}

const TOKENS: &str = "protocol Pay {
roles S , R
parameters in k : key uuid , out v
S -> R : Give [ in k , out v ] }
Shop {
roles : A , B , C ,
parameters out id key , out item : pii string , out paid
private note , extra ;
A -> B , C Order [ out key id , out item , ]
Pay ( B , A | in id , out paid )
B -> A : Note [ in id , out note , out extra ] ; }";

const TYPED_TOKENS: &str = r#"enum Unit { kg , t }
record Stop {
place : string ? , loads : list < list < Unit > > , }
Tender {
roles A , many B
parameters out id key , out item : list < Stop > = [] , out b : B
private note = {"a":[1]} , extra : int = 0
A -> b : Ask [ out id , out item , out b , out note , out extra : int = 0 ] }
record Last { }"#;

pub(crate) const GAPS: &[&str] = &[
    "\n",
    "\n\n",
    " // N\n",
    "\n// N\n",
    "\n\n# N\n",
    "\n// N\n\n",
    " /* N */ ",
    " /* N */\n",
    "\n/* N */ ",
    " /* N\n * N */ ",
    "\n/* N\n\n N */\n",
    " /* N */ // N\n// N\n",
];

/// The tokens, with what `gap` gives before each token and at the end, or else with its own spacing.
fn spread(
    tokens: &'static str,
    mut gap: impl FnMut(usize) -> Option<&'static str>,
    name: impl Fn(&str) -> String,
) -> String {
    let (mut text, mut own) = (String::new(), "");
    for (at, token) in tokens.split_inclusive([' ', '\n']).chain([""]).enumerate() {
        text += &gap(at).unwrap_or(own).replace('N', &format!("n{at}"));
        text += &name(token.trim_end());
        own = &token[token.trim_end().len()..];
    }
    text
}

fn parses(text: &str) -> bool {
    !codes(&resolve(sources(&[text]))).contains(&"syntax")
}

#[test]
fn each_comment_and_break_at_each_position() {
    let count = TOKENS.split_whitespace().count();
    for gap in GAPS {
        let texts = (0..=count)
            .map(|chosen| spread(TOKENS, |at| (at == chosen).then_some(gap), str::to_owned));
        let formatted = texts.filter(|it| parses(it)).map(|it| formatted(&it));
        // The two pairs of tags cannot be spread over lines.
        assert!(formatted.count() >= count - 1, "{gap:?}");
    }
}

#[test]
fn each_comment_and_break_at_each_position_among_types() {
    let tokens: Vec<_> = TYPED_TOKENS.split_whitespace().collect();
    for gap in GAPS {
        for chosen in 0..=tokens.len() {
            let text = spread(
                TYPED_TOKENS,
                |at| (at == chosen).then_some(gap),
                str::to_owned,
            );
            // A header stands on one line, and no comment within a default.
            if chosen > 0 && ["enum", "record", "="].contains(&tokens[chosen - 1]) && !parses(&text)
            {
                continue;
            }
            formatted(&text);
        }
    }
}

#[test]
fn types_and_defaults_are_laid_out() {
    snapshot(
        "formatted_types",
        r#"ENUM Currency{EUR,USD,}   // Sums are in one.
record Money{amount:decimal;currency:Currency}


record Stop {
      // Where.
  place:string
  note : string ? // For the driver.

  tolls: LIST < Money >
  // More to come.
}
record Address { recipient: string, street: string, postcode: string, town: string, country: string, phone: string? }
P { roles A,MANY B parameters out id key,out stops:list<Stop>=[ ],out b:B
private toll:Money={ "amount" : "0",
  "currency":"EUR" }
A->b:M[out id,out stops,out b,out toll]}
record Nothing{}"#,
    );
}

#[test]
fn random_comments_breaks_and_names() {
    let cases = std::env::var("ENACT_CASES").map_or(600, |it| it.parse().unwrap());
    let (mut done, mut refused) = (0, 0);
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed);
        let mut has_odd_name = false;
        let names = ["A", "B", "C", "id", "item", "paid", "note", "extra"].map(|old| {
            let odd = NAMES.get(rng.usize(..NAMES.len() * 12));
            has_odd_name |= odd.is_some();
            let long = old.to_owned() + &"x".repeat(rng.usize(..2) * rng.usize(..50));
            (old, odd.map_or(long, |&it| it.to_owned()))
        });
        let rarity = rng.usize(1..12);
        let text = spread(
            if seed % 3 == 2 { TYPED_TOKENS } else { TOKENS },
            |_| {
                GAPS.get(rng.usize(..GAPS.len() * rarity))
                    .copied()
                    .or((seed % 4 == 0).then_some(" "))
            },
            |old| {
                names
                    .iter()
                    .find(|it| it.0 == old)
                    .map_or(old, |it| &it.1)
                    .to_owned()
            },
        );
        if !parses(&text) {
            continue;
        }
        if has_odd_name && format_source(&sources(&[&text])[0]).is_err() {
            refused += 1;
        } else {
            formatted(&text);
            done += 1;
        }
    }
    assert!(
        done > cases / 3 && refused <= done / 100,
        "{done} done, {refused} refused"
    );
}

#[test]
fn a_layout_that_would_be_misread_is_refused() {
    let text = "P { roles:\n// The least rank.\nprivate, sergeant }";
    let refusal = rendered(&format_source(&sources(&[text])[0]).unwrap_err());
    assert!(
        refusal.contains("would change how this is read") && refusal.contains(":3:1"),
        "{refusal}"
    );
}
