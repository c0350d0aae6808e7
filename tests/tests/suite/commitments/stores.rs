//! Triggers across restarts, crashes, evictions and changes to the commitments.
//! All but the last run on virtual time.

use std::time::Duration;

use enact::CommitmentState::{Detached, Violated};
use enact::history::Filter;
use enact::sim::{Network, Simulation};
use enact::store::{MemoryStore, Store};
use enact::{Agent, Builder, Config, Decision, Owed, Result, System, Timestamp, Trigger};
use tokio::time::sleep;

use super::supply::commitment::Delivery;
use super::supply::{msg, param};
use super::{bob, book, claim, claims, complain, complaints, config, quote, sally, seconds, ship};

/// He has room for one enactment.
fn complaining_bob() -> Builder {
    let config = config("bob").limits(|it| it.resident = 1);
    bob(config).decide_on(Trigger::reached(Violated), complain)
}

async fn start(network: &Network, agent: Builder, store: &MemoryStore) -> Result<Agent> {
    Ok(network.start([agent.store(store.clone())]).await?.agents()[0].clone())
}

/// Returns once Bob has bought.
async fn sell(sally: &Agent, id: i64) -> Result<()> {
    let ticket = quote(sally, id, 4).await?;
    sally.wait_for::<msg::Buy>(&ticket).await.map(drop)
}

#[test]
fn a_deadline_that_passes_while_the_agent_is_down_fires_once() {
    Simulation::new().seeds(0..2).run(async |network| {
        let (store, group) = (MemoryStore::default(), network.start([sally()]).await?);
        let sally = &group["sally"];
        let bob = start(&network, complaining_bob(), &store).await?;
        for id in 1..=4 {
            sell(sally, id).await?;
        }
        let before = bob
            .commitments::<Delivery>()
            .with(param::ID, 4)
            .one()
            .await?;
        ship(sally, 1).await?;
        sleep(seconds(5)).await;
        assert!(
            bob.counts().resident <= 2,
            "a timer keeps nothing in memory"
        );
        bob.shutdown().await;

        sleep(seconds(60)).await;
        for _ in 0..2 {
            let bob = start(&network, complaining_bob(), &store).await?;
            bob.idle().await;
            assert_eq!(complaints(&bob).await?, [2, 3, 4]);
            let after = bob
                .commitments::<Delivery>()
                .with(param::ID, 4)
                .one()
                .await?;
            assert_eq!(after.reached(Detached), before.reached(Detached));
            assert_eq!(after.reached(Violated), before.due());
            ship(sally, 2).await.ok();
            group.idle().await;
            bob.shutdown().await;
        }
        assert_eq!(store.notes("task/".into()).await?, []);
        Ok(())
    });
}

#[test]
fn crashes_neither_lose_a_run_nor_repeat_what_it_sends() {
    let simulation = Simulation::new().seeds(0..enact_tests::cases(12));
    simulation.loss(0.1).crashes(0.1).run(async |network| {
        let group = network.start([sally()]).await?;
        network.supervise(complaining_bob).await?;
        for id in 0..6 {
            sell(&group["sally"], id).await?;
        }
        ship(&group["sally"], 0).await?;
        // This one races with its deadline.
        sleep(seconds(45 + network.random(6))).await;
        ship(&group["sally"], 5).await?;
        network.idle().await;
        let late = loop {
            let bob = network.agent("bob").await;
            if let Ok(late) = bob.commitments::<Delivery>().having_reached(Violated).await {
                break late;
            }
        };
        let mut late: Vec<_> = late.iter().map(|it| it.id).collect();
        late.sort_unstable();
        assert_eq!(complaints(&group["sally"]).await?, late);
        assert!((1..5).all(|it| late.contains(&it)));
        Ok(())
    });
}

#[test]
fn an_enactment_that_is_abandoned_or_erased_fires_nothing() {
    Simulation::new().seeds(0..1).run(async |network| {
        let group = network.start([sally()]).await?;
        let bob = start(&network, complaining_bob(), &MemoryStore::default()).await?;
        for id in 1..=3 {
            sell(&group["sally"], id).await?;
        }
        let keyed = |id: i64| {
            let mut filter = Filter::default();
            filter.keys = vec![("id".into(), id.into())];
            filter
        };
        assert_eq!(bob.history().abandon(&keyed(1), "a mistake").await?, 1);
        assert_eq!(bob.history().erase(&keyed(2)).await?, 1);
        bob.idle().await;
        assert_eq!(complaints(&bob).await?, [3]);
        assert_eq!(bob.commitments::<Delivery>().one().await?.id, 3);
        Ok(())
    });
}

mod without {
    super::super::declare! {}
}

mod sooner {
    super::super::declare! {
        commitment Delivery Seller to Buyer
            create Buy
            discharge Ship[, Buy + 5 seconds]
    }
}

#[test]
fn a_commitment_that_is_added_or_changed_holds_for_old_enactments() {
    async fn buy_all(bob: &Agent) -> Result<()> {
        use without::supply::{msg, out};
        sleep(seconds(1)).await;
        let d = bob.decision();
        for form in d.forms::<msg::Buy>().await? {
            d.send(&form, out::Buy { bought: true })?;
        }
        d.commit().await
    }

    async fn complain(d: Decision, late: Owed<sooner::supply::commitment::Delivery>) -> Result<()> {
        use sooner::supply::{msg, out, param};
        let form = d
            .forms::<msg::Complain>()
            .with(param::ID, late.id)
            .one()
            .await?;
        let complaint = enact::fresh();
        d.send(&form, out::Complain { complaint }).map(drop)
    }

    Simulation::new().seeds(0..1).run(async |network| {
        let (store, group) = (MemoryStore::default(), network.start([sally()]).await?);
        let (sally, agent) = (&group["sally"], || Agent::builder(config("bob")));
        let bob = start(
            &network,
            agent().role(without::supply::role::Buyer, ()),
            &store,
        )
        .await?;
        for (id, pause) in [(1, 60), (2, 1)] {
            quote(sally, id, 4).await?;
            buy_all(&bob).await?;
            sleep(seconds(pause)).await;
        }
        bob.shutdown().await;

        // The first was violated before there was a trigger.
        let bob = start(&network, complaining_bob(), &store).await?;
        assert_eq!(
            bob.commitments::<Delivery>()
                .in_state(Violated)
                .one()
                .await?
                .id,
            1
        );
        bob.idle().await;
        assert_eq!(complaints(sally).await?, [2]);
        sell(sally, 3).await?;
        sleep(seconds(10)).await;
        bob.shutdown().await;

        // By the new terms, the third is overdue already.
        let bob = agent().role(sooner::supply::role::Buyer, ());
        let _bob = start(
            &network,
            bob.decide_on(Trigger::reached(Violated), complain),
            &store,
        )
        .await?;
        sleep(seconds(1)).await;
        assert_eq!(complaints(sally).await?, [2, 3]);
        sleep(seconds(60)).await;
        assert_eq!(complaints(sally).await?, [2, 3]);
        Ok(())
    });
}

/// On the real clock. The second leg comes after the first has fired, so its review needs the mark.
#[tokio::test]
async fn a_file_remembers_which_deadlines_have_fired() -> Result<()> {
    use super::haul::commitment::Carriage;
    use super::haul::role;

    let folder = tempfile::tempdir()?;
    let start = || {
        let system = System::new("Haul", [("Shipper", "ship"), ("Carrier", "ship")]);
        let config = Config::new("ship").store(folder.path().join("ship.db"));
        Agent::builder(config.system("main", system))
            .role(role::Shipper, ())
            .role(role::Carrier, ())
            .decide_on(Trigger::reached(Violated), claim)
            .start()
    };
    for leg in 0..2 {
        let (ship, due) = (
            start().await?,
            Timestamp::now() + Duration::from_millis(200),
        );
        book(&ship, (1, leg), "ship", due).await?;
        ship.shutdown().await;

        let ship = start().await?;
        ship.idle().await;
        assert_eq!(
            claims(&ship).await?,
            (0..=leg).map(|it| (1, it)).collect::<Vec<_>>()
        );
        let late = ship.commitments::<Carriage>().in_state(Violated).await?;
        assert_eq!(late.last().map(|it| it.leg), Some(leg));
        ship.shutdown().await;
    }
    Ok(())
}
