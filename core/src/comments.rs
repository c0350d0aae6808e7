//! The comments of a protocol's file, for the gateway's schemas and the console's forms.

use crate::collections::SortedMap;

/// They play no part in the rules, and a store does not keep them.
#[derive(Debug, Default)]
pub struct Comments(SortedMap<String, String>);

/// What a comment is about, within a protocol.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    Protocol,
    Parameter(usize),
    Message(usize),
    /// A record or an enum, or its field or variant at a position.
    Type(&'a str, Option<usize>),
}

impl Comments {
    pub fn add(&mut self, subject: Subject<'_>, lines: &[String]) {
        if !lines.is_empty() {
            self.0.insert(format!("{subject:?}"), lines.join("\n"));
        }
    }

    pub fn get(&self, subject: Subject<'_>) -> Option<String> {
        self.0.get(&format!("{subject:?}")).cloned()
    }

    /// As generated code holds them, since pairs of strings cost the least to compile.
    pub fn rows(&self) -> impl Iterator<Item = &(String, String)> {
        self.0.iter()
    }

    pub fn from_rows(rows: &[(&str, &str)]) -> Self {
        Self(rows.iter().map(|it| (it.0.into(), it.1.into())).collect())
    }
}
