//! Which of the messages that could be sent now lie on a way to completion.
//!
//! A *way* is a set of messages that can be sent in some order, and that bring the role all that it
//! lacks. A way *needs* a message if it would fall short without it.

use foldhash::{HashMap, HashSet};

use super::knowledge::{Fact, Knowledge};
use crate::collections::SharedSort;

/// How many messages the search for ways may try in all. Choices in a row multiply the ways, and
/// beyond this, each message counts that brings anything that some way could use.
const BUDGET: usize = 200_000;

pub(super) struct Outlook {
    /// Each missing parameter, with the messages that can still bring it.
    pub(super) sources: Vec<(usize, Vec<usize>)>,
    pub(super) moves: Vec<usize>,
    /// Whether a message that was sent to the role is known not to have arrived.
    pub(super) is_behind: bool,
}

pub(super) fn outlook(knowledge: &Knowledge<'_>) -> Outlook {
    let messages = &knowledge.protocol.messages;
    let possible = (0..messages.len()).filter(|&it| knowledge.is_possible(it));
    let (_, mut reachable) = run(knowledge, possible);
    reachable.sort_unstable();
    let mut givers = HashMap::<_, Vec<_>>::default();
    for &message in &reachable {
        for fact in (knowledge.gives(message)).filter(|it| !knowledge.known.contains(it)) {
            givers.entry(fact).or_default().push(message);
        }
    }

    let missing = knowledge.situation.missing.iter();
    let goals = missing.map(|&it| (knowledge.own, it));
    let sources = goals.clone().map(|goal @ (_, parameter)| {
        let mut from = givers.get(&goal).cloned().unwrap_or_default();
        let binds = |it: &usize| messages[*it].outs.contains(&parameter);
        if from.iter().any(binds) {
            from.retain(binds);
        }
        (parameter, from)
    });
    let search = Search {
        knowledge,
        goals: goals.filter(|it| givers.contains_key(it)).collect(),
        givers: &givers,
        doubtful: Vec::new(),
        budget: BUDGET,
    };
    Outlook {
        sources: sources.collect(),
        moves: search.moves(),
        is_behind: knowledge.is_behind(),
    }
}

/// Sends whichever of the messages come to have what they need. Returns what is then known, and
/// those messages.
fn run(
    knowledge: &Knowledge<'_>,
    messages: impl Iterator<Item = usize>,
) -> (HashSet<Fact>, Vec<usize>) {
    let (mut known, mut sent) = (knowledge.known.clone(), Vec::new());
    let mut waiting: Vec<_> = messages.collect();
    waiting.sort_unstable();
    loop {
        let before = sent.len();
        waiting.retain(|&message| {
            let is_ready = knowledge.needs(message).all(|it| known.contains(&it));
            if is_ready {
                known.extend(knowledge.gives(message));
                sent.push(message);
            }
            !is_ready
        });
        if sent.len() == before {
            return (known, sent);
        }
    }
}

struct Search<'a> {
    knowledge: &'a Knowledge<'a>,
    goals: Vec<Fact>,
    /// For what is not known yet.
    givers: &'a HashMap<Fact, Vec<usize>>,
    /// The messages that could be sent now, and that no way has needed so far.
    doubtful: Vec<usize>,
    budget: usize,
}

impl Search<'_> {
    fn moves(mut self) -> Vec<usize> {
        let mut moves = self.useful();
        let known = &self.knowledge.known;
        moves.retain(|&message| self.knowledge.needs(message).all(|it| known.contains(&it)));
        moves.shared_sort();
        if moves.len() > 1 {
            self.doubtful.clone_from(&moves);
            self.extend(&mut Vec::new());
            if self.budget > 0 && self.doubtful.len() < moves.len() {
                moves.retain(|it| !self.doubtful.contains(it));
            }
        }
        moves
    }

    /// The messages that bring a goal, or something that another of them needs.
    fn useful(&self) -> Vec<usize> {
        let (mut useful, mut wanted) = (HashSet::default(), self.goals.clone());
        while let Some(fact) = wanted.pop() {
            for &message in self.givers_of(fact) {
                if useful.insert(message) {
                    wanted.extend(self.knowledge.needs(message));
                }
            }
        }
        useful.into_iter().collect()
    }

    fn givers_of(&self, fact: Fact) -> &[usize] {
        self.givers.get(&fact).map_or(&[], |it| it)
    }

    /// Tries each way that has these messages, working back from the goals.
    fn extend(&mut self, way: &mut Vec<usize>) {
        self.budget = self.budget.saturating_sub(way.len() + 1);
        if self.budget == 0 || self.doubtful.is_empty() {
            return;
        }
        let knowledge = self.knowledge;
        let (known, sent) = run(knowledge, way.iter().copied());
        if self.is_complete(&known) {
            return self.confirm(&sent);
        }
        let needs = way.iter().flat_map(|&it| knowledge.needs(it));
        let mut wanted: Vec<_> = self.goals.iter().copied().chain(needs).collect();
        wanted.retain(|it| !known.contains(it));
        let lacking = (wanted.iter().map(|&it| self.givers_of(it)))
            .filter(|givers| !givers.iter().any(|it| way.contains(it)));
        // If nothing is lacking, its messages wait for one another, and another must come first.
        let mut choices = lacking.min_by_key(|it| it.len()).map_or_else(
            || (wanted.iter().flat_map(|&it| self.givers_of(it).to_vec())).collect(),
            <[_]>::to_vec,
        );
        let outs = |message: usize| &knowledge.protocol.messages[message].outs;
        let excludes = |a, b| a == b || outs(a).iter().any(|it| outs(b).contains(it));
        choices.retain(|&choice| !way.iter().any(|&it| excludes(it, choice)));
        for choice in choices {
            way.push(choice);
            self.extend(way);
            way.pop();
        }
    }

    fn is_complete(&self, known: &HashSet<Fact>) -> bool {
        self.goals.iter().all(|it| known.contains(it))
    }

    fn confirm(&mut self, way: &[usize]) {
        if !self.has_order(way) {
            return;
        }
        let mut doubtful = std::mem::take(&mut self.doubtful);
        doubtful.retain(|message| {
            let rest = way.iter().copied().filter(|it| it != message);
            !way.contains(message) || self.is_complete(&run(self.knowledge, rest).0)
        });
        self.doubtful = doubtful;
    }

    /// Whether each can go before its sender has learnt any of its `nil` parameters. A party can put
    /// off reading a message, so it need know only what the messages that it relies on have told it.
    fn has_order(&self, way: &[usize]) -> bool {
        let knowledge = self.knowledge;
        way.iter().all(|&message| {
            let schema = &knowledge.protocol.messages[message];
            let sender = knowledge.situation.sender(schema);
            let rules_out = |other: usize| {
                (knowledge.gives(other)).any(|it| it.0 == sender && schema.nils.contains(&it.1))
            };
            let harmless = (way.iter().copied()).filter(|&it| it == message || !rules_out(it));
            schema.nils.is_empty() || run(knowledge, harmless).1.contains(&message)
        }) && !self.has_rivals(way)
    }

    /// Whether one party would have to send two of them, each before the other.
    fn has_rivals(&self, way: &[usize]) -> bool {
        let (messages, situation) = (&self.knowledge.protocol.messages, self.knowledge.situation);
        let precedes = |a: usize, b: usize| {
            situation.sender(&messages[a]) == situation.sender(&messages[b])
                && messages[a].nils.iter().any(|&it| messages[b].carries(it))
        };
        (way.iter()).any(|&a| way.iter().any(|&b| precedes(a, b) && precedes(b, a)))
    }
}
