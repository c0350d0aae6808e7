//! Decides which transport reaches a peer, and opens one that does not listen.

use std::sync::Arc;

use super::address::Meant;
use super::{Address, Error, Local, Security, Transport};

/// Whether a UDP socket's interface or family keeps its datagrams from this peer.
pub(super) fn is_confined(own: &Address, peer: &Address) -> bool {
    let Some(socket) = own.socket().filter(|_| own.scheme() == "udp") else {
        return false;
    };
    let has_both_families = socket.is_ipv6() && socket.ip().is_unspecified();
    let is_foreign = |it: std::net::SocketAddr| it.is_ipv6() != socket.is_ipv6();
    own.is_loopback() && !peer.is_loopback()
        || !has_both_families && peer.socket().is_some_and(is_foreign)
}

/// Fails if the transport that was opened for one NATS address does not serve the other.
#[cfg_attr(
    not(feature = "nats"),
    allow(unused_variables, clippy::unnecessary_wraps)
)]
pub(super) fn check_servers(opened_for: &Address, peer: &Address) -> Result<(), Error> {
    #[cfg(feature = "nats")]
    if let Some(place) = super::nats::Place::of(opened_for) {
        return place.check_reaches(peer);
    }
    Ok(())
}

pub(super) fn share_a_client(one: &Address, other: &Address) -> bool {
    one.scheme() == other.scheme() && (one.scheme() != "udp" || facing(one) == facing(other))
}

/// The interface for datagrams to this peer, so that a loopback peer opens nothing to the network.
fn facing(peer: &Address) -> std::net::IpAddr {
    use std::net::{Ipv4Addr, Ipv6Addr};
    let is_ipv6 = peer.socket().is_some_and(|socket| socket.is_ipv6());
    match (is_ipv6, peer.is_loopback()) {
        (false, true) => Ipv4Addr::LOCALHOST.into(),
        (false, false) => Ipv4Addr::UNSPECIFIED.into(),
        (true, true) => Ipv6Addr::LOCALHOST.into(),
        (true, false) => Ipv6Addr::UNSPECIFIED.into(),
    }
}

/// The built-in transport that reaches the peer of this name and hears its answers. Send to the
/// address that comes with it, which remembers whose certificate to expect.
///
/// # Errors
///
/// No built-in transport serves the scheme, the scheme cannot have the TLS that is asked for, or
/// the system has no socket to give.
pub fn client(
    security: &Security,
    name: &str,
    address: &Address,
) -> Result<(Arc<dyn Transport>, Address), Error> {
    let address = match address.scheme() {
        // It names the agent itself, and may name the sender.
        "nats" => address.clone(),
        _ => security.address_of(name, address.clone(), Meant::Agent),
    };
    security.check_peer(&address)?;
    Ok((open_client(&address, security)?, address))
}

#[cfg_attr(
    not(any(feature = "http", feature = "nats", feature = "tcp")),
    allow(unused_variables)
)]
pub(super) fn open_client(
    peer: &Address,
    security: &Security,
) -> Result<Arc<dyn Transport>, Error> {
    Ok(match peer.scheme() {
        "local" => Arc::new(Local::open(&Address::local(""))?),
        #[cfg(feature = "http")]
        "http" => Arc::new(super::Http::client(security)),
        #[cfg(feature = "mail")]
        "mailto" => {
            let fault = "only an agent with a mailbox of its own sends mail: give it a `mailto:` \
                         address, or an `address` under `[mail]`";
            return Err(Error::mail(peer, fault));
        }
        #[cfg(feature = "nats")]
        "nats" => Arc::new(super::Nats::client(peer, security)?),
        #[cfg(feature = "tcp")]
        "tcp" => Arc::new(super::Tcp::client(security)),
        #[cfg(feature = "udp")]
        "udp" => {
            let udp = super::Udp::open(&[(facing(peer), 0).into()]);
            Arc::new(udp.map_err(|error| Error::unreachable(peer, error))?)
        }
        _ => return Err(Error::Scheme(peer.clone())),
    })
}
