use std::borrow::Cow;

use super::{Expr, Word};

/// A performative with its parameters.
///
/// Any word can be a performative. Parameters keep their order and spelling, and are named here
/// without the colon and without regard to case.
///
/// ```
/// use enact::kqml::{Expr, Message};
///
/// let ask: Message = "(ASK-ONE :Content (price ibm ?p))".parse()?;
/// assert!(ask.is("ask-one") && ask.get("content").is_some());
/// let ask = ask.with("receiver", Expr::word("ticker"));
/// assert_eq!(ask.to_string(), "(ASK-ONE :Content (price ibm ?p) :receiver ticker)");
/// # Ok::<(), enact::kqml::SyntaxError>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Message {
    pub(super) performative: Word,
    /// Each name starts with a colon.
    pub(super) parameters: Vec<(Word, Expr)>,
}

impl Message {
    /// A message with no parameters yet.
    #[must_use]
    pub fn new(performative: &str) -> Self {
        Self {
            performative: Word::new(performative),
            parameters: Vec::new(),
        }
    }

    /// Sets a parameter, in place of every value that it had.
    #[must_use]
    pub fn with(self, name: &str, value: impl Into<Expr>) -> Self {
        let mut parameters = self.parameters.iter();
        let place = parameters.position(|(keyword, _)| is_named(keyword, name));
        let mut message = self.without(name);
        let place = place.unwrap_or(message.parameters.len());
        let parameter = (Word::keyword(name), value.into());
        message.parameters.insert(place, parameter);
        message
    }

    /// Removes a parameter.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.parameters
            .retain(|(keyword, _)| !is_named(keyword, name));
        self
    }

    /// The performative, as it is spelled.
    #[must_use]
    pub fn performative(&self) -> &str {
        self.performative.as_str()
    }

    /// Whether the performative is this one, ignoring case.
    #[must_use]
    pub fn is(&self, performative: &str) -> bool {
        self.performative_text().eq_ignore_ascii_case(performative)
    }

    pub(in crate::kqml) fn performative_text(&self) -> Cow<'_, str> {
        self.performative.text()
    }

    /// The value of a parameter; the first, if it is repeated.
    #[must_use]
    pub fn get(&self, name: &str) -> Option<&Expr> {
        let mut parameters = self.parameters.iter();
        let (_, value) = parameters.find(|(keyword, _)| is_named(keyword, name))?;
        Some(value)
    }

    /// The names and values of the parameters, in order.
    pub fn parameters(&self) -> impl Iterator<Item = (Cow<'_, str>, &Expr)> {
        let parameters = self.parameters.iter();
        parameters.map(|(keyword, value)| (name_of(keyword), value))
    }

    /// The message that an expression spells, as in the `:content` of a `broker-one`.
    #[must_use]
    pub fn from_expr(expr: &Expr) -> Option<Self> {
        let [Expr::Word(performative), rest @ ..] = expr.as_list()? else {
            return None;
        };
        let parameters = rest.chunks(2).map(|pair| match pair {
            [Expr::Word(name), value] if is_keyword(name) => Some((name.clone(), value.clone())),
            _ => None,
        });
        Some(Self {
            performative: performative.clone(),
            parameters: parameters.collect::<Option<_>>()?,
        })
    }
}

impl From<Message> for Expr {
    fn from(message: Message) -> Self {
        let pairs = message.parameters.into_iter();
        let rest = pairs.flat_map(|(name, value)| [Self::Word(name), value]);
        Self::list(std::iter::once(Self::Word(message.performative)).chain(rest))
    }
}

fn is_keyword(word: &Word) -> bool {
    word.as_str().starts_with(':')
}

fn name_of(keyword: &Word) -> Cow<'_, str> {
    match keyword.text() {
        Cow::Borrowed(text) => Cow::Borrowed(&text[1..]),
        Cow::Owned(text) => Cow::Owned(text[1..].to_owned()),
    }
}

fn is_named(keyword: &Word, name: &str) -> bool {
    keyword.as_str().len() > name.len() && name_of(keyword).eq_ignore_ascii_case(name)
}
