//! The evaluator against the plain reading of the rules, on random commitments and histories.

use std::collections::BTreeSet;

use enact::__private::commitment::{Ledger, Rules, Status, StoredCommitments, evaluate};
use enact::__private::schema::{Bound, Commitment, Condition, Connective, Event, Moment, Party};
use enact::__private::version::Description;
use enact::__private::{Comments, Instance, Message, Parameter, Protocol, Type, Value};
use enact::{CommitmentState, Timestamp, json};
use enact_tests::cases;
use enact_tests::model::commitments::{Recorded, Step, Values, keys, steps};
use fastrand::Rng;

const ORDER: usize = 0;
const LINE: usize = 1;
const ROUND: usize = 2;
/// Timestamps: one for the order, and one for each line.
const DUE: usize = 3;
const BY: usize = 4;
/// Each with its `in`s, its `out`s and its keys. `Note` names a line without having it as a key.
const MESSAGES: [(&str, [&[usize]; 3]); 7] = [
    ("Order", [&[], &[ORDER, DUE], &[ORDER]]),
    ("Pay", [&[ORDER], &[], &[ORDER]]),
    ("Note", [&[ORDER, LINE], &[], &[ORDER]]),
    ("Line", [&[ORDER], &[LINE, BY], &[ORDER, LINE]]),
    ("Ship", [&[ORDER, LINE], &[], &[ORDER, LINE]]),
    ("Offer", [&[ORDER], &[ROUND], &[ORDER, ROUND]]),
    ("Try", [&[ORDER, LINE, ROUND], &[], &[ORDER, LINE, ROUND]]),
];
/// No message comes after this second, and no state after three times as many.
const END: i64 = 12;

fn protocol() -> Protocol {
    let names = ["order", "line", "round", "due", "by"]
        .into_iter()
        .enumerate();
    let ty = |it| if it < DUE { Type::Int } else { Type::Timestamp };
    let messages = MESSAGES.map(|(name, [ins, outs, keys])| Message {
        name: name.into(),
        recipients: vec![1],
        ins: ins.into(),
        outs: outs.into(),
        keys: keys.into(),
        ..Message::default()
    });
    Protocol {
        name: "Random".into(),
        roles: vec!["A".into(), "B".into()],
        many: Vec::new(),
        parameters: names
            .map(|(it, name)| Parameter::new(name, ty(it), false))
            .collect(),
        messages: messages.into(),
        commitments: Vec::new(),
        comments: Comments::default(),
    }
}

fn event(rng: &mut Rng, earlier: usize) -> Event {
    if earlier > 0 && rng.u8(..3) == 0 {
        return Event::State(CommitmentState::ALL[rng.usize(..5)], rng.usize(..earlier));
    }
    Event::Message(vec![rng.usize(..MESSAGES.len())])
}

fn condition(rng: &mut Rng, earlier: usize, depth: u8) -> Condition {
    if depth > 0 && rng.u8(..3) == 0 {
        let parts = [(); 2].map(|()| condition(rng, earlier, depth - 1));
        return Condition::Joined(Connective::ALL[rng.usize(..3)], parts.into());
    }
    let after = |rng: &mut Rng, least| Bound {
        moment: Moment::Event(event(rng, earlier)),
        seconds: rng.i64(least..5),
    };
    let at = |rng: &mut Rng, parameter| Bound {
        moment: Moment::Parameter(parameter),
        seconds: rng.i64(-1..2),
    };
    // The plain reading forgets an interval that has ended, so no start is learnt only after that.
    let (from, until) = match rng.u8(..10) {
        0..3 => (None, None),
        3..6 => (None, Some(after(rng, -1))),
        6 => (None, Some(DUE + rng.usize(..2)).map(|it| at(rng, it))),
        7 => (Some(at(rng, DUE)), None),
        _ => (Some(after(rng, 0)), rng.bool().then(|| after(rng, 0))),
    };
    let event = event(rng, earlier);
    Condition::Event { event, from, until }
}

fn random_protocol(rng: &mut Rng) -> Protocol {
    let mut protocol = protocol();
    for earlier in 0..rng.usize(1..4) {
        let depth = rng.u8(..3);
        let create = condition(rng, earlier, depth);
        let [debtor, creditor] = [0, 1].map(|role| Party { role, member: None });
        protocol.commitments.push(Commitment {
            name: format!("C{earlier}"),
            docs: Vec::new(),
            debtor,
            creditor,
            keys: keys(&protocol, &create, true).into_iter().collect(),
            create,
            detach: rng.bool().then(|| condition(rng, earlier, 1)),
            discharge: condition(rng, earlier, 2),
        });
    }
    protocol
}

/// Some of all the instances that there could be, in any order, several to a second.
fn random_history(rng: &mut Rng, protocol: &Protocol) -> Vec<Recorded> {
    let (lines, rounds) = rng.choice([(1, 1), (2, 2), (3, 2), (10, 1)]).unwrap();
    let (mut all, noted) = (BTreeSet::new(), rng.i64(0..lines));
    let due = rng.i64(0..END);
    for line in 0..lines {
        let by = rng.i64(0..END);
        for round in 0..rounds {
            for (id, message) in protocol.messages.iter().enumerate() {
                let line = if message.keys.contains(&LINE) {
                    line
                } else {
                    noted
                };
                let value = |it: usize| (it, [1, line, round, due, by][it]);
                all.insert((id, message.carried().map(value).collect::<Values>()));
            }
        }
    }
    let mut all: Vec<_> = all.into_iter().filter(|_| rng.u8(..5) > 0).collect();
    rng.shuffle(&mut all);
    let mut seconds: Vec<_> = all.iter().map(|_| rng.i64(0..=END)).collect();
    seconds.sort_unstable();
    let timed = all.into_iter().zip(seconds);
    timed
        .map(|((message, values), second)| Recorded {
            message,
            values,
            second,
        })
        .collect()
}

fn instance(protocol: &Protocol, it: &Recorded) -> Instance {
    let values = protocol.messages[it.message].carried().map(|parameter| {
        let number = it.values[&parameter];
        if parameter < DUE {
            return Value::Int(number);
        }
        let time = Timestamp::from_second(number).unwrap();
        Value::from_json(json!(time.to_string()), Type::Timestamp).unwrap()
    });
    Instance::new(it.message, 0, values.collect())
}

/// A commitment, the keys of an instance, a second and a state.
type Fact = (usize, Values, i64, CommitmentState);

fn numbers(keys: &[(usize, Value)]) -> Values {
    keys.iter()
        .map(|(key, it)| (*key, it.to_json().as_i64().unwrap()))
        .collect()
}

fn facts<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<Fact> {
    sorted(
        steps
            .map(|it| (it.commitment, it.keys.clone(), it.at.0, it.state))
            .collect(),
    )
}

fn sorted(mut facts: Vec<Fact>) -> Vec<Fact> {
    facts.sort();
    facts
}

fn reached(statuses: &[Status]) -> Vec<Fact> {
    let each = statuses.iter().flat_map(|it| {
        let fact = |state| {
            Some((
                it.commitment,
                numbers(&it.keys),
                it.reached(state)? / 1000,
                state,
            ))
        };
        CommitmentState::ALL.into_iter().filter_map(fact)
    });
    sorted(each.collect())
}

/// What reviews report, when there is one after each message and one at each time that they ask for.
fn reviewed(protocol: &Protocol, rules: &Rules, messages: &[(Instance, i64)]) -> Vec<Fact> {
    let watched = (0..protocol.commitments.len())
        .flat_map(|it| CommitmentState::ALL.map(|state| (it, state)));
    let (watched, mut facts) = (watched.collect::<Vec<_>>(), Vec::new());
    let (mut ledger, mut next) = (Ledger::default(), None);
    let mut review = |ledger: &mut Ledger, now: i64| {
        let review = ledger.review(rules, &watched, now);
        for it in review.reached {
            assert_eq!(it.time, now, "no state is reported late");
            let (commitment, state) = watched[it.watch];
            facts.push((commitment, numbers(&it.keys), now / 1000, state));
        }
        review.next
    };
    for message in messages.iter().map(Some).chain([None]) {
        while let Some(now) = next.filter(|now| message.is_none_or(|it| *now <= it.1)) {
            next = review(&mut ledger, now);
        }
        if let Some((instance, time)) = message {
            ledger.record(rules, instance, *time);
            next = review(&mut ledger, *time);
        }
    }
    sorted(facts)
}

#[test]
fn states_are_reached_when_a_plain_reading_says() {
    let mut met = BTreeSet::new();
    for seed in 0..cases(80) {
        let rng = &mut Rng::with_seed(seed);
        let protocol = random_protocol(rng);
        let history = random_history(rng, &protocol);
        let (rules, expected) = (
            Rules::new(&protocol, 0),
            steps(&protocol, &history, 4 * END),
        );
        let clauses = protocol.commitments.iter().flat_map(Commitment::clauses);
        let clauses: Vec<_> = clauses
            .map(|it| format!("{} {}", it.0, it.1.spell(&protocol)))
            .collect();
        let case = format!("seed {seed}: {clauses:#?} {history:?}");
        let messages: Vec<_> = history
            .iter()
            .map(|it| (instance(&protocol, it), it.second * 1000))
            .collect();
        assert_eq!(
            reviewed(&protocol, &rules, &messages),
            facts(expected.iter()),
            "{case}"
        );

        for now in [rng.i64(0..END), END, 4 * END] {
            let so_far = messages.iter().filter(|it| it.1 <= now * 1000);
            let statuses = evaluate(&rules, so_far.map(|it| (&it.0, it.1)), now * 1000);
            assert_eq!(
                reached(&statuses),
                facts(expected.iter().filter(|it| it.at.0 <= now)),
                "{case}"
            );
            for status in statuses {
                let is_its = |it: &&Step| {
                    it.commitment == status.commitment && it.keys == numbers(&status.keys)
                };
                let (past, future): (Vec<_>, Vec<_>) = expected
                    .iter()
                    .filter(is_its)
                    .partition(|it| it.at.0 <= now);
                assert_eq!(status.state(), past.last().unwrap().state, "{case}");
                let due = future.first().map(|it| (it.state, it.at.0 * 1000));
                assert!(now < END || status.due() == due, "{case}");
            }
        }
        met.extend(expected.iter().map(|it| it.state));
    }
    assert!(met.into_iter().eq(CommitmentState::ALL));
}

#[test]
fn a_store_gives_back_the_commitments_whatever_the_order_of_its_tables() {
    for seed in 0..20 {
        let protocol = random_protocol(&mut Rng::with_seed(seed));
        let stored = serde_json::to_string(&StoredCommitments::of(&protocol)).unwrap();
        let stored: StoredCommitments = serde_json::from_str(&stored).unwrap();
        let mut read = Description::of(&protocol).tables("Random").unwrap();
        read.commitments = stored.tables(&read).unwrap();
        let text = |protocol: &Protocol| -> Vec<_> {
            let each = protocol.commitments.iter().map(|it| {
                let keys: BTreeSet<_> = it
                    .keys
                    .iter()
                    .map(|it| protocol.parameters[*it].name.clone())
                    .collect();
                (
                    keys,
                    it.clauses()
                        .map(|it| it.1.spell(protocol))
                        .collect::<Vec<_>>(),
                )
            });
            each.collect()
        };
        assert_eq!(text(&read), text(&protocol));
    }
}
