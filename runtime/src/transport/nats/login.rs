//! Makes a connection to one server.

use std::error::Error as _;
use std::io::{self, ErrorKind};
use std::time::Duration;

use async_nats::{Client, ConnectError, ConnectErrorKind, ConnectOptions, Event};
use rustls::ClientConfig;
use tokio::sync::mpsc;

use super::fault::Fault;
use super::names;
use crate::transport::client_tls::{self, unusable};
use crate::transport::nats_options::{Login, NatsOptions};

const CONNECT_TIME: Duration = Duration::from_secs(5);
const REQUEST_TIME: Duration = Duration::from_secs(5);
/// A server that misses three is taken to be gone.
const PING_PERIOD: Duration = Duration::from_secs(3);
/// The packets that async-nats may hold on their way out, and in.
const OUTGOING: usize = 64;
const INCOMING: usize = 8192;
const EVENTS: usize = 64;

/// Ends when the connection's tasks have.
pub(super) type Events = mpsc::Receiver<Event>;

pub(super) struct Dialer {
    pub(super) options: NatsOptions,
    tls: ClientConfig,
}

impl Dialer {
    pub(super) fn new(options: &NatsOptions) -> Result<Self, String> {
        let (authority, identity) = (options.authority.as_deref(), options.certificate.as_ref());
        Ok(Self {
            tls: client_tls::config(authority, options.has_tls, identity)?,
            options: options.clone(),
        })
    }

    pub(super) async fn dial(&self, server: &str, agent: &str) -> Result<(Client, Events), Fault> {
        let (sender, events) = mpsc::channel(EVENTS);
        let mut options = self
            .login()
            .await?
            .name(agent)
            .custom_inbox_prefix(names::inbox(agent))
            .tls_client_config(self.tls.clone())
            .connection_timeout(CONNECT_TIME)
            .request_timeout(Some(REQUEST_TIME))
            .ping_interval(PING_PERIOD)
            .client_capacity(OUTGOING)
            .subscription_capacity(INCOMING)
            // Nothing stops async-nats while it reconnects, so that is left to the caller.
            .max_reconnects(1)
            .ignore_discovered_servers()
            .event_callback(move |event| {
                let sender = sender.clone();
                async move { _ = sender.send(event).await }
            });
        if !self.options.has_tls {
            options = options.tls_optional();
        }
        let client = options.connect(format!("nats://{server}")).await;
        Ok((client.map_err(|it| self.explain(&it))?, events))
    }

    async fn login(&self) -> Result<ConnectOptions, Fault> {
        Ok(match self.options.login.clone() {
            None => ConnectOptions::new(),
            Some(Login::Password(user, password)) => {
                ConnectOptions::with_user_and_password(user, password)
            }
            Some(Login::Token(token)) => ConnectOptions::with_token(token),
            Some(Login::Nkey(seed)) => ConnectOptions::with_nkey(seed),
            Some(Login::Credentials(file)) => ConnectOptions::with_credentials_file(&file)
                .await
                .map_err(|error| Fault::Refused(unusable(&file, "credentials", error)))?,
        })
    }

    fn explain(&self, error: &ConnectError) -> Fault {
        let cause = error.source().and_then(|it| it.downcast_ref::<io::Error>());
        let is_tls = cause.is_some_and(|it| it.kind() == ErrorKind::InvalidData);
        Fault::Refused(match error.kind() {
            ConnectErrorKind::AuthorizationViolation if self.options.login.is_none() => {
                "the server wants credentials, which go under `[nats]`".to_owned()
            }
            ConnectErrorKind::AuthorizationViolation => {
                "the server refused the credentials".to_owned()
            }
            ConnectErrorKind::Authentication => "the nkey is not a user's seed".to_owned(),
            _ if is_tls && !self.options.has_tls => {
                "the server wants TLS: set `tls` or `authority` under `[nats]`".to_owned()
            }
            ConnectErrorKind::Io if is_tls => format!("TLS failed: {error}"),
            ConnectErrorKind::Io | ConnectErrorKind::Dns | ConnectErrorKind::TimedOut => {
                return Fault::Away(error.to_string());
            }
            _ => error.to_string(),
        })
    }
}
