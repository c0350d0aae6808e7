//! The handlers and triggers that a client in another process has declared. Their tasks are like
//! any others. Unlike the program's own, they can change while the agent runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::Engine;
use super::directory::Directory;
use super::ids::{MessageId, RoleId, SystemId};
use super::setup::{Cause, Step, TriggerRule};
use super::task::{HistoryEvent, Task, TaskKind};
use crate::adapter::Instance;
use crate::collections::SharedSort;

#[derive(Clone, Default)]
pub(crate) struct Declared {
    /// In the client's order.
    pub(crate) handlers: Vec<DeclaredHandler>,
    pub(crate) triggers: Vec<DeclaredTrigger>,
    /// Whether a client has declared anything at all, and has not withdrawn it.
    pub(crate) has_client: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct DeclaredHandler {
    pub(crate) role: RoleId,
    pub(crate) step: Step,
    pub(crate) message: MessageId,
    /// Its place in the client's list, which several roles may share.
    pub(crate) index: usize,
}

#[derive(Clone)]
pub(crate) struct DeclaredTrigger {
    pub(crate) rule: TriggerRule,
    pub(crate) awaits_commit: bool,
    pub(crate) index: usize,
}

/// A message or a form that came before a handler or trigger for it was declared.
pub(crate) struct Missed {
    pub(crate) role: RoleId,
    /// [`Step::When`] for a form.
    pub(crate) step: Step,
    pub(crate) instance: Instance,
    pub(crate) age: Duration,
}

impl Declared {
    #[inline]
    pub(crate) fn handler(&self, role: RoleId, step: Step, message: MessageId) -> Option<usize> {
        let mut handlers = self.handlers.iter();
        let found = handlers.find(|it| (it.role, it.step, it.message) == (role, step, message));
        found.map(|it| it.index)
    }

    /// Whether a task whose handler is left out is to be parked. The wrong program may have
    /// attached, and a message, unlike a form, would not be offered to the right one again.
    pub(crate) fn parks(&self, step: Step) -> bool {
        self.has_client && step == Step::On
    }

    pub(crate) fn trigger(&self, name: &str) -> Option<&DeclaredTrigger> {
        self.triggers.iter().find(|it| it.rule.name == name)
    }

    /// What it has that an earlier one lacks.
    pub(crate) fn without(&self, earlier: &Self) -> Self {
        let mut new = self.clone();
        (new.handlers).retain(|it| earlier.handler(it.role, it.step, it.message).is_none());
        (new.triggers).retain(|it| earlier.trigger(&it.rule.name).is_none());
        new
    }

    /// The tasks that it calls for, each with its delay.
    pub(crate) fn tasks_for<'a>(
        &'a self,
        directory: &'a Directory,
        it: &'a Missed,
    ) -> impl Iterator<Item = (TaskKind, Duration)> {
        let (role, is_form) = (&directory[it.role], it.step == Step::When);
        let handler = (self.handler(it.role, it.step, MessageId::of(&it.instance)))
            .filter(|_| is_form || role.is_recipient(&it.instance))
            .map(|_| TaskKind::Handle(it.step, it.instance.clone()));
        let triggers = directory.triggers().filter(move |(_, rule)| {
            !is_form && rule.cause.is(role, &it.instance) && self.trigger(&rule.name).is_some()
        });
        let decisions = triggers.map(|(id, rule)| {
            let kind = TaskKind::Decide(id, Some(it.instance.clone()), None);
            (kind, rule.delay.saturating_sub(it.age))
        });
        (handler.map(|it| (it, Duration::ZERO)).into_iter()).chain(decisions)
    }

    /// Whether it has a handler or a trigger for this message.
    pub(crate) fn awaits(&self, directory: &Directory, role: RoleId, message: &Instance) -> bool {
        let played = &directory[role];
        ((self.handler(role, Step::On, MessageId::of(message))).is_some()
            && played.is_recipient(message))
            || (self.triggers.iter()).any(|it| it.rule.cause.is(played, message))
    }
}

impl Engine {
    /// Takes the place of the last declaration.
    pub(crate) fn declare(&mut self, declared: Declared) {
        Arc::make_mut(&mut self.directory).declare(declared);
    }

    /// While a caller reads the store for what a client has missed, the engine keeps what happens
    /// meanwhile, for [`catch_up`](Self::catch_up).
    pub(crate) fn keep_events(&mut self, keeps: bool) {
        self.kept_events = keeps.then(Vec::new);
    }

    /// Makes the tasks that the `new` part of the declaration would have had, for what has been
    /// read from the store and for the kept events.
    pub(crate) fn catch_up(&mut self, now: Instant, new: &Declared, mut missed: Vec<Missed>) {
        let events = self.kept_events.take().unwrap_or_default();
        missed.extend(events.iter().flat_map(|it| missed_in(it)));
        // An enactment's `on_` handlers run before the `when_` handlers that they lead to.
        missed.shared_sort_by_key(|it| it.step == Step::When);
        let (directory, mut seen) = (self.directory.clone(), HashSet::default());
        for it in &missed {
            let (instance, system) = (&it.instance, SystemId::of(&it.instance));
            let identity = (instance.message(), system, &instance.values);
            // The forms that begin enactments there are still to be announced.
            let is_early = it.step == Step::When
                && instance.values.is_empty()
                && self.new_systems.iter().any(|it| it.entry.id == system);
            if !is_early && seen.insert((it.role, it.step == Step::When, identity)) {
                for (kind, delay) in new.tasks_for(&directory, it) {
                    self.add_late_task(now, it.role, system, kind, delay);
                }
            }
        }
        // Every run for any change sees the same forms, so one stands for all that were missed.
        let played = (directory.systems().iter()).find_map(|it| Some((*it.played.first()?, it.id)));
        for (id, rule) in directory.triggers() {
            if let (Cause::Change, Some((role, system))) = (&rule.cause, played)
                && new.trigger(&rule.name).is_some()
            {
                let kind = TaskKind::Decide(id, None, None);
                self.add_late_task(now, role, system, kind, rule.delay);
            }
        }
    }

    fn add_late_task(
        &mut self,
        now: Instant,
        role: RoleId,
        system: SystemId,
        kind: TaskKind,
        delay: Duration,
    ) {
        let task = Task {
            due: (!delay.is_zero()).then(|| now + delay),
            ..self.task(role, system, kind)
        };
        self.journal.add_task(&task);
        self.resume(task);
    }

    /// Has a note stored by the commit of all that has happened so far.
    pub(crate) fn add_note(&mut self, key: String, text: String) {
        self.journal.add_note(key, text);
    }
}

fn missed_in(event: &HistoryEvent) -> impl Iterator<Item = Missed> {
    let messages = event.change.instances.iter().map(|it| (Step::On, &it.1));
    let forms = event.change.added.iter().map(|it| (Step::When, it));
    messages.chain(forms).map(|(step, instance)| Missed {
        role: event.role,
        step,
        instance: instance.clone(),
        age: Duration::ZERO,
    })
}
