//! Diagnostics as text, with excerpts of their sources.

use std::ops::Range;

use codespan_reporting::diagnostic::{self as codespan, Label};
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Chars, Config, DisplayStyle, Styles, StylesWriter};

use super::{Diagnostic, Severity};
use crate::source::{Lines, Source, Span};

/// An excerpt of a longer line would bury the message.
const LONGEST_EXCERPT_LINE: usize = 4_000;

/// Sources with their lines, as the renderer wants them.
pub(crate) struct Pages<'a> {
    pub(crate) sources: &'a [Source],
    pub(crate) lines: &'a [Lines],
}

impl Pages<'_> {
    pub(crate) fn render(&self, diagnostic: &Diagnostic, colour: bool) -> String {
        let related = diagnostic.related.iter().map(|(span, _)| span);
        let fits = related.chain([&diagnostic.span]).all(|&it| self.fits(it));
        let config = Config {
            chars: Chars::ascii(),
            display_style: if fits {
                DisplayStyle::Rich
            } else {
                DisplayStyle::Medium
            },
            ..Config::default()
        };
        let mut buffer = if colour {
            Buffer::ansi()
        } else {
            Buffer::no_color()
        };
        let styles = Styles::default();
        let mut writer = StylesWriter::new(&mut buffer, &styles);
        if term::emit_to_write_style(&mut writer, &config, self, &convert(diagnostic)).is_err() {
            return format!("{}\n", diagnostic.message);
        }
        let is_layout = |c: char| c == '\n' || (colour && c == '\u{1b}');
        String::from_utf8_lossy(buffer.as_slice())
            .replace(|c: char| c.is_control() && !is_layout(c), "")
    }

    /// The line and column where a span starts, counted from 1 and in characters.
    pub(crate) fn position(&self, span: Span) -> (usize, usize) {
        self.location(span.file, span.start)
            .map_or((1, 1), |at| (at.line_number, at.column_number))
    }

    fn fits(&self, span: Span) -> bool {
        self.lines.get(span.file).is_some_and(|lines| {
            (lines.index(span.start)..=lines.index(span.end))
                .all(|line| lines.range(line).len() <= LONGEST_EXCERPT_LINE)
        })
    }
}

fn convert(diagnostic: &Diagnostic) -> codespan::Diagnostic<usize> {
    let severity = match diagnostic.severity {
        Severity::Error => codespan::Severity::Error,
        Severity::Warning => codespan::Severity::Warning,
    };
    let span = diagnostic.span;
    let related = (diagnostic.related.iter())
        .map(|(span, label)| Label::secondary(span.file, span.range()).with_message(label));
    let notes = diagnostic.notes.iter().map(|it| format!("note: {it}"));
    let help = diagnostic.suggestion.iter().map(|it| format!("help: {it}"));
    codespan::Diagnostic::new(severity)
        .with_code(diagnostic.code)
        .with_message(&diagnostic.message)
        .with_label(Label::primary(span.file, span.range()).with_message(&diagnostic.label))
        .with_labels_iter(related)
        .with_notes_iter(notes.chain(help))
}

impl<'a> Files<'a> for Pages<'_> {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, file: usize) -> Result<&'a str, Error> {
        Ok(&self.sources.get(file).ok_or(Error::FileMissing)?.name)
    }

    fn source(&'a self, file: usize) -> Result<&'a str, Error> {
        Ok(&self.sources.get(file).ok_or(Error::FileMissing)?.text)
    }

    fn line_index(&'a self, file: usize, byte: usize) -> Result<usize, Error> {
        Ok(self.lines.get(file).ok_or(Error::FileMissing)?.index(byte))
    }

    fn line_range(&'a self, file: usize, line: usize) -> Result<Range<usize>, Error> {
        Ok(self.lines.get(file).ok_or(Error::FileMissing)?.range(line))
    }
}
