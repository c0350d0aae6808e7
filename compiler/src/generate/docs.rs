//! Comments as rustdoc. They stay text: nothing in them becomes a test, a link or markup.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::{Adornment, Message, Protocol};

/// The author's comment if there is one, then a line of the generator's own.
pub(super) fn docs(comment: &[String], own: &str) -> TokenStream {
    let mut lines: Vec<String> = comment.iter().map(|line| as_text(line)).collect();
    if !own.is_empty() {
        lines.extend((!lines.is_empty()).then(String::new));
        lines.push(own.to_owned());
    }
    let lines = lines.iter().map(|line| {
        if line.is_empty() {
            String::new()
        } else {
            format!(" {line}")
        }
    });
    quote!(#(#[doc = #lines])*)
}

/// A message as the protocol declares it, once its references are expanded.
pub(super) fn declaration(protocol: &Protocol, message: &Message) -> String {
    let parameters = message.parameters.iter().map(|mention| {
        let adornment = match mention.adornment {
            Adornment::In => "in",
            Adornment::Out => "out",
            Adornment::Nil => "nil",
        };
        format!(
            "{adornment} {}{}",
            protocol.parameters[mention.parameter].name,
            if mention.key { " key" } else { "" }
        )
    });
    let parameters: Vec<_> = parameters.collect();
    format!(
        "`{} -> {}: {}[{}]`",
        protocol.sender_name(message),
        protocol.recipient_names(message).join(", "),
        message.name,
        parameters.join(", ")
    )
}

/// Compilers and linters refuse the characters that change the direction of text, or that hide.
pub(super) fn visible(line: &str) -> String {
    let is_invisible = |c: char| {
        c.is_control()
            || matches!(
                c,
                '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}'
            )
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    line.replace(is_invisible, " ")
}

/// A line in which Markdown finds nothing but code spans.
pub(super) fn as_text(line: &str) -> String {
    let line = visible(line);
    let line = line.trim();
    let has_code_spans = !line.contains("``") && line.matches('`').count().is_multiple_of(2);
    let after_number = line.len() - line.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let mut text = String::new();
    let mut in_code = false;
    for (position, c) in line.char_indices() {
        let starts_block = (position == 0 && "#>-+*=~|_".contains(c))
            || (position > 0 && position == after_number && ".)".contains(c));
        if c == '`' && has_code_spans {
            in_code = !in_code;
        } else if starts_block || (!in_code && "`[]<\\".contains(c)) {
            text.push('\\');
        }
        text.push(c);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::as_text;

    #[test]
    fn markup_is_escaped_outside_code_spans() {
        for (line, expected) in [
            ("Asks what `item[0]` costs.", "Asks what `item[0]` costs."),
            ("    {\"id\": 1} is not Rust", "{\"id\": 1} is not Rust"),
            ("```rust", "\\`\\`\\`rust"),
            ("~~~", "\\~~~"),
            ("see [Buy] or <b>", "see \\[Buy\\] or \\<b>"),
            ("-     code", "\\-     code"),
            ("12. step", "12\\. step"),
            ("a\tb\u{202e}c", "a b c"),
        ] {
            assert_eq!(as_text(line), expected);
        }
    }
}
