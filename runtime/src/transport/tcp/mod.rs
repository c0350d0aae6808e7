mod connection;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::error::{check_scheme, check_size};
use super::framing::MAX_SIZE;
use super::outbox::Outbox;
use super::{Address, Error, Event, STREAM_BATCH, Transport, finish, lock};
use connection::Connection;

/// Beyond this, connections from peers are closed at once, and none is opened.
const MAX_CONNECTIONS: usize = 4096;
/// Connections are not read while this many events wait.
const MAX_EVENTS: usize = 32;
/// The pause after a failed accept, which is most often for want of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Carries packets over lasting connections, between `tcp://host:port` addresses.
///
/// The first packet for a peer opens a connection. If that fails or ends, what was queued is
/// dropped, [`Event::Closed`] says so, and the next packet opens another.
#[derive(Debug)]
pub struct Tcp {
    address: Address,
    shared: Arc<Shared>,
}

/// Empty once the transport is closed.
type Shared = Mutex<Option<Open>>;

#[derive(Debug)]
struct Open {
    runtime: Handle,
    outboxes: BTreeMap<Address, Arc<Outbox>>,
    connections: JoinSet<()>,
    listener: JoinSet<()>,
    report: mpsc::Sender<Event>,
    events: mpsc::Receiver<Event>,
}

impl Tcp {
    /// Listens for connections.
    ///
    /// # Errors
    ///
    /// The address is taken or not of this machine, or the scheme is not `tcp`.
    pub async fn bind(address: &Address) -> Result<Self, Error> {
        check_scheme(address, "tcp")?;
        let failed = |error| Error::bind(address, error);
        let sockets = address.resolve().await.map_err(failed)?;
        let listener = TcpListener::bind(&*sockets).await.map_err(failed)?;
        let tcp = Self::at(listener.local_addr().map_err(failed)?);
        if let Some(open) = &mut *lock(&tcp.shared) {
            let shared = Arc::downgrade(&tcp.shared);
            open.listener.spawn(listen(listener, shared));
        }
        Ok(tcp)
    }

    /// A transport that opens connections and accepts none.
    pub(super) fn client() -> Self {
        Self::at((Ipv4Addr::LOCALHOST, 0).into())
    }

    fn at(socket: SocketAddr) -> Self {
        let (report, events) = mpsc::channel(MAX_EVENTS);
        Self {
            address: Address::of_socket("tcp", socket),
            shared: Arc::new(Mutex::new(Some(Open {
                runtime: Handle::current(),
                outboxes: BTreeMap::new(),
                connections: JoinSet::new(),
                listener: JoinSet::new(),
                report,
                events,
            }))),
        }
    }
}

impl Open {
    /// Serves an accepted stream, or else connects to the peer.
    fn start(&mut self, peer: Address, accepted: Option<TcpStream>) -> Arc<Outbox> {
        let outbox = Arc::<Outbox>::default();
        self.outboxes.insert(peer.clone(), Arc::clone(&outbox));
        let connection = Connection {
            peer,
            outbox: Arc::clone(&outbox),
            report: self.report.clone(),
        };
        let task = connection.run(accepted);
        self.connections.spawn_on(task, &self.runtime);
        outbox
    }

    fn count_connections(&mut self) -> usize {
        while self.connections.try_join_next().is_some() {}
        self.connections.len()
    }
}

async fn listen(listener: TcpListener, shared: Weak<Shared>) {
    for number in 1.. {
        let (stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        let Some(shared) = shared.upgrade() else {
            return;
        };
        if let Some(open) = &mut *lock(&shared) {
            if open.count_connections() < MAX_CONNECTIONS {
                open.start(Address::of_connection("tcp", peer, number), Some(stream));
            } else {
                tracing::warn!(%peer, "refused a connection beyond {MAX_CONNECTIONS}");
            }
        }
    }
}

impl Transport for Tcp {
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
        check_scheme(to, "tcp")?;
        check_size(self, packet)?;
        let mut open = lock(&self.shared);
        let open = open.as_mut().ok_or(Error::Closed)?;
        if let Some(outbox) = open.outboxes.get(to) {
            outbox.push(to, packet)
        } else if to.is_connection() {
            Err(Error::Gone(to.clone()))
        } else if open.count_connections() >= MAX_CONNECTIONS {
            Err(Error::Busy(to.clone()))
        } else {
            open.start(to.clone(), None).push(to, packet)
        }
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Event> {
        let Some(open) = &mut *lock(&self.shared) else {
            return Poll::Pending;
        };
        let event = ready!(open.events.poll_recv(cx));
        // Not sooner: a peer that has only stopped writing still gets the answers to what it sent.
        if let Some(Event::Closed(peer)) = &event
            && let Some(outbox) = open.outboxes.remove(peer)
        {
            outbox.seal();
        }
        event.map_or(Poll::Pending, Poll::Ready)
    }

    fn disconnect(&self, peer: &Address) {
        if let Some(open) = &*lock(&self.shared)
            && let Some(outbox) = open.outboxes.get(peer)
        {
            outbox.abandon();
        }
    }

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        Box::pin(async {
            let Some(mut open) = lock(&self.shared).take() else {
                return;
            };
            open.events.close();
            open.listener.shutdown().await;
            open.outboxes.values().for_each(|outbox| outbox.seal());
            finish(open.connections).await;
        })
    }
}
