use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::conversations::Conversations;
use super::exchanges::{Exchanges, fresh_label_ending};
use super::handles::{Owner, Request, Router};
use super::lanes::Lanes;
use super::link::Link;
use super::shared::{Phase, Shared};
use super::topic::Handlers;
use super::topic::Topic;
use crate::collections::SortedMap;
use crate::kqml::envelope::FACILITATOR;
use crate::kqml::{Error, Expr, Message, Refusal};
use crate::throttle::Throttle;
use crate::transport::{Address, Endpoint, Security, Transport};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// Describes a [`Router`] before it starts.
#[must_use]
pub struct RouterBuilder {
    name: Expr,
    replica_of: Option<String>,
    listener: Option<Listener>,
    facilitator: Option<Address>,
    /// By key, each with its name as it was spelled.
    peers: SortedMap<String, (String, Address)>,
    timeout: Duration,
    security: Security,
    handlers: Handlers<Request>,
    advertised: Vec<Message>,
}

enum Listener {
    At(Address),
    Over(Arc<dyn Transport>),
}

impl RouterBuilder {
    pub(super) fn new(name: &str) -> Self {
        Self {
            name: Expr::word(name),
            replica_of: None,
            listener: None,
            facilitator: None,
            peers: SortedMap::new(),
            timeout: DEFAULT_TIMEOUT,
            security: Security::default(),
            handlers: Handlers::default(),
            advertised: Vec::new(),
        }
    }

    /// Listens here, and tells the facilitator so. Without this, no port is opened.
    pub fn listen(mut self, address: Address) -> Self {
        self.listener = Some(Listener::At(address));
        self
    }

    /// Listens with a transport of yours, in place of [`listen`](Self::listen).
    pub fn transport(mut self, transport: impl Transport) -> Self {
        self.listener = Some(Listener::Over(Arc::new(transport)));
        self
    }

    /// Registers with this facilitator, and sends it whatever is not for a peer.
    pub fn facilitator(mut self, address: Address) -> Self {
        self.facilitator = Some(address);
        self
    }

    /// Sends straight to this address whatever is for this agent.
    pub fn peer(mut self, name: &str, address: Address) -> Self {
        let key = Expr::word(name).key();
        self.peers.insert(key, (name.to_owned(), address));
        self
    }

    /// Asks for TLS, or allows an address off loopback without it.
    pub fn security(mut self, security: Security) -> Self {
        self.security = security;
        self
    }

    /// How long to wait for an answer, or for the facilitator: 30 seconds unless set.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Declares a handler for a performative, which may be one of your own, or for a [`Topic`].
    ///
    /// A message goes to the most specific handler that fits, or the first of several such. Each
    /// sender's messages are handled one at a time and in order, so move long work, with its
    /// [`Request`], to a task. A [`Refusal`] or a panic is sent back as `sorry` or `error`.
    pub fn on<F>(
        mut self,
        topic: impl Into<Topic>,
        handler: impl Fn(Request) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), Refusal>> + Send + 'static,
    {
        self.handlers.add(topic.into(), handler);
        self
    }

    /// Starts the router, and waits until its facilitator, if it has one, has accepted its name.
    ///
    /// # Errors
    ///
    /// The address cannot be listened on, the name is taken, or the facilitator stays out of reach.
    pub async fn start(mut self) -> Result<Router, Error> {
        let name = self.name.to_text();
        let security = &mut self.security.clone().owned_by(&name);
        security.check_own_name(&name)?;
        for (name, address) in self.peers.values() {
            security.meet(name, Some(address.clone()));
        }
        let listens = self.listener.is_some();
        let endpoint = match self.listener.take() {
            Some(Listener::At(address)) => Endpoint::bind(&address, security).await?,
            Some(Listener::Over(transport)) => Endpoint::over(transport, security)?,
            None => Endpoint::bind(&Address::local(""), security).await?,
        };
        if let Some(facilitator) = self.facilitator.clone()
            && let Err(error) = endpoint.route(&endpoint.address_of_relay(FACILITATOR, facilitator))
        {
            endpoint.close().await;
            return Err(error.into());
        }
        let router = self.launch(Arc::new(endpoint), listens, true);
        if let Err(error) = router.registered().await {
            router.close().await;
            return Err(error);
        }
        Ok(router)
    }

    /// Advertises as part of the first registration.
    pub(crate) fn advertising(mut self, template: Message) -> Self {
        self.advertised.push(template);
        self
    }

    /// Shares the name, at the facilitator, with the routers that give the same id.
    pub(crate) fn replica_of(mut self, id: Option<&str>) -> Self {
        self.replica_of = id.map(str::to_owned);
        self
    }

    /// Starts a router on an endpoint that the caller reads and closes.
    ///
    /// The caller passes on what is not its own, with [`Router::deliver`] and [`Router::closed`],
    /// until [`Router::close`] has returned.
    pub(crate) fn attach(self, endpoint: Arc<Endpoint>, tells_address: bool) -> Router {
        self.launch(endpoint, tells_address, false)
    }

    fn launch(self, endpoint: Arc<Endpoint>, listens: bool, owns_endpoint: bool) -> Router {
        let facilitator = self
            .facilitator
            .map(|it| endpoint.address_of_relay(FACILITATOR, it));
        let peers = self
            .peers
            .into_iter()
            .map(|(key, (name, address))| (key, endpoint.address_of(&name, address)));
        let peers = Mutex::new(peers.collect());
        let shared = Arc::new(Shared {
            name: self.name,
            label_ending: (self.replica_of.as_ref())
                .map_or_else(String::new, |_| fresh_label_ending()),
            replica_of: self.replica_of,
            link: Link::new(listens.then(|| endpoint.address()), self.advertised),
            endpoint,
            facilitator,
            timeout: self.timeout,
            handlers: self.handlers,
            declared: Mutex::default(),
            peers,
            exchanges: Exchanges::new(),
            conversations: Conversations::new(),
            lanes: Lanes::new(),
            warnings: Throttle::default(),
            runtime: Handle::current(),
            tasks: Mutex::new(Some(JoinSet::new())),
            phase: watch::Sender::new(Phase::Running),
        });
        tokio::spawn(Router::borrowed(&shared).supervise(owns_endpoint));
        Router {
            timeout: shared.timeout,
            _owner: Some(Arc::new(Owner(Arc::clone(&shared)))),
            shared,
        }
    }
}

impl std::fmt::Debug for RouterBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RouterBuilder")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
