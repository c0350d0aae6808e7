use std::io;

use super::Address;

/// Why a transport could not listen, or did not take a packet.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address could not be listened on.
    #[error("cannot listen on {address}")]
    Bind {
        /// The address that was asked for.
        address: Address,
        /// What the system said.
        source: io::Error,
    },
    /// No transport here serves the address's scheme. The rest is not shown, as it may hold a password.
    #[error("no transport serves `{}://` addresses", .0.scheme())]
    Scheme(Address),
    /// Others could speak under any name at this address, or at the socket that would reach it.
    #[error(
        "{0} is not on loopback, so it needs TLS or the setting `insecure` (`insecure = true` in \
         TOML, `Security::insecure()` in code, `--insecure` for the facilitator)"
    )]
    Exposed(Address),
    /// TLS was asked for where there can be none.
    #[error(
        "{0} cannot have TLS: use the built-in `tcp://` or `http://`, or list a peer as `plain`"
    )]
    NoTls(Address),
    /// The certificate is another agent's.
    #[error("the certificate is for `{certified}`, not `{name}`")]
    #[non_exhaustive]
    NotCertified {
        /// The name that it should have.
        name: String,
        /// The names that it has.
        certified: String,
    },
    /// A peer's name cannot be written in a certificate.
    #[error("no certificate can name `{0}`: use ASCII letters, digits, `-`, `_` and `.`")]
    Uncertifiable(String),
    /// A NATS address cannot be used, for a reason that waiting will not mend.
    #[error("cannot use {address}: {fault}")]
    #[non_exhaustive]
    Nats {
        /// The address that was asked for.
        address: Address,
        /// What is wrong with it or with the options, or what the server said.
        fault: String,
    },
    /// A `mailto:` address cannot be used, for a reason that waiting will not mend.
    #[error("cannot use {address}: {fault}")]
    #[non_exhaustive]
    Mail {
        /// The address that was asked for.
        address: Address,
        /// What is wrong with it or with the options, or what a server said.
        fault: Box<str>,
    },
    /// The packet can never be sent this way.
    #[error("{size} bytes are too many for one packet, which holds {limit}")]
    TooLarge {
        /// The size of the packet.
        size: usize,
        /// The most that the transport carries.
        limit: usize,
    },
    /// The address named a connection that the peer had opened, and it has ended.
    #[error("the connection {0} has ended")]
    Gone(Address),
    /// Too much already waits for this peer. Try later.
    #[error("too much is waiting to be sent to {0}")]
    Busy(Address),
    /// The peer cannot be reached now. Try later.
    #[error("cannot reach {address}")]
    Unreachable {
        /// The peer.
        address: Address,
        /// What the system said.
        source: io::Error,
    },
    /// The transport has been closed.
    #[error("the transport is closed")]
    Closed,
}

impl miette::Diagnostic for Error {
    fn help(&self) -> Option<Box<dyn std::fmt::Display + '_>> {
        Some(Box::new(match self {
            Self::Bind { .. } => {
                "use a free address of this machine; port 0 picks a free port. If it is in use, \
                 see whether this program is running already"
            }
            Self::Scheme(_) => {
                "`local` is always built in, and `udp`, `tcp`, `http` and `nats` come with the features \
                 of those names, and `mailto` with `mail`; any other scheme needs a `Transport` of your own"
            }
            _ => return None,
        }))
    }
}

impl Error {
    /// Whether the same packet may be taken later.
    #[must_use]
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Busy(_) | Self::Unreachable { .. })
    }

    pub(super) fn bind(address: &Address, source: impl Into<io::Error>) -> Self {
        let (address, source) = (address.clone(), source.into());
        Self::Bind { address, source }
    }

    pub(super) fn nats(address: &Address, fault: impl Into<String>) -> Self {
        let (address, fault) = (address.clone(), fault.into());
        Self::Nats { address, fault }
    }

    #[cfg(feature = "mail")]
    pub(super) fn mail(address: &Address, fault: impl std::fmt::Display) -> Self {
        let (address, fault) = (address.clone(), crate::text::one_line(&fault).into());
        Self::Mail { address, fault }
    }

    pub(super) fn unreachable(address: &Address, source: impl Into<io::Error>) -> Self {
        let (address, source) = (address.clone(), source.into());
        Self::Unreachable { address, source }
    }
}

pub(super) fn check_scheme(address: &Address, scheme: &str) -> Result<(), Error> {
    if address.scheme() == scheme {
        Ok(())
    } else {
        Err(Error::Scheme(address.clone()))
    }
}

pub(super) fn check_size(packet: &[u8], limit: usize) -> Result<(), Error> {
    let size = packet.len();
    if size <= limit {
        Ok(())
    } else {
        Err(Error::TooLarge { size, limit })
    }
}
