//! Cuts a stream of bytes into messages, without parsing them.

mod scan;

pub use scan::{MAX_DEPTH, MAX_SIZE};
use scan::{Nesting, Step};

/// Enough of an oversized message to show that it is so, even if the cut splits a character.
const MAX_KEPT: usize = MAX_SIZE + char::MAX_LEN_UTF8;

/// One message, or the start of something that cannot be one.
#[derive(Debug)]
pub(crate) struct Frame {
    pub(crate) bytes: Vec<u8>,
    /// It is a balanced KQML list, so that another may follow it in a packet.
    #[cfg_attr(not(any(feature = "http", feature = "tcp")), allow(dead_code))]
    pub(crate) joins: bool,
}

/// Finds frames in a stream that arrives in pieces.
///
/// Stray text and messages beyond the limits are handed over as soon as they are recognised, so
/// that whoever parses them can complain, and their remainder is passed over without being kept.
#[derive(Debug, Default)]
pub(crate) struct Framer {
    reads_json: bool,
    /// Python's bspl opens one JSON array and never closes it, so its objects are framed singly.
    in_array: bool,
    open: Option<Nesting>,
    handed_over: bool,
    kept: Vec<u8>,
    begun: u64,
}

impl Framer {
    /// A framer that also gives each object of a JSON array, as an array of one.
    #[cfg(any(feature = "http", feature = "mail", feature = "tcp", test))]
    pub(crate) fn with_json() -> Self {
        Self {
            reads_json: true,
            ..Self::default()
        }
    }

    /// Consumes `input` up to the end of the next frame, or wholly if no frame ends in it.
    pub(crate) fn next_frame(&mut self, input: &mut &[u8]) -> Option<Frame> {
        while !input.is_empty() {
            let Some(nesting) = &mut self.open else {
                self.begin(input);
                continue;
            };
            let (length, step) = nesting.scan(input);
            let (is_list, is_stray) = (nesting.is_kqml(), nesting.is_stray());
            let (scanned, rest) = input.split_at(length);
            *input = rest;
            if step == Step::Ended {
                self.open = None;
            }
            if self.handed_over {
                continue;
            }
            let room = MAX_KEPT - self.kept.len();
            self.kept.extend_from_slice(&scanned[..length.min(room)]);
            let is_cut = length >= room;
            if step == Step::Continues && !is_cut && !is_stray {
                continue;
            }
            let is_whole = step == Step::Ended && !is_cut;
            if is_whole && self.in_array {
                self.kept.push(b']');
            }
            self.handed_over = true;
            return Some(Frame {
                bytes: std::mem::take(&mut self.kept),
                joins: is_whole && is_list,
            });
        }
        None
    }

    /// The number of the frame that has begun and not ended, if one has.
    #[cfg(feature = "tcp")]
    pub(crate) fn unfinished(&self) -> Option<u64> {
        self.open.is_some().then_some(self.begun)
    }

    /// The unfinished message at the end of the stream, if there is one.
    pub(crate) fn finish(&mut self) -> Option<Frame> {
        self.open = None;
        self.in_array = false;
        let bytes = std::mem::take(&mut self.kept);
        (!bytes.is_empty()).then_some(Frame {
            bytes,
            joins: false,
        })
    }

    /// Passes over one byte between frames, or opens the frame that it starts.
    fn begin(&mut self, input: &mut &[u8]) {
        match input[0] {
            byte if byte.is_ascii_whitespace() => {}
            b'[' if self.reads_json && !self.in_array => self.in_array = true,
            b',' if self.in_array => {}
            b']' if self.in_array => self.in_array = false,
            byte => {
                self.handed_over = false;
                self.begun += 1;
                self.in_array &= byte == b'{';
                self.open = Some(if self.in_array {
                    self.kept.push(b'[');
                    Nesting::json()
                } else {
                    Nesting::starting_with(byte)
                });
                return;
            }
        }
        *input = &input[1..];
    }
}

#[cfg(any(feature = "http", feature = "mail"))]
impl Frame {
    /// The object, if this is an element of a JSON array.
    fn element(&self) -> Option<&[u8]> {
        self.bytes.strip_prefix(b"[")?.strip_suffix(b"]")
    }

    /// The message, with nothing round it.
    pub(crate) fn message(&self) -> &[u8] {
        self.element().unwrap_or(&self.bytes)
    }
}

/// Whether a stream that begins with these bytes is JSON.
#[cfg(any(feature = "http", feature = "mail"))]
pub(crate) fn is_json(bytes: &[u8]) -> bool {
    matches!(bytes.trim_ascii_start().first(), Some(b'[' | b'{'))
}

/// The messages of some whole packets.
#[cfg(any(feature = "http", feature = "mail"))]
pub(crate) fn split(mut bytes: &[u8]) -> Vec<Frame> {
    let mut framer = Framer::with_json();
    let mut all: Vec<_> = std::iter::from_fn(|| framer.next_frame(&mut bytes)).collect();
    all.extend(framer.finish());
    all
}

/// Messages as one packet: a single JSON array if they can be, or else one to a line.
#[cfg(any(feature = "http", feature = "mail"))]
pub(crate) fn join(frames: &[Frame]) -> Vec<u8> {
    if let Some(elements) = frames
        .iter()
        .map(Frame::element)
        .collect::<Option<Vec<_>>>()
    {
        return [b"[", &*elements.join(&b','), b"]"].concat();
    }
    let lines = frames.iter().flat_map(|it| [&*it.bytes, b"\n"]);
    lines.collect::<Vec<_>>().concat()
}

/// The length of the KQML list or line of stray text that `bytes` starts with.
pub(crate) fn first_frame_length(bytes: &[u8]) -> usize {
    let Some(first) = bytes.first() else {
        return 0;
    };
    let mut nesting = Nesting::starting_with(*first);
    let mut total = 0;
    loop {
        let (length, step) = nesting.scan(&bytes[total..]);
        total += length;
        if step != Step::OverLimit {
            return total;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(stream: &[u8], piece: usize) -> Vec<String> {
        let mut framer = Framer::with_json();
        let mut found = Vec::new();
        for mut input in stream.chunks(piece) {
            found.extend(std::iter::from_fn(|| framer.next_frame(&mut input)));
            assert!(framer.kept.len() <= MAX_KEPT);
        }
        found.extend(framer.finish());
        let texts = found.into_iter().map(|f| String::from_utf8(f.bytes));
        texts.map(Result::unwrap).collect()
    }

    #[track_caller]
    fn check(stream: &str, expected: &[&str]) {
        for piece in 1..=stream.len() {
            assert_eq!(frames(stream.as_bytes(), piece), expected, "by {piece}");
        }
    }

    #[test]
    fn parentheses_in_text_do_not_count() {
        let messages = [
            r#"(a :b ")\")")"#,
            r"(a :b x|)\|)|)",
            r#"(a :b #2")é#1"))"#,
            r#"(a :b x#1")")"#,
            r#"(a :b '#1"")"#,
        ];
        check(&messages.concat(), &messages);
    }

    #[test]
    fn an_endless_json_array_gives_whole_arrays() {
        check(
            r#"[{"a":"}\""},{"b":[{}]},"#,
            &[r#"[{"a":"}\""}]"#, r#"[{"b":[{}]}]"#],
        );
    }

    #[test]
    fn closed_arrays_and_kqml_may_alternate() {
        check(
            "[{}, {}]\n[]\n(a)[{}](b",
            &["[{}]", "[{}]", "(a)", "[{}]", "(b"],
        );
    }

    #[test]
    #[cfg(any(feature = "http", feature = "mail"))]
    fn arrays_are_joined_into_one() {
        for (packets, joined) in [
            (r#"[{"a":"]["}] [][{},{}]"#, r#"[{"a":"]["},{},{}]"#),
            ("(a)\n[{}](b)", "(a)\n[{}]\n(b)\n"),
        ] {
            assert_eq!(join(&split(packets.as_bytes())), joined.as_bytes());
        }
    }

    #[test]
    fn an_oversized_message_is_cut_and_the_next_is_whole() {
        let stream = format!("(a :b \"{}\")(next)", "(".repeat(2 * MAX_SIZE));
        let frames = frames(stream.as_bytes(), 1 << 16);
        let lengths: Vec<_> = frames.iter().map(String::len).collect();
        assert_eq!(lengths, [MAX_KEPT, "(next)".len()]);
    }
}
