//! Connections that say nothing, or never finish.

use std::time::{Duration, Instant};

use enact::kqml::{Expr, Facilitator, FactBase, Request, Router, Topic};
use enact::transport::{Address, Security};
use enact::{Agent, Config};
use enact_tests::log::Log;
use enact_tests::purchase::role;
use enact_tests::purchase_system;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::authority::Authority;
use super::caller::Caller;
use super::{in_time, rfq, until};

const IDLE: Duration = Duration::from_millis(500);

fn impatient() -> Security {
    Security::default().idle(IDLE)
}

async fn sally(listen: &str, security: Security) -> Agent {
    let config = Config::new("sally")
        .agent("sally", listen)
        .agent("bob", "local://away")
        .security(security)
        .system("main", purchase_system("bob", "sally"));
    Agent::builder(config)
        .role(role::Seller, ())
        .start()
        .await
        .unwrap()
}

/// Sends the start of something and then `drip` again and again, until it is cut off.
async fn assert_cut_off(address: &Address, start: &str, drip: &str) {
    let began = Instant::now();
    let mut stream = TcpStream::connect(address.socket().unwrap()).await.unwrap();
    let (mut input, mut output) = stream.split();
    output.write_all(start.as_bytes()).await.unwrap();
    let dripping = async {
        while output.write_all(drip.as_bytes()).await.is_ok() {
            tokio::time::sleep(IDLE / 10).await;
        }
    };
    let mut heard = Vec::new();
    tokio::select! {
        () = dripping => {}
        _ = in_time(input.read_to_end(&mut heard)) => {}
    }
    assert!(
        (IDLE..IDLE * 18).contains(&began.elapsed()),
        "{start:?} to {address}"
    );
}

/// Lasts until connections that are younger than any other have timed out, twice over.
async fn outlast_idle_time(address: &Address) {
    assert_cut_off(address, "", "").await;
    assert_cut_off(address, "", "").await;
}

#[tokio::test]
async fn what_is_silent_or_never_finished_is_cut_off() {
    let tls = Authority::new().security("sally").idle(IDLE);
    let agents = [
        sally("tcp://:0", impatient()).await,
        sally("http://:0", impatient()).await,
        sally("tcp://:0", tls).await,
    ];
    let [tcp, http, tls] = agents.each_ref().map(Agent::address);
    let cases = [
        (&tcp, "", ""),
        (&tcp, "(unknown)", ""),
        (&tcp, "(tell :content ", "a"),
        (&tcp, "[{\"schema\": \"", "a"),
        (&http, "", ""),
        (&http, "POST / HTTP/1.1\r\nX: ", "a"),
        (
            &http,
            "POST / HTTP/1.1\r\nContent-Length: 9999\r\n\r\n(",
            "a",
        ),
        (&tls, "", ""),
        (&tls, "\x16\x03\x01\x20\x00", "a"),
    ];
    let cases = cases.map(|(address, start, drip)| assert_cut_off(address, start, drip));
    futures_util::future::join_all(cases).await;
}

#[tokio::test]
async fn a_peer_keeps_its_connection() {
    let sally = sally("tcp://:0", impatient()).await;
    let mut bob = Caller::plain(&sally.address());
    bob.assert_taken(&rfq("bob")).await;
    outlast_idle_time(&sally.address()).await;
    bob.assert_taken(&rfq("bob")).await;
}

#[tokio::test]
async fn a_registered_client_keeps_its_name_but_not_a_half_sent_message() {
    let hub = Facilitator::bind_with(&"tcp://:0".parse().unwrap(), &impatient())
        .await
        .unwrap();
    let (mut ann, address) = (Caller::plain(&hub.address()), hub.address());
    ann.assert_taken("(register :name ann :reply-with r)").await;
    tokio::join!(
        outlast_idle_time(&address),
        assert_cut_off(&address, "(register :name bob)(tell ", " "),
    );
    ann.assert_taken("(ping :sender ann :receiver facilitator)")
        .await;
}

#[tokio::test]
async fn a_subscriber_keeps_its_connection() {
    let depot = Router::builder("depot")
        .security(impatient())
        .listen("tcp://:0".parse().unwrap());
    let depot = depot
        .serve(Topic::any(), FactBase::new())
        .start()
        .await
        .unwrap();
    let mut joe = Caller::plain(&depot.address());
    joe.send("(monitor :reply-with m :content (price ?p))");
    outlast_idle_time(&depot.address()).await;
    let teller = Caller::plain(&depot.address());
    teller.send("(tell :content (price 4))");
    assert!(joe.next().await.unwrap().to_string().contains("(price 4)"));
}

#[tokio::test]
async fn a_peer_that_reads_nothing_is_cut_off() -> enact::Result<()> {
    let log = Log::capture();
    // Together these are more than the sockets hold.
    let (questions, size) = ("(much)".repeat(4), 3 << 20);
    let much = move |request: Request| async move {
        Ok(request.reply(Expr::string("a".repeat(size))).await?)
    };
    let depot = Router::builder("depot")
        .security(impatient())
        .on("much", much);
    let depot = depot.listen("tcp://:0".parse()?).start().await?;
    let mut deaf = TcpStream::connect(depot.address().socket().unwrap()).await?;
    deaf.write_all(questions.as_bytes()).await?;
    until(|| log.text().contains("the peer takes no bytes")).await;
    Ok(())
}
