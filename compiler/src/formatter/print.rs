//! Pieces to text, with indentation and blank lines.

use super::breaks::{INDENT, breaks};
use super::pieces::{Piece, Place, Shape};
use crate::source::split_lines;

/// What becomes of a blank line before a piece and its comments.
#[derive(Clone, Copy, PartialEq)]
enum Blank {
    Dropped,
    Kept,
    Added,
}

/// Lines end with LF.
pub(super) fn print(pieces: &[Piece<'_>]) -> String {
    let mut page = Page::default();
    let mut previous = None;
    for statement in pieces.chunk_by(|_, next| !matches!(next.place, Place::Start(_))) {
        let Place::Start(shape) = statement[0].place else {
            continue;
        };
        let blank = match (previous.replace(shape), shape) {
            (None | Some(Shape::Header), _) => Blank::Dropped,
            (Some(Shape::Declaration), Shape::Step | Shape::Commitment)
            | (Some(Shape::Brace), Shape::Type)
            | (_, Shape::Header) => Blank::Added,
            _ => Blank::Kept,
        };
        page.statement(statement, shape, blank);
    }
    page.text
}

#[derive(Default)]
struct Page {
    text: String,
    /// That of the current line.
    indent: usize,
}

impl Page {
    fn statement(&mut self, statement: &[Piece<'_>], shape: Shape, blank: Blank) {
        let (indent, inner) = match shape {
            Shape::Header | Shape::End => (0, 0),
            Shape::Brace | Shape::Type => (0, INDENT),
            Shape::Declaration | Shape::Step | Shape::Commitment => (INDENT, 2 * INDENT),
        };
        let margin = if shape == Shape::Brace { inner } else { indent };
        self.above(&statement[0], margin, blank);
        self.line(indent);
        self.piece(&statement[0]);
        let mut has_items = false;
        for ([previous, piece], starts_line) in statement.array_windows().zip(breaks(statement)) {
            if starts_line {
                let is_in_clause = shape == Shape::Commitment && piece.place != Place::Clause;
                let inner = inner + usize::from(is_in_clause) * INDENT;
                let is_between_items = has_items && piece.place == Place::Item && !is_in_clause;
                self.above(
                    piece,
                    inner,
                    if is_between_items {
                        Blank::Kept
                    } else {
                        Blank::Dropped
                    },
                );
                self.line(if piece.place.is_close() {
                    indent
                } else {
                    inner
                });
            } else if piece.is_spaced_from(previous) {
                self.text.push(' ');
            }
            self.piece(piece);
            has_items |= piece.place == Place::Item;
        }
    }

    /// The comments and blank lines before a piece.
    fn above(&mut self, piece: &Piece<'_>, indent: usize, blank: Blank) {
        let above = &piece.remarks.above;
        let is_last = matches!(piece.place, Place::Start(Shape::Brace | Shape::End));
        let mut blanks: Vec<_> = above.iter().map(|it| it.is_parted).collect();
        blanks.push(piece.remarks.is_parted && !is_last);
        if blank == Blank::Dropped {
            blanks[0] = false;
        } else if blank == Blank::Added && !blanks.contains(&true) {
            blanks[above
                .iter()
                .take_while(|it| it.text.starts_with(r"\end"))
                .count()] = true;
        }
        for (at, is_blank) in blanks.into_iter().enumerate() {
            if is_blank {
                self.line(0);
            }
            if let Some(comment) = above.get(at) {
                self.line(indent);
                self.comment(comment.text);
            }
        }
    }

    fn line(&mut self, indent: usize) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(&" ".repeat(indent));
        self.indent = indent;
    }

    fn piece(&mut self, piece: &Piece<'_>) {
        self.text.push_str(&piece.inline());
        for comment in &piece.remarks.trailing {
            self.text.push(' ');
            self.comment(comment);
        }
    }

    /// A column of stars moves with its comment. Any other inner layout is the author's.
    fn comment(&mut self, comment: &str) {
        let is_starred = split_lines(comment)
            .skip(1)
            .all(|it| it.trim_start().starts_with('*'));
        let indent = self.indent;
        for (at, line) in split_lines(comment).map(str::trim_end).enumerate() {
            let is_moved = at > 0 && is_starred;
            if at > 0 {
                self.line(if is_moved { indent + 1 } else { 0 });
            }
            self.text
                .push_str(if is_moved { line.trim_start() } else { line });
        }
    }
}
