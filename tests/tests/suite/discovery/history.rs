//! An agent's history as a knowledge base.

use enact::kqml::{Error, Expr, FactBase, Replies, Topic};
use enact::{Agent, Config, Group};
use enact_tests::peer::{RawPeer, field};
use enact_tests::purchase::role;
use enact_tests::{Eager, FixedPrice, ask, purchase_system, shopper};
use futures_util::StreamExt;

use super::{assert_says, buyer, config, facilitator, message, prices, seller, soon};

async fn content(asker: &Agent, question: &str) -> Result<String, Error> {
    let question = message(question).with("receiver", Expr::word("sally"));
    Ok(field(&asker.router().ask(question).await?, "content"))
}

async fn next(replies: &mut Replies) -> String {
    field(&soon(replies.next()).await.unwrap().unwrap(), "content")
}

#[tokio::test]
async fn a_member_monitors_its_own_systems_and_no_others() -> enact::Result<()> {
    let facilitator = facilitator().await;
    let sally = seller(config("sally", &facilitator), 4).expose_history();
    let sally = sally.start().await?;
    let bob = buyer(config("bob", &facilitator)).start().await?;
    let ann = buyer(config("ann", &facilitator)).start().await?;
    bob.invite("b", &purchase_system("bob", "sally")).await?;
    assert_says(
        content(&ann, "(ask-all :content ?m)").await,
        "only for its members",
    );
    ann.invite("a", &purchase_system("ann", "sally")).await?;
    prices(&bob, "fig").await?;
    prices(&ann, "kiwi").await?;

    let figs = r#"(monitor :receiver sally :content (Quote :item "fig" :price ?p))"#;
    let mut figs = bob.router().stream(message(figs)).await?;
    let items = "(monitor :receiver sally :language bspl :aspect ?i :content (RFQ :item ?i))";
    let mut items = bob.router().stream(message(items)).await?;
    let first = next(&mut figs).await;
    assert!(first.starts_with("(Quote :ID \"") && first.ends_with(r#":item "fig" :price 4)"#));
    assert_eq!(next(&mut items).await, r#""fig""#);

    prices(&ann, "lime").await?;
    prices(&bob, "jam").await?;
    prices(&bob, "fig").await?;
    assert_eq!(next(&mut items).await, r#""jam""#);
    let second = next(&mut figs).await;
    assert!(second != first && second.contains("fig"), "{second}");

    for question in ["ask-all", "monitor"] {
        let question = format!("({question} :system a :content ?m)");
        assert_says(content(&bob, &question).await, "only for its members");
    }
    sally.shutdown().await;
    assert_says(soon(figs.next()).await.unwrap(), "sorry");
    Ok(())
}

#[tokio::test]
async fn every_form_of_question_reads_the_store_and_nothing_writes() -> enact::Result<()> {
    let folder = tempfile::tempdir()?;
    let sally = Config::new("sally")
        .system("main", purchase_system("bob", "sally"))
        .store(folder.path().join("sally.db"))
        .limits(|limits| limits.resident = 0);
    let sally = Agent::builder(sally).role(role::Seller, FixedPrice(4));
    let group = Group::start([
        shopper("bob").role(role::Buyer, Eager),
        sally.expose_history(),
    ])
    .await?;
    let bob = &group["bob"];
    for item in ["fig", "jam"] {
        ask(bob, item).await?;
        soon(group.idle()).await;
    }

    let id = content(
        bob,
        r#"(ask-one :aspect ?id :content (RFQ :ID ?id :item "jam"))"#,
    )
    .await?;
    let by_key = format!("(ask-all :aspect ?i :content (Buy :ID {id} :item ?i))");
    for (question, answer) in [
        (&*by_key, r#"("jam")"#),
        (
            "(ask-all :aspect ?i :content (quote :ITEM ?i))",
            r#"("fig" "jam")"#,
        ),
        (
            r#"(ask-all :aspect ?m :content (?m :item "fig"))"#,
            "(RFQ Quote Buy)",
        ),
        (r#"(ask-in :aspect x :content "jam")"#, "(x x x)"),
        (
            "(ask-if :ontology purchase :system main :content (Quote :price 4))",
            "true",
        ),
        ("(ask-if :content (Quote :price 5))", "false"),
    ] {
        assert_eq!(content(bob, question).await?, answer, "{question}");
    }
    for performative in ["stream-all", "generator"] {
        let question = message(&format!("({performative} :receiver sally :content ?m)"));
        let answers: Vec<_> = bob.router().stream(question).await?.collect().await;
        assert_eq!(answers.iter().flatten().count(), 6);
    }
    assert_says(
        content(bob, "(tell :content (Quote :price 1))").await,
        "read-only",
    );
    Ok(())
}

#[tokio::test]
async fn a_name_alone_opens_nothing_and_neither_does_an_agent_that_has_not_opted_in()
-> enact::Result<()> {
    let sally = shopper("sally").role(role::Seller, FixedPrice(4));
    let sally = sally.serve(Topic::any(), FactBase::new()).expose_history();
    let group = Group::start([shopper("bob").role(role::Buyer, ()), sally]).await?;
    prices(&group["bob"], "fig").await?;

    let question = "(ask-if :sender bob :language bspl :content (Quote :price 4))";
    assert_eq!(content(&group["bob"], question).await?, "true");
    let of_the_facts = question.replace(":language bspl", "");
    assert_eq!(content(&group["bob"], &of_the_facts).await?, "false");
    let answer = RawPeer::bind().await.ask(&group["sally"], question).await;
    assert!(field(&answer, "comment").contains("only for its members"));

    let router = group["sally"].router();
    let question = message("(ask-all :receiver bob :content ?m)");
    assert_says(router.ask(question).await, "nothing here takes");
    Ok(())
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_monitor_that_starts_amid_traffic_gets_each_message_once() -> enact::Result<()> {
    const ITEMS: usize = 60;
    let (facilitator, folder) = (facilitator().await, tempfile::tempdir()?);
    let sally = config("sally", &facilitator).store(folder.path().join("sally.db"));
    let _sally = seller(sally, 4).expose_history().start().await?;
    let bob = buyer(config("bob", &facilitator)).start().await?;
    bob.invite("deal", &purchase_system("bob", "sally")).await?;

    let question = message("(monitor :receiver sally :aspect ?i :content (Quote :item ?i))");
    let mut monitors = Vec::new();
    for item in 0..ITEMS {
        ask(&bob, &item.to_string()).await?;
        monitors.push(bob.router().stream(question.clone()).await?);
    }
    for monitor in &mut monitors {
        let mut seen = std::collections::BTreeSet::new();
        while seen.len() < ITEMS {
            assert!(seen.insert(next(monitor).await));
        }
    }
    ask(&bob, "last").await?;
    for monitor in &mut monitors {
        assert_eq!(next(monitor).await, r#""last""#);
    }
    Ok(())
}
