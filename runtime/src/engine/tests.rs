//! Drives a buyer and a seller by hand, in an order that a seed chooses, through a network that
//! loses, repeats and reorders, and stores that fail.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::testing::{BUYER, ROLE, SELLER, caller, epoch, rfq, route, sale, shop, storage};
use super::{
    Commit, Emission, Engine, Fetch, Fetched, Job, Output, PlayedRole, Scope, Setback, Setup, Step,
    Task, TaskChange, TaskId, Waiter, WaiterId,
};
use crate::adapter::Instance;
use crate::config::Limits;
use crate::transport::Packet;
use crate::value::Value;
use crate::wire::{Codec, Formats, Item, Label, Packer, ReturnPath};

const NAMES: [&str; 2] = ["bob", "sue"];
const SALES: u64 = 12;

/// An engine, with all that its driver and its store would keep.
struct Node {
    role: usize,
    engine: Engine,
    stored: Vec<Instance>,
    stored_tasks: BTreeMap<TaskId, Task>,
    load: Option<Vec<Fetch>>,
    commit: Option<Commit>,
    /// Each with what it wants to send, and whether it waits to be woken.
    authors: Vec<(Waiter, Option<Job>, Emission, bool)>,
    waiters: u64,
    /// The packets on their way to it.
    network: Vec<String>,
}

impl Node {
    fn new(role: usize, loads_expire: bool, rng: &mut Rng) -> Self {
        let handles = |step, message: super::MessageId| {
            step == Step::On && message.index() == usize::from(role == BUYER)
        };
        let setup = Setup {
            name: NAMES[role].to_owned(),
            route: route(NAMES[role]),
            facilitator: None,
            roles: vec![PlayedRole::new(sale(), role, handles)],
            triggers: Vec::new(),
            limits: Limits {
                resident: 2,
                backlog: 2,
                attempts: u32::MAX,
                handlers: 2,
                ..Limits::default()
            },
            reports_forms: false,
            is_traced: false,
            random: rng.fork(),
        };
        let (mut engine, peer) = (Engine::new(setup, storage(loads_expire)), NAMES[1 - role]);
        engine.set_peer(peer, &"".into(), route(peer)).unwrap();
        (engine.set_up_system("main", &shop("bob", "sue"), true)).unwrap();
        Self {
            role,
            engine,
            stored: Vec::new(),
            stored_tasks: BTreeMap::new(),
            load: None,
            commit: None,
            authors: Vec::new(),
            waiters: 0,
            network: Vec::new(),
        }
    }

    fn has_stored(&self, instance: &Instance) -> bool {
        (self.stored.iter())
            .any(|it| it.message() == instance.message() && it.values == instance.values)
    }

    fn add_author(&mut self, job: Option<Job>, member: Instance) {
        self.waiters += 1;
        let waiter = Waiter {
            run: job.as_ref().map(|it| it.run),
            ..caller(self.waiters)
        };
        let mut emission = self.engine.emission(ROLE);
        emission.members.push(member);
        self.authors.push((waiter, job, emission, false));
    }

    /// A handler answers with a new value each time, so one that took effect twice would show.
    fn start_job(&mut self, now: Instant, rng: &mut Rng) {
        match self.engine.poll_job() {
            Some(job) if rng.u8(..20) == 0 => {
                (self.engine).handle_setback(now, &job, Setback::Failed(String::new()));
            }
            Some(job) => {
                let cause = job.task().subject().unwrap().clone();
                let values = cause
                    .values
                    .iter()
                    .cloned()
                    .chain([Value::Int(rng.i64(..))]);
                self.add_author(
                    Some(job),
                    Instance::new(cause.message() + 1, 0, values.collect()),
                );
            }
            None => {}
        }
    }

    fn emit(&mut self, now: Instant, rng: &mut Rng) {
        let awake = (0..self.authors.len()).filter(|&it| !self.authors[it].3);
        let Some(position) = rng.choice(awake.collect::<Vec<_>>()) else {
            return;
        };
        let (waiter, _, emission, is_asleep) = &mut self.authors[position];
        let emissions = std::slice::from_mut(emission);
        let Poll::Ready(sent) = (self.engine).handle_emission(now, *waiter, emissions, waiter.run)
        else {
            return *is_asleep = true;
        };
        let (waiter, job, ..) = self.authors.remove(position);
        self.engine.release(waiter);
        match (job, sent) {
            (Some(job), Ok(_)) => self.engine.handle_success(&job),
            (Some(job), Err(error)) => {
                (self.engine).handle_setback(now, &job, Setback::Failed(error.to_string()));
            }
            (None, _) => {}
        }
    }

    fn serve_load(&mut self, now: Instant, rng: &mut Rng, loads_expire: bool) {
        let Some(fetches) = self.load.take() else {
            // Where loads expire, each is part of the transaction that the next commit ends.
            if !(loads_expire && self.commit.is_some()) {
                self.load = self.engine.poll_load();
            }
            return;
        };
        let loaded = fetches.into_iter().map(|fetch| {
            let Scope::Enactment(key) = &fetch.scope else {
                panic!("a sale's rules do not span enactments");
            };
            let instances = self
                .stored
                .iter()
                .filter(|it| it.values[0] == key.values[0]);
            let found = Fetched::Evicted(instances.cloned().collect::<Vec<_>>().into());
            (
                fetch,
                if rng.u8(..20) == 0 {
                    Err(String::new().into())
                } else {
                    Ok(found)
                },
            )
        });
        self.engine.handle_loaded(now, loaded);
    }

    /// A commit that fails is tried again, or leaves the engine unsure of whether it took effect.
    fn serve_commit(&mut self, now: Instant, rng: &mut Rng, loads_expire: bool) {
        let Some(commit) = self.commit.take_if(|_| rng.u8(..4) > 0) else {
            let is_in_use = self.load.is_some() || self.engine.has_unused_load();
            if self.commit.is_none() && !(loads_expire && is_in_use && rng.u8(..8) > 0) {
                self.commit = self.engine.poll_commit(now);
            }
            return;
        };
        let is_unsure = rng.u8(..25) == 0;
        if !is_unsure || rng.bool() {
            for (_, instance, _) in commit.history.messages() {
                assert!(!self.has_stored(instance), "a message is stored twice");
                self.stored.push(instance.clone());
            }
            for (id, change) in commit.tasks.iter() {
                match change {
                    TaskChange::Put(it, _) => self.stored_tasks.insert(id, it.clone()),
                    TaskChange::Remove => self.stored_tasks.remove(&id),
                };
            }
        }
        if !is_unsure {
            return self.engine.handle_committed(now);
        }
        self.load = None;
        self.engine.reset();
        self.engine.poll_new_systems();
        for task in self.stored_tasks.values() {
            self.engine.restore_task(task.clone(), None);
        }
    }

    fn decode(&self, text: &str) -> (Arc<Packet>, Vec<Item>) {
        let from = route(NAMES[1 - self.role]).address;
        let (packet, mut items) = (Arc::new(Packet::new(from, text.into())), Vec::new());
        Formats::default().decode(&packet, &**self.engine.directory(), &mut items);
        (packet, items)
    }

    fn receive(&mut self, now: Instant, rng: &mut Rng) {
        if self.network.is_empty() || !self.engine.wants_packets() {
            return;
        }
        let position = rng.usize(..self.network.len());
        let text = match rng.u8(..10) {
            0..2 => return drop(self.network.swap_remove(position)),
            2 => self.network[position].clone(),
            _ => self.network.swap_remove(position),
        };
        let (packet, items) = self.decode(&text);
        for item in items {
            match item {
                Item::Messages(path, it) => drop(self.engine.handle_messages(now, path, it)),
                Item::Reply(reply) => drop(self.engine.handle_reply(now, &reply, &packet)),
                Item::Other(message) => panic!("{message}"),
                Item::Trace(..) => panic!("no agent here is traced"),
            }
        }
    }

    /// Checks that nothing leaves the engine before the store has what it depends on.
    fn flush(&mut self, now: Instant, peer: &mut Self, sent: &mut BTreeMap<String, Instance>) {
        let (mut packer, mut outputs, mut packets) = (Packer::default(), Vec::new(), Vec::new());
        let mut formats = Formats::default();
        let format = formats.get(Codec::Kqml);
        (self.engine).poll_transmit(now, |it| packer.add_message(format, &it.body, 250));
        packer.pack(format, 250, |it| packets.push(it.to_owned()));
        for text in packets {
            for item in peer.decode(&text).1 {
                let Item::Messages(mut path, Ok(instances)) = item else {
                    panic!("{text}");
                };
                for instance in instances {
                    assert!(self.has_stored(&instance), "sent before its commit");
                    sent.insert(labels(&path).remove(0), instance);
                    path.advance();
                }
            }
            peer.network.push(text);
        }
        self.engine.poll_outputs(&mut outputs);
        for output in outputs {
            match output {
                Output::Answer(answer) => {
                    for label in labels(&answer.path) {
                        assert!(answer.refusal.is_some() || self.has_stored(&sent[&label]));
                    }
                    let mut text = String::new();
                    format.encode_answers(NAMES[self.role], &[answer], &mut text);
                    peer.network.push(text);
                }
                Output::Wake(id) => self.wake(id),
                Output::Reset => {
                    for (waiter, ..) in self.authors.extract_if(.., |it| it.1.is_some()) {
                        self.engine.release(waiter);
                    }
                }
                Output::Parked(parked) => panic!("{parked:?}"),
                _ => {}
            }
        }
    }

    fn wake(&mut self, id: WaiterId) {
        let authors = self.authors.iter_mut().filter(|it| it.0.id == id);
        authors.for_each(|it| it.3 = false);
    }
}

fn labels(path: &ReturnPath) -> Vec<String> {
    match path.label.as_ref().unwrap() {
        Label::Named(label) => vec![label.to_string()],
        Label::Numbered(it) => (it.first..=it.last).map(|it| format!("r{it}")).collect(),
    }
}

/// Returns whether any message went in a run.
fn run(seed: u64) -> bool {
    let (mut rng, mut now, loads_expire) = (Rng::with_seed(seed), epoch(), seed % 2 == 1);
    let mut nodes = [BUYER, SELLER].map(|role| Node::new(role, loads_expire, &mut rng));
    let mut sent = BTreeMap::<String, _>::new();
    for _ in 0..1_000_000 {
        let [buyer, seller] = &mut nodes;
        if [&*buyer, &*seller]
            .iter()
            .all(|it| it.engine.is_idle() && it.authors.is_empty())
        {
            let lost: Vec<_> = (0..SALES)
                .filter(|&id| !buyer.has_stored(&rfq(0, id)))
                .collect();
            if lost.is_empty() {
                assert!(buyer.stored.iter().all(|it| seller.has_stored(it)));
                for node in [buyer, seller] {
                    assert_eq!(node.stored.len() as u64, 3 * SALES, "seed {seed}");
                    assert!(node.stored_tasks.is_empty(), "seed {seed}");
                }
                return sent.keys().any(|it| it.starts_with('r'));
            }
            for id in lost {
                buyer.add_author(None, rfq(0, id));
            }
        }
        let (node, peer) = if rng.bool() {
            (buyer, seller)
        } else {
            (seller, buyer)
        };
        match rng.u8(..6) {
            0 => node.receive(now, &mut rng),
            1 => node.start_job(now, &mut rng),
            2 => node.emit(now, &mut rng),
            3 => node.serve_load(now, &mut rng, loads_expire),
            4 => node.serve_commit(now, &mut rng, loads_expire),
            _ => {
                now += Duration::from_millis(rng.u64(..20));
                node.engine.handle_timeout(now);
            }
        }
        node.flush(now, peer, &mut sent);
    }
    panic!("seed {seed} is stuck");
}

#[test]
fn every_sale_completes_once_and_nothing_leaves_before_its_commit() {
    let cases = std::env::var("ENACT_CASES").map_or(100, |it| it.parse().unwrap());
    let with_runs = (0..cases).filter(|&seed| run(seed)).count();
    assert!(with_runs as u64 > cases / 4, "{with_runs}");
}
