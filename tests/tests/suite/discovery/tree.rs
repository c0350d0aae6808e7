//! Agents in different branches of a tree of facilitators.

use enact::kqml::Facilitator;
use enact_tests::purchase::{msg, role};
use enact_tests::{ask, purchase_system};

use super::{buyer, config, facilitator, prices, seller, soon};

#[tokio::test]
async fn systems_form_between_branches_and_outlast_a_restart_of_the_root() -> enact::Result<()> {
    let (root, anywhere) = (facilitator().await, "tcp://127.0.0.1:0".parse()?);
    let branch = |name| {
        Facilitator::builder(name)
            .parent(root.address())
            .bind(&anywhere)
    };
    let (east, west) = (branch("east").await?, branch("west").await?);
    let _far = seller(config("far", &west), 4).start().await?;
    let _near = seller(config("near", &east), 5).start().await?;
    let bob = buyer(config("bob", &east)).start().await?;
    assert_eq!(bob.discover(role::Seller).await?, ["near", "far"]);
    bob.invite("far", &purchase_system("bob", "far")).await?;
    assert_eq!(prices(&bob, "fig").await?, [4]);

    let address = root.address();
    root.close().await;
    let ticket = ask(&bob, "date").await?.remove(0);
    assert_eq!(bob.discover(role::Seller).await?, ["near"]);
    bob.invite("near", &purchase_system("bob", "near")).await?;
    let _root = Facilitator::bind(&address).await?;
    assert_eq!(soon(bob.wait_for::<msg::Quote>(&ticket)).await?.price, 4);
    assert_eq!(prices(&bob, "plum").await?, [4, 5]);
    Ok(())
}
