//! Agents that speak KQML, and find one another through a facilitator, over real sockets.

mod forming;
mod history;
mod keeping;
mod relaying;
mod router;
mod tree;

use enact::kqml::{Facilitator, Message};
use enact::{Agent, Builder, Config};
use enact_tests::peer::PATIENCE;
use enact_tests::purchase::{msg, role};
use enact_tests::{FixedPrice, ask};

async fn facilitator() -> Facilitator {
    let address = "tcp://127.0.0.1:0".parse().unwrap();
    Facilitator::bind(&address).await.unwrap()
}

fn config(name: &str, facilitator: &Facilitator) -> Config {
    Config::new(name).facilitator(facilitator.address())
}

/// A seller who advertises, and deals with anyone.
fn seller(config: Config, price: i64) -> Builder {
    Agent::builder(config)
        .role(role::Seller, FixedPrice(price))
        .advertise(role::Seller)
        .accept(async |_| true)
}

fn buyer(config: Config) -> Builder {
    Agent::builder(config).role(role::Buyer, ())
}

fn message(text: &str) -> Message {
    text.parse().unwrap()
}

async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap()
}

/// The price of an item in each of the buyer's systems, cheapest first.
async fn prices(buyer: &Agent, item: &str) -> enact::Result<Vec<i64>> {
    let mut prices = Vec::new();
    for ticket in ask(buyer, item).await? {
        prices.push(soon(buyer.wait_for::<msg::Quote>(&ticket)).await?.price);
    }
    prices.sort_unstable();
    Ok(prices)
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(outcome: Result<T, impl std::fmt::Display>, why: &str) {
    let error = outcome.unwrap_err().to_string();
    assert!(error.contains(why), "{error}");
}
