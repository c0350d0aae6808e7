//! Advertise, recommend, recruit and broker, spoken raw over TCP.

use enact::kqml::Facilitator;

use crate::support::{Wire, facilitator};

const QUESTION: &str = "(ask-one :ontology NYSE :content (price ibm ?p))";

/// An asker, and two providers that suit `QUESTION`.
async fn market() -> (Facilitator, [Wire; 3]) {
    let hub = facilitator().await;
    let first = "(advertise :ontology nyse :content (ask-one :content (price ?x ?y)))
                 (advertise :content (stream-all :content (price ?x ?y)))
                 (advertise :content (ask-one :content (price ibm . *)))";
    let second = "(advertise :language KQML :ontology k10 :content (ask-one :language kif))";
    let wires = [
        Wire::named("joe", &hub, "(advertise :content (ask-one :ontology lse))").await,
        Wire::named("ann", &hub, first).await,
        Wire::named("bob", &hub, second).await,
    ];
    (hub, wires)
}

/// Hears a brokered question, and gives the start of an answer to it.
async fn brokered(provider: &mut Wire) -> String {
    let asked = provider.next().await;
    assert!(asked.get("sender").unwrap().is("facilitator"), "{asked}");
    format!(
        ":receiver facilitator :in-reply-to {}",
        asked.get("reply-with").unwrap()
    )
}

#[tokio::test]
async fn recommend_and_unadvertise() {
    let (_hub, [mut joe, _ann, mut bob]) = market().await;
    let ask = |verb| format!("({verb} :reply-with r :content {QUESTION})");
    for verb in ["recommend", "recommend-one"] {
        joe.asks(&ask(verb), "(reply :in-reply-to r :content ann)")
            .await;
    }
    joe.asks(&ask("recommend-all"), "(reply :content (ann bob))")
        .await;
    let other = "(recommend-all :content (ask-one :ontology nyse :content (volume ibm ?v)))";
    joe.asks(other, "(reply :content (bob))").await;
    bob.asks(
        "(unadvertise :reply-with u :content (ASK-ONE :language KIF))",
        "(reply)",
    )
    .await;
    joe.asks(&ask("recommend-all"), "(reply :content (ann))")
        .await;
}

#[tokio::test]
async fn no_provider_gives_sorry() {
    let (_hub, [mut joe, _ann, _bob]) = market().await;
    for verb in ["broker", "recruit", "recommend"] {
        for suffix in ["", "-one", "-all"] {
            let asked = format!("({verb}{suffix} :content (achieve :reply-with q :content x))");
            joe.asks(&asked, "(sorry :in-reply-to q)").await;
            joe.asks(&format!("({verb}{suffix} :content x)"), "(error)")
                .await;
        }
    }
}

#[tokio::test]
async fn recruit_has_providers_answer_the_asker() {
    let (_hub, [mut joe, mut ann, mut bob]) = market().await;
    let heard = "(ask-one :sender joe :reply-with r :content (price ibm ?p))";
    for verb in ["recruit", "recruit-one", "recruit-all"] {
        joe.say(&format!("({verb} :reply-with r :content {QUESTION})"))
            .await;
        ann.hears(heard).await;
    }
    bob.hears(heard).await;
    bob.hears_nothing().await;
    joe.say(QUESTION).await;
    ann.hears("(ask-one :sender joe :receiver ann)").await;
}

#[tokio::test]
async fn broker_one_brings_back_the_answer_of_the_agent_it_asked() {
    let (_hub, [mut joe, mut ann, mut bob]) = market().await;
    for verb in ["broker", "broker-one"] {
        joe.say(&format!("({verb} :reply-with b :content {QUESTION})"))
            .await;
        let citing = brokered(&mut ann).await;
        bob.say(&format!("(reply {citing} :content forged)")).await;
        bob.hears_nothing().await;
        ann.say(&format!(
            "(tell {citing} :content 14) (tell {citing} :content again)"
        ))
        .await;
        joe.hears("(tell :sender facilitator :receiver joe :in-reply-to b :content 14)")
            .await;
    }
    joe.say("(broker-one :reply-with s :content (stream-all :content (price ?x ?y)))")
        .await;
    let citing = brokered(&mut ann).await;
    ann.say(&format!(
        "(tell {citing} :content 1) (tell {citing} :content 2) (eos {citing})"
    ))
    .await;
    for heard in [
        "(tell :content 1)",
        "(tell :content 2)",
        "(eos :in-reply-to s)",
    ] {
        joe.hears(heard).await;
    }
}

#[tokio::test]
async fn broker_all_gathers_one_list() {
    let (_hub, [mut joe, mut ann, mut bob]) = market().await;
    for (from_ann, from_bob, heard) in [
        ("reply", "reply", "(reply :in-reply-to b :content (14 15))"),
        ("sorry", "reply", "(reply :content (15))"),
        ("sorry", "error", "(sorry :in-reply-to b)"),
    ] {
        joe.say(&format!("(broker-all :reply-with b :content {QUESTION})"))
            .await;
        for (provider, verb, price) in [(&mut bob, from_bob, 15), (&mut ann, from_ann, 14)] {
            let citing = brokered(provider).await;
            provider
                .say(&format!("({verb} {citing} :content {price})"))
                .await;
            provider.hears_nothing().await;
        }
        joe.hears(heard).await;
    }
}

#[tokio::test]
async fn a_provider_that_leaves_gives_sorry() {
    let (_hub, [mut joe, mut ann, _bob]) = market().await;
    joe.say(&format!("(broker-one :reply-with b :content {QUESTION})"))
        .await;
    brokered(&mut ann).await;
    drop(ann);
    joe.hears("(sorry :in-reply-to b)").await;
}

#[tokio::test]
async fn unadvertise_heeds_the_ontology_and_not_the_delivery() {
    let hub = facilitator().await;
    let both = "(advertise :ontology o1 :content (ask-one :reply-with x))
                (advertise :ontology o2 :content (ask-one :reply-with x))";
    let mut ann = Wire::named("ann", &hub, both).await;
    for (withdrawn, of_o2) in [
        (":ontology o1 :content (ask-one :reply-with x)", "(reply)"),
        (":content (ask-one :ontology o2 :reply-with y)", "(sorry)"),
    ] {
        ann.asks(
            &format!("(unadvertise :reply-with u {withdrawn})"),
            "(reply)",
        )
        .await;
        ann.asks("(recommend :content (ask-one :ontology o1))", "(sorry)")
            .await;
        ann.asks("(recommend :content (ask-one :ontology o2))", of_o2)
            .await;
    }
}
