//! An adapter's steps in the enactments that are in the tree. What fails here goes to the rules,
//! which have the last word and give the reason.

use smallvec::SmallVec;

use super::node::{Node, Recipe, Rows};
use super::{Bits, NodeId};
use crate::adapter::catalogue::Catalogue;
use crate::adapter::draft::{Draft, Note};
use crate::adapter::history::{Enactment, EnactmentId};
use crate::adapter::instance::Instance;
use crate::adapter::plan::Plan;
use crate::adapter::state::{Adapter, Change};
use crate::adapter::table::Table;
use crate::adapter::view::View;

impl Adapter {
    /// Lets changes leave out the forms that they disable, and those of the messages that are not
    /// `wanted`.
    pub fn list_only_new_forms_of(&mut self, wanted: impl Fn(usize) -> bool) {
        let sent = (self.automaton.nodes.first().into_iter()).flat_map(|_| &self.plan.sent);
        let unwanted = (sent.filter(|&&it| !wanted(it))).fold(0, |bits, it| bits | 1 << it);
        self.unlisted = [unwanted, Bits::MAX];
    }

    #[inline]
    fn position<'a>(&'a self, home: Option<&'a Enactment>) -> Option<(&'a Node, Rows<'a>)> {
        let node = (self.automaton).node(home.map(|it| it.node).unwrap_or_default())?;
        Some((node, Rows::of(&self.plan, home.map(|it| &it.instances))))
    }

    /// Where the instance leads, if it is known to be new and acceptable.
    #[inline]
    pub(in crate::adapter) fn known_reception(
        &self,
        home: Option<EnactmentId>,
        instance: &Instance,
    ) -> Option<NodeId> {
        let (node, rows) = self.position(home.map(|it| self.history.enactment(it)))?;
        let (id, next) = self.automaton.next(node, rows, instance)?;
        let judge = || self.check_reception(home, instance).is_ok_and(|it| it);
        next.is_receivable.get_or_init(judge).then_some(id)
    }

    /// Adds a set to a draft if each member is known to be new and allowed, and no two are of one
    /// enactment. Otherwise it returns `false`, and may have added a part.
    #[inline]
    pub(in crate::adapter) fn stage_known(&self, draft: &mut Draft, set: &[Instance]) -> bool {
        let earlier = draft.table.len();
        !self.automaton.nodes.is_empty()
            && set.iter().all(|member| {
                let note = self.known_emission(&draft.table, earlier, member);
                note.map(|it| draft.push(member, it)).is_some()
            })
    }

    /// The first `earlier` rows of the draft are of earlier sets.
    #[inline]
    fn known_emission(&self, draft: &Table, earlier: usize, member: &Instance) -> Option<Note> {
        let (automaton, home) = (&self.automaton, self.history.home_for(&self.plan, member));
        let (mut node, rows) = self.position(home.ok().map(|it| self.history.enactment(it)))?;
        let mut drafted = SmallVec::<[&Instance; 4]>::new();
        if draft.is_small() {
            for (row, other) in draft.since(0).enumerate() {
                if self.plan.are_of_one_enactment(other, member) {
                    if row >= earlier {
                        return None;
                    }
                    (_, node) = automaton.next(node, rows.with(&drafted), other)?;
                    drafted.push(other);
                }
            }
        } else if !self.is_alone(draft, member) {
            return None;
        }
        let (id, next) = automaton.next(node, rows.with(&drafted), member)?;
        let judge = || self.may_send(self.view(member.system(), home.ok(), Some(draft)), member);
        next.is_sendable.get_or_init(judge).then_some(Note {
            // An earlier row may begin the enactment.
            home: (home.is_ok() || drafted.is_empty()).then_some(home),
            next: Some(id),
            begins_set: false,
        })
    }

    #[inline(never)]
    fn is_alone(&self, draft: &Table, member: &Instance) -> bool {
        let view = self.view(member.system(), None, Some(draft));
        let keys = self.plan.common_values(member).map(Some).collect();
        self.automaton.members(view, keys).next().is_none()
    }

    #[cold]
    fn may_send(&self, view: View<'_>, member: &Instance) -> bool {
        let mut probe = member.probe();
        self.sending(member.message()).is_ok_and(|sending| {
            view.check_known(sending, &probe).is_ok()
                && view.check_unbound(sending, &probe).is_ok()
                && view.check_consistent(member.message(), &mut probe).is_ok()
        })
    }

    /// Moves an enactment on by its last instance, which may take it out of the tree.
    #[inline]
    pub(in crate::adapter) fn advance(&mut self, id: EnactmentId, last: &Instance) {
        let Some((node, rows)) = self.position(Some(self.history.enactment(id))) else {
            return;
        };
        match self.automaton.next(node, rows, last) {
            Some((next, _)) => self.history.enactment_mut(id).node = next,
            None => self.explore(id, last.system()),
        }
    }

    #[cold]
    fn explore(&mut self, id: EnactmentId, system: usize) {
        let view = View::new(&self.plan, &self.history, system, Some(id));
        let next = self.automaton.grow(self.history.enactment(id).node, view);
        let enactment = self.history.enactment_mut(id);
        enactment.node = next.unwrap_or(NodeId::OUTSIDE);
        if next.is_none() {
            // The rules take over from where its forms were last brought up to date.
            let rows = Rows::of(&self.plan, Some(&enactment.instances));
            let concluded = self.automaton.node(enactment.concluded);
            enactment.forms = concluded.and_then(|it| it.kept_forms(rows));
            enactment.awaited = u16::MAX;
        }
    }

    /// Brings the forms and completion of an instance's enactment up to date, if that is in the tree.
    #[inline]
    pub(in crate::adapter) fn conclude_known(
        &mut self,
        position: usize,
        change: &mut Change,
    ) -> bool {
        let enactment = self.history.enactment_mut(change.instances[position].0);
        let Some(node) = self.automaton.node(enactment.node) else {
            return false;
        };
        let before = std::mem::replace(&mut enactment.concluded, enactment.node);
        let wanted = self.unlisted.map(|it| !it | self.catalogue.messages());
        if node.messages & wanted[0] != 0 {
            let before = self.automaton.node(before).map_or(0, |it| it.enabled);
            let rows = Rows::of(&self.plan, Some(&enactment.instances));
            list_forms(
                (&self.plan, &mut self.catalogue),
                (before, node),
                rows,
                wanted,
                change,
            );
        }
        enactment.settled = node.settled;
        enactment.note_completion(change, position);
        true
    }

    /// The enabled forms of a message in an enactment that is in the tree.
    pub(in crate::adapter) fn known_forms<'a>(
        &'a self,
        home: &'a Enactment,
        message: usize,
    ) -> impl Iterator<Item = Instance> {
        self.position(Some(home))
            .into_iter()
            .flat_map(move |(node, rows)| {
                let recipes = node.forms(node.enabled);
                (recipes.filter(move |it| it.message() == message))
                    .filter_map(move |it| it.make(rows))
            })
    }

    /// Whether a form of this enactment is enabled, if that is in the tree.
    #[inline]
    pub(in crate::adapter) fn has_known_form(
        &self,
        home: EnactmentId,
        form: &Instance,
    ) -> Option<bool> {
        let (node, rows) = self.position(Some(self.history.enactment(home)))?;
        (!form.values.is_empty()).then(|| node.forms(node.enabled).any(|it| it.makes(rows, form)))
    }
}

/// Lists the forms that have come and gone since those `before`, where their messages are wanted.
#[inline(never)]
fn list_forms(
    (plan, catalogue): (&Plan, &mut Catalogue),
    (before, node): (Bits, &Node),
    rows: Rows<'_>,
    [added, removed]: [Bits; 2],
    change: &mut Change,
) {
    let make =
        |it: &Recipe, wanted: Bits| (wanted & 1 << it.message() != 0).then(|| it.make(rows))?;
    for form in (node.forms(before & !node.enabled)).filter_map(|it| make(it, removed)) {
        catalogue.strike(plan, &form);
        change.removed.push(form);
    }
    for form in (node.forms(node.enabled & !before)).filter_map(|it| make(it, added)) {
        catalogue.enter(&form);
        change.added.push(form);
    }
}
