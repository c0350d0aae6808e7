//! Edits that cure a fault, and the lines that result from them.

use enact_core::collections::SharedSort;

use super::subject::Subject;
use crate::diagnostic::{Diagnostic, Edit, wording};
use crate::source::{Span, split_lines};
use crate::syntax::tree::{self, Statement};

const LINES_SHOWN: usize = 12;

pub(super) struct Mend<'a> {
    subject: &'a Subject<'a>,
    /// Each lies within one statement, and none overlaps another.
    changes: Vec<Edit>,
    /// New statements, each with the one that it is to follow.
    additions: Vec<(Span, String)>,
}

impl<'a> Mend<'a> {
    pub(super) fn new(subject: &'a Subject<'a>) -> Self {
        Self {
            subject,
            changes: Vec::new(),
            additions: Vec::new(),
        }
    }

    pub(super) fn replace(&mut self, span: Span, text: String) {
        self.changes.push(Edit { span, text });
    }

    pub(super) fn append(&mut self, after: Span, text: String) {
        let start = after.end;
        self.replace(Span { start, ..after }, text);
    }

    pub(super) fn add_statement(&mut self, after: Span, text: String) {
        self.additions.push((after, text));
    }

    pub(super) fn respell(
        &mut self,
        written: &tree::Parameter,
        change: impl FnOnce(&mut tree::Parameter),
    ) {
        let mut changed = written.clone();
        change(&mut changed);
        self.replace(written.span, changed.to_string());
    }

    pub(super) fn declare_private(&mut self, items: &str) {
        let statements = || self.subject.syntax.statements.iter().rev();
        let last_private = statements().find_map(|it| match it {
            Statement::Private(list) => list.items.last(),
            _ => None,
        });
        let public = statements().find(|it| matches!(it, Statement::Parameters(_)));
        if let Some(last) = last_private {
            self.append(last.span, format!(", {items}"));
        } else if let Some(public) = public.and_then(Statement::span) {
            self.add_statement(public, format!("private {items}"));
        }
    }

    /// Leaves a private parameter a key just where it was one, except in some of the protocol's
    /// own messages. For that it is marked in each message, and no longer in `private`.
    pub(super) fn mark_key_singly(&mut self, key: usize, except: &[usize]) {
        let subject = self.subject;
        let was_declared = subject.is_declared_key(key);
        for declaration in subject.declarations(key) {
            if declaration.key {
                self.respell(declaration, |it| it.key = false);
            }
        }
        let is_key = |it: &&tree::Parameter| it.name.text == subject.name(key);
        for message in subject.syntax.messages() {
            let is_excepted = |&it: &usize| subject.message(it).span == message.name.span;
            for written in message.parameters.iter().filter(is_key) {
                let is_carried = written.adornment != Some(tree::Adornment::Nil);
                let stays = (written.key || (was_declared && is_carried))
                    && !except.iter().any(is_excepted);
                if stays != written.key {
                    self.respell(written, |it| it.key = stays);
                }
            }
        }
        for reference in subject.syntax.references() {
            let arguments = subject.program.parameter_arguments(reference);
            for written in arguments.iter().filter(is_key) {
                if was_declared && !written.key {
                    self.respell(written, |it| it.key = true);
                }
            }
        }
    }

    /// Gives a warning the edits, and a suggestion that shows their result after `advice`.
    pub(super) fn offer(mut self, warning: Diagnostic, advice: &str) -> Diagnostic {
        self.changes.shared_sort_by_key(|it| it.span);
        let mut warning = warning.suggest(format!("{advice}:{}", self.lines()));
        let additions = self.additions.iter();
        warning.edits = (additions.map(|(after, text)| self.insertion(*after, text))).collect();
        warning.edits.splice(0..0, self.changes.iter().cloned());
        warning.edits.shared_sort_by_key(|it| it.span);
        // An edit could part a brace of LaTeX from its fellow.
        if (self.changes.iter()).any(|it| self.text(it.span).contains(['\\', '$'])) {
            warning.edits.clear();
        }
        warning
    }

    fn text(&self, span: Span) -> &'a str {
        &self.subject.program.units[span.file].source.text[span.range()]
    }

    /// Without their line ending.
    fn lines_of(&self, span: Span) -> Span {
        let lines = self.subject.program.units[span.file].lines;
        let whole = Span {
            start: lines.range(lines.index(span.start)).start,
            end: lines.range(lines.index(span.end)).end,
            ..span
        };
        let length = self.text(whole).trim_end_matches(['\r', '\n']).len();
        Span {
            end: whole.start + length,
            ..whole
        }
    }

    /// Puts a statement on a line of its own, after any comment on the statement before.
    fn insertion(&self, after: Span, statement: &str) -> Edit {
        let line = self.lines_of(after);
        let text = self.text(line);
        let indent = &text[..text.len() - text.trim_start().len()];
        let rest = text[after.end - line.start..].trim_start();
        let is_comment = rest.starts_with("//") || rest.starts_with('#');
        let end = if is_comment { line.end } else { after.end };
        let source = &self.subject.program.units[after.file].source.text;
        Edit {
            span: Span {
                start: end,
                end,
                ..after
            },
            text: format!("{}{indent}{statement}", crate::source::line_ending(source)),
        }
    }

    /// The part of a statement that lies on the lines of a span.
    fn excerpt(&self, span: Span) -> Span {
        let protocols = &self.subject.program.units[span.file].tree.protocols;
        let statements = protocols.iter().flat_map(|it| &it.statements);
        let statement = (statements.filter_map(Statement::span))
            .find(|it| it.start <= span.start && span.end <= it.end);
        let (line, statement) = (self.lines_of(span), statement.unwrap_or(span));
        Span {
            start: line.start.max(statement.start),
            end: line.end.min(statement.end),
            ..span
        }
    }

    /// Each changed line after its number and each new one after `+`, all after line breaks.
    fn lines(&self) -> String {
        let mut lines = Vec::new();
        let mut changes = self.changes.iter().peekable();
        while lines.len() < LINES_SHOWN
            && let Some(first) = changes.peek()
        {
            let mut rest = self.excerpt(first.span);
            let unit = &self.subject.program.units[rest.file];
            let (place, number) = (rest, unit.lines.index(rest.start) + 1);
            let mut text = String::new();
            while let Some(edit) =
                changes.next_if(|it| it.span.file == rest.file && it.span.start <= rest.end)
            {
                let end = edit.span.start;
                text.extend([self.text(Span { end, ..rest }), &edit.text]);
                (rest.start, rest.end) = (edit.span.end, rest.end.max(edit.span.end));
            }
            text.push_str(self.text(rest));
            let margin = match place.file {
                0 => number.to_string(),
                _ => format!("{}:{number}", unit.source.name),
            };
            let text: Vec<_> = split_lines(&text).map(str::trim).collect();
            lines.push((place, margin, text.join(" ")));
        }
        let additions = self.additions.iter();
        lines.extend(additions.map(|(after, text)| (*after, "+".to_owned(), text.clone())));
        lines.shared_sort_by_key(|(place, ..)| (place.file, place.end));
        let width = lines.iter().map(|it| it.1.len()).max().unwrap_or(0);
        let mut lines: Vec<_> = (lines.iter())
            .map(|(_, margin, text)| format!("\n  {margin:>width$} | {text}"))
            .collect();
        if let more @ 1.. = changes.count() {
            lines.push(format!(
                "\n  ... {} like these",
                wording::count(more, "more change")
            ));
        }
        lines.concat()
    }
}
