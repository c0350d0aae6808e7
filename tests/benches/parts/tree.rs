//! Look-ups in a tree of 20 facilitators with 10,000 agents, over loopback TCP and on one thread.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion};
use enact::kqml::Facilitator;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::facilitator::{Client, ping_behind};

const FACILITATORS: usize = 20;
/// So that the sockets stay within the usual limit on open files.
const AGENTS_ON_A_CONNECTION: usize = 50;
/// The asker's facilitator is 19, below 9, 4, 1 and the root. Each of these is a hop farther from it.
const BY_HOPS: [usize; 8] = [19, 9, 4, 1, 0, 2, 5, 11];

struct Tree {
    _facilitators: Vec<Facilitator>,
    /// For each facilitator. The first connection has its agent number 0.
    clients: Vec<Vec<Client>>,
    asker: Client,
}

pub(crate) fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tree");
    group.warm_up_time(Duration::from_millis(300));
    group.measurement_time(Duration::from_secs(1));
    // `cargo test` only sees that it works.
    let most = if cfg!(debug_assertions) { 2000 } else { 10_000 };
    for agents in [100, most] {
        let runtime = crate::runtime();
        let mut tree = runtime.block_on(start(agents)).unwrap();
        for (hops, far) in BY_HOPS.into_iter().enumerate() {
            let name =
                |what| BenchmarkId::new(format!("{what} among {agents}"), format!("{hops} hops"));
            let question = format!("(ask-one :content (price s{far}-0 ?p))");
            let provider = format!(":content a{far}-0 ");
            let recommend = format!("(recommend :content {question})\n");
            group.bench_function(name("recommend"), |bencher| {
                bencher.iter(|| {
                    runtime
                        .block_on(tree.ask(&recommend, None, &provider))
                        .unwrap();
                });
            });
            let by_name = format!("(ask-one :receiver a{far}-0)\n");
            for (what, text) in [("ask by name", by_name), ("ask by content", question)] {
                group.bench_function(name(what), |bencher| {
                    bencher.iter(|| {
                        runtime
                            .block_on(tree.ask(&text, Some(far), ":content 14 "))
                            .unwrap();
                    });
                });
            }
        }
        let name = BenchmarkId::new(format!("nobody among {agents}"), "4 hops");
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                runtime
                    .block_on(tree.ask("(tell :receiver nobody)", None, ":absent"))
                    .unwrap();
            });
        });
    }
}

impl Tree {
    /// The first agent of the facilitator `far` answers, if that is given.
    async fn ask(&mut self, text: &str, far: Option<usize>, expected: &str) -> enact::Result<()> {
        let mut line = String::new();
        self.asker.write_all(text.as_bytes()).await?;
        if let Some(provider) = far.map(|it| &mut self.clients[it][0]) {
            provider.read_line(&mut line).await?;
            provider
                .write_all(b"(reply :content 14 :receiver joe)\n")
                .await?;
            line.clear();
        }
        self.asker.read_line(&mut line).await?;
        assert!(line.contains(expected), "{line}");
        Ok(())
    }
}

/// Each facilitator has two branches, and each agent an advertisement of its own.
async fn start(agents: usize) -> enact::Result<Tree> {
    let anywhere = "tcp://127.0.0.1:0".parse()?;
    let mut facilitators = vec![Facilitator::bind(&anywhere).await?];
    for number in 1..FACILITATORS {
        let parent = facilitators[(number - 1) / 2].address();
        let branch = Facilitator::builder(&format!("f{number}")).parent(parent);
        facilitators.push(branch.bind(&anywhere).await?);
    }
    let (numbers, mut clients): (Vec<_>, Vec<_>) =
        ((0..agents / FACILITATORS).collect(), Vec::new());
    for (place, facilitator) in facilitators.iter().enumerate() {
        let join = |number| {
            format!(
                "(register :name a{place}-{number})\
                 (advertise :sender a{place}-{number} :content (ask-one :content (price s{place}-{number} ?p)))"
            )
        };
        let mut connections = Vec::new();
        for numbers in numbers.chunks(AGENTS_ON_A_CONNECTION) {
            connections
                .push(connect(facilitator, &numbers.iter().map(join).collect::<String>()).await?);
        }
        clients.push(connections);
    }
    let asker = connect(&facilitators[BY_HOPS[0]], "(register :name joe)").await?;
    Ok(Tree {
        _facilitators: facilitators,
        clients,
        asker,
    })
}

async fn connect(facilitator: &Facilitator, messages: &str) -> enact::Result<Client> {
    let stream = TcpStream::connect(facilitator.address().socket().unwrap()).await?;
    stream.set_nodelay(true)?;
    let mut client = BufReader::new(stream);
    ping_behind(&mut client, messages).await?;
    Ok(client)
}
