//! The enactments that commits have changed, for an index of the open ones.

use foldhash::HashSet;

use super::Engine;
use super::histories::EnactmentKey;
use super::journal::Commit;

/// Beyond this many, it only remembers that it has lost count.
const MOST: usize = 200_000;

/// It leaves out a *brief* enactment: one that is complete, and began so lately that the index
/// cannot have met it. Those with commitments are indexed whether or not they are complete.
#[derive(Default)]
pub(crate) struct Touched {
    keys: HashSet<EnactmentKey>,
    /// By role: its adapter's clock, from which on the index has met no new enactment. It is empty
    /// until the first commit for which that is so.
    since: Vec<u64>,
    /// The list that the index is about to take, and what `since` will be then.
    closed: Option<(HashSet<EnactmentKey>, Vec<u64>)>,
    /// Whether the index may yet meet enactments that begin now.
    lists_brief: bool,
    is_used: bool,
    is_partial: bool,
}

impl Touched {
    pub(crate) fn is_unused(&self) -> bool {
        !self.is_used
    }

    /// Notes that there have been changes that it does not list.
    pub(crate) fn lose_count(&mut self) {
        (self.keys, self.is_used, self.is_partial) = (HashSet::default(), true, true);
    }

    /// Begins another list. Until this one is taken, it loses those that prove to be brief.
    pub(crate) fn close(&mut self) {
        self.closed = Some((std::mem::take(&mut self.keys), Vec::new()));
        self.is_used = false;
    }

    /// The closed list, if nothing has been lost and it `is_wanted`. Otherwise the index reads
    /// whatever the store has, so nothing is left out until [`omit_brief`](Self::omit_brief).
    pub(crate) fn take(&mut self, is_wanted: bool) -> Option<Vec<EnactmentKey>> {
        if let Some((keys, since)) = self.closed.take().filter(|_| is_wanted && !self.is_partial) {
            self.since = since;
            return Some(keys.into_iter().collect());
        }
        *self = Self::default();
        self.lists_brief = true;
        None
    }

    /// Notes that the index will not meet, unbidden, an enactment that a later commit begins.
    pub(crate) fn omit_brief(&mut self) {
        self.lists_brief = false;
    }
}

impl Engine {
    /// The commit must have just begun, so that memory has what the store will.
    pub(crate) fn note_touched(&self, commit: &Commit, touched: &mut Touched) {
        let next = touched.closed.as_mut().map(|it| &mut it.1);
        for since in next.into_iter().chain([&mut touched.since]) {
            if since.is_empty() && !touched.lists_brief {
                since.extend(self.histories.committed_clocks());
            }
        }
        for (role, instance, recorded) in commit.history.messages() {
            let (adapter, key) = (self.adapter(role), self.histories.key(role, instance));
            let since = (touched.since.get(role.index()).copied())
                .filter(|_| self.directory[role].protocol.commitments.is_empty());
            let is_brief = |(id, since)| adapter.is_complete(id) && adapter.began_since(id, since);
            adapter.turn_to(Some(recorded.enactment));
            touched.is_used = true;
            if adapter
                .enactment_of(instance)
                .zip(since)
                .is_some_and(is_brief)
            {
                touched.keys.remove(&key);
                if let Some((closed, _)) = &mut touched.closed {
                    closed.remove(&key);
                }
            } else {
                touched.keys.insert(key);
            }
        }
        if touched.keys.len() > MOST {
            touched.lose_count();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{ROLE, SELLER, epoch, route, sale, shop, storage};
    use super::super::{Lookup, PlayedRole, Setup};
    use super::*;
    use crate::adapter::{Change, Instance, Query};
    use crate::config::Limits;
    use crate::value::Value;

    fn seller() -> Engine {
        let setup = Setup {
            name: "sue".to_owned(),
            route: route("sue"),
            facilitator: None,
            roles: vec![PlayedRole::new(sale(), SELLER, |_, _| false)],
            triggers: Vec::new(),
            limits: Limits {
                resident: 4,
                ..Limits::default()
            },
            reports_forms: false,
            is_traced: false,
            random: fastrand::Rng::with_seed(1),
        };
        let mut engine = Engine::new(setup, storage(false));
        engine.set_peer("bob", &"".into(), route("bob")).unwrap();
        (engine.set_up_system("main", &shop("bob", "sue"), true)).unwrap();
        engine
    }

    /// Commits some steps, each an enactment and the number of a message. The third completes it.
    fn commit(engine: &mut Engine, touched: &mut Touched, steps: &[(i64, usize)]) {
        for &(id, message) in steps {
            let values = std::iter::repeat_n(Value::Int(id), message + 1);
            let (instance, mut change) = (
                Instance::new(message, 0, values.collect()),
                Change::default(),
            );
            if message == 1 {
                let mut draft = engine.adapter(ROLE).draft();
                engine.adapter(ROLE).stage(&mut draft, &[instance]).unwrap();
                engine.histories.apply(ROLE, &mut draft, &mut change);
            } else {
                (engine.histories.receive(ROLE, instance, &mut change)).unwrap();
            }
            engine.follow_change(epoch(), ROLE, &mut change);
        }
        let commit = engine.begin_commit(epoch());
        engine.note_touched(&commit, touched);
        engine.handle_committed(epoch());
    }

    fn assert_lists(touched: &mut Touched, ids: &[i64]) {
        touched.close();
        assert_closed(touched, ids);
    }

    fn assert_closed(touched: &mut Touched, ids: &[i64]) {
        let keys = touched.take(true).unwrap();
        let is_listed = |id: &i64| keys.iter().any(|it| it.values[0] == Value::Int(*id));
        assert!(
            keys.len() == ids.len() && ids.iter().all(is_listed),
            "{keys:?}"
        );
    }

    #[test]
    fn only_what_has_begun_and_ended_since_the_index_last_looked_is_left_out() {
        let (engine, touched) = (&mut seller(), &mut Touched::default());
        commit(
            engine,
            touched,
            &[(1, 0), (2, 0), (1, 1), (3, 0), (3, 1), (3, 2)],
        );
        commit(engine, touched, &[(1, 2)]);
        assert_lists(touched, &[2]);
        commit(engine, touched, &[(2, 1), (2, 2)]);
        assert_lists(touched, &[2]);
    }

    #[test]
    fn what_ends_before_its_list_is_taken_is_left_out_and_what_ends_later_is_listed_again() {
        let (engine, touched) = (&mut seller(), &mut Touched::default());
        commit(engine, touched, &[(1, 0), (1, 1), (2, 0), (2, 1)]);
        touched.close();
        commit(engine, touched, &[(1, 2), (3, 0), (3, 1), (4, 0)]);
        assert_closed(touched, &[2]);
        commit(engine, touched, &[(2, 2), (3, 2)]);
        assert_lists(touched, &[2, 4]);
    }

    #[test]
    fn what_the_index_may_meet_while_it_catches_up_is_listed_when_it_ends() {
        let (engine, touched) = (&mut seller(), &mut Touched::default());
        touched.close();
        touched.lose_count();
        assert!(touched.take(true).is_none());
        commit(engine, touched, &[(1, 0), (1, 1)]);
        touched.omit_brief();
        commit(engine, touched, &[(1, 2), (2, 0), (2, 1), (2, 2)]);
        assert_lists(touched, &[1]);
    }

    #[test]
    fn the_forms_of_an_enactment_in_memory_are_found_there_though_others_have_left() {
        let (engine, touched) = (&mut seller(), &mut Touched::default());
        commit(engine, touched, &[1, 2, 3, 4, 5].map(|id| (id, 0)));
        let has_all = |id: Option<Value>| {
            let query = Query {
                message: 1,
                system: None,
                values: id.iter().map(|it| (0, it)).collect(),
            };
            engine.has_all(&Lookup {
                role: ROLE,
                query,
                forms: true,
                limit: 1,
            })
        };
        let ids = [None, Some(1), Some(2)].map(|it| it.map(Value::Int));
        assert_eq!(ids.map(has_all), [false, false, true]);
    }
}
