//! What goes between branches, and what does not.

use enact::kqml::{Expr, Facilitator, FactBase, MAX_DEPTH, MAX_SIZE, Router, Topic};
use futures_util::TryStreamExt;

use super::cable::{Cable, State};
use super::{OFFER, Tree, branch};
use crate::support::{Wire, address, agent, expr, facilitator, message};

#[tokio::test]
async fn names_and_addresses_are_found_as_soon_as_they_are_acknowledged() {
    let tree = Tree::start().await;
    let mut ann = Wire::named("ann", &tree.harbour, "").await;
    let listens = "(transport-address :content \"udp://127.0.0.1:7\")";
    let mut bob = Wire::named("Bob", &tree.west, listens).await;
    ann.say("(Weigh :receiver BOB :content (x 007 |a b| '\"q\"))")
        .await;
    let untouched = "(Weigh :receiver BOB :content (x 007 |a b| '\"q\") :sender ann)";
    assert_eq!(bob.next().await, message(untouched));
    ann.asks(
        "(transport-address :name bob)",
        "(reply :content \"udp://127.0.0.1:7\")",
    )
    .await;
    ann.asks("(tell :receiver nobody)", "(error :absent nobody)")
        .await;
    ann.asks("(tell :sender bob :receiver ann)", "(error)")
        .await;

    let mut guest = Wire::to(&tree.harbour.address()).await;
    guest.say("(ask-if :receiver bob)").await;
    bob.hears("(ask-if :sender guest-1.harbour)").await;
    bob.say("(reply :receiver guest-1.harbour)").await;
    guest.hears("(reply :sender Bob)").await;
}

#[tokio::test]
async fn an_address_within_a_process_does_not_cross_a_socket() {
    let root = facilitator().await;
    let east = branch("east", root.address()).await;
    let mut ann = Wire::named("ann", &east, "(transport-address :content \"local://a\")").await;
    ann.asks("(transport-address :name ann)", "(reply)").await;
    let mut bob = Wire::named("bob", &root, "").await;
    bob.asks("(transport-address :name ann)", "(sorry)").await;
}

#[tokio::test]
async fn the_nearest_provider_comes_first() {
    let tree = Tree::start().await;
    let mut providers = Vec::new();
    for (name, hub) in [
        ("w", &tree.west),
        ("r", &tree.root),
        ("e", &tree.east),
        ("h", &tree.harbour),
    ] {
        providers.push(Wire::named(name, hub, OFFER).await);
    }
    for (asker, all) in
        providers
            .iter_mut()
            .zip(["(w r e h)", "(r w e h)", "(e r h w)", "(h e r w)"])
    {
        asker
            .asks(
                "(recommend-all :content (ask-one))",
                &format!("(reply :content {all})"),
            )
            .await;
        asker
            .asks(
                "(recommend :content (ask-one))",
                &format!("(reply :content {})", &all[1..2]),
            )
            .await;
    }
    let mut joe = Wire::named("joe", &tree.harbour, "").await;
    while let Some(mut nearest) = providers.pop() {
        joe.say("(recruit :content (ask-one)) (ask-one :content bare)")
            .await;
        nearest.hears("(ask-one :sender joe)").await;
        nearest.hears("(ask-one :content bare)").await;
        nearest
            .asks("(unadvertise :reply-with u :content (ask-one))", "(reply)")
            .await;
        assert_eq!(joe.catches_up().await, []);
    }
}

#[tokio::test]
async fn routers_are_brokered_recruited_and_followed_between_branches() -> enact::Result<()> {
    let tree = Tree::start().await;
    let mut tickers = Vec::new();
    for (name, hub) in [("far", &tree.west), ("near", &tree.root)] {
        let prices = FactBase::new();
        prices.insert(expr(&format!("(price {name} 1)")));
        prices.insert(expr(&format!("(price {name} 2)")));
        let ticker = agent(name, hub).serve(Topic::any(), prices).start().await?;
        ticker
            .advertise(message("(* :content (price ?x ?y))"))
            .await?;
        tickers.push(ticker);
    }
    let joe = agent("joe", &tree.harbour).start().await?;
    for (wrapper, question, answers) in [
        ("broker-all", "ask-one", "(((price near 1) (price far 1)))"),
        ("broker", "ask-one", "((price near 1))"),
        ("broker", "stream-all", "((price near 1) (price near 2))"),
        ("recruit", "generator", "((price near 1) (price near 2))"),
        ("forward :to far", "ask-one", "((price far 1))"),
        (
            "route :to far",
            "stream-all",
            "((price far 1) (price far 2))",
        ),
    ] {
        let asked = message(&format!(
            "({wrapper} :content ({question} :content (price ?x ?y)))"
        ));
        let heard: Vec<_> = joe.stream(asked).await?.try_collect().await?;
        let heard = heard.iter().map(|it| it.content().unwrap().clone());
        assert_eq!(Expr::list(heard), expr(answers), "{wrapper} {question}");
    }
    Ok(())
}

#[tokio::test]
async fn a_brokered_provider_that_leaves_another_branch_gives_sorry() {
    let tree = Tree::start().await;
    let mut bob = Wire::named("bob", &tree.west, OFFER).await;
    let mut ann = Wire::named("ann", &tree.harbour, "").await;
    ann.say("(broker :reply-with q :content (ask-one))").await;
    let asked = bob
        .hears("(ask-one :sender facilitator :receiver bob)")
        .await;
    let mut eve = Wire::named("eve", &tree.west, "").await;
    let label = asked.get("reply-with").unwrap();
    eve.say(&format!("(reply :in-reply-to {label} :content forged)"))
        .await;
    assert_eq!(eve.catches_up().await, []);
    drop(bob);
    ann.hears("(sorry :in-reply-to q)").await;
}

#[tokio::test]
async fn traffic_within_a_branch_stays_there_and_the_rest_crosses_once() {
    let root = facilitator().await;
    let cable = Cable::new(State::To(root.address())).await;
    let east = branch("east", cable.address.clone()).await;
    let harbour = branch("harbour", east.address()).await;
    let news = "(subscribe :content (tell :content (news ?x)))";
    let mut outside = [
        Wire::named("cy :group all", &root, &format!("{OFFER}{news}")).await,
        Wire::named("di :group all", &root, news).await,
    ];
    let prices = "(subscribe :content (tell :content (price ?x)))";
    let mut bob = Wire::named("bob :group dock", &east, &format!("{OFFER}{prices}")).await;
    let mut ann = Wire::named("ann", &harbour, "").await;
    for inside in [
        "(tell :receiver bob :content private)",
        "(tell :receiver dock :content private)",
        "(tell :content (price private))",
        "(ask-one :content private)",
        "(forward :to bob :content (tell :content private))",
        "(route :to bob :content (tell :content private))",
        "(recruit :content (ask-one :content private))",
        "(broker :content (ask-one :content private))",
    ] {
        ann.say(&format!("(tell :content (gossip private)) {inside}"))
            .await;
        assert!(bob.next().await.to_string().contains("private"), "{inside}");
    }
    for (word, public) in [
        ("told", "(tell :content (news told))"),
        ("grouped", "(tell :receiver all :content grouped)"),
        ("shouted", "(broadcast :content (tell :content shouted))"),
    ] {
        ann.say(public).await;
        assert_eq!(ann.catches_up().await, []);
        for wire in &mut outside {
            assert_eq!(wire.catches_up().await.len(), 1, "{public}");
        }
        assert_eq!(cable.carried().matches(word).count(), 1, "{public}");
    }
    assert!(!cable.carried().contains("private"));
}

#[tokio::test]
async fn the_longest_and_deepest_messages_cross_links() {
    let tree = Tree::start().await;
    let deep = format!("{}{}", "(".repeat(MAX_DEPTH - 2), ")".repeat(MAX_DEPTH - 2));
    let mut bob = Wire::named(
        "bob",
        &tree.west,
        &format!("(advertise :content (ask-if :content {deep}))"),
    )
    .await;
    let mut ann = Wire::named("ann", &tree.east, "").await;
    ann.asks("(recommend :content (ask-if))", "(reply :content bob)")
        .await;
    let long = |length| {
        format!(
            "(tell :receiver bob :reply-with r :content \"{}\")",
            "x".repeat(length)
        )
    };
    for text in [
        format!("(tell :receiver bob :content ({deep}))"),
        long(MAX_SIZE - 100),
    ] {
        ann.say(&text).await;
        assert!(bob.next().await.content() == message(&text).content());
    }
    // It is too long only once it has a `:sender`.
    ann.asks(&long(MAX_SIZE - 50), "(sorry :in-reply-to r)")
        .await;
    ann.say("(tell :receiver bob :content still)").await;
    bob.hears("(tell :content still)").await;
}

#[tokio::test]
async fn a_tree_can_be_within_one_process() -> enact::Result<()> {
    let root = Facilitator::bind(&address("local://")).await?;
    let east = Facilitator::builder("east").parent(root.address());
    let east = east.bind(&address("local://")).await?;
    let ticker = agent("ticker", &east).serve(Topic::any(), FactBase::new());
    let _ticker = ticker.start().await?;
    let joe = Router::builder("joe")
        .facilitator(root.address())
        .start()
        .await?;
    let answer = joe
        .ask(message("(ask-if :receiver ticker :content x)"))
        .await?;
    assert_eq!(answer.content(), Some(&expr("false")));
    Ok(())
}
