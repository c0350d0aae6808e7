//! A message with its values.

use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Serialize, Serializer};
use smallvec::SmallVec;

use super::refusal::{Reason, Refusal};
use crate::schema::{Message, Parameter, Protocol};
use crate::text::{excerpt, suggestion};
use crate::value::{Type, Value};

/// How many values a probe holds without an allocation.
const PROBE: usize = 8;

/// Values by slot, with gaps where they are open.
pub(super) type Probe<'a> = SmallVec<[Option<&'a Value>; PROBE]>;

#[inline]
pub(super) fn open_probe<'a>(width: usize) -> Probe<'a> {
    if width > PROBE {
        return smallvec::smallvec![None; width];
    }
    Probe::from_buf_and_len([None; PROBE], width)
}

/// An instance of a message in one system. A form is one that stops after its `in` values.
#[derive(Clone, Debug)]
pub struct Instance {
    message: u32,
    system: u32,
    /// Its place among the adapter's instances, or among the forms of its message.
    pub(super) sequence: u64,
    pub values: Arc<[Value]>,
}

impl Instance {
    /// The sequence of one that no adapter holds.
    pub(super) const UNRECORDED: u64 = u64::MAX;

    /// The caller has checked the values against the schema.
    #[inline]
    pub fn new(message: usize, system: usize, values: Arc<[Value]>) -> Self {
        let (message, system) = (narrow(message), narrow(system));
        Self {
            message,
            system,
            sequence: Self::UNRECORDED,
            values,
        }
    }

    /// One whose values are all null, to be filled in through [`slots`](Self::slots). That spares
    /// moving each value several times on its way.
    #[inline]
    pub fn blank(message: usize, system: usize, width: usize) -> Self {
        Self::new(message, system, (0..width).map(|_| Value::Null).collect())
    }

    /// It has none once it has been cloned.
    #[inline]
    pub fn slots(&mut self) -> &mut [Value] {
        Arc::get_mut(&mut self.values).unwrap_or_default()
    }

    /// Its value for each `in` parameter of a message, if it has one.
    #[inline]
    pub fn ins_of<'a>(
        &'a self,
        protocol: &'a Protocol,
        message: usize,
    ) -> impl Iterator<Item = Option<&'a Value>> {
        let schema = &protocol.messages[self.message()];
        let ins = protocol.messages[message].ins.iter().enumerate();
        ins.map(move |(position, &parameter)| {
            // They mostly come in the same order, and a wide message would take long to search.
            let is_in_place = schema.parameter(position) == Some(parameter);
            self.values.get(if is_in_place {
                position
            } else {
                schema.slot(parameter)?
            })
        })
    }

    /// Makes an instance from named values, which `read` converts to their parameters' types. A
    /// parameter that is not among them has its default.
    ///
    /// # Errors
    /// If a name is unknown, repeated or lacking, or a value does not fit.
    pub fn from_bindings<N: AsRef<str>, V>(
        protocol: &Protocol,
        message: usize,
        system: usize,
        bindings: impl IntoIterator<Item = (N, V)>,
        read: impl Fn(V, Type) -> Result<Value, String>,
    ) -> Result<Self, Refusal> {
        let schema = &protocol.messages[message];
        let mut values = given_values(protocol, message, bindings, |it, to| read(it, to.ty))?;
        let carried = schema.carried().map(|it| &protocol.parameters[it]);
        for (parameter, value) in carried.zip(&mut values).filter(|it| it.1.is_none()) {
            *value = Some(lacking(schema, parameter)?);
        }
        let values = values
            .iter_mut()
            .map(|value| value.take().unwrap_or(Value::Null));
        Ok(Self::new(message, system, values.collect()))
    }

    #[inline]
    pub fn message(&self) -> usize {
        self.message as usize
    }

    #[inline]
    pub fn system(&self) -> usize {
        self.system as usize
    }

    /// Tells an enabled form from all the adapter's others, even one that it has forgotten.
    #[inline]
    pub fn identity(&self) -> (u32, u32, u64, &[Value]) {
        (self.message, self.system, self.sequence, &self.values)
    }

    #[inline]
    pub(super) fn probe(&self) -> Probe<'_> {
        if self.values.len() > PROBE {
            return self.values.iter().map(Some).collect();
        }
        Probe::from_buf_and_len(
            std::array::from_fn(|it| self.values.get(it)),
            self.values.len(),
        )
    }

    /// Each value with the parameter that it is for.
    pub fn pairs<'a>(
        &'a self,
        protocol: &Protocol,
    ) -> impl Iterator<Item = (usize, &'a Value)> + Clone {
        protocol.messages[self.message()]
            .carried()
            .zip(self.values.iter())
    }

    /// Its values with their names, to display or serialise.
    pub fn bindings<'a>(&'a self, protocol: &'a Protocol) -> Bindings<'a> {
        Bindings {
            protocol,
            instance: self,
        }
    }
}

impl PartialEq for Instance {
    fn eq(&self, other: &Self) -> bool {
        (self.message, self.system) == (other.message, other.system) && self.values == other.values
    }
}

/// Whether they are the very same entry, not merely equal.
pub(super) fn same(a: &Instance, b: &Instance) -> bool {
    Arc::ptr_eq(&a.values, &b.values) && a.message() == b.message() && a.system() == b.system()
}

pub(super) fn to_form(message: usize, system: usize, values: &[Option<&Value>]) -> Instance {
    let values = values.iter().copied().map(Value::or_null);
    Instance::new(message, system, values.collect())
}

impl Protocol {
    pub fn message_named(&self, name: &str) -> Result<usize, Refusal> {
        self.message(name).ok_or_else(|| {
            let hint = suggestion(name, self.messages.iter().map(|it| it.name.as_str()));
            let name = excerpt(&name);
            let text = format!("`{}` has no message `{name}`: {hint}", self.name);
            Refusal::new(Reason::Malformed, &name, text)
        })
    }
}

/// A message's named values by slot, with gaps for the parameters that are not among them.
///
/// # Errors
/// If a name is unknown or repeated, or a value does not fit.
#[inline]
pub fn given_values<N: AsRef<str>, V>(
    protocol: &Protocol,
    message: usize,
    bindings: impl IntoIterator<Item = (N, V)>,
    read: impl Fn(V, &Parameter) -> Result<Value, String>,
) -> Result<SmallVec<[Option<Value>; 8]>, Refusal> {
    let schema = &protocol.messages[message];
    let names = || {
        schema
            .carried()
            .map(|parameter| protocol.parameters[parameter].name.as_str())
    };
    let malformed = |parameter: &str, text| {
        Refusal::new(Reason::Malformed, &schema.name, text).about(parameter)
    };
    let mut values: SmallVec<[Option<Value>; 8]> = smallvec::smallvec![None; schema.width()];
    // Searching a message of thousands of parameters for each name would take seconds.
    let slots: Option<HashMap<&str, usize>> =
        (schema.width() > 64).then(|| names().zip(0..).collect());
    for (name, value) in bindings {
        let name = name.as_ref();
        let slot = match &slots {
            Some(slots) => slots.get(name).copied(),
            None => names().position(|known| known == name),
        };
        let Some((slot, parameter)) = slot.and_then(|it| Some((it, schema.parameter(it)?))) else {
            let (name, hint) = (excerpt(&name), suggestion(name, names()));
            return Err(malformed(
                &name,
                format!("`{}` does not carry `{name}`: {hint}", schema.name),
            ));
        };
        let parameter = &protocol.parameters[parameter];
        let value = checked(schema, parameter, read(value, parameter))?;
        if values[slot].replace(value).is_some() {
            return Err(malformed(
                name,
                format!("`{}` has `{name}` twice", schema.name),
            ));
        }
    }
    Ok(values)
}

/// Passes on a converted value if it also fits the parameter's declared type, and the user's.
#[inline]
pub fn checked(
    message: &Message,
    parameter: &Parameter,
    value: Result<Value, String>,
) -> Result<Value, Refusal> {
    let fitting = value.and_then(|value| parameter.check(value));
    fitting.map_err(|why| {
        let text = format!(
            "`{}` has a wrong value for `{}`: {why}",
            message.name, parameter.name
        );
        Refusal::new(Reason::Malformed, &message.name, text).about(&parameter.name)
    })
}

/// The value of a parameter that an instance was written without.
pub fn lacking(message: &Message, parameter: &Parameter) -> Result<Value, Refusal> {
    parameter.default_value().cloned().ok_or_else(|| {
        let text = format!("`{}` has no value for `{}`", message.name, parameter.name);
        Refusal::new(Reason::Malformed, &message.name, text).about(&parameter.name)
    })
}

/// Positions are stored in 32 bits; memory runs out long before they do.
#[inline]
pub(super) fn narrow(position: usize) -> u32 {
    u32::try_from(position).expect("fewer than 2^32 entries")
}

/// Serialises as a map from names to values, and displays as `Quote(ID = 1, price = 4)`.
#[derive(Clone, Copy)]
pub struct Bindings<'a> {
    protocol: &'a Protocol,
    instance: &'a Instance,
}

impl<'a> Bindings<'a> {
    /// Displays the keys alone.
    pub fn keys(self) -> impl fmt::Display {
        self.only(&self.protocol.messages[self.instance.message()].keys)
    }

    /// Displays these parameters alone.
    pub fn only(self, parameters: &[usize]) -> impl fmt::Display {
        fmt::from_fn(move |f| self.list(f, |parameter| parameters.contains(&parameter)))
    }

    fn list(self, f: &mut fmt::Formatter<'_>, wanted: impl Fn(usize) -> bool) -> fmt::Result {
        let pairs = self
            .instance
            .pairs(self.protocol)
            .filter(|pair| wanted(pair.0));
        pairs
            .enumerate()
            .try_for_each(|(position, (parameter, value))| {
                let comma = if position == 0 { "" } else { ", " };
                write!(
                    f,
                    "{comma}{} = {value}",
                    self.protocol.parameters[parameter].name
                )
            })
    }

    pub fn named(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let pairs = self.instance.pairs(self.protocol);
        pairs.map(move |(parameter, value)| (&*self.protocol.parameters[parameter].name, value))
    }

    /// Those that go on the wire. A peer that has never heard of a parameter can read a message
    /// without it, so a default is left off.
    pub fn travelling(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.instance
            .pairs(self.protocol)
            .filter_map(move |(id, value)| {
                let parameter = &self.protocol.parameters[id];
                (parameter.default_value() != Some(value)).then_some((&*parameter.name, value))
            })
    }
}

impl Serialize for Bindings<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.named())
    }
}

impl fmt::Display for Bindings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}(",
            self.protocol.messages[self.instance.message()].name
        )?;
        self.list(f, |_| true)?;
        f.write_str(")")
    }
}
