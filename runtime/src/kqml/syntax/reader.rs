//! Reads one message after another, and goes on after a faulty one.

use std::collections::VecDeque;

use super::error::Fault;
use super::parse::Parser;
use super::{Message, SyntaxError};
use crate::transport::framing::{Framer, first_frame_length};

/// Reads messages from bytes that arrive in pieces of any size.
///
/// A faulty message gives one error, and reading goes on after its closing parenthesis. So does a
/// line of text outside any message. No more than [`MAX_SIZE`](crate::kqml::MAX_SIZE) bytes of an
/// unfinished message are kept.
///
/// ```
/// let mut reader = enact::kqml::Reader::new();
/// reader.push(b"(tell :content (open dep");
/// assert!(reader.read().is_none());
/// reader.push(b"ot))(eos)");
/// assert_eq!(reader.read(), Some("(tell :content (open depot))".parse()));
/// assert_eq!(reader.read(), Some("(eos)".parse()));
/// ```
#[derive(Debug, Default)]
pub struct Reader {
    framer: Framer,
    ready: VecDeque<Result<Message, SyntaxError>>,
}

impl Reader {
    /// A reader at the start of a stream.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the next piece of the stream.
    pub fn push(&mut self, mut bytes: &[u8]) {
        while let Some(frame) = self.framer.next_frame(&mut bytes) {
            self.ready.extend(messages(&frame.bytes).next());
        }
    }

    /// Ends the stream, which makes an error of an unfinished message.
    pub fn finish(&mut self) {
        if let Some(frame) = self.framer.finish() {
            self.ready.extend(messages(&frame.bytes).next());
        }
    }

    /// The next message or fault, if it has arrived.
    pub fn read(&mut self) -> Option<Result<Message, SyntaxError>> {
        self.ready.pop_front()
    }
}

/// The messages that follow one another in one packet.
pub(crate) fn messages(packet: &[u8]) -> impl Iterator<Item = Result<Message, SyntaxError>> {
    let mut rest = packet;
    // The part of `rest` that is known to be UTF-8, so that each byte is checked once.
    let mut text = "";
    std::iter::from_fn(move || {
        let start = rest.iter().position(|byte| !byte.is_ascii_whitespace())?;
        rest = &rest[start..];
        text = match text.get(start..) {
            None | Some("") => valid_prefix(rest),
            Some(checked) => checked,
        };
        let mut parser = Parser::new(text, (text.len() < rest.len()).then_some(Fault::NotUtf8));
        let message = parser.message();
        let length = match message {
            Ok(_) => parser.consumed(),
            Err(_) => first_frame_length(rest),
        };
        rest = &rest[length..];
        text = text.get(length..).unwrap_or_default();
        Some(message)
    })
}

fn valid_prefix(bytes: &[u8]) -> &str {
    str::from_utf8(bytes)
        .or_else(|error| str::from_utf8(&bytes[..error.valid_up_to()]))
        .unwrap_or_default()
}
