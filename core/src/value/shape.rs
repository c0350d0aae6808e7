//! Checks a value against its parameter's declared type, and gives a parameter's default.

use std::fmt;

use serde_json::{Map, Value as Json};

use super::repr::Value;
use crate::schema::Parameter;
use crate::text::{excerpt, suggestion};
use crate::types::{Enum, Record, Shape};

/// How many items and fields one record or list may have, with all those inside them.
pub const MAX_PARTS: usize = 1_000_000;

impl Parameter {
    /// Takes a value of the type that the parameter travels as, and makes it one of its own type.
    /// Only then does a record or list equal the other spellings of it.
    ///
    /// # Errors
    /// The place at fault and why, or the reason that the user's Rust type gives.
    #[inline]
    pub fn check(&self, value: Value) -> Result<Value, String> {
        let value = match self.shape {
            Shape::Plain(_) | Shape::Member(_) => value,
            _ => self.conform(value)?,
        };
        self.fits.map_or(Ok(()), |fits| fits(&value))?;
        Ok(value)
    }

    /// Whether [`check`](Self::check) passes every value of its type on as it is.
    #[inline]
    pub fn is_plain(&self) -> bool {
        matches!(self.shape, Shape::Plain(_) | Shape::Member(_)) && self.fits.is_none()
    }

    /// The value that an instance has if it lacks this parameter.
    #[inline]
    pub fn default_value(&self) -> Option<&Value> {
        let text = self.default.as_ref()?;
        let read = || {
            let value = Value::from_json(serde_json::from_str(text).ok()?, self.ty);
            value.and_then(|it| self.check(it)).ok()
        };
        self.read_default.get_or_init(read).as_ref()
    }

    #[inline(never)]
    fn conform(&self, value: Value) -> Result<Value, String> {
        let (mut json, mut parts) = (value.to_json(), 0);
        let canonical = conform(&mut json, &self.shape, &Path::Root(&self.name), &mut parts)?;
        if matches!(self.shape, Shape::Enum(_)) {
            return Ok(value);
        }
        let canonical = (canonical != json).then_some(canonical);
        Ok(Value::compound(json, canonical))
    }
}

/// A place in a value, as in `stops[2].place`.
enum Path<'a> {
    Root(&'a str),
    Item(&'a Self, usize),
    Field(&'a Self, &'a str),
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(name) => f.write_str(name),
            Self::Item(list, position) => write!(f, "{list}[{position}]"),
            Self::Field(record, name) => write!(f, "{record}.{name}"),
        }
    }
}

impl Path<'_> {
    /// A refusal names the parameter already.
    fn fault(&self, why: String) -> String {
        match self {
            Self::Root(_) => why,
            _ => format!("at `{self}`, {why}"),
        }
    }
}

/// Drops the optional fields that are null, and returns the canonical spelling of the rest. It
/// recurses no deeper than the JSON, whose depth has been checked.
fn conform(
    json: &mut Json,
    shape: &Shape,
    path: &Path<'_>,
    parts: &mut usize,
) -> Result<Json, String> {
    if !matches!(path, Path::Root(_)) {
        *parts += 1;
    }
    if *parts > MAX_PARTS {
        return Err(format!("it has more than {MAX_PARTS} items and fields"));
    }
    let expected = |what: &str, found: &Json| {
        Err(path.fault(format!("expected {what}, found {}", excerpt(found))))
    };
    match (shape, json) {
        (Shape::Plain(_) | Shape::Member(_), json) => {
            let value = Value::from_json(json.clone(), shape.travels_as());
            value
                .map(|it| it.canonical())
                .map_err(|why| path.fault(why))
        }
        (Shape::Enum(declared), Json::String(text)) => {
            variant(declared, text).map_err(|why| path.fault(why))
        }
        (Shape::List(item), Json::Array(items)) => (items.iter_mut().enumerate())
            .map(|(position, json)| conform(json, item, &Path::Item(path, position), parts))
            .collect(),
        (Shape::Record(declared), Json::Object(fields)) => record(fields, declared, path, parts),
        (Shape::Enum(declared), json) => {
            expected(&format!("a `{}` in a string", declared.name), json)
        }
        (Shape::List(_), json) => expected("a list", json),
        (Shape::Record(declared), json) => expected(
            &format!("an object with the fields of `{}`", declared.name),
            json,
        ),
    }
}

fn variant(declared: &Enum, text: &str) -> Result<Json, String> {
    if declared.variants.iter().any(|it| it == text) {
        return Ok(text.into());
    }
    let hint = suggestion(text, declared.variants.iter().map(String::as_str));
    Err(format!(
        "`{}` has no value `{}`: {hint}",
        declared.name,
        excerpt(&text)
    ))
}

fn record(
    fields: &mut Map<String, Json>,
    declared: &Record,
    path: &Path<'_>,
    parts: &mut usize,
) -> Result<Json, String> {
    let names = || declared.fields.iter().map(|it| it.name.as_str());
    // This comes first, since a misspelt field is a missing one too.
    if let Some(unknown) = fields.keys().find(|&name| !names().any(|it| it == name)) {
        let (name, hint) = (excerpt(unknown), suggestion(unknown, names()));
        let (path, record) = (Path::Field(path, &name), &declared.name);
        return Err(format!("`{path}` is not a field of `{record}`: {hint}"));
    }
    let mut canonical = Map::new();
    for field in &declared.fields {
        let path = Path::Field(path, &field.name);
        match fields.get_mut(&field.name) {
            None if field.optional => {}
            None => return Err(format!("`{path}` is missing")),
            Some(Json::Null) if field.optional => drop(fields.remove(&field.name)),
            Some(json) => {
                canonical.insert(
                    field.name.clone(),
                    conform(json, &field.shape, &path, parts)?,
                );
            }
        }
    }
    Ok(canonical.into())
}

#[cfg(test)]
mod tests {
    use std::hash::BuildHasher;
    use std::sync::Arc;

    use serde_json::json;

    use super::*;
    use crate::types::{RecordField, Type};

    fn record(name: &str, fields: &[(&str, Shape, bool)]) -> Shape {
        let field = |(name, shape, optional): &(&str, Shape, bool)| RecordField {
            name: (*name).to_owned(),
            shape: shape.clone(),
            optional: *optional,
        };
        Shape::Record(Arc::new(Record {
            name: name.to_owned(),
            fields: fields.iter().map(field).collect(),
        }))
    }

    fn currency() -> Shape {
        Shape::Enum(Arc::new(Enum {
            name: "Currency".to_owned(),
            variants: vec!["EUR".to_owned(), "USD".to_owned()],
        }))
    }

    fn stops() -> Parameter {
        let money = [
            ("amount", Type::Decimal.into(), false),
            ("currency", currency(), false),
        ];
        let stop = [
            ("place", Type::String.into(), false),
            ("at", Type::Timestamp.into(), true),
            ("toll", record("Money", &money), true),
        ];
        Parameter::new("stops", Shape::List(Arc::new(record("Stop", &stop))), false)
    }

    fn read(parameter: &Parameter, json: Json) -> Result<Value, String> {
        parameter.check(Value::from_json(json, parameter.ty)?)
    }

    #[test]
    fn records_are_compared_field_by_field_by_what_they_denote() {
        let toll =
            |amount| json!([{"place": "Ulm", "toll": {"currency": "EUR", "amount": amount}}]);
        let at = |time| json!([{"place": "Ulm", "at": time}]);
        let hasher = std::hash::RandomState::new();
        for (a, b, is_equal) in [
            (toll("4.50"), toll("4.5"), true),
            (toll("4.50"), toll("45E-1"), true),
            (toll("4.50"), toll("4.51"), false),
            (
                at("2026-01-01T12:00:00+02:00"),
                at("2026-01-01T10:00:00Z"),
                true,
            ),
            (
                json!([{"place": "Ulm", "at": null}]),
                json!([{"place": "Ulm"}]),
                true,
            ),
            (json!([{"place": "1.0"}]), json!([{"place": "1"}]), false),
            (
                json!([{"place": "a"}, {"place": "b"}]),
                json!([{"place": "b"}, {"place": "a"}]),
                false,
            ),
        ] {
            let (a, b) = (read(&stops(), a).unwrap(), read(&stops(), b).unwrap());
            assert_eq!(a == b, is_equal, "{a} and {b}");
            assert_eq!(a.canonical() == b.canonical(), is_equal, "{a} and {b}");
            assert_eq!(hasher.hash_one(&a) == hasher.hash_one(&b), is_equal);
        }
    }

    #[test]
    fn a_record_travels_as_it_was_spelled_but_without_its_nulls() {
        let toll = json!({"amount": "4.50", "currency": "USD"});
        let value = read(
            &stops(),
            json!([{"place": "Ulm", "at": null, "toll": toll}]),
        )
        .unwrap();
        assert_eq!(value.to_json(), json!([{"place": "Ulm", "toll": toll}]));
        assert_eq!(stops().check(value.clone()), Ok(value));
    }

    #[test]
    fn a_refusal_gives_the_path() {
        let toll = |toll| json!({"place": "Ulm", "toll": toll});
        for (third, reason) in [
            (json!({}), "`stops[2].place` is missing"),
            (
                json!({"place": null}),
                "at `stops[2].place`, expected a string, found null",
            ),
            (
                json!({"plaec": "Ulm"}),
                "`stops[2].plaec` is not a field of `Stop`: did you mean `place`?",
            ),
            (
                json!({"place": "Ulm", "note": null}),
                "`stops[2].note` is not a field",
            ),
            (
                json!("Ulm"),
                "at `stops[2]`, expected an object with the fields of `Stop`",
            ),
            (
                toll(json!({"amount": 4, "currency": "EUR"})),
                "at `stops[2].toll.amount`, expected a decimal",
            ),
            (
                toll(json!({"amount": "4", "currency": "eur"})),
                "at `stops[2].toll.currency`, `Currency` has no value `eur`",
            ),
            (
                toll(json!({"amount": "4", "currency": 1})),
                "expected a `Currency` in a string, found 1",
            ),
        ] {
            let refusal =
                read(&stops(), json!([{"place": "a"}, {"place": "b"}, third])).unwrap_err();
            assert!(refusal.contains(reason), "{refusal}");
        }
        assert_eq!(
            read(&stops(), json!(null)).unwrap_err(),
            "expected a list, found null"
        );
    }

    #[test]
    fn an_enum_is_one_of_its_names() {
        let currency = Parameter::new("currency", currency(), false);
        assert_eq!(read(&currency, json!("EUR")), Ok(Value::text("EUR")));
        assert!(read(&currency, json!("GBP")).is_err());
    }

    #[test]
    fn size_is_limited() {
        let flags = Parameter::new("flags", Shape::List(Arc::new(Type::Bool.into())), false);
        assert!(read(&flags, vec![true; MAX_PARTS].into()).is_ok());
        assert!(read(&flags, vec![true; MAX_PARTS + 1].into()).is_err());
    }

    #[test]
    fn a_default_is_a_value_of_the_type() {
        let mut parameter = stops();
        parameter.default = Some(r#"[{"place": "Ulm", "at": null}]"#.to_owned());
        let expected = read(&parameter, json!([{"place": "Ulm"}])).unwrap();
        assert_eq!(parameter.default_value(), Some(&expected));
        assert_eq!(stops().default_value(), None);
    }
}
