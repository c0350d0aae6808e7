//! A list of writes whose texts all lie in one string.
//!
//! A [`Write`] takes up to four allocations, and a busy agent makes hundreds for each commit. That
//! would cost more than writing them to a file does.

use std::ops::Index;
use std::sync::Arc;

use super::{EnactmentName, Entry, Write};

/// It changes without notice.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct WriteBuffer {
    text: String,
    /// Each a protocol, a role and a system. One may be here more than once.
    histories: Vec<[Arc<str>; 3]>,
    writes: Vec<Buffered>,
    /// How many of those add a message.
    messages: usize,
}

/// One of a buffer's texts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span(usize, usize);

/// An [`EnactmentName`] in a buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferedName {
    pub(super) history: usize,
    pub(super) keys: Span,
}

/// An [`Entry`] in a buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferedEntry {
    pub(crate) enactment: BufferedName,
    pub(crate) message: Span,
    pub(crate) bindings: Span,
    pub(crate) time: i64,
}

/// A message that a buffer adds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AddedMessage {
    /// How many it has added before.
    #[cfg_attr(not(feature = "sqlite"), expect(dead_code))]
    pub(super) place: usize,
    pub(super) bindings: Span,
}

/// A [`Write`] in a buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Buffered {
    AddMessage(BufferedEntry),
    AddForm(BufferedEntry, Span),
    RemoveForm(BufferedName, Span),
    RemoveForms(Span),
    Forget(BufferedName),
    Put(Span, Span),
    /// Puts a task whose note has a message's bindings between two texts. No write since that
    /// message's may have forgotten it.
    PutTask(Span, AddedMessage, [Span; 2]),
    Delete(Span),
}

impl WriteBuffer {
    /// How much room [`clear`](Self::clear) keeps.
    const KEPT_BYTES: usize = 1 << 20;
    const KEPT_WRITES: usize = 4096;

    pub(crate) fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.text.shrink_to(Self::KEPT_BYTES);
        self.histories = Vec::new();
        self.messages = 0;
        self.writes.clear();
        self.writes.shrink_to(Self::KEPT_WRITES);
    }

    /// The text that `write` appends to the string.
    #[inline]
    pub(crate) fn text(&mut self, write: impl FnOnce(&mut String)) -> Span {
        let start = self.text.len();
        write(&mut self.text);
        Span(start, self.text.len())
    }

    #[inline]
    pub(crate) fn copy(&mut self, text: &str) -> Span {
        self.text(|it| it.push_str(text))
    }

    /// The `history` is a protocol, a role and a system.
    #[inline]
    pub(crate) fn name(&mut self, history: [&Arc<str>; 3], keys: Span) -> BufferedName {
        let is_same = |last: &[_; 3]| (0..3).all(|it| Arc::ptr_eq(&last[it], history[it]));
        if !self.histories.last().is_some_and(is_same) {
            self.histories.push(history.map(Arc::clone));
        }
        let history = self.histories.len() - 1;
        BufferedName { history, keys }
    }

    #[inline]
    pub(crate) fn push(&mut self, write: Buffered) {
        self.messages += usize::from(matches!(write, Buffered::AddMessage(_)));
        self.writes.push(write);
    }

    #[inline]
    pub(crate) fn add_message(&mut self, entry: BufferedEntry) -> AddedMessage {
        let (place, bindings) = (self.messages, entry.bindings);
        self.push(Buffered::AddMessage(entry));
        AddedMessage { place, bindings }
    }

    /// Adds copies of some writes.
    pub(crate) fn append(&mut self, writes: &[Write]) {
        for write in writes {
            let write = match write {
                Write::AddMessage(it) => Buffered::AddMessage(self.copy_entry(it)),
                Write::AddForm(it, id) => Buffered::AddForm(self.copy_entry(it), self.copy(id)),
                Write::RemoveForm(it, id) => {
                    Buffered::RemoveForm(self.copy_name(it), self.copy(id))
                }
                Write::RemoveForms(protocol) => Buffered::RemoveForms(self.copy(protocol)),
                Write::Forget(it) => Buffered::Forget(self.copy_name(it)),
                Write::Put(key, note) => Buffered::Put(self.copy(key), self.copy(note)),
                Write::Delete(key) => Buffered::Delete(self.copy(key)),
            };
            self.push(write);
        }
    }

    fn copy_name(&mut self, name: &EnactmentName) -> BufferedName {
        let keys = self.copy(&name.keys);
        self.name([&name.protocol, &name.role, &name.system], keys)
    }

    fn copy_entry(&mut self, entry: &Entry) -> BufferedEntry {
        BufferedEntry {
            enactment: self.copy_name(&entry.enactment),
            message: self.copy(&entry.message),
            bindings: self.copy(&entry.bindings),
            time: entry.time,
        }
    }

    /// For a store that takes only those.
    pub(crate) fn to_writes(&self) -> impl Iterator<Item = Write> {
        let text = move |span: Span| self[span].to_owned();
        let name = move |name: BufferedName| {
            let [protocol, role, system] = self.histories[name.history].clone();
            EnactmentName {
                protocol,
                role,
                system,
                keys: self[name.keys].into(),
            }
        };
        let entry = move |entry: BufferedEntry| Entry {
            enactment: name(entry.enactment),
            message: text(entry.message),
            bindings: text(entry.bindings),
            time: entry.time,
        };
        self.writes.iter().map(move |write| match *write {
            Buffered::AddMessage(it) => Write::AddMessage(entry(it)),
            Buffered::AddForm(it, id) => Write::AddForm(entry(it), text(id)),
            Buffered::RemoveForm(it, id) => Write::RemoveForm(name(it), text(id)),
            Buffered::RemoveForms(protocol) => Write::RemoveForms(self[protocol].into()),
            Buffered::Forget(it) => Write::Forget(name(it)),
            Buffered::Put(key, note) => Write::Put(text(key), text(note)),
            Buffered::PutTask(key, message, [before, after]) => {
                let parts = [before, message.bindings, after].map(|it| &self[it]);
                Write::Put(text(key), parts.concat())
            }
            Buffered::Delete(key) => Write::Delete(text(key)),
        })
    }

    #[cfg(feature = "sqlite")]
    pub(super) fn parts(&self) -> (&[[Arc<str>; 3]], &[Buffered]) {
        (&self.histories, &self.writes)
    }
}

impl Index<Span> for WriteBuffer {
    type Output = str;

    #[inline]
    fn index(&self, Span(start, end): Span) -> &str {
        &self.text[start..end]
    }
}

impl From<&[Write]> for WriteBuffer {
    fn from(writes: &[Write]) -> Self {
        let mut buffer = Self::default();
        buffer.append(writes);
        buffer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_write_comes_back_as_it_went_in() {
        let name = |system: &str| EnactmentName {
            protocol: "P".into(),
            role: "A".into(),
            system: system.into(),
            keys: "é".into(),
        };
        let entry = |enactment| Entry {
            enactment,
            message: "M".into(),
            bindings: "{}".into(),
            time: -1,
        };
        let first = name("s");
        let writes = [
            Write::AddMessage(entry(first.clone())),
            Write::AddForm(entry(first.clone()), "x".into()),
            Write::RemoveForm(name("t"), "y".into()),
            Write::RemoveForms("Q".into()),
            Write::Forget(first),
            Write::Put("a".into(), String::new()),
            Write::Delete("b".into()),
        ];
        let mut buffer = WriteBuffer::from(&writes[2..]);
        buffer.clear();
        buffer.append(&writes);
        assert!(buffer.to_writes().eq(writes));
    }
}
