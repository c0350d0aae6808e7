//! The part of a configuration that says who may speak.

use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::mail::MailKeys;
use super::nats::NatsTable;
use super::{Config, Setting};
use crate::error::SetupError;
use crate::text::suggestion;
use crate::transport::{MailOptions, NatsOptions, Security, TlsFile};

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table with `certificate`, `key` and `authority`"
)]
pub(super) struct TlsTable {
    certificate: Spanned<String>,
    key: Spanned<String>,
    authority: Spanned<String>,
    #[serde(default)]
    plain: Vec<Spanned<String>>,
}

/// What a file says on the matter.
pub(super) struct SecurityKeys {
    pub(super) tls: Option<TlsTable>,
    pub(super) nats: Option<NatsTable>,
    pub(super) mail: MailKeys,
    pub(super) insecure: Option<Spanned<bool>>,
    pub(super) idle_seconds: Option<NonZeroU32>,
}

impl Config {
    /// Asks for TLS, or allows an address off loopback without it.
    ///
    /// This replaces every such setting, including a file's `[tls]`, `[nats]`, `[mail]` and
    /// `idle_seconds`. [`nats`](Self::nats), [`mail`](Self::mail) and [`idle`](Self::idle) change one
    /// and keep the rest.
    #[must_use]
    pub fn security(self, security: Security) -> Self {
        let mut security = security.owned_by(&self.name);
        for (name, peer) in &self.agents {
            security.meet(name, peer.parse_address().ok());
        }
        Self { security, ..self }
    }

    /// The credentials and TLS for `nats://` addresses.
    #[must_use]
    pub fn nats(self, options: NatsOptions) -> Self {
        let security = self.security.nats(options);
        Self { security, ..self }
    }

    /// The servers, login and secrets for `mailto:` addresses.
    #[must_use]
    pub fn mail(self, options: MailOptions) -> Self {
        let security = self.security.mail(options);
        Self { security, ..self }
    }

    /// How long a connection may stay unused, or take over one message: a minute unless set.
    #[must_use]
    pub fn idle(self, time: Duration) -> Self {
        let security = self.security.idle(time);
        Self { security, ..self }
    }
}

impl SecurityKeys {
    /// The configuration must have its name and its agents.
    pub(super) fn read(
        self,
        config: &Config,
        folder: &Path,
        setting: impl Fn(Spanned<String>) -> Setting,
    ) -> Result<Security, SetupError> {
        let security = match (self.tls, self.insecure.filter(|it| *it.get_ref())) {
            (None, None) => Security::default(),
            (None, Some(_)) => Security::insecure(),
            (Some(tls), None) => tls.read(config, folder, &setting)?,
            (Some(_), Some(insecure)) => {
                return Err(setting(Spanned::new(insecure.span(), String::new()))
                    .mistake("`insecure` is for an agent without `[tls]`")
                    .with_help("to exempt a peer, list it in `plain` under `[tls]`"));
            }
        };
        let security = match self.mail.read(config, folder, &setting)? {
            Some(mail) => security.mail(mail),
            None => security,
        };
        let security = match self.nats {
            Some(nats) => security.nats(nats.read(folder, setting)?),
            None => security,
        };
        Ok(match self.idle_seconds {
            Some(seconds) => security.idle(Duration::from_secs(seconds.get().into())),
            None => security,
        })
    }
}

impl TlsTable {
    fn read(
        self,
        config: &Config,
        folder: &Path,
        setting: impl Fn(Spanned<String>) -> Setting,
    ) -> Result<Security, SetupError> {
        let [certificate, key, authority] =
            [self.certificate, self.key, self.authority].map(&setting);
        let path = |setting: &Setting| folder.join(&setting.text);
        let mut security = Security::tls(path(&certificate), path(&key), path(&authority))
            .map_err(|error| match error.part {
                TlsFile::Certificate => certificate.mistake(error),
                TlsFile::Key => key.mistake(error),
                TlsFile::Authority => authority.mistake(error),
            })?;
        security
            .check_own_name(&config.name)
            .map_err(|error| certificate.mistake(error))?;
        for name in self.plain.into_iter().map(&setting) {
            if !config.agents.contains_key(&name.text) {
                let known = config.agents.keys().map(String::as_str);
                return Err(name
                    .mistake(format!("`[agents]` has no `{}`", name.text))
                    .with_help(suggestion(&name.text, known)));
            }
            security = security.plain(&name.text);
        }
        Ok(security)
    }
}
