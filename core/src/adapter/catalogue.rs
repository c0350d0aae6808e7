//! Where the enabled forms are kept.
//!
//! A form that depends on its own enactment alone is *local*, and is kept there. The catalogue has
//! the other forms, and copies of a message's local ones once something has looked across them.

use std::cell::{Cell, OnceCell};

use smallvec::SmallVec;

use super::instance::Instance;
use super::plan::Plan;
use super::table::{Query, Table};
use crate::value::Value;

/// A set of forms.
#[derive(Debug, Default)]
pub(super) struct Forms {
    pub(super) table: Table,
    free_rows: SmallVec<[usize; 2]>,
}

impl Forms {
    pub(super) fn is_empty(&self) -> bool {
        self.free_rows.len() == self.table.len()
    }

    /// Visits the forms of a message in a system that have the probe's values. If there are many
    /// forms, `narrowing` gives a query that finds at least those.
    #[inline]
    pub(super) fn each_agreeing<'q>(
        &self,
        (message, system, probe): (usize, usize, &[Option<&Value>]),
        narrowing: impl FnOnce() -> Query<'q>,
        mut visit: impl FnMut(usize, &Instance),
    ) {
        let mut consider = |row, form: &Instance| {
            // The common keys tend to come first, and tell the least.
            let mut pairs = probe.iter().zip(form.values.iter()).rev();
            if (form.message(), form.system()) == (message, system)
                && pairs.all(|(given, value)| given.is_none_or(|given| given == value))
            {
                visit(row, form);
            }
        };
        if self.table.is_small() {
            for (row, form) in self.table.rows().iter().enumerate() {
                if let Some(form) = form {
                    consider(row, form);
                }
            }
        } else {
            for (row, form) in self.table.find(narrowing()) {
                consider(row, form);
            }
        }
    }

    pub(super) fn add(&mut self, form: Instance) {
        match self.free_rows.pop() {
            Some(row) => self.table.put(row, form),
            None => self.table.push(form),
        }
    }

    fn remove_equal(&mut self, plan: &Plan, form: &Instance) {
        let query = plan.identifying(form.message(), Some(form.system()), &form.probe());
        let found = self.table.find(query).find(|(_, other)| *other == form);
        if let Some((row, _)) = found {
            self.remove(row);
        }
    }

    pub(super) fn remove(&mut self, row: usize) -> Option<Instance> {
        self.free_rows.push(row);
        self.table.take(row)
    }
}

/// Forms are in the order of the instances that enabled them. Each has room for a million.
#[inline]
pub(super) fn form_sequence(cause: u64, rank: u8) -> u64 {
    cause << 20 | u64::from(rank)
}

#[derive(Debug)]
pub(super) struct Catalogue {
    by_message: Box<[OnceCell<Forms>]>,
    /// A bit for each message whose forms it has. Messages that are 64 apart share one.
    messages: Cell<u64>,
    stamps: u64,
}

impl Catalogue {
    pub(super) fn new(plan: &Plan) -> Self {
        let by_message = plan.protocol.messages.iter().map(|_| OnceCell::new());
        Self {
            by_message: by_message.collect(),
            messages: Cell::new(0),
            stamps: 0,
        }
    }

    #[inline]
    pub(super) fn messages(&self) -> u64 {
        self.messages.get()
    }

    /// Gives a new form its place in the order of age, after those that the automaton makes for its cause.
    pub(super) fn stamp(&mut self, mut form: Instance, cause: u64) -> Instance {
        form.sequence = self.stamps.max(form_sequence(cause, u8::MAX));
        self.stamps = form.sequence + 1;
        form
    }

    /// Makes a place for forms that are not local, and so are kept only here.
    pub(super) fn open(&self, message: usize) {
        self.gathered(message, Forms::default);
    }

    /// The forms of a message, which `gather` brings from their enactments if they are local.
    pub(super) fn gathered(&self, message: usize, gather: impl FnOnce() -> Forms) -> &Forms {
        self.messages.update(|it| it | 1 << (message % 64));
        self.by_message[message].get_or_init(gather)
    }

    /// Unless they are local, and have not been gathered.
    pub(super) fn forms_of(&mut self, message: usize) -> Option<&mut Forms> {
        self.by_message[message].get_mut()
    }

    #[inline]
    pub(super) fn enter(&mut self, form: &Instance) {
        if let Some(forms) = self.forms_of(form.message()) {
            forms.add(form.clone());
        }
    }

    #[inline]
    pub(super) fn strike(&mut self, plan: &Plan, form: &Instance) {
        if let Some(forms) = self.forms_of(form.message()) {
            forms.remove_equal(plan, form);
        }
    }
}

impl Plan {
    /// The forms that have the probe's values. Without a system, it is for one enactment's forms.
    pub(super) fn agreeing<'a>(
        &self,
        message: usize,
        system: Option<usize>,
        probe: &[Option<&'a Value>],
    ) -> Query<'a> {
        let ins = &self.protocol.messages[message].ins;
        let mut values = SmallVec::new();
        for (slot, value) in probe.iter().enumerate() {
            if let Some(value) = value.filter(|_| system.is_some() || !self.is_common[ins[slot]]) {
                values.push((slot, value));
            }
        }
        Query {
            message,
            system,
            values,
        }
    }

    /// Looks a form up by as few values as tell it from the rest, so that it shares an index with
    /// the look-ups that remove forms.
    pub(super) fn identifying<'a>(
        &self,
        message: usize,
        system: Option<usize>,
        form: &[Option<&'a Value>],
    ) -> Query<'a> {
        let mut query = self.agreeing(message, system, form);
        if let Some(sending) = &self.message(message).sending {
            (query.values).retain(|(slot, _)| !sending.ins[*slot].is_determined);
        }
        query
    }
}
