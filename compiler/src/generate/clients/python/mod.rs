//! Prints Python, for the library in `clients/python`.

mod module;
mod skeleton;

pub(super) use self::module::module;
pub(super) use self::skeleton::skeleton;
use super::model::{Group, Handler, Interface};
use super::text::{Imports, Lines, between, prefixed, spaced};
use crate::generate::docs::visible;

const INDENT: &str = "    ";
/// The width to which ruff lays out an import, unless it is told otherwise.
const WIDTH: usize = 88;

/// A docstring, which unlike a comment can give no order to a linter or a type checker.
fn docstring(lines: &[String]) -> Lines {
    let text = |line: &String| {
        let line = visible(line).replace('\\', "\\\\");
        line.trim_end().replace("\"\"\"", "\\\"\\\"\\\"")
    };
    let mut lines: Lines = lines.iter().map(text).collect();
    if lines.len() > 1 || lines.first().is_some_and(|only| only.ends_with('"')) {
        lines.push(String::new());
    }
    between("\"\"\"", lines, "\"\"\"")
}

/// A class or a method, whose blocks are set apart by empty lines.
fn suite(head: String, blocks: impl IntoIterator<Item = Lines>) -> Lines {
    let mut body = spaced(1, blocks);
    if body.is_empty() {
        body.push("pass".to_owned());
    }
    [vec![head], prefixed(INDENT, body)].concat()
}

/// The parameters of a handler.
fn signature(interface: &Interface<'_>, role: &str, handler: Handler<'_>) -> String {
    let argument = if handler.takes == Group::Msg {
        "message"
    } else {
        "enabled"
    };
    let ty = interface.path(handler.takes, handler.message);
    format!("self, {argument}: {ty}, e: enact.Enactment[{role}]")
}

/// In the order in which ruff sorts them: the standard library, `enact`, and the protocol's module,
/// which is called `own`.
fn import_lines(mut imports: Imports, own: &str) -> Lines {
    let from = |module: &str, mut names: Vec<String>| {
        let is_constant = |name: &str| {
            name.chars().count() > 1
                && name.chars().any(char::is_uppercase)
                && !name.chars().any(char::is_lowercase)
        };
        names.sort_by_key(|name| {
            (
                !is_constant(name),
                !name.starts_with(char::is_uppercase),
                name.to_lowercase(),
            )
        });
        let line = format!("from {module} import {}", names.join(", "));
        match names.len() {
            0 => Lines::new(),
            _ if line.len() <= WIDTH => vec![line],
            _ => {
                let names = names.into_iter().map(|name| name + ",").collect();
                super::text::bracketed(format!("from {module} import ("), INDENT, names, ")")
            }
        }
    };
    let future = from("__future__", imports.take("__future__"));
    let own = from(own, imports.take(OWN));
    let whole = imports
        .take(WHOLE)
        .into_iter()
        .map(|it| format!("import {it}"));
    let standard = whole.chain(
        imports
            .rest()
            .flat_map(|(module, names)| from(module, names)),
    );
    spaced(
        1,
        [
            future,
            standard.collect(),
            vec!["import enact".to_owned()],
            own,
        ],
    )
}

/// Stands for the module of a name that is itself a module.
const WHOLE: &str = "";
/// Stands for the protocol's module.
const OWN: &str = "protocol";

#[cfg(test)]
mod tests {
    use super::docstring;

    #[test]
    fn a_comment_cannot_end_its_docstring() {
        let written = |line: &str| docstring(&[line.to_owned()]).join("\n");
        assert_eq!(written(r#"a """ \n"#), r#""""a \"\"\" \\n""""#);
        assert_eq!(written(r#"say "so""#), "\"\"\"say \"so\"\n\"\"\"");
    }
}
