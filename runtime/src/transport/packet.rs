use std::sync::Arc;

use smol_str::SmolStr;
use tokio::sync::mpsc;

use super::address::Meant;
use super::certificates::includes;
use super::{Address, ErrorBudget, Receipt};

/// What a transport reports.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Messages arrived.
    Packet(Packet),
    /// The connection with this peer ended, or could not be made.
    Closed(Address),
    /// A packet of this size will never reach this peer, for this reason. It changes without notice.
    #[doc(hidden)]
    TooLarge(Address, usize, String),
    /// A server has said what became of some messages. It changes without notice.
    #[doc(hidden)]
    Response(Box<Response>),
}

/// What the status of an HTTP response means for the messages of its request.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub peer: Address,
    pub messages: Vec<Vec<u8>>,
    pub status: Status,
}

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// It is reported only for JSON, which has no acknowledgements of its own.
    Accepted,
    /// They may be accepted later. [`Event::Closed`] follows.
    Unavailable(String),
    /// Sending them again will not help.
    Refused(String),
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
    /// To be confirmed once the messages have been dealt with.
    pub receipt: Receipt,
    pub(crate) hold: Hold,
    pub(crate) error_budget: ErrorBudget,
    /// The names that the peer proved, with its certificate, its secret for mail, or to a NATS server.
    pub(super) proved: Arc<[SmolStr]>,
    /// The names that need no proof, if the others do.
    pub(super) exempt: Option<Arc<[SmolStr]>>,
}

impl Packet {
    /// A packet that came from this address.
    #[must_use]
    pub fn new(from: Address, bytes: Vec<u8>) -> Self {
        Self {
            error_budget: ErrorBudget::new(&from, &bytes),
            from,
            bytes,
            receipt: Receipt::default(),
            hold: Hold::default(),
            proved: Arc::default(),
            exempt: None,
        }
    }

    /// Whether its messages may have this sender.
    pub(crate) fn speaks_for(&self, name: &str) -> bool {
        #[cfg(feature = "nats")]
        if let Some(sender) = super::nats::Place::of(&self.from) {
            return sender.names(name);
        }
        if self.is_mail() {
            return self.proved_name() == Some(name);
        }
        self.exempt.as_ref().is_none_or(|exempt| {
            includes(&self.proved, name)
                || includes(exempt, name)
                || matches!(self.from.meant(), Some(Meant::Relay(_)))
        })
    }

    /// Whether it is the body of an HTTP request, whose response can tell what became of it.
    pub(crate) fn is_request(&self) -> bool {
        self.from.scheme() == "http" && self.from.is_connection()
    }

    /// Whether senders have to prove their names.
    pub(crate) fn needs_proof(&self) -> bool {
        self.exempt.is_some()
            || self.is_mail()
            || cfg!(feature = "nats") && self.from.scheme() == "nats"
    }

    /// Whether it came from the peer that is known to have a mailbox.
    fn is_mail(&self) -> bool {
        self.from.mailbox().is_some() && !self.proved.is_empty()
    }

    /// The first name that the peer proved.
    pub(crate) fn proved_name(&self) -> Option<&str> {
        self.proved.first().map(SmolStr::as_str)
    }
}

/// Keeps the way back open, on a transport that closes it when no more answers can come.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hold {
    _sender: Option<mpsc::Sender<()>>,
    /// Counts the clones, since a connection that is held is not idle.
    holders: Option<Arc<()>>,
}

impl Hold {
    /// Keeps the connection from counting as idle, but not from ending when the peer leaves.
    pub(crate) fn lasting(&self) -> Self {
        Self {
            _sender: None,
            holders: self.holders.clone(),
        }
    }

    #[cfg(feature = "tcp")]
    pub(super) fn is_shared(&self) -> bool {
        self.holders
            .as_ref()
            .is_some_and(|it| Arc::strong_count(it) > 1)
    }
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
                holders: Some(Arc::new(())),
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
