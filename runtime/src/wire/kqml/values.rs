//! Values as KQML expressions.

use std::fmt::Write;

use serde_json::{Number, Value as Json};
use smol_str::ToSmolStr;
use uuid::Uuid;

use crate::kqml::{Expr, string_size, write_string};
use crate::text::excerpt;
use crate::value::{MAX_DEPTH, Type, Value, refuse_huge_integers};

#[inline]
pub(super) fn write_value(out: &mut String, value: &Value) {
    match value {
        Value::Int(number) => out.push_str(itoa::Buffer::new().format(*number)),
        Value::Bool(truth) => out.push_str(if *truth { "true" } else { "false" }),
        Value::Uuid(uuid) => {
            out.push('"');
            out.push_str(
                uuid.as_hyphenated()
                    .encode_lower(&mut Uuid::encode_buffer()),
            );
            out.push('"');
        }
        Value::Text(text) => write_string(out, text),
        _ => write_other(out, value),
    }
}

#[inline(never)]
fn write_other(out: &mut String, value: &Value) {
    if let Some(json) = value.as_compound() {
        write_json(out, json);
    } else if value.with_text(|text| write_string(out, text)).is_none() {
        write_json(out, &value.to_json());
    }
}

fn write_json(out: &mut String, json: &Json) {
    match json {
        Json::String(text) => write_string(out, text),
        Json::Array(items) => {
            out.push_str("(list");
            for item in items {
                out.push(' ');
                write_json(out, item);
            }
            out.push(')');
        }
        Json::Object(fields) => {
            out.push_str("(object");
            for (name, value) in fields {
                out.push(' ');
                write_string(out, name);
                out.push(' ');
                write_json(out, value);
            }
            out.push(')');
        }
        word => drop(write!(out, "{word}")),
    }
}

/// How many bytes [`write_value`] appends.
#[inline]
pub(super) fn value_size(value: &Value) -> usize {
    match value {
        Value::Int(number) => {
            let digits = number.unsigned_abs().checked_ilog10().unwrap_or(0) + 1;
            digits as usize + usize::from(*number < 0)
        }
        Value::Bool(truth) => if *truth { "true" } else { "false" }.len(),
        Value::Uuid(_) => uuid::fmt::Hyphenated::LENGTH + 2,
        Value::Text(text) => string_size(text),
        _ => other_size(value),
    }
}

#[inline(never)]
fn other_size(value: &Value) -> usize {
    match value.as_compound() {
        Some(json) => json_size(json),
        None => (value.with_text(string_size)).unwrap_or_else(|| json_size(&value.to_json())),
    }
}

fn json_size(json: &Json) -> usize {
    match json {
        Json::String(text) => string_size(text),
        Json::Array(items) => {
            "(list)".len() + items.iter().map(|it| 1 + json_size(it)).sum::<usize>()
        }
        Json::Object(fields) => {
            let size = |(name, value): (&String, _)| 2 + string_size(name) + json_size(value);
            "(object)".len() + fields.iter().map(size).sum::<usize>()
        }
        word => word.to_smolstr().len(),
    }
}

pub(super) fn read_value(expr: &Expr, ty: Type) -> Result<Value, String> {
    match expr.as_string() {
        Some(text) => Value::from_text(text, ty),
        None => Value::from_json(read_json(expr, MAX_DEPTH + 1)?, ty),
    }
}

fn read_json(expr: &Expr, depth: usize) -> Result<Json, String> {
    let unknown = || {
        format!(
            "expected a string, a number, true, false, null, (list …) or (object …), found {}",
            excerpt(expr)
        )
    };
    if let Some(text) = expr.as_string() {
        return Ok(text.into());
    }
    if let Some(word) = expr.as_word() {
        refuse_huge_integers(word)?;
        return word.parse::<Number>().map(Json::Number).or_else(|_| {
            let constants = [
                ("true", Json::Bool(true)),
                ("false", Json::Bool(false)),
                ("null", Json::Null),
            ];
            constants
                .into_iter()
                .find(|(name, _)| expr.is(name))
                .map(|(_, json)| json)
                .ok_or_else(unknown)
        });
    }
    let inner = depth
        .checked_sub(1)
        .ok_or_else(|| format!("lists and objects nest more than {MAX_DEPTH} deep"))?;
    match expr.as_list().and_then(<[Expr]>::split_first) {
        Some((head, items)) if head.is("list") => {
            items.iter().map(|item| read_json(item, inner)).collect()
        }
        Some((head, fields)) if head.is("object") && fields.len() % 2 == 0 => {
            let mut object = serde_json::Map::new();
            for [name, value] in fields.as_chunks().0 {
                let name = name
                    .as_string()
                    .ok_or("the names in an object must be strings")?;
                if object
                    .insert(name.to_owned(), read_json(value, inner)?)
                    .is_some()
                {
                    return Err(format!("an object has \"{}\" twice", excerpt(&name)));
                }
            }
            Ok(object.into())
        }
        _ => Err(unknown()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_json() -> impl Strategy<Value = Json> {
        let leaf = prop_oneof![
            Just(Json::Null),
            any::<bool>().prop_map(Json::from),
            any::<i64>().prop_map(Json::from),
            any::<u64>().prop_map(Json::from),
            any::<f64>().prop_map(Json::from),
            "(?s).{0,8}|[\\\\\"()|#; ]{0,6}|true|1".prop_map(Json::from),
        ];
        leaf.prop_recursive(3, 16, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
                prop::collection::vec((".{0,4}", inner), 0..4).prop_map(Json::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_value_comes_back_as_it_went(json in any_json()) {
            let mut text = String::new();
            let value = Value::from_json(json.clone(), Type::Json).unwrap();
            write_value(&mut text, &value);
            prop_assert_eq!(value_size(&value), text.len());
            let read = read_value(&text.parse().unwrap(), Type::Json).unwrap();
            prop_assert_eq!(read.to_json(), json);
        }
    }

    #[test]
    fn what_is_not_a_value_is_refused() {
        for text in [
            "fig",
            "NaN",
            "1e999",
            "18446744073709551616",
            "(1 2)",
            "()",
            "'a",
            "(object a 1)",
            "(object \"a\")",
            "(object \"a\" 1 \"a\" 2)",
        ] {
            assert!(
                read_value(&text.parse().unwrap(), Type::Json).is_err(),
                "{text}"
            );
        }
    }
}
