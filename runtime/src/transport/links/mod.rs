//! What transports with connections share: a queue and a task for each peer, and one line of events.

mod as_transport;
mod link;
mod outbox;
mod stream;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use foldhash::HashMap;
use futures_util::FutureExt;
use smol_str::SmolStr;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::address::Meant;
use super::error::check_scheme;
use super::{Address, Error, Event, Security, finish};
use crate::sync::lock;
use crate::throttle::Throttle;
pub(super) use as_transport::impl_transport;
pub(super) use link::Link;
use link::Terms;
pub(super) use stream::Stream;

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
    pub(super) terms: Arc<Terms>,
    open: Arc<Mutex<Option<Open>>>,
}

/// A peer that came to us, and the names that it proved.
#[derive(Clone)]
pub(super) struct Caller {
    pub(super) socket: SocketAddr,
    names: Arc<[SmolStr]>,
}

#[derive(Debug)]
struct Open {
    runtime: Handle,
    links: HashMap<Address, Link>,
    accepted: u64,
    tasks: JoinSet<()>,
    listener: JoinSet<()>,
    report: mpsc::Sender<Event>,
    events: mpsc::Receiver<Event>,
}

impl Links {
    pub(super) fn new(scheme: &'static str, security: &Security) -> Self {
        let (report, events) = mpsc::channel(MAX_EVENTS);
        let open = Open {
            runtime: Handle::current(),
            links: HashMap::default(),
            accepted: 0,
            tasks: JoinSet::new(),
            listener: JoinSet::new(),
            report,
            events,
        };
        let open = Arc::new(Mutex::new(Some(open)));
        let terms = Arc::new(Terms {
            security: security.clone(),
            warnings: Throttle::default(),
        });
        Self {
            scheme,
            terms,
            open,
        }
    }

    /// What stands for the address of a transport that does not listen.
    pub(super) fn nowhere(&self) -> Address {
        Address::of_socket(self.scheme, (Ipv4Addr::LOCALHOST, 0).into())
    }

    /// Runs a task for each connection to the address, and tells the real address.
    pub(super) async fn listen<F>(
        &self,
        address: &Address,
        serve: impl FnOnce(Self, Stream, Caller) -> F + Clone + Send + 'static,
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
                        links.spawn(links.clone().greet(stream, peer, serve.clone()));
                    }
                    Ok((_, peer)) => {
                        links.warn_of_refusal(
                            peer,
                            &format_args!("there are {MAX_CONNECTIONS} already"),
                        );
                    }
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        tokio::time::sleep(ACCEPT_PAUSE).await;
                    }
                }
            }
        };
        if let Some(open) = &mut *lock(&self.open) {
            open.listener.spawn(accept.boxed());
        }
        Ok(bound)
    }

    async fn greet<F: Future<Output = ()>>(
        self,
        stream: TcpStream,
        socket: SocketAddr,
        serve: impl FnOnce(Self, Stream, Caller) -> F,
    ) {
        match Stream::accept(stream, &self.terms.security).await {
            Ok((stream, names)) => serve(self, stream, Caller { socket, names }).await,
            Err(error) => self.warn_of_refusal(socket, &error),
        }
    }

    fn warn_of_refusal(&self, peer: SocketAddr, why: &dyn std::fmt::Display) {
        if self.terms.warnings.allows() {
            tracing::warn!(%peer, "refused a connection: {why}");
        }
    }

    /// A link for answers to a peer that came to us.
    pub(super) fn accept(&self, caller: &Caller) -> Option<Link> {
        let mut open = lock(&self.open);
        let open = open.as_mut()?;
        open.accepted += 1;
        let peer = Address::of_connection(self.scheme, caller.socket, open.accepted);
        Some(open.add(peer, caller.names.clone(), &self.terms))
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
        // Nothing is read from the peer before it has proved this name.
        let names = to.meant().and_then(Meant::name).into_iter().cloned();
        let link = open.add(to.clone(), names.collect(), &self.terms);
        link.outbox.push(to, packet)?;
        open.tasks.spawn_on(connect(link), &open.runtime);
        Ok(())
    }

    /// Runs a task until it ends or the links close.
    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(open) = &mut *lock(&self.open) {
            while open.tasks.try_join_next().is_some() {}
            open.tasks.spawn_on(task.boxed(), &open.runtime);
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
    fn add(&mut self, peer: Address, names: Arc<[SmolStr]>, terms: &Arc<Terms>) -> Link {
        let link = Link::new(peer.clone(), names, terms.clone(), self.report.clone());
        self.links.insert(peer, link.clone());
        link
    }

    fn has_room(&mut self) -> bool {
        while self.tasks.try_join_next().is_some() {}
        self.tasks.len() < MAX_CONNECTIONS
    }
}
