//! The values that a handler or a caller has in hand.

use std::sync::Arc;

use super::instance::Instance;
use crate::schema::{Message, Protocol};
use crate::value::Value;

/// Values that belong together in one system.
#[derive(Clone, Debug)]
pub struct Focus {
    /// The instance or form that it was last moved to.
    pub(super) latest: Instance,

    /// What it had before, but for what the latest repeats. That is usually nothing.
    earlier: Vec<Bound<Value>>,
}

#[derive(Clone, Debug)]
pub(super) struct Bound<V> {
    pub(super) parameter: usize,
    pub(super) value: V,
    pub(super) key: bool,
}

impl Focus {
    /// The values of an instance or a form.
    #[inline]
    pub fn on(instance: &Instance) -> Self {
        Self {
            latest: instance.clone(),
            earlier: Vec::new(),
        }
    }

    /// Moves on to `instance`. If it binds a key, what was bound under that key is left behind.
    pub fn moved_to(&self, protocol: &Protocol, instance: Instance) -> Self {
        let schema = &protocol.messages[instance.message()];
        let repeats_all = self.earlier.is_empty()
            && self.as_ins_of(protocol, instance.message()).is_some()
            && self.schema(protocol).keys.iter().eq(&schema.keys);
        if repeats_all {
            return Self {
                latest: instance,
                earlier: Vec::new(),
            };
        }
        let is_whole = instance.values.len() == schema.width();
        let opened =
            |key: &usize| is_whole && schema.keys.contains(key) && schema.outs.contains(key);
        let opens = schema.keys.iter().any(opened);
        let mut earlier = Vec::new();
        for Bound {
            parameter,
            value,
            key,
        } in self.values(protocol)
        {
            let is_opened = |(_, binder): (_, &Message)| binder.keys.iter().any(opened);
            if opens && protocol.binders(parameter).any(is_opened) {
                continue;
            }
            let repeated = schema
                .slot(parameter)
                .and_then(|slot| instance.values.get(slot));
            // What has been a key stays one.
            if repeated.is_none() || (key && !schema.keys.contains(&parameter)) {
                let value = repeated.unwrap_or(value).clone();
                earlier.push(Bound {
                    parameter,
                    value,
                    key,
                });
            }
        }
        Self {
            latest: instance,
            earlier,
        }
    }

    /// Its values, if they are just the `in` values of a message.
    #[inline]
    pub(super) fn as_ins_of(&self, protocol: &Protocol, message: usize) -> Option<&Arc<[Value]>> {
        let (values, ins) = (&self.latest.values, &protocol.messages[message].ins);
        let is_same = values.len() == ins.len()
            && (self.schema(protocol).carried().zip(ins)).all(|(ours, &theirs)| ours == theirs);
        is_same.then_some(values)
    }

    #[inline]
    fn schema<'p>(&self, protocol: &'p Protocol) -> &'p Message {
        &protocol.messages[self.latest.message()]
    }

    #[inline]
    pub fn system(&self) -> usize {
        self.latest.system()
    }

    /// Each parameter once.
    pub(super) fn values<'a>(
        &'a self,
        protocol: &Protocol,
    ) -> impl Iterator<Item = Bound<&'a Value>> {
        let schema = self.schema(protocol);
        let earlier = self.earlier.iter().map(|it| Bound {
            parameter: it.parameter,
            value: &it.value,
            key: it.key,
        });
        let latest = schema.carried().zip(self.latest.values.iter());
        let latest = latest
            .filter(|(parameter, _)| self.earlier.iter().all(|it| it.parameter != *parameter));
        earlier.chain(latest.map(|(parameter, value)| Bound {
            parameter,
            value,
            key: schema.keys.contains(&parameter),
        }))
    }

    #[inline]
    pub(super) fn get(&self, protocol: &Protocol, parameter: usize) -> Option<&Value> {
        let slot = self.schema(protocol).slot(parameter);
        slot.and_then(|slot| self.latest.values.get(slot))
            .or_else(|| {
                let bound = self.earlier.iter().find(|it| it.parameter == parameter)?;
                Some(&bound.value)
            })
    }
}
