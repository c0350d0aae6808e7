//! Gives the mails in the outbox to the SMTP server.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use lettre::address::Envelope;
use lettre::transport::smtp::Error;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection as Connection, AsyncTokioStream};
use lettre::transport::smtp::commands::Starttls;
use lettre::transport::smtp::extension::ClientId;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::{timeout, timeout_at};

use super::account::{Account, Fault, LOGIN_TIME, Stream, time_to_carry, within};
use super::letter::Letter;
use super::outbox::Batch;
use super::shared::Shared;
use crate::clock;
use crate::sync::lock;
use crate::transport::framing::{is_json, join, split};

const QUIT_TIME: Duration = Duration::from_secs(1);
/// It is permanent by its number, but about the connection and not the mail.
const LOGIN_NEEDED: u16 = 530;
/// lettre awaits a greeting on a stream that it is given, and a server repeats none after STARTTLS.
const GREETING: &[u8] = b"220 again\r\n";

/// Ends when the transport has been closed, and what was queued has had one more try.
pub(super) async fn run(shared: Arc<Shared>, account: Account) {
    let mut failures = 0;
    loop {
        let is_closed = shared.is_closed();
        let due = lock(&shared.outbox).next_due();
        match due {
            None if is_closed => return,
            None => shared.to_submit.notified().await,
            Some(due) if !is_closed && clock::instant() < due => {
                _ = timeout_at(due.into(), shared.to_submit.notified()).await;
            }
            Some(_) => match connect(&account).await {
                Ok(connection) => {
                    failures = 0;
                    submit_due(&shared, connection).await;
                }
                Err(fault) if is_closed => {
                    return shared.warn(&format!("mail is dropped on closing: {account}: {fault}"));
                }
                Err(fault) => {
                    shared.warn(&format!("mail waits for {account}: {fault}"));
                    shared.rest(failures, &shared.to_submit).await;
                    failures = failures.saturating_add(1);
                }
            },
        }
    }
}

pub(super) async fn try_login(account: &Account) -> Result<(), Fault> {
    quit(connect(account).await?).await;
    Ok(())
}

/// Stops at the first failure, since that ends the connection.
async fn submit_due(shared: &Shared, mut connection: Connection) {
    let next = || lock(&shared.outbox).take(clock::instant(), shared.is_closed());
    while let Some(batch) = next() {
        // First, since a bounce can be quicker than the server's answer.
        lock(&shared.sent).remember(&batch);
        let to = &batch.peer.address;
        match submit(shared, &mut connection, &batch).await {
            Ok(()) => continue,
            Err(Fault::Refused(why)) => {
                let cause = format!("the SMTP server refused the mail: {why}");
                shared.report_refusal(&batch, &cause).await;
            }
            Err(Fault::Away(why)) if shared.is_closed() => {
                shared.warn(&format!("a mail to {to} is dropped on closing: {why}"));
            }
            Err(Fault::Away(why)) => {
                shared.warn(&format!("a mail to {to} has to wait: {why}"));
                lock(&shared.outbox).put_back(clock::instant(), batch);
            }
        }
        return;
    }
    quit(connection).await;
}

async fn submit(shared: &Shared, connection: &mut Connection, batch: &Batch) -> Result<(), Fault> {
    let letter = Letter {
        id: batch.id,
        time: clock::now() / 1000,
        from: shared.peers.own_mailbox.to_string(),
        to: batch.peer.mailbox.to_string(),
        messages: if is_json(&batch.messages) {
            join(&split(&batch.messages))
        } else {
            batch.messages.clone()
        },
    };
    let envelope = envelope(&letter).map_err(|error| Fault::Refused(error.to_string()))?;
    let mail = letter.compose(batch.peer.key.as_ref());
    within(time_to_carry(mail.len()), async {
        match connection.send(&envelope, &mail).await {
            Ok(_) => Ok(()),
            Err(error) if error.status().map(u16::from) == Some(LOGIN_NEEDED) => {
                Err(Fault::Away(error.to_string()))
            }
            Err(error) => Err(error.into()),
        }
    })
    .await
}

fn envelope(letter: &Letter) -> Result<Envelope, Box<dyn std::error::Error>> {
    let (from, to) = (letter.from.parse()?, letter.to.parse()?);
    Ok(Envelope::new(Some(from), vec![to])?)
}

async fn connect(account: &Account) -> Result<Connection, Fault> {
    within(LOGIN_TIME, async {
        let (plain, name) = (account.dial().await?, ClientId::default());
        let stream: Stream = if account.needs_starttls() {
            let plain = ask_for_tls(plain, &name).await?;
            let (read, write) = tokio::io::split(account.encrypt(plain).await?);
            Box::new(tokio::io::join(AsyncReadExt::chain(GREETING, read), write))
        } else {
            account.encrypt(plain).await?
        };
        let mut connection = Connection::connect_with_transport(Box::new(stream), &name).await?;
        // A relay that knows its clients by their addresses offers no login.
        if (connection
            .server_info()
            .get_auth_mechanism(DEFAULT_MECHANISMS))
        .is_some()
        {
            let (user, password) = account.login.clone();
            let credentials = Credentials::new(user, password);
            let login = connection.auth(DEFAULT_MECHANISMS, &credentials).await;
            login.map_err(|error| Fault::from(error).of("the login"))?;
        }
        Ok(connection)
    })
    .await
}

/// lettre speaks on a second handle. What it reads ahead goes with that, and cannot pass for TLS.
async fn ask_for_tls(stream: TcpStream, name: &ClientId) -> Result<TcpStream, Fault> {
    let stream = stream.into_std()?;
    let second = Box::new(TcpStream::from_std(stream.try_clone()?)?);
    let mut connection = Connection::connect_with_transport(second, name).await?;
    let answer = connection.command(Starttls).await;
    answer.map_err(|error| Fault::from(error).of("STARTTLS"))?;
    drop(connection);
    Ok(TcpStream::from_std(stream)?)
}

async fn quit(mut connection: Connection) {
    _ = timeout(QUIT_TIME, connection.quit()).await;
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        if error.is_permanent() || error.is_client() {
            Self::Refused(error.to_string())
        } else {
            Self::Away(error.to_string())
        }
    }
}

impl AsyncTokioStream for Stream {
    /// lettre asks only on behalf of its caller.
    fn peer_addr(&self) -> io::Result<SocketAddr> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
