//! The interfaces and role classes of some protocols, and the tables that the library reads.
//!
//! Its namespaces hold only types, so tools that merely strip types can run it. Its own names begin
//! with `$`, as no name from a protocol does.

use super::{INDENT, block, doc_comment, signature};
use crate::generate::clients::model::{
    ClientModule, Definition, Field, FieldType, Group, Interface, Members,
};
use crate::generate::clients::text::{Lines, between, bracketed, file, prefixed, quoted, spaced};
use crate::generate::docs::visible;
use crate::model::Type;

pub(in crate::generate::clients) fn module(module: &ClientModule<'_>, heading: &str) -> String {
    let printer = Printer {
        types: &module.types,
    };
    let mut blocks = vec![
        vec![format!("// {}", visible(heading))],
        vec![
            "import type * as enact from \"enact\";".to_owned(),
            "import * as rt from \"enact/generated\";".to_owned(),
        ],
        printer.types(),
    ];
    blocks.extend(module.types.iter().map(|it| printer.record_table(it)));
    for interface in &module.protocols {
        let head = format!(
            "const {} = rt.protocol({},",
            table(interface),
            interface.identity()
        );
        blocks.push(printer.field_table(&head, &interface.fields));
        for group in Group::ALL {
            blocks.extend([
                printer.interfaces(interface, group),
                values(interface, group),
            ]);
        }
        blocks.push(printer.commitments(interface));
        blocks.extend((0..interface.roles.len()).map(|role| role_class(interface, role)));
    }
    file(&spaced(1, blocks))
}

struct Printer<'a> {
    types: &'a [Definition<'a>],
}

impl Printer<'_> {
    fn types(&self) -> Lines {
        if self.types.is_empty() {
            return Lines::new();
        }
        let definitions = self.types.iter().map(
            |Definition {
                 name,
                 docs,
                 members,
             }| {
                let definition = match members {
                    // An empty interface would fit any value.
                    Members::Fields(fields) if fields.is_empty() => {
                        vec![format!(
                            "type {name} = {{ readonly [field: string]: never }};"
                        )]
                    }
                    Members::Fields(fields) => {
                        let fields = fields.iter().flat_map(|it| self.field(it, Group::Msg));
                        block(&format!("interface {name}"), fields.collect())
                    }
                    Members::Variants(variants) => {
                        let variants = (variants.iter()).flat_map(|it| {
                            [
                                doc_comment(it.docs),
                                vec![format!("| {}", quoted(it.spelling))],
                            ]
                            .concat()
                        });
                        let variants = between("", prefixed(INDENT, variants.collect()), ";");
                        [vec![format!("type {name} =")], variants].concat()
                    }
                };
                [doc_comment(docs), definition].concat()
            },
        );
        let docs = doc_comment(&["The records and enums that the parameters use.".to_owned()]);
        [
            docs,
            block("export declare namespace types", spaced(1, definitions)),
        ]
        .concat()
    }

    fn interfaces(&self, interface: &Interface<'_>, group: Group) -> Lines {
        let interfaces = interface
            .protocol
            .messages
            .iter()
            .enumerate()
            .map(|(id, message)| {
                let (name, fields) = (&interface.messages[id], interface.fields_in(group, message));
                let base = match group {
                    Group::Msg => "enact.Message",
                    Group::Form => "enact.Form",
                    Group::Out => "rt.Values",
                };
                let brand = quoted(&format!("{}/{}", interface.protocol.name, message.name));
                let fields = fields.iter().flat_map(|it| self.field(it, group));
                let head = format!("interface {name} extends {base}<{brand}>");
                [
                    doc_comment(&interface.message_docs(id)),
                    block(&head, fields.collect()),
                ]
                .concat()
            });
        let head = format!("export declare namespace {}", interface.group(group));
        [
            doc_comment(&interface.group_docs(group)),
            block(&head, spaced(1, interfaces)),
        ]
        .concat()
    }

    /// Their interfaces, and what stands for each in a query or a trigger.
    fn commitments(&self, interface: &Interface<'_>) -> Lines {
        let (protocol, group) = (interface.protocol, interface.commitment_group());
        if protocol.commitments.is_empty() {
            return Lines::new();
        }
        let (mut interfaces, mut values) = (Vec::new(), Lines::new());
        for (id, it) in protocol.commitments.iter().enumerate() {
            let (name, keys) = (&interface.commitments[id], interface.commitment_keys(id));
            let docs = doc_comment(&interface.commitment_docs(id));
            let brand = quoted(&format!("{}/{}", protocol.name, it.table.name));
            let head = format!("interface {name} extends enact.Commitment<{brand}>");
            let fields = keys.iter().flat_map(|it| self.field(it, Group::Msg));
            interfaces.push([docs.clone(), block(&head, fields.collect())].concat());
            let keys: Vec<_> = keys.iter().map(|it| quoted(&it.name)).collect();
            values.extend(docs);
            values.push(format!(
                "{name}: rt.commitment<{group}.{name}>({}, {}, [{}]),",
                table(interface),
                quoted(&it.table.name),
                keys.join(", ")
            ));
        }
        let head = format!("export declare namespace {group}");
        let docs = doc_comment(&Interface::commitment_group_docs());
        let types = [docs, block(&head, spaced(1, interfaces))].concat();
        let values = block(&format!("export const {group} ="), values);
        spaced(1, [types, between("", values, ";")])
    }

    fn field(&self, field: &Field<'_>, group: Group) -> Lines {
        let (name, ty) = (&field.name, self.annotation(&field.ty));
        let line = if field.optional || (group == Group::Out && field.default.is_some()) {
            format!("readonly {name}?: {ty} | undefined;")
        } else {
            format!("readonly {name}: {ty};")
        };
        [doc_comment(&field.docs_in(group)), vec![line]].concat()
    }

    fn annotation(&self, ty: &FieldType) -> String {
        let name = match ty {
            FieldType::Defined(position) => return format!("types.{}", self.types[*position].name),
            FieldType::List(item) if matches!(**item, FieldType::List(_)) => {
                return format!("readonly ({})[]", self.annotation(item));
            }
            FieldType::List(item) => return format!("readonly {}[]", self.annotation(item)),
            FieldType::Plain(Type::String) => "string",
            FieldType::Plain(Type::Int) => "bigint",
            FieldType::Plain(Type::Float) => "number",
            FieldType::Plain(Type::Bool) => "boolean",
            FieldType::Plain(Type::Bytes) => "Uint8Array",
            FieldType::Plain(Type::Json) => "enact.Json",
            FieldType::Plain(Type::Decimal) => "enact.Decimal",
            FieldType::Plain(Type::Uuid) => "enact.Uuid",
            FieldType::Plain(Type::Timestamp) => "enact.Timestamp",
        };
        name.to_owned()
    }

    fn record_table(&self, definition: &Definition<'_>) -> Lines {
        match &definition.members {
            Members::Fields(fields) => {
                let head = format!(
                    "const ${} = rt.record({},",
                    definition.name,
                    quoted(&definition.name)
                );
                self.field_table(&head, fields)
            }
            Members::Variants(_) => Lines::new(),
        }
    }

    /// Each field's spelling on the wire, and how its values are read and written.
    fn field_table(&self, head: &str, fields: &[Field<'_>]) -> Lines {
        let rows = fields.iter().map(|field| {
            let codec = match self.codec(&field.ty) {
                codec if field.optional => format!("rt.optional({codec})"),
                codec => codec,
            };
            format!("{}: [{}, {codec}],", field.name, quoted(field.spelling))
        });
        between("", block(head, rows.collect()), ");")
    }

    fn codec(&self, ty: &FieldType) -> String {
        let name = match ty {
            FieldType::List(item) => return format!("rt.list({})", self.codec(item)),
            FieldType::Defined(position) => match &self.types[*position] {
                Definition {
                    name,
                    members: Members::Fields(_),
                    ..
                } => return format!("${name}"),
                _ => "text",
            },
            FieldType::Plain(Type::Int) => "int",
            FieldType::Plain(Type::Float) => "float",
            FieldType::Plain(Type::Bool) => "bool",
            FieldType::Plain(Type::Bytes) => "bytes",
            FieldType::Plain(Type::Json) => "json",
            FieldType::Plain(Type::String | Type::Decimal | Type::Uuid | Type::Timestamp) => "text",
        };
        format!("rt.{name}")
    }
}

/// The name of the table of a protocol's parameters.
fn table(interface: &Interface<'_>) -> String {
    format!("$${}", interface.table())
}

/// What stands for each message in a query, or makes its `out` values.
fn values(interface: &Interface<'_>, group: Group) -> Lines {
    let values = interface
        .protocol
        .messages
        .iter()
        .enumerate()
        .flat_map(|(id, message)| {
            let ty = interface.path(group, id);
            let maker = match group {
                Group::Msg | Group::Form => format!("kind<{ty}>"),
                Group::Out => {
                    let (role, form) = (
                        &interface.roles[message.sender],
                        interface.path(Group::Form, id),
                    );
                    format!("out<{role}, {form}, {ty}>")
                }
            };
            let (name, spelling) = (&interface.messages[id], quoted(&message.name));
            let fields: Vec<_> = (interface.fields_in(group, message).iter())
                .map(|it| quoted(&it.name))
                .collect();
            let line = format!(
                "{name}: rt.{maker}({}, {spelling}, [{}]),",
                table(interface),
                fields.join(", ")
            );
            [doc_comment(&interface.message_docs(id)), vec![line]].concat()
        });
    between(
        "",
        block(
            &format!("export const {} =", interface.group(group)),
            values.collect(),
        ),
        ";",
    )
}

fn role_class(interface: &Interface<'_>, role: usize) -> Lines {
    let (protocol, name) = (interface.protocol, &interface.roles[role]);
    let (spelling, handlers) = (&protocol.roles[role].name, interface.handlers(role));
    let rows = (handlers.iter())
        .map(|it| format!("{}: {},", it.name, interface.path(it.takes, it.message)));
    let open = format!("static readonly $role = rt.role({}, {{", quoted(spelling));
    let definition = bracketed(open, INDENT, rows.collect(), "});");
    let methods = handlers.iter().map(|&handler| {
        let argument = if handler.takes == Group::Msg {
            "message"
        } else {
            "enabled"
        };
        let signature = signature(interface, name, handler, [argument, "e"]);
        let line = format!("{}?({signature}): rt.Outcome;", handler.name);
        [doc_comment(&interface.handler_docs(handler)), vec![line]].concat()
    });
    let brand = quoted(&format!("{}/{spelling}", protocol.name));
    let head = format!("export class {name} extends rt.Role<{brand}>");
    let body = spaced(1, [definition].into_iter().chain(methods));
    [doc_comment(&interface.role_docs(role)), block(&head, body)].concat()
}
