//! A SQLite commit that fails after the agent has acted on its user's SQL.

use std::path::Path;

use enact::{After, Agent, Enactment, Group};
use enact_tests::purchase::{self, msg, out, role};
use rusqlite::Connection;

use super::{ask, config, number, soon, stored};
use crate::replicas::until;

const JAM: &str = "CREATE TRIGGER jam BEFORE INSERT ON messages WHEN NEW.message = 'Quote'
    BEGIN SELECT RAISE(FAIL, 'jammed'); END";

/// Its price is the number of the quote.
struct Counter;

impl purchase::Seller for Counter {
    async fn on_rfq(
        &self,
        _: &msg::Rfq,
        e: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        let next = "UPDATE counter SET n = n + 1 RETURNING n";
        let [(price,)] = e.sql().query(next, ()).await?[..] else {
            return Err("there is no counter".into());
        };
        e.send(out::Quote { price })?;
        Ok(())
    }
}

fn sally(store: &Path) -> enact::Builder {
    Agent::builder(stored("sally", store))
        .role(role::Seller, Counter)
        .sql_at_start("CREATE TABLE IF NOT EXISTS counter AS SELECT 0 AS n")
}

/// Has the commit of a quote fail, and then runs `meanwhile` and lets commits succeed.
async fn jammed(store: &Path, meanwhile: &str) -> enact::Result<(Group, enact::Ticket)> {
    let bob = Agent::builder(config("bob")).role(role::Buyer, ());
    let group = Group::start([bob, sally(store)]).await?;
    let outsider = Connection::open(store)?;
    outsider.execute_batch(JAM)?;
    let ticket = ask(&group["bob"], 1, "fig").await?;
    until(async || group["sally"].counts().store_failures > 0).await;
    outsider.execute_batch(&format!("{meanwhile}; DROP TRIGGER jam"))?;
    Ok((group, ticket))
}

#[tokio::test]
async fn the_statements_are_made_again_with_the_commit() -> enact::Result<()> {
    let folder = tempfile::tempdir()?;
    let (group, ticket) = jammed(&folder.path().join("store"), "").await?;
    let quote = soon(group["bob"].wait_for::<msg::Quote>(&ticket)).await?;
    assert_eq!(quote.price, 1);
    assert_eq!(number(&group["sally"], "SELECT n FROM counter").await?, 1);
    Ok(())
}

#[tokio::test]
async fn if_they_answer_otherwise_the_agent_stops_and_a_restart_runs_the_handler_again()
-> enact::Result<()> {
    let folder = tempfile::tempdir()?;
    let store = folder.path().join("store");
    let (group, ticket) = jammed(&store, "UPDATE counter SET n = 40").await?;
    soon(group["sally"].stopped()).await;
    let failure = group["sally"].counts().last_failure.unwrap();
    assert!(failure.contains("no longer gives the answer"), "{failure}");

    let bob = &group["bob"];
    let sally = sally(&store).start().await?;
    bob.add_peer("sally", sally.address())?;
    assert_eq!(soon(bob.wait_for::<msg::Quote>(&ticket)).await?.price, 41);
    Ok(())
}
