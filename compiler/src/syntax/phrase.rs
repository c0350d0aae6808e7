//! The grammar's actions: runs of words become names, parameters and messages.

use super::token::{Token, spell};
use super::tree::{Adornment, Message, Name, Parameter, Reference, Statement};
use crate::diagnostic::{Diagnostic, Report, code};
use crate::limits;
use crate::source::Span;

/// What stands between two commas in a list of parameters.
pub(crate) struct Phrase {
    pub(super) words: Vec<Token>,
    /// The words after the colon.
    pub(super) tags: Vec<Token>,
}

fn checked_name(mut text: String, span: Span, report: &mut Report) -> Name {
    if let Some((end, _)) = text.char_indices().nth(limits::NAME_CHARACTERS) {
        let limit = limits::NAME_CHARACTERS;
        let message = format!("this name is longer than the limit of {limit} characters");
        report.push(Diagnostic::error(code::LIMIT, span, message).suggest("shorten it"));
        text.truncate(end);
    } else if text.contains('.') {
        report.push(
            Diagnostic::error(code::SYNTAX, span, format!("the name `{text}` holds a dot"))
                .note("dots number the messages that share a name, as in `offer.2`")
                .suggest(format!("write `{}`", text.replace('.', "-"))),
        );
    }
    Name { text, span }
}

fn name(word: &Token, report: &mut Report) -> Name {
    checked_name(word.text.clone(), word.span, report)
}

/// The words as one name, unless there are none.
pub(super) fn protocol_name(words: &[Token], report: &mut Report) -> Option<Name> {
    let span = words.first()?.span.to(words.last()?.span);
    Some(checked_name(spell(words), span, report))
}

fn missing_comma(before: &Token) -> Diagnostic {
    let message = format!("expected `,` before `{}`", before.text);
    Diagnostic::error(code::SYNTAX, before.span, message)
        .suggest("part the items of a list with commas, and the words of a name with `-` or `_`")
}

pub(super) fn roles(runs: Vec<Vec<Token>>, report: &mut Report) -> Vec<Name> {
    let mut names = Vec::new();
    for run in runs {
        if let Some(second) = run.get(1) {
            report.push(missing_comma(second));
        }
        names.extend(run.iter().map(|word| name(word, report)));
    }
    names
}

pub(super) fn parameters(phrases: Vec<Phrase>, report: &mut Report) -> Vec<Parameter> {
    let mut parameters = Vec::new();
    for Phrase { words, tags } in phrases {
        // Tags end at an adornment or with their line: more words than that lack a comma.
        let is_tag = |(at, it): &(usize, &Token)| {
            Adornment::of(it).is_none() && (*at == 0 || !it.starts_line)
        };
        let (tags, strays) = tags.split_at(tags.iter().enumerate().take_while(is_tag).count());
        read_parameters(&words, &mut parameters, report);
        if let Some(parameter) = parameters.last_mut() {
            add_tags(parameter, tags);
        }
        if let Some(stray) = strays.first() {
            report.push(missing_comma(stray));
            read_parameters(strays, &mut parameters, report);
        }
    }
    parameters
}

/// Reads one parameter or, where commas are missing, several.
fn read_parameters(mut words: &[Token], parameters: &mut Vec<Parameter>, report: &mut Report) {
    let mut is_reported = false;
    while let Some(first) = words.first() {
        let (mut adornment, mut key) = (None, false);
        // The last word is the name, even if it is spelt like a keyword.
        while let [word, _, ..] = words {
            if adornment.is_none() && Adornment::of(word).is_some() {
                adornment = Adornment::of(word);
            } else if !key && word.is("key") && !words[1].is("key") {
                key = true;
            } else {
                break;
            }
            words = &words[1..];
        }
        let is_key_after = words.get(1).is_some_and(|word| word.is("key"));
        let (own, rest) = words.split_at(1 + usize::from(is_key_after));
        parameters.push(Parameter {
            span: first.span.to(own[own.len() - 1].span),
            adornment,
            name: name(&own[0], report),
            key: key || is_key_after,
            tags: Vec::new(),
        });
        if let Some(next) = rest.first()
            && !std::mem::replace(&mut is_reported, true)
        {
            report.push(missing_comma(next));
        }
        words = rest;
    }
}

fn add_tags(parameter: &mut Parameter, tags: &[Token]) {
    for tag in tags {
        parameter.span = parameter.span.to(tag.span);
        if tag.is("key") {
            parameter.key = true;
        } else {
            parameter.tags.push(Name {
                text: tag.text.clone(),
                span: tag.span,
            });
        }
    }
}

pub(super) fn message(
    span: Span,
    sender: &Token,
    mut recipients: Vec<Vec<Token>>,
    after_colon: Option<Vec<Token>>,
    parameters: Option<Vec<Parameter>>,
    report: &mut Report,
) -> Statement {
    // With no colon, the name is what follows the last recipient.
    let words = after_colon.or_else(|| Some(recipients.last_mut()?.split_off(1)));
    let words = words.unwrap_or_default();
    let (Some(first), Some(last), false) = (words.first(), words.last(), recipients.is_empty())
    else {
        let message = "this message needs both a recipient and a name";
        report.push(
            Diagnostic::error(code::SYNTAX, span, message).suggest(super::complaint::MESSAGE_SHAPE),
        );
        return Statement::BrokenStep;
    };
    if words.len() > 1 {
        let message = "the name of a message is one word";
        report.push(
            Diagnostic::error(code::SYNTAX, first.span.to(last.span), message)
                .suggest(format!("write `{}`", spell(&words).replace(' ', "-"))),
        );
    }
    Statement::Message(Message {
        span,
        sender: name(sender, report),
        recipients: roles(recipients, report),
        name: name(first, report),
        parameters: parameters.unwrap_or_default(),
    })
}

pub(super) fn reference(
    span: Span,
    words: &[Token],
    mut arguments: Vec<Parameter>,
    after_bar: Option<Vec<Parameter>>,
    report: &mut Report,
) -> Statement {
    let bar = after_bar.is_some().then_some(arguments.len());
    arguments.extend(after_bar.unwrap_or_default());
    protocol_name(words, report).map_or(Statement::BrokenStep, |protocol| {
        Statement::Reference(Reference {
            span,
            protocol,
            arguments,
            bar,
        })
    })
}
