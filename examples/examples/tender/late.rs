//! A carrier that does not deliver in time, on virtual time.

use std::time::Duration;

use enact::history::{Cursor, Filter};
use enact::sim::{Network, Simulation};
use enact::{Agent, CommitmentState, Config, Decision, Seen, Trigger};
use tokio::time::{advance, sleep};

use crate::shipper::{self, SYSTEM, offer, system};
use crate::tender::{msg, out, param, role};
use crate::tests::{ROUND, call, seen};

const DAY: Duration = Duration::from_hours(24);
/// Long enough for a restart, and for every message to arrive.
const LULL: Duration = Duration::from_mins(1);

async fn bid(d: Decision, invite: Seen<msg::Invite>) -> enact::Result<()> {
    for form in d
        .forms::<msg::Bid>()
        .with(param::LOAD, &*invite.load)
        .await?
    {
        d.send(&form, out::Bid { price: 500 })?;
    }
    Ok(())
}

async fn deliver(network: &Network, load: &str) -> enact::Result<()> {
    let deliver = async |d: Decision| {
        let form = d.forms::<msg::Delivered>().with(param::LOAD, load);
        let outcome = "delivered".to_owned();
        d.send(&form.one().await?, out::Delivered { outcome })?;
        Ok(())
    };
    network.agent("acme").await.decide(deliver).await?;
    sleep(LULL).await;
    Ok(())
}

/// The states of the load's delivery and of its payment, as the shipper's operator sees them.
async fn states(network: &Network, load: &str) -> enact::Result<Vec<CommitmentState>> {
    let mut filter = Filter::default();
    filter.keys = vec![("load".into(), load.into())];
    let history = network.agent(shipper::NAME).await.history();
    let page = history.commitments(&filter, Cursor::default(), 10).await?;
    Ok(page.commitments.iter().map(|it| it.state).collect())
}

async fn check(network: Network) -> enact::Result<()> {
    use CommitmentState::{Created, Detached, Discharged, Violated};

    let config = |name| Config::new(name).system(SYSTEM, system(&["acme"]));
    let shipper = move || shipper::builder(config(shipper::NAME).agent("acme", ""), ROUND);
    network.supervise(shipper).await?;
    let acme = Agent::builder(config("acme")).role(role::Carrier, ());
    let _carriers = (network.start([acme.decide_on(Trigger::received(), bid)])).await?;
    for load in ["timber", "salmon"] {
        call(&network, shipper::NAME, async |it| {
            offer(it, load, &["Oslo"]).await
        })
        .await?;
    }

    sleep(LULL).await;
    advance(DAY).await;
    deliver(&network, "timber").await?;
    assert_eq!(states(&network, "timber").await?, [Discharged, Discharged]);
    assert_eq!(states(&network, "salmon").await?, [Detached, Created]);
    assert!(seen::<msg::Claim>(&network, "acme").await?.is_empty());

    // The deadline passes while the shipper is down.
    network.crash(shipper::NAME);
    advance(DAY).await;
    sleep(LULL).await;
    assert_eq!(states(&network, "salmon").await?, [Violated, Created]);
    network.crash(shipper::NAME);
    deliver(&network, "salmon").await?;
    assert_eq!(states(&network, "salmon").await?, [Violated, Discharged]);

    network.idle().await;
    let claims = seen::<msg::Claim>(&network, "acme").await?;
    let claims: Vec<_> = claims.iter().map(|it| (&*it.load, it.penalty)).collect();
    assert_eq!(claims, [("salmon", 50)]);
    assert_eq!(seen::<msg::Pay>(&network, "acme").await?.len(), 2);
    Ok(())
}

#[test]
fn a_late_delivery_brings_one_claim_and_each_delivery_is_paid() {
    let weather = Simulation::new().repeats(0.1).time_limit(DAY * 40);
    weather.seeds(0..enact_tests::cases(3)).run(check);
}
