//! An agent and its router on one endpoint.

use enact::kqml::{Expr, FactBase, Router, Topic};
use enact::{Agent, Config, Group};
use enact_tests::peer::{RawPeer, field};
use enact_tests::purchase::role;
use enact_tests::{FixedPrice, shopper};

use super::{assert_says, buyer, config, facilitator, message, prices, seller};

#[tokio::test]
async fn one_address_serves_protocols_handlers_and_knowledge_bases() -> enact::Result<()> {
    let stock = FactBase::new();
    stock.insert("(stock fig 12)".parse()?);
    let sally = shopper("sally")
        .role(role::Seller, FixedPrice(4))
        .serve(Topic::any(), stock.read_only())
        .on("echo", async |it| Ok(it.reply(it.content()?).await?));
    let group = Group::start([shopper("bob").role(role::Buyer, ()), sally]).await?;

    assert_eq!(prices(&group["bob"], "fig").await?, [4]);
    let question = message("(ask-one :receiver sally :aspect ?n :content (stock fig ?n))");
    let answer = group["bob"].router().ask(question).await?;
    assert_eq!(answer.content(), Some(&Expr::from(12)));
    let mut stranger = RawPeer::bind().await;
    let echo = stranger.ask(&group["sally"], "(echo :content hi)").await;
    assert_eq!(field(&echo, "content"), "hi");
    let unknown = stranger.ask(&group["bob"], "(echo :content hi)").await;
    assert!(field(&unknown, "comment").contains("not understood"));
    Ok(())
}

#[tokio::test]
async fn an_agent_is_registered_from_its_start_to_its_shutdown() -> enact::Result<()> {
    let facilitator = facilitator().await;
    let bob = buyer(config("bob", &facilitator)).start().await?;
    assert!(bob.discover(role::Seller).await?.is_empty());

    let sally = seller(config("sally", &facilitator), 4).start().await?;
    assert_eq!(bob.discover(role::Seller).await?, ["sally"]);
    assert!(bob.discover(role::Buyer).await?.is_empty());
    assert!(sally.discover(role::Seller).await?.is_empty());
    let twin = seller(config("sally", &facilitator), 4).start().await;
    assert_says(twin, "`sally` cannot register");

    sally.shutdown().await;
    assert!(bob.discover(role::Seller).await?.is_empty());
    assert!(sally.router().send(message("(tell)")).await.is_err());
    let heir = Router::builder("sally").facilitator(facilitator.address());
    heir.start().await?;
    Ok(())
}

#[tokio::test]
async fn mistakes_about_the_facilitator_are_explained() -> enact::Result<()> {
    let alone = || Config::new("sally");
    assert_says(seller(alone(), 4).start().await, "need a facilitator");
    let loner = buyer(alone()).start().await?;
    assert_says(loner.discover(role::Seller).await, "a facilitator");

    let toml = "name = 'bob'\nfacilitator = 'udp://127.0.0.1:6200'";
    let over_udp = buyer(Config::from_toml(toml, "bob.toml")?).start().await;
    assert_says(over_udp, "bob.toml:2: a facilitator cannot be at udp:");

    let facilitator = facilitator().await;
    let boaster = Agent::builder(config("sally", &facilitator)).advertise(role::Seller);
    assert_says(boaster.start().await, "has no handlers for that role");
    Ok(())
}
