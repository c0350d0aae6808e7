//! The verifier against exhaustive search, and on the corners of its definitions.

mod corners;
mod exhaustive;
pub(crate) mod random;

use std::collections::BTreeMap;

use enact_compiler::internal::{Analysis, Verdict};

use crate::{check, codes, error_codes, rendered};
use exhaustive::Findings;
use random::{Flat, members};

/// `ENACT_RANDOM_FILES=100000` makes this a long run.
#[test]
fn agrees_with_exhaustive_search() {
    let count = std::env::var("ENACT_RANDOM_FILES").map_or(300, |it| it.parse().unwrap());
    let mut tally: BTreeMap<&str, usize> = BTreeMap::new();
    for seed in 0..count {
        let (text, protocols) = random::file(seed);
        let analysis = check(&text);
        let context = format!("seed {seed}:\n{text}\n{}", rendered(&analysis));
        assert_eq!(analysis.verdicts.len(), protocols.len(), "{context}");
        let findings: Vec<_> = protocols.iter().map(Flat::search).collect();
        for ((flat, found), verdict) in protocols.iter().zip(&findings).zip(&analysis.verdicts) {
            compare_verdict(flat, found, verdict, &context);
            for (kind, is_so) in [
                ("protocols", true),
                ("safe and live", !found.is_unsafe && !found.gets_stuck),
                ("unsafe", found.is_unsafe),
                ("not live", found.gets_stuck),
                (
                    "due to the model",
                    found.gets_stuck && !found.gets_stuck_for_good,
                ),
                ("with dead messages", verdict.dead != Some(Vec::new())),
                ("with enclosure", found.needs_enclosure),
                ("with untied parameters", found.untied != 0),
            ] {
                *tally.entry(kind).or_default() += usize::from(is_so);
            }
        }
        compare_diagnostics(&findings, &analysis, &context);
    }
    println!("{tally:#?}");
    assert!(
        tally.values().all(|&it| it > 0),
        "too tame a sample: {tally:?}"
    );
}

fn compare_verdict(flat: &Flat, found: &Findings, verdict: &Verdict, context: &str) {
    let dead = members(!found.ever_sent).take_while(|&it| it < flat.messages.len());
    assert_eq!(verdict.safe, Some(!found.is_unsafe), "{context}");
    assert_eq!(verdict.live, Some(!found.gets_stuck), "{context}");
    assert_eq!(verdict.dead, Some(dead.collect()), "{context}");

    let end = |run: &Option<Vec<_>>| run.as_ref().map(|run| flat.replay(run).expect(context));
    let shows_race = end(&verdict.unsafe_run).map(|it| flat.is_unsafe(it));
    let shows_stop = end(&verdict.stuck_run).map(|it| flat.is_stuck(it));
    assert_eq!(shows_race, found.is_unsafe.then_some(true), "{context}");
    assert_eq!(shows_stop, found.gets_stuck.then_some(true), "{context}");
}

fn compare_diagnostics(findings: &[Findings], analysis: &Analysis, context: &str) {
    let count = |codes: Vec<&str>, code| codes.into_iter().filter(|&it| it == code).count();
    let for_good = findings.iter().filter(|it| it.gets_stuck_for_good).count();
    let untied = findings.iter().flat_map(|it| members(it.untied)).count();
    assert_eq!(
        count(error_codes(analysis), "not-live"),
        for_good,
        "{context}"
    );
    assert_eq!(
        count(codes(analysis), "untied-parameters"),
        untied,
        "{context}"
    );
}
