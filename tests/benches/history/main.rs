//! How long an operator waits for an answer from a store of a million enactments.
//!
//! Its arguments may be `postgres`, and another number of enactments. With `throughput`, it measures
//! what the index costs instead.

#![allow(clippy::unwrap_used)]

mod commitments;
mod console;
mod throughput;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use enact::history::{Cursor, Filter, History};
use enact::store::{EnactmentName, Entry, PostgresStore, SqliteStore, Store, Write};
use enact::{Agent, Config, Result, System, Uuid, json};
use enact_tests::postgres::Postgres;
use enact_tests::purchase::role;
use enact_tests::{median, purchase_system};

const PAGE: usize = 100;
const ROUNDS: usize = 5;

/// The rows of a purchase by a buyer, up to the quote or to the end.
fn purchase(number: u128, buyer: &str, is_complete: bool) -> impl Iterator<Item = Write> {
    let (id, item) = (Uuid::from_u128(number), format!("item {number}"));
    let enactment = EnactmentName {
        protocol: "Purchase".into(),
        role: "Seller".into(),
        system: buyer.into(),
        keys: json!({"ID": id}).to_string().into(),
    };
    let messages = [
        ("RFQ", json!({"ID": id, "item": item})),
        ("Quote", json!({"ID": id, "item": item, "price": 4})),
        (
            "Buy",
            json!({"ID": id, "item": item, "price": 4, "done": true}),
        ),
    ];
    let messages = messages.into_iter().take(2 + usize::from(is_complete));
    messages.map(move |(message, bindings)| {
        Write::AddMessage(Entry {
            enactment: enactment.clone(),
            message: message.to_owned(),
            bindings: bindings.to_string(),
            time: 0,
        })
    })
}

async fn start(store: &Arc<dyn Store>) -> Result<Agent> {
    let config = ["bob", "zoe"]
        .into_iter()
        .fold(Config::new("sally"), |config, buyer| {
            let config = config.agent(buyer, format!("local://{buyer}"));
            config.system(buyer, purchase_system(buyer, "sally"))
        });
    let agent = Agent::builder(config).role(role::Seller, ());
    Ok(agent.store(store.clone()).start().await?)
}

/// Writes bob's purchases and then a page of zoe's, which are open, and has an agent index them.
async fn fill(store: &Arc<dyn Store>, count: u128, are_complete: bool) -> Result<Duration> {
    start(store).await?.shutdown().await;
    let bobs = count - PAGE as u128;
    for first in (0..count).step_by(10_000) {
        let numbers = first..count.min(first + 10_000);
        let rows = numbers.flat_map(|it| {
            let buyer = if it < bobs { "bob" } else { "zoe" };
            purchase(it, buyer, are_complete && it < bobs)
        });
        store.commit(rows.collect()).await?;
    }
    let last = 2 * count + bobs * u128::from(are_complete);
    index(store, last, start(store)).await
}

/// How long an agent takes to start, and to bring the index up to a position.
async fn index(
    store: &Arc<dyn Store>,
    position: u128,
    start: impl Future<Output = Result<Agent>>,
) -> Result<Duration> {
    let (begun, agent) = (Instant::now(), start.await?);
    let last = format!(r#""position":{position},"#);
    while !(store.notes("index/head/".into()).await?.iter()).any(|it| it.1.contains(&last)) {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    agent.shutdown().await;
    Ok(begun.elapsed())
}

async fn time(what: &str, ask: impl AsyncFn() -> Result<()>) -> Result<()> {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        ask().await?;
        times.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    println!("| {what} | {:.1} ms |", median(times));
    Ok(())
}

async fn measure(place: &str, count: u128) -> Result<()> {
    let history = History::open(place).await?;
    let page = async |what, size, change: &dyn Fn(&mut Filter)| {
        let mut filter = Filter::default();
        change(&mut filter);
        time(what, async || {
            let page = history.enactments(&filter, Cursor::default(), PAGE);
            assert_eq!(page.await?.enactments.len(), size);
            Ok(())
        })
        .await
    };
    let (id, item) = (Uuid::from_u128(count - 1), format!("item {}", count - 1));
    page("a look-up by key", 1, &|it| {
        it.keys = vec![("ID".into(), id.to_string().into())];
    })
    .await?;
    page("the first 100 that are incomplete", PAGE, &|it| {
        it.incomplete = true;
    })
    .await?;
    page("the first 100 that wait on zoe", PAGE, &|it| {
        it.waiting_on = Some("zoe".into());
    })
    .await?;
    page("the first 100 that are idle", PAGE, &|it| {
        it.idle = Some(Duration::from_hours(4));
    })
    .await?;
    page("that none has been idle so long", 0, &|it| {
        it.idle = Some(Duration::MAX);
    })
    .await?;
    page("the first 100 in zoe's system", PAGE, &|it| {
        it.system = Some("zoe".into());
    })
    .await?;
    page("the first 100 that are incomplete there", PAGE, &|it| {
        (it.system, it.incomplete) = (Some("zoe".into()), true);
    })
    .await?;
    page("that none is abandoned", 0, &|it| it.abandoned = true).await?;
    page("that none is set aside", 0, &|it| it.set_aside = true).await?;
    page("a look-up by another parameter", 1, &|it| {
        it.keys = vec![("item".into(), item.clone().into())];
    })
    .await?;
    time("how many wait on whom", async || {
        history.waiting().await.map(drop)
    })
    .await
}

async fn long_order() -> Result<()> {
    use enact_tests::logistics::{out, role};

    let roles = ["Wrapper", "Labeler", "Packer"].map(|it| (it, "others"));
    let system = System::new("Logistics", roles.into_iter().chain([("Merchant", "mel")]));
    let config = Config::new("mel").agent("others", "local://others");
    let config = config
        .system("main", system)
        .limits(|it| it.backlog = usize::MAX);
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let mel = Agent::builder(config.store(folder.path().join("mel.db")));
    let mel = mel.role(role::Merchant, ()).start().await?;
    let (order_id, address) = ("1".into(), "Oslo".into());
    let label = out::RequestLabel { order_id, address };
    mel.begin_with(role::Merchant, "main", label, |order| {
        (0..10_000).try_for_each(|item_id| {
            let item = "fig".into();
            order.open(out::RequestWrapping { item_id, item })?;
            Ok(())
        })
    })
    .await?;
    time("the report on its 10,000 undelivered lines", async || {
        let page = mel
            .history()
            .enactments(&Filter::default(), Cursor::default(), 1)
            .await?;
        assert_eq!(page.enactments[0].next.len(), 10_001);
        Ok(())
    })
    .await?;
    console::screens(mel.history()).await?;
    mel.shutdown().await;
    Ok(())
}

/// With its path or URL.
async fn new_store(
    postgres: Option<&Postgres>,
    folder: &Path,
    name: &str,
) -> Result<(String, Arc<dyn Store>)> {
    if let Some(postgres) = postgres {
        let url = postgres.new_schema(name).await;
        return Ok((url.clone(), Arc::new(PostgresStore::open(&url).await?)));
    }
    let path = folder.join("agent.db").display().to_string();
    Ok((path.clone(), Arc::new(SqliteStore::open(path)?)))
}

#[tokio::main]
async fn main() -> Result<()> {
    if std::env::args().any(|it| it == "throughput") {
        return throughput::measure().await;
    }
    println!("| One order | |\n|---|--:|");
    long_order().await?;
    let count = std::env::args().find_map(|it| it.parse().ok());
    let (count, mut postgres) = (count.unwrap_or(1_000_000), None);
    if std::env::args().any(|it| it == "postgres") {
        postgres = Some(Postgres::start().await);
    }
    for (name, are_complete) in [("complete", true), ("open", false)] {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let (place, store) = new_store(postgres.as_ref(), folder.path(), name).await?;
        let indexing = fill(&store, count, are_complete).await?;
        println!("\n| {count} purchases, {name} but for zoe's last {PAGE} | |\n|---|--:|");
        println!("| building the index from nothing | {indexing:.1?} |");
        if !are_complete {
            console::play(&store, count).await?;
        }
        drop(store);
        measure(&place, count).await?;
        console::screens(History::open(&place).await?).await?;
        let mut last = Filter::default();
        last.keys = vec![("ID".into(), Uuid::from_u128(count - 1).to_string().into())];
        let (history, start) = (History::open(&place).await?, Instant::now());
        assert_eq!(history.erase(&last).await?, 1);
        println!("| erasing one | {:.2?} |", start.elapsed());
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (place, store) = new_store(postgres.as_ref(), folder.path(), "loans").await?;
    commitments::measure(&place, store, count).await
}
