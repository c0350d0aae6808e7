//! The manual's examples do what it says.

use std::path::Path;

use enact_compiler::internal::{CODES, Policy, analyse};

use crate::{check, rendered, sources};

fn page(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    let text = std::fs::read_to_string(path.join(name)).expect("the page exists");
    text.replace("\r\n", "\n")
}

/// The contents of the fenced blocks of one language.
fn blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = text.split("```").skip(1).step_by(2);
    let contents = fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    contents.collect()
}

/// Each `text` block's lines are among those that the `bspl` block before it gives.
fn assert_outputs_match(section: &str) {
    for example in section.split("```bspl\n").skip(1) {
        let (source, rest) = example.split_once("```").expect("a closing fence");
        let output = rendered(&check(source));
        let shown = blocks(rest, "text").first().copied().unwrap_or_default();
        assert_eq!(shown.is_empty(), output.is_empty(), "{source}{output}");
        for line in shown.lines() {
            assert!(
                output.lines().any(|it| it.trim_end() == line),
                "{line}\n{output}"
            );
        }
    }
}

#[test]
fn every_code_has_an_example_that_gives_it() {
    let page = page("diagnostics.md");
    for code in CODES {
        let (_, rest) = page.split_once(&format!("### `{code}`\n")).expect(code);
        let section = rest.split("\n##").next().unwrap();
        assert!(
            blocks(section, "text")[0].contains(&format!("[{code}]")),
            "{code}"
        );
        // No protocol that is short enough to print defeats the verifier.
        assert!(
            *code == "undecided" || section.contains("```bspl"),
            "{code}"
        );
        assert_outputs_match(section);
    }
}

#[test]
fn the_other_examples_give_what_is_shown() {
    for name in [
        "concepts.md",
        "language.md",
        "records.md",
        "requirements.md",
        "verification.md",
    ] {
        let page = page(name);
        assert!(!blocks(&page, "bspl").is_empty());
        assert_outputs_match(&page);
    }
}

#[test]
fn the_patterns_for_lines_bids_and_rounds_pass_a_strict_check() {
    let page = page("lines-bids-and-rounds.md");
    let strict = Policy {
        strict: true,
        ..Policy::default()
    };
    assert!(!blocks(&page, "bspl").is_empty());
    for example in blocks(&page, "bspl") {
        assert_eq!(rendered(&analyse(sources(&[example]), strict)), "");
    }
}

#[test]
fn the_style_that_is_shown_is_the_formatters() {
    let page = page("editors.md");
    let example = blocks(&page, "bspl")[0];
    assert_eq!(crate::formatter::formatted(example), example);
    assert_outputs_match(&page);
}
