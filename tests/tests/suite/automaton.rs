//! An adapter that remembers what the rules have said, against one that asks them at every step.

use std::collections::BTreeSet;
use std::sync::Arc;

use enact::__private::{Adapter, Change, Instance, Protocol, Tables, Value};
use enact::{Refusal, Role};
use enact_tests::model::{Fact, Model, random};
use enact_tests::{cases, purchase};
use fastrand::Rng;

/// Each has a few short enactments, so that many are like an earlier one.
const SYSTEMS: usize = 25;
const RANGE: i64 = 2;

enum Step {
    Receive(Fact),
    /// Sets that are staged one after another, and then recorded together.
    Emit(Vec<Vec<Fact>>),
}

/// All that a caller can learn from a step.
#[derive(Debug, Default, PartialEq)]
struct Outcome {
    refusals: Vec<String>,
    instances: Vec<Fact>,
    added: BTreeSet<Fact>,
    removed: BTreeSet<Fact>,
    opened: i64,
    completed: BTreeSet<usize>,
}

fn take(adapter: &mut Adapter, protocol: &Protocol, system: usize, step: &Step) -> Outcome {
    let (instance, mut change) = (|it: &Fact| it.instance(protocol, system), Change::default());
    let refusals: Vec<Refusal> = match step {
        Step::Receive(fact) => {
            let received = adapter.receive(instance(fact)).map(|it| change = it);
            received.err().into_iter().collect()
        }
        Step::Emit(sets) => {
            let mut draft = adapter.draft();
            let sets = (sets.iter()).map(|set| set.iter().map(instance).collect::<Vec<_>>());
            let refusals = sets.filter_map(|set| adapter.stage(&mut draft, &set).err());
            let refusals = refusals.collect();
            adapter.apply(&mut draft, &mut change);
            refusals
        }
    };
    let fact = |it: &Instance| Fact::of(protocol, it);
    Outcome {
        refusals: refusals.iter().map(ToString::to_string).collect(),
        instances: change.instances.iter().map(|it| fact(&it.1)).collect(),
        added: change.added.iter().map(fact).collect(),
        removed: change.removed.iter().map(fact).collect(),
        opened: change.opened,
        completed: (change
            .completing
            .iter()
            .map(|&it| change.instances[it].0.position()))
        .collect(),
    }
}

/// Each set mostly fills in a form that those before it have left enabled.
fn transaction(rng: &mut Rng, protocol: &Protocol, mut model: Model) -> Step {
    let sets = (0..rng.usize(1..=3)).map(|_| {
        let set = random::attempt(rng, protocol, &Vec::from_iter(model.forms()), RANGE);
        model.emit(&set);
        set
    });
    Step::Emit(sets.collect())
}

/// Returns how many instances were recorded.
fn run(seed: u64, rng: &mut Rng, protocol: &Arc<Protocol>, empty: &Model) -> usize {
    let name = empty.member.map(|it| it.to_string());
    // With some room, enactments keep leaving the automaton. With none there is no automaton.
    let mut adapters = [[4000, usize::MAX][usize::from(rng.u8(..4) > 0)], 0]
        .map(|room| Adapter::with_room(protocol.clone(), empty.role, name.as_deref(), room));
    if !adapters[0].is_confined() {
        return 0;
    }
    let (habits, mut recorded) = (rng.u64(..1 << 32), 0);
    for system in 0..SYSTEMS {
        for adapter in &mut adapters {
            adapter.add_system(system);
        }
        // Most systems begin as some others do, and then go their own ways.
        let (mut model, mut own) = (empty.clone(), Rng::with_seed(habits + rng.u64(..2)));
        let (mut forms, parting) = (BTreeSet::new(), rng.usize(..12));
        for position in 0..10 {
            if position == parting {
                own = rng.fork();
            }
            let step = if own.bool() {
                transaction(&mut own, protocol, model.clone())
            } else {
                Step::Receive(random::fact(&mut own, protocol, RANGE))
            };
            let [found, expected] =
                (adapters.each_mut()).map(|it| take(it, protocol, system, &step));
            assert_eq!(found, expected, "seed {seed}");
            recorded += found.instances.len();
            model.history.extend(found.instances);
            forms.extend(found.added);
            for form in forms.iter().map(|it| it.instance(protocol, system)) {
                let [found, expected] = adapters.each_ref().map(|it| it.is_enabled(&form, None));
                assert_eq!(found, expected, "seed {seed}, {form:?}");
            }
        }
    }
    let [found, expected] = adapters.each_ref().map(|adapter| {
        let forms = adapter.all_forms();
        (forms.map(|it| (it.system(), Fact::of(protocol, it)))).collect::<BTreeSet<_>>()
    });
    assert_eq!(found, expected, "seed {seed}");
    // A listing of forms is paged by their places in the order of age.
    let places = (adapters[0].all_forms()).map(|it| (it.message(), it.identity().2));
    let places: Vec<_> = places.collect();
    assert!(places.is_sorted_by(|a, b| a < b), "seed {seed}: {places:?}");
    recorded
}

#[test]
fn what_an_adapter_remembers_of_other_enactments_changes_no_outcome() {
    let mut recorded = 0;
    for seed in 0..cases(24) {
        let mut rng = Rng::with_seed(seed);
        let mut protocol = match seed % 4 {
            0 => random::protocol(&mut rng, 8, 1),
            1 => random::protocol(&mut rng, 8, 2),
            _ => random::deal(&mut rng),
        };
        if seed % 3 == 0 {
            protocol = random::with_members(&mut rng, protocol);
        }
        for model in Model::of_everyone(&protocol, 1) {
            recorded += run(seed, &mut rng, &protocol, &model);
        }
    }
    assert!(recorded > 1000, "{recorded}");
}

#[test]
fn a_draft_does_not_go_to_the_place_of_an_enactment_that_has_left_since() -> Result<(), Refusal> {
    let protocol = <purchase::role::Seller as Role>::Protocol::TABLES;
    let mut seller = Adapter::new(Arc::clone(protocol), protocol.role("Seller").unwrap());
    seller.add_system(0);
    let (rfq, quote) = (
        protocol.message_named("RFQ")?,
        protocol.message_named("Quote")?,
    );
    // The first teaches the automaton, which then takes the second's steps.
    for (id, has_left) in [(1, false), (2, true)] {
        let values = [
            Value::Uuid(enact::Uuid::from_u128(id)),
            Value::text("fig"),
            Value::Int(4),
        ];
        let asked = seller.receive(Instance::new(rfq, 0, values[..2].into()))?;
        let (quote, mut draft) = (Instance::new(quote, 0, values.into()), seller.draft());
        seller.stage(&mut draft, std::slice::from_ref(&quote))?;
        if has_left {
            seller.evict(asked.instances[0].0, |_| {});
        }
        seller.apply(&mut draft, &mut Change::default());
        let size = seller.enactment_of(&quote).map(|it| seller.size(it));
        assert_eq!(size, Some(if has_left { 1 } else { 2 }));
    }
    Ok(())
}
