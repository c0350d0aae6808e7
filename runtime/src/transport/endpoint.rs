use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::task::AtomicWaker;
use tokio::runtime::Handle;

use super::address::Meant;
use super::certificates::includes;
use super::clients::{check_servers, is_confined, open_client, share_a_client};
use super::guarded::GuardedTransport;
#[cfg(feature = "mail")]
use super::mail::Mail;
use super::{Address, Error, Event, Local, Security, Transport};
use crate::backoff::Backoff;
use crate::sync::lock;

/// One listening transport, and whichever others it takes to reach peers of other schemes.
pub(crate) struct Endpoint {
    main: Arc<dyn Transport>,
    address: Address,
    security: Security,
    runtime: Option<Handle>,
    others: Mutex<Others>,
    /// It is `main` too, or one of the `others`.
    #[cfg(feature = "mail")]
    mail: Option<Arc<Mail>>,
    /// Woken when there is a new transport to poll.
    reader: AtomicWaker,
}

/// The way to a peer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Route {
    pub(crate) address: Address,
    pub(crate) carrier: Carrier,
    pub(crate) max_packet: usize,
    pub(crate) batch_size: usize,
}

impl Route {
    /// The size up to which messages are joined.
    #[inline]
    pub(crate) fn usual_packet(&self) -> usize {
        self.batch_size.min(self.max_packet)
    }

    /// Whether [`Event::Response`] tells what becomes of each packet.
    pub(crate) fn has_responses(&self) -> bool {
        self.carrier == Carrier::Connection && self.address.scheme() == "http"
    }
}

/// What becomes of a packet once it has been sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Carrier {
    /// It may be lost without a word.
    #[default]
    Datagram,
    /// It arrives, unless the connection is reported closed.
    Connection,
    /// It waits in a queue for as long as its recipient is away.
    Queue,
    /// It may be lost without a word, and its answer may take this long.
    #[cfg_attr(not(any(feature = "mail", test)), allow(dead_code))]
    Mail(Duration),
}

impl Carrier {
    /// The waits before a message is sent again, for whatever reason, if these are the usual ones.
    pub(crate) fn waits(self, usual: Backoff) -> Backoff {
        match self {
            Self::Mail(first) => Backoff::doubling(first, first * 12),
            Self::Datagram | Self::Connection | Self::Queue => usual,
        }
    }
}

#[derive(Default)]
struct Others {
    /// Each with the first peer that it was opened for.
    transports: VecDeque<(Address, Arc<dyn Transport>)>,
    go_first: bool,
    is_closed: bool,
}

impl Endpoint {
    /// Listens with the built-in transport for the address's scheme.
    pub(crate) async fn bind(address: &Address, security: &Security) -> Result<Self, Error> {
        security.check_listener(address)?;
        if let Some(tls) = &security.tls {
            tls.warn_if_out_of_date();
        }
        #[cfg(feature = "mail")]
        let mailbox = Mail::of_listener(address, security).await?.map(Arc::new);
        let main: Arc<dyn Transport> = match address.scheme() {
            "local" => Arc::new(Local::bind(address).await?),
            #[cfg(feature = "http")]
            "http" => Arc::new(super::Http::bind_with(address, security).await?),
            #[cfg(feature = "mail")]
            "mailto" if let Some(it) = &mailbox => it.clone(),
            #[cfg(feature = "nats")]
            "nats" => Arc::new(super::Nats::bind(address, security).await?),
            #[cfg(feature = "tcp")]
            "tcp" => Arc::new(super::Tcp::bind_with(address, security).await?),
            #[cfg(feature = "udp")]
            "udp" => Arc::new(super::Udp::bind(address).await?),
            _ => return Err(Error::Scheme(address.clone())),
        };
        let endpoint = Self::new(main, security);
        #[cfg(feature = "mail")]
        let endpoint = endpoint.with_mail(mailbox);
        // Now, so that a refusal stops the start. A faulty address is reported where it is used.
        #[cfg(feature = "nats")]
        if address.scheme() != "nats"
            && let Some(peer) = security.nats_peers.values().next()
            && security.check_peer(peer).is_ok()
        {
            let nats = Arc::new(super::Nats::connect(peer, security, false).await?);
            let others = &mut lock(&endpoint.others).transports;
            others.push_back((peer.clone(), nats));
        }
        Ok(endpoint)
    }

    /// Listens with a transport of the user's, which cannot be given TLS.
    pub(crate) fn over(main: Arc<dyn Transport>, security: &Security) -> Result<Self, Error> {
        if security.has_tls() {
            return Err(Error::NoTls(main.address()));
        }
        Ok(Self::guarded(main, security))
    }

    /// The same, for a caller that has no TLS.
    pub(crate) fn guarded(main: Arc<dyn Transport>, security: &Security) -> Self {
        Self::new(Arc::new(GuardedTransport::new(main)), security)
    }

    fn new(main: Arc<dyn Transport>, security: &Security) -> Self {
        Self {
            address: main.address(),
            main,
            security: security.clone(),
            runtime: Handle::try_current().ok(),
            others: Mutex::default(),
            #[cfg(feature = "mail")]
            mail: None,
            reader: AtomicWaker::new(),
        }
    }

    #[cfg(feature = "mail")]
    fn with_mail(self, mail: Option<Arc<Mail>>) -> Self {
        if let Some(mail) = mail.clone().filter(|it| it.address() != self.address) {
            let others = &mut lock(&self.others).transports;
            others.push_back((mail.address(), mail));
        }
        Self { mail, ..self }
    }

    #[cfg(feature = "mail")]
    fn mail_for(&self, address: &Address) -> Option<&Mail> {
        (self.mail.as_deref()).filter(|_| address.scheme() == "mailto")
    }

    /// Whether nothing is taken under this name without proof.
    pub(crate) fn demands_proof(&self, name: &str) -> bool {
        if self.security.has_tls() {
            return !includes(&self.security.plain, name);
        }
        // Any other transport would take a name on trust.
        let is_alone = lock(&self.others).transports.is_empty();
        #[cfg(feature = "mail")]
        if let Some(mail) = self.mail_for(&self.address) {
            return is_alone && mail.has_secret(name);
        }
        cfg!(feature = "nats") && self.address.scheme() == "nats" && is_alone
    }

    /// The address to send to for this agent, which must prove its name there if there is TLS.
    /// If it is a mailbox, the agent's mail is taken from now on.
    pub(crate) fn address_of(&self, name: &str, address: Address) -> Address {
        #[cfg(feature = "mail")]
        if let Some(mail) = self.mail_for(&address) {
            return mail.meet(name, address);
        }
        self.security.address_of(name, address, Meant::Agent)
    }

    /// The same, for an agent that is believed about the senders of what it passes on.
    pub(crate) fn address_of_relay(&self, name: &str, address: Address) -> Address {
        self.security.address_of(name, address, Meant::Relay)
    }

    pub(crate) fn address(&self) -> Address {
        self.address.clone()
    }

    /// For a peer that no transport serves, this is the listener's, and `send` gives the error.
    pub(crate) fn max_packet(&self, to: &Address) -> usize {
        let limit = self.through(to, Transport::max_packet);
        limit.unwrap_or_else(|_| self.main.max_packet())
    }

    /// Fails if no transport serves the address.
    pub(crate) fn route(&self, to: &Address) -> Result<Route, Error> {
        let carrier = |it: &dyn Transport| match (it.is_durable(), it.reports_loss()) {
            #[cfg(feature = "mail")]
            _ if let Some(mail) = self.mail_for(to) => Carrier::Mail(mail.resend()),
            (true, _) => Carrier::Queue,
            (false, true) => Carrier::Connection,
            (false, false) => Carrier::Datagram,
        };
        self.through(to, |transport| Route {
            address: to.clone(),
            carrier: carrier(transport),
            max_packet: transport.max_packet(),
            batch_size: transport.batch_size(),
        })
    }

    pub(crate) fn batch_size(&self, to: &Address) -> usize {
        let size = self.through(to, Transport::batch_size);
        size.unwrap_or_else(|_| self.main.batch_size())
    }

    pub(crate) fn set_paused(&self, is_paused: bool) {
        self.main.set_paused(is_paused);
    }

    pub(crate) fn send(&self, to: &Address, packet: &[u8]) -> Result<(), Error> {
        self.through(to, |transport| transport.send(to, packet))?
    }

    pub(crate) fn send_unless_queued(&self, to: &Address, packet: &[u8]) -> Result<(), Error> {
        self.through(to, |transport| transport.send_unless_queued(to, packet))?
    }

    pub(crate) fn disconnect(&self, peer: &Address) {
        // With no transport for the peer, there is no connection to end.
        let _ = self.through(peer, |transport| transport.disconnect(peer));
    }

    /// Takes events from each transport in turn, so that a busy one starves no other.
    pub(crate) fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Event> {
        self.reader.register(cx.waker());
        let mut others = lock(&self.others);
        others.go_first = !others.go_first;
        let mut event = if others.go_first {
            let event = others.poll_receive(cx);
            or_else(event, || self.main.poll_receive(cx))
        } else {
            or_else(self.main.poll_receive(cx), || others.poll_receive(cx))
        };
        // Here, so that no transport is a way round it.
        if let Poll::Ready(Event::Packet(packet)) = &mut event {
            packet.exempt = self.security.has_tls().then(|| self.security.plain.clone());
        }
        event
    }

    /// The next event. Nothing is lost if this is cancelled.
    pub(crate) async fn receive(&self) -> Event {
        std::future::poll_fn(|cx| self.poll_receive(cx)).await
    }

    pub(crate) async fn close(&self) {
        let closed = Others {
            is_closed: true,
            ..Others::default()
        };
        let others = std::mem::replace(&mut *lock(&self.others), closed).transports;
        for (_, transport) in others {
            transport.close().await;
        }
        self.main.close().await;
    }

    fn through<T>(&self, to: &Address, act: impl FnOnce(&dyn Transport) -> T) -> Result<T, Error> {
        #[cfg(feature = "mail")]
        if let Some(mail) = self.mail_for(to) {
            return mail.check(to).map(|()| act(mail));
        }
        self.security.check_peer(to)?;
        if to.scheme() == self.address.scheme() && !is_confined(&self.address, to) {
            check_servers(&self.address, to)?;
            return Ok(act(&*self.main));
        }
        let mut others = lock(&self.others);
        if others.is_closed {
            return Err(Error::Closed);
        }
        let mut transports = others.transports.iter();
        if let Some((first, transport)) = transports.find(|(first, _)| share_a_client(first, to)) {
            check_servers(first, to)?;
            return Ok(act(&**transport));
        }
        let _entered = self.runtime.as_ref().map(Handle::enter);
        self.security.check_side_socket(to)?;
        let transport = open_client(to, &self.security)?;
        others.transports.push_back((to.clone(), transport.clone()));
        self.reader.wake();
        Ok(act(&*transport))
    }
}

impl Others {
    fn poll_receive(&mut self, cx: &mut Context<'_>) -> Poll<Event> {
        for _ in 0..self.transports.len() {
            self.transports.rotate_left(1);
            if let Poll::Ready(event) = self.transports[0].1.poll_receive(cx) {
                return Poll::Ready(event);
            }
        }
        Poll::Pending
    }
}

fn or_else(first: Poll<Event>, second: impl FnOnce() -> Poll<Event>) -> Poll<Event> {
    if first.is_ready() { first } else { second() }
}

#[cfg(test)]
#[cfg(all(feature = "tcp", feature = "udp"))]
mod tests {
    use super::*;

    async fn bind(address: &str) -> Endpoint {
        Endpoint::bind(&address.parse().unwrap(), &Security::default())
            .await
            .unwrap()
    }

    #[tokio::test]
    async fn every_scheme_reaches_every_other_and_hears_its_answer() {
        let schemes = ["local://", "tcp://:0", "udp://:0"];
        for (near, far) in schemes.iter().flat_map(|a| schemes.map(|b| (a, b))) {
            let (near, far) = (bind(near).await, bind(far).await);
            // The asker is already waiting when the transport that it needs is opened.
            let (answer, ()) = tokio::join!(near.receive(), async {
                near.send(&far.address(), b"(ask)").unwrap();
                let Event::Packet(ask) = far.receive().await else {
                    panic!("no packet");
                };
                far.send(&ask.from, b"(reply)").unwrap();
            });
            assert!(matches!(answer, Event::Packet(packet) if packet.bytes == b"(reply)"));
            near.close().await;
            let refused = near.send(&far.address(), b"(late)");
            assert!(matches!(refused, Err(Error::Closed)));
        }
    }

    #[tokio::test]
    async fn a_udp_listener_on_loopback_needs_another_socket_for_a_remote_peer() {
        let remote = "udp://192.0.2.1:7001".parse().unwrap();
        let refused = bind("udp://:0").await.route(&remote);
        assert!(matches!(refused, Err(Error::Exposed(_))));
        for (own, peer, expected) in [
            ("udp://127.0.0.1:1", "udp://localhost:2", false),
            ("udp://127.0.0.1:1", "udp://[::1]:2", true),
            ("udp://0.0.0.0:1", "udp://192.0.2.1:2", false),
            ("udp://[::]:1", "udp://192.0.2.1:2", false),
            ("tcp://127.0.0.1:1", "tcp://192.0.2.1:2", false),
        ] {
            let actual = is_confined(&own.parse().unwrap(), &peer.parse().unwrap());
            assert_eq!(actual, expected, "{own} to {peer}");
        }
    }

    #[tokio::test]
    async fn an_unknown_scheme_is_never_reachable() {
        let peer = "pigeon://loft".parse().unwrap();
        let error = bind("local://").await.send(&peer, b"(a)").unwrap_err();
        assert!(matches!(error, Error::Scheme(_)) && !error.is_transient());
    }
}
