//! The look-ups that decide whether an enactment is complete.

use super::{Link, Plan, Reach};
use crate::schema::Message;

/// What completion asks of one instance: that the context of its keys has each public `out`.
#[derive(Debug, Default)]
pub(in crate::adapter) struct Completion {
    pub(in crate::adapter) reach: Reach,
    /// Each that the role can see and the instance does not carry, with where it may be.
    pub(in crate::adapter) needs: Vec<(usize, Vec<Link>)>,
}

impl Plan {
    pub(super) fn completion(&self, message: &Message) -> Completion {
        let layout: Vec<usize> = message.carried().collect();
        let mut reach = self.reach(&layout, message.keys, message.keys);
        let direct = std::mem::take(&mut reach.direct);
        let required = (0..self.protocol.parameters.len()).filter(|&parameter| {
            self.protocol.parameters[parameter].required
                && !message.carries(parameter)
                && self.visible().any(|(_, other)| other.carries(parameter))
        });
        let needs = required.map(|parameter| {
            let carriers = direct
                .iter()
                .filter(|link| self.protocol.messages[link.message].carries(parameter));
            (parameter, carriers.cloned().collect())
        });
        Completion {
            needs: needs.collect(),
            reach,
        }
    }
}
