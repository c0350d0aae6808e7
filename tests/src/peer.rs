//! A peer that is only a socket, for looking at what goes over the wire.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use enact::kqml::{Message, Reader};
use enact::{Agent, Json};
use tokio::net::UdpSocket;

/// Far longer than anything takes, so that a broken test ends.
pub const PATIENCE: Duration = Duration::from_mins(1);

pub struct RawPeer {
    socket: UdpSocket,
    heard: VecDeque<Message>,
}

impl RawPeer {
    pub async fn bind() -> Self {
        Self {
            socket: UdpSocket::bind("127.0.0.1:0").await.unwrap(),
            heard: VecDeque::new(),
        }
    }

    pub fn address(&self) -> String {
        format!("udp://{}", self.socket.local_addr().unwrap())
    }

    pub async fn send(&self, to: &Agent, packet: impl AsRef<[u8]>) {
        self.send_to(to.address().socket().unwrap(), packet).await;
    }

    pub async fn send_to(&self, to: SocketAddr, packet: impl AsRef<[u8]>) {
        self.socket.send_to(packet.as_ref(), to).await.unwrap();
    }

    /// Where the next packet comes from.
    pub async fn next_source(&self) -> SocketAddr {
        let source = tokio::time::timeout(PATIENCE, self.socket.peek_sender());
        source.await.unwrap().unwrap()
    }

    pub async fn packet(&self) -> Vec<u8> {
        let mut packet = vec![0; 1 << 16];
        let size = tokio::time::timeout(PATIENCE, self.socket.recv(&mut packet))
            .await
            .unwrap()
            .unwrap();
        packet.truncate(size);
        packet
    }

    pub async fn json(&self) -> Json {
        serde_json::from_slice(&self.packet().await).unwrap()
    }

    /// The next message with one of these performatives. Others are dropped.
    pub async fn next(&mut self, performatives: &[&str]) -> Message {
        loop {
            while let Some(message) = self.heard.pop_front() {
                if performatives.contains(&message.performative()) {
                    return message;
                }
            }
            let mut reader = Reader::new();
            reader.push(&self.packet().await);
            self.heard
                .extend(std::iter::from_fn(|| reader.read()).map(Result::unwrap));
        }
    }

    /// Sends a message, and returns the `reply` or `error` that it draws.
    pub async fn ask(&mut self, to: &Agent, message: impl AsRef<[u8]>) -> Message {
        self.send(to, message).await;
        self.next(&["reply", "error"]).await
    }
}

/// A message of Purchase in the system `main`.
pub fn tell(sender: &str, label: &str, content: &str) -> String {
    format!(
        "(tell :sender {sender} :language bspl :ontology Purchase :system main :reply-with {label} :content ({content}))"
    )
}

/// A parameter of a message, as it is printed.
pub fn field(message: &Message, name: &str) -> String {
    message
        .get(name)
        .unwrap_or_else(|| panic!("no :{name} in {message}"))
        .to_string()
}
