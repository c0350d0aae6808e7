//! Where the lines of one statement end.

use std::collections::HashSet;

use super::pieces::{Piece, Place, Shape};

/// In characters, without a comment at the end of the line.
const WIDTH: usize = 100;
pub(super) const INDENT: usize = 2;

/// For each piece but the first, whether it starts a line.
pub(super) fn breaks(statement: &[Piece<'_>]) -> Vec<bool> {
    if statement[0].place == Place::Start(Shape::Commitment) {
        return commitment_breaks(statement);
    }
    let required = required(statement);
    let Some(first) = statement.iter().position(|it| it.place == Place::Item) else {
        return required.iter().map(|it| *it == Some(true)).collect();
    };
    let is_declaration = statement[0].place == Place::Start(Shape::Declaration);
    let is_guarded = |piece: &Piece<'_>| is_declaration && piece.is_like_heading;
    // A break before the first item asks for one item to a line.
    let is_asked = statement[first].line != statement[first - 1].line
        && (required[first - 1] == Some(true) || !is_guarded(&statement[first]));
    let is_bare = statement[first..].iter().all(|it| it.place == Place::Item);
    let is_filled = is_bare && is_declaration && !is_asked;
    let is_tall =
        is_asked || required[first - 1..].contains(&Some(true)) || width(statement) > WIDTH;

    let mut column = width(&statement[..1]);
    let gaps = statement[1..].iter().zip(required).enumerate();
    let gaps = gaps.map(|(at, (piece, required))| {
        let length = piece.inline().chars().count();
        let starts_line = required.unwrap_or_else(|| match piece.place {
            Place::Item if is_guarded(piece) => false,
            Place::Item if is_filled => at > 0 && column + 1 + length > WIDTH,
            Place::Item | Place::Close | Place::CloseMembers => is_tall,
            _ => false,
        });
        column = length + if starts_line { 2 * INDENT } else { column + 1 };
        starts_line
    });
    gaps.collect()
}

/// Each clause has a line, and a long one is broken before its loosest connectives.
fn commitment_breaks(statement: &[Piece<'_>]) -> Vec<bool> {
    let clauses = statement.chunk_by(|_, next| next.place != Place::Clause);
    let wanted = clauses.flat_map(|clause| {
        let is_tall = INDENT + width(clause) > WIDTH;
        (clause.iter())
            .map(move |it| it.place == Place::Clause || (is_tall && it.place == Place::Item))
    });
    let gaps = statement.array_windows().zip(wanted.skip(1));
    let gaps =
        gaps.map(|([previous, next], is_wanted)| is_wanted || is_parted_by_comment(previous, next));
    gaps.collect()
}

fn is_parted_by_comment(previous: &Piece<'_>, next: &Piece<'_>) -> bool {
    !previous.remarks.trailing.is_empty() || !next.remarks.above.is_empty()
}

/// The breaks that comments and blank lines demand or forbid. A comment describes all the items on
/// its line, so that line neither gains nor loses any.
fn required(statement: &[Piece<'_>]) -> Vec<Option<bool>> {
    let is_declaration = matches!(
        statement[0].place,
        Place::Start(Shape::Declaration | Shape::Type)
    );
    let first = statement.iter().position(|it| it.place == Place::Item);
    let first = first.unwrap_or(statement.len());
    let is_described = |&(at, piece): &(usize, &Piece<'_>)| {
        let remarks = &piece.remarks;
        let has_whole =
            !remarks.trailing.is_empty() || (!remarks.above.is_empty() && !remarks.is_parted);
        if is_declaration {
            has_whole || !remarks.before.is_empty() || !remarks.after.is_empty()
        } else {
            has_whole && at >= first && piece.place != Place::Close
        }
    };
    let described = statement.iter().enumerate().filter(is_described);
    let described: HashSet<_> = described.map(|(_, piece)| piece.line).collect();
    let gaps = statement
        .array_windows()
        .zip(1..)
        .map(|([previous, next], at)| {
            let is_later_item = next.place == Place::Item && at > first;
            let is_forced =
                is_parted_by_comment(previous, next) || (is_later_item && next.remarks.is_parted);
            let is_pinned = (is_declaration || is_later_item)
                && (described.contains(&previous.line) || described.contains(&next.line));
            (is_forced || is_pinned).then_some(is_forced || previous.line != next.line)
        });
    gaps.collect()
}

/// On one line.
fn width(pieces: &[Piece<'_>]) -> usize {
    let spaces = pieces
        .array_windows()
        .filter(|[previous, next]| next.is_spaced_from(previous));
    let lengths = pieces.iter().map(|it| it.inline().chars().count());
    let is_indented = pieces[0].place != Place::Start(Shape::Type);
    usize::from(is_indented) * INDENT + spaces.count() + lengths.sum::<usize>()
}
