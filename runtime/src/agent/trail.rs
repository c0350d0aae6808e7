//! Where a handler's handle is in its enactment.

use crate::adapter::{Focus, Instance};
use crate::schema::Protocol;

/// The messages and forms that a handle has gone through since its run's own. Working out the focus
/// costs more than a send, and most handles never need it.
#[derive(Clone, Default)]
pub(super) struct Trail {
    /// Where the steps go on from, once there have been too many to keep.
    base: Option<Box<Focus>>,
    steps: [Option<Instance>; 2],
}

impl Trail {
    /// The last step, if it has all the `in` values of a message.
    pub(super) fn source_for<'a>(
        &'a self,
        protocol: &Protocol,
        start: &'a Instance,
        message: usize,
    ) -> Option<&'a Instance> {
        let [first, second] = &self.steps;
        let last = second.as_ref().or(first.as_ref()).unwrap_or(start);
        last.ins_of(protocol, message)
            .all(|it| it.is_some())
            .then_some(last)
    }

    #[inline]
    pub(super) fn push(&mut self, protocol: &Protocol, start: &Instance, step: Instance) {
        match &mut self.steps {
            [free @ None, _] | [_, free @ None] => *free = Some(step),
            _ => self.begin_again(protocol, start, step),
        }
    }

    fn begin_again(&mut self, protocol: &Protocol, start: &Instance, step: Instance) {
        self.base = Some(Box::new(self.focus(protocol, start)));
        self.steps = [Some(step), None];
    }

    pub(super) fn focus(&self, protocol: &Protocol, start: &Instance) -> Focus {
        let base = (self.base.as_deref()).map_or_else(|| Focus::on(start), Focus::clone);
        let steps = self.steps.iter().flatten();
        steps.fold(base, |focus, step| focus.moved_to(protocol, step.clone()))
    }
}
