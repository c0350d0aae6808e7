//! The adapter against the rules written as scans.

use std::collections::BTreeSet;

use enact::__private::{Adapter, Change, Protocol};
use enact::Refusal;
use enact_tests::cases;
use enact_tests::model::{Fact, Model, Outcome, random};
use fastrand::Rng;

const SYSTEMS: usize = 2;

/// One role, twice over.
struct Pair {
    protocol: &'static Protocol,
    adapter: Adapter,
    /// By system.
    models: Vec<Model>,
    forms: Vec<BTreeSet<Fact>>,
}

#[derive(Debug, Default)]
struct Tally {
    accepted: usize,
    duplicate: usize,
    rejected: usize,
    longest_history: usize,
    most_forms: usize,
}

impl Pair {
    fn new(protocol: &'static Protocol, role: usize) -> Self {
        let mut adapter = Adapter::new(protocol, role);
        for system in 0..SYSTEMS {
            adapter.add_system(system);
        }
        let model = Model::new(protocol, role);
        Self {
            protocol,
            adapter,
            forms: vec![model.forms(); SYSTEMS],
            models: vec![model; SYSTEMS],
        }
    }

    fn compare(
        &mut self,
        system: usize,
        expected: Outcome,
        found: &Result<Change, Refusal>,
    ) -> Result<(), String> {
        let outcome = match found {
            Ok(change) if change.instances.is_empty() => Outcome::Duplicate,
            Ok(_) => Outcome::Accepted,
            Err(_) => Outcome::Rejected,
        };
        if outcome != expected {
            return Err(format!("expected {expected:?}, found {found:?}"));
        }
        let before = self.forms[system].clone();
        if outcome == Outcome::Accepted {
            self.forms[system] = self.models[system].forms();
        }
        let sorted = |mut facts: Vec<Fact>| {
            facts.sort();
            facts
        };
        let mut forms: Vec<_> = self
            .adapter
            .all_forms()
            .map(|form| (form.system(), Fact::of(self.protocol, form)))
            .collect();
        forms.sort();
        let expected: Vec<_> = (0..SYSTEMS)
            .flat_map(|system| self.forms[system].iter().map(move |form| (system, *form)))
            .collect();
        if forms != expected {
            return Err(format!("expected the forms {expected:?}\nfound {forms:?}"));
        }
        if let Ok(change) = found {
            let [added, removed] = [&change.added, &change.removed].map(|forms| {
                sorted(
                    forms
                        .iter()
                        .map(|form| Fact::of(self.protocol, form))
                        .collect(),
                )
            });
            if !added.iter().eq(self.forms[system].difference(&before))
                || !removed.iter().eq(before.difference(&self.forms[system]))
            {
                return Err(format!("the change is wrong: {change:?}"));
            }
        }
        Ok(())
    }
}

/// Every role acts, and what is sent arrives late, twice, never, or with something made up.
fn run(seed: u64, tally: &mut Tally) {
    let mut rng = Rng::with_seed(seed);
    let keys = rng.usize(1..=3);
    let (protocol, range) = (random::protocol(&mut rng, 8, keys), rng.i64(2..=4));
    let mut pairs: Vec<Pair> = (0..protocol.roles.len())
        .map(|role| Pair::new(protocol, role))
        .collect();
    let mut network: Vec<(usize, Fact)> = Vec::new();
    for _ in 0..rng.usize(40..300) {
        let (role, system) = (rng.usize(..pairs.len()), usize::from(rng.f64() < 0.15));
        let pair = &mut pairs[role];
        let (event, expected, found) = if rng.bool() {
            let set = random::attempt(
                &mut rng,
                protocol,
                &Vec::from_iter(pair.forms[system].clone()),
                range,
            );
            let instances: Vec<_> = set
                .iter()
                .map(|member| member.instance(protocol, system))
                .collect();
            let expected = pair.models[system].emit(&set);
            network.extend(
                set.iter()
                    .filter(|_| expected == Outcome::Accepted)
                    .map(|member| (system, *member)),
            );
            (set, expected, pair.adapter.emit(&instances))
        } else {
            let addressed = network.iter().filter(|(to, fact)| {
                *to == system && protocol.messages[fact.message].recipients.contains(&role)
            });
            let real = rng
                .choice(addressed.collect::<Vec<_>>())
                .filter(|_| rng.f64() < 0.7);
            let fact = real.map_or_else(
                || random::fact(&mut rng, protocol, range),
                |(_, fact)| *fact,
            );
            (
                vec![fact],
                pair.models[system].receive(fact),
                pair.adapter.receive(fact.instance(protocol, system)),
            )
        };
        if let Err(difference) = pair.compare(system, expected, &found) {
            panic!(
                "seed {seed}, role {role}, {event:?}: {difference}\n{:#?}\n{:?}",
                protocol
                    .messages
                    .iter()
                    .map(|message| format!("{message:?}"))
                    .collect::<Vec<_>>(),
                pair.models[system].history
            );
        }
        *match expected {
            Outcome::Accepted => &mut tally.accepted,
            Outcome::Duplicate => &mut tally.duplicate,
            Outcome::Rejected => &mut tally.rejected,
        } += 1;
        tally.longest_history = tally.longest_history.max(pair.models[system].history.len());
        tally.most_forms = tally.most_forms.max(pair.forms[system].len());
    }
}

#[test]
fn the_adapter_agrees_with_the_model_on_every_result_and_every_set_of_forms() {
    let mut tally = Tally::default();
    // 4971 has a chain of enclosing instances that ends in a key of the form.
    for seed in (0..cases(300)).chain([4971]) {
        run(seed, &mut tally);
    }
    println!("{tally:?}");
    // Tables of more than a dozen rows are the ones with indexes.
    assert!(
        tally.longest_history > 30 && tally.most_forms > 20,
        "{tally:?}"
    );
    assert!(
        [tally.accepted, tally.duplicate, tally.rejected]
            .iter()
            .all(|&count| count > 1000),
        "{tally:?}"
    );
}
