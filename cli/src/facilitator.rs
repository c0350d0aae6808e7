//! `enact facilitator`: the library's facilitator, until it is interrupted.

use std::process::ExitCode;

use enact::kqml::Facilitator;
use enact::transport::Address;
use miette::IntoDiagnostic;

use crate::{network, output};

/// Route KQML between agents, by name and by what they advertise
#[derive(clap::Args)]
#[command(after_help = "Example:\n  enact facilitator --listen 127.0.0.1:6200")]
pub(crate) struct Args {
    /// Where to listen for TCP connections; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:6200", value_parser = network::address)]
    listen: Address,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    network::block_on(async {
        let interruption = network::interruption().into_diagnostic()?;
        let facilitator = Facilitator::bind(&args.listen).await?;
        output::to_stdout(&format!("listening on {}\n", facilitator.address()))?;
        interruption.await;
        facilitator.close().await;
        Ok(ExitCode::SUCCESS)
    })
}
