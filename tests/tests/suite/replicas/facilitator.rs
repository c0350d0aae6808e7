//! Replicas that all reach their peers through a facilitator.

use enact::kqml::{Facilitator, FactBase, Topic};
use enact::{Agent, Config};
use enact_tests::postgres::Postgres;
use enact_tests::purchase::{msg, role};
use enact_tests::{FixedPrice, ask, purchase_system};
use futures_util::TryStreamExt;

use super::soon;

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn every_replica_works_through_the_facilitator_and_outlives_another() -> enact::Result<()> {
    let postgres = Postgres::start().await;
    let hub = Facilitator::bind(&"tcp://127.0.0.1:0".parse()?).await?;
    let config = |name| Config::new(name).facilitator(hub.address());
    let sally = |config| {
        let sally = Agent::builder(config).role(role::Seller, FixedPrice(4));
        let sally = sally.advertise(role::Seller).accept(async |_| true);
        sally.serve(Topic::any().language("facts"), facts()).start()
    };
    let replica = || sally(config("sally").store(postgres.url()));
    let (one, other) = tokio::try_join!(replica(), replica())?;
    let namesake = sally(config("sally")).await.unwrap_err();
    assert!(namesake.to_string().contains("the name sally is taken"));

    let bob = Agent::builder(config("bob")).role(role::Buyer, ());
    let bob = bob.serve(Topic::any(), facts()).start().await?;
    assert_eq!(bob.discover(role::Seller).await?, ["sally"]);
    bob.invite("deal", &purchase_system("bob", "sally")).await?;
    let buy = async || {
        let ticket = ask(&bob, "fig").await.unwrap().remove(0);
        assert_eq!(
            soon(bob.wait_for::<msg::Quote>(&ticket))
                .await
                .unwrap()
                .price,
            4
        );
    };
    soon(async {
        while one.counts().received == 0 || other.counts().received == 0 {
            buy().await;
        }
    })
    .await;
    // Each has had the acknowledgements of its own quotes.
    soon(async { tokio::join!(one.idle(), other.idle()) }).await;

    // The answers find the replica that asked, and `next` the one that holds the generator.
    for (asker, receiver) in [(&one, "bob"), (&other, "bob"), (&bob, "sally")] {
        let question = format!("(generator :receiver {receiver} :language facts :content ?n)");
        let answers = asker.router().stream(question.parse()?).await?;
        assert_eq!(answers.try_collect::<Vec<_>>().await?.len(), 20);
    }

    one.shutdown().await;
    buy().await;
    assert_eq!(bob.discover(role::Seller).await?, ["sally"]);
    Ok(())
}

fn facts() -> FactBase {
    let facts = FactBase::new();
    for number in 0..20 {
        facts.insert(number.into());
    }
    facts
}
