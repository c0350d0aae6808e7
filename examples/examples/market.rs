//! A buyer finds its sellers through a facilitator, and takes the cheapest quote. Nobody is
//! configured with another's name or address.

use enact::kqml::Facilitator;
use enact::{After, Agent, Config, Enactment, System};
use futures_util::future::try_join_all;
use purchase::{msg, out, role};

enact::include_protocol!("protocols/purchase.bspl");

struct Stall {
    price: i64,
}

impl purchase::Seller for Stall {
    async fn on_rfq(
        &self,
        _: &msg::Rfq,
        e: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        e.send(out::Quote { price: self.price })?;
        Ok(())
    }
}

async fn open_stall(
    config: Config,
    price: i64,
    customer: fn(&str) -> bool,
) -> enact::Result<Agent> {
    let seller = Agent::builder(config)
        .role(role::Seller, Stall { price })
        .advertise(role::Seller)
        .accept(move |invitation| async move { customer(invitation.inviter()) })
        .observe(enact_examples::print_sent);
    Ok(seller.start().await?)
}

async fn buy_cheapest(buyer: &Agent, item: &str) -> enact::Result<()> {
    let asking = buyer.decision();
    let mut requests = Vec::new();
    for form in asking.forms::<msg::Rfq>().await? {
        let (id, item) = (enact::fresh(), item.into());
        requests.push(asking.send(&form, out::Rfq { id, item })?);
    }
    asking.commit().await?;
    try_join_all(requests.iter().map(|it| buyer.wait_for::<msg::Quote>(it))).await?;

    // One decision spans the systems, so the purchase and the rejections go out together.
    let choosing = buyer.decision();
    let offers = choosing.forms::<msg::Buy>().await?;
    let best = offers.iter().min_by_key(|offer| offer.price);
    let best = best.ok_or_else(|| enact::Error::new("nobody has made an offer"))?;
    choosing.send(best, out::Buy { done: true })?;
    for other in choosing.forms::<msg::Reject>().await? {
        if other.id != best.id {
            choosing.send(&other, out::Reject { done: true })?;
        }
    }
    choosing.commit().await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> enact::Result<()> {
    let facilitator = Facilitator::bind(&"tcp://127.0.0.1:0".parse()?).await?;
    let config = |name| Config::new(name).facilitator(facilitator.address());

    // Sally has an address, so she is reached directly. The facilitator relays for the rest.
    let with_address = config("sally").agent("sally", "udp://127.0.0.1:0");
    let sellers = [
        open_stall(with_address, 5, |_| true).await?,
        open_stall(config("sam"), 4, |_| true).await?,
        open_stall(config("sid"), 1, |buyer| buyer != "bob").await?,
    ];

    let bob = Agent::builder(config("bob"))
        .role(role::Buyer, ())
        .observe(enact_examples::print_sent)
        .start()
        .await?;
    for seller in bob.discover(role::Seller).await? {
        let system = System::new("Purchase", [("Buyer", "bob"), ("Seller", &seller)]);
        match bob.invite(&format!("bob+{seller}"), &system).await {
            Ok(()) => println!("{seller} will deal with bob"),
            Err(error) => println!("{error}"),
        }
    }
    buy_cheapest(&bob, "fig").await?;

    bob.shutdown().await;
    for seller in sellers {
        seller.shutdown().await;
    }
    Ok(())
}
