//! Gives each message's tool a name of its own, which every client accepts.

use std::collections::HashSet;

use heck::ToSnakeCase;

/// MCP allows 128 characters, but the APIs of models allow only so many.
const LONGEST: usize = 64;

/// A name for each pair of a protocol and a message. It is `send_` and the message in snake case.
/// Where protocols share that, each adds its own name, and any that is still taken gets a number.
pub(super) fn of_messages(messages: &[(&str, &str)]) -> Vec<String> {
    let plain: Vec<_> = messages.iter().map(|it| spelled(&[it.1])).collect();
    let wanted = messages
        .iter()
        .zip(&plain)
        .map(|(&(protocol, message), name)| {
            let mut all = messages.iter().zip(&plain);
            if all.any(|(other, same)| same == name && other.0 != protocol) {
                spelled(&[protocol, message])
            } else {
                name.clone()
            }
        });
    let wanted: Vec<_> = wanted.collect();
    let mut taken = HashSet::new();
    let unique = wanted.iter().map(|name| {
        let (mut free, mut number) = (name.clone(), 1);
        while (number > 1 && wanted.contains(&free)) || !taken.insert(free.clone()) {
            number += 1;
            let suffix = format!("_{number}");
            free = format!("{name:.*}{suffix}", LONGEST - suffix.len());
        }
        free
    });
    unique.collect()
}

fn spelled(parts: &[&str]) -> String {
    let snake = parts.join(" ").to_snake_case();
    let words = snake.split(|it: char| !it.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|it| !it.is_empty()).collect();
    match words.join("_") {
        none if none.is_empty() => "send_message".to_owned(),
        some => format!("send_{some:.*}", LONGEST - "send_".len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(messages: &[&str]) -> Vec<String> {
        of_messages(&messages.iter().map(|it| ("P", *it)).collect::<Vec<_>>())
    }

    #[test]
    fn a_name_is_in_snake_case_and_has_only_what_mcp_allows() {
        let messages = [
            "RFQ",
            "PayUp",
            "offer.2",
            "Pay/Transfer",
            "in-stock",
            "Größe",
            "注文",
        ];
        let expected = [
            "rfq",
            "pay_up",
            "offer_2",
            "pay_transfer",
            "in_stock",
            "gr_e",
            "message",
        ];
        assert_eq!(names(&messages), expected.map(|it| format!("send_{it}")));
    }

    #[test]
    fn a_name_that_is_taken_gets_a_number_that_is_nobodys() {
        let expected = [
            "send_offer",
            "send_offer_3",
            "send_offer_2",
            "send_offer_2_2",
        ];
        assert_eq!(names(&["offer", "Offer", "offer.2", "offer_2"]), expected);
        let long = "a".repeat(100);
        let cut = names(&[&long, &format!("{long}b")]);
        assert!(cut[0] != cut[1] && cut.iter().all(|it| it.len() == LONGEST));
    }

    #[test]
    fn protocols_that_share_a_name_add_their_own() {
        let messages = [("Sale", "Note"), ("Sale", "Pay"), ("Hire", "note")];
        let expected = ["send_sale_note", "send_pay", "send_hire_note"];
        assert_eq!(of_messages(&messages), expected);
    }
}
