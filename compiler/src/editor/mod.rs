//! What an editor asks about a source, answered whatever faults it has.

mod commitments;
mod complete;
mod hover;
mod links;
mod occurrences;
mod outline;
mod rename;
mod requirements;

pub use complete::{Completion, Completions, Offer};
pub use links::Links;
pub use occurrences::{Occurrence, Sort, Symbol};
pub use outline::Entry;

use crate::diagnostic::Report;
use crate::model::Protocol;
use crate::resolve::{Unit, resolve};
use crate::source::{Lines, Source, Span};
use crate::syntax::tree;

/// The names of one source.
pub struct Index {
    /// That source, and then those whose protocols it may reference.
    sources: Vec<Source>,
    lines: Vec<Lines>,
    trees: Vec<tree::File>,
    /// As much of its protocols as could be resolved.
    protocols: Vec<Protocol>,
    /// In source order.
    occurrences: Vec<Occurrence>,
}

impl Index {
    #[must_use]
    pub fn new(source: Source, imports: Vec<Source>) -> Self {
        let sources: Vec<_> = [source].into_iter().chain(imports).collect();
        let lines: Vec<_> = sources.iter().map(|it| Lines::new(&it.text)).collect();
        let mut report = Report::default();
        let units = Unit::parse_all(&sources, &lines, &mut report);
        let protocols = resolve(&units, &mut report);
        let trees = units.into_iter().map(|it| it.tree).collect();
        let mut index = Self {
            sources,
            lines,
            trees,
            protocols,
            occurrences: Vec::new(),
        };
        index.occurrences = occurrences::gather(&index);
        index
    }

    /// The name that holds an offset, or ends there.
    #[must_use]
    pub fn at(&self, offset: usize) -> Option<&Occurrence> {
        let begun = self
            .occurrences
            .partition_point(|it| it.span.start <= offset);
        self.occurrences[..begun]
            .last()
            .filter(|it| offset <= it.span.end)
            .filter(|it| it.symbol.sort != Sort::Type || self.declared(&it.symbol.name).is_some())
    }

    /// Every place where the first source names a symbol.
    pub fn uses(&self, symbol: &Symbol) -> impl Iterator<Item = &Occurrence> {
        self.occurrences
            .iter()
            .filter(move |it| it.symbol == *symbol)
    }

    /// For a parameter that is not declared, it is the first message that binds it.
    #[must_use]
    pub fn definition(&self, occurrence: &Occurrence) -> Option<Span> {
        let symbol = &occurrence.symbol;
        match symbol.sort {
            _ if occurrence.is_declaration => Some(occurrence.span),
            Sort::Protocol => self.callee(&symbol.name).map(|it| it.name.span),
            Sort::Type => self.declared(&symbol.name).map(|it| it.name.span),
            _ => {
                let earlier = occurrence.number.map_or(0, |it| it.saturating_sub(1));
                let declared = (self.uses(symbol).filter(|it| it.is_declaration)).nth(earlier);
                Some(
                    declared
                        .or_else(|| self.uses(symbol).find(|it| it.binds))?
                        .span,
                )
            }
        }
    }

    fn own(&self) -> &[tree::Protocol] {
        &self.trees[0].protocols
    }

    fn resolved(&self, written: &tree::Protocol) -> Option<&Protocol> {
        self.protocols
            .iter()
            .find(|it| it.span == written.name.span)
    }

    /// The source's own protocols come first.
    fn callees(&self) -> impl Iterator<Item = &tree::Protocol> {
        self.trees.iter().flat_map(|it| &it.protocols)
    }

    /// The source's own records and enums come first.
    fn types(&self) -> impl Iterator<Item = &tree::Declaration> {
        self.trees.iter().flat_map(|it| &it.types)
    }

    fn declared(&self, name: &str) -> Option<&tree::Declaration> {
        self.types().find(|it| it.name.text == name)
    }

    fn callee(&self, name: &str) -> Option<&tree::Protocol> {
        self.callees().find(|it| it.name.text == name)
    }
}
