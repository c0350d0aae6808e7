//! Commitments: their rules, and the agents that query them and act on them.

mod agents;
mod names;
mod replicas;
mod rules;
mod stores;

use std::time::Duration;

use enact::{Agent, Builder, Config, Decision, Owed, Result, System};

use self::supply::{commitment, msg, out, param, role};

/// One protocol, but for its commitments.
macro_rules! declare {
    ($($commitments:tt)*) => {
        enact::protocol! {
            Supply {
                roles Buyer, Seller
                parameters out id: key int, out price: int, out shipped: bool
                private bought: bool, complaint: uuid, refunded: bool

                Seller -> Buyer: Quote[out id, out price]
                Buyer -> Seller: Buy[in id, in price, out bought]
                Seller -> Buyer: Ship[in id, in bought, out shipped]
                Buyer -> Seller: Complain[in id, in bought, out complaint key]
                Seller -> Buyer: Refund[in id, in bought, out refunded]

                $($commitments)*
            }
        }
    };
}
use declare;

declare! {
    commitment Delivery Seller to Buyer
        create Quote
        detach Buy[, Quote + 20 seconds]
        discharge Ship[, Buy + 50 seconds]

    commitment Refund Seller to Buyer
        create violated Delivery
        discharge Refund[, violated Delivery + 10 seconds]
}

enact::protocol! {
    Haul {
        roles Shipper, many Carrier
        parameters out load: key int, out cargo: string
        private leg: int, carrier: Carrier, due: timestamp, moved: bool, claim: uuid

        Shipper -> Shipper: Open[out load, out cargo]
        Shipper -> carrier: Book[in load, in cargo, out leg key, out carrier, out due]
        carrier -> Shipper: Move[in load, in leg key, in carrier, out moved]
        Shipper -> Shipper: Claim[in load, in leg key, in due, out claim key]

        /// A carrier moves each leg in time.
        commitment Carriage Carrier to Shipper
            create Book
            discharge Move[, due]
    }
}

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn config(name: &str) -> Config {
    let system = System::new("Supply", [("Buyer", "bob"), ("Seller", "sally")]);
    Config::new(name).system("main", system)
}

fn sally() -> Builder {
    Agent::builder(config("sally")).role(role::Seller, ())
}

/// He buys whatever has a price below 10.
fn bob(config: Config) -> Builder {
    struct Thrifty;

    impl supply::Buyer for Thrifty {
        async fn on_quote(
            &self,
            quote: &msg::Quote,
            e: enact::Enactment<'_, role::Buyer, enact::After<msg::Quote>>,
        ) -> Result<()> {
            if quote.price < 10 {
                e.send(out::Buy { bought: true })?;
            }
            Ok(())
        }
    }

    Agent::builder(config).role(role::Buyer, Thrifty)
}

/// Each run sends another message, so a second run for one instance would show.
async fn complain(d: Decision, late: Owed<commitment::Delivery>) -> Result<()> {
    let form = d
        .forms::<msg::Complain>()
        .with(param::ID, late.id)
        .one()
        .await?;
    let complaint = enact::fresh();
    d.send(&form, out::Complain { complaint }).map(drop)
}

async fn quote(sally: &Agent, id: i64, price: i64) -> Result<enact::Ticket> {
    sally
        .begin(role::Seller, "main", out::Quote { id, price })
        .await
}

async fn ship(sally: &Agent, id: i64) -> Result<()> {
    let d = sally.decision();
    let form = d.forms::<msg::Ship>().with(param::ID, id).one().await?;
    d.send(&form, out::Ship { shipped: true })?;
    d.commit().await
}

/// The purchases that have been complained of, once for each complaint.
async fn complaints(agent: &Agent) -> Result<Vec<i64>> {
    let mut ids: Vec<_> = agent
        .seen::<msg::Complain>()
        .await?
        .iter()
        .map(|it| it.id)
        .collect();
    ids.sort_unstable();
    Ok(ids)
}

/// Books a leg, and opens its load if it is the first.
async fn book(
    shipper: &Agent,
    (load, leg): (i64, i64),
    carrier: &str,
    due: enact::Timestamp,
) -> Result<()> {
    use haul::{msg, out, param, role};
    let cargo = "figs".to_owned();
    shipper
        .begin(role::Shipper, "main", out::Open { load, cargo })
        .await?;
    let (d, carrier) = (shipper.decision(), carrier.to_owned());
    let form = d.forms::<msg::Book>().with(param::LOAD, load).one().await?;
    d.send(&form, out::Book { leg, carrier, due })?;
    d.commit().await
}

async fn claim(d: Decision, late: Owed<haul::commitment::Carriage>) -> Result<()> {
    use haul::{msg, out, param};
    let forms = d.forms::<msg::Claim>().with(param::LOAD, late.load);
    let (form, claim) = (
        forms.with(param::LEG, late.leg).one().await?,
        enact::fresh(),
    );
    d.send(&form, out::Claim { claim }).map(drop)
}

async fn claims(shipper: &Agent) -> Result<Vec<(i64, i64)>> {
    let all = shipper.seen::<haul::msg::Claim>().await?;
    let mut legs: Vec<_> = all.iter().map(|it| (it.load, it.leg)).collect();
    legs.sort_unstable();
    Ok(legs)
}
