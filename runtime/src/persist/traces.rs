//! Keeps an enactment's trace in the store.
//!
//! It is one row of the enactment's twin, so it is moved, forgotten and erased with the enactment.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::records;
use super::stored::Stored;
use crate::adapter::Instance;
use crate::engine::{Commit, Directory, EnactmentKey, Engine, Fault, Fetch, Fetched, RoleId};
use crate::store::{Entry, Search, Store, Write};
use crate::wire::TraceContext;
use crate::{Result, clock, json};

/// What the row has in place of a message's name.
const MARK: &str = "(trace)";
/// How many enactments one call to the store asks about.
const SEARCHES: usize = 512;

/// What the row has in place of bindings.
#[derive(Serialize, Deserialize)]
struct StoredTrace {
    traceparent: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tracestate: Option<String>,
}

pub(super) fn write(directory: &Directory, commit: &Commit, out: &mut Vec<Write>) {
    out.extend(commit.traces.iter().map(|(key, context)| {
        let stored = StoredTrace {
            traceparent: context.traceparent(),
            tracestate: context.state.as_deref().map(str::to_owned),
        };
        Write::AddMessage(Entry {
            enactment: records::enactment_name(directory, key).outcomes(),
            message: MARK.to_owned(),
            bindings: json!(stored).to_string(),
            time: clock::now(),
        })
    }));
}

/// The stored traces of some enactments, each with one of its messages.
type Recalled = Vec<(RoleId, Instance, TraceContext)>;

/// Gives the engine the traces of the enactments that it has taken up as it starts.
pub(super) async fn recover(engine: &mut Engine, store: &dyn Store) -> Result<()> {
    if engine.is_traced() {
        let directory = engine.directory().clone();
        let enactments = distinct(&directory, engine.resident_messages());
        engine.restore_traces(read(store, &directory, enactments).await?);
    }
    Ok(())
}

impl Stored {
    /// Gives the engine what has been loaded, with its traces.
    pub(super) async fn report_loaded(&self, loaded: Vec<(Fetch, Result<Fetched, Fault>)>) {
        let messages = loaded.iter().flat_map(|(fetch, fetched)| {
            let instances = match fetched {
                Ok(Fetched::Evicted(timeline) | Fetched::News { timeline, .. }) => {
                    &timeline.instances[..]
                }
                Ok(Fetched::Ended(_)) | Err(_) => &[],
            };
            instances.iter().map(|it| (fetch.role, it))
        });
        let traces = self.recall(messages).await;
        let mut engine = self.engine.update();
        engine.restore_traces(traces);
        engine.handle_loaded(clock::instant(), loaded);
    }

    /// Reads the traces of these messages' enactments. No work fails for want of one.
    pub(crate) fn recall<'a, 'b, I: Iterator<Item = (RoleId, &'b Instance)>>(
        &'a self,
        messages: I,
    ) -> impl Future<Output = Recalled> + use<'a, I> {
        let (is_traced, directory) = {
            let engine = self.engine.lock();
            (engine.is_traced(), engine.directory().clone())
        };
        let enactments = is_traced.then(|| distinct(&directory, messages));
        async move {
            let read = read(&*self.store, &directory, enactments.unwrap_or_default()).await;
            (read.inspect_err(|it| self.log(it, "traces cannot be read"))).unwrap_or_default()
        }
    }
}

/// Each enactment once, with one of its messages.
fn distinct<'a>(
    directory: &Directory,
    messages: impl Iterator<Item = (RoleId, &'a Instance)>,
) -> Vec<(EnactmentKey, Instance)> {
    let mut seen = HashSet::default();
    let keyed = messages.map(|(role, it)| (records::key_of(directory, role, it), it.clone()));
    keyed.filter(|(key, _)| seen.insert(key.clone())).collect()
}

async fn read(
    store: &dyn Store,
    directory: &Directory,
    enactments: Vec<(EnactmentKey, Instance)>,
) -> Result<Recalled> {
    let mut found = Vec::new();
    for some in enactments.chunks(SEARCHES) {
        let searches = some.iter().map(|(key, _)| Search {
            message: Some(MARK.to_owned()),
            ..Search::enactment(&records::enactment_name(directory, key).outcomes())
        });
        let searches = searches.collect();
        for ((key, sample), rows) in some.iter().zip(store.search(searches).await?) {
            let context = rows.first().and_then(|(_, entry)| {
                let stored: StoredTrace = serde_json::from_str(&entry.bindings).ok()?;
                TraceContext::parse(&stored.traceparent, stored.tracestate.as_deref())
            });
            found.extend(context.map(|it| (key.role, sample.clone(), it)));
        }
    }
    Ok(found)
}
