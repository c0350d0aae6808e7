//! What an engine is told when it is made. Only a client's triggers change afterwards.

use std::sync::Arc;
use std::time::Duration;

use enact_core::commitment::Rules;

use super::ids::{MessageId, SystemId};
use crate::adapter::{Adapter, Change, Instance};
use crate::config::Limits;
use crate::schema::{CommitmentState, Message, Protocol};
use crate::transport::Route;
use crate::value::Value;

pub(crate) struct Setup {
    pub(crate) name: String,
    /// The way to the agent itself.
    pub(crate) route: Route,
    /// Relays for the members of a system who have no address.
    pub(crate) facilitator: Option<Route>,
    pub(crate) roles: Vec<PlayedRole>,
    pub(crate) triggers: Vec<TriggerRule>,
    pub(crate) limits: Limits,
    /// Whether something outside needs every event, with all of its forms.
    pub(crate) reports_forms: bool,
    /// Whether its messages carry trace context.
    pub(crate) is_traced: bool,
    pub(crate) random: fastrand::Rng,
}

/// What the engine may assume of whatever serves its loads and commits.
#[derive(Clone, Copy)]
pub(crate) struct Storage {
    /// Whether what is committed can be loaded again, and so may leave memory.
    pub(crate) is_durable: bool,
    /// Whether what has been loaded is up to date only until the next commit begins.
    pub(crate) loads_expire: bool,
    /// How many messages from peers share a commit, unless commits are slow.
    pub(crate) batch: usize,
}

/// Which of a message's handlers is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// For a reception.
    On,
    /// For a newly enabled form.
    When,
}

/// A role that the agent can play.
pub(crate) struct PlayedRole {
    pub(crate) protocol: Arc<Protocol>,
    /// Its position among the protocol's roles.
    pub(crate) position: usize,
    pub(crate) protocol_name: Arc<str>,
    pub(crate) name: Arc<str>,
    /// The agent's name, if many agents play the role. The engine fills in this field and the next two.
    pub(crate) member: Option<Arc<str>>,
    /// The parameters that name its enactments.
    pub(crate) common_keys: Vec<usize>,
    /// Whether its enactments leave memory, and are loaded, one by one.
    pub(crate) is_evictable: bool,
    /// Present if it has commitments to judge.
    pub(crate) commitments: Option<Arc<Rules>>,
    /// By message and step.
    has_handler: Vec<[bool; 2]>,
}

impl PlayedRole {
    pub(crate) fn new(
        protocol: Arc<Protocol>,
        position: usize,
        has_handler: impl Fn(Step, MessageId) -> bool,
    ) -> Self {
        let steps = |message| [Step::On, Step::When].map(|step| has_handler(step, message));
        let messages = (0..protocol.messages.len()).map(MessageId::new);
        let commitments = Rules::new(&protocol, position);
        Self {
            commitments: (!commitments.is_empty()).then(|| Arc::new(commitments)),
            position,
            protocol_name: protocol.name.as_str().into(),
            name: protocol.roles[position].as_str().into(),
            member: None,
            common_keys: Vec::new(),
            is_evictable: false,
            has_handler: messages.map(steps).collect(),
            protocol,
        }
    }

    /// One with an empty history.
    pub(crate) fn new_adapter(&self) -> Adapter {
        let name = self.member.as_deref().unwrap_or_default();
        Adapter::for_member(self.protocol.clone(), self.position, name)
    }

    pub(crate) fn is_of(&self, protocol: &Protocol) -> bool {
        std::ptr::eq(&raw const *self.protocol, protocol)
    }

    /// Whether it judges the commitment at this position.
    pub(crate) fn judges(&self, commitment: usize) -> bool {
        self.commitments
            .as_ref()
            .is_some_and(|it| it.has(commitment))
    }

    /// An instance that is good only for finding the enactment whose common keys have these values.
    pub(crate) fn stand_in(&self, system: SystemId, keys: &[Value]) -> Option<Instance> {
        let mut messages = self.protocol.messages.iter().enumerate();
        let (id, message) = messages.find(|it| it.1.involves(self.position))?;
        let values = message.carried().map(|parameter| {
            let key = self
                .common_keys
                .iter()
                .zip(keys)
                .find(|it| *it.0 == parameter);
            key.map_or(Value::Null, |it| it.1.clone())
        });
        Some(Instance::new(id, system.index(), values.collect()))
    }

    pub(crate) fn schema(&self, message: MessageId) -> &Message {
        &self.protocol.messages[message.index()]
    }

    pub(crate) fn sends(&self, message: MessageId) -> bool {
        self.schema(message).sender == self.position
    }

    #[inline]
    pub(crate) fn receives(&self, message: MessageId) -> bool {
        match &self.schema(message).recipients[..] {
            [only] => *only == self.position,
            several => several.contains(&self.position),
        }
    }

    /// Of a `many` role, only the member that the instance names is.
    #[inline]
    pub(crate) fn is_sender(&self, instance: &Instance) -> bool {
        self.sends(MessageId::of(instance))
            && (self.member.as_deref())
                .is_none_or(|me| instance.sending_member(&self.protocol).as_deref() == Some(me))
    }

    #[inline]
    pub(crate) fn is_recipient(&self, instance: &Instance) -> bool {
        match self.member.as_deref() {
            Some(me) => self.is_named_in(instance, me),
            None => self.receives(MessageId::of(instance)),
        }
    }

    #[inline(never)]
    fn is_named_in(&self, instance: &Instance, me: &str) -> bool {
        (instance.receiving_members(&self.protocol))
            .any(|(role, name)| role == self.position && name == me)
    }

    pub(crate) fn has_handler(&self, step: Step, message: MessageId) -> bool {
        self.has_handler[message.index()][step as usize]
    }
}

/// When a decision maker runs.
#[derive(Clone)]
pub(crate) struct TriggerRule {
    /// What tells it from the others after a restart.
    pub(crate) name: String,
    pub(crate) cause: Cause,
    pub(crate) delay: Duration,
}

#[derive(Clone)]
pub(crate) enum Cause {
    Change,
    Received(Arc<Protocol>, MessageId),
    Sent(Arc<Protocol>, MessageId),
    /// An instance of the commitment at this position reaches this state.
    Reached(Arc<Protocol>, usize, CommitmentState),
    /// A client has declared the trigger, but does so no longer.
    Never,
}

impl Cause {
    /// One item for each run that a change calls for, with its message if it is about one.
    pub(super) fn runs(&self, role: &PlayedRole, change: &Change) -> Vec<Option<Instance>> {
        if let Self::Change = self {
            return vec![None];
        }
        let instances = change.instances.iter().map(|(_, instance)| instance);
        let causes = instances.filter(|it| self.is(role, it));
        causes.cloned().map(Some).collect()
    }

    /// Whether it is this message, as this role has it.
    pub(super) fn is(&self, role: &PlayedRole, instance: &Instance) -> bool {
        let is_of = |protocol, message| role.is_of(protocol) && message == MessageId::of(instance);
        match self {
            Self::Received(protocol, it) => is_of(protocol, *it) && role.is_recipient(instance),
            Self::Sent(protocol, it) => is_of(protocol, *it) && role.is_sender(instance),
            Self::Change | Self::Reached(..) | Self::Never => false,
        }
    }

    /// What a trigger is stored under. `unnamed` has the causes of the earlier ones that were given
    /// no name, by which they are numbered.
    pub(crate) fn trigger_name(&self, given: Option<String>, unnamed: &mut Vec<String>) -> String {
        let of = |verb, protocol: &Protocol, message: MessageId| {
            format!(
                "{verb} {}/{}",
                protocol.name,
                protocol.messages[message.index()].name
            )
        };
        let kind = match self {
            Self::Change | Self::Never => "change".to_owned(),
            Self::Received(protocol, message) => of("received", protocol, *message),
            Self::Sent(protocol, message) => of("sent", protocol, *message),
            Self::Reached(protocol, it, state) => {
                format!(
                    "{state} {}/{}",
                    protocol.name, protocol.commitments[*it].name
                )
            }
        };
        let name = given.unwrap_or_else(|| {
            unnamed.push(kind.clone());
            unnamed.iter().filter(|it| **it == kind).count().to_string()
        });
        format!("{kind} {name}")
    }
}
