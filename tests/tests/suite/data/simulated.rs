//! A user's SQL in the simulator.

use std::time::Duration;

use enact::sim::{Network, Simulation};
use enact::{Agent, Builder};
use enact_tests::purchase::role;

use super::sql::{Stockist, UNITS, with_stock};
use super::{ask, config, number, quotes};

fn sally() -> Builder {
    let config = config("sally").limits(|it| it.attempts = 1);
    with_stock(config).role(role::Seller, Stockist::default())
}

/// Asks for each item, and gives the number of quotes and of the units that are left.
async fn sell(network: &Network, items: &[&str]) -> enact::Result<(usize, i64)> {
    network.supervise(sally).await?;
    let bob = Agent::builder(config("bob")).role(role::Buyer, ());
    let group = network.start([bob]).await?;
    for (id, item) in (0..).zip(items) {
        ask(&group["bob"], id, item).await?;
    }
    network.idle().await;
    for _ in 0..100 {
        // A query has a commit of its own, so it can bring a crash too.
        if let Ok(left) = number(&network.agent("sally").await, UNITS).await {
            return Ok((quotes(&group["bob"]).await?, left));
        }
    }
    Err("the stock cannot be read".into())
}

#[test]
fn a_table_agrees_with_the_messages_through_crashes_and_a_run_repeats_itself() {
    let bad_day = Simulation::new().loss(0.2).repeats(0.2).crashes(0.15);
    let run = |seed| {
        let test = async |network| {
            assert_eq!(sell(&network, &["fig"; 8]).await?, (8, 2));
            Ok(())
        };
        bad_day.run_seed(seed, test).unwrap()
    };
    let conversations: Vec<_> = (0..10).map(run).collect();
    let lines = conversations.iter().flatten();
    assert!(lines.filter(|it| it.ends_with("sally crashes")).count() >= 10);
    assert_eq!(run(3), conversations[3]);
}

#[test]
fn a_run_that_fails_leaves_nothing_in_a_table() {
    let failing = Simulation::new().seeds(0..2).allow_failures();
    failing.run(async |network| {
        let items = ["give up", "fig", "ignore an error", "break a key", "fig"];
        assert_eq!(sell(&network, &items).await?, (2, 8));
        assert_eq!(network.agent("sally").await.parked().len(), 3);
        Ok(())
    });
}

#[test]
fn sql_that_cannot_run_says_why() {
    let brief = Simulation::new().time_limit(Duration::from_mins(1));
    brief.seeds(0..1).run(async |network| {
        let storeless = network.start([sally()]).await.unwrap_err().to_string();
        assert!(storeless.contains("`supervise`"), "{storeless}");
        let clash = || sally().sql_at_start("CREATE TABLE notes (text text)");
        let taken = network.supervise(clash).await.unwrap_err().to_string();
        assert!(taken.contains("give yours another name"), "{taken}");
        Ok(())
    });
}
