//! Passes messages on: by name, by subscription and by advertisement.

use std::collections::HashSet;

use super::clients::Agent;
use super::declarations::Declaration;
use super::hub::{Hub, acknowledging, other_receiver, refusing};
use super::interest::{Candidate, Interest, Kind};
use crate::kqml::envelope::ABSENT;
use crate::kqml::verb::Reach;
use crate::kqml::{Expr, Message, Refusal};

impl Hub<'_> {
    pub(super) fn send_by_name(
        &mut self,
        speaker: &Agent,
        name: &Expr,
        message: &Message,
    ) -> Result<(), Refusal> {
        let receivers = self.directory.receivers(name, message);
        if receivers.is_empty() {
            let refusal = Refusal::error(format!("no agent or group is named {name}"));
            if let Some(answer) = refusing(&refusal, message) {
                self.post.say(speaker.client, answer.with(ABSENT, name));
            }
        }
        let clients = receivers.iter().map(|it| it.client);
        self.post.send(speaker.client, clients, message)
    }

    /// Gives a copy to each matching subscription, and one to the first suitable advertiser.
    pub(super) fn send_by_content(
        &mut self,
        speaker: &Agent,
        message: &Message,
    ) -> Result<(), Refusal> {
        let candidate = Candidate::new(message);
        let is_awaited = message.label().is_some() || !message.verb().is_statement();
        let provider = self
            .providers(message, Reach::One)
            .unwrap_or_default()
            .pop();
        let (from, mut subscribers, mut notices) = (speaker.client, Vec::new(), Vec::new());
        for it in (self.directory.declarations()).met_by(&candidate, Kind::Subscription) {
            match notice(it, message) {
                Some(notice) => notices.push(self.post.send(from, [it.agent.client], &notice)),
                None => subscribers.push((it.agent.client, None)),
            }
        }
        let provider = provider.filter(|it| !subscribers.contains(&(it.client, None)));
        let mut takers = subscribers;
        takers.extend(provider.map(|it| (it.client, Some(it.name))));
        let outcome =
            (!takers.is_empty()).then(|| self.post.deliver(from, takers.into_iter(), message));
        // A notice has no label, so none of those who got one can answer.
        if outcome.is_none() && notices.iter().any(Result::is_ok) {
            if let Some(answer) = acknowledging(message) {
                self.post.say(from, answer);
            }
            return Ok(());
        }
        let outcome = outcome.or(notices.pop());
        if is_awaited {
            outcome.unwrap_or_else(|| Err(no_provider()))?;
        }
        Ok(())
    }

    /// The agents whose advertisements suit the message: the nearest first, then the earliest.
    pub(super) fn providers(&self, message: &Message, reach: Reach) -> Result<Vec<Agent>, Refusal> {
        let candidate = Candidate::new(message);
        let suitable = (self.directory.declarations()).met_by(&candidate, Kind::Advertisement);
        let mut seen = HashSet::new();
        let agents = suitable
            .map(|it| &it.agent)
            .filter(|it| seen.insert(it.name.key()));
        let most = if reach == Reach::One { 1 } else { usize::MAX };
        let providers: Vec<_> = agents.take(most).cloned().collect();
        if providers.is_empty() {
            Err(no_provider())
        } else {
            Ok(providers)
        }
    }

    pub(super) fn forward(&mut self, speaker: &Agent, wrapper: Message) -> Result<(), Refusal> {
        wrapper.needed("content")?;
        let to = wrapper.needed("to")?.clone();
        self.send_by_name(speaker, &to, &wrapper.with("receiver", &to))
    }

    pub(super) fn route(&mut self, speaker: &Agent, wrapper: &Message) -> Result<(), Refusal> {
        let message = unwrapped(speaker, wrapper)?;
        match wrapper.given("to").or(other_receiver(&message)).cloned() {
            Some(to) => self.send_by_name(speaker, &to, &message.with("receiver", &to)),
            None => self.send_by_content(speaker, &message.without("receiver")),
        }
    }

    pub(super) fn broadcast(&mut self, speaker: &Agent, wrapper: &Message) -> Result<(), Refusal> {
        wrapper.needed("content")?;
        let label = wrapper.label().filter(|label| !label.is("t"));
        if label.is_some_and(|label| !self.directory.is_new_broadcast(speaker.client, label)) {
            return Ok(());
        }
        let message = unwrapped(speaker, wrapper).unwrap_or_else(|_| wrapper.clone());
        let mut others = self.directory.everyone();
        others.retain(|agent| !self.directory.holds(speaker.client, &agent.name));
        if others.is_empty() && message.label().is_some() {
            return Err(Refusal::sorry("no other agent is registered"));
        }
        self.post.send_each(speaker.client, others, &message)
    }

    pub(super) fn recruit(
        &mut self,
        speaker: &Agent,
        wrapper: &Message,
        reach: Reach,
    ) -> Result<(), Refusal> {
        let message = unwrapped(speaker, wrapper)?;
        let providers = self.providers(&message, reach)?;
        self.post.send_each(speaker.client, providers, &message)
    }

    pub(super) fn recommend(
        &mut self,
        speaker: &Agent,
        wrapper: &Message,
        reach: Reach,
    ) -> Result<(), Refusal> {
        let wanted = wrapper.embedded()?;
        let mut names = self
            .providers(&wanted, reach)?
            .into_iter()
            .map(|it| it.name);
        let content = match reach {
            Reach::One => names.next().ok_or_else(no_provider)?,
            Reach::All => Expr::list(names),
        };
        let answer = Message::reply(content).answering(wrapper);
        self.post
            .say(speaker.client, answer.or("in-reply-to", wanted.label()));
        Ok(())
    }
}

fn no_provider() -> Refusal {
    Refusal::sorry("no agent has advertised or subscribed to such a message")
}

/// The embedded message, as if its author had sent it.
fn unwrapped(speaker: &Agent, wrapper: &Message) -> Result<Message, Refusal> {
    let author = wrapper.given("from").unwrap_or(&speaker.name);
    let message = wrapper.embedded()?.with("sender", author);
    Ok(message.or("reply-with", wrapper.label()))
}

/// What a subscriber gets, if that is not the message as it was sent.
fn notice(subscription: &Declaration, message: &Message) -> Option<Message> {
    let Interest::Answers(query) = &subscription.interest else {
        return None;
    };
    let label = subscription.message.label().or(query.message().label());
    let notice = message.clone().without("reply-with").without("in-reply-to");
    let notice = notice.with("content", query.shaped(message.content()?.clone()));
    Some((notice.with("receiver", &subscription.agent.name)).with_some("in-reply-to", label))
}
