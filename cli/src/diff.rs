//! `enact diff`: whether agents of two versions of a protocol can run together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use enact::__private::version::{Description, changes};
use enact_compiler::internal::{Protocol, lower, resolve};
use serde::Serialize;

use crate::output::{self, Format};
use crate::protocols;

/// Say whether agents of two versions of a protocol can run together, and who must upgrade first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  enact diff old/tender.bspl tender.bspl
  git show HEAD:tender.bspl | enact diff - tender.bspl --format json

It exits with 1 if they cannot run together.")]
pub(crate) struct Args {
    /// The .bspl file of the version that runs now, or - for standard input
    old: PathBuf,
    /// The .bspl file of the next version
    new: PathBuf,
    /// Compare only this protocol, and not all that stand by themselves
    #[arg(long, value_name = "P")]
    protocol: Option<String>,
    /// A further file that the versions reference; repeatable
    #[arg(long, value_name = "FILE")]
    import: Vec<PathBuf>,
    /// The same for OLD alone, which then gets none of --import
    #[arg(long, value_name = "FILE")]
    old_import: Vec<PathBuf>,
    /// How to print the answer; as JSON, it is one line
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    compatible: bool,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    protocol: String,
    message: Option<String>,
    what: String,
    compatible: bool,
    upgrade_first: Vec<String>,
    advice: &'static str,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    let old_imports = if args.old_import.is_empty() {
        &args.import
    } else {
        &args.old_import
    };
    let (old, new) = (
        read(&args.old, old_imports)?,
        read(&args.new, &args.import)?,
    );
    let chosen = match &args.protocol {
        Some(name) => vec![protocols::named(&old, name)?],
        None => match protocols::outermost(&old, |_| true) {
            none if none.is_empty() => (0..old.len()).collect(),
            some => some,
        },
    };
    let changes: Vec<_> = chosen
        .iter()
        .flat_map(|&it| compare(&old[it], &new))
        .collect();
    let report = Report {
        compatible: changes.iter().all(|it| it.compatible),
        changes,
    };
    match args.format {
        Format::Text => output::lines(report.lines())?,
        Format::Json => output::json_line(&report)?,
    }
    Ok(if report.compatible {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn read(file: &Path, imports: &[PathBuf]) -> miette::Result<Vec<Protocol>> {
    Ok(protocols::read(file, &imports.to_vec().into(), resolve)?.protocols)
}

fn compare(old: &Protocol, candidates: &[Protocol]) -> Vec<Change> {
    let Some(new) = candidates.iter().find(|it| it.name == old.name) else {
        return vec![Change {
            protocol: old.name.clone(),
            message: None,
            what: "the new file has no protocol of this name".to_owned(),
            compatible: false,
            upgrade_first: Vec::new(),
            advice: "Keep the name: every message and every store has it.",
        }];
    };
    let [old_version, new_version] = [old, new].map(|it| Description::of(&lower(it)));
    let all = changes(&old_version, &new_version)
        .into_iter()
        .map(|it| Change {
            protocol: old.name.clone(),
            message: it.message,
            what: it.what,
            compatible: it.is_compatible,
            upgrade_first: it.first,
            advice: it.advice,
        });
    let commitments = commitment_changes(old, new).into_iter().map(|what| Change {
        protocol: old.name.clone(),
        message: None,
        what,
        compatible: true,
        upgrade_first: Vec::new(),
        advice: "Each agent goes by its own version, so two may disagree on what is owed until both have upgraded.",
    });
    all.chain(commitments).collect()
}

/// Commitments never travel, so they are no part of a version.
fn commitment_changes(old: &Protocol, new: &Protocol) -> Vec<String> {
    let (old, new) = (commitment_terms(old), commitment_terms(new));
    let mut all = Vec::new();
    for (name, terms) in &new {
        let Some(earlier) = old.get(name) else {
            all.push(format!("the commitment `{name}` is new"));
            continue;
        };
        let changed = earlier.iter().zip(terms).filter(|(was, is)| was != is);
        all.extend(
            changed.map(|(was, is)| format!("the commitment `{name}` had {was}, and now has {is}")),
        );
    }
    let removed = old.keys().filter(|it| !new.contains_key(*it));
    all.extend(removed.map(|name| format!("the commitment `{name}` is removed")));
    all
}

/// The parties and the three clauses of each commitment, by its name.
fn commitment_terms(protocol: &Protocol) -> BTreeMap<&str, [String; 4]> {
    let schema = lower(protocol);
    let each = protocol.commitments.iter().map(|commitment| {
        let (it, [debtor, creditor]) =
            (&commitment.table, protocol.debtor_and_creditor(commitment));
        let detach = it
            .detach
            .as_ref()
            .map(|it| format!("`detach {}`", it.spell(&schema)));
        let terms = [
            format!("`{debtor} to {creditor}`"),
            format!("`create {}`", it.create.spell(&schema)),
            detach.unwrap_or_else(|| "no `detach`".to_owned()),
            format!("`discharge {}`", it.discharge.spell(&schema)),
        ];
        (it.name.as_str(), terms)
    });
    each.collect()
}

impl Report {
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for changes in self
            .changes
            .chunk_by(|one, next| one.protocol == next.protocol)
        {
            lines.push(changes[0].protocol.clone());
            for change in changes {
                let mark = if change.compatible { "ok   " } else { "fault" };
                let about = change.message.as_ref().map(|it| format!("{it}: "));
                lines.push(format!(
                    "  {mark}  {}{}",
                    about.unwrap_or_default(),
                    change.what
                ));
                let first = match &change.upgrade_first[..] {
                    [] => String::new(),
                    roles => format!(
                        "Upgrade the agents that play {} first. ",
                        roles.join(" and ")
                    ),
                };
                lines.push(format!("         {first}{}", change.advice));
            }
        }
        lines.push(self.verdict());
        lines
    }

    fn verdict(&self) -> String {
        let first = self.changes.iter().flat_map(|it| &it.upgrade_first);
        let first = Vec::from_iter(first.map(String::as_str).collect::<BTreeSet<_>>());
        match &first[..] {
            _ if !self.compatible => "The two versions cannot run together.".to_owned(),
            _ if self.changes.is_empty() => "To agents, the two versions are the same.".to_owned(),
            [] => {
                "The two versions can run together, and agents can upgrade in any order.".to_owned()
            }
            roles => format!(
                "The two versions can run together. Upgrade {} before what is new is sent.",
                roles.join(", ")
            ),
        }
    }
}
