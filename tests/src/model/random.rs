//! Random protocols and events.

use std::sync::Arc;

use enact::__private::{Message, Parameter, Protocol, Shape, Type};
use fastrand::Rng;

use super::{Fact, Model, PARAMETERS, Values};

pub const ROLES: &[&str] = &["A", "B", "C"];
const NAMES: [&str; PARAMETERS] = ["p0", "p1", "p2", "p3", "p4", "p5", "p6"];
pub const MESSAGES: [&str; 8] = ["m0", "m1", "m2", "m3", "m4", "m5", "m6", "m7"];

/// A protocol of up to `most` messages, whose first `keys` parameters are keys wherever they are
/// carried. If there are several, other parameters are keys of some messages too.
pub fn protocol(rng: &mut Rng, most: usize, keys: usize) -> Arc<Protocol> {
    let roles = rng.usize(2..=ROLES.len());
    let common = if keys == 1 { 1 } else { rng.usize(0..3) };
    let local_keys = if keys == 1 {
        0.0
    } else {
        [0.0, 0.15, 0.4][rng.usize(..3)]
    };
    let mut bound = [false; PARAMETERS];
    let messages = MESSAGES[..rng.usize(2..=most)].iter().map(|name| {
        let mut mentioned: Vec<usize> = (0..PARAMETERS)
            .filter(|&p| p < common || rng.f64() < 0.35)
            .collect();
        if mentioned.is_empty() {
            mentioned.push(rng.usize(..PARAMETERS));
        }
        let mut own_keys: Vec<usize> = mentioned
            .iter()
            .copied()
            .filter(|&p| p < keys || rng.f64() < local_keys)
            .collect();
        if own_keys.is_empty() {
            own_keys.push(mentioned[rng.usize(..mentioned.len())]);
        }
        let [mut ins, mut outs, mut nils] = [Vec::new(), Vec::new(), Vec::new()];
        rng.shuffle(&mut mentioned);
        for p in mentioned {
            // Mostly what an author would write, so that enactments get somewhere.
            let is_in = rng.f64() < if bound[p] { 0.8 } else { 0.05 };
            let is_nil = !own_keys.contains(&p) && rng.f64() < 0.15;
            bound[p] |= !is_in && !is_nil;
            (if is_nil {
                &mut nils
            } else if is_in {
                &mut ins
            } else {
                &mut outs
            })
            .push(p);
        }
        let sender = rng.usize(..roles);
        let mut recipients: Vec<usize> = (0..roles)
            .filter(|&role| rng.f64() < if role == sender { 0.05 } else { 0.6 })
            .collect();
        if recipients.is_empty() {
            recipients.push((sender + 1) % roles);
        }
        Message {
            name: (*name).to_owned(),
            sender,
            recipients,
            ins,
            outs,
            nils,
            keys: own_keys,
            ..Message::default()
        }
    });
    tables(roles, messages.collect())
}

/// A protocol of the kind that has many lines or rounds. `p0` is a key of every message, and `p1`
/// and `p2` are keys within it. The other parameters are bound in pairs under any of those keys,
/// and are often repeated without them, or under a new value of one.
pub fn deal(rng: &mut Rng) -> Arc<Protocol> {
    const PAIRS: [[usize; 2]; 2] = [[3, 4], [5, 6]];
    let roles = [2, 2, 3][rng.usize(..3)];
    let mut bound = [false; PARAMETERS];
    let messages = MESSAGES[..rng.usize(4..=MESSAGES.len())]
        .iter()
        .map(|name| {
            let [mut ins, mut outs, mut nils, mut keys] = [const { Vec::new() }; 4];
            for (key, &is_bound) in bound[..3].iter().enumerate() {
                if key > 0 && rng.f64() < if key == 1 { 0.4 } else { 0.75 } {
                    continue;
                }
                let is_in = is_bound && rng.f64() < if key == 0 { 0.97 } else { 0.75 };
                (if is_in { &mut ins } else { &mut outs }).push(key);
                keys.extend((key == 0 || rng.f64() < 0.93).then_some(key));
            }
            for pair in PAIRS {
                let list = match (bound[pair[0]] || bound[pair[1]], rng.u8(..10)) {
                    (false, 0..7) if keys.len() > 1 => &mut outs,
                    (true, 0..6) => &mut ins,
                    (true, 6) => &mut outs,
                    (_, 7) => &mut nils,
                    _ => continue,
                };
                list.extend(pair.into_iter().filter(|_| rng.f64() < 0.88));
            }
            for &p in &outs {
                bound[p] = true;
            }
            rng.shuffle(&mut ins);
            let sender = rng.usize(..roles);
            let others = (1..roles).map(|step| (sender + step) % roles);
            Message {
                name: (*name).to_owned(),
                sender,
                recipients: others.take(rng.usize(1..roles)).collect(),
                ins,
                outs,
                nils,
                keys,
                ..Message::default()
            }
        });
    tables(roles, messages.collect())
}

pub fn tables(roles: usize, messages: Vec<Message>) -> Arc<Protocol> {
    Arc::new(Protocol {
        comments: enact::__private::Comments::default(),
        commitments: Vec::new(),
        name: "P".to_owned(),
        roles: ROLES[..roles].iter().map(|&it| it.to_owned()).collect(),
        many: Vec::new(),
        parameters: NAMES
            .map(|name| Parameter::new(name, Type::Int, ["p1", "p3", "p5"].contains(&name)))
            .into(),
        messages,
    })
}

/// The protocol with one or two of its roles played by many agents. A few parameters get their
/// types, and a message that carries none of those gains one.
pub fn with_members(rng: &mut Rng, protocol: Arc<Protocol>) -> Arc<Protocol> {
    let mut protocol = Arc::into_inner(protocol).expect("a new protocol");
    let mut spare: Vec<usize> = (1..PARAMETERS).collect();
    // The first role mostly gets `p1`, which tends to be an inner key.
    rng.shuffle(&mut spare[usize::from(rng.clone().u8(..4) > 0)..]);
    spare.reverse();
    spare.extend((rng.u8(..12) == 0).then_some(0));
    let first = rng.usize(..protocol.roles.len());
    protocol.many.push(first);
    protocol
        .many
        .extend((rng.u8(..5) == 0).then_some((first + 1) % protocol.roles.len()));
    for role in protocol.many.clone() {
        let names = spare.split_off(spare.len() - rng.usize(1..=2));
        for &p in &names {
            protocol.parameters[p] = Parameter::new(NAMES[p], Shape::Member(role), false);
        }
        let mut is_bound = [false; PARAMETERS];
        for message in &mut protocol.messages {
            if message.sender == role {
                message.from = Some(carry_one(rng, message, &names, &is_bound));
            }
            for _ in (0..[1, 1, 1, 2][rng.usize(..4)])
                .filter(|_| message.recipients.contains(&role))
                .collect::<Vec<_>>()
            {
                let p = carry_one(rng, message, &names, &is_bound);
                message
                    .to
                    .extend(Some(p).filter(|it| !message.to.contains(it)));
            }
            message.outs.iter().for_each(|&p| is_bound[p] = true);
        }
    }
    Arc::new(protocol)
}

/// One of `names` that the message carries, if need be by adding it.
fn carry_one(rng: &mut Rng, message: &mut Message, names: &[usize], is_bound: &[bool]) -> usize {
    let carried: Vec<usize> = names
        .iter()
        .copied()
        .filter(|&p| message.carries(p))
        .collect();
    if let Some(p) = rng.choice(carried) {
        return p;
    }
    let p = names[rng.usize(..names.len())];
    message.nils.retain(|&it| it != p);
    let is_in = is_bound[p] && !message.ins.is_empty();
    (if is_in {
        &mut message.ins
    } else {
        &mut message.outs
    })
    .push(p);
    message.keys.extend((p == 0 || rng.bool()).then_some(p));
    p
}

/// Completes a form with values below `range`.
pub fn complete(rng: &mut Rng, protocol: &Protocol, mut form: Fact, range: i64) -> Fact {
    for parameter in protocol.messages[form.message].carried() {
        form.values[parameter].get_or_insert_with(|| rng.i64(0..range));
    }
    form
}

/// An instance of any message, with any values below `range`.
pub fn fact(rng: &mut Rng, protocol: &Protocol, range: i64) -> Fact {
    let message = rng.usize(..protocol.messages.len());
    complete(
        rng,
        protocol,
        Fact {
            message,
            values: Values::default(),
        },
        range,
    )
}

/// The instance, with one of its values chosen anew.
pub fn changed(rng: &mut Rng, protocol: &Protocol, mut fact: Fact, range: i64) -> Fact {
    let carried: Vec<usize> = protocol.messages[fact.message].carried().collect();
    fact.values[carried[rng.usize(..carried.len())]] = None;
    complete(rng, protocol, fact, range)
}

/// An instance that the model's role might send, with each `in` value taken from any instance that
/// it has seen under one value of `p0`.
pub fn mixture(rng: &mut Rng, model: &Model, range: i64) -> Option<Fact> {
    let messages = model.protocol.messages.iter().enumerate();
    let sent = messages.filter(|(_, it)| it.sender == model.role && it.ins.len() > 2);
    let (message, schema) = rng.choice(sent.collect::<Vec<_>>())?;
    let (first, mut values) = (rng.choice(&model.history)?.values[0], Values::default());
    for &p in &schema.ins {
        let seen = model.history.iter().filter(|it| it.values[0] == first);
        values[p] = rng.choice(seen.filter_map(|it| it.values[p]).collect::<Vec<_>>());
    }
    Some(complete(
        rng,
        &model.protocol,
        Fact { message, values },
        range,
    ))
}

/// A set that a careless decision maker might try: mostly forms filled in, with some changed and
/// some made up.
pub fn attempt(rng: &mut Rng, protocol: &Protocol, forms: &[Fact], range: i64) -> Vec<Fact> {
    let size = [1, 1, 1, 2, 3][rng.usize(..5)];
    let member = |_| {
        let Some(mut form) = rng.choice(forms).copied().filter(|_| rng.f64() < 0.9) else {
            return fact(rng, protocol, range);
        };
        if rng.f64() < 0.1 {
            form.values[rng.usize(..PARAMETERS)] = None;
        }
        complete(rng, protocol, form, range)
    };
    (0..size).map(member).collect()
}
