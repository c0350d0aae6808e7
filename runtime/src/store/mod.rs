//! Where an agent keeps its history and its unfinished work.
//!
//! A store holds text, and knows nothing of protocols: messages and enabled forms by enactment,
//! and notes by key.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> enact::Result<()> {
//! use enact::store::{MemoryStore, Store, Write};
//!
//! let store = MemoryStore::default();
//! store.commit([Write::Put("peer/bob".into(), "{}".into())].into()).await?;
//! assert_eq!(store.notes("peer/".into()).await?, [("peer/bob".into(), "{}".into())]);
//! # Ok(())
//! # }
//! ```

pub(crate) mod buffer;
mod builtin;
mod guarded;
mod location;
mod memory;
pub(crate) mod notes;
pub(crate) mod parked;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;
pub(crate) mod transaction;
pub(crate) mod walk;

use std::sync::Arc;

#[doc(inline)]
pub use futures_util::future::BoxFuture;

pub(crate) use self::buffer::WriteBuffer;
pub(crate) use self::builtin::{Builtin, NoteRange};
pub(crate) use self::guarded::GuardedStore;
pub(crate) use self::location::{Location, Purpose};
pub use self::memory::MemoryStore;
#[cfg(feature = "postgres")]
pub use self::postgres::PostgresStore;
#[cfg(feature = "sqlite")]
pub use self::sqlite::SqliteStore;
#[cfg(all(feature = "sim", feature = "sqlite"))]
pub(crate) use self::sqlite::simulated::MemoryTables;
pub(crate) use self::transaction::{Answer, Statement, Transaction};
use crate::Result;

/// The lock under which replicas start, and take one another's work over.
pub(crate) const ROSTER: &str = "roster";

/// A place for what must outlive an agent's process. One process at a time uses a store of yours.
///
/// An agent may read while it commits, and a read sees each commit whole or not at all.
pub trait Store: Send + Sync + 'static {
    /// Applies the writes in order, all or none, and returns once they are durable. The agent
    /// sends and acknowledges nothing that depends on them until then, and tries again on failure.
    fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>>;

    /// The rows that each search finds, in order of position.
    ///
    /// A [`Search`] may gain conditions. So narrow by those that you know, then keep the rows that
    /// it [matches](Search::matches), and only then apply its `limit`.
    fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>>;

    /// The keys that begin with `prefix`, in order, each with its note.
    fn notes(&self, prefix: String) -> BoxFuture<'_, Result<Vec<(String, String)>>>;

    /// The same as [`commit`](Self::commit). It changes without notice.
    #[doc(hidden)]
    fn commit_buffer(&self, writes: Arc<WriteBuffer>) -> BoxFuture<'_, Result<()>> {
        self.commit(writes.to_writes().collect())
    }

    /// Admits a replica, if this is a store that several share. It changes without notice.
    #[doc(hidden)]
    fn join(&self) -> BoxFuture<'_, Result<Option<Box<dyn Session>>>> {
        Box::pin(async { Ok(None) })
    }

    /// Begins a transaction for a user's SQL. Other commits wait for it. It changes without notice.
    #[doc(hidden)]
    fn begin_users_sql(&self) -> BoxFuture<'_, Result<Box<dyn Transaction>>> {
        Box::pin(async { Err(transaction::unsupported()) })
    }

    /// Itself, if it is one of enact's own for SQLite or PostgreSQL. It changes without notice.
    #[doc(hidden)]
    fn builtin(&self) -> Option<&dyn Builtin> {
        None
    }

    /// Whether replicas share it. It changes without notice.
    #[doc(hidden)]
    fn is_shared_by_replicas(&self) -> bool {
        false
    }

    /// Waits until the commits that are adding messages now have ended. It changes without notice.
    #[doc(hidden)]
    fn await_writers(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { Ok(()) })
    }
}

// A method of this trait hides one of the same name that a store in an `Arc` has itself. So those
// that are added have names that no other store is likely to use.
/// For one that is chosen at run time, or that its owner keeps a handle on.
impl<T: Store + ?Sized> Store for Arc<T> {
    fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
        T::commit(self, writes)
    }

    fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
        T::search(self, searches)
    }

    fn notes(&self, prefix: String) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        T::notes(self, prefix)
    }

    fn commit_buffer(&self, writes: Arc<WriteBuffer>) -> BoxFuture<'_, Result<()>> {
        T::commit_buffer(self, writes)
    }

    fn join(&self) -> BoxFuture<'_, Result<Option<Box<dyn Session>>>> {
        T::join(self)
    }

    fn begin_users_sql(&self) -> BoxFuture<'_, Result<Box<dyn Transaction>>> {
        T::begin_users_sql(self)
    }

    fn builtin(&self) -> Option<&dyn Builtin> {
        T::builtin(self)
    }

    fn is_shared_by_replicas(&self) -> bool {
        T::is_shared_by_replicas(self)
    }

    fn await_writers(&self) -> BoxFuture<'_, Result<()>> {
        T::await_writers(self)
    }
}

/// One replica's use of a shared [`Store`]. The replica drops it after any error.
///
/// The session ends when it is dropped, or when the store loses touch with its process. It then
/// holds no locks, and can commit nothing. The trait changes without notice.
#[doc(hidden)]
pub trait Session: Transaction {
    /// A number below 2²³ that no other session of this store has had.
    fn replica(&self) -> u64;

    /// Waits until no other session holds any of these names, holds them until the transaction
    /// ends, and then searches as [`Store::search`] does.
    fn lock(
        &mut self,
        names: Vec<String>,
        searches: Vec<Search>,
    ) -> BoxFuture<'_, Result<Vec<Vec<Row>>>>;

    /// Holds a name until the session ends, unless another does. Returns whether this one does.
    fn claim(&mut self, name: String) -> BoxFuture<'_, Result<bool>>;

    /// The numbers of the sessions that have not ended, this one included.
    fn present(&self) -> BoxFuture<'_, Result<Vec<u64>>>;
}

/// What tells one enactment in an agent's histories from the others.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EnactmentName {
    /// The name of its protocol.
    pub protocol: Arc<str>,
    /// The role that the agent has in it.
    pub role: Arc<str>,
    /// The name of its system.
    pub system: Arc<str>,
    /// A JSON object of the keys common to the role's messages. Equal values have equal text.
    pub keys: Arc<str>,
}

impl EnactmentName {
    /// No role's name has a slash.
    const OUTCOMES: &str = "/outcomes";

    /// The name of its twin, whose rows are its completions and its refused messages.
    pub(crate) fn outcomes(&self) -> Self {
        Self {
            role: [&self.role, Self::OUTCOMES].concat().into(),
            ..self.clone()
        }
    }

    pub(crate) fn is_outcomes(&self) -> bool {
        self.role.ends_with(Self::OUTCOMES)
    }

    /// The role, also for a twin.
    pub(crate) fn played_role(&self) -> &str {
        self.role.trim_end_matches(Self::OUTCOMES)
    }
}

/// A message or an enabled form.
///
/// A store keeps and rebuilds every field, here and in [`EnactmentName`], so neither will gain any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The enactment that it belongs to.
    pub enactment: EnactmentName,
    /// The name of its message.
    pub message: String,
    /// A JSON object of its values.
    pub bindings: String,
    /// When it was committed, in milliseconds since 1970.
    pub time: i64,
}

impl Entry {
    /// Whether it is a remark on its enactment, such as `(abandoned)`, and no message.
    pub(crate) fn is_mark(&self) -> bool {
        self.message.starts_with('(')
    }
}

/// An entry with its position, which is above 0 and above that of each earlier one in its table.
pub type Row = (u64, Entry);

/// One change to a store.
///
/// A store that meets a kind that it does not know must fail the commit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Write {
    /// Adds a message.
    AddMessage(Entry),
    /// Adds a form under an identity, unless its enactment has one under that identity.
    AddForm(Entry, String),
    /// Removes the form that an enactment has under an identity, if there is one.
    RemoveForm(EnactmentName, String),
    /// Removes every form of the named protocol.
    RemoveForms(Arc<str>),
    /// Removes the messages and forms of an enactment.
    Forget(EnactmentName),
    /// Sets the note for a key.
    Put(String, String),
    /// Removes the note for a key, if there is one.
    Delete(String),
}

/// Which rows are wanted. A condition that is `None` holds for all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Search {
    /// Forms, instead of messages.
    pub forms: bool,
    /// Only of this protocol.
    pub protocol: Option<Arc<str>>,
    /// Only in this role.
    pub role: Option<Arc<str>>,
    /// Only in this system.
    pub system: Option<Arc<str>>,
    /// Only of enactments with these keys. This is the usual search, and must be quick.
    pub keys: Option<Arc<str>>,
    /// Only of this message.
    pub message: Option<String>,
    /// Only after this position.
    pub after: u64,
    /// Only this many, from the first.
    pub limit: Option<usize>,
    /// Only with one of these texts in its keys or its bindings, unless there are none.
    pub(crate) containing: Vec<String>,
}

impl Search {
    /// The messages of one enactment.
    #[must_use]
    pub fn enactment(name: &EnactmentName) -> Self {
        let EnactmentName {
            protocol,
            role,
            system,
            keys,
        } = name.clone();
        Self {
            protocol: Some(protocol),
            role: Some(role),
            system: Some(system),
            keys: Some(keys),
            ..Self::default()
        }
    }

    /// Whether a row of the table that it looks in meets its conditions.
    #[must_use]
    pub fn matches(&self, (position, entry): &Row) -> bool {
        let name = &entry.enactment;
        let names = [
            (&self.protocol, &name.protocol),
            (&self.role, &name.role),
            (&self.system, &name.system),
            (&self.keys, &name.keys),
        ];
        let is_there = |text: &String| entry.bindings.contains(text) || name.keys.contains(text);
        *position > self.after
            && (self.containing.is_empty() || self.containing.iter().any(is_there))
            && names
                .iter()
                .all(|(wanted, found)| wanted.as_ref().is_none_or(|wanted| wanted == *found))
            && self
                .message
                .as_ref()
                .is_none_or(|message| *message == entry.message)
    }
}
