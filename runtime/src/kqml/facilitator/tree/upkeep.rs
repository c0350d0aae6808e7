//! What a facilitator in a tree does as time passes.

use std::time::Duration;

use tokio::time::Instant;

use super::parent::Parent;
use crate::kqml::facilitator::hub::Hub;
use crate::kqml::facilitator::link::TreeLink;

const BEAT: Duration = Duration::from_secs(2);
/// The pause before another try at a transport's queue that was full.
const BUSY_PAUSE: Duration = Duration::from_millis(5);

impl Hub<'_> {
    pub(in crate::kqml::facilitator) fn next_upkeep(&self) -> Option<Instant> {
        let (tree, links) = (&self.tree, &self.post.links);
        let times = [
            (!links.is_empty()).then_some(tree.next_beat),
            (links.values().any(TreeLink::has_backlog)).then(|| tree.last_flush + BUSY_PAUSE),
            tree.parent.as_ref().and_then(Parent::next_try),
            tree.rounds.deadline(),
            tree.dismissed.front().map(|(at, _)| *at),
        ];
        times.into_iter().flatten().min()
    }

    pub(in crate::kqml::facilitator) fn keep_up(&mut self, now: Instant) {
        self.tree.last_flush = now;
        self.post.links.values_mut().for_each(TreeLink::flush);
        if self.tree.next_beat <= now {
            self.tree.next_beat = now + BEAT;
            self.post.links.values_mut().for_each(TreeLink::beat);
        }
        self.tree.rounds.expire(now);
        while let Some((_, connection)) = self.tree.dismissed.pop_front_if(|it| it.0 <= now) {
            self.post.endpoint.disconnect(&connection);
        }
        self.call_parent(now);
    }
}
