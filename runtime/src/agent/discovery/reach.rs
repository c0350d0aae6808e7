//! Decides which addresses are of use to the other clients of a facilitator.

use crate::transport::Address;

/// Whether an address means the same to its owner as to the facilitator's other clients. One within
/// a process, or a machine, does only if the facilitator is there too.
pub(super) fn is_shared(address: &Address, facilitator: &Address) -> bool {
    match address.scheme() {
        "local" => facilitator.scheme() == "local",
        _ => !address.is_loopback() || facilitator.is_loopback(),
    }
}

/// Whether the agent at `own` can send to an address that the facilitator has given it.
pub(super) fn can_send(own: &Address, peer: &Address, facilitator: &Address) -> bool {
    // Datagrams leave by the socket that listens, which is tied to its interface and family.
    let is_ipv6 = |address: &Address| address.socket().is_some_and(|it| it.is_ipv6());
    let is_confined = own.scheme() == "udp"
        && peer.scheme() == "udp"
        && (own.is_loopback() && !peer.is_loopback() || is_ipv6(own) != is_ipv6(peer));
    is_shared(peer, facilitator) && !is_confined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_is_sent_to_directly_only_where_that_can_work() {
        let (near, far) = ("tcp://127.0.0.1:1", "tcp://192.0.2.1:1");
        for (own, peer, facilitator, expected) in [
            ("udp://127.0.0.1:2", "udp://127.0.0.1:3", near, true),
            ("udp://127.0.0.1:2", "udp://127.0.0.1:3", far, false),
            ("udp://127.0.0.1:2", "udp://192.0.2.3:3", far, false),
            ("udp://127.0.0.1:2", "udp://[::1]:3", near, false),
            ("udp://127.0.0.1:2", "tcp://192.0.2.3:3", far, true),
            ("udp://192.0.2.2:2", "udp://192.0.2.3:3", far, true),
            ("local://a", "local://b", near, false),
            ("local://a", "local://b", "local://hub", true),
        ] {
            let [from, to, hub] = [own, peer, facilitator].map(|it| it.parse().unwrap());
            let actual = can_send(&from, &to, &hub);
            assert_eq!(actual, expected, "{own} to {peer}, with {facilitator}");
        }
    }
}
