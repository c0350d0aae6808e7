//! The look-ups that decide consistency and reception.

use super::reach::shared_keys;
use super::{Link, Plan, is_subset};
use crate::schema::Message;

/// Instances that the link finds must have the same values in the compared slots. As the history
/// is consistent, the first speaks for all.
#[derive(Debug)]
pub(in crate::adapter) struct Agreement {
    pub(in crate::adapter) link: Link,
    /// Each parameter, with its slot here and its slot there.
    pub(in crate::adapter) compared: Vec<(usize, usize, usize)>,
}

#[derive(Debug)]
pub(in crate::adapter) struct Receiving {
    /// Each `in` parameter that only this role binds, with the ways to find its binding.
    pub(in crate::adapter) vouchers: Vec<(usize, Vec<Link>)>,
    /// Related messages that have an `out` parameter in common with this one.
    pub(in crate::adapter) rivals: Vec<(usize, Link)>,
}

impl Plan {
    pub(super) fn agreements(&self, message: &Message) -> Vec<Agreement> {
        let layout: Vec<usize> = message.carried().collect();
        let mut agreements: Vec<Agreement> = Vec::new();
        for (id, other) in self.visible() {
            let shared: Vec<usize> = other
                .carried()
                .filter(|parameter| layout.contains(parameter))
                .collect();
            let same_keys =
                is_subset(message.keys, other.keys) && is_subset(other.keys, message.keys);
            let first = agreements.len();
            for &parameter in &shared {
                let determining = self
                    .determining(parameter)
                    .filter(|keys| is_subset(keys, &shared));
                for keys in determining.chain(same_keys.then_some(message.keys)) {
                    let slots = message.slot(parameter).zip(other.slot(parameter));
                    let Some((here, there)) = slots.filter(|_| !keys.contains(&parameter)) else {
                        continue;
                    };
                    let (link, compared) = (self.link(&layout, id, keys), (parameter, here, there));
                    match agreements[first..]
                        .iter_mut()
                        .find(|agreement| agreement.link.on == link.on)
                    {
                        Some(agreement) if agreement.compared.contains(&compared) => {}
                        Some(agreement) => agreement.compared.push(compared),
                        None => agreements.push(Agreement {
                            link,
                            compared: vec![compared],
                        }),
                    }
                }
            }
        }
        agreements
    }

    /// The sets of keys that each allow `parameter` one value.
    pub(super) fn determining(
        &self,
        parameter: usize,
    ) -> impl Iterator<Item = &'static [usize]> + use<> {
        let keys = self
            .protocol
            .binders(parameter)
            .map(|(_, binder)| binder.keys);
        keys.filter(move |keys| !keys.contains(&parameter))
    }

    pub(super) fn receiving(&self, message: &Message) -> Receiving {
        let layout: Vec<usize> = message.carried().collect();
        let ours = |parameter: &&usize| {
            let mut binders = self.protocol.binders(**parameter).peekable();
            binders.peek().is_some() && binders.all(|(_, binder)| binder.sender == self.role)
        };
        let vouchers = message
            .ins
            .iter()
            .filter(ours)
            .map(|&parameter| (parameter, self.vouchers(&layout, parameter)));
        let rivals = self.visible().filter_map(|(id, other)| {
            let common = message
                .outs
                .iter()
                .find(|parameter| other.outs.contains(parameter))?;
            let on = shared_keys(other, &layout, message.keys);
            (!on.is_empty()).then(|| (*common, self.link(&layout, id, &on)))
        });
        Receiving {
            vouchers: vouchers.collect(),
            rivals: rivals.collect(),
        }
    }

    /// A binder vouches for a value if it agrees on any one of its keys that the message carries.
    fn vouchers(&self, layout: &[usize], parameter: usize) -> Vec<Link> {
        let mut links: Vec<Link> = Vec::new();
        for (id, binder) in self.protocol.binders(parameter) {
            let mut choices: Vec<&[usize]> = binder
                .keys
                .chunks(1)
                .filter(|key| is_subset(key, layout))
                .collect();
            // Agreeing on the common keys is enough, and is found without leaving the enactment.
            if choices.is_empty() || !self.common_keys.is_empty() {
                choices.push(&self.common_keys);
            }
            for keys in choices {
                let link = self.link(layout, id, &[keys, &[parameter]].concat());
                if !links
                    .iter()
                    .any(|other| other.message == id && other.on == link.on)
                {
                    links.push(link);
                }
            }
        }
        links.sort_by_key(|link| link.within_enactment.is_none());
        links
    }
}
