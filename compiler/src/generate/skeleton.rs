//! Implementations of roles, ready to fill in. Together they enact the protocol once.

use std::collections::HashMap;
use std::fmt::Write;

use quote::format_ident;

use super::docs::declaration;
use super::names::{self, Names};
use super::plan::Plan;
use super::roles::{Handler, handlers};
use super::{chosen, chosen_member, out_keys, types};
use crate::model::{Protocol, Shape, Type};

/// The skeleton of one role.
pub struct Skeleton {
    /// The identifier of the protocol's module.
    pub module: String,
    /// The identifier of the role's marker and trait.
    pub role: String,
    /// The identifier of the struct that implements the trait. It implements `Default`.
    pub implementor: String,
    /// The struct and its impls, which need only the protocol's module in scope.
    pub code: String,
}

/// For each role of one of a file's protocols. `member` gives the name of some member of a `many` role.
#[must_use]
pub fn skeletons(
    protocols: &[Protocol],
    position: usize,
    member: &dyn Fn(usize) -> String,
) -> Vec<Skeleton> {
    let all_names: Vec<_> = Names::all(protocols).collect();
    let (protocol, names) = (&protocols[position], &all_names[position]);
    let writer = Writer {
        protocol,
        names,
        type_positions: types::positions(protocol),
        member,
        plan: Plan::of(protocol),
    };
    (0..protocol.roles.len())
        .map(|role| writer.role(role))
        .collect()
}

struct Writer<'a> {
    protocol: &'a Protocol,
    names: &'a Names,
    type_positions: HashMap<&'a str, usize>,
    member: &'a dyn Fn(usize) -> String,
    plan: Plan<'a>,
}

impl Writer<'_> {
    fn role(&self, role: usize) -> Skeleton {
        let (module, name) = (&self.names.module, &self.names.roles[role]);
        let implementor = format_ident!("My{name}", name = name).to_string();
        let handlers = handlers(self.protocol, self.names, role);
        let methods: Vec<String> = handlers
            .iter()
            .map(|handler| self.method(role, handler))
            .collect();
        let counts = handlers.iter().any(|handler| self.is_counted(handler));

        let mut code = format!(
            "/// Plays `{}`. Give it whatever its handlers need.\n#[derive(Default)]\n",
            self.protocol.roles[role].name
        );
        if implementor.contains('_') {
            code.push_str("#[allow(non_camel_case_types)]\n");
        }
        if counts {
            let _ = write!(
                code,
                "pub struct {implementor} {{\n{SENT_FIELD}}}\n\nimpl {implementor} {{\n{IS_FIRST}}}\n"
            );
        } else {
            let _ = writeln!(code, "pub struct {implementor} {{}}");
        }
        let body = if methods.is_empty() {
            String::new()
        } else {
            format!("\n{}", methods.join("\n"))
        };
        let _ = write!(
            code,
            "\nimpl {module}::{name} for {implementor} {{{body}}}\n"
        );
        Skeleton {
            module: module.to_string(),
            role: name.to_string(),
            implementor,
            code,
        }
    }

    fn is_counted(&self, handler: &Handler) -> bool {
        !handler.receives && self.plan.is_counted(handler.message)
    }

    fn method(&self, role: usize, handler: &Handler) -> String {
        let (module, role, ty) = (
            &self.names.module,
            &self.names.roles[role],
            &self.names.messages[handler.message],
        );
        let message = &self.protocol.messages[handler.message];
        let rival = self.plan.rival(handler.message);
        let (argument, known) = if handler.receives {
            (format!("_message: &{module}::msg"), "After")
        } else {
            (format!("_form: &{module}::form"), "Ready")
        };
        let body = if handler.receives {
            vec!["// TODO: react to it, or remove this handler.".to_owned()]
        } else if let Some(rival) = rival {
            let note = format!(
                "// TODO: `{rival}` begins the enactment for now. This is another way to begin one:"
            );
            [note]
                .into_iter()
                .chain(
                    self.sending(handler)
                        .iter()
                        .map(|line| format!("// {line}")),
                )
                .collect()
        } else {
            self.sending(handler)
        };
        let handle = if rival.is_none() && !handler.receives {
            "e"
        } else {
            "_e"
        };
        format!(
            "    /// {}
    async fn {}(
        &self,
        {argument}::{ty},
        {handle}: enact::Enactment<'_, {module}::role::{role}, enact::{known}<{module}::msg::{ty}>>,
    ) -> enact::Result<()> {{
        {}
        Ok(())
    }}
",
            declaration(self.protocol, message),
            handler.name,
            body.join("\n        "),
        )
    }

    fn sending(&self, handler: &Handler) -> Vec<String> {
        let message = &self.protocol.messages[handler.message];
        let to_all = chosen_member(message);
        let call = match to_all {
            Some(_) => "open_to_all(|member| ",
            None if out_keys(message).next().is_some() => "open(",
            None => "send(",
        };
        let (module, ty) = (&self.names.module, &self.names.messages[handler.message]);
        let mut lines = vec![format!("e.{call}{module}::out::{ty} {{")];
        for parameter in chosen(message) {
            let field = match &self.names.fields[parameter] {
                name if to_all != Some(parameter) => {
                    format!("{name}: {}", self.placeholder(parameter))
                }
                name if name == "member" => format!("member, {EACH}"),
                name => format!("{name}: member, {EACH}"),
            };
            lines.extend(field.lines().map(|line| format!("    {line}")));
        }
        match &mut lines[..] {
            [only] => only.push_str("})?;"),
            _ => lines.push("})?;".to_owned()),
        }
        if self.is_counted(handler) {
            let guard = [
                format!("if !self.is_first({:?}) {{", message.name),
                "    return Ok(());".to_owned(),
                "}".to_owned(),
            ];
            lines.splice(..0, guard);
        }
        lines
    }

    fn placeholder(&self, parameter: usize) -> String {
        if self.plan.fresh_key(parameter).is_some() {
            return "enact::fresh(),".to_owned();
        }
        let parameter = &self.protocol.parameters[parameter];
        let shape = parameter.shape.clone().unwrap_or(Type::Json.into());
        let value = self.value(&shape, &parameter.name);
        format!("{value}, // TODO: replace this placeholder")
    }

    /// Some value of a type, for the parameter or field `name`.
    fn value(&self, shape: &Shape, name: &str) -> String {
        let path = |name: &str| {
            let ty = &self.names.types[self.type_positions[name]];
            format!("{}::types::{ty}", self.names.module)
        };
        match shape {
            Shape::Plain(Type::Bool) => "true".to_owned(),
            Shape::Plain(Type::Float) => "1.0".to_owned(),
            Shape::Plain(Type::Timestamp) => "enact::Timestamp::UNIX_EPOCH".to_owned(),
            Shape::Plain(Type::Uuid) => "enact::fresh()".to_owned(),
            Shape::Plain(Type::Int) => "1".to_owned(),
            Shape::Plain(Type::Decimal) => "1.into()".to_owned(),
            Shape::Plain(Type::Bytes) => "vec![1].into()".to_owned(),
            Shape::Plain(Type::String | Type::Json) => {
                format!("{:?}.into()", format!("some {name}"))
            }
            Shape::Member(role) => format!("{:?}.into()", (self.member)(*role)),
            Shape::List(_) => "Vec::new()".to_owned(),
            Shape::Enum(it) => format!("{}::{}", path(&it.name), names::variants(it)[0]),
            Shape::Record(it) => {
                let fields = it
                    .fields
                    .iter()
                    .zip(names::fields(it))
                    .map(|(field, name)| {
                        let value = if field.optional {
                            "None".to_owned()
                        } else {
                            self.value(&field.shape, &field.name)
                        };
                        format!("\n    {name}: {},", value.replace('\n', "\n    "))
                    });
                let fields: String = fields.collect();
                let end = if fields.is_empty() { "" } else { "\n" };
                format!("{} {{{fields}{end}}}", path(&it.name))
            }
        }
    }
}

const EACH: &str = "// Each present one. `open` sends to one of your choice.";

const SENT_FIELD: &str = "    sent: std::sync::Mutex<std::collections::HashSet<&'static str>>,\n";

const IS_FIRST: &str = "    /// TODO: replace this placeholder. Some messages could be sent many times; each is sent once.
    fn is_first(&self, message: &'static str) -> bool {
        self.sent.lock().is_ok_and(|mut sent| sent.insert(message))
    }
";
