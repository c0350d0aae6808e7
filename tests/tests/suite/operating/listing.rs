//! Filters give what a look at every enactment would, however far the index has got.

use std::sync::Arc;
use std::time::Duration;

use enact::__private::select_by_text;
use enact::history::{Filter, History, Report};
use enact::store::{EnactmentName, Entry, PostgresStore, Search, SqliteStore, Store, Write};
use enact::{Agent, Config, Json, Result, json};
use enact_tests::peer::RawPeer;
use enact_tests::postgres::Postgres;
use enact_tests::purchase::role;
use enact_tests::{FixedPrice, purchase_system};
use tempfile::TempDir;

use super::{filter, id, item, keyed, numbers, reject, reports, rfq, sally};
use crate::replicas::until;

/// One of the three messages of a purchase, as an agent that keeps no index would write it. Even
/// numbers are bob's and of long ago, and odd ones are eve's and of the future.
fn row(number: u8, step: usize) -> Write {
    let (id, item) = (id(number), item(number));
    let (message, bindings) = match step {
        0 => ("RFQ", json!({"ID": id, "item": item})),
        1 => (
            "Quote",
            json!({"ID": id, "item": item, "price": number % 5}),
        ),
        _ => (
            "Reject",
            json!({"ID": id, "price": number % 5, "done": true}),
        ),
    };
    let (system, time) = [("main", 0), ("side", 1 << 44)][usize::from(number % 2)];
    Write::AddMessage(Entry {
        enactment: EnactmentName {
            protocol: "Purchase".into(),
            role: "Seller".into(),
            system: system.into(),
            keys: json!({"ID": id}).to_string().into(),
        },
        message: message.to_owned(),
        bindings: bindings.to_string(),
        time,
    })
}

/// Takes so many purchases a step further, at random.
async fn advance(store: &dyn Store, steps: &mut [usize], count: usize, rng: &mut fastrand::Rng) {
    let rows = (0..count).filter_map(|_| {
        let number = rng.u8(..);
        let step = &mut steps[usize::from(number)];
        *step += 1;
        (*step <= 3).then(|| row(number, *step - 1))
    });
    store.commit(rows.collect()).await.unwrap();
}

/// A filter, with what it should admit.
type Case<'a> = (Filter, &'a dyn Fn(&Report) -> bool);

async fn assert_filters(history: &History) {
    let all = reports(history, &Filter::default()).await;
    let waits = |it: &Report, agent: &str| it.waiting_on == [agent];
    let has = |it: &Report, name: &str, value: Json| {
        it.messages.iter().any(|it| it.bindings[name] == value)
    };
    let key = |name: &str, value: Json| vec![(name.to_owned(), value)];
    let three = || vec![("price".to_owned(), "3".to_owned())];
    let some = all[all.len() / 2].keys["ID"].clone();
    let cases: [Case<'_>; 8] = [
        (filter(|it| it.incomplete = true), &|it| !it.complete),
        (filter(|it| it.waiting_on = Some("sally".into())), &|it| {
            waits(it, "sally")
        }),
        (filter(|it| it.waiting_on = Some("eve".into())), &|it| {
            waits(it, "eve")
        }),
        (
            filter(|it| it.idle = Some(Duration::from_hours(4))),
            &|it| !it.complete && it.system == "main",
        ),
        (
            filter(|it| (it.incomplete, it.system) = (true, Some("side".into()))),
            &|it| !it.complete && it.system == "side",
        ),
        (filter(|it| it.keys = key("ID", some.clone())), &|it| {
            it.keys["ID"] == some
        }),
        (filter(|it| select_by_text(it, three())), &|it| {
            has(it, "price", json!(3))
        }),
        (filter(|it| it.keys = key("price", json!(3))), &|it| {
            has(it, "price", json!(3))
        }),
    ];
    for (filter, is_wanted) in cases {
        let expected: Vec<_> = all.iter().filter(|it| is_wanted(it)).collect();
        assert!(!expected.is_empty(), "{filter:?}");
        assert_eq!(
            json!(reports(history, &filter).await),
            json!(expected),
            "{filter:?}"
        );
    }
    let of_another_type = filter(|it| it.keys = key("price", json!("3")));
    assert!(reports(history, &of_another_type).await.is_empty());
    let open = all.iter().filter(|it| !it.complete).count();
    assert_eq!(history.count_open().await.unwrap(), open as u64);
    let waiting = history.waiting().await.unwrap();
    let counted: Vec<_> = waiting
        .iter()
        .map(|it| (&*it.agent, &*it.message, it.count))
        .collect();
    let count = |agent| all.iter().filter(|it| waits(it, agent)).count() as u64;
    let moves = [
        ("bob", "Buy"),
        ("bob", "Reject"),
        ("eve", "Buy"),
        ("eve", "Reject"),
        ("sally", "Quote"),
    ];
    assert_eq!(
        counted,
        moves.map(|(agent, message)| (agent, message, count(agent)))
    );
}

/// Waits until the index has reached the last message, and returns how many open ones it has.
pub(super) async fn indexed(store: &dyn Store) -> usize {
    let last = store
        .search(vec![Search::default()])
        .await
        .unwrap()
        .concat()
        .pop();
    let position = format!(r#""position":{},"#, last.map_or(0, |it| it.0));
    let head = async || store.notes("index/head/".into()).await.unwrap();
    until(async || head().await.iter().any(|it| it.1.contains(&position))).await;
    entries(store, "index/incomplete/").await
}

/// How many the lists of the index have, whose keys begin so.
async fn entries(store: &dyn Store, prefix: &str) -> usize {
    let blocks = store.notes(prefix.into()).await.unwrap().into_iter();
    let groups = |text: &str| serde_json::from_str::<Vec<(Json, Vec<Json>)>>(text).unwrap();
    (blocks.flat_map(|it| groups(&it.1)).map(|it| it.1.len())).sum()
}

async fn assert_index_heals(store: Arc<dyn Store>, history: &History) -> Result<()> {
    let (bob, rng, steps) = (
        RawPeer::bind().await,
        &mut fastrand::Rng::with_seed(1),
        &mut [0; 256],
    );
    let config = sally(&bob).agent("eve", bob.address());
    let config = config.system("side", purchase_system("eve", "sally"));
    let start = |config: &Config| {
        let agent = Agent::builder(config.clone()).role(role::Seller, ());
        agent.store(store.clone()).start()
    };
    start(&config).await?.shutdown().await;
    advance(&*store, steps, 350, rng).await;
    assert_filters(history).await;
    for _ in 0..2 {
        let agent = start(&config).await?;
        let open = steps.iter().filter(|it| (1..3).contains(*it)).count();
        assert_eq!(indexed(&*store).await, open);
        agent.shutdown().await;
        assert_filters(history).await;
        advance(&*store, steps, 100, rng).await;
        assert_filters(history).await;
    }
    Ok(())
}

#[tokio::test]
async fn a_file_answers_alike_with_no_index_with_all_of_it_and_with_a_part() -> Result<()> {
    let folder = TempDir::new()?;
    let path = folder.path().join("sally.db");
    let store = Arc::new(SqliteStore::open(&path)?);
    assert_index_heals(store, &History::open(&path).await?).await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_database_answers_alike_with_no_index_with_all_of_it_and_with_a_part() -> Result<()> {
    let postgres = Postgres::start().await;
    let store = Arc::new(PostgresStore::open(&postgres.url()).await?);
    assert_index_heals(store, &History::open(postgres.url()).await?).await
}

#[tokio::test]
async fn a_running_agent_keeps_its_index_in_step() -> Result<()> {
    let (mut bob, folder) = (RawPeer::bind().await, TempDir::new()?);
    let store = Arc::new(SqliteStore::open(folder.path().join("sally.db"))?);
    let agent = Agent::builder(sally(&bob)).role(role::Seller, FixedPrice(4));
    let agent = agent.store(store.clone()).start().await?;
    let on_bob = filter(|it| it.waiting_on = Some("bob".into()));
    let rounds = [
        (vec![rfq(1), rfq(2), rfq(3), rfq(4)], &[1, 2, 3, 4][..]),
        (vec![reject(1), rfq(5), reject(5), rfq(6)], &[2, 3, 4, 6]),
    ];
    for (messages, open) in rounds {
        for message in messages {
            assert!(bob.ask(&agent, message).await.is("reply"));
        }
        assert_eq!(indexed(&*store).await, open.len());
        assert_eq!(numbers(&agent.history(), &on_bob).await, open);
    }
    agent.history().abandon(&keyed(2), "late").await?;
    agent.history().erase(&keyed(3)).await?;
    assert_eq!(indexed(&*store).await, 2);
    assert_eq!(entries(&*store, "index/waiting/").await, 2);
    // An agent's list does not repeat whose move it is, since that may be thousands of members'.
    for (key, block) in store.notes("index/waiting/".into()).await? {
        assert!(!block.contains("bob") && !block.contains("sally"), "{key}");
    }
    Ok(())
}

#[tokio::test]
async fn an_agent_without_a_store_says_that_it_needs_one() -> Result<()> {
    let agent = Agent::builder(Config::new("sally")).start().await?;
    let error = agent.history().waiting().await.unwrap_err();
    assert!(error.to_string().contains("MemoryStore"), "{error}");
    Ok(())
}

#[tokio::test]
async fn a_list_of_many_blocks_is_read_whole_and_from_any_cursor() -> Result<()> {
    let (bob, folder) = (RawPeer::bind().await, TempDir::new()?);
    let path = folder.path().join("sally.db");
    let store = Arc::new(SqliteStore::open(&path)?);
    let start = || {
        let agent = Agent::builder(sally(&bob)).role(role::Seller, ());
        agent.store(store.clone()).start()
    };
    start().await?.shutdown().await;
    // A repeated row changes nothing, and takes up a position.
    let even = || (0..=254).step_by(2);
    let rows = even().flat_map(|it| vec![row(it, 0); 24]);
    store.commit(rows.collect()).await?;
    start().await?.shutdown().await;
    assert!(store.notes("index/incomplete/".into()).await?.len() > 20);
    let quotes = even().step_by(3).map(|it| row(it, 1));
    store.commit(quotes.collect()).await?;

    let history = History::open(&path).await?;
    let open = numbers(&history, &filter(|it| it.incomplete = true)).await;
    assert!(open.into_iter().eq(even()));
    let on_bob = filter(|it| it.waiting_on = Some("bob".into()));
    let on_bob = numbers(&history, &on_bob).await;
    assert!(on_bob.into_iter().eq(even().step_by(3)));
    assert_eq!(history.count_open().await?, 128);
    Ok(())
}
