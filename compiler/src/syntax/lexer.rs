//! Text to tokens and comments. LaTeX markup and the many arrows end here.

use logos::{Lexer, Logos};
use smol_str::SmolStr;
use unicode_normalization::UnicodeNormalization;

use self::raw::Raw;
use super::literal;
use super::token::{Kind, Token};
use crate::diagnostic::{Diagnostic, Report, code};
use crate::source::Span;

#[rustfmt::skip]
#[allow(clippy::all, clippy::pedantic, clippy::unwrap_used, unused)]
mod raw {
    use super::*;
    include!("generated/raw.rs");
}

fn rest_of_line(lexer: &mut Lexer<'_, Raw>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(['\n', '\r']).unwrap_or(rest.len()));
}

/// JSON has strings, in which nothing of BSPL or LaTeX counts.
fn rest_of_default(lexer: &mut Lexer<'_, Raw>) -> Kind {
    lexer.bump(literal::extent(lexer.remainder()));
    Kind::Default
}

/// A listing's options may run over several lines.
fn rest_of_environment(lexer: &mut Lexer<'_, Raw>) {
    let rest = lexer.remainder();
    let after_name = rest.trim_start_matches(char::is_alphabetic);
    if let Some(options) = after_name.strip_prefix("}[")
        && let Some(end) = options.find(['[', ']'])
        && options[end..].starts_with(']')
    {
        lexer.bump(rest.len() - options.len() + end);
    }
    rest_of_line(lexer);
}

fn rest_of_block(lexer: &mut Lexer<'_, Raw>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find("*/").map_or(rest.len(), |at| at + 2));
}

fn is_letter(c: char) -> bool {
    unicode_ident::is_xid_continue(c) || c == '@'
}

fn is_typeset_dash(c: char) -> bool {
    matches!(c, '\u{2010}' | '\u{2011}' | '\u{2212}')
}

/// A word as it reads: composed, with plain dashes, and without ligatures or LaTeX.
fn normalise(word: &str) -> SmolStr {
    if word.is_ascii() && !word.contains(['\\', '$', '{', '}']) {
        return word.into();
    }
    let mut plain = String::new();
    for c in word.nfc() {
        match c {
            '\\' | '$' | '{' | '}' => {}
            '\u{fb00}'..='\u{fb06}' => plain.extend(std::iter::once(c).nfkc()),
            _ if is_typeset_dash(c) => plain.push('-'),
            _ => plain.push(c),
        }
    }
    plain.into()
}

/// The length of a subscript such as `_{12}` at the start of a text.
fn braced_subscript(text: &str) -> Option<usize> {
    let inside = text.strip_prefix("_{")?;
    let rest = inside.trim_start_matches(is_letter).strip_prefix('}')?;
    Some(text.len() - rest.len())
}

/// A dash belongs to the word unless it begins an arrow. A dot between letters does too, for
/// the sake of tags such as `java.lang.String`.
fn rest_of_word(lexer: &mut Lexer<'_, Raw>) -> bool {
    if !lexer.slice().ends_with(is_letter) {
        return false;
    }
    let mut is_in_subscript = false;
    loop {
        let rest = lexer.remainder();
        let length = match rest.chars().next() {
            Some('_') => braced_subscript(rest).unwrap_or(1),
            Some('$') if rest.starts_with("$_") || is_in_subscript => {
                is_in_subscript = !is_in_subscript;
                1
            }
            Some(c) if is_letter(c) => c.len_utf8(),
            Some('-') if !rest.starts_with("->") && !rest.starts_with("-->") => 1,
            Some(c) if is_typeset_dash(c) && rest[c.len_utf8()..].starts_with(is_letter) => {
                c.len_utf8()
            }
            Some('.') if rest[1..].starts_with(is_letter) => 1,
            Some('\\') if rest.starts_with(r"\_") => 2,
            _ => return true,
        };
        lexer.bump(length);
    }
}

/// What a LaTeX command with no argument stands for; `None` for mere spacing.
fn command(written: &str) -> Option<(Kind, &str)> {
    let name = written.trim_matches(['\\', '{', '}']);
    Some(match name {
        "mo" | "mapsto" | "longmapsto" | "to" | "rightarrow" | "longrightarrow"
        | "textrightarrow" => (Kind::Arrow, written),
        "role" | "roles" => (Kind::Word, "roles"),
        "param" | "params" | "parameter" | "parameters" | "pub" | "public" => {
            (Kind::Word, "parameters")
        }
        "priv" | "private" => (Kind::Word, "private"),
        "in" | "inn" => (Kind::Word, "in"),
        "out" | "nil" | "opt" | "any" | "key" | "protocol" => (Kind::Word, name),
        "mid" => (Kind::Bar, written),
        "quad" | "qquad" | "ulcorner" | "urcorner" => return None,
        _ => (Kind::Invalid, written),
    })
}

pub(crate) struct Lexed {
    pub(crate) tokens: Vec<Token>,
    pub(crate) comments: Vec<Span>,
    /// The `\begin` and `\end` lines of LaTeX listings.
    pub(crate) environments: Vec<Span>,
}

pub(crate) fn lex(file: usize, text: &str, report: &mut Report) -> Lexed {
    let (mut tokens, mut comments, mut environments) = (Vec::new(), Vec::new(), Vec::new());
    let mut starts_line = true;
    let mut open_wrappers = 0_usize;
    let mut sevens = 0_usize;
    for (raw, range) in Raw::lexer(text).spanned() {
        let written = &text[range.clone()];
        let span = Span {
            file,
            start: range.start,
            end: range.end,
        };
        let (kind, text) = match raw {
            Ok(Raw::Newline) => {
                (starts_line, open_wrappers) = (true, 0);
                continue;
            }
            Ok(raw @ (Raw::LineComment | Raw::BlockComment)) => {
                if raw == Raw::BlockComment && !written[2..].ends_with("*/") {
                    report.push(unclosed_comment(span));
                }
                starts_line |= written.contains(['\n', '\r']);
                comments.push(span);
                continue;
            }
            Ok(Raw::Environment) => {
                environments.push(span);
                continue;
            }
            Ok(Raw::Markup) => continue,
            Ok(Raw::Wrapper) => {
                open_wrappers += 1;
                // `\out{x}` says something of `x`, where `\role{A}` is only a font.
                match command(written) {
                    Some((kind, word @ ("in" | "out" | "nil" | "opt" | "any" | "key"))) => {
                        (kind, word.into())
                    }
                    _ => continue,
                }
            }
            Ok(Raw::CloseBrace) if open_wrappers > 0 => {
                open_wrappers -= 1;
                continue;
            }
            Ok(Raw::CloseBrace) => (Kind::CloseBrace, SmolStr::new(written)),
            Ok(Raw::Command) => match command(written) {
                Some((kind, text)) => (kind, text.into()),
                None => continue,
            },
            Ok(Raw::Word) => (Kind::Word, normalise(written)),
            Ok(Raw::Arrow) => (Kind::Arrow, SmolStr::new(written)),
            Ok(Raw::OtherArrow) => {
                let message = format!("`{written}` is not BSPL's arrow");
                report.push(Diagnostic::error(code::DIALECT, span, message).suggest("write `->`"));
                (Kind::Arrow, SmolStr::new(written))
            }
            Ok(Raw::Punctuation(kind)) => (kind, SmolStr::new(written)),
            Err(()) => (Kind::Invalid, SmolStr::new(written)),
        };
        if kind == Kind::Arrow
            && text.ends_with('→')
            && ends_with_half_an_arrow(&tokens, span, sevens > 1)
        {
            tokens.pop();
            sevens -= 1;
        }
        sevens += usize::from(text == "7");
        tokens.push(Token {
            kind,
            text,
            span,
            starts_line,
        });
        starts_line = false;
    }
    Lexed {
        tokens,
        comments,
        environments,
    }
}

/// Text copied from a paper's PDF has `B 7→ S` where the page shows `B ↦ S`. Where `7` is
/// also a name, only the start of a line tells the two apart.
fn ends_with_half_an_arrow(tokens: &[Token], arrow: Span, seven_is_name: bool) -> bool {
    matches!(tokens, [.., sender, seven]
        if sender.kind == Kind::Word && (sender.starts_line || !seven_is_name)
            && seven.is("7") && !seven.starts_line && seven.span.end == arrow.start)
}

fn unclosed_comment(comment: Span) -> Diagnostic {
    let opening = Span {
        end: comment.start + 2,
        ..comment
    };
    Diagnostic::error(code::SYNTAX, opening, "this comment is never closed")
        .suggest("end it with `*/`")
}
