//! Questions through a facilitator over loopback TCP, with all three parties on one thread.

use criterion::{BenchmarkId, Criterion};
use enact::kqml::{Facilitator, FactBase, Message, Router, Topic};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

pub(crate) fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("facilitator");
    for advertisements in [1, 200] {
        let runtime = crate::runtime();
        let (_facilitator, _ticker, joe) = runtime.block_on(start(advertisements)).unwrap();
        let question: Message = "(ask-one :content (price ibm ?price))".parse().unwrap();
        for (performative, answer) in [
            ("broker", "(price ibm 14)"),
            ("recruit", "(price ibm 14)"),
            ("recommend", "ticker"),
        ] {
            let request = Message::new(performative).with("content", question.clone());
            let answer = answer.parse().unwrap();
            group.bench_function(BenchmarkId::new(performative, advertisements), |bencher| {
                bencher.iter(|| {
                    let reply = runtime.block_on(joe.ask(request.clone())).unwrap();
                    assert_eq!(reply.content(), Some(&answer));
                });
            });
        }
    }
    for subscriptions in [100, 10_000, 100_000] {
        let runtime = crate::runtime();
        let (_facilitator, _subscribers, mut teller) =
            runtime.block_on(subscribed(subscriptions)).unwrap();
        let tell = |number| format!("(tell :content (volume s{number} 14))\n");
        let tells: String = (0..2000).map(tell).collect();
        let name = BenchmarkId::new("a ping behind 2,000 tells", subscriptions);
        group.bench_function(name, |bencher| {
            bencher.iter(|| runtime.block_on(ping_behind(&mut teller, &tells)).unwrap());
        });
    }
}

pub(crate) type Client = BufReader<TcpStream>;

pub(crate) async fn ping_behind(client: &mut Client, messages: &str) -> enact::Result<()> {
    let text = format!("{messages}(ping :receiver facilitator :reply-with p)\n");
    client.write_all(text.as_bytes()).await?;
    let mut answer = String::new();
    client.read_line(&mut answer).await?;
    assert!(answer.starts_with("(reply :content ok"), "{answer}");
    Ok(())
}

/// A facilitator, the clients that hold its subscriptions, and one more.
async fn subscribed(subscriptions: usize) -> enact::Result<(Facilitator, Vec<Client>, Client)> {
    let facilitator = Facilitator::bind(&"tcp://127.0.0.1:0".parse()?).await?;
    let socket = facilitator.address().socket().unwrap();
    let mut clients = Vec::new();
    for first in (0..subscriptions).step_by(100) {
        let mut client = BufReader::new(TcpStream::connect(socket).await?);
        let subscribe =
            |number| format!("(subscribe :content (tell :content (price s{number} ?p)))");
        let text: String = (first..first + 100).map(subscribe).collect();
        ping_behind(&mut client, &text).await?;
        clients.push(client);
    }
    let teller = TcpStream::connect(socket).await?;
    teller.set_nodelay(true)?;
    Ok((facilitator, clients, BufReader::new(teller)))
}

/// Only the ticker's last advertisement fits Joe's question.
async fn start(advertisements: usize) -> enact::Result<(Facilitator, Router, Router)> {
    let anywhere = "tcp://127.0.0.1:0".parse()?;
    let facilitator = Facilitator::bind(&anywhere).await?;
    let router = |name| {
        Router::builder(name)
            .listen(anywhere.clone())
            .facilitator(facilitator.address())
    };
    let prices = FactBase::new();
    prices.insert("(price ibm 14)".parse()?);
    let ticker = router("ticker")
        .serve(Topic::any(), prices.read_only())
        .start()
        .await?;
    let others = (1..advertisements).map(|number| format!("volume{number}"));
    for relation in others.chain(["price".into()]) {
        ticker
            .advertise(format!("(ask-one :content ({relation} ?stock ?value))").parse()?)
            .await?;
    }
    let joe = router("joe").start().await?;
    Ok((facilitator, ticker, joe))
}
