//! Syntax trees to well-formed protocols, with their references expanded.

mod checks;
mod commitment;
mod declarations;
mod declared;
mod defaults;
mod keys;
mod message;
mod namespace;
mod order;
mod parties;
pub(crate) mod query;
mod reference;
mod scope;
mod spellings;
mod types;

use crate::diagnostic::Report;
use crate::limits;
use crate::model::Protocol;
use crate::source::{Lines, Source};
use crate::syntax::tree::{self, Statement};
use declared::Types;
use order::Library;
use scope::{Resolved, Scope};

/// A parsed source.
pub(crate) struct Unit<'a> {
    pub(crate) source: &'a Source,
    pub(crate) lines: &'a Lines,
    pub(crate) tree: tree::File,
}

impl<'a> Unit<'a> {
    pub(crate) fn parse_all(
        sources: &'a [Source],
        lines: &'a [Lines],
        report: &mut Report,
    ) -> Vec<Self> {
        let parse = |(file, (source, lines)): (usize, (&'a Source, &'a Lines))| Self {
            source,
            lines,
            tree: crate::syntax::parse(file, &source.text, lines, report),
        };
        sources.iter().zip(lines).enumerate().map(parse).collect()
    }
}

/// The protocols of the first unit. They are well-formed only if no error was reported.
pub(crate) fn resolve(units: &[Unit<'_>], report: &mut Report) -> Vec<Protocol> {
    // What was misread would draw warnings that mending the syntax makes go away.
    let has_bad_syntax = report.errors() > 0;
    let library = Library::new(units, report);
    let mut types = Types::new(units, report);
    let mut resolved: Vec<Option<Resolved>> = library.protocols.iter().map(|_| None).collect();
    let mut bytes_left = Some(limits::EXPANDED_BYTES);
    let order = library.callees_first(report);
    for &index in &order {
        let syntax = library.protocols[index];
        // Nothing true can be said of a protocol whose roles or parameters are unknown.
        if (syntax.statements.iter()).any(|it| matches!(it, Statement::BrokenDeclaration)) {
            continue;
        }
        let unit = &units[syntax.header.file];
        // Other files only supply protocols; their warnings belong to their own check.
        report.ignores_warnings = has_bad_syntax || syntax.header.file != 0;
        let mut scope = Scope::new(unit, syntax, &mut types, &mut bytes_left, report);
        scope.declare();
        for statement in &syntax.statements {
            match statement {
                _ if scope.is_too_large => break,
                Statement::Message(message) => scope.add_message(message),
                Statement::Reference(reference) => {
                    let callee = library.find(&reference.protocol);
                    scope.add_reference(reference, callee.and_then(|it| resolved[it].as_ref()));
                }
                Statement::BrokenStep => scope.is_whole = false,
                _ => {}
            }
        }
        scope.settle_routes();
        scope.add_requirements();
        scope.add_commitments();
        resolved[index] = scope.finish();
    }
    report.ignores_warnings = false;
    if report.errors() == 0 {
        let program = keys::Program {
            units,
            library: &library,
            resolved: &resolved,
        };
        keys::check(program, &order, report);
    }
    let own = units.first().map_or(0, |unit| unit.tree.protocols.len());
    let resolved = resolved.into_iter().take(own).flatten();
    resolved.map(|it| it.protocol).collect()
}
