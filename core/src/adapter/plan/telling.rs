//! Which instances in a context tell a parameter.
//!
//! One that binds it, or has it as a key, does. One that only repeats it must agree on the keys
//! that it was bound under, or it may be speaking of another line or round.

use super::projection::Projection;
use super::reach::{Given, Reach};
use crate::adapter::instance::Instance;
use crate::collections::SharedSort;
use crate::value::Value;

impl Projection {
    /// The keys of a parameter's binder on which one that repeats it must agree with the values.
    fn asked_keys(&self, reach: &Reach, binder: usize) -> impl Iterator<Item = usize> + Clone {
        let keys = self.layouts[binder].keys.iter().copied();
        keys.filter(|&key| match reach.given {
            Given::Ins | Given::InsAndKeys => reach.layout.takes(key),
            // Completion asks for a value for each public key, as the verifier does.
            Given::Keys => reach.has(key) && self.protocol.parameters[key].required,
        })
    }

    pub(super) fn always_tells(&self, carrier: usize, parameter: usize) -> bool {
        let layout = &self.layouts[carrier];
        layout.binds(parameter)
            || layout.is_key(parameter)
            || self.census.binders(parameter).all.is_empty()
    }

    /// Each set of parameters on which an instance of `other` may agree with the values, to be
    /// directly in their context and tell the parameter.
    pub(super) fn tellings(
        &self,
        reach: &Reach,
        parameter: usize,
        other: usize,
    ) -> Vec<Vec<usize>> {
        let layout = &self.layouts[other];
        let relation = (layout.carries(parameter)).then(|| self.relation(reach, other));
        let Some(relation) = relation.flatten() else {
            return Vec::new();
        };
        if self.always_tells(other, parameter) {
            return vec![relation];
        }
        let mut ways = Vec::new();
        for &binder in &self.census.binders(parameter).distinct {
            let keys = self.asked_keys(reach, binder);
            if keys.clone().all(|key| layout.carries(key)) {
                let mut further: Vec<usize> = keys.filter(|it| !relation.contains(it)).collect();
                if further.is_empty() {
                    return vec![relation];
                }
                further.extend(&relation);
                ways.push(further);
            }
        }
        ways.shared_sort();
        ways.dedup();
        ways
    }

    /// Whether an instance that is in the context of the probe tells the parameter.
    pub(in crate::adapter) fn tells(
        &self,
        reach: &Reach,
        probe: &[Option<&Value>],
        instance: &Instance,
        parameter: usize,
    ) -> bool {
        let agrees = |key| {
            let ours = reach.layout.slot(key).and_then(|slot| probe[slot]);
            ours.is_some() && ours == self.value(instance, key)
        };
        let mut binders = self.census.binders(parameter).distinct.iter();
        self.layouts[instance.message()].carries(parameter)
            && (self.always_tells(instance.message(), parameter)
                || binders.any(|&binder| self.asked_keys(reach, binder).all(agrees)))
    }

    /// The `in` parameters of a message that are keys of a binder of the parameter.
    pub(in crate::adapter) fn keys_above(&self, message: usize, parameter: usize) -> Vec<usize> {
        let binders = &self.census.binders(parameter).distinct;
        let mut keys = self.protocol.messages[message].ins.clone();
        keys.retain(|&key| binders.iter().any(|&it| self.layouts[it].is_key(key)));
        keys
    }
}
