//! A protocol as one role sees it. The other files here derive each rule's look-ups from this.

use std::sync::Arc;

use super::census::Census;
use super::layout::Layout;
use crate::adapter::instance::Instance;
use crate::schema::{Message, Protocol};
use crate::value::Value;

#[derive(Debug)]
pub(in crate::adapter) struct Projection {
    pub(in crate::adapter) protocol: Arc<Protocol>,
    pub(in crate::adapter) role: usize,
    /// If many agents play the role, the name of the one whose history it is.
    pub(in crate::adapter) member: Option<Value>,
    pub(in crate::adapter) census: Census,
    /// The keys of all of the role's messages, whose values name an enactment.
    pub(in crate::adapter) common_keys: Vec<usize>,
    /// By parameter.
    pub(in crate::adapter) is_common: Vec<bool>,
    /// By message: the slots of the common keys. Those that the role never sees have none.
    pub(in crate::adapter) common_slots: Vec<Box<[usize]>>,
    /// By message.
    pub(in crate::adapter) layouts: Vec<Arc<Layout>>,
    /// The role's messages whose forms come and go.
    pub(in crate::adapter) sent: Vec<usize>,
    /// The public `out`s that the role can see.
    pub(in crate::adapter) required: Vec<usize>,
    /// Whether a key of one of the role's messages is carried by another that does not have it as
    /// one. Only then can an instance enclose values through another.
    pub(in crate::adapter) has_local_keys: bool,
}

impl Projection {
    pub(super) fn new(protocol: Arc<Protocol>, role: usize, member: Option<Value>) -> Self {
        let (messages, parameters) = (&protocol.messages, &protocol.parameters);
        let census = Census::new(&protocol, role);
        let layouts: Vec<_> = messages.iter().map(Layout::of).map(Arc::new).collect();
        let visible = || census.visible.iter().map(|&id| &layouts[id]);

        let mut common_keys = visible().next().map_or(Vec::new(), |it| it.keys.clone());
        common_keys.retain(|&key| visible().all(|layout| layout.is_key(key)));
        let mut is_common = vec![false; parameters.len()];
        for &key in &common_keys {
            is_common[key] = true;
        }
        let mut common_slots = vec![Box::default(); messages.len()];
        for &id in &census.visible {
            let slots = common_keys.iter().filter_map(|&key| layouts[id].slot(key));
            common_slots[id] = slots.collect();
        }
        let has_local_keys = visible()
            .flat_map(|layout| layout.places())
            .any(|place| !place.is_key && census.is_key(place.parameter));
        let required = (0..parameters.len())
            .filter(|&it| parameters[it].required && !census.carriers(it).is_empty());

        let mut projection = Self {
            sent: Vec::new(),
            required: required.collect(),
            protocol,
            role,
            member,
            census,
            common_keys,
            is_common,
            common_slots,
            layouts,
            has_local_keys,
        };
        let messages = projection.protocol.messages.iter().enumerate();
        let sent =
            messages.filter(|&(id, it)| it.sender == role && !projection.is_always_enabled(id));
        projection.sent = sent.map(|it| it.0).collect();
        projection
    }

    /// The parameter that has the member's own name when it sends a message.
    pub(super) fn own_name(&self, id: usize) -> Option<usize> {
        let message = &self.protocol.messages[id];
        (message.from).filter(|_| self.member.is_some() && message.sender == self.role)
    }

    /// Whether it needs no value, and meets nothing in the history. A fresh key sees to that, but a
    /// member's own name is never fresh.
    fn is_always_enabled(&self, id: usize) -> bool {
        let begins_enactment = |own| {
            self.common_keys.iter().any(|&key| key != own) && self.agrees_within_enactment(id)
        };
        self.protocol.messages[id].ins.is_empty() && self.own_name(id).is_none_or(begins_enactment)
    }

    pub(super) fn receives(&self, id: usize) -> bool {
        self.protocol.messages[id].recipients.contains(&self.role)
    }

    pub(in crate::adapter) fn schema(&self, instance: &Instance) -> &Message {
        &self.protocol.messages[instance.message()]
    }

    pub(in crate::adapter) fn value<'a>(
        &self,
        instance: &'a Instance,
        parameter: usize,
    ) -> Option<&'a Value> {
        (instance.values).get(self.layouts[instance.message()].slot(parameter)?)
    }

    /// Whether it is an instance, or a form that has all the common keys.
    #[inline]
    pub(in crate::adapter) fn names_enactment(&self, instance: &Instance) -> bool {
        let slots = &self.common_slots[instance.message()];
        slots.len() == self.common_keys.len() && slots.iter().all(|&it| it < instance.values.len())
    }

    /// Whether each of the role's forms of a message names an enactment, or is always enabled.
    pub(super) fn forms_stay(&self, id: usize) -> bool {
        let message = &self.protocol.messages[id];
        message.sender != self.role
            || self.is_always_enabled(id)
            || (!message.ins.is_empty() && self.has_common_keys(&message.ins))
    }

    /// The parameters must be distinct.
    pub(super) fn has_common_keys(&self, parameters: &[usize]) -> bool {
        let common = parameters.iter().filter(|&&it| self.is_common[it]);
        common.count() == self.common_keys.len()
    }

    #[inline]
    pub(in crate::adapter) fn are_of_one_enactment(&self, a: &Instance, b: &Instance) -> bool {
        let slots = |it: &Instance| self.common_slots[it.message()].iter();
        a.system() == b.system()
            && slots(a)
                .zip(slots(b))
                .all(|(&i, &j)| a.values[i] == b.values[j])
    }

    /// An instance's values for the common keys. A form may lack some.
    pub(in crate::adapter) fn common_values<'a>(
        &'a self,
        instance: &'a Instance,
    ) -> impl Iterator<Item = &'a Value> + Clone {
        let slots = &self.common_slots[instance.message()];
        slots.iter().filter_map(|&slot| instance.values.get(slot))
    }
}

pub(super) fn is_subset(small: &[usize], large: &[usize]) -> bool {
    large.starts_with(small) || small.iter().all(|parameter| large.contains(parameter))
}
