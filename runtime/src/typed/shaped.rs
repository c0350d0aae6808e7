//! Moves generated records, enums and lists to and from JSON.
//!
//! serde would not do. It turns a NaN into null, which an optional field would hide, and its
//! decimals and timestamps read fewer spellings than the adapter accepts.

use serde_json::{Map, Value as Json};

use crate::collections::InsertAll;
use crate::value::{Bytes, Field, Type, Value};

/// What a record's field or a list's item can be.
pub trait Part: Sized {
    /// It never fails: the adapter checks the result, and can say where a fault lies.
    fn into_json(self) -> Json;

    fn from_json(json: &Json) -> Option<Self>;
}

/// A parameter that is a record, an enum or a list.
pub struct Shaped<T>(pub T);

impl<T: Part> Field for Shaped<T> {
    fn into_value(self, ty: Type) -> Result<Value, String> {
        Value::from_json(self.0.into_json(), ty)
    }

    fn from_value(value: &Value) -> Option<Self> {
        T::from_json(&value.to_json()).map(Self)
    }
}

/// A record, from its fields' names and values.
#[must_use]
pub fn object(fields: Vec<(&str, Option<Json>)>) -> Json {
    let present = fields
        .into_iter()
        .filter_map(|(name, json)| Some((name.to_owned(), json?)));
    present.insert_all::<Map<_, _>>().into()
}

/// The value of a record's field.
#[must_use]
pub fn field<T: Part>(record: &Json, name: &str) -> Option<T> {
    T::from_json(record.get(name)?)
}

/// The value of a record's optional field, unless it has one that is no `T`.
#[must_use]
#[allow(clippy::option_option, reason = "the inner one is the field's own")]
pub fn optional_field<T: Part>(record: &Json, name: &str) -> Option<Option<T>> {
    let given = record.get(name).filter(|it| !it.is_null());
    given.map_or(Some(None), |json| T::from_json(json).map(Some))
}

impl<T: Part> Part for Vec<T> {
    fn into_json(self) -> Json {
        self.into_iter().map(T::into_json).collect()
    }

    fn from_json(json: &Json) -> Option<Self> {
        json.as_array()?.iter().map(T::from_json).collect()
    }
}

macro_rules! parts {
    ($($rust:ty: $into:expr, $from:expr;)*) => {$(
        impl Part for $rust {
            fn into_json(self) -> Json {
                let convert: fn(Self) -> Json = $into;
                convert(self)
            }

            fn from_json(json: &Json) -> Option<Self> {
                let convert: fn(&Json) -> Option<Self> = $from;
                convert(json)
            }
        }
    )*};
}

parts! {
    Json: |json| json, |json| Some(json.clone());
    bool: Json::from, Json::as_bool;
    i64: Json::from, Json::as_i64;
    f64: |float| if float.is_finite() { float.into() } else { spell(&float) }, Json::as_f64;
    String: Json::from, |json| json.as_str().map(str::to_owned);
    rust_decimal::Decimal: |it| spell(&it), |json| spelled(json, Type::Decimal);
    uuid::Uuid: |it| spell(&it), |json| spelled(json, Type::Uuid);
    jiff::Timestamp: |it| spell(&it), |json| spelled(json, Type::Timestamp);
    Bytes: |it| spell(&it), |json| spelled(json, Type::Bytes);
}

fn spell(value: &impl ToString) -> Json {
    value.to_string().into()
}

fn spelled<T: Field>(json: &Json, ty: Type) -> Option<T> {
    T::from_value(&Value::from_text(json.as_str()?, ty).ok()?)
}
