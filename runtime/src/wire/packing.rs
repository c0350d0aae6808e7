//! Joins the messages and answers for one destination into as few packets as will hold them.

use super::format::{Answer, Envelope, Format};
use super::kqml::RunWriter;

/// How many bytes a buffer keeps room for between turns.
const KEPT_CAPACITY: usize = 64 << 10;

/// A message, in the form in which it is to go.
pub(crate) enum Body<'a> {
    Text(&'a str),
    Alone(Envelope<'a>),
    /// With its number there.
    InRun(Envelope<'a>, u64),
}

/// What goes to one destination, in order.
#[derive(Default)]
pub(crate) struct Packer {
    /// Whole envelopes, one after another, and where each ends.
    text: String,
    ends: Vec<usize>,
    /// What follows them.
    run: RunWriter,
}

impl Packer {
    /// The bytes of all but an unfinished run.
    pub(crate) fn len(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ends.is_empty() && self.run.is_empty()
    }

    /// A run grows to `size`.
    #[inline]
    pub(crate) fn add_message(&mut self, format: &mut dyn Format, body: &Body<'_>, size: usize) {
        match body {
            Body::InRun(envelope, number) if self.run.add(envelope, *number) => {}
            Body::InRun(envelope, number) => {
                self.end_run();
                // The first shares its packet with the answers before it.
                let taken = Some(self.text.len()).filter(|it| *it < size / 2);
                (self.run).begin(envelope, *number, size - taken.unwrap_or(0));
            }
            Body::Alone(envelope) => self.add(|out| format.encode(envelope, out)),
            Body::Text(text) => self.add(|out| out.push_str(text)),
        }
    }

    /// Adds the first of some answers, and any that can share its text. Returns how many that is.
    pub(crate) fn add_answers(
        &mut self,
        format: &dyn Format,
        sender: &str,
        answers: &[Answer],
    ) -> usize {
        self.add(|out| format.encode_answers(sender, answers, out))
    }

    fn add<T>(&mut self, write: impl FnOnce(&mut String) -> T) -> T {
        self.end_run();
        let outcome = write(&mut self.text);
        self.ends.push(self.text.len());
        outcome
    }

    fn end_run(&mut self) {
        if !self.run.is_empty() {
            self.run.end(&mut self.text);
            self.ends.push(self.text.len());
        }
    }

    /// Empties it into packets of this size, unless one envelope is larger.
    pub(crate) fn pack(&mut self, format: &dyn Format, size: usize, mut send: impl FnMut(&str)) {
        self.end_run();
        let [before, between, after] = format.punctuation();
        let (mut start, mut ends, mut packet) = (0, &self.ends[..], String::new());
        while !ends.is_empty() {
            let fits = |&(position, end): &(usize, &usize)| {
                before.len() + (end - start) + position * between.len() + after.len() <= size
            };
            let count = ends.iter().enumerate().take_while(fits).count().max(1);
            let (taken, rest) = ends.split_at(count);
            if before.is_empty() && between.is_empty() && after.is_empty() {
                send(&self.text[start..taken[count - 1]]);
            } else {
                let mut from = start;
                for &end in taken {
                    packet.push_str(if packet.is_empty() { before } else { between });
                    packet.push_str(&self.text[std::mem::replace(&mut from, end)..end]);
                }
                packet.push_str(after);
                send(&packet);
                packet.clear();
            }
            (start, ends) = (taken[count - 1], rest);
        }
        self.ends.clear();
        self.text.clear();
        self.text.shrink_to(KEPT_CAPACITY);
    }
}
