//! Opens the store that a command is given, and picks from its enactments.

use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::time::Duration;

use enact::__private::archive::Wait;
use enact::__private::parse_duration;
use enact::history::{self, History, Report};
use miette::miette;

use crate::output;
use crate::progress::Progress;

#[derive(clap::Args)]
pub(crate) struct Filter {
    /// Only enactments of this protocol
    #[arg(long, value_name = "P")]
    pub(crate) protocol: Option<String>,
    /// Only enactments in which the agent has this role
    #[arg(long, value_name = "R")]
    role: Option<String>,
    /// Only enactments of this system
    #[arg(long, value_name = "S")]
    system: Option<String>,
    /// Only enactments in which a message has this value for a key or other parameter; repeatable
    #[arg(long = "key", value_name = "NAME=VALUE", value_parser = name_and_value)]
    keys: Vec<(String, String)>,
    /// Only enactments that are open: neither complete nor abandoned
    #[arg(long)]
    incomplete: bool,
    /// Only enactments in which it is this agent's move
    #[arg(long, value_name = "AGENT")]
    waiting_on: Option<String>,
    /// Only open enactments that have had no message for this long, such as 90s, 4h or 2d
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    idle: Option<Duration>,
    /// Only enactments that have been abandoned
    #[arg(long, conflicts_with_all = ["incomplete", "waiting_on", "idle"])]
    abandoned: bool,
    /// Only enactments that the agent's version of the protocol cannot read
    #[arg(long)]
    set_aside: bool,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub(crate) async fn open(store: &OsStr) -> miette::Result<History> {
    Ok(History::open(store).await?)
}

pub(crate) fn report(error: impl std::fmt::Display) -> miette::Report {
    miette!("{error}")
}

impl Filter {
    pub(crate) fn conditions(&self) -> history::Filter {
        let mut filter = history::Filter::default();
        (filter.protocol, filter.role) = (self.protocol.clone(), self.role.clone());
        (filter.system, filter.keys) = (self.system.clone(), self.keys.clone());
        (filter.waiting_on, filter.idle) = (self.waiting_on.clone(), self.idle);
        (filter.incomplete, filter.abandoned) = (self.incomplete, self.abandoned);
        filter.set_aside = self.set_aside;
        filter
    }

    /// Acts on each enactment that matches, for as long as the output has a reader.
    pub(crate) async fn each(
        &self,
        history: &History,
        mut act: impl FnMut(Report) -> miette::Result<()>,
    ) -> miette::Result<()> {
        let (mut read, progress) = (0, Progress::counting("reading", "enactments"));
        let looked = || {
            read += 1;
            progress.reach(read);
            if output::is_closed() {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        };
        let each = |it| act(it).map_err(enact::Error::new);
        (history.each(&self.conditions(), looked, each).await).map_err(report)
    }
}

/// `Buy from Buyer, or Reject from Buyer`.
pub(crate) fn senders(wait: &Wait) -> String {
    if wait.from.is_empty() {
        return "no message can bring it any more".to_owned();
    }
    let senders = (wait.from.iter()).map(|it| format!("{} from {}", it.message, it.sender));
    senders.collect::<Vec<_>>().join(", or ")
}
