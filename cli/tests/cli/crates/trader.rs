//! A buyer or a seller that is built against both the release and today's runtime.
//!
//! Arguments: `bob` or `sally`, its address, and perhaps a store. It prints its address, and answers
//! each line of its input with a line.

use enact::{After, Agent, Config, Enactment, System};
use purchase::{msg, out, role};

enact::include_protocol!("protocols/purchase.bspl");

struct Trader;

impl purchase::Seller for Trader {
    async fn on_rfq(
        &self,
        _: &msg::Rfq,
        e: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        e.send(out::Quote { price: 4 })?;
        Ok(())
    }
}

impl purchase::Buyer for Trader {
    async fn on_quote(
        &self,
        _: &msg::Quote,
        e: Enactment<'_, role::Buyer, After<msg::Quote>>,
    ) -> enact::Result<()> {
        e.send(out::Buy { done: true })?;
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> enact::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let (name, other) = match arguments[1].as_str() {
        "bob" => ("bob", "sally"),
        _ => ("sally", "bob"),
    };
    let config = Config::new(name).agent(name, arguments[2].as_str());
    let builder = Agent::builder(arguments[3..].iter().fold(config, Config::store));
    let builder = builder.role(role::Buyer, Trader).role(role::Seller, Trader);
    let agent = builder.start().await?;
    println!("{}", agent.address());

    let read = || std::io::stdin().lines().next();
    while let Some(line) = tokio::task::spawn_blocking(read).await? {
        let work = async {
            match line?.split_once(' ') {
                Some(("meet", address)) => {
                    agent.add_peer(other, address)?;
                    let roles = [("Buyer", "bob"), ("Seller", "sally")];
                    agent.add_system("main", &System::new("Purchase", roles))?;
                }
                Some(("ask", count)) => ask(&agent, count.parse()?).await?,
                _ => {
                    for rfq in agent.decision().sent::<msg::Rfq>().await? {
                        agent.wait_until_complete(rfq.ticket()).await?;
                    }
                    agent.idle().await;
                }
            }
            enact::Result::<()>::Ok(())
        };
        tokio::time::timeout(std::time::Duration::from_mins(1), work).await??;
        let it = agent.counts();
        let faults = it.rejected + it.refused + it.parked + it.failed;
        println!("{} {} {faults} {}", it.received, it.open, it.resent);
    }
    Ok(())
}

async fn ask(agent: &Agent, count: usize) -> enact::Result<()> {
    let decision = agent.decision();
    let form = decision.forms::<msg::Rfq>().one().await?;
    for _ in 0..count {
        let (id, item) = (enact::fresh(), "fig".into());
        decision.send(&form, out::Rfq { id, item })?;
    }
    decision.commit().await
}
