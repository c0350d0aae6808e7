//! How to find the context of values for a given set of parameters.

use super::{Link, Plan, is_subset};
use crate::schema::Message;

#[derive(Debug, Default)]
pub(in crate::adapter) struct Reach {
    /// The parameters that have values.
    pub(in crate::adapter) domain: Vec<usize>,
    /// For each message that can be related to the values, or enclose them at once.
    pub(in crate::adapter) direct: Vec<Link>,
    /// Every message that can enclose them. Empty unless one does so through another's values.
    pub(in crate::adapter) chain: Vec<Hop>,
}

#[derive(Debug)]
pub(in crate::adapter) struct Hop {
    /// On those of its keys that are in the domain.
    pub(in crate::adapter) link: Link,
    /// Its other keys, with their slots. Enclosing instances must supply their values.
    pub(in crate::adapter) derived: Vec<(usize, usize)>,
}

impl Plan {
    /// The context of values for `domain`, of which `keys` are keys, in a probe laid out as `layout`.
    pub(in crate::adapter) fn reach(
        &self,
        layout: &[usize],
        domain: &[usize],
        keys: &[usize],
    ) -> Reach {
        let direct = self.visible().filter_map(|(id, message)| {
            // An instance whose keys are all there encloses the values whenever it is related.
            let on = if is_subset(message.keys, domain) {
                message.keys.to_vec()
            } else {
                shared_keys(message, domain, keys)
            };
            (!on.is_empty()).then(|| self.link(layout, id, &on))
        });
        Reach {
            domain: domain.to_vec(),
            direct: direct.collect(),
            chain: self.chain(layout, domain),
        }
    }

    fn chain(&self, layout: &[usize], domain: &[usize]) -> Vec<Hop> {
        let mut known = domain.to_vec();
        let mut waiting: Vec<_> = self.visible().collect();
        let mut hops = Vec::new();
        while let Some(next) = waiting
            .iter()
            .position(|(_, message)| is_subset(message.keys, &known))
        {
            let (id, message) = waiting.remove(next);
            let (given, derived): (Vec<usize>, _) =
                message.keys.iter().partition(|key| domain.contains(key));
            let derived = derived
                .into_iter()
                .filter_map(|key| Some((key, message.slot(key)?)))
                .collect();
            hops.push(Hop {
                link: self.link(layout, id, &given),
                derived,
            });
            known.extend(message.carried());
        }
        if hops.iter().all(|hop| hop.derived.is_empty()) {
            hops.clear();
        }
        hops
    }
}

/// The parameters that both sides have and that are a key of either: being related is agreeing on them.
pub(super) fn shared_keys(message: &Message, domain: &[usize], keys: &[usize]) -> Vec<usize> {
    let shared = message
        .carried()
        .filter(|parameter| domain.contains(parameter));
    shared
        .filter(|parameter| keys.contains(parameter) || message.keys.contains(parameter))
        .collect()
}
