//! Reads the headers of a mail, and the text of its parts.

use std::collections::VecDeque;

use mail_parser::decoders::html::html_to_text;
use mail_parser::{Message, MessageParser, MimeHeaders};

/// How many parts of a mail are looked at, counting those that hold others.
const MAX_PARTS: usize = 64;

/// What a mail's headers say, none of which is proved.
#[derive(Default)]
pub(super) struct Head {
    /// In lower case.
    pub(super) from: String,
    /// The subject and the `Message-ID`, in lower case.
    pub(super) title: String,
    /// Whether it is a bounce or an automatic reply.
    pub(super) is_automatic: bool,
    /// Whether it answers or forwards another mail.
    pub(super) is_reply: bool,
}

impl Head {
    pub(super) fn read(mail: &[u8]) -> Self {
        let Some(head) = MessageParser::default().parse_headers(mail) else {
            return Self::default();
        };
        let starts = |name: &str, start: &str| {
            head.headers_raw().any(|(key, value)| {
                key.eq_ignore_ascii_case(name) && value.trim().to_lowercase().starts_with(start)
            })
        };
        let from = head.from().and_then(|it| it.first()?.address());
        let title = [head.subject(), head.message_id()].map(Option::unwrap_or_default);
        Self {
            from: from.unwrap_or_default().to_lowercase(),
            title: title.join(" ").to_lowercase(),
            is_automatic: starts("Content-Type", "multipart/report")
                || starts("Return-Path", "<>")
                || starts("Auto-Submitted", "auto-replied"),
            is_reply: starts("In-Reply-To", "<") || starts("References", "<"),
        }
    }
}

/// A part that holds no others, without its transfer encoding and its markup.
pub(super) struct Part {
    pub(super) text: String,
    /// Whether it says what became of another mail (RFC 3464).
    pub(super) is_delivery_status: bool,
}

/// mail-parser is given one part at a time. Of a whole mail it would build a tree, and a stranger
/// could make that deep enough to overflow the stack.
pub(super) fn parts(mail: &[u8]) -> Vec<Part> {
    let parser = MessageParser::default();
    let (mut parts, mut waiting) = (Vec::new(), VecDeque::from([mail]));
    for _ in 0..MAX_PARTS {
        let Some(entity) = waiting.pop_front() else {
            break;
        };
        let head = parser.parse_headers(entity);
        let kind = head.as_ref().and_then(MimeHeaders::content_type);
        match kind.map(|it| (it.ctype(), it.subtype(), it.attribute("boundary"))) {
            Some(("multipart", _, Some(boundary))) => waiting.extend(split(entity, boundary)),
            Some(("message", Some("rfc822" | "global"), _)) => waiting.push_back(body(entity)),
            _ => parts.extend(parser.parse(entity).as_ref().and_then(decode)),
        }
    }
    parts
}

fn decode(entity: &Message<'_>) -> Option<Part> {
    let part = entity.parts.first()?;
    let text = String::from_utf8_lossy(part.contents());
    Some(Part {
        text: if part.is_text_html() {
            html_to_text(&text)
        } else {
            text.into_owned()
        },
        is_delivery_status: part.is_content_type("message", "delivery-status")
            || part.is_content_type("message", "global-delivery-status"),
    })
}

/// Each line, after its position.
fn lines(entity: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let lines = entity.split_inclusive(|&byte| byte == b'\n');
    lines.scan(0, |at, line| {
        Some((std::mem::replace(at, *at + line.len()), line))
    })
}

fn body(entity: &[u8]) -> &[u8] {
    let blank = lines(entity).find(|(_, line)| line.trim_ascii().is_empty());
    blank.map_or(&[], |(at, line)| &entity[at + line.len()..])
}

fn split<'a>(entity: &'a [u8], boundary: &str) -> Vec<&'a [u8]> {
    let is_boundary = |line: &[u8]| {
        let rest = line
            .strip_prefix(b"--")
            .and_then(|it| it.strip_prefix(boundary.as_bytes()));
        matches!(rest.map(<[u8]>::trim_ascii), Some(b"" | b"--"))
    };
    let boundaries = lines(entity).filter(|(_, line)| is_boundary(line));
    let boundaries: Vec<_> = boundaries.take(MAX_PARTS).collect();
    let starts = boundaries.iter().map(|(at, line)| at + line.len());
    let ends = boundaries.iter().skip(1).map(|(at, _)| *at);
    let places = starts.zip(ends.chain([entity.len()]));
    places.map(|(start, end)| &entity[start..end]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_and_automatic_mail_are_known_by_their_headers() {
        for (header, is_automatic, is_reply) in [
            ("Auto-Submitted: auto-generated", false, false),
            ("auto-submitted: Auto-Replied (vacation)", true, false),
            ("Return-Path: <>", true, false),
            ("Return-Path: <bob@example.test>", false, false),
            (
                "Content-Type:\r\n multipart/report; boundary=b",
                true,
                false,
            ),
            ("In-Reply-To: <a@example.test>", false, true),
        ] {
            let mail = format!("From: Bob <Bob@Example.test>\r\n{header}\r\n\r\n");
            let head = Head::read(mail.as_bytes());
            assert_eq!(
                (head.is_automatic, head.is_reply),
                (is_automatic, is_reply),
                "{header}"
            );
            assert_eq!(head.from, "bob@example.test");
        }
    }

    #[test]
    fn no_depth_of_nesting_overflows_the_stack() {
        let mail = "Content-Type: message/rfc822\r\n\r\n".repeat(200_000);
        assert!(parts(mail.as_bytes()).is_empty());
    }
}
