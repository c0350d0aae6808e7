//! A consumer's place in the log. Among replicas, one holds it at a time.

use std::sync::Arc;

use super::feed::{Cursor, Feed};
use crate::Result;
use crate::store::notes::Note;
use crate::store::{Session, Store};

/// The right to move a consumer's cursor. It is dropped after any error.
pub(crate) struct HeldCursor {
    name: String,
    store: Arc<dyn Store>,
    /// If replicas share the store. Once it has lost its lock, it can commit nothing.
    session: Option<Box<dyn Session>>,
}

impl Feed {
    /// Gives each new consumer a cursor at the start, so that retention waits for it from now on.
    /// Returns the names of the store's other consumers.
    pub(crate) async fn enrol(&self, names: &[&str]) -> Result<Vec<String>> {
        let mut stored = Cursor::all(&*self.store).await?;
        let new = names.iter().filter(|it| stored.remove(**it).is_none());
        let writes: Arc<[_]> = new.map(|it| Cursor { after: 0 }.put(it)).collect();
        if !writes.is_empty() {
            self.store.commit(writes).await?;
        }
        Ok(stored.into_keys().collect())
    }

    /// Returns whether there was one.
    pub(crate) async fn remove_cursor(&self, name: &str) -> Result<bool> {
        let is_there = Cursor::get(&*self.store, name).await?.is_some();
        if is_there {
            self.store.commit([Cursor::delete(name)].into()).await?;
        }
        Ok(is_there)
    }

    /// Waits until no other replica holds the cursor, and returns it with its position.
    pub(crate) async fn hold_cursor(&self, name: &str) -> Result<(HeldCursor, u64)> {
        let mut session = self.store.join().await?;
        while let Some(session) = &mut session
            && !session.claim([Cursor::PREFIX, name].concat()).await?
        {
            tokio::time::sleep(super::stored::PAUSE).await;
        }
        let after = (Cursor::get(&*self.store, name).await?).map_or(0, |it| it.after);
        let cursor = HeldCursor {
            name: name.to_owned(),
            store: self.store.clone(),
            session,
        };
        Ok((cursor, after))
    }
}

impl HeldCursor {
    pub(crate) async fn move_to(&mut self, after: u64) -> Result<()> {
        let writes = [Cursor { after }.put(&self.name)].into();
        match &mut self.session {
            Some(session) => session.commit(writes).await,
            None => self.store.commit(writes).await,
        }
    }
}
