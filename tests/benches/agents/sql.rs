//! What a statement in each handler costs, on SQLite.

use std::time::Instant;

use enact::{After, Agent, Config, Enactment, Group};
use enact_tests::purchase::{self, msg, out, role};
use enact_tests::{Eager, median, purchase_system};

struct Seller {
    has_sql: bool,
}

impl purchase::Seller for Seller {
    async fn on_rfq(
        &self,
        _: &msg::Rfq,
        e: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        if self.has_sql {
            e.sql().execute("UPDATE counter SET n = n + 1", ()).await?;
        }
        e.send(out::Quote { price: 4 })?;
        Ok(())
    }
}

pub(crate) async fn rate() -> enact::Result<()> {
    const ROUND: usize = 2_000;
    let (folder, mut sides) = (tempfile::tempdir()?, Vec::new());
    for has_sql in [false, true] {
        let config = |name| {
            let config = Config::new(name).agent(name, "local://");
            config.system("main", purchase_system("bob", "sally"))
        };
        let sally = Agent::builder(config("sally").store(folder.path().join(has_sql.to_string())))
            .sql_at_start("CREATE TABLE counter AS SELECT 0 AS n")
            .role(role::Seller, Seller { has_sql });
        let bob = Agent::builder(config("bob")).role(role::Buyer, Eager);
        sides.push((Group::start([bob, sally]).await?, Vec::new()));
    }
    for _ in 0..7 {
        for (group, samples) in &mut sides {
            let start = Instant::now();
            super::purchase(group, "fig", ROUND).await?;
            samples.push(ROUND as f64 / start.elapsed().as_secs_f64());
        }
    }
    let [without, with] = [0, 1].map(|side| median(sides[side].1.clone()));
    println!(
        "purchases a second, without SQL and with a statement in each: {without:.0} and {with:.0}; ratio {:.2}",
        with / without
    );
    Ok(())
}
