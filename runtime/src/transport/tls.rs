//! Mutual TLS 1.3, in which the DNS names of a certificate are the names of agents.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;
use std::sync::Arc;

use rustls::CertificateError::{Expired, ExpiredContext, NotValidYet, NotValidYetContext};
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, DnsName, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, CommonState, RootCertStore, ServerConfig};
use smol_str::SmolStr;
use tokio::net::TcpStream;
use tokio_rustls::{TlsAcceptor, TlsConnector, client, server};

use super::Error;
use super::certificates::{TlsError, TlsFile, includes};

#[derive(Clone)]
pub(super) struct Tls {
    names: Arc<[SmolStr]>,
    /// Why its own certificate was out of date when it was loaded, if it was.
    lapse: Option<Arc<str>>,
    pub(super) acceptor: TlsAcceptor,
    connector: TlsConnector,
}

/// A file, and what it is meant to hold.
#[derive(Clone, Copy)]
struct File<'a>(TlsFile, &'a Path);

impl Tls {
    pub(super) fn load(certificate: &Path, key: &Path, authority: &Path) -> Result<Self, TlsError> {
        let certificate = File(TlsFile::Certificate, certificate);
        let (key, authority) = (File(TlsFile::Key, key), File(TlsFile::Authority, authority));

        let chain = certificate.certificates()?;
        let names = names_in(&chain);
        if names.is_empty() {
            return Err(certificate.fault("it names no agent, as `subjectAltName=DNS:sally` would"));
        }
        let secret =
            PrivateKeyDer::from_pem_file(key.1).map_err(|it| key.unread(it, "private key"))?;
        let mut roots = RootCertStore::empty();
        for root in authority.certificates()? {
            roots.add(root).map_err(|it| authority.fault(it))?;
        }

        let roots = Arc::new(roots);
        #[allow(
            deprecated,
            reason = "it lacks only post-quantum key exchange, as the manual says"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let unfit = |error| match error {
            rustls::Error::InconsistentKeys(_) => key.fault("it is not the certificate's key"),
            error => key.fault(error),
        };
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.clone(), provider.clone())
            .build()
            .map_err(|it| authority.fault(it))?;
        // The dates are checked first, so it does not matter whether these authorities signed it.
        let lapse = match verifier.verify_client_cert(&chain[0], &chain[1..], UnixTime::now()) {
            Err(rustls::Error::InvalidCertificate(
                error @ (Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. }),
            )) => Some(format!("{}: {error}", certificate.1.display()).into()),
            _ => None,
        };
        let server = ServerConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .and_then(|it| {
                it.with_client_cert_verifier(verifier)
                    .with_single_cert(chain.clone(), secret.clone_key())
            });
        let mut server = server.map_err(unfit)?;
        // A resumed session would outlive its certificate.
        server.send_tls13_tickets = 0;
        let client = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&rustls::version::TLS13])
            .and_then(|it| {
                it.with_root_certificates(roots)
                    .with_client_auth_cert(chain, secret)
            });
        Ok(Self {
            names,
            lapse,
            acceptor: Arc::new(server).into(),
            connector: Arc::new(client.map_err(unfit)?).into(),
        })
    }

    /// Otherwise only the peers' logs would say why nothing gets through.
    pub(super) fn warn_if_out_of_date(&self) {
        if let Some(fault) = self.lapse.as_deref() {
            tracing::warn!(
                fault,
                "our own certificate is out of date, so peers will refuse it"
            );
        }
    }

    /// The names in its own certificate.
    pub(super) fn names(&self) -> &[SmolStr] {
        &self.names
    }

    #[allow(clippy::unused_self, reason = "only a build with TLS has one")]
    pub(super) fn check_name(&self, name: &str) -> Result<(), Error> {
        let checked = DnsName::try_from(name).map(drop);
        checked.map_err(|_| Error::Uncertifiable(name.to_owned()))
    }

    /// The stream, and the names that the client proved.
    pub(super) async fn accept(
        &self,
        stream: TcpStream,
    ) -> io::Result<(server::TlsStream<TcpStream>, Arc<[SmolStr]>)> {
        let stream = self.acceptor.accept(stream).await?;
        let names = proved(stream.get_ref().1);
        if names.is_empty() {
            return Err(invalid("the certificate names no agent"));
        }
        Ok((stream, names))
    }

    pub(super) async fn connect(
        &self,
        stream: TcpStream,
        name: &str,
    ) -> io::Result<client::TlsStream<TcpStream>> {
        let server = ServerName::try_from(name.to_owned()).map_err(invalid)?;
        let stream = self.connector.connect(server, stream).await?;
        // The handshake would also settle for a wildcard.
        if !includes(&proved(stream.get_ref().1), name) {
            return Err(invalid(format!("the certificate does not name `{name}`")));
        }
        Ok(stream)
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tls({:?})", self.names)
    }
}

impl File<'_> {
    fn certificates(self) -> Result<Vec<CertificateDer<'static>>, TlsError> {
        CertificateDer::pem_file_iter(self.1)
            .and_then(Iterator::collect::<Result<Vec<_>, _>>)
            .and_then(|all| {
                (!all.is_empty())
                    .then_some(all)
                    .ok_or(pem::Error::NoItemsFound)
            })
            .map_err(|error| self.unread(error, "certificate"))
    }

    fn unread(self, error: pem::Error, wanted: &str) -> TlsError {
        match error {
            pem::Error::Io(error) => self.fault(error),
            pem::Error::NoItemsFound => self.fault(format!("it holds no {wanted} in PEM form")),
            error => self.fault(error),
        }
    }

    fn fault(self, fault: impl Display) -> TlsError {
        TlsError {
            part: self.0,
            path: self.1.to_owned(),
            fault: fault.to_string(),
        }
    }
}

fn proved(connection: &CommonState) -> Arc<[SmolStr]> {
    names_in(connection.peer_certificates().unwrap_or_default())
}

fn names_in(chain: &[CertificateDer<'_>]) -> Arc<[SmolStr]> {
    let own = chain.first().map(webpki::EndEntityCert::try_from);
    let names = own.iter().flatten().flat_map(|it| it.valid_dns_names());
    names.map(SmolStr::new).collect()
}

fn invalid(fault: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, fault.to_string())
}
