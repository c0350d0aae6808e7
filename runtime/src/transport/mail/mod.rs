//! Sends by SMTP, and reads a mailbox by IMAP.
//!
//! `submit` empties the `outbox` into mails, and `fetch` reads the folder. They are two tasks, so
//! that a fault of one server does not hold up the other.

mod account;
mod bounce;
mod fetch;
mod folder;
mod ledger;
mod letter;
mod mime;
mod outbox;
mod peers;
mod shared;
mod submit;

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::JoinSet;

use self::account::{Account, Fault};
use self::folder::Folder;
use self::peers::Peers;
use self::shared::Shared;
use super::error::{check_scheme, check_size};
use super::framing::MAX_SIZE;
use super::{Address, AddressError, Error, Event, STREAM_BATCH, Security, Transport};
use crate::clock;
use crate::sync::lock;

/// How many mails are fetched ahead of the reader.
const AHEAD: usize = 8;
const NO_MAILBOX: &str = "write it as in `mailto:sally@example.test`";

/// Carries packets in mails, to `mailto:` addresses.
///
/// A mail stays in the mailbox until the [`Receipt`](super::Receipt) of its packet is confirmed.
pub struct Mail {
    shared: Arc<Shared>,
    events: Mutex<mpsc::Receiver<Event>>,
    tasks: Mutex<JoinSet<()>>,
}

impl Mail {
    /// Tries both servers for the agent of this name. One that is away is tried again in the
    /// background. No mail is read before the first poll, so that the peers can be met first.
    ///
    /// # Errors
    ///
    /// The options are missing or faulty, or a server refuses the login, TLS or the folder.
    pub async fn bind(name: &str, address: &Address, security: &Security) -> Result<Self, Error> {
        let mistake = |fault: String| Error::mail(address, fault);
        let mailbox = address.mailbox();
        let mailbox = mailbox.ok_or_else(|| Error::mail(address, NO_MAILBOX))?;
        let Some(options) = &security.mail else {
            let fault = "it needs servers and a login, under `[mail]` or from `MailOptions`";
            return Err(Error::mail(address, fault));
        };
        if (options.address.as_ref()).is_some_and(|it| it.parse().as_ref() != Ok(address)) {
            let fault = "an agent has one mailbox, and the `address` for mail names another";
            return Err(Error::mail(address, fault));
        }
        let [smtp, imap] = Account::both(options, security.is_insecure).map_err(mistake)?;
        let peers = Peers::new(name, mailbox, &options.secrets, security.is_insecure);
        let (report, events) = mpsc::channel(AHEAD);
        let shared = Shared::new(address, peers.map_err(mistake)?, options.resend, report);
        let shared = Arc::new(shared);

        let (submission, folder) = tokio::join!(
            submit::try_login(&smtp),
            Folder::open(&imap, &options.folder)
        );
        for (account, fault) in [
            (&smtp, submission.as_ref().err()),
            (&imap, folder.as_ref().err()),
        ] {
            match fault {
                Some(Fault::Refused(why)) => return Err(mistake(format!("{account}: {why}"))),
                Some(Fault::Away(why)) => shared.warn(&format!("{account} is away: {why}")),
                None => {}
            }
        }
        let mut tasks = JoinSet::new();
        tasks.spawn(submit::run(shared.clone(), smtp));
        let name = options.folder.clone();
        tasks.spawn(fetch::run(shared.clone(), imap, name, folder.ok()));
        Ok(Self {
            shared,
            events: Mutex::new(events),
            tasks: Mutex::new(tasks),
        })
    }

    /// The mailbox of an agent or router that listens at this address, if it has one.
    pub(super) async fn of_listener(
        listener: &Address,
        security: &Security,
    ) -> Result<Option<Self>, Error> {
        let further = security.mail.as_ref().and_then(|it| it.address.as_ref());
        let address: Address = match further {
            _ if listener.scheme() == "mailto" => listener.clone(),
            Some(text) => text
                .parse()
                .map_err(|error: AddressError| Error::mail(listener, error))?,
            None => return Ok(None),
        };
        let name = security.owner.as_deref();
        let name =
            name.ok_or_else(|| Error::mail(&address, "a facilitator cannot have a mailbox"))?;
        // Boxed, since it is large, and would be part of the future of whoever starts an agent.
        Box::pin(Self::bind(name, &address, security))
            .await
            .map(Some)
    }

    /// Takes note of where a peer is. Mail is exchanged with no others. Returns the address with
    /// the peer's name.
    pub fn meet(&self, name: &str, address: Address) -> Address {
        let (address, is_new) = self.shared.peers.meet(name, address);
        if is_new {
            self.shared.note(|ledger| ledger.look_again(0));
        }
        address
    }

    /// Fails if this address, which `meet` has returned, cannot be written to.
    pub(super) fn check(&self, peer: &Address) -> Result<(), Error> {
        (self.shared.peers.check(peer)).map_err(|fault| Error::mail(peer, fault))
    }

    pub(super) fn has_secret(&self, name: &str) -> bool {
        self.shared.peers.has_secret(name)
    }

    /// How long an answer is awaited at first.
    pub(super) fn resend(&self) -> Duration {
        self.shared.resend
    }
}

impl Transport for Mail {
    fn address(&self) -> Address {
        self.shared.address.clone()
    }

    fn max_packet(&self) -> usize {
        MAX_SIZE
    }

    fn batch_size(&self) -> usize {
        STREAM_BATCH
    }

    fn send(&self, to: &Address, packet: &[u8]) -> Result<(), Error> {
        check_scheme(to, "mailto")?;
        check_size(packet, MAX_SIZE)?;
        let shared = &self.shared;
        let peer = to.mailbox().and_then(|it| shared.peers.at(it));
        let peer = peer.ok_or_else(|| Error::mail(to, peers::NO_PEER))?;
        let mut outbox = lock(&shared.outbox);
        if shared.is_closed() {
            return Err(Error::Closed);
        }
        if !outbox.push(clock::instant(), &peer, packet) {
            return Err(Error::Busy(to.clone()));
        }
        shared.to_submit.notify_one();
        Ok(())
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Event> {
        self.shared.begin_reading();
        match lock(&self.events).poll_recv(cx) {
            Poll::Ready(Some(event)) if !self.shared.is_closed() => Poll::Ready(event),
            _ => Poll::Pending,
        }
    }

    fn is_durable(&self) -> bool {
        true
    }

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        Box::pin(async {
            self.shared.close();
            lock(&self.events).close();
            let tasks = std::mem::take(&mut *lock(&self.tasks));
            super::finish(tasks).await;
        })
    }
}

impl fmt::Debug for Mail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mail({})", self.shared.address)
    }
}
