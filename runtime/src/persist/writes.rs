//! A commit's changes as a store's writes.

use foldhash::HashSet;

use super::{commitments, records, rows, traces};
use crate::adapter::Instance;
use crate::clock;
use crate::engine::{
    Commit, Directory, Fault, MessageId, Party, PlayedRole, SystemId, Task, TaskChange, TaskKind,
};
use crate::presence::Presence;
use crate::store::buffer::{Buffered, BufferedEntry, BufferedName};
use crate::store::notes::{self, MemberNote, Note, RetiredNote, TaskNote};
use crate::store::{Write, WriteBuffer};

/// Adds a commit's changes to a buffer. Its tasks belong to `owner`, if it has a number.
pub(super) fn write(
    directory: &Directory,
    commit: &Commit,
    owner: Option<u64>,
    out: &mut WriteBuffer,
) {
    let forgotten = commit.forgotten.iter();
    let names = forgotten.map(|key| records::enactment_name(directory, key));
    let mut rare: Vec<_> = (names.flat_map(|it| [it.outcomes(), it].map(Write::Forget))).collect();
    let notes = commit.notes.iter().cloned();
    rare.extend(notes.map(|(key, text)| Write::Put(key, text)));
    let parties = commit.parties.iter();
    rare.extend(parties.map(|(party, presence)| party_write(directory, party, *presence)));
    traces::write(directory, commit, &mut rare);
    out.append(&rare);

    write_events(directory, commit, out);
    rare.clear();
    commitments::write_reviews(directory, commit, &mut rare);
    out.append(&rare);
    for (id, change) in commit.tasks.iter() {
        let key = out.text(|text| {
            text.push_str(TaskNote::PREFIX);
            notes::write_numbered(text, id.0);
        });
        let write = match change {
            TaskChange::Put(task, fault) => Buffered::Put(
                key,
                out.text(|text| write_task(text, directory, (task, fault), owner)),
            ),
            TaskChange::Remove => Buffered::Delete(key),
        };
        out.push(write);
    }
}

fn write_events(directory: &Directory, commit: &Commit, out: &mut WriteBuffer) {
    // A form that comes and goes within one commit never reaches the store.
    let room = || HashSet::with_capacity_and_hasher(commit.events.len(), <_>::default());
    let (mut added, mut removed) = (room(), room());
    for event in &commit.events {
        let (id, change) = (event.role, &event.change);
        added.extend(change.added.iter().map(|form| (id, form.identity())));
        removed.extend(change.removed.iter().map(|form| (id, form.identity())));
    }
    let time = clock::now();
    for event in &commit.events {
        let (id, change, role) = (event.role, &event.change, &directory[event.role]);
        for (_, instance) in &change.instances {
            let entry = entry(out, directory, role, instance, event.time.unwrap_or(time));
            out.push(Buffered::AddMessage(entry));
        }
        if !role.is_evictable {
            continue;
        }
        for form in (change.removed.iter()).filter(|it| !added.contains(&(id, it.identity()))) {
            let name = enactment_name(out, directory, role, form);
            let identity = out.text(|text| rows::write_identity(text, &role.protocol, form));
            out.push(Buffered::RemoveForm(name, identity));
        }
        for form in change.added.iter().filter(|it| !it.values.is_empty()) {
            if !removed.contains(&(id, form.identity())) {
                let entry = entry(out, directory, role, form, time);
                let identity = out.text(|text| rows::write_identity(text, &role.protocol, form));
                out.push(Buffered::AddForm(entry, identity));
            }
        }
    }
}

/// That of an instance, or of a form that belongs to an enactment.
fn enactment_name(
    out: &mut WriteBuffer,
    directory: &Directory,
    role: &PlayedRole,
    instance: &Instance,
) -> BufferedName {
    let schema = role.schema(MessageId::of(instance));
    let value = |&key: &usize| Some((key, instance.values.get(schema.slot(key)?)?));
    let keys = role.common_keys.iter().filter_map(value);
    let keys = out.text(|text| rows::write_canonical(text, &role.protocol, keys));
    let system = &directory[SystemId::of(instance)].name;
    out.name([&role.protocol_name, &role.name, system], keys)
}

fn entry(
    out: &mut WriteBuffer,
    directory: &Directory,
    role: &PlayedRole,
    instance: &Instance,
    time: i64,
) -> BufferedEntry {
    BufferedEntry {
        enactment: enactment_name(out, directory, role, instance),
        message: out.copy(&role.schema(MessageId::of(instance)).name),
        bindings: out.text(|text| rows::write_bindings(text, &role.protocol, instance)),
        time,
    }
}

/// The JSON of its [`TaskNote`]. Every message has a task that sends it, so that kind is written
/// without making the note.
fn write_task(
    out: &mut String,
    directory: &Directory,
    (task, fault): (&Task, Option<&Fault>),
    replica: Option<u64>,
) {
    let (TaskKind::Send(peer, instance), None, None) = (&task.kind, task.due, fault) else {
        let note = TaskNote {
            replica,
            ..records::task_note(directory, task, fault)
        };
        return out.push_str(&serde_json::to_string(&note).unwrap_or_default());
    };
    let role = &directory[task.role];
    for (before, text) in [
        (r#"{"protocol":"#, &*role.protocol_name),
        (r#","role":"#, &*role.name),
        (r#","duty":{"send":"#, &*directory[*peer].name),
        (r#"},"subject":{"system":"#, &*directory[task.system].name),
        (
            r#","message":"#,
            &*role.schema(MessageId::of(instance)).name,
        ),
    ] {
        out.push_str(before);
        rows::write_string(out, text);
    }
    out.push_str(r#","bindings":"#);
    rows::write_bindings(out, &role.protocol, instance);
    out.push('}');
    if let Some(replica) = replica {
        out.push_str(r#","replica":"#);
        out.push_str(itoa::Buffer::new().format(replica));
    }
    out.push('}');
}

fn party_write(directory: &Directory, party: &Party, presence: Presence) -> Write {
    let system = &directory[party.system()];
    match party {
        Party::System(_) if presence == Presence::Present => RetiredNote::delete(&system.name),
        Party::System(_) => RetiredNote { presence }.put(&system.name),
        Party::Member(_, role, agent) => {
            let note = MemberNote {
                system: system.name.to_string(),
                role: system.protocol.roles[*role].clone(),
                agent: agent.to_string(),
                presence,
            };
            note.put(&note.name())
        }
    }
}
