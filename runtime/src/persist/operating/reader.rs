//! Makes sense of an enactment's rows by what the store itself says of its protocols and systems.

use std::collections::BTreeMap;
use std::sync::Arc;

use enact_core::commitment;
use enact_core::forecast::{Forecast, Forecaster, Move};
use foldhash::HashMap;

use crate::adapter::{Adapter, Instance};
use crate::collections::SortedMap;
use crate::persist::description::StoredProtocol;
use crate::persist::marks::{self, Abandoned, Mark};
use crate::persist::rows;
use crate::schema::Protocol;
use crate::store::notes::{Note, Owner, StoredKind, SystemNote, TaskNote};
use crate::store::{EnactmentName, Row, Store};
use crate::value::Value;
use crate::{Error, Result};

pub(super) struct Reader {
    /// The name of the agent that the store belongs to.
    pub(super) agent: String,
    pub(super) protocols: SortedMap<String, StoredProtocol>,
    /// The agent of each role, in the systems that have been met.
    systems: HashMap<Arc<str>, BTreeMap<String, String>>,
    /// By the address of a version's tables, and a role.
    rules: HashMap<(usize, usize), Rules>,
}

struct Rules {
    adapter: Adapter,
    forecaster: Forecaster,
    commitments: Arc<commitment::Rules>,
}

/// An enactment, with the version of its protocol that has read it.
pub(super) struct Reading {
    pub(super) protocol: Arc<Protocol>,
    pub(super) role: usize,
    /// One for each of its rows that is a message.
    pub(super) instances: Vec<Instance>,
    pub(super) commitments: Arc<commitment::Rules>,
    /// Those that are enabled, or would be if it had not been abandoned.
    pub(super) forms: Vec<Instance>,
    pub(super) set_aside: Option<String>,
    pub(super) abandoned: Option<String>,
    /// Whether its role's rules look within one enactment.
    pub(super) is_confined: bool,
    pub(super) is_complete: bool,
    pub(super) forecast: Forecast,
}

impl Reading {
    pub(super) fn is_open(&self) -> bool {
        !self.is_complete && self.abandoned.is_none()
    }
}

impl Reader {
    pub(super) async fn new(store: &dyn Store) -> Result<Self> {
        let mut owners = Owner::all(store).await?.into_keys();
        Ok(Self {
            agent: owners.next().unwrap_or_default(),
            protocols: StoredProtocol::all(store).await?,
            systems: HashMap::default(),
            rules: HashMap::default(),
        })
    }

    /// Looks up who has which role in the systems of some enactments.
    pub(super) async fn meet(&mut self, store: &dyn Store, enactments: &[Vec<Row>]) -> Result<()> {
        for (_, first) in enactments.iter().filter_map(|rows| rows.first()) {
            let system = &first.enactment.system;
            if !self.systems.contains_key(system) {
                let roles = SystemNote::get(store, system).await?.map(|it| it.roles);
                (self.systems).insert(system.clone(), roles.unwrap_or_default());
            }
        }
        Ok(())
    }

    /// Each version of a protocol that has the role, with the role's position there.
    pub(super) fn versions(&self, protocol: &str, role: &str) -> Vec<(Arc<Protocol>, usize)> {
        let versions = self.protocols.get(protocol).into_iter();
        let versions = versions.flat_map(|it| &it.versions);
        (versions.filter_map(|it| Some((it.clone(), it.role(role)?)))).collect()
    }

    fn rules(&mut self, protocol: &Arc<Protocol>, role: usize) -> &mut Rules {
        let rules = self.rules.entry((Arc::as_ptr(protocol).addr(), role));
        rules.or_insert_with(|| Rules {
            adapter: Adapter::for_member(protocol.clone(), role, &self.agent),
            forecaster: Forecaster::new(protocol.clone(), role, &self.agent),
            commitments: Arc::new(commitment::Rules::new(protocol, role)),
        })
    }

    pub(super) fn adapter(&mut self, protocol: &Arc<Protocol>, role: usize) -> &Adapter {
        &self.rules(protocol, role).adapter
    }

    /// Whether the rules of an enactment's role look within one enactment.
    pub(super) fn is_confined(&mut self, name: &EnactmentName) -> bool {
        let versions = self.versions(&name.protocol, &name.role);
        (versions.first())
            .is_some_and(|(protocol, role)| self.adapter(protocol, *role).is_confined())
    }

    /// Reads an enactment by the first version of its protocol that can.
    pub(super) fn read(&mut self, name: &EnactmentName, rows: &[Row]) -> Result<Reading> {
        let mut first_error: Option<Error> = None;
        for (protocol, role) in self.versions(&name.protocol, &name.role) {
            let read = |(_, entry): &Row| rows::seen_by(&protocol, role, 0, entry, false);
            match marks::messages(rows).map(read).collect() {
                Ok(instances) => {
                    let is_settled =
                        (self.protocols.get(&*name.protocol)).is_some_and(|it| it.is_settled);
                    let abandoned = Abandoned::among(rows).next().transpose()?;
                    let mut reading = self.replay(protocol, role, instances);
                    reading.set_aside = first_error.filter(|_| is_settled).map(|it| it.to_string());
                    reading.abandoned = abandoned.map(|it| it.0.reason);
                    if reading.abandoned.is_some() {
                        reading.forecast = Forecast::default();
                    }
                    return Ok(reading);
                }
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        Err(first_error.unwrap_or_else(|| {
            let (role, protocol) = (&name.role, &name.protocol);
            Error::new(format!(
                "the store does not describe the role `{role}` of `{protocol}`"
            ))
        }))
    }

    fn replay(
        &mut self,
        protocol: Arc<Protocol>,
        role: usize,
        instances: Vec<Instance>,
    ) -> Reading {
        let Rules {
            adapter,
            forecaster,
            commitments,
        } = self.rules(&protocol, role);
        let mut loaded = adapter.load(instances.iter().cloned());
        loaded.added.retain(|it| adapter.is_enabled(it, None));
        let id = loaded.instances.first().map(|it| it.0);
        let is_complete = id.is_none_or(|it| adapter.is_complete(it));
        let forecast = (!is_complete).then(|| forecaster.forecast(adapter, &loaded));
        let is_confined = adapter.is_confined();
        match id {
            Some(id) if is_confined => adapter.evict(id, |_| {}),
            _ => adapter.clear(),
        }
        Reading {
            protocol,
            role,
            instances,
            commitments: commitments.clone(),
            forms: loaded.added.into_vec(),
            set_aside: None,
            abandoned: None,
            is_confined,
            is_complete,
            forecast: forecast.unwrap_or_default(),
        }
    }

    /// The enactment that a task is about, if it is about one.
    pub(super) fn home_of(&mut self, task: &TaskNote) -> Option<EnactmentName> {
        let (subject, is_form) = (
            task.subject.as_ref()?,
            matches!(task.kind, StoredKind::When),
        );
        let mut versions = self.versions(&task.protocol, &task.role).into_iter();
        let keys = versions.find_map(|(protocol, role)| {
            let (message, bindings) = (&subject.message, subject.bindings.get());
            let instance = rows::instance(&protocol, 0, message, bindings, is_form).ok()?;
            let common = self.adapter(&protocol, role).common_keys();
            let keys = (instance.pairs(&protocol)).filter(|it| common.contains(&it.0));
            Some(rows::canonical(&protocol, keys))
        });
        Some(EnactmentName {
            protocol: task.protocol.as_str().into(),
            role: task.role.as_str().into(),
            system: subject.system.as_str().into(),
            keys: keys?.into(),
        })
    }

    /// Each move with whose it is. The system must have been [met](Self::meet).
    pub(super) fn moves<'a>(
        &'a self,
        system: &'a str,
        reading: &'a Reading,
    ) -> impl Iterator<Item = (&'a Move, Option<String>)> {
        let protocol = &reading.protocol;
        reading.forecast.moves.iter().map(move |next| {
            let role = &protocol.roles[protocol.messages[next.message].sender];
            (next, self.agent_of(system, role, next.member.as_ref()))
        })
    }

    /// The member, or else the one agent of the role. The system must have been [met](Self::meet).
    pub(super) fn agent_of(
        &self,
        system: &str,
        role: &str,
        member: Option<&Value>,
    ) -> Option<String> {
        match member {
            Some(member) => member.as_text().map(Into::into),
            None => self.systems.get(system)?.get(role).cloned(),
        }
    }
}
