//! Values to and from JSON, which is how every type travels.

use serde_json::Value as Json;
use uuid::Uuid;

use super::bytes::Bytes;
use super::decimal;
use super::repr::{Meaning, Value, usual_uuid};
use super::time::Time;
use crate::collections::InsertAll;
use crate::text::{excerpt, one_line};
use crate::types::Type;

/// How deeply lists and objects may nest. With its envelope, a value stays within what JSON
/// readers accept.
pub const MAX_DEPTH: usize = 100;

impl Value {
    /// Reads `json` as a value of type `ty`.
    ///
    /// # Errors
    /// What was expected instead, if it is not one.
    pub fn from_json(json: Json, ty: Type) -> Result<Self, String> {
        let value = match (&json, ty) {
            (Json::String(text), _) => return Self::from_text(text, ty),
            (Json::Null, Type::Json) => Some(Self::Null),
            (Json::Bool(value), Type::Bool | Type::Json) => Some(Self::Bool(*value)),
            (Json::Number(number), Type::Int | Type::Json) if number.is_i64() => {
                number.as_i64().map(Self::Int)
            }
            (Json::Number(number), Type::Float | Type::Json) if number.is_f64() => {
                number.as_f64().map(Self::Float)
            }
            (_, Type::Json) => {
                return check_compound(&json, MAX_DEPTH).map(|()| Self::compound(json, None));
            }
            _ => None,
        };
        value.ok_or_else(|| mismatch(ty, &json))
    }

    #[inline]
    pub fn from_text(text: &str, ty: Type) -> Result<Self, String> {
        match ty {
            Type::String | Type::Json => Ok(Self::text(text)),
            Type::Uuid if let Some(uuid) = usual_uuid(text) => Ok(Self::Uuid(uuid)),
            _ => Self::from_spelling(text, ty),
        }
    }

    fn from_spelling(text: &str, ty: Type) -> Result<Self, String> {
        let meaning = match ty {
            Type::Uuid => Uuid::try_parse(text).map(Meaning::Uuid).map_err(|_| None),
            Type::Decimal => decimal::parse(text).map(Meaning::Decimal),
            Type::Timestamp => Time::parse(text).map(Meaning::Timestamp),
            Type::Bytes => (Bytes::from_base64(text).map(Meaning::Bytes))
                .map_err(|error| Some(error.to_string())),
            _ => Err(None),
        };
        meaning.map(|it| Self::spelled(text, it)).map_err(|why| {
            let why = why.map_or_else(String::new, |why| format!(": {}", one_line(&why)));
            mismatch(ty, &text.into()) + &why
        })
    }

    /// The one spelling that it shares with all values that equal it.
    pub fn canonical(&self) -> Json {
        match self.meaning() {
            Some(Meaning::Decimal(decimal)) => decimal.normalize().to_string().into(),
            Some(Meaning::Uuid(uuid)) => uuid.to_string().into(),
            Some(Meaning::Timestamp(time)) => time.to_string().into(),
            Some(Meaning::Bytes(bytes)) => bytes.to_string().into(),
            None => without_negative_zero(match self {
                Self::Compound(compound) => compound.denoted().clone(),
                _ => self.to_json(),
            }),
        }
    }

    /// The value as it travels.
    pub fn to_json(&self) -> Json {
        // Serialising fails only on map keys that are not strings, and a value has none.
        serde_json::to_value(self).unwrap_or_default()
    }
}

fn without_negative_zero(json: Json) -> Json {
    match json {
        Json::Array(items) => items.into_iter().map(without_negative_zero).collect(),
        Json::Object(fields) => Json::Object(
            fields
                .into_iter()
                .map(|(name, value)| (name, without_negative_zero(value)))
                .insert_all(),
        ),
        Json::Number(number) if number.is_f64() => number.as_f64().map(|float| float + 0.0).into(),
        other => other,
    }
}

fn check_compound(json: &Json, depth: usize) -> Result<(), String> {
    /// `serde_json` reads an object with such a name as something else, so it could not be stored.
    const RESERVED: &str = "$serde_json::private::";
    let inner = || {
        depth
            .checked_sub(1)
            .ok_or_else(|| format!("lists and objects nest more than {MAX_DEPTH} deep"))
    };
    match json {
        Json::Array(items) => inner().and_then(|inner| {
            items
                .iter()
                .try_for_each(|item| check_compound(item, inner))
        }),
        Json::Object(fields) if fields.keys().any(|name| name.starts_with(RESERVED)) => {
            Err(format!("no name in an object may begin with {RESERVED}"))
        }
        Json::Object(fields) => inner().and_then(|inner| {
            fields
                .values()
                .try_for_each(|item| check_compound(item, inner))
        }),
        _ => Ok(()),
    }
}

fn mismatch(ty: Type, found: &Json) -> String {
    let expected = match ty {
        Type::String => "a string",
        Type::Int => "an int of 64 bits",
        Type::Float => "a float, such as 4.0",
        Type::Bool => "true or false",
        Type::Decimal => "a decimal of up to 28 digits in a string, such as \"4.50\"",
        Type::Uuid => "a UUID in a string",
        Type::Timestamp => "an RFC 3339 timestamp, such as \"2026-01-31T09:30:00Z\"",
        Type::Bytes => "base64 in a string",
        Type::Json => "a JSON value",
    };
    format!("expected {expected}, found {}", excerpt(found))
}

/// JSON readers round an integer beyond 64 bits to a float, so two different keys could merge.
///
/// # Errors
/// If the JSON `text` has such an integer.
pub fn refuse_huge_integers(text: &str) -> Result<(), String> {
    let mut in_string = false;
    let mut escaped = false;
    let mut outside_number = |c: char| {
        let inside = in_string;
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        inside || !matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E')
    };
    let huge = text.split(&mut outside_number).find(|number| {
        number.len() > 19
            && !number.contains(['.', 'e', 'E'])
            && number.parse::<i64>().is_err()
            && number.parse::<u64>().is_err()
    });
    huge.map_or(Ok(()), |number| {
        let number = excerpt(&number);
        Err(format!(
            "the integer {number} does not fit in 64 bits; send it as a string"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn huge_integers_are_found_outside_strings_only() {
        let huge = "18446744073709551616";
        assert!(refuse_huge_integers(&format!(r#"{{"a\\": [{huge}]}}"#)).is_err());
        assert!(refuse_huge_integers("-9223372036854775809").is_err());
        let fine = format!(r#"["\"{huge}", {huge}.0, 18446744073709551615, -9223372036854775808]"#);
        assert_eq!(refuse_huge_integers(&fine), Ok(()));
    }

    #[test]
    fn an_object_that_would_not_be_read_back_is_refused() {
        let reserved = Json::from_iter([("$serde_json::private::RawValue", "7")]);
        assert!(Value::from_json(Json::Array(vec![reserved]), Type::Json).is_err());
    }

    #[test]
    fn a_refusal_gives_the_true_reason() {
        for (ty, text, reason) in [
            (Type::Timestamp, "2026-01-31 09:30:00", "no `Z` or offset"),
            (Type::Timestamp, "2026-02-30T09:30:00Z", "day"),
            (
                Type::Timestamp,
                "2026-01-31T09:30:00.0000000000é",
                "RFC 3339",
            ),
            (Type::Decimal, "1e-29", "more than 28 places"),
            (Type::Bytes, "\\x6869", "symbol 92"),
        ] {
            let refusal = Value::from_text(text, ty).unwrap_err();
            assert!(refusal.contains(reason), "{refusal}");
        }
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |depth| (0..depth).fold(Json::Null, |inner, _| Json::Array(vec![inner]));
        assert!(Value::from_json(nested(MAX_DEPTH), Type::Json).is_ok());
        assert!(Value::from_json(nested(MAX_DEPTH + 1), Type::Json).is_err());
    }
}
