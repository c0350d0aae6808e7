//! Puts an agent together, and starts it.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::consumer::{self, Committed, Consumer};
use super::decision::{Decision, Installed, Starter, Trigger};
use super::discovery::{self, Invitation, Services, Starting};
use super::driver::{Audience, Driver, Program};
use super::handle::Agent;
use super::handlers::{Handlers, Typed};
use super::methods::Plays;
use super::observation::Observation;
use super::shared::Shared;
use super::sql;
use crate::config::{Config, Peer};
use crate::engine::{Cause, PlayedRole, Setup, TriggerRule};
use crate::error::SetupError;
use crate::kqml::{KnowledgeBase, Refusal, Request, Topic};
use crate::persist;
use crate::schema::Protocol;
use crate::store::{GuardedStore, Store};
use crate::transport::{Endpoint, Transport};
use crate::typed::{Role, Tables};

const DEFAULT_ADDRESS: &str = if cfg!(feature = "udp") {
    "udp://127.0.0.1:0"
} else {
    "local://"
};

/// An agent that has not started yet. [`Agent::builder`] makes one.
///
#[doc = crate::example::begin!()]
/// let agent = Agent::builder(Config::new("eve"))
///     .role(role::Echo, ())
///     .store(store::MemoryStore::default())
///     .observe(|message| println!("{message}"))
///     .start()
///     .await?;
#[doc = crate::example::end!()]
#[must_use = "an agent does nothing until it is started"]
pub struct Builder {
    pub(crate) config: Config,
    roles: Vec<PlayedRole>,
    triggers: Vec<TriggerRule>,
    /// The causes of the triggers that have no name, by which they are numbered.
    unnamed: Vec<String>,
    program: Program,
    starters: Vec<Starter>,
    consumers: Vec<Consumer>,
    statements: Vec<&'static str>,
    pub(crate) audience: Audience,
    /// Whether it passes trace context on even if it has no spans of its own.
    pub(crate) relays_traces: bool,
    transport: Option<Arc<dyn Transport>>,
    store: Option<Arc<dyn Store>>,
    services: Services,
}

impl Agent {
    /// Begins to put an agent together.
    pub fn builder(config: Config) -> Builder {
        Builder {
            services: Services::new(&config.name),
            config,
            roles: Vec::new(),
            triggers: Vec::new(),
            unnamed: Vec::new(),
            program: Program::default(),
            starters: Vec::new(),
            consumers: Vec::new(),
            statements: Vec::new(),
            audience: Audience::default(),
            relays_traces: false,
            transport: None,
            store: None,
        }
    }
}

impl Builder {
    /// Lets the agent play a role, with an implementation of that role's trait, in every system
    /// that assigns it the role. `()` implements each role's trait by doing nothing.
    pub fn role<R: Plays<T>, T: Send + Sync + 'static>(mut self, _role: R, handlers: T) -> Self {
        let handlers = Typed::new::<R>(handlers);
        let role = PlayedRole::new(Arc::clone(R::Protocol::TABLES), R::INDEX, |step, it| {
            handlers.has(step, it)
        });
        self.roles.push(role);
        self.program.handlers.push(Some(Box::new(handlers)));
        self
    }

    pub(crate) fn untyped_role(mut self, protocol: Arc<Protocol>, role: usize) -> Self {
        self.roles
            .push(PlayedRole::new(protocol, role, |_, _| false));
        self.program.handlers.push(None);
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
        let decide = Arc::new(move |decision, event| Box::pin(decide(decision, event)) as _);
        match trigger.install(decide, &mut self.unnamed) {
            Installed::Starter(starter) => self.starters.push(starter),
            Installed::Rule(rule, decide) => {
                self.triggers.push(rule);
                self.program.decision_makers.push(decide);
            }
        }
        self
    }

    /// Calls `observer` for each message that the agent sends or accepts, in order, once it is
    /// committed. The agent waits for it, so it should be quick. A crash may keep a message from
    /// it, which a [consumer](Self::consume) is safe from.
    pub fn observe(mut self, observer: impl FnMut(&Observation) + Send + 'static) -> Self {
        self.audience.observers.push(Box::new(observer));
        self
    }

    /// Gives `consume` each message in the store, in order and at least once, from where the
    /// consumer of this name left off. A call that fails is repeated until it succeeds, unless
    /// its error is [permanent](crate::Error::permanent). Retention waits for every consumer.
    ///
    #[doc = crate::example::begin!()]
    /// let eve = Agent::builder(Config::new("eve"))
    ///     .store(store::MemoryStore::default())
    ///     .consume("mail", async |message| {
    ///         if let Some(pong) = message.read::<msg::Pong>()? {
    ///             println!("Dear customer, {}", pong.answer);
    ///         }
    ///         Ok(())
    ///     });
    #[doc = crate::example::end!()]
    pub fn consume<F>(
        mut self,
        name: impl Into<String>,
        consume: impl Fn(Committed) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = crate::Result<()>> + Send + 'static,
    {
        let consume = Box::new(move |message| Box::pin(consume(message)) as _);
        self.consumers.push(Consumer::new(name.into(), consume));
        self
    }

    /// Runs an SQL statement in the store each time that the agent starts, before any handler. It
    /// is for the tables that your [`Sql`](crate::Sql) needs, as `CREATE TABLE IF NOT EXISTS`.
    ///
    /// The statements run in their order, in one transaction. Replicas take turns.
    pub fn sql_at_start(mut self, statement: &'static str) -> Self {
        self.statements.push(statement);
        self
    }

    /// Listens on this transport, instead of a built-in one at the configured address.
    pub fn transport(mut self, transport: impl Transport) -> Self {
        self.transport = Some(Arc::new(transport));
        self
    }

    /// Keeps the history and the unfinished work in this store, whatever the configuration says.
    pub fn store(mut self, store: impl Store) -> Self {
        self.store = Some(Arc::new(GuardedStore(store)));
        self
    }

    /// Declares a handler for KQML other than the protocols' messages, as
    /// [`RouterBuilder::on`](crate::kqml::RouterBuilder::on) does.
    pub fn on<F>(
        mut self,
        topic: impl Into<Topic>,
        handler: impl Fn(Request) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), Refusal>> + Send + 'static,
    {
        self.services.router = self.services.router.on(topic, handler);
        self
    }

    /// Answers a topic from a knowledge base, as
    /// [`RouterBuilder::serve`](crate::kqml::RouterBuilder::serve) does.
    pub fn serve(mut self, topic: impl Into<Topic>, base: impl KnowledgeBase) -> Self {
        self.services.router = self.services.router.serve(topic, base);
        self
    }

    /// Lets the members of each system query and monitor all that this agent has sent and
    /// received in it, with patterns such as `(Quote :item "fig" :price ?p)`.
    pub fn expose_history(mut self) -> Self {
        self.services.exposes_history = true;
        self
    }

    /// Tells the facilitator that the agent can play this role, so that [`Agent::discover`]
    /// finds it. It still joins only the systems that [`accept`](Self::accept) lets it.
    pub fn advertise<R: Role>(self, _role: R) -> Self {
        self.advertise_role(Arc::clone(R::Protocol::TABLES), R::INDEX)
    }

    pub(crate) fn advertise_role(mut self, protocol: Arc<Protocol>, role: usize) -> Self {
        self.services.advertised.push((protocol, role));
        self
    }

    /// Decides which invitations the agent accepts. Without this, it declines them all.
    ///
    /// The policy sees only those that the agent could honour, and that it has not accepted yet.
    pub fn accept<F>(mut self, policy: impl Fn(Invitation) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = bool> + Send + 'static,
    {
        self.services.policy = Some(Box::new(move |invitation| Box::pin(policy(invitation))));
        self
    }

    /// Starts the agent on the current Tokio runtime. It runs until [`Agent::shutdown`].
    ///
    /// If this is cancelled while it waits for the facilitator, the agent is shut down.
    ///
    /// # Errors
    /// If the configuration has a mistake, the address or the store cannot be opened, or the
    /// facilitator refuses its name or stays out of reach for 30 seconds.
    pub async fn start(mut self) -> Result<Agent, SetupError> {
        let endpoint = Box::pin(self.bind()).await?;
        self.prepare(endpoint).await?.start().await
    }

    pub(crate) async fn bind(&mut self) -> Result<Endpoint, SetupError> {
        let security = &self.config.security;
        security
            .check_own_name(&self.config.name)
            .map_err(SetupError::new)?;
        if let Some(transport) = self.transport.take() {
            return Endpoint::over(transport, security).map_err(SetupError::new);
        }
        let default = if security.has_tls() {
            "tcp://:0"
        } else {
            DEFAULT_ADDRESS
        };
        let own = self
            .config
            .agents
            .get(&self.config.name)
            .cloned()
            .unwrap_or_else(|| Peer::new(default));
        Endpoint::bind(&own.parse_address()?, security)
            .await
            .map_err(|error| own.address.unusable(error))
    }

    /// Boxed, since it is large, and would be part of the future of whoever starts an agent.
    pub(crate) fn prepare(
        self,
        endpoint: Endpoint,
    ) -> BoxFuture<'static, Result<Prepared, SetupError>> {
        Box::pin(self.assemble(endpoint))
    }

    async fn assemble(mut self, endpoint: Endpoint) -> Result<Prepared, SetupError> {
        let (config, endpoint) = (&self.config, Arc::new(endpoint));
        check_distinct(&self.roles, &self.triggers)?;
        check_defaults(&self.roles)?;
        check_judged(&self.roles, &self.triggers)?;
        self.services.check(config, &self.roles)?;
        for warning in config.warnings() {
            tracing::warn!(agent = config.name, "{warning}");
        }
        let setup = Setup {
            name: config.name.clone(),
            route: persist::route(&endpoint, &config.name, &Peer::new(endpoint.address()))?,
            facilitator: discovery::facilitator(config, &endpoint)?,
            roles: self.roles,
            triggers: self.triggers,
            limits: config.limits,
            reports_forms: !self.audience.listeners.is_empty(),
            is_traced: self.relays_traces || super::otel::has_layer(),
            random: crate::fresh::random(),
        };
        let statements = self.statements.iter().map(|it| sql::statement(it, ()));
        let statements = (statements.collect::<Result<Vec<_>, _>>()).map_err(SetupError::new)?;
        let persistence = persist::open(setup, config, self.store, &endpoint, &statements).await?;
        if let Some(stored) = persistence.stored() {
            (persist::Watches::restore(stored).await).map_err(|it| config.store_failed(&it))?;
        }
        consumer::enrol(
            &config.name,
            persistence.stored().map(|it| &*it.feed),
            &self.consumers,
        )
        .await?;
        for consumer in self.consumers {
            (self.starters).push(Box::new(|agent| Box::pin(consumer.run(agent.0.clone()))));
        }
        self.services.router = self.services.router.replica_of(persistence.replica_of());
        let agent = Agent(Arc::new_cyclic(|agent| {
            let (directory, listeners) = (
                persistence.engine().directory(),
                &mut self.audience.listeners,
            );
            let router =
                (self.services).attach(config, &directory, agent, endpoint.clone(), listeners);
            Shared::new(&config.name, persistence.clone(), endpoint, router)
        }));
        Ok(Prepared {
            driver: Driver::new(agent, persistence, self.program, self.audience),
            starters: self.starters,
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
        self.driver.agent()
    }

    pub(super) fn launch(self) -> Agent {
        let agent = self.agent().clone();
        let services = self.starters.into_iter().map(|start| start(&agent));
        tokio::spawn(self.driver.run(services.collect()));
        agent
    }

    /// Launches it, and waits until its facilitator, if it has one, has accepted it.
    pub(crate) async fn start(self) -> Result<Agent, SetupError> {
        let agent = self.launch();
        Starting(vec![agent.clone()]).registered().await?;
        Ok(agent)
    }
}

/// The compiler has checked each default against its declared type, but not against a user's.
fn check_defaults(roles: &[PlayedRole]) -> Result<(), SetupError> {
    for parameter in roles.iter().flat_map(|it| &it.protocol.parameters) {
        if let (Some(default), None) = (&parameter.default, parameter.default_value()) {
            let name = &parameter.name;
            let text = format!(
                "the Rust type that is given for `{name}` cannot hold its default, {default}"
            );
            return Err(SetupError::new(text));
        }
    }
    Ok(())
}

fn check_judged(roles: &[PlayedRole], triggers: &[TriggerRule]) -> Result<(), SetupError> {
    for trigger in triggers {
        if let Cause::Reached(protocol, commitment, _) = &trigger.cause
            && !roles
                .iter()
                .any(|it| it.is_of(protocol) && it.judges(*commitment))
        {
            let name = &protocol.commitments[*commitment].name;
            return Err(SetupError::new(format!(
                "the trigger on `{name}` would never run: no role of the agent is a party to that commitment, or sees all of its events"
            )));
        }
    }
    Ok(())
}

fn check_distinct(roles: &[PlayedRole], triggers: &[TriggerRule]) -> Result<(), SetupError> {
    for (position, role) in roles.iter().enumerate() {
        let name = &role.protocol_name;
        for earlier in (roles[..position].iter()).filter(|it| it.protocol_name == *name) {
            if !earlier.is_of(&role.protocol) {
                let text = format!("the agent has roles of two protocols called `{name}`");
                return Err(SetupError::new(text).with_help(
                    "include each protocol once, and give different protocols different names",
                ));
            }
            if earlier.position == role.position {
                let text = format!(
                    "the role `{}` of `{name}` is given handlers twice",
                    role.name
                );
                return Err(
                    SetupError::new(text).with_help("call `Builder::role` once for each role")
                );
            }
        }
    }
    let mut names = std::collections::HashSet::new();
    match triggers.iter().find(|it| !names.insert(&it.name)) {
        Some(it) => Err(
            SetupError::new(format!("two triggers are called `{}`", it.name))
                .with_help("give one of them another name with `Trigger::named`"),
        ),
        None => Ok(()),
    }
}

impl std::fmt::Debug for Builder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Builder")
            .field("name", &self.config.name)
            .finish_non_exhaustive()
    }
}
