//! The enabled forms, oldest first. A number never passes to another form, so a message that
//! arrives while someone types cannot change what they choose.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use enact::__private::{Instance, Value};

type Identity = (usize, usize, Arc<[Value]>);

#[derive(Default)]
pub(super) struct Forms {
    by_number: BTreeMap<usize, Instance>,
    numbers: HashMap<Identity, usize>,
    last: usize,
    /// The last number when the changes were last taken, and the forms up to it that have gone since.
    taken: usize,
    gone: Vec<Instance>,
}

impl Forms {
    pub(super) fn insert(&mut self, form: Instance) {
        self.last += 1;
        self.numbers.insert(identity(&form), self.last);
        self.by_number.insert(self.last, form);
    }

    /// Returns the number that it had.
    pub(super) fn remove(&mut self, form: &Instance) -> Option<usize> {
        let number = self.numbers.remove(&identity(form))?;
        let form = self.by_number.remove(&number)?;
        self.gone.extend((number <= self.taken).then_some(form));
        Some(number)
    }

    /// The forms that have been added, and those that have been removed, since the last call.
    pub(super) fn take_changes(&mut self) -> [Vec<Instance>; 2] {
        let added = self.after(self.taken).map(|(_, it)| it.clone()).collect();
        self.taken = self.last;
        [added, std::mem::take(&mut self.gone)]
    }

    pub(super) fn get(&self, number: usize) -> Option<&Instance> {
        self.by_number.get(&number)
    }

    pub(super) fn len(&self) -> usize {
        self.by_number.len()
    }

    /// The highest number that any form has had. They start at 1.
    pub(super) fn last_number(&self) -> usize {
        self.last
    }

    pub(super) fn after(&self, number: usize) -> impl Iterator<Item = (usize, &Instance)> {
        let later = self.by_number.range(number + 1..);
        later.map(|(number, form)| (*number, form))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Instance> {
        self.by_number.values()
    }
}

fn identity(form: &Instance) -> Identity {
    (form.system(), form.message(), Arc::clone(&form.values))
}
