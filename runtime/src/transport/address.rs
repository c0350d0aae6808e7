use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;
use std::sync::Arc;

use smol_str::{SmolStr, StrExt};

use super::host::{Host, is_name, parse_host, parse_mailbox};

/// Where an agent can be reached: a scheme, `://` and a place, or a mailbox.
///
/// | Address | Means |
/// |---|---|
/// | `udp://127.0.0.1:7001`, `tcp://depot.example:7001`, `http://[::1]:8080/kqml` | a socket |
/// | `udp://:7001` | the same, on loopback |
/// | `tcp://127.0.0.1:50112#3` | a connection that a peer opened, for as long as it lasts |
/// | `nats://127.0.0.1:4222/sally`, `nats://a,b,c/sally` | an agent's queue, on a NATS server or cluster |
/// | `mailto:sally@example.test` | a mailbox |
/// | `local://depot` | a name in this process |
/// | any other scheme | whatever a transport of yours makes of it |
///
/// The built-in schemes are reserved, even where their features are off.
///
/// ```
/// let address: enact::transport::Address = "udp://:7001".parse()?;
/// assert!(address.scheme() == "udp" && address.is_loopback());
/// # Ok::<(), enact::transport::AddressError>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    scheme: SmolStr,
    host: Host,
    /// What follows the port, or the whole place if there is no host.
    rest: SmolStr,
    /// Given under TLS. Agents that share a socket then share no connection.
    meant: Option<Arc<Meant>>,
}

/// Who must be found at an address.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Meant {
    /// A peer that is exempt from TLS.
    Plain,
    Agent(SmolStr),
    /// One that is trusted to have checked the senders of what it passes on.
    Relay(SmolStr),
}

impl Meant {
    pub(super) fn name(&self) -> Option<&SmolStr> {
        match self {
            Self::Plain => None,
            Self::Agent(name) | Self::Relay(name) => Some(name),
        }
    }
}

/// Text that is not an [`Address`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not an address: {fault}")]
pub struct AddressError {
    text: String,
    fault: &'static str,
}

impl miette::Diagnostic for AddressError {}

const NO_SCHEME: &str =
    "start with a scheme, as in `udp://127.0.0.1:7001` or `mailto:sally@example.test`";
const BAD_REST: &str = "remove what follows the port";

impl Address {
    /// What comes before the first `:`, in lower case.
    #[must_use]
    pub fn scheme(&self) -> &str {
        &self.scheme
    }

    /// The IP address and port, unless the host is a name or there is none.
    #[must_use]
    pub fn socket(&self) -> Option<SocketAddr> {
        match self.host {
            Host::Ip(socket) => Some(socket),
            _ => None,
        }
    }

    /// Whether only this machine can be meant.
    #[must_use]
    pub fn is_loopback(&self) -> bool {
        #[cfg(feature = "nats")]
        if self.scheme == "nats" {
            return super::nats::Place::split(&self.rest).is_loopback();
        }
        self.scheme == "local" || self.host.is_loopback()
    }

    /// Whether it has a host, and a port that is not left to the system to pick.
    pub(crate) fn has_fixed_port(&self) -> bool {
        match self.host {
            Host::Ip(socket) => socket.port() != 0,
            Host::Name(_, port) => port != 0,
            Host::None | Host::Mailbox(_) => false,
        }
    }

    /// What follows `mailto:`.
    pub(crate) fn mailbox(&self) -> Option<&str> {
        match &self.host {
            Host::Mailbox(mailbox) => Some(mailbox),
            _ => None,
        }
    }

    pub(crate) fn local(name: &str) -> Self {
        Self::opaque("local", name)
    }

    /// One whose place only its transport understands.
    pub(super) fn opaque(scheme: &'static str, place: &str) -> Self {
        Self {
            scheme: SmolStr::new_static(scheme),
            host: Host::None,
            rest: place.into(),
            meant: None,
        }
    }

    /// What stays the same from one packet of a peer to the next: over HTTP, only its host.
    pub(crate) fn party(&self) -> Self {
        match self.host {
            Host::Ip(socket) if self.scheme == "http" && self.rest.starts_with('#') => Self {
                scheme: self.scheme.clone(),
                host: Host::Ip(SocketAddr::new(socket.ip(), 0)),
                rest: SmolStr::default(),
                meant: None,
            },
            _ => self.clone(),
        }
    }

    pub(super) fn meaning(self, meant: Meant) -> Self {
        let meant = Some(Arc::new(meant));
        Self { meant, ..self }
    }

    pub(super) fn meant(&self) -> Option<&Meant> {
        self.meant.as_deref()
    }

    pub(super) fn can_have_tls(&self) -> bool {
        matches!(self.scheme(), "tcp" | "http")
    }

    pub(super) fn rest(&self) -> &str {
        &self.rest
    }
}

#[cfg(any(feature = "http", feature = "tcp", feature = "udp"))]
impl Address {
    pub(super) fn of_socket(scheme: &'static str, socket: SocketAddr) -> Self {
        Self {
            scheme: SmolStr::new_static(scheme),
            host: Host::Ip(socket),
            rest: SmolStr::default(),
            meant: None,
        }
    }

    /// The sockets that the host stands for, IPv4 first.
    pub(super) async fn resolve(&self) -> std::io::Result<Vec<SocketAddr>> {
        let mut sockets: Vec<_> = match &self.host {
            Host::None | Host::Mailbox(_) => Vec::new(),
            Host::Ip(socket) => vec![*socket],
            Host::Name(name, port) => {
                let found = tokio::net::lookup_host((name.as_str(), *port)).await?;
                found.collect()
            }
        };
        sockets.sort_by_key(SocketAddr::is_ipv6);
        Ok(sockets)
    }
}

#[cfg(any(feature = "http", feature = "tcp"))]
impl Address {
    /// The same scheme and path, at this socket.
    pub(super) fn at(&self, socket: SocketAddr) -> Self {
        Self {
            host: Host::Ip(socket),
            ..self.clone()
        }
    }

    /// The number keeps an answer from reaching a later user of the same port.
    pub(super) fn of_connection(scheme: &'static str, peer: SocketAddr, number: u64) -> Self {
        Self {
            rest: smol_str::format_smolstr!("#{number}"),
            ..Self::of_socket(scheme, peer)
        }
    }
}

impl Address {
    pub(super) fn is_connection(&self) -> bool {
        self.rest.starts_with('#')
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        parse(text).map_err(|fault| {
            // What comes before an `@` may be a password.
            let text = match text.rsplit_once('@') {
                Some((before, host)) => match before.split_once("://") {
                    Some((scheme, _)) => format!("{scheme}://…@{host}"),
                    None => format!("…@{host}"),
                },
                None => text.to_owned(),
            };
            AddressError { text, fault }
        })
    }
}

fn parse(text: &str) -> Result<Address, &'static str> {
    if let Some((scheme, mailbox)) = text.split_once(':')
        && scheme.eq_ignore_ascii_case("mailto")
        && !mailbox.starts_with("//")
    {
        let host = parse_mailbox(mailbox)?;
        return Ok(Address {
            host,
            ..Address::opaque("mailto", "")
        });
    }
    let (scheme, place) = text.split_once("://").ok_or(NO_SCHEME)?;
    if !scheme.starts_with(char::is_alphabetic) || !is_name(scheme, "+-.") {
        return Err(NO_SCHEME);
    }
    let scheme = scheme.to_ascii_lowercase_smolstr();
    #[cfg(feature = "nats")]
    if scheme == "nats" {
        let place = super::nats::Place::normalise(place)?;
        return Ok(Address::opaque("nats", &place));
    }
    let (host, rest) = if matches!(&*scheme, "udp" | "tcp" | "http") {
        let (host, rest) = place.split_at(place.find(['/', '#']).unwrap_or(place.len()));
        let host = parse_host(host, (scheme == "http").then_some(80))?;
        let is_allowed = match rest.split_at_checked(1) {
            Some(("/", path)) => scheme == "http" && path.bytes().all(|b| b.is_ascii_graphic()),
            Some((_, number)) => scheme != "udp" && number.parse::<u64>().is_ok(),
            None => true,
        };
        (host, is_allowed.then_some(rest).ok_or(BAD_REST)?)
    } else {
        (Host::None, place)
    };
    let rest = rest.into();
    Ok(Address {
        scheme,
        host,
        rest,
        meant: None,
    })
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slashes = if self.mailbox().is_some() { "" } else { "//" };
        write!(f, "{}:{slashes}{}{}", self.scheme, self.host, self.rest)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::super::host::{BAD_HOST, BAD_MAILBOX, BAD_PORT, NO_PORT};
    use super::*;

    #[test]
    fn addresses_print_in_one_spelling_that_reads_back() {
        for (text, printed) in [
            ("udp://:7001", "udp://127.0.0.1:7001"),
            ("TCP://Depot.Example:1", "tcp://depot.example:1"),
            ("tcp://[::1]:9#3", "tcp://[::1]:9#3"),
            ("http://[::1]/Kqml", "http://[::1]:80/Kqml"),
            ("local://North Dock", "local://North Dock"),
            ("mqtt://a:b/c", "mqtt://a:b/c"),
            (
                "MailTo:Sally+Shop@Example.test",
                "mailto:sally+shop@example.test",
            ),
        ] {
            let address: Address = text.parse().unwrap();
            assert_eq!(address.to_string(), printed);
            assert_eq!(printed.parse(), Ok(address));
        }
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, fault) in [
            ("127.0.0.1:7001", NO_SCHEME),
            ("://a:1", NO_SCHEME),
            ("udp://localhost", NO_PORT),
            ("tcp://[::1]", NO_PORT),
            ("udp://a:70000", BAD_PORT),
            ("udp://::1:7001", BAD_HOST),
            ("udp://127.0.0.256:1", BAD_HOST),
            ("tcp://a:1/path", BAD_REST),
            ("sally@example.test", NO_SCHEME),
            ("mailto:sally", BAD_MAILBOX),
            ("mailto:Sally <sally@example.test>", BAD_MAILBOX),
            ("mailto:sally@example.test?subject=hello", BAD_MAILBOX),
            ("mailto:sally@example.test\r\nBcc: eve", BAD_MAILBOX),
        ] {
            assert_eq!(parse(text), Err(fault), "{text}");
        }
    }
}
