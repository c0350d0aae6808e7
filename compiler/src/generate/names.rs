//! Rust identifiers for a protocol's names.
//!
//! A name takes Rust's casing. Names that would merge keep more of their spelling instead, so an
//! identifier never depends on the order of declarations, and never passes from one name to another.

use std::collections::{HashMap, HashSet};

use enact_core::collections::SharedSort;
use enact_core::{Enum, Record};
use heck::{ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};
use unicode_normalization::UnicodeNormalization;

use crate::model::Protocol;

/// What cannot be an identifier even as `r#name`.
const UNUSABLE: &[&str] = &["_", "crate", "self", "Self", "super"];
/// Crates that generated code or the code beside it names.
const CRATES: &[&str] = &["alloc", "core", "enact", "serde", "std", "tokio"];
/// The modules inside a protocol's, and the primitive types that are used there.
const INSIDE: &[&str] = &[
    "bool", "enact", "f64", "form", "i64", "mapped", "msg", "out", "param", "role", "rt", "rules",
    "str", "u8", "usize", "core", "std",
];

#[derive(Clone, Copy)]
pub(super) enum Case {
    Camel,
    LowerCamel,
    Snake,
    Shouty,
}

/// The identifiers in one protocol's module, by position in the protocol's lists.
pub(super) struct Names {
    pub(super) module: Ident,
    pub(super) roles: Vec<Ident>,
    pub(super) messages: Vec<Ident>,
    /// What follows `on_` and `when_`.
    pub(super) handlers: Vec<String>,
    pub(super) fields: Vec<Ident>,
    /// The parameters as types.
    pub(super) facts: Vec<Ident>,
    pub(super) constants: Vec<Ident>,
    pub(super) types: Vec<Ident>,
    pub(super) commitments: Vec<Ident>,
}

impl Names {
    /// For each protocol of a file.
    pub(super) fn all(protocols: &[Protocol]) -> impl Iterator<Item = Self> {
        let modules = identifiers(
            protocols.iter().map(|protocol| &*protocol.name),
            Case::Snake,
            CRATES,
        );
        protocols
            .iter()
            .zip(modules)
            .map(|(protocol, module)| Self::new(protocol, module))
    }

    fn new(protocol: &Protocol, module: Ident) -> Self {
        let messages = || protocol.messages.iter().map(|message| &*message.name);
        let parameters = || protocol.parameters.iter().map(|parameter| &*parameter.name);
        let types = protocol.types.iter().map(|it| &*it.name);
        let commitments = protocol.commitments.iter().map(|it| &*it.table.name);
        // Only a protocol that has types, or commitments, has the module for them.
        let mut beside_traits = INSIDE.to_vec();
        beside_traits.extend((!protocol.types.is_empty()).then_some("types"));
        beside_traits.extend((!protocol.commitments.is_empty()).then_some("commitment"));
        Self {
            module,
            commitments: identifiers(commitments, Case::Camel, INSIDE),
            types: identifiers(types, Case::Camel, INSIDE),
            roles: identifiers(
                protocol.roles.iter().map(|role| &*role.name),
                Case::Camel,
                &beside_traits,
            ),
            messages: identifiers(messages(), Case::Camel, INSIDE),
            handlers: distinct(&messages().collect::<Vec<_>>(), Case::Snake, &[]),
            fields: identifiers(parameters(), Case::Snake, &[]),
            facts: identifiers(parameters(), Case::Camel, INSIDE),
            constants: identifiers(parameters(), Case::Shouty, &[]),
        }
    }

    pub(super) fn on(&self, message: usize) -> Ident {
        identifier(&format!("on_{}", self.handlers[message]))
    }

    pub(super) fn when(&self, message: usize) -> Ident {
        identifier(&format!("when_{}", self.handlers[message]))
    }
}

pub(super) fn fields(record: &Record) -> Vec<Ident> {
    identifiers(record.fields.iter().map(|it| &*it.name), Case::Snake, &[])
}

pub(super) fn variants(declared: &Enum) -> Vec<Ident> {
    identifiers(declared.variants.iter().map(|it| &**it), Case::Camel, &[])
}

fn identifiers<'a>(
    names: impl Iterator<Item = &'a str>,
    case: Case,
    reserved: &[&str],
) -> Vec<Ident> {
    let names: Vec<&str> = names.collect();
    distinct(&names, case, &[UNUSABLE, reserved].concat())
        .iter()
        .map(|name| identifier(name))
        .collect()
}

/// Whether a word is reserved in some edition of Rust.
#[must_use]
pub fn is_keyword(word: &str) -> bool {
    // syn knows every keyword but the one that edition 2024 added.
    word == "gen" || syn::parse_str::<Ident>(word).is_err()
}

fn identifier(name: &str) -> Ident {
    if is_keyword(name) {
        Ident::new_raw(name, Span::call_site())
    } else {
        Ident::new(name, Span::call_site())
    }
}

fn distinct(names: &[&str], case: Case, reserved: &[&str]) -> Vec<String> {
    distinct_when(names, case, reserved, |identifier| identifier)
}

/// Identifiers that are distinct once `adapt` has made each fit for its language.
pub(super) fn distinct_when(
    names: &[&str],
    case: Case,
    reserved: &[&str],
    adapt: impl Fn(String) -> String,
) -> Vec<String> {
    let mut chosen: Vec<String> = names
        .iter()
        .map(|name| adapt(cased(&words(name, false), case)))
        .collect();
    let fuller: [&dyn Fn(&str) -> String; 2] = [&|name| cased(&words(name, true), case), &|name| {
        start_well(words(name, true), case)
    }];
    for spell in fuller {
        let mut uses: HashMap<String, usize> = HashMap::new();
        for identifier in &chosen {
            *uses.entry(identifier.clone()).or_default() += 1;
        }
        for (identifier, name) in chosen.iter_mut().zip(names) {
            if uses[identifier.as_str()] > 1 {
                *identifier = adapt(spell(name));
            }
        }
    }
    let mut taken: HashSet<String> = reserved.iter().map(|&name| name.to_owned()).collect();
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.shared_sort_by_key(|&position| {
        (
            chosen[position] != names[position],
            reserved.contains(&&*chosen[position]),
            names[position],
        )
    });
    for position in order {
        while !taken.insert(chosen[position].clone()) {
            chosen[position].push('_');
        }
    }
    chosen
}

/// The name with only characters that an identifier may have. The others part words, and may be
/// spelled out as words themselves.
fn words(name: &str, spelled_out: bool) -> String {
    let mut words = String::new();
    for c in name.nfc() {
        match c {
            _ if unicode_ident::is_xid_continue(c) && (c.is_alphanumeric() || c == '_') => {
                words.push(c);
            }
            _ if !spelled_out => words.push('_'),
            '-' => words.push_str("_dash_"),
            '.' => words.push_str("_dot_"),
            '/' => words.push_str("_slash_"),
            '@' => words.push_str("_at_"),
            ' ' => words.push_str("_space_"),
            _ => words += &["_u", &format!("{:x}", u32::from(c)), "_"].concat(),
        }
    }
    words
}

fn cased(words: &str, case: Case) -> String {
    let cased = match case {
        Case::Camel => words.to_upper_camel_case(),
        Case::LowerCamel => words.to_lower_camel_case(),
        Case::Snake => words.to_snake_case(),
        Case::Shouty => words.to_shouty_snake_case(),
    };
    start_well(
        cased
            .nfc()
            .filter(|&c| unicode_ident::is_xid_continue(c))
            .collect(),
        case,
    )
}

/// Puts a letter before a name that begins with a digit.
fn start_well(name: String, case: Case) -> String {
    match (
        name.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)),
        case,
    ) {
        (true, _) => name,
        (false, Case::Snake | Case::LowerCamel) => format!("n{name}"),
        (false, Case::Camel | Case::Shouty) => format!("N{name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(names: &[&str], case: Case) -> Vec<String> {
        identifiers(names.iter().copied(), case, INSIDE)
            .iter()
            .map(Ident::to_string)
            .collect()
    }

    #[test]
    fn names_take_rusts_casing() {
        let names = [
            "RFQ",
            "orderID",
            "in-stock",
            "Pay.2/Transfer",
            "3d",
            "größe",
            "type",
            "gen",
            "Self",
            "@",
        ];
        assert_eq!(
            spelled(&names, Case::Snake),
            [
                "rfq",
                "order_id",
                "in_stock",
                "pay_2_transfer",
                "n3d",
                "größe",
                "r#type",
                "r#gen",
                "self_",
                "n"
            ]
        );
        assert_eq!(
            spelled(&names, Case::Camel),
            [
                "Rfq",
                "OrderId",
                "InStock",
                "Pay2Transfer",
                "N3d",
                "Größe",
                "Type",
                "Gen",
                "Self_",
                "N"
            ]
        );
    }

    #[test]
    fn names_that_merge_keep_their_spelling_in_any_order() {
        assert_eq!(
            spelled(&["orderID", "order_id", "order-id"], Case::Snake),
            ["orderID", "order_id", "order_dash_id"]
        );
        assert_eq!(
            spelled(&["order-id", "order_id", "orderID"], Case::Snake),
            ["order_dash_id", "order_id", "orderID"]
        );
        assert_eq!(
            spelled(&["ask", "ask.2", "ask2"], Case::Camel),
            ["Ask", "AskDot2", "Ask2"]
        );
        assert_eq!(
            spelled(&["msg", "Msg", "MSG"], Case::Camel),
            ["msg_", "Msg", "MSG"]
        );
    }

    #[test]
    fn any_names_get_distinct_identifiers() {
        let mut rng = fastrand::Rng::with_seed(1);
        let pieces = [
            "a", "A", "_", "-", "dash", "1", "self", "é", "e\u{301}", "ß", "İ", "²", "重", ".", "n",
        ];
        for _ in 0..300 {
            let mut name = || {
                (0..rng.usize(1..4))
                    .map(|_| pieces[rng.usize(..pieces.len())])
                    .collect()
            };
            let names: HashSet<String> = (0..20).map(|_| name()).collect();
            let names: Vec<&str> = names.iter().map(String::as_str).collect();
            for case in [Case::Camel, Case::Snake, Case::Shouty] {
                assert_eq!(
                    spelled(&names, case)
                        .into_iter()
                        .collect::<HashSet<_>>()
                        .len(),
                    names.len()
                );
            }
        }
    }
}
