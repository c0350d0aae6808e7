//! What open commitments cost a message. The buyer has a trigger on their violation, so each has a
//! timer. The seller ships all but what is held.

use std::path::Path;
use std::time::Instant;

use enact::{
    After, Agent, Builder, CommitmentState, Config, Enactment, Group, Owed, Result, System, Trigger,
};
use enact_tests::median;

use super::report;

const IN_FLIGHT: usize = 250;

enact::protocol! {
    Deal {
        roles Buyer, Seller
        parameters out id: key uuid, out held: bool, out shipped: bool

        Buyer -> Seller: Order[out id, out held]
        Seller -> Buyer: Ship[in id, in held, out shipped]

        commitment Delivery Seller to Buyer
            create Order
            discharge Ship[, Order + 5 days]
    }

    Lines {
        roles Buyer, Seller
        parameters out id: key uuid, out note: string
        private line: uuid, held: bool, shipped: bool

        Buyer -> Seller: Order[out id, out note]
        Buyer -> Seller: Line[in id, out line key, out held]
        Seller -> Buyer: Ship[in id, in line key, in held, out shipped]

        commitment Delivery Seller to Buyer
            create Line
            discharge Ship[, Order + 5 days]

        commitment Whole Seller to Buyer
            create Order
            detach Line
            discharge Ship[, Line + 5 days]
    }
}

struct Shipping;

impl deal::Seller for Shipping {
    async fn on_order(
        &self,
        order: &deal::msg::Order,
        e: Enactment<'_, deal::role::Seller, After<deal::msg::Order>>,
    ) -> Result<()> {
        if !order.held {
            e.send(deal::out::Ship { shipped: true })?;
        }
        Ok(())
    }
}

impl lines::Seller for Shipping {
    async fn on_line(
        &self,
        line: &lines::msg::Line,
        e: Enactment<'_, lines::role::Seller, After<lines::msg::Line>>,
    ) -> Result<()> {
        if !line.held {
            e.send(lines::out::Ship { shipped: true })?;
        }
        Ok(())
    }
}

fn agent(name: &str, protocol: &str, folder: Option<&Path>) -> Builder {
    let system = System::new(protocol, [("Buyer", "bob"), ("Seller", "sally")]);
    let config = Config::new(name)
        .agent(name, "local://")
        .system("main", system);
    let stores = folder.map(|it| it.join(name)).into_iter();
    Agent::builder(stores.fold(config, Config::store))
}

fn watching<C: enact::Commitment>(agent: Builder) -> Builder {
    let trigger = Trigger::<Owed<C>>::reached(CommitmentState::Violated);
    agent.decide_on(trigger, async |_, _| {
        Err(enact::Error::new("nothing is overdue yet"))
    })
}

/// The last of each set is never held, so its shipment says that the seller has kept up.
async fn order(bob: &Agent, held: bool, count: usize) -> Result<()> {
    use deal::{msg, out};
    for _ in 0..count / IN_FLIGHT {
        let d = bob.decision();
        let form = d.forms::<msg::Order>().one().await?;
        let send = |held| {
            d.send(
                &form,
                out::Order {
                    id: enact::fresh(),
                    held,
                },
            )
        };
        (0..IN_FLIGHT).try_for_each(|_| send(held).map(drop))?;
        let last = send(false)?;
        d.commit().await?;
        bob.wait_for::<msg::Ship>(&last).await?;
    }
    Ok(())
}

async fn add_lines(bob: &Agent, held: bool, count: usize) -> Result<()> {
    use lines::{msg, out};
    let d = bob.decision();
    let form = d.forms::<msg::Line>().one().await?;
    let send = |held| {
        d.send(
            &form,
            out::Line {
                line: enact::fresh(),
                held,
            },
        )
    };
    (0..count).try_for_each(|_| send(held).map(drop))?;
    let last = send(false)?;
    d.commit().await?;
    bob.wait_for::<msg::Ship>(&last).await.map(drop)
}

/// The microseconds for each message, in rounds that take turns between the groups.
async fn time(groups: &[Group], round: impl AsyncFn(&Agent) -> Result<()>) -> Result<[f64; 2]> {
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..21 {
        for (group, samples) in groups.iter().zip(&mut samples) {
            let messages = || group["bob"].counts().sent + group["bob"].counts().received;
            let (before, start) = (messages(), Instant::now());
            round(&group["bob"]).await?;
            samples.push(start.elapsed().as_secs_f64() * 1e6 / (messages() - before) as f64);
        }
    }
    Ok(samples.map(median))
}

pub(super) async fn many_open(has_store: bool) -> Result<()> {
    let (folders, mut groups) = ([tempfile::tempdir()?, tempfile::tempdir()?], Vec::new());
    for (open, folder) in [10_000, 1_000_000].into_iter().zip(&folders) {
        let agent = |name| agent(name, "Deal", has_store.then(|| folder.path()));
        let bob = watching::<deal::commitment::Delivery>(agent("bob").role(deal::role::Buyer, ()));
        let group = Group::start([bob, agent("sally").role(deal::role::Seller, Shipping)]).await?;
        order(&group["bob"], true, open).await?;
        assert_eq!(group["bob"].counts().open, open as u64);
        groups.push(group);
    }
    // So that the small store's cache is as full as the large one's.
    for group in &groups {
        order(&group["bob"], false, 20_000).await?;
    }
    let times = time(&groups, async |bob| order(bob, false, 2000).await).await?;
    let store = if has_store { "SQLite" } else { "no store" };
    let measure = format!("a message, with {store} and 10,000 and 1,000,000 open commitments");
    report(&measure, times, "µs", 1.5);
    for group in groups {
        let counts = group["bob"].counts();
        assert_eq!(
            counts.rejected + group["sally"].counts().rejected,
            0,
            "no peer has been told `busy`"
        );
        println!(
            "  {} enactments are in memory, and {} are open",
            counts.resident, counts.open
        );
        group.shutdown().await;
    }
    Ok(())
}

pub(super) async fn many_lines() -> Result<()> {
    use lines::{commitment, out, role};
    let mut groups = Vec::new();
    for open in [100, 10_000] {
        let bob = agent("bob", "Lines", None).role(role::Buyer, ());
        let bob = watching::<commitment::Whole>(watching::<commitment::Delivery>(bob));
        let group = Group::start([
            bob,
            agent("sally", "Lines", None).role(role::Seller, Shipping),
        ])
        .await?;
        let (id, note) = (enact::fresh(), String::new());
        group["bob"]
            .begin(role::Buyer, "main", out::Order { id, note })
            .await?;
        add_lines(&group["bob"], true, open).await?;
        groups.push(group);
    }
    let times = time(&groups, async |bob| add_lines(bob, false, 20).await).await?;
    report(
        "a message, in an order with 100 and with 10,000 open lines",
        times,
        "µs",
        1.5,
    );
    Ok(())
}
