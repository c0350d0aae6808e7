//! What each party knows, once all that has been sent has arrived.
//!
//! A role sees only its own messages. But a peer that has sent a value must have had it, so some of
//! the messages between the others can be inferred.

use std::collections::VecDeque;

use foldhash::HashSet;

use crate::schema::{Message, Protocol};

/// A role that has one agent, or the role of the agent that looks. Any other member is the number
/// of roles, plus the first parameter that names it.
pub(super) type Party = usize;

/// That a party knows a parameter.
pub(super) type Fact = (Party, usize);

/// What has happened for one combination of keys, without the values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Situation {
    pub(super) keys: Vec<usize>,
    /// Each parameter that names a member, with that party.
    pub(super) members: Vec<(usize, Party)>,
    /// Each message with its *strays*: the keys for which it has another value, as an award has in
    /// the situation of a bid that lost.
    pub(super) seen: Vec<(usize, Vec<usize>)>,
    /// The messages that have instances only for other keys, such as another line's. They still
    /// tell what is bound once for the whole enactment.
    pub(super) elsewhere: Vec<usize>,
    /// The public `out`s that the role lacks.
    pub(super) missing: Vec<usize>,
}

impl Situation {
    fn member(&self, parameter: usize) -> Option<Party> {
        Some(self.members.iter().find(|it| it.0 == parameter)?.1)
    }

    pub(super) fn sender(&self, message: &Message) -> Party {
        (message.from.and_then(|it| self.member(it))).unwrap_or(message.sender)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Unsent,
    /// It has been sent to the role, and a later message has overtaken it.
    Owed,
    Sent,
}

pub(super) struct Knowledge<'a> {
    pub(super) protocol: &'a Protocol,
    pub(super) situation: &'a Situation,
    pub(super) own: Party,
    /// With what follows from any one of several messages that may have been sent.
    pub(super) known: HashSet<Fact>,
    /// Only these rule a message out.
    sure: HashSet<Fact>,
    bound: HashSet<usize>,
    /// What a party has bound or been sent, so that nothing need be inferred from its knowing it.
    explained: HashSet<Fact>,
    /// What senders have had, each with whether that is sure.
    unexplained: VecDeque<(Fact, bool)>,
    /// The messages that are known to have been sent, each with its strays.
    strays: Vec<(usize, Vec<usize>)>,
    status: Vec<Status>,
}

impl<'a> Knowledge<'a> {
    pub(super) fn new(protocol: &'a Protocol, own: Party, situation: &'a Situation) -> Self {
        let mut it = Self {
            protocol,
            situation,
            own,
            known: HashSet::default(),
            sure: HashSet::default(),
            bound: HashSet::default(),
            explained: HashSet::default(),
            unexplained: VecDeque::new(),
            strays: situation.seen.clone(),
            status: vec![Status::Unsent; protocol.messages.len()],
        };
        for (message, strays) in &situation.seen {
            it.record(*message, strays, Status::Sent, true);
        }
        for &message in &situation.elsewhere {
            let schema = &protocol.messages[message];
            let members = schema.from.iter().chain(&schema.to);
            let strays: Vec<_> = members.copied().filter(|&key| !it.is_common(key)).collect();
            it.record(message, &strays, Status::Unsent, true);
        }
        while let Some((fact, is_sure)) = it.unexplained.pop_front() {
            it.explain(fact, is_sure);
        }
        for &parameter in &situation.missing {
            it.known.remove(&(own, parameter));
        }
        it
    }

    pub(super) fn is_behind(&self) -> bool {
        self.status.contains(&Status::Owed)
    }

    /// Whether nothing that has happened rules the message out.
    pub(super) fn is_possible(&self, message: usize) -> bool {
        let schema = &self.protocol.messages[message];
        let sender = self.situation.sender(schema);
        self.status[message] == Status::Owed
            || (self.status[message] == Status::Unsent
                && !schema.outs.iter().any(|it| self.bound.contains(it))
                && !(schema.nils.iter()).any(|&it| self.sure.contains(&(sender, it)))
                && !self.is_for_another(schema))
    }

    /// Instances with the same keys must agree. So once a load has been awarded to one bidder, no
    /// other message that is sent once for the load can name another.
    fn is_for_another(&self, schema: &Message) -> bool {
        self.strays.iter().any(|(sent, strays)| {
            let keys = &self.protocol.messages[*sent].keys;
            strays.iter().any(|it| schema.ins.contains(it))
                && keys.len() == schema.keys.len()
                && keys.iter().all(|it| schema.keys.contains(it))
        })
    }

    /// What a possible message's sender must know.
    pub(super) fn needs(&self, message: usize) -> impl Iterator<Item = Fact> {
        let schema = &self.protocol.messages[message];
        let (sender, is_unsent) = (
            self.situation.sender(schema),
            self.status[message] == Status::Unsent,
        );
        (schema.ins.iter().filter(move |_| is_unsent)).map(move |&it| (sender, it))
    }

    /// What its sender and its recipients learn by it.
    pub(super) fn gives(&self, message: usize) -> impl Iterator<Item = Fact> {
        let schema = &self.protocol.messages[message];
        let sender = self.situation.sender(schema);
        let told = (self.recipients(schema, &[]).filter(move |it| *it != sender))
            .flat_map(|party| schema.carried().map(move |it| (party, it)));
        told.chain(schema.outs.iter().map(move |&it| (sender, it)))
    }

    fn recipients(&self, schema: &Message, strays: &[usize]) -> impl Iterator<Item = Party> {
        let sole = (schema.recipients.iter().copied()).filter(|&it| !self.protocol.is_many(it));
        let named = schema.to.iter().filter(|it| !strays.contains(it));
        sole.chain(named.filter_map(|&it| self.situation.member(it)))
    }

    /// As in the rules of enactment, one that only repeats a value may be speaking of other keys.
    fn tells(&self, schema: &Message, strays: &[usize], parameter: usize) -> bool {
        let agrees = |key: &usize| {
            !self.situation.keys.contains(key) || (schema.carries(*key) && !strays.contains(key))
        };
        let mut binders = self.protocol.binders(parameter).peekable();
        schema.outs.contains(&parameter)
            || schema.keys.contains(&parameter)
            || binders.peek().is_none()
            || binders.any(|(_, it)| it.keys.iter().all(agrees))
    }

    fn is_common(&self, key: usize) -> bool {
        let mut own = (self.protocol.messages.iter()).filter(|it| it.involves(self.own));
        own.all(|it| it.keys.contains(&key))
    }

    fn is_bound_once(&self, parameter: usize) -> bool {
        let mut keys = self.protocol.binders(parameter).flat_map(|it| &it.1.keys);
        keys.all(|&it| self.is_common(it))
    }

    /// One that stays unsent has been sent for other keys.
    fn record(&mut self, message: usize, strays: &[usize], status: Status, is_sure: bool) {
        let schema = &self.protocol.messages[message];
        let is_from_stray = schema.from.is_some_and(|it| strays.contains(&it));
        let sender = (!is_from_stray).then(|| self.situation.sender(schema));
        let mut recipients: Vec<_> = self.recipients(schema, strays).collect();
        recipients.retain(|&it| Some(it) != sender && (status != Status::Owed || it != self.own));
        self.status[message] = status;
        for parameter in schema.carried() {
            let is_told = match status {
                Status::Unsent => self.is_bound_once(parameter),
                Status::Owed | Status::Sent => self.tells(schema, strays, parameter),
            };
            if !is_told {
                continue;
            }
            let facts = recipients.iter().chain(&sender).map(|&it| (it, parameter));
            self.known.extend(facts.clone());
            if is_sure {
                self.sure.extend(facts);
                self.bound.insert(parameter);
            }
            (self.explained).extend(recipients.iter().map(|&it| (it, parameter)));
            match sender.map(|it| (it, parameter)) {
                Some(fact) if schema.outs.contains(&parameter) => _ = self.explained.insert(fact),
                Some(fact) if is_sure => self.unexplained.push_front((fact, true)),
                Some(fact) => self.unexplained.push_back((fact, false)),
                None => {}
            }
        }
    }

    /// Infers how the parameter came to be bound, and how the party came to know it.
    fn explain(&mut self, fact @ (_, parameter): Fact, is_sure: bool) {
        let protocol = self.protocol;
        let binders = || protocol.binders(parameter).map(|it| it.0);
        // It may have been carried over from another line or round.
        if binders().any(|it| self.situation.elsewhere.contains(&it)) {
            return;
        }
        if binders().all(|it| self.status[it] == Status::Unsent) {
            let binders: Vec<_> = binders().filter(|&it| self.may_be_unseen(it)).collect();
            for &binder in &binders {
                self.infer(binder, is_sure && binders.len() == 1);
            }
        }
        if self.explained.insert(fact) {
            let sources = (0..protocol.messages.len()).filter(|&it| {
                protocol.messages[it].carries(parameter)
                    && self.gives(it).any(|given| given == fact)
                    && self.may_be_unseen(it)
            });
            if let [source] = sources.take(2).collect::<Vec<_>>()[..] {
                self.infer(source, is_sure);
            }
        }
    }

    /// Whether it may have been sent without the role's knowing.
    fn may_be_unseen(&self, message: usize) -> bool {
        let schema = &self.protocol.messages[message];
        let is_rival = |(other, _): &(usize, _)| {
            (self.protocol.messages[*other].outs.iter()).any(|it| schema.outs.contains(it))
        };
        self.status[message] == Status::Unsent
            && self.situation.sender(schema) != self.own
            && !self.situation.seen.iter().any(is_rival)
    }

    /// A message that is sent once for all members is not taken to have gone to this one.
    fn infer(&mut self, message: usize, is_sure: bool) {
        let schema = &self.protocol.messages[message];
        let is_stray = |it: &usize| {
            !schema.keys.contains(it)
                && (self.situation.keys.contains(it)
                    || self.situation.member(*it) == Some(self.own))
        };
        let strays: Vec<_> = schema.carried().filter(is_stray).collect();
        if is_sure {
            // Any other key may yet have this situation's value.
            let is_own = |it: &usize| self.situation.member(*it) == Some(self.own);
            let own = strays.iter().copied().filter(is_own).collect();
            self.strays.push((message, own));
        }
        let is_owed = self.recipients(schema, &strays).any(|it| it == self.own);
        let status = if is_owed { Status::Owed } else { Status::Sent };
        self.record(message, &strays, status, is_sure);
    }
}
