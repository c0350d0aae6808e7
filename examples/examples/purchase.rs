//! A buyer and a seller enact Purchase over loopback UDP.

use enact::{After, Agent, Config, Enactment, Group, Ready, System};
use purchase::{form, msg, out, role};

enact::include_protocol!("protocols/purchase.bspl");

struct Bob {
    budget: i64,
}

impl purchase::Buyer for Bob {
    async fn when_rfq(
        &self,
        _: &form::Rfq,
        e: Enactment<'_, role::Buyer, Ready<msg::Rfq>>,
    ) -> enact::Result<()> {
        for item in ["fig", "truffle"] {
            e.open(out::Rfq {
                id: enact::fresh(),
                item: item.into(),
            })?;
        }
        Ok(())
    }

    async fn on_quote(
        &self,
        quote: &msg::Quote,
        e: Enactment<'_, role::Buyer, After<msg::Quote>>,
    ) -> enact::Result<()> {
        if quote.price <= self.budget && e.can_send::<msg::Buy>() {
            e.send(out::Buy { done: true })?;
        } else {
            e.send(out::Reject { done: true })?;
        }
        Ok(())
    }
}

struct Sally;

impl purchase::Seller for Sally {
    async fn on_rfq(
        &self,
        rfq: &msg::Rfq,
        e: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        let price = if rfq.item == "truffle" { 90 } else { 4 };
        e.send(out::Quote { price })?;
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> enact::Result<()> {
    let system = System::new("Purchase", [("Buyer", "bob"), ("Seller", "sally")]);
    let agent = |name| {
        Agent::builder(Config::new(name).system("main", system.clone()))
            .observe(enact_examples::print_sent)
    };

    let group = Group::start([
        agent("bob").role(role::Buyer, Bob { budget: 10 }),
        agent("sally").role(role::Seller, Sally),
    ])
    .await?;
    for agent in group.agents() {
        println!("{} listens on {}", agent.name(), agent.address());
    }
    group.idle().await;
    group.shutdown().await;
    Ok(())
}
