//! Gathers messages into a run.

use smol_str::SmolStr;

use super::{MAX_BYTES, MAX_MESSAGES, PERFORMATIVE};
use crate::kqml::{write_keyword, write_word};
use crate::schema::Parameter;
use crate::wire::format::Envelope;
use crate::wire::kqml::text::{open, write_heading};
use crate::wire::kqml::values::write_value;

const BETWEEN: &str = ") :content (list";
const END: &str = "))\n";

/// A message, and a bit for each of its parameters that is left out.
type Layout = (usize, u64);

/// Whether a run can hold the message, if it is small enough.
#[inline]
pub(in crate::wire::kqml) fn can_hold(envelope: &Envelope<'_>) -> bool {
    envelope.trace.is_none() && envelope.instance.values.len() <= 64
}

/// Holds one run at a time.
#[derive(Default)]
pub(in crate::wire) struct RunWriter {
    /// The text up to the end of `:messages`, and the items of `:content`.
    head: String,
    rows: String,
    /// Each with whether it is its message's only one, as where no parameter has a default.
    layouts: Vec<(Layout, bool)>,
    /// What the messages share.
    receiver: SmolStr,
    system: usize,
    first: u64,
    count: u64,
    /// The most bytes that it may take, unless it has only one message.
    room: usize,
}

impl RunWriter {
    pub(in crate::wire) fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// It must be empty.
    pub(in crate::wire) fn begin(&mut self, envelope: &Envelope<'_>, number: u64, room: usize) {
        let head = &mut self.head;
        open(head, PERFORMATIVE, envelope.sender, Some(envelope.receiver));
        write_heading(head, envelope);
        head.push('r');
        head.push_str(itoa::Buffer::new().format(number));
        head.push_str(" :messages (list");
        (self.receiver, self.system) = (envelope.receiver.into(), envelope.instance.system());
        (self.first, self.count, self.room) = (number, 1, room.min(MAX_BYTES));
        self.write_row(envelope);
    }

    /// Adds a message, if it belongs next in the run and fits. Returns whether it has.
    #[inline]
    pub(in crate::wire) fn add(&mut self, envelope: &Envelope<'_>, number: u64) -> bool {
        let is_next = (1..MAX_MESSAGES).contains(&self.count)
            && number == self.first + self.count
            && envelope.instance.system() == self.system
            && envelope.receiver == self.receiver;
        if !is_next {
            return false;
        }
        let (head, rows, layouts) = (self.head.len(), self.rows.len(), self.layouts.len());
        self.write_row(envelope);
        let fits = self.head.len() + BETWEEN.len() + self.rows.len() + END.len() <= self.room;
        if fits {
            self.count += 1;
        } else {
            self.head.truncate(head);
            self.rows.truncate(rows);
            self.layouts.truncate(layouts);
        }
        fits
    }

    /// Appends the run, and is empty again.
    pub(in crate::wire) fn end(&mut self, out: &mut String) {
        out.extend([&self.head, BETWEEN, &self.rows, END]);
        self.head.clear();
        self.rows.clear();
        self.layouts.clear();
        self.count = 0;
    }

    #[inline]
    fn write_row(&mut self, envelope: &Envelope<'_>) {
        let values = &*envelope.instance.values;
        let only = ((envelope.instance.message(), 0), true);
        let known = self.layouts.iter().position(|it| *it == only);
        let position = known.unwrap_or_else(|| self.find_layout(envelope));
        let (layout, _) = self.layouts[position];
        self.rows.push_str(" (");
        match u8::try_from(position) {
            Ok(digit @ ..10) => self.rows.push((b'0' + digit).into()),
            _ => self.rows.push_str(itoa::Buffer::new().format(position)),
        }
        for value in given(values.iter(), layout) {
            self.rows.push(' ');
            write_value(&mut self.rows, value);
        }
        self.rows.push(')');
    }

    /// Returns its position, and adds it if it is new.
    #[inline(never)]
    fn find_layout(&mut self, envelope: &Envelope<'_>) -> usize {
        let (mut layout, mut is_only) = ((envelope.instance.message(), 0), true);
        let pairs = parameters(envelope).zip(envelope.instance.values.iter());
        for (slot, (parameter, value)) in pairs.enumerate() {
            let default = parameter.default_value();
            layout.1 |= u64::from(default == Some(value)) << slot;
            is_only &= default.is_none();
        }
        if let Some(known) = self.layouts.iter().position(|it| it.0 == layout) {
            return known;
        }
        self.head.push_str(" (");
        write_word(&mut self.head, &envelope.protocol.messages[layout.0].name);
        for parameter in given(parameters(envelope), layout) {
            self.head.push(' ');
            write_keyword(&mut self.head, &parameter.name);
        }
        self.head.push(')');
        self.layouts.push((layout, is_only));
        self.layouts.len() - 1
    }
}

#[inline]
fn parameters<'a>(envelope: &Envelope<'a>) -> impl Iterator<Item = &'a Parameter> {
    let protocol = envelope.protocol;
    let carried = protocol.messages[envelope.instance.message()].carried();
    carried.map(|it| &protocol.parameters[it])
}

/// Of the items for a message's parameters, those that the layout does not leave out.
#[inline]
fn given<T>(items: impl Iterator<Item = T>, (_, left_out): Layout) -> impl Iterator<Item = T> {
    (items.enumerate()).filter_map(move |(slot, it)| (left_out >> slot & 1 == 0).then_some(it))
}
