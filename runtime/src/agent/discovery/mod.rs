//! Joins an agent to KQML at large: its router, its facilitator, and the systems formed there.

mod forming;
mod history;
mod invitation;
mod leaving;
mod versions;

use std::sync::{Arc, Weak};

pub use self::invitation::Invitation;

use self::forming::{Host, Policy};
use self::history::History;
use self::invitation::LANGUAGE;
use super::driver::Listener;
use super::handle::Agent;
use super::shared::Shared;
use crate::config::Config;
use crate::engine::{Directory, PlayedRole};
use crate::error::SetupError;
use crate::kqml::{FACILITATOR, Router, RouterBuilder, Topic, reach};
use crate::schema::Protocol;
use crate::transport::{Endpoint, Route};

/// What a builder has been told about the agent's router.
pub(super) struct Services {
    pub(super) router: RouterBuilder,
    pub(super) advertised: Vec<(Arc<Protocol>, usize)>,
    pub(super) policy: Option<Policy>,
    pub(super) exposes_history: bool,
}

impl Services {
    pub(super) fn new(name: &str) -> Self {
        Self {
            router: Router::builder(name),
            advertised: Vec::new(),
            policy: None,
            exposes_history: false,
        }
    }

    pub(super) fn check(&self, config: &Config, roles: &[PlayedRole]) -> Result<(), SetupError> {
        if config.facilitator.is_none() && (self.policy.is_some() || !self.advertised.is_empty()) {
            let mistake = SetupError::new("advertisements and invitations need a facilitator");
            return Err(mistake.with_help("name one with `Config::facilitator`"));
        }
        for &(ref protocol, role) in &self.advertised {
            if !(roles.iter()).any(|it| it.is_of(protocol) && it.position == role) {
                let mistake = SetupError::new(format!(
                    "`{}` advertises the `{}` of `{}`, but has no handlers for that role",
                    config.name, protocol.roles[role], protocol.name
                ));
                return Err(mistake.with_help("give it some with `Builder::role`"));
            }
        }
        Ok(())
    }

    /// Starts the router of an agent whose driver will read the endpoint for it.
    pub(super) fn attach(
        self,
        config: &Config,
        directory: &Directory,
        agent: &Weak<Shared>,
        endpoint: Arc<Endpoint>,
        listeners: &mut Vec<Listener>,
    ) -> Router {
        let mut router = self.router;
        // Discovered peers are left to the facilitator, which vouches for the sender.
        for (_, peer) in directory.peers().skip(1) {
            if directory.facilitator().is_none() || config.agents.contains_key(&*peer.name) {
                router = router.peer(&peer.name, peer.route.address.clone());
            }
        }
        if let Some(facilitator) = directory.facilitator() {
            let host = Arc::new(Host::new(agent.clone(), self.policy));
            let topic = Topic::performative(invitation::INVITE).language(LANGUAGE);
            router = router
                .facilitator(facilitator.clone())
                .on(topic, move |request| host.clone().answer(request));
            if (directory.roles()).any(|(_, role)| !role.protocol.many.is_empty()) {
                let (topic, agent) = (Topic::performative(invitation::LEAVE), agent.clone());
                let answer = move |request| leaving::answer(agent.clone(), request);
                router = router.on(topic.language(LANGUAGE), answer);
            }
        }
        for (protocol, role) in self.advertised {
            router = router.advertising(invitation::template(&protocol, role));
        }
        if self.exposes_history {
            let history = History::new(agent.clone());
            router = router
                .serve(Topic::any().language(LANGUAGE), history.clone())
                .serve(Topic::any(), history.clone());
            listeners.push(Box::new(move |directory, event| {
                history.announce(directory, event);
            }));
        }
        // An address that nobody chose changes at each start, so peers are not told of it.
        let is_shared = |facilitator| reach::is_shared(&endpoint.address(), facilitator);
        let tells_address = config.agents.contains_key(&config.name)
            && directory.facilitator().is_some_and(is_shared);
        router.attach(endpoint, tells_address)
    }
}

/// The way to the configured facilitator, if there is one.
pub(super) fn facilitator(
    config: &Config,
    endpoint: &Endpoint,
) -> Result<Option<Route>, SetupError> {
    let Some(facilitator) = &config.facilitator else {
        return Ok(None);
    };
    let (address, place) = (facilitator.parse_address()?, &facilitator.address);
    if matches!(address.scheme(), "udp" | "http") {
        let mistake = place.mistake(format!("a facilitator cannot be at {address}"));
        return Err(mistake.with_help("names belong to connections, so use a `tcp://` address"));
    }
    let address = endpoint.address_of_relay(FACILITATOR, address);
    let route = endpoint.route(&address);
    route.map(Some).map_err(|error| place.mistake(error))
}

/// Agents that run, but that their caller does not have yet. They stop if this is dropped, since
/// nothing else could stop them.
pub(super) struct Starting(pub(super) Vec<Agent>);

impl Starting {
    /// Waits until each one's facilitator, if it has one, has accepted it. Otherwise all are shut down.
    pub(super) async fn registered(mut self) -> Result<(), SetupError> {
        for agent in &self.0 {
            if let Err(error) = agent.router().registered().await {
                futures_util::future::join_all(self.0.iter().map(Agent::shutdown)).await;
                return Err(SetupError::new(format!(
                    "`{}` cannot register with its facilitator: {error}",
                    agent.name()
                )));
            }
        }
        self.0.clear();
        Ok(())
    }
}

impl Drop for Starting {
    fn drop(&mut self) {
        self.0.iter().for_each(|it| it.0.engine.begin_stopping());
    }
}
