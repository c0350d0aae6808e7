//! Whose move it is, in stores that are written here row by row.

use std::collections::BTreeSet;
use std::sync::Arc;

use enact::__private::version::Description;
use enact::__private::{Adapter, Protocol};
use enact::history::{Cursor, Filter, History, Report};
use enact::store::{EnactmentName, Entry, SqliteStore, Store, Write};
use enact::{Json, json};
use enact_compiler::internal::{Source, lower, resolve};
use enact_tests::cases;
use enact_tests::model::{Fact, Model, Outcome, random};
use tempfile::TempDir;

/// The writes of one enactment. The agent of each role has the role's name, in lower case.
fn writes(name: &str, protocol: &Arc<Protocol>, role: usize, steps: &[(&str, Json)]) -> Vec<Write> {
    let sole = (protocol.roles.iter().enumerate()).filter(|it| !protocol.is_many(it.0));
    let roles: Json = sole
        .map(|(_, it)| (it.clone(), it.to_lowercase()))
        .collect();
    let system = json!({"protocol": name, "roles": roles});
    let description = json!(Description::of(protocol));
    let adapter = Adapter::new(protocol.clone(), role);
    let keys = adapter
        .common_keys()
        .iter()
        .map(|&it| &protocol.parameters[it].name);
    let keys: Json = keys
        .map(|it| (it.clone(), steps[0].1[it].clone()))
        .collect();
    let rows = steps.iter().map(|(message, bindings)| {
        Write::AddMessage(Entry {
            enactment: EnactmentName {
                protocol: name.into(),
                role: protocol.roles[role].as_str().into(),
                system: name.into(),
                keys: keys.to_string().into(),
            },
            message: (*message).to_owned(),
            bindings: bindings.to_string(),
            time: 0,
        })
    });
    let notes = [("system", system), ("protocol", description)];
    let notes = notes.map(|(kind, note)| Write::Put(format!("{kind}/{name}"), note.to_string()));
    rows.chain(notes).collect()
}

/// What the store of the agent `me` then shows.
async fn read(mut writes: Vec<Write>) -> Vec<Report> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("me.db");
    writes.push(Write::Put("agent/me".into(), "{}".into()));
    let store = SqliteStore::open(&path).unwrap();
    store.commit(writes.into()).await.unwrap();
    let page = History::open(&path).await.unwrap();
    let page = page
        .enactments(&Filter::default(), Cursor::default(), usize::MAX)
        .await;
    page.unwrap().enactments
}

/// A step is a message and some values, such as `Bid carrier="acme"`. The others get their type's
/// usual value. A move is shown as its agent, its message and its keys that are not the usual one.
async fn moves(text: &str, role: &str, steps: &[&'static str]) -> (Vec<String>, Report) {
    let (name, text) = (String::new(), text.to_owned());
    let analysis = resolve(vec![Source { name, text }]);
    assert!(!analysis.has_errors());
    let protocol = Arc::new(lower(&analysis.protocols[0]));
    let step = |step: &&'static str| {
        let (message, given) = step.split_once(' ').unwrap_or((step, ""));
        let carried = protocol.messages[protocol.message(message).unwrap()].carried();
        let usual = carried.map(|it| (protocol.parameters[it].name.clone(), json!(0)));
        let given = given.split(' ').filter_map(|it| it.split_once('='));
        let given = given.map(|(name, value)| (name.to_owned(), value.parse().unwrap()));
        (message, usual.chain(given).collect())
    };
    let steps: Vec<_> = steps.iter().map(step).collect();
    let report = read(writes("P", &protocol, protocol.role(role).unwrap(), &steps)).await;
    let shown = report[0].next.iter().map(|it| {
        let keys = it.keys.as_object().unwrap().values().filter(|it| **it != 0);
        let keys: Vec<_> = keys.map(|it| format!(" {it}")).collect();
        format!(
            "{} {}{}",
            it.agent.as_ref().unwrap(),
            it.message,
            keys.concat()
        )
    });
    (shown.collect(), report[0].clone())
}

async fn assert_moves(text: &str, cases: &[(&str, &[&'static str], &[&str])]) {
    for (role, steps, expected) in cases {
        let (moves, report) = moves(text, role, steps).await;
        assert_eq!(moves, *expected, "{role} after {steps:?}");
        let agents: BTreeSet<_> = moves.iter().filter_map(|it| it.split(' ').next()).collect();
        assert!(report.waiting_on.iter().eq(agents), "{report:?}");
    }
}

const FREIGHT: &str = "Freight {
    roles Shipper, Carrier, Depot
    parameters out load key, out outcome
    private bid key, price, award, picked, stored, reminder key, noticed
    Shipper -> Carrier: Tender[out load]
    Carrier -> Shipper: Bid[in load, out bid, out price]
    Shipper -> Carrier: Lost[in load, nil award, out outcome]
    Shipper -> Carrier: Award[in load, in price, nil outcome, out award]
    Shipper -> Carrier: Remind[in load, in award, out reminder]
    Shipper -> Depot: Notice[in load, out noticed]
    Carrier -> Depot: Pickup[in load, in award, out picked]
    Depot -> Shipper: Stored[in load, in picked, out stored]
    Shipper -> Carrier: Pay[in load, in stored, out outcome]
}";

#[tokio::test]
async fn only_what_can_still_happen_and_is_needed_is_a_move() {
    let awarded = ["Tender", "Bid bid=1", "Bid bid=2 price=2", "Award"];
    let reminded = [&awarded[..], &["Remind", "Notice"]].concat();
    assert_moves(
        FREIGHT,
        &[
            ("Shipper", &["Tender"], &["carrier Bid", "shipper Lost"]),
            (
                "Shipper",
                &["Tender", "Bid"],
                &["shipper Lost", "shipper Award"],
            ),
            ("Shipper", &awarded, &["carrier Pickup"]),
            ("Shipper", &reminded, &["carrier Pickup"]),
            (
                "Shipper",
                &["Tender", "Bid", "Award", "Stored"],
                &["shipper Pay"],
            ),
            ("Shipper", &["Tender", "Lost"], &[]),
            ("Carrier", &awarded, &["carrier Pickup"]),
            (
                "Carrier",
                &["Tender", "Bid", "Award", "Pickup"],
                &["depot Stored"],
            ),
        ],
    )
    .await;

    let (_, report) = moves(FREIGHT, "Shipper", &awarded).await;
    let from = json!([{"message": "Pay", "sender": "Shipper"}]);
    let wait = json!({"parameter": "outcome", "keys": {"load": 0}, "from": from});
    assert_eq!(json!(report)["waits_for"], json!([wait]));
}

#[tokio::test]
async fn each_line_has_its_own_moves_and_what_others_have_sent_is_inferred() {
    let text = "Logistics {
        roles Merchant, Wrapper, Labeler, Packer
        parameters out order key, out item key, out status
        private label, wrapping
        Merchant -> Labeler: RequestLabel[out order]
        Merchant -> Wrapper: RequestWrapping[in order, out item]
        Labeler -> Packer: Labeled[in order, out label]
        Wrapper -> Packer: Wrapped[in order, in item, out wrapping]
        Packer -> Merchant: Packed[in order, in item, in wrapping, in label, out status]
    }";
    let asked = [
        "RequestLabel",
        "RequestWrapping item=1",
        "RequestWrapping item=2",
    ];
    let packed = [&asked[..], &["Packed item=1"]].concat();
    assert_moves(
        text,
        &[
            (
                "Merchant",
                &asked[..1],
                &["merchant RequestWrapping", "labeler Labeled"],
            ),
            (
                "Merchant",
                &asked,
                &["labeler Labeled", "wrapper Wrapped 1", "wrapper Wrapped 2"],
            ),
            ("Merchant", &packed, &["wrapper Wrapped 2"]),
            ("Packer", &["Wrapped item=1"], &["labeler Labeled"]),
            ("Packer", &["Labeled"], &["merchant RequestWrapping"]),
            (
                "Packer",
                &["Labeled", "Wrapped item=1"],
                &["packer Packed 1"],
            ),
        ],
    )
    .await;
}

#[tokio::test]
async fn a_new_round_is_a_move_only_when_no_round_can_go_on_and_an_overtaken_message_is_owed() {
    let text = "Haggle {
        roles Seller, Buyer
        parameters out deal key, out terms, out done
        private round key, price, declined
        Seller -> Buyer: Open[out deal, out terms]
        Seller -> Buyer: Offer[in deal, nil done, out round, out price]
        Buyer -> Seller: Decline[in deal, in round, nil done, out declined]
        Buyer -> Seller: Accept[in deal, in price, nil declined, out done]
    }";
    let declined = ["Open", "Offer round=1", "Decline round=1"];
    let again = [&declined[..], &["Offer round=2 price=2"]].concat();
    assert_moves(
        text,
        &[
            ("Seller", &declined[..1], &["seller Offer"]),
            ("Seller", &declined[..2], &["buyer Accept"]),
            ("Seller", &declined, &["seller Offer"]),
            // `Accept` does not have the round, so a refusal in any round rules it out.
            ("Seller", &again, &[]),
            (
                "Buyer",
                &["Offer round=1"],
                &["seller Open", "buyer Accept"],
            ),
        ],
    )
    .await;
}

#[tokio::test]
async fn a_value_that_is_carried_over_to_a_new_round_is_no_sign_of_a_lost_message() {
    let text = "Carry {
        roles Seller, Buyer
        parameters out deal key, out done
        private round key, item, price, terms
        Buyer -> Seller: Ask[out deal, out round, out item, out terms]
        Buyer -> Seller: Again[in deal, in item, out round, out price]
        Seller -> Buyer: Take[in deal, in round, in terms, out done]
    }";
    let steps = ["Ask round=1", "Again round=2"];
    assert_moves(text, &[("Seller", &steps, &["seller Take 1"])]).await;
}

#[tokio::test]
async fn a_member_is_named_and_a_bidder_that_has_lost_waits_on_nobody() {
    let text = "Tender {
        roles Shipper, many Carrier
        parameters out load key, out contract, out receipt
        private carrier: Carrier, price, closed, told, penalty
        Shipper -> Shipper: Open[out load]
        Shipper -> carrier: Invite[in load, nil closed, out carrier key]
        carrier -> Shipper: Bid[in load, in carrier key, nil closed, out price]
        Shipper -> carrier: Award[in load, in carrier, in price, out closed, out contract]
        Shipper -> carrier: Closed[in load, in carrier key, in closed, out told]
        carrier -> Shipper: Delivered[in load, in carrier, in contract, out receipt]
        Shipper -> carrier: Claim[in load, in carrier, in contract, out penalty]
    }";
    let all = [
        "Open",
        r#"Invite carrier="acme""#,
        r#"Invite carrier="me""#,
        r#"Bid carrier="me""#,
        r#"Award carrier="me""#,
        r#"Closed carrier="acme""#,
    ];
    let (invited, bid, won, closed) = (all[2], all[3], all[4], r#"Closed carrier="me""#);
    assert_moves(
        text,
        &[
            ("Shipper", &all[..1], &["shipper Invite"]),
            (
                "Shipper",
                &all[..3],
                &[r#"acme Bid "acme""#, r#"me Bid "me""#],
            ),
            (
                "Shipper",
                &all[..4],
                &[r#"acme Bid "acme""#, "shipper Award"],
            ),
            ("Shipper", &all[..5], &["me Delivered"]),
            ("Shipper", &all, &["me Delivered"]),
            ("Carrier", &[invited], &[r#"me Bid "me""#]),
            ("Carrier", &[invited, bid], &["shipper Award"]),
            ("Carrier", &[invited, bid, won, closed], &["me Delivered"]),
            ("Carrier", &[invited, bid, closed], &[]),
            ("Carrier", &[invited, closed], &[]),
        ],
    )
    .await;
}

/// The rules for a protocol with one key, where a state is the set of messages sent and delivered.
struct Flat<'a>(&'a Protocol);

impl Flat<'_> {
    fn knows(&self, state: u32, role: usize, parameter: usize) -> bool {
        let mut sent = (self.0.messages.iter().enumerate()).filter(|it| state >> it.0 & 1 == 1);
        sent.any(|(_, it)| it.involves(role) && it.carries(parameter))
    }

    fn enabled(&self, state: u32) -> impl Iterator<Item = usize> {
        (0..self.0.messages.len()).filter(move |&id| {
            let message = &self.0.messages[id];
            let is_bound = |it| (0..self.0.roles.len()).any(|role| self.knows(state, role, it));
            state >> id & 1 == 0
                && message
                    .ins
                    .iter()
                    .all(|&it| self.knows(state, message.sender, it))
                && !message
                    .nils
                    .iter()
                    .any(|&it| self.knows(state, message.sender, it))
                && !message.outs.iter().copied().any(is_bound)
        })
    }

    fn is_complete(&self, state: u32, role: usize) -> bool {
        let is_awaited = |it: &usize| self.0.parameters[*it].required && self.knows(!0, role, *it);
        (0..self.0.parameters.len())
            .filter(is_awaited)
            .all(|it| self.knows(state, role, it))
    }

    /// The enabled messages that are in a least set by which the role comes to be complete.
    fn needed(&self, start: u32, role: usize) -> Option<BTreeSet<&str>> {
        let (mut seen, mut open) = (BTreeSet::from([start]), vec![start]);
        while let Some(state) = open.pop() {
            let next = self.enabled(state).map(|it| state | 1 << it);
            open.extend(next.filter(|it| seen.insert(*it)));
        }
        seen.retain(|it| self.is_complete(*it, role));
        let is_least = |way: &&u32| seen.iter().all(|it| it == *way || it & *way != *it);
        let used = seen.iter().filter(is_least).copied().reduce(|a, b| a | b)?;
        let needed = self.enabled(start).filter(|it| used >> it & 1 == 1);
        Some(needed.map(|it| &*self.0.messages[it].name).collect())
    }
}

/// Where a `nil` is still open, a message that crosses another can open ways that the model lacks.
#[tokio::test]
async fn a_role_that_has_seen_everything_names_the_moves_that_a_search_of_all_runs_finds() {
    let (mut all, mut expected) = (Vec::new(), Vec::new());
    for seed in 0..cases(3000) {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let protocol = random::protocol(rng, 8, 1);
        let (flat, mut state, mut steps) = (Flat(&protocol), 0, Vec::new());
        for _ in 0..rng.usize(1..4) {
            let enabled = flat
                .enabled(state)
                .filter(|&it| protocol.messages[it].involves(0));
            if let Some(id) = rng.choice(enabled.collect::<Vec<_>>()) {
                let names = protocol.messages[id]
                    .carried()
                    .map(|it| &protocol.parameters[it].name);
                let bindings = names.map(|it| (it.clone(), 0)).collect();
                steps.push((&*protocol.messages[id].name, bindings));
                state |= 1 << id;
            }
        }
        if let Some(needed) = flat
            .needed(state, 0)
            .filter(|it| state != 0 && !it.is_empty())
        {
            let has_nils = protocol.messages.iter().any(|it| !it.nils.is_empty());
            all.extend(writes(&format!("P{seed}"), &protocol, 0, &steps));
            expected.push((
                needed
                    .into_iter()
                    .map(str::to_owned)
                    .collect::<BTreeSet<_>>(),
                has_nils,
            ));
        }
    }
    let reports = read(all).await;
    assert!(
        reports.len() == expected.len() && reports.len() > 150,
        "{}",
        reports.len()
    );
    for (report, (needed, has_nils)) in reports.iter().zip(expected) {
        let found: BTreeSet<_> = report.next.iter().map(|it| it.message.clone()).collect();
        let is_right = found == needed || (has_nils && found.is_superset(&needed));
        assert!(is_right, "{}: {found:?}, not {needed:?}", report.protocol);
    }
}

/// An honest run of two roles in one enactment, in which each message arrives at once.
fn run(rng: &mut fastrand::Rng, protocol: &Arc<Protocol>) -> Option<Vec<Model>> {
    let mut models = Model::of_everyone(protocol, 0);
    for step in 0..rng.i64(1..8) {
        let forms = models.iter().flat_map(Model::forms);
        let forms = forms.filter(|it| step == 0 || it.values[0].is_some());
        let mut fact = rng.choice(forms.collect::<Vec<_>>())?;
        let schema = &protocol.messages[fact.message];
        for &parameter in &schema.outs {
            fact.values[parameter] = Some(step);
        }
        let outcomes = [
            models[schema.sender].emit(&[fact]),
            models[1 - schema.sender].receive(fact),
        ];
        (outcomes == [Outcome::Accepted; 2]).then_some(())?;
    }
    Some(models)
}

#[tokio::test]
async fn among_lines_and_rounds_each_move_is_one_of_its_senders_forms() {
    let (mut all, mut runs) = (Vec::new(), Vec::new());
    for seed in 0..cases(3000) {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let protocol = random::deal(rng);
        let is_plain =
            protocol.roles.len() == 2 && Adapter::new(protocol.clone(), 0).common_keys() == [0];
        if let Some(models) = is_plain.then(|| run(rng, &protocol)).flatten() {
            let step = |fact: &Fact| {
                let values = protocol.parameters.iter().zip(fact.values);
                let values = values.filter_map(|(it, value)| Some((it.name.clone(), value?)));
                (&*protocol.messages[fact.message].name, values.collect())
            };
            let steps: Vec<_> = models[0].history.iter().map(step).collect();
            all.extend(writes(&format!("P{seed}"), &protocol, 0, &steps));
            runs.push(models);
        }
    }
    let mut moves = [0; 2];
    for (report, models) in read(all).await.iter().zip(&runs) {
        let protocol = &models[0].protocol;
        for next in &report.next {
            let sender = usize::from(next.role != report.role);
            let fits = |form: &Fact| {
                let mut values = protocol.parameters.iter().zip(form.values);
                protocol.messages[form.message].name == next.message
                    && values.all(|(it, value)| {
                        next.keys
                            .get(&it.name)
                            .is_none_or(|it| it.as_i64() == value)
                    })
            };
            let forms = models[sender].forms();
            assert!(forms.iter().any(fits), "{protocol:?}\n{report:?}");
            moves[sender] += 1;
        }
    }
    assert!(moves.iter().all(|it| *it > 50), "{moves:?}");
}
