//! The answers that a gateway has given, kept so that a repeated request gets the same one.

use std::time::Duration;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::records;
use super::stored::Stored;
use crate::adapter::Instance;
use crate::collections::SharedSort;
use crate::engine::{Engine, SystemId};
use crate::store::notes::Note;
use crate::store::{EnactmentName, Store, Write};
use crate::{Result, clock};

const LIFETIME: Duration = Duration::from_hours(24);
/// Answers are swept a *shard* at a time: those whose names begin with the same two hex digits.
/// With this many in each, the last 100,000 in all are kept.
const SHARD: usize = 512;
/// A shard is swept once in so many look-ups there.
const LOOKUPS_A_SWEEP: u8 = 32;
/// To go through all the answers, a sixteenth is read at a time.
const DIGITS: [&str; 16] = [
    "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "a", "b", "c", "d", "e", "f",
];

#[derive(Clone, Serialize, Deserialize)]
pub struct Answer {
    /// A digest of the request's key, in hex.
    pub name: String,
    /// A digest of the request.
    pub request: String,
    /// It is `None` once one of its enactments has been erased.
    pub text: Option<String>,
}

/// Under the answer's name.
#[derive(Serialize, Deserialize)]
struct AnswerNote {
    answer: Answer,
    time: i64,
    /// Those whose messages it has. A rejection lists none, and may quote any.
    enactments: Vec<String>,
}

impl Note for AnswerNote {
    const PREFIX: &str = "answer/";
}

/// Has the next commit keep the answer to a request that has sent this set.
pub(crate) fn keep(engine: &mut Engine, answer: &Answer, set: &[Instance]) {
    let (directory, mut enactments) = (engine.directory(), Vec::new());
    for instance in set {
        for &role in &directory[SystemId::of(instance)].played {
            let key = records::key_of(directory, role, instance);
            enactments.push(records::lock_name(&records::enactment_name(
                directory, &key,
            )));
        }
    }
    enactments.dedup();
    let note = AnswerNote {
        answer: answer.clone(),
        time: clock::now(),
        enactments,
    };
    let key = [AnswerNote::PREFIX, &answer.name].concat();
    engine.add_note(key, serde_json::to_string(&note).unwrap_or_default());
}

pub(crate) async fn find(stored: &Stored, name: &str) -> Result<Option<Answer>> {
    if crate::fresh::random().u8(..LOOKUPS_A_SWEEP) == 0 {
        sweep(&*stored.store, name.get(..2).unwrap_or(name), SHARD).await?;
    }
    // A request whose caller has gone away may still be on its way to the store.
    stored.engine.committed().await?;
    let note = AnswerNote::get(&*stored.store, name).await?;
    Ok(note.map(|it| it.answer))
}

pub(crate) fn shared_day(stored: &Stored) -> Option<u64> {
    let (now, day) = (clock::now(), clock::millis(Duration::from_hours(24)));
    (stored.store.is_shared_by_replicas()).then(|| (now - now % day).cast_unsigned())
}

/// Removes every answer that is too old, so that none long outlasts what retention removes.
pub(super) async fn expire(store: &dyn Store) -> Result<()> {
    for digit in DIGITS {
        sweep(store, digit, usize::MAX).await?;
    }
    Ok(())
}

/// The writes that leave no value of these enactments in an answer.
pub(super) async fn erase(
    store: &dyn Store,
    names: impl Iterator<Item = &EnactmentName>,
) -> Result<Vec<Write>> {
    let (names, mut writes) = (
        names.map(records::lock_name).collect::<HashSet<_>>(),
        Vec::new(),
    );
    for digit in DIGITS {
        for (name, mut note) in AnswerNote::beginning(store, digit).await? {
            if note.enactments.iter().any(|it| names.contains(it)) {
                // The note stays, or a repeat of its request would begin another enactment.
                (note.answer.text, note.enactments) = (None, Vec::new());
                writes.push(note.put(&name));
            } else if note.enactments.is_empty() && note.answer.text.is_some() {
                writes.push(AnswerNote::delete(&name));
            }
        }
    }
    Ok(writes)
}

/// Of the answers whose names begin so, keeps the newest `most` that are not too old.
async fn sweep(store: &dyn Store, start: &str, most: usize) -> Result<()> {
    let (notes, now) = (AnswerNote::beginning(store, start).await?, clock::now());
    let notes = notes.into_iter();
    let mut ages: Vec<_> = notes.map(|(name, it)| (now - it.time, name)).collect();
    ages.shared_sort();
    let young = ages.partition_point(|(age, _)| *age <= clock::millis(LIFETIME));
    match &ages[young.min(most)..] {
        [] => Ok(()),
        surplus => {
            let deletions = surplus.iter().map(|(_, name)| AnswerNote::delete(name));
            store.commit(deletions.collect()).await
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::MemoryStore;

    fn note(name: &str, age: Duration) -> Write {
        let answer = Answer {
            name: name.to_owned(),
            request: String::new(),
            text: None,
        };
        let note = AnswerNote {
            answer,
            time: clock::now() - clock::millis(age),
            enactments: Vec::new(),
        };
        note.put(name)
    }

    #[tokio::test]
    async fn what_is_old_goes_and_so_do_the_oldest_of_too_many() -> Result<()> {
        let store = MemoryStore::default();
        let ages = [("aa1", 2), ("aa2", 3), ("aa3", 1), ("f01", 23), ("f02", 25)];
        let notes = ages.map(|(name, hours)| note(name, Duration::from_hours(hours)));
        store.commit(notes.into()).await?;
        sweep(&store, "aa", 2).await?;
        expire(&store).await?;
        let kept = AnswerNote::all(&store).await?.into_keys();
        assert_eq!(kept.collect::<Vec<_>>(), ["aa1", "aa3", "f01"]);
        Ok(())
    }
}
