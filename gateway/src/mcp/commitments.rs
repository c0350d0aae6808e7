//! What a model is told of commitments: their terms, and what is due where it may act.

use std::collections::HashMap;

use enact::__private::Protocol;
use enact::__private::untyped::System;
use enact::history::{CommitmentReport, Cursor, Filter};
use enact::{CommitmentState, Json, json};

use crate::operations::{Failure, Operations};

/// How many commitments go with a form or an event.
const FEW: usize = 3;

/// A line for each commitment of the agent's protocols, with its comment.
pub(super) fn terms(operations: &Operations) -> Vec<String> {
    let mut lines = Vec::new();
    for (protocol, _) in operations.own_roles() {
        lines.extend(protocol.commitments.iter().map(|it| {
            let [debtor, creditor] = [it.debtor, it.creditor].map(|it| &protocol.roles[it.role]);
            let clauses =
                (it.clauses()).map(|(word, it)| format!("{word} {}", it.spell(&protocol)));
            let line = format!(
                "In {}, the {debtor} owes the {creditor} `{}`: {}. {}",
                protocol.name,
                it.name,
                clauses.collect::<Vec<_>>().join("; "),
                it.docs.join(" ")
            );
            line.trim_end().to_owned()
        }));
    }
    lines
}

/// Without what a form, an event or an enactment says already.
pub(super) fn brief(it: &CommitmentReport) -> Json {
    json!({
        "commitment": it.commitment, "keys": it.keys, "debtor": it.debtor, "creditor": it.creditor,
        "state": it.state, "due": it.due, "awaits": it.awaits,
    })
}

/// A system, and the keys that name an enactment in it.
type Place = (String, Vec<(String, Json)>);

/// Finds the commitments that bear on some forms or events, and reads each enactment once.
pub(super) struct Pressing<'a> {
    operations: &'a Operations,
    read: HashMap<Place, Vec<CommitmentReport>>,
}

impl<'a> Pressing<'a> {
    pub(super) fn new(operations: &'a Operations) -> Self {
        let read = HashMap::new();
        Self { operations, read }
    }

    /// Gives each the `commitments` that are overdue or have a deadline for its `bindings`, the most
    /// urgent first.
    pub(super) async fn add_to(&mut self, all: &mut [Json]) -> Result<(), Failure> {
        for shown in all {
            let bindings = &shown["bindings"];
            let system = shown["system"].as_str().unwrap_or_default();
            let fits = |it: &&CommitmentReport| {
                let mut keys = it.keys.as_object().into_iter().flatten();
                keys.all(|(name, value)| bindings.get(name).is_none_or(|it| it == value))
            };
            let found = self
                .of_enactment(system, bindings)
                .await?
                .iter()
                .filter(fits);
            let found: Vec<_> = found.take(FEW).map(brief).collect();
            if !found.is_empty() {
                shown["commitments"] = found.into();
            }
        }
        Ok(())
    }

    async fn of_enactment(
        &mut self,
        name: &str,
        bindings: &Json,
    ) -> Result<&[CommitmentReport], Failure> {
        let system = System::named(self.operations.agent(), name);
        let named = system.and_then(|system| {
            let (protocol, mut roles) = (system.protocol(), system.played().map(|it| it.0));
            let is_wanted =
                !protocol.commitments.is_empty() && self.operations.need_store("").is_ok();
            roles.find_map(|role| naming_keys(protocol, role, bindings).filter(|_| is_wanted))
        });
        let Some(keys) = named else {
            return Ok(&[]);
        };
        let place = (name.to_owned(), keys);
        if !self.read.contains_key(&place) {
            let mut filter = Filter::default();
            (filter.system, filter.keys) = (Some(place.0.clone()), place.1.clone());
            let operator = self.operations.operator();
            let page = operator
                .enactments(&filter, Cursor::default(), Some(1))
                .await?;
            let all = page.enactments.into_iter().flat_map(|it| it.commitments);
            let is_pressing =
                |it: &CommitmentReport| it.due.is_some() || it.state == CommitmentState::Violated;
            let mut all: Vec<_> = all.filter(is_pressing).collect();
            all.sort_by_key(|it| it.due);
            self.read.insert(place.clone(), all);
        }
        Ok(&self.read[&place])
    }
}

/// The values of the keys that all of a role's messages have. A form that would begin an enactment
/// lacks some.
fn naming_keys(protocol: &Protocol, role: usize, bindings: &Json) -> Option<Vec<(String, Json)>> {
    let messages = || protocol.messages.iter().filter(|it| it.involves(role));
    let keys = messages().next()?.keys.iter();
    let common = keys.filter(|key| messages().all(|it| it.keys.contains(key)));
    let names = common.map(|&it| &protocol.parameters[it].name);
    (names.map(|name| Some((name.clone(), bindings.get(name)?.clone())))).collect()
}
