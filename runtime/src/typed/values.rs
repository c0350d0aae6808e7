//! Moves values between instances and the fields of generated structs, in slot order.

use std::borrow::Borrow;

use smallvec::SmallVec;

use super::{Message, Out, Tables};
use crate::adapter::{Instance, Refusal, checked};
use crate::schema::{self, Protocol};
use crate::value::{Field, Value};

pub trait Read: Sized {
    fn read(values: &mut Reader<'_>) -> Option<Self>;
}

pub struct Reader<'a>(std::slice::Iter<'a, Value>);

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
    /// Until a field is not a value of its parameter's type.
    outs: Result<SmallVec<[Value; 4]>, Refusal>,
}

impl Writer<'_> {
    /// For the parameter that names the sender, if the message binds it.
    pub fn put_own_name(&mut self) {
        self.put(self.sender.to_owned());
    }

    pub fn put(&mut self, field: impl Field) {
        let Ok(values) = &mut self.outs else { return };
        let parameter = &self.protocol.parameters[self.message.outs[values.len()]];
        match checked(self.message, parameter, field.into_value(parameter.ty)) {
            Ok(value) => values.push(value),
            Err(refusal) => self.outs = Err(refusal),
        }
    }
}

/// Completes a form of `O`'s message, for the agent called `sender`.
pub(crate) fn fill<O: Out>(form: &Instance, out: O, sender: &str) -> Result<Instance, Refusal> {
    complete(form.system(), &form.values, out, sender)
}

/// The instance of `O`'s message that has these `in` values.
pub(crate) fn complete<O: Out>(
    system: usize,
    ins: &[impl Borrow<Value>],
    out: O,
    sender: &str,
) -> Result<Instance, Refusal> {
    let protocol = <O::Message as Message>::Protocol::TABLES;
    let message = &protocol.messages[O::Message::INDEX];
    let mut writer = Writer {
        sender,
        protocol,
        message,
        outs: Ok(SmallVec::new()),
    };
    out.write(&mut writer);
    // With an iterator of a known length, the values are allocated once.
    let outs = match &mut writer.outs {
        Ok(outs) => outs.as_mut_slice(),
        Err(refusal) => return Err(refusal.clone()),
    };
    let values = (0..ins.len() + outs.len()).map(|slot| match ins.get(slot) {
        Some(value) => value.borrow().clone(),
        None => std::mem::replace(&mut outs[slot - ins.len()], Value::Null),
    });
    Ok(Instance::new(O::Message::INDEX, system, values.collect()))
}
