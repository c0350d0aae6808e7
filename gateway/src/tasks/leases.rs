//! Which client has which run. A run stays with a client for as long as that keeps polling, however
//! slow its handler is. It keeps its number when it is taken back, so a late answer still counts.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::{Duration, Instant};

/// How long a client may go without a poll before its runs are handed out again.
const LEASE: Duration = Duration::from_secs(5);
const MOST_CLIENTS: usize = 256;
/// A client that is told of no more than these still finds the others in the agent's log.
const MOST_FAILURES: usize = 100;

pub(super) struct Leases<W> {
    /// Runs and clients are numbered from one series.
    last_number: u64,
    runs: BTreeMap<u64, W>,
    /// The runs that no client has.
    waiting: BTreeSet<u64>,
    clients: BTreeMap<u64, Client>,
}

struct Client {
    held: HashSet<u64>,
    open_polls: usize,
    last_seen: Instant,
    /// Another client has since declared other handlers.
    is_replaced: bool,
    failures: Vec<(u64, String)>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Stranger {
    Unknown,
    Replaced,
}

impl<W> Leases<W> {
    /// Numbers from before a restart must mean nothing, so they begin at a random one.
    pub(super) fn new(first_number: u64) -> Self {
        Self {
            last_number: first_number,
            runs: BTreeMap::new(),
            waiting: BTreeSet::new(),
            clients: BTreeMap::new(),
        }
    }

    fn number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    /// The client that has been silent longest makes room for it, if there are too many.
    pub(super) fn add_client(&mut self, now: Instant) -> u64 {
        let silent = (self.clients.iter()).min_by_key(|(_, it)| (it.open_polls > 0, it.last_seen));
        if let Some((&id, _)) = silent.filter(|_| self.clients.len() >= MOST_CLIENTS) {
            self.take_back(id);
            self.clients.remove(&id);
        }
        let client = Client {
            held: HashSet::new(),
            open_polls: 0,
            last_seen: now,
            is_replaced: false,
            failures: Vec::new(),
        };
        let id = self.number();
        self.clients.insert(id, client);
        id
    }

    pub(super) fn replace_clients(&mut self) {
        for client in self.clients.values_mut() {
            client.is_replaced = true;
            self.waiting.extend(client.held.drain());
        }
    }

    fn client(&mut self, id: u64) -> Result<&mut Client, Stranger> {
        match self.clients.get_mut(&id) {
            Some(client) if client.is_replaced => Err(Stranger::Replaced),
            client => client.ok_or(Stranger::Unknown),
        }
    }

    /// `running` is all that the client has. [`end_poll`](Self::end_poll) must follow.
    pub(super) fn begin_poll(&mut self, id: u64, running: &[u64]) -> Result<(), Stranger> {
        self.client(id)?.open_polls += 1;
        self.take_back(id);
        let held = running.iter().copied().filter(|it| self.waiting.remove(it));
        let held = held.collect();
        self.client(id)?.held = held;
        Ok(())
    }

    /// A poll that was not answered has lost its connection, and most likely its client.
    pub(super) fn end_poll(&mut self, now: Instant, id: u64, is_answered: bool) {
        let Some(client) = self.clients.get_mut(&id) else {
            return;
        };
        (client.open_polls, client.last_seen) = (client.open_polls - 1, now);
        if !is_answered && client.open_polls == 0 {
            self.take_back(id);
        }
    }

    fn take_back(&mut self, id: u64) {
        if let Some(client) = self.clients.get_mut(&id) {
            self.waiting.extend(client.held.drain());
        }
    }

    /// Takes back the runs of the clients that have stopped polling.
    pub(super) fn expire(&mut self, now: Instant) {
        for client in self.clients.values_mut() {
            if client.open_polls == 0 && now >= client.last_seen + LEASE {
                self.waiting.extend(client.held.drain());
            }
        }
    }

    pub(super) fn add(&mut self, work: W) -> u64 {
        let run = self.number();
        self.runs.insert(run, work);
        self.waiting.insert(run);
        run
    }

    pub(super) fn held(&mut self, id: u64) -> Result<usize, Stranger> {
        Ok(self.client(id)?.held.len())
    }

    /// Gives a client the oldest waiting run that `offer` does not end, with what that makes of it.
    pub(super) fn hand_out<T>(
        &mut self,
        id: u64,
        mut offer: impl FnMut(u64, W) -> Option<(W, T)>,
    ) -> Option<T> {
        let client = self.clients.get_mut(&id)?;
        loop {
            let run = self.waiting.pop_first()?;
            if let Some((work, offered)) = self.runs.remove(&run).and_then(|it| offer(run, it)) {
                self.runs.insert(run, work);
                client.held.insert(run);
                return Some(offered);
            }
        }
    }

    /// Ends each waiting run that `keep` does not give back.
    pub(super) fn retain_waiting(&mut self, mut keep: impl FnMut(W) -> Option<W>) {
        self.waiting.retain(|&run| {
            let kept = self.runs.remove(&run).and_then(&mut keep);
            kept.map(|it| self.runs.insert(run, it)).is_some()
        });
    }

    pub(super) fn get(&self, run: u64) -> Option<&W> {
        self.runs.get(&run)
    }

    pub(super) fn is_waiting(&self, run: u64) -> bool {
        self.waiting.contains(&run)
    }

    /// Ends a run, whoever has it.
    pub(super) fn remove(&mut self, run: u64) -> Option<W> {
        if !self.waiting.remove(&run) {
            (self.clients.values_mut().rev()).any(|it| it.held.remove(&run));
        }
        self.runs.remove(&run)
    }

    pub(super) fn add_failure(&mut self, id: u64, run: u64, error: String) {
        let client = self.clients.get_mut(&id);
        if let Some(client) = client.filter(|it| it.failures.len() < MOST_FAILURES) {
            client.failures.push((run, error));
        }
    }

    pub(super) fn take_failures(&mut self, id: u64) -> Vec<(u64, String)> {
        let client = self.clients.get_mut(&id);
        client.map_or_else(Vec::new, |it| std::mem::take(&mut it.failures))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(leases: &mut Leases<char>, client: u64) -> String {
        std::iter::from_fn(|| leases.hand_out(client, |_, it| Some((it, it)))).collect()
    }

    /// The first client has been given the runs `a` and `b`, by a poll that is still open.
    fn two_clients(now: Instant) -> (Leases<char>, [u64; 2], [u64; 2]) {
        let mut leases = Leases::new(0);
        let clients = [(); 2].map(|()| leases.add_client(now));
        let runs = ['a', 'b'].map(|it| leases.add(it));
        assert_eq!(leases.begin_poll(clients[0], &[]), Ok(()));
        assert_eq!(take(&mut leases, clients[0]), "ab");
        (leases, clients, runs)
    }

    #[test]
    fn runs_stay_with_a_client_until_it_has_not_polled_for_a_lease() {
        let now = Instant::now();
        let (mut leases, [first, second], [a, _]) = two_clients(now);
        let later = now + 100 * LEASE;
        leases.expire(later);
        leases.end_poll(later, first, true);
        leases.expire(later + LEASE / 2);
        assert_eq!(take(&mut leases, second), "");
        leases.expire(later + LEASE);
        assert_eq!(take(&mut leases, second), "ab");
        // The first answer counts, whoever gives it.
        assert_eq!([leases.remove(a), leases.remove(a)], [Some('a'), None]);
        assert_eq!(leases.held(second), Ok(1));
    }

    #[test]
    fn a_broken_poll_frees_the_runs_and_the_next_claims_those_that_its_client_still_has() {
        let now = Instant::now();
        let (mut leases, [first, second], [a, b]) = two_clients(now);
        leases.end_poll(now, first, false);
        assert!(leases.is_waiting(a) && leases.is_waiting(b));
        assert_eq!(leases.begin_poll(first, &[a, 999]), Ok(()));
        assert_eq!(take(&mut leases, second), "b");
        assert_eq!(leases.begin_poll(first, &[b]), Ok(()));
        assert_eq!(take(&mut leases, second), "a");
    }

    #[test]
    fn clients_are_replaced_and_the_most_silent_makes_room() {
        let now = Instant::now();
        let (mut leases, [first, second], _) = two_clients(now);
        leases.replace_clients();
        let others: Vec<_> = (1..MOST_CLIENTS)
            .map(|_| leases.add_client(now + LEASE))
            .collect();
        assert_eq!(leases.held(first), Err(Stranger::Replaced));
        assert_eq!(leases.held(second), Err(Stranger::Unknown));
        assert_eq!(take(&mut leases, others[0]), "ab");
    }
}
