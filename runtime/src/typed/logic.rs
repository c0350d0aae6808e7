//! Truth values, numbers and sets of numbers, as types.

use std::marker::PhantomData;

pub enum Yes {}

pub enum No {}

pub trait Bit {
    type Choose<IfYes: Bit, IfNo: Bit>: Bit;
}

impl Bit for Yes {
    type Choose<IfYes: Bit, IfNo: Bit> = IfYes;
}

impl Bit for No {
    type Choose<IfYes: Bit, IfNo: Bit> = IfNo;
}

pub trait True {}

impl True for Yes {}

/// A binary digit 0, before the rest of a number's digits.
pub struct D0<Rest = End>(PhantomData<Rest>);

/// A binary digit 1, before the rest of a number's digits.
pub struct D1<Rest = End>(PhantomData<Rest>);

pub enum End {}

pub trait Number {
    type Equals<Other: Number>: Bit;
    type IsD0<Rest: Number>: Bit;
    type IsD1<Rest: Number>: Bit;
    type IsEnd: Bit;
}

impl<R: Number> Number for D0<R> {
    type Equals<Other: Number> = Other::IsD0<R>;
    type IsD0<Rest: Number> = R::Equals<Rest>;
    type IsD1<Rest: Number> = No;
    type IsEnd = No;
}

impl<R: Number> Number for D1<R> {
    type Equals<Other: Number> = Other::IsD1<R>;
    type IsD0<Rest: Number> = No;
    type IsD1<Rest: Number> = R::Equals<Rest>;
    type IsEnd = No;
}

impl Number for End {
    type Equals<Other: Number> = Other::IsEnd;
    type IsD0<Rest: Number> = No;
    type IsD1<Rest: Number> = No;
    type IsEnd = Yes;
}

/// `()`, a number, or a pair of sets.
pub trait Set {
    type Has<N: Number>: Bit;
}

impl Set for () {
    type Has<N: Number> = No;
}

impl<R: Number> Set for D0<R> {
    type Has<N: Number> = N::IsD0<R>;
}

impl<R: Number> Set for D1<R> {
    type Has<N: Number> = N::IsD1<R>;
}

impl<A: Set, B: Set> Set for (A, B) {
    type Has<N: Number> = <A::Has<N> as Bit>::Choose<Yes, B::Has<N>>;
}
