//! Wording that error messages share, and text from outside made fit to be shown.

use std::fmt::{self, Display};

/// Whether a character would steer a terminal, break or reorder a line, or be refused by XML.
pub fn is_unprintable(letter: char) -> bool {
    letter.is_control()
        || matches!(
            letter,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
        )
        || matches!(
            letter,
            '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}

/// Shows text on one line, with each unprintable character escaped as in JSON. So compact JSON
/// stays JSON with the same values, and a second pass changes nothing.
pub fn visible(text: impl Display) -> impl Display {
    fmt::from_fn(move |f| {
        let text = text.to_string();
        let mut written = 0;
        for (at, letter) in text.char_indices().filter(|it| is_unprintable(it.1)) {
            f.write_str(&text[written..at])?;
            match letter {
                '\n' | '\r' | '\t' => write!(f, "{}", letter.escape_default())?,
                _ => write!(f, "\\u{:04x}", u32::from(letter))?,
            }
            written = at + letter.len_utf8();
        }
        f.write_str(&text[written..])
    })
}

/// The start of a text that came from outside, and so may be of any length.
pub fn excerpt(text: &impl Display) -> String {
    const LENGTH: usize = 80;
    let mut text = text.to_string();
    if let Some((end, _)) = text.char_indices().nth(LENGTH) {
        text.truncate(end);
        text.push('…');
    }
    visible(text).to_string()
}

/// A complaint that quotes a peer, as one line of a length fit for a log or an answer.
pub fn one_line(text: &impl Display) -> String {
    const LENGTH: usize = 300;
    let text = text.to_string();
    let mut letters = text
        .chars()
        .map(|it| if is_unprintable(it) { ' ' } else { it });
    let mut line: String = letters.by_ref().take(LENGTH).collect();
    line.extend(letters.next().map(|_| '…'));
    line
}

/// A hint for someone who wrote `name` where one of `known` was expected.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 12;
    let mut seen = foldhash::HashSet::default();
    let others = known.into_iter().filter(|it| *it != name);
    let known: Vec<&str> = others.filter(|it| seen.insert(*it)).collect();
    match (nearest(name, &known), &known[..]) {
        (Some(nearest), _) => format!("did you mean `{nearest}`?"),
        (None, []) => "there are none".to_owned(),
        (None, [only]) => format!("expected `{only}`"),
        (None, _) if known.len() > LISTED => {
            format!("expected one of `{}`, …", known[..LISTED].join("`, `"))
        }
        (None, _) => format!("expected one of `{}`", known.join("`, `")),
    }
}

/// The known name of which `name` may be a misspelling.
fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let name = excerpt(&name).to_lowercase();
    let distances = (known.iter()).map(|&it| (strsim::osa_distance(&name, &it.to_lowercase()), it));
    let (distance, nearest) = distances.min()?;
    (distance <= name.len().div_ceil(3) && distance < name.len()).then_some(nearest)
}

/// A complaint of serde's without the names of Rust's types, and with a guess at a misspelt name.
/// `map` is what the format calls one: "a table" or "an object".
pub fn plain_complaint(complaint: &str, map: &str) -> String {
    let Some((found, rest)) = complaint.rsplit_once(", expected ") else {
        return complaint
            .replace("invalid digit found in string", "expected a whole number")
            .replace("invalid float literal", "expected a number");
    };
    let (wanted, place) = rest.split_at(rest.find(" at line ").unwrap_or(rest.len()));
    let text = match found.strip_prefix("invalid type: ") {
        Some(kind) => format!("invalid type: {}", plain_kind(kind, map)),
        None => found.to_owned(),
    };
    let known: Vec<_> = wanted.split('`').skip(1).step_by(2).collect();
    let unknown = (found.split('`').nth(1)).filter(|_| found.contains("unknown "));
    let guess = unknown.and_then(|it| nearest(it, &known));
    let guess = guess.map_or_else(String::new, |it| format!("; did you mean `{it}`?"));
    format!("{text}, expected {}{place}{guess}", plain_kind(wanted, map))
}

fn plain_kind<'a>(words: &'a str, map: &'a str) -> &'a str {
    match words {
        "sequence" | "a sequence" => "a list",
        "map" | "a map" => map,
        "a boolean" => "`true` or `false`",
        "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "f64" => "a number",
        _ if words.starts_with("a nonzero u") => "a whole number above 0",
        _ if words.starts_with("struct ") => map,
        _ => words,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggestion_has_each_name_once_and_never_the_one_refused() {
        let known = ["ID", "system", "item", "ID"];
        assert_eq!(suggestion("system", known), "expected one of `ID`, `item`");
    }

    #[test]
    fn what_would_forge_a_line_is_spelled_out() {
        let text = "é\u{1b}[2J\u{9b}\r\n\u{202e}买 👩\u{200d}🔧";
        let shown = "é\\u001b[2J\\u009b\\r\\n\\u202e买 👩\u{200d}🔧";
        assert_eq!(visible(text).to_string(), shown);
        assert_eq!(visible(shown).to_string(), shown);
        assert_eq!(excerpt(&text), shown);
        assert_eq!(one_line(&"a\n\u{202e}b"), "a  b");
    }

    #[test]
    fn serde_is_put_into_the_formats_words() {
        for (complaint, plain) in [
            (
                "invalid type: map, expected a sequence at line 1 column 8",
                "invalid type: an object, expected a list at line 1 column 8",
            ),
            (
                "invalid type: string \"map, expected a map\", expected a nonzero usize",
                "invalid type: string \"map, expected a map\", expected a whole number above 0",
            ),
            (
                "unknown field `stroe`, expected `name` or `store`",
                "unknown field `stroe`, expected `name` or `store`; did you mean `store`?",
            ),
            (
                "unknown variant `xml`, expected `yes` or `no`",
                "unknown variant `xml`, expected `yes` or `no`",
            ),
            ("wait: invalid float literal", "wait: expected a number"),
        ] {
            assert_eq!(plain_complaint(complaint, "an object"), plain);
        }
    }

    #[test]
    fn json_keeps_its_value_whatever_characters_it_has() {
        let all = ('\0'..=char::MAX).filter(|it| it.is_ascii() || is_unprintable(*it));
        let json = serde_json::Value::String(all.flat_map(|it| ['\\', it]).collect());
        let shown = visible(&json).to_string();
        assert!(!shown.contains(is_unprintable));
        assert_eq!(shown.parse::<serde_json::Value>().unwrap(), json);
    }
}
