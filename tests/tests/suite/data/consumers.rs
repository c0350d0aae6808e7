//! Consumers of committed messages, and triggers that wait for a commit.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use enact::sim::Simulation;
use enact::store::MemoryStore;
use enact::{
    Agent, Builder, Committed, Decision, Error, Group, Seen, Stopped, Trigger, Uuid, json,
};
use enact_tests::peer::{RawPeer, tell};
use enact_tests::postgres::Postgres;
use enact_tests::purchase::{msg, role};
use enact_tests::{Eager, FixedPrice};
use futures_util::future::try_join_all;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::{ask, config, on_each_store, soon, stored};
use crate::replicas::until;

fn forwarding(agent: Builder, to: &UnboundedSender<Committed>) -> Builder {
    let to = to.clone();
    agent.consume("copy", move |message| {
        let outcome = to.send(message).map_err(|_| "nobody listens".into());
        async { outcome }
    })
}

async fn next(from: &mut UnboundedReceiver<Committed>) -> Committed {
    soon(from.recv()).await.unwrap()
}

fn seller(store: &str) -> Builder {
    Agent::builder(stored("sally", store)).role(role::Seller, FixedPrice(4))
}

async fn trade(sally: Builder, number: u128) -> enact::Result<Group> {
    let bob = Agent::builder(config("bob")).role(role::Buyer, Eager);
    let group = Group::start([bob, sally]).await?;
    ask(&group["bob"], number, "fig").await?;
    Ok(group)
}

on_each_store! {
    a_consumer_begins_at_the_start_and_goes_on_where_it_left_off,
    a_failure_holds_later_messages_back_unless_it_is_permanent,
    retention_waits_for_a_consumer_until_it_is_removed,
}

async fn a_consumer_begins_at_the_start_and_goes_on_where_it_left_off(
    store: &str,
) -> enact::Result<()> {
    let group = trade(seller(store), 1).await?;
    group.idle().await;
    group.shutdown().await;

    let ((to, mut from), mut last) = (unbounded_channel(), 0);
    for (number, expected) in [(2, &[1, 2][..]), (3, &[3])] {
        let group = trade(forwarding(seller(store), &to), number).await?;
        for id in expected.iter().copied().map(Uuid::from_u128) {
            for (name, is_sent) in [("RFQ", false), ("Quote", true), ("Buy", false)] {
                let it = next(&mut from).await;
                assert_eq!(
                    (it.message(), it.is_sent(), it.role()),
                    (name, is_sent, "Seller")
                );
                assert_eq!((it.system(), it.keys()), ("main", &json!({ "ID": id })));
                assert_eq!(
                    it.read::<msg::Quote>()?.map(|it| it.price),
                    is_sent.then_some(4)
                );
                assert!(std::mem::replace(&mut last, it.cursor()) < it.cursor());
            }
        }
        group.shutdown().await;
    }
    assert!(from.is_empty());
    Ok(())
}

async fn a_failure_holds_later_messages_back_unless_it_is_permanent(
    store: &str,
) -> enact::Result<()> {
    let ((to, mut from), calls) = (unbounded_channel(), Arc::new(AtomicUsize::new(0)));
    let sally = seller(store).consume("flaky", move |message| {
        to.send(message).unwrap();
        let call = calls.fetch_add(1, Ordering::Relaxed);
        async move {
            match call {
                0 => Err("the index is away".into()),
                1 => panic!("the index is odd"),
                3 => Err(Error::permanent("no such address")),
                _ => Ok(()),
            }
        }
    });
    let group = trade(sally, 1).await?;
    for name in ["RFQ", "RFQ", "RFQ", "Quote", "Buy"] {
        assert_eq!(next(&mut from).await.message(), name);
    }
    assert_eq!(group["sally"].counts().failed, 3);
    group.shutdown().await;
    Ok(())
}

async fn retention_waits_for_a_consumer_until_it_is_removed(store: &str) -> enact::Result<()> {
    let ids = async |agent: &Agent| -> Vec<u128> {
        let all = agent.seen::<msg::Rfq>().await.unwrap();
        all.iter().map(|it| it.id.as_u128()).collect()
    };
    let ((to, mut from), calls) = (unbounded_channel(), Arc::new(AtomicUsize::new(0)));
    let stuck = seller(store).consume("archive", move |message| {
        let is_stuck = calls.fetch_add(1, Ordering::Relaxed) >= 3;
        to.send(message).unwrap();
        async move { if is_stuck { Err("full".into()) } else { Ok(()) } }
    });
    let group = trade(stuck, 1).await?;
    group.idle().await;
    let second = ask(&group["bob"], 2, "fig").await?;
    group["bob"].wait_until_complete(&second).await?;
    until(async || group["sally"].counts().open == 0 && group["sally"].counts().received == 4)
        .await;
    for _ in 0..4 {
        next(&mut from).await;
    }
    group.shutdown().await;

    let sweeping = || {
        let config = stored("sally", store).keep(Duration::ZERO);
        Agent::builder(config).role(role::Seller, ()).start()
    };
    let sally = sweeping().await?;
    until(async || !ids(&sally).await.contains(&1)).await;
    assert_eq!(ids(&sally).await, [2]);
    assert!(sally.remove_consumer("archive").await?);
    assert!(!sally.remove_consumer("archive").await?);
    sally.shutdown().await;

    let sally = sweeping().await?;
    until(async || ids(&sally).await.is_empty()).await;
    sally.shutdown().await;
    Ok(())
}

#[tokio::test]
async fn a_consumer_needs_a_store_and_a_name_of_its_own() {
    let (to, _from) = unbounded_channel();
    let agent = || forwarding(Agent::builder(enact::Config::new("sally")), &to);
    let error = agent().start().await.unwrap_err().to_string();
    assert!(error.contains("`copy` needs a store"), "{error}");
    let twice = forwarding(agent(), &to).store(MemoryStore::default());
    let error = twice.start().await.unwrap_err().to_string();
    assert!(error.contains("two consumers are called `copy`"), "{error}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn one_replica_consumes_for_all_in_order_and_another_takes_over() -> enact::Result<()> {
    let (postgres, mut bob) = (Postgres::start().await, RawPeer::bind().await);
    let (to, mut from) = unbounded_channel();
    let start = || {
        let config = stored("sally", postgres.url()).agent("bob", bob.address());
        forwarding(Agent::builder(config).role(role::Seller, ()), &to).start()
    };
    let mut replicas = try_join_all((0..3).map(|_| start())).await?;
    let rfq = |it| {
        tell(
            "bob",
            "q",
            &format!(r#"RFQ :ID "{}" :item "fig""#, Uuid::from_u128(it)),
        )
    };

    // A commit that is under way has the first position, and later ones overtake it.
    let slow = postgres.client().await;
    let insert = r#"BEGIN; INSERT INTO enact_messages (protocol, role, system, keys, message, bindings, time)
        VALUES ('Purchase', 'Seller', 'main', '{"ID":"00000000-0000-0000-0000-000000000000"}', 'RFQ',
            '{"ID":"00000000-0000-0000-0000-000000000000","item":"fig"}', 0)"#;
    slow.batch_execute(insert).await?;
    for (number, replica) in (1..30).zip(replicas.iter().cycle()) {
        bob.ask(replica, rfq(number)).await;
    }
    slow.batch_execute("COMMIT").await?;
    for number in 0..30 {
        let rfq = next(&mut from).await.read::<msg::Rfq>()?.unwrap();
        assert_eq!(rfq.id.as_u128(), number);
    }

    for number in 30..32 {
        replicas.remove(0).shutdown().await;
        bob.ask(&replicas[0], rfq(number)).await;
        let rfq = next(&mut from).await.read::<msg::Rfq>()?.unwrap();
        assert_eq!(rfq.id.as_u128(), number);
    }
    Ok(())
}

/// Returns the quotes that were booked by a trigger, those that were given to a consumer, and
/// those in the history. Each run of the handler names another price.
fn booked(seed: u64, trigger: fn() -> Trigger<Seen<msg::Quote>>) -> [BTreeSet<i64>; 3] {
    struct Rising(Arc<AtomicUsize>);

    impl enact_tests::purchase::Seller for Rising {
        async fn on_rfq(
            &self,
            _: &msg::Rfq,
            e: enact::Enactment<'_, role::Seller, enact::After<msg::Rfq>>,
        ) -> enact::Result<()> {
            let price = self.0.fetch_add(1, Ordering::Relaxed).try_into()?;
            e.send(enact_tests::purchase::out::Quote { price })?;
            Ok(())
        }
    }

    let sets = Arc::new(std::sync::Mutex::new(<[BTreeSet<i64>; 3]>::default()));
    let weather = Simulation::new().crashes(0.1).seeds(seed..seed + 1);
    weather.run(async |network| {
        let (runs, shared) = (Arc::new(AtomicUsize::new(0)), sets.clone());
        let sally = move || {
            let (books, copies) = (shared.clone(), shared.clone());
            Agent::builder(config("sally").agent("bob", ""))
                .role(role::Seller, Rising(runs.clone()))
                .decide_on(trigger(), move |_: Decision, quote| {
                    books.lock().unwrap()[0].insert(quote.price);
                    async { Ok(()) }
                })
                .consume("copy", move |message| {
                    let quote = message.read::<msg::Quote>().unwrap();
                    copies.lock().unwrap()[1].extend(quote.map(|it| it.price));
                    async { Ok(()) }
                })
        };
        network.supervise(sally).await?;
        (network.supervise(|| Agent::builder(config("bob")).role(role::Buyer, ()))).await?;
        for number in 0..20 {
            while let Err(error) = ask(&network.agent("bob").await, number, "fig").await {
                assert!(error.downcast_ref::<Stopped>().is_some(), "{error}");
            }
        }
        network.idle().await;
        // Time is virtual, so this only lets the consumer and any restart finish.
        tokio::time::sleep(Duration::from_mins(10)).await;
        let quotes = network.agent("sally").await.seen::<msg::Quote>().await?;
        sets.lock().unwrap()[2].extend(quotes.iter().map(|it| it.price));
        Ok(())
    });
    sets.lock().unwrap().clone()
}

#[test]
fn through_crashes_a_consumer_and_a_trigger_that_waits_see_just_what_the_history_has() {
    let mut undone = 0;
    for seed in 0..10 {
        let [booked, copied, history] = booked(seed, || Trigger::sent().after_commit());
        assert_eq!((&booked, &copied, history.len()), (&history, &history, 20));
        let [booked, _, history] = self::booked(seed, Trigger::sent);
        undone += booked.difference(&history).count();
    }
    assert!(undone > 0, "no crash undid what a trigger had seen");
}
