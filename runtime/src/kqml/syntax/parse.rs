//! A one-pass parser for text that is all there.

use std::str::FromStr;

use smol_str::SmolStr;

use super::error::Fault;
use super::{Expr, Message, Quote, SyntaxError, Word};
use crate::transport::framing::{MAX_DEPTH, MAX_SIZE};

/// A fault and its offset.
type Parsed<T> = Result<T, (Fault, usize)>;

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

pub(super) struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// Why `text` stops short of the input, if it does.
    cut: Option<Fault>,
    backquoted: bool,
    /// The items of every open list, so that each list is allocated once, at its size.
    items: Vec<Expr>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str, cut: Option<Fault>) -> Self {
        Self {
            text: &text[..text.floor_char_boundary(MAX_SIZE)],
            at: 0,
            cut: (text.len() > MAX_SIZE).then_some(Fault::TooLarge).or(cut),
            backquoted: false,
            items: Vec::new(),
        }
    }

    pub(super) fn consumed(&self) -> usize {
        self.at
    }

    pub(super) fn message(&mut self) -> Result<Message, SyntaxError> {
        self.skip_space();
        let open = self.at;
        let mut message = Message {
            performative: self.opening().map_err(|fault| self.error(fault, None))?,
            parameters: Vec::with_capacity(8),
        };
        match self.parameters(open, &mut message.parameters) {
            Ok(()) => Ok(message),
            Err(fault) => Err(self.error(fault, Some(message))),
        }
    }

    fn error(&self, fault: (Fault, usize), beginning: Option<Message>) -> SyntaxError {
        let (fault, offset) = match self.cut {
            Some(cut) if self.at == self.text.len() => (cut, self.at),
            _ => fault,
        };
        SyntaxError::new(fault, self.text, offset, beginning)
    }

    fn end(&mut self) -> Result<(), SyntaxError> {
        if self.skip_space().is_some() || self.cut.is_some() {
            return Err(self.error((Fault::Trailing, self.at), None));
        }
        Ok(())
    }

    fn opening(&mut self) -> Parsed<Word> {
        if self.peek() != Some(b'(') {
            return Err((Fault::NotAMessage, self.at));
        }
        self.at += 1;
        match self.skip_space() {
            None | Some(b'(' | b')' | b'"' | b'#' | b'\'' | b'`' | b',') => {
                Err((Fault::NoPerformative, self.at))
            }
            Some(_) => self.word(),
        }
    }

    fn parameters(&mut self, open: usize, parameters: &mut Vec<(Word, Expr)>) -> Parsed<()> {
        while !self.closes(open)? {
            let start = self.at;
            if self.peek() != Some(b':') {
                return Err((Fault::NoName, start));
            }
            let name = self.word()?;
            if self.closes(open)? {
                self.at -= 1;
                return Err((Fault::NoValue, start));
            }
            parameters.push((name, self.expr(1)?));
        }
        Ok(())
    }

    /// Reads an expression that is inside `depth` lists and quotations.
    fn expr(&mut self, depth: usize) -> Parsed<Expr> {
        match self.skip_space() {
            None | Some(b')') => Err((Fault::NoExpression, self.at)),
            Some(b'(' | b'\'' | b'`' | b',') if depth == MAX_DEPTH => {
                Err((Fault::TooDeep, self.at))
            }
            Some(b'(') => self.list(depth + 1),
            Some(b'\'') => self.quoted(Quote::Single, depth + 1),
            Some(b'`') => self.quoted(Quote::Back, depth + 1),
            Some(b',') if self.backquoted => self.quoted(Quote::Comma, depth + 1),
            Some(b',') => Err((Fault::StrayComma, self.at)),
            Some(b'"') => self.string().map(Expr::String),
            Some(b'#') => self.counted_string().map(Expr::String),
            Some(_) => self.word().map(Expr::Word),
        }
    }

    fn list(&mut self, depth: usize) -> Parsed<Expr> {
        let (open, first) = (self.at, self.items.len());
        self.at += 1;
        self.items.reserve(16);
        while !self.closes(open)? {
            let item = self.expr(depth)?;
            self.items.push(item);
        }
        Ok(Expr::List(self.items.drain(first..).collect()))
    }

    /// Moves to the next item of the list that starts at `open`, or past its end.
    fn closes(&mut self, open: usize) -> Parsed<bool> {
        let closes = self.skip_space().ok_or((Fault::Unclosed('('), open))? == b')';
        self.at += usize::from(closes);
        Ok(closes)
    }

    fn quoted(&mut self, quote: Quote, depth: usize) -> Parsed<Expr> {
        let outside = self.backquoted;
        self.backquoted |= quote == Quote::Back;
        self.at += 1;
        let quoted = self.expr(depth)?;
        self.backquoted = outside;
        Ok(Expr::Quoted(quote, Box::new(quoted)))
    }

    fn word(&mut self) -> Parsed<Word> {
        let start = self.at;
        loop {
            self.skip_while(|byte| WITHIN_WORD[usize::from(byte)]);
            match self.peek() {
                Some(b'|') => self.skip_between(b'|')?,
                Some(byte) if byte < b' ' && !byte.is_ascii_whitespace() => {
                    return Err((Fault::Control, self.at));
                }
                _ => return Ok(Word(self.text[start..self.at].into())),
            };
        }
    }

    fn string(&mut self) -> Parsed<SmolStr> {
        let start = self.at + 1;
        let has_escapes = self.skip_between(b'"')?;
        let spelled = &self.text[start..self.at - 1];
        if !has_escapes {
            return Ok(spelled.into());
        }
        let mut letters = spelled.chars();
        let unescaped = std::iter::from_fn(|| match letters.next()? {
            '\\' => letters.next(),
            letter => Some(letter),
        });
        Ok(unescaped.collect())
    }

    /// Moves from an opening mark past the closing one, and tells whether it met an escape.
    fn skip_between(&mut self, mark: u8) -> Parsed<bool> {
        let open = self.at;
        let mut has_escapes = false;
        self.at += 1;
        loop {
            self.skip_while(|byte| byte != mark && byte != b'\\');
            if self.peek().ok_or((Fault::Unclosed(mark.into()), open))? == mark {
                self.at += 1;
                return Ok(has_escapes);
            }
            has_escapes = true;
            self.at = self.text.len().min(self.at + 2);
        }
    }

    fn counted_string(&mut self) -> Parsed<SmolStr> {
        let hash = self.at;
        self.at += 1;
        self.skip_while(|byte| byte.is_ascii_digit());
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
        Ok(rest[..length].into())
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn skip_while(&mut self, skips: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.at..];
        let stop = rest.iter().position(|byte| !skips(*byte));
        self.at += stop.unwrap_or(rest.len());
    }

    fn skip_space(&mut self) -> Option<u8> {
        self.skip_while(|byte| byte.is_ascii_whitespace());
        self.peek()
    }
}

impl FromStr for Expr {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let mut parser = Parser::new(text, None);
        let expr = parser.expr(0).map_err(|fault| parser.error(fault, None))?;
        parser.end().map(|()| expr)
    }
}

impl FromStr for Message {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let mut parser = Parser::new(text, None);
        let message = parser.message()?;
        parser.end().map(|()| message)
    }
}
