//! The engine's enactments, messages and tasks as a store's rows and notes, and back.

use serde_json::value::RawValue;

use super::marks::{self, Abandoned, Mark};
use super::rows;
use crate::adapter::Instance;
use crate::collections::InsertAll;
use crate::engine::{
    Awaits, Directory, EnactmentKey, Engine, Fault, MessageId, PlayedRole, RoleId, Scope, Step,
    SystemEntry, SystemId, Task, TaskId, TaskKind,
};
use crate::schema::Protocol;
use crate::store::notes::{self, StoredKind, SystemNote, TaskNote};
use crate::store::parked::Parked;
use crate::store::{EnactmentName, Entry, Row, Search, Write};
use crate::value::Value;
use crate::{Error, Json, Result, clock};

/// A stored fault is only text, and ends with one of these if it awaits more than an operator.
const MARKS: [(Awaits, &str); 2] = [
    (Awaits::System, " (unknown-system)"),
    (Awaits::Version, " (it waits for another version)"),
];

fn fault_text(fault: &Fault) -> String {
    let mark = MARKS.iter().find(|it| it.0 == fault.awaits);
    [&*fault.text, mark.map_or("", |it| it.1)].concat()
}

fn fault_of_text(text: &str) -> Fault {
    let marked = MARKS
        .iter()
        .find_map(|(awaits, mark)| Some((text.strip_suffix(mark)?, *awaits)));
    let (text, awaits) = marked.unwrap_or((text, Awaits::Operator));
    Fault {
        text: text.to_owned(),
        awaits,
    }
}

/// The name of an enactment's lock.
pub(super) fn lock_name(it: &EnactmentName) -> String {
    [&*it.protocol, &it.role, &it.system, &it.keys].join("/")
}

/// The name of a role's notes and of its lock.
pub(super) fn role_name(role: &PlayedRole) -> String {
    notes::Tally::name(&role.protocol_name, &role.name)
}

pub(super) fn role_named(directory: &Directory, protocol: &str, name: &str) -> Option<RoleId> {
    let mut roles = directory.roles();
    let (id, _) = roles.find(|(_, it)| *it.protocol_name == *protocol && *it.name == *name)?;
    Some(id)
}

pub(super) fn role_search(role: &PlayedRole) -> Search {
    Search {
        protocol: Some(role.protocol_name.clone()),
        role: Some(role.name.clone()),
        ..Search::default()
    }
}

/// Finds the messages of a scope.
pub(super) fn search(directory: &Directory, scope: &Scope) -> Search {
    match scope {
        Scope::Enactment(key) => Search::enactment(&enactment_name(directory, key)),
        Scope::Role(role) => role_search(&directory[*role]),
    }
}

/// That of an instance, or of a form that belongs to an enactment.
pub(super) fn key_of(directory: &Directory, role: RoleId, instance: &Instance) -> EnactmentKey {
    let schema = directory[role].schema(MessageId::of(instance));
    let keys = directory[role].common_keys.iter();
    let values = keys.filter_map(|&key| instance.values.get(schema.slot(key)?));
    EnactmentKey {
        role,
        system: SystemId::of(instance),
        values: values.cloned().collect(),
    }
}

pub(super) fn enactment_name(directory: &Directory, key: &EnactmentKey) -> EnactmentName {
    let role = &directory[key.role];
    let keys = role.common_keys.iter().copied().zip(&key.values);
    EnactmentName {
        protocol: role.protocol_name.clone(),
        role: role.name.clone(),
        system: directory[key.system].name.clone(),
        keys: rows::canonical(&role.protocol, keys).into(),
    }
}

/// Reads a role's messages, but for those of systems that the agent has left out.
pub(super) fn instances(
    directory: &Directory,
    role: RoleId,
    rows: &[Row],
) -> Result<Vec<Instance>> {
    read(directory, role, rows, false).collect()
}

/// Reads those of a role's messages or forms that are not of another version.
pub(super) fn readable(
    directory: &Directory,
    role: RoleId,
    rows: &[Row],
    are_forms: bool,
) -> Result<Vec<Instance>> {
    let all = read(directory, role, rows, are_forms);
    all.filter_map(|it| rows::unless_set_aside(it).transpose())
        .collect()
}

fn read(
    directory: &Directory,
    role: RoleId,
    rows: &[Row],
    are_forms: bool,
) -> impl Iterator<Item = Result<Instance>> {
    marks::messages(rows).filter_map(move |(_, entry)| {
        let system = directory.system(&entry.enactment.system).ok()?.id.index();
        Some(rows::seen_by(
            &directory[role].protocol,
            directory[role].position,
            system,
            entry,
            are_forms,
        ))
    })
}

/// The enactments that some of a role's rows mark as abandoned, each with whether it was open.
pub(super) fn abandoned(
    directory: &Directory,
    role: RoleId,
    rows: &[Row],
) -> Result<Vec<(EnactmentKey, bool)>> {
    let mut all = Vec::new();
    for mark in Abandoned::among(rows) {
        let (mark, Entry { enactment, .. }) = mark?;
        all.extend(key_named(directory, role, enactment)?.map(|it| (it, mark.was_open)));
    }
    Ok(all)
}

/// `None` if the agent has left its system out.
pub(super) fn key_named(
    directory: &Directory,
    role: RoleId,
    enactment: &EnactmentName,
) -> Result<Option<EnactmentKey>> {
    let Ok(system) = directory.system(&enactment.system).map(|it| it.id) else {
        return Ok(None);
    };
    let keys: Json = enactment.keys.parse()?;
    let values = (directory[role].common_keys.iter())
        .map(|&it| key_value(&directory[role].protocol, it, &keys));
    let values = values.collect::<Result<_>>()?;
    Ok(Some(EnactmentKey {
        role,
        system,
        values,
    }))
}

fn key_value(protocol: &Protocol, key: usize, keys: &Json) -> Result<Value> {
    let parameter = &protocol.parameters[key];
    let value = Value::from_json(keys[&parameter.name].clone(), parameter.ty);
    value.and_then(|it| parameter.check(it)).map_err(Error::new)
}

pub(super) fn add_form(
    role: &PlayedRole,
    enactment: EnactmentName,
    form: &Instance,
    time: i64,
) -> Write {
    let entry = Entry {
        enactment,
        message: role.schema(MessageId::of(form)).name.clone(),
        bindings: rows::bindings(&role.protocol, form),
        time,
    };
    Write::AddForm(entry, rows::identity(&role.protocol, form))
}

pub(super) fn system_note(system: &SystemEntry) -> SystemNote {
    let member = |(role, _)| {
        (
            String::clone(&system.protocol.roles[role]),
            system.agent(role).to_owned(),
        )
    };
    SystemNote {
        protocol: system.protocol.name.clone(),
        roles: system.sole_agents().map(member).insert_all(),
    }
}

/// A parked task, as an operator sees it.
pub(crate) fn parked(directory: &Directory, (task, fault): &(Task, Fault)) -> Option<Parked> {
    stranded(
        directory,
        task_note(directory, task, Some(fault)),
        task.id.0,
    )
}

/// The same for a stored one, which the agent may be unable to take up.
pub(super) fn stranded(directory: &Directory, note: TaskNote, id: u64) -> Option<Parked> {
    let role = role_named(directory, &note.protocol, &note.role);
    parked_note(note, id, role.iter().map(|it| &*directory[*it].protocol))
}

/// Its keys are those of the first of these versions of its protocol that has its message.
pub(super) fn parked_note<'a>(
    note: TaskNote,
    id: u64,
    mut versions: impl Iterator<Item = &'a Protocol>,
) -> Option<Parked> {
    let keys = note.subject.as_ref().and_then(|subject| {
        let (protocol, message) =
            versions.find_map(|it| Some((it, it.message(&subject.message)?)))?;
        let keys =
            (protocol.messages[message].keys.iter()).map(|&it| &protocol.parameters[it].name);
        let bindings: Json = subject.bindings.get().parse().ok()?;
        let keys = keys.filter_map(|it| Some((it.clone(), bindings.get(it)?.clone())));
        Some(keys.insert_all())
    });
    note.parked(id, Json::Object(keys.unwrap_or_default()))
}

pub(super) fn task_note(directory: &Directory, task: &Task, fault: Option<&Fault>) -> TaskNote {
    let role = &directory[task.role];
    let subject = task.subject().map(|instance| notes::Subject {
        system: directory[task.system].name.to_string(),
        message: role.schema(MessageId::of(instance)).name.clone(),
        bindings: RawValue::from_string(rows::bindings(&role.protocol, instance))
            .unwrap_or_else(|_| RawValue::NULL.to_owned()),
    });
    TaskNote {
        protocol: role.protocol_name.to_string(),
        role: role.name.to_string(),
        kind: match task.kind {
            TaskKind::Handle(Step::On, _) => StoredKind::On,
            TaskKind::Handle(Step::When, _) => StoredKind::When,
            TaskKind::Decide(trigger, ..) => StoredKind::Decide(directory[trigger].name.clone()),
            TaskKind::Reached(trigger, _, ref keys) => StoredKind::Reached {
                trigger: directory[trigger].name.clone(),
                keys: Json::Object(
                    (keys.iter())
                        .map(|(key, it)| {
                            (role.protocol.parameters[*key].name.clone(), it.to_json())
                        })
                        .insert_all(),
                ),
            },
            TaskKind::Review(_) => StoredKind::Review,
            TaskKind::Send(peer, _) => StoredKind::Send(directory[peer].name.to_string()),
        },
        subject,
        due: task.due.map(clock::time_of),
        error: fault.map(fault_text),
        replica: None,
    }
}

fn lacks(what: &str, name: &str) -> Error {
    Error::new(format!("the agent no longer has the {what} `{name}`"))
}

/// A stored task's role, and the message or form that it is about.
pub(super) fn subject(
    directory: &Directory,
    note: &TaskNote,
) -> Result<(RoleId, Option<Instance>)> {
    let role = role_named(directory, &note.protocol, &note.role);
    let role = role.ok_or_else(|| lacks("role", &note.role))?;
    let instance = note.subject.as_ref().map(|subject| {
        let system = directory.system(&subject.system)?.id.index();
        let (bindings, is_form) = (
            subject.bindings.get(),
            matches!(note.kind, StoredKind::When),
        );
        rows::instance(
            &directory[role].protocol,
            system,
            &subject.message,
            bindings,
            is_form,
        )
    });
    Ok((role, instance.transpose()?))
}

/// A stored task, with its fault if it is parked. Fails if the agent lacks what it needs.
fn task(directory: &Directory, id: u64, note: &TaskNote) -> Result<(Task, Option<Fault>)> {
    let (role, instance) = subject(directory, note)?;
    let system = instance.as_ref().map(SystemId::of).unwrap_or_default();
    let named = |name: &str| {
        let trigger = directory.triggers().find(|(_, it)| it.name == name);
        trigger.map(|it| it.0).ok_or_else(|| lacks("trigger", name))
    };
    let kind = match (&note.kind, instance) {
        (StoredKind::Decide(name), instance) => TaskKind::Decide(named(name)?, instance, None),
        (StoredKind::Reached { trigger, keys }, Some(instance)) => {
            let protocol = &directory[role].protocol;
            let given = (0..protocol.parameters.len())
                .filter(|&it| keys.get(&protocol.parameters[it].name).is_some());
            let keys = given.map(|it| Ok((it, key_value(protocol, it, keys)?)));
            TaskKind::Reached(
                named(trigger)?,
                instance,
                keys.collect::<Result<Vec<_>>>()?.into(),
            )
        }
        (StoredKind::Review, Some(instance)) => TaskKind::Review(instance),
        (StoredKind::On, Some(instance)) => TaskKind::Handle(Step::On, instance),
        (StoredKind::When, Some(form)) => TaskKind::Handle(Step::When, form),
        (StoredKind::Send(name), Some(instance)) => TaskKind::Send(
            directory
                .former_peer(name)
                .ok_or_else(|| lacks("peer", name))?,
            instance,
        ),
        (_, None) => return Err(Error::new("it names no message")),
    };
    let fault = note.error.as_deref().map(fault_of_text);
    let task = Task {
        id: TaskId(id),
        role,
        system,
        kind,
        due: note.due.map(clock::instant_of),
    };
    Ok((task, fault))
}

/// Gives the engine a stored task. One that cannot be taken up is returned as it is then to be
/// stored: parked until another version of the agent can.
pub(super) fn restore_task(
    engine: &mut Engine,
    id: u64,
    note: &TaskNote,
) -> Result<(), Box<TaskNote>> {
    // Only a message may have named it, and the store keeps no address for one that is relayed.
    if let StoredKind::Send(peer) = &note.kind
        && engine.directory().former_peer(peer).is_none()
    {
        engine.reach(peer);
    }
    let (task, fault) = task(engine.directory(), id, note).map_err(|error| {
        let (agent, mut note) = (engine.directory().own_name(), Box::new(note.clone()));
        tracing::warn!(agent, %error, "the stored task {id} is parked, and is left in the store");
        if (note.error.as_deref()).is_none_or(|it| fault_of_text(it).awaits == Awaits::Version) {
            let (text, awaits) = (error.to_string(), Awaits::Version);
            note.error = Some(fault_text(&Fault { text, awaits }));
        }
        note
    })?;
    engine.restore_task(task, fault);
    Ok(())
}

/// As [`task`], with a warning if it cannot be taken up.
pub(super) fn usable_task(
    directory: &Directory,
    id: u64,
    note: &TaskNote,
) -> Option<(Task, Option<Fault>)> {
    let warn = |error: &Error| {
        tracing::warn!(agent = directory.own_name(), %error, "the stored task {id} is left in the store");
    };
    task(directory, id, note).inspect_err(warn).ok()
}
