//! The example's agents on a network that loses and repeats, with crashes at any commit.
//! `ENACT_CASES=1000` runs that many seeds.

use std::collections::BTreeSet;
use std::time::Duration;

use enact::sim::{Network, Simulation};
use enact::{Agent, Config, Leaving, Message, Stopped};

use crate::carrier::Rates;
use crate::shipper::{self, SYSTEM, offer, system};
use crate::tender::{msg, role};

pub(crate) const ROUND: Duration = Duration::from_secs(4);
pub(crate) const CARRIERS: [(&str, i64, i64); 3] =
    [("acme", 200, 150), ("bolt", 190, 188), ("cargo", 210, 170)];
const LOADS: usize = 4;

/// Makes a call again if its agent crashes.
pub(crate) async fn call<T>(
    network: &Network,
    agent: &str,
    call: impl AsyncFn(&Agent) -> enact::Result<T>,
) -> enact::Result<T> {
    loop {
        match call(&network.agent(agent).await).await {
            Err(error) if error.downcast_ref::<Stopped>().is_some() => {}
            outcome => return outcome,
        }
    }
}

pub(crate) async fn seen<M: Message>(network: &Network, agent: &str) -> enact::Result<Vec<M>> {
    let all = call(network, agent, async |it| it.seen::<M>().await).await?;
    Ok(all.into_iter().map(enact::Seen::into_inner).collect())
}

/// Offers the loads while carriers come and go. Returns those who were members at any time after
/// each load was offered.
async fn trade(network: &Network) -> enact::Result<Vec<BTreeSet<&'static str>>> {
    let (mut present, mut eligible) = (BTreeSet::from(["acme"]), Vec::<BTreeSet<_>>::new());
    for load in 0..LOADS {
        let offered = async |it: &Agent| offer(it, &load.to_string(), &["Oslo", "Bergen"]).await;
        call(network, shipper::NAME, offered).await?;
        eligible.push(present.clone());
        tokio::time::sleep(Duration::from_millis(network.random(3_000))).await;

        let (name, ..) = CARRIERS[usize::try_from(network.random(3))?];
        let joins = present.insert(name) || !present.remove(name);
        let change = async |it: &Agent| {
            if joins {
                it.add_member(role::Carrier, SYSTEM, name).await
            } else {
                it.remove_member(role::Carrier, SYSTEM, name, Leaving::Finish)
                    .await
            }
        };
        call(network, shipper::NAME, change).await?;
        for load in &mut eligible {
            load.extend(&present);
        }
    }
    network.idle().await;
    Ok(eligible)
}

/// Returns how many loads were awarded.
async fn check(network: Network) -> enact::Result<usize> {
    let shipper = || {
        // The simulator gives each agent that is named here its real address.
        let config = CARRIERS
            .iter()
            .fold(Config::new(shipper::NAME), |it, (name, ..)| {
                it.agent(*name, "")
            });
        shipper::builder(config.system(SYSTEM, system(&["acme"])), ROUND)
    };
    network.supervise(shipper).await?;
    for (name, usual, least) in CARRIERS {
        let config = Config::new(name).system(SYSTEM, system(&[name]));
        let carrier =
            move || Agent::builder(config.clone()).role(role::Carrier, Rates { usual, least });
        network.supervise(carrier).await?;
    }
    let eligible = trade(&network).await?;

    let mut won = Vec::new();
    for (name, ..) in CARRIERS {
        for invite in seen::<msg::Invite>(&network, name).await? {
            assert_eq!(invite.carrier, name);
            assert!(
                eligible[invite.load.parse::<usize>()?].contains(name),
                "{invite:?}"
            );
        }
        won.extend(seen::<msg::Award>(&network, name).await?);
    }
    let rounds = seen::<msg::Round>(&network, shipper::NAME).await?;
    let delivered = seen::<msg::Delivered>(&network, shipper::NAME).await?;
    let withdrawn = seen::<msg::Withdraw>(&network, shipper::NAME).await?;
    for load in (0..LOADS).map(|it| it.to_string()) {
        let rounds: Vec<_> = rounds.iter().filter(|it| it.load == load).collect();
        let won: Vec<_> = won.iter().filter(|it| it.load == load).collect();
        let withdrawals = withdrawn.iter().filter(|it| it.load == load).count();
        assert_eq!(
            (rounds.len(), won.len() + withdrawals),
            (2, 1),
            "load {load}"
        );
        assert!(
            won.iter().all(|it| it.price <= rounds[1].ceiling),
            "{won:?}"
        );
        let deliveries = delivered.iter().filter(|it| it.load == load);
        assert!(
            (deliveries.map(|it| (&it.carrier, it.contract)))
                .eq(won.iter().map(|it| (&it.carrier, it.contract)))
        );
    }
    let paid = seen::<msg::Pay>(&network, shipper::NAME).await?;
    let claims = seen::<msg::Claim>(&network, shipper::NAME).await?;
    assert_eq!((paid.len(), claims.len()), (won.len(), 0));
    let counts = network.agent(shipper::NAME).await.counts();
    assert_eq!((counts.open, counts.parked), (0, 0));
    Ok(won.len())
}

#[test]
fn each_load_has_two_rounds_and_at_most_one_award_which_is_delivered_and_paid() {
    let (seeds, awarded) = (enact_tests::cases(30), std::cell::Cell::new(0));
    let weather = Simulation::new().loss(0.2).repeats(0.1).crashes(0.03);
    weather.seeds(0..seeds).run(async |network| {
        let count = check(network).await?;
        awarded.set(awarded.get() + count as u64);
        Ok(())
    });
    // Only a load that has no carriers at the time, or whose bids are all late, is withdrawn.
    let is_one_seed = std::env::var_os("ENACT_SEED").is_some();
    assert!(
        is_one_seed || awarded.get() * 2 > seeds * LOADS as u64,
        "{awarded:?}"
    );
}
