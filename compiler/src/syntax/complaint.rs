//! Words for what the parser refuses.

use std::convert::Infallible;

use lalrpop_util::ParseError;

use super::token::{Kind, Token};
use super::tree::Statement;
use crate::diagnostic::{Diagnostic, Report, code, wording};
use crate::model::Quantifier;
use crate::source::Span;

pub(super) const MESSAGE_SHAPE: &str =
    "a message is written `Sender -> Recipient: Name[in a, out b]`";

pub(super) const ROLES_SHAPE: &str =
    "roles are names, with no type or count, as in `roles Buyer, many Seller`";

const REFERENCE_SHAPE: &str = "a reference `Protocol(Role, in a, out b)`";

pub(super) const LIST_SHAPE: &str =
    "the items of a list are written like `out id: key uuid`, and parted by commas";

const SENDER_FIRST: &str = "put the sender first, as in `Sender -> Recipient`";

type Fault = ParseError<Span, Token, Infallible>;

pub(super) fn broken_list(fault: Fault, shape: &str, report: &mut Report) -> Statement {
    let mut error = describe(fault);
    if matches!(
        error.suggestion.as_deref(),
        Some(MESSAGE_SHAPE | SENDER_FIRST)
    ) {
        error = error.suggest(shape);
    }
    report.push(error);
    Statement::BrokenDeclaration
}

/// A statement that begins with a word and is no message may be a list with a misspelt heading.
pub(super) fn broken_head(first: &Token, fault: Fault, report: &mut Report) -> Statement {
    let is_alone = matches!(&fault, ParseError::UnrecognizedToken { token, expected }
        if matches!(token.1.kind, Kind::End | Kind::Colon) && expected == &["\"->\""]);
    if first.is("messages") && is_alone {
        let message = "messages have no heading in BSPL";
        let error = Diagnostic::error(code::DIALECT, first.span, message);
        report.push(error.suggest(format!("delete {}", quote(first))));
        return Statement::BrokenStep;
    }
    let lacks_arrow = matches!(&fault, ParseError::UnrecognizedToken { token, expected }
        if matches!(token.1.kind, Kind::Word | Kind::Colon) && expected == &["\"->\""]);
    if first.is_key_heading() && lacks_arrow {
        let error = Diagnostic::error(code::SYNTAX, first.span, "keys have no line of their own");
        report.push(error.suggest("mark each in its list, as in `parameters out id key`"));
        return Statement::BrokenDeclaration;
    }
    let keywords = Quantifier::ALL.map(Quantifier::keyword);
    let keywords = keywords.into_iter().chain(["commitment"]);
    let meant = (first.misspelt_heading()).or_else(|| wording::nearest(&first.text, keywords));
    let Some(keyword) = meant.filter(|_| lacks_arrow) else {
        report.push(describe(fault));
        return Statement::BrokenStep;
    };
    let message = format!("{} is not a keyword", quote(first));
    let error = Diagnostic::error(code::SYNTAX, first.span, message);
    report.push(error.suggest(format!("did you mean `{keyword}`?")));
    Statement::BrokenDeclaration
}

pub(super) fn describe(error: Fault) -> Diagnostic {
    let (token, expected) = match error {
        ParseError::UnrecognizedToken { token, expected } => (token.1, expected),
        ParseError::ExtraToken { token } => (token.1, Vec::new()),
        ParseError::InvalidToken { location } | ParseError::UnrecognizedEof { location, .. } => {
            return Diagnostic::error(code::SYNTAX, location, "the protocol breaks off here");
        }
    };
    if let Some(diagnostic) = invalid(&token) {
        return diagnostic;
    }
    let expects = |terminal: &str| expected.iter().any(|it| it.trim_matches('"') == terminal);
    let closer = [">", "]", ")"].into_iter().find(|closer| expects(closer));
    let wanted = match closer {
        Some(closer) if token.kind == Kind::End || closer == ">" => format!("`{closer}`"),
        Some(closer) => format!("`,` or `{closer}`"),
        None => list(&expected),
    };
    let place = if token.kind == Kind::End {
        " after"
    } else {
        ", found"
    };
    let message = format!("expected {wanted}{place} {}", quote(&token));
    let suggestion = match token.kind {
        _ if expects(">") || matches!(token.kind, Kind::OpenAngle | Kind::CloseAngle) => {
            "a list's type follows a colon, as in `stops: list<Stop>`".to_owned()
        }
        Kind::OpenSquare if expects("->") || expected == ["END"] => {
            format!("{MESSAGE_SHAPE}, and {REFERENCE_SHAPE}")
        }
        Kind::Comma if expects("->") => "give the message one sender".to_owned(),
        Kind::End | Kind::CloseSquare | Kind::CloseRound if closer.is_some() => {
            format!("close the list with `{}`", closer.unwrap_or_default())
        }
        _ if closer.is_some() => LIST_SHAPE.to_owned(),
        _ => MESSAGE_SHAPE.to_owned(),
    };
    Diagnostic::error(code::SYNTAX, token.span, message).suggest(suggestion)
}

/// The terminals worth suggesting, in English.
fn list(expected: &[String]) -> String {
    let items = expected.iter().filter_map(|it| match it.trim_matches('"') {
        "WORD" => Some("a name".to_owned()),
        "END" | "DEFAULT" | "(" | "|" | "<" => None,
        punctuation => Some(format!("`{punctuation}`")),
    });
    match items.collect::<Vec<_>>().as_slice() {
        [] => "the end of the line".to_owned(),
        items => wording::join(items, "or"),
    }
}

pub(super) fn quote(token: &Token) -> String {
    const SHOWN: usize = 40;
    match token.text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("`{}…`", &token.text[..end]),
        None => format!("`{}`", token.text),
    }
}

/// The complaint about a token that has no place anywhere in the language, if this is one.
pub(super) fn invalid(token: &Token) -> Option<Diagnostic> {
    if token.kind == Kind::Default {
        let error = Diagnostic::error(code::SYNTAX, token.span, "unexpected `=`");
        return Some(error.suggest(
            "a default follows a parameter's type, as in `weight: int = 0`, and an arrow is written `->`",
        ));
    }
    if token.kind != Kind::Invalid {
        return None;
    }
    let first = token.text.chars().next()?;
    let suggestion = match first {
        '\\' => "write plain BSPL in place of this LaTeX",
        '\0' => "save the file as UTF-8",
        '`' => "delete the Markdown round the protocol",
        '\u{1b}' => "remove the terminal's colour codes",
        '\u{ff01}'..='\u{ff5e}' => "write the ASCII character in place of this full-width one",
        '?' => "only a record's field can be optional; a parameter can have a default, as in `= 0`",
        '%' => "begin a comment with `//` or `#`",
        '<' | '←' => SENDER_FIRST,
        '-' | '>' | '=' => "an arrow is written `->`",
        '{' | '}' => "a message's parameters go between `[` and `]`",
        ';' => "part the items of a list with commas",
        '"' | '\'' | '“' | '”' | '‘' | '’' => "write names without quotes or primes",
        '.' | '…' => "write out what the dots stand for, or delete them",
        _ => "a name holds letters, digits, `-`, `_` and `@`",
    };
    let message = if first.is_ascii_graphic() {
        format!("unexpected {}", quote(token))
    } else {
        let code_point = u32::from(first);
        format!("unexpected `{}` (U+{code_point:04X})", first.escape_debug())
    };
    Some(Diagnostic::error(code::SYNTAX, token.span, message).suggest(suggestion))
}

pub(super) fn round_brackets(span: Span) -> Diagnostic {
    let message = "a message's parameters go in square brackets";
    Diagnostic::error(code::DIALECT, span, message)
        .note("round brackets are for references to other protocols")
        .suggest("replace `(` and `)` with `[` and `]`")
}
