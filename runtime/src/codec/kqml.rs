//! Instances as KQML `tell`s, and the answers to them.

use std::borrow::Cow;
use std::fmt::Write;

use serde_json::{Number, Value as Json};

use super::{Envelope, unreadable};
use crate::adapter::{Instance, Reason, Refusal};
use crate::kqml::{Expr, Message, write_keyword, write_string, write_word};
use crate::schema::Protocol;
use crate::text::{excerpt, one_line};
use crate::value::{MAX_DEPTH, Type, Value, refuse_huge_integers};

/// The `:code` of a refusal that may pass, as systems can be added while an agent runs.
pub(crate) const UNKNOWN_SYSTEM: &str = "unknown-system";
/// The `:code` of one that will pass.
pub(crate) const BUSY: &str = "busy";

pub(crate) fn tell(envelope: &Envelope<'_>, label: u64) -> String {
    let mut out = open("tell", envelope.sender, Some(envelope.receiver));
    out.push_str(" :language bspl :ontology ");
    write_word(&mut out, envelope.protocol.name);
    out.push_str(" :system ");
    write_word(&mut out, envelope.system);
    let _ = write!(out, " :reply-with m{label} :content ");
    write_content(&mut out, envelope.protocol, envelope.instance);
    out.push_str(")\n");
    out
}

/// The number in a label that `tell` wrote. Lisp peers send it back in capitals.
pub(crate) fn label_number(label: &Expr) -> Option<u64> {
    label.as_word()?.strip_prefix(['m', 'M'])?.parse().ok()
}

pub(crate) fn acknowledgement<'a>(
    sender: &str,
    receiver: Option<&str>,
    first: &Expr,
    also: impl Iterator<Item = &'a Expr>,
) -> String {
    let mut out = open("reply", sender, receiver);
    out.push_str(" :in-reply-to ");
    first.write(&mut out);
    let mut end = ")\n";
    for (position, label) in also.enumerate() {
        out.push_str(if position == 0 { " :also (" } else { " " });
        label.write(&mut out);
        end = "))\n";
    }
    out.push_str(end);
    out
}

pub(crate) fn error(
    sender: &str,
    receiver: Option<&str>,
    label: Option<&Expr>,
    refusal: &Refusal,
) -> String {
    let mut out = open("error", sender, receiver);
    if let Some(label) = label {
        out.push_str(" :in-reply-to ");
        label.write(&mut out);
    }
    let _ = match refusal.reason() {
        Reason::UnknownSystem => write!(out, " :code {UNKNOWN_SYSTEM}"),
        Reason::Busy => write!(out, " :code {BUSY}"),
        _ => Ok(()),
    };
    out.push_str(" :comment ");
    write_string(&mut out, &one_line(refusal));
    out.push_str(")\n");
    out
}

fn open(performative: &str, sender: &str, receiver: Option<&str>) -> String {
    let mut out = String::with_capacity(256);
    out.push('(');
    out.push_str(performative);
    out.push_str(" :sender ");
    write_word(&mut out, sender);
    if let Some(receiver) = receiver {
        out.push_str(" :receiver ");
        write_word(&mut out, receiver);
    }
    out
}

pub(crate) fn write_content(out: &mut String, protocol: &Protocol, instance: &Instance) {
    out.push('(');
    write_word(out, protocol.messages[instance.message()].name);
    for (name, value) in instance.bindings(protocol).named() {
        out.push(' ');
        write_keyword(out, name);
        out.push(' ');
        if value.with_text(|text| write_string(out, text)).is_none() {
            write_json(out, &value.to_json());
        }
    }
    out.push(')');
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

/// Whether it is a protocol's message, as opposed to other KQML, such as an answer from a history.
pub(crate) fn is_instance(message: &Message) -> bool {
    message.is("tell")
        && text(message, "language").is_some_and(|language| language.eq_ignore_ascii_case("bspl"))
        && (message.get("system").is_some() || message.get("in-reply-to").is_none())
}

pub(crate) fn text<'a>(message: &'a Message, parameter: &str) -> Option<Cow<'a, str>> {
    message.get(parameter)?.as_text()
}

pub(crate) fn read_content(
    message: &Message,
    protocol: &Protocol,
    system: usize,
) -> Result<Instance, Refusal> {
    let shape =
        || unreadable("`:content` must be a message's name, then pairs of `:parameter` and value");
    let content = message.get("content").and_then(Expr::as_list);
    let (name, rest) = content.and_then(<[Expr]>::split_first).ok_or_else(shape)?;
    // A sender checks its own messages, so one that does not fit is most likely of another version.
    let misfit = |refusal: Refusal| {
        refusal.adding(&format!(
            " (the two agents' versions of `{}` may disagree)",
            protocol.name
        ))
    };
    let message = protocol
        .message_named(&name.as_text().ok_or_else(shape)?)
        .map_err(misfit)?;
    let (pairs, []) = rest.as_chunks() else {
        return Err(shape());
    };
    if !pairs
        .iter()
        .all(|[keyword, _]| keyword.as_word().is_some_and(|word| word.starts_with(':')))
    {
        return Err(shape());
    }
    let bindings = pairs.iter().map(|[keyword, value]| {
        let name = match keyword.as_text().unwrap_or_default() {
            Cow::Borrowed(keyword) => Cow::Borrowed(&keyword[1..]),
            Cow::Owned(keyword) => Cow::Owned(keyword[1..].to_owned()),
        };
        (name, value)
    });
    Instance::from_bindings(protocol, message, system, bindings, read_value).map_err(misfit)
}

fn read_value(expr: &Expr, ty: Type) -> Result<Value, String> {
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
            write_json(&mut text, &json);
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
