use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, LazyLock, Mutex};
use std::task::{Context, Poll, Waker};

use foldhash::{HashMap, HashSet};

use super::error::{check_scheme, check_size};
use super::framing::MAX_SIZE;
use super::{Address, Error, Event, MAX_QUEUED, Packet, STREAM_BATCH, Transport};
use crate::collections::SharedSort;
use crate::sync::lock;

static BOUND: LazyLock<Mutex<HashMap<Address, Arc<Mutex<Mailbox>>>>> =
    LazyLock::new(Mutex::default);

/// Carries packets between `local://name` addresses in one process, in order and without loss.
///
/// Two addresses that have exchanged a packet count as connected until one of them closes.
#[derive(Debug)]
pub struct Local {
    address: Address,
    mailbox: Arc<Mutex<Mailbox>>,
}

#[derive(Debug, Default)]
struct Mailbox {
    events: VecDeque<Event>,
    /// The bytes that wait from each sender, so that one cannot crowd out another.
    queued: HashMap<Address, usize>,
    peers: HashSet<Address>,
    waker: Option<Waker>,
    is_closed: bool,
}

impl Mailbox {
    fn push(&mut self, event: Event) {
        self.events.push_back(event);
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }
}

impl Local {
    /// Takes a name. `local://` alone picks one that is free.
    ///
    /// # Errors
    ///
    /// The name is taken, or the scheme is not `local`.
    #[allow(clippy::unused_async, reason = "every transport is bound the same way")]
    pub async fn bind(address: &Address) -> Result<Self, Error> {
        Self::open(address)
    }

    pub(super) fn open(address: &Address) -> Result<Self, Error> {
        check_scheme(address, "local")?;
        let address = match address.rest() {
            "" => Address::local(&uuid::Uuid::now_v7().to_string()),
            _ => address.clone(),
        };
        let mut bound = lock(&BOUND);
        if bound.contains_key(&address) {
            return Err(Error::bind(&address, io::ErrorKind::AddrInUse));
        }
        let mailbox = Arc::default();
        bound.insert(address.clone(), Arc::clone(&mailbox));
        Ok(Self { address, mailbox })
    }

    fn release(&self) {
        // Held throughout, so that peers hear of the end before they hear from a successor.
        let mut bound = lock(&BOUND);
        let closed = Mailbox {
            is_closed: true,
            ..Mailbox::default()
        };
        let old = std::mem::replace(&mut *lock(&self.mailbox), closed);
        if old.is_closed {
            return;
        }
        bound.remove(&self.address);
        // In order, so that a test repeats itself.
        let mut peers: Vec<_> = old.peers.iter().collect();
        peers.shared_sort();
        for peer in peers.into_iter().filter_map(|peer| bound.get(peer)) {
            part(peer, &self.address);
        }
    }
}

fn part(mailbox: &Mutex<Mailbox>, peer: &Address) {
    let mut mailbox = lock(mailbox);
    if mailbox.peers.remove(peer) {
        mailbox.push(Event::Closed(peer.clone()));
    }
}

impl Transport for Local {
    fn address(&self) -> Address {
        self.address.clone()
    }

    fn max_packet(&self) -> usize {
        MAX_SIZE
    }

    fn batch_size(&self) -> usize {
        STREAM_BATCH
    }

    fn send(&self, to: &Address, packet: &[u8]) -> Result<(), Error> {
        check_scheme(to, "local")?;
        check_size(packet, self.max_packet())?;
        let bound = lock(&BOUND);
        if lock(&self.mailbox).is_closed {
            return Err(Error::Closed);
        }
        let absent = || Error::unreachable(to, io::ErrorKind::ConnectionRefused);
        let theirs = bound.get(to).ok_or_else(absent)?;
        lock(&self.mailbox).peers.insert(to.clone());
        let mut theirs = lock(theirs);
        let queued = theirs.queued.entry(self.address()).or_default();
        if *queued + packet.len() > MAX_QUEUED {
            return Err(Error::Busy(to.clone()));
        }
        *queued += packet.len();
        theirs.peers.insert(self.address());
        theirs.push(Event::Packet(Packet::new(self.address(), packet.to_vec())));
        Ok(())
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Event> {
        let mut mailbox = lock(&self.mailbox);
        let Some(event) = mailbox.events.pop_front() else {
            mailbox.waker = Some(cx.waker().clone());
            return Poll::Pending;
        };
        if let Event::Packet(packet) = &event
            && let Some(queued) = mailbox.queued.get_mut(&packet.from)
        {
            *queued -= packet.bytes.len();
            if *queued == 0 {
                mailbox.queued.remove(&packet.from);
            }
        }
        Poll::Ready(event)
    }

    fn disconnect(&self, peer: &Address) {
        if let Some(theirs) = lock(&BOUND).get(peer) {
            part(theirs, &self.address);
            part(&self.mailbox, peer);
        }
    }

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        Box::pin(async { self.release() })
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        self.release();
    }
}
