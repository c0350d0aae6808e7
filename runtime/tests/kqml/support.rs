use std::time::Duration;

use enact::kqml::{Message, Reader};
use enact::transport::{Address, Event, Transport};

pub(crate) fn address(text: &str) -> Address {
    text.parse().unwrap()
}

pub(crate) fn message(text: &str) -> Message {
    text.parse().unwrap()
}

/// Turns a hang into a failure.
pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    let outcome = tokio::time::timeout(Duration::from_mins(1), future).await;
    outcome.expect("what the test waits for never happened")
}

pub(crate) async fn event(transport: &dyn Transport) -> Event {
    soon(std::future::poll_fn(|cx| transport.poll_receive(cx))).await
}

/// The next messages, however they are grouped, and where the last came from.
pub(crate) async fn receive(transport: &dyn Transport, count: usize) -> (Address, Vec<Message>) {
    let mut messages = Vec::new();
    loop {
        if let Event::Packet(packet) = event(transport).await {
            let mut reader = Reader::new();
            reader.push(&packet.bytes);
            reader.finish();
            messages.extend(std::iter::from_fn(|| reader.read()).map(Result::unwrap));
            if messages.len() >= count {
                return (packet.from, messages);
            }
        }
    }
}
