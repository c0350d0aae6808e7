//! Words and strings, borrowed from text that is all there.

use std::borrow::Cow;

use super::error::Fault;
use super::spelling::find_special;
use crate::transport::framing::MAX_SIZE;

/// A fault and its offset.
pub(super) type Parsed<T> = Result<T, (Fault, usize)>;

/// Which bytes simply carry a word on.
const WITHIN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = b'!' as usize;
    while byte < table.len() {
        table[byte] = true;
        byte += 1;
    }
    table[b'(' as usize] = false;
    table[b')' as usize] = false;
    table[b'"' as usize] = false;
    table[b'|' as usize] = false;
    table
};

#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    pub(super) text: &'a str,
    pub(super) at: usize,
}

impl<'a> Lexer<'a> {
    /// It reads no further than a message may go.
    #[inline]
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            text: &text[..text.floor_char_boundary(MAX_SIZE)],
            at: 0,
        }
    }

    pub(crate) fn passed(&self) -> &'a str {
        &self.text[..self.at]
    }

    /// Moves past exactly this text, if it is next.
    #[inline]
    pub(crate) fn pass(&mut self, text: &str) -> Option<&mut Self> {
        let is_next = self.rest().starts_with(text.as_bytes());
        is_next.then(|| {
            self.at += text.len();
            self
        })
    }

    /// The next token, if it is a word without bars that a space or `)` follows, as most are.
    #[inline(always)]
    #[allow(
        clippy::inline_always,
        reason = "a call would cost as much as the word"
    )]
    pub(crate) fn bare_word(&mut self) -> Option<&'a str> {
        self.peek().filter(|&byte| starts_word(byte))?;
        let (start, end) = (self.at, self.end_of_letters());
        let word = self.text.get(start..end)?;
        matches!(self.text.as_bytes().get(end), Some(b' ' | b')')).then(|| {
            self.at = end;
            word
        })
    }

    /// The text of the next token, if it is a string between quotation marks.
    #[inline]
    pub(crate) fn quoted_string(&mut self) -> Option<Cow<'a, str>> {
        self.peek().filter(|&byte| byte == b'"')?;
        self.string().ok()
    }

    /// What `read` makes of the next token, if that is a string of `N` bytes. It must refuse
    /// quotation marks and backslashes.
    #[inline]
    pub(crate) fn string_of<const N: usize, T>(
        &mut self,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let Some([b'"', .., b'"']) = self.rest().get(..N + 2) else {
            return None;
        };
        let read = read(self.text.get(self.at + 1..self.at + N + 1)?)?;
        self.at += N + 2;
        Some(read)
    }

    /// The next token, if it is a bare word of up to 18 digits, with no zero in front.
    #[inline]
    pub(crate) fn number(&mut self) -> Option<i64> {
        let (rest, mut number) = (self.rest(), 0);
        for (length, &byte) in rest.iter().enumerate() {
            match byte {
                b'0'..=b'9' if length < 18 => number = number * 10 + i64::from(byte - b'0'),
                b' ' | b')' if length == 1 || (length > 1 && rest[0] != b'0') => {
                    self.at += length;
                    return Some(number);
                }
                _ => break,
            }
        }
        None
    }

    /// The spelling of the word that starts here.
    pub(super) fn word(&mut self) -> Parsed<&'a str> {
        let start = self.at;
        loop {
            self.at = self.end_of_letters();
            match self.peek() {
                Some(b'|') => self.skip_between(b'|')?,
                Some(byte) if byte < b' ' && !byte.is_ascii_whitespace() => {
                    return Err((Fault::Control, self.at));
                }
                _ => return Ok(&self.text[start..self.at]),
            };
        }
    }

    /// The text of the string that starts here.
    #[inline]
    pub(super) fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let start = self.at + 1;
        let has_escapes = self.skip_between(b'"')?;
        let spelled = &self.text[start..self.at - 1];
        Ok(if has_escapes {
            unescape(spelled).into()
        } else {
            spelled.into()
        })
    }

    /// Moves from an opening mark past the closing one, and tells whether it met an escape.
    #[inline]
    fn skip_between(&mut self, mark: u8) -> Parsed<bool> {
        let open = self.at;
        let mut has_escapes = false;
        self.at += 1;
        loop {
            self.at += find_special(mark, self.rest()).unwrap_or(self.rest().len());
            if self.peek().ok_or((Fault::Unclosed(mark.into()), open))? == mark {
                self.at += 1;
                return Ok(has_escapes);
            }
            has_escapes = true;
            self.at = self.text.len().min(self.at + 2);
        }
    }

    pub(super) fn counted_string(&mut self) -> Parsed<&'a str> {
        let hash = self.at;
        self.at += 1;
        self.at += self
            .rest()
            .iter()
            .take_while(|it| it.is_ascii_digit())
            .count();
        let digits = &self.text[hash + 1..self.at];
        if digits.is_empty() || self.peek() != Some(b'"') {
            return Err((Fault::BadCount, hash));
        }
        let count = digits.parse().ok().filter(|count| *count <= MAX_SIZE);
        let count: usize = count.ok_or((Fault::TooLarge, hash))?;
        let rest = &self.text[self.at + 1..];
        let mut ends = rest.char_indices().map(|(at, _)| at).chain([rest.len()]);
        let Some(length) = ends.nth(count) else {
            self.at = self.text.len();
            return Err((Fault::ShortString, hash));
        };
        self.at += 1 + length;
        Ok(&rest[..length])
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline]
    pub(crate) fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn end_of_letters(&self) -> usize {
        let (bytes, mut end) = (self.text.as_bytes(), self.at);
        loop {
            while let Some(chunk) = bytes.get(end..).and_then(<[u8]>::first_chunk) {
                let letters = leading_letters(*chunk);
                end += letters;
                if letters < chunk.len() {
                    break;
                }
            }
            match bytes.get(end) {
                Some(&byte) if WITHIN_WORD[usize::from(byte)] => end += 1,
                _ => return end,
            }
        }
    }

    /// Returns the byte that it stops at.
    #[inline]
    pub(super) fn skip_space(&mut self) -> Option<u8> {
        loop {
            let byte = self.peek()?;
            if byte > b' ' || !byte.is_ascii_whitespace() {
                return Some(byte);
            }
            self.at += 1;
        }
    }
}

/// How many of the first bytes surely carry a word on: those above `)`, but for `|`.
#[inline]
fn leading_letters(chunk: [u8; 8]) -> usize {
    let each = |byte| u64::from_le_bytes([byte; 8]);
    // The lowest bit that this sets is in the first byte that is below the limit.
    let below = |bytes: u64, limit| bytes.wrapping_sub(each(limit)) & !bytes & each(0x80);
    let bytes = u64::from_le_bytes(chunk);
    let stops = below(bytes, b')' + 1) | below(bytes ^ each(b'|'), 1);
    stops.trailing_zeros() as usize / 8
}

#[inline]
fn starts_word(byte: u8) -> bool {
    WITHIN_WORD[usize::from(byte)] && !matches!(byte, b'#' | b'\'' | b'`' | b',')
}

fn unescape(spelled: &str) -> String {
    let mut text = String::with_capacity(spelled.len());
    let mut letters = spelled.chars();
    while let Some(letter) = letters.next() {
        text.extend(if letter == '\\' {
            letters.next()
        } else {
            Some(letter)
        });
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_taken_only_if_it_is_a_whole_word_that_surely_fits() {
        let read = |text| {
            let mut lexer = Lexer::new(text);
            (lexer.number(), lexer.at)
        };
        assert_eq!(read("0)"), (Some(0), 1));
        assert_eq!(
            read("999999999999999999 "),
            (Some(999_999_999_999_999_999), 18)
        );
        for other in [
            "9223372036854775808 ",
            "07 ",
            "-7 ",
            "7.5 ",
            "7|a| ",
            "7",
            " ",
        ] {
            assert_eq!(read(other), (None, 0), "{other}");
        }
    }
}
