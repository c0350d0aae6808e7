//! A file's tokens in their usual spelling and their own order, each with its place in a statement.

use crate::source::{Lines, Span};
use crate::syntax::expression::{Part, PartKind};
use crate::syntax::token::Kind;
use crate::syntax::tree::{
    Declaration, File, Member, Message, Parameter, Protocol, Reference, Role, Statement, Tag,
};

/// A token with the separator after it, and the comments round it.
pub(super) struct Piece<'a> {
    pub(super) text: String,
    pub(super) separator: &'static str,
    pub(super) place: Place,
    pub(super) span: Span,
    /// In the source.
    pub(super) line: usize,
    /// Whether it could be taken for a heading at the start of a line.
    pub(super) is_like_heading: bool,
    pub(super) remarks: Remarks<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Start(Shape),
    /// The first word of an item of a list.
    Item,
    /// The keyword of a commitment's clause.
    Clause,
    Inner,
    Open,
    Close,
    /// The `}` of a record or an enum, which a space parts from the last member.
    CloseMembers,
    /// The brackets of a query, which are spaced like words on the outside. A type's `>` and `?`
    /// are spaced like the closing one.
    OpenGroup,
    CloseGroup,
}

/// What a [`Place::Start`] begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Header,
    /// A whole record or enum.
    Type,
    Declaration,
    /// A message, a reference or a requirement.
    Step,
    Commitment,
    Brace,
    /// Nothing but a peg for the file's last comments.
    End,
}

#[derive(Default)]
pub(super) struct Remarks<'a> {
    /// On lines of their own.
    pub(super) above: Vec<Above<'a>>,
    /// Whether a blank line comes directly before the piece.
    pub(super) is_parted: bool,
    pub(super) before: Vec<&'a str>,
    /// Between the piece and its separator.
    pub(super) after: Vec<&'a str>,
    /// At the end of the line.
    pub(super) trailing: Vec<&'a str>,
}

pub(super) struct Above<'a> {
    pub(super) text: &'a str,
    /// Whether a blank line comes directly before it.
    pub(super) is_parted: bool,
}

impl Place {
    /// Whether it ends a list.
    pub(super) fn is_close(self) -> bool {
        matches!(self, Self::Close | Self::CloseMembers)
    }
}

impl Piece<'_> {
    pub(super) fn reads_as(&self, other: &Self) -> bool {
        (&self.text, self.separator, self.place) == (&other.text, other.separator, other.place)
    }

    /// Whether a space parts it from the piece before it on a line.
    pub(super) fn is_spaced_from(&self, previous: &Self) -> bool {
        !matches!(previous.place, Place::Open | Place::OpenGroup)
            && !matches!(self.place, Place::Open | Place::Close | Place::CloseGroup)
    }

    /// With its separator and the comments within its line.
    pub(super) fn inline(&self) -> String {
        let Remarks { before, after, .. } = &self.remarks;
        [before, &[self.text.as_str()][..], after]
            .concat()
            .join(" ")
            + self.separator
    }
}

/// Statements that could not be read are left out.
pub(super) fn spell<'a>(file: &File, text: &str, lines: &Lines) -> Vec<Piece<'a>> {
    let mut speller = Speller {
        file,
        lines,
        pieces: Vec::new(),
    };
    let mut types = file.types.iter().peekable();
    for protocol in &file.protocols {
        while let Some(earlier) = types.next_if(|it| it.header < protocol.header) {
            speller.declaration(earlier);
        }
        speller.protocol(protocol);
    }
    types.for_each(|it| speller.declaration(it));
    let end = Span {
        file: 0,
        start: text.len(),
        end: text.len(),
    };
    speller.push("", end, Place::Start(Shape::End));
    speller.pieces
}

struct Speller<'f, 'a> {
    file: &'f File,
    lines: &'f Lines,
    pieces: Vec<Piece<'a>>,
}

impl Speller<'_, '_> {
    fn push(&mut self, text: &str, span: Span, place: Place) {
        let token = self.file.tokens_in(span.range()).first();
        self.pieces.push(Piece {
            text: text.to_owned(),
            separator: "",
            place,
            span,
            // Only a default can have several lines, and a comment on it follows the last.
            line: self.lines.index(span.end),
            is_like_heading: token.is_some_and(|it| it.as_heading().is_some()),
            remarks: Remarks::default(),
        });
    }

    fn separate(&mut self, separator: &'static str) {
        if let Some(last) = self.pieces.last_mut() {
            last.separator = separator;
        }
    }

    /// The tokens in a span, as they are.
    fn words(&mut self, span: Span, mut place: Place) {
        for token in self.file.tokens_in(span.range()) {
            let text = if token.kind == Kind::OpenBrace {
                "{"
            } else {
                &token.text
            };
            self.push(text, token.span, place);
            place = Place::Inner;
        }
    }

    /// The token of that kind in a statement, if it has one.
    fn sign(&mut self, statement: Span, kind: Kind, text: &str, place: Place) {
        let tokens = self.file.tokens_in(statement.range());
        if let Some(token) = tokens.iter().find(|it| it.kind == kind) {
            self.push(text, token.span, place);
        }
    }

    fn list<T>(&mut self, items: &[T], item: impl Fn(&mut Self, &T)) {
        for (at, each) in items.iter().enumerate() {
            if at > 0 {
                self.separate(",");
            }
            item(self, each);
        }
    }

    fn declaration(&mut self, declared: &Declaration) {
        let start = Place::Start(Shape::Type);
        self.sign(declared.header, Kind::Word, declared.keyword(), start);
        self.words(declared.name.span, Place::Inner);
        self.sign(declared.header, Kind::OpenBrace, "{", Place::Inner);
        self.list(&declared.members, Self::member);
        if let Some(close) = declared.close {
            self.push("}", close, Place::CloseMembers);
        }
    }

    fn member(&mut self, member: &Member) {
        self.words(member.name.span, Place::Item);
        if let Some(ty) = &member.ty {
            self.separate(":");
            self.tag(ty);
            self.sign(
                Span {
                    start: ty.span.end,
                    ..member.span
                },
                Kind::Invalid,
                "?",
                Place::CloseGroup,
            );
        }
    }

    fn tag(&mut self, tag: &Tag) {
        for token in self.file.tokens_in(tag.span.range()) {
            let (text, place) = match token.text.as_str() {
                name if token.span == tag.name.span => (name, Place::Inner),
                "<" => ("<", Place::Open),
                ">" => (">", Place::CloseGroup),
                _ => ("list", Place::Inner),
            };
            self.push(text, token.span, place);
        }
    }

    fn protocol(&mut self, protocol: &Protocol) {
        self.words(protocol.header, Place::Start(Shape::Header));
        for statement in &protocol.statements {
            match statement {
                Statement::Roles(list) => {
                    self.heading("roles", list.span);
                    self.list(&list.items, Self::role);
                }
                Statement::Parameters(list) => {
                    self.heading("parameters", list.span);
                    self.list(&list.items, Self::parameter);
                }
                Statement::Private(list) => {
                    self.heading("private", list.span);
                    self.list(&list.items, Self::parameter);
                }
                Statement::Message(message) => self.message(message),
                Statement::Reference(reference) => self.reference(reference),
                Statement::Requirement(requirement) => self.parts(&requirement.parts, Shape::Step),
                Statement::Commitment(commitment) => {
                    self.parts(&commitment.parts, Shape::Commitment);
                }
                Statement::BrokenDeclaration | Statement::BrokenStep => {}
            }
        }
        if let Some(close) = protocol.close {
            self.push("}", close, Place::Start(Shape::Brace));
        }
    }

    fn heading(&mut self, text: &str, list: Span) {
        self.sign(list, Kind::Word, text, Place::Start(Shape::Declaration));
    }

    fn role(&mut self, role: &Role) {
        if role.many {
            self.sign(role.span, Kind::Word, "many", Place::Item);
        }
        let place = if role.many { Place::Inner } else { Place::Item };
        self.words(role.name.span, place);
    }

    fn message(&mut self, message: &Message) {
        self.words(message.sender.span, Place::Start(Shape::Step));
        self.sign(message.span, Kind::Arrow, "->", Place::Inner);
        self.list(&message.recipients, |this, it| {
            this.words(it.span, Place::Inner);
        });
        self.separate(":");
        self.words(message.name.span, Place::Inner);
        self.sign(message.span, Kind::OpenSquare, "[", Place::Open);
        self.list(&message.parameters, Self::parameter);
        self.sign(message.span, Kind::CloseSquare, "]", Place::Close);
    }

    fn reference(&mut self, reference: &Reference) {
        let Reference {
            span,
            arguments,
            bar,
            ..
        } = reference;
        let (first, second) = arguments.split_at(bar.unwrap_or(arguments.len()));
        self.words(reference.protocol.span, Place::Start(Shape::Step));
        self.sign(*span, Kind::OpenRound, "(", Place::Open);
        self.list(first, Self::parameter);
        self.sign(*span, Kind::Bar, "|", Place::Inner);
        self.list(second, Self::parameter);
        self.sign(*span, Kind::CloseRound, ")", Place::Close);
    }

    /// A requirement or a commitment. A long one is broken before its loosest operators.
    fn parts(&mut self, parts: &[Part], shape: Shape) {
        for (at, part) in parts.iter().enumerate() {
            let place = match part.kind {
                _ if at == 0 => Place::Start(shape),
                PartKind::Word => Place::Inner,
                PartKind::Clause => Place::Clause,
                PartKind::Joint => Place::Item,
                PartKind::OpenGroup => Place::OpenGroup,
                PartKind::OpenInterval => Place::Open,
                PartKind::Close => Place::CloseGroup,
            };
            self.push(&part.text, part.span, place);
        }
    }

    fn parameter(&mut self, parameter: &Parameter) {
        let mut place = Place::Item;
        let tags = &parameter.tags;
        for token in self.file.tokens_in(parameter.span.range()) {
            let tag = tags.get(tags.partition_point(|it| it.span.end <= token.span.start));
            if let Some(tag) = tag.filter(|it| it.span.start <= token.span.start) {
                if tag.span.start == token.span.start {
                    self.tag(tag);
                }
            } else if let (Kind::Default, Some(default)) = (token.kind, &parameter.default) {
                let end = token.span.start + 1;
                self.push("=", Span { end, ..token.span }, place);
                self.push(&default.to_string(), default.span, place);
            } else if token.kind == Kind::Colon {
                self.separate(":");
            } else if token.span == parameter.name.span {
                self.push(&token.text, token.span, place);
            } else {
                self.push(&token.text.to_ascii_lowercase(), token.span, place);
            }
            place = Place::Inner;
        }
    }
}
