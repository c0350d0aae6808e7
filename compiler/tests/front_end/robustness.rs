//! Any text gets an answer: protocols or an error, with spans that lie within it.

use enact_compiler::internal::{Index, format_source};
use fastrand::Rng;

use crate::formatter::formatted;
use crate::verifier::random;
use crate::{check, rendered, sources};

pub(crate) const SCRAPS: &[&str] = &[
    "{", "}", "[", "]", "(", ")", ",", ":", ";", "|", "->", "→", "\n", "\r", " ", "/*", "*/", "//",
    "\\msf{", "\\", "$", "key", " in ", " out ", "roles ", "private ", "P0", ": float", "é", "\0",
];

pub(crate) fn assert_answered(text: &str) {
    let analysis = check(text);
    assert!(
        analysis.has_errors() || !analysis.protocols.is_empty() || !text.contains("->"),
        "{text}"
    );
    for diagnostic in &analysis.diagnostics {
        let related = diagnostic.related.iter().map(|it| it.0);
        for span in related.chain([diagnostic.span]) {
            assert!(text.get(span.range()).is_some(), "{text}");
        }
        assert!(diagnostic.suggestion.is_some(), "{diagnostic:?}");
    }
    assert_eq!(
        rendered(&analysis).is_empty(),
        analysis.diagnostics.is_empty()
    );
}

pub(crate) fn assert_edited(text: &str, rng: &mut Rng) {
    let source = sources(&[text]).remove(0);
    if format_source(&source).is_ok() {
        formatted(text);
    }
    let index = Index::new(source, Vec::new());
    for _ in 0..20 {
        let offset = text.floor_char_boundary(rng.usize(..=text.len()));
        assert!(
            text.get(index.complete(offset).typed.range()).is_some(),
            "{text}"
        );
        if let Some(name) = index.at(offset) {
            assert!(
                index.uses(&name.symbol).any(|it| it.span == name.span),
                "{text}"
            );
            assert!(
                index.hover(name).is_none_or(|it| it.starts_with("```bspl")),
                "{text}"
            );
        }
    }
}

#[test]
fn damaged_types_defaults_and_members() {
    const WHOLE: &str = r#"enum E { A, B }
record R { e: E, more: list<list<int>>? }
In { roles A, many B parameters in id key, out b: B  b -> A: N[in id, out b key] }
P {
  roles A, many B
  parameters out id key, out r: list<R> = [{"e": "\u0041", "more": null}], out b: B
  private n: float = -1.5e3
  A -> b: M[out id, out r, out b, out n]
  In(A, B, in id, out c)
}"#;
    const MORE: &[&str] = &[
        "<", ">", "?", "=", "\"", " many ", " record ", " enum ", "list<", "R", "b",
    ];
    // The test of the formatter finds comments without knowing of strings.
    let scraps = SCRAPS.iter().filter(|it| !it.contains('/')).chain(MORE);
    let scraps: Vec<_> = scraps.collect();
    for seed in 0..1_000 {
        let (mut rng, mut text) = (Rng::with_seed(seed), WHOLE.to_owned());
        for _ in 0..rng.usize(1..4) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..5));
            text.replace_range(start..end, scraps[rng.usize(..scraps.len())]);
        }
        assert_answered(&text);
        assert_edited(&text, &mut rng);
    }
}

#[test]
fn damaged_protocols() {
    for seed in 0..1_000 {
        let mut rng = Rng::with_seed(seed);
        let mut text = random::file(seed).0;
        for _ in 0..rng.usize(1..6) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..8));
            text.replace_range(start..end, SCRAPS[rng.usize(..SCRAPS.len())]);
        }
        assert_answered(&text);
        assert_edited(&text, &mut rng);
    }
}

#[test]
fn damaged_requirements() {
    const PROTOCOL: &str = "Q R { roles S parameters in k key S -> S: t[in k] }
        P { roles A, B parameters out id key, out é
        A -> B: m[out id] B -> A: m[in id, out é] Q R(A, in id)\n";
    const REQUIREMENTS: &str = "always no (A:m.2 . é | id) and Q R/t
        never é.m // Too early.
        sometimes (m < B:id) or
          not m.1 & /* or */ id";
    const MORE: &[&str] = &[
        " no ", " never ", " or ", ".", ".2", "/", "&", "/* c */", "m_{1}.",
    ];
    for seed in 0..2_000 {
        let mut rng = Rng::with_seed(seed);
        let mut text = REQUIREMENTS.to_owned();
        for _ in 0..rng.usize(1..3) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..3));
            let scraps = if rng.bool() { SCRAPS } else { MORE };
            text.replace_range(start..end, scraps[rng.usize(..scraps.len())]);
        }
        let text = format!("{PROTOCOL}{text}\n}}");
        assert_answered(&text);
        assert_edited(&text, &mut rng);
    }
}

#[test]
fn long_runs_of_one_thing() {
    for scrap in SCRAPS {
        let run = scrap.repeat(10_000);
        assert_answered(&run);
        assert_answered(&format!("P {{ roles A parameters {run} }}"));
        assert_answered(&format!("P {{ roles A\n never {run} }}"));
        assert_answered(&format!(
            "P {{ roles A\n commitment C A to A create m[{run} }}"
        ));
    }
}
