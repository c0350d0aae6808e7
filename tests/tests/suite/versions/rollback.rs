//! An old version on a store that a new one has used, and the new one's return.

use std::time::Duration;

use enact::sim::Simulation;
use enact::store::MemoryStore;
use enact::{Agent, Builder, Config, Decision, Seen, System, Trigger};
use tokio::time::sleep;

use super::{Bidder, With, bids, config, offer_v1, offer_v2, remark, v1, v2};

const HOUR: Duration = Duration::from_hours(1);

/// A shipper of one version that accepts each bid an hour after it comes.
macro_rules! shipper {
    ($version:ident, $store:expr, $trigger:expr) => {{
        async fn accept(d: Decision, bid: Seen<$version::msg::Bid>) -> enact::Result<()> {
            let forms = d.forms::<$version::msg::Accept>();
            for form in forms.with($version::param::LOAD, bid.load).await? {
                d.send(&form, $version::out::Accept { done: true })?;
            }
            Ok(())
        }
        Agent::builder(config("ship").limits(|it| it.resident = 2))
            .role($version::role::Shipper, ())
            .decide_on(Trigger::received().delayed(HOUR).named($trigger), accept)
            .store($store.clone())
    }};
}

fn carrier() -> Builder {
    Agent::builder(config("acme")).role(v2::role::Carrier, Bidder)
}

async fn accepted(acme: &Agent) -> enact::Result<Vec<i64>> {
    let all = acme.decision().received::<v2::msg::Accept>().await?;
    let mut loads: Vec<_> = all.iter().map(|it| it.load).collect();
    loads.sort_unstable();
    Ok(loads)
}

fn simulation() -> Simulation {
    Simulation::new()
        .seeds(0..5)
        .time_limit(HOUR * 9)
        .allow_failures()
}

#[test]
fn an_old_version_sets_aside_what_it_cannot_read_and_the_new_one_finishes_it() {
    simulation().run(async |network| {
        let store = MemoryStore::default();
        let group = network
            .start([shipper!(v2, store, "accept"), carrier()])
            .await?;
        let (ship, acme) = (&group["ship"], &group["acme"]);
        for (load, with) in (1..).zip([With::Nothing, With::Weight, With::Dock, With::Nothing]) {
            offer_v2(ship, load, with).await?;
        }
        remark(ship, 4).await?;
        sleep(HOUR / 2).await;
        // The bid for this one comes while the old version runs.
        network.partition(["ship"]);
        offer_v2(ship, 5, With::Nothing).await?;
        remark(ship, 5).await?;
        ship.shutdown().await;
        network.heal();

        let old = network.start([shipper!(v1, store, "accept")]).await?;
        assert_eq!(old["ship"].counts().set_aside, 4);
        assert_eq!(
            old["ship"]
                .decision()
                .forms::<v1::msg::Accept>()
                .await?
                .len(),
            1
        );
        offer_v1(&old["ship"], 6).await?;
        let error = offer_v1(&old["ship"], 2).await.unwrap_err().to_string();
        assert!(error.contains("it has no `weight` in `Offer`"), "{error}");
        sleep(HOUR * 2).await;
        assert_eq!(accepted(acme).await?, [1, 6]);
        // Three deadlines and a remark, and the bid that the carrier cannot deliver.
        assert_eq!((old["ship"].parked().len(), acme.parked().len()), (4, 1));
        old.shutdown().await;

        let new = network.start([shipper!(v2, store, "accept")]).await?;
        sleep(HOUR * 2).await;
        assert_eq!(accepted(acme).await?, [1, 2, 3, 4, 5, 6]);
        assert_eq!(bids(&new["ship"]).await?[1], (2, 15));
        assert_eq!(
            acme.decision().received::<v2::msg::Remark>().await?.len(),
            2
        );
        let counts = new["ship"].counts();
        assert_eq!((counts.set_aside, counts.parked, counts.open), (0, 0, 0));
        Ok(())
    });
}

#[test]
fn a_deadline_whose_trigger_is_gone_is_parked_until_that_returns() {
    simulation().run(async |network| {
        let store = MemoryStore::default();
        let group = network
            .start([shipper!(v1, store, "accept"), carrier()])
            .await?;
        offer_v1(&group["ship"], 1).await?;
        sleep(HOUR / 2).await;
        group["ship"].shutdown().await;

        for _ in 0..2 {
            let renamed = network.start([shipper!(v1, store, "agree")]).await?;
            sleep(HOUR).await;
            let parked = renamed["ship"].parked();
            assert_eq!((parked.len(), renamed["ship"].counts().parked), (1, 1));
            assert!(parked[0].error.contains("accept"), "{parked:?}");
            renamed.shutdown().await;
        }
        assert!(accepted(&group["acme"]).await?.is_empty());

        let back = network.start([shipper!(v1, store, "accept")]).await?;
        sleep(HOUR / 2).await;
        assert_eq!(accepted(&group["acme"]).await?, [1]);
        assert_eq!(back["ship"].parked(), []);
        Ok(())
    });
}

mod banked {
    enact::protocol!(
        "Haul { roles Shipper, Carrier, Bank  parameters out load: key int, out done: bool
        private stop: Stop, price: int
        Shipper -> Carrier: Offer[out load, out stop]
        Carrier -> Shipper: Bid[in load, in stop, out price]
        Shipper -> Carrier: Accept[in load, in price, out done]
        Shipper -> Bank: Notice[in load] }
        record Stop { place: string }"
    );
}

#[tokio::test]
async fn a_system_keeps_the_agent_of_a_new_role_through_a_rollback() -> enact::Result<()> {
    let store = MemoryStore::default();
    let builder = |config: Config| {
        let config = config
            .agent("acme", "local://acme")
            .agent("bank", "local://bank");
        Agent::builder(config).store(store.clone())
    };
    let new = |config| {
        builder(config)
            .role(banked::haul::role::Shipper, ())
            .start()
    };
    let roles = [("Shipper", "ship"), ("Carrier", "acme"), ("Bank", "bank")];
    let with_bank = Config::new("ship").system("main", System::new("Haul", roles));
    new(with_bank).await?.shutdown().await;
    for config in [config("ship"), Config::new("ship")] {
        let old = builder(config).role(v1::role::Shipper, ()).start().await?;
        assert_eq!(old.systems(), ["main"]);
        old.shutdown().await;
    }
    assert_eq!(new(Config::new("ship")).await?.systems(), ["main"]);
    Ok(())
}

mod supplied {
    // An item has one price in all of the customer's enactments.
    enact::protocol!(
        "Supply { roles Depot, Customer  parameters out item: key int, out order: key int, out price: int
        Depot -> Depot: List[out item, out price]
        Depot -> Customer: Deliver[in item, in price, out order] }"
    );
}

mod weighed {
    enact::protocol!(
        "Supply { roles Depot, Customer  parameters out item: key int, out order: key int, out price: int
        private weight: int = 0
        Depot -> Depot: List[out item, out price]
        Depot -> Customer: Deliver[in item, in price, out order, out weight] }"
    );
}

#[tokio::test]
async fn a_rollback_that_is_refused_leaves_the_store_as_it_was() -> enact::Result<()> {
    use enact::store::{Search, Store};
    use weighed::supply::{msg, out, role};

    let store = MemoryStore::default();
    let system = System::new("Supply", [("Depot", "solo"), ("Customer", "solo")]);
    let solo =
        || Agent::builder(Config::new("solo").system("main", system.clone())).store(store.clone());
    let new = solo().role(role::Depot, ()).role(role::Customer, ());
    let new = new.start().await?;
    (new.begin(role::Depot, "main", out::List { item: 1, price: 4 })).await?;
    let decision = new.decision();
    let form = decision.forms::<msg::Deliver>().one().await?;
    decision.send(
        &form,
        out::Deliver {
            order: 1,
            weight: 5,
        },
    )?;
    decision.commit().await?;
    new.idle().await;
    new.shutdown().await;

    let contents = async || {
        let mut forms = Search::default();
        forms.forms = true;
        let notes = store.notes(String::new()).await.unwrap();
        (store.search(vec![forms]).await.unwrap(), notes)
    };
    let before = contents().await;
    let old = solo().role(supplied::supply::role::Depot, ());
    let error = old.role(supplied::supply::role::Customer, ()).start().await;
    assert!(
        error
            .unwrap_err()
            .to_string()
            .contains("none can be set aside")
    );
    assert_eq!(contents().await, before);
    Ok(())
}
