//! Finds the players of a role, and forms systems with them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use futures_util::future::{BoxFuture, try_join_all};

use super::invitation::{self, Invitation};
use super::versions;
use crate::agent::handle::Agent;
use crate::agent::shared::Shared;
use crate::config::{self, Peer};
use crate::kqml::{Error, Expr, Message, Refusal, Request, reach};
use crate::presence::Presence;
use crate::schema::Protocol;
use crate::sync::lock;
use crate::transport::Address;
use crate::typed::{Role, Tables};

/// How many tentative acceptances are remembered. For an older one, the policy is asked again.
const MAX_AGREED: usize = 1024;
/// Marks an invitation that only asks whether the agent would join.
const TENTATIVE: &str = "tentative";

pub(in crate::agent) type Policy =
    Box<dyn Fn(Invitation) -> BoxFuture<'static, bool> + Send + Sync>;

impl Agent {
    /// Asks the facilitator for the names of the other agents that advertise a role, in the order
    /// in which they did so. There may be none.
    ///
    /// # Errors
    /// If the agent has no facilitator, or that does not answer.
    pub async fn discover<R: Role>(&self, _role: R) -> Result<Vec<String>, Error> {
        self.advertisers(R::Protocol::TABLES, R::INDEX).await
    }

    pub(crate) async fn advertisers(
        &self,
        protocol: &Protocol,
        role: usize,
    ) -> Result<Vec<String>, Error> {
        let wanted = invitation::template(protocol, role);
        let answer = match self.ask_facilitator(wrap("recommend-all", wanted)).await {
            Err(Error::Refused(Refusal::Sorry(_))) => return Ok(Vec::new()),
            answer => answer?,
        };
        let names = answer.content().and_then(Expr::as_list);
        let names = names.ok_or_else(|| Refusal::error("the facilitator gave no list of names"))?;
        let names = names.iter().filter_map(Expr::as_text).map(String::from);
        Ok(names.filter(|name| name != self.name()).collect())
    }

    /// Invites the other members of a system through the facilitator, and joins it once they all
    /// have. Its name must be new to each of them, unless it is this very system: repeating a call
    /// is safe, and is the way to finish one that timed out or was cancelled.
    ///
    /// For a system that exists, this adds the members that it lists for `many` roles. An agent asks
    /// to join one by listing itself.
    ///
    /// # Errors
    /// [`Refusal::Sorry`] if a member declines. [`Refusal::Error`] if a member is absent, its
    /// version of the protocol differs, the name is taken, or the system has a mistake.
    pub async fn invite(&self, name: &str, system: &config::System) -> Result<(), Error> {
        let invitation = Invitation::new(self.name(), name, system)?;
        self.facilitator()?;
        let (protocol, _) = self.vet(&invitation)?;
        let guests = invitation.others(self.name());
        let ask_all = |is_tentative: bool| {
            try_join_all(guests.iter().map(|guest| {
                // A member is not told who the others are.
                let mut message = if invitation.has_sole_agent(&protocol, guest) {
                    invitation.to_message(&protocol)
                } else {
                    invitation.between(&protocol, guest).to_message(&protocol)
                };
                if is_tentative {
                    message = message.with(TENTATIVE, Expr::word("true"));
                }
                self.ask_through_facilitator(guest, message)
            }))
        };
        // So that one who declines leaves nobody in a system that will never be enacted.
        if guests.len() > 1 {
            ask_all(true).await?;
        }
        ask_all(false).await?;
        self.join(&invitation).await
    }

    pub(super) async fn ask_through_facilitator(
        &self,
        agent: &str,
        message: Message,
    ) -> Result<Message, Error> {
        let routed = wrap("route", message).with("to", Expr::word(agent));
        self.ask_facilitator(routed).await
    }

    async fn ask_facilitator(&self, message: Message) -> Result<Message, Error> {
        self.facilitator()?;
        self.router().ask(message).await
    }

    pub(super) fn facilitator(&self) -> Result<Address, Error> {
        let facilitator = self.0.engine.directory().facilitator().cloned();
        facilitator.ok_or_else(|| Error::NoRoute("a facilitator".to_owned()))
    }

    /// Checks that the agent could join, without changing it. Tells whether it has already.
    fn vet(&self, invitation: &Invitation) -> Result<(Arc<Protocol>, bool), Refusal> {
        let (me, name) = (self.name(), invitation.system());
        let outsider = [me, invitation.inviter()]
            .into_iter()
            .find(|agent| !invitation.has_member(agent));
        if let Some(outsider) = outsider {
            return Err(Refusal::error(format!(
                "`{outsider}` has no role in `{name}`"
            )));
        }
        let (engine, system) = (self.0.engine.lock(), invitation.to_system());
        let checked = engine.directory().check_system(name, &system);
        let (protocol, _) = checked.map_err(Refusal::error)?;
        let Ok(known) = engine.directory().system(name) else {
            return Ok((protocol, false));
        };
        let is_open = known.presence == Presence::Present;
        if !is_open && invitation.inviter() != me && !known.has_sole_agent(invitation.inviter()) {
            return Err(Refusal::error(format!(
                "the system `{name}` has been removed"
            )));
        }
        let is_present =
            |(role, agent)| engine.presence(known.id, role, agent) == Some(Presence::Present);
        let has_joined = is_open && system.members(&protocol).all(is_present);
        Ok((protocol, has_joined))
    }

    /// Returns once the system is in the store.
    async fn join(&self, invitation: &Invitation) -> Result<(), Error> {
        let (engine, name) = (&self.0.engine, invitation.system());
        let is_stranger = |name: &&str| engine.directory().peer(name).is_none();
        let mut strangers = invitation.others(self.name());
        strangers.retain(is_stranger);
        let addresses = try_join_all(strangers.iter().map(|name| self.direct_way(name))).await?;
        if engine.lock().is_stopping() {
            return Err(Refusal::sorry(crate::Stopped).into());
        }
        for (name, address) in strangers.into_iter().zip(addresses) {
            if let Some(address) = address.filter(|_| is_stranger(&name)) {
                (self.0.set_peer(name, &Peer::new(address))).map_err(Refusal::error)?;
            }
        }
        {
            let mut engine = engine.update();
            let system = engine.add_system(name, &invitation.to_system());
            // If it had joined already, it may have spoken before the others had.
            engine.retry_unknown(system.map_err(Refusal::error)?);
        }
        Ok(self.0.directory_saved().await.map_err(Refusal::sorry)?)
    }

    /// Where an agent has told the facilitator that it listens, if that can be reached from here.
    async fn direct_way(&self, name: &str) -> Result<Option<Address>, Error> {
        let address = match self.router().locate(name).await {
            Err(Error::Refused(_)) => return Ok(None),
            address => address?,
        };
        let is_near = reach::is_shared(&address, &self.facilitator()?);
        let meant = self.0.endpoint.address_of(name, address.clone());
        Ok((is_near && self.0.endpoint.route(&meant).is_ok()).then_some(address))
    }
}

fn wrap(performative: &str, content: Message) -> Message {
    let wrapper = Message::new(performative).with("language", Expr::word("KQML"));
    wrapper.with("content", content)
}

/// Answers the invitations that come to one agent.
pub(super) struct Host {
    agent: Weak<Shared>,
    policy: Option<Policy>,
    /// Those that were accepted while tentative, oldest first.
    agreed: Mutex<VecDeque<Invitation>>,
}

impl Host {
    pub(super) fn new(agent: Weak<Shared>, policy: Option<Policy>) -> Self {
        Self {
            agent,
            policy,
            agreed: Mutex::default(),
        }
    }

    pub(super) async fn answer(self: Arc<Self>, request: Request) -> Result<(), Refusal> {
        let (agent, message) = (Agent::upgrade(&self.agent)?, request.message());
        if *request.origin() != agent.facilitator()? {
            return Err(Refusal::error(
                "an invitation must come through the facilitator, which checks who sends it",
            ));
        }
        let (mut invitation, version) = Invitation::read(message)?;
        let ours = (agent.0.engine.directory().roles())
            .map(|(_, role)| role.protocol.clone())
            .find(|it| it.name == invitation.protocol());
        if let Some(theirs) = &version
            && let Some(ours) = ours
        {
            versions::compare(&ours, agent.name(), invitation.inviter(), theirs)
                .map_err(Refusal::error)?;
            invitation.narrow(&ours, theirs);
        }
        let (protocol, has_joined) = agent.vet(&invitation)?;
        if !invitation.has_sole_agent(&protocol, invitation.inviter())
            && invitation.between(&protocol, agent.name()) != invitation
        {
            return Err(Refusal::error("a member may propose only itself"));
        }
        if !has_joined && !self.accepts(&invitation).await {
            return Err(Refusal::sorry(format!(
                "`{}` declines to join `{}`",
                agent.name(),
                invitation.system()
            )));
        }
        if message.get(TENTATIVE).is_some_and(|it| it.is("true")) {
            let mut agreed = lock(&self.agreed);
            if agreed.len() == MAX_AGREED {
                agreed.pop_front();
            }
            agreed.push_back(invitation);
        } else {
            agent.join(&invitation).await?;
        }
        Ok(request.reply(Expr::word("ok")).await?)
    }

    async fn accepts(&self, invitation: &Invitation) -> bool {
        let has_agreed = {
            let mut agreed = lock(&self.agreed);
            let place = agreed.iter().position(|it| it == invitation);
            place.and_then(|place| agreed.remove(place)).is_some()
        };
        match &self.policy {
            Some(policy) if !has_agreed => policy(invitation.clone()).await,
            _ => has_agreed,
        }
    }
}
