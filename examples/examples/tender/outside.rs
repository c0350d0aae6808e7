//! The shipper by itself, for carriers in other processes, such as those in `examples/carriers`.

use std::time::Duration;

use enact::Config;

use crate::{budget, shipper};

const ROUND: Duration = Duration::from_secs(5);

/// Takes a configuration, a load and its stops. It runs until it is killed.
pub(crate) async fn offer(arguments: &[String]) -> enact::Result<()> {
    let [config, load, stops @ ..] = arguments else {
        return Err(enact::Error::new(
            "give a configuration, a load and its stops",
        ));
    };
    let builder = shipper::with_budget(Config::load(config)?, ROUND);
    let agent = (builder.observe(|message| println!("{message}")).start()).await?;
    budget::add(&agent, 1_000).await?;
    let stops: Vec<&str> = stops.iter().map(String::as_str).collect();
    shipper::offer(&agent, load, &stops).await?;
    agent.stopped().await;
    Ok(())
}
