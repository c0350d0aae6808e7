//! Orders handlers: one at a time within an enactment, and concurrently across enactments.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::adapter::{EnactmentId, Instance};

/// Which of a message's handlers is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// For a reception.
    On,
    /// For a newly enabled form.
    When,
}

/// A handler that is due, with its message or form.
#[derive(Clone, Debug)]
pub(super) struct Job {
    pub(super) lane: Lane,
    pub(super) step: Step,
    pub(super) instance: Instance,
}

/// The forms that begin enactments belong to none, and share a lane in each system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Lane {
    pub(super) part: usize,
    system: usize,
    enactment: Option<EnactmentId>,
}

impl Job {
    pub(super) fn new(
        part: usize,
        enactment: Option<EnactmentId>,
        step: Step,
        instance: &Instance,
    ) -> Self {
        Self {
            lane: Lane {
                part,
                system: instance.system(),
                enactment,
            },
            step,
            instance: instance.clone(),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Lanes {
    /// Each lane that has a job ready or running, with those that wait behind it.
    busy: HashMap<Lane, VecDeque<Job>>,
    ready: VecDeque<Job>,
}

impl Lanes {
    pub(super) fn push(&mut self, job: Job) {
        match self.busy.entry(job.lane) {
            Entry::Occupied(mut waiting) => waiting.get_mut().push_back(job),
            Entry::Vacant(lane) => {
                lane.insert(VecDeque::new());
                self.ready.push_back(job);
            }
        }
    }

    /// A job to run. Its lane stays busy until `finish`.
    pub(super) fn pop(&mut self) -> Option<Job> {
        self.ready.pop_front()
    }

    pub(super) fn finish(&mut self, lane: Lane) {
        if let Entry::Occupied(mut waiting) = self.busy.entry(lane) {
            match waiting.get_mut().pop_front() {
                Some(next) => self.ready.push_back(next),
                None => drop(waiting.remove()),
            }
        }
    }

    pub(super) fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.busy.is_empty()
    }
}
