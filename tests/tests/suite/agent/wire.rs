//! The KQML envelope, as a peer with only a socket sees it.

use enact::{Agent, Config, Reason};
use enact_tests::log::Log;
use enact_tests::peer::{RawPeer, field, tell};
use enact_tests::purchase::{msg, role};
use enact_tests::{FixedPrice, ask, purchase_system};

const ID: &str = r#":ID "01930000-0000-7000-8000-000000000001""#;

pub(super) async fn with_raw_peer(name: &str, other: &str) -> enact::Result<(Agent, RawPeer)> {
    let peer = RawPeer::bind().await;
    let config = Config::new(name)
        .agent(other, peer.address())
        .system("main", purchase_system("bob", "sally"));
    let agent = Agent::builder(config)
        .role(role::Seller, FixedPrice(4))
        .role(role::Buyer, ())
        .start()
        .await?;
    Ok((agent, peer))
}

#[tokio::test]
async fn a_message_is_a_tell_that_is_sent_again_until_it_is_acknowledged() -> enact::Result<()> {
    let (sally, mut bob) = with_raw_peer("sally", "bob").await?;
    let reply = bob
        .ask(
            &sally,
            tell("bob", "q1", &format!(r#"RFQ {ID} :item "a \"b\" \\ (c)""#)),
        )
        .await;
    assert_eq!(
        reply.to_string(),
        "(reply :sender sally :receiver bob :in-reply-to q1)"
    );

    let quote = bob.next(&["tell"]).await;
    let label = field(&quote, "reply-with");
    let envelope = format!(
        "tell :sender sally :receiver bob :language bspl :ontology Purchase :system main :reply-with {label}"
    );
    assert_eq!(
        quote.to_string(),
        format!(r#"({envelope} :content (Quote {ID} :item "a \"b\" \\ (c)" :price 4))"#)
    );
    assert_eq!(bob.next(&["tell"]).await, quote);

    bob.send(
        &sally,
        format!("(reply :sender bob :in-reply-to other :also (x {label}))"),
    )
    .await;
    sally.idle().await;
    Ok(())
}

#[tokio::test]
async fn a_duplicate_is_acknowledged_and_runs_no_handler() -> enact::Result<()> {
    let (sally, mut bob) = with_raw_peer("sally", "bob").await?;
    let rfq = |label| tell("bob", label, &format!(r#"RFQ {ID} :item "fig""#));
    let reply = bob
        .ask(&sally, [rfq("a"), rfq("nil"), rfq("b"), rfq("c")].concat())
        .await;
    assert_eq!(
        (field(&reply, "in-reply-to"), field(&reply, "also")),
        ("a".to_owned(), "(b c)".to_owned())
    );
    let counts = sally.counts();
    assert_eq!((counts.received, counts.duplicates, counts.sent), (1, 3, 1));
    Ok(())
}

#[tokio::test]
async fn what_is_wrong_gets_an_error_that_says_why_and_the_agent_carries_on() -> enact::Result<()> {
    let log = Log::capture();
    let (sally, mut bob) = with_raw_peer("sally", "bob").await?;
    let rfq = tell("bob", "x", &format!(r#"RFQ {ID} :item "fig""#));
    let wrong = [
        (
            rfq.replace(":sender bob", ":sender eve"),
            "not from a peer called `eve`",
        ),
        (rfq.replace(":sender bob", ""), "no `:sender`"),
        (
            rfq.replace(":sender bob", ":sender bob :receiver sam"),
            "this is `sally`, not `sam`",
        ),
        (rfq.replace("main", "other"), "no system `other`"),
        (
            rfq.replace("Purchase", "Rent"),
            "enacts `Purchase`, not `Rent`",
        ),
        (rfq.replace("RFQ", "Rfq"), "did you mean `RFQ`?"),
        (rfq.replace(r#":item "fig""#, ""), "no value for `item`"),
        (
            rfq.replace(r#""fig""#, r#""fig" :colour "red""#),
            "does not carry `colour`",
        ),
        (
            rfq.replace(r#""fig""#, r#""fig" :item "jam""#),
            "`item` twice",
        ),
        (rfq.replace(r#""fig""#, "4"), "expected a string, found 4"),
        (
            rfq.replace(r#""fig""#, "fig"),
            "expected a string, a number",
        ),
        (
            rfq.replace(r#""fig""#, ""),
            "pairs of `:parameter` and value",
        ),
        (
            tell("sally", "x", &format!(r#"Quote {ID} :item "fig" :price 1"#)),
            "not from a peer called `sally`",
        ),
        (
            tell(
                "bob",
                "x",
                &format!(r#"Buy {ID} :item "fig" :price 1 :done true"#),
            ),
            "only the recipient binds it",
        ),
    ];
    for (message, why) in &wrong {
        let answer = bob.ask(&sally, message).await;
        assert!(
            answer.is("error")
                && field(&answer, "in-reply-to") == "x"
                && field(&answer, "comment").contains(why),
            "{message} drew {answer}"
        );
        log.assert_has(why);
    }
    assert!(bob.ask(&sally, b"(tell \xff").await.is("error"));
    assert!(
        bob.ask(&sally, format!("(error :comment oops) {rfq}"))
            .await
            .is("reply")
    );
    assert_eq!(
        (sally.counts().rejected, sally.counts().received),
        (wrong.len() as u64 + 1, 1)
    );
    Ok(())
}

#[tokio::test]
async fn a_refusal_is_reported_and_ends_the_resending() -> enact::Result<()> {
    let log = Log::capture();
    let (bob, mut sally) = with_raw_peer("bob", "sally").await?;
    ask(&bob, "fig").await?;
    let label = field(&sally.next(&["tell"]).await, "reply-with");
    sally
        .send(&bob, format!("(reply :sender eve :in-reply-to {label})"))
        .await;
    sally
        .send(
            &bob,
            format!(r#"(error :sender sally :in-reply-to {label} :comment "closed today")"#),
        )
        .await;
    bob.idle().await;
    assert_eq!(bob.counts().refused, 1);
    log.assert_has("closed today");
    Ok(())
}

#[tokio::test]
async fn a_message_too_large_for_its_transport_is_refused_before_it_is_recorded()
-> enact::Result<()> {
    let (bob, _sally) = with_raw_peer("bob", "sally").await?;
    let error = ask(&bob, &"fig".repeat(30_000)).await.unwrap_err();
    assert_eq!(error.refusal().unwrap().reason(), Reason::TooLarge);
    assert!(bob.decision().sent::<msg::Rfq>().await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn any_name_of_an_agent_or_system_stays_a_name() -> enact::Result<()> {
    let (buyer, seller, system) = ("b) (error |x", "s\\ \"é\" :to", "nil #3\"");
    let agent =
        |name| Agent::builder(Config::new(name).system(system, purchase_system(buyer, seller)));
    let group = enact::Group::start([
        agent(buyer).role(role::Buyer, ()),
        agent(seller).role(role::Seller, FixedPrice(4)),
    ])
    .await?;
    let ticket = ask(&group[buyer], "fig").await?.remove(0);
    assert_eq!(
        group[buyer].wait_for::<msg::Quote>(&ticket).await?.system(),
        system
    );
    group.idle().await;
    Ok(())
}
