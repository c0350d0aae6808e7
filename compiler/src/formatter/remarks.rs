//! Hangs each comment on a piece, so that it still describes what `syntax::comments` says it does.

use super::pieces::{Above, Piece, Place, Shape};
use crate::source::{Lines, Span};
use crate::syntax::token::Kind;
use crate::syntax::tree::File;

pub(super) fn hang<'a>(pieces: &mut [Piece<'a>], file: &File, text: &'a str, lines: &Lines) {
    let hanger = Hanger { file, text, lines };
    let mut asides = file.asides.as_slice();
    for at in 0..pieces.len() {
        let (earlier, [next, ..]) = pieces.split_at_mut(at) else {
            break;
        };
        let mut between;
        (between, asides) = asides.split_at(asides.partition_point(|it| *it < next.span));
        let mut last_line = None;
        if let Some(previous) = earlier.last_mut() {
            let beside;
            let count = between.partition_point(|it| lines.index(it.start) == previous.line);
            (beside, between) = between.split_at(count);
            hanger.beside(previous, next, beside);
            last_line = Some(
                beside
                    .last()
                    .map_or(previous.line, |it| lines.index(it.end)),
            );
        }
        hanger.above(next, between, last_line);
    }
    for protocol in file.protocols.iter().filter(|it| it.is_on_one_line(lines)) {
        // A comment after such a protocol describes it, and would not after a `}` of its own.
        let before = |offset| pieces.partition_point(|it| it.span.start < offset) - 1;
        let (open, close) = (before(protocol.header.end), before(protocol.span().end));
        let trailing = &mut pieces[close].remarks.trailing;
        let comments: Vec<_> = trailing
            .extract_if(.., |it| !it.starts_with('\\'))
            .collect();
        pieces[open].remarks.trailing.extend(comments);
    }
}

struct Hanger<'f, 'a> {
    file: &'f File,
    text: &'a str,
    lines: &'f Lines,
}

impl<'a> Hanger<'_, 'a> {
    /// Those that start on the line of `previous`.
    fn beside(&self, previous: &mut Piece<'a>, next: &mut Piece<'a>, comments: &[Span]) {
        let gap = self.file.tokens_in(previous.span.end..next.span.start);
        let separator = gap
            .iter()
            .find(|it| matches!(it.kind, Kind::Comma | Kind::Colon));
        let separator = separator.filter(|it| {
            !previous.separator.is_empty() && self.lines.index(it.span.start) == previous.line
        });
        let shares_line = next.line == previous.line && !matches!(next.place, Place::Start(_));
        for comment in comments {
            let list = match next.place {
                _ if separator.is_some_and(|it| *comment < it.span) => &mut previous.remarks.after,
                _ if !shares_line => &mut previous.remarks.trailing,
                Place::Open | Place::Close | Place::CloseMembers | Place::CloseGroup => {
                    &mut previous.remarks.after
                }
                _ => &mut next.remarks.before,
            };
            list.push(&self.text[comment.range()]);
        }
    }

    /// The rest of those before `next`. What comes before them ends on `last_line`.
    fn above(&self, next: &mut Piece<'a>, comments: &[Span], mut last_line: Option<usize>) {
        let is_parted = |last: Option<usize>, line| last.is_some_and(|last| line > last + 1);
        let is_sign = matches!(
            next.place,
            Place::Open
                | Place::Close
                | Place::CloseMembers
                | Place::CloseGroup
                | Place::Start(Shape::Brace | Shape::End)
        );
        for comment in comments {
            let (text, line) = (&self.text[comment.range()], self.lines.index(comment.start));
            if line == next.line && !is_sign {
                next.remarks.before.push(text);
            } else {
                let is_parted = is_parted(last_line, line);
                next.remarks.above.push(Above { text, is_parted });
                last_line = Some(self.lines.index(comment.end));
            }
        }
        next.remarks.is_parted = is_parted(last_line, next.line);
    }
}
