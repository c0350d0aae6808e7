//! An agent beside its user's own data: SQL in its transaction, consumers, and triggers that wait.

mod consumers;
mod failed_commits;
mod simulated;
mod sql;

use std::ffi::OsStr;

use enact::{Agent, Config, Decision, Uuid};
use enact_tests::peer::PATIENCE;
use enact_tests::purchase::{msg, out, role};
use enact_tests::purchase_system;

fn config(name: &str) -> Config {
    Config::new(name).system("main", purchase_system("bob", "sally"))
}

fn stored(name: &str, store: impl AsRef<OsStr>) -> Config {
    config(name).store(store.as_ref())
}

async fn ask(bob: &Agent, number: u128, item: &str) -> enact::Result<enact::Ticket> {
    let (id, item) = (Uuid::from_u128(number), item.into());
    bob.begin(role::Buyer, "main", out::Rfq { id, item }).await
}

async fn number(agent: &Agent, query: &'static str) -> enact::Result<i64> {
    let read = async |d: Decision| d.sql().query::<(i64,)>(query, ()).await;
    Ok(agent.decide(read).await?[0].0)
}

async fn quotes(agent: &Agent) -> enact::Result<usize> {
    Ok(agent.seen::<msg::Quote>().await?.len())
}

async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap()
}

/// Runs each of these tests, which take a store's path or URL, on both kinds of store.
macro_rules! on_each_store {
    ($($test:ident,)*) => {
        mod sqlite {
            $(#[tokio::test(flavor = "multi_thread")]
            async fn $test() -> enact::Result<()> {
                let folder = tempfile::tempdir()?;
                super::soon(super::$test(folder.path().join("store").to_str().unwrap())).await
            })*
        }

        #[tokio::test(flavor = "multi_thread")]
        #[ignore = "needs PostgreSQL"]
        async fn the_same_holds_on_postgres() -> enact::Result<()> {
            let postgres = enact_tests::postgres::Postgres::start().await;
            let mut schemas = (0..).map(|it| format!("s{it}"));
            $(println!(stringify!($test));
            let url = postgres.new_schema(&schemas.next().unwrap()).await;
            soon(Box::pin($test(&url))).await?;)*
            Ok(())
        }
    };
}
use on_each_store;
