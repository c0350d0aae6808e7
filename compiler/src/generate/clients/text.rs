//! Lines of code, as both printers put them together.

use std::collections::{BTreeMap, BTreeSet};

pub(super) type Lines = Vec<String>;

/// By module, the names that are imported from it.
#[derive(Default)]
pub(super) struct Imports(BTreeMap<&'static str, BTreeSet<String>>);

impl Imports {
    /// Notes that `name` is used, and gives it back.
    pub(super) fn name<'a>(&mut self, module: &'static str, name: &'a str) -> &'a str {
        self.0.entry(module).or_default().insert(name.to_owned());
        name
    }

    pub(super) fn take(&mut self, module: &str) -> Vec<String> {
        self.0.remove(module).into_iter().flatten().collect()
    }

    pub(super) fn rest(self) -> impl Iterator<Item = (&'static str, Vec<String>)> {
        (self.0.into_iter()).map(|(module, names)| (module, names.into_iter().collect()))
    }
}

/// Puts `prefix` before each line that is not empty.
pub(super) fn prefixed(prefix: &str, lines: Lines) -> Lines {
    let prefix = |line: String| {
        if line.is_empty() {
            line
        } else {
            format!("{prefix}{line}")
        }
    };
    lines.into_iter().map(prefix).collect()
}

/// The blocks that have lines, with `gap` empty lines between them.
pub(super) fn spaced(gap: usize, blocks: impl IntoIterator<Item = Lines>) -> Lines {
    let mut lines = Lines::new();
    for block in blocks.into_iter().filter(|block| !block.is_empty()) {
        if !lines.is_empty() {
            lines.resize(lines.len() + gap, String::new());
        }
        lines.extend(block);
    }
    lines
}

/// `inner` between two lines and indented by `indent`, or those two as one if it is empty.
pub(super) fn bracketed(open: String, indent: &str, inner: Lines, close: &str) -> Lines {
    if inner.is_empty() {
        return vec![open + close];
    }
    [vec![open], prefixed(indent, inner), vec![close.to_owned()]].concat()
}

/// Adds to the start of the first line, and to the end of the last.
pub(super) fn between(before: &str, mut lines: Lines, after: &str) -> Lines {
    if let Some(first) = lines.first_mut() {
        first.insert_str(0, before);
    }
    if let Some(last) = lines.last_mut() {
        last.push_str(after);
    }
    lines
}

pub(super) fn lines_of(text: &str) -> Lines {
    text.lines().map(str::to_owned).collect()
}

pub(super) fn file(lines: &[String]) -> String {
    lines.join("\n") + "\n"
}

/// A string literal, in either language.
pub(super) fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
