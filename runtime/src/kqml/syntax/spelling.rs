//! How text is spelled as a word, a keyword or a string.

/// Which bytes are characters that need no bars.
const PLAIN: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte: u8 = 0;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(byte, b'<'..=b'@' | b'$'..=b'&' | b'-'..=b'/')
            || matches!(byte, b'+' | b'*' | b'^' | b'~' | b'_' | b':' | b'!');
        byte += 1;
    }
    table
};

/// Whether `text` is a word as it stands. This is stricter than our reader, for the sake of others.
#[inline]
pub(super) fn is_plain(text: &str) -> bool {
    let is_listed = |byte: u8| PLAIN[usize::from(byte)];
    !text.is_empty() && (text.bytes().all(is_listed) || has_only_letters(text))
}

/// The same, where the letters may be of any script.
#[inline(never)]
fn has_only_letters(text: &str) -> bool {
    let is_listed = |byte: u8| PLAIN[usize::from(byte)];
    (text.chars()).all(|it| it.is_alphanumeric() || u8::try_from(it).is_ok_and(is_listed))
}

/// Appends the word that stands for `text`.
pub(crate) fn write_word(out: &mut String, text: &str) {
    if is_plain(text) {
        out.push_str(text);
    } else {
        write_between(out, b'|', text);
    }
}

/// Appends `:name`, or `:|odd name|`.
#[inline]
pub(crate) fn write_keyword(out: &mut String, name: &str) {
    out.push(':');
    write_word(out, name);
}

/// Appends `text` as a string.
pub(crate) fn write_string(out: &mut String, text: &str) {
    write_between(out, b'"', text);
}

/// How many bytes [`write_word`] appends.
#[inline]
pub(crate) fn word_size(text: &str) -> usize {
    if is_plain(text) {
        text.len()
    } else {
        size_between(b'|', text)
    }
}

/// How many bytes [`write_string`] appends.
#[inline]
pub(crate) fn string_size(text: &str) -> usize {
    size_between(b'"', text)
}

/// The position of the first backslash or `mark`.
#[inline]
pub(super) fn find_special(mark: u8, text: &[u8]) -> Option<usize> {
    /// Most strings end within so many bytes, which take less time than starting a search.
    const NEAR: usize = 12;
    let (near, far) = text.split_at(text.len().min(NEAR));
    match near.iter().position(|&it| it == mark || it == b'\\') {
        None if !far.is_empty() => Some(NEAR + memchr::memchr2(mark, b'\\', far)?),
        found => found,
    }
}

#[inline]
fn size_between(mark: u8, text: &str) -> usize {
    let rest = &text.as_bytes()[find_special(mark, text.as_bytes()).unwrap_or(text.len())..];
    text.len() + 2 + rest.iter().filter(|&&it| it == mark || it == b'\\').count()
}

#[inline]
fn write_between(out: &mut String, mark: u8, mut text: &str) {
    out.push(mark.into());
    while let Some(at) = find_special(mark, text.as_bytes()) {
        out.extend([&text[..at], "\\", &text[at..=at]]);
        text = &text[at + 1..];
    }
    out.push_str(text);
    out.push(mark.into());
}
