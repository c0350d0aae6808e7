//! What it takes, in a store, to abandon or erase enactments, or to discard parked work.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::reader::{Reader, Reading};
use crate::collections::SortedMap;
use crate::persist::marks::{self, Abandoned, Erased, HasErased, Mark, Undelivered};
use crate::persist::rows;
use crate::store::notes::{Note, Retry, StoredKind, TaskNote};
use crate::store::{EnactmentName, Row, Store, Write};
use crate::{Json, Result, clock};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Action {
    /// With the reason.
    Abandon(String),
    Erase,
    /// Erases those that retention has found old and without work, unless they have a row after
    /// this position.
    Expire(u64),
    /// Drops these tasks, if they are still parked.
    Discard(BTreeSet<u64>),
}

/// Carrying it out twice does no harm, since the second plan is made from what the first has left.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) writes: Vec<Write>,
    /// These go after all the removals, since a file is settled for each that follows a new row.
    erased_marks: Vec<Write>,
    /// The enactments that end.
    pub(super) ended: Vec<Ended>,
    /// The tasks that it deletes, each with the replica that has it.
    pub(super) tasks: Vec<(u64, Option<u64>)>,
    /// By protocol and role: how many enactments cease to be open.
    pub(super) closed: SortedMap<(String, String), u64>,
}

pub(super) struct Ended {
    pub(super) name: EnactmentName,
    pub(super) was_open: bool,
}

impl Plan {
    /// Nothing may be added to the `enactments` until its writes are committed. Each is all of its rows.
    pub(super) async fn new(
        store: &dyn Store,
        action: &Action,
        enactments: &[Vec<Row>],
    ) -> Result<Self> {
        let (mut plan, mut reader) = (Self::default(), Reader::new(store).await?);
        let (mut homes, mut erased_texts) = (HashSet::default(), Vec::new());
        for rows in enactments {
            let (Some((first, entry)), Some((last, _))) = (rows.first(), rows.last()) else {
                continue;
            };
            let (name, reading) = (&entry.enactment, reader.read(&entry.enactment, rows)?);
            homes.insert(name);
            match action {
                Action::Abandon(_) if reading.abandoned.is_some() => {}
                Action::Abandon(reason) => plan.abandon(name, &reading, reason),
                Action::Expire(through) if last > through => {}
                Action::Erase => {
                    plan.erase(name, &reading, *first);
                    for (_, entry) in marks::messages(rows) {
                        add_texts(serde_json::from_str(&entry.bindings)?, &mut erased_texts);
                    }
                }
                Action::Expire(_) => plan.erase(name, &reading, *first),
                Action::Discard(_) => {}
            }
        }
        if !plan.erased_marks.is_empty() {
            plan.writes.append(&mut plan.erased_marks);
            let last = HasErased::get(store, "").await?;
            let keys = plan.ended.iter().map(|it| &*it.name.keys);
            (plan.writes).push(HasErased::after(last, keys, clock::now()).put(""));
        }
        let tasks = match action {
            Action::Expire(_) => SortedMap::new(),
            Action::Discard(_) => TaskNote::containing(store, TaskNote::IS_PARKED).await?,
            Action::Abandon(_) | Action::Erase => TaskNote::all(store).await?,
        };
        for (number, task) in tasks {
            let id = number.parse()?;
            let home = reader.home_of(&task).filter(|it| homes.contains(it));
            let is_over = match action {
                Action::Discard(ids) => task.error.is_some() && ids.contains(&id),
                // A run for any change belongs to no enactment, but its error may quote one.
                _ if task.subject.is_none() => (task.error.as_ref())
                    .is_some_and(|error| erased_texts.iter().any(|it| error.contains(it))),
                _ => home.is_some(),
            };
            if is_over {
                plan.tasks.push((id, task.replica));
                (plan.writes).extend([TaskNote::delete(&number), Retry::delete(&number)]);
                let home = home.filter(|_| !matches!(action, Action::Erase));
                plan.writes
                    .extend(home.and_then(|it| undelivered(it, task)));
            }
            tokio::task::coop::consume_budget().await;
        }
        Ok(plan)
    }

    fn abandon(&mut self, name: &EnactmentName, reading: &Reading, reason: &str) {
        let (reason, was_open) = (reason.to_owned(), self.end(name, reading));
        self.writes
            .push(Abandoned { reason, was_open }.add(name.clone()));
        let identities = (reading.forms.iter()).map(|it| rows::identity(&reading.protocol, it));
        (self.writes).extend(identities.map(|it| Write::RemoveForm(name.clone(), it)));
    }

    fn erase(&mut self, name: &EnactmentName, reading: &Reading, first: u64) {
        if reading.is_confined {
            self.end(name, reading);
            self.writes
                .extend([Write::Forget(name.clone()), Write::Forget(name.outcomes())]);
            (self.erased_marks).push(Erased { first }.add(marks::erased_name(name)));
        }
    }

    /// Returns whether it counted as open.
    fn end(&mut self, name: &EnactmentName, reading: &Reading) -> bool {
        let was_open = reading.is_open() && reading.set_aside.is_none();
        // The agent counts the others as it takes them up.
        if was_open && reading.is_confined {
            let role = (name.protocol.to_string(), name.role.to_string());
            *self.closed.or_default(role) += 1;
        }
        let name = name.clone();
        self.ended.push(Ended { name, was_open });
        was_open
    }
}

fn add_texts(value: Json, texts: &mut Vec<String>) {
    match value {
        Json::String(text) if !text.is_empty() => texts.push(text),
        Json::Array(items) => items.into_iter().for_each(|it| add_texts(it, texts)),
        Json::Object(fields) => fields.into_iter().for_each(|it| add_texts(it.1, texts)),
        _ => {}
    }
}

/// So that the history goes on showing that the message did not arrive.
fn undelivered(home: EnactmentName, task: TaskNote) -> Option<Write> {
    let (StoredKind::Send(to), Some(subject)) = (task.kind, task.subject) else {
        return None;
    };
    let mark = Undelivered {
        message: subject.message,
        bindings: subject.bindings.get().to_owned(),
        to,
        error: task.error,
    };
    Some(mark.add(home))
}
