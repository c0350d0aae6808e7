//! Mistakes in a configuration, with their place in its file.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use miette::{Diagnostic, LabeledSpan, NamedSource, SourceCode, SourceOffset, SourceSpan};

pub(crate) type File = Arc<NamedSource<String>>;

/// Why an agent could not be configured or started.
///
/// It is a [`miette::Diagnostic`] that points at the line, if the mistake is in a file. `Debug`
/// shows that line too, so it can be returned from `main`.
pub struct SetupError(Box<Details>);

struct Details {
    text: String,
    help: Option<String>,
    place: Option<(File, SourceSpan)>,
}

impl SetupError {
    pub(crate) fn new(text: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            text: text.to_string(),
            help: None,
            place: None,
        }))
    }

    pub(crate) fn with_help(mut self, help: impl fmt::Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    /// Takes over the help of the error that has caused it, if that has any.
    pub(crate) fn with_help_of(mut self, cause: &crate::Error) -> Self {
        self.0.help = cause
            .downcast_ref::<Self>()
            .and_then(|it| it.0.help.clone());
        self
    }

    /// Its text and its offset in the file, if it has a place there and no help.
    pub(crate) fn unexplained(&self) -> Option<(&str, usize)> {
        let (_, span) = self.0.place.as_ref().filter(|_| self.0.help.is_none())?;
        Some((&self.0.text, span.offset()))
    }

    pub(crate) fn at(mut self, file: Option<&File>, span: Option<Range<usize>>) -> Self {
        self.0.place = file.cloned().zip(span.map(SourceSpan::from));
        self
    }

    /// The file's name, and the line's number and text.
    fn line(&self) -> Option<(&str, usize, &str)> {
        let (file, span) = self.0.place.as_ref()?;
        let start = SourceSpan::new(SourceOffset::from(span.offset()), 0);
        let line = file.read_span(&start, 0, 0).ok()?.line();
        Some((
            file.name(),
            line + 1,
            file.inner().lines().nth(line).unwrap_or_default(),
        ))
    }
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, number, _)) = self.line() {
            write!(f, "{file}:{number}: ")?;
        }
        f.write_str(&self.0.text)
    }
}

impl fmt::Debug for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")?;
        if let Some((_, number, text)) = self.line() {
            write!(f, "\n{number:>5} | {text}")?;
        }
        self.0
            .help
            .iter()
            .try_for_each(|help| write!(f, "\n help: {help}"))
    }
}

impl std::error::Error for SetupError {}

impl Diagnostic for SetupError {
    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.0.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&*self.0.place.as_ref()?.0)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = LabeledSpan::at(self.0.place.as_ref()?.1, "here");
        Some(Box::new(std::iter::once(label)))
    }
}
