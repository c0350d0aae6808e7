//! Two replicas that both have a timer for each enactment.

use std::time::Duration;

use enact::{Agent, CommitmentState, Config, Result, System, Timestamp, Trigger};
use enact_tests::postgres::Postgres;

use super::haul::commitment::Carriage;
use super::haul::role;
use super::{book, claim, claims};
use crate::replicas::until;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn one_replica_has_each_run_and_takes_over_the_timers_of_one_that_has_gone() -> Result<()> {
    let postgres = Postgres::start().await;
    let start = || {
        let system = System::new("Haul", [("Shipper", "ship"), ("Carrier", "ship")]);
        Agent::builder(
            Config::new("ship")
                .store(postgres.url())
                .system("main", system),
        )
        .role(role::Shipper, ())
        .role(role::Carrier, ())
        .decide_on(Trigger::reached(CommitmentState::Violated), claim)
        .start()
    };
    let replicas: [Agent; 2] = tokio::try_join!(start(), start())?.into();
    let soon = || Timestamp::now() + Duration::from_millis(500);
    let mut legs = Vec::new();
    for load in 0..10 {
        let due = soon();
        for (leg, replica) in (0..).zip(&replicas) {
            book(replica, (load, leg), "ship", due).await?;
            legs.push((load, leg));
        }
    }
    for replica in &replicas {
        replica.idle().await;
    }
    assert_eq!(claims(&replicas[1]).await?, legs);

    book(&replicas[0], (10, 0), "ship", soon()).await?;
    legs.push((10, 0));
    replicas[0].shutdown().await;
    until(async || claims(&replicas[1]).await.unwrap().len() >= legs.len()).await;
    replicas[1].idle().await;
    assert_eq!(claims(&replicas[1]).await?, legs);
    let late = replicas[1]
        .commitments::<Carriage>()
        .in_state(CommitmentState::Violated);
    assert_eq!(late.await?.len(), legs.len());
    Ok(())
}
