//! A durable buyer or seller that makes random choices, for tests that kill it.
//!
//! Arguments: `bob` or `sally`, the store, the other's address, and how many purchases Bob makes.
//! With a NATS address it is a replica. A fifth argument makes each RFQ take that many
//! milliseconds, with 16 handlers at once.
//! It prints its address, and then a line for every fifty messages. Bob exits when all are done.
//!
//! With a configuration file and `finishes` or `stalls` instead, it is a traced shipper or carrier.

use enact::{After, Agent, Config, Enactment, Uuid};
use enact_tests::purchase::{self, msg, out, role};
use enact_tests::purchase_system;

struct Fickle {
    wait: Option<u64>,
}

impl purchase::Seller for Fickle {
    async fn on_rfq(
        &self,
        _: &msg::Rfq,
        e: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        // Some handlers outlast the commit of their message, and so are stored as work to do.
        let wait = self
            .wait
            .unwrap_or_else(|| fastrand::u64(..8).saturating_sub(3));
        if wait > 0 {
            tokio::time::sleep(std::time::Duration::from_millis(wait)).await;
        }
        e.send(out::Quote {
            price: fastrand::i64(..),
        })?;
        Ok(())
    }
}

impl purchase::Buyer for Fickle {
    async fn on_quote(
        &self,
        _: &msg::Quote,
        e: Enactment<'_, role::Buyer, After<msg::Quote>>,
    ) -> enact::Result<()> {
        if fastrand::bool() {
            e.send(out::Buy {
                done: fastrand::bool(),
            })?;
        } else {
            e.send(out::Reject {
                done: fastrand::bool(),
            })?;
        }
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> enact::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    if let [_, config, how] = &arguments[..] {
        return enact_tests::haulage::run(config, how == "finishes").await;
    }
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::WARN)
        .with_writer(std::io::stderr)
        .init();
    let [_, name, store, peer, purchases, wait @ ..] = &arguments[..] else {
        return Err(enact::Error::new("expected four arguments"));
    };
    let other = if name == "bob" { "sally" } else { "bob" };
    let wait = wait.first().map(|wait| wait.parse()).transpose()?;
    let mut config = Config::new(name)
        .store(store)
        .agent(other, peer.as_str())
        .system("main", purchase_system("bob", "sally"));
    if peer.starts_with("nats://") {
        config = config.agent(name, peer.as_str());
    }
    let config = config.limits(|limits| {
        if wait.is_some() {
            limits.handlers = 16;
        } else {
            (limits.resident, limits.backlog) = (200, 300);
        }
    });
    let mut observed = 0;
    let builder = Agent::builder(config)
        .role(role::Buyer, Fickle { wait })
        .role(role::Seller, Fickle { wait })
        .observe(move |_| {
            observed += 1;
            if observed % 50 == 0 {
                println!("progress");
            }
        });
    let agent = builder.start().await?;
    println!("{}", agent.address());
    if name == "sally" {
        agent.stopped().await;
    }

    let numbers: Vec<u128> =
        (agent.decision().sent::<msg::Rfq>().await?.len() as u128..purchases.parse()?).collect();
    for batch in numbers.chunks(20) {
        let decision = agent.decision();
        let form = decision.forms::<msg::Rfq>().one().await?;
        for &number in batch {
            decision.send(
                &form,
                out::Rfq {
                    id: Uuid::from_u128(number),
                    item: format!("item {}", fastrand::u32(..)),
                },
            )?;
        }
        decision.commit().await?;
    }
    for rfq in agent.decision().sent::<msg::Rfq>().await?.iter().rev() {
        if agent.counts().open > 0 {
            agent.wait_until_complete(rfq.ticket()).await?;
        }
    }
    agent.idle().await;
    agent.shutdown().await;
    Ok(())
}
