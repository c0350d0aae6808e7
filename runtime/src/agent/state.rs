//! Everything that an agent's lock guards, and the steps that change its histories.

use std::sync::Arc;

use smallvec::SmallVec;
use tokio::sync::oneshot;

use super::call::Handlers;
use super::directory::{Directory, MYSELF, System};
use super::inbox::Answer;
use super::lanes::{Job, Lanes, Step};
use super::outbox::{Outbox, Outgoing};
use super::waiters::Waiters;
use super::{Counts, Observation};
use crate::adapter::{Adapter, Change, Draft, Instance, Refusal};
use crate::config::{self, SetupError};
use crate::schema::Protocol;
use crate::transport::Endpoint;

/// A role that the agent can play.
pub(crate) struct Part {
    pub(crate) protocol: &'static Protocol,
    pub(crate) role: usize,
    pub(super) handlers: Option<Arc<dyn Handlers>>,
}

/// One step of one part's adapter.
#[derive(Debug)]
pub(crate) struct Happening {
    pub(crate) part: usize,
    pub(crate) change: Change,
}

/// What has happened in memory, and what must wait until the store has it.
#[derive(Default)]
pub(super) struct Journal {
    pub(super) happenings: Vec<Happening>,
    pub(super) outgoing: Vec<Outgoing>,
    /// What one of the agent's roles sends to another.
    pub(super) to_myself: Vec<Instance>,
    pub(super) answers: Vec<Answer>,
    pub(super) committers: Vec<oneshot::Sender<()>>,
}

impl Journal {
    pub(super) fn is_empty(&self) -> bool {
        self.happenings.is_empty() && self.answers.is_empty() && self.committers.is_empty()
    }
}

pub(crate) struct State {
    pub(crate) parts: Arc<[Part]>,
    /// By part.
    pub(crate) adapters: Vec<Adapter>,
    pub(crate) directory: Directory,
    pub(super) journal: Journal,
    /// Whether a journal has been taken and not yet acted on.
    pub(super) committing: bool,
    pub(super) lanes: Lanes,
    /// How many decision makers are running, or waiting for a deadline.
    pub(super) deciding: usize,
    pub(super) outbox: Outbox,
    pub(super) waiters: Waiters,
    pub(super) counts: Counts,
    pub(super) phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Running,
    /// Finishing its work, and taking no more from outside.
    Stopping,
    Stopped,
}

impl State {
    pub(super) fn new(parts: Arc<[Part]>) -> Self {
        Self {
            adapters: parts
                .iter()
                .map(|part| Adapter::new(part.protocol, part.role))
                .collect(),
            parts,
            directory: Directory::default(),
            journal: Journal::default(),
            committing: false,
            lanes: Lanes::default(),
            deciding: 0,
            outbox: Outbox::new(),
            waiters: Waiters::default(),
            counts: Counts::default(),
            phase: Phase::Running,
        }
    }

    pub(super) fn is_working(&self) -> bool {
        self.committing || !self.journal.is_empty() || !self.lanes.is_empty() || self.deciding > 0
    }

    pub(super) fn is_idle(&self) -> bool {
        !self.is_working() && self.outbox.is_empty()
    }

    pub(super) fn add_system(
        &mut self,
        name: &str,
        system: &config::System,
    ) -> Result<(), SetupError> {
        let playable: Vec<_> = self
            .parts
            .iter()
            .map(|part| (part.protocol, part.role))
            .collect();
        if let Some(system) = self.directory.add_system(name, system, &playable)? {
            for part in self.parts_in(&system) {
                let change = self.adapters[part].add_system(system.id);
                self.note(part, change);
            }
        }
        Ok(())
    }

    /// The parts that the agent plays in a system.
    pub(crate) fn parts_in(&self, system: &System) -> SmallVec<[usize; 2]> {
        let plays = |part: &Part| {
            std::ptr::eq(part.protocol, system.protocol) && system.peer(part.role) == Some(MYSELF)
        };
        (0..self.parts.len())
            .filter(|&part| plays(&self.parts[part]))
            .collect()
    }

    /// Sends the drafts of some parts, all or none, and returns how many messages that makes.
    pub(crate) fn commit(
        &mut self,
        drafts: impl IntoIterator<Item = (usize, Draft)>,
        endpoint: &Endpoint,
    ) -> Result<usize, Refusal> {
        let mut checked: SmallVec<[_; 1]> = SmallVec::new();
        let mut outgoing: SmallVec<[Outgoing; 2]> = SmallVec::new();
        let mut to_myself = Vec::new();
        for (part, draft) in drafts {
            let draft = self.adapters[part].refresh(draft)?;
            for instance in draft.instances() {
                let system = &self.directory.systems[instance.system()];
                for peer in recipients(system, instance) {
                    if peer == MYSELF {
                        to_myself.push(instance.clone());
                    } else {
                        outgoing.push(self.outbox.address(
                            &self.directory,
                            peer,
                            instance,
                            endpoint,
                        )?);
                    }
                }
            }
            checked.push((part, draft));
        }
        self.journal.outgoing.extend(outgoing);
        self.journal.to_myself.append(&mut to_myself);
        let mut sent = 0;
        for (part, draft) in checked {
            let change = self.adapters[part].apply(draft);
            sent += change.instances.len();
            self.note(part, change);
        }
        self.counts.sent += sent as u64;
        Ok(sent)
    }

    pub(super) fn observations<'a>(
        &'a self,
        happening: &'a Happening,
    ) -> impl Iterator<Item = Observation> {
        happening
            .change
            .instances
            .iter()
            .map(|(_, instance)| Observation {
                system: self.directory.systems[instance.system()].clone(),
                role: self.parts[happening.part].role,
                instance: instance.clone(),
            })
    }

    /// Takes up a stored history. The forms that are still enabled get their `when_` handlers.
    pub(super) fn restore(&mut self, stored: Vec<Observation>) -> Result<(), SetupError> {
        for Observation {
            system: theirs,
            role,
            instance,
        } in stored
        {
            let system = self
                .directory
                .system(&theirs.name)
                .map_err(SetupError::new)?
                .clone();
            let mut parts = self
                .parts_in(&system)
                .into_iter()
                .filter(|_| std::ptr::eq(system.protocol, theirs.protocol));
            let part = parts.find(|&part| self.parts[part].role == role);
            let part = part.ok_or_else(|| {
                SetupError::new(format!("the stored system `{}` has changed", system.name))
            })?;
            let instance = Instance::new(instance.message(), system.id, instance.values);
            let change = self.adapters[part].restore(std::iter::once(instance));
            self.note(
                part,
                Change {
                    added: change.added,
                    ..Change::default()
                },
            );
        }
        Ok(())
    }

    /// Queues the handlers that a change calls for, and enters it in the journal.
    pub(super) fn note(&mut self, part: usize, change: Change) {
        let Part {
            protocol,
            role,
            ref handlers,
        } = self.parts[part];
        if handlers.is_some() {
            for (enactment, instance) in &change.instances {
                if protocol.messages[instance.message()]
                    .recipients
                    .contains(&role)
                {
                    self.lanes
                        .push(Job::new(part, Some(*enactment), Step::On, instance));
                }
            }
            for form in &change.added {
                self.lanes.push(Job::new(
                    part,
                    self.adapters[part].enactment_of(form),
                    Step::When,
                    form,
                ));
            }
        }
        if !change.instances.is_empty() || !change.added.is_empty() {
            self.journal.happenings.push(Happening { part, change });
        }
    }
}

/// The agents that an instance goes to, each once. A role's message to itself goes nowhere.
fn recipients(system: &System, instance: &Instance) -> SmallVec<[usize; 2]> {
    let schema = &system.protocol.messages[instance.message()];
    let roles = schema
        .recipients
        .iter()
        .filter(|&&role| role != schema.sender);
    let mut peers: SmallVec<[usize; 2]> = roles.filter_map(|&role| system.peer(role)).collect();
    peers.sort_unstable();
    peers.dedup();
    peers
}
