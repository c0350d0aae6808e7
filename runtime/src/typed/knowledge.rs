//! The types that record what an [`Enactment`](crate::Enactment) certainly knows. They have no values.

use std::marker::PhantomData;

/// The message `M` was sent or received, so all that it carries is known, on top of `S`.
pub struct After<M, S = Nothing>(PhantomData<(M, S)>);

/// A form of the message `M` is enabled, so its `in` parameters are known, on top of `S`.
pub struct Ready<M, S = Nothing>(PhantomData<(M, S)>);

/// As [`After`], for an `M` that binds a key: whatever `S` knew under that key starts afresh.
pub struct Opened<M, S = Nothing>(PhantomData<(M, S)>);

/// No parameter is known.
pub enum Nothing {}

/// Any parameter may be known or not, so only the adapter checks what is sent.
pub enum Unchecked {}

/// The parameter is certainly known.
pub enum Yes {}

/// The parameter is not certainly known.
pub enum No {}

/// The parameter passes for either.
pub enum Maybe {}
