//! The JSON lines that `replay` and `play` read and write.

use std::fmt;
use std::io::{self, BufRead};
use std::str::Utf8Error;

use enact::__private::{Instance, Protocol, Value, plain_complaint, refuse_huge_integers};
use enact_gateway::internal::{AddMember, RemoveMember, Written};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `emit` or `receive`")]
struct Line {
    emit: Option<Vec<Written>>,
    receive: Option<Written>,
    add_member: Option<AddMember>,
    remove_member: Option<RemoveMember>,
    send: Option<Vec<Written>>,
}

pub(crate) enum Event {
    Emit(Vec<Written>),
    /// A set whose messages may leave out what they may for the gateway.
    Send(Vec<Written>),
    Receive(Written),
    AddMember(AddMember),
    RemoveMember(RemoveMember),
}

/// An instance or form, as a line shows it.
#[derive(Serialize)]
pub(crate) struct Shown<'a, B> {
    message: &'a str,
    bindings: B,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub(crate) enum Outcome {
    Accepted,
    Duplicate,
    Rejected { reason: String },
}

/// Any line that is printed: some news, then the forms that are enabled after it.
#[derive(Serialize)]
struct Report<N, F> {
    #[serde(flatten)]
    news: N,
    enabled: Vec<F>,
}

/// The numbered lines of standard input that are not blank, each as an event or as its fault.
pub(crate) fn events() -> impl Iterator<Item = io::Result<(usize, Result<Event, String>)>> {
    let events = (1..).zip(input()).map(|(number, line)| {
        Ok(match line? {
            Ok(line) if line.is_empty() => None,
            Ok(line) => Some((number, event(&line))),
            Err(_) => Some((number, Err("it is not UTF-8".to_owned()))),
        })
    });
    events.filter_map(Result::transpose)
}

/// The lines of standard input, trimmed. One that is not UTF-8 does not end them.
pub(crate) fn input() -> impl Iterator<Item = io::Result<Result<String, Utf8Error>>> {
    let trimmed = |line: &str| line.trim_start_matches('\u{feff}').trim().to_owned();
    let lines = io::stdin().lock().split(b'\n');
    lines.map(move |line| Ok(str::from_utf8(&line?).map(trimmed)))
}

pub(crate) fn event(line: &str) -> Result<Event, String> {
    refuse_huge_integers(line)?;
    let parsed = serde_json::from_str(line).map_err(|error| {
        let cause = plain_complaint(&error.to_string(), "an object");
        match cause.replace(" at line 1 column", " at column") {
            cause if error.is_eof() || cause.starts_with("trailing characters") => {
                format!("{cause}: write each event on one line, ended by a line feed")
            }
            cause if error.is_syntax() => {
                format!(r#"{cause}: write JSON, as in {{"emit": [{{"message": "M", "bindings": {{"id": 1}}}}]}}"#)
            }
            cause => cause,
        }
    });
    let line: Line = parsed?;
    match (
        line.emit,
        line.receive,
        line.add_member,
        line.remove_member,
        line.send,
    ) {
        (Some(set), None, None, None, None) => Ok(Event::Emit(set)),
        (None, Some(instance), None, None, None) => Ok(Event::Receive(instance)),
        (None, None, Some(it), None, None) => Ok(Event::AddMember(it)),
        (None, None, None, Some(it), None) => Ok(Event::RemoveMember(it)),
        (None, None, None, None, Some(set)) => Ok(Event::Send(set)),
        (.., None, None, None) => Err("expected exactly one of `emit` and `receive`".to_owned()),
        _ => {
            Err("`send`, `add_member` and `remove_member` each need a line of their own".to_owned())
        }
    }
}

/// Reads a message that leaves out nothing but defaults.
pub(crate) fn instance(
    written: Written,
    protocol: &Protocol,
    system: usize,
) -> Result<Instance, enact::Refusal> {
    let message = protocol.message_named(&written.message)?;
    Instance::from_bindings(
        protocol,
        message,
        system,
        written.bindings,
        Value::from_json,
    )
}

impl Outcome {
    /// From whether anything was new, or why not.
    pub(crate) fn of(result: Result<bool, impl fmt::Display>) -> Self {
        match result {
            Ok(true) => Self::Accepted,
            Ok(false) => Self::Duplicate,
            Err(reason) => Self::Rejected {
                reason: reason.to_string(),
            },
        }
    }
}

pub(crate) fn show<'a>(
    protocol: &'a Protocol,
    instance: &'a Instance,
    system: Option<&'a str>,
) -> Shown<'a, impl Serialize> {
    Shown {
        message: &protocol.messages[instance.message()].name,
        bindings: instance.bindings(protocol),
        system,
    }
}

pub(crate) fn print(
    news: impl Serialize,
    enabled: impl Iterator<Item = impl Serialize>,
) -> miette::Result<()> {
    let enabled = enabled.collect();
    crate::output::json_line(&Report { news, enabled })
}
