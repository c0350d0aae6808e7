//! Playing from prompts.

use std::io;
use std::str::Utf8Error;

use enact::__private::untyped::{Played, System};
use enact::__private::{Instance, Parameter, Shape, Type, Value, refuse_huge_integers};
use enact::Json;
use enact_gateway::internal::fresh_key;
use miette::{IntoDiagnostic, WrapErr};
use tokio::sync::mpsc;

use super::members;
use super::table::{News, Table};
use crate::output::{self, to_stdout};

/// The most forms that are listed at once.
const PAGE: usize = 20;

struct Session<'a> {
    table: &'a mut Table,
    input: mpsc::Receiver<io::Result<Result<String, Utf8Error>>>,
    /// The number after which the next page starts.
    page_start: usize,
}

pub(super) async fn play(table: &mut Table) -> miette::Result<()> {
    let (name, address) = (table.agent().name(), table.agent().address());
    output::line(format!("{name} is listening on {address}. Ctrl-D quits."))?;
    let mut session = Session {
        table,
        input: super::in_background(crate::lines::input),
        page_start: 0,
    };
    session.list_page()?;
    while let Some(choice) = session.ask("send which? ").await? {
        if choice.is_empty() {
            session.list_page()?;
            continue;
        }
        let (chosen, before) = (session.chosen(&choice), session.table.forms.last_number());
        // A message may be called `Members`, so a form has the first claim on a word.
        let form = match chosen {
            Ok(form) => form,
            Err(fault) => {
                match members::obey(session.table, &choice).await {
                    Some(Ok(members)) => output::line(format!("members: {}", listed(&members)))?,
                    Some(Err(error)) => output::line(error.to_string())?,
                    None => output::line(fault)?,
                }
                if session.table.forms.last_number() > before {
                    session.list_after(before)?;
                }
                continue;
            }
        };
        let Some(set) = session.fill_in(&form).await? else {
            break;
        };
        session.send(set).await?;
    }
    to_stdout("\n")
}

impl Session<'_> {
    /// Shows what arrives until a line is typed. Returns `None` at the end of the input.
    async fn ask(&mut self, prompt: &str) -> miette::Result<Option<String>> {
        to_stdout(prompt)?;
        loop {
            tokio::select! {
                biased;
                Some(step) = self.table.player.next() => {
                    if self.table.is_old_news(&step) {
                        continue;
                    }
                    to_stdout("\n")?;
                    self.show_step(step)?;
                    self.show_waiting_steps()?;
                }
                line = self.input.recv() => {
                    match line.transpose().into_diagnostic().wrap_err("cannot read the terminal")?.transpose() {
                        Ok(line) => return Ok(line),
                        Err(_) => output::line("that line is not UTF-8: type it again, or set the terminal to UTF-8")?,
                    }
                }
            }
            to_stdout(prompt)?;
        }
    }

    fn show_waiting_steps(&mut self) -> miette::Result<()> {
        while let Some(step) = self.table.player.try_next() {
            self.show_step(step)?;
        }
        Ok(())
    }

    /// Shows only what changed, so that the output does not grow with the forms that wait.
    fn show_step(&mut self, step: Played) -> miette::Result<()> {
        let before = self.table.forms.last_number();
        for system in self.table.take_up_systems() {
            output::line(format!("joined {system}"))?;
        }
        let mut followed = self.table.follow(step);
        match &followed.news {
            News::Received(it) => output::line(format!("received {}", self.describe(it)))?,
            News::Refused { message, by, why } => {
                return output::line(format!("{by} refused {}: {why}", self.describe(message)));
            }
            News::Sent(_) => {}
        }
        if !followed.disabled.is_empty() {
            followed.disabled.sort_unstable();
            let numbers = followed.disabled.iter().take(PAGE);
            let mut numbers: Vec<_> = numbers.map(ToString::to_string).collect();
            numbers.extend((followed.disabled.len() > PAGE).then(|| "…".to_owned()));
            output::line(format!("  no longer enabled: {}", numbers.join(", ")))?;
        }
        self.list_after(before)
    }

    /// Lists the next page, or the first again after the last.
    fn list_page(&mut self) -> miette::Result<()> {
        let mut start = std::mem::take(&mut self.page_start);
        if self.table.forms.after(start).next().is_none() {
            start = 0;
        }
        self.list_after(start)
    }

    fn list_after(&mut self, start: usize) -> miette::Result<()> {
        let forms = &self.table.forms;
        if forms.len() == 0 {
            return output::line("  nothing can be sent until a message arrives");
        }
        let (mut later, mut last) = (forms.after(start), start);
        for (number, form) in later.by_ref().take(PAGE) {
            let protocol = self.table.protocol(form);
            let outs = protocol.messages[form.message()].outs.iter();
            let outs: Vec<&str> = outs.map(|&it| &*protocol.parameters[it].name).collect();
            let binds = if outs.is_empty() { "" } else { " binds " };
            let (form, outs) = (self.describe(form), outs.join(", "));
            output::line(format!("  {number}. {form}{binds}{outs}"))?;
            last = number;
        }
        if later.next().is_some() {
            self.page_start = last;
            let all = forms.len();
            output::line(format!("  … {all} forms in all: Enter lists the next page"))?;
        }
        Ok(())
    }

    /// The form with this number, or the only one of the message with this name.
    fn chosen(&self, choice: &str) -> Result<Instance, String> {
        let forms = &self.table.forms;
        if let Ok(number) = choice.parse()
            && (1..=forms.last_number()).contains(&number)
        {
            let form = forms.get(number).cloned();
            return form.ok_or_else(|| format!("{choice} is no longer enabled"));
        }
        let mut named = forms.all().filter(|form| {
            self.table.protocol(form).messages[form.message()]
                .name
                .eq_ignore_ascii_case(choice)
        });
        match (named.next(), named.next()) {
            (Some(form), None) => Ok(form.clone()),
            (Some(_), Some(_)) => Err(format!("several forms are called {choice}: type a number")),
            (None, _) => {
                Err("type a form's number or name, or nothing to list the forms".to_owned())
            }
        }
    }

    /// The messages that the person makes of a form: one, or one for each member.
    async fn fill_in(&mut self, form: &Instance) -> miette::Result<Option<Vec<Instance>>> {
        let protocol = self.table.protocol(form).clone();
        let (message, mut set) = (
            &protocol.messages[form.message()],
            vec![form.values.to_vec()],
        );
        for &position in &message.outs {
            let (parameter, is_key) = (
                &protocol.parameters[position],
                message.keys.contains(&position),
            );
            let values = match parameter.member_of() {
                _ if message.from == Some(position) => {
                    Some(vec![Value::text(self.table.agent().name())])
                }
                Some(role) => {
                    let may_be_all = is_key && message.to.contains(&position);
                    self.ask_members(form.system(), role, parameter, may_be_all)
                        .await?
                }
                None => self.ask_value(parameter, is_key).await?.map(|it| vec![it]),
            };
            let Some(values) = values else {
                return Ok(None);
            };
            let extended = |row: &Vec<Value>| {
                let rows = values
                    .iter()
                    .map(|it| [&row[..], std::slice::from_ref(it)].concat());
                rows.collect::<Vec<_>>()
            };
            set = set.iter().flat_map(extended).collect();
        }
        let instance =
            |values: Vec<Value>| Instance::new(form.message(), form.system(), values.into());
        Ok(Some(set.into_iter().map(instance).collect()))
    }

    async fn ask_members(
        &mut self,
        system: usize,
        role: usize,
        parameter: &Parameter,
        may_be_all: bool,
    ) -> miette::Result<Option<Vec<Value>>> {
        let members = System::at(self.table.agent(), system).members(role);
        let all = if may_be_all { "; or * for all" } else { "" };
        output::line(format!("  members: {}", listed(&members)))?;
        let text = self
            .ask(&format!("  {} (a member{all}): ", parameter.name))
            .await?;
        Ok(text.map(|text| match &*text {
            "*" if may_be_all => members.iter().map(|it| Value::text(it)).collect(),
            name => vec![Value::text(name)],
        }))
    }

    async fn ask_value(
        &mut self,
        parameter: &Parameter,
        is_key: bool,
    ) -> miette::Result<Option<Value>> {
        let (unspoken, hint) = match (parameter.default_value(), fresh_key(parameter)) {
            (Some(default), _) => (Some(default.clone()), format!(", or nothing for {default}")),
            (_, Some(fresh)) if is_key => (Some(fresh), ", or nothing for a new key".to_owned()),
            _ => (None, String::new()),
        };
        let prompt = format!(
            "  {} ({}{hint}): ",
            parameter.name,
            expected(&parameter.shape)
        );
        while let Some(text) = self.ask(&prompt).await? {
            let value = (unspoken.clone().filter(|_| text.is_empty()))
                .map_or_else(|| typed(&text, parameter.ty), Ok);
            match value.and_then(|it| parameter.check(it)) {
                Ok(value) => return Ok(Some(value)),
                Err(fault) => output::line(format!("  {fault}"))?,
            }
        }
        Ok(None)
    }

    async fn send(&mut self, set: Vec<Instance>) -> miette::Result<()> {
        let what = match &set[..] {
            [] => return output::line("not sent: the role has no members"),
            [only] => self.describe(only),
            [first, rest @ ..] => format!("{}, and {} more", self.describe(first), rest.len()),
        };
        let tell = |why: &str| drop(output::line(format!("waiting: {why}")));
        let outcome = match self.table.operations.emit(&set, tell).await {
            Ok(0) => format!("already sent {what}"),
            Ok(_) => format!("sent {what}"),
            Err(refusal) => format!("not sent: {refusal}"),
        };
        output::line(outcome)?;
        // The agent tells of a step before it wakes the sender, so that step is among these.
        self.show_waiting_steps()
    }

    fn describe(&self, instance: &Instance) -> String {
        let system = self
            .table
            .system(instance)
            .map_or_else(String::new, |system| format!("[{system}] "));
        format!(
            "{system}{}",
            instance.bindings(self.table.protocol(instance))
        )
    }
}

/// Reads a value as a person types it: text needs no quotes, and a float no point.
fn typed(text: &str, ty: Type) -> Result<Value, String> {
    let json = match (ty, text.parse::<Json>()) {
        (Type::Float, Ok(Json::Number(number))) => number.as_f64().into(),
        (Type::Int | Type::Bool | Type::Json, Ok(json)) | (_, Ok(json @ Json::String(_))) => {
            refuse_huge_integers(text).map(|()| json)?
        }
        (Type::Json, Err(error)) if text.starts_with(['[', '{', '"']) => {
            return Err(format!("not JSON: {error}"));
        }
        _ => text.into(),
    };
    Value::from_json(json, ty)
}

/// What to type for a value of this shape.
fn expected(shape: &Shape) -> String {
    match shape {
        Shape::Plain(ty) => format!("{ty:?}").to_lowercase(),
        Shape::Member(_) => "a member".to_owned(),
        Shape::Enum(it) => it.variants.join(" | "),
        Shape::Record(it) => {
            let fields = it.fields.iter().map(|it| format!("\"{}\": …", it.name));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        Shape::List(item) => format!("[{}, …]", expected(item)),
    }
}

fn listed(names: &[String]) -> String {
    match names.len() {
        0 => "none".to_owned(),
        1..=PAGE => names.join(", "),
        all => format!("{}, and {} more", names[..PAGE].join(", "), all - PAGE),
    }
}
