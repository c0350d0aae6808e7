//! What TCP adds: framing, and connections that end.

use enact::transport::{Error, Event, Tcp, Transport};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::support::{address, event, message, receive, soon};

async fn listener() -> Tcp {
    Tcp::bind(&address("tcp://:0")).await.unwrap()
}

async fn connect(tcp: &Tcp) -> TcpStream {
    let socket = tcp.address().socket().unwrap();
    TcpStream::connect(socket).await.unwrap()
}

#[tokio::test]
async fn an_endless_json_array_arrives_as_whole_arrays() {
    let tcp = listener().await;
    let mut peer = connect(&tcp).await;
    for (written, expected) in [
        (r#"[{"schema":"P/A"},{"sch"#, r#"[{"schema":"P/A"}]"#),
        (r#"ema":"P/}"},"#, r#"[{"schema":"P/}"}]"#),
    ] {
        peer.write_all(written.as_bytes()).await.unwrap();
        let arrived = event(&tcp).await;
        assert!(matches!(arrived, Event::Packet(it) if it.bytes == expected.as_bytes()));
    }
}

#[tokio::test]
async fn a_peer_that_stops_writing_is_still_answered() {
    let tcp = listener().await;
    let mut peer = connect(&tcp).await;
    peer.write_all(b"(ask)").await.unwrap();
    peer.shutdown().await.unwrap();
    let from = receive(&tcp, 1).await.0.from;
    tcp.send(&from, b"(reply)").unwrap();
    assert_eq!(event(&tcp).await, Event::Closed(from.clone()));
    let mut answer = String::new();
    soon(peer.read_to_string(&mut answer)).await.unwrap();
    assert_eq!(answer, "(reply)");
    assert!(matches!(tcp.send(&from, b"(late)"), Err(Error::Gone(_))));
}

#[tokio::test]
async fn a_later_send_connects_again() {
    let (near, far) = (listener().await, listener().await);
    let there = far.address();
    far.close().await;
    near.send(&there, b"(lost)").unwrap();
    assert_eq!(event(&near).await, Event::Closed(there.clone()));
    let far = Tcp::bind(&there).await.unwrap();
    near.send(&there, b"(found)").unwrap();
    assert_eq!(receive(&far, 1).await.1, [message("(found)")]);
}

#[tokio::test]
async fn a_peer_that_never_reads_fills_only_its_own_queue() {
    let (near, far) = (listener().await, listener().await);
    let deaf = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let there = address(&format!("tcp://{}", deaf.local_addr().unwrap()));
    let packet = format!("(a :b \"{}\")", "x".repeat(1 << 20));
    let mut taken = 0;
    let error = loop {
        match near.send(&there, packet.as_bytes()) {
            Ok(()) => taken += 1,
            Err(error) => break error,
        }
        assert!(taken < 100, "the queue has no bound");
        tokio::task::yield_now().await;
    };
    assert!(matches!(error, Error::Busy(_)) && error.is_transient());
    near.send(&far.address(), b"(heard)").unwrap();
    assert_eq!(receive(&far, 1).await.1, [message("(heard)")]);
    near.disconnect(&there);
    assert_eq!(event(&near).await, Event::Closed(there));
}
