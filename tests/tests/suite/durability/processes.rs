//! Real processes, killed again and again, on real sockets and real files.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use enact::kqml::Reader;
use enact::store::{Search, SqliteStore, Store};
use enact_tests::peer::{PATIENCE, field, tell};
use fastrand::Rng;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::net::UdpSocket;
use tokio::process::{Child, ChildStdout, Command};

const TRADER: &str = env!("CARGO_BIN_EXE_trader");

struct Trader {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    address: SocketAddr,
}

impl Trader {
    async fn start(
        mut command: Command,
        name: &str,
        store: &Path,
        peer: &UdpSocket,
        purchases: usize,
    ) -> enact::Result<Self> {
        command
            .arg(name)
            .arg(store)
            .arg(format!("udp://{}", peer.local_addr()?))
            .arg(purchases.to_string());
        let mut child = command.stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut line = None;
        while line.is_none() {
            line = lines
                .next_line()
                .await?
                .expect("it starts")
                .strip_prefix("udp://")
                .map(str::parse);
        }
        Ok(Self {
            child,
            lines,
            address: line.unwrap()?,
        })
    }
}

/// One side of the relay: a trader's store, the socket that it talks to, and where it is now.
struct Side {
    name: &'static str,
    store: PathBuf,
    socket: UdpSocket,
    address: Mutex<Option<SocketAddr>>,
}

/// Loses a tenth of the packets and repeats a tenth. It fails if any enactment ever has two
/// different messages from this side, apart from Bob's RFQ and his one answer.
async fn relay(from: &Side, to: &Side) -> enact::Result<()> {
    let (mut rng, mut packet, mut said) = (Rng::with_seed(1), vec![0; 1 << 16], HashMap::new());
    loop {
        let Ok(size) = from.socket.recv(&mut packet).await else {
            continue;
        };
        let mut reader = Reader::new();
        reader.push(&packet[..size]);
        for message in std::iter::from_fn(|| reader.read())
            .map(Result::unwrap)
            .filter(|message| message.is("tell"))
        {
            let content = field(&message, "content");
            let key = (
                content.starts_with("(RFQ"),
                content.split('"').nth(1).unwrap().to_owned(),
            );
            assert_eq!(*said.entry(key).or_insert_with(|| content.clone()), content);
        }
        let address = *to.address.lock().unwrap();
        for address in address
            .into_iter()
            .cycle()
            .take([0, 2, 1, 1, 1, 1, 1, 1, 1, 1][rng.usize(..10)])
        {
            let _ = to.socket.send_to(&packet[..size], address).await;
        }
    }
}

/// Kills a trader after a random amount of progress and starts it again, until it ends by itself.
async fn harass(side: &Side, purchases: usize, kills: &Mutex<usize>) -> enact::Result<()> {
    let mut rng = Rng::with_seed(side.name.len() as u64);
    loop {
        let mut trader = Trader::start(
            Command::new(TRADER),
            side.name,
            &side.store,
            &side.socket,
            purchases,
        )
        .await?;
        *side.address.lock().unwrap() = Some(trader.address);
        for _ in 0..rng.usize(1..=purchases * 3 / 50 / 20) {
            if trader.lines.next_line().await?.is_none() {
                assert!(trader.child.wait().await?.success());
                return Ok(());
            }
        }
        tokio::time::sleep(std::time::Duration::from_micros(rng.u64(..20_000))).await;
        trader.child.kill().await?;
        *kills.lock().unwrap() += 1;
    }
}

async fn messages(store: &Path) -> enact::Result<Vec<(String, String)>> {
    let rows = SqliteStore::open(store)?
        .search(vec![Search::default()])
        .await?
        .concat();
    Ok(rows
        .into_iter()
        .map(|(_, entry)| (entry.message, entry.bindings))
        .collect())
}

#[tokio::test]
#[ignore = "takes a minute"]
async fn ten_thousand_purchases_survive_sigkill_and_the_stores_agree() -> enact::Result<()> {
    const PURCHASES: usize = 10_000;
    let folder = TempDir::new()?;
    let side = async |name| Side {
        name,
        store: folder.path().join(name),
        socket: UdpSocket::bind("127.0.0.1:0").await.unwrap(),
        address: Mutex::default(),
    };
    let (bob, sally, kills) = (
        side("bob").await,
        side("sally").await,
        Arc::new([Mutex::new(0), Mutex::new(0)]),
    );
    let run = async {
        tokio::select! {
            finished = harass(&bob, PURCHASES, &kills[0]) => finished,
            _ = harass(&sally, PURCHASES, &kills[1]) => panic!("the seller ended"),
            _ = futures_util::future::join(relay(&bob, &sally), relay(&sally, &bob)) => panic!("the relay ended"),
        }
    };
    tokio::time::timeout(PATIENCE * 10, run).await??;
    let kills = kills
        .iter()
        .map(|kills| *kills.lock().unwrap())
        .collect::<Vec<_>>();
    println!("kills: {kills:?}");
    assert!(kills.iter().all(|&kills| kills >= 20), "{kills:?}");

    let bought = messages(&bob.store).await?;
    // The last seller was killed as its task was dropped, and lets go of its store as it dies.
    std::fs::File::open(sally.store.with_extension("lock"))?.lock()?;
    let sold = messages(&sally.store).await?;
    assert_eq!((bought.len(), sold.len()), (3 * PURCHASES, 3 * PURCHASES));
    assert_eq!(BTreeSet::from_iter(bought), BTreeSet::from_iter(sold));
    Ok(())
}

/// A limit on the size of files makes writes fail as a full disk does.
#[cfg(unix)]
#[tokio::test]
async fn a_full_disk_is_reported_and_loses_nothing_that_was_acknowledged() -> enact::Result<()> {
    let (folder, bob) = (TempDir::new()?, UdpSocket::bind("127.0.0.1:0").await?);
    let store = folder.path().join("sally.db");
    let mut limited = Command::new("sh");
    limited
        .args([
            "-c",
            r#"trap "" XFSZ; ulimit -f 1000; exec "$0" "$@""#,
            TRADER,
        ])
        .stderr(Stdio::piped());
    let mut sally = Trader::start(limited, "sally", &store, &bob, 0).await?;
    let mut reports = BufReader::new(sally.child.stderr.take().unwrap()).lines();

    let (mut heard, mut packet, mut sent) = (String::new(), vec![0; 1 << 16], 0);
    let report = loop {
        if heard.matches("(reply").count() == sent {
            bob.send_to(
                tell("bob", "x", &super::rfq(sent as u128)).as_bytes(),
                sally.address,
            )
            .await?;
            sent += 1;
        }
        tokio::select! {
            biased;
            size = bob.recv(&mut packet) => heard.push_str(str::from_utf8(&packet[..size?])?),
            report = reports.next_line() => break report?.unwrap(),
        }
    };
    assert!(
        report.contains("the store failed") && report.contains("sally.db"),
        "{report}"
    );
    sally.child.kill().await?;

    let stored = messages(&store).await?;
    assert!(
        sent > 2
            && stored.iter().filter(|(name, _)| name == "RFQ").count()
                >= heard.matches("(reply").count()
    );
    for price in heard
        .split(":price ")
        .skip(1)
        .filter_map(|rest| rest.split_once(')'))
    {
        assert!(
            stored
                .iter()
                .any(|(_, bindings)| bindings.contains(price.0)),
            "{price:?} was sent and not stored"
        );
    }
    Ok(())
}
