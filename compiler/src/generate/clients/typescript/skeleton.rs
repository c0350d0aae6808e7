//! An implementation of one role.

use super::{INDENT, block, doc_comment, signature};
use crate::generate::clients::Launch;
use crate::generate::clients::model::Group;
use crate::generate::clients::outline::{Call, Method, ONCE, Outline, REACT, Sending, Value};
use crate::generate::clients::text::{
    Imports, Lines, between, bracketed, file, lines_of, prefixed, quoted, spaced,
};
use crate::generate::docs::visible;
use crate::model::Type;

const CRYPTO: &str = "node:crypto";
/// Stand for the protocol's module, as the source of values and of types.
const VALUES: &str = "values";
const TYPES: &str = "types";

pub(in crate::generate::clients) fn skeleton(
    outline: &Outline<'_>,
    module: &str,
    launch: Option<&Launch<'_>>,
) -> String {
    let mut imports = Imports::default();
    let mut blocks = Vec::new();
    if outline.counts() {
        blocks.push(lines_of(&format!(
            "#sent = new Set<string>();

// {ONCE}
#isFirst(message: string): boolean {{
  const isNew = !this.#sent.has(message);
  this.#sent.add(message);
  return isNew;
}}"
        )));
    }
    blocks.extend(
        outline
            .methods
            .iter()
            .map(|it| method(outline, it, &mut imports)),
    );
    let role = imports.name(VALUES, outline.role);
    let class = block(
        &format!("export class {} extends {role}", outline.implementor),
        spaced(1, blocks),
    );
    let class = [doc_comment(std::slice::from_ref(&outline.summary)), class].concat();

    let heading = launch.iter().flat_map(|it| it.heading);
    let heading = heading.map(|line| format!("// {}", visible(line)).trim_end().to_owned());
    let imports = import_lines(imports, outline, module, launch.is_some());
    let main = launch.map(|it| main(outline, it));
    file(&spaced(
        1,
        [heading.collect(), imports, class, main.unwrap_or_default()],
    ))
}

/// A program lies beside the protocol's module, and one role of several in a folder below it.
fn import_lines(
    mut imports: Imports,
    outline: &Outline<'_>,
    module: &str,
    is_program: bool,
) -> Lines {
    let (crypto, values, types) = (
        imports.take(CRYPTO),
        imports.take(VALUES),
        imports.take(TYPES),
    );
    let mut lines = Lines::new();
    if !crypto.is_empty() {
        lines.push(format!(
            "import {{ {} }} from \"{CRYPTO}\";",
            crypto.join(", ")
        ));
    }
    if is_program {
        lines.push("import * as enact from \"enact\";".to_owned());
    } else if !outline.methods.is_empty() {
        lines.push("import type * as enact from \"enact\";".to_owned());
    }
    let mut names: Vec<_> = values.iter().chain(&types).collect();
    names.sort_by_key(|name| (name.to_lowercase(), *name));
    names.dedup();
    let mark = |name: &String| {
        if values.contains(name) {
            name.clone()
        } else {
            format!("type {name}")
        }
    };
    let names: Vec<_> = names.into_iter().map(mark).collect();
    let folder = if is_program { "." } else { ".." };
    lines.push(format!(
        "import {{ {} }} from \"{folder}/{module}.js\";",
        names.join(", ")
    ));
    lines
}

fn main(outline: &Outline<'_>, launch: &Launch<'_>) -> Lines {
    let files: Vec<_> = launch.imports.iter().map(|it| quoted(it)).collect();
    let option = match files.join(", ") {
        files if files.is_empty() => files,
        files => format!(", imports: [{files}]"),
    };
    lines_of(&format!(
        "const config = process.argv[2];
if (config === undefined) {{
  console.error(\"Give the path of the agent's configuration.\");
  process.exit(1);
}}
const agent = new enact.Agent({}, {{ config{option} }});
agent.role(new {}());
await agent.run();",
        quoted(launch.file),
        outline.implementor
    ))
}

fn method(outline: &Outline<'_>, method: &Method<'_>, imports: &mut Imports) -> Lines {
    let (interface, handler) = (outline.interface, method.handler);
    imports.name(TYPES, interface.group(handler.takes));
    let (names, body) = match &method.sending {
        None => (["_message", "_e"], vec![format!("// {REACT}")]),
        Some(sending) => match &sending.disabled {
            None => (
                ["_enabled", "e"],
                send(outline, handler.message, sending, imports),
            ),
            Some(why) => {
                let lines = send(outline, handler.message, sending, &mut Imports::default());
                (
                    ["_enabled", "_e"],
                    prefixed("// ", [vec![why.clone()], lines].concat()),
                )
            }
        },
    };
    let head = format!(
        "override async {}({})",
        handler.name,
        signature(interface, outline.role, handler, names)
    );
    [
        doc_comment(&[interface.declaration(handler.message)]),
        block(&head, body),
    ]
    .concat()
}

fn send(
    outline: &Outline<'_>,
    message: usize,
    sending: &Sending<'_>,
    imports: &mut Imports,
) -> Lines {
    let interface = outline.interface;
    imports.name(VALUES, interface.group(Group::Out));
    let fields = sending.fields.iter().flat_map(|(name, it)| {
        let remark = it
            .remark()
            .map_or(String::new(), |remark| format!(" // {remark}"));
        between(
            &format!("{name}: "),
            value(it, imports),
            &format!(",{remark}"),
        )
    });
    let out = format!("{}({{", interface.path(Group::Out, message));
    let out = bracketed(out, INDENT, fields.collect(), "})");
    let call = match sending.call {
        Call::Send => "e.send(".to_owned(),
        Call::Open => "e.open(".to_owned(),
        Call::OpenToAll => {
            imports.name(VALUES, interface.group(Group::Form));
            format!(
                "await e.openToAll({}, (member) => ",
                interface.path(Group::Form, message)
            )
        }
    };
    let choices = sending.choices().map(|(field, role)| {
        format!(
            "const {field}Choices = await e.members({});",
            imports.name(VALUES, role)
        )
    });
    let call = choices.chain(between(&call, out, ");")).collect();
    match sending.counted_as {
        Some(name) => block(&format!("if (this.#isFirst({}))", quoted(name)), call),
        None => call,
    }
}

fn value(it: &Value<'_>, imports: &mut Imports) -> Lines {
    let mut random = |name| imports.name(CRYPTO, name);
    vec![match it {
        Value::Member => "member".to_owned(),
        Value::SomeMember(field, _) => format!("{field}Choices[0]"),
        Value::Text(text) => quoted(text),
        Value::EmptyList => "[]".to_owned(),
        Value::Fresh(Type::Int) => format!("BigInt({}(2 ** 47))", random("randomInt")),
        Value::Fresh(Type::Decimal) => format!("String({}(2 ** 47))", random("randomInt")),
        Value::Fresh(Type::Bytes) => format!("{}(16)", random("randomBytes")),
        Value::Fresh(_) => format!("{}()", random("randomUUID")),
        Value::Any(Type::Bool) => "true".to_owned(),
        Value::Any(Type::Int) => "1n".to_owned(),
        Value::Any(Type::Bytes) => "Uint8Array.of(1)".to_owned(),
        Value::Any(Type::Decimal) => "\"1\"".to_owned(),
        Value::Any(Type::Timestamp) => "new Date().toISOString()".to_owned(),
        Value::Any(_) => "1".to_owned(),
        Value::Variant(_, variant) => quoted(variant.spelling),
        Value::Record(_, fields) => {
            let fields = (fields.iter())
                .flat_map(|(name, it)| between(&format!("{name}: "), value(it, imports), ","));
            return bracketed("{".to_owned(), INDENT, fields.collect(), "}");
        }
    }]
}
