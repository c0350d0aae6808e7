//! Playing by JSON lines.

use enact::__private::untyped::{self, Played};
use enact::__private::{Instance, suggestion};
use enact::{Error, json};
use miette::{IntoDiagnostic, WrapErr};
use serde::Serialize;

use super::table::Table;
use crate::lines::{self, Event, Outcome, Written};

pub(super) async fn play(table: &mut Table) -> miette::Result<()> {
    print(table, json!({"ready": true}))?;
    let mut input = super::in_background(lines::events);
    loop {
        tokio::select! {
            biased;
            Some(step) = table.player.next() => announce(table, &step)?,
            line = input.recv() => {
                let Some(line) = line else { return Ok(()) };
                let (number, event) = line.into_diagnostic().wrap_err("cannot read the input")?;
                match event {
                    Ok(Event::Emit(set)) => emit(table, set).await?,
                    Ok(Event::Receive(_)) => complain(table, number, "receptions come from the network; only `emit` is read here")?,
                    Err(fault) => complain(table, number, &fault)?,
                }
            }
        }
    }
}

async fn emit(table: &mut Table, set: Vec<Written>) -> miette::Result<()> {
    let result = match set
        .into_iter()
        .map(|written| instance(table, written))
        .collect()
    {
        Ok(set) => untyped::emit(table.agent(), set).await,
        Err(error) => Err(error),
    };
    // What was received before the set is told first, and what came after it is told after.
    let mut awaited = *result.as_ref().unwrap_or(&0);
    while awaited > 0
        && let Some(step) = table.player.next().await
    {
        awaited -= if step.is_reception() {
            0
        } else {
            step.change().instances.len()
        };
        announce(table, &step)?;
    }
    print(table, Outcome::of(result.map(|sent| sent > 0)))
}

fn instance(table: &Table, written: Written) -> enact::Result<Instance> {
    let names = || table.systems.iter().map(|(name, _)| name.as_str());
    let system = match &written.system {
        None if table.systems.len() == 1 => 0,
        None => {
            return Err(Error::new(format!(
                "an instance needs a `system`: {}",
                suggestion("", names())
            )));
        }
        Some(name) => names().position(|known| known == name).ok_or_else(|| {
            Error::new(format!(
                "there is no system `{name}`: {}",
                suggestion(name, names())
            ))
        })?,
    };
    Ok(written.into_instance(table.systems[system].1, system)?)
}

fn announce(table: &mut Table, step: &Played) -> miette::Result<()> {
    #[derive(Serialize)]
    struct News<T> {
        received: T,
    }

    let Some(instance) = table.follow(step) else {
        return Ok(());
    };
    print(
        table,
        News {
            received: lines::show(
                table.protocol(&instance),
                &instance,
                table.system(&instance),
            ),
        },
    )
}

/// The line is also a rejection, so a script that waits for a `result` is not left waiting.
fn complain(table: &Table, number: usize, fault: &str) -> miette::Result<()> {
    let fault = format!("line {number}: {fault}");
    print(
        table,
        json!({"error": fault, "result": "rejected", "reason": fault}),
    )
}

fn print(table: &Table, news: impl Serialize) -> miette::Result<()> {
    lines::print(
        news,
        table
            .forms
            .iter()
            .map(|form| lines::show(table.protocol(form), form, table.system(form))),
    )
}
