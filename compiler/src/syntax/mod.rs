//! Text to syntax tree: `lexer`, then `layout`, then the grammar, whose actions are in `phrase`.

mod comments;
pub(crate) mod commitment;
mod complaint;
mod declaration;
pub(crate) mod expression;
#[rustfmt::skip]
#[allow(clippy::all, clippy::pedantic, clippy::unwrap_used, unreachable_pub, unused_imports)]
#[path = "generated/grammar.rs"]
mod grammar;
mod layout;
pub(crate) mod lexer;
pub(crate) mod literal;
mod outline;
mod phrase;
pub(crate) mod query;
pub(crate) mod token;
pub(crate) mod tree;

use crate::diagnostic::{Diagnostic, Report, code};
use crate::limits;
use crate::source::{Lines, Span};

/// Reads as much as it can. What it has to skip is reported, and marked in the tree.
pub(crate) fn parse(file: usize, text: &str, lines: &Lines, report: &mut Report) -> tree::File {
    let top = Span {
        file,
        start: 0,
        end: 0,
    };
    if text.len() > limits::FILE_BYTES {
        let limit = limits::FILE_BYTES >> 20;
        let message = format!("the text is larger than the limit of {limit} MiB");
        report.push(Diagnostic::error(code::LIMIT, top, message).suggest("split it into files"));
        return tree::File::default();
    }
    let errors = report.errors();
    let lexer::Lexed {
        mut tokens,
        comments,
        environments,
    } = lexer::lex(file, text, report);
    outline::drop_line_numbers(&mut tokens, report);
    let mut asides = [comments.as_slice(), &environments].concat();
    asides.sort_unstable();
    let comments = comments::attach(text, lines, &comments, &tokens);
    let (blocks, types) = outline::blocks(&tokens, report);
    if blocks.is_empty() && types.is_empty() && report.errors() == errors {
        report.push(
            Diagnostic::error(code::SYNTAX, top, "the text holds no protocol")
                .suggest(outline::SHAPE),
        );
    }
    let names = blocks.iter().map(|it| it.name.text.as_str()).collect();
    let parser = grammar::BodyParser::new();
    let protocols = blocks.iter().map(|block| {
        let tokens = layout::mark_statements(&block.body, &names);
        let located = tokens.iter().map(|it| (it.span, it.clone(), it.span));
        let statements = parser.parse(text, report, located).unwrap_or_else(|error| {
            report.push(complaint::describe(error));
            vec![tree::Statement::BrokenDeclaration]
        });
        tree::Protocol {
            name: block.name.clone(),
            header: block.header,
            close: block.close,
            statements,
            marked: tokens,
        }
    });
    tree::File {
        protocols: protocols.collect(),
        types,
        comments,
        tokens,
        asides,
    }
}
