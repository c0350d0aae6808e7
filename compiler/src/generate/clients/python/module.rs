//! The dataclasses and role classes of some protocols.

use super::{WHOLE, docstring, import_lines, signature, suite};
use crate::generate::clients::model::{
    ClientModule, Definition, Field, FieldType, Group, Interface, Members,
};
use crate::generate::clients::text::{Imports, Lines, file, quoted, spaced};
use crate::model::Type;

pub(in crate::generate::clients) fn module(module: &ClientModule<'_>, heading: &str) -> String {
    let mut printer = Printer {
        module,
        imports: Imports::default(),
    };
    printer.imports.name("__future__", "annotations");
    let mut blocks = vec![printer.types()];
    for interface in &module.protocols {
        blocks.extend([Group::Msg, Group::Form].map(|it| printer.group(interface, it)));
        blocks.extend((0..interface.roles.len()).map(|role| role_class(interface, role)));
        let hidden = interface
            .roles
            .iter()
            .filter(|it| interface.messages.contains(it));
        blocks.push(hidden.map(|role| format!("_{role} = {role}")).collect());
        blocks.push(printer.group(interface, Group::Out));
        blocks.push(printer.commitments(interface));
    }
    let tables = module.protocols.iter().map(|it| {
        let (table, identity) = (it.table(), it.identity());
        format!("_{table} = enact.generated.Protocol({identity})")
    });
    let top = [
        docstring(&[heading.to_owned()]),
        import_lines(printer.imports, ""),
        tables.collect(),
    ];
    blocks.insert(0, spaced(1, top));
    file(&spaced(2, blocks))
}

struct Printer<'a> {
    module: &'a ClientModule<'a>,
    imports: Imports,
}

impl Printer<'_> {
    fn types(&mut self) -> Lines {
        if self.module.types.is_empty() {
            return Lines::new();
        }
        let docs = docstring(&["The records and enums that the parameters use.".to_owned()]);
        let classes = self.module.types.iter().map(|it| self.definition(it));
        suite("class types:".to_owned(), [docs].into_iter().chain(classes))
    }

    fn definition(
        &mut self,
        Definition {
            name,
            docs,
            members,
        }: &Definition<'_>,
    ) -> Lines {
        match members {
            Members::Fields(fields) => {
                let fields: Vec<_> = fields.iter().collect();
                self.dataclass(
                    &format!("{name}(enact.generated.Record"),
                    docs,
                    &fields,
                    Group::Msg,
                )
            }
            Members::Variants(variants) => {
                let variants = variants.iter().flat_map(|it| {
                    let line = format!("{} = {}", it.name, quoted(it.spelling));
                    [vec![line], docstring(it.docs)].concat()
                });
                let head = format!("class {name}({}.Enum):", self.imports.name(WHOLE, "enum"));
                suite(head, [docstring(docs), variants.collect()])
            }
        }
    }

    fn group(&mut self, interface: &Interface<'_>, group: Group) -> Lines {
        let protocol = interface.protocol;
        let classes = protocol.messages.iter().enumerate().map(|(id, message)| {
            let base = match group {
                Group::Msg => "Message".to_owned(),
                Group::Form => "Form".to_owned(),
                Group::Out => {
                    // Within the group, a message hides a role of the same name.
                    let role = &interface.roles[message.sender];
                    let alias = if interface.messages.contains(role) {
                        "_"
                    } else {
                        ""
                    };
                    format!("Out[{alias}{role}, {}]", interface.path(Group::Form, id))
                }
            };
            let head = format!(
                "{}(enact.{base}, protocol=_{}, name={}",
                interface.messages[id],
                interface.table(),
                quoted(&message.name)
            );
            let fields = interface.fields_in(group, message);
            self.dataclass(&head, &interface.message_docs(id), &fields, group)
        });
        let docs = docstring(&interface.group_docs(group));
        let head = format!("class {}:", interface.group(group));
        suite(head, [docs].into_iter().chain(classes))
    }

    fn commitments(&mut self, interface: &Interface<'_>) -> Lines {
        let protocol = interface.protocol;
        if protocol.commitments.is_empty() {
            return Lines::new();
        }
        let classes = protocol.commitments.iter().enumerate().map(|(id, it)| {
            let head = format!(
                "{}(enact.Commitment, protocol=_{}, name={}",
                interface.commitments[id],
                interface.table(),
                quoted(&it.table.name)
            );
            let keys = interface.commitment_keys(id);
            self.dataclass(&head, &interface.commitment_docs(id), &keys, Group::Msg)
        });
        let docs = docstring(&Interface::commitment_group_docs());
        let head = format!("class {}:", interface.commitment_group());
        suite(head, [docs].into_iter().chain(classes))
    }

    /// `head` has the class's name and arguments, but for the last.
    fn dataclass(
        &mut self,
        head: &str,
        docs: &[String],
        fields: &[&Field<'_>],
        group: Group,
    ) -> Lines {
        let respelled = fields.iter().filter(|it| it.name != it.spelling);
        let pairs: Vec<_> = respelled
            .map(|it| format!("{}: {}", quoted(&it.name), quoted(it.spelling)))
            .collect();
        let head = match pairs.join(", ") {
            pairs if pairs.is_empty() => format!("class {head}):"),
            pairs => format!("class {head}, spelling={{{pairs}}}):"),
        };
        let mut body = Lines::new();
        for field in fields {
            let rest = match field.default {
                Some(_) if group == Group::Out => " = enact.generated.DEFAULT",
                _ if field.optional => " | None = None",
                _ => "",
            };
            body.push(format!(
                "{}: {}{rest}",
                field.name,
                self.annotation(&field.ty)
            ));
            body.extend(docstring(&field.docs_in(group)));
        }
        let decorator = self.imports.name("dataclasses", "dataclass");
        let decorator = format!("@{decorator}(frozen=True, kw_only=True)");
        [vec![decorator], suite(head, [docstring(docs), body])].concat()
    }

    fn annotation(&mut self, ty: &FieldType) -> String {
        let name = match ty {
            FieldType::Defined(position) => {
                return format!("types.{}", self.module.types[*position].name);
            }
            FieldType::List(item) => return format!("list[{}]", self.annotation(item)),
            FieldType::Plain(Type::String) => "str",
            FieldType::Plain(Type::Int) => "int",
            FieldType::Plain(Type::Float) => "float",
            FieldType::Plain(Type::Bool) => "bool",
            FieldType::Plain(Type::Bytes) => "bytes",
            FieldType::Plain(Type::Json) => "enact.Json",
            FieldType::Plain(Type::Decimal) => self.imports.name("decimal", "Decimal"),
            FieldType::Plain(Type::Uuid) => self.imports.name("uuid", "UUID"),
            FieldType::Plain(Type::Timestamp) => self.imports.name("datetime", "datetime"),
        };
        name.to_owned()
    }
}

fn role_class(interface: &Interface<'_>, role: usize) -> Lines {
    let (protocol, name) = (interface.protocol, &interface.roles[role]);
    let methods = interface.handlers(role).into_iter().map(|handler| {
        let occasion = if handler.takes == Group::Msg {
            "on"
        } else {
            "when"
        };
        let ty = interface.path(handler.takes, handler.message);
        let head = format!(
            "async def {}({}, /) -> None:",
            handler.name,
            signature(interface, name, handler)
        );
        let method = suite(head, [docstring(&interface.handler_docs(handler))]);
        [
            vec![format!("@enact.generated.handler(\"{occasion}\", {ty})")],
            method,
        ]
        .concat()
    });
    let head = format!(
        "class {name}(enact.Role, name={}):",
        quoted(&protocol.roles[role].name)
    );
    suite(
        head,
        [docstring(&interface.role_docs(role))]
            .into_iter()
            .chain(methods),
    )
}
