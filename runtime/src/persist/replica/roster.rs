//! What a replica learns of the others through the store: their systems, their counts, and the
//! work of those that have gone.

use std::sync::atomic::Ordering;

use super::member::Member;
use crate::Result;
use crate::collections::SortedMap;
use crate::config::Peer;
use crate::engine::TaskId;
use crate::kqml::Router;
use crate::persist::description::OtherVersions;
use crate::persist::evolution::Company;
use crate::persist::remembered::{Remembered, known_part, route};
use crate::persist::{records, recovery};
use crate::store::notes::{self, DirectoryNote, Dropped, Note, ReplicaNote, Tally, TaskNote};
use crate::store::{ROSTER, Session, Store};

/// The replicas that may have tasks in the store, by number.
type Roster = SortedMap<u64, ReplicaNote>;

async fn read_roster(store: &dyn Store) -> Result<Roster> {
    let all = ReplicaNote::all(store).await?.into_iter();
    all.map(|(number, note)| Ok((number.parse()?, note)))
        .collect()
}

/// The replicas that are running. Those that wait to start are not on the roster yet.
pub(super) async fn company(store: &dyn Store, session: &dyn Session) -> Result<Company> {
    let (roster, mut others) = (read_roster(store).await?, session.present().await?);
    others.retain(|it| roster.contains_key(it) && *it != session.replica());
    Ok(Company {
        own: session.replica(),
        others,
        is_rejoining: false,
    })
}

impl Member {
    pub(super) async fn survey(&mut self, router: &Router) -> Result<()> {
        let store = &*self.stored.store.clone();
        let (members, versions, tallies, mut marks, dropped) = tokio::try_join!(
            read_roster(store),
            OtherVersions::all(store),
            Tally::all(store),
            DirectoryNote::all(store),
            Dropped::all(store)
        )?;
        self.drop_tasks(dropped).await?;
        self.count_open(&tallies, &members);
        self.follow_versions(&versions);
        let mark = marks.remove("").map(|directory| directory.mark);
        if std::mem::replace(&mut self.directory_mark, mark) != mark {
            // A task that could not be done may have lacked its system.
            self.examined.clear();
            self.learn_directory(router).await?;
        }
        // After the roster, so that whoever is on it had entered.
        let present = self.session()?.present().await?;
        let is_settled = |replica| present.contains(replica) || self.examined.contains(replica);
        if members.keys().all(is_settled) || self.stored.engine.lock().is_stopping() {
            return Ok(());
        }
        (self.session()?.lock(vec![ROSTER.to_owned()], Vec::new())).await?;
        self.learn_directory(router).await?;
        self.take_over().await?;
        self.commit().await
    }

    /// Drops those of its tasks that an operator has deleted from the store.
    async fn drop_tasks(&mut self, mut dropped: SortedMap<String, Dropped>) -> Result<()> {
        let number = self.session()?.replica();
        dropped.retain(|_, it| it.replica == number);
        if dropped.is_empty() {
            return Ok(());
        }
        let ids = dropped.keys().filter_map(|it| it.parse().ok().map(TaskId));
        self.stored.engine.update().drop_tasks(ids);
        (self.writes).extend(dropped.keys().map(|it| Dropped::delete(it)));
        self.commit().await
    }

    pub(super) fn follow_versions(&self, versions: &SortedMap<String, OtherVersions>) {
        let is_mixed = versions.values().any(|it| it.unsettled.is_some());
        (self.stored.has_doubtful_forms).store(is_mixed, Ordering::Relaxed);
        recovery::count_set_aside(&mut self.stored.engine.lock(), versions);
    }

    fn count_open(&self, tallies: &SortedMap<String, Tally>, roster: &Roster) {
        let directory = self.stored.engine.directory();
        for (id, role) in directory.roles().filter(|(_, role)| role.is_evictable) {
            let name = records::role_name(role);
            let opened = roster.values().filter_map(|it| it.opened.get(&name));
            let open = tallies.get(&name).map_or(0, |it| it.open) + opened.sum::<i64>();
            (self.stored.engine.lock()).set_open(id, open.try_into().unwrap_or(0));
        }
    }

    /// Takes up the peers and systems that other replicas have added or removed, and their members.
    pub(super) async fn learn_directory(&mut self, router: &Router) -> Result<()> {
        let engine = &self.stored.engine;
        let agent = engine.directory().own_name().to_owned();
        let remembered = Remembered::read(&*self.stored.store, &agent).await?;
        for (name, peer) in (remembered.peers.iter()).filter(|it| !self.configured.contains(&it.0))
        {
            let peer = Peer::from_note(peer);
            let route = route(&self.endpoint, name, &peer);
            let set = route.and_then(|route| engine.update().set_peer(name, &peer, route));
            match set.and_then(|()| peer.parse_address()) {
                Ok(address) => router.add_peer(name, address),
                Err(error) => tracing::warn!(agent, %error, "the stored peer `{name}` is left out"),
            }
        }
        for (name, system) in &remembered.systems {
            if engine.directory().is_left_out(name) {
                continue;
            }
            let system = known_part(&engine.directory(), system);
            let added = remembered.restore(&mut engine.update(), name, &system);
            if let Err(error) = added {
                tracing::warn!(agent, %error, "the stored system `{name}` is left out");
            }
        }
        let stored = remembered
            .peers
            .into_keys()
            .filter(|it| !self.configured.contains(it));
        let before = std::mem::replace(&mut self.learned, stored.collect());
        for name in before.difference(&self.learned) {
            if engine.update().forget_peer(name) {
                router.forget_peer(name);
            }
        }
        Ok(())
    }

    /// Makes this replica's the tasks that no replica that is present has. It needs the roster's
    /// lock, and a commit must follow.
    pub(super) async fn take_over(&mut self) -> Result<()> {
        self.record_systems().await?;
        let (store, number) = (&*self.stored.store.clone(), self.session()?.replica());
        let mut gone = read_roster(store).await?;
        let present = self.session()?.present().await?;
        gone.retain(|replica, _| !present.contains(replica));
        let (mut tasks, mut tallies, mut dropped) =
            tokio::try_join!(TaskNote::all(store), Tally::all(store), Dropped::all(store))?;
        // Its replica may have stored it again, before it learnt that it was to drop it.
        dropped.retain(|_, it| !present.contains(&it.replica));
        tasks.retain(|name, _| !dropped.contains_key(name));
        for name in dropped.keys() {
            (self.writes).extend([Dropped::delete(name), TaskNote::delete(name)]);
        }

        self.examined.clear();
        let mut stranded = Vec::new();
        for (name, mut note) in tasks {
            if note.replica.is_some_and(|owner| !gone.contains_key(&owner)) {
                continue;
            }
            let id = name.parse()?;
            let restored = records::restore_task(&mut self.stored.engine.update(), id, &note);
            match restored {
                Ok(()) => {
                    note.replica = Some(number);
                    self.writes.push(note.put(&name));
                }
                Err(parked) => {
                    self.examined.extend(note.replica);
                    self.writes.push(parked.put(&name));
                    stranded.extend(records::stranded(
                        &self.stored.engine.directory(),
                        *parked,
                        id,
                    ));
                }
            }
        }
        self.stored.engine.lock().set_stranded(stranded);
        for (replica, note) in gone {
            for (role, opened) in note.opened {
                let tally = tallies.or_default(role.clone());
                tally.open += opened;
                self.writes.push(tally.put(&role));
            }
            let name = notes::numbered(replica);
            self.writes.push(if self.examined.contains(&replica) {
                ReplicaNote::default().put(&name)
            } else {
                ReplicaNote::delete(&name)
            });
        }
        self.writes.push(self.roster_entry(number));
        Ok(())
    }
}
