//! What enact's own stores in SQLite and PostgreSQL can do beyond [`Store`](super::Store).

use futures_util::future::BoxFuture;

use super::Row;
use crate::{Error, Result};

/// It changes without notice.
#[doc(hidden)]
pub trait Builtin: Send + Sync {
    /// No committed message has a higher position. In a file, none that was forgotten had one either.
    fn last_position(&self) -> BoxFuture<'_, Result<u64>>;

    /// The last in order of the enactments' keys that sort before a text, if that is quickly known.
    /// It is empty if there are none.
    fn last_keys(&self, _before: String) -> BoxFuture<'_, Result<Option<String>>> {
        Box::pin(async { Ok(None) })
    }

    /// The notes in a range, in order of key.
    fn note_page(&self, range: NoteRange) -> BoxFuture<'_, Result<Vec<(String, String)>>>;

    /// Those of these keys that have a note, each with it. The keys are short.
    fn notes_at(&self, keys: Vec<String>) -> BoxFuture<'_, Result<Vec<(String, String)>>>;

    /// Brings a file's tables up to date with its commits, and its format with this release.
    fn settle(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Rewrites a file, so that nothing is left of what has been deleted from it.
    fn scrub(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Adds messages at the positions that they have. Later ones come after `last`.
    fn import(&self, _rows: Vec<Row>, _last: u64) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { Err(Error::new("only a database takes another store's messages")) })
    }
}

#[doc(hidden)]
#[derive(Clone, Debug)]
#[cfg_attr(not(any(feature = "sqlite", feature = "postgres")), expect(dead_code))]
pub struct NoteRange {
    /// What the keys begin with. It is short.
    pub(crate) prefix: String,
    /// Only the keys that come after this one.
    pub(crate) after: String,
    /// Only the notes that have this text in them, unless it is empty.
    pub(crate) containing: &'static str,
    pub(crate) limit: u32,
}
