//! What may be typed at a place. It works from marked tokens, since the statement there is rarely whole.

use std::collections::HashSet;

use super::{Index, Sort, commitments, requirements};
use crate::model::Quantifier;
use crate::source::Span;
use crate::syntax::token::{Kind, Token, spell};
use crate::syntax::tree::{Adornment, Protocol};
use crate::type_names;

#[derive(Debug, Default)]
pub struct Completions {
    /// The part of a word that has been typed, which a choice replaces.
    pub typed: Span,
    /// The likeliest first.
    pub choices: Vec<Completion>,
    /// Whether a reference can start here, so that other files' protocols are choices too.
    pub starts_statement: bool,
    /// Whether a type can stand here, so that other files' records and enums are choices too.
    pub takes_type: bool,
}

#[derive(Debug)]
pub struct Completion {
    pub text: String,
    pub offer: Offer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    Name(Sort),
    Keyword,
    Type,
}

impl Index {
    #[must_use]
    pub fn complete(&self, offset: usize) -> Completions {
        let (file, text) = (&self.trees[0], &self.sources[0].text);
        let is_in_comment = file.asides.iter().any(|it| {
            let is_closed = text[it.range()].starts_with("/*") && text[it.range()].ends_with("*/");
            it.start < offset && offset < it.end + usize::from(!is_closed)
        });
        if is_in_comment {
            return Completions::default();
        }
        let word = file.tokens_in(0..offset).last();
        let word = word.filter(|it| it.kind == Kind::Word && offset <= it.span.end);
        let typed = Span {
            file: 0,
            start: word.map_or(offset, |it| it.span.start),
            end: offset,
        };
        let found = Completions {
            typed,
            ..Completions::default()
        };
        let is_open = |close: Option<Span>| close.is_none_or(|it| offset <= it.start);
        let protocol = self.own().iter().rfind(|it| it.header.end <= offset);
        let record = file.types.iter().rfind(|it| it.header.end <= offset);
        let record = record.filter(|it| protocol.is_none_or(|other| other.header < it.header));
        if let Some(record) = record.filter(|it| is_open(it.close)) {
            let last = file.tokens_in(record.header.end..typed.start).last();
            let takes_type = last.is_some_and(|it| it.kind == Kind::Colon || it.is_sign("<"));
            let others = self.type_choices().filter(|it| it.1 != record.name.text);
            let choices = others
                .filter(|_| takes_type)
                .map(|(offer, text)| Completion {
                    text: text.to_owned(),
                    offer,
                });
            return Completions {
                choices: choices.collect(),
                takes_type,
                ..found
            };
        }
        let Some(protocol) = protocol.filter(|it| is_open(it.close)) else {
            return Completions::default();
        };
        let mut chooser = Chooser {
            index: self,
            protocol,
            seen: HashSet::new(),
            found,
        };
        chooser.choose();
        chooser.found
    }

    /// The types that a field, an item or a parameter may have.
    fn type_choices(&self) -> impl Iterator<Item = (Offer, &str)> {
        let built_in = type_names::all()
            .chain(["list"])
            .map(|it| (Offer::Type, it));
        let declared = self
            .types()
            .map(|it| (Offer::Name(Sort::Type), &*it.name.text));
        declared.chain(built_in)
    }
}

struct Chooser<'a> {
    index: &'a Index,
    protocol: &'a Protocol,
    /// The names that are not to be offered, or not again.
    seen: HashSet<&'a str>,
    found: Completions,
}

/// Each begins with the marker of its kind.
fn statements(protocol: &Protocol) -> impl Iterator<Item = &[Token]> {
    (protocol.marked.split(|it| it.kind == Kind::End)).filter(|it| !it.is_empty())
}

fn is_declaration(statement: &[Token]) -> bool {
    matches!(
        statement[0].kind,
        Kind::Roles | Kind::Parameters | Kind::Private
    )
}

/// The items of a statement's list, if it has got that far.
fn items(statement: &[Token]) -> Option<Vec<&[Token]>> {
    let opens = |it: &Token| matches!(it.kind, Kind::OpenSquare | Kind::OpenRound);
    let start = if is_declaration(statement) {
        usize::from(statement.get(1).is_some_and(|it| it.kind == Kind::Colon))
    } else {
        statement.iter().position(opens)?
    };
    let items = statement[start + 1..].split(|it| matches!(it.kind, Kind::Comma | Kind::Bar));
    Some(items.collect())
}

fn item_name(item: &[Token]) -> Option<&Token> {
    let is_many = matches!(item, [many, name, ..] if many.is("many") && name.kind == Kind::Word && !name.is("key"));
    let mut words = item[usize::from(is_many)..]
        .iter()
        .take_while(|it| it.kind == Kind::Word);
    words.find(|it| Adornment::of(it).is_none() && !it.is("key"))
}

impl<'a> Chooser<'a> {
    fn choose(&mut self) {
        let start = self.found.typed.start;
        let begun = statements(self.protocol).take_while(|it| it[0].span.start < start);
        let statement = begun.last().unwrap_or_default();
        let statement = &statement[..statement.partition_point(|it| it.span.start < start)];
        let Some(last) = statement.last() else {
            return self.statement();
        };
        let lines = &self.index.lines[0];
        let is_new_line = lines.index(last.span.start) != lines.index(start);
        let gap = self.index.trees[0].tokens_in(last.span.end..start);
        let has_semicolon = gap.iter().any(|it| it.kind == Kind::Semicolon);
        if statement[0].kind == Kind::Requirement && !has_semicolon {
            return self.requirement(&statement[1..], is_new_line);
        }
        if statement[0].kind == Kind::Commitment && !has_semicolon {
            return self.commitment(statement, is_new_line);
        }
        let is_ended = has_semicolon
            || matches!(last.kind, Kind::CloseSquare | Kind::CloseRound)
            || (is_new_line && matches!(last.kind, Kind::Default | Kind::CloseAngle))
            || (is_new_line && last.kind == Kind::Word && Adornment::of(last).is_none());
        if is_ended {
            return self.statement();
        }
        match (statement[0].kind, items(statement)) {
            (Kind::Roles, _) if last.kind != Kind::Word => self.offer(Offer::Keyword, ["many"]),
            (Kind::Roles, _) => {}
            (_, Some(items)) => self.item(statement, &items),
            _ if matches!(last.kind, Kind::Arrow | Kind::Comma) => self.parties(),
            _ if statement.len() == 2 => self.offer(Offer::Keyword, ["->"]),
            _ => {}
        }
    }

    fn statement(&mut self) {
        self.found.starts_statement = true;
        self.parties();
        self.offer(Offer::Keyword, ["roles", "parameters", "private"]);
        let own = &self.protocol.name.text;
        let others = self.index.callees().map(|it| it.name.text.as_str());
        self.offer(Offer::Name(Sort::Protocol), others.filter(|it| it != own));
        self.offer(Offer::Keyword, Quantifier::ALL.map(Quantifier::keyword));
        self.offer(Offer::Keyword, ["commitment"]);
    }

    fn commitment(&mut self, statement: &[Token], is_new_line: bool) {
        let progress = commitments::progress(&statement[1..]);
        match progress.head_words {
            0 => return,
            1 | 3 => return self.roles(),
            2 => return self.offer(Offer::Keyword, ["to"]),
            _ => {}
        }
        if is_new_line && progress.is_between_clauses() && progress.has_last_clause() {
            self.statement();
        }
        let above = statements(self.protocol).take_while(|it| it[0].span < statement[0].span);
        let own = above.filter(|it| it[0].kind == Kind::Commitment);
        let mut earlier: Vec<_> = own
            .filter_map(|it| Some(it.get(1)?.text.as_str()))
            .collect();
        let resolved = self.index.resolved(self.protocol);
        let inherited = resolved.into_iter().flat_map(|it| &it.commitments);
        earlier.extend((inherited.filter(|it| it.via.is_some())).map(|it| &*it.table.name));
        for (offer, text) in commitments::choices(resolved, &earlier, &statement[1..]) {
            self.offer(offer, [text]);
        }
    }

    fn requirement(&mut self, query: &[Token], is_new_line: bool) {
        if is_new_line && !requirements::needs_name(query) {
            self.statement();
        }
        for (offer, text) in requirements::choices(self.index.resolved(self.protocol), query) {
            self.offer(offer, [text]);
        }
    }

    /// The last of `items` is the one being typed.
    fn item(&mut self, statement: &'a [Token], items: &[&'a [Token]]) {
        let Some((&item, earlier)) = items.split_last() else {
            return;
        };
        let kind = statement[0].kind;
        if item.iter().any(|it| it.kind == Kind::Default) {
            return;
        }
        if item.iter().any(|it| it.kind == Kind::Colon) {
            return self.tag(item.last().is_some_and(|it| it.kind == Kind::OpenAngle));
        }
        if item_name(item).is_some() {
            return self.offer(Offer::Keyword, ["key"]);
        }
        if item.is_empty()
            && kind == Kind::Reference
            && !statement.iter().any(|it| it.kind == Kind::Bar)
        {
            let words = statement[1..]
                .iter()
                .take_while(|it| it.kind == Kind::Word)
                .count();
            let callee = self.index.callee(&spell(&statement[1..=words]));
            match callee.map(|it| it.roles().count()) {
                Some(count) if earlier.len() < count => return self.roles(),
                Some(_) => {}
                None => self.roles(),
            }
        }
        if item.is_empty() && kind != Kind::Private {
            self.offer(Offer::Keyword, ["in", "out", "nil"]);
            if kind != Kind::Message {
                self.offer(Offer::Keyword, ["opt", "any"]);
            }
        }
        let declared = self.names(|it| matches!(it, Kind::Parameters | Kind::Private));
        if is_declaration(statement) {
            self.seen.extend(declared);
        } else {
            let present = earlier.iter().filter_map(|it| item_name(it));
            self.seen.extend(present.map(|it| it.text.as_str()));
            self.offer(Offer::Name(Sort::Parameter), declared);
        }
        self.offer(
            Offer::Name(Sort::Parameter),
            self.names(|it| it == Kind::Message),
        );
    }

    fn tag(&mut self, is_in_list: bool) {
        self.found.takes_type = true;
        for (offer, text) in self.index.type_choices() {
            self.offer(offer, [text]);
        }
        if !is_in_list {
            self.offer(Offer::Name(Sort::Role), self.protocol.many_roles());
            self.offer(Offer::Keyword, ["key"]);
        }
    }

    /// What a reference may pass for a role.
    fn roles(&mut self) {
        self.offer(Offer::Name(Sort::Role), self.names(|it| it == Kind::Roles));
        self.members();
    }

    /// What may send or receive a message.
    fn parties(&mut self) {
        let many: HashSet<_> = self.protocol.many_roles().collect();
        let roles = self.names(|it| it == Kind::Roles).into_iter();
        self.offer(
            Offer::Name(Sort::Role),
            roles.filter(|it| !many.contains(it)),
        );
        self.members();
    }

    fn members(&mut self) {
        let many: HashSet<_> = self.protocol.many_roles().collect();
        let members = (self.protocol.parameters())
            .filter(|it| it.tags.iter().any(|tag| many.contains(&*tag.name.text)));
        self.offer(
            Offer::Name(Sort::Parameter),
            members.map(|it| &*it.name.text),
        );
    }

    /// The names in the lists of some kinds of statement, but for the one being typed.
    fn names(&self, is_wanted: impl Fn(Kind) -> bool) -> Vec<&'a str> {
        let wanted = statements(self.protocol).filter(|it| is_wanted(it[0].kind));
        let names = wanted.filter_map(items).flatten().filter_map(item_name);
        let others = names.filter(|it| it.span.start != self.found.typed.start);
        others.map(|it| it.text.as_str()).collect()
    }

    fn offer<'t: 'a>(&mut self, offer: Offer, texts: impl IntoIterator<Item = &'t str>) {
        let new = texts.into_iter().filter(|it| self.seen.insert(it));
        let choices = new.map(|text| Completion {
            text: text.to_owned(),
            offer,
        });
        self.found.choices.extend(choices);
    }
}
