//! Abandoning, erasing and discarding, on each kind of store.

use std::sync::Arc;
use std::time::Duration;

use enact::__private::archive::move_store;
use enact::history::{DeliveryState, History};
use enact::store::{MemoryStore, PostgresStore, Search, SqliteStore, Store, Write};
use enact::{Agent, Builder, Config, Leaving, Reason, Result, Seen, System, Trigger, json};
use enact_tests::peer::{RawPeer, field};
use enact_tests::postgres::Postgres;
use enact_tests::purchase::{msg, out, role};
use enact_tests::{FixedPrice, here, purchase_system};
use tempfile::TempDir;

use super::{filter, has_bytes, id, item, keyed, numbers, reject, reports, rfq, sally};
use crate::members::{assert_refused, tell};
use crate::replicas::until;

/// Each quote has a deadline that is far off.
fn seller(config: Config) -> Builder {
    let deadline = Trigger::sent().delayed(Duration::from_hours(1));
    Agent::builder(config.limits(|it| it.resident = 2))
        .role(role::Seller, FixedPrice(4))
        .decide_on(deadline, async |_, _: Seen<msg::Quote>| Ok(()))
}

/// Bob asks for four quotes. He refuses the last two, and never answers the others.
async fn trade(bob: &mut RawPeer, sally: &Agent) {
    for number in 1..=4 {
        bob.send(sally, rfq(number)).await;
        let quote = loop {
            let quote = bob.next(&["tell"]).await;
            if field(&quote, "content").contains(&item(number)) {
                break quote;
            }
        };
        if number > 2 {
            let (label, why) = (field(&quote, "reply-with"), item(number));
            bob.send(
                sally,
                format!(r#"(error :in-reply-to {label} :comment "no {why}")"#),
            )
            .await;
        }
    }
    until(async || sally.history().parked().await.unwrap().len() == 2).await;
}

async fn quote_delivery(history: &History, number: u8) -> (DeliveryState, Option<String>) {
    let report = reports(history, &keyed(number)).await.remove(0);
    let [delivery] = &report.messages[1].delivery[..] else {
        panic!("{report:?}");
    };
    assert_eq!(delivery.to, "bob");
    (delivery.state, delivery.reason.clone())
}

/// Abandons the first purchase, erases the second and the third, and discards the fourth's quote.
async fn end_them(history: &History) -> Result<()> {
    let refused = (DeliveryState::Refused, Some(format!("no {}", item(4))));
    assert_eq!(
        quote_delivery(history, 1).await,
        (DeliveryState::Undelivered, None)
    );
    assert_eq!(quote_delivery(history, 4).await, refused);
    let parked = history.parked().await?.remove(1);
    assert_eq!(
        (&parked.keys, parked.message.as_deref()),
        (&json!({"ID": id(4)}), Some("Quote"))
    );

    let all = enact::history::Filter::default();
    for ended in [
        history.abandon(&all, "slip").await,
        history.erase(&all).await,
    ] {
        assert!(ended.unwrap_err().to_string().contains("has no condition"));
    }
    assert_eq!(history.abandon(&keyed(1), "bob has gone").await?, 1);
    assert_eq!(history.abandon(&keyed(1), "again").await?, 0);
    for (number, count) in [(2, 1), (3, 1), (3, 0)] {
        assert_eq!(history.erase(&keyed(number)).await?, count);
    }
    history.discard(&[parked.id]).await?;
    assert!(history.discard(&[parked.id]).await.is_err());
    assert_eq!(quote_delivery(history, 4).await, refused);
    Ok(())
}

async fn assert_ended(bob: &mut RawPeer, sally: &Agent) -> Result<()> {
    let history = sally.history();
    assert_eq!((sally.counts().outbox, sally.parked()), (0, vec![]));
    until(async || sally.counts().open == 1).await;
    for (message, why) in [
        (reject(1), "abandoned"),
        (rfq(2), "erased"),
        (reject(3), "erased"),
    ] {
        assert_refused(&bob.ask(sally, message).await, why);
    }
    let forms = sally.decision().forms::<msg::Rescind>().await?;
    assert!(forms.iter().map(|it| it.id).eq([id(4)]));

    assert_eq!(numbers(&history, &filter(|_| ())).await, [1, 4]);
    assert_eq!(
        numbers(&history, &filter(|it| it.incomplete = true)).await,
        [4]
    );
    let abandoned = reports(&history, &filter(|it| it.abandoned = true))
        .await
        .remove(0);
    assert_eq!(abandoned.abandoned.as_deref(), Some("bob has gone"));
    assert!(abandoned.waiting_on.is_empty());
    assert_eq!(
        quote_delivery(&history, 1).await.0,
        DeliveryState::Undelivered
    );
    assert_eq!(history.waiting().await?[0].count, 1);
    Ok(())
}

/// Only the deadline of the fourth is left, and nothing of the erased ones.
async fn assert_stored(store: &dyn Store) -> Result<()> {
    let mut forms = Search::default();
    forms.forms = true;
    let rows = store.search(vec![Search::default(), forms]).await?;
    let all = format!("{rows:?} {:?}", store.notes(String::new()).await?);
    for number in 1..=4 {
        let is_there = all.contains(&item(number)) || all.contains(&id(number).to_string());
        assert_eq!(is_there, number == 1 || number == 4, "{number}: {all}");
    }
    assert_eq!(store.notes("task/".into()).await?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn a_running_agent_ends_them_in_a_store_that_is_not_a_file() -> Result<()> {
    let (mut bob, store) = (RawPeer::bind().await, MemoryStore::default());
    let start = |bob: &RawPeer| seller(sally(bob)).store(store.clone()).start();
    let agent = start(&bob).await?;
    trade(&mut bob, &agent).await;
    end_them(&agent.history()).await?;
    assert_ended(&mut bob, &agent).await?;
    agent.shutdown().await;
    assert!(agent.history().parked().await.is_err());
    let agent = start(&bob).await?;
    assert_ended(&mut bob, &agent).await?;
    assert_stored(&store).await
}

async fn ends_in_a_file(is_running: bool) -> Result<()> {
    let (mut bob, folder) = (RawPeer::bind().await, TempDir::new()?);
    let path = folder.path().join("sally.db");
    let agent = seller(sally(&bob).store(&path)).start().await?;
    trade(&mut bob, &agent).await;
    if !is_running {
        agent.shutdown().await;
    }
    end_them(&History::open(&path).await?).await?;
    assert_eq!(
        [1, 2, 3].map(|it| has_bytes(folder.path(), it)),
        [true, false, false]
    );
    if is_running {
        assert_ended(&mut bob, &agent).await?;
        agent.shutdown().await;
    } else {
        // SQL finds only the fourth's deadline, though no agent has run since the last order.
        let sql = "SELECT count(*) FROM notes WHERE key LIKE 'task/%'";
        let tasks: i64 = rusqlite::Connection::open(&path)?.query_row(sql, [], |row| row.get(0))?;
        assert_eq!(tasks, 1);
    }
    let store = Arc::new(SqliteStore::open(&path)?);
    let agent = seller(sally(&bob)).store(store.clone()).start().await?;
    assert_ended(&mut bob, &agent).await?;
    assert!(!has_bytes(folder.path(), 2));
    assert_stored(&store).await
}

#[tokio::test]
async fn a_running_agent_ends_them_for_one_who_has_opened_its_file() -> Result<()> {
    ends_in_a_file(true).await
}

#[tokio::test]
async fn erasing_many_settles_the_file_no_more_often_than_erasing_one() -> Result<()> {
    let (mut bob, folder) = (RawPeer::bind().await, TempDir::new()?);
    let path = folder.path().join("sally.db");
    let agent = seller(sally(&bob).store(&path)).start().await?;
    trade(&mut bob, &agent).await;
    let all = filter(|it| it.protocol = Some("Purchase".into()));
    assert_eq!(agent.history().erase(&all).await?, 4);
    // Each round that has a mark leaves a row.
    let sql = "SELECT count(*) FROM enact_by_message WHERE message = '(erased)'";
    let rounds: i64 = rusqlite::Connection::open(&path)?.query_row(sql, [], |row| row.get(0))?;
    assert_eq!(rounds, 1);
    Ok(())
}

#[tokio::test]
async fn they_end_in_the_file_of_an_agent_that_has_stopped() -> Result<()> {
    ends_in_a_file(false).await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn they_end_for_every_replica_and_with_none_running() -> Result<()> {
    let postgres = Postgres::start().await;
    for (schema, is_running) in [("running", true), ("stopped", false)] {
        let (url, mut bob) = (postgres.new_schema(schema).await, RawPeer::bind().await);
        let start = |bob: &RawPeer| seller(sally(bob).store(&url)).start();
        let mut replicas = vec![start(&bob).await?];
        trade(&mut bob, &replicas[0]).await;
        if is_running {
            replicas.push(start(&bob).await?);
            end_them(&replicas[1].history()).await?;
        } else {
            replicas.remove(0).shutdown().await;
            end_them(&History::open(&url).await?).await?;
        }
        replicas.push(start(&bob).await?);
        for replica in &replicas {
            assert_ended(&mut bob, replica).await?;
        }
        assert_stored(&PostgresStore::open(&url).await?).await?;
    }
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn nothing_ends_while_a_replica_of_the_first_release_runs() -> Result<()> {
    let (postgres, mut bob) = (Postgres::start().await, RawPeer::bind().await);
    let agent = seller(sally(&bob).store(postgres.url())).start().await?;
    bob.ask(&agent, rfq(1)).await;
    let as_the_first = "DELETE FROM enact_notes WHERE key LIKE 'running/%'";
    postgres.client().await.batch_execute(as_the_first).await?;
    let error = agent.history().erase(&keyed(1)).await.unwrap_err();
    assert!(error.to_string().contains("upgrade them first"), "{error}");
    assert_eq!(numbers(&agent.history(), &keyed(1)).await, [1]);
    Ok(())
}

#[tokio::test]
async fn waits_end_and_the_agent_cannot_use_the_keys_again() -> Result<()> {
    let peer = RawPeer::bind().await;
    let config = Config::new("bob").agent("sally", peer.address());
    let config = config.system("main", purchase_system("bob", "sally"));
    let bob = Agent::builder(config).role(role::Buyer, ());
    let bob = bob.store(MemoryStore::default()).start().await?;
    let begin = |number| {
        let (id, item) = (id(number), item(number));
        bob.begin(role::Buyer, "main", out::Rfq { id, item })
    };
    let reason = |error: enact::Error| error.refusal().unwrap().reason();
    for (number, why) in [(1, Reason::Ended), (2, Reason::Ended), (3, Reason::Absent)] {
        let (ticket, history) = (begin(number).await?, bob.history());
        let end = async {
            match number {
                1 => history.abandon(&keyed(1), "late").await.map(drop),
                2 => history.erase(&keyed(2)).await.map(drop),
                _ => bob.remove_system("main", Leaving::Discard).await,
            }
        };
        let (quote, complete, ended) = tokio::join!(
            biased;
            bob.wait_for::<msg::Quote>(&ticket),
            bob.wait_until_complete(&ticket),
            end
        );
        ended?;
        assert_eq!(
            [quote.unwrap_err(), complete.unwrap_err()].map(reason),
            [why; 2]
        );
        if why == Reason::Ended {
            assert_eq!(reason(begin(number).await.unwrap_err()), why);
        }
    }
    Ok(())
}

enact::protocol! {
    // The customer's enactments are deliveries, but an item has one price in all of them.
    Supply {
        roles Depot, Customer
        parameters out item: key int, out order: key int, out price: int, out paid: bool

        Depot -> Depot: List[out item, out price]
        Depot -> Customer: Deliver[in item, in price, out order]
        Customer -> Depot: Pay[in item, in order, out paid]
    }
}

#[tokio::test]
async fn where_rules_span_enactments_one_is_abandoned_but_not_erased() -> Result<()> {
    let (store, mut depot) = (MemoryStore::default(), RawPeer::bind().await);
    let system = System::new("Supply", [("Depot", "depot"), ("Customer", "cat")]);
    let config = Config::new("cat").agent("depot", depot.address());
    let start = || {
        let cat = Agent::builder(config.clone().system("main", system.clone()));
        (cat.role(supply::role::Customer, ()).store(store.clone())).start()
    };
    let deliver = |order, price| {
        tell(
            "depot",
            &format!("Deliver :item {order} :price {price} :order {order}"),
        )
    };
    let mut cat = start().await?;
    for order in [1, 2] {
        assert!(depot.ask(&cat, deliver(order, 4)).await.is("reply"));
    }
    let first = filter(|it| it.keys = vec![("order".into(), 1.into())]);
    let error = cat.history().erase(&first).await.unwrap_err();
    assert!(
        error.to_string().contains("look across enactments"),
        "{error}"
    );
    assert_eq!(cat.history().abandon(&first, "lost").await?, 1);
    for _ in 0..2 {
        let forms = cat.decision().forms::<supply::msg::Pay>().await?;
        assert!(forms.iter().map(|it| it.order).eq([2]) && cat.counts().open == 1);
        assert_refused(&depot.ask(&cat, deliver(1, 4)).await, "abandoned");
        let dearer = tell("depot", "Deliver :item 1 :price 5 :order 3");
        assert_refused(&depot.ask(&cat, dearer).await, "price");
        cat.shutdown().await;
        cat = start().await?;
    }
    Ok(())
}

/// The fixture has the same history as [`end_them`] leaves. It pins the marks and the digest.
#[tokio::test]
async fn a_stored_digest_still_refuses_its_keys() -> Result<()> {
    let (mut bob, folder) = (RawPeer::bind().await, TempDir::new()?);
    let path = folder.path().join("sally.db");
    std::fs::copy(here("fixtures/store-1-ended.db"), &path)?;
    let agent = seller(sally(&bob).store(&path)).start().await?;
    assert_ended(&mut bob, &agent).await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn marks_and_positions_move_to_a_database() -> Result<()> {
    let (postgres, folder) = (Postgres::start().await, TempDir::new()?);
    let (path, url) = (folder.path().join("sally.db"), postgres.url());
    std::fs::copy(here("fixtures/store-1-ended.db"), &path)?;
    assert_eq!(move_store(path.as_ref(), url.as_ref(), |_| {}).await?, 4);
    let (file, database) = (SqliteStore::open(&path)?, PostgresStore::open(&url).await?);
    let rows = file.search(vec![Search::default()]).await?;
    assert_eq!(database.search(vec![Search::default()]).await?, rows);

    let mut bob = RawPeer::bind().await;
    let agent = seller(sally(&bob).store(&url)).start().await?;
    assert_ended(&mut bob, &agent).await?;
    bob.ask(&agent, rfq(5)).await;
    assert_eq!(numbers(&agent.history(), &filter(|_| ())).await, [1, 4, 5]);
    Ok(())
}

#[tokio::test]
async fn an_erasure_fails_while_a_reader_keeps_the_bytes_and_the_next_finishes_it() -> Result<()> {
    let (mut bob, folder) = (RawPeer::bind().await, TempDir::new()?);
    let path = folder.path().join("sally.db");
    let agent = seller(sally(&bob).store(&path)).start().await?;
    bob.ask(&agent, rfq(1)).await;
    let reader = rusqlite::Connection::open(&path)?;
    reader.execute_batch("BEGIN; SELECT * FROM messages")?;
    let error = agent.history().erase(&keyed(1)).await.unwrap_err();
    assert!(
        error.to_string().contains("still has their bytes"),
        "{error}"
    );
    agent.shutdown().await;
    assert!(has_bytes(folder.path(), 1));

    reader.execute_batch("COMMIT")?;
    assert_eq!(History::open(&path).await?.erase(&keyed(1)).await?, 0);
    assert!(!has_bytes(folder.path(), 1));
    Ok(())
}

#[tokio::test]
async fn a_parked_run_for_any_change_goes_with_the_values_that_its_error_quotes() -> Result<()> {
    let (mut bob, folder) = (RawPeer::bind().await, TempDir::new()?);
    let decide = async |d: enact::Decision, ()| match &d.forms::<msg::Quote>().await?[..] {
        [] => Ok(()),
        [form, ..] => Err(enact::Error::permanent(format!(
            "no price for {}",
            form.item
        ))),
    };
    let agent = Agent::builder(sally(&bob).store(folder.path().join("sally.db")))
        .role(role::Seller, ())
        .decide_on(Trigger::change(), decide);
    let agent = agent.start().await?;
    let history = agent.history();
    bob.ask(&agent, rfq(1)).await;
    until(async || history.parked().await.unwrap().len() == 1).await;
    assert_eq!(history.erase(&keyed(1)).await?, 1);
    assert!(history.parked().await?.is_empty());
    assert!(!has_bytes(folder.path(), 1));
    Ok(())
}

#[tokio::test]
async fn an_erasure_that_was_cut_short_is_finished_by_the_next_start() -> Result<()> {
    let (mut bob, folder) = (RawPeer::bind().await, TempDir::new()?);
    let path = folder.path().join("sally.db");
    std::fs::copy(here("fixtures/store-1.db"), &path)?;
    let (store, first) = (SqliteStore::open(&path)?, enact::Uuid::from_u128(1));
    let name = json!([
        "Purchase",
        "Seller",
        "main",
        json!({"ID": first}).to_string()
    ]);
    let order = json!({"action": "erase", "enactments": [name]}).to_string();
    store
        .commit([Write::Put("order/1".into(), order)].into())
        .await?;

    let store = Arc::new(store);
    let agent = seller(sally(&bob)).store(store.clone()).start().await?;
    let is_gone = async |prefix: &str| store.notes(prefix.into()).await.unwrap().is_empty();
    until(async || is_gone("order/").await && is_gone("scrub/").await).await;
    let again = tell("bob", &format!(r#"RFQ :ID "{first}" :item "fig""#));
    assert_refused(&bob.ask(&agent, again).await, "erased");
    agent.shutdown().await;
    drop(store);
    let bytes = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
    assert!(!bytes.contains(&first.to_string()));
    Ok(())
}
