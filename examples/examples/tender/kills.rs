//! Kills the shipper at random. After each kill, its tables must agree with its history.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;

use enact::{Agent, Config, Json};
use enact_tests::peer::{PATIENCE, RawPeer};
use enact_tests::postgres::Postgres;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::budget;
use crate::carrier::Rates;
use crate::shipper::{self, SYSTEM, offer, system};
use crate::tender::role;

const KILLS: u64 = 200;
/// In the environment of a test that is run again as the shipper: its store, and its carrier.
const STORE: &str = "TENDER_STORE";
const CARRIER: &str = "TENDER_CARRIER";

/// All in one statement, so that it sees one moment while another replica goes on.
fn everything(messages: &str) -> String {
    format!(
        "SELECT 'award', bindings, 0 FROM {messages} WHERE message = 'Award' AND role = 'Shipper'
         UNION ALL SELECT 'withdrawal', bindings, 0 FROM {messages} WHERE message = 'Withdraw'
         UNION ALL SELECT 'spending', load || ' ' || carrier, price FROM spending
         UNION ALL SELECT 'spent', '', spent FROM budget
         UNION ALL SELECT 'total', '', total FROM budget"
    )
}

type Row = (String, String, i64);

/// Returns how many loads were awarded, and how many were withdrawn for want of money.
fn check(rows: &[Row]) -> (usize, usize) {
    let of = |kind: &'static str| rows.iter().filter(move |it| it.0 == kind);
    let award = |row: &Row| {
        let it: Json = row.1.parse().expect("bindings");
        let [load, carrier] = ["load", "carrier"].map(|name| it[name].as_str().expect(name));
        (
            format!("{load} {carrier}"),
            it["price"].as_i64().expect("a price"),
        )
    };
    let awards: BTreeSet<_> = of("award").map(award).collect();
    let mut spending: Vec<_> = of("spending").map(|it| (it.1.clone(), it.2)).collect();
    spending.sort();
    assert_eq!(spending, Vec::from_iter(awards));

    let [spent, total] = ["spent", "total"].map(|kind| of(kind).map(|it| it.2).sum::<i64>());
    assert_eq!(spent, spending.iter().map(|it| it.1).sum::<i64>());
    assert!(spent <= total, "{spent} of {total}");
    let unaffordable = of("withdrawal").filter(|it| it.1.contains("over budget"));
    (spending.len(), unaffordable.count())
}

/// Offers loads until it is killed, or its parent has gone.
async fn ship(store: String) -> enact::Result<()> {
    std::thread::spawn(|| {
        _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(0);
    });
    let config = Config::new(shipper::NAME)
        .store(store)
        .agent("acme", std::env::var(CARRIER)?);
    let config = config.system(SYSTEM, system(&["acme"]));
    let shipper = shipper::with_budget(config, Duration::from_millis(15))
        .start()
        .await?;
    budget::add(&shipper, 150).await?;
    println!("\nready {}", shipper.address());
    loop {
        offer(&shipper, &enact::fresh::<String>(), &["Oslo"]).await?;
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

async fn start(test: &str, store: &str, acme: &Agent) -> enact::Result<Child> {
    let mut child = Command::new(std::env::current_exe()?)
        .args([test, "--exact", "--include-ignored", "--nocapture"])
        .envs([(STORE, store), (CARRIER, &acme.address().to_string())])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let mut lines = BufReader::new(child.stdout.as_mut().ok_or("no output")?).lines();
    loop {
        let line = tokio::time::timeout(PATIENCE, lines.next_line()).await??;
        if let Some(address) = line.ok_or("the shipper has ended")?.strip_prefix("ready ") {
            acme.add_peer(shipper::NAME, address)?;
            return Ok(child);
        }
    }
}

async fn kill_often(
    test: &str,
    store: &str,
    replicas: usize,
    read: impl AsyncFn() -> enact::Result<Vec<Row>>,
) -> enact::Result<()> {
    let nobody = RawPeer::bind().await;
    let config = Config::new("acme").agent(shipper::NAME, nobody.address());
    let acme = Agent::builder(config.system(SYSTEM, system(&["acme"])));
    let acme = acme
        .role(
            role::Carrier,
            Rates {
                usual: 200,
                least: 150,
            },
        )
        .start()
        .await?;
    let (mut random, mut running, mut counts) = (fastrand::Rng::with_seed(1), Vec::new(), (0, 0));
    for _ in 0..KILLS {
        while running.len() < replicas {
            running.push(start(test, store, &acme).await?);
        }
        tokio::time::sleep(Duration::from_micros(random.u64(..120_000))).await;
        running.swap_remove(random.usize(..replicas)).kill().await?;
        counts = check(&read().await?);
    }
    let (awarded, unaffordable) = counts;
    println!("{awarded} loads were awarded, and {unaffordable} were over budget");
    assert!(awarded >= 20, "too few awards to tell: {awarded}");
    Ok(())
}

#[tokio::test]
async fn the_budget_equals_the_history_on_sqlite() -> enact::Result<()> {
    if let Ok(store) = std::env::var(STORE) {
        return ship(store).await;
    }
    let folder = tempfile::tempdir()?;
    let store = folder.path().join("shipper.db");
    let read = async || {
        let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
        let connection = rusqlite::Connection::open_with_flags(&store, flags)?;
        let query = everything("messages JOIN histories ON history = id");
        let mut query = connection.prepare(&query)?;
        let rows = query.query_map([], |row| row.try_into())?;
        Ok(rows.collect::<Result<_, _>>()?)
    };
    let test = "kills::the_budget_equals_the_history_on_sqlite";
    kill_often(test, store.to_str().ok_or("a path")?, 1, read).await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_budget_equals_the_history_among_replicas() -> enact::Result<()> {
    if let Ok(store) = std::env::var(STORE) {
        return ship(store).await;
    }
    let postgres = Postgres::start().await;
    let client = postgres.client().await;
    let read = async || {
        let rows = client.query(&everything("enact_messages"), &[]).await?;
        Ok(rows
            .iter()
            .map(|it| (it.get(0), it.get(1), it.get(2)))
            .collect())
    };
    let test = "kills::the_budget_equals_the_history_among_replicas";
    kill_often(test, &postgres.url(), 2, read).await
}
