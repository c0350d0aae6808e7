//! An implementation of one role.

use super::{INDENT, OWN, WHOLE, docstring, import_lines, signature, suite};
use crate::generate::clients::Launch;
use crate::generate::clients::model::Group;
use crate::generate::clients::outline::{Call, Method, ONCE, Outline, REACT, Sending, Value};
use crate::generate::clients::text::{
    Imports, Lines, between, bracketed, file, lines_of, prefixed, quoted, spaced,
};
use crate::model::Type;

pub(in crate::generate::clients) fn skeleton(
    outline: &Outline<'_>,
    module: &str,
    launch: Option<&Launch<'_>>,
) -> String {
    let mut imports = Imports::default();
    let mut blocks = vec![docstring(std::slice::from_ref(&outline.summary))];
    if outline.counts() {
        blocks.push(lines_of(&format!(
            "def __init__(self) -> None:
    self.sent: set[str] = set()

def is_first(self, message: str) -> bool:
    # {ONCE}
    is_new = message not in self.sent
    self.sent.add(message)
    return is_new"
        )));
    }
    blocks.extend(
        outline
            .methods
            .iter()
            .map(|it| method(outline, it, &mut imports)),
    );
    let role = imports.name(OWN, outline.role);
    let class = suite(format!("class {}({role}):", outline.implementor), blocks);
    let main = launch.map(|it| main(outline, it, &mut imports));
    let heading = launch.map(|it| docstring(it.heading));
    let top = spaced(
        1,
        [heading.unwrap_or_default(), import_lines(imports, module)],
    );
    file(&spaced(2, [top, class, main.unwrap_or_default()]))
}

fn main(outline: &Outline<'_>, launch: &Launch<'_>, imports: &mut Imports) -> Lines {
    imports.name(WHOLE, "sys");
    let files: Vec<_> = launch.imports.iter().map(|it| quoted(it)).collect();
    let option = match files.join(", ") {
        files if files.is_empty() => files,
        files => format!(", imports=[{files}]"),
    };
    lines_of(&format!(
        "if __name__ == \"__main__\":
    if len(sys.argv) != 2:
        sys.exit(\"Give the path of the agent's configuration.\")
    agent = enact.Agent({}, config=sys.argv[1]{option})
    agent.role({}())
    agent.run()",
        quoted(launch.file),
        outline.implementor
    ))
}

fn method(outline: &Outline<'_>, method: &Method<'_>, imports: &mut Imports) -> Lines {
    let (interface, handler) = (outline.interface, method.handler);
    imports.name(OWN, interface.group(handler.takes));
    let body = match &method.sending {
        None => vec![format!("# {REACT}")],
        Some(sending) => match &sending.disabled {
            None => send(outline, handler.message, sending, imports),
            Some(why) => {
                let lines = send(outline, handler.message, sending, &mut Imports::default());
                prefixed("# ", [vec![why.clone()], lines].concat())
            }
        },
    };
    let head = format!(
        "async def {}({}) -> None:",
        handler.name,
        signature(interface, outline.role, handler)
    );
    let docs = docstring(&[interface.declaration(handler.message)]);
    suite(head, [[docs, body].concat()])
}

fn send(
    outline: &Outline<'_>,
    message: usize,
    sending: &Sending<'_>,
    imports: &mut Imports,
) -> Lines {
    let interface = outline.interface;
    imports.name(OWN, interface.group(Group::Out));
    let fields = sending.fields.iter().flat_map(|(name, it)| {
        let remark = it
            .remark()
            .map_or(String::new(), |remark| format!("  # {remark}"));
        between(
            &format!("{name}="),
            value(it, imports),
            &format!(",{remark}"),
        )
    });
    let out = format!("{}(", interface.path(Group::Out, message));
    let out = bracketed(out, INDENT, fields.collect(), ")");
    let call = match sending.call {
        Call::Send => "e.send(".to_owned(),
        Call::Open => "e.open(".to_owned(),
        Call::OpenToAll => format!(
            "await e.open_to_all({}, lambda member: ",
            interface.path(Group::Form, message)
        ),
    };
    let choices = sending.choices().map(|(field, role)| {
        format!(
            "{field}_choices = await e.members({})",
            imports.name(OWN, role)
        )
    });
    let call = choices.chain(between(&call, out, ")")).collect();
    match sending.counted_as {
        Some(name) => suite(format!("if self.is_first({}):", quoted(name)), [call]),
        None => call,
    }
}

fn value(it: &Value<'_>, imports: &mut Imports) -> Lines {
    let mut bits = || format!("{}(53)", imports.name("secrets", "randbits"));
    vec![match it {
        Value::Member => "member".to_owned(),
        Value::SomeMember(field, _) => format!("{field}_choices[0]"),
        Value::Text(text) => quoted(text),
        Value::EmptyList => "[]".to_owned(),
        Value::Fresh(Type::Int) => bits(),
        Value::Fresh(Type::Decimal) => {
            let bits = bits();
            format!("{}({bits})", imports.name("decimal", "Decimal"))
        }
        Value::Fresh(Type::Uuid) => format!("{}()", imports.name("uuid", "uuid4")),
        Value::Fresh(Type::Bytes) => format!("{}().bytes", imports.name("uuid", "uuid4")),
        Value::Fresh(_) => format!("str({}())", imports.name("uuid", "uuid4")),
        Value::Any(Type::Bool) => "True".to_owned(),
        Value::Any(Type::Float) => "1.0".to_owned(),
        Value::Any(Type::Bytes) => "b\"1\"".to_owned(),
        Value::Any(Type::Decimal) => format!("{}(1)", imports.name("decimal", "Decimal")),
        Value::Any(Type::Timestamp) => {
            imports.name("datetime", "UTC");
            format!("{}.now(UTC)", imports.name("datetime", "datetime"))
        }
        Value::Any(_) => "1".to_owned(),
        Value::Variant(name, variant) => {
            format!("{}.{name}.{}", imports.name(OWN, "types"), variant.name)
        }
        Value::Record(name, fields) => {
            let open = format!("{}.{name}(", imports.name(OWN, "types"));
            let fields = (fields.iter())
                .flat_map(|(name, it)| between(&format!("{name}="), value(it, imports), ","));
            return bracketed(open, INDENT, fields.collect(), ")");
        }
    }]
}
