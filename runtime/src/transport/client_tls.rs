//! TLS to a server that is no agent, and is known by its host's name.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};

/// Trusts the authorities in a PEM file, or else the system's if it `needs_roots`. The `identity` is
/// a certificate and its key.
///
/// A library's own settings would take the process's provider, and panic if a program links two.
pub(super) fn config(
    authority: Option<&Path>,
    needs_roots: bool,
    identity: Option<&(PathBuf, PathBuf)>,
) -> Result<ClientConfig, String> {
    let mut roots = RootCertStore::empty();
    if let Some(file) = authority {
        for root in certificates(file, "authority")? {
            let added = roots.add(root);
            added.map_err(|error| unusable(file, "authority", error))?;
        }
    } else if needs_roots {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    #[allow(deprecated, reason = "it lacks only post-quantum key exchange")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .with_root_certificates(roots);
    let Some((certificate, key)) = identity else {
        return Ok(builder.with_no_client_auth());
    };
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|error| unread(key, "key", error))?;
    builder
        .with_client_auth_cert(certificates(certificate, "certificate")?, secret)
        .map_err(|error| unusable(key, "key", error))
}

fn certificates(file: &Path, part: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let all = CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    match all {
        Ok(all) if all.is_empty() => Err(unread(file, part, pem::Error::NoItemsFound)),
        all => all.map_err(|error| unread(file, part, error)),
    }
}

/// Other errors quote the file, which may hold a key.
fn unread(file: &Path, part: &str, error: pem::Error) -> String {
    match error {
        pem::Error::Io(error) => unusable(file, part, error),
        _ => unusable(file, part, "it holds none in PEM form"),
    }
}

pub(super) fn unusable(file: &Path, part: &str, fault: impl Display) -> String {
    format!("cannot take the {part} from {}: {fault}", file.display())
}
