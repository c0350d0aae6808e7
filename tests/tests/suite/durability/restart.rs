//! What is back after a restart, from a file that was just written and from one of each format.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use enact::__private::archive::back_up;
use enact::{After, Agent, Config, Decision, Enactment, Seen, Trigger, Uuid};
use enact_tests::peer::{RawPeer, field, tell};
use enact_tests::purchase::{self, msg, out, param, role};
use enact_tests::{FixedPrice, here, purchase_system};
use tempfile::TempDir;

use super::{config, rfq};

/// Quotes 4, but fails on the third RFQ and never finishes the fourth.
struct Uneven;

impl purchase::Seller for Uneven {
    async fn on_rfq(
        &self,
        rfq: &msg::Rfq,
        e: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        e.send(out::Quote { price: 4 })?;
        match rfq.id.as_u128() {
            3 => Err(enact::Error::new("out of stock")),
            4 => std::future::pending().await,
            _ => Ok(()),
        }
    }
}

async fn rescind(d: Decision, quote: Seen<msg::Quote>) -> enact::Result<()> {
    for form in d.forms::<msg::Rescind>().with(param::ID, quote.id).await? {
        d.send(&form, out::Rescind { rescinded: true })?;
    }
    Ok(())
}

/// Leaves one purchase finished, one quote unacknowledged with its deadline pending, one handler
/// parked and one unfinished, and a system that was formed at run time. The `backup` is made before
/// the agent stops.
async fn leave_work_undone(store: &Path, backup: &Path) -> enact::Result<()> {
    let mut bob = RawPeer::bind().await;
    let config = config("sally")
        .store(store)
        .agent("bob", bob.address())
        .limits(|limits| limits.attempts = 1);
    let deadline = Trigger::sent().delayed(Duration::from_secs(7));
    let sally = Agent::builder(config)
        .role(role::Seller, Uneven)
        .decide_on(deadline, rescind)
        .start()
        .await?;
    sally.add_peer("eve", "udp://127.0.0.1:9")?;
    sally.add_system("late", &purchase_system("eve", "sally"))?;

    bob.ask(&sally, tell("bob", "a", &rfq(1))).await;
    let label = field(&bob.next(&["tell"]).await, "reply-with");
    let buy = tell(
        "bob",
        "b",
        &format!(
            r#"Buy :ID "{}" :item "fig" :price 4 :done true"#,
            Uuid::from_u128(1)
        ),
    );
    bob.ask(&sally, format!("(reply :in-reply-to {label}) {buy}"))
        .await;
    for number in 2..=4 {
        assert!(
            bob.ask(&sally, tell("bob", "c", &rfq(number)))
                .await
                .is("reply")
        );
    }
    back_up(store.as_ref(), backup.as_ref())?;
    sally.shutdown().await;
    Ok(())
}

pub(crate) async fn finish_the_work(store: impl AsRef<OsStr>) -> enact::Result<()> {
    let mut bob = RawPeer::bind().await;
    let builder = Agent::builder(config("sally").store(store).agent("bob", bob.address()))
        .role(role::Seller, FixedPrice(9));
    let sally = builder
        .decide_on(Trigger::sent().delayed(Duration::from_hours(1)), rescind)
        .start()
        .await?;
    // A message may come again before its acknowledgement is read.
    let mut allowed = Vec::new();
    let mut expect = async |contents: &[(&str, u128, &str)]| {
        let mut awaited: Vec<String> = contents
            .iter()
            .map(|(name, number, rest)| {
                format!(r#"({name} :ID "{}" {rest})"#, Uuid::from_u128(*number))
            })
            .collect();
        allowed.extend(awaited.clone());
        while !awaited.is_empty() {
            let message = bob.next(&["tell"]).await;
            let content = field(&message, "content");
            assert!(allowed.contains(&content), "{content}");
            awaited.retain(|other| *other != content);
            bob.send(
                &sally,
                format!("(reply :in-reply-to {})", field(&message, "reply-with")),
            )
            .await;
        }
    };
    let (first_price, new_price) = (r#":item "fig" :price 4"#, r#":item "fig" :price 9"#);
    expect(&[
        ("Quote", 2, first_price),
        ("Quote", 4, new_price),
        ("Rescind", 2, ":price 4 :rescinded true"),
    ])
    .await;

    let parked = sally.parked();
    assert!(
        parked.len() == 1
            && parked[0].error == "out of stock"
            && parked[0].what.contains("receiving RFQ"),
        "{parked:?}"
    );
    assert!(sally.retry(parked[0].id));
    expect(&[("Quote", 3, new_price)]).await;

    assert!(
        bob.ask(&sally, tell("bob", "again", &rfq(1)))
            .await
            .is("reply")
    );
    assert!(
        bob.ask(&sally, tell("bob", "other", &rfq(1).replace("fig", "jam")))
            .await
            .is("error")
    );
    let (d, counts) = (sally.decision(), sally.counts());
    assert_eq!((counts.duplicates, counts.open), (1, 3));
    assert_eq!(
        d.sent::<msg::Quote>()
            .await?
            .iter()
            .map(|quote| quote.price)
            .collect::<Vec<_>>(),
        [4, 4, 9, 9]
    );
    assert_eq!(d.received::<msg::Buy>().one().await?.id, Uuid::from_u128(1));
    assert!(d.forms::<msg::Quote>().in_system("late").await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn a_restarted_agent_repeats_its_first_price_and_finishes_its_work() -> enact::Result<()> {
    let folder = TempDir::new()?;
    let [stopped, running] = ["stopped.db", "running.db"].map(|it| folder.path().join(it));
    leave_work_undone(&stopped, &running).await?;
    // Once the agent has stopped, SQL too finds all of its forms and tasks.
    for (rows, count) in [("forms", 3), ("notes WHERE key LIKE 'task/%'", 5)] {
        let sql = format!("SELECT count(*) FROM {rows}");
        assert_eq!(super::formats::number(&stopped, &sql)?, count, "{rows}");
    }
    if let Ok(fixture) = std::env::var("ENACT_NEW_FIXTURE") {
        std::fs::copy(&stopped, &fixture)?;
        std::fs::copy(&running, fixture.replace(".db", "-running.db"))?;
    }
    tokio::try_join!(finish_the_work(&stopped), finish_the_work(&running)).map(drop)
}

/// The last has pending changes, and messages that are not indexed.
#[tokio::test]
async fn a_store_of_each_format_opens_whole() -> enact::Result<()> {
    let folder = TempDir::new()?;
    let finish = |name: &'static str| {
        let store = folder.path().join(name);
        async move {
            std::fs::copy(here(&format!("fixtures/{name}")), &store)?;
            finish_the_work(&store).await
        }
    };
    let names = ["store-1.db", "store-2.db", "store-2-running.db"];
    futures_util::future::try_join_all(names.map(finish)).await?;
    Ok(())
}

/// An agent asks the store only about a key that is no higher than those that have left memory.
#[tokio::test]
async fn a_key_that_has_left_memory_is_never_taken_for_new() -> enact::Result<()> {
    let (mut bob, folder) = (RawPeer::bind().await, TempDir::new()?);
    // Each start takes these in turn. A capital is another spelling of the same key.
    let keys = [0xa2_u128, 0xa1, 0xa5, 0xa3, 0xa9, 0xa7, 0xaf];
    for known in [0_usize, 3, 5] {
        let config = config("sally").store(folder.path().join("sally.db"));
        let config = (config.agent("bob", bob.address())).limits(|it| it.resident = 1);
        let sally = Agent::builder(config)
            .role(role::Seller, ())
            .start()
            .await?;
        let (old, count) = (&keys[..known], keys.len().min(2 + known.max(1)));
        for (item, keys, answer) in [
            ("jam", old, "error"),
            ("fig", &keys[known..count], "reply"),
            ("jam", &keys[..count], "error"),
        ] {
            for key in keys.iter().copied().map(Uuid::from_u128) {
                let id = if item == "fig" {
                    format!("{key:X}")
                } else {
                    key.to_string()
                };
                let rfq = tell("bob", "a", &format!(r#"RFQ :ID "{id}" :item "{item}""#));
                assert!(bob.ask(&sally, rfq).await.is(answer), "{item} for {id}");
            }
        }
        sally.shutdown().await;
    }
    Ok(())
}

#[tokio::test]
async fn a_store_is_not_lent_to_another_agent_or_another_system_of_the_same_name()
-> enact::Result<()> {
    let store = enact::store::MemoryStore::default();
    let start = |config: Config| {
        Agent::builder(config.agent("bob", "local://b").agent("eve", "local://e"))
            .role(role::Seller, ())
            .store(store.clone())
            .start()
    };
    start(config("sally")).await?.shutdown().await;
    assert_eq!(
        start(Config::new("sam")).await.unwrap_err().to_string(),
        "the store belongs to the agent `sally`, not `sam`"
    );
    let error = start(Config::new("sally").system("main", purchase_system("eve", "sally")))
        .await
        .unwrap_err();
    assert!(error.to_string().contains("a system never changes"));
    Ok(())
}
