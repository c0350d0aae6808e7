//! The answers that a gateway has given, kept so that a repeated request gets the same one.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::records;
use super::stored::Stored;
use crate::adapter::Instance;
use crate::engine::{Engine, SystemId};
use crate::store::Store;
use crate::store::notes::Note;
use crate::{Result, clock};

const LIFETIME: Duration = Duration::from_hours(24);
/// Answers are swept a *shard* at a time: those whose names begin with the same two hex digits.
/// With this many in each, the last 100,000 in all are kept.
const SHARD: usize = 512;
/// A shard is swept once in so many look-ups there.
const LOOKUPS_A_SWEEP: u8 = 32;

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
        let shard = name.get(..2).unwrap_or(name);
        let surplus = surplus(&*stored.store, shard, clock::now()).await?;
        stored.write(surplus.iter().map(|it| AnswerNote::delete(it)));
    }
    // A request whose caller has gone away may still be on its way to the store.
    stored.engine.committed().await?;
    let note = AnswerNote::get(&*stored.store, name).await?;
    Ok(note.map(|it| it.answer))
}

/// The names in a shard that are too old, or too many.
async fn surplus(store: &dyn Store, shard: &str, now: i64) -> Result<Vec<String>> {
    let notes = AnswerNote::beginning(store, shard).await?.into_iter();
    let mut ages: Vec<_> = notes.map(|(name, it)| (now - it.time, name)).collect();
    ages.sort_unstable();
    let young = ages.partition_point(|(age, _)| *age <= clock::millis(LIFETIME));
    Ok(ages.drain(young.min(SHARD)..).map(|it| it.1).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{MemoryStore, Write};

    fn note(name: &str, time: i64, enactments: &[&str]) -> Write {
        let answer = Answer {
            name: name.to_owned(),
            request: String::new(),
            text: Some("secret".to_owned()),
        };
        let enactments = enactments.iter().map(|it| (*it).to_owned()).collect();
        let note = AnswerNote {
            answer,
            time,
            enactments,
        };
        note.put(name)
    }

    #[tokio::test]
    async fn a_shard_loses_what_is_old_and_the_oldest_of_too_many() -> Result<()> {
        let (store, day) = (MemoryStore::default(), clock::millis(LIFETIME));
        let full = (0..).zip(0..SHARD + 2);
        let full = full.map(|(time, number)| note(&format!("aa{number}"), time, &[]));
        let others = [note("bb-old", 0, &[]), note("bb-young", 1, &[])];
        store.commit(full.chain(others).collect()).await?;
        assert_eq!(surplus(&store, "aa", day).await?, ["aa1", "aa0"]);
        assert_eq!(surplus(&store, "bb", day + 1).await?, ["bb-old"]);
        Ok(())
    }
}
