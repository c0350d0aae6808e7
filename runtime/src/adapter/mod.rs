//! The rules of enactment for one role, as a state machine with no sockets, clocks or async.
//!
//! One adapter keeps the role's history in every system where the agent plays it. The systems
//! never affect one another, but forms and instances can be looked up across them.

mod enactments;
mod focus;
mod forms;
mod history;
mod index;
mod instance;
mod plan;
mod refusal;
mod rules;
mod table;
mod view;

use smallvec::SmallVec;

pub(crate) use self::focus::Focus;
use self::forms::{FormList, Forms};
pub(crate) use self::history::EnactmentId;
use self::history::History;
pub use self::instance::Instance;
pub(crate) use self::instance::checked;
use self::plan::{Plan, Sending};
pub use self::refusal::{Reason, Refusal};
pub(crate) use self::table::Query;
use self::table::Table;
use self::view::View;
use crate::schema::Protocol;

#[derive(Debug)]
pub struct Adapter {
    plan: Plan,
    history: History,
    /// By message.
    forms: Vec<Forms>,
}

/// What one step did. After a duplicate it is empty.
#[derive(Debug, Default)]
pub struct Change {
    pub instances: SmallVec<[(EnactmentId, Instance); 2]>,
    /// The forms that it enabled.
    pub added: FormList,
    /// The forms that it disabled.
    pub removed: FormList,
    /// How many enactments it left incomplete, less those that it completed.
    pub(crate) opened: i64,
}

/// Sets of emissions that have been checked, one after another, but not recorded.
#[derive(Debug)]
pub(crate) struct Draft {
    table: Table,
    set_sizes: SmallVec<[usize; 4]>,
    /// The history's clock when the author began to look at it.
    begun: u64,
    /// Its clock when the first set was checked.
    checked: u64,
}

impl Draft {
    pub(crate) fn instances(&self) -> impl Iterator<Item = &Instance> {
        self.table.since(0)
    }
}

impl Adapter {
    #[must_use]
    pub fn new(protocol: &'static Protocol, role: usize) -> Self {
        let plan = Plan::new(protocol, role);
        let forms = protocol.messages.iter().map(|_| Forms::default()).collect();
        Self {
            history: History::new(&plan),
            plan,
            forms,
        }
    }

    /// Starts an empty history for a system that it does not have yet. The messages that need no
    /// `in` value are enabled there for good.
    pub fn add_system(&mut self, system: usize) -> Change {
        let mut change = Change::default();
        for (id, message) in self.plan.visible() {
            if message.sender == self.plan.role && message.ins.is_empty() {
                let form = forms::to_form(id, system, &[]);
                self.forms[id].add(form.clone());
                change.added.push(form);
            }
        }
        change
    }

    /// # Errors
    /// If the role must not accept the instance.
    pub fn receive(&mut self, instance: Instance) -> Result<Change, Refusal> {
        let Some(receiving) = &self.plan.messages[instance.message()].receiving else {
            return Err(self.wrong_party(instance.message(), "receive"));
        };
        let home = self.enactment_of(&instance);
        let view = self.view(instance.system(), home, None);
        let mut change = Change::default();
        if !view.holds(instance.message(), &instance.probe()) {
            view.check_reception(receiving, &instance)
                .map_err(|fault| fault.refusal(self.plan.protocol, &instance, "accepted"))?;
            self.record(instance, home, &mut change);
            self.conclude(&mut change);
        }
        Ok(change)
    }

    /// Emits a set, whole or not at all.
    ///
    /// # Errors
    /// If the role must not send one of its members.
    pub fn emit(&mut self, set: &[Instance]) -> Result<Change, Refusal> {
        let mut draft = self.draft();
        self.stage(&mut draft, set)?;
        Ok(self.apply(draft))
    }

    /// Every enabled form.
    pub fn all_forms(&self) -> impl Iterator<Item = &Instance> {
        (0..self.forms.len()).flat_map(|message| {
            self.forms(Query {
                message,
                system: None,
                values: SmallVec::new(),
            })
        })
    }

    /// The matching forms, oldest first.
    pub(crate) fn forms(&self, query: Query<'_>) -> Vec<&Instance> {
        let mut forms: Vec<_> = self.forms[query.message]
            .find(query)
            .map(|(_, form)| form)
            .collect();
        forms.sort_by_key(|form| form.sequence);
        forms
    }

    /// The matching part of the history, oldest first.
    pub(crate) fn instances<'a>(&'a self, query: Query<'_>) -> impl Iterator<Item = &'a Instance> {
        self.history
            .everywhere(query.message)
            .find(query)
            .map(|(_, instance)| instance)
    }

    pub(crate) fn draft(&self) -> Draft {
        let now = self.history.clock();
        Draft {
            table: Table::default(),
            set_sizes: SmallVec::new(),
            begun: now,
            checked: now,
        }
    }

    /// Checks a set against the history and the draft, and adds it to the draft if it passes.
    pub(crate) fn stage(&self, draft: &mut Draft, set: &[Instance]) -> Result<(), Refusal> {
        let start = draft.table.len();
        if start == 0 {
            draft.checked = self.history.clock();
        }
        if let Err(refusal) = self.check_set(&mut draft.table, set) {
            draft.table.truncate(start);
            return Err(refusal.stale_after(draft.begun));
        }
        draft.set_sizes.push(draft.table.len() - start);
        Ok(())
    }

    /// Checks a draft again, if the history has grown since.
    pub(crate) fn refresh(&self, draft: Draft) -> Result<Draft, Refusal> {
        if draft.checked == self.history.clock() {
            return Ok(draft);
        }
        let mut fresh = Draft {
            begun: draft.begun,
            ..self.draft()
        };
        let mut instances = draft.table.into_rows();
        for size in draft.set_sizes {
            let set: SmallVec<[Instance; 2]> = instances.by_ref().take(size).collect();
            self.stage(&mut fresh, &set)?;
        }
        Ok(fresh)
    }

    /// Records a draft that was checked against the history as it is now.
    pub(crate) fn apply(&mut self, draft: Draft) -> Change {
        let mut change = Change::default();
        for instance in draft.table.into_rows() {
            let home = self.enactment_of(&instance);
            self.record(instance, home, &mut change);
        }
        self.conclude(&mut change);
        change
    }

    fn check_set(&self, draft: &mut Table, set: &[Instance]) -> Result<(), Refusal> {
        let refusal =
            |member, fault: rules::Fault<'_>| fault.refusal(self.plan.protocol, member, "sent");
        let mut members: SmallVec<[_; 2]> = SmallVec::new();
        for member in set {
            let (sending, home) = (self.sending(member.message())?, self.enactment_of(member));
            let (view, probe) = (
                self.view(member.system(), home, Some(draft)),
                member.probe(),
            );
            if !view.holds(member.message(), &probe) {
                view.check_known(sending, &probe)
                    .map_err(|fault| refusal(member, fault))?;
                members.push((member, sending, home));
            }
        }
        // Consistency is symmetric, so each member need only meet those before it.
        let mut distinct: SmallVec<[_; 2]> = SmallVec::new();
        for (member, sending, home) in members {
            let (view, mut probe) = (
                self.view(member.system(), home, Some(draft)),
                member.probe(),
            );
            if !view.holds(member.message(), &probe) {
                view.check_unbound(member.message(), sending, &probe)
                    .map_err(|fault| refusal(member, fault))?;
                view.check_consistent(member.message(), &mut probe)
                    .map_err(|fault| refusal(member, fault))?;
                drop(probe);
                draft.push(member.clone());
                distinct.push((member, sending, home));
            }
        }
        // The last has met all the others already.
        distinct.pop();
        for (member, sending, home) in distinct {
            let view = View {
                without: Some(member),
                ..self.view(member.system(), home, Some(draft))
            };
            view.check_unbound(member.message(), sending, &member.probe())
                .map_err(|fault| refusal(member, fault))?;
        }
        Ok(())
    }

    fn record(&mut self, mut instance: Instance, home: Option<EnactmentId>, change: &mut Change) {
        instance.sequence = self.history.clock();
        change
            .instances
            .push((self.history.insert(&self.plan, &instance, home), instance));
    }

    /// Works out what follows from the instances that a change has recorded.
    fn conclude(&mut self, change: &mut Change) {
        let Change {
            instances,
            added,
            removed,
            opened,
        } = change;
        for (home, instance) in instances.iter() {
            let view = View::new(&self.plan, &self.history, instance.system(), Some(*home));
            forms::update(&mut self.forms, &view, instance, added, removed);
            *opened += self.settle(*home, instance.system());
        }
    }

    fn view<'h>(
        &'h self,
        system: usize,
        home: Option<EnactmentId>,
        draft: Option<&'h Table>,
    ) -> View<'h> {
        let draft = draft.filter(|draft| draft.len() > 0);
        View {
            draft,
            ..View::new(&self.plan, &self.history, system, home)
        }
    }

    fn sending(&self, message: usize) -> Result<&Sending, Refusal> {
        self.plan.messages[message]
            .sending
            .as_ref()
            .ok_or_else(|| self.wrong_party(message, "send"))
    }

    fn wrong_party(&self, message: usize, verb: &str) -> Refusal {
        let (role, message) = (
            self.plan.protocol.roles[self.plan.role],
            self.plan.protocol.messages[message].name,
        );
        Refusal::new(
            Reason::WrongParty,
            message,
            format!("`{role}` does not {verb} `{message}`"),
        )
    }
}
