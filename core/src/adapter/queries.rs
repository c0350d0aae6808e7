//! Finds forms and instances, across enactments and systems.

use smallvec::SmallVec;

use super::catalogue::Forms;
use super::history::{Enactment, EnactmentId};
use super::instance::Instance;
use super::state::Adapter;
use super::table::Query;
use crate::collections::SharedSort;

impl Adapter {
    /// Every enabled form.
    pub fn all_forms(&self) -> impl Iterator<Item = &Instance> {
        (0..self.plan.protocol.messages.len()).flat_map(|message| {
            self.forms(Query {
                message,
                system: None,
                values: SmallVec::new(),
            })
        })
    }

    /// The matching part of the history, oldest first.
    pub fn instances<'a>(&'a self, query: Query<'_>) -> impl Iterator<Item = &'a Instance> {
        self.history
            .everywhere(query.message)
            .find(query)
            .map(|(_, instance)| instance)
    }

    /// The matching forms, oldest first.
    pub fn forms<'a>(&'a self, query: Query<'_>) -> impl Iterator<Item = &'a Instance> {
        let message = query.message;
        let gathered = self.catalogue.gathered(message, || {
            let mut all: Vec<Instance> = (self.history.enactments())
                .flat_map(|(_, enactment)| self.local_forms(enactment, message))
                .collect();
            all.shared_sort_by_key(|form| form.sequence);
            let mut forms = Forms::default();
            for form in all {
                forms.add(form);
            }
            forms
        });
        // An index has them in order. A table that needs none has them wherever a row was free.
        let mut forms = gathered.table.find(query).map(|(_, form)| form);
        let mut few = SmallVec::<[_; 4]>::new();
        if gathered.table.is_small() {
            few.extend(&mut forms);
            few.shared_sort_by_key(|form| form.sequence);
        }
        few.into_iter().chain(forms)
    }

    pub(super) fn local_forms<'a>(
        &'a self,
        enactment: &'a Enactment,
        message: usize,
    ) -> impl Iterator<Item = Instance> {
        let kept = enactment.forms.iter().flat_map(|it| it.table.since(0));
        let kept = kept.filter(move |form| form.message() == message);
        kept.cloned().chain(self.known_forms(enactment, message))
    }

    /// Whether an enactment keeps the form that an instance has begun with, or is.
    pub(super) fn keeps_form(&self, home: Option<EnactmentId>, instance: &Instance) -> bool {
        let Some(forms) = home.and_then(|id| self.history.enactment(id).forms.as_ref()) else {
            return false;
        };
        let (message, probe, mut is_kept) = (instance.message(), instance.probe(), false);
        let ins = &probe[..self.plan.schema(instance).ins.len()];
        let query = || self.plan.identifying(message, None, ins);
        forms.each_agreeing((message, instance.system(), ins), query, |_, _| {
            is_kept = true;
        });
        is_kept
    }
}
