//! The shipper: it runs two rounds of bids on each load, each with a deadline, and awards the lowest.
//! It pays for what is delivered, and claims a penalty from a carrier that is late.

use std::time::Duration;

use enact::{
    Agent, Builder, CommitmentState, Config, Decision, Enactment, Owed, Ready, Seen, System,
    Ticket, Trigger,
};

use super::tender::types::Stop;
use super::tender::{self, commitment, form, msg, out, param, role};
use crate::budget;

pub(crate) const NAME: &str = "shipper";
pub(crate) const SYSTEM: &str = "freight";
const ROUNDS: i64 = 2;
/// The most that it pays for a load.
const CEILING: i64 = 1_000;

/// The system, with these carriers. Neither the shipper nor a carrier need list all of them.
pub(crate) fn system(carriers: &[&str]) -> System {
    let carriers = carriers.iter().map(|name| ("Carrier", *name));
    System::new("Tender", carriers.chain([("Shipper", NAME)]))
}

/// A shipper that gives each round this long. With a store, the deadlines outlive a restart.
#[allow(
    dead_code,
    reason = "it is for the simulator, whose stores have no SQL"
)]
pub(crate) fn builder(config: Config, round: Duration) -> Builder {
    with_funds(config, round, Funds::Unlimited)
}

/// The same, but it awards only what its budget covers. Its store must be a database.
#[allow(dead_code, reason = "the second version has no use for it")]
pub(crate) fn with_budget(config: Config, round: Duration) -> Builder {
    budget::with_tables(with_funds(config, round, Funds::Budget))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Funds {
    Unlimited,
    Budget,
}

fn with_funds(config: Config, round: Duration, funds: Funds) -> Builder {
    Agent::builder(config)
        .role(role::Shipper, Shipper)
        .decide_on(Trigger::sent().delayed(round), move |d, round| {
            end_round(d, round, funds)
        })
        .decide_on(Trigger::reached(CommitmentState::Violated), claim)
}

/// Puts a load out to tender. Repeating this for the same load does no harm.
pub(crate) async fn offer(shipper: &Agent, load: &str, places: &[&str]) -> enact::Result<Ticket> {
    let stop = |place: &&str| Stop {
        place: (*place).to_owned(),
        note: None,
    };
    let (load, stops) = (load.to_owned(), places.iter().map(stop).collect());
    let open = out::Open { load, stops };
    let first = shipper.begin_with(role::Shipper, SYSTEM, open, |load| {
        load.open(out::Round {
            round: 1,
            ceiling: CEILING,
        })?;
        Ok(())
    });
    first.await
}

struct Shipper;

impl tender::Shipper for Shipper {
    /// Each round goes to whoever is a carrier when it begins.
    async fn when_invite(
        &self,
        _: &form::Invite,
        e: Enactment<'_, role::Shipper, Ready<msg::Invite>>,
    ) -> enact::Result<()> {
        e.open_to_all(|carrier| out::Invite { carrier })?;
        Ok(())
    }

    async fn when_pay(
        &self,
        _: &form::Pay,
        e: Enactment<'_, role::Shipper, Ready<msg::Pay>>,
    ) -> enact::Result<()> {
        let payment = enact::fresh();
        e.send(out::Pay { payment })?;
        Ok(())
    }
}

/// Runs once for each late delivery, even if its deadline passed while the shipper was down.
async fn claim(d: Decision, late: Owed<commitment::Delivery>) -> enact::Result<()> {
    let load = late.load.as_str();
    let award = d.sent::<msg::Award>().with(param::LOAD, load).one().await?;
    let form = d
        .forms::<msg::Claim>()
        .with(param::LOAD, load)
        .one()
        .await?;
    let penalty = award.price / 10;
    d.send(&form, out::Claim { penalty })?;
    Ok(())
}

/// Goes on with the bids that have come, so a carrier that is silent holds nothing up.
async fn end_round(d: Decision, round: Seen<msg::Round>, funds: Funds) -> enact::Result<()> {
    let load = round.load.as_str();
    // Each bid so far, of either round, has enabled an award.
    let bids = d.forms::<msg::Award>().with(param::LOAD, load).await?;
    let best = (bids.iter().filter(|it| it.price < CEILING)).min_by_key(|it| it.price);
    if round.round < ROUNDS {
        let form = d
            .forms::<msg::Round>()
            .with(param::LOAD, load)
            .one()
            .await?;
        let (round, ceiling) = (round.round + 1, best.map_or(CEILING, |it| it.price));
        d.send(&form, out::Round { round, ceiling })?;
    } else if let Some(best) = best
        && (funds == Funds::Unlimited
            || budget::spend(d.sql(), load, &best.carrier, best.price).await?)
    {
        let (closed, contract) = (true, enact::fresh());
        d.send(best, out::Award { closed, contract })?;
    } else {
        let form = d
            .forms::<msg::Withdraw>()
            .with(param::LOAD, load)
            .one()
            .await?;
        let (closed, outcome) = (
            true,
            best.map_or("nobody bid", |_| "over budget").to_owned(),
        );
        d.send(&form, out::Withdraw { closed, outcome })?;
    }
    Ok(())
}
