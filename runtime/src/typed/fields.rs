//! serde for message structs, written once. Deriving it would double what a protocol adds to a build.
//!
//! A struct hands over its fields as a tree: `(field,)`, or a pair of trees.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeOwned, IgnoredAny, MapAccess, SeqAccess};
use serde::ser::SerializeStruct;
use serde::{Deserializer, Serialize, Serializer};

/// A struct's name, and those of its fields.
type Names = (&'static str, &'static [&'static str]);

pub trait Written {
    const COUNT: usize;

    fn write<S: SerializeStruct>(
        &self,
        names: &[&'static str],
        out: &mut S,
    ) -> Result<(), S::Error>;
}

impl<T: Serialize> Written for (T,) {
    const COUNT: usize = 1;

    fn write<S: SerializeStruct>(
        &self,
        names: &[&'static str],
        out: &mut S,
    ) -> Result<(), S::Error> {
        out.serialize_field(names[0], &self.0)
    }
}

impl<A: Written, B: Written> Written for (A, B) {
    const COUNT: usize = A::COUNT + B::COUNT;

    fn write<S: SerializeStruct>(
        &self,
        names: &[&'static str],
        out: &mut S,
    ) -> Result<(), S::Error> {
        self.0.write(names, out)?;
        self.1.write(&names[A::COUNT..], out)
    }
}

/// # Errors
/// The serializer's.
pub fn serialize<S: Serializer>(
    serializer: S,
    (name, names): Names,
    fields: &impl Written,
) -> Result<S::Ok, S::Error> {
    let mut out = serializer.serialize_struct(name, names.len())?;
    fields.write(names, &mut out)?;
    out.end()
}

pub trait Readable: Sized {
    const COUNT: usize;
    /// The fields that have been read so far.
    type Partial: Default;

    /// Reads the map's next value as the field at `position`, and returns whether it was there already.
    fn fill<'de, M: MapAccess<'de>>(
        partial: &mut Self::Partial,
        position: usize,
        map: &mut M,
    ) -> Result<bool, M::Error>;

    /// Fails with the position of a missing field.
    fn finish(partial: Self::Partial) -> Result<Self, usize>;

    fn read_in_order<'de, S: SeqAccess<'de>>(items: &mut S) -> Result<Self, S::Error>;
}

impl<T: DeserializeOwned> Readable for (T,) {
    const COUNT: usize = 1;
    type Partial = Option<T>;

    fn fill<'de, M: MapAccess<'de>>(
        partial: &mut Option<T>,
        _: usize,
        map: &mut M,
    ) -> Result<bool, M::Error> {
        Ok(partial.replace(map.next_value()?).is_some())
    }

    fn finish(partial: Option<T>) -> Result<Self, usize> {
        partial.map(|field| (field,)).ok_or(0)
    }

    fn read_in_order<'de, S: SeqAccess<'de>>(items: &mut S) -> Result<Self, S::Error> {
        Ok((items
            .next_element()?
            .ok_or_else(|| de::Error::custom("too few values for the message"))?,))
    }
}

impl<A: Readable, B: Readable> Readable for (A, B) {
    const COUNT: usize = A::COUNT + B::COUNT;
    type Partial = (A::Partial, B::Partial);

    fn fill<'de, M: MapAccess<'de>>(
        partial: &mut Self::Partial,
        position: usize,
        map: &mut M,
    ) -> Result<bool, M::Error> {
        match position.checked_sub(A::COUNT) {
            None => A::fill(&mut partial.0, position, map),
            Some(position) => B::fill(&mut partial.1, position, map),
        }
    }

    fn finish((a, b): Self::Partial) -> Result<Self, usize> {
        Ok((
            A::finish(a)?,
            B::finish(b).map_err(|position| A::COUNT + position)?,
        ))
    }

    fn read_in_order<'de, S: SeqAccess<'de>>(items: &mut S) -> Result<Self, S::Error> {
        Ok((A::read_in_order(items)?, B::read_in_order(items)?))
    }
}

/// # Errors
/// If a field is missing, repeated or of the wrong type.
pub fn deserialize<'de, D: Deserializer<'de>, T: Readable>(
    deserializer: D,
    names: Names,
) -> Result<T, D::Error> {
    deserializer.deserialize_struct(names.0, names.1, Visitor(names, PhantomData))
}

struct Visitor<T>(Names, PhantomData<T>);

impl<'de, T: Readable> de::Visitor<'de> for Visitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the message {}", self.0.0)
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<T, S::Error> {
        T::read_in_order(&mut items)
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<T, M::Error> {
        let (names, mut partial) = (self.0.1, T::Partial::default());
        while let Some(position) = map.next_key_seed(Position(names))? {
            match position {
                Some(position) if T::fill(&mut partial, position, &mut map)? => {
                    return Err(de::Error::duplicate_field(names[position]));
                }
                Some(_) => {}
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        T::finish(partial).map_err(|position| de::Error::missing_field(names[position]))
    }
}

/// Reads a field's name as its position.
struct Position(&'static [&'static str]);

impl<'de> de::DeserializeSeed<'de> for Position {
    type Value = Option<usize>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl de::Visitor<'_> for Position {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a parameter")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        Ok(self.0.iter().position(|known| *known == name))
    }
}
