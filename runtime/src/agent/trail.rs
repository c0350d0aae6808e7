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
    #[inline]
    pub(super) fn last(&self) -> Option<&Instance> {
        self.steps[1].as_ref().or(self.steps[0].as_ref())
    }

    #[inline]
    pub(super) fn push(&mut self, protocol: &Protocol, start: &Instance, step: Instance) {
        if let Some(free) = self.steps.iter_mut().find(|it| it.is_none()) {
            *free = Some(step);
        } else {
            self.base = Some(Box::new(self.focus(protocol, start)));
            self.steps = [Some(step), None];
        }
    }

    pub(super) fn focus(&self, protocol: &Protocol, start: &Instance) -> Focus {
        let base = (self.base.as_deref()).map_or_else(|| Focus::on(start), Focus::clone);
        let steps = self.steps.iter().flatten();
        steps.fold(base, |focus, step| focus.moved_to(protocol, step.clone()))
    }
}
