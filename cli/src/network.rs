//! What the commands that open sockets share.

use std::path::PathBuf;

use enact::transport::{Address, AddressError, Security};
use miette::IntoDiagnostic;

/// The files for mutual TLS.
#[derive(clap::Args)]
#[command(next_help_heading = "Mutual TLS")]
pub(crate) struct TlsArgs {
    /// Our certificate, as PEM
    #[arg(long, value_name = "FILE", requires_all = ["key", "authority"])]
    certificate: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "certificate")]
    key: Option<PathBuf>,
    /// The authorities that sign for the other side, as PEM
    #[arg(long, value_name = "FILE", requires = "certificate")]
    authority: Option<PathBuf>,
}

impl TlsArgs {
    pub(crate) fn security(&self) -> miette::Result<Security> {
        Ok(match (&self.certificate, &self.key, &self.authority) {
            (Some(certificate), Some(key), Some(authority)) => {
                Security::tls(certificate, key, authority)?
            }
            _ => Security::default(),
        })
    }
}

/// An address in which a missing scheme means TCP.
pub(crate) fn address(text: &str) -> Result<Address, AddressError> {
    if text.contains("://") {
        text.parse()
    } else {
        format!("tcp://{text}").parse()
    }
}

/// Runs a command on one thread, with the runtime's warnings on standard error.
pub(crate) fn block_on<T>(command: impl Future<Output = miette::Result<T>>) -> miette::Result<T> {
    crate::output::log_to_stderr();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.into_diagnostic()?;
    let outcome = runtime.block_on(command);
    // A read of standard input cannot be cancelled, and must not keep the process.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    outcome
}
