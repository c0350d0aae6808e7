//! `enact console`: the console over a store, whether or not its agent runs.

use std::ffi::OsString;
use std::process::ExitCode;

use enact::__private::untyped::Settings;
use enact::{Config, json};
use enact_gateway::internal::{Api, Operator, host_parties};
use miette::IntoDiagnostic;

use super::exposure;
use super::listener::Listener;
use crate::{enactments, output};

/// Serve a page that shows what is stuck in an agent's store, and why
#[derive(clap::Args)]
#[command(after_help = "Examples:
  enact console sally.db --listen 127.0.0.1:8080
  enact console postgres://sally@db.example/sally --listen 127.0.0.1:8080 --read-only

The agent may be running or stopped. If ENACT_TOKEN is set, the page asks for it.")]
pub(crate) struct Args {
    /// The SQLite file, or a postgres:// URL
    #[arg(value_hint = clap::ValueHint::FilePath)]
    store: OsString,
    #[command(flatten)]
    exposure: exposure::Args,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    crate::network::block_on_server(async {
        let history = enactments::open(&args.store).await?;
        let operator = (Operator::visiting(history).await).map_err(enactments::report)?;
        let name = operator.name().to_owned();
        let exposure = (args.exposure).settle(&[Settings::of(&Config::new(&name))])?;
        let listener = Listener::bind(exposure.address, exposure.tls).await?;
        let token = exposure.tokens.into_iter().flatten().next();
        let api = Api::operating(operator).read_only(args.exposure.read_only);
        let routes = api.into_router(token.is_some());
        let stop_requested = crate::signals::stop_requested().into_diagnostic()?;
        output::json_line(&json!({"url": listener.url(), "agents": [{"name": name}]}))?;
        tokio::select! {
            () = listener.serve(host_parties(vec![(token, routes)], exposure.hosts)) => {}
            () = stop_requested => {}
        }
        Ok(ExitCode::SUCCESS)
    })
}
