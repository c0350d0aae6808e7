//! `enact history`: what is in an agent's store.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::process::ExitCode;

use enact::__private::archive::{Member, back_up, move_store};
use enact::__private::visible;
use enact::history::{CommitmentReport, Cursor, DeliveryState, History, Report, Step};
use enact::json;
use miette::bail;

use crate::enactments::{self, Filter, report, senders};
use crate::output::{self, Format, to_stderr, to_stdout};
use crate::progress::Progress;

/// Show what is in an agent's store, even while the agent runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  enact history sally.db --incomplete
  enact history sally.db --waiting-on bob --idle 4h
  enact history sally.db --key item=fig
  enact history sally.db --commitments --state violated
  enact history sally.db --key ID=7 --abandon 'bob has closed down'
  enact history sally.db --export | enact replay purchase.bspl --role Seller
  enact history sally.db --backup monday.db
  enact history sally.db --move-to postgres://sally@db.example/sally")]
pub(crate) struct Args {
    /// The SQLite file, or a postgres:// URL
    #[arg(value_hint = clap::ValueHint::FilePath)]
    store: OsString,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    instead: Instead,
    /// How to print enactments, commitments, members and parked work; as JSON, each is one line
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(clap::Args)]
#[group(multiple = false)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
struct Instead {
    /// List the commitments as they stand now, with what is due next
    #[arg(long)]
    commitments: bool,
    /// Print one role's history in one system, as events for `enact replay`
    #[arg(long)]
    export: bool,
    /// List the work that has failed too often, and the messages that peers refused
    #[arg(long, conflicts_with = "Filter")]
    parked: bool,
    /// List the members of `many` roles, with how many messages each has not acknowledged
    #[arg(long, conflicts_with = "Filter")]
    members: bool,
    /// Have the agent try parked work again: the listed numbers, or all of it
    #[arg(long, value_name = "ID", num_args = 0.., value_delimiter = ',', conflicts_with = "Filter")]
    retry: Option<Vec<u64>>,
    /// Drop the parked work that has these numbers, for good
    #[arg(long, value_name = "ID", num_args = 1.., value_delimiter = ',', conflicts_with = "Filter")]
    discard: Option<Vec<u64>>,
    /// Give up the enactments that --key selects: their handlers, deadlines and resends stop
    #[arg(long, value_name = "REASON", num_args = 0..=1, default_missing_value = "no reason was given", requires = "keys")]
    abandon: Option<String>,
    /// Remove the enactments that --key selects, leaving a digest by which late messages are refused
    #[arg(long, requires = "keys")]
    erase: bool,
    /// Move a stopped agent's SQLite file into a PostgreSQL database that has no store yet
    #[arg(long, value_name = "URL", conflicts_with = "Filter")]
    move_to: Option<OsString>,
    /// Copy the SQLite file, as it is at one moment, to a new file
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath, conflicts_with = "Filter")]
    backup: Option<OsString>,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    if let Some(copy) = &args.instead.backup {
        back_up(&args.store, copy)?;
        return to_stdout(&format!("Copied the store to {}.\n", copy.display()))
            .map(|()| ExitCode::SUCCESS);
    }
    crate::network::block_on(async {
        if let Some(target) = &args.instead.move_to {
            return move_to(&args.store, target).await;
        }
        let history = enactments::open(&args.store).await?;
        match &args.instead {
            Instead { export: true, .. } => export(&history, &args.filter).await?,
            Instead {
                commitments: true, ..
            } => list_commitments(&history, args).await?,
            Instead { members: true, .. } => list_members(&history, args.format).await?,
            Instead { parked: true, .. } => {
                for parked in history.parked().await.map_err(report)? {
                    args.format
                        .print(&parked, |parked| vec![parked.to_string()])?;
                }
                if let count @ 1.. = history.count_set_aside().await.map_err(report)? {
                    to_stderr(&format!(
                        "Enactments set aside until another version of their protocol returns: {count}. \
                         --set-aside lists them.\n"
                    ));
                }
            }
            Instead {
                retry: Some(ids), ..
            } => retry(&history, ids).await?,
            Instead {
                discard: Some(ids), ..
            } => discard(&history, ids).await?,
            Instead {
                abandon: Some(reason),
                ..
            } => abandon(&history, &args.filter, reason).await?,
            Instead { erase: true, .. } => erase(&history, &args.filter).await?,
            _ => {
                let print = |enactment| args.format.print(&enactment, describe);
                each(&history, &args.filter, print).await?;
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// Finding nothing is no fault, but is worth a word.
async fn each(
    history: &History,
    filter: &Filter,
    mut act: impl FnMut(Report) -> miette::Result<()>,
) -> miette::Result<()> {
    let mut is_empty = true;
    let act = |enactment| {
        is_empty = false;
        act(enactment)
    };
    filter.each(history, act).await?;
    if is_empty {
        say_none("enactment", history, filter).await?;
    }
    Ok(())
}

async fn say_none(noun: &str, history: &History, filter: &Filter) -> miette::Result<()> {
    let hint = filter.unknown_name(history).await?;
    let hint = hint.map_or_else(String::new, |it| format!("  help: {}\n", visible(it)));
    to_stderr(&format!("No {noun} matches.\n{hint}"));
    Ok(())
}

fn describe(enactment: &Report) -> Vec<String> {
    let Report {
        protocol,
        role,
        system,
        keys,
        ..
    } = enactment;
    let state = match (&enactment.set_aside, &enactment.abandoned) {
        (Some(why), _) => &format!("set aside, since {why}"),
        (None, Some(why)) => &format!("abandoned ({why})"),
        (None, None) if enactment.complete => "complete",
        (None, None) => "incomplete",
    };
    let heading = format!("{protocol} {keys} in {system}, as {role}: {state}");
    let messages = enactment.messages.iter().map(describe_step);
    let moves = enactment.next.iter().map(|next| {
        let anyone = format!("any {}", next.role);
        let (agent, message) = (next.agent.as_ref().unwrap_or(&anyone), &next.message);
        match next.keys_text.as_str() {
            "" => format!("  waiting on {agent} to send {message}"),
            keys => format!("  waiting on {agent} to send {message} where {keys}"),
        }
    });
    let waits = enactment.waits_for.iter().map(|wait| {
        let (parameter, keys) = (&wait.parameter, &wait.keys_text);
        format!("  waits for `{parameter}` where {keys}: {}", senders(wait))
    });
    let forms = (enactment.enabled.iter()).map(|form| format!("  can send {}", form.text));
    let commitments = (enactment.commitments.iter()).map(|it| {
        format!(
            "  commitment {} {}: {}",
            it.commitment,
            it.keys,
            standing(it)
        )
    });
    let details = messages.chain(waits).chain(moves).chain(commitments);
    (std::iter::once(heading).chain(details).chain(forms)).collect()
}

/// `acme to ship, detached since …; Delivered[, Award + 2 days] is due by …`
fn standing(it: &CommitmentReport) -> String {
    let next = match (&it.awaits, it.due) {
        (Some(condition), Some(due)) => format!("; {condition} is due by {due:.3}"),
        (Some(condition), None) => format!("; awaits {condition}"),
        (None, Some(due)) => format!("; its next deadline is {due:.3}"),
        (None, None) => String::new(),
    };
    let (debtor, creditor, state) = (&it.debtor, &it.creditor, it.state.keyword());
    format!(
        "{debtor} to {creditor}, {state} since {:.3}{next}",
        it.since
    )
}

async fn list_commitments(history: &History, args: &Args) -> miette::Result<()> {
    let mut is_empty = true;
    let print = |it: CommitmentReport| {
        is_empty = false;
        let line = json!({
            "commitment": it.commitment, "keys": it.keys, "debtor": it.debtor,
            "creditor": it.creditor, "state": it.state, "due": it.due,
        });
        let heading = format!("{} {} in {}", it.commitment, it.keys, it.system);
        (args.format).print(&line, |_| vec![format!("{heading}: {}", standing(&it))])
    };
    args.filter.each_commitment(history, print).await?;
    if is_empty {
        say_none("commitment", history, &args.filter).await?;
    }
    Ok(())
}

fn describe_step(step: &Step) -> String {
    let is_refused = |state| state == DeliveryState::Refused;
    let way = match &step.delivery[..] {
        [] if step.sent => "sent",
        [] => "received",
        all if all.iter().any(|it| is_refused(it.state)) => "refused",
        _ => "undelivered",
    };
    let recipients = step.delivery.iter().map(|it| {
        let how = if is_refused(it.state) {
            "refused by"
        } else {
            "not acknowledged by"
        };
        let reason = it.reason.as_ref().map(|it| format!(": {it}"));
        format!("; {how} {}{}", it.to, reason.unwrap_or_default())
    });
    let recipients: String = recipients.collect();
    format!("  {:.3}  {way:8}  {}{recipients}", step.time, step.text)
}

async fn list_members(history: &History, format: Format) -> miette::Result<()> {
    let members = history.members().await.map_err(report)?;
    if members.is_empty() {
        to_stderr("No `many` role has had a member.\n");
    }
    let line = |it: &Member| {
        let Member {
            system,
            role,
            agent,
            state,
            unanswered,
        } = it;
        vec![format!(
            "{agent}, {role} in {system}: {state}, {unanswered} unanswered"
        )]
    };
    members.iter().try_for_each(|it| format.print(it, line))
}

async fn export(history: &History, filter: &Filter) -> miette::Result<()> {
    let (mut histories, mut messages) = (BTreeSet::new(), Vec::new());
    let gather = |enactment: Report| {
        histories.insert(format!(
            "--protocol {:?} --role {:?} --system {:?}",
            enactment.protocol, enactment.role, enactment.system
        ));
        messages.extend(enactment.messages);
        Ok(())
    };
    each(history, filter, gather).await?;
    if histories.len() > 1 {
        let choices: Vec<String> = histories.into_iter().take(10).collect();
        bail!(
            help = format!("choose one, such as:\n{}", choices.join("\n")),
            "the store has several histories, and a log is of one"
        );
    }
    messages.sort_by_key(|message| message.position);
    messages.into_iter().try_for_each(|message| {
        let instance = json!({"message": message.message, "bindings": message.bindings});
        output::json_line(&if message.sent {
            json!({"emit": [instance]})
        } else {
            json!({"receive": instance})
        })
    })
}

/// The numbers of all that is parked, which must include these.
async fn parked_ids(history: &History, ids: &[u64]) -> miette::Result<Vec<u64>> {
    let parked = history.parked().await.map_err(report)?;
    let parked: Vec<u64> = parked.iter().map(|it| it.id).collect();
    if let Some(id) = ids.iter().find(|id| !parked.contains(id)) {
        bail!(
            help = "--parked lists the numbers",
            "nothing is parked under the number {id}"
        );
    }
    Ok(parked)
}

async fn retry(history: &History, ids: &[u64]) -> miette::Result<()> {
    let parked = parked_ids(history, ids).await?;
    if parked.is_empty() {
        return to_stdout("Nothing is parked.\n");
    }
    let ids = if ids.is_empty() { &parked } else { ids };
    history.retry(ids).await.map_err(report)?;
    to_stdout(&format!(
        "The agent will try {} again: within seconds if it is running, or else when it starts.\n",
        ids.len()
    ))
}

async fn discard(history: &History, ids: &[u64]) -> miette::Result<()> {
    parked_ids(history, ids).await?;
    history.discard(ids).await.map_err(report)?;
    to_stdout(&format!("Discarded {}.\n", BTreeSet::from_iter(ids).len()))
}

async fn abandon(history: &History, filter: &Filter, reason: &str) -> miette::Result<()> {
    let conditions = filter.conditions();
    let count = history.abandon(&conditions, reason).await.map_err(report)?;
    let first = history.enactments(&conditions, Cursor::default(), 1);
    if count == 0 && first.await.map_err(report)?.next.is_some() {
        return to_stdout("What matches has been abandoned already.\n");
    }
    let help = "`enact history STORE` lists what there is";
    conclude(("Abandoned", count), help, history, filter).await
}

async fn erase(history: &History, filter: &Filter) -> miette::Result<()> {
    let conditions = filter.conditions();
    let count = history.erase(&conditions).await.map_err(report)?;
    if count == 0 && history.has_erased(&conditions).await.map_err(report)? {
        return to_stdout("The enactment with these keys has been erased already.\n");
    }
    let help = "check the values. An enactment that is erased already is known only by its keys";
    conclude(("Erased", count), help, history, filter).await
}

/// An order that meets nothing is likely to have a mistake in it.
async fn conclude(
    (verb, count): (&str, usize),
    help: &str,
    history: &History,
    filter: &Filter,
) -> miette::Result<()> {
    match count {
        0 => {
            let hint = filter.unknown_name(history).await?;
            let help = hint.as_deref().unwrap_or(help);
            bail!(help = help, "no enactment matches")
        }
        1 => to_stdout(&format!("{verb} 1 enactment.\n")),
        _ => to_stdout(&format!("{verb} {count} enactments.\n")),
    }
}

async fn move_to(store: &OsStr, target: &OsStr) -> miette::Result<ExitCode> {
    let progress = Progress::counting("moving", "messages");
    let moved = move_store(store, target, |count| progress.reach(count)).await?;
    let plural = if moved == 1 { "" } else { "s" };
    to_stdout(&format!(
        "Moved {moved} message{plural}. Set `store` in the agent's configuration to the URL: \
         the file can still be read, but no agent starts on it.\n"
    ))?;
    Ok(ExitCode::SUCCESS)
}
