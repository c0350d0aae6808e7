//! Brings old enactments under a trigger that is new, or whose commitment has changed.

use std::time::Duration;

use enact_core::commitment::Ledger;
use serde::{Deserialize, Serialize};

use crate::adapter::Instance;
use crate::collections::SortedMap;
use crate::engine::{Cause, Directory, Engine, RoleId, TriggerId};
use crate::persist::marks::digest;
use crate::persist::stored::Stored;
use crate::schema::CommitmentState;
use crate::store::Write;
use crate::store::notes::Note;
use crate::{Result, clock};

/// Under no name: the agent's triggers on commitments, by name.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Watches(SortedMap<String, Watch>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Watch {
    /// Reviews fire it for the states that are reached from this time on.
    since: i64,
    /// Present until it has been fired for those from this earlier time on, too.
    missed_from: Option<i64>,
    /// A digest of the commitment for which every enactment has its timer.
    armed_for: Option<String>,
}

impl Note for Watches {
    const PREFIX: &str = "watches/";
}

impl Watches {
    pub(crate) async fn read(stored: &Stored) -> Result<Self> {
        Ok(Self::get(&*stored.store, "").await?.unwrap_or_default())
    }

    /// All that an agent does for them as it starts.
    pub(crate) async fn restore(stored: &Stored) -> Result<()> {
        let known = Self::read(stored).await?;
        let own = known.follow(&mut stored.engine.update(), None);
        own.arm(stored).await
    }

    /// Those of the triggers that the engine has now, which the next commit stores. A new one
    /// runs from now on or, once it is [armed](Self::arm), from `missed_from`.
    pub(crate) fn follow(&self, engine: &mut Engine, missed_from: Option<i64>) -> Self {
        let new = Watch {
            // What has happened in this millisecond so far has been reviewed without it.
            since: engine.time_of_day() + i64::from(missed_from.is_some()),
            missed_from,
            armed_for: None,
        };
        let triggers = engine.directory().triggers().map(|it| it.1);
        let own = triggers
            .filter(|it| matches!(it.cause, Cause::Reached(..)))
            .map(|it| {
                (
                    it.name.clone(),
                    self.0.get(&it.name).unwrap_or(&new).clone(),
                )
            });
        let own = Self(own.collect());
        let since = own.0.iter().map(|(name, it)| (name.clone(), it.since));
        engine.set_watched_since(since.collect());
        if own != *self {
            own.save(engine);
        }
        own
    }

    fn save(&self, engine: &mut Engine) {
        if let Write::Put(key, text) = self.put("") {
            engine.add_note(key, text);
        }
    }

    /// Reads the store for each that is new or changed, and sets the timers that it lacks. What it
    /// has missed shares a commit with the note that says so.
    pub(crate) async fn arm(mut self, stored: &Stored) -> Result<()> {
        let directory = stored.engine.directory();
        let mut changed: Vec<(TriggerId, Watch)> = Vec::new();
        for (id, trigger) in directory.triggers() {
            let armed_for = definition(&trigger.cause);
            if let Some(watch) =
                (self.0.get_mut(&trigger.name)).filter(|it| it.armed_for != armed_for)
            {
                changed.push((id, watch.clone()));
                (watch.missed_from, watch.armed_for) = (None, armed_for);
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        let mut missed = Vec::new();
        for (role, played) in directory.roles() {
            let watched = watched_by(&directory, role, &changed);
            let Some(rules) = played.commitments.as_ref().filter(|_| !watched.is_empty()) else {
                continue;
            };
            let visit = |messages: &[(Instance, i64)], reviewed: i64| {
                let Some((first, _)) = messages.first() else {
                    return;
                };
                for &(trigger, state, watch) in &watched {
                    let mut ledger = Ledger::default();
                    for (instance, time) in messages {
                        ledger.record(rules, instance, *time);
                    }
                    let review = ledger.review(rules, &[state], reviewed.max(watch.since - 1));
                    if let Some(next) = review.next {
                        stored.engine.update().expect_deadline(role, first, next);
                    }
                    let span = watch.missed_from.unwrap_or(watch.since)..watch.since;
                    let reached = review
                        .reached
                        .into_iter()
                        .filter(|it| span.contains(&it.time));
                    missed.extend(reached.map(|it| (role, trigger, first.clone(), it)));
                }
            };
            stored.each_timeline(role, (None, None), visit).await?;
        }
        let mut engine = stored.engine.update();
        for (role, trigger, instance, reached) in missed {
            engine.fire(role, trigger, &instance, reached);
        }
        self.save(&mut engine);
        Ok(())
    }

    /// [`arm`](Self::arm) for an agent that is running. It returns once that is in the store.
    #[cfg_attr(not(feature = "gateway"), allow(dead_code))]
    pub(crate) async fn arm_running(self, stored: &Stored) -> Result<()> {
        let behind = self.0.values().filter(|it| it.missed_from.is_some());
        // The store must have all that has happened before then.
        if behind.map(|it| it.since).max() > Some(clock::now()) {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        stored.engine.committed().await?;
        self.arm(stored).await?;
        stored.engine.committed().await?;
        Ok(())
    }
}

type Watched<'a> = (TriggerId, (usize, CommitmentState), &'a Watch);

fn watched_by<'a>(
    directory: &Directory,
    role: RoleId,
    changed: &'a [(TriggerId, Watch)],
) -> Vec<Watched<'a>> {
    let watched = directory.watches(role).filter_map(|(trigger, state)| {
        let (_, watch) = changed.iter().find(|it| it.0 == trigger)?;
        Some((trigger, state, watch))
    });
    watched.collect()
}

/// A digest of a trigger's commitment, and of the earlier ones that it may refer to.
fn definition(cause: &Cause) -> Option<String> {
    let Cause::Reached(protocol, commitment, _) = cause else {
        return None;
    };
    let mut text = String::new();
    for it in &protocol.commitments[..=*commitment] {
        text.push_str(&it.name);
        for (keyword, condition) in it.clauses() {
            text.extend([" ", keyword, " ", &condition.spell(protocol), "\n"]);
        }
    }
    Some(format!("{:032x}", digest(&text)))
}
