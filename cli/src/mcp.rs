//! `enact mcp`: an agent whose tools a language model uses.

use std::path::PathBuf;
use std::process::ExitCode;

use enact::Config;
use enact_gateway::internal::{McpServer, Operations, check_allowed};
use miette::{IntoDiagnostic, miette};

use crate::party;

/// Run an agent as an MCP server on standard input and output
#[derive(clap::Args)]
#[command(after_help = "Example:
  enact mcp purchase.bspl --config bob.toml --allow-send RFQ,Reject")]
pub(crate) struct Args {
    #[command(flatten)]
    party: party::Args,
    /// The agent's name, peers and systems
    #[arg(long, value_name = "TOML")]
    config: PathBuf,
    #[command(flatten)]
    allowed: Allowed,
}

/// What a model may send.
#[derive(clap::Args)]
pub(crate) struct Allowed {
    /// Let MCP's tools send only these messages, or none if it is ""
    #[arg(long, value_name = "MESSAGE,…", value_delimiter = ',')]
    allow_send: Option<Vec<String>>,
}

impl Allowed {
    fn names(&self) -> Option<Vec<String>> {
        let names = self.allow_send.as_ref()?.iter().map(|it| it.trim());
        Some(names.filter(|it| !it.is_empty()).map(Into::into).collect())
    }

    /// A mistake in a name would otherwise take a tool away without a word.
    pub(crate) fn check(&self, agents: &[Operations]) -> miette::Result<()> {
        check_allowed(&self.names().unwrap_or_default(), agents)
            .map_err(|why| miette!("`--allow-send` cannot be used, since {why}"))
    }

    pub(crate) fn server(&self, operations: &Operations) -> McpServer {
        McpServer::new(operations, self.names().as_deref())
    }
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    let protocols = args.party.read()?;
    let builder = protocols.builder(Config::load(&args.config)?)?;
    crate::network::block_on_server(async {
        let operations = protocols.start(builder).await?;
        let served = serve(args, &operations).await;
        operations.agent().shutdown().await;
        served.map(|()| ExitCode::SUCCESS)
    })
}

async fn serve(args: &Args, operations: &Operations) -> miette::Result<()> {
    args.allowed.check(std::slice::from_ref(operations))?;
    let stop_requested = crate::signals::stop_requested().into_diagnostic()?;
    tokio::select! {
        served = args.allowed.server(operations).serve_stdio() => served.map_err(|it| miette!("{it}")),
        () = stop_requested => Ok(()),
        () = operations.agent().stopped() => Err(party::stopped(operations.agent())),
    }
}
