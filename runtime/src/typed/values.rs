//! Moves values between instances and the fields of generated structs, in slot order.

use std::iter::Zip;
use std::slice::{Iter, IterMut};

use super::{Message, Out, Tables};
use crate::adapter::{Instance, Refusal, checked};
use crate::schema::{self, Parameter, Protocol};
use crate::value::{Field, Value};

pub trait Read: Sized {
    fn read(values: &mut Reader<'_>) -> Option<Self>;
}

pub struct Reader<'a>(Iter<'a, Value>);

impl Reader<'_> {
    pub fn take<T: Fields>(&mut self) -> Option<T> {
        T::take(self)
    }
}

/// A tree of fields: `()`, `(field,)`, or a pair of trees.
pub trait Fields: Sized {
    fn take(values: &mut Reader<'_>) -> Option<Self>;
}

impl Fields for () {
    fn take(_: &mut Reader<'_>) -> Option<Self> {
        Some(())
    }
}

impl<T: Field> Fields for (T,) {
    fn take(values: &mut Reader<'_>) -> Option<Self> {
        Some((T::from_value(values.0.next()?)?,))
    }
}

impl<A: Fields, B: Fields> Fields for (A, B) {
    fn take(values: &mut Reader<'_>) -> Option<Self> {
        Some((A::take(values)?, B::take(values)?))
    }
}

/// Values were checked as they entered the history, so only an erratic `Deserialize` fails here.
pub(crate) fn read<T: Read>(instance: &Instance) -> crate::Result<T> {
    T::read(&mut Reader(instance.values.iter())).ok_or_else(|| {
        crate::Error::new(format!(
            "the history's values do not fit `{}`",
            std::any::type_name::<T>()
        ))
    })
}

pub struct Writer<'a> {
    /// The agent's name.
    sender: &'a str,
    protocol: &'static Protocol,
    message: &'static schema::Message,
    /// The slots that are still to be filled, each with its parameter.
    outs: Zip<IterMut<'a, Value>, Iter<'static, usize>>,
    /// For the first field that is not a value of its parameter's type.
    refusal: Option<Refusal>,
}

impl Writer<'_> {
    /// For the parameter that names the sender, if the message binds it.
    pub fn put_own_name(&mut self) {
        self.put(self.sender.to_owned());
    }

    #[inline]
    pub fn put(&mut self, field: impl Field) {
        let Some((slot, &parameter)) = self.outs.next() else {
            return;
        };
        let parameter = &self.protocol.parameters[parameter];
        match field.into_value(parameter.ty) {
            Ok(value) if parameter.is_plain() => slot.fill(value),
            value => self.check(slot, parameter, value),
        }
    }

    fn check(&mut self, slot: &mut Value, parameter: &Parameter, value: Result<Value, String>) {
        match checked(self.message, parameter, value) {
            Ok(value) => slot.fill(value),
            Err(refusal) => _ = self.refusal.get_or_insert(refusal),
        }
    }
}

/// Makes `O`'s message, for the agent called `sender`. The `source` must have all of its `in` values,
/// as its form does.
#[inline]
pub(crate) fn fill<O: Out>(source: &Instance, out: O, sender: &str) -> Result<Instance, Refusal> {
    let (protocol, mut out) = (<O::Message as Message>::Protocol::TABLES, Some(out));
    complete(protocol, O::Message::INDEX, source, sender, &mut |writer| {
        if let Some(out) = out.take() {
            out.write(writer);
        }
    })
}

/// It is not generic, so that it is not compiled again for each of a user's messages.
fn complete(
    protocol: &'static Protocol,
    index: usize,
    source: &Instance,
    sender: &str,
    write_outs: &mut dyn FnMut(&mut Writer<'_>),
) -> Result<Instance, Refusal> {
    let message = &protocol.messages[index];
    let mut instance = Instance::blank(index, source.system(), message.width());
    let (ins, outs) = instance.slots().split_at_mut(message.ins.len());
    for (slot, value) in ins.iter_mut().zip(source.ins_of(protocol, index)) {
        slot.fill_from(value.unwrap_or(&Value::Null));
    }
    let mut writer = Writer {
        sender,
        protocol,
        message,
        outs: outs.iter_mut().zip(&message.outs),
        refusal: None,
    };
    write_outs(&mut writer);
    match writer.refusal {
        Some(refusal) => Err(refusal),
        None => Ok(instance),
    }
}
