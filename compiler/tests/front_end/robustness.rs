//! Any text gets an answer: protocols or an error, with spans that lie within it.

use fastrand::Rng;

use crate::verifier::random;
use crate::{check, rendered};

const SCRAPS: &[&str] = &[
    "{", "}", "[", "]", "(", ")", ",", ":", ";", "|", "->", "→", "\n", "\r", " ", "/*", "*/", "//",
    "\\msf{", "\\", "$", "key", " in ", " out ", "roles ", "private ", "P0", ": float", "é", "\0",
];

fn assert_answered(text: &str) {
    let analysis = check(text);
    assert!(
        analysis.has_errors() || !analysis.protocols.is_empty(),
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
    }
}

#[test]
fn long_runs_of_one_thing() {
    for scrap in SCRAPS {
        let run = scrap.repeat(10_000);
        assert_answered(&run);
        assert_answered(&format!("P {{ roles A parameters {run} }}"));
    }
}
