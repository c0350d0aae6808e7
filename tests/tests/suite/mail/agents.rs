//! Agents and routers that talk by mail.

use enact::kqml::{Expr, FactBase, Router, Topic};
use enact::transport::{Security, Transport};
use enact::{Codec, Config, Peer};
use enact_tests::{ask, purchase_system};

use super::{NEVER, Post, SECRET, SOON, bind, config, mailto, purchase, rfq, until};
use crate::nats::agents::{buyer, complete, order, seller, trade};
use crate::nats::conformance::{address, message, receive, soon};

#[tokio::test]
async fn many_messages_share_a_mail_and_no_mail_is_left() {
    let post = Post::start();
    let bob = buyer(config(&post, "bob", NEVER)).await;
    let tickets = order(&bob, 1000).await;
    let sally = seller(config(&post, "sally", NEVER)).await;
    complete(&bob, &tickets).await;
    post.until(|it| it.count("bob") + it.count("sally") == 0)
        .await;
    assert_eq!((sally.counts().received, bob.counts().resent), (2000, 0));
    assert!(post.state().submitted.len() < 100);
}

#[tokio::test]
async fn what_is_lost_or_put_off_is_sent_again() {
    let post = Post::start();
    post.change(|it| {
        it.is_losing = true;
        it.is_basic = true;
        it.refusals = ["451 4.7.1 greylisted", "530 5.7.0 log in first"].into();
    });
    let bob = buyer(config(&post, "bob", SOON)).await;
    let sally = seller(config(&post, "sally", SOON)).await;
    let tickets = order(&bob, 1).await;
    post.until(|it| !it.submitted.is_empty()).await;
    post.change(|it| it.is_losing = false);
    complete(&bob, &tickets).await;
    assert!(bob.counts().resent > 0 && bob.parked().is_empty());
    assert_eq!(sally.counts().received, 2);
}

#[tokio::test]
async fn a_message_for_a_system_that_the_peer_lacks_waits_as_long_as_a_lost_one() {
    let post = Post::start();
    let bob = buyer(config(&post, "bob", NEVER)).await;
    let sally = bind("sally", post.options("sally"), &["bob"]).await;
    ask(&bob, "fig").await.unwrap();
    let (packet, asked) = receive(&sally, 1).await;
    let label = asked[0].get("reply-with").unwrap();
    let refusal =
        format!("(error :sender sally :in-reply-to {label} :code unknown-system :comment \"no\")");
    sally.send(&packet.from, refusal.as_bytes()).unwrap();
    post.until(|it| it.submitted.len() == 2 && it.count("bob") == 0)
        .await;
    // By the time of this answer, a wait of the usual length would have been over.
    sally.send(&packet.from, b"(ping :reply-with p)").unwrap();
    let answers = receive(&sally, 1).await.1;
    assert_eq!(answers[0].get("in-reply-to"), Some(&Expr::word("p")));
    assert_eq!(bob.counts().resent, 0);
}

#[tokio::test]
async fn a_peer_speaks_only_under_its_own_name() {
    let post = Post::start();
    let options = post
        .options("sally")
        .secret("bob", SECRET)
        .secret("Bob", SECRET);
    let sally = seller(
        purchase("sally")
            .agent("Bob", mailto("other"))
            .mail(options),
    )
    .await;
    let other = bind("other", post.options("other"), &["sally"]).await;
    other
        .send(&sally.address(), rfq("bob", 1).as_bytes())
        .unwrap();
    let refusal = receive(&other, 1).await.1[0].to_string();
    assert!(
        refusal.contains("has not proved the name `bob`"),
        "{refusal}"
    );
    assert_eq!(sally.counts().received, 0);
}

#[tokio::test]
async fn insecure_agents_need_no_secret() {
    let post = Post::start();
    let config =
        |name| purchase(name).security(Security::insecure().mail(post.options(name).resend(SOON)));
    trade(buyer(config("bob")).await, seller(config("sally")).await).await;
}

#[tokio::test]
async fn an_agent_that_listens_elsewhere_can_have_a_mailbox_too() {
    let post = Post::start();
    let options = post
        .options("sally")
        .secret("bob", SECRET)
        .address(mailto("sally"));
    let sally = seller(purchase("sally").agent("sally", "local://").mail(options)).await;
    assert_eq!(sally.address().scheme(), "local");
    trade(buyer(config(&post, "bob", NEVER)).await, sally).await;
}

#[tokio::test]
async fn peers_with_the_json_codec_trade_by_mail() {
    let post = Post::start();
    let json = |name: &str, other: &str| {
        config(&post, name, SOON).agent(other, Peer::new(mailto(other)).codec(Codec::Json))
    };
    let (bob, sally) = (
        buyer(json("bob", "sally")).await,
        seller(json("sally", "bob")).await,
    );
    order(&bob, 20).await;
    until(|| sally.counts().received == 40).await;
    assert_eq!(sally.counts().rejected + bob.counts().rejected, 0);
}

#[tokio::test]
async fn mail_that_came_before_its_peer_was_added_is_read_then() {
    let post = Post::start();
    let options = post.options("sally").secret("bob", SECRET);
    let sally = seller(
        Config::new("sally")
            .agent("sally", mailto("sally"))
            .mail(options),
    )
    .await;
    let bob = buyer(config(&post, "bob", NEVER)).await;
    let tickets = order(&bob, 1).await;
    post.until(|it| it.delivered.iter().any(|mail| mail.fetches > 0))
        .await;
    sally.add_peer("bob", mailto("bob")).unwrap();
    sally
        .add_system("main", &purchase_system("bob", "sally"))
        .unwrap();
    complete(&bob, &tickets).await;
}

#[tokio::test]
async fn routers_ask_and_answer_by_mail() {
    let post = Post::start();
    let router = |name: &str, other: &str| {
        let options = post.options(name).secret(other, SECRET).resend(SOON);
        let builder = Router::builder(name).security(Security::default().mail(options));
        builder
            .listen(address(&mailto(name)))
            .peer(other, address(&mailto(other)))
    };
    let depot = router("depot", "joe").serve(Topic::any(), FactBase::new());
    let (_depot, joe) = (
        depot.start().await.unwrap(),
        router("joe", "depot").start().await.unwrap(),
    );
    let answer = soon(joe.ask(message("(ask-if :receiver depot :content x)"))).await;
    assert_eq!(answer.unwrap().content(), Some(&Expr::word("false")));
}
