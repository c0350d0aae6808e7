//! Advertisements and subscriptions, found by message or by connection without a scan.

use std::collections::{BTreeMap, BTreeSet};

use super::clients::{Agent, ClientId};
use super::interest::{Candidate, Interest, Kind, Question};
use crate::kqml::index::Index;
use crate::kqml::{Message, Refusal};

/// An advertisement or a subscription.
pub(super) struct Declaration {
    pub(super) agent: Agent,
    pub(super) message: Message,
    pub(super) interest: Interest,
    pub(super) kind: Kind,
}

impl Declaration {
    pub(super) fn new(agent: Agent, message: Message) -> Result<Self, Refusal> {
        Ok(Self {
            interest: Interest::of(&message)?,
            kind: Kind::of(&message),
            agent,
            message,
        })
    }

    pub(super) fn weight(&self) -> usize {
        size_of::<Self>() + 2 * self.message.weight()
    }
}

#[derive(Default)]
pub(super) struct Declarations {
    /// The lowest numbers are the nearest, and among those the oldest.
    by_number: BTreeMap<u64, Declaration>,
    by_client: BTreeSet<(ClientId, u64)>,
    /// One for each [`Kind`].
    by_clues: [Index<Question>; 2],
    made: u64,
}

impl Declarations {
    pub(super) fn insert(&mut self, declaration: Declaration) {
        self.made += 1;
        let (client, kind) = (declaration.agent.client, declaration.kind);
        let number = u64::from(client.hops) << 56 | self.made;
        self.by_clues[kind as usize].insert(declaration.interest.clues(kind), number);
        self.by_client.insert((client, number));
        self.by_number.insert(number, declaration);
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Declaration> {
        self.by_number.values()
    }

    pub(super) fn of(&self, client: ClientId) -> impl Iterator<Item = &Declaration> {
        let numbers = self.by_client.range(all_of(client));
        numbers.map(|(_, number)| &self.by_number[number])
    }

    /// Removes those of a connection's declarations that are meant, and returns them.
    pub(super) fn remove(
        &mut self,
        client: ClientId,
        is_meant: impl Fn(&Declaration) -> bool,
    ) -> Vec<Declaration> {
        let is_meant = |(_, number): &(_, u64)| is_meant(&self.by_number[number]);
        let meant: Vec<_> = self
            .by_client
            .extract_if(all_of(client), is_meant)
            .collect();
        let removed = meant.into_iter().filter_map(|(_, number)| {
            let it = self.by_number.remove(&number)?;
            self.by_clues[it.kind as usize].remove(&it.interest.clues(it.kind), number);
            Some(it)
        });
        removed.collect()
    }

    /// Makes all that the agent's connection has declared the agent's own.
    pub(super) fn pass_to(&mut self, agent: &Agent) {
        for (_, number) in self.by_client.range(all_of(agent.client)) {
            if let Some(declaration) = self.by_number.get_mut(number) {
                declaration.agent = agent.clone();
            }
        }
    }

    /// The declarations that a message meets: the nearest first, and among those the oldest.
    pub(super) fn met_by(
        &self,
        candidate: &Candidate<'_>,
        kind: Kind,
    ) -> impl Iterator<Item = &Declaration> {
        (self.likely(candidate, kind)).filter(move |it| it.interest.is_met_by(candidate, kind))
    }

    fn likely(&self, candidate: &Candidate<'_>, kind: Kind) -> impl Iterator<Item = &Declaration> {
        let numbers = self.by_clues[kind as usize].search(move |it| candidate.answer(it, kind));
        numbers.map(|number| &self.by_number[&number])
    }
}

fn all_of(client: ClientId) -> std::ops::RangeInclusive<(ClientId, u64)> {
    (client, 0)..=(client, u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kqml::Expr;
    use crate::kqml::index::tests::random_expr;

    fn declare(declarations: &mut Declarations, text: &str) {
        let message: Message = text.parse().unwrap();
        let (name, client) = (Expr::word("ann"), ClientId::parse("0.1").unwrap());
        declarations.insert(Declaration::new(Agent { name, client }, message).unwrap());
    }

    fn random_message(random: &mut fastrand::Rng) -> String {
        let verbs = [
            "tell", "INSERT", "untell", "ask-one", "ask-in", "odd", "ODD", "*",
        ];
        let mut text = format!("({}", random.choice(verbs).unwrap());
        for name in [":Ontology", ":language", ":sender", ":reply-with", ":other"] {
            if random.usize(..5) == 0 {
                let value = random.choice(["a", "|a|", "\"A\"", "b", "nil", "?x", "*", "(a)"]);
                text = format!("{text} {name} {}", value.unwrap());
            }
        }
        format!("{text} :content {})", random_expr(random, 2))
    }

    #[test]
    fn a_message_meets_just_what_a_scan_finds() {
        let (random, mut all) = (&mut fastrand::Rng::with_seed(3), Declarations::default());
        for _ in 0..150 {
            for verb in ["subscribe", "advertise"] {
                let (message, content) = (random_message(random), random_expr(random, 2));
                declare(&mut all, &format!("({verb} :content {message})"));
                declare(
                    &mut all,
                    &format!("({verb} :content (* &key :content {content}))"),
                );
            }
        }
        for _ in 0..400 {
            let message = random_message(random).parse().unwrap();
            let candidate = Candidate::new(&message);
            for kind in [Kind::Advertisement, Kind::Subscription] {
                let scanned = all.by_number.values();
                let scanned =
                    scanned.filter(|it| it.kind == kind && it.interest.is_met_by(&candidate, kind));
                let found = all.met_by(&candidate, kind).map(std::ptr::from_ref);
                assert!(found.eq(scanned.map(std::ptr::from_ref)), "{message}");
            }
        }
    }

    #[test]
    fn only_the_declaration_that_matches_is_looked_at() {
        let told = "(tell :ontology s7 :sender s7 :content (price s7 (usd :amount s7)))";
        let told = told.parse().unwrap();
        for form in [
            "(monitor :content (price # ?p))",
            "(monitor :ontology # :content ?any)",
            "(subscribe :content (ask-in :content (usd :amount #)))",
            "(subscribe :content (tell :content (price ?stock (usd :amount #))))",
            "(subscribe :content (* :sender #))",
            "(subscribe :content (tell &key :content (price # . *)))",
            "(advertise :content (tell :ontology #))",
            "(advertise :content (tell :absent 1 :content (price # ?p)))",
        ] {
            let mut all = Declarations::default();
            for number in 0..50 {
                declare(&mut all, &form.replace('#', &format!("s{number}")));
            }
            let kind = all.by_number[&1].kind;
            assert_eq!(
                all.likely(&Candidate::new(&told), kind).count(),
                1,
                "{form}"
            );
        }
    }
}
