use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use foldhash::HashMap;
use futures_util::FutureExt;
use futures_util::task::AtomicWaker;
use socket2::SockRef;
use tokio::io::ReadBuf;
use tokio::net::UdpSocket;
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::error::{check_scheme, check_size};
use super::{Address, Error, Event, MAX_QUEUED, Packet, Transport};
use crate::sync::lock;

/// The largest payload of an IPv4 datagram.
const MAX_DATAGRAM: usize = 65_507;
/// What crosses Ethernet in one piece, under IPv4 or IPv6.
const UNFRAGMENTED: usize = 1452;
/// Asked of the system in each direction, so that bursts are not dropped. It may grant less.
const SOCKET_BUFFER: usize = 4 << 20;
/// How long the answer for a host name is used before it is looked up again.
const NAME_LIFETIME: Duration = Duration::from_secs(30);

/// Carries each packet in one datagram, between `udp://host:port` addresses.
///
/// Needs the feature `udp`.
#[derive(Debug)]
pub struct Udp {
    address: Address,
    runtime: Handle,
    open: Mutex<Option<Open>>,
}

#[derive(Debug)]
struct Open {
    sockets: Arc<Sockets>,
    buffer: Box<[u8]>,
    names: HashMap<Address, Arc<Mutex<Name>>>,
    lookups: JoinSet<()>,
}

#[derive(Debug)]
struct Sockets {
    own: UdpSocket,
    /// Of the other IP family, once a host name has had no address in that of `own`.
    other: OnceLock<UdpSocket>,
    /// Woken when there is another socket to poll.
    reader: AtomicWaker,
}

/// What is known of a peer that is given by host name.
#[derive(Debug, Default)]
struct Name {
    socket: Option<SocketAddr>,
    looked_up: Option<Instant>,
    waiting: Vec<Vec<u8>>,
    waiting_bytes: usize,
}

impl Udp {
    /// Opens a socket.
    ///
    /// # Errors
    ///
    /// The address is taken or not of this machine, or the scheme is not `udp`.
    pub async fn bind(address: &Address) -> Result<Self, Error> {
        check_scheme(address, "udp")?;
        let sockets = address.resolve().await;
        let opened = sockets.and_then(|sockets| Self::open(&sockets));
        opened.map_err(|error| Error::bind(address, error))
    }

    pub(super) fn open(choices: &[SocketAddr]) -> io::Result<Self> {
        let own = bind(choices)?;
        Ok(Self {
            address: Address::of_socket("udp", own.local_addr()?),
            runtime: Handle::current(),
            open: Mutex::new(Some(Open {
                sockets: Arc::new(Sockets {
                    own,
                    other: OnceLock::new(),
                    reader: AtomicWaker::new(),
                }),
                buffer: vec![0; 1 << 16].into(),
                names: HashMap::default(),
                lookups: JoinSet::new(),
            })),
        })
    }

    fn send_by_name(&self, open: &mut Open, to: &Address, packet: &[u8]) -> Result<(), Error> {
        let shared = open.names.entry(to.clone()).or_default();
        let mut name = lock(shared);
        if name.looked_up.is_none_or(|at| at.elapsed() > NAME_LIFETIME) {
            name.looked_up = Some(Instant::now());
            while open.lookups.try_join_next().is_some() {}
            let lookup = look_up(to.clone(), Arc::clone(shared), Arc::clone(&open.sockets));
            open.lookups.spawn_on(lookup.boxed(), &self.runtime);
        }
        if let Some(socket) = name.socket {
            return open.sockets.send(socket, to, packet);
        }
        if name.waiting_bytes + packet.len() > MAX_QUEUED {
            return Err(Error::Busy(to.clone()));
        }
        name.waiting_bytes += packet.len();
        name.waiting.push(packet.to_vec());
        Ok(())
    }
}

fn bind(choices: &[SocketAddr]) -> io::Result<UdpSocket> {
    let socket = std::net::UdpSocket::bind(choices)?;
    socket.set_nonblocking(true)?;
    let options = SockRef::from(&socket);
    let receiving = options.set_recv_buffer_size(SOCKET_BUFFER);
    if let Err(error) = receiving.and(options.set_send_buffer_size(SOCKET_BUFFER)) {
        tracing::debug!(%error, "keeping the system's UDP buffer sizes");
    }
    UdpSocket::from_std(socket)
}

async fn look_up(peer: Address, name: Arc<Mutex<Name>>, sockets: Arc<Sockets>) {
    let found = peer.resolve().await.and_then(|all| sockets.choose(&all));
    let mut name = lock(&name);
    let waiting = std::mem::take(&mut name.waiting);
    name.waiting_bytes = 0;
    match found {
        Ok(found) => {
            name.socket = Some(found);
            for packet in waiting {
                if let Err(error) = sockets.send(found, &peer, &packet) {
                    tracing::warn!(%error, "dropped a datagram");
                }
            }
        }
        Err(error) => {
            tracing::warn!(%peer, %error, dropped = waiting.len(), "cannot resolve a host name");
            name.looked_up = name.looked_up.filter(|_| name.socket.is_some());
        }
    }
}

impl Sockets {
    /// Picks one of a name's addresses, and opens a second socket if it takes one.
    fn choose(&self, addresses: &[SocketAddr]) -> io::Result<SocketAddr> {
        let own = self.own.local_addr()?.ip();
        if let Some(&alike) = addresses.iter().find(|it| it.is_ipv4() == own.is_ipv4()) {
            return Ok(alike);
        }
        let &foreign = addresses.first().ok_or(io::ErrorKind::AddrNotAvailable)?;
        if self.other.get().is_none() {
            // What listens on loopback alone must open nothing to the network.
            let interface: IpAddr = match (own.is_ipv4(), own.is_loopback()) {
                (true, true) => Ipv6Addr::LOCALHOST.into(),
                (true, false) => Ipv6Addr::UNSPECIFIED.into(),
                (false, true) => Ipv4Addr::LOCALHOST.into(),
                (false, false) => Ipv4Addr::UNSPECIFIED.into(),
            };
            _ = self.other.set(bind(&[(interface, 0).into()])?);
            self.reader.wake();
        }
        Ok(foreign)
    }

    /// Asks the system directly, since tokio refuses until it has seen a new socket become writable.
    fn send(&self, to: SocketAddr, peer: &Address, packet: &[u8]) -> Result<(), Error> {
        let suits = |it: &&UdpSocket| it.local_addr().is_ok_and(|it| it.is_ipv4() == to.is_ipv4());
        let from = self.other.get().filter(suits).unwrap_or(&self.own);
        match SockRef::from(from).send_to(packet, &to.into()) {
            Ok(_) => Ok(()),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                Err(Error::Busy(peer.clone()))
            }
            Err(error) => Err(Error::unreachable(peer, error)),
        }
    }

    /// The other socket goes first: it gets only answers to what we send, so it starves nobody.
    fn poll_receive(
        &self,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<SocketAddr>> {
        self.reader.register(cx.waker());
        match self.other.get().map(|it| it.poll_recv_from(cx, buffer)) {
            Some(ready @ Poll::Ready(_)) => ready,
            _ => self.own.poll_recv_from(cx, buffer),
        }
    }
}

impl Transport for Udp {
    fn address(&self) -> Address {
        self.address.clone()
    }

    fn max_packet(&self) -> usize {
        MAX_DATAGRAM
    }

    fn batch_size(&self) -> usize {
        UNFRAGMENTED
    }

    fn send(&self, to: &Address, packet: &[u8]) -> Result<(), Error> {
        check_scheme(to, "udp")?;
        check_size(packet, self.max_packet())?;
        let mut open = lock(&self.open);
        let open = open.as_mut().ok_or(Error::Closed)?;
        match to.socket() {
            Some(socket) => open.sockets.send(socket, to, packet),
            None => self.send_by_name(open, to, packet),
        }
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Event> {
        let Some(open) = &mut *lock(&self.open) else {
            return Poll::Pending;
        };
        let mut buffer = ReadBuf::new(&mut open.buffer);
        match ready!(open.sockets.poll_receive(cx, &mut buffer)) {
            Ok(from) => {
                let from = Address::of_socket("udp", from);
                Poll::Ready(Event::Packet(Packet::new(from, buffer.filled().to_vec())))
            }
            // Some systems report here that an earlier datagram found nobody listening.
            Err(error) => {
                tracing::debug!(%error, "ignored an error on a UDP socket");
                cx.waker().wake_by_ref();
                Poll::Pending
            }
        }
    }

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        Box::pin(async {
            let open = lock(&self.open).take();
            if let Some(open) = open {
                super::finish(open.lookups).await;
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn receive(udp: &Udp) -> Packet {
        match std::future::poll_fn(|cx| udp.poll_receive(cx)).await {
            Event::Packet(packet) => packet,
            other => panic!("{other:?}"),
        }
    }

    #[tokio::test]
    async fn a_peer_of_the_other_family_is_reached_and_heard() {
        let loopbacks: [SocketAddr; 2] = ["127.0.0.1:0", "[::1]:0"].map(|it| it.parse().unwrap());
        let [Ok(four), Ok(six)] = loopbacks.map(|it| Udp::open(&[it])) else {
            return eprintln!("skipped: this machine has no IPv6");
        };
        for (near, far) in [(&four, &six), (&six, &four)] {
            // The asker is already waiting when the look-up opens its second socket.
            let (answer, ()) = tokio::join!(receive(near), async {
                let sockets = lock(&near.open).as_ref().unwrap().sockets.clone();
                let name = Arc::new(Mutex::new(Name {
                    waiting: vec![b"(ask)".to_vec()],
                    ..Name::default()
                }));
                look_up(far.address(), name, sockets).await;
                let ask = receive(far).await;
                assert!(ask.from.is_loopback());
                far.send(&ask.from, b"(reply)").unwrap();
            });
            assert_eq!(answer.bytes, b"(reply)");
        }
    }
}
