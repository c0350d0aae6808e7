//! Looks through the folder for letters and bounces, and removes the letters that are dealt with.
//! Every other mail stays as it is, and none is answered.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{sleep, timeout};

use super::account::{Account, Fault};
use super::bounce::Bounce;
use super::folder::{AT_ONCE, Fetched, Folder};
use super::ledger::Place;
use super::letter::{self, LIFETIME, Received};
use super::mime::{self, Head};
use super::shared::Shared;
use crate::clock;
use crate::sync::lock;
use crate::transport::framing::MAX_SIZE;
use crate::transport::{Event, Packet, Receipt};

/// Room for the largest letter twice over, each encoded once more on the way.
const LARGEST_MAIL: usize = 4 * MAX_SIZE;
/// The rest before a letter that was declined is offered again.
const REWIND_PAUSE: Duration = Duration::from_millis(250);
/// A server or a firewall ends a connection that is quiet for long.
const LONGEST_WAIT: Duration = Duration::from_mins(5);
/// A server's days may begin at any hour.
const SLACK: Duration = Duration::from_hours(48);

/// Ends when the transport has been closed. It begins with the folder that is `open`, if one is.
pub(super) async fn run(
    shared: Arc<Shared>,
    account: Account,
    name: String,
    mut open: Option<Folder>,
) {
    while !shared.is_read() && !shared.is_closed() {
        shared.to_fetch.notified().await;
    }
    let mut failures = 0;
    while open.is_some() || !shared.is_closed() {
        let folder = match open.take() {
            Some(folder) => Ok(folder),
            None => Folder::open(&account, &name).await,
        };
        let fault = match folder {
            Ok(mut folder) => match follow(&shared, &mut folder, &mut failures).await {
                Ok(()) => return folder.leave().await,
                Err(fault) => fault,
            },
            Err(fault) => fault,
        };
        shared.warn(&format!("mail cannot be read from {account}: {fault}"));
        shared.rest(failures, &shared.to_fetch).await;
        failures = failures.saturating_add(1);
    }
}

/// Succeeds when the transport has been closed.
async fn follow(
    shared: &Arc<Shared>,
    folder: &mut Folder,
    failures: &mut u32,
) -> Result<(), Fault> {
    let (mut next, period) = (1, LONGEST_WAIT.min(shared.resend / 10));
    while !shared.is_closed() {
        let rewind = lock(&shared.ledger).take_rewind().map(|it| it.max(1));
        if let Some(uid) = rewind.filter(|it| *it < next) {
            sleep(REWIND_PAUSE).await;
            next = uid;
        }
        let since = Timestamp::from_millisecond(clock::now() - clock::millis(LIFETIME + SLACK));
        let uids = folder.search(next, since.unwrap_or_default()).await?;
        for some in uids.chunks(AT_ONCE).take_while(|_| !shared.is_closed()) {
            look_at(shared, folder, some).await?;
            remove_confirmed(shared, folder).await?;
        }
        next = uids.last().map_or(next, |it| it.saturating_add(1));
        remove_confirmed(shared, folder).await?;
        let enough = async { _ = timeout(period, shared.to_fetch.notified()).await };
        folder.wait(enough).await?;
        *failures = 0;
    }
    remove_confirmed(shared, folder).await
}

async fn remove_confirmed(shared: &Shared, folder: &mut Folder) -> Result<(), Fault> {
    let uids = lock(&shared.ledger).take_removals(folder.validity);
    pass_over_refusal(shared, "removed", folder.remove(&uids).await)
}

/// A mail that the server has trouble with must not keep the later ones from being read.
fn pass_over_refusal<T: Default>(
    shared: &Shared,
    act: &str,
    outcome: Result<T, Fault>,
) -> Result<T, Fault> {
    if let Err(Fault::Refused(why)) = &outcome {
        shared.warn(&format!("some mail cannot be {act}: {why}"));
        return Ok(T::default());
    }
    outcome
}

async fn look_at(shared: &Arc<Shared>, folder: &mut Folder, uids: &[u32]) -> Result<(), Fault> {
    let heads = match folder.heads(uids).await {
        Err(Fault::Refused(_)) => heads_one_by_one(shared, folder, uids).await?,
        heads => heads?,
    };
    for fetched in heads.into_iter().take_while(|_| !shared.is_closed()) {
        let (head, uid) = (Head::read(&fetched.bytes), fetched.uid);
        // A person's mail is not even fetched.
        let is_from_peer = shared.peers.at(&head.from).is_some();
        if !is_from_peer && !head.is_automatic && !head.title.contains(letter::NAME) {
            continue;
        }
        let validity = folder.validity;
        let outcome = if fetched.size > LARGEST_MAIL {
            Err("it is too large".to_owned())
        } else if let Some(mail) = pass_over_refusal(shared, "read", folder.whole(&fetched).await)?
        {
            take(shared, Place { validity, uid }, &head, mail.bytes).await
        } else {
            Ok(())
        };
        if let Err(why) = outcome {
            shared.warn(&format!("mail {uid} is left in the mailbox, since {why}"));
        }
    }
    Ok(())
}

async fn heads_one_by_one(
    shared: &Shared,
    folder: &mut Folder,
    uids: &[u32],
) -> Result<Vec<Fetched>, Fault> {
    let mut heads = Vec::new();
    for &uid in uids {
        heads.extend(pass_over_refusal(
            shared,
            "read",
            folder.heads(&[uid]).await,
        )?);
    }
    Ok(heads)
}

enum Content {
    Letter(Received),
    Bounce(Bounce),
    Other,
}

fn content(mail: &[u8]) -> Result<Content, &'static str> {
    let parts = mime::parts(mail);
    Ok(match Bounce::read(mail, &parts) {
        Some(bounce) => Content::Bounce(bounce),
        None => letter::find(&parts)?.map_or(Content::Other, Content::Letter),
    })
}

/// Fails with the reason why what looks like a letter is not taken.
async fn take(
    shared: &Arc<Shared>,
    place: Place,
    head: &Head,
    mail: Vec<u8>,
) -> Result<(), String> {
    let is_answer = head.is_automatic || head.is_reply;
    // Apart, since a stranger decides how long it takes.
    let content = tokio::task::spawn_blocking(move || content(&mail)).await;
    match content.map_err(|error| error.to_string())? {
        Ok(Content::Bounce(bounce)) => take_bounce(shared, &bounce).await,
        Ok(Content::Letter(it)) if it.letter.to == shared.peers.own_mailbox && is_answer => {
            return Err("it is a reply, which only quotes a peer".to_owned());
        }
        // Whatever an answer quotes of this agent's own mail is of no interest.
        _ if is_answer => {}
        Ok(Content::Letter(received)) => take_letter(shared, place, received).await?,
        Ok(Content::Other) => {}
        Err(why) => return Err(why.to_owned()),
    }
    Ok(())
}

async fn take_letter(shared: &Arc<Shared>, place: Place, received: Received) -> Result<(), String> {
    let peer = shared.peers.author(&received, clock::now() / 1000)?;
    let id = received.letter.id;
    if !lock(&shared.ledger).admit(id, place) {
        return Ok(());
    }
    let mut packet = Packet::new(peer.address.clone(), received.letter.messages);
    packet.proved = [peer.name.clone()].into();
    let owner = shared.clone();
    packet.receipt = Receipt::new(move |is_confirmed| {
        owner.note(|ledger| ledger.settle(id, is_confirmed));
    });
    _ = shared.report.send(Event::Packet(packet)).await;
    Ok(())
}

/// The mail is then forgotten, so a copy of the bounce cannot undo a retry.
async fn take_bounce(shared: &Shared, bounce: &Bounce) {
    let bounced = bounce.ids.iter().find_map(|&id| {
        let mut sent = lock(&shared.sent);
        let cause = bounce.permanent_cause(&sent.peer(id)?.mailbox)?;
        Some((sent.forget(id)?, cause))
    });
    if let Some((batch, cause)) = bounced {
        shared.report_refusal(&batch, &cause).await;
    }
}
