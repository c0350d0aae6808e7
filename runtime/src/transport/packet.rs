use tokio::sync::mpsc;

use super::Address;

/// What a transport reports.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Messages arrived.
    Packet(Packet),
    /// The connection with this peer ended, or could not be made.
    Closed(Address),
}

/// Whole messages from one peer.
///
/// Keep it until it has been answered. That keeps open an HTTP response, and briefly a TCP
/// connection whose peer has stopped writing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packet {
    /// Where answers go.
    pub from: Address,
    /// The messages. Nothing has checked that they are well formed.
    pub bytes: Vec<u8>,
    pub(crate) hold: Hold,
}

impl Packet {
    /// A packet that came from this address.
    #[must_use]
    pub fn new(from: Address, bytes: Vec<u8>) -> Self {
        let hold = Hold::default();
        Self { from, bytes, hold }
    }
}

/// Keeps the way back open, on a transport that closes it when no more answers can come.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hold {
    _sender: Option<mpsc::Sender<()>>,
}

#[cfg(any(feature = "http", feature = "tcp"))]
impl Hold {
    /// A hold, and a future that ends when it and all its clones have been dropped.
    pub(super) fn watched() -> (Self, impl Future<Output = ()>) {
        let (sender, mut receiver) = mpsc::channel(1);
        let released = async move { while receiver.recv().await.is_some() {} };
        (
            Self {
                _sender: Some(sender),
            },
            released,
        )
    }
}

/// A hold is no part of what a packet says.
impl PartialEq for Hold {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Hold {}
