//! What one agent writes to another, and how it lies in a mail.
//!
//! A letter travels as base64 between two marks in plain text. So nothing that a mail system does
//! to lines, encodings or headers, and nothing that it puts round the text, changes a byte.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use memchr::memmem;
use ring::hmac::{self, Key};
use uuid::Uuid;

use super::mime::Part;

/// An older letter is not believed, so one cannot be replayed for ever.
pub(super) const LIFETIME: Duration = Duration::from_hours(30 * 24);
/// It is in the subject, and begins the `Message-ID`.
pub(super) const NAME: &str = "enact";

const VERSION: &str = "enact/1";
/// They have no spaces, at which a line could be broken.
const BEGIN: &str = "-----BEGIN-ENACT-----";
const END: &str = "-----END-ENACT-----";
/// The bytes that make a line of 72 characters.
const BYTES_A_LINE: usize = 54;
/// Longer than a first line with the longest mailboxes.
const LONGEST_LINE: usize = 1000;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Letter {
    /// Random, so that only those who have seen the mail can say that it bounced.
    pub(super) id: Uuid,
    /// In seconds since 1970.
    pub(super) time: i64,
    pub(super) from: String,
    pub(super) to: String,
    pub(super) messages: Vec<u8>,
}

/// A letter that anyone may have written.
pub(super) struct Received {
    pub(super) letter: Letter,
    seal: Vec<u8>,
    /// What the seal covers.
    text: Vec<u8>,
}

impl Letter {
    /// The whole mail. Its headers have nothing from outside but the two mailboxes.
    pub(super) fn compose(&self, key: Option<&Key>) -> Vec<u8> {
        let Self { from, to, time, .. } = self;
        let id = self.id.simple();
        let first_line = format!("{VERSION} {id} {time} {from} {to}\n");
        let text = [first_line.as_bytes(), &self.messages].concat();
        let seal = key.map(|key| STANDARD.encode(hmac::sign(key, &text)));
        let sealed = [seal.unwrap_or_default().as_bytes(), b"\n", &text].concat();

        let date = Timestamp::from_second(*time).unwrap_or_default();
        let date = date.strftime("%a, %d %b %Y %H:%M:%S +0000");
        let domain = from.rsplit('@').next().unwrap_or_default();
        let mut mail = format!(
            "From: <{from}>\r\n\
             To: <{to}>\r\n\
             Subject: Messages for your {NAME} agent\r\n\
             Date: {date}\r\n\
             Message-ID: <{NAME}.{id}@{domain}>\r\n\
             Auto-Submitted: auto-generated\r\n\
             X-Auto-Response-Suppress: OOF, AutoReply\r\n\
             MIME-Version: 1.0\r\n\
             Content-Type: text/plain; charset=us-ascii\r\n\
             Content-Transfer-Encoding: 7bit\r\n\
             \r\n\
             This mail is for a program, which removes it once it has been dealt with.\r\n\
             \r\n\
             {BEGIN}\r\n"
        );
        for line in sealed.chunks(BYTES_A_LINE) {
            STANDARD.encode_string(line, &mut mail);
            mail.push_str("\r\n");
        }
        mail.extend([END, "\r\n"]);
        mail.into_bytes()
    }
}

impl Received {
    pub(super) fn is_sealed_with(&self, key: &Key) -> bool {
        hmac::verify(key, &self.text, &self.seal).is_ok()
    }

    /// Reads what follows the first mark.
    fn read(block: &[u8]) -> Option<Self> {
        let mut code = block[..memmem::find(block, END.as_bytes())?].to_vec();
        // HTML may have spaces that are not ASCII.
        code.retain(u8::is_ascii_graphic);
        let sealed = STANDARD.decode(code).ok()?;
        let (seal, text) = line(&sealed)?;
        let (first_line, messages) = line(text)?;
        let [VERSION, id, time, from, to] = first_line.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self {
            letter: Letter {
                id: id.parse().ok()?,
                time: time.parse().ok()?,
                from: from.to_owned(),
                to: to.to_owned(),
                messages: messages.to_vec(),
            },
            seal: STANDARD.decode(seal).ok()?,
            text: text.to_vec(),
        })
    }
}

/// The first line, and the rest.
fn line(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let end = (bytes.iter().take(LONGEST_LINE)).position(|&it| it == b'\n')?;
    Some((str::from_utf8(&bytes[..end]).ok()?, &bytes[end + 1..]))
}

/// The letter in a mail, if it has one. It may stand in several parts, as text and as HTML.
pub(super) fn find(parts: &[Part]) -> Result<Option<Received>, &'static str> {
    let (mut found, mut is_damaged) = (None::<Received>, false);
    for block in parts.iter().flat_map(|it| it.text.split(BEGIN).skip(1)) {
        match (Received::read(block.as_bytes()), &found) {
            (None, _) => is_damaged = true,
            (Some(this), Some(first)) if this.letter.id != first.letter.id => {
                return Err("it is a digest of several mails");
            }
            (this, _) => found = found.or(this),
        }
    }
    if found.is_none() && is_damaged {
        return Err("it is damaged, or in a later format");
    }
    Ok(found)
}

/// The letters whose `Message-ID` a text quotes.
pub(super) fn quoted_ids(text: &[u8]) -> impl Iterator<Item = Uuid> {
    memmem::find_iter(text, NAME).filter_map(|at| {
        let rest = text[at + NAME.len()..].strip_prefix(b".")?;
        Uuid::try_parse_ascii(rest.get(..uuid::fmt::Simple::LENGTH)?).ok()
    })
}

#[cfg(test)]
pub(super) mod tests {
    use std::fmt::Write;

    use proptest::prelude::*;

    use super::super::mime;
    use super::*;

    const AWKWARD: &str = "(tell :content \"\r\n.\r\nBcc: eve@example.test\n\nFrom é =3D \0 \
                           -----END-ENACT-----  \n\")";

    pub(in super::super) fn letter(from: &str, to: &str) -> Letter {
        Letter {
            id: Uuid::from_u128(7),
            time: 1_800_000_000,
            from: format!("{from}@example.test"),
            to: format!("{to}@example.test"),
            messages: format!("{AWKWARD}({})", "x".repeat(3000)).into_bytes(),
        }
    }

    fn key() -> Key {
        Key::new(hmac::HMAC_SHA256, b"what bob and sally share")
    }

    fn mail() -> String {
        String::from_utf8(letter("bob", "sally").compose(Some(&key()))).unwrap()
    }

    fn open(mail: &str) -> Result<Option<Received>, &'static str> {
        find(&mime::parts(mail.as_bytes()))
    }

    #[test]
    fn a_mail_is_short_lines_of_ascii_and_its_headers_owe_nothing_to_its_messages() {
        let empty = Letter {
            messages: Vec::new(),
            ..letter("bob", "sally")
        };
        let (mail, empty) = (mail(), String::from_utf8(empty.compose(None)).unwrap());
        assert!(
            mail.is_ascii()
                && mail
                    .split("\r\n")
                    .all(|it| it.len() <= 76 && !it.contains('\n'))
        );
        assert_eq!(mail.split(BEGIN).next(), empty.split(BEGIN).next());
        assert!(mail.contains("Date: Fri, 15 Jan 2027 08:00:00 +0000\r\n"));
        assert!(quoted_ids(mail.as_bytes()).eq([Uuid::from_u128(7)]));
    }

    #[test]
    fn a_letter_survives_what_mail_systems_do() {
        let mail = mail();
        let body = mail.split_once("\r\n\r\n").unwrap().1;
        let quoted = body.bytes().fold(String::new(), |mut text, byte| {
            write!(text, "={byte:02X}=\r\n").unwrap();
            text
        });
        let utf16: Vec<u8> = body.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let encoded = |kind: &str, bytes: &[u8]| {
            let code = STANDARD.encode(bytes);
            format!("Content-Type: {kind}\r\nContent-Transfer-Encoding: BASE64\r\n\r\n{code}\r\n")
        };
        let html = body.replace('+', "&#43;").replace("\r\n", "&nbsp;<br>");
        let html =
            format!("Content-Type: text/html\r\n\r\n<html><body><p>{html}</p></body></html>");
        let wrap = |kind: &str, boundary: &str, parts: &[&str]| {
            let parts = parts.join(&format!("\r\n--{boundary}\r\n"));
            format!(
                "Content-Type: Multipart/{kind};\r\n boundary=\"{boundary}\"\r\n\r\n\
                 --{boundary}\r\n{parts}\r\n--{boundary}--\r\n"
            )
        };
        let (footer, bare) = (
            "\r\n-- \r\nScanned for viruses. Ünsubscribe\r\n",
            format!("\r\n{body}"),
        );
        let attached = format!("Content-Type: message/rfc822\r\n\r\n{mail}");
        let both = wrap("alternative", "b1", &[&mail, &html]);
        for changed in [
            mail.clone(),
            mail.replace("\r\n", "\n"),
            format!("Subject: [EXTERNAL]\r\n\r\nCAUTION\r\n{body}{footer}"),
            format!("Subject: one line\r\n\r\n{}", body.replace("\r\n", " ")),
            format!(
                "Subject: narrow\r\n\r\n{}",
                body.replace("eHh4", "eH \r\n h4")
            ),
            format!("Content-Transfer-Encoding: quoted-printable\r\n\r\n{quoted}"),
            encoded("text/plain", body.as_bytes()),
            encoded("text/plain; charset=utf-16le", &utf16),
            encoded("application/octet-stream", body.as_bytes()),
            html.clone(),
            wrap("mixed", "b", &[footer, &bare, footer]),
            wrap("mixed", "b", &[&both, footer]),
            wrap("mixed", "b", &[footer, &attached]),
        ] {
            let received = open(&changed).ok().flatten().expect(&changed);
            assert_eq!(received.letter, letter("bob", "sally"));
            assert!(received.is_sealed_with(&key()));
        }
    }

    #[test]
    fn a_mail_that_is_cut_short_or_has_two_letters_is_not_read() {
        let (mail, mut other) = (mail(), letter("bob", "sally"));
        other.id = Uuid::nil();
        let digest = format!("{mail}{}", String::from_utf8(other.compose(None)).unwrap());
        assert!(open(&mail[..mail.len() - 100]).is_err() && open(&digest).is_err());
        assert!(matches!(open("Subject: enact\r\n\r\nLunch?"), Ok(None)));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_change_to_a_mail_makes_another_letter_pass(at in 0..1000_usize, byte: u8) {
            let mut mail = mail().into_bytes();
            mail[at] = byte;
            if let Ok(Some(received)) = find(&mime::parts(&mail)) {
                let is_same = received.letter == letter("bob", "sally");
                prop_assert!(is_same || !received.is_sealed_with(&key()));
            }
        }
    }
}
