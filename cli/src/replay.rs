//! `enact replay`: judges a log of one role's events.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use enact::__private::{Adapter, Change, Protocol};
use enact::Json;
use enact_compiler::internal::{Allow, analyse, lower, resolve};
use enact_gateway::internal::Written;
use miette::{IntoDiagnostic, WrapErr, bail};
use serde::Serialize;

use crate::counterexample::{self, Run};
use crate::lines::{self, Event, Outcome};
use crate::protocols::{self, Imports, RoleChoice};

/// Judge a log of one role's events, given as JSON lines on standard input
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  echo '{"receive": {"message": "RFQ", "bindings": {"ID": "01930000-0000-7000-8000-000000000001", "item": "fig"}}}' |
    enact replay purchase.bspl --role Seller
  enact replay haggle.bspl --role Seller --run unsafe
  enact replay tender.bspl --role Carrier --agent acme < acme.jsonl"#)]
pub(crate) struct Args {
    /// The .bspl file
    #[arg(value_parser = crate::files::not_stdin())]
    file: PathBuf,
    #[command(flatten)]
    choice: RoleChoice,
    /// The member whose history it is, if many agents play the role
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    imports: Imports,
    /// Judge the role's part in the verifier's counterexample instead
    #[arg(long, value_enum)]
    run: Option<Run>,
}

/// A line's result, after the event itself if the user did not write that.
#[derive(Serialize)]
struct News {
    #[serde(flatten)]
    event: Option<Json>,
    #[serde(flatten)]
    outcome: Outcome,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    let analysis = protocols::read(&args.file, &args.imports, |sources| match args.run {
        Some(_) => analyse(sources, Allow::FAILURES),
        None => resolve(sources),
    })?;
    let (position, role) = args.choice.find(&analysis.protocols)?;
    let written = &analysis.protocols[position];
    protocols::refuse_fragment(written)?;
    let protocol = &Arc::new(lower(written));
    let (mut agent, mut log) = (args.agent.clone(), None);
    if let Some(kind) = args.run {
        let run = kind.find(written, &analysis.verdicts[position])?;
        let participant = counterexample::participant(written, run, role, agent.as_deref())?;
        agent = Some(participant.name(written));
        log = Some(counterexample::log(written, run, participant));
    }
    let mut adapter = match &agent {
        Some(name) => Adapter::for_member(protocol.clone(), role, name),
        None if protocol.is_many(role) => bail!(
            help = "say whose history this is with --agent NAME",
            "many agents play `{}`",
            protocol.roles[role]
        ),
        None => Adapter::new(protocol.clone(), role),
    };
    adapter.add_system(0);

    let mut status = ExitCode::SUCCESS;
    let mut replay = |event: enact::Result<Event>, shown: Option<Json>| {
        let change = event.and_then(|event| judge(&mut adapter, protocol, event));
        if change.is_err() {
            status = ExitCode::FAILURE;
        }
        let news = News {
            event: shown,
            outcome: Outcome::of(change.map(|change| !change.instances.is_empty())),
        };
        lines::print(
            news,
            adapter
                .all_forms()
                .map(|form| lines::show(protocol, form, None)),
        )
    };
    if let Some(log) = log {
        for line in log {
            replay(
                lines::event(&line.to_string()).map_err(enact::Error::new),
                Some(line),
            )?;
        }
        return Ok(status);
    }
    for line in lines::events() {
        let (number, event) = line.into_diagnostic().wrap_err("cannot read the events")?;
        replay(
            event.map_err(|fault| enact::Error::new(format!("line {number}: {fault}"))),
            None,
        )?;
        if crate::output::is_closed() {
            break;
        }
    }
    Ok(status)
}

fn judge(adapter: &mut Adapter, protocol: &Protocol, event: Event) -> enact::Result<Change> {
    let instance = |written: Written| match written.system {
        Some(_) => Err(enact::Error::new(
            "a log is of one system, so its instances name none",
        )),
        None => Ok(lines::instance(written, protocol, 0)?),
    };
    Ok(match event {
        Event::AddMember(_) | Event::RemoveMember(_) => {
            return Err(enact::Error::new(
                "in a log every name is a member, so none joins or leaves",
            ));
        }
        Event::Send(_) => {
            return Err(enact::Error::new(
                "a log leaves nothing out, so it has `emit` and not `send`",
            ));
        }
        Event::Receive(written) => adapter.receive(instance(written)?)?,
        Event::Emit(set) => adapter.emit(
            &set.into_iter()
                .map(instance)
                .collect::<Result<Vec<_>, _>>()?,
        )?,
    })
}
