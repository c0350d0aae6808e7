//! Checks a user's statement before it goes to the store.

use serde::Serialize;

use crate::store::Statement;
use crate::text::excerpt;
use crate::{Error, Json, Result};

/// What else there is would end the transaction, or change the agent's connection.
const VERBS: [&str; 16] = [
    "SELECT", "INSERT", "UPDATE", "DELETE", "WITH", "VALUES", "REPLACE", "MERGE", "CREATE",
    "ALTER", "DROP", "TRUNCATE", "CALL", "DO", "LOCK", "NOTIFY",
];

pub(in crate::agent) fn statement(text: &'static str, values: impl Serialize) -> Result<Statement> {
    let verb = first_word(text);
    if !VERBS.iter().any(|it| it.eq_ignore_ascii_case(verb)) {
        return Err(Error::permanent(format!(
            "`{}` cannot run in the agent's transaction; a statement begins with one of {}",
            excerpt(&text.trim()),
            VERBS.join(", ")
        )));
    }
    let parameters = match serde_json::to_value(values)? {
        Json::Null => Vec::new(),
        Json::Array(parameters) => parameters,
        _ => {
            return Err(Error::permanent(
                "a statement's parameters are a tuple; write a single one as `(value,)`",
            ));
        }
    };
    Ok(Statement { text, parameters })
}

fn first_word(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|it: char| it.is_whitespace() || "(\u{feff}".contains(it));
        let end = match text.get(..2) {
            Some("--") => "\n",
            Some("/*") => "*/",
            _ => {
                return text
                    .split(|it: char| !it.is_alphabetic())
                    .next()
                    .unwrap_or("");
            }
        };
        text = text[2..].split_once(end).map_or("", |it| it.1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_statements_that_leave_the_transaction_alone_pass() {
        for text in [
            "select 1",
            "\n -- a note\n /* more */ (SELECT 1)",
            "Update t SET a = 1",
        ] {
            assert!(statement(text, ()).is_ok(), "{text}");
        }
        for text in [
            "",
            "COMMIT",
            "; commit",
            "/* select */ end",
            "-- select",
            "SET a = 1",
            "é",
        ] {
            assert!(statement(text, ()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_parameter_outside_a_tuple_is_explained() {
        let error = statement("SELECT $1", 7).unwrap_err();
        assert!(error.to_string().ends_with("`(value,)`"));
    }
}
