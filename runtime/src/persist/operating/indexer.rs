//! Keeps the index up to date, apart from the commits of messages and a little behind them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::sleep;

use super::index::{Changes, Gone, Head};
use super::reader::Reader;
use crate::Result;
use crate::collections::SharedSort;
use crate::engine::Touched;
use crate::persist::handle::EngineHandle;
use crate::persist::records;
use crate::store::notes::Note;
use crate::store::walk::Walk;
use crate::store::{Builtin, Row, Search, Session, Store, Write};
use crate::sync::lock;

const PAUSE: Duration = Duration::from_millis(500);
/// How long the enactments that are under way have to end, which spares reading them at all.
const GRACE: Duration = Duration::from_millis(50);
/// A long enactment is read whole whenever it has grown, so the pause grows by this for each row.
const PAUSE_A_ROW: Duration = Duration::from_micros(50);
/// How many enactments are read at once.
const BATCH: usize = 512;
/// How many blocks of each list go in one commit.
const BLOCKS: usize = 128;

pub(in crate::persist) struct Indexer {
    store: Arc<dyn Store>,
    /// If replicas share the store, the right to write the index. It is dropped after any error.
    session: Option<Box<dyn Session>>,
    /// Where the index stood after the last round, if that succeeded.
    head: Option<Head>,
    /// How many rows the longest enactment of this round has.
    longest: usize,
}

impl Indexer {
    pub(in crate::persist) fn new(store: Arc<dyn Store>) -> Self {
        Self {
            store,
            session: None,
            head: None,
            longest: 0,
        }
    }

    /// Never ends, unless the store keeps no index.
    pub(in crate::persist) async fn run(
        mut self,
        engine: Arc<EngineHandle>,
        recent: Arc<Mutex<Touched>>,
    ) {
        let store = self.store.clone();
        while let Some(builtin) = store.builtin() {
            let longest = u32::try_from(std::mem::take(&mut self.longest)).unwrap_or(u32::MAX);
            sleep(PAUSE + PAUSE_A_ROW * longest).await;
            let round = if store.is_shared_by_replicas() {
                self.catch_up_unless_another_does().await
            } else {
                self.follow(builtin, &engine, &recent).await
            };
            if let Err(error) = round {
                let agent = engine.directory().own_name().to_owned();
                tracing::warn!(agent, %error, "the store failed, so its index of open enactments falls behind");
                (self.session, self.head) = (None, None);
                sleep(10 * PAUSE).await;
            }
        }
    }

    async fn catch_up_unless_another_does(&mut self) -> Result<()> {
        if self.session.is_none() {
            self.session = self.store.join().await?;
        }
        if let Some(session) = &mut self.session
            && session.claim(Head::PREFIX.to_owned()).await?
        {
            self.catch_up().await?;
        }
        Ok(())
    }

    /// Reads all that lies after the head. What it has done stays if it is cut short.
    pub(in crate::persist) async fn catch_up(&mut self) -> Result<()> {
        self.catch_up_beside(None).await
    }

    /// It leaves alone the enactments that begin meanwhile, so `recent` may omit the brief ones.
    async fn catch_up_beside(&mut self, recent: Option<&Mutex<Touched>>) -> Result<()> {
        let store = &*self.store.clone();
        let Some(builtin) = store.builtin() else {
            return Ok(());
        };
        for (name, gone) in Gone::all(store).await? {
            let mut changes = Changes::default();
            changes.add_gone(&gone);
            self.write(builtin, changes, Gone::delete(&name)).await?;
        }
        let (mut head, last) = (Head::read(store).await?, builtin.last_position().await?);
        if let Some(recent) = recent {
            lock(recent).omit_brief();
        }
        if head.position < last {
            // Replicas commit out of order, so a lower position may yet appear.
            store.await_writers().await?;
            let (mut reader, mut walk) =
                (Reader::new(store).await?, Walk::since(store, head.position));
            while head.position < last {
                let page = walk.next().await?;
                head.position = page.as_ref().map_or(last, |_| walk.position().min(last));
                let (mut page, mut changes) = (page.unwrap_or_default(), Changes::default());
                page.retain(|rows| rows.first().is_some_and(|it| it.0 <= last));
                self.read(&mut reader, &page, &mut changes).await?;
                self.write(builtin, changes, head.put("")).await?;
            }
        }
        self.head = Some(head);
        Ok(())
    }

    /// Reads only what the agent has touched. Most enactments have begun and ended since the last
    /// round, and are not among those.
    async fn follow(
        &mut self,
        builtin: &dyn Builtin,
        engine: &EngineHandle,
        recent: &Mutex<Touched>,
    ) -> Result<()> {
        if self.head.is_some() && lock(recent).is_unused() {
            return Ok(());
        }
        // First, so that each row up to it has been noted.
        let position = builtin.last_position().await?;
        lock(recent).close();
        sleep(GRACE).await;
        let touched = lock(recent).take(self.head.is_some());
        engine.committed().await?;
        let Some((mut head, keys)) = self.head.zip(touched) else {
            return self.catch_up_beside(Some(recent)).await;
        };
        let (store, directory) = (&*self.store.clone(), engine.directory());
        let mut names: Vec<_> = (keys
            .iter()
            .map(|it| records::enactment_name(&directory, it)))
        .collect();
        // Neighbours in the store's own index are then read together.
        names.shared_sort();
        let (mut reader, mut changes) = (Reader::new(store).await?, Changes::default());
        for batch in names.chunks(BATCH) {
            let page = store.search(batch.iter().map(Search::enactment).collect());
            self.read(&mut reader, &page.await?, &mut changes).await?;
        }
        head.position = position;
        self.write(builtin, changes, head.put("")).await?;
        self.head = Some(head);
        Ok(())
    }

    async fn read(
        &mut self,
        reader: &mut Reader,
        enactments: &[Vec<Row>],
        changes: &mut Changes,
    ) -> Result<()> {
        self.longest = (enactments.iter().map(Vec::len)).fold(self.longest, usize::max);
        changes.add(&*self.store, reader, enactments).await
    }

    /// `done` goes in the last commit.
    async fn write(
        &mut self,
        builtin: &dyn Builtin,
        mut changes: Changes,
        done: Write,
    ) -> Result<()> {
        while let Some(some) = changes.take_some(BLOCKS) {
            self.commit(some.writes(builtin).await?).await?;
        }
        let mut writes = changes.writes(builtin).await?;
        writes.push(done);
        self.commit(writes).await
    }

    async fn commit(&mut self, writes: Vec<Write>) -> Result<()> {
        match &mut self.session {
            Some(session) => session.commit(writes.into()).await,
            None => self.store.commit(writes.into()).await,
        }
    }
}
