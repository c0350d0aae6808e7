//! A member that leaves a system of its own accord, and tells the others through the facilitator.

use std::sync::{Arc, Weak};

use futures_util::future::try_join_all;

use super::invitation::{LANGUAGE, LEAVE};
use crate::agent::handle::Agent;
use crate::agent::shared::Shared;
use crate::collections::SharedSort;
use crate::engine::SystemEntry;
use crate::kqml::{Error, Expr, Message, Refusal, Request};
use crate::presence::Leaving;
use crate::text::excerpt;
use crate::wire::kqml::text;

impl Agent {
    /// Leaves each `many` role that the agent has in a system, and tells the agents of the other
    /// roles through the facilitator. It can still finish the enactments that name it.
    ///
    /// It returns once they all have that in their stores. Repeating a call is safe, and is the way
    /// to finish one that failed or was cancelled.
    ///
    /// # Errors
    /// If the agent has no facilitator or is no member there, or if one of the others is absent.
    pub async fn leave(&self, system: &str) -> Result<(), Error> {
        self.facilitator()?;
        let entry = self.dismiss(system, self.name()).await?;
        let sole = entry
            .sole_agents()
            .map(|(role, _)| entry.agent(role).to_owned());
        let mut others: Vec<_> = sole.collect();
        // Where every role has many agents, each keeps its own list.
        if others.is_empty() {
            let (engine, roles) = (self.0.engine.lock(), entry.protocol.many.iter());
            others.extend(roles.flat_map(|&role| engine.members(entry.id, role)));
        }
        others.retain(|it| it != self.name());
        others.shared_sort();
        others.dedup();
        let message = Message::new(LEAVE)
            .with("language", Expr::word(LANGUAGE))
            .with("system", Expr::string(system));
        let told = (others.iter()).map(|it| self.ask_through_facilitator(it, message.clone()));
        try_join_all(told).await.map(drop)
    }

    /// Has a member leave all its roles in a system, durably.
    async fn dismiss(&self, system: &str, member: &str) -> Result<Arc<SystemEntry>, Refusal> {
        let (entry, mut is_member) = (self.system(system).map_err(Refusal::error)?, false);
        for &role in &entry.protocol.many {
            let mut engine = self.0.engine.update();
            is_member |= engine.remove_member(entry.id, role, member, Leaving::Finish);
        }
        if !is_member {
            let text = format!("`{}` is no member of `{system}`", excerpt(&member));
            return Err(Refusal::error(text));
        }
        self.0.directory_saved().await.map_err(Refusal::sorry)?;
        Ok(entry)
    }
}

pub(super) async fn answer(agent: Weak<Shared>, request: Request) -> Result<(), Refusal> {
    let (agent, message) = (Agent::upgrade(&agent)?, request.message());
    if *request.origin() != agent.facilitator()? {
        let why = format!("`{LEAVE}` must come through the facilitator, which checks who sends it");
        return Err(Refusal::error(why));
    }
    let missing = |name| Refusal::error(format!("`{LEAVE}` needs `:{name}`"));
    let needed = |name| text(message, name).ok_or_else(|| missing(name));
    (agent.dismiss(&needed("system")?, &needed("sender")?)).await?;
    Ok(request.reply(Expr::word("ok")).await?)
}
