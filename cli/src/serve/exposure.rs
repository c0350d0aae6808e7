//! Where a gateway listens, and what it must have there: tokens, TLS and the names of its hosts.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use enact::__private::untyped::Settings;
use enact_gateway::internal::{Hosts, TOKEN_VARIABLE, Token};
use miette::{IntoDiagnostic, WrapErr, bail, miette};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::ResolvesServerCert;
use rustls::sign::{CertifiedKey, SingleCertAndKey};

#[derive(clap::Args)]
#[group(id = "exposure")]
pub(super) struct Args {
    /// Where the gateway listens. With port 0, the line that it prints has the real one
    #[arg(long, value_name = "HOST:PORT")]
    listen: String,
    /// A further name that clients call this machine by; repeatable
    #[arg(long = "host", value_name = "NAME")]
    hosts: Vec<String>,
    /// Serve HTTPS with this certificate chain, as PEM
    #[arg(long, value_name = "FILE", requires = "key")]
    certificate: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "certificate")]
    key: Option<PathBuf>,
    /// Allow plain HTTP off loopback, as behind a proxy that has TLS
    #[arg(long, conflicts_with = "certificate")]
    insecure: bool,
    /// Refuse every request that could change something
    #[arg(long)]
    pub(super) read_only: bool,
}

pub(super) struct Exposure {
    pub(super) address: SocketAddr,
    pub(super) tls: Option<ServerConfig>,
    pub(super) hosts: Hosts,
    /// By party.
    pub(super) tokens: Vec<Option<Token>>,
}

impl Args {
    pub(super) fn settle(&self, parties: &[Settings]) -> miette::Result<Exposure> {
        let (listen, tokens) = (&self.listen, tokens(parties)?);
        let address = (listen.to_socket_addrs().into_diagnostic())
            .and_then(|mut all| all.next().ok_or_else(|| miette!("it has no address")))
            .wrap_err_with(|| format!("cannot listen on `{listen}`, which must be HOST:PORT"))?;
        let is_exposed = !address.ip().to_canonical().is_loopback();
        if (is_exposed || !self.hosts.is_empty()) && tokens.contains(&None) {
            bail!(
                help = format!("set {TOKEN_VARIABLE} to a long random text"),
                "a gateway that is reached from off loopback needs a token"
            );
        }
        let mut names: Vec<_> = self.hosts.iter().map(|it| without_port(it)).collect();
        // Clients that call it by the name in its certificate expect that, even through a tunnel.
        let is_named = |it: &Settings| it.certificate.is_some() && names.contains(&it.name);
        let wants_tls = is_exposed || matches!(parties, [only] if is_named(only));
        names.push(without_port(listen));
        let certificate = match (&self.certificate, &self.key, parties) {
            (Some(certificate), Some(key), _) => Some(load(certificate, key)?),
            _ if !wants_tls || self.insecure || parties.iter().all(|it| it.is_insecure) => None,
            (.., [only]) if only.certificate.is_some() => {
                names.push(only.name.clone());
                only.certificate.clone()
            }
            _ => bail!(
                help = "give --certificate and --key, or --insecure if a proxy has TLS or the network is private",
                "{listen} is off loopback, so the gateway needs TLS or `insecure`"
            ),
        };
        Ok(Exposure {
            address,
            tls: certificate.map(server).transpose()?,
            hosts: Hosts {
                names,
                any_address: address.ip().is_unspecified(),
            },
            tokens,
        })
    }
}

fn without_port(host: &str) -> String {
    let split = host.rsplit_once(':');
    let split = split.filter(|(name, _)| !name.contains(':') || name.ends_with(']'));
    split.map_or(host, |it| it.0).to_owned()
}

/// That of `acme-east` is `ENACT_TOKEN_ACME_EAST`.
fn variable(party: &str) -> String {
    let name = party.replace(|it: char| !it.is_alphanumeric(), "_");
    format!("{TOKEN_VARIABLE}_{}", name.to_uppercase())
}

fn tokens(parties: &[Settings]) -> miette::Result<Vec<Option<Token>>> {
    let read = |name: &str| Token::from_variable(name).map_err(|why| miette!("{why}"));
    let (common, mut tokens) = (read(TOKEN_VARIABLE)?, Vec::new());
    if let [only] = parties {
        let own = || read(&variable(&only.name));
        return Ok(vec![common.map_or_else(own, |it| Ok(Some(it)))?]);
    }
    for Settings { name, .. } in parties {
        let (token, variable) = (read(&variable(name))?, variable(name));
        if token.is_none() {
            bail!(
                help = format!("set {variable} to a long random text"),
                "a gateway tells its parties apart by their tokens, and `{name}` has none"
            );
        }
        if let Some(other) = tokens.iter().position(|it| *it == token) {
            bail!(
                help = format!("each party needs a name and a token of its own, in {variable}"),
                "`{}` and `{name}` have the same token",
                parties[other].name
            );
        }
        tokens.push(token);
    }
    if common.is_some() {
        tracing::warn!("{TOKEN_VARIABLE} is not used, since each party has a token of its own");
    }
    Ok(tokens)
}

#[allow(
    deprecated,
    reason = "it lacks only post-quantum key exchange, as the manual says"
)]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn load(certificate: &Path, key: &Path) -> miette::Result<Arc<dyn ResolvesServerCert>> {
    let unread = |what, path: &Path| format!("cannot read {what} from {}", path.display());
    let chain = (CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect))
        .into_diagnostic()
        .wrap_err_with(|| unread("a certificate", certificate))?;
    let secret = (PrivateKeyDer::from_pem_file(key).into_diagnostic())
        .wrap_err_with(|| unread("a private key", key))?;
    let (certificate, key) = (certificate.display(), key.display());
    let pair = (CertifiedKey::from_der(chain, secret, &provider()).into_diagnostic())
        .wrap_err_with(|| format!("{certificate} and {key} are not a certificate and its key"))?;
    Ok(Arc::new(SingleCertAndKey::from(pair)))
}

/// Clients prove themselves by their tokens, so none is asked for a certificate.
fn server(certificate: Arc<dyn ResolvesServerCert>) -> miette::Result<ServerConfig> {
    let builder = ServerConfig::builder_with_provider(Arc::new(provider()));
    let builder = builder.with_safe_default_protocol_versions();
    Ok((builder.into_diagnostic()?.with_no_client_auth()).with_cert_resolver(certificate))
}
