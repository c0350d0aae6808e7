//! A commit's changes as a store's writes.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;

use super::{commitments, records, rows, traces};
use crate::adapter::Instance;
use crate::clock;
use crate::engine::{
    Commit, Directory, HistoryChange, MessageId, Party, PeerId, RoleId, SystemId, Task, TaskChange,
    TaskKind,
};
use crate::presence::Presence;
use crate::store::buffer::{AddedMessage, Buffered, BufferedEntry, BufferedName, Span};
use crate::store::notes::{self, MemberNote, Note, RetiredNote, TaskNote};
use crate::store::{Write, WriteBuffer};
use crate::value::Value;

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

    let mut writer = Writer {
        directory,
        out,
        owner,
        sent: HashMap::with_capacity_and_hasher(commit.history.all().len() / 4, <_>::default()),
        last_name: None,
        wrappings: HashMap::default(),
    };
    writer.write_history(commit.history.all());
    rare.clear();
    commitments::write_reviews(directory, commit, &mut rare);
    writer.out.append(&rare);
    for (id, change) in commit.tasks.iter() {
        writer.write_task(id.0, change);
    }
}

/// One of a role's forms. No two that a commit adds have the same message and sequence.
#[derive(PartialEq, Eq)]
struct FormId<'a>(RoleId, (u32, u32, u64, &'a [Value]));

impl Hash for FormId<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (message, _, sequence, _) = self.1;
        (message, sequence).hash(state);
    }
}

/// Tells an instance from the others, and is the same for its clones.
type Address = (RoleId, MessageId, SystemId, *const Value);

fn address(role: RoleId, it: &Instance) -> Address {
    (
        role,
        MessageId::of(it),
        SystemId::of(it),
        it.values.as_ptr(),
    )
}

/// It writes each text once, where it can tell cheaply that it has done so before.
struct Writer<'a> {
    directory: &'a Directory,
    out: &'a mut WriteBuffer,
    owner: Option<u64>,
    /// The messages of this commit that the agent may have to deliver.
    sent: HashMap<Address, AddedMessage>,
    /// That of the last instance or form.
    last_name: Option<(RoleId, &'a Instance, BufferedName)>,
    /// What comes before a message's bindings in the note of a task that sends it, and after them.
    wrappings: HashMap<(RoleId, MessageId, SystemId, PeerId), [Span; 2]>,
}

impl<'a> Writer<'a> {
    fn write_history(&mut self, changes: &'a [(RoleId, Instance, HistoryChange)]) {
        // A form that comes and goes within one commit never reaches the store.
        let mut added = Vec::with_capacity(changes.len() / 2);
        let mut places = HashMap::with_capacity_and_hasher(changes.len() / 2, <_>::default());
        let time = clock::now();
        for &(id, ref instance, change) in changes {
            let role = &self.directory[id];
            match change {
                HistoryChange::Recorded(recorded) => {
                    let name = self.enactment_name(id, instance);
                    let entry = self.entry(id, instance, name, recorded.time.unwrap_or(time));
                    let message = self.out.add_message(entry);
                    if role.schema(MessageId::of(instance)).sender == role.position {
                        self.sent.insert(address(id, instance), message);
                    }
                }
                _ if !role.is_evictable || instance.values.is_empty() => {}
                HistoryChange::Enabled => {
                    places.insert(FormId(id, instance.identity()), added.len());
                    added.push(Some((id, instance, self.enactment_name(id, instance))));
                }
                HistoryChange::Disabled => {
                    if let Some(place) = places.remove(&FormId(id, instance.identity())) {
                        added[place] = None;
                    } else {
                        let name = self.enactment_name(id, instance);
                        let identity = self.identity(id, instance);
                        self.out.push(Buffered::RemoveForm(name, identity));
                    }
                }
            }
        }
        for (id, form, name) in added.into_iter().flatten() {
            let (entry, identity) = (self.entry(id, form, name, time), self.identity(id, form));
            self.out.push(Buffered::AddForm(entry, identity));
        }
    }

    /// That of an instance, or of a form that belongs to an enactment.
    fn enactment_name(&mut self, id: RoleId, instance: &'a Instance) -> BufferedName {
        let role = &self.directory[id];
        let key =
            |it: &'a Instance, key: usize| it.values.get(role.schema(MessageId::of(it)).slot(key)?);
        if let Some((last_role, last, name)) = self.last_name
            && (last_role, last.system()) == (id, instance.system())
            && (role.common_keys.iter()).all(|&it| key(last, it) == key(instance, it))
        {
            return name;
        }
        let keys = (role.common_keys.iter()).filter_map(|&it| Some((it, key(instance, it)?)));
        let keys = (self.out).text(|text| rows::write_canonical(text, &role.protocol, keys));
        let system = &self.directory[SystemId::of(instance)].name;
        let name = (self.out).name([&role.protocol_name, &role.name, system], keys);
        self.last_name = Some((id, instance, name));
        name
    }

    fn entry(&mut self, id: RoleId, it: &Instance, name: BufferedName, time: i64) -> BufferedEntry {
        let role = &self.directory[id];
        BufferedEntry {
            enactment: name,
            message: self.out.copy(&role.schema(MessageId::of(it)).name),
            bindings: (self.out).text(|text| rows::write_bindings(text, &role.protocol, it)),
            time,
        }
    }

    fn identity(&mut self, id: RoleId, form: &Instance) -> Span {
        let protocol = &self.directory[id].protocol;
        (self.out).text(|text| rows::write_identity(text, protocol, form))
    }

    fn write_task(&mut self, id: u64, change: TaskChange<'_>) {
        let key = self.out.text(|text| {
            text.push_str(TaskNote::PREFIX);
            notes::write_numbered(text, id);
        });
        let TaskChange::Put(task, fault) = change else {
            return self.out.push(Buffered::Delete(key));
        };
        // Every message has a task that sends it, so that kind is written without making the note.
        if let (TaskKind::Send(peer, instance), None, None) = (&task.kind, task.due, fault)
            && let Some(&message) = self.sent.get(&address(task.role, instance))
        {
            let wrapping = self.wrapping(task, MessageId::of(instance), *peer);
            return self.out.push(Buffered::PutTask(key, message, wrapping));
        }
        let note = TaskNote {
            replica: self.owner,
            ..records::task_note(self.directory, task, fault)
        };
        let note = (self.out).copy(&serde_json::to_string(&note).unwrap_or_default());
        self.out.push(Buffered::Put(key, note));
    }

    fn wrapping(&mut self, task: &Task, message: MessageId, peer: PeerId) -> [Span; 2] {
        let (directory, role) = (self.directory, &self.directory[task.role]);
        let known = (self.wrappings).entry((task.role, message, task.system, peer));
        *known.or_insert_with(|| {
            let before = self.out.text(|out| {
                for (before, text) in [
                    (r#"{"protocol":"#, &*role.protocol_name),
                    (r#","role":"#, &*role.name),
                    (r#","duty":{"send":"#, &*directory[peer].name),
                    (r#"},"subject":{"system":"#, &*directory[task.system].name),
                    (r#","message":"#, &*role.schema(message).name),
                ] {
                    out.push_str(before);
                    rows::write_string(out, text);
                }
                out.push_str(r#","bindings":"#);
            });
            let after = self.out.text(|out| {
                out.push('}');
                if let Some(replica) = self.owner {
                    out.push_str(r#","replica":"#);
                    out.push_str(itoa::Buffer::new().format(replica));
                }
                out.push('}');
            });
            [before, after]
        })
    }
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
