//! What generated code implements.

#[allow(missing_docs, reason = "exported only through `__private`")]
pub(crate) mod fields;
pub(crate) mod knowledge;
#[allow(missing_docs, reason = "exported only through `__private`")]
pub(crate) mod logic;
#[allow(missing_docs, reason = "exported only through `__private`")]
pub(crate) mod shaped;
pub(crate) mod tables;
#[allow(missing_docs, reason = "exported only through `__private`")]
pub(crate) mod values;

use std::marker::PhantomData;

use self::logic::Set;
use self::shaped::{Part, Shaped};
pub(crate) use self::tables::Tables;
use self::values::{Read, Writer};

use crate::value::{Field, Mapped, Type, Value};

/// A role of a protocol: one of the types in a generated `role` module.
///
/// Only generated code may implement it, since its hidden items change without notice.
pub trait Role: 'static {
    #[doc(hidden)]
    type Protocol: Tables;
    #[doc(hidden)]
    const INDEX: usize;
}

/// A message of a protocol: one of the types in a generated `msg` module.
///
/// Only generated code may implement it, since its hidden items change without notice.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a message",
    label = "name the struct in the `msg` module, also to ask for its forms"
)]
pub trait Message: Read + Clone + Send + Sync + 'static {
    #[doc(hidden)]
    type Protocol: Tables;
    /// Its `in` parameters: the type of the same name in the `form` module.
    type Form: Read + Clone + Send + Sync + 'static;
    #[doc(hidden)]
    type Ins: Set;
    #[doc(hidden)]
    type Outs: Set;
    /// The parameters that start afresh with a key that it binds.
    #[doc(hidden)]
    type Afresh: Set;
    #[doc(hidden)]
    const INDEX: usize;
}

/// A commitment of a protocol: one of the types in a generated `commitment` module. Its fields are
/// the keys that tell its instances apart.
///
/// Only generated code may implement it, since its hidden items change without notice.
pub trait Commitment: Read + Clone + Send + Sync + 'static {
    #[doc(hidden)]
    type Protocol: Tables;
    #[doc(hidden)]
    const INDEX: usize;
}

/// A message's `out` parameters: one of the types in a generated `out` module.
///
/// Only generated code may implement it, since its hidden items change without notice.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the `out` parameters of a message",
    label = "use the struct of the same name in the `out` module; the adapter supplies the `in` values"
)]
pub trait Out {
    /// The message that these complete.
    type Message: Message;

    #[doc(hidden)]
    fn write(self, values: &mut Writer<'_>);
}

/// A parameter of the protocol `P` whose values are `T`s: a constant in a generated `param` module.
pub struct Param<P, T> {
    pub(crate) index: usize,
    pub(crate) convert: fn(T, Type) -> Result<Value, String>,
    protocol: PhantomData<P>,
}

impl<P, T> Clone for Param<P, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, T> Copy for Param<P, T> {}

/// The parameter at this position, of a built-in type.
#[must_use]
pub const fn param<P, T: Field>(index: usize) -> Param<P, T> {
    Param {
        index,
        convert: T::into_value,
        protocol: PhantomData,
    }
}

/// The parameter at this position, of a type of the user's.
#[must_use]
pub const fn mapped_param<P, T>(index: usize) -> Param<P, T>
where
    Mapped<T>: Field,
{
    Param {
        index,
        convert: |value, ty| Mapped(value).into_value(ty),
        protocol: PhantomData,
    }
}

/// The parameter at this position, which is a record, an enum or a list.
#[must_use]
pub const fn shaped_param<P, T: Part>(index: usize) -> Param<P, T> {
    Param {
        index,
        convert: |value, ty| Shaped(value).into_value(ty),
        protocol: PhantomData,
    }
}

/// The role `R` may send this message when it knows `S`. Generated bounds say why not.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a message of the protocol that has the role `{R}`"
)]
pub trait Emit<R, S>: Message {}

/// A message for `send`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` binds a key, so it can be sent many times",
    label = "send it with `open`, which returns a handle for the new context"
)]
pub trait BindsNoKey {}

/// A message for `open`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` binds no key, so it opens no new context",
    label = "send it with `send`"
)]
pub trait BindsKey {}

/// A message that can go to every member of a role, since it binds its recipient as a key.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent to every member of a role",
    label = "that needs a message with one recipient that it binds as a key, as in `out carrier key`"
)]
pub trait ChoosesMember {
    /// The `many` role whose member it chooses.
    const ROLE: usize;
}

impl<P, T> std::fmt::Debug for Param<P, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Param")
            .field("index", &self.index)
            .finish_non_exhaustive()
    }
}
