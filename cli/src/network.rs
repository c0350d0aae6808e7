//! What the commands that open sockets share.

use std::path::PathBuf;

use enact::transport::{Address, AddressError, NatsOptions, Security};
use miette::{IntoDiagnostic, ensure, miette};

/// The files for mutual TLS.
#[derive(clap::Args)]
#[command(next_help_heading = "Mutual TLS")]
pub(crate) struct TlsArgs {
    /// Our certificate, as PEM
    #[arg(long, value_name = "FILE", requires = "key")]
    certificate: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "certificate")]
    key: Option<PathBuf>,
    /// The authorities that sign for the other side, as PEM
    #[arg(long, value_name = "FILE")]
    authority: Option<PathBuf>,
}

impl TlsArgs {
    pub(crate) fn security(&self) -> miette::Result<Security> {
        Ok(match (&self.certificate, &self.key, &self.authority) {
            (Some(certificate), Some(key), Some(authority)) => {
                Security::tls(certificate, key, authority)?
            }
            (None, None, None) => Security::default(),
            // NATS may have some of them alone, so clap cannot check this.
            _ => {
                let text = "mutual TLS needs all of `--certificate`, `--key` and `--authority`\n";
                clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, text).exit()
            }
        })
    }
}

/// How to log in to a NATS server. Secrets come from the environment, since others can see arguments.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "NATS")]
#[allow(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct NatsArgs {
    /// Log in as this user, with the password in `NATS_PASSWORD`
    #[arg(long, value_name = "NAME", group = "login")]
    user: Option<String>,
    /// Log in with the token in `NATS_TOKEN`
    #[arg(long, group = "login")]
    token: bool,
    /// Log in with the user's seed in `NATS_NKEY`
    #[arg(long, group = "login")]
    nkey: bool,
    /// Log in with this .creds file
    #[arg(long, value_name = "FILE", group = "login")]
    credentials: Option<PathBuf>,
    /// Use TLS, trusting the system's authorities; --authority and --certificate imply it
    #[arg(long)]
    tls: bool,
    /// Allow a server off loopback without TLS or without a login
    #[arg(long)]
    insecure: bool,
}

impl NatsArgs {
    /// What it takes to reach this address. For NATS, the files are for TLS with the server.
    pub(crate) fn security(&self, files: &TlsArgs, to: &Address) -> miette::Result<Security> {
        if to.scheme() != "nats" {
            ensure!(
                *self == Self::default(),
                "the flags for NATS need a `nats://` address, and {to} is not one"
            );
            return files.security();
        }
        let mut options = self.login()?;
        if self.tls {
            options = options.tls();
        }
        if let Some(authority) = &files.authority {
            options = options.authority(authority);
        }
        if let (Some(certificate), Some(key)) = (&files.certificate, &files.key) {
            options = options.certificate(certificate, key);
        }
        let security = if self.insecure {
            Security::insecure()
        } else {
            Security::default()
        };
        Ok(security.nats(options))
    }

    fn login(&self) -> miette::Result<NatsOptions> {
        let secret = |variable| {
            let text = std::env::var(variable).ok().filter(|it| !it.is_empty());
            text.ok_or_else(|| {
                miette!("the environment variable `{variable}` is not set, or is not UTF-8")
            })
        };
        let options = NatsOptions::default();
        Ok(match (&self.user, &self.credentials) {
            (Some(user), _) => options.password(user, secret("NATS_PASSWORD")?),
            (_, Some(file)) => options.credentials(file),
            _ if self.token => options.token(secret("NATS_TOKEN")?),
            _ if self.nkey => options.nkey(secret("NATS_NKEY")?),
            _ => options,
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
    crate::output::log_to_stderr(false);
    run(command)
}

/// The same for a server, whose log is read later and so has times.
pub(crate) fn block_on_server<T>(
    command: impl Future<Output = miette::Result<T>>,
) -> miette::Result<T> {
    crate::output::log_to_stderr(true);
    run(command)
}

fn run<T>(command: impl Future<Output = miette::Result<T>>) -> miette::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.into_diagnostic()?;
    let outcome = runtime.block_on(command);
    // A read of standard input cannot be cancelled, and must not keep the process.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    outcome
}
