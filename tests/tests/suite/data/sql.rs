//! A user's SQL in the store's transaction.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use enact::store::MemoryStore;
use enact::{
    After, Agent, Builder, Bytes, Config, Decimal, Decision, Enactment, Error, Group, Json, Reason,
    Timestamp, Uuid, json,
};
use enact_tests::peer::{RawPeer, field, tell};
use enact_tests::postgres::Postgres;
use enact_tests::purchase::{self, msg, out, role};
use futures_util::future::try_join_all;
use serde::Deserialize;

use super::{ask, config, number, on_each_store, quotes, soon, stored};
use crate::replicas::until;

const TAKE: &str = "UPDATE stock SET units = units - 1 WHERE units > 0";
pub(super) const UNITS: &str = "SELECT units FROM stock";
const ENDLESS: &str =
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n";

/// Quotes only what it can take from its stock of 10, and then does what the item says.
#[derive(Default)]
pub(super) struct Stockist(Arc<AtomicUsize>);

impl purchase::Seller for Stockist {
    async fn on_rfq(
        &self,
        rfq: &msg::Rfq,
        e: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        let (sql, runs) = (e.sql(), self.0.fetch_add(1, Ordering::Relaxed));
        if sql.execute(TAKE, ()).await? == 0 {
            return Ok(());
        }
        e.send(out::Quote { price: 4 })?;
        match &*rfq.item {
            "fail at first" if runs < 2 => return Err("not yet".into()),
            "give up" => return Err(Error::permanent("never")),
            "panic" => panic!("at the till"),
            "ignore an error" => drop(sql.execute("INSERT INTO nowhere VALUES (1)", ()).await),
            "break a key" => drop(sql.execute("INSERT INTO child VALUES (7)", ()).await?),
            "compute" => drop(sql.execute(ENDLESS, ()).await?),
            "dawdle" => {
                tokio::time::sleep(Duration::from_millis(1100)).await;
            }
            _ => {}
        }
        Ok(())
    }
}

pub(super) fn with_stock(config: Config) -> Builder {
    Agent::builder(config)
        .sql_at_start("CREATE TABLE IF NOT EXISTS stock (id bigint PRIMARY KEY, units bigint)")
        .sql_at_start("INSERT INTO stock VALUES (1, 10) ON CONFLICT DO NOTHING")
        .sql_at_start("CREATE TABLE IF NOT EXISTS child (id bigint REFERENCES stock DEFERRABLE INITIALLY DEFERRED)")
}

async fn pair(sally: Builder) -> enact::Result<Group> {
    let bob = Agent::builder(config("bob")).role(role::Buyer, ());
    Ok(Group::start([bob, sally]).await?)
}

/// Takes one unit, and then quotes for the oldest RFQ that has no quote.
async fn quote_one(d: Decision) -> enact::Result<bool> {
    let is_taken = d.sql().execute(TAKE, ()).await? == 1;
    if is_taken {
        let form = d.forms::<msg::Quote>().first().await?.ok_or("no RFQ")?;
        d.send(&form, out::Quote { price: 4 })?;
    }
    Ok(is_taken)
}

on_each_store! {
    a_handler_takes_what_there_is_and_no_more,
    the_sql_of_a_handler_that_runs_three_times_counts_once,
    a_run_that_fails_in_any_way_leaves_nothing_and_undoes_no_other,
    a_decision_sees_forms_that_have_left_memory_after_its_first_statement,
    two_runs_that_choose_the_same_message_pay_once,
    a_stale_set_undoes_its_sql,
    a_full_backlog_is_waited_for_without_the_transaction,
    values_come_back_as_they_went_in,
}

async fn a_handler_takes_what_there_is_and_no_more(store: &str) -> enact::Result<()> {
    let seller = || with_stock(stored("sally", store)).role(role::Seller, Stockist::default());
    let group = pair(seller()).await?;
    try_join_all((0..30).map(|it| ask(&group["bob"], it, "fig"))).await?;
    group.idle().await;
    assert_eq!(quotes(&group["bob"]).await?, 10);
    group.shutdown().await;

    let group = pair(seller()).await?;
    assert_eq!(number(&group["sally"], UNITS).await?, 0);
    group.shutdown().await;
    Ok(())
}

async fn the_sql_of_a_handler_that_runs_three_times_counts_once(store: &str) -> enact::Result<()> {
    let runs = Arc::new(AtomicUsize::new(0));
    let group = pair(with_stock(stored("sally", store)).role(role::Seller, Stockist(runs.clone())));
    let group = group.await?;
    let ticket = ask(&group["bob"], 1, "fail at first").await?;
    group["bob"].wait_for::<msg::Quote>(&ticket).await?;
    assert_eq!(runs.load(Ordering::Relaxed), 3);
    assert_eq!(number(&group["sally"], UNITS).await?, 9);
    group.shutdown().await;
    Ok(())
}

async fn a_run_that_fails_in_any_way_leaves_nothing_and_undoes_no_other(
    store: &str,
) -> enact::Result<()> {
    let faults = [
        ("give up", "never"),
        ("panic", "at the till"),
        ("ignore an error", "`INSERT INTO nowhere VALUES (1)` failed"),
        ("break a key", "foreign key"),
        ("compute", "`transaction_seconds`"),
        ("dawdle", "`transaction_seconds`"),
    ];
    let config = stored("sally", store).limits(|it| {
        (it.attempts, it.transaction) = (1, Duration::from_secs(1));
    });
    let group = pair(with_stock(config).role(role::Seller, Stockist::default())).await?;
    let items = faults.iter().flat_map(|(fault, _)| ["fig", fault]);
    try_join_all((0..).zip(items).map(|(id, it)| ask(&group["bob"], id, it))).await?;
    group.idle().await;

    let (sally, parked) = (&group["sally"], group["sally"].parked());
    for (fault, error) in faults {
        let it = parked.iter().find(|it| it.what.contains(fault));
        assert!(
            it.is_some_and(|it| it.error.contains(error)),
            "{fault}: {parked:?}"
        );
    }
    assert_eq!(parked.len(), faults.len(), "{parked:?}");
    assert_eq!((quotes(sally).await?, number(sally, UNITS).await?), (6, 4));
    assert_eq!(sally.counts().store_failures, 0);
    group.shutdown().await;
    Ok(())
}

async fn a_decision_sees_forms_that_have_left_memory_after_its_first_statement(
    store: &str,
) -> enact::Result<()> {
    let config = stored("sally", store).limits(|it| it.resident = 1);
    let group = pair(with_stock(config).role(role::Seller, ())).await?;
    try_join_all((0..20).map(|it| ask(&group["bob"], it, "fig"))).await?;
    group.idle().await;
    let outcomes = try_join_all((0..15).map(|_| group["sally"].decide(quote_one))).await?;
    assert_eq!(outcomes.iter().filter(|it| **it).count(), 10);
    assert_eq!(quotes(&group["sally"]).await?, 10);
    group.shutdown().await;
    Ok(())
}

/// Two decisions that have both found the form to quote.
async fn rivals(group: &Group, prices: [i64; 2]) -> enact::Result<[Decision; 2]> {
    ask(&group["bob"], 1, "fig").await?;
    group.idle().await;
    let decisions = [(); 2].map(|()| group["sally"].decision());
    for (d, price) in decisions.iter().zip(prices) {
        d.send(&d.forms::<msg::Quote>().one().await?, out::Quote { price })?;
    }
    Ok(decisions)
}

async fn only_the_first_pays(store: &str, prices: [i64; 2]) -> enact::Result<()> {
    let group = pair(with_stock(stored("sally", store)).role(role::Seller, ())).await?;
    let [first, second] = rivals(&group, prices).await?;
    first.sql().execute(TAKE, ()).await?;
    first.clone().commit().await?;
    assert!(first.sql().execute(TAKE, ()).await.is_err());
    first.commit().await?;

    second.sql().execute(TAKE, ()).await?;
    let error = second.clone().commit().await.unwrap_err();
    let refusal = error.refusal().unwrap();
    assert!(
        refusal.is_stale() && refusal.reason() == Reason::Bound,
        "{error}"
    );
    assert!(second.commit().await.is_err());
    assert_eq!(number(&group["sally"], UNITS).await?, 9);
    group.shutdown().await;
    Ok(())
}

async fn two_runs_that_choose_the_same_message_pay_once(store: &str) -> enact::Result<()> {
    only_the_first_pays(store, [4, 4]).await
}

async fn a_stale_set_undoes_its_sql(store: &str) -> enact::Result<()> {
    only_the_first_pays(store, [4, 5]).await
}

fn rfq(number: u128) -> String {
    let id = Uuid::from_u128(number);
    tell("bob", "q", &format!(r#"RFQ :ID "{id}" :item "fig""#))
}

async fn a_full_backlog_is_waited_for_without_the_transaction(store: &str) -> enact::Result<()> {
    let mut bob = RawPeer::bind().await;
    let config = (stored("sally", store).agent("bob", bob.address())).limits(|it| it.backlog = 1);
    let sally = with_stock(config).role(role::Seller, ()).start().await?;
    for number in 1..=2 {
        bob.ask(&sally, rfq(number)).await;
    }
    sally.decide(quote_one).await?;

    let (runs, mut ran) = tokio::sync::mpsc::unbounded_channel();
    let second = tokio::spawn({
        let sally = sally.clone();
        let counted = move |d| {
            let runs = runs.clone();
            async move { quote_one(d).await.inspect(|_| _ = runs.send(())) }
        };
        async move { sally.decide(counted).await }
    });
    ran.recv().await;
    assert_eq!(number(&sally, UNITS).await?, 9);

    let label = field(&bob.next(&["tell"]).await, "reply-with");
    bob.send(&sally, format!("(reply :in-reply-to {label})"))
        .await;
    assert!(second.await??);
    assert_eq!(
        (quotes(&sally).await?, number(&sally, UNITS).await?),
        (2, 8)
    );
    sally.shutdown().await;
    Ok(())
}

async fn values_come_back_as_they_went_in(store: &str) -> enact::Result<()> {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Row {
        text: String,
        big: i64,
        flag: bool,
        missing: Option<i64>,
        list: Vec<i64>,
    }
    let table = if store.starts_with("postgres") {
        "CREATE TABLE t (text text, big bigint, flag boolean, missing integer, list jsonb,
            amount numeric, id uuid, time timestamptz, data bytea, ratio double precision)"
    } else {
        "CREATE TABLE t (text, big, flag, missing, list, amount, id, time, data, ratio)"
    };
    let sally = Agent::builder(Config::new("sally").store(store)).sql_at_start(table);
    let sally = sally.start().await?;
    let (d, text) = (sally.decision(), "'); DROP TABLE t; -- ø");
    let rest: (Decimal, Uuid, Timestamp, Bytes, f64) = (
        "12345678901234567890.12".parse()?,
        Uuid::from_u128(7),
        "2026-03-04T05:06:07.123456Z".parse()?,
        Bytes(vec![0, 255, 39]),
        0.1,
    );
    let insert = "INSERT INTO t (big, text, flag, missing, list, amount, id, time, data, ratio)
        VALUES ($2, $1, $3, $4, $5, $6, $7, $8, $9, $10)";
    let values = (
        text,
        i64::MIN,
        true,
        None::<i64>,
        [1, 2],
        rest.0,
        rest.1,
        rest.2,
        &rest.3,
        rest.4,
    );
    assert_eq!(d.sql().execute(insert, values).await?, 1);

    let expected = Row {
        text: text.into(),
        big: i64::MIN,
        flag: true,
        missing: None,
        list: vec![1, 2],
    };
    assert_eq!(
        d.sql().query::<Row>("SELECT * FROM t", ()).await?,
        [expected]
    );
    let query = "SELECT amount, id, time, data, ratio FROM t WHERE id = $1";
    let read: Vec<(Decimal, Uuid, Timestamp, Bytes, f64)> = d.sql().query(query, (rest.1,)).await?;
    assert_eq!(read, [rest]);
    let sums = "SELECT sum(big) AS total FROM t";
    assert_eq!(d.sql().query::<(i64,)>(sums, ()).await?, [(i64::MIN,)]);
    let named = d.sql().query::<Json>("SELECT text FROM t", ()).await?;
    assert_eq!(named, [json!({ "text": text })]);

    let error = d.sql().query::<i64>(sums, ()).await.unwrap_err();
    assert!(error.to_string().contains("a tuple or struct"), "{error}");
    let error = d.sql().execute("SELECT $2 = $1", (1,)).await.unwrap_err();
    assert!(
        error
            .to_string()
            .contains("expected 2 parameters but got 1"),
        "{error}"
    );
    drop(d);
    assert_eq!(number(&sally, "SELECT count(*) FROM t").await?, 0);
    sally.shutdown().await;
    Ok(())
}

#[tokio::test]
async fn a_table_with_the_name_of_one_of_the_agents_is_refused() -> enact::Result<()> {
    let folder = tempfile::tempdir()?;
    let agent = Agent::builder(Config::new("sally").store(folder.path().join("store")));
    let started = agent
        .sql_at_start("CREATE TABLE IF NOT EXISTS Notes (text)")
        .start();
    let error = started.await.unwrap_err().to_string();
    assert!(error.contains("give yours another name"), "{error}");
    Ok(())
}

#[tokio::test]
async fn an_agent_without_a_database_says_that_it_has_no_sql() -> enact::Result<()> {
    let agent = || Agent::builder(Config::new("sally"));
    for agent in [agent(), agent().store(MemoryStore::default())] {
        let error = number(&agent.start().await?, "SELECT 1").await.unwrap_err();
        assert!(
            error.to_string().contains("SQLite or PostgreSQL"),
            "{error}"
        );
    }
    assert!(agent().sql_at_start("SELECT 1").start().await.is_err());
    Ok(())
}

#[tokio::test]
async fn a_permanent_error_is_not_tried_again() -> enact::Result<()> {
    let (folder, runs) = (tempfile::tempdir()?, Arc::new(AtomicUsize::new(0)));
    let sally = with_stock(stored("sally", folder.path().join("store")));
    let group = pair(sally.role(role::Seller, Stockist(runs.clone()))).await?;
    ask(&group["bob"], 1, "give up").await?;
    soon(group.idle()).await;
    assert_eq!(
        (runs.load(Ordering::Relaxed), group["sally"].parked().len()),
        (1, 1)
    );
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn replicas_share_one_stock_in_handlers_and_in_decisions() -> enact::Result<()> {
    let (postgres, bob) = (Postgres::start().await, RawPeer::bind().await);
    let start = || {
        let config = stored("sally", postgres.url()).agent("bob", bob.address());
        with_stock(config)
            .role(role::Seller, Stockist::default())
            .start()
    };
    let replicas = try_join_all((0..3).map(|_| start())).await?;
    // Each RFQ goes to two of them.
    for (number, pair) in (0..30).zip(replicas.windows(2).cycle()) {
        for replica in pair {
            bob.send(replica, rfq(number)).await;
        }
    }
    let first = &replicas[0];
    until(async || first.seen::<msg::Rfq>().await.unwrap().len() == 30).await;
    until(async || quotes(first).await.unwrap() == 10).await;

    // Handlers that have yet to run may take from this too.
    let restock = async |d: Decision| {
        d.sql()
            .execute("UPDATE stock SET units = units + 7", ())
            .await
    };
    first.decide(restock).await?;
    let decisions = replicas.iter().cycle().take(12);
    soon(try_join_all(decisions.map(|it| it.decide(quote_one)))).await?;
    assert_eq!((quotes(first).await?, number(first, UNITS).await?), (17, 0));
    assert!(replicas.iter().all(|it| it.counts().store_failures == 0));
    Ok(())
}
