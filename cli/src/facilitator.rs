//! `enact facilitator`: the library's facilitator, until it is interrupted.

use std::num::NonZeroU32;
use std::process::ExitCode;
use std::time::Duration;

use enact::kqml::Facilitator;
use enact::transport::{Address, Security};
use miette::IntoDiagnostic;

use crate::{network, output, signals};

/// Route KQML between agents, by name and by what they advertise
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  enact facilitator --listen 127.0.0.1:6200\n  enact facilitator --listen 127.0.0.1:6201 --name east --parent 127.0.0.1:6200"
)]
pub(crate) struct Args {
    /// Where to listen for TCP connections; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:6200", value_parser = network::address)]
    listen: Address,
    /// Its name in a tree of facilitators
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// Join the tree of the facilitator at this address, as a branch of it
    #[arg(long, value_name = "ADDR", requires = "name", value_parser = network::address)]
    parent: Option<Address>,
    /// Listen off loopback without TLS, where anyone who connects can take any free name
    #[arg(long, conflicts_with = "certificate")]
    insecure: bool,
    /// How long a client with no name may be quiet, and any client may take over a message [default: 60]
    #[arg(long, value_name = "SECONDS")]
    idle: Option<NonZeroU32>,
    #[command(flatten)]
    tls: network::TlsArgs,
    /// A name that may register without TLS; can be repeated
    #[arg(long, value_name = "NAME", requires = "certificate")]
    plain: Vec<String>,
}

impl Args {
    fn security(&self) -> miette::Result<Security> {
        let mut security = if self.insecure {
            Security::insecure()
        } else {
            self.tls.security()?
        };
        if let Some(seconds) = self.idle {
            security = security.idle(Duration::from_secs(seconds.get().into()));
        }
        Ok(self
            .plain
            .iter()
            .map(String::as_str)
            .fold(security, Security::plain))
    }

    async fn bind(&self) -> miette::Result<Facilitator> {
        let security = self.security()?;
        let Some(name) = &self.name else {
            return Ok(Facilitator::bind_with(&self.listen, &security).await?);
        };
        let mut builder = Facilitator::builder(name).security(security);
        if let Some(parent) = &self.parent {
            builder = builder.parent(parent.clone());
        }
        Ok(builder.bind(&self.listen).await?)
    }
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    network::block_on(async {
        let stop_requested = signals::stop_requested().into_diagnostic()?;
        let facilitator = args.bind().await?;
        output::to_stdout(&format!("listening on {}\n", facilitator.address()))?;
        stop_requested.await;
        facilitator.close().await;
        Ok(ExitCode::SUCCESS)
    })
}
