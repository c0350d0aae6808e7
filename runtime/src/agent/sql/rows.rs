//! Reads a statement's rows as a user's tuples or structs.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use crate::store::Answer;
use crate::{Error, Json, Result};

type Failure = serde_json::Error;

pub(super) fn read<T: DeserializeOwned>(answer: Answer) -> Result<Vec<T>> {
    let columns = &answer.columns;
    let read = |cells| {
        T::deserialize(Row { columns, cells }).map_err(|error| {
            let (columns, name) = (columns.join(", "), std::any::type_name::<T>());
            Error::new(format!(
                "a row ({columns}) cannot be read as `{name}`, which must be a tuple or struct that fits it: {error}"
            ))
        })
    };
    answer.rows.into_iter().map(read).collect()
}

struct Row<'a> {
    columns: &'a [String],
    cells: Vec<Json>,
}

impl<'de> Deserializer<'de> for Row<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        let cells = self.cells.into_iter().map(Cell);
        MapDeserializer::new(self.columns.iter().map(String::as_str).zip(cells))
            .deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Failure> {
        SeqDeserializer::new(self.cells.into_iter().map(Cell)).deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple_struct map struct enum identifier ignored_any
    }
}

/// SQLite has no booleans, records or lists, and PostgreSQL's `numeric` is read as text. So a cell
/// is read by what is asked of it.
struct Cell(Json);

impl Cell {
    fn parsed(self) -> Json {
        let parsed = self.0.as_str().and_then(|it| serde_json::from_str(it).ok());
        parsed.unwrap_or(self.0)
    }
}

impl IntoDeserializer<'_, Failure> for Cell {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! from_text {
    ($($method:ident($($unused:ty),*))*) => {
        $(fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value, Failure> {
            self.parsed().deserialize_any(visitor)
        })*
    };
}

impl<'de> Deserializer<'de> for Cell {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        self.0.deserialize_any(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.0.as_u64() {
            Some(number @ (0 | 1)) => visitor.visit_bool(number == 1),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if self.0.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Failure> {
        self.parsed().deserialize_enum(name, variants, visitor)
    }

    from_text! {
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64()
        deserialize_f32() deserialize_f64() deserialize_seq() deserialize_map()
        deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize)
        deserialize_struct(&'static str, &'static [&'static str])
    }

    forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct identifier ignored_any
    }
}
