//! The context that an agent's messages carry, as a peer sees it.

use std::sync::Arc;

use enact::kqml::Message;
use enact::store::{MemoryStore, Search, Store};
use enact::{Agent, Builder, Codec, Config, Peer, Uuid, json};
use enact_tests::haulage::{self, Inviting, subscriber, tender};
use enact_tests::peer::{RawPeer, field};
use enact_tests::purchase::{msg, out, param, role};
use enact_tests::{FixedPrice, ask, purchase_system};
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::subscriber::DefaultGuard;

fn traced() -> DefaultGuard {
    tracing::subscriber::set_default(subscriber(&SdkTracerProvider::builder().build()))
}

fn sally(bob: impl Into<Peer>) -> Config {
    let system = purchase_system("bob", "sally");
    Config::new("sally")
        .agent("bob", bob)
        .system("main", system)
}

fn quoting(config: Config) -> Builder {
    Agent::builder(config).role(role::Seller, FixedPrice(4))
}

fn traceparent(trace: u128) -> String {
    format!(":traceparent \"00-{trace:032x}-00f067aa0ba902b7-01\"")
}

/// It is laid out as an agent's own are, so that the quick reader tries it first.
fn rfq(id: u128, item: &str, fields: &str) -> String {
    format!(
        "(tell :sender bob :receiver sally :language bspl :ontology Purchase :system main \
         :reply-with m{id} :content (RFQ :ID \"{}\" :item \"{item}\") {fields})",
        Uuid::from_u128(id)
    )
}

/// The next `tell` that has this in its content. It is acknowledged.
async fn told(peer: &mut RawPeer, by: &Agent, part: &str) -> Message {
    loop {
        let tell = peer.next(&["tell"]).await;
        let reply = format!("(reply :in-reply-to {})", field(&tell, "reply-with"));
        peer.send(by, reply).await;
        if field(&tell, "content").contains(part) {
            return tell;
        }
    }
}

async fn quote(bob: &mut RawPeer, sally: &Agent, id: u128) -> Message {
    told(bob, sally, &Uuid::from_u128(id).to_string()).await
}

fn trace(tell: &Message) -> Option<u128> {
    let text = tell.get("traceparent")?.as_text()?;
    Some(u128::from_str_radix(&text[3..35], 16).unwrap())
}

#[tokio::test]
async fn an_answer_has_the_trace_the_state_and_the_sampling_of_its_cause() -> enact::Result<()> {
    let (_traced, mut bob) = (traced(), RawPeer::bind().await);
    let sally = quoting(sally(bob.address())).start().await?;
    let state = ":tracestate \"a=1,b=2\"";
    let layouts = [
        format!("{} {state}", traceparent(7)),
        format!("{state}\n{}", traceparent(7).replace("parent", "PARENT")),
        format!("{} {state}", traceparent(7).replace("-01", "-00")),
    ];
    for (id, fields) in (1..).zip(layouts) {
        bob.send(&sally, rfq(id, "fig", &fields)).await;
        let quote = quote(&mut bob, &sally, id).await;
        let parent = field(&quote, "traceparent");
        assert_eq!(trace(&quote), Some(7), "{quote}");
        assert!(!parent.contains("00f067aa0ba902b7"), "{quote}");
        assert_eq!(parent.ends_with("-00\""), id == 3, "{quote}");
        assert_eq!(field(&quote, "tracestate"), "\"a=1,b=2\"");
    }
    Ok(())
}

#[tokio::test]
async fn a_faulty_or_huge_context_is_ignored() -> enact::Result<()> {
    let (_traced, mut bob) = (traced(), RawPeer::bind().await);
    let sally = quoting(sally(bob.address())).start().await?;
    let (sound, huge) = (traceparent(7), "a".repeat(50_000));
    let cases = [
        (":traceparent \"\"".to_owned(), false),
        (":traceparent (00 (a) 5)".to_owned(), false),
        (format!(":traceparent \"{huge}\""), false),
        (sound.replace("-01", "-é"), false),
        (traceparent(0), false),
        (":tracestate \"a=1\"".to_owned(), false),
        (format!("{sound} :tracestate \"a={huge}\""), true),
        (format!("{sound} :tracestate (a)"), true),
        (format!("{sound} :tracestate \"no sign\""), true),
    ];
    for (id, (fields, is_sound)) in (1..).zip(cases) {
        bob.send(&sally, rfq(id, "fig", &fields)).await;
        let quote = quote(&mut bob, &sally, id).await;
        assert_eq!(trace(&quote).unwrap() == 7, is_sound, "{quote}");
        assert_eq!(quote.get("tracestate"), None);
    }
    assert_eq!(sally.counts().rejected, 0);
    Ok(())
}

#[tokio::test]
async fn without_a_layer_nothing_is_carried_or_stored() -> enact::Result<()> {
    let (_log, mut bob) = (enact_tests::log::Log::capture(), RawPeer::bind().await);
    let store = Arc::new(MemoryStore::default());
    let sally = quoting(sally(bob.address())).store(store.clone());
    let sally = sally.start().await?;
    bob.send(&sally, rfq(1, "fig", &traceparent(7))).await;
    assert_eq!(trace(&quote(&mut bob, &sally, 1).await), None);
    assert_eq!(store.search(vec![Search::default()]).await?[0].len(), 2);
    Ok(())
}

#[tokio::test]
async fn pythons_format_carries_no_context() -> enact::Result<()> {
    let (_traced, sally) = (traced(), RawPeer::bind().await);
    let config = Config::new("bob")
        .agent("sally", Peer::new(sally.address()).codec(Codec::Json))
        .system("main", purchase_system("bob", "sally"));
    let bob = Agent::builder(config).role(role::Buyer, ()).start().await?;
    ask(&bob, "fig").await?;
    let mut sent = sally.json().await;
    sent[0]["payload"].take();
    let rest = json!([{"schema": "Purchase/RFQ", "payload": null, "meta": {"system": "main"}}]);
    assert_eq!(sent, rest);
    Ok(())
}

#[tokio::test]
async fn a_message_that_fits_only_without_its_context_is_sent_without() -> enact::Result<()> {
    let (_traced, mut sally) = (traced(), RawPeer::bind().await);
    let config = Config::new("bob").agent("sally", sally.address());
    let bob = Agent::builder(config.system("main", purchase_system("bob", "sally")));
    let bob = bob.role(role::Buyer, ()).start().await?;
    let mut size = 65_507;
    while ask(&bob, &"a".repeat(size)).await.is_err() {
        size -= 20;
    }
    assert_eq!(trace(&told(&mut sally, &bob, "aaa").await), None);
    ask(&bob, &"b".repeat(size - 100)).await?;
    assert!(trace(&told(&mut sally, &bob, "bbb").await).is_some());
    Ok(())
}

/// Bob asks `first` for quotes, and callers of `second` answer, half of them with SQL of their own.
async fn callers_continue(bob: &mut RawPeer, first: &Agent, second: &Agent) -> enact::Result<()> {
    for id in 1..=20 {
        let answer = bob.ask(first, rfq(id, "fig", &traceparent(100 + id))).await;
        assert!(answer.is("reply"), "{answer}");
    }
    for id in 1..=20 {
        let decision = second.decision();
        let forms = decision.forms::<msg::Quote>();
        let form = forms.with(param::ID, Uuid::from_u128(id)).one().await?;
        decision.send(&form, out::Quote { price: 4 })?;
        if id % 2 == 0 {
            decision.sql().query::<(i32,)>("SELECT 1", ()).await?;
        }
        decision.commit().await?;
        assert_eq!(trace(&quote(bob, second, id).await), Some(100 + id));
    }
    Ok(())
}

#[tokio::test]
async fn a_trace_comes_back_with_its_enactment_and_is_no_message_to_a_consumer() -> enact::Result<()>
{
    let (_traced, mut bob) = (traced(), RawPeer::bind().await);
    let (sender, mut consumed) = tokio::sync::mpsc::unbounded_channel();
    let folder = tempfile::tempdir()?;
    let config = sally(bob.address()).store(folder.path().join("sally.db"));
    let sally = Agent::builder(config.limits(|it| it.resident = 2))
        .role(role::Seller, ())
        .consume("all", move |it| {
            std::future::ready(sender.send(it.message().to_owned()).map_err(Into::into))
        })
        .start()
        .await?;
    callers_continue(&mut bob, &sally, &sally).await?;
    for expected in [["RFQ"; 20], ["Quote"; 20]].concat() {
        assert_eq!(consumed.recv().await.unwrap(), expected);
    }
    Ok(())
}

#[tokio::test]
async fn erasing_an_enactment_leaves_nothing_of_its_trace() -> enact::Result<()> {
    let (_traced, mut bob) = (traced(), RawPeer::bind().await);
    let folder = tempfile::tempdir()?;
    let config = sally(bob.address()).store(folder.path().join("sally.db"));
    let sally = quoting(config).start().await?;
    let is_stored = |text: &str| {
        let files = std::fs::read_dir(&folder).unwrap();
        let mut all = files.map(|it| std::fs::read(it.unwrap().path()).unwrap());
        all.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    };
    let (id, trace) = (
        Uuid::from_u128(1).to_string(),
        format!("{:032x}", 0xabc_def),
    );
    let fields = format!("{} :tracestate \"user=ann\"", traceparent(0xabc_def));
    bob.send(&sally, rfq(1, "fig", &fields)).await;
    quote(&mut bob, &sally, 1).await;
    assert_eq!([&id, &trace, "user=ann"].map(is_stored), [true; 3]);

    let mut filter = enact::history::Filter::default();
    filter.keys = vec![("ID".to_owned(), id.clone().into())];
    assert_eq!(sally.history().erase(&filter).await?, 1);
    assert!(bob.ask(&sally, rfq(1, "fig", &fields)).await.is("error"));
    sally.shutdown().await;
    assert_eq!([&id, &trace, "user=ann"].map(is_stored), [false; 3]);
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn another_replica_continues_the_trace() -> enact::Result<()> {
    let (_traced, mut bob) = (traced(), RawPeer::bind().await);
    let server = enact_tests::postgres::Postgres::start().await;
    let config = sally(bob.address()).store(server.url());
    let replica = || {
        Agent::builder(config.clone())
            .role(role::Seller, ())
            .start()
    };
    callers_continue(&mut bob, &replica().await?, &replica().await?).await
}

#[tokio::test]
async fn a_members_messages_that_waited_in_the_store_have_their_traces() -> enact::Result<()> {
    let (_traced, mut acme) = (traced(), RawPeer::bind().await);
    let config = Config::new("shipper")
        .agent("acme", acme.address())
        .system("main", haulage::system())
        .limits(|it| (it.resident, it.backlog) = (2, 2));
    let shipper = Agent::builder(config).role(tender::role::Shipper, Inviting);
    let shipper = shipper.store(MemoryStore::default()).start().await?;
    let loads: Vec<_> = (10..30).map(|it| format!("L{it}")).collect();
    for load in &loads {
        haulage::offer(&shipper, load).await?;
    }
    let mut traces = std::collections::BTreeSet::new();
    while traces.len() < loads.len() {
        traces.insert(trace(&told(&mut acme, &shipper, "Invite").await).unwrap());
    }
    Ok(())
}
