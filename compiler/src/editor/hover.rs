//! What there is to say about a name, in Markdown.

use std::collections::BTreeMap;

use super::{Index, Occurrence, Sort};
use crate::diagnostic::wording::{join, names};
use crate::lower::lower;
use crate::model::{Adornment, Message, Protocol, Visibility};
use crate::syntax::tree;
use crate::type_names;

/// A line of BSPL, the comments on it, and facts about it.
struct Card {
    code: String,
    docs: Vec<String>,
    facts: Vec<String>,
}

impl Index {
    #[must_use]
    pub fn hover(&self, occurrence: &Occurrence) -> Option<String> {
        let symbol = &occurrence.symbol;
        let owner = symbol.owner.map(|it| &self.own()[it]);
        let resolved = owner.and_then(|it| self.resolved(it));
        let mut card = match symbol.sort {
            Sort::Protocol => self.protocol_card(self.callee(&symbol.name)?),
            Sort::Type => self.type_card(self.declared(&symbol.name)?),
            Sort::Field | Sort::Variant => return None,
            Sort::Role => role_card(resolved?, &symbol.name)?,
            Sort::Parameter => parameter_card(resolved?, &symbol.name)?,
            Sort::Commitment => commitment_card(resolved?, &symbol.name)?,
            Sort::Message => {
                let mut own = resolved?.messages.iter().filter(|it| it.via.is_none());
                let written = self.definition(occurrence)?;
                message_card(resolved?, own.find(|it| it.span == written)?)
            }
        };
        card.facts
            .extend(owner.and_then(|it| self.as_argument(it, occurrence)));
        let facts: Vec<_> = card.facts.iter().map(|it| format!("- {it}")).collect();
        let mut parts = vec![
            format!("```bspl\n{}\n```", card.code),
            card.docs.join("\n"),
            facts.join("\n"),
        ];
        parts.retain(|it| !it.is_empty());
        Some(parts.join("\n\n"))
    }

    /// What it stands for, if it is an argument of a reference.
    fn as_argument(&self, owner: &tree::Protocol, occurrence: &Occurrence) -> Option<String> {
        let (reference, position) = owner.references().find_map(|reference| {
            let mut arguments = reference.arguments.iter();
            Some((
                reference,
                arguments.position(|it| it.name.span == occurrence.span)?,
            ))
        })?;
        let callee = self.callee(&reference.protocol.text)?;
        let formal = callee
            .roles()
            .map(|it| &it.name)
            .chain(callee.public().map(|it| &it.name))
            .nth(position)?;
        Some(format!(
            "Here it stands for `{formal}` of `{}`",
            callee.name
        ))
    }

    fn protocol_card(&self, protocol: &tree::Protocol) -> Card {
        let file = protocol.header.file;
        let roles = protocol.roles().map(ToString::to_string);
        let interface: Vec<_> = roles
            .chain(protocol.public().map(ToString::to_string))
            .collect();
        let adorned = |adornment| {
            let having = protocol
                .public()
                .filter(|it| it.adornment == Some(adornment));
            names(having.map(|it| it.name.text.as_str()))
        };
        let messages = self
            .resolved(protocol)
            .into_iter()
            .flat_map(|it| &it.messages);
        Card {
            code: format!("{}({})", protocol.name, interface.join(", ")),
            docs: protocol.docs(&self.trees[file].comments, &self.lines[file]),
            facts: facts([
                (
                    "A fragment: a reference must supply",
                    adorned(tree::Adornment::In),
                ),
                ("Complete when it has bound", adorned(tree::Adornment::Out)),
                ("Its messages are", message_names(messages)),
                ("Defined in", self.other_file(file)),
            ]),
        }
    }

    fn type_card(&self, declared: &tree::Declaration) -> Card {
        const SHOWN: usize = 30;
        let file = declared.header.file;
        let (comments, lines) = (&self.trees[file].comments, &self.lines[file]);
        let shown = declared.members.iter().take(SHOWN).map(|member| {
            let comment = comments.docs(lines, declared.body(), member.span).join(" ");
            let marker = if comment.is_empty() { "" } else { " // " };
            format!("  {member},{marker}{comment}\n")
        });
        let mut members: String = shown.collect();
        if let more @ 1.. = declared.members.len().saturating_sub(SHOWN) {
            members += &["  // and ", &more.to_string(), " more\n"].concat();
        }
        Card {
            code: format!("{} {} {{\n{members}}}", declared.keyword(), declared.name),
            docs: declared.docs(comments, lines),
            facts: facts([("Defined in", self.other_file(file))]),
        }
    }

    /// The name of a file, unless it is the first.
    fn other_file(&self, file: usize) -> String {
        names((file != 0).then_some(self.sources[file].name.as_str()))
    }
}

/// Those that have something to say.
fn facts<const N: usize>(pairs: [(&str, String); N]) -> Vec<String> {
    let telling = pairs.into_iter().filter(|(_, list)| !list.is_empty());
    telling
        .map(|(words, list)| format!("{words} {list}"))
        .collect()
}

fn message_names<'a>(messages: impl IntoIterator<Item = &'a Message>) -> String {
    names(messages.into_iter().map(|it| it.name.as_str()))
}

fn parameter_names(protocol: &Protocol, parameters: impl IntoIterator<Item = usize>) -> String {
    let mut parameters: Vec<_> = parameters.into_iter().collect();
    parameters.sort_unstable();
    parameters.dedup();
    names(
        parameters
            .iter()
            .map(|&it| protocol.parameters[it].name.as_str()),
    )
}

fn adorned(message: &Message, adornment: Adornment) -> impl Iterator<Item = usize> {
    message.adorned(adornment).map(|it| it.parameter)
}

fn parameter_card(protocol: &Protocol, name: &str) -> Option<Card> {
    let index = protocol.parameters.iter().position(|it| it.name == name)?;
    let parameter = &protocol.parameters[index];
    let with = |adornment| {
        let messages = protocol.messages.iter();
        messages.filter(move |it| adorned(it, adornment).any(|it| it == index))
    };
    let mut binders: BTreeMap<usize, Vec<&Message>> = BTreeMap::new();
    for message in with(Adornment::Out) {
        binders.entry(message.sender).or_default().push(message);
    }
    let mut learners: BTreeMap<usize, Vec<&Message>> = BTreeMap::new();
    for message in with(Adornment::Out).chain(with(Adornment::In)) {
        // The only role that can bind it learns nothing when it comes back.
        let is_news = |&&role: &&usize| role != message.sender && !binders.keys().eq([&role]);
        for &role in message.recipients.iter().filter(is_news) {
            learners.entry(role).or_default().push(message);
        }
    }
    let is_supplied = parameter.visibility == Visibility::In;
    let (adornment, standing) = match parameter.visibility {
        Visibility::In => ("in ", "Public, and supplied from outside"),
        Visibility::Out => ("out ", "Public, and needed for completion"),
        Visibility::Optional => ("", "Public, and not needed for completion"),
        Visibility::Private => ("private ", "Private, and not needed for completion"),
    };
    let role = |role: usize| protocol.roles[role].name.as_str();
    let mut all = vec![standing.to_owned()];
    for (roles, verb, word) in [(&binders, "Bound", "in"), (&learners, "Learned", "from")] {
        all.extend(roles.iter().map(|(&each, messages)| {
            let messages = message_names(messages.iter().copied());
            format!("{verb} by `{}` {word} {messages}", role(each))
        }));
    }
    if binders.is_empty() && !is_supplied {
        all.push("No message binds it".to_owned());
    }
    let is_told = |it: &usize| is_supplied || binders.contains_key(it) || learners.contains_key(it);
    let untold = (0..protocol.roles.len()).filter(|it| !is_told(it));
    all.extend(facts([
        ("Never known to", names(untold.map(role))),
        ("Needed to send", message_names(with(Adornment::In))),
        (
            "Must be unknown to send",
            message_names(with(Adornment::Nil)),
        ),
    ]));
    let mut keys = protocol.messages.iter().flat_map(Message::keys);
    let key = if keys.any(|it| it.parameter == index) {
        " key"
    } else {
        ""
    };
    let mut code = match &parameter.shape {
        Some(shape) => format!(
            "{adornment}{name}:{key} {}",
            type_names::spell(shape, &protocol.roles)
        ),
        None => format!("{adornment}{name}{key}"),
    };
    code.extend(parameter.default.iter().flat_map(|it| [" = ", it]));
    Some(Card {
        code,
        docs: parameter.docs.clone(),
        facts: all,
    })
}

fn role_card(protocol: &Protocol, name: &str) -> Option<Card> {
    let role = protocol.roles.iter().position(|it| it.name == name)?;
    let sent = || protocol.messages.iter().filter(|it| it.sender == role);
    let received = || {
        protocol
            .messages
            .iter()
            .filter(|it| it.recipients.contains(&role))
    };
    let mut bound: Vec<_> = sent().flat_map(|it| adorned(it, Adornment::Out)).collect();
    bound.sort_unstable();
    let is_member = |&it: &usize| protocol.parameters[it].member_of() == Some(role);
    let members = (0..protocol.parameters.len()).filter(is_member);
    let carried = received().flat_map(Message::carried);
    let learned = carried.filter(|it| bound.binary_search(&it.parameter).is_err());
    let learned = parameter_names(protocol, learned.map(|it| it.parameter));
    Some(Card {
        code: format!(
            "role {}{name}",
            if protocol.roles[role].many {
                "many "
            } else {
                ""
            }
        ),
        docs: protocol.roles[role].docs.clone(),
        facts: facts([
            (
                "Its members are named by",
                parameter_names(protocol, members),
            ),
            ("Sends", message_names(sent())),
            ("Receives", message_names(received())),
            ("Binds", parameter_names(protocol, bound)),
            ("Learns", learned),
        ]),
    })
}

fn commitment_card(protocol: &Protocol, name: &str) -> Option<Card> {
    let commitment = protocol
        .commitments
        .iter()
        .find(|it| it.table.name == name)?;
    let (table, schema) = (&commitment.table, lower(protocol));
    let [debtor, creditor] = protocol.debtor_and_creditor(commitment);
    let mut lines = vec![format!("commitment {name} {debtor} to {creditor}")];
    lines.extend(
        (table.clauses()).map(|(keyword, it)| format!("  {keyword} {}", it.spell(&schema))),
    );
    Some(Card {
        code: lines.join("\n"),
        docs: table.docs.clone(),
        facts: facts([(
            "Keyed by",
            parameter_names(protocol, table.keys.iter().copied()),
        )]),
    })
}

fn message_card(protocol: &Protocol, message: &Message) -> Card {
    let (sender, recipients) = (
        protocol.sender_name(message),
        protocol.recipient_names(message),
    );
    let having = |adornment| parameter_names(protocol, adorned(message, adornment));
    let quoted: Vec<_> = recipients.iter().map(|it| format!("`{it}`")).collect();
    let carried = parameter_names(protocol, message.carried().map(|it| it.parameter));
    Card {
        code: format!("{sender} -> {}: {}", recipients.join(", "), message.name),
        docs: message.docs.clone(),
        facts: facts([
            (&format!("`{sender}` must know"), having(Adornment::In)),
            (&format!("`{sender}` must not know"), having(Adornment::Nil)),
            (&format!("`{sender}` binds"), having(Adornment::Out)),
            (&format!("It tells {} of", join(&quoted, "and")), carried),
            (
                "Keyed by",
                parameter_names(protocol, message.keys().map(|it| it.parameter)),
            ),
        ]),
    }
}
