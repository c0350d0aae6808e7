//! One folder on the IMAP server, for as long as a connection lasts.
//!
//! Responses are read here, since async-imap's own searches and fetches take a refusal, or the end
//! of the connection, for an empty result.

use std::time::Duration;

use async_imap::error::Error;
use async_imap::imap_proto::{AttributeValue, MailboxDatum, RequestId, Response, Status};
use async_imap::{Client, Session};
use jiff::Timestamp;

use super::account::{Account, Fault, LOGIN_TIME, Stream, time_to_carry, within};

/// How many mails one command names.
pub(super) const AT_ONCE: usize = 64;
/// The most that is fetched of a mail's headers.
const LONGEST_HEAD: usize = 64 << 10;

pub(super) struct Folder {
    session: Session<Stream>,
    pub(super) validity: u32,
    can_idle: bool,
    can_expunge_some: bool,
    /// How many mails the server has said that there are.
    count: u32,
    /// Whether the server has told of new mail since the last search began.
    has_news: bool,
}

/// A mail, or its headers.
pub(super) struct Fetched {
    pub(super) uid: u32,
    /// That of the whole mail.
    pub(super) size: usize,
    pub(super) bytes: Vec<u8>,
}

impl Folder {
    pub(super) async fn open(account: &Account, name: &str) -> Result<Self, Fault> {
        within(LOGIN_TIME, async {
            let mut plain = account.dial().await?;
            if account.needs_starttls() {
                let mut client = Client::new(plain);
                client.read_response().await?.ok_or_else(ended)?;
                let answer = client.run_command_and_check_ok("STARTTLS", None).await;
                answer.map_err(|error| Fault::from(error).of("STARTTLS"))?;
                plain = client.into_inner();
            }
            let mut client = Client::new(account.encrypt(plain).await?);
            if !account.needs_starttls() {
                client.read_response().await?.ok_or_else(ended)?;
            }
            let session = client.login(&account.login.0, &account.login.1).await;
            let mut session = session.map_err(|(error, _)| Fault::from(error).of("the login"))?;
            let capabilities = session.capabilities().await?;
            let selected = session.select(name).await;
            let selected =
                selected.map_err(|error| Fault::from(error).of(&format!("the folder `{name}`")))?;
            Ok(Self {
                session,
                validity: selected.uid_validity.ok_or_else(ended)?,
                can_idle: capabilities.has_str("IDLE"),
                can_expunge_some: capabilities.has_str("UIDPLUS"),
                count: selected.exists,
                has_news: false,
            })
        })
        .await
    }

    /// The mails from this number on that came since that day, in order.
    pub(super) async fn search(&mut self, first: u32, since: Timestamp) -> Result<Vec<u32>, Fault> {
        let day = since.strftime("%d-%b-%Y").to_string();
        let command = format!("UID SEARCH UID {first}:* UNDELETED SINCE {day}");
        let mut uids = Vec::new();
        self.has_news = false;
        self.run(&command, 0, |response| {
            if let Response::MailboxData(MailboxDatum::Search(found)) = response {
                // The range includes the last mail, whatever its number.
                uids.extend(found.iter().copied().filter(|&it| it >= first));
            }
        })
        .await?;
        uids.sort_unstable();
        Ok(uids)
    }

    pub(super) async fn heads(&mut self, uids: &[u32]) -> Result<Vec<Fetched>, Fault> {
        let items = format!("(RFC822.SIZE BODY.PEEK[HEADER]<0.{LONGEST_HEAD}>)");
        self.fetch(uids, &items, uids.len() * LONGEST_HEAD / 8)
            .await
    }

    /// There is none if somebody has removed it meanwhile.
    pub(super) async fn whole(&mut self, head: &Fetched) -> Result<Option<Fetched>, Fault> {
        Ok(self
            .fetch(&[head.uid], "(BODY.PEEK[])", head.size)
            .await?
            .pop())
    }

    /// `PEEK` leaves a mail unread for a person who shares the mailbox.
    async fn fetch(
        &mut self,
        uids: &[u32],
        items: &str,
        size: usize,
    ) -> Result<Vec<Fetched>, Fault> {
        let (command, mut mails) = (format!("UID FETCH {} {items}", set(uids)), Vec::new());
        self.run(&command, size, |response| {
            mails.extend(Fetched::of(response).filter(|it| uids.contains(&it.uid)));
        })
        .await?;
        mails.sort_by_key(|it| it.uid);
        Ok(mails)
    }

    /// Where single mails cannot be expunged they are only marked, since a plain `EXPUNGE` would
    /// take those that a person has marked too.
    pub(super) async fn remove(&mut self, uids: &[u32]) -> Result<(), Fault> {
        for some in uids.chunks(AT_ONCE).map(set) {
            let mark = format!("UID STORE {some} +FLAGS.SILENT (\\Seen \\Deleted)");
            self.run(&mark, 0, |_| {}).await?;
            if self.can_expunge_some {
                self.run(&format!("UID EXPUNGE {some}"), 0, |_| {}).await?;
            }
        }
        Ok(())
    }

    /// Waits until there may be new mail, or until `enough`.
    pub(super) async fn wait(&mut self, enough: impl Future<Output = ()>) -> Result<(), Fault> {
        if self.has_news {
            return Ok(());
        }
        if !self.can_idle {
            enough.await;
            // Some servers show new mail to a search only once they have announced it.
            return self.run("NOOP", 0, |_| {}).await;
        }
        let tag = within(time_to_carry(0), async {
            let tag = self.session.run_command("IDLE").await?;
            while !self.read(&tag, &mut |_| {}).await? {}
            Ok(tag)
        })
        .await?;
        let news = async {
            while !self.has_news {
                self.read(&tag, &mut |_| {}).await?;
            }
            Ok::<(), Fault>(())
        };
        tokio::select! {
            outcome = news => outcome?,
            () = enough => {}
        }
        within(time_to_carry(0), async {
            self.session.run_command_untagged("DONE").await?;
            while !self.read(&tag, &mut |_| {}).await? {}
            Ok(())
        })
        .await
    }

    pub(super) async fn leave(mut self) {
        _ = tokio::time::timeout(Duration::from_secs(1), self.session.logout()).await;
    }

    /// Shows each response to `take`. They hold about `size` bytes.
    async fn run(
        &mut self,
        command: &str,
        size: usize,
        mut take: impl FnMut(&Response<'_>) + Send,
    ) -> Result<(), Fault> {
        within(time_to_carry(size), async {
            let tag = self.session.run_command(command).await?;
            while !self.read(&tag, &mut take).await? {}
            Ok(())
        })
        .await
    }

    /// Reads one response. Returns whether the command has succeeded, or the server awaits more of it.
    async fn read(
        &mut self,
        command: &RequestId,
        take: &mut (dyn FnMut(&Response<'_>) + Send),
    ) -> Result<bool, Fault> {
        let response = self.session.read_response().await?.ok_or_else(ended)?;
        match response.parsed() {
            Response::Done {
                tag,
                status,
                outcome,
            } if tag == command => {
                let said = outcome.information.as_deref().unwrap_or_default();
                return match status {
                    Status::Ok => Ok(true),
                    _ => Err(Fault::Refused(format!("it answered: {said}"))),
                };
            }
            Response::Continue(_) => return Ok(true),
            Response::MailboxData(MailboxDatum::Exists(count)) => {
                self.has_news |= std::mem::replace(&mut self.count, *count) != *count;
            }
            Response::Expunge(_) => self.count = self.count.saturating_sub(1),
            other => take(other),
        }
        Ok(false)
    }
}

impl Fetched {
    fn of(response: &Response<'_>) -> Option<Self> {
        let Response::Fetch(_, attributes) = response else {
            return None;
        };
        let (mut uid, mut size, mut bytes) = (None, 0, None);
        for attribute in attributes {
            match attribute {
                AttributeValue::Uid(it) => uid = Some(*it),
                AttributeValue::Rfc822Size(it) => size = *it as usize,
                AttributeValue::BodySection { data, .. } => bytes = data.as_deref(),
                _ => {}
            }
        }
        Some(Self {
            uid: uid?,
            size,
            bytes: bytes?.to_vec(),
        })
    }
}

fn set(uids: &[u32]) -> String {
    let numbers: Vec<_> = uids.iter().map(u32::to_string).collect();
    numbers.join(",")
}

fn ended() -> Fault {
    Fault::Away("the connection has ended".to_owned())
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::No(said) | Error::Bad(said) => Self::Refused(said),
            Error::Validate(_) => Self::Refused("it has a line break".to_owned()),
            _ => Self::Away(error.to_string()),
        }
    }
}
