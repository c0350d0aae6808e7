//! `enact serve`: agents behind the gateway.

pub(crate) mod console;
mod exposure;
mod listener;

use std::path::PathBuf;
use std::process::ExitCode;

use enact::__private::untyped::Settings;
use enact::{Agent, Config, json};
use enact_gateway::internal::{api, host_parties};
use futures_util::future::{join_all, select_all};
use miette::IntoDiagnostic;

use self::listener::Listener;
use crate::party::{self, Protocols};

/// Run an agent that programs in any language act for over HTTP
#[derive(clap::Args)]
#[command(after_help = "Example:
  enact serve purchase.bspl --config sally.toml --listen 127.0.0.1:8080

The console is at the address that it prints.
If ENACT_TOKEN is set, every request needs it as a bearer token. With several parties, each
has its own: that of `sally` is ENACT_TOKEN_SALLY.")]
pub(crate) struct Args {
    #[command(flatten)]
    party: party::Args,
    /// The agent's name, peers and systems; repeat it to host several parties
    #[arg(long = "config", value_name = "TOML", required = true)]
    configs: Vec<PathBuf>,
    /// Exit at once when standard input ends, as it does if the parent process dies
    #[arg(long)]
    exit_with_stdin: bool,
    #[command(flatten)]
    allowed: crate::mcp::Allowed,
    #[command(flatten)]
    exposure: exposure::Args,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    if args.exit_with_stdin {
        std::thread::spawn(|| {
            let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            // The store is safe against this, and a parent that is restarted needs it at once.
            std::process::exit(0)
        });
    }
    let protocols = args.party.read()?;
    let configs = args.configs.iter().map(Config::load);
    let configs = configs.collect::<Result<Vec<_>, _>>()?;
    crate::network::block_on_server(async {
        let mut agents = Vec::new();
        let served = serve(args, &protocols, configs, &mut agents).await;
        join_all(agents.iter().map(Agent::shutdown)).await;
        served.map(|()| ExitCode::SUCCESS)
    })
}

async fn serve(
    args: &Args,
    protocols: &Protocols,
    configs: Vec<Config>,
    agents: &mut Vec<Agent>,
) -> miette::Result<()> {
    let settings: Vec<_> = configs.iter().map(Settings::of).collect();
    let exposure = args.exposure.settle(&settings)?;
    let listener = Listener::bind(exposure.address, exposure.tls).await?;
    let (mut parties, mut hosted) = (Vec::new(), Vec::new());
    for (config, token) in configs.into_iter().zip(exposure.tokens) {
        let operations = protocols.start(protocols.builder(config)?).await?;
        agents.push(operations.agent().clone());
        let api = args.allowed.server(&operations).routes(api(&operations));
        let routes = api
            .read_only(args.exposure.read_only)
            .into_router(token.is_some());
        parties.push((token, routes));
        hosted.push(operations);
    }
    args.allowed.check(&hosted)?;
    let stop_requested = crate::signals::stop_requested().into_diagnostic()?;
    let started =
        (agents.iter()).map(|it| json!({"name": it.name(), "address": it.address().to_string()}));
    let started: Vec<_> = started.collect();
    crate::output::json_line(&json!({"url": listener.url(), "agents": started}))?;

    let routes = host_parties(parties, exposure.hosts);
    let failed = select_all(agents.iter().map(|it| Box::pin(it.stopped())));
    tokio::select! {
        () = listener.serve(routes) => Ok(()),
        () = stop_requested => Ok(()),
        ((), position, _) = failed => Err(party::stopped(&agents[position])),
    }
}
