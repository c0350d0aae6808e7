//! What transports with connections share: a queue and a task for each peer, and one line of events.

mod link;
mod outbox;

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::error::check_scheme;
use super::{Address, Error, Event, finish, lock};
pub(super) use link::Link;

const CONNECT_TIME: Duration = Duration::from_secs(10);
/// A peer that takes no bytes for this long is dropped, and a quiet one is probed.
pub(super) const STALL_TIME: Duration = Duration::from_mins(1);
/// Beyond this many tasks, connections from peers are closed at once, and none is opened.
const MAX_CONNECTIONS: usize = 4096;
/// Connections are not read while this many events wait.
const MAX_EVENTS: usize = 32;
/// The pause after a failed accept, which is most often for want of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Clones share the links. They are empty once closed.
#[derive(Clone, Debug)]
pub(super) struct Links {
    scheme: &'static str,
    open: Arc<Mutex<Option<Open>>>,
}

#[derive(Debug)]
struct Open {
    runtime: Handle,
    links: BTreeMap<Address, Link>,
    accepted: u64,
    tasks: JoinSet<()>,
    listener: JoinSet<()>,
    report: mpsc::Sender<Event>,
    events: mpsc::Receiver<Event>,
}

impl Links {
    pub(super) fn new(scheme: &'static str) -> Self {
        let (report, events) = mpsc::channel(MAX_EVENTS);
        let open = Open {
            runtime: Handle::current(),
            links: BTreeMap::new(),
            accepted: 0,
            tasks: JoinSet::new(),
            listener: JoinSet::new(),
            report,
            events,
        };
        let open = Arc::new(Mutex::new(Some(open)));
        Self { scheme, open }
    }

    /// What stands for the address of a transport that does not listen.
    pub(super) fn nowhere(&self) -> Address {
        Address::of_socket(self.scheme, (Ipv4Addr::LOCALHOST, 0).into())
    }

    /// Runs a task for each connection to the address, and tells the real address.
    pub(super) async fn listen<F>(
        &self,
        address: &Address,
        serve: impl Fn(Self, TcpStream, SocketAddr) -> F + Send + 'static,
    ) -> Result<Address, Error>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        check_scheme(address, self.scheme)?;
        let failed = |error| Error::bind(address, error);
        let sockets = address.resolve().await.map_err(failed)?;
        let listener = TcpListener::bind(&*sockets).await.map_err(failed)?;
        let bound = address.at(listener.local_addr().map_err(failed)?);
        let links = self.clone();
        let accept = async move {
            loop {
                match listener.accept().await {
                    Ok((stream, peer)) if links.has_room() => {
                        links.spawn(serve(links.clone(), stream, peer));
                    }
                    Ok((_, peer)) => {
                        tracing::warn!(%peer, "refused a connection beyond {MAX_CONNECTIONS}");
                    }
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        tokio::time::sleep(ACCEPT_PAUSE).await;
                    }
                }
            }
        };
        if let Some(open) = &mut *lock(&self.open) {
            open.listener.spawn(accept);
        }
        Ok(bound)
    }

    /// A link for answers to a peer that came to us.
    pub(super) fn accept(&self, peer: SocketAddr) -> Option<Link> {
        let mut open = lock(&self.open);
        let open = open.as_mut()?;
        open.accepted += 1;
        Some(open.add(Address::of_connection(self.scheme, peer, open.accepted)))
    }

    /// Queues a packet, and starts `connect` if there is no link with the peer.
    pub(super) fn send<F>(
        &self,
        to: &Address,
        packet: &[u8],
        connect: impl FnOnce(Link) -> F,
    ) -> Result<(), Error>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        check_scheme(to, self.scheme)?;
        let mut open = lock(&self.open);
        let open = open.as_mut().ok_or(Error::Closed)?;
        if let Some(link) = open.links.get(to) {
            return link.outbox.push(to, packet);
        }
        if to.is_connection() {
            return Err(Error::Gone(to.clone()));
        }
        if !open.has_room() {
            return Err(Error::Busy(to.clone()));
        }
        let link = open.add(to.clone());
        link.outbox.push(to, packet)?;
        open.tasks.spawn_on(connect(link), &open.runtime);
        Ok(())
    }

    /// Runs a task until it ends or the links close.
    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(open) = &mut *lock(&self.open) {
            while open.tasks.try_join_next().is_some() {}
            open.tasks.spawn_on(task, &open.runtime);
        }
    }

    fn has_room(&self) -> bool {
        lock(&self.open).as_mut().is_some_and(Open::has_room)
    }

    pub(super) fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Event> {
        let Some(open) = &mut *lock(&self.open) else {
            return Poll::Pending;
        };
        let event = ready!(open.events.poll_recv(cx));
        // Not sooner: a peer that has only stopped writing still gets the answers to what it sent.
        if let Some(Event::Closed(peer)) = &event
            && let Some(link) = open.links.remove(peer)
        {
            link.outbox.seal();
        }
        event.map_or(Poll::Pending, Poll::Ready)
    }

    pub(super) fn disconnect(&self, peer: &Address) {
        if let Some(link) = lock(&self.open).as_ref().and_then(|it| it.links.get(peer)) {
            link.outbox.abandon();
        }
    }

    pub(super) async fn close(&self) {
        let Some(mut open) = lock(&self.open).take() else {
            return;
        };
        drop(open.events);
        open.listener.shutdown().await;
        open.links.values().for_each(|link| link.outbox.seal());
        finish(open.tasks).await;
    }

    /// Ends every task at once. They hold clones, so dropping the links would not.
    pub(super) fn abort(&self) {
        let open = lock(&self.open).take();
        drop(open);
    }
}

#[cfg(feature = "http")]
impl Links {
    /// Ends when the links start to close.
    pub(super) async fn closing(&self) {
        let report = lock(&self.open).as_ref().map(|open| open.report.clone());
        if let Some(report) = report {
            report.closed().await;
        }
    }
}

impl Open {
    fn add(&mut self, peer: Address) -> Link {
        let link = Link::new(peer.clone(), self.report.clone());
        self.links.insert(peer, link.clone());
        link
    }

    fn has_room(&mut self) -> bool {
        while self.tasks.try_join_next().is_some() {}
        self.tasks.len() < MAX_CONNECTIONS
    }
}

/// Makes a stream send small messages at once, and notice a peer that has vanished.
pub(super) fn tune(stream: &TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    SockRef::from(stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(STALL_TIME))
}

pub(super) async fn connect(peer: &Address) -> io::Result<TcpStream> {
    let connect = async { TcpStream::connect(&*peer.resolve().await?).await };
    tokio::time::timeout(CONNECT_TIME, connect).await?
}

/// Makes a transport of a type with `address` and `links`, given the task for a new link.
macro_rules! impl_transport {
    ($transport:ty, $connect:expr) => {
        impl $crate::transport::Transport for $transport {
            fn address(&self) -> Address {
                self.address.clone()
            }

            fn max_packet(&self) -> usize {
                $crate::transport::framing::MAX_SIZE
            }

            fn batch_size(&self) -> usize {
                $crate::transport::STREAM_BATCH
            }

            fn send(&self, to: &Address, packet: &[u8]) -> Result<(), Error> {
                $crate::transport::error::check_size(self, packet)?;
                self.links.send(to, packet, $connect)
            }

            fn poll_receive(
                &self,
                cx: &mut std::task::Context<'_>,
            ) -> std::task::Poll<$crate::transport::Event> {
                self.links.poll_receive(cx)
            }

            fn disconnect(&self, peer: &Address) {
                self.links.disconnect(peer);
            }

            fn close(&self) -> futures_util::future::BoxFuture<'_, ()> {
                Box::pin(self.links.close())
            }
        }

        impl Drop for $transport {
            fn drop(&mut self) {
                self.links.abort();
            }
        }
    };
}
pub(super) use impl_transport;
