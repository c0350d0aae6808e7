//! Asks providers on an agent's behalf, and brings back their answers.

use std::time::Duration;

use tokio::time::Instant;

use super::clients::{Agent, ClientId};
use super::hub::Hub;
use super::pending::PendingRequest;
use crate::kqml::envelope::{ABSENT, FACILITATOR};
use crate::kqml::verb::{Reach, Verb};
use crate::kqml::{Expr, Message, Refusal};

/// How long providers may stay silent.
const PATIENCE: Duration = Duration::from_secs(20);
/// What a pending request weighs before any answer, besides its label.
const BASE_WEIGHT: usize = 1024;
const LABEL_PREFIX: &str = "brokered-";

impl Hub<'_> {
    pub(super) fn broker(
        &mut self,
        asker: &Agent,
        wrapper: &Message,
        reach: Reach,
    ) -> Result<(), Refusal> {
        let question = wrapper.embedded()?;
        let label = wrapper.label().or(question.label()).cloned();
        // A lasting conversation is steered by its asker, and a statement needs no answer.
        if question.verb().is_lasting() || question.verb().is_statement() && label.is_none() {
            return self.recruit(asker, wrapper, reach);
        }
        let providers = self.providers(&question, reach)?;
        let mut pending = PendingRequest {
            asker: asker.clone(),
            weight: BASE_WEIGHT + label.as_ref().map_or(0, Expr::weight) + size_of_val(&*providers),
            label,
            reach,
            is_stream: question.verb().is_stream(),
            awaited: Vec::new(),
            gathered: Vec::new(),
            deadline: Instant::now() + PATIENCE,
        };
        if !self.requests.has_room(&pending) {
            return Err(Refusal::sorry(
                "too many of this connection's questions are unanswered",
            ));
        }
        self.requests.started += 1;
        let number = self.requests.started;
        let question = question.with("sender", Expr::word(FACILITATOR));
        for (place, provider) in providers.into_iter().enumerate() {
            let label = Expr::word(&format!("{LABEL_PREFIX}{number}-{place}"));
            let copy = (question.clone().with("receiver", provider.name)).with("reply-with", label);
            let sent = self.post.send(asker.client, [provider.client], &copy);
            pending.awaited.push(sent.ok().map(|()| provider.client));
        }
        self.carry_on(number, pending);
        Ok(())
    }

    /// Tells whether the message was meant as an answer to a facilitator's own question.
    pub(super) fn take_answer(&mut self, client: ClientId, answer: &Message) -> bool {
        match parse_label(answer) {
            Some((_, _, Some(asker))) => self.pass_answer(client, asker, answer),
            Some((_, _, None)) => self.accept_answer(client, answer),
            None => return false,
        }
        true
    }

    /// The question is pending at the asker's own facilitator.
    pub(super) fn pass_answer(&mut self, client: ClientId, asker: ClientId, answer: &Message) {
        if asker.is_here() {
            self.accept_answer(client, answer);
        } else {
            self.post.return_answer(client, asker, answer);
        }
    }

    fn accept_answer(&mut self, client: ClientId, answer: &Message) {
        let Some((number, place, _)) = parse_label(answer) else {
            return;
        };
        let awaited = self
            .requests
            .by_number
            .get(&number)
            .and_then(|it| it.awaited.get(place));
        if awaited == Some(&Some(client))
            && let Some(pending) = self.requests.take(number)
        {
            self.note_answer(number, pending, place, answer);
        }
    }

    fn note_answer(
        &mut self,
        number: u64,
        mut pending: PendingRequest,
        place: usize,
        answer: &Message,
    ) {
        let verb = answer.verb();
        let is_last = !pending.is_stream || verb == Verb::Eos || verb.is_refusal();
        if pending.reach == Reach::One {
            self.bring_back(&pending, answer.clone());
            if is_last {
                return;
            }
        } else if let Some(content) = answer.content().filter(|_| !verb.is_refusal()) {
            pending.weight += content.weight();
            pending.gathered.push((place, content.clone()));
            if !self.requests.has_room(&pending) {
                let refusal = Refusal::sorry("the answers are too many for one list");
                return self.bring_back(&pending, refusal.to_message());
            }
        }
        pending.awaited[place].take_if(|_| is_last);
        pending.deadline = Instant::now() + PATIENCE;
        self.carry_on(number, pending);
    }

    pub(super) fn abandon_requests(&mut self, client: ClientId) {
        self.requests.take_all(|it| it.asker.client == client);
        self.requests.weights.remove(&client);
        let awaits = |it: &PendingRequest| it.awaited.contains(&Some(client));
        for (number, mut pending) in self.requests.take_all(awaits) {
            for provider in &mut pending.awaited {
                provider.take_if(|it| *it == client);
            }
            self.carry_on(number, pending);
        }
    }

    pub(super) fn expire_requests(&mut self, now: Instant) {
        while let Some(&(deadline, number)) = self.requests.deadlines.first()
            && deadline <= now
            && let Some(pending) = self.requests.take(number)
        {
            self.conclude(pending);
        }
    }

    fn carry_on(&mut self, number: u64, pending: PendingRequest) {
        if pending.awaited.iter().any(Option::is_some) {
            self.requests.put(number, pending);
        } else {
            self.conclude(pending);
        }
    }

    fn conclude(&mut self, mut pending: PendingRequest) {
        let mut gathered = std::mem::take(&mut pending.gathered);
        gathered.sort_by_key(|(place, _)| *place);
        let answer = if gathered.is_empty() {
            Refusal::sorry("no suitable agent gave an answer").to_message()
        } else {
            Message::reply(Expr::list(gathered.into_iter().map(|(_, it)| it)))
        };
        self.bring_back(&pending, answer);
    }

    fn bring_back(&mut self, pending: &PendingRequest, answer: Message) {
        let answer = (answer.with("receiver", &pending.asker.name))
            .without(ABSENT)
            .without("reply-with")
            .without("in-reply-to")
            .with_some("in-reply-to", pending.label.as_ref());
        self.post.say(pending.asker.client, answer);
    }
}

/// Another facilitator's question, with a label that leads the answers back to it.
pub(super) fn for_asker(question: Message, asker: ClientId) -> Message {
    let label = question.label().map(Expr::key).unwrap_or_default();
    question.with("reply-with", Expr::word(&format!("{label}-{asker}")))
}

/// The request's number, the provider's place, and the asker if that is at another facilitator.
fn parse_label(answer: &Message) -> Option<(u64, usize, Option<ClientId>)> {
    let label = answer.given("in-reply-to")?.key();
    let mut parts = label.strip_prefix(LABEL_PREFIX)?.splitn(3, '-');
    let (number, place) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    match parts.next() {
        Some(asker) => Some((number, place, Some(ClientId::parse(asker)?))),
        None => Some((number, place, None)),
    }
}
