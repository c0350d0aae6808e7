//! What the status of an HTTP response means to an agent that posts, and which status an agent gives.

use std::sync::{Arc, Mutex};

use enact::kqml::{Message, Reader, Router};
use enact::{Agent, Codec, Json, Peer, json};
use enact_tests::ask;
use enact_tests::log::Log;
use enact_tests::peer::PATIENCE;
use enact_tests::purchase::{msg, role};
use enact_tests::sellers::ask_many;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use super::config;
use super::connections::acknowledgement;

/// The status and the body that a server gives for a request's body.
type Respond = Arc<Mutex<dyn FnMut(&[u8]) -> (u16, String) + Send>>;

/// Returns the server's address.
async fn server(respond: impl FnMut(&[u8]) -> (u16, String) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let respond: Respond = Arc::new(Mutex::new(respond));
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve(stream, respond.clone()));
        }
    });
    address
}

async fn serve(stream: TcpStream, respond: Respond) -> enact::Result<()> {
    let mut stream = BufReader::new(stream);
    let (mut line, mut length) = (String::new(), 0);
    while stream.read_line(&mut line).await? > 0 {
        if let Some(value) = line.to_lowercase().strip_prefix("content-length:") {
            length = value.trim().parse()?;
        } else if line == "\r\n" {
            let mut body = vec![0; length];
            stream.read_exact(&mut body).await?;
            let (status, body) = respond.lock().unwrap()(&body);
            let head = format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n", body.len());
            (stream.write_all(format!("{head}\r\n{body}").as_bytes())).await?;
        }
        line.clear();
    }
    Ok(())
}

fn acknowledge(body: &[u8]) -> (u16, String) {
    let mut reader = Reader::new();
    reader.push(body);
    let tells = std::iter::from_fn(|| reader.read()).flatten();
    (200, tells.map(|it| acknowledgement(&it)).collect())
}

async fn buyer(seller: &str, codec: Codec) -> enact::Result<Agent> {
    let config = config("bob").agent("sally", Peer::new(seller).codec(codec));
    Ok(Agent::builder(config).role(role::Buyer, ()).start().await?)
}

#[tokio::test]
async fn a_message_that_a_proxy_finds_too_large_is_parked_and_the_others_pass() -> enact::Result<()>
{
    let proxy = server(|body| match body.len() {
        ..4000 => acknowledge(body),
        _ => (413, String::new()),
    });
    let bob = buyer(&proxy.await, Codec::Kqml).await?;
    let large = "g".repeat(200_000);
    tokio::try_join!(ask_many(&bob, 100), ask(&bob, &large), ask_many(&bob, 100))?;
    timeout(PATIENCE / 3, bob.idle()).await?;
    let parked = bob.parked();
    assert!(
        parked.len() == 1 && parked[0].what.contains(&large) && parked[0].error.contains("413")
    );
    Ok(())
}

#[tokio::test]
async fn a_status_that_will_not_change_parks_the_messages_with_what_was_said() -> enact::Result<()>
{
    for codec in [Codec::Kqml, Codec::Json] {
        for status in [301, 400, 401, 404, 501] {
            let sally = server(move |_| (status, "not\nhere".to_owned())).await;
            let bob = buyer(&sally, codec).await?;
            ask_many(&bob, 3).await?;
            timeout(PATIENCE, bob.idle()).await?;
            let causes: Vec<_> = bob.parked().into_iter().map(|it| it.error).collect();
            let is_told =
                |it: &&String| it.contains(&status.to_string()) && it.contains("not here");
            assert_eq!(causes.iter().filter(is_told).count(), 3, "{causes:?}");
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_status_parks_what_was_sent_before_its_peer_moved_to_the_server() -> enact::Result<()> {
    let silent = tokio::net::UdpSocket::bind("127.0.0.1:0").await?;
    let bob = buyer(&format!("udp://{}", silent.local_addr()?), Codec::Kqml).await?;
    ask_many(&bob, 3).await?;
    let sally = server(|_| (404, String::new())).await;
    bob.add_peer("sally", Peer::new(sally.as_str()))?;
    timeout(PATIENCE, bob.idle()).await?;
    assert_eq!(bob.parked().len(), 3);
    Ok(())
}

#[tokio::test]
async fn a_server_that_is_unavailable_is_reported_and_tried_again() -> enact::Result<()> {
    let (log, mut statuses) = (Log::capture(), vec![429, 503]);
    let sally = server(move |body| match statuses.pop() {
        Some(status) => (status, String::new()),
        None => acknowledge(body),
    });
    let bob = buyer(&sally.await, Codec::Kqml).await?;
    ask(&bob, "fig").await?;
    timeout(PATIENCE, bob.idle()).await?;
    assert_eq!((bob.parked().len(), bob.counts().resent), (0, 2));
    log.assert_has("the server answered 503 Service Unavailable");
    Ok(())
}

#[tokio::test]
async fn each_json_body_is_one_array_and_is_posted_until_it_is_taken() -> enact::Result<()> {
    let (taken, mut requests) = (Arc::new(Mutex::new(Vec::new())), 0);
    let kept = taken.clone();
    let sally = server(move |body| {
        let messages: Vec<Json> = serde_json::from_slice(body).unwrap();
        requests += 1;
        if requests == 2 {
            return (503, String::new());
        }
        if messages.iter().any(|it| it["payload"]["item"] == "bad") {
            return (422, String::new());
        }
        let ids = messages.iter().map(|it| it["payload"]["ID"].to_string());
        kept.lock().unwrap().extend(ids);
        (200, String::new())
    });
    let bob = buyer(&sally.await, Codec::Json).await?;
    // Each is a packet of its own, and they queue while the connection opens.
    for number in 0..50 {
        ask(&bob, if number == 20 { "bad" } else { "fig" }).await?;
    }
    timeout(PATIENCE, bob.idle()).await?;
    let mut taken = taken.lock().unwrap().clone();
    taken.sort();
    taken.dedup();
    assert_eq!((taken.len(), bob.parked().len()), (49, 1));
    Ok(())
}

#[tokio::test]
async fn a_question_that_a_server_refuses_fails_with_the_status() -> enact::Result<()> {
    let depot = server(|_| (404, String::new())).await;
    let joe = Router::builder("joe").peer("depot", depot.parse()?);
    let question: Message = "(ask-one :receiver depot :content x)".parse()?;
    let error = joe.start().await?.ask(question).await.unwrap_err();
    assert!(error.to_string().contains("404"), "{error}");
    Ok(())
}

/// The status and body with which an agent answers.
async fn post(agent: &Agent, body: &str) -> enact::Result<(u16, String)> {
    let mut stream = TcpStream::connect(agent.address().socket().unwrap()).await?;
    let request = format!(
        "POST / HTTP/1.0\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).await?;
    let mut response = String::new();
    timeout(PATIENCE, stream.read_to_string(&mut response)).await??;
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    Ok((head[9..12].parse()?, body.to_owned()))
}

fn rfq(number: usize, item: impl Into<Json>) -> Json {
    let payload =
        json!({"ID": format!("01930000-0000-7000-8000-{number:012}"), "item": item.into()});
    json!({"schema": "Purchase/RFQ", "payload": payload, "meta": {"system": "main"}})
}

fn seller(config: enact::Config) -> enact::Builder {
    let bob = Peer::new("local://nobody").codec(Codec::Json);
    Agent::builder(config.agent("sally", "http://:0").agent("bob", bob))
}

#[tokio::test]
async fn the_response_to_json_tells_what_became_of_it() -> enact::Result<()> {
    let sally = seller(config("sally"))
        .role(role::Seller, ())
        .start()
        .await?;
    for good in [json!([rfq(1, "fig")]), json!([rfq(1, "fig")]), json!([])] {
        assert_eq!(post(&sally, &good.to_string()).await?, (200, String::new()));
    }
    for (bad, errors) in [
        (
            json!([rfq(1, "jam"), rfq(2, "fig"), rfq(3, 4)]).to_string(),
            2,
        ),
        (rfq(4, "not in an array").to_string(), 1),
        (r#"[{"schema": "#.to_owned(), 1),
    ] {
        let (status, body) = post(&sally, &bad).await?;
        let told: Vec<Json> = serde_json::from_str(&body)?;
        let told = told.iter().filter(|it| it["error"].is_string());
        assert_eq!((status, told.count()), (422, errors), "{body}");
    }
    assert_eq!(sally.decision().received::<msg::Rfq>().await?.len(), 2);
    Ok(())
}

#[tokio::test]
async fn json_that_is_turned_away_gets_503() -> enact::Result<()> {
    let config = config("sally").limits(|it| (it.resident, it.backlog) = (1, 1));
    let stuck = |_, _: enact::Seen<msg::Rfq>| std::future::pending();
    let sally = seller(config).role(role::Seller, ());
    let sally = sally
        .decide_on(enact::Trigger::received(), stuck)
        .start()
        .await?;
    let many: Json = (0..200).map(|number| rfq(number, "fig")).collect();
    assert_eq!(post(&sally, &many.to_string()).await?.0, 503);
    Ok(())
}
