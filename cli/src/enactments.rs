//! Opens the store that a command is given, and picks from its enactments.

use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use enact::__private::archive::Wait;
use enact::__private::{parse_duration, select_by_text};
use enact::CommitmentState;
use enact::history::{self, CommitmentReport, History, Report};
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
    /// Only commitments of this name, or the enactments that have one
    #[arg(long, value_name = "NAME")]
    commitment: Option<String>,
    /// Only commitments that have most lately reached this state; an overdue one is violated
    #[arg(long, value_parser = state(), ignore_case = true)]
    state: Option<CommitmentState>,
    /// Only commitments that this agent owes
    #[arg(long, value_name = "AGENT")]
    debtor: Option<String>,
    /// Only commitments that are owed to this agent
    #[arg(long, value_name = "AGENT")]
    creditor: Option<String>,
    /// Only commitments in which this agent is either party
    #[arg(long, value_name = "AGENT")]
    party: Option<String>,
}

fn state() -> impl TypedValueParser<Value = CommitmentState> {
    let words = PossibleValuesParser::new(CommitmentState::ALL.map(CommitmentState::keyword));
    words.try_map(|it| CommitmentState::from_keyword(&it.to_lowercase()).ok_or("no such state"))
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
        filter.system.clone_from(&self.system);
        select_by_text(&mut filter, self.keys.clone());
        (filter.waiting_on, filter.idle) = (self.waiting_on.clone(), self.idle);
        (filter.incomplete, filter.abandoned) = (self.incomplete, self.abandoned);
        (filter.set_aside, filter.party) = (self.set_aside, self.party.clone());
        (filter.commitment, filter.state) = (self.commitment.clone(), self.state);
        (filter.debtor, filter.creditor) = (self.debtor.clone(), self.creditor.clone());
        filter
    }

    /// Says which of its names the store does not know, if any.
    pub(crate) async fn unknown_name(&self, history: &History) -> miette::Result<Option<String>> {
        (history.unknown_name(&self.conditions()).await).map_err(report)
    }

    /// Acts on each enactment that matches, for as long as the output has a reader.
    pub(crate) async fn each(
        &self,
        history: &History,
        mut act: impl FnMut(Report) -> miette::Result<()>,
    ) -> miette::Result<()> {
        let each = |it| act(it).map_err(enact::Error::new);
        (history.each(&self.conditions(), looking(), each).await).map_err(report)
    }

    /// The same, for commitments.
    pub(crate) async fn each_commitment(
        &self,
        history: &History,
        mut act: impl FnMut(CommitmentReport) -> miette::Result<()>,
    ) -> miette::Result<()> {
        let (filter, each) = (self.conditions(), |it| act(it).map_err(enact::Error::new));
        (history.each_commitment(&filter, looking(), each).await).map_err(report)
    }
}

/// Is called for each enactment that is read, and breaks once the output has no reader.
fn looking() -> impl FnMut() -> ControlFlow<()> {
    let (mut read, progress) = (0, Progress::counting("reading", "enactments"));
    move || {
        read += 1;
        progress.reach(read);
        if output::is_closed() {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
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
