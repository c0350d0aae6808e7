//! Playing by JSON lines.

use enact::__private::untyped::Played;
use enact::__private::{Instance, visible};
use enact::json;
use enact_gateway::internal::{Failure, Written};
use miette::{IntoDiagnostic, WrapErr};
use serde::Serialize;
use serde_json::value::to_raw_value;

use super::members::{self, Members};
use super::table::{News, Table};
use crate::lines::{self, Event, Outcome};
use crate::output;

struct Script<'a> {
    table: &'a mut Table,
    /// Whether a line has only the forms that have changed since the one before.
    changes: bool,
}

pub(super) async fn play(table: &mut Table, changes: bool) -> miette::Result<()> {
    let mut script = Script { table, changes };
    script.print(json!({"ready": true}))?;
    let mut input = super::in_background(lines::events);
    while !output::is_closed() {
        tokio::select! {
            biased;
            Some(step) = script.table.player.next() => {
                script.announce(step)?;
            }
            line = input.recv() => {
                let Some(line) = line else { return Ok(()) };
                let (number, event) = line.into_diagnostic().wrap_err("cannot read the input")?;
                script.obey(number, event).await?;
            }
        }
    }
    Ok(())
}

impl Script<'_> {
    async fn obey(&mut self, number: usize, event: Result<Event, String>) -> miette::Result<()> {
        match event {
            Ok(Event::Emit(set)) => {
                let set = set.into_iter().map(|it| self.instance(it)).collect();
                let outcome = self.emit(&set).await?;
                self.print(outcome)
            }
            Ok(Event::Send(set)) => {
                let set = self.table.operations.instances(set).await;
                self.announce_systems()?;
                let mut outcome = json!(self.emit(&set).await?);
                if let Some(set) = set.ok().filter(|_| outcome["result"] != "rejected") {
                    let shown = set.iter().map(|it| json!(self.show(it)));
                    outcome["messages"] = shown.collect();
                }
                self.print(outcome)
            }
            Ok(Event::AddMember(member)) => {
                let members = members::add(self.table, member).await;
                self.report_members(members)
            }
            Ok(Event::RemoveMember(member)) => {
                let members = members::remove(self.table, member).await;
                self.report_members(members)
            }
            Ok(Event::Receive(_)) => self.complain(
                number,
                "receptions come from the network; only `emit` is read here",
            ),
            Err(fault) => self.complain(number, &fault),
        }
    }

    async fn emit(&mut self, set: &Result<Vec<Instance>, Failure>) -> miette::Result<Outcome> {
        let set = match set {
            Ok(set) => set,
            Err(failure) => return Ok(Outcome::of(Err(failure))),
        };
        // On standard error, since a script may take each line that it reads for an answer.
        let tell = |why: &str| output::to_stderr(&format!("waiting: {}\n", visible(why)));
        let operations = self.table.operations.clone();
        let mut sending = std::pin::pin!(operations.emit(set, tell));
        // What is received before the set goes is told first, and what comes after it is told after.
        let mut followed = 0;
        let result = loop {
            tokio::select! {
                biased;
                Some(step) = self.table.player.next(), if followed == 0 => followed += self.announce(step)?,
                result = &mut sending => break result,
            }
        };
        while followed < *result.as_ref().unwrap_or(&0)
            && let Some(step) = self.table.player.next().await
        {
            followed += self.announce(step)?;
        }
        Ok(Outcome::of(result.map(|sent| sent > 0)))
    }

    fn report_members(&mut self, members: Members) -> miette::Result<()> {
        match members {
            Ok(members) => self.print(json!({"result": "accepted", "members": members})),
            Err(error) => self.print(Outcome::of(Err(error))),
        }
    }

    fn instance(&self, written: Written) -> Result<Instance, Failure> {
        let system = (self.table.operations).system(written.system.as_deref(), "an instance")?;
        lines::instance(written, system.protocol(), system.index()).map_err(Failure::unreadable)
    }

    /// Tells of a step, unless it has sent messages. Returns how many it has.
    fn announce(&mut self, step: Played) -> miette::Result<usize> {
        #[derive(Serialize)]
        struct Reception<T> {
            received: T,
        }

        self.announce_systems()?;
        match self.table.follow(step).news {
            News::Sent(count) => return Ok(count),
            News::Received(instance) => {
                // Text, unlike a `Json`, keeps the parameters in their order.
                let received = to_raw_value(&self.show(&instance)).into_diagnostic()?;
                self.print(Reception { received })?;
            }
            News::Refused { message, by, why } => {
                self.print(json!({"refused": self.show(&message), "by": by, "reason": why}))?;
            }
        }
        Ok(0)
    }

    fn announce_systems(&mut self) -> miette::Result<()> {
        let mut joined = self.table.take_up_systems().into_iter();
        joined.try_for_each(|system| self.print(json!({"joined": system})))
    }

    /// The line is also a rejection, so a script that waits for a `result` is not left waiting.
    fn complain(&mut self, number: usize, fault: &str) -> miette::Result<()> {
        let fault = format!("line {number}: {fault}");
        self.print(json!({"error": fault, "result": "rejected", "reason": fault}))
    }

    fn show<'a>(&'a self, instance: &'a Instance) -> impl Serialize {
        let (protocol, system) = (self.table.protocol(instance), self.table.system(instance));
        lines::show(protocol, instance, system)
    }

    fn print(&mut self, news: impl Serialize) -> miette::Result<()> {
        #[derive(Serialize)]
        struct Report<N, F> {
            #[serde(flatten)]
            news: N,
            added: Vec<F>,
            removed: Vec<F>,
        }

        if !self.changes {
            return lines::print(news, self.table.forms.all().map(|it| self.show(it)));
        }
        let changes = self.table.forms.take_changes();
        let [added, removed] = (changes.each_ref()).map(|all| all.iter().map(|it| self.show(it)));
        output::json_line(&Report {
            news,
            added: added.collect(),
            removed: removed.collect(),
        })
    }
}
