//! Agents with no store, on virtual time.

use enact::CommitmentState::{Created, Detached, Discharged, Expired, Violated};
use enact::sim::Simulation;
use enact::{Agent, Config, Decision, Owed, Result, System, Timestamp, Trigger};
use tokio::time::{Instant, sleep};

use super::supply::commitment::{Delivery, Refund};
use super::supply::{msg, param, role};
use super::{
    bob, book, claim, claims, complain, complaints, config, haul, quote, sally, seconds, ship,
};

fn ids(found: &[Owed<Delivery>]) -> Vec<i64> {
    found.iter().map(|it| it.id).collect()
}

#[test]
fn each_state_is_reached_at_its_time_and_a_query_finds_it() {
    Simulation::new().seeds(0..2).run(async |network| {
        let group = network.start([bob(config("bob")), sally()]).await?;
        let (bob, sally) = (&group["bob"], &group["sally"]);
        for (id, price) in [(1, 4), (2, 4), (3, 99)] {
            quote(sally, id, price).await?;
        }
        sleep(seconds(5)).await;
        ship(sally, 1).await?;
        let all = || sally.commitments::<Delivery>();
        let states: Vec<_> = all().await?.iter().map(Owed::state).collect();
        assert_eq!(states, [Discharged, Detached, Created]);
        let owed = all().with(param::ID, 2).one().await?;
        let deadline = owed.reached(Detached).unwrap() + seconds(50);
        assert_eq!(owed.due(), Some(deadline));
        assert_eq!(
            [owed.system(), owed.debtor(), owed.creditor()],
            ["main", "sally", "bob"]
        );
        assert!(bob.commitments::<Refund>().await?.is_empty());

        sleep(seconds(50)).await;
        ship(sally, 2).await?;
        let owed = all().in_state(Violated).one().await?;
        assert_eq!(
            (owed.id, owed.reached(Violated), owed.due()),
            (2, Some(deadline), None)
        );
        assert_eq!(ids(&all().in_state(Expired).await?), [3]);
        assert_eq!(
            ids(&all().having_reached(Detached).debtor("sally").await?),
            [1, 2]
        );
        assert!(all().creditor("sally").await?.is_empty());
        let refund = sally.decision().commitments::<Refund>().one().await?;
        assert_eq!((refund.id, refund.due()), (2, Some(deadline + seconds(10))));

        let error = all().with(param::PRICE, 4).await.unwrap_err().to_string();
        assert_eq!(error, "`Delivery` has no key `price` to select by");
        assert!(all().in_system("other").await.is_err());
        Ok(())
    });
}

#[test]
fn a_trigger_runs_at_the_deadline_and_not_for_what_is_discharged() {
    Simulation::new()
        .seeds(0..3)
        .repeats(0.3)
        .run(async |network| {
            let bob = bob(config("bob")).decide_on(Trigger::reached(Violated), complain);
            let group = network.start([bob, sally()]).await?;
            let (sally, start) = (&group["sally"], Instant::now());
            sally
                .wait_for::<msg::Buy>(&quote(sally, 1, 4).await?)
                .await?;
            ship(sally, 1).await?;
            group.idle().await;
            assert!(start.elapsed() < seconds(10), "no timer is left");

            let start = Instant::now();
            sally
                .wait_for::<msg::Complain>(&quote(sally, 2, 4).await?)
                .await?;
            assert_eq!(start.elapsed().as_secs(), 50);
            ship(sally, 2).await?;
            group.idle().await;
            assert_eq!(complaints(sally).await?, [2]);
            Ok(())
        });
}

#[test]
fn a_delayed_run_sees_what_has_happened_since_and_two_roles_of_one_agent_share_it() {
    Simulation::new().seeds(0..1).run(async |network| {
        let (runs, mut seen) = tokio::sync::mpsc::unbounded_channel();
        let (start, trigger) = (
            Instant::now(),
            Trigger::reached(Created).delayed(seconds(30)),
        );
        let system = System::new("Supply", [("Buyer", "solo"), ("Seller", "solo")]);
        let solo = Agent::builder(Config::new("solo").system("main", system))
            .role(role::Buyer, ())
            .role(role::Seller, ())
            .decide_on(trigger, move |_: Decision, it: Owed<Delivery>| {
                let run = (it.id, it.state(), start.elapsed().as_secs());
                std::future::ready(runs.send(run).map_err(enact::Error::from))
            });
        let group = network.start([solo]).await?;
        quote(&group["solo"], 7, 4).await?;
        group.idle().await;
        assert_eq!(seen.try_recv()?, (7, Expired, 30));
        assert!(seen.is_empty());
        assert_eq!(ids(&group["solo"].commitments().await?), [7]);
        Ok(())
    });
}

#[test]
fn each_leg_has_its_own_member_and_deadline() {
    use haul::commitment::Carriage;
    use haul::{msg, out, param, role};

    Simulation::new().seeds(0..1).run(async |network| {
        let cast = [
            ("Shipper", "ship"),
            ("Carrier", "acme"),
            ("Carrier", "bolt"),
        ];
        let agent =
            |name| Agent::builder(Config::new(name).system("main", System::new("Haul", cast)));
        let group = network
            .start([
                (agent("ship").role(role::Shipper, ()))
                    .decide_on(Trigger::reached(Violated), claim),
                agent("acme").role(role::Carrier, ()),
                agent("bolt").role(role::Carrier, ()),
            ])
            .await?;
        let ship = &group["ship"];
        for (leg, carrier) in (0..20).zip(["acme", "bolt"].into_iter().cycle()) {
            book(
                ship,
                (1, leg),
                carrier,
                Timestamp::from_second(200 - 10 * leg)?,
            )
            .await?;
        }
        // Bolt moves all its legs, but for those from 16 on that is too late.
        sleep(seconds(45)).await;
        let d = group["bolt"].decision();
        for form in d.forms::<msg::Move>().await? {
            d.send(&form, out::Move { moved: true })?;
        }
        d.commit().await?;
        sleep(seconds(1)).await;
        assert_eq!(claims(ship).await?, [(1, 16), (1, 17), (1, 18), (1, 19)]);
        group.idle().await;
        assert_eq!(claims(ship).await?.len(), 12);

        let late = ship
            .commitments::<Carriage>()
            .with(param::LOAD, 1)
            .in_state(Violated);
        let legs: Vec<_> = late.debtor("bolt").await?.iter().map(|it| it.leg).collect();
        assert_eq!(legs, [17, 19]);
        assert_eq!(
            group["acme"]
                .commitments::<Carriage>()
                .debtor("acme")
                .await?
                .len(),
            10
        );
        Ok(())
    });
}

#[tokio::test]
async fn a_trigger_that_no_role_could_fire_is_a_mistake() -> Result<()> {
    let started = sally().decide_on(Trigger::reached(Violated), claim).start();
    let error = started.await.unwrap_err().to_string();
    assert!(
        error.starts_with("the trigger on `Carriage` would never run"),
        "{error}"
    );
    Ok(())
}
