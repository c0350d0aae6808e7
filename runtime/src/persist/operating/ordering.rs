//! Gives an order, and waits until it has been carried out.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::ending::Action;
use super::orders::{LOOKS, Order, PATIENCE};
use super::scrub;
use crate::persist::persistence::Persistence;
use crate::store::notes::Note;
use crate::store::{EnactmentName, Location, Purpose, Store};
use crate::{Error, Result, Stopped, Uuid};

/// How long a running agent has to rewrite its file.
const SCRUB_PATIENCE: Duration = Duration::from_mins(5);

/// How a store is reached.
#[derive(Clone)]
pub(super) enum Access {
    /// Through its agent, which this does not keep from closing it.
    Agent(Option<Weak<dyn Persistence>>),
    Visit(Arc<dyn Store>, Location),
}

impl Access {
    /// How many enactments one commit ends.
    pub(super) const BATCH: usize = 4096;

    pub(super) fn store(&self) -> Result<Arc<dyn Store>> {
        match self {
            Self::Visit(store, _) => Ok(store.clone()),
            Self::Agent(agent) => {
                let agent = agent.as_ref().and_then(Weak::upgrade).ok_or(Stopped)?;
                let store = agent.stored().map(|it| it.store.clone());
                let advice = "the agent has no store; a `MemoryStore` will do for its history";
                store.ok_or_else(|| Error::new(advice))
            }
        }
    }

    /// Has the agent look for requests now, if it is in this process.
    pub(super) fn prompt(&self) -> Result<()> {
        if let Self::Agent(agent) = self {
            let agent = agent.as_ref().and_then(Weak::upgrade).ok_or(Stopped)?;
            agent.stored().inspect(|it| it.requested.notify_one());
        }
        Ok(())
    }

    pub(super) async fn order(&self, action: &Action, names: &[EnactmentName]) -> Result<()> {
        let store = &*self.store()?;
        // To discard work that is about no enactment, one order goes with no names.
        let batches = names
            .chunks(Self::BATCH)
            .chain(names.is_empty().then_some(names));
        let orders = batches.map(|it| Order::new(action.clone(), it));
        if store.is_shared_by_replicas()
            && let Some(mut session) = store.join().await?
        {
            for order in orders {
                order.carry_out_shared(store, &mut *session).await?;
            }
            return Ok(());
        }
        let mut names = Vec::new();
        let notes = orders.map(|order| {
            let name = Uuid::now_v7().to_string();
            names.push(name.clone());
            order.put(&name)
        });
        // All at once, so that the file is rewritten once.
        store.commit(notes.collect()).await?;
        self.prompt()?;
        self.await_orders(store, names).await
    }

    async fn await_orders(&self, store: &dyn Store, names: Vec<String>) -> Result<()> {
        for (place, name) in names.iter().enumerate() {
            let is_pending = || async {
                Ok(!store
                    .notes([Order::PREFIX, name].concat())
                    .await?
                    .is_empty())
            };
            if !self.await_agent(PATIENCE, is_pending).await? {
                let withdrawn = names[place..].iter().map(|it| Order::delete(it));
                store.commit(withdrawn.collect()).await?;
                return Err(Error::new(format!(
                    "the agent that has the store has not acted within {} s, so the order is withdrawn. \
                     Its log may say why; if it is of the first release of enact, stop it and try again",
                    PATIENCE.as_secs()
                )));
            }
        }
        Ok(())
    }

    /// Waits until a file has none of the bytes of what has been erased, now or earlier.
    pub(super) async fn await_scrub(&self) -> Result<()> {
        let store = &*self.store()?;
        if self
            .await_agent(SCRUB_PATIENCE, || scrub::is_pending(store))
            .await?
        {
            return Ok(());
        }
        Err(Error::new(
            "the enactments are erased, but the agent has not yet rewritten the file, which still has \
             their bytes. It goes on trying, and its log says what is in the way",
        ))
    }

    /// Returns whether it has ceased to be pending in time. If no agent has the file, or once none
    /// has, this does the agent's part.
    async fn await_agent<F>(&self, patience: Duration, is_pending: impl Fn() -> F) -> Result<bool>
    where
        F: Future<Output = Result<bool>>,
    {
        let (deadline, mut looks) = (Instant::now() + patience, 0);
        while is_pending().await? {
            if let Self::Visit(_, location) = self
                && let Ok(claimed) = location.open(Purpose::Own).await
            {
                for (name, order) in Order::all(&*claimed).await? {
                    order
                        .carry_out_alone(&*claimed, Order::delete(&name))
                        .await?;
                }
                // No agent is there to do so, and SQL would go on finding what has ended.
                if let Some(builtin) = claimed.builtin() {
                    builtin.settle().await?;
                }
                scrub::scrub_if_due(&*claimed, false).await?;
            } else if deadline <= Instant::now() {
                return Ok(false);
            } else {
                self.store()?;
                sleep(LOOKS.after(looks)).await;
                looks += 1;
            }
        }
        Ok(true)
    }
}
