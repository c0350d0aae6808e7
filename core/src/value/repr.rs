//! How a value is held, and when two are equal.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rust_decimal::Decimal;
use serde::{Serialize, Serializer};
use serde_json::Value as Json;
use smol_str::SmolStr;
use uuid::Uuid;

use super::bytes::Bytes;
use super::time::Time;

/// A value, cheap to clone. Values of different kinds are never equal.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    /// Always finite.
    Float(f64),
    /// Never the usual spelling of a UUID.
    Text(SmolStr),
    /// One that was spelled in the usual way: lower case, with hyphens. Its type may be a string's,
    /// since many keys are, and it then needs no allocation.
    Uuid(Uuid),
    Spelled(Arc<Spelled>),
    /// A list, an object, or an integer too large for `Int`.
    Compound(Arc<Compound>),
}

#[derive(Debug)]
pub struct Compound {
    pub(super) json: Json,
    /// What a record or list denotes, if it has typed strings that could be spelled more plainly.
    pub(super) canonical: Option<Json>,
}

impl Compound {
    pub(super) fn denoted(&self) -> &Json {
        self.canonical.as_ref().unwrap_or(&self.json)
    }
}

/// A string that is compared by what it denotes. The spelling is kept because peers that
/// compare text must get back what they sent.
#[derive(Debug)]
pub struct Spelled {
    text: Box<str>,
    meaning: Meaning,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Meaning {
    Decimal(Decimal),
    Uuid(Uuid),
    Timestamp(Time),
    Bytes(Bytes),
}

impl Value {
    #[inline]
    pub fn text(text: &str) -> Self {
        usual_uuid(text).map_or_else(|| Self::Text(text.into()), Self::Uuid)
    }

    pub(super) fn spelled(text: impl Into<Box<str>>, meaning: Meaning) -> Self {
        let text = text.into();
        Self::Spelled(Arc::new(Spelled { text, meaning }))
    }

    pub(super) fn compound(json: Json, canonical: Option<Json>) -> Self {
        Self::Compound(Arc::new(Compound { json, canonical }))
    }

    #[inline]
    pub(crate) fn or_null(value: Option<&Self>) -> Self {
        match value {
            Some(value) => value.clone(),
            None => Self::Null,
        }
    }

    /// Replaces a null. Unlike an assignment it drops nothing, so the value is made in its place.
    #[inline]
    pub fn fill(&mut self, value: Self) {
        debug_assert!(matches!(self, Self::Null));
        std::mem::forget(std::mem::replace(self, value));
    }

    /// The same with a copy. Each usual kind has an arm, or it would pass through a temporary.
    #[inline]
    pub fn fill_from(&mut self, value: &Self) {
        match value {
            Self::Uuid(uuid) => self.fill(Self::Uuid(*uuid)),
            Self::Int(number) => self.fill(Self::Int(*number)),
            Self::Text(text) => self.fill(Self::Text(text.clone())),
            other => self.fill(other.clone()),
        }
    }

    #[inline]
    pub(super) fn meaning(&self) -> Option<&Meaning> {
        match self {
            Self::Spelled(spelled) => Some(&spelled.meaning),
            _ => None,
        }
    }

    #[inline]
    pub fn as_uuid(&self) -> Option<&Uuid> {
        match (self, self.meaning()) {
            (Self::Uuid(uuid), _) | (_, Some(Meaning::Uuid(uuid))) => Some(uuid),
            _ => None,
        }
    }

    /// What a list or an object travels as.
    pub fn as_compound(&self) -> Option<&Json> {
        match self {
            Self::Compound(compound) => Some(&compound.json),
            _ => None,
        }
    }

    /// The string that this value travels as, if it travels as one.
    pub fn as_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text(text) => Some(Cow::Borrowed(text)),
            _ => self.with_text(|text| Cow::Owned(text.to_owned())),
        }
    }

    /// Calls `with` on the string that this value travels as, if it travels as one.
    pub fn with_text<T>(&self, with: impl FnOnce(&str) -> T) -> Option<T> {
        match self {
            Self::Text(text) => Some(with(text)),
            Self::Spelled(spelled) => Some(with(&spelled.text)),
            Self::Uuid(uuid) => Some(with(
                uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()),
            )),
            _ => None,
        }
    }
}

/// The UUID that the text spells in the usual way, if it does.
#[inline]
pub fn usual_uuid(text: &str) -> Option<Uuid> {
    // Of the characters in a UUID, only capitals lack this bit.
    let is_usual = text.len() == 36 && text.bytes().fold(0x20, |bit, byte| bit & byte) != 0;
    is_usual.then(|| Uuid::try_parse(text).ok())?
}

impl PartialEq for Value {
    /// The usual kinds come first, and are compared in line.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Uuid(a), Self::Uuid(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            _ => std::ptr::eq(self, other) || self.equals(other),
        }
    }
}

impl Value {
    #[allow(clippy::float_cmp, reason = "values are equal or not")]
    fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Spelled(a), Self::Spelled(b)) => a.meaning == b.meaning,
            (Self::Compound(a), Self::Compound(b)) => {
                Arc::ptr_eq(a, b) || a.denoted() == b.denoted()
            }
            (Self::Uuid(uuid), spelled) | (spelled, Self::Uuid(uuid)) => {
                spelled.as_uuid() == Some(uuid)
            }
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Uuid(uuid) => state.write_u128(u128::from_ne_bytes(*uuid.as_bytes())),
            Self::Int(value) => value.hash(state),
            _ => self.hash_other(state),
        }
    }
}

impl Value {
    #[inline(never)]
    fn hash_other<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null | Self::Uuid(_) | Self::Int(_) => {}
            Self::Bool(value) => value.hash(state),
            // Adding zero turns -0.0 into 0.0, which it equals.
            Self::Float(value) => (value + 0.0).to_bits().hash(state),
            Self::Text(text) => text.hash(state),
            Self::Spelled(spelled) => match &spelled.meaning {
                Meaning::Uuid(uuid) => Self::Uuid(*uuid).hash(state),
                meaning => meaning.hash(state),
            },
            Self::Compound(compound) => compound.denoted().hash(state),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => value.serialize(serializer),
            Self::Int(value) => value.serialize(serializer),
            Self::Float(value) => value.serialize(serializer),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Uuid(uuid) => {
                serializer.serialize_str(uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()))
            }
            Self::Spelled(spelled) => serializer.serialize_str(&spelled.text),
            Self::Compound(compound) => compound.json.serialize(serializer),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_json().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use std::hash::BuildHasher;

    use serde_json::json;

    use super::*;
    use crate::types::Type;
    use crate::value::Field;

    fn same(ty: Type, a: Json, b: Json) -> bool {
        let (a, b) = (
            Value::from_json(a, ty).unwrap(),
            Value::from_json(b, ty).unwrap(),
        );
        let hasher = std::hash::RandomState::new();
        assert!(a != b || hasher.hash_one(&a) == hasher.hash_one(&b));
        a == b
    }

    #[test]
    fn values_are_equal_only_within_a_kind() {
        let ones = [
            json!(1),
            json!(1.0),
            json!("1"),
            json!(true),
            json!([1]),
            json!([1.0]),
        ];
        for (i, a) in ones.iter().enumerate() {
            for (j, b) in ones.iter().enumerate() {
                assert_eq!(
                    same(Type::Json, a.clone(), b.clone()),
                    i == j,
                    "{a} and {b}"
                );
            }
        }
        assert!(same(Type::Float, json!(0.0), json!(-0.0)));
    }

    #[test]
    fn typed_strings_are_compared_by_what_they_denote() {
        let id = "0193aaaa-0000-7000-8000-00000000000f";
        for (ty, a, b) in [
            (Type::Decimal, "1.50", "1.5"),
            (Type::Decimal, "1000", "1E+3"),
            (Type::Uuid, id, &id.to_uppercase()),
            (
                Type::Timestamp,
                "2026-01-01T12:00:00+02:00",
                "2026-01-01T10:00:00.000Z",
            ),
            (Type::Bytes, "aGk=", "aGk"),
            (Type::Bytes, "aGVsbG8=", "aGVs\r\nbG8=\n"),
            (Type::Uuid, id, &format!("{{{id}}}")),
        ] {
            assert!(same(ty, json!(a), json!(b)), "{a} and {b}");
            assert!(!same(Type::String, json!(a), json!(b)));
            assert_eq!(Value::from_json(json!(b), ty).unwrap().to_json(), json!(b));
        }
        assert!(!same(Type::Decimal, json!("1.5"), json!("1.05")));
    }

    #[test]
    fn a_string_that_spells_a_uuid_is_still_a_string() {
        let id = "0193aaaa-0000-7000-8000-00000000000f";
        let spellings = [
            id,
            &id.to_uppercase(),
            &id.replace('-', ""),
            &id.replace('f', "g"),
        ];
        for ty in [Type::String, Type::Json] {
            for a in spellings {
                let value = a.to_owned().into_value(ty).unwrap();
                assert_eq!(value, Value::from_json(json!(a), ty).unwrap());
                assert_eq!(String::from_value(&value).unwrap(), a);
                assert_eq!(value.to_json(), json!(a));
                for b in spellings {
                    assert_eq!(same(ty, json!(a), json!(b)), a == b, "{a} and {b}");
                }
            }
        }
    }

    #[test]
    fn a_value_of_another_type_is_refused() {
        for (ty, json) in [
            (Type::Int, json!(1.0)),
            (Type::Int, json!(u64::MAX)),
            (Type::Float, json!(1)),
            (Type::Bool, json!("true")),
            (Type::String, json!(null)),
            (Type::Decimal, json!(1.5)),
            (Type::Decimal, json!("1_000")),
            (Type::Decimal, json!("NaN")),
            (Type::Decimal, json!("0.12345678901234567890123456789012")),
            (Type::Decimal, json!("0.12345678901234567890123456789012e1")),
            (Type::Uuid, json!("0193")),
            (Type::Timestamp, json!("2026-01-01T10:00:00")),
            (Type::Timestamp, json!("2026-01-01T10:00Z")),
            (Type::Bytes, json!("not base64")),
        ] {
            assert!(
                Value::from_json(json.clone(), ty).is_err(),
                "{json} as {ty:?}"
            );
        }
    }

    #[test]
    fn a_value_is_three_words() {
        assert_eq!(size_of::<Value>(), 24);
    }
}
