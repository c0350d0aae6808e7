//! Members that are found, invited and admitted through a facilitator, and what they can learn.

use std::sync::Arc;

use enact::kqml::{Expr, Facilitator, Message};
use enact::store::MemoryStore;
use enact::{Agent, Builder, Config, Leaving};
use enact_tests::peer::field;
use enact_tests::tender::{msg, role};
use futures_util::StreamExt;

use super::{Haulier, assert_says, award, carriers, market, offer, shipper, soon};

async fn facilitator() -> enact::Result<Facilitator> {
    Ok(Facilitator::bind(&"tcp://127.0.0.1:0".parse()?).await?)
}

fn config(name: &str, facilitator: &Facilitator) -> Config {
    Config::new(name).facilitator(facilitator.address())
}

fn haulier(name: &str, price: i64, facilitator: &Facilitator) -> Builder {
    Agent::builder(config(name, facilitator))
        .role(role::Carrier, Haulier(price))
        .advertise(role::Carrier)
        .accept(async |_| true)
}

async fn bids(ship: &Agent, load: &str, others: &[&Agent]) -> enact::Result<Vec<String>> {
    offer(ship, load).await?;
    for agent in [ship].iter().chain(others) {
        soon(agent.idle()).await;
    }
    let bids = ship
        .seen::<msg::Bid>()
        .with(enact_tests::tender::param::LOAD, load)
        .await?;
    let mut names: Vec<_> = bids.iter().map(|it| it.carrier.clone()).collect();
    names.sort();
    Ok(names)
}

#[tokio::test]
async fn those_who_are_discovered_are_invited_and_do_not_hear_of_one_another() -> enact::Result<()>
{
    let (hub, store) = (facilitator().await?, Arc::new(MemoryStore::default()));
    let acme = haulier("acme", 9, &hub).start().await?;
    let bolt = haulier("bolt", 7, &hub).start().await?;
    let start = || shipper(config("ship", &hub)).store(store.clone()).start();
    let ship = start().await?;
    let found = ship.discover(role::Carrier).await?;
    let found: Vec<_> = found.iter().map(String::as_str).collect();
    ship.invite("main", &market(&found)).await?;
    assert_eq!([carriers(&acme), carriers(&bolt)], [["acme"], ["bolt"]]);

    let cargo = haulier("cargo", 8, &hub).start().await?;
    ship.invite("main", &market(&["cargo"])).await?;
    ship.shutdown().await;
    let ship = start().await?;
    assert_eq!(
        bids(&ship, "L1", &[&acme, &bolt, &cargo]).await?,
        ["acme", "bolt", "cargo"]
    );
    Ok(())
}

#[tokio::test]
async fn an_agent_asks_to_join_and_later_leaves() -> enact::Result<()> {
    let hub = facilitator().await?;
    let ship = shipper(config("ship", &hub).system("main", market(&[])))
        .accept(async |invitation| invitation.inviter() != "eve")
        .start()
        .await?;
    let acme = haulier("acme", 9, &hub).start().await?;
    let eve = haulier("eve", 1, &hub).start().await?;
    assert_says(eve.invite("main", &market(&["eve"])).await, "declines");
    assert_says(
        acme.invite("main", &market(&["acme", "eve"])).await,
        "may propose only itself",
    );
    acme.invite("main", &market(&["acme"])).await?;
    assert_eq!(
        (carriers(&ship), eve.systems()),
        (vec!["acme".to_owned()], vec![])
    );
    assert_eq!(bids(&ship, "L1", &[&acme]).await?, ["acme"]);

    acme.leave("main").await?;
    assert!(bids(&ship, "L2", &[&acme]).await?.is_empty());
    let awarded = award(&ship, "L1").await?;
    soon(ship.wait_for::<msg::Delivered>(&awarded)).await?;
    assert_says(ship.leave("main").await, "`ship` is no member of `main`");

    acme.invite("main", &market(&["acme"])).await?;
    assert_eq!(bids(&ship, "L3", &[&acme]).await?, ["acme"]);
    ship.remove_system("main", Leaving::Finish).await?;
    assert_says(
        acme.invite("main", &market(&["acme"])).await,
        "has been removed",
    );
    Ok(())
}

#[tokio::test]
async fn an_exposed_history_shows_a_member_only_its_own_messages() -> enact::Result<()> {
    let hub = facilitator().await?;
    let acme = haulier("acme", 9, &hub).start().await?;
    let bolt = haulier("bolt", 7, &hub).start().await?;
    let ship = shipper(config("ship", &hub))
        .expose_history()
        .start()
        .await?;
    ship.invite("main", &market(&["acme", "bolt"])).await?;
    let question = |text: &str| {
        let question: Message = text.parse().unwrap();
        question.with("receiver", Expr::word("ship"))
    };
    let mut news = acme
        .router()
        .stream(question("(monitor :content ?m)"))
        .await?;
    bids(&ship, "L1", &[&acme, &bolt]).await?;
    let awarded = award(&ship, "L1").await?;
    soon(ship.wait_for::<msg::Delivered>(&awarded)).await?;
    bids(&ship, "L2", &[&acme, &bolt]).await?;

    for _ in 0..4 {
        let content = field(&soon(news.next()).await.unwrap()?, "content");
        assert!(content.contains(r#":carrier "acme""#), "{content}");
    }
    let all = acme.router().ask(question("(ask-all :content ?m)")).await?;
    let all = all.content().and_then(Expr::as_list).unwrap();
    let is_own = |it: &Expr| it.to_string().contains(r#":carrier "acme""#);
    assert!(all.len() == 4 && all.iter().all(is_own), "{all:?}");

    ship.remove_member(role::Carrier, "main", "acme", Leaving::Discard)
        .await?;
    let asked = acme.router().ask(question("(ask-all :content ?m)")).await;
    assert_says(asked, "only for its members");
    Ok(())
}
