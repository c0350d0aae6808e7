//! Agents with stores, on networks and machines that fail.

mod connections;
mod crashes;
mod delivery;
mod evolution;
mod files;
mod formats;
mod http;
mod memory;
mod operation;
mod overload;
mod processes;
mod reading;
pub(crate) mod restart;
pub(crate) mod stores;
mod upgrade;

use enact::{Config, Uuid};
use enact_tests::purchase_system;

fn config(name: &str) -> Config {
    Config::new(name).system("main", purchase_system("bob", "sally"))
}

/// The content of an RFQ for figs.
fn rfq(number: u128) -> String {
    format!(r#"RFQ :ID "{}" :item "fig""#, Uuid::from_u128(number))
}
