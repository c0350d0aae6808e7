//! Has a client wait for the root where this copy of the directory may be a moment behind.
//!
//! A change is acknowledged only once the root has it, and "there is nobody" or "these are all" is
//! said only once we have what the root has. So what one agent has been told is done, another finds.

use std::sync::Arc;

use tokio::time::Instant;

use super::lines::{HeldStep, Work};
use crate::kqml::facilitator::clients::ClientId;
use crate::kqml::facilitator::hub::{Hub, is_service, other_receiver};
use crate::kqml::facilitator::interest::{Candidate, Kind};
use crate::kqml::facilitator::record::Record;
use crate::kqml::facilitator::services::name_to_register;
use crate::kqml::verb::{Reach, Verb};
use crate::kqml::{Message, SyntaxError};
use crate::transport::{Address, Packet};

/// With more of a branch's rounds under way than this, the latest are answered together.
const MAX_RELAYED: usize = 4096;

impl Hub<'_> {
    pub(in crate::kqml::facilitator) fn line_up(
        &mut self,
        client: ClientId,
        packet: &Arc<Packet>,
        message: Result<Message, SyntaxError>,
    ) {
        let step = HeldStep {
            work: Work::Receive(message),
            round: self.tree.rounds.next(),
            packet: packet.clone(),
        };
        if !self.tree.lines.has(client) {
            self.take_step(client, step, false);
        } else if !self.tree.lines.push_back(client, step) {
            self.resume(client, true);
        }
    }

    /// Answers once the root has all that the client has changed. Its later messages wait for that.
    pub(in crate::kqml::facilitator) fn answer_once_shared(
        &mut self,
        client: ClientId,
        packet: &Arc<Packet>,
        answer: Option<Message>,
        claim: Option<Message>,
    ) {
        let step = HeldStep {
            work: Work::Answer(answer, claim),
            round: self.tree.lines.last_change(client),
            packet: packet.clone(),
        };
        self.take_step(client, step, false);
    }

    pub(in crate::kqml::facilitator) fn resume(&mut self, client: ClientId, is_forced: bool) {
        while let Some(step) = self.tree.lines.pop(client)
            && self.take_step(client, step, is_forced)
        {}
    }

    /// Tells whether it was taken. If not, it is first in the client's line.
    fn take_step(&mut self, client: ClientId, step: HeldStep, is_forced: bool) -> bool {
        let must_wait = !is_forced
            && !self.tree.rounds.is_over(step.round)
            && match &step.work {
                Work::Receive(message) => message.as_ref().is_ok_and(|it| self.needs_news(it)),
                Work::Answer(..) => true,
            };
        if must_wait {
            self.tree.rounds.want(step.round);
            self.tree.lines.push_front(client, step);
            return false;
        }
        match step.work {
            Work::Receive(message) => self.receive(client, &step.packet, message),
            Work::Answer(Some(answer), _) => self.post.say(client, answer),
            Work::Answer(None, _) => {}
        }
        true
    }

    /// Whether the message is for everybody, or for somebody whom we do not know of.
    fn needs_news(&self, message: &Message) -> bool {
        let directory = &self.directory;
        if let Some(receiver) = other_receiver(message) {
            return !directory.knows(receiver);
        }
        let lacks = |message: &Message, kind| {
            let candidate = Candidate::new(message);
            let mut met = directory.declarations().met_by(&candidate, kind);
            met.next().is_none()
        };
        let is_untaken = |message: &Message| {
            (message.label().is_some() || !message.verb().is_statement())
                && lacks(message, Kind::Advertisement)
                && lacks(message, Kind::Subscription)
        };
        match (message.verb(), message.given("to")) {
            // Whoever has the name elsewhere may just have given it up.
            (Verb::Register, _) => (name_to_register(message).ok())
                .and_then(|name| directory.farthest(name))
                .is_some_and(|holder| !holder.is_here()),
            (Verb::TransportAddress, _) => {
                let name = message.get("name").filter(|_| message.content().is_none());
                name.is_some_and(|it| directory.address_of(it).is_none())
            }
            (Verb::Forward | Verb::Route, Some(to)) => !directory.knows(to),
            (Verb::Route, None) => message.embedded().is_ok_and(|inner| {
                let inner = inner.or("reply-with", message.label());
                other_receiver(&inner).map_or_else(|| is_untaken(&inner), |it| !directory.knows(it))
            }),
            (Verb::Broker(reach) | Verb::Recruit(reach) | Verb::Recommend(reach), _) => {
                reach == Reach::All
                    || (message.embedded()).is_ok_and(|it| lacks(&it, Kind::Advertisement))
            }
            (Verb::Broadcast, _) => true,
            (
                Verb::Unregister
                | Verb::Advertise
                | Verb::Unadvertise
                | Verb::Subscribe
                | Verb::Monitor
                | Verb::Cancel
                | Verb::Discard,
                _,
            ) => false,
            _ => !is_service(message, "ping") && is_untaken(message),
        }
    }

    /// A branch's round is over when the next of ours is.
    pub(super) fn relay_round(&mut self, branch: &Address, theirs: u64) {
        let ours = self.tree.rounds.next();
        self.tree.rounds.want(ours);
        let rounds = self.tree.relayed.entry(branch.clone()).or_default();
        rounds.truncate(MAX_RELAYED - 1);
        rounds.push_back((ours, theirs));
    }

    /// Lets those go on whose rounds are over, and begins another if it is wanted.
    pub(in crate::kqml::facilitator) fn settle(&mut self) {
        while let Some(client) = (self.tree.lines).next_ready(|it| self.tree.rounds.is_over(it)) {
            self.resume(client, false);
        }
        let (rounds, links) = (&mut self.tree.rounds, &mut self.post.links);
        self.tree.relayed.retain(|branch, waiting| {
            let ended = std::iter::from_fn(|| waiting.pop_front_if(|it| rounds.is_over(it.0)));
            if let (Some((_, theirs)), Some(link)) = (ended.last(), links.get_mut(branch)) {
                link.tell(&Record::Synced(theirs));
            }
            !waiting.is_empty()
        });
        if let Some(parent) = &self.tree.parent
            && let Some(link) = links.get_mut(&parent.address)
            && let Some(round) = rounds.begin(Instant::now())
        {
            link.tell(&Record::Sync(round));
        }
    }
}
