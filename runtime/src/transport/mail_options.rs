use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::host::{Host, parse_host};

const DEFAULT_RESEND: Duration = Duration::from_mins(5);
const SHORTEST_RESEND: Duration = Duration::from_millis(100);
const LONGEST_RESEND: Duration = Duration::from_hours(24);
/// Whoever has seen one mail can try secrets at leisure.
const SHORTEST_SECRET: usize = 16;

/// The mail account that serves `mailto:` addresses, and the secrets that are shared with peers.
/// Give it to [`Config::mail`](crate::Config::mail) or [`Security::mail`](super::Security::mail).
///
/// Mistakes are reported when the agent starts. `Debug` shows no secret.
///
/// It has no effect without the feature `mail`.
#[derive(Clone)]
#[must_use]
#[cfg_attr(not(feature = "mail"), allow(dead_code))]
pub struct MailOptions {
    pub(super) smtp: String,
    pub(super) imap: String,
    pub(super) login: Option<Login>,
    pub(super) smtp_login: Option<Login>,
    /// By the peer's name.
    pub(super) secrets: BTreeMap<String, String>,
    pub(super) starttls: Option<bool>,
    pub(super) authority: Option<PathBuf>,
    pub(super) folder: String,
    pub(super) address: Option<String>,
    pub(super) resend: Duration,
}

/// A user and its password.
pub(super) type Login = (String, String);

impl MailOptions {
    /// Sends through one server, such as `smtps://mail.example.test`, and reads from another, such
    /// as `imaps://mail.example.test`. With `smtp://` and `imap://`, TLS begins by STARTTLS.
    pub fn new(smtp: impl Into<String>, imap: impl Into<String>) -> Self {
        Self {
            smtp: smtp.into(),
            imap: imap.into(),
            login: None,
            smtp_login: None,
            secrets: BTreeMap::new(),
            starttls: None,
            authority: None,
            folder: "INBOX".to_owned(),
            address: None,
            resend: DEFAULT_RESEND,
        }
    }

    /// Logs in to both servers as this user.
    pub fn password(mut self, user: impl Into<String>, password: impl Into<String>) -> Self {
        self.login = Some((user.into(), password.into()));
        self
    }

    /// Logs in to the SMTP server as another user.
    pub fn smtp_password(mut self, user: impl Into<String>, password: impl Into<String>) -> Self {
        self.smtp_login = Some((user.into(), password.into()));
        self
    }

    /// Authenticates the mail to and from the peer of this name, which must have the same secret.
    /// It takes at least 16 characters.
    pub fn secret(mut self, peer: impl Into<String>, secret: impl Into<String>) -> Self {
        self.secrets.insert(peer.into(), secret.into());
        self
    }

    /// Whether `smtp://` and `imap://` servers must have TLS. Unless this is set they must, except
    /// on loopback with no [`authority`](Self::authority).
    pub fn starttls(mut self, is_needed: bool) -> Self {
        self.starttls = Some(is_needed);
        self
    }

    /// Trusts only the authorities in this PEM file, and not the system's.
    pub fn authority(mut self, file: impl Into<PathBuf>) -> Self {
        self.authority = Some(file.into());
        self
    }

    /// The IMAP folder to read: `INBOX` unless set.
    pub fn folder(mut self, name: impl Into<String>) -> Self {
        self.folder = name.into();
        self
    }

    /// The `mailto:` address of an agent that listens elsewhere too.
    pub fn address(mut self, address: impl fmt::Display) -> Self {
        self.address = Some(address.to_string());
        self
    }

    /// How long an answer is awaited before a message is first sent again: five minutes unless set,
    /// and at most a day.
    pub fn resend(mut self, wait: Duration) -> Self {
        self.resend = wait.clamp(SHORTEST_RESEND, LONGEST_RESEND);
        self
    }

    pub(crate) fn check_secret(peer: &str, secret: &str) -> Result<(), String> {
        if secret.chars().count() >= SHORTEST_SECRET {
            return Ok(());
        }
        Err(format!(
            "the secret for `{peer}` needs at least {SHORTEST_SECRET} characters; \
             `openssl rand -base64 24` makes a good one"
        ))
    }
}

impl fmt::Debug for MailOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MailOptions")
            .field("folder", &self.folder)
            .finish_non_exhaustive()
    }
}

/// Where an SMTP or IMAP server is.
#[cfg_attr(not(feature = "mail"), allow(dead_code))]
pub(crate) struct MailServer {
    pub(super) host: Host,
    /// Whether TLS begins with the connection.
    pub(super) is_wrapped: bool,
}

impl MailServer {
    pub(crate) fn smtp(text: &str) -> Result<Self, String> {
        Self::parse(text, "smtp", 587, 465)
    }

    pub(crate) fn imap(text: &str) -> Result<Self, String> {
        Self::parse(text, "imap", 143, 993)
    }

    /// No error quotes the text, which may hold a password.
    fn parse(text: &str, kind: &str, port: u16, wrapped_port: u16) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        let place = |mark| text.strip_prefix(kind)?.strip_prefix(mark);
        let (place, is_wrapped) = match (place("s://"), place("://")) {
            (Some(place), _) => (place, true),
            (_, Some(place)) => (place, false),
            _ => {
                return Err(format!(
                    "write `{kind}s://HOST`, or `{kind}://HOST` for STARTTLS"
                ));
            }
        };
        if place.contains('@') {
            return Err("a login belongs in `user` and `password`, not in an address".to_owned());
        }
        let port = if is_wrapped { wrapped_port } else { port };
        let host = parse_host(place.trim_end_matches('/'), Some(port))?;
        // Each side would wait for the other to speak.
        if !is_wrapped && host.to_string().ends_with(&format!(":{wrapped_port}")) {
            return Err(format!("port {wrapped_port} is for `{kind}s://`"));
        }
        Ok(Self { host, is_wrapped })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scheme_chooses_the_port_and_how_tls_begins() {
        for (server, host, is_wrapped) in [
            (
                MailServer::smtp("smtp://example.test"),
                "example.test:587",
                false,
            ),
            (
                MailServer::smtp("SMTPS://Example.test/"),
                "example.test:465",
                true,
            ),
            (MailServer::imap("imap://[::1]"), "[::1]:143", false),
            (MailServer::imap("imaps://:1993"), "127.0.0.1:1993", true),
        ] {
            let server = server.unwrap();
            assert_eq!(
                (&*server.host.to_string(), server.is_wrapped),
                (host, is_wrapped)
            );
        }
    }
}
