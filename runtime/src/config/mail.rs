//! The `[mail]` table, and the secrets of peers.

use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::secret::Secret;
use super::{Config, Peer, Setting};
use crate::error::SetupError;
use crate::transport::{MailOptions, MailServer};

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table, such as `[mail]` with `smtp`, `imap`, `user` and `password`"
)]
pub(super) struct MailTable {
    smtp: Spanned<String>,
    imap: Spanned<String>,
    user: String,
    password: Spanned<Secret>,
    smtp_user: Option<Spanned<String>>,
    smtp_password: Option<Spanned<Secret>>,
    starttls: Option<bool>,
    authority: Option<String>,
    folder: Option<String>,
    address: Option<Spanned<String>>,
    resend_seconds: Option<NonZeroU32>,
}

/// What a file says about mail.
pub(super) struct MailKeys {
    pub(super) table: Option<MailTable>,
    /// Each after the name of its peer.
    pub(super) secrets: Vec<(String, Spanned<Secret>)>,
}

impl MailKeys {
    /// The configuration must have its agents.
    pub(super) fn read(
        self,
        config: &Config,
        folder: &Path,
        setting: impl Fn(Spanned<String>) -> Setting,
    ) -> Result<Option<MailOptions>, SetupError> {
        let table = self.table.map(|it| it.read(folder, &setting));
        let mut options = table.transpose()?;
        for (name, secret) in self.secrets {
            let place = setting(Spanned::new(secret.span(), String::new()));
            if name == config.name {
                return Err(place.mistake("a `secret` goes with the peer that shares it"));
            }
            if config.agents[&name].parse_address()?.mailbox().is_none() {
                return Err(place.mistake("a `secret` is only for a `mailto:` address"));
            }
            let known = options.ok_or_else(|| place.mistake("a `secret` needs `[mail]`"))?;
            let secret = secret.into_inner().reveal(folder);
            let secret = secret.map_err(|fault| place.mistake(fault))?;
            MailOptions::check_secret(&name, &secret).map_err(|fault| place.mistake(fault))?;
            options = Some(known.secret(name, secret));
        }
        Ok(options)
    }
}

impl MailTable {
    fn read(
        self,
        folder: &Path,
        setting: impl Fn(Spanned<String>) -> Setting,
    ) -> Result<MailOptions, SetupError> {
        let place = |span| setting(Spanned::new(span, String::new()));
        let reveal = |secret: Spanned<Secret>| {
            let place = place(secret.span());
            let text = secret.into_inner().reveal(folder);
            text.map_err(|fault| place.mistake(fault))
        };
        let [smtp, imap] = [self.smtp, self.imap].map(&setting);
        MailServer::smtp(&smtp.text).map_err(|fault| smtp.mistake(fault))?;
        MailServer::imap(&imap.text).map_err(|fault| imap.mistake(fault))?;
        let mut options =
            MailOptions::new(smtp.text, imap.text).password(self.user, reveal(self.password)?);
        let unpaired = |span| place(span).mistake("`smtp_user` and `smtp_password` go together");
        match (self.smtp_user, self.smtp_password) {
            (Some(user), Some(password)) => {
                options = options.smtp_password(user.into_inner(), reveal(password)?);
            }
            (Some(user), None) => return Err(unpaired(user.span())),
            (None, Some(password)) => return Err(unpaired(password.span())),
            (None, None) => {}
        }
        if let Some(is_needed) = self.starttls {
            options = options.starttls(is_needed);
        }
        if let Some(file) = self.authority {
            options = options.authority(folder.join(file));
        }
        if let Some(name) = self.folder {
            options = options.folder(name);
        }
        if let Some(address) = self.address.map(&setting) {
            let own = Peer {
                address,
                ..Peer::new("")
            };
            options = options.address(own.parse_address()?);
        }
        if let Some(seconds) = self.resend_seconds {
            options = options.resend(Duration::from_secs(seconds.get().into()));
        }
        Ok(options)
    }
}
