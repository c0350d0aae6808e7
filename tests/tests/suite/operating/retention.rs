//! What retention takes, and what it leaves of that.

use std::time::Duration;

use enact::store::{Search, SqliteStore, Store, Write};
use enact::{Agent, Config, Result};
use enact_tests::FixedPrice;
use enact_tests::peer::{RawPeer, field};
use enact_tests::postgres::Postgres;
use enact_tests::purchase::{self, msg, out, role};
use tempfile::TempDir;

use super::{filter, has_bytes, id, keyed, numbers, reject, rfq, sally};
use crate::members::assert_refused;
use crate::replicas::until;

/// Leaves the first purchase open, abandons the second, parks the third's handler, and completes
/// the others.
async fn trade(bob: &mut RawPeer, config: Config, count: u8) -> Result<()> {
    struct Choosy;
    impl purchase::Seller for Choosy {
        async fn on_rfq(
            &self,
            rfq: &msg::Rfq,
            e: enact::Enactment<'_, role::Seller, enact::After<msg::Rfq>>,
        ) -> Result<()> {
            e.send(out::Quote { price: 4 })?;
            (rfq.id != id(3))
                .then_some(())
                .ok_or_else(|| enact::Error::new("no stock"))
        }
    }
    let config = config.limits(|it| it.attempts = 1);
    let agent = Agent::builder(config)
        .role(role::Seller, Choosy)
        .start()
        .await?;
    for number in (1..=count).filter(|it| *it != 3) {
        bob.send(&agent, rfq(number)).await;
        let label = loop {
            let quote = bob.next(&["tell"]).await;
            if quote.to_string().contains(&id(number).to_string()) {
                break field(&quote, "reply-with");
            }
        };
        bob.send(&agent, format!("(reply :in-reply-to {label})"))
            .await;
    }
    bob.send(&agent, rfq(3)).await;
    for number in 4..=count {
        bob.send(&agent, reject(number)).await;
    }
    until(async || agent.counts().received == u64::from(count) * 2 - 3).await;
    agent.idle().await;
    agent.history().abandon(&keyed(2), "late").await?;
    agent.shutdown().await;
    Ok(())
}

/// Starts an agent, and waits until its sweep has left these.
async fn swept(config: Config, left: &[u8], open: u64) -> Result<Agent> {
    let agent = Agent::builder(config).role(role::Seller, FixedPrice(9));
    let (agent, all) = (agent.start().await?, filter(|_| ()));
    until(async || numbers(&agent.history(), &all).await == left).await;
    until(async || agent.counts().open == open).await;
    Ok(agent)
}

async fn assert_sweeps(store: &str, count: u8) -> Result<Agent> {
    let mut bob = RawPeer::bind().await;
    let config = sally(&bob).store(store);
    trade(&mut bob, config.clone(), count).await?;
    let mut kept: Vec<_> = (4..=count).collect();
    kept.push(3);
    let agent = swept(config.clone().keep_idle(Duration::ZERO), &kept, 1).await?;
    let mut late = RawPeer::bind().await;
    for number in [1, 2] {
        assert_refused(&late.ask(&agent, rfq(number)).await, "erased");
    }
    agent.shutdown().await;
    swept(config.keep(Duration::ZERO), &[3], 1).await
}

#[tokio::test]
async fn idle_and_complete_enactments_go_each_by_its_own_setting_and_so_do_their_bytes()
-> Result<()> {
    let folder = TempDir::new()?;
    let path = folder.path().join("sally.db");
    let agent = assert_sweeps(path.to_str().unwrap(), 120).await?;
    until(async || !has_bytes(folder.path(), 120)).await;
    agent.shutdown().await;
    assert!((1..=120).filter(|it| has_bytes(folder.path(), *it)).eq([3]));
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_replica_takes_idle_enactments_too() -> Result<()> {
    let postgres = Postgres::start().await;
    assert_sweeps(&postgres.url(), 6).await.map(drop)
}

#[tokio::test]
async fn retention_takes_what_is_abandoned_and_no_position_is_used_again() -> Result<()> {
    let (mut bob, folder) = (RawPeer::bind().await, TempDir::new()?);
    let path = folder.path().join("sally.db");
    let config = sally(&bob).store(&path);
    trade(&mut bob, config.clone(), 4).await?;
    swept(config.keep(Duration::ZERO), &[1, 3], 2)
        .await?
        .shutdown()
        .await;

    let store = SqliteStore::open(&path)?;
    let last = async || {
        store
            .search(vec![Search::default()])
            .await
            .unwrap()
            .concat()
            .pop()
            .unwrap()
    };
    let (position, entry) = last().await;
    let forget = Write::Forget(entry.enactment.clone());
    store.commit([forget].into()).await?;
    store.commit([Write::AddMessage(entry)].into()).await?;
    assert_eq!(last().await.0, position + 1);
    Ok(())
}
