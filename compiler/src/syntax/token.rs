//! What the lexer hands to the parser.

use smol_str::SmolStr;

use crate::diagnostic::wording;
use crate::source::Span;
use crate::type_names;

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    /// As written, except that a word is normalised and free of LaTeX.
    pub(crate) text: SmolStr,
    pub(crate) span: Span,
    pub(crate) starts_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A name or a keyword: no word is reserved.
    Word,
    Arrow,
    Comma,
    Colon,
    Semicolon,
    Bar,
    OpenBrace,
    CloseBrace,
    OpenSquare,
    CloseSquare,
    OpenRound,
    CloseRound,
    /// An `=` with the value after it.
    Default,
    Invalid,
    // The rest come from `layout`.
    OpenAngle,
    CloseAngle,
    Roles,
    Parameters,
    Private,
    Message,
    Reference,
    Requirement,
    Commitment,
    /// The `violated` of `violated Delivery`.
    State,
    /// The end of a statement, at its last token.
    End,
}

const HEADINGS: [(&str, Kind); 6] = [
    ("roles", Kind::Roles),
    ("role", Kind::Roles),
    ("parameters", Kind::Parameters),
    ("parameter", Kind::Parameters),
    ("public", Kind::Parameters),
    ("private", Kind::Private),
];

impl Token {
    pub(crate) fn is(&self, keyword: &str) -> bool {
        self.kind == Kind::Word && self.text.eq_ignore_ascii_case(keyword)
    }

    /// Whether it is this mark, which means something only in some places.
    pub(crate) fn is_sign(&self, sign: &str) -> bool {
        self.kind == Kind::Invalid && self.text == sign
    }

    pub(crate) fn is_key_or_type(&self) -> bool {
        self.is("key") || type_names::find(&self.text).is_some()
    }

    /// Whether it would head a list of keys, if BSPL had one.
    pub(crate) fn is_key_heading(&self) -> bool {
        self.is("key") || self.is("keys")
    }

    /// The list that this word would open if it were a keyword.
    pub(crate) fn as_heading(&self) -> Option<Kind> {
        let heading = HEADINGS.iter().find(|(keyword, _)| self.is(keyword));
        heading.map(|&(_, kind)| kind)
    }

    /// The heading that this word was probably meant to be.
    pub(crate) fn misspelt_heading(&self) -> Option<&'static str> {
        let short = (self.is("params") || self.is("param")).then_some("parameters");
        short.or_else(|| wording::nearest(&self.text, HEADINGS.map(|(keyword, _)| keyword)))
    }

    pub(crate) fn with_kind(&self, kind: Kind) -> Self {
        Self {
            kind,
            ..self.clone()
        }
    }
}

/// The words as one name, with single spaces.
pub(crate) fn spell(words: &[Token]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
    words.join(" ")
}
