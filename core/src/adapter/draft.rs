//! Emissions, from their check to their entry into the history.

use smallvec::SmallVec;

use super::automaton::NodeId;
use super::fault::{self, Fault};
use super::history::Home;
use super::instance::Instance;
use super::refusal::Refusal;
use super::state::{Adapter, Change};
use super::table::Table;
use super::view::View;

/// Sets of emissions that have been checked, one after another, but not recorded.
#[derive(Debug)]
pub struct Draft {
    pub(super) table: Table,
    /// By row.
    notes: SmallVec<[Note; 3]>,
    /// The history's clock when the author began to look at it.
    begun: u64,
    /// Its clock when the first set was checked.
    checked: u64,
    /// Its version then, for which the notes hold.
    version: u64,
}

/// What checking a member has found out, so that recording it need not.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Note {
    pub(super) home: Option<Home>,
    /// Where it leads in the automaton.
    pub(super) next: Option<NodeId>,
    pub(super) begins_set: bool,
}

impl Draft {
    #[inline]
    pub(super) fn push(&mut self, member: &Instance, note: Note) {
        self.notes.push(note);
        self.table.push(member.clone());
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.table.len() == 0
    }

    #[inline]
    pub fn instances(&self) -> impl Iterator<Item = &Instance> {
        self.table.since(0)
    }
}

impl Adapter {
    /// Emits a set, whole or not at all.
    ///
    /// # Errors
    /// If the role must not send one of its members.
    pub fn emit(&mut self, set: &[Instance]) -> Result<Change, Refusal> {
        let mut draft = self.draft();
        self.stage(&mut draft, set)?;
        let mut change = Change::default();
        self.apply(&mut draft, &mut change);
        Ok(change)
    }

    #[inline]
    pub fn draft(&self) -> Draft {
        let now = self.history.clock();
        Draft {
            table: Table::default(),
            notes: SmallVec::new(),
            begun: now,
            checked: now,
            version: 0,
        }
    }

    /// Makes a used draft, of any adapter, a new one.
    #[inline]
    pub fn renew(&self, draft: &mut Draft) {
        draft.table.clear();
        draft.notes.clear();
        (draft.begun, draft.checked) = (self.history.clock(), self.history.clock());
    }

    /// Checks a set against the history and the draft, and adds it to the draft if it passes.
    pub fn stage(&self, draft: &mut Draft, set: &[Instance]) -> Result<(), Refusal> {
        if let Some(member) = &self.plan.member {
            (set.iter()).try_for_each(|it| self.check_sender(member, it))?;
        }
        let start = draft.table.len();
        if start == 0 {
            (draft.checked, draft.version) = (self.history.clock(), self.history.version());
        }
        if !self.stage_known(draft, set) {
            self.stage_by_rules(draft, start, set)?;
        }
        if let Some(first) = draft.notes.get_mut(start) {
            first.begins_set = true;
        }
        Ok(())
    }

    /// The set is to follow the first `start` rows.
    #[inline(never)]
    fn stage_by_rules(
        &self,
        draft: &mut Draft,
        start: usize,
        set: &[Instance],
    ) -> Result<(), Refusal> {
        draft.table.truncate(start);
        draft.notes.truncate(start);
        if let ([member], 0) = (set, start)
            && self.fills_kept_form(member)
        {
            draft.table.push(member.clone());
        } else if let Err(refusal) = self.check_set(&mut draft.table, set) {
            draft.table.truncate(start);
            return Err(refusal.stale_within(draft.begun..Instance::UNRECORDED));
        }
        draft.notes.resize(draft.table.len(), Note::default());
        Ok(())
    }

    /// Whether the history is as it was when the draft was checked.
    #[inline]
    pub fn is_fresh(&self, draft: &Draft) -> bool {
        draft.checked == self.history.clock()
    }

    /// Checks a draft again, if the history has grown since.
    #[inline]
    pub fn refresh(&self, draft: &mut Draft) -> Result<(), Refusal> {
        if self.is_fresh(draft) {
            return Ok(());
        }
        self.stage_again(draft)
    }

    fn stage_again(&self, draft: &mut Draft) -> Result<(), Refusal> {
        let fresh = Draft {
            begun: draft.begun,
            ..self.draft()
        };
        let old = std::mem::replace(draft, fresh);
        let mut instances = old.table.into_rows();
        for notes in old.notes.chunk_by(|_, next| !next.begins_set) {
            let set: SmallVec<[Instance; 2]> = instances.by_ref().take(notes.len()).collect();
            self.stage(draft, &set)?;
        }
        Ok(())
    }

    /// Records a draft that was checked against the history as it is now, which uses it up.
    pub fn apply(&mut self, draft: &mut Draft, change: &mut Change) {
        if draft.version != self.history.version() {
            draft.notes.fill(Note::default());
        }
        for (instance, note) in draft.table.take_rows().zip(draft.notes.as_slice()) {
            let home = (note.home).unwrap_or_else(|| self.history.home_for(&self.plan, &instance));
            self.record(instance, (home, note.next), self.history.clock(), change);
        }
        self.conclude(change);
    }

    /// Whether it may be sent, by a short cut: an enabled form has passed all rules but one.
    fn fills_kept_form(&self, member: &Instance) -> bool {
        let sending = self.plan.message(member.message()).sending.as_ref();
        if !sending.is_some_and(|it| it.is_local && it.uses_up_form) {
            return false;
        }
        let home = self.enactment_of(member);
        self.keeps_form(home, member)
            && (self.view(member.system(), home, None))
                .check_consistent(member.message(), &mut member.probe())
                .is_ok()
    }

    fn check_set(&self, draft: &mut Table, set: &[Instance]) -> Result<(), Refusal> {
        let refusal = |member, fault: Fault<'_>| fault::in_set(fault, &self.plan, member, set);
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
            if distinct.is_empty() || !view.holds(member.message(), &probe) {
                view.check_unbound(sending, &probe)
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
            view.check_unbound(sending, &member.probe())
                .map_err(|fault| refusal(member, fault))?;
        }
        Ok(())
    }
}
