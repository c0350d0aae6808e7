//! The connection between a facilitator and its parent, as either end has it.

use std::collections::VecDeque;
use std::fmt::Display;

use super::change::DirectoryChange;
use super::clients::ClientId;
use super::record::Record;
use crate::kqml::{MAX_SIZE, Message, Refusal, SyntaxError, reach};
use crate::transport::{self, Address, Endpoint, Hold};

/// The bytes that may wait here when the transport's queue is full, besides the first copy of the
/// directory.
const MAX_BACKLOG: usize = 12 * MAX_SIZE;
/// A link that brings nothing for so many beats is cut.
const MAX_SILENT_BEATS: u32 = 5;

pub(super) struct TreeLink<'a> {
    endpoint: &'a Endpoint,
    address: Address,
    /// The key of the branch's name, or nothing if it leads to the parent.
    pub(super) branch: Option<String>,
    state: LinkState,
    backlog: VecDeque<Vec<u8>>,
    /// How many more bytes the backlog may take.
    room: usize,
    /// A record whose client's message comes next.
    head: Option<Message>,
    silent_beats: u32,
    _connection: Hold,
}

#[derive(PartialEq)]
enum LinkState {
    /// The parent has not accepted it yet.
    Opening,
    Open,
    /// For this reason. It lasts until the transport reports the end of the connection.
    Cut(String),
}

impl<'a> TreeLink<'a> {
    pub(super) fn new(
        endpoint: &'a Endpoint,
        address: Address,
        branch: Option<String>,
        connection: Hold,
    ) -> Self {
        Self {
            endpoint,
            address,
            branch,
            state: LinkState::Opening,
            backlog: VecDeque::new(),
            room: MAX_BACKLOG,
            head: None,
            silent_beats: 0,
            _connection: connection,
        }
    }

    pub(super) fn is_opening(&self) -> bool {
        self.state == LinkState::Opening
    }

    /// Why this end cut it, if it did.
    pub(super) fn fault(&self) -> Option<&str> {
        match &self.state {
            LinkState::Cut(fault) => Some(fault),
            _ => None,
        }
    }

    /// Begins with a greeting, if there is one, and a copy of the directory, however large.
    pub(super) fn open(
        &mut self,
        greeting: Option<&Record>,
        changes: Vec<(ClientId, DirectoryChange)>,
    ) {
        (self.state, self.room) = (LinkState::Open, usize::MAX);
        if let Some(greeting) = greeting {
            self.tell(greeting);
        }
        for (client, change) in changes {
            self.announce(client, change);
        }
        self.room = MAX_BACKLOG;
    }

    pub(super) fn announce(&mut self, client: ClientId, mut change: DirectoryChange) {
        // An address within one machine would lead elsewhere on another.
        if let DirectoryChange::Locate(_, address) = &mut change {
            address.take_if(|it| {
                let address = it.to_text().parse::<Address>();
                address.is_ok_and(|it| !reach::is_shared(&it, &self.address))
            });
        }
        self.tell(&Record::Change(client, change));
    }

    /// Sends what the other end cannot do without, if the link is open.
    pub(super) fn tell(&mut self, record: &Record) {
        if self.state == LinkState::Open
            && let Err(refusal) = self.send(record)
        {
            self.cut(refusal);
        }
    }

    pub(super) fn send(&mut self, record: &Record) -> Result<(), Refusal> {
        let packets = record.to_packets();
        let longest = self.endpoint.max_packet(&self.address);
        if packets.iter().any(|it| it.len() > longest) {
            let fault = format!("the message is longer than {longest} bytes");
            return Err(Refusal::sorry(fault));
        }
        match self.room.checked_sub(packets.iter().map(Vec::len).sum()) {
            Some(room) if self.state == LinkState::Open => {
                self.room = room;
                self.backlog.extend(packets);
                self.flush();
            }
            Some(_) => {}
            None => self.cut("the other end does not keep up"),
        }
        if self.state == LinkState::Open {
            Ok(())
        } else {
            Err(Refusal::sorry(
                "the link to the receiver's branch has been lost",
            ))
        }
    }

    pub(super) fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    pub(super) fn flush(&mut self) {
        while let Some(packet) = self.backlog.front() {
            match self.endpoint.send(&self.address, packet) {
                Ok(()) => {
                    self.room = self.room.saturating_add(packet.len());
                    self.backlog.pop_front();
                }
                Err(transport::Error::Busy(_)) => break,
                Err(error) => self.cut(error),
            }
        }
    }

    pub(super) fn beat(&mut self) {
        self.silent_beats = self.silent_beats.saturating_add(1);
        if self.silent_beats > MAX_SILENT_BEATS {
            self.cut("the other end is silent");
        }
        self.tell(&Record::Beat);
    }

    pub(super) fn cut(&mut self, fault: impl Display) {
        if self.fault().is_none() {
            self.state = LinkState::Cut(fault.to_string());
            self.backlog.clear();
            self.endpoint.disconnect(&self.address);
        }
    }

    /// The record that this message completes, if it does.
    pub(super) fn read(
        &mut self,
        message: Result<Message, SyntaxError>,
    ) -> Result<Option<Record>, Refusal> {
        if self.state == LinkState::Open {
            self.silent_beats = 0;
        }
        let (head, carried) = match (self.head.take(), message?) {
            (Some(head), carried) => (head, Some(carried)),
            (None, head) if Record::carries_next(&head) => {
                self.head = Some(head);
                return Ok(None);
            }
            (None, head) => (head, None),
        };
        let unknown = || Refusal::error(format!("`{}` is not understood", head.performative()));
        Record::read(&head, carried).map(Some).ok_or_else(unknown)
    }
}
