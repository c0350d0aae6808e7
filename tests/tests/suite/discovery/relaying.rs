//! Enactments between agents that have no address for one another.

use enact::Config;
use enact::kqml::{Facilitator, Router};
use enact_tests::purchase::msg;
use enact_tests::{ask, purchase_system};
use tokio::sync::mpsc;

use super::{buyer, config, facilitator, prices, seller, soon};

#[tokio::test]
async fn a_configured_system_needs_no_addresses_and_waits_for_an_absent_peer() -> enact::Result<()>
{
    let facilitator = facilitator().await;
    let file = |name| {
        let text = format!(
            "name = '{name}'\nfacilitator = '{}'\n\
             [systems.main]\nprotocol = 'Purchase'\nroles = {{ Buyer = 'bob', Seller = 'sally' }}\n\
             [systems.other]\nprotocol = 'Rent'\nroles = {{ Tenant = 'tom' }}",
            facilitator.address()
        );
        Config::from_toml(&text, "agent.toml")
    };
    let (sender, mut errors) = mpsc::unbounded_channel();
    let bob = buyer(file("bob")?).on("error", move |it| {
        let _ = sender.send(it.message().clone());
        async { Ok(()) }
    });
    let bob = bob.start().await?;
    let ticket = ask(&bob, "fig").await?.remove(0);
    let error = soon(errors.recv()).await.unwrap();
    assert!(error.get("absent").unwrap().is("sally"), "{error}");

    let _sally = seller(file("sally")?, 4).start().await?;
    assert_eq!(soon(bob.wait_for::<msg::Quote>(&ticket)).await?.price, 4);
    soon(bob.idle()).await;
    assert_eq!((bob.counts().refused, bob.parked().len()), (0, 0));
    Ok(())
}

#[tokio::test]
async fn relaying_and_advertisements_outlast_a_restart_of_the_facilitator() -> enact::Result<()> {
    let facilitator = facilitator().await;
    let sally = seller(config("sally", &facilitator), 4).start().await?;
    let bob = buyer(config("bob", &facilitator)).start().await?;
    bob.invite("deal", &purchase_system("bob", "sally")).await?;

    let address = facilitator.address();
    facilitator.close().await;
    let ticket = ask(&bob, "fig").await?.remove(0);
    let _facilitator = Facilitator::bind(&address).await?;
    assert_eq!(soon(bob.wait_for::<msg::Quote>(&ticket)).await?.price, 4);
    sally.router().registered().await?;
    let sellers = bob.discover(enact_tests::purchase::role::Seller).await?;
    assert_eq!(sellers, ["sally"]);
    Ok(())
}

#[tokio::test]
async fn agents_with_addresses_go_on_without_the_facilitator() -> enact::Result<()> {
    let facilitator = facilitator().await;
    let at = |name, address| config(name, &facilitator).agent(name, address);
    let _sally = seller(at("sally", "tcp://127.0.0.1:0"), 4).start().await?;
    let bob = buyer(at("bob", "udp://127.0.0.1:0")).start().await?;
    bob.invite("deal", &purchase_system("bob", "sally")).await?;
    facilitator.close().await;
    assert_eq!(prices(&bob, "fig").await?, [4]);
    Ok(())
}

#[tokio::test]
async fn an_invitation_does_not_move_a_known_peer() -> enact::Result<()> {
    let facilitator = facilitator().await;
    let real_bob = buyer(Config::new("bob")).start().await?;
    let sally = config("sally", &facilitator).agent("bob", real_bob.address());
    let sally = seller(sally, 4).start().await?;
    let namesake = Router::builder("bob")
        .listen("udp://127.0.0.1:0".parse()?)
        .facilitator(facilitator.address())
        .start()
        .await?;
    let invitation = "(invite :receiver sally :language bspl :ontology Purchase :system deal
        :content ((Buyer bob) (Seller sally)))";
    namesake.ask(invitation.parse()?).await?;

    real_bob.add_peer("sally", sally.address())?;
    real_bob.add_system("deal", &purchase_system("bob", "sally"))?;
    assert_eq!(prices(&real_bob, "fig").await?, [4]);
    Ok(())
}
