//! The types among a parameter's tags.

use super::scope::Scope;
use crate::diagnostic::{Diagnostic, code, wording};
use crate::model::Type;
use crate::source::Span;
use crate::syntax::tree;

/// Each type's name, and what other languages call it.
const TYPES: [(Type, &str, &[&str]); 9] = [
    (Type::String, "string", &["str", "text"]),
    (
        Type::Int,
        "int",
        &["integer", "long", "i32", "i64", "u32", "u64"],
    ),
    (
        Type::Float,
        "float",
        &["double", "real", "number", "f32", "f64"],
    ),
    (Type::Bool, "bool", &["boolean"]),
    (Type::Decimal, "decimal", &["numeric"]),
    (Type::Uuid, "uuid", &["guid"]),
    (Type::Timestamp, "timestamp", &["datetime", "date", "time"]),
    (Type::Bytes, "bytes", &["blob", "binary"]),
    (Type::Json, "json", &["object"]),
];

fn type_name(ty: Type) -> &'static str {
    TYPES.iter().find(|it| it.0 == ty).map_or("", |it| it.1)
}

/// The type, or `key`, that a tag in lower case was probably meant to be.
fn near_miss(tag: &str) -> Option<&'static str> {
    let foreign = TYPES.iter().find(|it| it.2.contains(&tag)).map(|it| it.1);
    foreign.or_else(|| wording::nearest(tag, TYPES.iter().map(|it| it.1).chain(["key"])))
}

impl Scope<'_> {
    pub(super) fn apply_tags(&mut self, parameter: usize, written: &tree::Parameter) {
        for tag in &written.tags {
            let lower = tag.text.to_lowercase();
            if let Some(&(ty, ..)) = TYPES.iter().find(|it| it.1 == lower) {
                self.set_type(parameter, ty, tag.span, tag.span);
            } else if let Some(meant) = near_miss(&lower) {
                let message = format!("`{tag}` is not a type, so it is ignored");
                self.report.push(
                    Diagnostic::warning(code::UNKNOWN_TYPE, tag.span, message)
                        .suggest(format!("did you mean `{meant}`?")),
                );
            }
        }
    }

    /// Gives a parameter the type written at `origin`, because of the text at `cause`. The two
    /// differ when the type comes from a referenced protocol.
    pub(super) fn set_type(&mut self, index: usize, ty: Type, origin: Span, cause: Span) {
        let parameter = &mut self.protocol.parameters[index];
        let first = *parameter.ty.get_or_insert(ty);
        let first_at = *self.usages[index].typed_at.get_or_insert(origin);
        if first == ty {
            return;
        }
        let (first, second) = (type_name(first), type_name(ty));
        let message = format!(
            "`{}` cannot be both `{first}` and `{second}`",
            parameter.name
        );
        let mut error = Diagnostic::error(code::CONFLICTING_TYPES, cause, message)
            .related(first_at, format!("`{first}` here"))
            .suggest("give it one type; it need be written only once");
        if origin != cause {
            error = error.related(origin, format!("`{second}` in the referenced protocol"));
        }
        self.report.push(error);
    }
}
