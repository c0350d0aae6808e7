//! Asks providers on an agent's behalf, and brings back their answers.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokio::time::Instant;

use super::directory::Agent;
use super::hub::Hub;
use crate::kqml::envelope::{ABSENT, FACILITATOR};
use crate::kqml::verb::{Reach, Verb};
use crate::kqml::{Expr, MAX_SIZE, Message, Refusal};
use crate::transport::Address;

/// How long providers may stay silent.
const PATIENCE: Duration = Duration::from_secs(20);
/// The memory that one connection's unfinished errands may take.
const MAX_WEIGHT: usize = 4 * MAX_SIZE;
/// What an errand weighs before any answer, besides its label.
const BASE_WEIGHT: usize = 1024;
const LABEL_PREFIX: &str = "brokered-";

#[derive(Default)]
pub(super) struct Errands {
    by_number: BTreeMap<u64, Errand>,
    deadlines: BTreeSet<(Instant, u64)>,
    weights: BTreeMap<Address, usize>,
    started: u64,
}

struct Errand {
    asker: Agent,
    label: Option<Expr>,
    reach: Reach,
    is_stream: bool,
    /// Each provider's connection, until it has finished.
    awaited: Vec<Option<Address>>,
    /// For `broker-all`, each answer with its provider's place.
    gathered: Vec<(usize, Expr)>,
    deadline: Instant,
    weight: usize,
}

impl Errands {
    fn has_room(&self, errand: &Errand) -> bool {
        self.weights.get(&errand.asker.client).unwrap_or(&0) + errand.weight <= MAX_WEIGHT
    }

    fn put(&mut self, number: u64, errand: Errand) {
        *self.weights.entry(errand.asker.client.clone()).or_default() += errand.weight;
        self.deadlines.insert((errand.deadline, number));
        self.by_number.insert(number, errand);
    }

    fn take(&mut self, number: u64) -> Option<Errand> {
        let errand = self.by_number.remove(&number)?;
        self.deadlines.remove(&(errand.deadline, number));
        *self.weights.get_mut(&errand.asker.client)? -= errand.weight;
        Some(errand)
    }

    fn take_all(&mut self, is_meant: impl Fn(&Errand) -> bool) -> Vec<(u64, Errand)> {
        let meant = self.by_number.iter().filter(|(_, errand)| is_meant(errand));
        let numbers: Vec<_> = meant.map(|(number, _)| *number).collect();
        numbers
            .into_iter()
            .filter_map(|it| Some((it, self.take(it)?)))
            .collect()
    }

    /// Tells whether the `cancel` named an errand.
    pub(super) fn cancel(&mut self, asker: &Agent, cancel: &Message) -> bool {
        let cited = cancel.given("in-reply-to").map(Expr::key);
        let is_cited = |it: &Errand| cited.is_some() && it.label.as_ref().map(Expr::key) == cited;
        !self
            .take_all(|it| it.asker == *asker && is_cited(it))
            .is_empty()
    }
}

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
        let mut errand = Errand {
            asker: asker.clone(),
            weight: BASE_WEIGHT + label.as_ref().map_or(0, Expr::weight) + size_of_val(&*providers),
            label,
            reach,
            is_stream: question.verb().is_stream(),
            awaited: Vec::new(),
            gathered: Vec::new(),
            deadline: Instant::now() + PATIENCE,
        };
        if !self.errands.has_room(&errand) {
            return Err(Refusal::sorry(
                "too many of this connection's questions are unanswered",
            ));
        }
        self.errands.started += 1;
        let number = self.errands.started;
        let question = question.with("sender", Expr::word(FACILITATOR));
        for (place, provider) in providers.into_iter().enumerate() {
            let label = Expr::word(&format!("{LABEL_PREFIX}{number}-{place}"));
            let copy = (question.clone().with("receiver", provider.name)).with("reply-with", label);
            let sent = self.post.send(&provider.client, &copy.to_packet());
            errand.awaited.push(sent.ok().map(|()| provider.client));
        }
        self.carry_on(number, errand);
        Ok(())
    }

    /// Tells whether the message was meant as an answer to the facilitator's own question.
    pub(super) fn take_answer(&mut self, client: &Address, answer: &Message) -> bool {
        let Some((number, place)) = answer.given("in-reply-to").and_then(parse_label) else {
            return false;
        };
        let awaited = self
            .errands
            .by_number
            .get(&number)
            .and_then(|it| it.awaited.get(place));
        if awaited.is_some_and(|provider| provider.as_ref() == Some(client))
            && let Some(errand) = self.errands.take(number)
        {
            self.note_answer(number, errand, place, answer);
        }
        true
    }

    fn note_answer(&mut self, number: u64, mut errand: Errand, place: usize, answer: &Message) {
        let verb = answer.verb();
        let is_last = !errand.is_stream || verb == Verb::Eos || verb.is_refusal();
        if errand.reach == Reach::One {
            self.bring_back(&errand, answer.clone());
            if is_last {
                return;
            }
        } else if let Some(content) = answer.content().filter(|_| !verb.is_refusal()) {
            errand.weight += content.weight();
            errand.gathered.push((place, content.clone()));
            if !self.errands.has_room(&errand) {
                let refusal = Refusal::sorry("the answers are too many for one list");
                return self.bring_back(&errand, refusal.to_message());
            }
        }
        errand.awaited[place].take_if(|_| is_last);
        errand.deadline = Instant::now() + PATIENCE;
        self.carry_on(number, errand);
    }

    pub(super) fn abandon_errands(&mut self, client: &Address) {
        self.errands.take_all(|it| it.asker.client == *client);
        self.errands.weights.remove(client);
        let awaits = |it: &Errand| it.awaited.iter().flatten().any(|it| it == client);
        for (number, mut errand) in self.errands.take_all(awaits) {
            for provider in &mut errand.awaited {
                provider.take_if(|it| it == client);
            }
            self.carry_on(number, errand);
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.errands.deadlines.first().map(|(at, _)| *at)
    }

    /// Ends the errand whose deadline is next.
    pub(super) fn expire(&mut self) {
        if let Some(&(_, number)) = self.errands.deadlines.first()
            && let Some(errand) = self.errands.take(number)
        {
            self.conclude(errand);
        }
    }

    fn carry_on(&mut self, number: u64, errand: Errand) {
        if errand.awaited.iter().any(Option::is_some) {
            self.errands.put(number, errand);
        } else {
            self.conclude(errand);
        }
    }

    fn conclude(&mut self, mut errand: Errand) {
        let mut gathered = std::mem::take(&mut errand.gathered);
        gathered.sort_by_key(|(place, _)| *place);
        let answer = if gathered.is_empty() {
            Refusal::sorry("no suitable agent gave an answer").to_message()
        } else {
            Message::reply(Expr::list(gathered.into_iter().map(|(_, it)| it)))
        };
        self.bring_back(&errand, answer);
    }

    fn bring_back(&mut self, errand: &Errand, answer: Message) {
        let answer = (answer.with("receiver", &errand.asker.name))
            .without(ABSENT)
            .without("reply-with")
            .without("in-reply-to")
            .with_some("in-reply-to", errand.label.as_ref());
        self.post.say(&errand.asker.client, answer);
    }
}

fn parse_label(label: &Expr) -> Option<(u64, usize)> {
    let label = label.key();
    let (number, place) = label.strip_prefix(LABEL_PREFIX)?.split_once('-')?;
    Some((number.parse().ok()?, place.parse().ok()?))
}
