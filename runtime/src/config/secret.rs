//! Reads secrets, and keeps them out of the excerpts that errors show.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;

const KEYS: [&str; 4] = ["password", "token", "nkey", "secret"];

/// Untagged, so that an error does not quote the value.
#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a string, `{ file = \"…\" }` or `{ env = \"…\" }`"
)]
pub(super) enum Secret {
    Text(String),
    File { file: PathBuf },
    Variable { env: String },
}

impl Secret {
    pub(super) fn reveal(self, folder: &Path) -> Result<String, String> {
        match self {
            Self::Text(text) => Ok(text),
            Self::File { file } => {
                let file = folder.join(file);
                let text = std::fs::read_to_string(&file)
                    .map_err(|error| format!("cannot read {}: {error}", file.display()))?;
                let text = text.trim_start_matches('\u{feff}');
                Ok(text.trim_end_matches(['\r', '\n']).to_owned())
            }
            Self::Variable { env } => std::env::var(&env).map_err(|_| {
                format!("the environment variable `{env}` is not set, or is not UTF-8")
            }),
        }
    }
}

/// The text with a star for each byte of what may be a secret. It need not be valid TOML.
pub(super) fn masked(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    // The quotes that will end a secret of several lines.
    let mut open_quotes = None;
    for line in text.split_inclusive('\n') {
        let secret = if let Some(quotes) = open_quotes {
            open_quotes = open_quotes.filter(|_| !line.contains(quotes));
            Some(0..line.trim_end().len())
        } else {
            keyed(line).inspect(|secret| {
                let is_open = |quotes: &&str| line[secret.start..].matches(quotes).count() == 1;
                open_quotes = ["\"\"\"", "'''"].into_iter().find(is_open);
            })
        };
        let secrets = [secret, in_url(line)];
        for (at, letter) in line.char_indices() {
            if secrets.iter().flatten().any(|it| it.contains(&at)) {
                masked.extend(std::iter::repeat_n('*', letter.len_utf8()));
            } else {
                masked.push(letter);
            }
        }
    }
    masked
}

/// The rest of the line after a secret's key, unless that says where the secret is.
fn keyed(line: &str) -> Option<Range<usize>> {
    let is_quote_or_space = |it: char| it.is_whitespace() || "\"'".contains(it);
    let start = line.match_indices(['=', ':']).find_map(|(at, _)| {
        let key = line[..at].trim_end_matches(is_quote_or_space);
        let word = key.rsplit(|it: char| !it.is_alphanumeric()).next()?;
        let word = word.to_ascii_lowercase();
        // A misspelt key is the very line that an error shows.
        let is_secret = KEYS
            .iter()
            .any(|it| strsim::osa_distance(it, &word) <= it.len() / 4)
            && word != "key"
            || ["pass", "passwd", "seed"].contains(&&*word);
        let value = line[at + 1..].trim_start();
        let inner = value.strip_prefix('{').unwrap_or_default().trim_start();
        let is_elsewhere = inner.starts_with("file") || inner.starts_with("env");
        (is_secret && !is_elsewhere).then_some(line.len() - value.len())
    })?;
    Some(start..line.trim_end().len())
}

/// The user and password of a URL.
fn in_url(line: &str) -> Option<Range<usize>> {
    Some(line.find("://")? + "://".len()..line.rfind('@')?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_and_everything_keeps_its_place() {
        for (text, shown) in [
            (
                "password = \"é\"\r\nuser = 'a'",
                "password = ****\r\nuser = 'a'",
            ),
            ("nats = { \"token\"=12 }", "nats = { \"token\"=****"),
            ("pasword: abc", "pasword: ***"),
            ("a = \"nats://b:c@d\"", "a = \"nats://***@d\""),
            (
                "s = 'postgres://h/d?password=x'",
                "s = 'postgres://h/d?password=**",
            ),
            ("nkey = { env = \"SEED\" }", "nkey = { env = \"SEED\" }"),
            ("key = \"sally.key\"", "key = \"sally.key\""),
        ] {
            assert_eq!(masked(text), shown);
        }
    }
}
