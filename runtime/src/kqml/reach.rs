//! Decides which addresses are of use to the other clients of a facilitator.

use crate::transport::Address;

/// Whether an address means the same to its owner as to the facilitator's other clients. One within
/// a process, or a machine, does only if the facilitator is there too.
pub(crate) fn is_shared(address: &Address, facilitator: &Address) -> bool {
    match address.scheme() {
        "local" => facilitator.scheme() == "local",
        _ => !address.is_loopback() || facilitator.is_loopback(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_confined_address_is_shared_only_with_a_facilitator_beside_it() {
        let (near, far) = ("tcp://127.0.0.1:1", "tcp://192.0.2.1:1");
        for (address, facilitator, expected) in [
            ("udp://127.0.0.1:3", near, true),
            ("udp://127.0.0.1:3", far, false),
            ("udp://[::1]:3", near, true),
            ("udp://192.0.2.3:3", far, true),
            ("tcp://192.0.2.3:3", near, true),
            ("local://b", near, false),
            ("local://b", "local://hub", true),
        ] {
            let actual = is_shared(&address.parse().unwrap(), &facilitator.parse().unwrap());
            assert_eq!(actual, expected, "{address}, with {facilitator}");
        }
    }
}
