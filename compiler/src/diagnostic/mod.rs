//! What the compiler has to say about a source, apart from how it is shown.

pub(crate) mod code;
pub(crate) mod render;
pub(crate) mod wording;

use enact_core::collections::SharedSort;

use crate::limits;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: &'static str,
    /// One line that makes sense alone.
    pub message: String,
    pub span: Span,
    /// What to write under `span`; it may be empty.
    pub label: String,
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    /// How to mend it.
    pub suggestion: Option<String>,
    /// What carries the suggestion out, if that needs no choice. They are in order.
    pub edits: Vec<Edit>,
}

/// New text for a span, which may be empty.
#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Diagnostic {
    pub(crate) fn error(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code,
            message: message.into(),
            span,
            label: String::new(),
            related: Vec::new(),
            notes: Vec::new(),
            suggestion: None,
            edits: Vec::new(),
        }
    }

    pub(crate) fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(code, span, message)
        }
    }

    pub(crate) fn label(mut self, label: impl Into<String>) -> Self {
        self.label = label.into();
        self
    }

    pub(crate) fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn suggest(mut self, suggestion: impl Into<String>) -> Self {
        self.suggestion = Some(suggestion.into());
        self
    }
}

/// Gathers diagnostics, up to a limit for each severity.
#[derive(Debug, Default)]
pub(crate) struct Report {
    kept: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    pub(crate) ignores_warnings: bool,
    /// The codes of warnings that the user has allowed.
    hidden: Vec<&'static str>,
}

impl Report {
    pub(crate) fn hiding(hidden: Vec<&'static str>) -> Self {
        Self {
            hidden,
            ..Self::default()
        }
    }

    pub(crate) fn push(&mut self, diagnostic: Diagnostic) {
        let count = match diagnostic.severity {
            Severity::Error => &mut self.errors,
            Severity::Warning
                if self.ignores_warnings || self.hidden.contains(&diagnostic.code) =>
            {
                return;
            }
            Severity::Warning => &mut self.warnings,
        };
        *count += 1;
        if *count <= limits::DIAGNOSTICS {
            self.kept.push(diagnostic);
        }
    }

    /// For a warning that takes work to word, which is spared if it would not be shown.
    pub(crate) fn warn_with(&mut self, code: &str, warning: impl FnOnce() -> Diagnostic) {
        if self.hidden.contains(&code) {
            return;
        }
        if self.warnings < limits::DIAGNOSTICS {
            self.push(warning());
        } else {
            self.warnings += 1;
        }
    }

    /// For a fault that every protocol which references the faulty one would repeat.
    pub(crate) fn push_once(&mut self, diagnostic: Diagnostic) {
        let is_same = |it: &Diagnostic| it.code == diagnostic.code && it.span == diagnostic.span;
        if !self.kept.iter().any(is_same) {
            self.push(diagnostic);
        }
    }

    pub(crate) fn errors(&self) -> usize {
        self.errors
    }

    /// Searches for advice stop once diagnostics overflow, so that their cost is bounded.
    pub(crate) fn has_room(&self) -> bool {
        self.errors + self.warnings < limits::DIAGNOSTICS
    }

    /// The candidate that `name` is most likely a misspelling of, while there is room.
    pub(crate) fn nearest<'a>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Option<&'a str> {
        self.has_room()
            .then(|| wording::nearest(name, candidates))?
    }

    /// The diagnostics in source order.
    pub(crate) fn finish(mut self) -> Vec<Diagnostic> {
        self.kept
            .shared_sort_by_key(|it| (it.span.file, it.span.start));
        for (severity, count, noun) in [
            (Severity::Error, self.errors, "more error"),
            (Severity::Warning, self.warnings, "more warning"),
        ] {
            if count > limits::DIAGNOSTICS
                && let Some(last) = self.kept.iter_mut().rfind(|it| it.severity == severity)
            {
                let hidden = wording::count(count - limits::DIAGNOSTICS, noun);
                last.notes.push(format!("{hidden} not shown"));
            }
        }
        self.kept
    }
}
