//! Resending, back-pressure and parking.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use enact::sim::Simulation;
use enact::{After, Agent, Codec, Config, Enactment, Peer, json};
use enact_tests::peer::{RawPeer, field};
use enact_tests::purchase::{self, msg, out, role};
use enact_tests::{Eager, FixedPrice, ask, purchase_system, shopper};
use tokio::time::{Instant, sleep, timeout};

use super::config;

#[test]
fn with_a_fifth_of_the_packets_lost_all_of_300_enactments_finish() {
    Simulation::new()
        .seeds(0..1)
        .loss(0.2)
        .run(async |network| {
            let group = network.start(enact_tests::eager_pair()).await?;
            for _ in 0..300 {
                ask(&group["bob"], "fig").await?;
            }
            group.idle().await;
            assert_eq!(
                group["sally"]
                    .decision()
                    .received::<msg::Buy>()
                    .await?
                    .len(),
                300
            );
            Ok(())
        });
}

#[test]
fn a_peer_that_stays_away_holds_up_its_own_messages_and_no_others() {
    Simulation::new().seeds(0..2).run(async |network| {
        let config = |name| {
            Config::new(name)
                .system("sally", purchase_system("bob", "sally"))
                .system("sam", purchase_system("bob", "sam"))
        };
        let seller = |name| Agent::builder(config(name)).role(role::Seller, FixedPrice(4));
        let bob = Agent::builder(config("bob").limits(|limits| limits.backlog = 300))
            .role(role::Buyer, Eager);
        let group = network.start([bob, seller("sally"), seller("sam")]).await?;
        let bob = &group["bob"];
        let ask = async |seller: &str| {
            bob.decide(async |d| {
                d.send(
                    &d.forms::<msg::Rfq>().in_system(seller).one().await?,
                    out::Rfq {
                        id: enact::fresh(),
                        item: "fig".into(),
                    },
                )
            })
            .await
        };

        network.partition(["sally"]);
        for _ in 0..300 {
            ask("sally").await?;
        }
        let mut held_up = std::pin::pin!(ask("sally"));
        assert!(timeout(Duration::from_mins(1), &mut held_up).await.is_err());
        // Only a window's worth is sent again, and at longer and longer intervals.
        assert!(
            (256 * 8..256 * 13).contains(&bob.counts().resent),
            "{:?}",
            bob.counts()
        );
        bob.wait_until_complete(&ask("sam").await?).await?;

        network.heal();
        bob.wait_until_complete(&held_up.await?).await?;
        group.idle().await;
        assert_eq!(
            group["sally"]
                .decision()
                .received::<msg::Buy>()
                .await?
                .len(),
            301
        );
        Ok(())
    });
}

#[tokio::test]
async fn a_peer_that_never_acknowledges_is_sent_a_message_until_a_parameter_is_known()
-> enact::Result<()> {
    let sally = RawPeer::bind().await;
    let peer = Peer::new(sally.address())
        .codec(Codec::Json)
        .resend("RFQ", "price");
    let bob = Agent::builder(config("bob").agent("sally", peer))
        .role(role::Buyer, ())
        .start()
        .await?;
    ask(&bob, "fig").await?;
    let rfq = sally.json().await;
    assert_eq!(sally.json().await, rfq);
    assert_eq!(bob.counts().outbox, 1);

    let payload = json!({"ID": rfq[0]["payload"]["ID"], "item": "fig", "price": 4});
    sally
        .send(
            &bob,
            json!([{"schema": "Purchase/Quote", "payload": payload, "meta": {"system": "main"}}])
                .to_string(),
        )
        .await;
    bob.idle().await;
    assert_eq!(bob.counts().received, 1);

    for (peer, says) in [
        (Codec::Kqml, "RFQ", "price", "JSON codec"),
        (Codec::Json, "Quote", "done", "sends no message `Quote`"),
        (Codec::Json, "RFQ", "prize", "did you mean `price`?"),
    ]
    .map(|(codec, message, until, says)| {
        (
            Peer::new(sally.address())
                .codec(codec)
                .resend(message, until),
            says,
        )
    }) {
        assert!(
            format!("{:?}", bob.add_peer("sally", peer).unwrap_err()).contains(says),
            "{says}"
        );
    }
    Ok(())
}

#[tokio::test]
async fn a_refused_message_is_parked_and_can_be_sent_again() -> enact::Result<()> {
    let mut sally = RawPeer::bind().await;
    let bob = Agent::builder(config("bob").agent("sally", sally.address()))
        .role(role::Buyer, ())
        .start()
        .await?;
    ask(&bob, "fig").await?;
    let rfq = sally.next(&["tell"]).await;
    sally
        .send(
            &bob,
            format!(
                r#"(error :in-reply-to {} :comment "closed")"#,
                field(&rfq, "reply-with")
            ),
        )
        .await;
    bob.idle().await;
    let parked = bob.parked().remove(0);
    assert!(
        parked.what.starts_with("sending RFQ {") && parked.error.ends_with("closed"),
        "{parked}"
    );

    assert!(bob.retry(parked.id) && !bob.retry(parked.id));
    assert_eq!(sally.next(&["tell"]).await, rfq);
    Ok(())
}

struct Flaky(Arc<AtomicBool>);

impl purchase::Seller for Flaky {
    async fn on_rfq(
        &self,
        _: &msg::Rfq,
        e: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        e.send(out::Quote { price: 4 })?;
        if self.0.load(Ordering::Relaxed) {
            Ok(())
        } else {
            Err(enact::Error::new("the database is down"))
        }
    }
}

#[test]
fn a_failing_handler_is_tried_four_times_and_then_parked() {
    Simulation::new()
        .seeds(0..1)
        .allow_failures()
        .run(async |network| {
            let is_up = Arc::new(AtomicBool::new(false));
            let group = network
                .start([
                    shopper("bob").role(role::Buyer, Eager),
                    shopper("sally").role(role::Seller, Flaky(is_up.clone())),
                ])
                .await?;
            let (bob, sally, start) = (&group["bob"], &group["sally"], Instant::now());
            let first = ask(bob, "fig").await?.remove(0);
            group.idle().await;
            assert_eq!(
                (
                    sally.counts().failed,
                    sally.parked().len(),
                    start.elapsed().as_secs()
                ),
                (4, 1, 3)
            );

            // A failure that passes needs no operator.
            let second = ask(bob, "jam").await?.remove(0);
            sleep(Duration::from_secs(1)).await;
            is_up.store(true, Ordering::Relaxed);
            bob.wait_until_complete(&second).await?;
            assert_eq!(bob.counts().open, 1);
            sally.retry(sally.parked()[0].id);
            bob.wait_until_complete(&first).await
        });
}

#[test]
fn two_agents_that_overload_each_other_both_finish() {
    Simulation::new()
        .seeds(0..5)
        .loss(0.2)
        .run(async |network| {
            let agent = |name| {
                let config = Config::new(name)
                    .system("a", purchase_system("ann", "ben"))
                    .system("b", purchase_system("ben", "ann"));
                Agent::builder(config.limits(|limits| limits.backlog = 4))
                    .role(role::Buyer, Eager)
                    .role(role::Seller, FixedPrice(4))
            };
            let group = network.start([agent("ann"), agent("ben")]).await?;
            for agent in group.agents() {
                let d = agent.decision();
                let form = d.forms::<msg::Rfq>().one().await?;
                for _ in 0..100 {
                    d.send(
                        &form,
                        out::Rfq {
                            id: enact::fresh(),
                            item: "fig".into(),
                        },
                    )?;
                }
                d.commit().await?;
            }
            // Long enough for each to take the other for away.
            sleep(Duration::from_millis(40)).await;
            network.partition(["ann"]);
            sleep(Duration::from_mins(2)).await;
            network.heal();
            group.idle().await;
            assert!(
                group
                    .agents()
                    .iter()
                    .all(|agent| (agent.counts().sent, agent.counts().open) == (300, 0))
            );
            Ok(())
        });
}

#[tokio::test]
async fn a_waiting_sender_goes_on_as_soon_as_there_is_room_for_one() -> enact::Result<()> {
    let mut sally = RawPeer::bind().await;
    let config = config("bob")
        .agent("sally", sally.address())
        .limits(|limits| limits.backlog = 4);
    let bob = Agent::builder(config).role(role::Buyer, ()).start().await?;
    for _ in 0..4 {
        ask(&bob, "fig").await?;
    }
    let answer_one = async {
        let label = field(&sally.next(&["tell"]).await, "reply-with");
        sally
            .send(&bob, format!("(reply :in-reply-to {label})"))
            .await;
    };
    tokio::join!(biased; ask(&bob, "jam"), answer_one).0?;
    assert_eq!((bob.counts().sent, bob.counts().outbox), (5, 4));
    Ok(())
}

#[test]
fn messages_that_get_no_answer_are_paced() {
    Simulation::new().seeds(0..1).run(async |network| {
        let config = config("bob").agent("sally", Peer::new("udp://:9").codec(Codec::Json));
        let group = network
            .start([Agent::builder(config).role(role::Buyer, ())])
            .await?;
        let start = Instant::now();
        for _ in 0..2560 {
            ask(&group["bob"], "fig").await?;
        }
        group.idle().await;
        assert_eq!(
            (start.elapsed().as_millis(), group["bob"].counts().resent),
            (250, 0)
        );
        Ok(())
    });
}

#[test]
fn a_peer_that_stays_away_is_reported_once() {
    Simulation::new().seeds(0..1).run(async |network| {
        let log = enact_tests::log::Log::capture();
        let group = network.start(enact_tests::eager_pair()).await?;
        let warnings = || log.text().matches("`sally` does not answer at ").count();
        network.partition(["sally"]);
        ask(&group["bob"], "fig").await?;
        sleep(Duration::from_secs(5)).await;
        assert_eq!(warnings(), 0);
        sleep(Duration::from_mins(5)).await;
        assert_eq!(warnings(), 1);
        Ok(())
    });
}
