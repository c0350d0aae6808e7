//! Whom an agent, a router or a facilitator listens to, and for how long.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use smol_str::SmolStr;

use super::address::Meant;
use super::certificates::{TlsError, includes};
use super::tls::Tls;
use super::{Address, Error, MailOptions, NatsOptions};

const DEFAULT_IDLE: Duration = Duration::from_mins(1);
const LONGEST_IDLE: Duration = Duration::from_hours(24 * 365);

/// How peers prove their names. By default they do not, and so only loopback is listened on.
///
/// ```
/// use enact::{Config, transport::Security};
///
/// let on_a_private_network = Security::insecure().idle(std::time::Duration::from_secs(10));
/// let config = Config::new("sally").security(on_a_private_network);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Security {
    pub(super) tls: Option<Tls>,
    pub(super) plain: Arc<[SmolStr]>,
    #[cfg_attr(not(any(feature = "http", feature = "tcp")), allow(dead_code))]
    pub(super) idle: Duration,
    pub(crate) is_insecure: bool,
    pub(super) nats: NatsOptions,
    #[cfg_attr(not(feature = "mail"), allow(dead_code))]
    pub(super) mail: Option<Arc<MailOptions>>,
    /// The agent or router that it serves, under whose name NATS is spoken to and mail is sent.
    pub(super) owner: Option<SmolStr>,
    /// The owner's peers on NATS, by name, for whom the login is tried at the start.
    pub(super) nats_peers: BTreeMap<SmolStr, Address>,
}

impl Default for Security {
    fn default() -> Self {
        Self {
            tls: None,
            plain: Arc::default(),
            idle: DEFAULT_IDLE,
            is_insecure: false,
            nats: NatsOptions::default(),
            mail: None,
            owner: None,
            nats_peers: BTreeMap::new(),
        }
    }
}

impl Security {
    /// No proof, on any address: whoever can reach it can speak under any name.
    pub fn insecure() -> Self {
        Self {
            is_insecure: true,
            ..Self::default()
        }
    }

    /// Mutual TLS on `tcp://` and `http://`, from three PEM files: this agent's certificate chain,
    /// its private key, and the authorities that sign for its peers.
    ///
    /// A peer may speak under the DNS names among its certificate's subject alternative names.
    ///
    /// # Errors
    ///
    /// A file cannot be read or does not hold what it should, or the feature `tls` is off.
    pub fn tls(
        certificate: impl AsRef<Path>,
        key: impl AsRef<Path>,
        authority: impl AsRef<Path>,
    ) -> Result<Self, TlsError> {
        let tls = Tls::load(certificate.as_ref(), key.as_ref(), authority.as_ref())?;
        Ok(Self {
            tls: Some(tls),
            ..Self::default()
        })
    }

    /// Exempts one peer from TLS. Whoever can reach the listener can then speak under its name.
    pub fn plain(self, name: &str) -> Self {
        let plain = self.plain.iter().cloned().chain([name.into()]).collect();
        Self { plain, ..self }
    }

    /// How long a connection may stay unused, or take over one message: a minute unless set.
    pub fn idle(self, time: Duration) -> Self {
        let idle = time.clamp(Duration::from_millis(1), LONGEST_IDLE);
        Self { idle, ..self }
    }

    /// The credentials and TLS for `nats://` addresses.
    pub fn nats(self, options: NatsOptions) -> Self {
        Self {
            nats: options,
            ..self
        }
    }

    /// The servers, login and secrets for `mailto:` addresses.
    pub fn mail(self, options: MailOptions) -> Self {
        let mail = Some(Arc::new(options));
        Self { mail, ..self }
    }

    pub(crate) fn owned_by(mut self, name: &str) -> Self {
        self.owner = Some(name.into());
        self.nats_peers.clear();
        self
    }

    /// Takes note of where one of the owner's peers is.
    pub(crate) fn meet(&mut self, name: &str, address: Option<Address>) {
        let is_peer = self.owner.as_deref() != Some(name);
        if let Some(address) = address.filter(|it| is_peer && it.scheme() == "nats") {
            let address = self.address_of(name, address, Meant::Agent);
            self.nats_peers.insert(name.into(), address);
        } else {
            self.nats_peers.remove(name);
        }
    }

    pub(crate) fn has_tls(&self) -> bool {
        self.tls.is_some()
    }

    /// The agent's own certificate and key, for another server.
    #[cfg(all(feature = "gateway", feature = "tls"))]
    pub(crate) fn certificate(&self) -> Option<Arc<dyn rustls::server::ResolvesServerCert>> {
        Some(self.tls.as_ref()?.acceptor.config().cert_resolver.clone())
    }

    /// Fails if there is a certificate, and it is not this agent's.
    pub(crate) fn check_own_name(&self, name: &str) -> Result<(), Error> {
        match &self.tls {
            Some(tls) if !includes(tls.names(), name) => Err(Error::NotCertified {
                name: name.to_owned(),
                certified: tls.names().join("`, `"),
            }),
            _ => Ok(()),
        }
    }

    pub(super) fn check_listener(&self, address: &Address) -> Result<(), Error> {
        match (address.scheme(), self.has_tls()) {
            ("udp", true) => Err(Error::NoTls(address.clone())),
            ("udp" | "tcp" | "http", false) if !address.is_loopback() && !self.is_insecure => {
                Err(Error::Exposed(address.clone()))
            }
            _ => Ok(()),
        }
    }

    /// The server vouches for senders, so it must be known, and know who they are.
    pub(super) fn check_nats(&self, address: &Address) -> Result<(), Error> {
        const NEED: &str = "TLS and credentials, under `[nats]` or from `Security::nats`";
        if address.meant().is_some() {
            Err(Error::nats(address, "a facilitator cannot be on NATS"))
        } else if self.nats.is_guarded() || self.is_insecure {
            Ok(())
        } else if self.has_tls() {
            Err(Error::nats(
                address,
                format!("with `[tls]` it needs {NEED}"),
            ))
        } else if address.is_loopback() {
            Ok(())
        } else {
            let fault = format!("off loopback it needs {NEED}, or else the setting `insecure`");
            Err(Error::nats(address, fault))
        }
    }

    pub(super) fn check_peer(&self, address: &Address) -> Result<(), Error> {
        if cfg!(feature = "nats") && address.scheme() == "nats" {
            return self.check_nats(address);
        }
        let Some(name) = address.meant().and_then(Meant::name) else {
            return Ok(());
        };
        match &self.tls {
            Some(tls) if address.can_have_tls() => tls.check_name(name),
            _ => Err(Error::NoTls(address.clone())),
        }
    }

    /// A UDP socket that can hear a peer off loopback can hear anyone there.
    pub(super) fn check_side_socket(&self, peer: &Address) -> Result<(), Error> {
        let is_exposed = peer.scheme() == "udp" && !peer.is_loopback();
        if is_exposed && !self.has_tls() && !self.is_insecure {
            return Err(Error::Exposed(peer.clone()));
        }
        Ok(())
    }

    /// The address, with what its holder must prove.
    pub(super) fn address_of(
        &self,
        name: &str,
        address: Address,
        kind: fn(SmolStr) -> Meant,
    ) -> Address {
        #[cfg(feature = "nats")]
        if let Some(place) = super::nats::Place::of(&address) {
            return match kind(name.into()) {
                relay @ Meant::Relay(_) => address.meaning(relay),
                _ => place.or_named(name),
            };
        }
        if !self.has_tls() || address.scheme() == "local" || address.mailbox().is_some() {
            address
        } else if !includes(&self.plain, name) {
            address.meaning(kind(name.to_ascii_lowercase().into()))
        } else if address.can_have_tls() {
            address.meaning(Meant::Plain)
        } else {
            address
        }
    }
}
