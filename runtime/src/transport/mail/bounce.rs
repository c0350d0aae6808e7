//! Reads a mail system's report that it has given up on a mail (RFC 3464).

use uuid::Uuid;

use super::letter::quoted_ids;
use super::mime::Part;

/// More than a report about one mail has.
const MAX_IDS: usize = 16;

/// Anyone can write one, so it counts only for a letter whose random id it knows.
pub(super) struct Bounce {
    pub(super) ids: Vec<Uuid>,
    /// The fields about each recipient, one to a line.
    recipients: Vec<String>,
}

impl Bounce {
    /// There is none unless the mail has a report, even if only of a delay.
    pub(super) fn read(mail: &[u8], parts: &[Part]) -> Option<Self> {
        let report = &parts.iter().find(|it| it.is_delivery_status)?.text;
        let unfolded = (report.replace("\r\n", "\n").replace("\n\t", " ")).replace("\n ", " ");
        let texts = std::iter::once(mail).chain(parts.iter().map(|it| it.text.as_bytes()));
        Some(Self {
            ids: texts.flat_map(quoted_ids).take(MAX_IDS).collect(),
            recipients: unfolded.split("\n\n").map(str::to_owned).collect(),
        })
    }

    /// Why this mailbox can never have the mail, if that is what the report says.
    pub(super) fn permanent_cause(&self, mailbox: &str) -> Option<String> {
        self.recipients.iter().find_map(|fields| {
            let field = |name: &str| {
                let mut pairs = fields.lines().filter_map(|line| line.split_once(':'));
                let value = pairs.find(|it| it.0.trim().eq_ignore_ascii_case(name))?.1;
                // What comes before a semicolon is the type of the rest.
                Some(value.split_once(';').map_or(value, |it| it.1).trim())
            };
            let is_meant = (["Final-Recipient", "Original-Recipient"].into_iter())
                .filter_map(field)
                .any(|it| it.trim_matches(['<', '>']).eq_ignore_ascii_case(mailbox));
            let has_failed = field("Action")?.to_ascii_lowercase().starts_with("failed");
            let status = field("Status").filter(|it| it.starts_with("5."))?;
            let said = field("Diagnostic-Code").unwrap_or(status);
            let words: Vec<_> = said.split_whitespace().collect();
            (is_meant && has_failed).then(|| format!("the mail bounced: {}", words.join(" ")))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::mime::parts;
    use super::*;

    fn bounce(recipient: &str, action: &str, status: &str) -> Bounce {
        let mail = format!(
            "Content-Type: multipart/report; boundary=b\n\n--b\n\nSorry.\n\
             --b\nContent-Type: message/delivery-status\n\nReporting-MTA: dns; example.test\n\n\
             Final-Recipient: rfc822; other@example.test\nAction: failed\nStatus: 5.2.2\n\n\
             final-recipient: RFC822;<{recipient}>\nAction: {action}\nStatus: {status}\n\
             Diagnostic-Code: smtp; 550 no such\n    user\n\n\
             --b\nContent-Type: text/rfc822-headers\n\nMessage-ID: <enact.{}@example.test>\n--b--\n",
            Uuid::from_u128(7).simple()
        );
        let mail = mail.replace('\n', "\r\n").into_bytes();
        Bounce::read(&mail, &parts(&mail)).unwrap()
    }

    #[test]
    fn only_a_permanent_failure_for_the_peer_itself_counts() {
        let failure = bounce("Sally@example.test", "failed", "5.1.1");
        assert_eq!(failure.ids[0], Uuid::from_u128(7));
        let cause = failure.permanent_cause("sally@example.test");
        assert_eq!(cause.unwrap(), "the mail bounced: 550 no such user");
        for (recipient, action, status) in [
            ("sally@example.test", "delayed", "4.4.1"),
            ("sally@example.test", "failed", "4.4.7"),
            ("sally@example.test", "delivered", "2.0.0"),
            ("copy@example.test", "failed", "5.1.1"),
        ] {
            let bounce = bounce(recipient, action, status);
            assert_eq!(
                bounce.permanent_cause("sally@example.test"),
                None,
                "{action}"
            );
        }
    }
}
