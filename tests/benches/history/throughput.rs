//! What keeping the index costs an agent that is as busy as it can be.

use std::sync::Arc;
use std::time::Instant;

use enact::store::{Row, Search, SqliteStore, Store, Write};
use enact::{Builder, Group, Result};
use enact_tests::purchase::{msg, role};
use enact_tests::sellers::ask_many;
use enact_tests::{Eager, FixedPrice, median, shopper};
use futures_util::future::{BoxFuture, try_join_all};

const ROUNDS: usize = 5;
/// So many callers each begin a batch of purchases, so many times.
const CALLERS: usize = 4;
const BATCH: usize = 64;
const BATCHES: usize = 150;

/// To an agent it is a user's own store, for which it keeps no index.
struct Unindexed(SqliteStore);

impl Store for Unindexed {
    fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
        self.0.commit(writes)
    }

    fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
        self.0.search(searches)
    }

    fn notes(&self, prefix: String) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        self.0.notes(prefix)
    }
}

/// How many seconds the purchases take, until both agents have stopped and their indexes are whole.
async fn run(is_indexed: bool, are_completed: bool) -> Result<f64> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let agent = |name: &str| -> Result<Builder> {
        let store = SqliteStore::open(folder.path().join(name))?;
        Ok(if is_indexed {
            shopper(name).store(store)
        } else {
            shopper(name).store(Unindexed(store))
        })
    };
    let bob = if are_completed {
        agent("bob")?.role(role::Buyer, Eager)
    } else {
        agent("bob")?.role(role::Buyer, ())
    };
    let group = Group::start([bob, agent("sally")?.role(role::Seller, FixedPrice(4))]).await?;
    let start = Instant::now();
    let caller = async |_| {
        for _ in 0..BATCHES {
            let last = ask_many(&group["bob"], BATCH).await?.pop().unwrap();
            group["bob"].wait_for::<msg::Quote>(&last).await?;
        }
        Result::<()>::Ok(())
    };
    try_join_all((0..CALLERS).map(caller)).await?;
    group.idle().await;
    group.shutdown().await;
    Ok(start.elapsed().as_secs_f64())
}

pub(crate) async fn measure() -> Result<()> {
    println!("| Purchases that | Without the index | With it | Ratio |\n|---|--:|--:|--:|");
    for (name, are_completed) in [("are completed at once", true), ("all stay open", false)] {
        let (mut without, mut with) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            without.push(run(false, are_completed).await?);
            with.push(run(true, are_completed).await?);
        }
        let ratio = median(with.iter().zip(&without).map(|it| it.0 / it.1).collect());
        let (without, with) = (median(without), median(with));
        println!("| {name} | {without:.2} s | {with:.2} s | {ratio:.2} |");
    }
    Ok(())
}
