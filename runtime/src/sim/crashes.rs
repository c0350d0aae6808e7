//! Agents that crash, and start again from their stores.

use std::time::Duration;

use tokio::time::sleep;

use super::Network;
use super::disk::Disk;
use crate::sync::lock;
use crate::{Agent, Builder, Result, SetupError};

/// An agent stays down for up to this long.
const DOWNTIME: Duration = Duration::from_millis(500);

impl Network {
    /// Starts an agent with a store in memory, and after each crash starts the next that `build`
    /// makes, with the same store. [`agent`](Self::agent) finds the one that is running.
    ///
    /// With the feature `sqlite`, the store has tables for [your own SQL](crate::Sql) too.
    ///
    /// # Errors
    /// If the first does not start.
    pub async fn supervise(
        &self,
        build: impl Fn() -> Builder + Send + Sync + 'static,
    ) -> Result<(), SetupError> {
        let (network, first) = (self.clone(), build());
        let store = Disk::new(self.clone(), first.config.name.clone()).map_err(SetupError::new)?;
        let mut agent = network.revive(first, &store).await?;
        tokio::spawn(async move {
            loop {
                agent.stopped().await;
                if !lock(&network.0).down.contains(agent.name()) {
                    return;
                }
                let downtime = DOWNTIME.mul_f64(lock(&network.0).rng.f64());
                sleep(downtime).await;
                match network.revive(build(), &store).await {
                    Ok(next) => agent = next,
                    Err(error) => {
                        return lock(&network.0).say(format_args!(
                            "{} does not start again: {error}",
                            agent.name()
                        ));
                    }
                }
            }
        });
        Ok(())
    }

    /// The agent of this name, once one is running.
    pub async fn agent(&self, name: &str) -> Agent {
        let started = lock(&self.0).started.clone();
        loop {
            let next = started.notified();
            if let Some(agent) = self.running(name) {
                return agent;
            }
            next.await;
        }
    }

    /// Waits until every agent on the network is running and idle at once.
    pub async fn idle(&self) {
        loop {
            let all = lock(&self.0).agents.clone();
            let mut agents = Vec::new();
            for name in all
                .iter()
                .map(Agent::name)
                .collect::<std::collections::BTreeSet<_>>()
            {
                let is_coming = lock(&self.0).down.contains(name);
                agents.extend(if is_coming {
                    Some(self.agent(name).await)
                } else {
                    self.running(name)
                });
            }
            crate::Group(agents).idle().await;
            let state = lock(&self.0);
            if state.down.is_empty() && state.agents.len() == all.len() {
                return;
            }
        }
    }

    /// Ends a supervised agent as a power cut would: whatever it has not committed is lost.
    pub fn crash(&self, name: &str) {
        let Some(agent) = self.running(name) else {
            return;
        };
        let mut state = lock(&self.0);
        state.say(format_args!("{name} crashes"));
        state.down.insert(name.to_owned());
        agent.0.crash.notify_one();
    }

    pub(super) fn running(&self, name: &str) -> Option<Agent> {
        let state = lock(&self.0);
        let latest = state.agents.iter().rfind(|agent| agent.name() == name);
        latest.filter(|_| !state.down.contains(name)).cloned()
    }

    async fn revive(&self, builder: Builder, store: &Disk) -> Result<Agent, SetupError> {
        let name = builder.config.name.clone();
        let agent = self.attach(builder)?.store(store.clone()).start().await?;
        let mut state = lock(&self.0);
        if state.down.remove(&name) {
            state.say(format_args!("{name} starts again"));
        }
        state.agents.push(agent.clone());
        state.started.notify_waiters();
        Ok(agent)
    }
}
