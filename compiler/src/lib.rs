//! Checks and verifies BSPL protocols, and compiles them to Rust.
//!
//! This crate is for build scripts: call [`compile`], or [`Builder`] for options. The macros of
//! `enact` do the same with no build script.

#![cfg_attr(
    not(feature = "tools"),
    allow(dead_code, reason = "some of the syntax tree is only for the tools")
)]

#[allow(missing_docs, reason = "exported only through `internal`")]
mod analysis;
mod builder;
#[allow(missing_docs, reason = "exported only through `internal`")]
mod diagnostic;
#[cfg(feature = "tools")]
#[allow(missing_docs, reason = "exported only through `internal`")]
mod editor;
#[cfg(feature = "tools")]
mod formatter;
#[allow(missing_docs, reason = "exported only through `internal`")]
mod generate;
mod limits;
mod lower;
#[allow(missing_docs, reason = "exported only through `internal`")]
mod model;
#[allow(missing_docs, reason = "exported only through `internal`")]
mod policy;
mod resolve;
#[allow(missing_docs, reason = "exported only through `internal`")]
mod run;
#[allow(missing_docs, reason = "exported only through `internal`")]
mod source;
mod syntax;
mod type_names;
#[allow(missing_docs, reason = "exported only through `internal`")]
mod verdict;
mod verify;

/// The README's code, compiled as a doctest.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

pub use crate::builder::{Builder, Error, compile};

/// What the macros and the command line share with this crate. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::analysis::*;
    pub use crate::diagnostic::code::CODES;
    pub use crate::diagnostic::{Diagnostic, Edit, Severity};
    #[cfg(feature = "tools")]
    pub use crate::editor::{
        Completion, Completions, Entry, Index, Links, Occurrence, Offer, Sort, Symbol,
    };
    #[cfg(feature = "tools")]
    pub use crate::formatter::format_source;
    #[cfg(feature = "tools")]
    pub use crate::generate::{ClientModule, Language, Launch, Skeleton, skeletons};
    pub use crate::generate::{GenerateError, Options, format, generate, is_keyword};
    pub use crate::lower::lower;
    pub use crate::model::*;
    pub use crate::policy::{Allow, Policy};
    pub use crate::run::{Action, Carried, Event, Naming, Participant};
    pub use crate::source::{Lines, ReadError, Source, Span};
    pub use crate::type_names::spell as spell_type;
    pub use crate::verdict::*;
}
