//! Protocol text, and places in it.

/// The text of one file.
#[derive(Clone, Debug)]
pub struct Source {
    /// What diagnostics call it.
    pub name: String,
    pub text: String,
}

/// A range of bytes in one [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The source's position among those analysed together.
    pub file: usize,
    pub start: usize,
    pub end: usize,
}
