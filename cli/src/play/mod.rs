//! `enact play`: a live agent with no Rust in it.

mod forms;
mod members;
mod piped;
mod table;
mod terminal;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use enact::Config;
use miette::{IntoDiagnostic, bail};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use self::table::Table;
use crate::party;

/// How long a stopped agent waits for the reader of its output.
const PRINTING_GRACE: Duration = Duration::from_secs(5);

/// Play a role live: from prompts at a terminal, or from JSON lines when piped
#[derive(clap::Args)]
#[command(after_help = "Example:\n  enact play purchase.bspl --config sally.toml")]
pub(crate) struct Args {
    #[command(flatten)]
    party: party::Args,
    /// The agent's name, peers and systems, which give it its roles
    #[arg(long, value_name = "TOML")]
    config: PathBuf,
    /// When piped, print the forms that have been `added` and `removed`, and not all that are `enabled`
    #[arg(long)]
    changes: bool,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    let protocols = args.party.read()?;
    let config = Config::load(&args.config)?;
    crate::network::block_on(async {
        let table = Table::start(&protocols, config).await?;
        play_until_stopped(table, args.changes).await?;
        Ok(ExitCode::SUCCESS)
    })
}

async fn play_until_stopped(mut table: Table, changes: bool) -> miette::Result<()> {
    let stop_requested = crate::signals::stop_requested().into_diagnostic()?;
    let (agent, runtime) = (table.agent().clone(), Handle::current());
    let ((stop, stopped), (finish, mut finished)) = (oneshot::channel::<()>(), oneshot::channel());
    let playing = async move {
        if std::io::stdin().is_terminal() {
            terminal::play(&mut table).await
        } else {
            piped::play(&mut table, changes).await
        }
    };
    // Printing waits for the reader, and the agent must go on acknowledging meanwhile.
    std::thread::spawn(move || {
        finish.send(runtime.block_on(async {
            tokio::select! {
                biased;
                played = playing => played,
                _ = stopped => Ok(()),
            }
        }))
    });
    tokio::select! {
        played = &mut finished => {
            agent.shutdown().await;
            return played.into_diagnostic()?;
        }
        () = stop_requested => agent.shutdown().await,
    }
    // What the agent has acknowledged is still printed, if anyone reads it.
    drop(stop);
    match tokio::time::timeout(PRINTING_GRACE, finished).await {
        Ok(played) => played.into_diagnostic()?,
        Err(_) => bail!("stopped with output that nobody has read"),
    }
}

/// Reads on a thread of its own, since a read of standard input cannot be cancelled.
fn in_background<I: Iterator<Item: Send> + 'static>(read: fn() -> I) -> mpsc::Receiver<I::Item> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || read().try_for_each(|item| sender.blocking_send(item)));
    receiver
}
