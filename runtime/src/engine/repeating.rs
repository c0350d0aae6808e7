//! Resend policies: messages that nothing answers, and that are sent until a parameter is known.

use std::time::Instant;

use super::Engine;
use super::histories::EnactmentKey;
use super::ids::{MessageId, RoleId};
use super::task::{Task, TaskKind};
use crate::adapter::{Focus, Instance};

impl Engine {
    /// A task's message, with the parameter that it is sent until, if its peer has such a policy.
    #[inline]
    pub(super) fn resend_policy<'a>(&self, task: &'a Task) -> Option<(&'a Instance, usize)> {
        let TaskKind::Send(peer, instance) = &task.kind else {
            return None;
        };
        let peer = Some(&self.directory[*peer]).filter(|it| it.has_resend_policy())?;
        let (protocol, message) = (&self.directory[task.role].protocol, MessageId::of(instance));
        Some((instance, peer.resends_until(protocol, message)?))
    }

    /// Puts a message under its policy, unless that is met already. Returns whether it has.
    pub(super) fn start_repeating(
        &mut self,
        task: &Task,
        instance: &Instance,
        parameter: usize,
    ) -> bool {
        let is_unmet = !self.is_known(task.role, instance, parameter);
        if is_unmet {
            let policies = (self.resend_policies).entry(self.histories.key(task.role, instance));
            (policies.or_default()).push((task.id, instance.clone(), parameter));
        }
        is_unmet
    }

    fn is_known(&self, role: RoleId, instance: &Instance, parameter: usize) -> bool {
        let protocol = &self.directory[role].protocol;
        let focus = Focus::on(instance);
        let carries = |message: usize| protocol.messages[message].carries(parameter);
        let mut context = self.adapter(role).context(&focus, None, carries);
        context.next().is_some()
    }

    /// Stops repeating the messages of an enactment whose policies it now meets.
    pub(super) fn review_policies(&mut self, now: Instant, key: EnactmentKey) {
        let role = key.role;
        let policies = self.resend_policies.remove(&key).into_iter().flatten();
        let (met, unmet): (Vec<_>, Vec<_>) =
            policies.partition(|(_, message, parameter)| self.is_known(role, message, *parameter));
        if !unmet.is_empty() {
            self.resend_policies.insert(key, unmet);
        }
        for (id, ..) in met {
            self.delivery.stop_repeating(id);
        }
        self.follow_delivery(now);
    }

    /// The messages that are being repeated until a parameter is known.
    pub(crate) fn repeated_messages(&self) -> Vec<(RoleId, Instance)> {
        let policies = self.resend_policies.iter();
        let firsts = policies.filter_map(|(key, all)| Some((key.role, all.first()?.1.clone())));
        firsts.collect()
    }
}
