//! Gathers packets into mails, and remembers the mails that may yet bounce.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use smol_str::SmolStr;
use uuid::Uuid;

use super::peers::Peer;
use crate::backoff::Backoff;
use crate::transport::MAX_QUEUED;
use crate::transport::framing::is_json;

/// Packets share a mail up to this size, which no server refuses. So a message that is too large
/// for one takes no other with it.
const SHARED_SIZE: usize = 256 << 10;
/// Counted for each mail, so that empty ones are bounded too.
const OVERHEAD: usize = 256;

/// The contents of one mail.
#[derive(Clone)]
pub(super) struct Batch {
    pub(super) id: Uuid,
    pub(super) peer: Arc<Peer>,
    pub(super) messages: Vec<u8>,
    /// After a failure it takes no more messages, since the peer may have a mail with its id.
    failures: u32,
}

impl Batch {
    fn size(&self) -> usize {
        self.messages.len() + OVERHEAD
    }

    fn takes(&self, packet: &[u8]) -> bool {
        self.failures == 0
            && self.messages.len() + packet.len() <= SHARED_SIZE
            && is_json(&self.messages) == is_json(packet)
    }
}

pub(super) struct Outbox {
    /// By mailbox. None is empty.
    lines: BTreeMap<SmolStr, Line>,
    gather: Duration,
    retries: Backoff,
}

struct Line {
    batches: VecDeque<Batch>,
    due: Instant,
}

impl Outbox {
    pub(super) fn new(gather: Duration, retries: Backoff) -> Self {
        Self {
            lines: BTreeMap::new(),
            gather,
            retries,
        }
    }

    fn line(&mut self, peer: &Peer, due: Instant) -> &mut Line {
        let batches = VecDeque::new();
        (self.lines.entry(peer.mailbox.clone())).or_insert(Line { batches, due })
    }

    /// Whether there was room.
    pub(super) fn push(&mut self, now: Instant, peer: &Arc<Peer>, packet: &[u8]) -> bool {
        let batches = &mut self.line(peer, now + self.gather).batches;
        if batches.iter().map(Batch::size).sum::<usize>() + packet.len() > MAX_QUEUED {
            return false;
        }
        if let Some(last) = batches.back_mut().filter(|it| it.takes(packet)) {
            last.messages.extend_from_slice(packet);
        } else {
            let mut id = [0; 16];
            getrandom::fill(&mut id).expect("the system has randomness");
            batches.push_back(Batch {
                id: Uuid::from_bytes(id),
                peer: peer.clone(),
                messages: packet.to_vec(),
                failures: 0,
            });
        }
        true
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.lines.values().map(|it| it.due).min()
    }

    /// The mail that is longest due, or the next if it `cannot_wait`. Peers take turns.
    pub(super) fn take(&mut self, now: Instant, cannot_wait: bool) -> Option<Batch> {
        let line = self.lines.values_mut().min_by_key(|it| it.due);
        let line = line.filter(|it| cannot_wait || it.due <= now)?;
        let batch = line.batches.pop_front()?;
        line.due = now;
        if line.batches.is_empty() {
            self.lines.remove(&batch.peer.mailbox);
        }
        Some(batch)
    }

    /// Keeps a mail that the server did not take. Only its own peer's mails wait behind it.
    pub(super) fn put_back(&mut self, now: Instant, mut batch: Batch) {
        let due = now + self.retries.after(batch.failures);
        batch.failures = batch.failures.saturating_add(1);
        let line = self.line(&batch.peer, due);
        line.due = due;
        line.batches.push_front(batch);
    }
}

/// The latest mails, since a bounce need not return more than the headers. The messages of one
/// that is forgotten are sent again, and bounce again.
#[derive(Default)]
pub(super) struct Sent {
    batches: VecDeque<Batch>,
    bytes: usize,
}

impl Sent {
    pub(super) fn remember(&mut self, batch: &Batch) {
        // An earlier try may have left it here.
        if batch.failures > 0 {
            self.forget(batch.id);
        }
        self.bytes += batch.size();
        self.batches.push_back(batch.clone());
        while self.bytes > MAX_QUEUED
            && let Some(oldest) = self.batches.pop_front()
        {
            self.bytes -= oldest.size();
        }
    }

    pub(super) fn peer(&self, id: Uuid) -> Option<Arc<Peer>> {
        let batch = self.batches.iter().rfind(|it| it.id == id)?;
        Some(batch.peer.clone())
    }

    pub(super) fn forget(&mut self, id: Uuid) -> Option<Batch> {
        let position = self.batches.iter().rposition(|it| it.id == id)?;
        let batch = self.batches.remove(position)?;
        self.bytes -= batch.size();
        Some(batch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transport::Address;

    const SECOND: Duration = Duration::from_secs(1);

    fn peer(name: &str) -> Arc<Peer> {
        Arc::new(Peer {
            name: name.into(),
            mailbox: name.into(),
            address: Address::local(name),
            key: None,
        })
    }

    fn outbox() -> (Outbox, Instant) {
        let retries = Backoff::doubling(5 * SECOND, 60 * SECOND);
        (Outbox::new(SECOND, retries), Instant::now())
    }

    fn due(outbox: &mut Outbox, now: Instant) -> Vec<String> {
        let batches = std::iter::from_fn(|| outbox.take(now, false));
        batches
            .map(|it| String::from_utf8(it.messages).unwrap())
            .collect()
    }

    #[test]
    fn packets_of_one_format_share_a_mail_unless_they_are_large() {
        let ((mut outbox, now), bob) = (outbox(), peer("bob"));
        let large = "(".repeat(SHARED_SIZE);
        for packet in ["(a)", "(b)", "[{}]", "(c)", &large, "(d)"] {
            assert!(outbox.push(now, &bob, packet.as_bytes()));
        }
        assert!(due(&mut outbox, now).is_empty());
        assert_eq!(
            due(&mut outbox, now + SECOND),
            ["(a)(b)", "[{}]", "(c)", &large, "(d)"]
        );
        assert_eq!(outbox.next_due(), None);
    }

    #[test]
    fn a_peer_whose_mail_fails_or_piles_up_holds_up_no_other() {
        let ((mut outbox, now), bob, pat) = (outbox(), peer("bob"), peer("pat"));
        outbox.push(now, &bob, b"(a)");
        let failed = outbox.take(now, true).unwrap();
        outbox.put_back(now, failed);
        assert!(outbox.push(now, &bob, b"(b)") && !outbox.push(now, &bob, &vec![0; MAX_QUEUED]));
        assert!(outbox.push(now, &pat, b"(c)"));
        assert_eq!(due(&mut outbox, now + SECOND), ["(c)"]);
        assert_eq!(due(&mut outbox, now + 5 * SECOND), ["(a)", "(b)"]);
    }

    #[test]
    fn the_oldest_mail_is_forgotten_first() {
        let ((mut outbox, now), bob, mut sent) = (outbox(), peer("bob"), Sent::default());
        let ids = [(); 3].map(|()| {
            outbox.push(now, &bob, &vec![0; MAX_QUEUED / 3]);
            let batch = outbox.take(now, true).unwrap();
            sent.remember(&batch);
            batch.id
        });
        assert_eq!(ids.map(|id| sent.forget(id).is_some()), [false, true, true]);
        assert_eq!(sent.bytes, 0);
    }
}
