//! Reads a message as a client writes it, with what it may leave out.

use std::fmt;

use enact::__private::untyped::{self, System};
use enact::__private::{
    Instance, Parameter, Shape, Type, Value, given_values, lacking, refuse_huge_integers,
};
use enact::{Bytes, Decimal, Fresh, Json, Uuid, fresh, json};
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Failure, Operations};

/// The integers up to this one are the ones that JavaScript and `jq` keep exactly.
const SAFE_INTEGER: i64 = (1 << 53) - 1;

/// A message as a request gives it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an object with `message` and `bindings`"
)]
pub struct Written {
    pub message: String,
    #[serde(deserialize_with = "pairs")]
    pub bindings: Vec<(String, Json)>,
    pub system: Option<String>,
}

/// A message that has its `out` values, and may lack some `in` values.
pub struct Unfilled {
    pub system: usize,
    pub message: usize,
    pub ins: Vec<Option<Value>>,
    pub(crate) outs: Vec<Value>,
}

/// Reads JSON, but not if that would round an integer.
pub fn read_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Failure> {
    let text = str::from_utf8(bytes).map_err(|_| Failure::unreadable("the JSON is not UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}');
    let read = serde_json::from_str(text).map_err(|error| {
        let error = enact::__private::plain_complaint(&error.to_string(), "an object");
        let error = enact::__private::one_line(&error);
        Failure::Unreadable(format!("the JSON cannot be read: {error}"))
    })?;
    refuse_huge_integers(text).map_err(Failure::Unreadable)?;
    Ok(read)
}

/// Unlike a map, this keeps a name that is written twice, so that it can be refused.
fn pairs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, Json)>, D::Error> {
    struct Pairs;

    impl<'de> Visitor<'de> for Pairs {
        type Value = Vec<(String, Json)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object with a value for each parameter")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    deserializer.deserialize_map(Pairs)
}

impl Operations {
    /// Checks a message's names and types, and makes the `out` values that it may leave out. It is
    /// in the given `system` unless it names another.
    pub fn read(&self, written: Written, system: Option<usize>) -> Result<Unfilled, Failure> {
        self.read_keyed(written, system, fresh)
    }

    pub(super) fn read_keyed(
        &self,
        written: Written,
        system: Option<usize>,
        mut uuid: impl FnMut() -> Uuid,
    ) -> Result<Unfilled, Failure> {
        let system = match (&written.system, system) {
            (None, Some(index)) => System::at(&self.agent, index),
            (None, None) => self.system_with(&written.message)?,
            (name, _) => self.system(name.as_deref(), "a message")?,
        };
        let protocol = system.protocol();
        let message = (protocol.message_named(&written.message)).map_err(Failure::unreadable)?;
        let mut ins = given_values(protocol, message, written.bindings, read_value)
            .map_err(Failure::unreadable)?
            .into_vec();
        let schema = &protocol.messages[message];
        let outs = ins.split_off(schema.ins.len()).into_iter();
        let outs = outs.zip(&schema.outs).map(|(given, &position)| {
            let parameter = &protocol.parameters[position];
            let value = given.or_else(|| match schema.from {
                Some(from) if from == position => Some(Value::text(self.agent.name())),
                _ if schema.keys.contains(&position) => key_from(uuid(), parameter),
                _ => None,
            });
            value.map_or_else(|| lacking(schema, parameter), Ok)
        });
        Ok(Unfilled {
            outs: (outs.collect::<Result<_, _>>()).map_err(Failure::unreadable)?,
            system: system.index(),
            message,
            ins,
        })
    }

    /// The only system that has a message of this name.
    fn system_with(&self, message: &str) -> Result<System, Failure> {
        let has = |it: &System| !it.is_removed() && it.protocol().message(message).is_some();
        let mut having = untyped::systems(&self.agent).filter(has);
        match (having.next(), having.next()) {
            (Some(only), None) => Ok(only),
            _ => self.system(None, "a message"),
        }
    }
}

impl Unfilled {
    /// The message, if nothing is left out.
    #[must_use]
    pub fn instance(&self) -> Option<Instance> {
        let values = self.values().map(Option::<&Value>::cloned);
        let values = values.collect::<Option<_>>()?;
        Some(Instance::new(self.message, self.system, values))
    }

    /// By slot.
    pub(super) fn values(&self) -> impl Iterator<Item = Option<&Value>> {
        let ins = self.ins.iter().map(Option::as_ref);
        ins.chain(self.outs.iter().map(Some))
    }

    /// The message, with the `in` values of a form or of another instance.
    pub(super) fn completed_by(&self, other: &Instance) -> Instance {
        let values = other.values[..self.ins.len()].iter().chain(&self.outs);
        Instance::new(self.message, self.system, values.cloned().collect())
    }
}

pub(crate) fn read_value(mut json: Json, parameter: &Parameter) -> Result<Value, String> {
    widen(&mut json, &parameter.shape);
    Value::from_json(json, parameter.ty)
}

/// Makes floats of the integers that stand for them, since JavaScript cannot write `4.0`.
fn widen(json: &mut Json, shape: &Shape) {
    match (shape, json) {
        (Shape::Plain(Type::Float), json @ Json::Number(_)) => *json = json.as_f64().into(),
        (Shape::List(item), Json::Array(items)) => {
            for json in items {
                widen(json, item);
            }
        }
        (Shape::Record(record), Json::Object(fields)) => {
            for field in &record.fields {
                (fields.get_mut(&field.name).into_iter()).for_each(|it| widen(it, &field.shape));
            }
        }
        _ => {}
    }
}

/// A value that no agent has used, if the parameter's type has enough of them.
#[must_use]
pub fn fresh_key(parameter: &Parameter) -> Option<Value> {
    key_from(fresh(), parameter)
}

fn key_from(uuid: Uuid, parameter: &Parameter) -> Option<Value> {
    let json = match parameter.shape {
        Shape::Plain(Type::String | Type::Uuid | Type::Json) => json!(uuid),
        Shape::Plain(Type::Int) => json!(i64::from_uuid(uuid) & SAFE_INTEGER),
        Shape::Plain(Type::Decimal) => json!(Decimal::from_uuid(uuid).to_string()),
        Shape::Plain(Type::Bytes) => json!(Bytes::from_uuid(uuid).to_string()),
        _ => return None,
    };
    let value = Value::from_json(json, parameter.ty);
    value.and_then(|it| parameter.check(it)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_that_would_be_rounded_or_misread_is_refused() {
        let read = |text: &[u8]| read_json::<Json>(text).map_err(|it| it.to_string());
        let exact = read("\u{feff}[9223372036854775807]\r\n".as_bytes());
        assert_eq!(exact, Ok(json!([i64::MAX])));
        for (text, reason) in [
            (&b"[18446744073709551616]"[..], "does not fit in 64 bits"),
            (b"\"\xff\"", "not UTF-8"),
            (b"{} {}", "trailing characters"),
            (&[b'['; 1000], "recursion limit"),
        ] {
            assert!(read(text).unwrap_err().contains(reason), "{reason}");
        }
    }

    #[test]
    fn an_integer_stands_for_a_float_at_any_depth() {
        let floats = Parameter::new("p", Shape::List(Shape::from(Type::Float).into()), false);
        let value = read_value(json!([4, 0.5]), &floats).and_then(|it| floats.check(it));
        assert_eq!(value.unwrap().to_json(), json!([4.0, 0.5]));
    }

    #[test]
    fn a_fresh_key_is_made_only_of_a_type_that_has_many_values() {
        let key = |ty: Type| fresh_key(&Parameter::new("p", ty, false));
        for ty in [Type::Int, Type::Uuid, Type::Decimal, Type::Bytes] {
            assert_ne!(key(ty).unwrap(), key(ty).unwrap());
        }
        let is_safe = |it: Value| it.to_json().as_i64().unwrap() <= SAFE_INTEGER;
        assert!((0..100).all(|_| is_safe(key(Type::Int).unwrap())));
        assert!(key(Type::Bool).is_none() && key(Type::Timestamp).is_none());
    }
}
