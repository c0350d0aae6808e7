//! The systems and forms as the player has been told of them, step by step.

use std::sync::Arc;

use enact::__private::untyped::{self, Played, Player};
use enact::__private::{Instance, Protocol};
use enact::{Agent, Config};
use enact_gateway::internal::Operations;

use super::forms::Forms;
use crate::party::Protocols;

pub(super) struct Table {
    pub(super) operations: Operations,
    pub(super) player: Player,
    pub(super) forms: Forms,
    systems: Vec<(String, Arc<Protocol>)>,
    accepts_invitations: bool,
}

/// What one step did.
pub(super) struct Followed {
    pub(super) news: News,
    /// The numbers of the forms that it disabled.
    pub(super) disabled: Vec<usize>,
}

pub(super) enum News {
    Received(Instance),
    /// How many messages.
    Sent(usize),
    Refused {
        message: Instance,
        by: String,
        why: String,
    },
}

impl Table {
    pub(super) async fn start(protocols: &Protocols, config: Config) -> miette::Result<Self> {
        let (player, enabled) = Player::start(protocols.storeless_builder(config)?).await?;
        protocols.check(&player.agent, false)?;
        let mut forms = Forms::default();
        for form in enabled {
            forms.insert(form);
        }
        let mut table = Self {
            operations: protocols.operations(&player.agent),
            player,
            forms,
            systems: Vec::new(),
            accepts_invitations: protocols.accepts_invitations(),
        };
        table.take_up_systems();
        Ok(table)
    }

    pub(super) fn agent(&self) -> &Agent {
        &self.player.agent
    }

    pub(super) fn protocol(&self, instance: &Instance) -> &Arc<Protocol> {
        &self.systems[instance.system()].1
    }

    /// The name of an instance's system, where there is or may come to be more than one.
    pub(super) fn system(&self, instance: &Instance) -> Option<&str> {
        (self.systems.len() > 1 || self.accepts_invitations)
            .then(|| self.systems[instance.system()].0.as_str())
    }

    /// Returns the names of the systems that the agent has joined since the last call.
    pub(super) fn take_up_systems(&mut self) -> Vec<String> {
        let known = self.systems.len();
        let new = untyped::systems_from(self.agent(), known);
        (self.systems).extend(new.map(|it| (it.name().to_owned(), it.protocol().clone())));
        if self.systems.len() > known {
            self.review_openings();
        }
        let names = self.systems[known..].iter().map(|it| it.0.clone());
        names.collect()
    }

    /// Whether a step only tells of joining a system that has been taken up already.
    pub(super) fn is_old_news(&self, step: &Played) -> bool {
        let Played::Step(step) = step else {
            return false;
        };
        let change = step.change();
        let mut new_systems = untyped::systems_from(self.agent(), self.systems.len());
        change.instances.is_empty()
            && change.removed.is_empty()
            && change.added.iter().all(|it| it.values.is_empty())
            && new_systems.next().is_none()
    }

    /// The forms that begin enactments come and go with systems and members, and not by steps.
    pub(super) fn review_openings(&mut self) {
        let is_opening = |it: &Instance| it.values.is_empty() && it.system() < self.systems.len();
        let before = self.forms.all().filter(|it| is_opening(it));
        let before: Vec<_> = before.cloned().collect();
        let mut now = untyped::forms(self.agent());
        now.retain(is_opening);
        for form in before.iter().filter(|it| !now.contains(it)) {
            self.forms.remove(form);
        }
        for form in now.into_iter().filter(|it| !before.contains(it)) {
            self.forms.insert(form);
        }
    }

    /// Brings the forms up to date with a step, whose system must have been taken up.
    pub(super) fn follow(&mut self, step: Played) -> Followed {
        let (step, mut disabled) = match step {
            Played::Step(step) => (step, Vec::new()),
            Played::Refused { message, by, why } => {
                let (news, disabled) = (News::Refused { message, by, why }, Vec::new());
                return Followed { news, disabled };
            }
        };
        let change = step.change();
        disabled.extend((change.removed.iter()).filter_map(|it| self.forms.remove(it)));
        for form in change.added.iter().filter(|it| !it.values.is_empty()) {
            self.forms.insert(form.clone());
        }
        let news = match change.instances.first() {
            Some((_, instance)) if step.is_reception => News::Received(instance.clone()),
            _ => News::Sent(change.instances.len()),
        };
        Followed { news, disabled }
    }
}
