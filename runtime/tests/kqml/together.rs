//! Routers that know only their facilitator.

use std::time::Duration;

use enact::kqml::{Error, Facilitator, FactBase, Refusal, Router, Topic};
use futures_util::StreamExt;

use crate::router::{contents, next};
use crate::support::{Wire, address, agent, expr, facilitator, message, soon};

async fn ticker(name: &str, price: i64, hub: &Facilitator) -> Router {
    let facts = FactBase::new();
    facts.insert(expr(&format!("(price ibm {price})")));
    let ticker = agent(name, hub)
        .listen(address("udp://:0"))
        .serve(Topic::any(), facts);
    let ticker = ticker.start().await.unwrap();
    ticker
        .advertise(message("(* :content (price ?x ?y))"))
        .await
        .unwrap();
    ticker
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_way_of_asking_reaches_a_provider() {
    let hub = facilitator().await;
    let (ann, _bob) = (ticker("ann", 14, &hub).await, ticker("bob", 15, &hub).await);
    let joe = agent("joe", &hub).start().await.unwrap();
    let question = ":aspect ?p :content (price ibm ?p)";
    for (wrapper, inner, expected) in [
        ("broker", "ask-one", "14"),
        ("broker", "stream-all", "14"),
        ("broker", "generator", "14"),
        ("broker-all", "ask-one", "(14 15)"),
        ("broker-all", "stream-all", "(14 15)"),
        ("recruit", "ask-one", "14"),
        ("recruit", "generator", "14"),
        ("recommend-all", "ask-one", "(ann bob)"),
        ("forward :to bob", "ask-one", "15"),
        ("forward :to bob", "generator", "15"),
        ("route :to bob", "stream-all", "15"),
    ] {
        let asked = message(&format!("({wrapper} :content ({inner} {question}))"));
        let answers = contents(joe.stream(asked).await.unwrap()).await;
        assert_eq!(answers, [expected], "{wrapper} {inner}");
    }
    for wrapper in ["recruit-all", "broadcast"] {
        let asked = message(&format!("({wrapper} :content (ask-one {question}))"));
        let mut replies = joe.stream(asked).await.unwrap();
        let mut prices = [next(&mut replies).await, next(&mut replies).await];
        prices.sort();
        assert_eq!(prices, ["14", "15"]);
    }

    joe.add_peer("ann", joe.locate("ann").await.unwrap());
    ann.unadvertise(message("(* :content (price ?a ?b))"))
        .await
        .unwrap();
    let left = joe.ask(message("(recommend-all :content (ask-one))")).await;
    assert_eq!(left.unwrap().content(), Some(&expr("(bob)")));
    hub.close().await;
    let direct = joe
        .ask(message(&format!("(ask-one :receiver ann {question})")))
        .await;
    assert_eq!(direct.unwrap().content(), Some(&expr("14")));
}

#[tokio::test]
async fn a_name_is_held_from_start_to_close() {
    let hub = facilitator().await;
    let first = agent("ann", &hub).start().await.unwrap();
    let second = agent("ANN", &hub).start().await;
    assert_eq!(
        second.unwrap_err().to_string(),
        "error: the name ANN is taken"
    );
    first.close().await;
    agent("ann", &hub).start().await.unwrap();
}

#[tokio::test]
async fn after_a_restart_clients_restore_what_they_declared() {
    let hub = facilitator().await;
    let ann = ticker("ann", 14, &hub).await;
    let echo = agent("echo", &hub).on("request", async |request| {
        Ok(request.reply(request.content()?).await?)
    });
    let echo = echo.start().await.unwrap();
    for pattern in [
        "(request &key :content kept)",
        "(request &key :content dropped)",
    ] {
        echo.subscribe(expr(pattern)).await.unwrap();
    }
    echo.unsubscribe(expr("(request &key :content dropped)"))
        .await
        .unwrap();
    let mut news = echo
        .stream(message("(monitor :content (news ?n))"))
        .await
        .unwrap();

    // Each learns of the loss from a stream that crosses the facilitator.
    let monitor = message("(monitor :receiver ann :content ?s)");
    let mut alarms = [
        ann.stream(monitor.clone()).await.unwrap(),
        echo.stream(monitor).await.unwrap(),
    ];
    for alarm in &mut alarms {
        next(alarm).await;
    }
    let there = hub.address();
    hub.close().await;
    for alarm in &mut alarms {
        assert!(matches!(
            soon(alarm.next()).await,
            Some(Err(Error::Disconnected(_)))
        ));
    }
    let hub = Facilitator::bind(&there).await.unwrap();
    tokio::try_join!(ann.registered(), echo.registered()).unwrap();

    let mut joe = Wire::named("joe", &hub, "(tell :content (news back))").await;
    assert_eq!(next(&mut news).await, "(news back)");
    joe.asks("(request :content kept)", "(reply :sender echo)")
        .await;
    joe.asks("(request :content dropped)", "(sorry)").await;
    joe.asks("(recommend :content (ask-one))", "(reply :content ann)")
        .await;
    assert_eq!(echo.locate("ann").await.unwrap(), ann.address());
}

#[tokio::test]
async fn a_subscriber_that_vanishes_is_forgotten() {
    let hub = facilitator().await;
    let _ann = ticker("ann", 14, &hub).await;
    let mut bob = Wire::named("bob", &hub, "").await;
    let mut joe = Wire::named("joe", &hub, "").await;
    joe.asks("(monitor :receiver ann :content ?s)", "(tell)")
        .await;
    joe.asks("(unregister :reply-with u)", "(reply)").await;
    // The second round trip comes after the facilitator's complaint about the first change.
    for n in 0..2 {
        bob.asks(
            &format!("(tell :receiver ann :reply-with t :content {n})"),
            "(reply)",
        )
        .await;
    }
    joe.asks("(register :name joe :reply-with r)", "(reply)")
        .await;
    for n in 2..4 {
        bob.asks(
            &format!("(tell :receiver ann :reply-with t :content {n})"),
            "(reply)",
        )
        .await;
    }
    joe.hears_nothing().await;
}

#[tokio::test(start_paused = true)]
async fn silence_ends_in_time() {
    let there = address("local://silence-ends-in-time");
    let hasty = Router::builder("joe").facilitator(there.clone());
    let alone = hasty.timeout(Duration::from_secs(5)).start().await;
    assert!(matches!(alone, Err(Error::Disconnected(_))));

    let early = Router::builder("mute").facilitator(there.clone());
    let early = early.on("ask-one", async |_| Ok(())).start();
    let (mute, hub) = tokio::join!(early, async {
        tokio::time::sleep(Duration::from_secs(9)).await;
        Facilitator::bind(&there).await.unwrap()
    });
    let mute = mute.unwrap();
    mute.advertise(message("(ask-one)")).await.unwrap();
    let joe = agent("joe", &hub).start().await.unwrap();
    let brokered = joe.ask(message("(broker :content (ask-one))")).await;
    assert!(matches!(brokered, Err(Error::Refused(Refusal::Sorry(_)))));
    let recruited = joe
        .stream(message("(recruit-all :content (ask-one))"))
        .await;
    assert!(recruited.unwrap().next().await.is_none());
}

#[tokio::test]
async fn an_answer_to_a_question_that_was_given_up_is_cancelled() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, "(advertise :content (monitor))").await;
    let joe = agent("joe", &hub).start().await.unwrap();
    drop(
        joe.stream(message("(recruit :content (monitor :content x))"))
            .await,
    );
    let label = ann.next().await.get("reply-with").unwrap().clone();
    let change = format!("(tell :receiver joe :in-reply-to {label} :content x)");
    ann.asks(
        &change,
        &format!("(cancel :sender joe :in-reply-to {label})"),
    )
    .await;
}
