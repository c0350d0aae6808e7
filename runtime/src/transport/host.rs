//! The host and port in an address.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use smol_str::{SmolStr, StrExt};

pub(super) const NO_PORT: &str = "put a port after the host, as in `127.0.0.1:7001`";
pub(super) const BAD_PORT: &str = "the port must be a number from 0 to 65535";
pub(super) const BAD_HOST: &str =
    "the host must be a name, an IPv4 address, or an IPv6 address in brackets";
pub(super) const BAD_MAILBOX: &str =
    "write one mailbox in ASCII, with nothing round it, as in `mailto:sally@example.test`";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Host {
    None,
    Ip(SocketAddr),
    Name(SmolStr, u16),
    /// A user, `@` and a domain, in lower case.
    Mailbox(SmolStr),
}

impl Host {
    pub(super) fn is_loopback(&self) -> bool {
        match self {
            Self::None | Self::Mailbox(_) => false,
            Self::Ip(socket) => socket.ip().is_loopback(),
            Self::Name(name, _) => name == "localhost",
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Ip(socket) => write!(f, "{socket}"),
            Self::Name(name, port) => write!(f, "{name}:{port}"),
            Self::Mailbox(mailbox) => f.write_str(mailbox),
        }
    }
}

pub(super) fn parse_host(text: &str, default_port: Option<u16>) -> Result<Host, &'static str> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, port.parse().map_err(|_| BAD_PORT)?),
        _ => (text, default_port.ok_or(NO_PORT)?),
    };
    if host.is_empty() {
        let loopback = IpAddr::V4(Ipv4Addr::LOCALHOST);
        Ok(Host::Ip(SocketAddr::new(loopback, port)))
    } else if let Ok(socket) = format!("{host}:{port}").parse() {
        Ok(Host::Ip(socket))
    } else if is_name(host, "-._") && host.contains(char::is_alphabetic) {
        Ok(Host::Name(host.to_ascii_lowercase_smolstr(), port))
    } else {
        Err(BAD_HOST)
    }
}

/// Takes nothing that would need quoting in a header or an SMTP command.
pub(super) fn parse_mailbox(text: &str) -> Result<Host, &'static str> {
    let is_dotted = |text: &str, marks| {
        text.split('.')
            .all(|it| !it.is_empty() && is_name(it, marks))
    };
    let (user, domain) = text.split_once('@').ok_or(BAD_MAILBOX)?;
    let fits = user.len() <= 64 && text.len() <= 254;
    if fits && is_dotted(user, "+-_='") && is_dotted(domain, "-") {
        Ok(Host::Mailbox(text.to_ascii_lowercase_smolstr()))
    } else {
        Err(BAD_MAILBOX)
    }
}

pub(super) fn is_name(text: &str, marks: &str) -> bool {
    text.chars()
        .all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
}
