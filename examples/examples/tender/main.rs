//! Freight tendering: one durable shipper, and carriers that join and leave while it runs. Each
//! load has two rounds of bids and one award, which is paid from a budget in the shipper's own
//! tables. The winner is committed to deliver, and the shipper to pay. `docs/many-agents.md` and
//! `docs/commitments.md` explain the calls.

mod budget;
mod carrier;
#[cfg(test)]
mod kills;
#[cfg(test)]
mod late;
mod outside;
#[cfg(test)]
mod rollout;
#[cfg(test)]
mod second;
mod shipper;
#[cfg(test)]
mod tests;

use std::time::Duration;

use enact::kqml::Facilitator;
use enact::{Agent, Config, Leaving};

use self::carrier::Rates;
use self::shipper::{SYSTEM, offer, system};
use self::tender::{msg, role};

enact::include_protocol!("protocols/tender.bspl", strict = true);

const ROUND: Duration = Duration::from_millis(700);

#[tokio::main(flavor = "current_thread")]
async fn main() -> enact::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if !arguments.is_empty() {
        return outside::offer(&arguments).await;
    }
    let facilitator = Facilitator::bind(&"tcp://127.0.0.1:0".parse()?).await?;
    let (folder, config) = (tempfile::tempdir()?, |name| {
        Config::new(name).facilitator(facilitator.address())
    });
    let start_shipper = || {
        shipper::with_budget(
            config(shipper::NAME).store(folder.path().join("shipper.db")),
            ROUND,
        )
        .accept(async |request| request.system() == SYSTEM)
        .observe(enact_examples::print_sent)
        .start()
    };
    let start_carrier = |name, usual, least| {
        Agent::builder(config(name))
            .role(role::Carrier, Rates { usual, least })
            .advertise(role::Carrier)
            .accept(async |invitation| invitation.inviter() == shipper::NAME)
            .observe(enact_examples::print_sent)
            .start()
    };

    println!("-- The shipper finds two carriers, and invites them.");
    let acme = start_carrier("acme", 200, 150).await?;
    let bolt = start_carrier("bolt", 190, 188).await?;
    let shipper = start_shipper().await?;
    budget::add(&shipper, 1_000).await?;
    for carrier in shipper.discover(role::Carrier).await? {
        shipper.invite(SYSTEM, &system(&[&carrier])).await?;
    }
    let first = offer(&shipper, "timber", &["Oslo", "Bergen"]).await?;
    shipper.wait_until_complete(&first).await?;

    println!("\n-- `cargo` asks to join, `acme` leaves, and `bolt` goes off the air.");
    let cargo = start_carrier("cargo", 210, 170).await?;
    cargo.invite(SYSTEM, &system(&["cargo"])).await?;
    acme.leave(SYSTEM).await?;
    bolt.shutdown().await;
    let second = offer(&shipper, "salmon", &["Bodø", "Narvik", "Kiruna"]).await?;
    shipper.wait_for::<msg::Bid>(&second).await?;

    println!("\n-- The shipper restarts, with its carriers, bids and deadlines as they were.");
    shipper.shutdown().await;
    let shipper = start_shipper().await?;
    let loads = shipper
        .seen::<msg::Open>()
        .with(tender::param::LOAD, "salmon");
    shipper
        .wait_until_complete(loads.one().await?.ticket())
        .await?;

    println!("\n-- It gives up on `bolt`, and drops what it still owed it.");
    (shipper.remove_member(role::Carrier, SYSTEM, "bolt", Leaving::Discard)).await?;
    println!("carriers: {:?}", shipper.members(role::Carrier, SYSTEM)?);
    for award in shipper.seen::<msg::Award>().await? {
        println!(
            "{} went to {} for {}",
            award.load, award.carrier, award.price
        );
    }
    println!("{} of the budget is left", budget::add(&shipper, 0).await?);
    for agent in [shipper, acme, cargo] {
        agent.shutdown().await;
    }
    Ok(())
}
