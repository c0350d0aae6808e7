//! The JSON Schema, in the dialect 2020-12, of the values that a parameter accepts.
//!
//! It accepts all that the adapter does. It also accepts what JSON Schema has no words to refuse:
//! `1.0` for an `int`, `1` for a `float`, some decimals of more than 28 digits, and values beyond
//! the limits on depth and size.

use serde_json::{Map, Value as Json, json};

use crate::collections::InsertAll;
use crate::schema::Parameter;
use crate::types::{Record, Shape, Type};

/// Gives the comment of the record or enum of a name, or of its field or variant at a position.
pub type Comments<'a> = &'a dyn Fn(&str, Option<usize>) -> Option<String>;

impl Parameter {
    /// It has no references, so it can be put inside any other schema.
    pub fn json_schema(&self, comments: Comments<'_>) -> Json {
        let mut schema = of(&self.shape, comments);
        if let Some(default) = self
            .default
            .as_deref()
            .and_then(|it| it.parse::<Json>().ok())
        {
            schema["default"] = default;
        }
        schema
    }
}

fn of(shape: &Shape, comments: Comments<'_>) -> Json {
    match shape {
        Shape::Plain(ty) => plain(*ty),
        Shape::Member(_) => plain(Type::String),
        Shape::List(item) => json!({"type": "array", "items": of(item, comments)}),
        Shape::Record(it) => described(record(it, comments), comments(&it.name, None)),
        Shape::Enum(it) => {
            // `enum` has no place for the comments of its values.
            let variants = it.variants.iter().enumerate().filter_map(|(at, variant)| {
                Some(format!("{variant}: {}", comments(&it.name, Some(at))?))
            });
            let lines: Vec<_> = comments(&it.name, None)
                .into_iter()
                .chain(variants)
                .collect();
            let schema = json!({"title": it.name, "type": "string", "enum": it.variants});
            described(schema, (!lines.is_empty()).then(|| lines.join("\n")))
        }
    }
}

fn record(record: &Record, comments: Comments<'_>) -> Json {
    let properties = record.fields.iter().enumerate().map(|(at, field)| {
        let mut schema = of(&field.shape, comments);
        if field.optional {
            schema = json!({"anyOf": [schema, {"type": "null"}]});
        }
        (
            field.name.clone(),
            described(schema, comments(&record.name, Some(at))),
        )
    });
    let required = record.fields.iter().filter(|it| !it.optional);
    json!({
        "title": record.name,
        "type": "object",
        "properties": properties.insert_all::<Map<_, _>>(),
        "required": required.map(|it| &it.name).collect::<Vec<_>>(),
        "additionalProperties": false,
    })
}

/// Puts a comment before any description that a schema has of its type.
pub fn described(mut schema: Json, comment: Option<String>) -> Json {
    if let Some(comment) = comment {
        schema["description"] = match schema["description"].as_str() {
            Some(own) => format!("{comment}\n\n{own}").into(),
            None => comment.into(),
        };
    }
    schema
}

/// The patterns have no look-around, which some validators lack.
fn plain(ty: Type) -> Json {
    match ty {
        Type::String => json!({"type": "string"}),
        Type::Int => json!({"type": "integer", "minimum": i64::MIN, "maximum": i64::MAX}),
        Type::Float => json!({"type": "number"}),
        Type::Bool => json!({"type": "boolean"}),
        Type::Decimal => json!({"type": "string", "pattern": decimal()}),
        Type::Uuid => json!({"type": "string", "format": "uuid", "pattern": uuid()}),
        Type::Timestamp => json!({"type": "string", "format": "date-time", "pattern": timestamp()}),
        Type::Bytes => json!({"type": "string", "contentEncoding": "base64", "pattern": base64()}),
        Type::Json => json!({}),
    }
}

fn decimal() -> String {
    let plain = r"0*[0-9]{1,29}(\.[0-9]{0,28}0*)?|\.[0-9]{1,28}0*";
    let scientific = r"([0-9]+(\.[0-9]*)?|\.[0-9]+)[eE][+-]?[0-9]+";
    format!("^[+-]?({plain}|{scientific})$")
}

fn uuid() -> String {
    let usual = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
    format!(r"^(([Uu][Rr][Nn]:[Uu]{{2}}[Ii][Dd]:)?{usual}|\{{{usual}\}}|[0-9a-fA-F]{{32}})$")
}

fn timestamp() -> String {
    let day = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31";
    let fourth = "0[48]|[2468][048]|[13579][26]";
    let date = format!("[0-9]{{4}}-({day})|([0-9]{{2}}({fourth})|(00|{fourth})00)-02-29");
    let time = r"([01][0-9]|2[0-3]):[0-5][0-9]:([0-5][0-9]|60)(\.[0-9]+|,[0-9]{1,9})?";
    let minutes = |colon| format!("{colon}[0-5][0-9]({colon}[0-5][0-9]([.,][0-9]{{1,9}})?)?");
    let offset = format!("[+-]([01][0-9]|2[0-5])({}|{})?", minutes(":"), minutes(""));
    format!("^({date})[Tt ]{time}([Zz]|{offset})$")
}

fn base64() -> String {
    let [digit, one_byte, two_bytes, pad] =
        ["[A-Za-z0-9+/]", "[AQgw]", "[AEIMQUYcgkosw048]", "="].map(|it| format!(r"({it}[\r\n]*)"));
    format!(
        r"^[\r\n]*({digit}{{4}})*({digit}{one_byte}{pad}{{0,2}}|{digit}{{2}}{two_bytes}{pad}?)?$"
    )
}
