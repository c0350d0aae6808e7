//! The simulator, as a user's tests meet it.

use std::time::Duration;

use enact::sim::{Network, Simulation};
use enact::{After, Enactment};
use enact_tests::purchase::{self, msg, role};
use enact_tests::{Eager, ask, shopper};

async fn purchases(network: Network) -> enact::Result<()> {
    let group = network.start(enact_tests::eager_pair()).await?;
    for _ in 0..20 {
        ask(&group["bob"], "fig").await?;
    }
    group.idle().await;
    assert_eq!(
        group["sally"]
            .decision()
            .received::<msg::Buy>()
            .await?
            .len(),
        20
    );
    assert!(group["bob"].counts().resent > 0 && group["sally"].counts().duplicates > 0);
    Ok(())
}

fn stormy() -> Simulation {
    Simulation::new()
        .loss(0.3)
        .repeats(0.3)
        .partitions(Duration::from_secs(2))
}

#[test]
fn every_enactment_completes_whatever_the_network_does() {
    stormy().run(purchases);
}

#[test]
fn the_same_seed_gives_the_same_run_and_another_seed_another() {
    let run = |seed| stormy().run_seed(seed, purchases).unwrap();
    for seed in 0..10 {
        assert_eq!(run(seed), run(seed));
        assert_ne!(run(seed), run(seed + 1));
    }
    assert!((0..10).flat_map(run).any(|line| line.contains("cuts off")));
}

#[test]
fn nothing_crosses_a_partition_until_it_heals() {
    Simulation::new().seeds(0..3).run(async |network| {
        let group = network.start(enact_tests::eager_pair()).await?;
        network.partition(["sally"]);
        let ticket = ask(&group["bob"], "fig").await?.remove(0);
        tokio::time::sleep(Duration::from_hours(1)).await;
        assert_eq!(group["sally"].counts().received, 0);
        network.heal();
        group["bob"].wait_until_complete(&ticket).await
    });
}

struct Broken;

impl purchase::Seller for Broken {
    async fn on_rfq(
        &self,
        _: &msg::Rfq,
        _: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        Err(enact::Error::new("no prices today"))
    }
}

#[test]
fn a_failure_shows_its_seed_its_cause_and_the_conversation() {
    let stuck = async |network: Network| {
        let group = network
            .start([
                shopper("bob").role(role::Buyer, Eager),
                shopper("sally").role(role::Seller, Broken),
            ])
            .await?;
        group["bob"]
            .wait_until_complete(&ask(&group["bob"], "fig").await?[0])
            .await
    };
    let report = Simulation::new()
        .run_seed(7, stuck)
        .unwrap_err()
        .to_string();
    for part in [
        "seed 7: `sally` failed: no prices today",
        "bob sends [main] bob -> sally: RFQ(",
        "sally receives",
        "ENACT_SEED=7",
    ] {
        assert!(report.contains(part), "{report}");
    }
    assert!(
        Simulation::new()
            .allow_failures()
            .run_seed(7, stuck)
            .unwrap_err()
            .cause
            .starts_with("still waiting")
    );
    assert_eq!(
        Simulation::new()
            .run_seed(0, async |_| panic!("oh"))
            .unwrap_err()
            .cause,
        "panicked: oh"
    );
}

#[test]
#[should_panic(expected = "the simulation failed with seed 3")]
fn run_panics_with_the_first_failure() {
    Simulation::new()
        .seeds(3..5)
        .run(async |_| Err(enact::Error::new("no")));
}
