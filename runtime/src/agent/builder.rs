//! Puts an agent together, and starts it.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;

use super::call::Typed;
use super::driver::{Driver, Listener, Observer, Task};
use super::state::{Part, Phase, State};
use super::{Agent, Observation, Shared};
use crate::config::{Config, Peer, SetupError};
use crate::decision::{Decision, Trigger};
use crate::schema::Protocol;
use crate::store::{MemoryStore, Store};
use crate::transport::{Endpoint, Transport};
use crate::typed::{Plays, Tables};

const DEFAULT_ADDRESS: &str = if cfg!(feature = "udp") {
    "udp://127.0.0.1:0"
} else {
    "local://"
};

pub(crate) type Starter = Box<dyn FnOnce(&Agent) -> Task + Send>;

/// An agent that has not started yet. [`Agent::builder`] makes one.
#[must_use = "an agent does nothing until it is started"]
pub struct Builder {
    pub(crate) config: Config,
    parts: Vec<Part>,
    transport: Option<Arc<dyn Transport>>,
    store: Option<Box<dyn Store>>,
    observers: Vec<Observer>,
    pub(crate) listeners: Vec<Listener>,
    pub(crate) starters: Vec<Starter>,
}

impl Builder {
    pub(super) fn new(config: Config) -> Self {
        Self {
            config,
            parts: Vec::new(),
            transport: None,
            store: None,
            observers: Vec::new(),
            listeners: Vec::new(),
            starters: Vec::new(),
        }
    }

    /// Lets the agent play a role, with an implementation of that role's trait, in every system
    /// that assigns it the role. `()` implements each role's trait by doing nothing.
    pub fn role<R: Plays<T>, T: Send + Sync + 'static>(mut self, _role: R, handlers: T) -> Self {
        let handlers = Arc::new(Typed::<R, T>(handlers, PhantomData));
        self.parts.push(Part {
            protocol: R::Protocol::TABLES,
            role: R::INDEX,
            handlers: Some(handlers),
        });
        self
    }

    pub(crate) fn untyped_role(mut self, protocol: &'static Protocol, role: usize) -> Self {
        self.parts.push(Part {
            protocol,
            role,
            handlers: None,
        });
        self
    }

    /// Runs a decision maker each time that the trigger fires, as [`Agent::decide`] would.
    /// If it fails, that is reported through `tracing`.
    pub fn decide_on<E, F>(
        mut self,
        trigger: Trigger<E>,
        decide: impl Fn(Decision, E) -> F + Send + Sync + 'static,
    ) -> Self
    where
        E: Clone + Send + Sync + 'static,
        F: Future<Output = crate::Result<()>> + Send + 'static,
    {
        trigger.install(
            &mut self,
            Arc::new(move |decision, event| Box::pin(decide(decision, event))),
        );
        self
    }

    /// Calls `observer` for each message that the agent sends or accepts, in order, once it is
    /// committed. The agent waits for it, so it should be quick.
    pub fn observe(mut self, observer: impl FnMut(&Observation) + Send + 'static) -> Self {
        self.observers.push(Box::new(observer));
        self
    }

    /// Listens on this transport, instead of a built-in one at the configured address.
    pub fn transport(mut self, transport: impl Transport) -> Self {
        self.transport = Some(Arc::new(transport));
        self
    }

    /// Keeps the history in this store, instead of a new one in memory.
    pub fn store(mut self, store: impl Store) -> Self {
        self.store = Some(Box::new(store));
        self
    }

    /// Starts the agent on the current Tokio runtime. It runs until [`Agent::shutdown`].
    ///
    /// # Errors
    /// If the configuration has a mistake, or the address or the store cannot be opened.
    pub async fn start(self) -> Result<Agent, SetupError> {
        let endpoint = self.bind().await?;
        Ok(self.prepare(endpoint).await?.launch())
    }

    pub(crate) async fn bind(&self) -> Result<Endpoint, SetupError> {
        if let Some(transport) = &self.transport {
            return Ok(Endpoint::over(transport.clone()));
        }
        let own = self
            .config
            .agents
            .get(&self.config.name)
            .cloned()
            .unwrap_or_else(|| Peer::new(DEFAULT_ADDRESS));
        Endpoint::bind(&own.parse_address()?)
            .await
            .map_err(|error| own.address.mistake(crate::Error::from(error)))
    }

    pub(crate) async fn prepare(self, endpoint: Endpoint) -> Result<Prepared, SetupError> {
        let Self {
            config,
            parts,
            store,
            observers,
            listeners,
            starters,
            ..
        } = self;
        check_distinct(&parts)?;
        let parts: Arc<[Part]> = parts.into();
        let mut state = State::new(parts.clone());
        state
            .directory
            .set_peer(&config.name, &Peer::new(endpoint.address()), &endpoint)?;
        for (name, peer) in config
            .agents
            .iter()
            .filter(|(name, _)| **name != config.name)
        {
            state.directory.set_peer(name, peer, &endpoint)?;
        }
        for (name, system) in &config.systems {
            let agents = || system.roles.iter().map(|(_, agent)| &agent.text);
            // A name that is nobody's may be a misspelling of this agent's, so it is reported.
            if agents().any(|agent| *agent == config.name || !config.agents.contains_key(agent)) {
                state.add_system(name, system)?;
            }
        }
        let store = store.unwrap_or_else(|| Box::new(MemoryStore::default()));
        state.restore(store.load().await.map_err(SetupError::from_cause)?)?;

        let agent = Agent(Arc::new(Shared {
            name: config.name.into(),
            parts,
            endpoint,
            state: Mutex::new(state),
            wake: Notify::new(),
            idle: Notify::new(),
            phase: watch::Sender::new(Phase::Running),
        }));
        Ok(Prepared {
            driver: Driver {
                agent,
                store,
                observers,
                listeners,
                tasks: JoinSet::new(),
            },
            starters,
        })
    }
}

/// An agent that nothing can stop from starting.
pub(crate) struct Prepared {
    driver: Driver,
    starters: Vec<Starter>,
}

impl Prepared {
    pub(crate) fn agent(&self) -> &Agent {
        &self.driver.agent
    }

    pub(crate) fn launch(mut self) -> Agent {
        let agent = self.driver.agent.clone();
        for starter in self.starters {
            self.driver.tasks.spawn(starter(&agent));
        }
        tokio::spawn(self.driver.run());
        agent
    }
}

fn check_distinct(parts: &[Part]) -> Result<(), SetupError> {
    for (position, part) in parts.iter().enumerate() {
        let name = part.protocol.name;
        for earlier in parts[..position]
            .iter()
            .filter(|earlier| earlier.protocol.name == name)
        {
            if !std::ptr::eq(earlier.protocol, part.protocol) {
                let mistake = SetupError::new(format!(
                    "the agent has roles of two protocols called `{name}`"
                ));
                return Err(mistake.with_help(
                    "include each protocol once, and give different protocols different names",
                ));
            }
            if earlier.role == part.role {
                return Err(SetupError::new(format!(
                    "the role `{}` of `{name}` is given handlers twice",
                    part.protocol.roles[part.role]
                )));
            }
        }
    }
    Ok(())
}
