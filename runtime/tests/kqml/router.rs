//! Routers that speak straight to one another.

use std::sync::Arc;
use std::time::Duration;

use enact::kqml::{
    Error, Expr, FactBase, Message, Refusal, Replies, Request, Router, RouterBuilder, Topic,
};
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::Notify;

use crate::support::{Wire, address, expr, message, soon};

/// `depot`, and `joe`, who knows where it is.
async fn pair(scheme: &str, depot: RouterBuilder) -> (Router, Router) {
    let depot = depot.listen(address(scheme)).start().await.unwrap();
    let joe = Router::builder("joe").peer("depot", depot.address());
    (depot, joe.start().await.unwrap())
}

fn counting(count: i64) -> (FactBase, RouterBuilder) {
    let facts = FactBase::new();
    for n in 0..count {
        facts.insert(Expr::list([expr("n"), n.into()]));
    }
    (
        facts.clone(),
        Router::builder("depot").serve(Topic::any(), facts),
    )
}

fn to_depot(text: &str) -> Message {
    message(text).with("receiver", expr("depot"))
}

pub(crate) async fn next(replies: &mut Replies) -> String {
    let answer = soon(replies.next()).await.unwrap().unwrap();
    answer.content().unwrap().to_string()
}

pub(crate) async fn contents(replies: Replies) -> Vec<String> {
    let contents = replies.map_ok(|answer| answer.content().unwrap().to_string());
    soon(contents.try_collect()).await.unwrap()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn questions_streams_generators_and_monitors_cross_every_transport() {
    for scheme in ["local://", "tcp://:0", "udp://:0", "http://:0"] {
        let (facts, depot) = counting(3);
        let (depot, joe) = pair(scheme, depot).await;
        let open = async |text| joe.stream(to_depot(text)).await.unwrap();
        joe.send(to_depot("(tell :content (n 3))")).await.unwrap();
        assert_eq!(
            contents(open("(ask-if :content (n 3))").await).await,
            ["true"]
        );
        let all = ["(n 0)", "(n 1)", "(n 2)", "(n 3)"];
        assert_eq!(contents(open("(stream-all :content ?s)").await).await, all);
        assert_eq!(contents(open("(generator :content ?s)").await).await, all);
        let mut held = open("(standby :content (stream-all :reply-with mine :content ?s))").await;
        assert_eq!(next(&mut held).await, all[0]);
        assert_eq!(contents(held.rest()).await, all[1..]);

        let mut changes = open("(monitor :content (n 3))").await;
        assert_eq!(next(&mut changes).await, all[3]);
        facts.remove(&expr("(n 3)"));
        assert!(soon(changes.next()).await.unwrap().unwrap().is("untell"));
        depot.close().await;
        let last = soon(changes.next()).await.unwrap();
        assert!(
            matches!(last, Err(Error::Refused(Refusal::Sorry(_)))),
            "{scheme}: {last:?}"
        );
        assert!(changes.next().await.is_none());
    }
}

#[tokio::test]
async fn a_long_stream_and_a_long_burst_lose_nothing() {
    let (_depot, joe) = pair("tcp://:0", counting(0).1).await;
    for n in 0..20_000 {
        joe.send(to_depot("(tell)").with("content", n))
            .await
            .unwrap();
    }
    let all = joe.stream(to_depot("(stream-all :content ?n)")).await;
    let expected: Vec<_> = (0..20_000).map(|n| n.to_string()).collect();
    assert!(contents(all.unwrap()).await == expected);
}

#[tokio::test]
async fn dropping_a_stream_ends_its_conversation() {
    let (_depot, joe) = pair("tcp://:0", counting(2).1).await;
    // More than one peer may have open at once.
    for asked in ["(monitor :content ?s)", "(generator :content ?s)"].repeat(300) {
        let first = joe.ask(to_depot(asked)).await.unwrap();
        assert_eq!(first.content(), Some(&expr("(n 0)")));
    }
}

#[tokio::test]
async fn the_most_specific_handler_answers() {
    let says = |word| move |request: Request| async move { Ok(request.reply(expr(word)).await?) };
    let depot = Router::builder("depot")
        .on(Topic::any(), says("any"))
        .on("weigh", says("weigh"))
        .on(
            Topic::performative("weigh").ontology("Fruit"),
            says("fruit"),
        )
        .on(Topic::any().language("SQL").ontology("parts"), says("sql"))
        .serve(Topic::any().language("kif"), FactBase::new());
    let (_depot, joe) = pair("tcp://:0", depot).await;
    for (asked, answer) in [
        ("(count)", "any"),
        ("(WEIGH :ontology parts)", "weigh"),
        ("(weigh :ontology \"fruit\")", "fruit"),
        ("(weigh :language sql :ontology parts)", "sql"),
        ("(ask-if :language kif :content x)", "false"),
        (
            "(standby :language kqml :content (ask-if :language kif :content x))",
            "false",
        ),
    ] {
        let heard = joe.ask(to_depot(asked)).await.unwrap();
        assert_eq!(heard.content(), Some(&expr(answer)), "{asked}");
    }
}

#[tokio::test]
async fn a_handler_that_fails_or_waits_holds_up_nobody_else() {
    let gate = Arc::new(Notify::new());
    let waited = Arc::clone(&gate);
    let depot = counting(1)
        .1
        .on("refuse", async |_| Err(Refusal::sorry("not today")))
        .on("crash", async |_| panic!("as the test intends"))
        .on("wait", move |request| {
            let gate = Arc::clone(&waited);
            async move {
                gate.notified().await;
                Ok(request.reply(1).await?)
            }
        });
    let (depot, joe) = pair("tcp://:0", depot).await;
    let mut patient = Wire::to(&depot.address()).await;
    patient.say("(wait) (ask-if :content ?s)").await;
    for (asked, refusal) in [
        ("(refuse)", "sorry: not today"),
        ("(crash)", "error: the handler failed"),
    ] {
        assert_eq!(
            joe.ask(to_depot(asked)).await.unwrap_err().to_string(),
            refusal
        );
    }
    gate.notify_one();
    patient.hears("(reply :content 1)").await;
    patient.hears("(reply :content true)").await;
}

#[tokio::test(start_paused = true)]
async fn asking_fails_in_ways_that_can_be_told_apart() {
    let silent = Router::builder("depot").on("ask-one", async |_| Ok(()));
    let (depot, joe) = pair("local://", silent).await;
    let hasty = joe.with_timeout(Duration::from_secs(3));
    let late = hasty.ask(to_depot("(ask-one)")).await;
    assert!(matches!(late, Err(Error::Timeout(after)) if after.as_secs() == 3));
    let lost = joe.ask(message("(ask-one :receiver nobody)")).await;
    assert!(matches!(lost, Err(Error::NoRoute(_))));
    let mut waiting = joe.stream(to_depot("(ask-one)")).await.unwrap();
    tokio::time::sleep(Duration::from_secs(1)).await;
    drop(depot);
    let gone = waiting.next().await;
    assert!(
        matches!(gone, Some(Err(Error::Disconnected(_)))),
        "{gone:?}"
    );
    joe.close().await;
    assert!(matches!(
        joe.ask(to_depot("(a)")).await,
        Err(Error::Transport(_))
    ));
    tokio::task::yield_now().await;
    assert_eq!(
        tokio::runtime::Handle::current()
            .metrics()
            .num_alive_tasks(),
        0
    );
}
