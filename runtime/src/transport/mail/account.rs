//! Connects to an SMTP or IMAP server, with the TLS that it must have.

use std::fmt;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use crate::transport::host::Host;
use crate::transport::mail_options::Login;
use crate::transport::{MailOptions, MailServer, client_tls};

/// For connecting and logging in.
pub(super) const LOGIN_TIME: Duration = Duration::from_secs(20);
/// For an answer, with a further second for each `SLOWEST` bytes that are to be carried.
const ANSWER_TIME: Duration = Duration::from_mins(1);
const SLOWEST: usize = 16 << 10;

pub(super) trait Io: AsyncRead + AsyncWrite + Send + Sync + Unpin + fmt::Debug {}

impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin + fmt::Debug> Io for T {}

/// A connection, with TLS or without.
pub(super) type Stream = Box<dyn Io>;

/// Why a server did not do as it was asked.
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    /// Waiting will not mend it.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Away(String),
}

impl Fault {
    /// Says what it was that the server refused.
    pub(super) fn of(self, what: &str) -> Self {
        match self {
            Self::Refused(why) => Self::Refused(format!("it refused {what}: {why}")),
            away @ Self::Away(_) => away,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Away(error.to_string())
    }
}

pub(super) fn time_to_carry(bytes: usize) -> Duration {
    ANSWER_TIME + Duration::from_secs((bytes / SLOWEST) as u64)
}

pub(super) async fn within<T>(
    time: Duration,
    work: impl Future<Output = Result<T, Fault>>,
) -> Result<T, Fault> {
    let late = |_| Fault::Away(format!("it did not answer within {time:?}"));
    timeout(time, work).await.map_err(late)?
}

/// One server, and the login for it.
pub(super) struct Account {
    kind: &'static str,
    server: MailServer,
    /// The host without its port, and the port.
    place: (String, u16),
    tls: Option<TlsConnector>,
    pub(super) login: Login,
}

impl Account {
    /// That for SMTP, and that for IMAP.
    pub(super) fn both(options: &MailOptions, is_insecure: bool) -> Result<[Self; 2], String> {
        let login = (options.login.as_ref()).ok_or("mail needs a user and a password")?;
        let authority = options.authority.as_deref();
        let account = |kind: &'static str, server: MailServer, login: &Login| {
            let is_near = server.host.is_loopback();
            let by_default = !is_near || authority.is_some();
            let tls = if server.is_wrapped || options.starttls.unwrap_or(by_default) {
                let config = client_tls::config(authority, true, None)?;
                Some(TlsConnector::from(Arc::new(config)))
            } else if is_near || is_insecure {
                None
            } else {
                return Err(format!(
                    "the {kind} server is off loopback, so it needs TLS or the setting `insecure`"
                ));
            };
            let place = match &server.host {
                Host::Ip(socket) => (socket.ip().to_string(), socket.port()),
                Host::Name(name, port) => (name.to_string(), *port),
                Host::None | Host::Mailbox(_) => {
                    return Err(format!("the {kind} server has no host"));
                }
            };
            Ok(Self {
                kind,
                server,
                place,
                tls,
                login: login.clone(),
            })
        };
        let smtp_login = options.smtp_login.as_ref().unwrap_or(login);
        Ok([
            account("SMTP", MailServer::smtp(&options.smtp)?, smtp_login)?,
            account("IMAP", MailServer::imap(&options.imap)?, login)?,
        ])
    }

    pub(super) async fn dial(&self) -> Result<TcpStream, Fault> {
        let stream = TcpStream::connect((&*self.place.0, self.place.1)).await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    /// Whether the server must be asked for TLS before [`encrypt`](Self::encrypt).
    pub(super) fn needs_starttls(&self) -> bool {
        self.tls.is_some() && !self.server.is_wrapped
    }

    /// Makes the handshake, if there is to be TLS.
    pub(super) async fn encrypt(&self, stream: TcpStream) -> Result<Stream, Fault> {
        let Some(tls) = &self.tls else {
            return Ok(Box::new(stream));
        };
        let name = ServerName::try_from(self.place.0.clone());
        let name = name.map_err(|error| Fault::Refused(error.to_string()))?;
        match tls.connect(name, stream).await {
            Ok(stream) => Ok(Box::new(stream)),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                Err(Fault::Refused(format!("TLS failed: {error}")))
            }
            Err(error) => Err(error.into()),
        }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} server at {}", self.kind, self.server.host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_leaves_the_machine_in_the_clear_only_if_that_is_asked_for_twice() {
        let has_tls = |host: &str, starttls: Option<bool>, is_insecure| {
            let mut options = MailOptions::new(format!("smtp://{host}"), format!("imap://{host}"));
            options.starttls = starttls;
            let accounts = Account::both(&options.password("a", "b"), is_insecure);
            accounts
                .ok()
                .map(|both| both.iter().all(Account::needs_starttls))
        };
        assert_eq!(has_tls("example.test", None, false), Some(true));
        assert_eq!(has_tls("example.test", None, true), Some(true));
        assert_eq!(has_tls("example.test", Some(false), false), None);
        assert_eq!(has_tls("example.test", Some(false), true), Some(false));
        assert_eq!(has_tls("localhost", None, false), Some(false));
        assert_eq!(has_tls("localhost", Some(true), false), Some(true));
    }
}
