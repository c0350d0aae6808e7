//! An invitation to a system, and its form in KQML.

use crate::collections::SharedSort;
use crate::config;
use crate::kqml::{Expr, FACILITATOR, Message, Refusal};
use crate::schema::Protocol;
use crate::typed::{Role, Tables};
use crate::version::Description;
use crate::wire::kqml::text;

/// The `:language` of invitations and of the history.
pub(super) const LANGUAGE: &str = "bspl";
pub(super) const INVITE: &str = "invite";
pub(super) const LEAVE: &str = "leave";
/// The longest name of a system or an agent, in bytes.
const MAX_NAME: usize = 1024;

/// Another agent's proposal of a system, for the policy given to
/// [`Builder::accept`](crate::Builder::accept).
///
#[doc = crate::example::begin!()]
/// let ben = Agent::builder(Config::new("ben").facilitator("tcp://127.0.0.1:6200"))
///     .role(role::Echo, ())
///     .advertise(role::Echo)
///     .accept(async |invitation| invitation.agent(role::Caller) == Some("ann"));
#[doc = crate::example::end!()]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invitation {
    inviter: String,
    system: String,
    protocol: String,
    /// In order. A `many` role comes once for each member.
    roles: Vec<(String, String)>,
}

impl Invitation {
    /// The member who proposes it, under the name that it holds at the facilitator.
    #[must_use]
    pub fn inviter(&self) -> &str {
        &self.inviter
    }

    /// The name of the system.
    #[must_use]
    pub fn system(&self) -> &str {
        &self.system
    }

    /// The name of its protocol.
    #[must_use]
    pub fn protocol(&self) -> &str {
        &self.protocol
    }

    /// The agent who would play a role, if the role is of this protocol. Of several members of a
    /// `many` role this is the first by name, and [`roles`](Self::roles) has them all.
    #[must_use]
    pub fn agent<R: Role>(&self, _role: R) -> Option<&str> {
        let protocol = R::Protocol::TABLES;
        let (_, agent) = self.roles().find(|it| it.0 == protocol.roles[R::INDEX])?;
        (protocol.name == self.protocol).then_some(agent)
    }

    /// Each role, with the agent who would play it. A `many` role comes once for each member.
    pub fn roles(&self) -> impl Iterator<Item = (&str, &str)> {
        self.roles.iter().map(|(role, agent)| (&**role, &**agent))
    }

    pub(super) fn new(inviter: &str, name: &str, system: &config::System) -> Result<Self, Refusal> {
        let is_unfit = |name: &str| name.is_empty() || name.len() > MAX_NAME;
        if is_unfit(name) || system.agents().any(is_unfit) {
            return Err(Refusal::error(format!(
                "the name of a system or an agent must have from 1 to {MAX_NAME} bytes"
            )));
        }
        // Anyone can make a message come from this name, by having it brokered.
        let is_reserved = |agent: &str| agent.eq_ignore_ascii_case(FACILITATOR);
        if is_reserved(inviter) || system.agents().any(is_reserved) {
            return Err(Refusal::error(format!(
                "`{FACILITATOR}` can neither invite nor be a member"
            )));
        }
        let roles = system.roles.iter();
        let mut roles: Vec<_> = roles
            .map(|it| (it.0.text.clone(), it.1.text.clone()))
            .collect();
        roles.shared_sort();
        Ok(Self {
            inviter: inviter.to_owned(),
            system: name.to_owned(),
            protocol: system.protocol.text.clone(),
            roles,
        })
    }

    /// Reads one, with the inviter's version of the protocol if it gives that.
    pub(super) fn read(message: &Message) -> Result<(Self, Option<Description>), Refusal> {
        let missing = |name| Refusal::error(format!("`{INVITE}` needs `:{name}`"));
        let needed = |name| text(message, name).ok_or_else(|| missing(name));
        let roles = read_pairs(message, "content")?.ok_or_else(|| missing("content"))?;
        let system = config::System::new(needed("ontology")?, roles);
        let invitation = Self::new(&needed("sender")?, &needed("system")?, &system)?;
        let version = match (text(message, "protocol"), read_pairs(message, "messages")?) {
            (Some(json), _) => serde_json::from_str(&json).ok(),
            (None, Some(pairs)) => Description::from_signatures(pairs.iter().map(|it| &*it.1)),
            (None, None) => return Ok((invitation, None)),
        };
        let unreadable = || Refusal::error("the inviter's version of the protocol cannot be read");
        Ok((invitation, Some(version.ok_or_else(unreadable)?)))
    }

    pub(super) fn to_message(&self, protocol: &Protocol) -> Message {
        let version = Description::of(protocol);
        about(protocol)
            .with("system", Expr::string(&self.system))
            .with("content", pairs(self.roles()))
            .with("messages", pairs(version.signatures()))
            .with(
                "protocol",
                Expr::string(serde_json::to_string(&version).unwrap_or_default()),
            )
    }

    /// Drops the roles that only the inviter's version of the protocol has.
    pub(super) fn narrow(&mut self, ours: &Protocol, theirs: &Description) {
        (self.roles)
            .retain(|(role, _)| ours.role(role).is_some() || !theirs.roles().contains(role));
    }

    pub(super) fn to_system(&self) -> config::System {
        config::System::new(&self.protocol, self.roles())
    }

    pub(super) fn has_sole_agent(&self, protocol: &Protocol, name: &str) -> bool {
        (self.roles()).any(|(role, agent)| agent == name && !is_many(protocol, role))
    }

    /// The invitation without the members that are neither this guest nor the inviter.
    pub(super) fn between(&self, protocol: &Protocol, guest: &str) -> Self {
        let is_shown = |(role, agent): &&(String, String)| {
            !is_many(protocol, role) || agent == guest || *agent == self.inviter
        };
        Self {
            inviter: self.inviter.clone(),
            system: self.system.clone(),
            protocol: self.protocol.clone(),
            roles: self.roles.iter().filter(is_shown).cloned().collect(),
        }
    }

    pub(super) fn has_member(&self, name: &str) -> bool {
        self.roles().any(|(_, agent)| agent == name)
    }

    /// Every member but this one, each once.
    pub(super) fn others(&self, me: &str) -> Vec<&str> {
        let members = self.roles().map(|(_, agent)| agent);
        let mut others: Vec<_> = members.filter(|agent| *agent != me).collect();
        others.shared_sort();
        others.dedup();
        others
    }
}

/// What a player of this role advertises, and what is looked for to find one.
pub(super) fn template(protocol: &Protocol, role: usize) -> Message {
    about(protocol).with("role", Expr::string(&*protocol.roles[role]))
}

fn about(protocol: &Protocol) -> Message {
    Message::new(INVITE)
        .with("language", Expr::word(LANGUAGE))
        .with("ontology", Expr::word(&protocol.name))
}

fn is_many(protocol: &Protocol, role: &str) -> bool {
    protocol.role(role).is_some_and(|it| protocol.is_many(it))
}

fn pairs<T: AsRef<str>>(pairs: impl IntoIterator<Item = (T, T)>) -> Expr {
    let pair =
        |(name, value): (T, T)| Expr::list([name, value].map(|it| Expr::string(it.as_ref())));
    Expr::list(pairs.into_iter().map(pair))
}

fn read_pairs(message: &Message, name: &str) -> Result<Option<Vec<(String, String)>>, Refusal> {
    let pair = |pair: &Expr| match pair.as_list()? {
        [name, value] => Some((name.as_text()?.into(), value.as_text()?.into())),
        _ => None,
    };
    let read = |list: &Expr| list.as_list()?.iter().map(pair).collect::<Option<_>>();
    let malformed = || Refusal::error(format!("`:{name}` must be a list of pairs of names"));
    let list = message.get(name);
    list.map(|list| read(list).ok_or_else(malformed))
        .transpose()
}
