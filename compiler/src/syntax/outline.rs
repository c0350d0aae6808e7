//! Finds the protocols of a file, so that a fault in one never spills into the next.

use super::complaint;
use super::phrase;
use super::token::{Kind, Token};
use super::tree::Name;
use crate::diagnostic::{Diagnostic, Report, code};
use crate::source::Span;

pub(super) const SHAPE: &str =
    "a protocol is written `Name { roles A, B  parameters out id key  A -> B: Hello[out id] }`";

/// A protocol whose body is still to be parsed.
pub(super) struct Block<'a> {
    pub(super) name: Name,
    pub(super) header: Span,
    pub(super) body: &'a [Token],
    pub(super) close: Option<Span>,
}

pub(super) fn blocks<'a>(mut tokens: &'a [Token], report: &mut Report) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    while let Some(open) = tokens.iter().position(|it| it.kind == Kind::OpenBrace) {
        let start = header_start(&tokens[..open]);
        let (header, brace) = (&tokens[start..open], &tokens[open]);
        let (body, close, rest) = split_body(&tokens[open + 1..]);
        let words = match header {
            [keyword, name @ ..] if keyword.text == "protocol" && !name.is_empty() => name,
            name => name,
        };
        let before = &tokens[..start];
        let own_line = before.iter().rposition(|it| it.starts_line);
        let own_line = own_line.filter(|_| header.is_empty() && !brace.starts_line);
        report_strays(&before[..own_line.unwrap_or(start)], report);
        if let Some(name) = phrase::protocol_name(words, report) {
            if close.is_none() {
                let last = body.last().unwrap_or(brace);
                let message = format!("the `{{` of `{}` is never closed", name.text);
                report.push(
                    Diagnostic::error(code::SYNTAX, brace.span, message)
                        .related(last.span, "the protocol seems to end here")
                        .suggest("end the protocol with `}`"),
                );
            }
            blocks.push(Block {
                name,
                header: tokens[start].span.to(brace.span),
                body,
                close,
            });
        } else {
            let message = "expected the name of a protocol before `{`";
            report.push(Diagnostic::error(code::SYNTAX, brace.span, message).suggest(SHAPE));
        }
        tokens = rest;
    }
    report_strays(tokens, report);
    blocks
}

/// Where the last line's final words begin, with a `protocol` on the line before.
fn header_start(tokens: &[Token]) -> usize {
    let mut start = tokens.len();
    while start > 0 && tokens[start - 1].kind == Kind::Word {
        let is_line_start = tokens.get(start).is_some_and(|it| it.starts_line);
        if is_line_start && tokens[start - 1].text != "protocol" {
            break;
        }
        start -= 1;
    }
    start
}

/// The body, its closing brace and what follows. An unclosed body ends at the next header.
fn split_body(tokens: &[Token]) -> (&[Token], Option<Span>, &[Token]) {
    let mut depth = 0_usize;
    for (at, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::OpenBrace if tokens.get(at + 1).and_then(Token::as_heading).is_some() => {
                let (body, rest) = tokens.split_at(header_start(&tokens[..at]));
                return (body, None, rest);
            }
            Kind::OpenBrace => depth += 1,
            Kind::CloseBrace if depth > 0 => depth -= 1,
            Kind::CloseBrace => return (&tokens[..at], Some(token.span), &tokens[at + 1..]),
            _ => {}
        }
    }
    (tokens, None, &[])
}

/// One error for all that stands between two protocols, and one for each foreign header there.
fn report_strays(tokens: &[Token], report: &mut Report) {
    let mut is_reported = false;
    for line in tokens.chunk_by(|_, next| !next.starts_line) {
        let is_separator = |it: &&Token| matches!(it.kind, Kind::Comma | Kind::Semicolon);
        let (Some(first), Some(last)) = (line.iter().find(|it| !is_separator(it)), line.last())
        else {
            continue;
        };
        let span = first.span.to(last.span);
        if first.is("package") || first.is("import") {
            let message = format!("`{}` lines belong to another dialect of BSPL", first.text);
            report.push(
                Diagnostic::error(code::DIALECT, span, message)
                    .note("protocols in other files are named to the tool, as with `--import FILE`")
                    .suggest("delete this line"),
            );
        } else if !std::mem::replace(&mut is_reported, true) {
            report.push(complaint::invalid(first).unwrap_or_else(|| {
                let message = format!("{} is outside any protocol", complaint::quote(first));
                Diagnostic::error(code::SYNTAX, span, message)
                    .note("a comment begins with `//` or `#`")
                    .suggest(SHAPE)
            }));
        }
    }
}
