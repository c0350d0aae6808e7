//! KQML as JSON, so that a client needs no parser of its own.

use enact::kqml::{Expr, Message};
use enact::{Json, json};
use serde_json::{Map, Number};

/// The parameters whose values are names, and so are words even if they are given as strings.
const NAMES: [&str; 9] = [
    "from",
    "in-reply-to",
    "language",
    "name",
    "ontology",
    "receiver",
    "reply-with",
    "sender",
    "to",
];
/// What is nested more deeply is given as text, since JSON's readers stop long before KQML's.
const DEEPEST: usize = 64;

/// Reads KQML's own text, or an object with a `performative` and `parameters`.
pub(crate) fn read_message(json: &Json) -> Result<Message, String> {
    if let Some(text) = json.as_str() {
        return text
            .parse()
            .map_err(|it| format!("this is not a KQML message: {it}"));
    }
    let none = Map::new();
    let parameters = json.get("parameters").map_or(Some(&none), Json::as_object);
    let (Some(performative), Some(parameters)) = (json["performative"].as_str(), parameters) else {
        return Err(
            "a KQML message is text, or an object with a `performative` and `parameters`"
                .to_owned(),
        );
    };
    // `Message::with` would search all the earlier ones for each.
    let mut items = vec![Expr::word(performative)];
    for (name, value) in parameters {
        let is_name = NAMES.iter().any(|it| it.eq_ignore_ascii_case(name));
        let value = match value.as_str() {
            Some(text) if is_name => Expr::word(text),
            _ => read(value)?,
        };
        items.extend([Expr::keyword(name), value]);
    }
    Message::from_expr(&Expr::List(items)).ok_or_else(|| "this is not a KQML message".to_owned())
}

fn read(json: &Json) -> Result<Expr, String> {
    let member = |name| json.get(name).and_then(Json::as_str);
    match json {
        Json::String(text) => Ok(Expr::string(text)),
        Json::Number(_) | Json::Bool(_) => Ok(Expr::word(&json.to_string())),
        Json::Array(items) => items.iter().map(read).collect::<Result<_, _>>().map(Expr::List),
        _ if let Some(text) = member("word") => Ok(Expr::word(text)),
        _ if let Some(text) = member("text") => {
            text.parse().map_err(|it| format!("this is not a KQML expression: {it}"))
        }
        _ if member("performative").is_some() => read_message(json).map(Expr::from),
        _ => Err("a KQML expression is a string, a number, a list, or an object with a `word`, a `text` or a `performative`".to_owned()),
    }
}

/// The performative and the names are in lower case, as KQML ignores theirs.
pub(crate) fn write_message(message: &Message) -> Json {
    let mut parameters = Map::new();
    for (name, value) in message.parameters() {
        (parameters.entry(name.to_ascii_lowercase())).or_insert_with(|| write(value, DEEPEST));
    }
    json!({"performative": message.performative().to_ascii_lowercase(), "parameters": parameters})
}

/// It reads back as the same expression, but for bars that a word does not need.
fn write(expr: &Expr, depth: usize) -> Json {
    match expr {
        Expr::String(text) => json!(**text),
        Expr::Word(word) => {
            let number = word.as_str().parse::<Number>().ok();
            let is_exact =
                |it: &Number| (it.is_i64() || it.is_f64()) && it.to_string() == word.as_str();
            (number.filter(is_exact)).map_or_else(|| json!({"word": word.text()}), Json::Number)
        }
        Expr::List(items) if depth > 0 => items.iter().map(|it| write(it, depth - 1)).collect(),
        _ => json!({"text": expr.to_string()}),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_reads_back_as_it_was() -> Result<(), String> {
        let deep = format!("{}x{}", "(".repeat(300), ")".repeat(300));
        let text = format!(
            r#"(tell :content (a "b) \"" |c d| 4 -4.5 4.50 007 18446744073709551615 '(e) {deep}) :receiver joe)"#
        );
        let json = write_message(&read_message(&json!(text))?);
        let shown = json!([{"word": "a"}, "b) \"", {"word": "c d"}, 4, -4.5, {"word": "4.50"}, {"word": "007"}]);
        assert_eq!(
            json["parameters"]["content"].as_array().map(|it| &it[..7]),
            shown.as_array().map(|it| &it[..])
        );
        let again = serde_json::from_str(&json.to_string()).map_err(|it| it.to_string())?;
        assert_eq!(read_message(&again)?.to_string(), text);
        Ok(())
    }

    #[test]
    fn text_stays_text_but_for_names() -> Result<(), String> {
        let parameters = json!({"a b": {"word": "x) (y"}, "content": "?x", "receiver": "joe"});
        let message = read_message(&json!({"performative": "tell", "parameters": parameters}))?;
        assert_eq!(
            message.to_string(),
            r#"(tell :|a b| |x) (y| :content "?x" :receiver joe)"#
        );
        assert!(
            read_message(&json!({"performative": "tell", "parameters": {"content": null}}))
                .is_err()
        );
        Ok(())
    }
}
